"""Read all that the gradebook holds of a week, in a few queries for the whole class."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import sqlalchemy as sql

from grader.course import Course
from grader.gradebook.database import TABLES, Database, select
from grader.gradebook.results import Cell, Result, as_result, result_rows


@dataclass(frozen=True)
class Mark:
    """One student's points for one cell."""

    auto: float | None
    manual: float | None
    extra: float
    maximum: float

    @property
    def out_of_range(self) -> bool:
        return self.manual is not None and not 0 <= self.manual <= self.maximum + 1e-9

    @property
    def pending(self) -> bool:
        """Whether a person has yet to give it, or to mend it."""
        return self.out_of_range or (self.manual is None and self.auto is None)

    @property
    def points(self) -> float:
        given = self.auto if self.manual is None else self.manual
        return 0.0 if self.out_of_range else (given or 0) + self.extra


@dataclass
class Record:
    """What nbgrader's tables hold of one submission."""

    marks: dict[Cell, Mark] = field(default_factory=dict)
    comments: dict[Cell, str] = field(default_factory=dict)
    flagged: bool = False
    penalties: dict[str, float] = field(default_factory=dict)  # by notebook, from an nbgrader late plugin
    timestamp: datetime | None = None
    extension: timedelta = timedelta()


@dataclass
class Book:
    """One week of the gradebook."""

    maxima: dict[Cell, float] = field(default_factory=dict)
    sources: dict[Cell, str] = field(default_factory=dict)  # of all the cells that it knows
    due: datetime | None = None
    records: dict[str, Record] = field(default_factory=dict)  # by student, as are the rest
    results: dict[str, Result] = field(default_factory=dict)
    graded_from: dict[str, str] = field(default_factory=dict)
    students: dict[str, tuple[str, str]] = field(default_factory=dict)  # name and email, of the whole course
    weeks: set[str] = field(default_factory=set)  # all that the gradebook knows

    @property
    def maximum(self) -> float:
        return sum(self.maxima.values())


def read_book(course: Course, week: str) -> Book:
    with Database(course).reading() as connection:
        return _read(connection, week) if connection else Book()


def _read(connection: sql.Connection, week: str) -> Book:
    weeks = {row.name: row for row in select(connection, "assignment")}
    book = Book(weeks=set(weeks))
    for row in select(connection, "student"):
        name = f"{row.first_name or ''} {row.last_name or ''}".strip()
        book.students[row.id] = ("" if name == row.id else name, row.email or "")
    if not (assignment := weeks.get(week)):
        return book
    book.due = assignment.duedate and assignment.duedate.replace(tzinfo=UTC)
    names = {row.id: row.name for row in select(connection, "notebook", assignment_id=assignment.id)}
    cells = {
        r.id: (names[r.notebook_id], r.name) for r in select(connection, "base_cell", notebook_id=[*names])
    }
    for table in ("grade_cells", "task_cells"):
        book.maxima |= {cells[row.id]: row.max_score for row in select(connection, table, id=[*cells])}
    for row in select(connection, "source_cell", notebook_id=[*names]):
        book.sources[names[row.notebook_id], row.name] = row.source
    records: dict[str, Record] = defaultdict(Record)
    sent, notebook, grade, comment = (
        TABLES[name] for name in ("submitted_assignment", "submitted_notebook", "grade", "comment")
    )

    def rows(tables: sql.FromClause, *columns: sql.ColumnElement) -> sql.Result:
        query = sql.select(sent.c.student_id, *columns).select_from(tables.join(sent))
        return connection.execute(query.where(sent.c.assignment_id == assignment.id))

    about = (
        *notebook.c["notebook_id", "flagged", "late_submission_penalty"],
        *sent.c["timestamp", "extension"],
    )
    for student, key, flagged, penalty, time, extension in rows(notebook, *about):
        record = records[student]
        record.flagged |= bool(flagged)
        record.penalties[names[key]] = penalty or 0.0
        record.timestamp, record.extension = time and time.replace(tzinfo=UTC), extension or timedelta()
    scores = grade.c["cell_id", "auto_score", "manual_score", "extra_credit"]
    for student, key, auto, manual, extra in rows(grade.join(notebook), *scores):
        if (cell := cells.get(key)) in book.maxima:
            records[student].marks[cell] = Mark(auto, manual, extra or 0.0, book.maxima[cell])
    for student, key, text in rows(comment.join(notebook), *comment.c["cell_id", "manual_comment"]):
        if text and key in cells:
            records[student].comments[cells[key]] = text
    book.records = dict(records)
    for row in result_rows(connection, week):
        book.results[row.student], book.graded_from[row.student] = as_result(row.result), row.graded_from
    return book
