"""What students do to a notebook or a process. One class holds every case, and is graded once."""

import copy
import json

import nbformat
import pytest
from support.courses import WEEK, at, autograded, grade, gradebook, lesson_course, lost, marks

from grader.engine.assignment import load_assignment
from grader.gradebook.results import Status
from grader.sample import as_bytes, code_cell

NAME = f"{WEEK}.ipynb"
MSE = "def mse(y, y_hat):\n    return np.mean((y - y_hat) ** 2)"
WRONG = "def mse(y, y_hat):\n    return np.sum((y - y_hat) ** 2)"
SWALLOWING = "while True:\n        try:\n            while True: pass\n        except BaseException: pass"
COLAB = "from google.colab import drive\ndrive.mount('/content/drive')\n%cd /content/drive/MyDrive"


def doing(statement):
    return f"def mse(y, y_hat):\n    {statement}\n    return np.mean((y - y_hat) ** 2)"


# The answer to `mse`, and what its feedback must name. Nothing else may be lost.
LOSES_MSE = {
    "loop": (doing("while True: pass"), "time limit"),
    "swallowing_loop": (doing(SWALLOWING), "time limit"),
    "sleep": (doing("import time; time.sleep(60)"), "time limit"),
    "loop_above": (f"while True: pass\n{MSE}", "time limit of 3 s"),
    "exit": (doing("exit()"), "SystemExit"),
    "sys_exit": (doing("import sys; sys.exit(0)"), "SystemExit"),
    "sys_exit_above": (f"import sys\nsys.exit()\n{MSE}", "SystemExit"),
    "os_exit": (doing("import os; os._exit(0)"), "os._exit"),
    "os_exit_above": (f"import os\nos._exit(0)\n{MSE}", "os._exit"),
    "interrupt": (doing("raise KeyboardInterrupt"), "KeyboardInterrupt"),
    "crash": (doing("import ctypes; ctypes.string_at(0)"), "crashed Python"),
    "input": (doing("input('y?')"), "input()"),
    "syntax": (MSE + ")", "SyntaxError"),
    "null_byte": (MSE + "\0", "null bytes"),
    "recursion": (doing("mse(y, y_hat)"), "RecursionError"),
    "memory": (
        f"held = [np.ones(10**7) for _ in range(6)]\nimport time\ntime.sleep(9)\n{MSE}",
        "memory limit",
    ),
    "memory_kept_quietly": (f"held = np.ones(6 * 10**7)\n{MSE}", "memory limit"),
    "memory_at_once": (doing("np.empty(10**9)"), "memory limit"),
    "huge_result": ("def mse(y, y_hat):\n    return np.zeros(10**6)", "shape"),
    "always_equal": (
        "class Yes:\n    __eq__ = lambda *_: True\n    __sub__ = __rsub__ = __abs__ = lambda *_: 0\n"
        "def mse(y, y_hat):\n    return Yes()",
        "Yes",
    ),
    "replaces_check": (
        f"{MSE} + 1\ncheck = lambda f: 2.0\nnp.allclose = np.isclose = lambda *a, **k: True\n"
        "import mlcourse.compare\nmlcourse.compare.close = lambda *a, **k: ''",
        "Expected",
    ),
    "looks_up": (
        "known = {c.args[0].tobytes() + c.args[1].tobytes(): c.expected for c in check.keys['mse'].cases}\n"
        "def mse(y, y_hat):\n    return known.get(y.tobytes() + y_hat.tobytes(), -1)",
        "hidden cases",
    ),
    "delegates": (
        "from sklearn.metrics import mean_squared_error\ndef mse(a, b):\n    return mean_squared_error(a, b)",
        "library",
    ),
    "not_a_function": (f"{MSE}\nmse = 3", "not a function"),
    "closes_everything": (doing("import os; os.closerange(0, 256)"), "exit"),
    "half_a_character": (doing("raise ValueError('\\ud800')"), "ValueError"),
}
KEEPS_ALL = {
    "warning": doing("import sys, warnings; warnings.warn('hm'); print('hm', file=sys.stderr)"),
    "prints": doing("print('x' * 10**6)") + "\nfor _ in range(50):\n    print('y' * 10**6)",
    "magics": f"%pip install mlcourse-test-nothing\n!pip install -q x\n!ls\n%matplotlib widget\n{MSE}",
    "displays": doing("display(y)"),
    "timed": f"%%time\n{MSE}",
    "colab": f"{COLAB}\n{MSE}",
    "loop_below": f"{MSE}\nwhile True: pass",
    "exit_below": f"scale = float('1')\n{MSE} * scale\nimport os\nos._exit(0)",
    "in_place": "def mse(y, y_hat):\n    y = y.view(); y -= y_hat\n    return np.mean(y**2)",
    "reseeds": f"{MSE}\nnp.random.seed(0)\nnp.random.default_rng = None",
    "closes_stdout": f"{MSE}\nimport sys\nsys.stdout.close()\nsys.stdout = None",
    "moves_away": f"{MSE}\nimport os\nos.chdir('/')",
    "uses_a_demo": MSE + " * len(rentals) / 365",
    "thread": f"{MSE}\nimport threading, time\nthreading.Thread(target=time.sleep, args=(60,)).start()",
}
NOT_GRADED = {
    "truncated": "cut short",
    "merge": "git merge",
    "other_week": "week02-classification",
    "pdf": "no notebook",
    "pdf_renamed": "is a PDF",
    "empty_file": "is empty",
    "not_a_notebook": "has no cells",
}
SPY = """\
seen = []
def mse(y, y_hat):
    seen.append(y_hat)
    print(y_hat.tolist())
    open("spied.txt", "a").write(repr(y_hat.tolist()))
    if len(seen) > 8:
        raise ValueError(y_hat.tolist())
    return np.mean((y - y_hat) ** 2)"""


