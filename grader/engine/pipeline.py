"""Grade a week: find what has changed, grade it side by side, and record it as it comes in."""

import time
from collections.abc import Callable, Collection, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue

from grader.course import Course
from grader.engine.assignment import fingerprint, load_assignment
from grader.engine.autograded import autograded_folder, remove_autograded, write_autograded
from grader.engine.grading import Graded, grade_submission, not_graded, submission_digest
from grader.errors import CourseError
from grader.gradebook.assignments import save_assignment
from grader.gradebook.database import Database
from grader.gradebook.record import Move, Recorded, apply_late_plugin, read_recorded, record
from grader.gradebook.results import Status
from grader.sandbox.runner import Runner
from grader.settings import read_settings
from grader.submissions.submission import Unreadable, submitted_files, submitted_folders

BATCH_SECONDS = 0.5  # at most this much finished work is lost if grading is killed
BATCH_SIZE = 200


@dataclass
class Report:
    students: list[str]  # everyone who has submitted
    graded: list[str]  # in this run
    moves: list[Move] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def grade_week(
    course: Course,
    week: str,
    runner: Runner,
    only: Collection[str] = (),
    force: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Report:
    folders, database = submitted_folders(course, week), Database(course)
    if not folders:
        load_assignment(course, week)  # which says so, if the week has nothing to grade
        where = course.folder(course.layout.submitted_directory, week, "<student>")
        raise CourseError(f"There are no submissions in {where}. Name the LMS's download after the week.")
    if unknown := sorted(set(only) - folders.keys()):
        raise CourseError(f"{unknown[0]} has no submission of {week}.")
    stamp, recorded = fingerprint(course, week), {} if force else read_recorded(database, week)
    waiting = [
        s
        for s in dict.fromkeys(only or folders)
        if not _is_current(course, week, s, folders[s], recorded.get(s), stamp)
    ]
    report = Report(list(folders), waiting)
    if waiting or not any(course.source(week).glob("*.ipynb")):
        _grade(course, week, stamp, runner, database, report, progress)
    apply_late_plugin(course, week)
    return report


def _is_current(
    course: Course, week: str, student: str, folder: Path, recorded: Recorded | None, stamp: str
) -> bool:
    if not recorded or (recorded.has_marks and not autograded_folder(course, week, student).is_dir()):
        return False
    try:
        return recorded.graded_from == submission_digest(submitted_files(course, folder), stamp)
    except (Unreadable, OSError):
        return False


def _grade(
    course: Course,
    week: str,
    stamp: str,
    runner: Runner,
    database: Database,
    report: Report,
    progress: Callable[[int, int], None],
) -> None:
    confined = not read_settings(course.config).unconfined
    assignment = load_assignment(course, week, runner.warm_up if confined else lambda modules: None)
    with database.transaction() as connection:
        rows = save_assignment(connection, course, week, assignment.masters)
    report.notices += [*assignment.notices, *rows.notices]

    def grade(student: str) -> Graded:
        graded, shown = grade_submission(course, assignment, stamp, student, runner.run)
        try:
            if shown.notebooks:
                write_autograded(course, week, student, shown.notebooks, shown.files)
        except OSError as error:
            return not_graded(student, week, f"its graded notebook could not be written: {error.strerror}")
        return graded

    done = 0
    progress(done, len(report.graded))
    with closing(_in_batches(grade, report.graded, runner.width)) as batches:
        for batch in batches:
            with database.transaction() as connection:
                report.moves += record(connection, rows, batch)
            for graded in batch:
                if graded.result.status is Status.NOT_GRADED:
                    remove_autograded(course, week, graded.result.student)
            progress(done := done + len(batch), len(report.graded))


def _in_batches(
    grade: Callable[[str], Graded], students: list[str], width: int
) -> Generator[list[Graded], None, None]:
    finished: SimpleQueue[Future[Graded]] = SimpleQueue()
    pool, left = ThreadPoolExecutor(width), len(students)
    try:
        for student in students:
            pool.submit(grade, student).add_done_callback(finished.put)
        while left:
            batch, due = [finished.get().result()], time.monotonic() + BATCH_SECONDS
            with suppress(Empty):
                while len(batch) < min(left, BATCH_SIZE):
                    batch.append(finished.get(timeout=max(0, due - time.monotonic())).result())
            left -= len(batch)
            yield batch
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # closing the runner ends the jobs in hand
