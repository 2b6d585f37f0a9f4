"""Week 1 of this course, from a generated download to marks and feedback, by the real commands."""

import html
import re
import shutil
import zipfile

import pytest
from instructor.small_course import export_csv
from support.courses import asserts, command, function, plain_course, task, written
from support.lessons import COURSE, exercises

from grader.authoring.cases import course_secret, make_scheme
from grader.course import copy_week, open_course
from grader.sample import Generator, as_bytes

WEEK = COURSE.week("week01")
NO_N = "def ridge(X, y, lam):\n    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)"
ODD = "def mse(y, y_hat):\n    return {}"
ECHO = "def mse(y, y_hat):\n    print(list(y_hat))\n    raise ValueError(list(y_hat))"
ESSAY = r"It is $\frac{1}{N}$ too low. <script>document.title = 'ran'</script>"


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course, generator = copy_week(COURSE, WEEK, tmp_path_factory.mktemp("week")), Generator(COURSE, WEEK)
    answers = {
        "ada_1": generator.solved() | {"ridge": NO_N, "honest_error": ESSAY},
        "bo_2": {"ridge": NO_N, "mse": ODD.format("np.max(y) + 100")},
        "cy_3": {"ridge": NO_N, "mse": ODD.format("100 + max(y)")},
        "di_4": {"mse": ECHO},
    }
    with zipfile.ZipFile(course.root / "submissions.zip", "w") as download:
        for student, theirs in answers.items():
            download.writestr(f"{student}_9_hw (1).ipynb", as_bytes(generator.notebook(theirs)))
        download.writestr("ed_5_9_hw.ipynb", as_bytes(generator.notebook({}))[:-99])
    command(course.root, "mlcourse", "grade", "week01", "submissions.zip")
    return course


@pytest.fixture
def week(graded, tmp_path):
    return open_course(shutil.copytree(graded.root, tmp_path / "course"))


def page_of(course, student):
    return course.root / f"feedback/{student}/{WEEK}/{WEEK}.html"


def words(file):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", file.read_text())).split())


def test_feedback_names_the_misconception_and_shows_an_example(graded):
    page = words(page_of(graded, "ada_1"))
    assert "with 5 still to be marked" in page
    assert "You probably dropped the factor N. Your penalty is N times too weak" in page
    assert re.search(r"ridge\( # X .* # lam \S+ \) Expected np.array.* Your function gave np.array", page)
    assert "cut short or damaged. This is not a zero." in words(page_of(graded, "ed_5"))


def test_the_report_groups_failures(graded):
    report = words(graded.root / f"reports/{WEEK}.html")
    assert "3 students dropped the factor N in ridge" in report
    assert "2 students gave the same wrong output in mse" in report
    assert re.search(r"ed_5 not graded \S+ is cut short", report)


def test_no_page_leaks_and_nbgraders_command_writes_the_same_one(week):
    ours = {student: page_of(week, student).read_bytes() for student in ("bo_2", "di_4")}
    shutil.rmtree(week.root / "feedback")
    command(week.root, "nbgrader", "generate_feedback", WEEK)
    assert {student: page_of(week, student).read_bytes() for student in ours} == ours

    scheme = make_scheme(exercises(WEEK)["mse"], course_secret(week.root))
    hidden = [f"{case.args[1][0]:g}.*{case.args[1][1]:g}" for case in scheme.hidden if len(case.args[1]) > 1]
    solution = (week.source(WEEK) / f"{WEEK}.ipynb").read_text()
    private = ["Marking guide", "likely to be too low", "MarkingChecker", "solve(X.T @ X", "BEGIN SOLUTION"]
    assert hidden and all(text in solution for text in private)
    files = [file for file in (week.root / "feedback/di_4").rglob("*") if file.is_file()]
    assert "ValueError" in words(page_of(week, "di_4"))
    for text in map(words, files):
        assert not [secret for secret in private if secret in text]
        assert not [case for case in hidden if re.search(case.replace(".*", r"\b.{1,20}\b"), text)]


def test_an_ordinary_nbgrader_assignment_of_two_notebooks(tmp_path):
    hidden = "assert double(7654321) == 15308642"
    notebooks = {
        "one": [function("double", "x", "x + x"), asserts("test_double", 2, "assert double(2) == 4", hidden)],
        "two": [written("why", 3), task("plot", 1, "Draw $x^2$.")],
    }
    course = plain_course(tmp_path / "course", notebooks)
    generator = Generator(course, "ps1")
    answers = {"double": "def double(x):\n    assert x < 9, x\n    return 4", "why": "Because."}
    with zipfile.ZipFile(tmp_path / "moodle.zip", "w") as download:
        for number, master in enumerate(generator.masters):
            name = f"Ada Quill_7_assignsubmission_file/Untitled{number}.ipynb"
            download.writestr(name, as_bytes(generator.notebook(answers, master)))
    command(course.root, "mlcourse", "grade", "ps1", tmp_path / "moodle.zip")
    page = words(course.root / "feedback/ada_quill/ps1/one.html")
    assert "0 of 6 points so far, with 4 still to be marked" in page
    assert "Because." in page and "AssertionError" in page
    assert not [secret for secret in ("7654321", "x + x", "marking guide") if secret in page]


def test_the_marks_of_a_replaced_submission_are_not_exported(week):
    sent = week.root / f"submitted/bo_2/{WEEK}/{WEEK}.ipynb"
    sent.touch()
    assert export_csv(week, week=WEEK)["bo_2"]["status"] == "marked"
    sent.write_bytes(sent.read_bytes().replace(b"+ 100", b"+ 101"))
    row = export_csv(week, week=WEEK)["bo_2"]
    assert (row["status"], row["score"]) == ("not graded", "")
    assert "changed since grading" in row["note"]
