"""Grading again: after a mended test, a new attempt, a kill, or with the gradebook locked."""

import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil
import pytest
from support.courses import (
    ENVIRONMENT,
    PROGRAMS,
    WEEK,
    asserts,
    configured,
    function,
    grade,
    gradebook,
    lesson_course,
    lost,
    marks,
    plain_course,
    submit,
    written,
)

from grader.engine.pipeline import grade_week
from grader.errors import CourseError
from grader.gradebook.results import Status, read_results
from grader.pages.summary import show_changes
from grader.sample import Generator

CELLS = [function("double", "x", "2 * x"), asserts("test_a", 2, "assert double(2) == 4"), written("essay", 3)]


@pytest.fixture
def course(tmp_path):
    return plain_course(tmp_path, {"ps1": CELLS})


@pytest.fixture
def work(course):
    generator = Generator(course, "ps1")
    return lambda result, essay="Because.": generator.notebook(
        {"double": f"def double(x):\n    return {result}", "essay": essay}
    )


def mark_by_hand(course, student):
    with gradebook(course) as book:
        book.find_grade("essay", "ps1", "ps1", student).manual_score = 2.5
        book.find_comment("essay", "ps1", "ps1", student).manual_comment = "Good."
        book.db.commit()


def test_an_added_test_shows_who_moves_and_keeps_manual_marks(course, work, runner, capsys):
    grade(course, "ps1", runner, {"ada": work("2 * x"), "bob": work("x * x")})
    mark_by_hand(course, "ada")
    assert grade_week(course, "ps1", runner).graded == []
    plain_course(course.root, {"ps1": [*CELLS[:2], asserts("test_b", 1, "assert double(3) == 6"), CELLS[2]]})
    show_changes(grade_week(course, "ps1", runner))
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert [row for row in rows if row[:1] in (["ada"], ["bob"])] == [["ada", "4.5", "5.5", "+1", "test_b"]]
    plain_course(course.root, {"ps1": CELLS})
    assert [(move.student, move.before, move.after) for move in grade_week(course, "ps1", runner).moves] == [
        ("ada", 5.5, 4.5)
    ]
    with gradebook(course) as book:
        submission = book.find_submission("ps1", "ada")
        assert (submission.score, submission.max_score, submission.needs_manual_grade) == (4.5, 5, False)
        assert book.find_comment("essay", "ps1", "ps1", "ada").manual_comment == "Good."


def test_a_removed_cell_takes_no_manual_mark_with_it(course, work, runner):
    grade(course, "ps1", runner, {"ada": work("2 * x")})
    mark_by_hand(course, "ada")
    plain_course(course.root, {"ps1": CELLS[:2]})
    assert "essay is no longer in the assignment" in grade_week(course, "ps1", runner).notices[0]
    with gradebook(course) as book:
        assert book.find_submission("ps1", "ada").score == 4.5


def test_an_answer_changed_after_marking_is_flagged_until_a_marker_has_looked(course, work, runner):
    grade(course, "ps1", runner, {"ada": work("2 * x")})
    mark_by_hand(course, "ada")
    assert grade(course, "ps1", runner, {"ada": work("x + x")})["ada"].status is Status.GRADED
    assert "marked by hand" in grade(course, "ps1", runner, {"ada": work("x + x", "No.")})["ada"].causes[0]
    assert grade(course, "ps1", runner, force=True)["ada"].status is Status.NEEDS_REVIEW
    with gradebook(course) as book:
        book.find_submission_notebook("ps1", "ps1", "ada").flagged = False
        book.db.commit()
    assert grade(course, "ps1", runner, force=True)["ada"].status is Status.GRADED


def test_a_damaged_second_attempt_leaves_no_stale_marks(course, work, runner):
    grade(course, "ps1", runner, {"ada": work("2 * x")})
    mark_by_hand(course, "ada")
    assert grade(course, "ps1", runner, {"ada": {"ps1.ipynb": b"{"}})["ada"].points is None
    assert marks(course, "ps1")["ada"]["ps1", "test_a"] == (None, True)
    assert not (course.root / "autograded/ada/ps1").exists()
    grade(course, "ps1", runner, {"ada": work("2 * x")})
    with gradebook(course) as book:
        assert book.find_submission("ps1", "ada").score == 4.5


def test_a_handed_out_notebook_still_grades_after_its_lesson_is_mended(tmp_path, week1, runner):
    course = lesson_course(tmp_path)
    notebook = week1.notebook(week1.solved() | {"mse": week1.forms["mse"].wrong["summed without averaging"]})
    assert lost(grade(course, WEEK, runner, {"ada": notebook})["ada"])["test_mse"].points == 0.5
    for name, old, new in (
        ("checks.py", "What does the M in MSE stand for?", "A mended hint."),
        ("checks.py", '"a single row", 0.5', '"a single row", 1.0'),
        (
            "lesson.md",
            "## A first look",
            "```python\nprint('a new demo')\n```\n\nNew words.\n\n## A first look",
        ),
    ):
        file = course.source(WEEK) / name
        file.write_text(file.read_text().replace(old, new))
    result = grade(course, WEEK, runner)["ada"]
    ((_, test),) = lost(result).items()
    assert (result.status, test.points, test.max_points) == (Status.GRADED, 1, 2.5)
    assert test.hint.endswith("A mended hint.")


def test_an_edited_solution_notebook_is_kept(tmp_path, week1, runner):
    course = lesson_course(tmp_path)
    submit(course, WEEK, "ada", week1.notebook(week1.solved()))
    file = course.source(WEEK) / f"{WEEK}.ipynb"
    file.write_bytes(
        edited := (course.release(WEEK) / file.name).read_bytes().replace(b"Washington", b"Paris")
    )
    assert "has been edited" in grade_week(course, WEEK, runner).notices[0]
    assert file.read_bytes() == edited
    assert lost(read_results(course, WEEK)["ada"]) == {}


def test_a_locked_gradebook_is_waited_for_and_then_named(course, work, runner):
    course = configured(course, "c.Grading.gradebook_wait = 0.3")
    grade(course, "ps1", runner, {"ada": work("2 * x")})
    submit(course, "ps1", "bob", work("x + x"))
    with closing(sqlite3.connect(course.root / "gradebook.db")) as formgrader:
        formgrader.execute("BEGIN EXCLUSIVE")
        with pytest.raises(CourseError, match="still locked"):
            grade(course, "ps1", runner)
    assert list(read_results(course, "ps1")) == ["ada"]
    assert grade_week(course, "ps1", runner).graded == ["bob"]


@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_killed_half_way_it_goes_on_from_there(course, work, runner, how):
    for number in range(12):
        submit(course, "ps1", f"s{number:02}", work("__import__('time').sleep(0.3) or 2 * x"))
    arguments = [PROGRAMS / "mlcourse", "grade", "ps1", "--jobs", "1"]
    with psutil.Popen(arguments, cwd=course.root, env=ENVIRONMENT, stderr=subprocess.PIPE) as grader:
        while not read_results(course, "ps1"):
            assert grader.poll() is None
            time.sleep(0.05)
        family = grader.children(recursive=True)
        grader.send_signal(getattr(signal, how))
        assert b"Traceback" not in grader.stderr.read()
    psutil.wait_procs(family, timeout=5)
    assert [each for each in family if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
    done = read_results(course, "ps1")
    assert 0 < len(done) < 12
    assert marks(course, "ps1").keys() == done.keys()
    assert len(grade_week(course, "ps1", runner).graded) == 12 - len(done)
    assert [result.points for result in read_results(course, "ps1").values()] == [2] * 12
