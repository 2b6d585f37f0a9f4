"""Grade a week: find what has changed, grade it side by side, and record it as it comes in."""

import time
from collections.abc import Callable, Collection, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue

from grader.authoring.build import write_files
from grader.authoring.cases import course_secret
from grader.authoring.lesson import has_lesson
from grader.authoring.master import as_practice
from grader.course import Course
from grader.engine.assignment import Assignment, load_assignment
from grader.engine.autograded import autograded_folder, remove_autograded, write_autograded
from grader.engine.editions import added_later
from grader.engine.freshness import Freshness
from grader.engine.grading import grade_submission, not_graded
from grader.engine.lateness import plugin_penalties, uses_late_plugin
from grader.engine.standings import check_intake
from grader.errors import DISK_ERRORS, CourseError
from grader.gradebook.assignments import Rows, save_assignment
from grader.gradebook.marks import read_book
from grader.gradebook.record import Move, record, save_names, save_penalties
from grader.gradebook.results import Graded, Status
from grader.people.register import People
from grader.sandbox.runner import Runner
from grader.settings import read_settings
from grader.submissions.folders import submitted_folders

BATCH_SECONDS = 0.5  # at most this much finished work is lost if grading is killed
BATCH_SIZE = 200


@dataclass
class Report:
    graded: list[str]  # the students who were graded in this run
    moves: list[Move] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Prepared:
    """A week that the gradebook is ready to take marks for."""

    assignment: Assignment
    freshness: Freshness
    rows: Rows
    notices: list[str]


def prepare_week(
    course: Course,
    week: str,
    warm_up: Callable[[tuple[str, ...]], None] = lambda modules: None,
    count_added: bool = False,
) -> Prepared:
    """Load a week, settle which of its answers count, and bring the gradebook's list of them up to date."""
    if has_lesson(course.source(week)):
        course_secret(course.root)  # which is made on first use
    freshness = Freshness(course, week)  # first, so that an edit from here on makes the marks stale
    assignment = load_assignment(course, week, warm_up)
    notices = [
        f"{path} has been edited, and was kept. The tests come from the lesson, not from it."
        for path in write_files(assignment.generated)
    ]
    handouts, folders = assignment.handouts, submitted_folders(course, week).values()
    if not count_added and (added := added_later(course, week, handouts, read_book(course, week), folders)):
        masters = tuple(as_practice(master, added.get(master.name, ())) for master in handouts.masters)
        assignment = replace(assignment, handouts=replace(handouts, masters=masters))
        names = ", ".join(sorted(name for ids in added.values() for name in ids))
        notices.append(
            f"Added after {week} was handed out, and so without points: {names}. --count-added counts them."
        )
    rows = save_assignment(course, week, assignment.masters)
    freshness.note_grading()
    return Prepared(assignment, freshness, rows, notices + rows.notices)


def grade_week(
    course: Course,
    week: str,
    runner: Runner,
    only: Collection[str] = (),
    force: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
    count_added: bool = False,
) -> Report:
    check_intake(course, week)
    if not (folders := submitted_folders(course, week)):
        load_assignment(course, week)  # which says so, if the week has nothing to grade
        where = course.folder(course.layout.submitted_directory, week, "<student>")
        raise CourseError(f"There are no submissions in {where}. Name the LMS's download after the week.")
    if unknown := sorted(set(only) - folders.keys()):
        raise CourseError(f"{unknown[0]} has no submission of {week}.")
    book, freshness = read_book(course, week), Freshness(course, week)

    def is_due(student: str) -> bool:
        if force or count_added or freshness.needs_grading(book, student, folders[student]):
            return True
        has_marks = book.results[student].status is not Status.NOT_GRADED
        return has_marks and not autograded_folder(course, week, student).is_dir()

    report = Report(list(filter(is_due, dict.fromkeys(only or folders))))
    if report.graded or not any(course.source(week).glob("*.ipynb")):
        confined = not read_settings(course.config).unconfined
        prepared = prepare_week(
            course, week, runner.warm_up if confined else lambda modules: None, count_added
        )
        report.notices += prepared.notices
        _grade(course, prepared, runner, report, progress)
    name_students(course)
    if uses_late_plugin(course):
        save_penalties(course, week, plugin_penalties(course, read_book(course, week)))
    return report


def name_students(course: Course) -> None:
    """Give the gradebook the names that downloads and rosters have told."""
    save_names(course, {student: person.name for student, person in People(course).by_id.items()})


def _grade(
    course: Course, prepared: Prepared, runner: Runner, report: Report, progress: Callable[[int, int], None]
) -> None:
    week, done = prepared.assignment.week, 0

    def grade(student: str) -> Graded:
        graded, shown = grade_submission(course, prepared.assignment, prepared.freshness, student, runner.run)
        try:
            if shown.notebooks:
                write_autograded(course, week, student, shown.notebooks, shown.files)
        except OSError as error:
            if error.errno in DISK_ERRORS:  # it would be the same for everyone, and their marks must stay
                raise
            return not_graded(student, week, f"its graded notebook could not be written: {error.strerror}")
        return graded

    progress(done, len(report.graded))
    with closing(_in_batches(grade, report.graded, runner.width)) as batches:
        for batch in batches:
            report.moves += record(course, prepared.rows, batch)
            for graded in batch:
                if graded.result.status is Status.NOT_GRADED:
                    remove_autograded(course, week, graded.result.student)
            progress(done := done + len(batch), len(report.graded))


def _in_batches(grade: Callable[[str], Graded], students: list[str], width: int) -> Generator[list[Graded]]:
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
