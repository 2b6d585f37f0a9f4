"""What grading concludes about a submission, beyond the marks in nbgrader's own tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

import sqlalchemy as sql

from grader.course import Course
from grader.gradebook.database import RESULTS, Database

Cell = tuple[str, str]  # notebook and grade_id


class Status(StrEnum):
    """How far a submission has got. Grading gives one of the first three."""

    NOT_GRADED = "not graded"  # has no marks: never a zero
    NEEDS_REVIEW = "needs review"  # has marks, and a person should look
    GRADED = "graded"  # has its automatic marks. With the markers' work it is one of the next two
    AWAITING = "awaiting manual marks"
    MARKED = "marked"
    NO_SUBMISSION = "no submission"


@dataclass(frozen=True)
class TestResult:
    """One test cell's outcome. Nothing here comes from a hidden case, so a student may read all of it."""

    notebook: str
    grade_id: str
    points: float
    max_points: float
    cause: str = ""  # why marks were lost: "not attempted", "ran past the 30 s limit", ...
    mistake: str = ""  # the known mistake that it matches
    hint: str = ""
    example_call: str = ""  # the smallest failing visible case
    example_expected: str = ""
    example_got: str = ""
    answer_digest: str = ""  # equal for wrong answers that give equal outputs


@dataclass(frozen=True)
class Result:
    student: str
    week: str
    status: Status
    causes: tuple[str, ...] = ()  # why it needs review or was not graded
    tests: tuple[TestResult, ...] = ()

    @property
    def points(self) -> float | None:
        """From the test cells alone. Manual marks are in nbgrader's tables."""
        return None if self.status is Status.NOT_GRADED else sum(test.points for test in self.tests)


@dataclass
class Graded:
    """What the gradebook is to hold of one submission."""

    result: Result
    graded_from: str = ""  # see engine/freshness.py; empty if it is to be tried again
    timestamp: datetime | None = None
    blank: set[Cell] = field(default_factory=set)  # answers
    work: dict[str, str] = field(default_factory=dict)  # see engine/work.py


def read_results(course: Course, week: str) -> dict[str, Result]:
    """The result of every submission that grading has seen, by student."""
    with Database(course).reading() as connection:
        return (
            {row.student: as_result(row.result) for row in result_rows(connection, week)}
            if connection
            else {}
        )


def result_rows(connection: sql.Connection, week: str) -> Sequence[Any]:
    if not sql.inspect(connection).has_table(RESULTS.name):
        return []
    columns = sql.select(RESULTS.c.student, RESULTS.c.graded_from, RESULTS.c.result)
    return connection.execute(columns.where(RESULTS.c.week == week).order_by(RESULTS.c.student)).all()


def as_result(stored: dict[str, Any]) -> Result:
    tests = tuple(TestResult(**test) for test in stored["tests"])
    return Result(stored["student"], stored["week"], Status(stored["status"]), tuple(stored["causes"]), tests)
