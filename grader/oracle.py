"""What a test cell does in an ordinary kernel: in the solution notebook, and under nbgrader's own executor.

It gives the points that the engine gives at the test cell, so the two can be compared. It is not confined,
and makes none of the engine's retries.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path

from grader.authoring import Exercise
from grader.authoring.cases import course_secret, make_scheme, score_here
from grader.authoring.lesson import load_exercises, read_lesson
from grader.course import open_course
from mlcourse.attempt import Function
from mlcourse.checker import Checker, CheckFailed


@cache
def _week(week: str) -> tuple[dict[str, Exercise], int]:
    course = open_course(Path.cwd())
    return load_exercises(read_lesson(course.source(week))), course_secret(course.root)


class MarkingChecker(Checker):
    """`check` that also tries one exercise's hidden cases, and returns the points as partial credit."""

    def __init__(self, week: str, exercise: str, previous: object = None) -> None:
        super().__init__(week)
        self.exercise = exercise
        if isinstance(previous, Checker):
            self._passed = previous._passed

    def __call__(self, function: Function) -> float:
        exercises, secret = _week(self.week)
        with suppress(CheckFailed):
            super().__call__(function)
        return score_here(make_scheme(exercises[self.exercise], secret, self.keys[self.exercise]), function)
