"""What `check` does for a student who is stuck, in IPython's own shell."""

import dataclasses
import json
import shutil
import sys

import nbformat
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from support.lessons import ROOT, lesson

from grader.authoring.build import build_week, generate
from grader.course import open_course
from grader.errors import CourseError
from mlcourse.files import NOTEBOOKS
from mlcourse.key import Limits, read_keys
from mlcourse.tutor.solutions import SOLUTIONS_FILE, solutions_as_json

WEEK = "week01-regression"
MSE = "def mse(y, y_hat):\n    return np.square(y - y_hat).mean()"
WRONG_MSE = """\
def mse(y, y_hat):
    total = 0
    for a, b in zip(y, y_hat):
        total = (a - b) ** 2
    return total / len(y)"""


class Notebook:
    def __init__(self, shell, capsys):
        self.shell, self.capsys = shell, capsys

    def open(self, week):
        self.run(f"import numpy as np\nfrom mlcourse import Checker\ncheck = Checker({week!r})")
        self.check = self.shell.user_ns["check"]

    def run(self, source, cell_id=None):
        """What the cell shows."""
        self.error = self.shell.run_cell(source, store_history=True, cell_id=cell_id).error_in_exec
        return "".join(self.capsys.readouterr())

    def verdict(self, source, name):
        self.run(source)
        return self.check.verdict(name, self.shell.user_ns[name])


