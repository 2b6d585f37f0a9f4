"""An author follows docs/authors.md, and then makes the slips that authors make."""

import re
import shutil

import nbformat
import numpy as np
import pytest
from click.testing import CliRunner
from support.lessons import ROOT

from grader.authoring.forms import exercise_forms
from grader.authoring.lesson import load_exercises, read_lesson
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
        (
            "lesson.md",
            "    return np",
            "    x.average()\n    return np",
            "reference solution stopped with AttributeError",
        ),
        ("lesson.md", "Why square", "Why np.mean((x - x.mean()) ** 2)? Why square", "would give away"),
        ("checks.py", '    "variance",', '    "varience",', 'needs an Exercise("variance"'),
        ("checks.py", "sample)],", 'sample)], compare="nearly",', "has 'nearly'"),
        ("checks.py", ".round(1),)", ".round(1))", "must return a tuple"),
        ("checks.py", "rng.normal", "rng.gauss", "line 7 of checks.py"),
        ("checks.py", "ddof=1", "ddof=0", "'divided by N - 1' passes every visible case"),
        ("checks.py", "np.var(x, ddof=1)", "np.mean(x**2)", "is taken for 'forgot to centre'"),
        ("checks.py", "np.var(x, ddof=1)", "var(x)", "is itself broken"),
        ("checks.py", "@variance.mistake(", "# (", "needs at least 3"),
        ("lesson.md", "x - x.mean()", "x - np.mean(x)", "'forgot to centre' changes '(x - x.mean())', which"),
        ("checks.py", '"(x - x.mean())"', '"dividing"', "which the solution does not have"),
        ("checks.py", '"(x - x.mean())"', '"mean"', "which the solution has 2 times"),
        ("checks.py", '"(x - x.mean())"', '""', "Quote more"),
        ("checks.py", '"np.std(x)"', '"np.std(x"', "'took the root' is not Python"),
        ("checks.py", '"np.std(x)"', '"std(x)"', "'took the root' is itself broken"),
        ("checks.py", '"np.std(x)",', '"np.std(x)"', "Is a comma missing?"),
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


def test_a_slip_of_several_edits_runs_with_the_lessons_imports_and_leaves_the_reference_alone(course):
    folder = course / "solutions" / WEEK
    edit(folder / "lesson.md", "import numpy as np", "import statistics\n\nimport numpy as np")
    edits = r'"x.mean()", "middle", "return", "middle = statistics.median(x)\nreturn"'
    edit(folder / "checks.py", '"(x - x.mean())", "x"', edits)
    variance = load_exercises(read_lesson(folder))["variance"]
    x = np.array([1.0, 2, 6])
    assert (variance.mistakes[0].function(x), variance.reference(x)) == pytest.approx((17 / 3, 14 / 3))


def test_sample_answers_are_the_slips_and_the_functions_that_stand_alone(course):
    folder = course / "solutions" / WEEK
    edit(folder / "checks.py", "np.mean(x**2) - np.mean(x) ** 2", "variance.reference(-x)")
    with (folder / "checks.py").open("a", encoding="utf-8") as file:
        file.write("@variance.also_right\ndef _(x):\n    return sample and x.var()\n")
        file.write("variance.also_right(np.var)\nvariance.also_right(lambda x: x.var())\n")
    lesson = read_lesson(folder)
    forms = exercise_forms(lesson, load_exercises(lesson)["variance"])
    assert [source.splitlines()[-1].strip() for source in (*forms.right, *forms.wrong.values())] == [
        "return np.mean((x - x.mean()) ** 2)",
        "return np.mean(x ** 2)",
        "return np.std(x)",
        "return np.var(x, ddof=1)",
    ]
    assert all(source.startswith("def variance(x):") for source in forms.wrong.values())


def test_an_unknown_week_lists_the_real_ones(course):
    assert f"This course has: {WEEK}." in mlcourse("build", "week12").output
