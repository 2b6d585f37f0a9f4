"""The ordinary accidents of a week. After each, a mark is right or it is held with its cause."""

import copy
import errno
import os
import shutil
import subprocess
from datetime import datetime

import pytest
from instructor.small_course import download, export_csv, mlcourse, read_rows, write_zip
from nbformat.v4 import new_markdown_cell
from support.courses import (
    ENVIRONMENT,
    PROGRAMS,
    WEEK,
    answer,
    asserts,
    command,
    grade,
    gradebook,
    lesson_course,
    plain_course,
    submit,
)
from support.term import by_hand, outcomes, small_course, worked

from grader.authoring.notebooks import notebook_of
from grader.course import match_week
from grader.engine.assignment import load_assignment
from grader.engine.standings import read_standings
from grader.errors import CourseError
from grader.files import list_files
from grader.people.roster import read_roster
from grader.sample import Generator, as_bytes
from grader.store import sole_writer
from grader.submissions import folders
from grader.submissions.cells import read_notebook
from grader.submissions.recognise import choose_copy

CHANGED = "needs review; the answer to {} was changed after it was marked by hand"


@pytest.fixture
def course(tmp_path):
    return small_course(tmp_path / "course")


@pytest.fixture
def marked(course, runner):
    """Ada has 2 of 2 from the test, and 3 of 3 from a marker."""
    grade(course, "ps1", runner, {"ada": worked(course, "x * x")})
    by_hand(course, "ada", "grade", "essay", manual_score=3)
    assert outcomes(course) == {"ada": 5}
    return course


def test_a_final_notebook_and_a_longer_draft_give_one_result_by_every_route(course, runner):
    files = {
        "hw.ipynb": as_bytes(worked(course)),
        "hw-Copy1.ipynb": as_bytes(worked(course, "0\n    # more\n    # and more")),
    }
    download(course, {f"canvas_1_{serial}_{name}": files[name] for serial, name in enumerate(files, 8)})
    download(course, {"zipped.zip": write_zip(course.root.parent / "own.zip", files).read_bytes()})
    results = grade(course, "ps1", runner, {"by_hand": files})
    cause = "ps1.ipynb was sent with other work in it too, as hw-Copy1.ipynb"
    assert [(each.points, each.causes) for each in results.values()] == [(2, (cause,))] * 3


def test_a_blank_copy_from_before_a_rewording_does_not_count_as_work(course):
    blank = notebook_of([new_markdown_cell("Words that the lesson has since lost.")])
    mine = copy.deepcopy(blank)
    mine.cells.append(new_markdown_cell("My answer."))
    copies = {"ps1.ipynb": read_notebook(as_bytes(blank)), "mine.ipynb": read_notebook(as_bytes(mine))}
    (master,) = load_assignment(course, "ps1").masters
    assert choose_copy(master, copies) == ("mine.ipynb", [])


def test_a_mended_test_holds_the_marks_and_mended_prose_does_not(marked, runner):
    small_course(marked.root, prose="Double any number.")
    assert outcomes(marked) == {"ada": 5}
    small_course(marked.root, argument=3)
    assert export_csv(marked, "--partial")["ada"]["score"] == ""
    assert "tests have changed" in outcomes(marked)["ada"]
    grade(marked, "ps1", runner)
    assert outcomes(marked) == {"ada": 3}


def test_points_that_are_changed_for_one_student_and_changed_back_leave_no_wrong_maximum(marked, runner):
    grade(small_course(marked.root, essay_points=4), "ps1", runner, {"bo": worked(marked)}, only=["bo"])
    assert "tests have changed" in outcomes(small_course(marked.root))["ada"]
    grade(marked, "ps1", runner)
    assert (outcomes(marked)["ada"], read_standings(marked, "ps1").maximum) == (5, 5)


def test_a_manual_mark_above_the_maximum_is_held(marked, runner):
    by_hand(marked, "ada", "grade", "essay", manual_score=30)
    assert outcomes(marked) == {"ada": "needs review; the manual mark for essay is 30, and it is worth 3"}
    assert export_csv(marked, "--partial")["ada"]["score"] == "2"
    by_hand(marked, "ada", "grade", "essay", manual_score=3)
    grade(small_course(marked.root, essay_points=1), "ps1", runner)
    assert outcomes(marked) == {"ada": "needs review; the manual mark for essay is 3, and it is worth 1"}


