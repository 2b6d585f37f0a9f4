"""Read a CSV file as people save it, and write one that a spreadsheet can open safely."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import CourseError

MAX_BYTES = 50_000_000
HEADER_WITHIN = 30  # lines
_SEPARATORS = ",;\t|"
_HARMLESS = re.compile(r"-|[-+]?[\d.,]+")


@dataclass(frozen=True)
class Row:
    file: str
    line: int
    cells: dict[str, str]  # by the column's `heading`

    @property
    def where(self) -> str:
        return f"{self.file}, line {self.line}"

    def get(self, *headings: str) -> str:
        return next((self.cells[name] for name in headings if self.cells.get(name)), "")


@dataclass(frozen=True)
class Table:
    file: str
    titles: dict[str, str]  # each heading as the file spells it
    rows: list[Row]


def heading(title: str) -> str:
    """A column's title without its case, spaces and punctuation: "SIS User ID" gives "sisuserid"."""
    return re.sub(r"[\W_]+", "", title.casefold())


def read_table(file: Path, is_header: Callable[[set[str]], bool], expected: str) -> Table:
    text = _text(file)
    top = text.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]
    try:
        for start, line in enumerate(top):
            splits = [
                (next(csv.reader([line], delimiter=s, skipinitialspace=True), []), s) for s in _SEPARATORS
            ]
            titles, separator = max(splits, key=lambda split: len(split[0]))
            if is_header(set(map(heading, titles))):
                return _table(file.name, text.split("\n", start)[-1], start, separator)
    except csv.Error as error:
        raise CourseError(f"{file.name} is not a CSV file: {error}.") from error
    raise CourseError(f"{file.name} has no row of column titles that mlcourse knows. {expected}")


def _text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_BYTES:
            raise CourseError(f"{file.name} is larger than {MAX_BYTES // 1_000_000} MB, which no roster is.")
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise CourseError(
            f'{file.name} is not UTF-8 text. In a spreadsheet, save it as "CSV UTF-8".'
        ) from error
    except OSError as error:
        raise CourseError(f"{file} cannot be read: {error.strerror}.") from error


def _table(name: str, text: str, above: int, separator: str) -> Table:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    titles = list(map(_clean, next(reader)))
    headings = list(map(heading, titles))
    named = list(filter(None, headings))
    if len(set(named)) < len(named):
        twice = next(title for title in titles if named.count(heading(title)) > 1)
        raise CourseError(f"{name} has two columns called {twice!r}. Delete one.")
    rows = []
    for record in reader:
        cells = list(map(_clean, record))
        if not any(cells) or cells == titles:
            continue
        row = Row(name, above + reader.line_num, dict(zip(headings, cells)))
        if any(cells[len(headings) :]):
            raise CourseError(
                f"{row.where} has more cells than there are columns. Is a name missing its quotes?"
            )
        rows.append(row)
    return Table(name, {key: title for key, title in zip(headings, titles) if key}, rows)


def _clean(cell: str) -> str:
    """Without stray spaces, full-width forms, or the ways a spreadsheet marks a cell as text."""
    cell = " ".join(unicodedata.normalize("NFKC", cell).strip("\ufeff\u200b").split())
    return re.sub(r"""^="(.*)"$|^'(?=[-+=@\d])""", r"\1", cell)


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue()


def _inert(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.

    Where the list separator is a semicolon it also starts a new cell at each of those.
    """
    if _HARMLESS.fullmatch(cell):
        return cell
    return re.sub(r"""(^|[;\t\r\n])(?=[\s"]*[-+=@])""", r"\1'", cell)
