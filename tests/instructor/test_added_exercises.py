"""An exercise that is added after a week was handed out costs nobody a point, and moves no maximum."""

import json

import pytest
from nbformat.v4 import new_markdown_cell
from support.courses import asserts, function, grade, plain_course, written
from support.term import cells, outcomes, small_course, worked

from grader.authoring.build import build_week
from grader.course import open_course
from grader.engine.pipeline import grade_week
from grader.engine.standings import read_standings
from grader.sample import Generator

MORE = [
    new_markdown_cell("Treble a number."),
    function("treble", "x", "3 * x"),
    asserts("test_treble", 4, "assert treble(1) == 3"),
    new_markdown_cell("And why does that work?"),
    written("again", 1),
]
EXERCISE = """
Now {name}.

<!-- #region written="{name}" points=2 -->
=== BEGIN SOLUTION ===
Because.
=== END SOLUTION ===
<!-- #endregion -->
"""


def without(notebook, *ids):
    return notebook | {"cells": [cell for cell in notebook["cells"] if cell["id"] not in ids]}


@pytest.mark.parametrize("graded_before", [True, False])
def test_an_added_exercise_is_practice_until_the_instructor_counts_it(graded_before, tmp_path, runner):
    course = small_course(tmp_path)
    old = dict.fromkeys("abc", worked(course, essay=""))
    if graded_before:
        grade(course, "ps1", runner, old)
    plain_course(tmp_path, {"ps1": [*cells(), *MORE]})
    grade(course, "ps1", runner, old)
    generator = Generator(course, "ps1")
    grade(course, "ps1", runner, {"new": generator.notebook(generator.solved())})
    assert outcomes(course) == dict.fromkeys("abc", 2) | {"new": "awaiting manual marks"}
    assert read_standings(course, "ps1").maximum == 5
    assert "without points: again, treble" in grade_week(course, "ps1", runner, force=True).notices[0]
    grade_week(course, "ps1", runner, count_added=True)
    assert read_standings(course, "ps1").maximum == 10
    assert "may have been handed out before treble was added" in outcomes(course)["a"]


def test_deleting_cells_lowers_no_maximum(tmp_path, runner):
    course = small_course(tmp_path)
    grade(course, "ps1", runner, {"ada": without(worked(course), "question", "essay")})
    assert read_standings(course, "ps1").maximum == 5


@pytest.mark.parametrize("deleted", [(), ("second", "text-02")])
def test_a_lessons_notebook_says_what_it_was_handed_out_with(deleted, tmp_path, runner):
    (tmp_path / "source/hw").mkdir(parents=True)
    course, lesson = open_course(tmp_path), tmp_path / "source/hw/lesson.md"
    lesson.write_text("# Homework\n" + EXERCISE.format(name="first") + EXERCISE.format(name="second"))
    build_week(course, "hw")
    handed_out = json.loads((course.release("hw") / "hw.ipynb").read_bytes())
    lesson.write_text(lesson.read_text() + EXERCISE.format(name="third"))
    build_week(course, "hw")
    grade(course, "hw", runner, {"ada": without(handed_out, *deleted)})
    assert read_standings(course, "hw").maximum == 4
