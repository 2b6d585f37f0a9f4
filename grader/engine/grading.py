"""Grade one submission: read, restore, run, judge. Nothing here writes to the course."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.authoring.master import Master, Role, squeezed
from grader.course import Course
from grader.engine.assignment import Assignment
from grader.engine.autograded import as_notebook
from grader.engine.identify import is_blank
from grader.engine.restore import Restored, restore
from grader.engine.scoring import RunJob, score_notebook
from grader.errors import CourseError
from grader.files import digest_of, overlay
from grader.gradebook.results import Result, Status, TestResult
from grader.sandbox.jobs import EngineFailure
from grader.submissions.submission import Submission, Unreadable, read_submission, submitted_files
from grader.text import encodable
from mlcourse.key import KEY_FILE

CellKey = tuple[str, str]  # notebook and grade_id


@dataclass
class Graded:
    """What the gradebook is to hold of one submission."""

    result: Result
    graded_from: str = ""  # a digest of the submission and the assignment; empty if it is to be tried again
    timestamp: datetime | None = None
    blank: set[CellKey] = field(default_factory=set)  # answers
    work: dict[str, str] = field(default_factory=dict)  # for each cell with points, a digest of its answer


@dataclass
class Shown:
    """What the Formgrader is to show of it."""

    notebooks: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)


def submission_digest(files: dict[str, Path], fingerprint: str) -> str:
    return hashlib.sha256((digest_of(files) + fingerprint).encode()).hexdigest()


def grade_submission(
    course: Course,
    assignment: Assignment,
    fingerprint: str,
    student: str,
    run_job: RunJob,
    folder: Path | None = None,
) -> tuple[Graded, Shown]:
    week, digest = assignment.week, ""
    try:
        files = submitted_files(
            course, folder or course.folder(course.layout.submitted_directory, week, student)
        )
        digest = submission_digest(files, fingerprint)
        graded, shown = _grade(assignment, student, read_submission(files, assignment.masters), run_job)
        return replace(graded, graded_from=digest), shown
    except CourseError:
        raise
    except Unreadable as error:
        return not_graded(student, week, str(error), digest), Shown()
    except EngineFailure as error:
        return not_graded(student, week, f"it could not be run: {error}"), Shown()
    except Exception as error:  # one submission must not stop the class, nor get a zero for our fault
        return not_graded(student, week, f"the grader failed on it with {type(error).__name__}"), Shown()


def not_graded(student: str, week: str, cause: str, digest: str = "") -> Graded:
    return Graded(Result(student, week, Status.NOT_GRADED, (encodable(cause),)), digest)


def _grade(
    assignment: Assignment, student: str, submission: Submission, run_job: RunJob
) -> tuple[Graded, Shown]:
    graded = Graded(Result(student, assignment.week, Status.GRADED), timestamp=submission.timestamp)
    shown = Shown(files=overlay(overlay(assignment.defaults, submission.files), assignment.files))
    tests: list[TestResult] = []
    doubts, after_hidden_tests = list(submission.doubts), False
    for master in assignment.masters:
        if master.name not in submission.notebooks:
            tests += _not_handed_in(master, graded)
            continue
        restored = restore(submission.notebooks[master.name], master)
        judged, saved = score_notebook(assignment, restored, shown.files, run_job, after_hidden_tests)
        after_hidden_tests |= any(slot.has_hidden_tests for slot in master.slots)
        tests += judged.tests
        doubts += restored.doubts + judged.doubts
        shown.notebooks[master.name] = as_notebook(restored, judged.outputs)
        # A later notebook may read what this one saved.
        shown.files = overlay(overlay(shown.files, saved), assignment.files)
        _note_answers(restored, graded)
    if assignment.schemes:
        shown.files.pop(KEY_FILE, None)
    causes = tuple(dict.fromkeys(map(encodable, doubts)))
    status = Status.NEEDS_REVIEW if causes else Status.GRADED
    return replace(graded, result=Result(student, assignment.week, status, causes, tuple(tests))), shown


def _not_handed_in(master: Master, graded: Graded) -> list[TestResult]:
    graded.blank |= {(master.name, slot.grade_id) for slot in master.having(Role.ANSWER, Role.FIXED)}
    cause = f"{master.name}.ipynb was not handed in"
    return [
        TestResult(master.name, s.grade_id, 0.0, s.points or 0.0, cause) for s in master.having(Role.TEST)
    ]


def _note_answers(restored: Restored, graded: Graded) -> None:
    name = restored.master.name
    answers = {cell.slot: cell for cell in restored.cells if cell.slot and cell.slot.role is Role.ANSWER}
    graded.blank |= {(name, slot.grade_id) for slot, cell in answers.items() if is_blank(cell, slot)}
    for slot in restored.master.slots:
        if slot.points is not None:
            answer = answers.get(slot.answer if slot.role is Role.TEST and slot.answer else slot)
            marked = [answer] if answer else [cell for cell in restored.cells if not cell.slot]
            text = squeezed(" ".join(cell.source for cell in marked))
            graded.work[f"{name}/{slot.grade_id}"] = hashlib.sha256(text.encode()).hexdigest()[:12]
