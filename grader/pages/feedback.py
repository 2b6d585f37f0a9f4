"""Write each student's feedback: one self-contained page, where `nbgrader release_feedback` looks for it."""

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.course import Course
from grader.engine.standings import Standing, Standings
from grader.files import write_whole
from grader.gradebook.marks import Cell
from grader.gradebook.results import TestResult
from grader.pages.markup import render
from grader.pages.outline import Answer, Outline, Question, read_outline, student_answers
from grader.submissions.formats import TIMESTAMP

SECRET = "submission_secret.txt"  # by which the exchange addresses feedback


@dataclass(frozen=True)
class Section:
    """What a student's page says about one question."""

    question: Question
    points: float
    maximum: float
    pending: bool
    adjusted: bool  # a marker changed what the tests gave
    answer: Answer
    comment: str
    failures: list[TestResult]
    notes: list[str]  # on tests that gave full marks only in a retry

    @property
    def mood(self) -> str:
        if self.pending or not self.question.graded:
            return "plain"
        return "right" if self.points >= self.maximum else "wrong"


def page_files(course: Course, week: str, student: str, names: Iterable[str]) -> list[Path]:
    """Where a student's page goes. The exchange returns feedback by notebook, so there is a copy for each."""
    folder = course.folder(course.layout.feedback_directory, week, student)
    return [folder / f"{name}.html" for name in names]


def write_feedback(course: Course, standings: Standings) -> Path:
    """Write the page of everyone who submitted. Returns the folder that holds them all."""
    week, outline = standings.week, read_outline(course, standings.week, standings.maxima)
    for each in standings.submitted:
        page = feedback_page(course, outline, standings, each)
        for file in page_files(course, week, each.student, outline.names):
            write_whole(file, page)
    _address_for_exchange(course, week, [each.student for each in standings.submitted])
    return course.root / course.layout.feedback_directory


def feedback_page(course: Course, outline: Outline, standings: Standings, standing: Standing) -> bytes:
    """One student's page. It leaves out a question that carries no points, unless a marker commented on it."""
    answers = student_answers(course, standings.week, standing.student, outline.names)
    sections = [
        _section(question, standings.maxima, standing, answers)
        for question in outline.questions
        if standing.has_marks and (question.graded or question.cell in standing.record.comments)
    ]
    return render(
        "feedback.html", title=outline.title, maximum=standings.maximum, me=standing, sections=sections
    )


def _section(
    question: Question, maxima: Mapping[Cell, float], standing: Standing, answers: Mapping[Cell, Answer]
) -> Section:
    marks = {cell: mark for cell in question.graded if (mark := standing.record.marks.get(cell))}
    tests = {cell: test for cell in marks if (test := standing.tests.get(cell))}
    return Section(
        question,
        points=sum(mark.points for mark in marks.values()),
        maximum=sum(maxima[cell] for cell in question.graded),
        pending=len(marks) < len(question.graded) or any(mark.pending for mark in marks.values()),
        adjusted=any(abs(marks[cell].points - test.points) > 1e-6 for cell, test in tests.items()),
        answer=question.answer_in(answers),
        comment=standing.record.comments.get(question.cell, ""),
        failures=[test for cell, test in tests.items() if marks[cell].points < maxima[cell]],
        notes=[test.hint for test in tests.values() if test.hint and test.points >= test.max_points],
    )


def _address_for_exchange(course: Course, week: str, students: list[str]) -> None:
    """Put beside each page the two files by which nbgrader's exchange returns it, if anyone submitted there.

    `nbgrader release_feedback` stops at the first page that lacks them, so then everyone gets them.
    """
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
