"""Every explorer, driven through its real widgets. An error in a callback reaches the test."""

import inspect
import itertools
import sys

import ipywidgets as widgets
import numpy as np
import pytest
from IPython import InteractiveShell
from support.lessons import WEEKS, lesson

from grader.authoring.lesson import run_definitions
from mlcourse.explore import every_explorer

EXPLORERS = every_explorer()
TAKE_A_FUNCTION = [name for name, make in EXPLORERS.items() if inspect.signature(make).parameters]

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def ends(control):
    if isinstance(control, widgets.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    if hasattr(control, "options"):
        return [control.options[0], control.options[-1]]
    if hasattr(control, "min"):
        return [control.min, control.max]
    return ["", "<b>zzzz</b> $\\x$ qqqq", control.value]


def shown(explorer):
    _, frame, readout = explorer.widget.children
    return bytes(frame.children[0].value), readout.value.split("</style>")[1]


@pytest.mark.parametrize("name", EXPLORERS)
def test_every_control_goes_to_both_ends_and_back(name):
    explorer = EXPLORERS[name]()
    start, first = explorer.values(), shown(explorer)
    controls = list(explorer.controls.values())
    corners = list(itertools.product(*map(ends, controls)))
    seen = {}
    for corner in corners if len(corners) <= 32 else corners[:: len(corners) // 16 + 1] + corners[-1:]:
        for control, value in zip(controls, corner):
            control.value = value
        picture, sentence = seen[corner] = shown(explorer)
        assert sentence and "<b>" not in sentence and " nan" not in sentence.lower()
    assert len({picture for picture, _ in seen.values()}) > 1
    for control, value in zip(controls, start.values()):
        control.value = value
    assert shown(explorer) == first, "a frame depends on the frames before it"


def raises(*_):
    raise ValueError("<oops>")


@pytest.mark.parametrize("name", TAKE_A_FUNCTION)
@pytest.mark.parametrize(
    "function", [raises, lambda *_: None, lambda *_: "text", lambda *_: np.ones((7, 3, 2))]
)
def test_a_broken_student_function_gets_a_message(name, function):
    make = EXPLORERS[name]
    _, sentence = shown(make(**dict.fromkeys(inspect.signature(make).parameters, function)))
    assert "Your <code>" in sentence and "agrees" not in sentence and "<oops>" not in sentence


def test_an_endless_student_function_gets_a_message(monkeypatch):
    monkeypatch.setattr("mlcourse.following.SECONDS", 0.2)

    def ridge(*_):
        while True:
            abs(0)

    assert "was still running" in shown(EXPLORERS["regression.ridge"](fit=ridge))[1]


@pytest.mark.parametrize("week", WEEKS)
def test_the_reference_solutions_agree_with_the_explorers(week):
    namespace = run_definitions(lesson(week))
    for cell in lesson(week).cells:
        if cell.source.startswith("explore.") and "=" in cell.source:
            assert "agrees" in shown(eval(cell.source, namespace))[1], cell.source


def test_every_explorer_is_in_a_lesson():
    used = set()
    for week in WEEKS:
        module = getattr(run_definitions(lesson(week)).get("explore"), "__name__", "").split(".")[-1]
        used |= {cell.source.split("(")[0].replace("explore", module, 1) for cell in lesson(week).cells}
    assert EXPLORERS.keys() <= used


@pytest.fixture
def notebook(monkeypatch):
    """A real IPython shell. Returns a function that runs one cell and gives the notebook's names."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    monkeypatch.setattr("mlcourse.following._by_name", {})
    shell = InteractiveShell.instance()

    def run(source):
        shell.run_cell(source).raise_error()
        return shell.user_ns

    run("import numpy as np; from mlcourse.explore import regression as explore")
    yield run
    InteractiveShell.clear_instance()


RIDGE = "np.linalg.solve(X.T @ X + {} * np.eye(X.shape[1]), X.T @ y)"


def test_an_explorer_draws_the_function_as_it_is_now(notebook):
    notebook("def ridge(X, y, lam): raise NotImplementedError()")
    explorer = notebook("explorer = explore.ridge(fit=ridge)")["explorer"]
    assert "Once you have written" in shown(explorer)[1]
    notebook(f"def ridge(X, y, lam): return {RIDGE.format('lam')}")
    assert "differs" in shown(explorer)[1]
    notebook(f"ridge = lambda X, y, lam: {RIDGE.format('penalty(y, lam)')}")
    assert "NameError" in shown(explorer)[1]
    notebook("def penalty(y, lam): return len(y) * lam")
    assert "<code>ridge</code> agrees" in shown(explorer)[1]
    notebook("ridge = np.zeros(3)")
    assert "stopped with TypeError" in shown(explorer)[1]


def test_a_function_that_hung_is_left_alone_until_it_or_its_helper_changes(notebook, monkeypatch):
    monkeypatch.setattr("mlcourse.following.SECONDS", 0.3)
    notebook("calls = []\ndef penalty(y, lam):\n    while True: abs(0)")
    notebook(f"def ridge(X, y, lam):\n    calls.append(lam)\n    return {RIDGE.format('penalty(y, lam)')}")
    names = notebook("explorer = explore.ridge(fit=ridge); display(explorer)")
    (slider,) = names["explorer"].controls.values()
    for lam in (0.01, 0.1):
        slider.value = lam
        notebook("def unrelated(): pass")
        assert "was still running" in shown(names["explorer"])[1]
    assert len(names["calls"]) == 1
    notebook("def penalty(y, lam): return len(y) * lam")
    assert "agrees" in shown(names["explorer"])[1]
