"""A class list: Canvas's gradebook, Moodle's grading worksheet, or any table of names and addresses."""

import re
from dataclasses import dataclass
from pathlib import Path

from grader.errors import CourseError
from grader.people.register import given_first
from grader.people.table import Row, Table, heading, read_table

_EMAILS = ("emailaddress", "email")
_LOGINS = ("sisloginid", "username", "login")
_NUMBERS = ("sisuserid", "idnumber", "orgdefinedid", "sid", "studentid", "integrationid")
_NAMES = ("student", "fullname", "name")
_EXPECTED = (
    "Give Canvas's gradebook export, Moodle's grading worksheet (downloaded with Moodle set to English), "
    "or a table with a column such as Name, Email or Username."
)


@dataclass(frozen=True, eq=False)
class Member:
    """One student's row of a roster."""

    name: str  # given name first
    keys: tuple[str, ...]  # as intake knows people: "canvas:4101", "moodle:731", "email:..."
    row: Row

    def key(self, kind: str) -> str:
        return next((key for key in self.keys if key.startswith(f"{kind}:")), "")

    @property
    def label(self) -> str:
        return self.name or self.row.get("identifier") or self.keys[0].partition(":")[2]


@dataclass(frozen=True)
class Roster:
    table: Table
    members: list[Member]
    points: Row | None  # Canvas's row "Points Possible"

    @property
    def is_canvas(self) -> bool:
        return _is_canvas(set(self.table.titles))

    @property
    def is_moodle(self) -> bool:
        return "identifier" in self.table.titles


def _is_canvas(headings: set[str]) -> bool:
    return {"id", "section"} <= headings and not headings.isdisjoint({"student", "lastname"})


def _is_header(headings: set[str]) -> bool:
    return not headings.isdisjoint({"identifier", "lastname", *_NAMES, *_EMAILS, *_LOGINS})


def read_roster(file: Path) -> Roster:
    table = read_table(file, _is_header, _EXPECTED)
    canvas = _is_canvas(set(table.titles))
    members: dict[tuple[str, ...], Member] = {}
    points = None
    for row in table.rows:
        if heading(row.get("student", "lastname", "firstname")) == "pointspossible":
            points = row
        elif member := _member(row, canvas, "identifier" in table.titles):
            identity = member.keys[:1] or (member.name, str(row.line))
            if (twin := members.setdefault(identity, member)).row.cells != row.cells:
                raise CourseError(
                    f"{row.where} and line {twin.row.line} differ, but both are {identity[0].partition(':')[2]}. "
                    "Delete one of them."
                )
    if not members:
        raise CourseError(f"{file.name} lists no students.")
    return Roster(table, list(members.values()), points)


def _member(row: Row, canvas: bool, moodle: bool) -> Member | None:
    name = row.get(*_NAMES) or f"{row.get('firstname')} {row.get('lastname')}".strip()
    name = name if moodle else given_first(name)
    found = {
        "email": row.get(*_EMAILS),
        "login": row.get(*_LOGINS, *(() if canvas or moodle else ("id",))),
        "number": row.get(*_NUMBERS),
    }
    # Brightspace puts # before its identifiers.
    keys = [
        f"{kind}:{value.removeprefix('#').casefold()}" for kind, value in found.items() if value.strip("#")
    ]
    if canvas or moodle:
        if not (text := row.get("id" if canvas else "identifier")) and not (keys and name):
            return None  # "Manual Posting", or a note or a total under the table
        if not (number := re.fullmatch(r"(?:\D* )?(\d+|\d{1,3}(?:[,. ']\d{3})+)(?:[.,]0{1,2})?", text)):
            if not name and not keys:
                return None
            raise CourseError(
                f"{row.where}: {text!r} is not the LMS's number for {name}. Export the file again."
            )
        keys.insert(0, f"{'canvas' if canvas else 'moodle'}:{int(re.sub(r'[^0-9]', '', number[1]))}")
    return Member(name, tuple(keys), row) if heading(name) or keys else None


def read_number(row: Row, column: str, what: str) -> float:
    """A maximum mark, with a decimal point or comma."""
    text = row.get(column)
    scientific = re.fullmatch(r"\d[.,](\d+)[eE]\+?(\d\d?)", text)
    if scientific and len(scientific[1]) >= int(scientific[2]) + 2:  # so its hundredths were not rounded away
        return float(text.replace(",", "."))
    if not re.fullmatch(r"\d+([.,](\d{1,2}|\d{4,}|000))?|\d{1,3}([,. ']\d{3})+[.,]\d\d", text) or (
        re.fullmatch(r"\d[.,]000", text)
    ):
        raise CourseError(f"{row.where}: {what} is {text!r}. Write it as a plain number, such as 20 or 12.5.")
    return float(re.sub(r"[,. '](?=.*[.,])", "", text).replace(",", "."))
