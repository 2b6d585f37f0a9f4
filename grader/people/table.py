"""Read a table as people save it, and write a CSV file that a spreadsheet can open safely."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.errors import CourseError
from grader.text import decoded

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
    """The rows below the first that `is_header` accepts. `expected` says what to give if there is none."""
    if file.stat().st_size > MAX_BYTES:
        raise CourseError(f"{file.name} is larger than {MAX_BYTES // 1_000_000} MB, which no roster is.")
    texts = _sheets_as_text(file) if zipfile.is_zipfile(file) else [decoded(file.read_bytes())]
    try:
        for lines in (io.StringIO(text, newline=None).readlines() for text in texts):
            for start, line in enumerate(lines[:HEADER_WITHIN]):
                splits = [
                    (next(csv.reader([line], delimiter=s, skipinitialspace=True), []), s) for s in _SEPARATORS
                ]
                titles, separator = max(splits, key=lambda split: len(split[0]))
                if is_header(set(map(heading, titles))):
                    return _table(file.name, lines, start, separator)
    except csv.Error as error:
        raise CourseError(f"{file.name} is not a CSV file: {error}.") from error
    raise CourseError(f"{file.name} has no row of column titles that mlcourse knows. {expected}")


def _sheets_as_text(file: Path) -> list[str]:
    """Each sheet of an Excel workbook, as CSV."""
    import pandas as pd

    try:
        sheets = pd.read_excel(file, None, header=None, dtype=str, keep_default_na=False, engine="openpyxl")
    except Exception as error:  # openpyxl's errors share no base class
        raise CourseError(f"{file.name} cannot be read as an .xlsx workbook. Save it as CSV.") from error
    return [sheet.to_csv(header=False, index=False) for sheet in sheets.values()]


def _table(name: str, lines: list[str], above: int, separator: str) -> Table:
    reader = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True)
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