def test_a_persons_word_on_a_test_is_flagged_when_only_a_helper_changes(course, runner):
    given = {
        "override": ("grade", "test_double", {"manual_score": 1}),
        "extra": ("grade", "test_double", {"extra_credit": 1.5}),
        "comment": ("comment", "double", {"manual_comment": "You add 1."}),
        "unrelated": ("comment", "essay", {"manual_comment": "Thin."}),
    }
    grade(course, "ps1", runner, dict.fromkeys(given, worked(course, "x + 1", essay="")))
    for student, (table, cell, values) in given.items():
        by_hand(course, student, table, cell, **values)
    grade(course, "ps1", runner, dict.fromkeys(given, worked(course, essay="")))
    assert outcomes(course) == dict.fromkeys(given, CHANGED.format("double")) | {"unrelated": 2}


def test_extra_credit_for_a_faulty_test_is_flagged_once_the_test_is_mended(tmp_path, runner):
    course = small_course(tmp_path, argument=3)
    grade(course, "ps1", runner, {"ada": worked(course, "x * x", essay="")})
    by_hand(course, "ada", "grade", "test_double", extra_credit=2)
    grade(small_course(tmp_path), "ps1", runner)
    assert "other automatic points since it was marked" in outcomes(course)["ada"]


def test_a_written_answer_at_the_end_reaches_a_marker(course, runner):
    named = worked(course, essay="")
    named["cells"].insert(0, new_markdown_cell("Ada Quill, group 3"))
    grade(course, "ps1", runner, {"end": worked(course, essay="", at_end="It is linear."), "blank": named})
    assert outcomes(course) == {"blank": 2, "end": "awaiting manual marks"}
    assert (course.root / "autograded/end/ps1/ps1.ipynb").read_text().count("It is linear.") == 2
    by_hand(course, "end", "grade", "essay", manual_score=1)
    grade(course, "ps1", runner, {"end": worked(course, essay="", at_end="It is x + x.")})
    assert outcomes(course)["end"] == CHANGED.format("essay")


def test_a_flag_that_was_cleared_goes_up_again_for_new_work(course, runner):
    for result in ("2 * x", "0"):
        grade(course, "ps1", runner, {"ada": {"ps1.ipynb": worked(course, result, ""), "b.ipynb": b"{"}})
        assert outcomes(course)["ada"].startswith("needs review")
        by_hand(course, "ada", "submitted_notebook", flagged=False)


