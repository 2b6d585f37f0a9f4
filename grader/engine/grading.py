"""Grade one submission: read, restore, run, judge. Nothing here writes to the course."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from grader.authoring.master import Master, Role
from grader.course import Course
from grader.engine.assignment import Assignment
from grader.engine.autograded import as_notebook
from grader.engine.editions import predates
from grader.engine.freshness import Freshness
from grader.engine.identify import is_blank
from grader.engine.restore import Restored, restore
from grader.engine.scoring import RunJob, score_notebook
from grader.engine.work import work_digests
from grader.errors import CourseError
from grader.files import overlay
from grader.gradebook.results import Graded, Result, Status, TestResult
from grader.sandbox.jobs import EngineFailure
from grader.submissions.cells import Sent
from grader.submissions.folders import submitted_files, submitted_time
from grader.submissions.formats import TIMESTAMP
from grader.submissions.submission import Submission, read_submission
from grader.text import encodable
from mlcourse.key import KEY_FILE


@dataclass
class Shown:
    """What the Formgrader is to show of a submission."""

    notebooks: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)


def grade_submission(
    course: Course,
    assignment: Assignment,
    freshness: Freshness | None,
    student: str,
    run_job: RunJob,
    folder: Path | None = None,
) -> tuple[Graded, Shown]:
    """`freshness` is needed only if the result is to be recorded."""
    week = assignment.week
    folder = folder or course.folder(course.layout.submitted_directory, week, student)
    try:
        files = submitted_files(course, folder)
        graded_from = freshness.graded_from(files) if freshness else ""
        submission = read_submission(files, assignment.handouts)
        if submission.refusal:
            return not_graded(student, week, submission.refusal, graded_from), Shown()
        if not (time := submitted_time(folder)) and submission.files.get(TIMESTAMP, b"").strip():
            submission.doubts.append(f"its {TIMESTAMP} holds no time")
        graded, shown = _grade(assignment, student, submission, run_job)
        graded.work["files"] = graded_from.partition(":")[0]
        return replace(graded, graded_from=graded_from, timestamp=time and time.replace(tzinfo=None)), shown
    except CourseError:
        raise
    except EngineFailure as error:
        return not_graded(student, week, f"it could not be run: {error}"), Shown()
    except Exception as error:  # one submission must not stop the class, nor get a zero for our fault
        return not_graded(student, week, f"the grader failed on it with {type(error).__name__}"), Shown()


def not_graded(student: str, week: str, cause: str, graded_from: str = "") -> Graded:
    return Graded(Result(student, week, Status.NOT_GRADED, (encodable(cause),)), graded_from)


def _grade(
    assignment: Assignment, student: str, submission: Submission, run_job: RunJob
) -> tuple[Graded, Shown]:
    graded = Graded(Result(student, assignment.week, Status.GRADED))
    shown = Shown(files=overlay(overlay(assignment.defaults, submission.files), assignment.files))
    tests: list[TestResult] = []
    doubts, after_hidden_tests = list(submission.doubts), False
    for master in assignment.masters:
        if master.name not in submission.notebooks:
            tests += _not_handed_in(master, graded)
            continue
        restored = restore((sent := submission.notebooks[master.name]).cells, master)
        judged, saved = score_notebook(assignment, restored, shown.files, run_job, after_hidden_tests)
        after_hidden_tests |= any(slot.has_hidden_tests for slot in master.slots)
        tests += judged.tests
        doubts += restored.doubts + _never_given(sent, restored) + judged.doubts
        shown.notebooks[master.name] = as_notebook(restored, judged.outputs)
        # A later notebook may read what this one saved.
        shown.files = overlay(overlay(shown.files, saved), assignment.files)
        answers = [
            (cell, slot) for cell in restored.cells if (slot := cell.slot) and slot.role is Role.ANSWER
        ]
        graded.blank |= {(master.name, slot.grade_id) for cell, slot in answers if is_blank(cell, slot)}
        graded.work |= work_digests(restored, submission.files)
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


def _never_given(sent: Sent, restored: Restored) -> list[str]:
    """A cause for each exercise that counts for the class, and that this copy of the handout may never have had."""
    master = restored.master
    if not any(cell.grade_id for cell in sent.cells):  # a notebook of the student's own making
        return []
    present = {cell.slot for cell in restored.cells if cell.source.strip()}
    return [
        f"its notebook may have been handed out before {slot.grade_id} was added"
        for slot in master.having(Role.ANSWER)
        if master.tests_of(slot) and predates(sent, master, slot)
        if slot not in present or not slot.functions
    ]
