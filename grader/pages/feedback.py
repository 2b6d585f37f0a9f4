"""One self-contained page for each student, where `nbgrader release_feedback` looks for it."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader import store
from grader.course import Course
from grader.engine.standings import Standing, Standings
from grader.files import write_whole
from grader.gradebook.marks import Cell
from grader.gradebook.results import TestResult
from grader.pages.outline import (
    Outline,
    Question,
    autograded_files,
    notebook_names,
    read_answers,
    read_outline,
)
from grader.pages.stamps import shown, stamp
from grader.submissions.formats import TIMESTAMP

SECRET = "submission_secret.txt"  # by which the exchange addresses feedback


@dataclass(frozen=True)
class Section:
    question: Question
    points: float
    maximum: float
    pending: bool
    adjusted: bool  # a marker changed what the tests gave
    answer: str
    comment: str
    failures: list[TestResult]

    @property
    def mood(self) -> str:
        if self.pending or not self.question.graded:
            return "plain"
        return "right" if self.points >= self.maximum else "wrong"


def page_files(course: Course, week: str, student: str, names: Iterable[str]) -> list[Path]:
    """The exchange returns feedback by notebook, so the page lies under each notebook's name."""
    folder = course.folder(course.layout.feedback_directory, week, student)
    return [folder / f"{name}.html" for name in names]


def write_feedback(course: Course, standings: Standings) -> Path:
    """Write the pages that are out of date. Returns the folder that holds everyone's."""
    week = standings.week
    names, outline = notebook_names(course, week), read_outline(course, week, standings.maxima)
    stamps_file = store.private(course, "pages", f"{week}.json")
    stamps, common = store.load(stamps_file), stamp(outline, standings.maxima, files=[])
    for each in standings.submitted:
        notebooks = autograded_files(course, week, each.student, names)
        pages = page_files(course, week, each.student, names)
        if stamps.get(each.student) != stamp(common, shown(each), files=notebooks + pages):
            page = feedback_page(outline, standings, each, notebooks)
            for file in pages:
                write_whole(file, page)
            stamps[each.student] = stamp(common, shown(each), files=notebooks + pages)
    store.save(stamps_file, stamps)
    _address_for_exchange(course, week, [each.student for each in standings.submitted])
    return course.root / course.layout.feedback_directory


def feedback_page(outline: Outline, standings: Standings, standing: Standing, notebooks: list[Path]) -> bytes:
    from grader.pages.markup import render

    sections = []
    if standing.has_marks:
        answers = read_answers(notebooks)
        sections = [_section(question, standings.maxima, standing, answers) for question in outline.questions]
    return render(
        "feedback.html", title=outline.title, maximum=standings.maximum, me=standing, sections=sections
    )


def _section(
    question: Question, maxima: Mapping[Cell, float], standing: Standing, answers: Mapping[Cell, str]
) -> Section:
    marks = {cell: mark for cell in question.graded if (mark := standing.record.marks.get(cell))}
    tests = {cell: test for cell in marks if (test := standing.tests.get(cell))}
    answer = answers.get(question.cell, "").strip("\n")
    return Section(
        question,
        points=sum(mark.points for mark in marks.values()),
        maximum=sum(maxima[cell] for cell in question.graded),
        pending=len(marks) < len(question.graded) or any(mark.pending for mark in marks.values()),
        adjusted=any(abs(marks[cell].points - test.points) > 1e-6 for cell, test in tests.items()),
        answer="" if answer.split() == question.starter.split() else answer,
        comment=standing.record.comments.get(question.cell, ""),
        failures=[test for cell, test in tests.items() if marks[cell].points < maxima[cell]],
    )


def _address_for_exchange(course: Course, week: str, students: list[str]) -> None:
    """`release_feedback` stops at the first page that lacks these two files, so all get them or none."""
    sent = {student: course.folder(course.layout.submitted_directory, week, student) for student in students}
    if not any((folder / SECRET).is_file() for folder in sent.values()):
        return
    for student, folder in sent.items():
        beside = course.folder(course.layout.feedback_directory, week, student)
        for name, otherwise in ((TIMESTAMP, ""), (SECRET, secrets.token_hex(16))):
            if (folder / name).is_file() and (data := (folder / name).read_bytes()):
                write_whole(beside / name, data)
            elif not (beside / name).exists():
                write_whole(beside / name, otherwise.encode())
