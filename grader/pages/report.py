"""The class report: how the week went, what to reteach, and who needs a look."""

import math
import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from grader.course import Course
from grader.engine.standings import Standing, Standings
from grader.files import write_whole
from grader.gradebook.marks import Cell
from grader.gradebook.results import Status, TestResult
from grader.pages.feedback import page_files
from grader.pages.markup import render
from grader.pages.outline import Answer, Question, read_outline, student_answers
from grader.pages.similarity import MOST_PAIRS, similar_pairs

FOLDER = "reports"
MOST_BINS = 20


@dataclass(frozen=True)
class Bin:
    low: float
    count: int


@dataclass(frozen=True)
class Rate:
    """How the class did on one question."""

    question: Question
    counts: Counter[str]  # of "full", "part", "none", "blank" and "pending"


@dataclass(frozen=True)
class Failure:
    """Students who went wrong in the same way."""

    question: Question
    test: TestResult  # of the first of them
    students: list[Standing]


def write_report(course: Course, standings: Standings) -> Path:
    """Write reports/WEEK.html, and return its path."""
    week, marked = standings.week, [each for each in standings.students if each.has_marks]
    outline, home = read_outline(course, week, standings.maxima), course.root / FOLDER
    questions = [question for question in outline.questions if question.graded]
    answers = {each.student: student_answers(course, week, each.student, outline.names) for each in marked}
    scores = [each.earned for each in marked]
    width, bins = histogram(scores, standings.maximum)
    pages = {e.student: page_files(course, week, e.student, outline.names)[0] for e in standings.submitted}
    failures = group_failures(questions, marked)
    page = render(
        "report.html",
        title=outline.title,
        standings=standings,
        by_status={
            status.name: [each for each in standings.students if each.status is status] for status in Status
        },
        by_student={each.student: each for each in marked},
        links={
            student: quote(Path(os.path.relpath(page, home)).as_posix()) for student, page in pages.items()
        },
        marked=len(marked),
        median=statistics.median(scores) if scores else None,
        width=width,
        bins=bins,
        rates=[_rate(question, standings.maxima, marked, answers) for question in questions],
        known=[failure for failure in failures if failure.test.mistake],
        unknown=[failure for failure in failures if not failure.test.mistake],
        answers=answers,
        pairs=similar_pairs(answers, outline.questions),
        most_pairs=MOST_PAIRS,
    )
    write_whole(home / f"{week}.html", page)
    return home / f"{week}.html"


def histogram(scores: Sequence[float], maximum: float) -> tuple[float, list[Bin]]:
    """Count scores in bins of a round width. A bin includes its lower edge, and the last its upper too."""
    top = max(maximum, *scores, 1)
    width = next(
        step * 10**power for power in range(309) for step in (1, 2, 5) if step * 10**power * MOST_BINS >= top
    )
    last = math.floor(top) if width == 1 else math.ceil(top / width - 1e-9) - 1  # or a bar for each point
    counts = Counter(min(last, max(0, math.floor(score / width + 1e-9))) for score in scores)
    return width, [Bin(index * width, counts[index]) for index in range(last + 1)]


def _rate(
    question: Question,
    maxima: Mapping[Cell, float],
    marked: Sequence[Standing],
    answers: Mapping[str, Mapping[Cell, Answer]],
) -> Rate:
    maximum = sum(maxima[cell] for cell in question.graded)

    def outcome(standing: Standing) -> str:
        marks = [standing.record.marks.get(cell) for cell in question.graded]
        if any(mark is None or mark.pending for mark in marks):
            return "pending"
        if (points := sum(mark.points for mark in marks if mark)) > 0 or not maximum:
            return "full" if points >= maximum - 1e-9 else "part"
        test = standing.tests.get(question.graded[0])
        untouched = not question.answer_in(answers[standing.student]).text
        return "blank" if (_unattempted(test) if test else untouched) else "none"

    return Rate(question, Counter(map(outcome, marked)))


def _unattempted(test: TestResult) -> bool:
    return test.cause.startswith("not attempted")


def group_failures(questions: Sequence[Question], marked: Sequence[Standing]) -> list[Failure]:
    """Group failed tests by known mistake, else by equal output, else by cause. The largest group is first."""
    failures = []
    for question in questions:
        for cell in question.graded:
            groups: dict[str, list[Standing]] = defaultdict(list)
            for each in marked:
                if (
                    (test := each.tests.get(cell))
                    and test.points < test.max_points
                    and not _unattempted(test)
                ):
                    groups[test.mistake or test.answer_digest or test.cause].append(each)
            failures += [Failure(question, group[0].tests[cell], group) for group in groups.values()]
    return sorted(failures, key=lambda failure: -len(failure.students))
