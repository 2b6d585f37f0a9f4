"""An author follows docs/authors.md, and then makes the slips that authors make."""

import re
import shutil

import nbformat
import pytest
from click.testing import CliRunner
from support.lessons import ROOT

from grader.cli import main
from grader.course import open_course
from grader.gradebook.results import read_results

GUIDE = (ROOT / "docs/authors.md").read_text(encoding="utf-8")
FILES = re.findall(r"^`(solutions/\S+)`:\n\n(`{3,})\w+\n(.*?)^\2$", GUIDE, re.S | re.M)
WEEK = "week11-spread"


def mlcourse(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture
def course(tmp_path, monkeypatch):
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    for name, _, text in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def test_the_guide_makes_a_week_that_builds_and_grades(course):
    commands = re.search(r"Then:\n\n```sh\n(.*?)```", GUIDE, re.S)[1].splitlines()
    for command in commands:
        result = mlcourse(*command.split()[1:])
        assert result.exit_code == 0, result.output
    handed_out = course / "notebooks" / WEEK
    assert {file.name for file in handed_out.iterdir()} == {f"{WEEK}.ipynb", "checks.json"}
    assert WEEK in (course / "notebooks/welcome.ipynb").read_text(encoding="utf-8")

    for student, answer in {"right": "return x.var()", "wrong": "return x.var(ddof=1)"}.items():
        folder = shutil.copytree(handed_out, course / "submitted" / student / WEEK)
        edit(folder / f"{WEEK}.ipynb", "raise NotImplementedError()", answer)
    edit(course / "solutions" / WEEK / "checks.py", "That is another convention.", "A mended hint.")
    assert mlcourse("grade", "week11").exit_code == 0
    results = read_results(open_course(course), WEEK)
    assert {student: result.points for student, result in results.items()} == {"right": 2, "wrong": 0}
    assert results["wrong"].tests[0].hint.startswith("A mended hint.")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("lesson.md", "# Week 11: Spread", "Spread", "must begin with its title"),
        ("lesson.md", 'exercise="variance"', 'excercise="variance"', "'excercise'"),
        ("lesson.md", "    ### END SOLUTION\n", "", "between BEGIN SOLUTION and END SOLUTION"),
        ("lesson.md", " points=2", "", "needs its points"),
        ("lesson.md", "def variance", "def var", "must define it"),
        ("lesson.md", "x.mean()) ** 2)", "x.mean()) ** 2", "SyntaxError"),
        ("lesson.md", "x - x.mean()", "x - x.average()", "reference solution stopped with AttributeError"),
        ("lesson.md", "Why square", "Why np.mean((x - x.mean()) ** 2)? Why square", "would give away"),
        ("checks.py", 'Exercise("variance"', 'Exercise("varience"', 'needs an Exercise("variance"'),
        ("checks.py", "sample)])", 'sample)], compare="nearly")', "has 'nearly'"),
        ("checks.py", ".round(1),)", ".round(1))", "must return a tuple"),
        ("checks.py", "rng.normal", "rng.gauss", "line 7 of checks.py"),
        ("checks.py", "ddof=1", "ddof=0", "'divided by N - 1' passes every visible case"),
        ("checks.py", "np.var(x, ddof=1)", "np.mean(x**2)", "is taken for 'forgot to centre'"),
        ("checks.py", "np.var(x, ddof=1)", "var(x)", "is itself broken"),
        ("checks.py", '@variance.mistake("took', '# ("took', "needs at least 3"),
        ("checks.py", "- np.mean(x) ** 2", "- np.mean(x)", "also_right number 1 is refused"),
        ("checks.py", "rng.normal(5, 3, 3 + 4 * size)", "np.array([1.0, 2, 6])", "repeating the visible"),
    ],
)
def test_build_explains_a_slip_and_writes_nothing(course, file, old, new, message):
    edit(course / "solutions" / WEEK / file, old, new)
    result = mlcourse("build")
    assert result.exit_code == 1 and message in result.output
    assert not (course / "notebooks").exists()


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        ("checks.py", "    return (rng", "does not end"),
        ("lesson.md", "    return np.mean", "was still running"),
    ],
)
def test_build_gives_up_on_an_endless_loop(course, monkeypatch, file, line, message):
    monkeypatch.setattr("mlcourse.patience.SECONDS", 1)
    edit(course / "solutions" / WEEK / file, line, f"    while True: abs(0)\n{line}")
    assert message in mlcourse("build").output


@pytest.mark.parametrize("side", ["notebooks", "solutions"])
def test_build_replaces_a_notebook_that_was_only_run_and_keeps_one_that_was_edited(course, side):
    mlcourse("build")
    path, lesson = course / side / WEEK / f"{WEEK}.ipynb", course / "solutions" / WEEK / "lesson.md"
    notebook = nbformat.read(path, 4)
    notebook.cells[1].execution_count = 1
    nbformat.write(notebook, path)
    edit(lesson, "The variance is", "A variance is")
    mlcourse("build")
    assert "A variance is" in path.read_text(encoding="utf-8")

    edit(path, "def variance(x):", "def variance(x):  # my own note")
    edited = path.read_bytes()
    edit(lesson, "A variance is", "Variance is")
    assert "has been edited, so it was kept" in mlcourse("build").output
    assert path.read_bytes() == edited


def test_an_unknown_week_lists_the_real_ones(course):
    assert f"This course has: {WEEK}." in mlcourse("build", "week12").output