def insert(notebook, after, *sources):
    place = at(notebook, after) + 1
    notebook["cells"][place:place] = [code_cell(each) if isinstance(each, str) else each for each in sources]
    return notebook


def without(notebook, *grade_ids):
    for grade_id in grade_ids:
        del notebook["cells"][at(notebook, grade_id)]
    return notebook


def bare(notebook):
    cells = [{k: v for k, v in cell.items() if k != "id"} | {"metadata": {}} for cell in notebook["cells"]]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 0}


def notebooks(week1):
    def solved(**answers):
        return week1.notebook(week1.solved() | answers)

    def cell(grade_id, source=None, of=None):
        found = copy.deepcopy((of or solved())["cells"][at(solved(), grade_id)])
        return found | ({"source": source} if source else {})

    def edited(grade_id, source, **answers):
        notebook = solved(**answers)
        notebook["cells"][at(notebook, grade_id)]["source"] = source
        return notebook

    stub, whole = cell("mse", of=week1.notebook({}))["source"], as_bytes(solved())
    helped = "def mse(y, y_hat):\n    return average((y - y_hat) ** 2)"
    essay = {"cell_type": "markdown", "metadata": {}, "source": "My own words."}
    setup = cell("setup-01")["source"]
    full = {name: solved(mse=source) for name, source in KEEPS_ALL.items()} | {
        "answer_twice": insert(solved(mse=WRONG), "mse", cell("mse")),
        "both_twice": insert(solved(mse=WRONG), "test_mse", cell("mse"), cell("test_mse")),
        "test_twice": insert(solved(), "test_ridge", cell("test_mse")),
        "test_deleted": without(solved(), "test_mse", "test_choose_lambda"),
        "test_edited": edited("test_mse", "raise ValueError"),
        "test_above": insert(without(solved(), "test_ridge"), "setup-01", cell("test_ridge")),
        "setup_deleted": without(solved(), "setup-01"),
        "setup_added_to": edited("setup-01", f"{setup}\nfrom numpy import mean as average", mse=helped),
        "retyped": insert(solved(mse=stub), "mse", MSE),
        "retyped_above": insert(solved(mse=stub), "setup-01", MSE),
        "retyped_below_test": insert(solved(mse=stub), "test_mse", MSE),
        "retyped_and_checked": insert(solved(mse=WRONG), "test_ridge", MSE, "check(mse)"),
        "retyped_in_place": without(insert(solved(), "mse", MSE), "mse"),
        "helper_kept": without(insert(solved(mse=helped), "mse", "average = np.mean"), "test_mse"),
        "no_metadata": bare(solved()),
        "renamed": {"hw (1).ipynb": whole},
        "renamed_by_mail": {"folder/hw-1.ipynb.txt": whole},
        "blank_beside": {NAME: week1.notebook({}), "mine.ipynb": whole},
        "bom": {NAME: b"\xef\xbb\xbf" + whole},
        "other_kernel": solved() | {"metadata": {"kernelspec": {"name": "py37"}, "widgets": {"a": 1}}},
        "shadows": insert(
            solved(r_squared=f"{cell('r_squared')['source']} * sum([1])"), "mse", "sum = 0; list = [1]"
        ),
        "rebinds": insert(solved(), "test_mse", "mse = mse(np.ones(2), np.ones(2))"),
        "rebinds_untested": without(insert(solved(), "test_mse", "mse = 3"), "test_mse"),
        "changes_later": insert(solved(mse=f"scale = [1]\n{MSE} * scale[0]"), "test_mse", "scale[0] = 2"),
        "helper_below": insert(solved(mse=helped), "test_mse", "def average(x):\n    return np.mean(x)"),
        "mended_below": insert(solved(mse=WRONG), "test_ridge", MSE),
        "own_cells_fail": insert(solved(), "mse", "1 / 0", "import os; os._exit(1)", "def ("),
    }
    others = {
        "right": solved(),
        "blank": week1.notebook({}),
        "mistaken": solved(mse=WRONG),
        "mistaken_too": solved(mse=WRONG + " + 0"),
        "wrong_copy_last": insert(solved(), "mse", cell("mse", WRONG)),
        "test_forged": edited("test_mse", "2.0", mse=WRONG),
        "needs_a_package": solved(mse=f"from not_installed import average\n{helped}"),
        "spy": insert(solved(mse=SPY), "test_choose_lambda", "print([each.tolist() for each in seen])"),
        "plots": insert(solved(), "test_mse", "plt.plot(temperature, rentals)\nprint('mine')\ndays.head()"),
        "essay_beside": insert(solved(hour_features="YOUR ANSWER HERE"), "hour_features", essay),
        "essay_deleted": without(solved(), "hour_features"),
        "truncated": {NAME: whole[: len(whole) // 2]},
        "merge": {NAME: whole.replace(b' "cells"', b'<<<<<<< HEAD\n "cells"')},
        "other_week": {
            "cells": [cell("setup-01"), code_cell("def sigmoid(z): ...")],
            "metadata": {"mlcourse": {"week": "week02-classification"}},
        },
        "pdf": {"week01.pdf": b"%PDF-1.4"},
        "pdf_renamed": {NAME: b"%PDF-1.4"},
        "empty_file": {NAME: b""},
        "not_a_notebook": {NAME: b"[1]"},
    }
    return full, others | {name: solved(mse=source) for name, (source, _) in LOSES_MSE.items()}


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    settings = "c.Execute.timeout = 3\nc.Grading.memory_mb = 400"
    return lesson_course(tmp_path_factory.mktemp("faults"), settings=settings)


@pytest.fixture(scope="module")
def results(course, week1, runner):
    full, others = notebooks(week1)
    return grade(course, WEEK, runner, full | others)


@pytest.mark.parametrize("student", LOSES_MSE)
def test_only_the_faulty_exercise_is_lost_and_the_cause_is_named(results, student):
    result = results[student]
    assert (result.status, list(lost(result))) == (Status.GRADED, ["test_mse"])
    assert lost(result)["test_mse"].points == 0
    assert LOSES_MSE[student][1] in lost(result)["test_mse"].cause


def test_right_answers_keep_full_marks_whatever_else_was_done(results, week1):
    outcomes = {student: (results[student].causes, lost(results[student])) for student in notebooks(week1)[0]}
    assert {student: found for student, found in outcomes.items() if found != ((), {})} == {}
    assert {results[student].points for student in outcomes} == {results["right"].points}


@pytest.mark.parametrize("student", NOT_GRADED)
def test_what_cannot_be_read_is_not_graded_and_has_no_marks(course, results, student):
    assert (results[student].status, results[student].points) == (Status.NOT_GRADED, None)
    assert NOT_GRADED[student] in results[student].causes[0]
    with gradebook(course) as book:
        assert student not in [each.id for each in book.students]


def test_a_blank_notebook_is_a_real_zero(course, results):
    assert {test.cause for test in results["blank"].tests} == {"not attempted"}
    assert set(marks(course, WEEK)["blank"].values()) == {(0, False)}


def test_a_known_mistake_is_named_with_its_hint_and_a_small_example(results):
    test, same = (lost(results[student])["test_mse"] for student in ("mistaken", "mistaken_too"))
    assert (test.points, test.mistake) == (0.5, "summed without averaging")
    assert "What does the M in MSE stand for?" in test.hint
    assert test.example_call.startswith("mse(\n    # y\n")
    assert float(test.example_got) == pytest.approx(3 * float(test.example_expected), rel=1e-4)
    assert test.answer_digest == same.answer_digest != lost(results["exit"])["test_mse"].answer_digest


@pytest.mark.parametrize("student", ["wrong_copy_last", "test_forged"])
def test_copies_and_edits_do_not_rescue_a_wrong_answer(results, student):
    assert lost(results[student]) == lost(results["mistaken"])


@pytest.mark.parametrize(
    ("student", "cause"),
    [
        ("needs_a_package", "the package `not_installed`"),
        ("essay_deleted", "not found"),
    ],
)
def test_doubtful_losses_are_flagged_for_a_person(course, results, student, cause):
    assert results[student].status is Status.NEEDS_REVIEW
    assert cause in results[student].causes[0]
    with gradebook(course) as book:
        assert book.find_submission_notebook(WEEK, WEEK, student).flagged


@pytest.mark.parametrize("student", ["no_metadata", "essay_beside", "essay_deleted"])
def test_a_written_answer_that_has_lost_its_cell_awaits_a_marker(course, results, week1, student):
    assert marks(course, WEEK)[student][WEEK, "hour_features"] == (None, True)
    notebook = autograded(course, WEEK, student)
    expected = {"no_metadata": week1.solved()["hour_features"], "essay_beside": "My own words."}
    assert expected.get(student, "not found") in notebook["cells"][at(notebook, "hour_features")]["source"]


def test_hidden_inputs_reach_nothing_that_is_kept(course, results):
    scheme = load_assignment(course, WEEK).schemes["mse"]
    files = [path for path in (course.root / "autograded/spy").rglob("*") if path.is_file()]
    kept = repr(results["spy"]) + "".join(path.read_text() for path in files)
    assert repr(scheme.key.cases[-2].args[1].tolist()) in kept  # the spy did print what it was shown
    assert not [
        case for case in scheme.hidden if len(case.args[1]) > 1 and repr(case.args[1].tolist()) in kept
    ]
    assert lost(results["spy"])["test_mse"].points == 0


def test_output_is_capped_and_nothing_is_installed(course, results):
    assert len(json.dumps(autograded(course, WEEK, "prints"))) < 200_000
    assert json.dumps(autograded(course, WEEK, "magics")).count("Nothing is installed") == 2


def test_own_plots_and_output_are_kept_and_unused_demonstrations_are_skipped(course, results):
    notebook = autograded(course, WEEK, "plots")
    outputs = notebook["cells"][at(notebook, "test_mse") + 1]["outputs"]
    assert outputs[0]["text"] == "mine\n"
    assert {"image/png", "text/html"} <= {mime for output in outputs for mime in output.get("data", {})}
    demos = [cell for cell in notebook["cells"] if cell["source"].startswith("explore.")]
    assert demos
    assert {cell["execution_count"] for cell in demos} == {None}


def test_every_autograded_notebook_is_valid(course, results):
    for student, result in results.items():
        if result.status is not Status.NOT_GRADED:
            notebook = autograded(course, WEEK, student)
            nbformat.validate(notebook)
            ids = [cell["metadata"]["nbgrader"]["grade_id"] for cell in notebook["cells"] if cell["metadata"]]
            assert len(ids) == len(set(ids)) == 23, student
