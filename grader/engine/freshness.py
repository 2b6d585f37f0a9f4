"""Decide whether a submission's marks are current. `grade` and every export ask here.

Each result is stored with what it was graded from: digests of the student's files, of the week's tests and
of the grader's code, as "files:tests:grader".
"""

import ast
import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from grader import store
from grader.authoring.cases import SECRET_FILE
from grader.authoring.lesson import CHECKS_FILE, LESSON_FILE, has_lesson, read_lesson
from grader.authoring.master import Role, squeezed
from grader.course import Course
from grader.engine.assignment import ignored_stderr, masters_of, students_own
from grader.files import code_digest, digest_of, list_files, write_whole
from grader.gradebook.marks import Book
from grader.gradebook.results import Status
from grader.settings import read_settings
from grader.submissions.folders import submitted_files, submitted_time
from mlcourse.key import KEY_FILE, RULES_FILE

GRADED_FOLDER = "graded"  # in .mlcourse/, with a file for each week
NEVER_RUN = "grading has not been run on it"
GRADE_AGAIN = "changed since grading: it must be graded again"
NEW_WORK = f"the submission has {GRADE_AGAIN}"
NEW_TESTS = f"the week's tests have {GRADE_AGAIN}"
_FORMAT_1_GRADER = "d992fcba175cbfcc17d6bd574d8f55239afc6268f91516337143ab76ce741408"


def _short(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


class Freshness:
    """Today's state of one week, to compare the gradebook with."""

    def __init__(self, course: Course, week: str) -> None:
        self.course, self.week, self.source = course, week, course.source(week)
        self.tests, self.grader = self._tests_digest(), code_digest()[:16]
        self._file = store.private(course, GRADED_FOLDER, week)
        # The gradebook's maxima are those of the tests that grading last began with.
        self._maxima_hold = not self._file.is_file() or self._file.read_text() == self.tests

    def note_grading(self) -> None:
        """Remember that the gradebook has been made ready for today's tests."""
        write_whole(self._file, self.tests.encode())

    def graded_from(self, files: Mapping[str, Path]) -> str:
        return f"{digest_of(files)[:16]}:{self.tests}:{self.grader}"

    def why_stale(self, book: Book, student: str, folder: Path) -> str:
        """Why the gradebook's word on this submission does not hold, or "" if it does."""
        result, record = book.results.get(student), book.records.get(student)
        if not (record and record.marks) and not (result and result.status is Status.NOT_GRADED):
            return NEVER_RUN
        if not self._maxima_hold:
            return NEW_TESTS
        if record and not result:  # nbgrader's own executor graded it, and kept only its time and its tests
            if submitted_time(folder) not in (None, record.timestamp) and record.timestamp:
                return NEW_WORK
            return NEW_TESTS * any(
                squeezed(book.sources.get(cell, now)) != now for cell, now in self._test_cells.items()
            )
        if not (stored := book.graded_from[student]):  # the grader failed on it, and its result says so
            return ""
        files = digest_of(submitted_files(self.course, folder))
        if ":" not in stored:
            same = stored == hashlib.sha256((files + self._format_1).encode()).hexdigest()
            return "" if same else f"the submission or its tests have {GRADE_AGAIN}"
        work, tests, _ = stored.split(":")
        return NEW_WORK if work != files[:16] else NEW_TESTS if tests != self.tests else ""

    def needs_grading(self, book: Book, student: str, folder: Path) -> bool:
        """Also true of marks that are current, but come from another version of the grader."""
        by_this_grader = book.graded_from.get(student, "").endswith(f":{self.grader}")
        return not by_this_grader or bool(self.why_stale(book, student, folder))

    def _tests_digest(self) -> str:
        """Changes with anything of the instructor's that could change a mark, and not with prose."""
        course, lesson = self.course, has_lesson(self.source)
        files = self._source_files(
            [
                "*.ipynb",
                *(
                    [f"{LESSON_FILE}*", f"{CHECKS_FILE}?*", KEY_FILE, "*~"]
                    if lesson
                    else course.layout.ignore
                ),
            ]
        )
        code: list[object] = []
        if lesson:
            for cell in read_lesson(self.source).cells:
                if marks := {name: cell.metadata[name] for name in sorted(cell.metadata) if name != "slide"}:
                    code.append((marks, cell.cell_type == "code" and cell.source))
            for name in sorted({CHECKS_FILE, RULES_FILE} & files.keys()):
                with suppress(SyntaxError):  # so that comments and layout do not count
                    code.append(ast.unparse(ast.parse(files[name].read_bytes())))
                    del files[name]
        else:
            for master in masters_of(course, self.week):
                for slot in master.having(Role.SETUP, Role.ANSWER, Role.TEST, Role.FIXED):
                    if slot.kind == "code" or slot.points is not None:
                        code.append(
                            (master.name, slot.grade_id, slot.points, slot.kind == "code" and slot.source)
                        )
        chosen = {
            name: value
            for name, value in course.config.get("Grading", {}).items()
            if name not in ("unconfined", "gradebook_wait")
        }
        settings = (
            json.dumps(chosen, sort_keys=True, default=str),
            read_settings(course.config).cell_seconds,
        )
        return _short(
            digest_of(files),
            code,
            settings,
            self._secret,
            students_own(course, self.week),
            ignored_stderr(course),
        )

    def _source_files(self, ignored: list[str]) -> dict[str, Path]:
        if not self.source.is_dir():
            return {}
        return list_files(self.source, [".*", "__pycache__", *ignored], follow_links=True)

    @property
    def _secret(self) -> int:
        file = self.course.root / SECRET_FILE
        return int(file.read_text(), 16) if has_lesson(self.source) and file.is_file() else 0

    @cached_property
    def _test_cells(self) -> dict[tuple[str, str], str]:
        masters = masters_of(self.course, self.week)
        return {
            (m.name, slot.grade_id): squeezed(slot.source) for m in masters for slot in m.having(Role.TEST)
        }

    @cached_property
    def _format_1(self) -> str:
        """The week's part of the single digest that a gradebook of format 1 has in place of the three."""
        now, course = read_settings(self.course.config), self.course
        limits = ("cell_seconds", "memory_mb", "processes", "file_mb", "scratch_mb", "readable")
        settings = "".join(f"{name}={getattr(now, name)!r}, " for name in limits)
        rest = f"{self._secret}, {students_own(course, self.week)!r}, {ignored_stderr(course)!r}"
        files = self._source_files(["*.ipynb", KEY_FILE] if has_lesson(self.source) else [])
        text = f"{digest_of(files)}{_FORMAT_1_GRADER}(Settings({settings}unconfined=False, gradebook_wait=0), {rest})"
        return hashlib.sha256(text.encode()).hexdigest()