@pytest.fixture
def notebook(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    monkeypatch.setattr("mlcourse.tutor.locate.WAIT_SECONDS", 120)  # so that a busy machine changes nothing
    opened = Notebook(InteractiveShell.instance(), capsys)
    opened.open(WEEK)
    yield opened
    InteractiveShell.clear_instance()


def lines_of(verdict):
    return [(line.function, line.number) for line in verdict.pointer.lines] if verdict.pointer else []


def test_the_line_is_quoted_on_the_card_and_in_the_error_and_the_edit_is_not(notebook):
    notebook.run(WRONG_MSE)
    shown = notebook.run("check(mse)")
    assert isinstance(notebook.error, AssertionError)
    for text in (shown, str(notebook.error)):
        assert "line 4:  total = (a - b) ** 2" in text and "+=" not in text
    assert "`check.hint(mse)`" in shown and "`check.steps(mse)`" in shown


FAULTS = {  # each faulty line ends in a comment
    "two slips": """\
def periodic_features(t, period):
    angle = np.pi * t / period  #
    return np.column_stack([np.cos(angle), np.sin(angle)])  #""",
    "above the line that crashes": """\
def least_squares(X, y):
    left = X @ X.T  #
    right = X.T @ y
    return np.linalg.solve(left, right)""",
    "in the student's own helper": """\
def spread(v, power=2):
    return np.sum((v + v.mean()) ** power)  #
def r_squared(y, y_hat):
    return 1 - np.sum((y - y_hat) ** 2) / spread(y)""",
    "a lambda": "mse = lambda y, y_hat: np.mean((y + y_hat) ** 2)  #",
    "printed and not returned": """\
def mse(y, y_hat):
    errors = y - y_hat
    print(np.mean(errors**2))  #""",
    "a variable of the notebook": """\
y_train = np.ones(500)
def least_squares(X, y):
    left = X.T @ X
    return np.linalg.solve(left, X.T @ y_train)  #""",
    "a return in the first round": """\
def mse(y, y_hat):
    total = 0
    for a, b in zip(y, y_hat):
        total += (a - b) ** 2
        return total / len(y)  #""",
    "the best so far is never updated": """\
def smallest(values):
    best, where = np.inf, 0
    for at, value in enumerate(values):
        if value < best:  #
            where = at
    return where
def choose_lambda(lams, thetas, X_val, y_val):
    return lams[smallest([np.sum((y_val - X_val @ theta) ** 2) for theta in thetas])]""",
    "two names for one list": """\
def periodic_features(t, period):
    sines = cosines = []  #
    for angle in 2 * np.pi * t / period:
        sines.append(np.sin(angle))
        cosines.append(np.cos(angle))
    return np.column_stack([sines, cosines])""",
    "a default that is kept": """\
def mse(y, y_hat, squares=[]):  #
    squares.extend((y - y_hat) ** 2)
    return np.mean(squares)""",
    "a comparison with NaN": """\
def standardize(X, X_train):
    Z = (X - X_train.mean(axis=0)) / X_train.std(axis=0)
    Z[Z == np.nan] = 0  #
    return Z""",
    "code below the placeholder": """\
def mse(y, y_hat):
    raise NotImplementedError()  #
    return np.mean((y - y_hat) ** 2)""",
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_faulty_lines_are_pointed_at_and_no_others(notebook, fault):
    source = FAULTS[fault]
    (name,) = [name for name in notebook.check.keys if f"def {name}(" in source or f"{name} =" in source]
    faulty = [number for number, line in enumerate(source.splitlines(), start=1) if line.endswith("#")]
    assert [number for _, number in lines_of(notebook.verdict(source, name))] == faulty


def test_no_line_is_claimed_where_no_small_change_helps(notebook, monkeypatch):
    monkeypatch.setattr("mlcourse.tutor.locate.WORK_SECONDS", 0.6)
    verdict = notebook.verdict("def ridge(X, y, lam):\n    return np.tanh(X[0] + y[0])", "ridge")
    assert not verdict.pointer and not verdict.mistake and "never uses its argument `lam`" in verdict.hint


def test_the_search_touches_no_file_and_none_of_the_notebooks_values(notebook, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    source = """\
import os
calls = []
def mse(y, y_hat):
    calls.append(np.random.random())
    print("working")
    if len(y) < 0:
        os.remove("notes.txt")
    if len(y) < 0:
        open("notes.txt", "w").close()
    if len(y) < 0:
        np.save("scores", y)
    return np.sum((y - y_hat) ** 2) / len(y) ** 2"""
    np.random.seed(0)
    verdict = notebook.verdict(source, "mse")
    assert lines_of(verdict) == [("mse", 12)] and notebook.capsys.readouterr() == ("", "")
    assert [file.name for file in tmp_path.glob("[!.]*")] == ["notes.txt"]
    assert (tmp_path / "notes.txt").read_text() == "mine"
    drawn = [*notebook.shell.user_ns["calls"], np.random.random()]
    assert drawn == list(np.random.RandomState(0).random(len(verdict.right) + 1))


def test_a_search_that_cannot_be_interrupted_is_ended(notebook, monkeypatch):
    monkeypatch.setattr("mlcourse.tutor.locate.WAIT_SECONDS", 1)
    source = "def mse(y, y_hat):\n    return sum(range(10**15)) if len(y) < 0 else np.tanh(y @ y_hat)"
    assert not notebook.verdict(source, "mse").pointer


def test_an_endless_loop_is_blamed_on_its_while_and_its_cause_is_found(notebook):
    notebook.check.keys["mse"] = dataclasses.replace(notebook.check.keys["mse"], limits=Limits(0.3, 30))
    source = """\
def square(x):
    return sum(x * x for _ in range(3)) / 3
def mse(y, y_hat):
    total, i = 0, 0
    while i < len(y):
        try:
            total += square(y[i] - y_hat[i])
            i *= 1
        except:
            pass
    return total / len(y)"""
    verdict = notebook.verdict(source, "mse")
    assert verdict.difference.endswith("at the line `while i < len(y):`.")
    assert lines_of(verdict) == [("mse", 8)] and sys.gettrace() is None


def test_loops_within_bare_excepts_do_not_outlast_the_limit(notebook):
    notebook.check.keys["mse"] = dataclasses.replace(notebook.check.keys["mse"], limits=Limits(0.1, 30))
    spin = "def {}(*_):\n    while True:\n        try:\n            {}\n        except:\n            pass\n"
    notebook.run(spin.format("inner", "while True: pass") + spin.format("mse", "inner()"))
    assert "Run it again once these pass" in notebook.run("check.ready(mse)")


def test_a_wrong_helper_is_named_and_nothing_else_is_said(notebook):
    notebook.open("week03-evaluation")
    notebook.run("""\
def confusion_counts(y, y_hat):
    return [np.sum((y == a) & (y_hat == b)) for a, b in [(1, 1), (1, 0), (0, 1), (0, 0)]]
def counts(y, y_hat):
    return confusion_counts(y, y_hat)
def precision_recall(y, y_hat, order=1):
    tp, fp, fn, _ = counts(y, y_hat)
    return (tp / max(tp + fp, 1), tp / max(tp + fn, 1))[::order]""")
    notebook.run("check(precision_recall)")
    _, hint = str(notebook.error).splitlines()
    assert hint.startswith("It uses `confusion_counts`, which does not pass yet.")
    assert "`precision_recall`: waits for `confusion_counts`" in notebook.run("check.progress()")
    shown = notebook.run("precision_recall.__defaults__ = (-1,)\ncheck(precision_recall)")
    assert "passes all" in shown and "It uses `confusion_counts`, which did not pass" in shown


def test_grading_neither_searches_nor_shows_a_solution(notebook, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert not notebook.verdict(WRONG_MSE, "mse").pointer
    assert "is not here" in notebook.run(f"{MSE}\ncheck.solution(mse)")


def test_hints_come_one_at_a_time_and_every_exercise_has_some(notebook):
    hints = notebook.check.keys["mse"].hints
    notebook.run(WRONG_MSE)
    for count in [*range(1, len(hints) + 1), len(hints)]:
        shown = notebook.run("check.hint(mse)")
        assert tuple(hint for hint in hints if hint in shown) == hints[:count]
    notebook.check.keys["mse"] = dataclasses.replace(notebook.check.keys["mse"], hints=())
    assert "docstring's example" in notebook.run("check.hint(mse)")


def test_the_failing_input_runs_and_steps_without_touching_the_notebooks_names(notebook):
    notebook.run(f"y = total = 'mine'\n{WRONG_MSE}")
    y, y_hat = notebook.check.keys["mse"].cases[0].args
    shown = notebook.run("check.steps(mse)")
    assert shown.count("total = (a - b) ** 2") == len(y) and f"total = {(y - y_hat)[-1] ** 2}" in shown
    assert f"{(y - y_hat)[-1] ** 2 / len(y)}" in notebook.run("print(mse(*check.inputs(mse)))")
    notebook.run("check.inputs(mse)[0][:] = 0")
    assert y.any() and notebook.shell.user_ns["y"] == notebook.shell.user_ns["total"] == "mine"


def test_a_solution_needs_a_passing_answer_and_a_clone_or_a_release(notebook, tmp_path, monkeypatch):
    reference = "return np.mean((y - y_hat) ** 2)"
    assert "shown once `mse` passes" in notebook.run(f"{WRONG_MSE}\ncheck.solution(mse)")
    shown = notebook.run(f"{MSE}\ncheck.solution(mse)")
    assert reference in shown and "SOLUTION" not in shown

    monkeypatch.setattr("mlcourse.checker.NOTEBOOKS", tmp_path / "wheel/notebooks")
    shutil.copy(NOTEBOOKS / WEEK / "checks.json", tmp_path)
    notebook.open(WEEK)
    assert "is not here" in notebook.run("check.solution(mse)")
    (tmp_path / SOLUTIONS_FILE).write_text(solutions_as_json(WEEK, lesson(WEEK).answers()))
    assert notebook.run("check.solution(mse)") == shown


def test_progress_counts_a_pass_at_the_test_cell_only_if_the_cells_ran_in_order(notebook):
    for cell_id, source in {"mse": MSE, "test_mse": "check(mse)", "later": "mse = 3.5"}.items():
        notebook.run(source, cell_id)
    shown = notebook.run("check.progress()")
    assert shown.startswith("1 of this week's 10") and "✓ `mse`: passes at its check" in shown
    notebook.run(WRONG_MSE, "mse")
    shown = notebook.run("check.progress()")
    assert shown.startswith("0 of this week's 10") and "restart and run all" in shown


def test_progress_lists_the_empty_written_answers_of_the_saved_notebook(notebook, tmp_path):
    assert "saved notebook was not found" in notebook.run("check.progress()")
    saved = nbformat.read(NOTEBOOKS / WEEK / f"{WEEK}.ipynb", 4)
    nbformat.write(saved, tmp_path / "untouched.ipynb")
    next(cell for cell in saved.cells if cell.id == "honest_error").source = "Too low."
    nbformat.write(saved, tmp_path / "mine.ipynb")
    assert "saved notebook was not found" in notebook.run("check.progress()")  # it could be either
    shown = notebook.run("__session__ = 'work/mine.ipynb'\ncheck.progress()")
    assert "Written answer 1: a person marks it" in shown and "Written answer 2: empty" in shown


@pytest.fixture
def course(tmp_path):
    """Week 1 alone, with the keys that are handed out."""
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    for side in ("solutions", "notebooks"):
        shutil.copytree(ROOT / side / WEEK, tmp_path / side / WEEK)
    return tmp_path


def test_keys_carry_the_courses_limits_and_are_remade_by_other_code(course, monkeypatch):
    def made_from():
        files = generate(open_course(course), WEEK).for_students
        stored.write_bytes(files[stored])
        return json.loads(files[stored])["made_from"]

    stored = course / "notebooks" / WEEK / "checks.json"
    before = made_from()
    with (course / "nbgrader_config.py").open("a") as config:
        config.write("c.Execute.timeout = 120\n")
    assert made_from() == before and read_keys(stored.parent, WEEK)["mse"].limits == Limits(20, 120)
    monkeypatch.setattr("grader.authoring.build.KEY_MAKERS", ("mlcourse/key.py",))
    assert made_from() != before


def test_an_endless_mistake_does_not_hang_the_build(course, monkeypatch):
    monkeypatch.setattr("mlcourse.patience.SECONDS", 1)
    with (course / "solutions" / WEEK / "checks.py").open("a") as checks:
        checks.write('@mse.mistake("spun", "Stop.")\ndef _(y, y_hat):\n    while True: pass\n')
    with pytest.raises(CourseError, match="mse: the mistake 'spun' does not end"):
        build_week(open_course(course), WEEK)
