"""The course's own lessons, for tests that pin what they say."""

from functools import cache
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt

from grader.authoring.build import lesson_weeks
from grader.authoring.cases import HIDDEN_SIZES, draw_cases
from grader.authoring.lesson import load_exercises, read_lesson
from grader.course import open_course

ROOT = Path(__file__).resolve().parents[2]
COURSE = open_course(ROOT)
WEEKS = lesson_weeks(COURSE)


@cache
def lesson(week):
    return read_lesson(COURSE.source(COURSE.week(week)))


@cache
def exercises(week):
    return load_exercises(lesson(week))


@cache
def solved(week):
    """Every name that the solved lesson defines, as attributes."""
    plt.switch_backend("agg")
    namespace = {"__name__": "__main__", "display": lambda *_: None}
    for cell in lesson(week).cells:
        if cell.cell_type == "code" and not cell.source.startswith("explore."):
            exec(cell.source, namespace)
            plt.close("all")
    return SimpleNamespace(**namespace)


def generated_cases(week, exercise):
    """Fresh inputs with the reference's answers, to compare with an independent implementation."""
    return [
        case for seed in range(1, 6) for case in draw_cases(exercises(week)[exercise], seed, HIDDEN_SIZES)
    ]


def says(week, *phrases):
    """Assert that the lesson's text holds each phrase. Format the phrases from computed values."""
    text = "\n".join(cell.source for cell in lesson(week).cells)
    for phrase in phrases:
        assert phrase in text, f"{week} does not say {phrase!r}"


def readout(explorer, **values):
    """The sentence under an explorer, with these controls moved."""
    return explorer.update(**explorer.values() | values)