def test_a_late_plugin_moves_nothing_after_marking(tmp_path, runner):
    course = small_course(tmp_path, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    grade(
        course,
        "ps1",
        runner,
        {"ada": {"ps1.ipynb": worked(course), "timestamp.txt": b"2027-03-02 10:00 UTC"}},
    )
    with gradebook(course) as book:
        book.update_or_create_assignment("ps1", duedate=datetime(2027, 3, 1))
    by_hand(course, "ada", "grade", "essay", manual_score=3)
    for force in (False, True):
        assert outcomes(course) == {"ada": 3}
        grade(course, "ps1", runner, force=force)
    assert outcomes(course) == {"ada": 3}


def test_nbgraders_export_gives_the_same_marks(tmp_path, runner):
    course = small_course(
        tmp_path / "course", 'c.ExportApp.plugin_class = "grader.engine.hooks.HonestExport"'
    )
    names = {"Ada Quill": "", "Bo, Reed": "Half marked.", "=Cy": "", "Di": ""}
    folder = "{}_{}_assignsubmission_file/hw.ipynb"
    download(
        course,
        {folder.format(n, i): as_bytes(worked(course, essay=names[n])) for i, n in enumerate(names, 1)},
    )
    grade(course, "ps1", runner)
    by_hand(course, "cy", "submitted_notebook", flagged=True)
    submit(course, "ps1", "di", worked(course, "0"))
    command(course.root, "nbgrader", "export")
    rows = [(r["first_name"], r["last_name"], r["score"]) for r in read_rows(course.root / "grades.csv")]
    assert rows == [("Ada", "Quill", "2.0"), ("Bo,", "Reed", ""), ("", "'=Cy", ""), ("", "Di", "")]
    assert [row["score"] for row in export_csv(course).values()] == ["2", "", "", ""]


def test_a_second_run_waits_for_the_first(marked):
    arguments = [PROGRAMS / "mlcourse", "grade", "ps1", "--no-pages"]
    with sole_writer(marked):
        second = subprocess.Popen(arguments, cwd=marked.root, env=ENVIRONMENT, stderr=subprocess.PIPE)
        assert b"Another mlcourse command" in second.stderr.readline()
        assert second.poll() is None
    assert (second.communicate()[1], second.returncode) == (b"", 0)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize("where", ["submitted", "autograded"])
def test_a_full_or_read_only_disk_loses_nothing(code, where, marked, runner, monkeypatch):
    source = write_zip(marked.root.parent / "new.zip", {"ada.ipynb": as_bytes(worked(marked, "x + x"))})
    real = os.open

    def failing(path, flags, *rest, **options):
        if flags & os.O_CREAT and str(marked.root / where) in str(path):
            raise OSError(code, os.strerror(code), str(path))
        return real(path, flags, *rest, **options)

    monkeypatch.setattr("grader.sandbox.runner.LocalRunner", lambda jobs: runner)
    monkeypatch.setattr(runner, "close", lambda: None)
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", failing)
        assert os.strerror(code) in mlcourse(marked, "grade", "ps1", source, fails=True)
    if where == "submitted":
        assert "only partly taken in" in mlcourse(marked, "report", "ps1", fails=True)
    else:
        assert "graded again" in outcomes(marked)["ada"]
    mlcourse(marked, "grade", "ps1", source, "--no-pages")
    assert outcomes(marked) == {"ada": 5}


@pytest.mark.parametrize("also", [".mlcourse", "autograded"])
def test_a_lost_gradebook_is_not_replaced_in_silence(also, marked):
    (marked.root / "gradebook.db").unlink()
    shutil.rmtree(marked.root / also)
    for arguments in (["grade", "ps1"], ["export", "ps1", "--to=csv", "--output=marks.csv"]):
        assert "Put it back from a backup" in mlcourse(marked, *arguments, fails=True)
    assert not (marked.root / "gradebook.db").exists()
    assert "1 await manual marks" in mlcourse(marked, "grade", "ps1", "--new-gradebook", "--no-pages")


def test_an_untouched_copy_of_one_exercise_is_not_attempted(tmp_path, runner):
    cells = [answer("q1", "def square(x):\n    return x * x"), asserts("t", 1, "", "assert square(2) == 4")]
    course = plain_course(tmp_path, {"ps1": cells})
    (result,) = grade(course, "ps1", runner, {"ada": Generator(course, "ps1").notebook({})}).values()
    assert (result.points, result.causes, result.tests[0].cause) == (0, (), "not attempted")


def test_one_limit_on_size_holds_by_every_route(course, runner, monkeypatch):
    monkeypatch.setattr(folders, "MAX_BYTES", 2**20)
    large = as_bytes(worked(course)) + b" " * 2**20
    download(course, {"zipped/hw.ipynb": large, "fits/hw.ipynb": large[: 2**20]})
    grade(course, "ps1", runner, {"by_hand": {"hw.ipynb": large}})
    cause = "not graded; hw.ipynb did not fit: one student may send 2,000 files and 1 MB"
    assert outcomes(course) == {"by_hand": cause, "fits": "awaiting manual marks", "zipped": cause}


def test_reading_writes_nothing(marked, tmp_path):
    def state(course):
        return {
            name: path.stat().st_mtime_ns for name, path in list_files(course.root, ["__pycache__"]).items()
        }

    (tmp_path / "class.csv").write_text("Name,Username\nAda Quill,ada\n")
    fresh = lesson_course(tmp_path / "lesson")
    before = state(marked), state(fresh)
    assert read_standings(marked, "ps1", read_roster(tmp_path / "class.csv")).students[0].label == "Ada Quill"
    assert load_assignment(fresh, WEEK).schemes
    assert (state(marked), state(fresh)) == before


def test_a_weeks_number_may_be_typed_in_any_way():
    weeks = ["practice-midterm", "week01-regression", "week10-autoencoders", "week11-ranking"]
    for typed in ("1", "01", "week1", "Week 1", "week01", "week1-reg"):
        assert match_week(typed, weeks) == weeks[1]
    assert [match_week(typed, weeks) for typed in ("10", "week10", "prac")] == [weeks[2], weeks[2], weeks[0]]
    with pytest.raises(CourseError, match="No week"):
        match_week("week1", weeks[2:])
