"""A week's marks and comments, read from nbgrader's tables in a few queries for the whole class."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, DateTime, Interval, inspect, text

from grader.course import Course
from grader.gradebook.database import Database

Cell = tuple[str, str]  # notebook and grade_id

_CELLS = """
SELECT c.id, n.name, c.name, COALESCE(g.max_score, t.max_score) FROM base_cell c
JOIN notebook n ON n.id = c.notebook_id JOIN assignment a ON a.id = n.assignment_id
LEFT JOIN grade_cells g ON g.id = c.id LEFT JOIN task_cells t ON t.id = c.id WHERE a.name = :week"""
_OF_WEEK = """
JOIN submitted_assignment s ON s.id = n.assignment_id JOIN assignment a ON a.id = s.assignment_id
WHERE a.name = :week"""
_NOTEBOOKS = f"""
SELECT s.student_id, n.flagged, n.late_submission_penalty, s.extension FROM submitted_notebook n {_OF_WEEK}"""
_GRADES = f"""
SELECT s.student_id, g.cell_id, g.auto_score, g.manual_score, g.extra_credit, g.needs_manual_grade
FROM grade g JOIN submitted_notebook n ON n.id = g.notebook_id {_OF_WEEK}"""
_COMMENTS = f"""
SELECT s.student_id, c.cell_id, c.manual_comment
FROM comment c JOIN submitted_notebook n ON n.id = c.notebook_id {_OF_WEEK} AND c.manual_comment <> ''"""


@dataclass(frozen=True)
class Mark:
    points: float  # with any extra credit
    pending: bool  # a person has yet to give it
    by_hand: bool


@dataclass
class Record:
    marks: dict[Cell, Mark] = field(default_factory=dict)
    comments: dict[Cell, str] = field(default_factory=dict)
    flagged: bool = False
    penalty: float = 0.0  # from an nbgrader late plugin
    extension: timedelta = timedelta()


@dataclass
class Book:
    maxima: dict[Cell, float] = field(default_factory=dict)
    records: dict[str, Record] = field(default_factory=dict)
    due: datetime | None = None
    students: dict[str, tuple[str, str]] = field(default_factory=dict)  # name and email, of the whole course

    @property
    def maximum(self) -> float:
        return sum(self.maxima.values())


def read_book(course: Course, week: str) -> Book:
    database = Database(course)
    if database.file and not database.file.exists():
        return Book()
    with database.transaction(write=False) as connection:
        return _read(connection, week) if inspect(connection).has_table("grade") else Book()


def _read(connection: Connection, week: str) -> Book:
    def rows(query: str, **types: Any) -> Any:
        return connection.execute(text(query).columns(**types), {"week": week})

    book, cells = Book(), {}
    for cell_id, notebook, name, maximum in rows(_CELLS):
        cells[cell_id] = (notebook, name)
        if maximum is not None:
            book.maxima[notebook, name] = maximum
    records: dict[str, Record] = defaultdict(Record)
    for student, flagged, penalty, extension in rows(_NOTEBOOKS, extension=Interval):
        record = records[student]
        record.flagged |= bool(flagged)
        record.penalty += penalty or 0
        record.extension = extension or timedelta()
    for student, cell_id, auto, manual, extra, pending in rows(_GRADES):
        if cell_id in cells:
            given = auto if manual is None else manual
            pending = manual is None and (auto is None or bool(pending))
            records[student].marks[cells[cell_id]] = Mark(
                (given or 0) + (extra or 0), pending, manual is not None
            )
    for student, cell_id, comment in rows(_COMMENTS):
        if cell_id in cells:
            records[student].comments[cells[cell_id]] = comment
    book.records = dict(records)
    due = rows("SELECT duedate FROM assignment WHERE name = :week", duedate=DateTime).scalar()
    book.due = due and due.replace(tzinfo=UTC)
    for student, first, last, email in rows("SELECT id, first_name, last_name, email FROM student"):
        book.students[student] = (f"{first or ''} {last or ''}".strip(), email or "")
    return book
