"""Ordinary nbgrader assignments, with nbgrader itself as the oracle."""

import json
import shutil
from datetime import datetime

import pytest
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell
from support.courses import (
    answer,
    asserts,
    at,
    autograded,
    command,
    function,
    grade,
    gradebook,
    locked,
    lost,
    marks,
    plain_course,
    submit,
    task,
    written,
)

from grader.cli import main
from grader.course import open_course
from grader.engine.autograded import markers_notebook
from grader.errors import CourseError
from grader.gradebook.results import Status
from grader.sample import Generator

SETTINGS = """
c.CourseDirectory.source_directory = "master"
c.CourseDirectory.submitted_directory = "in"
c.CourseDirectory.autograded_directory = "out"
c.CourseDirectory.directory_structure = "{nbgrader_step}/{assignment_id}/{student_id}"
c.Autograde.exclude_overwriting = {"ps1": ["mine.py"]}
c.Execute.timeout = 15
"""
FIRST = [
    locked("setup", "import math, sys\nimport helper, mine"),
    new_markdown_cell("Write `double`."),
    function("double", "x", "2 * x"),
    asserts("visible", 1, "assert double(2) == 4"),
    asserts("hidden", 2, "assert double(0) == 0", "assert double(7654321) == 15308642"),
    asserts("partial", 4, "float(sum(double(x) == 2 * x for x in range(4)))"),
    asserts("by_stderr", 1, "if double(1) != 2:\n    print('wrong', file=sys.stderr)"),
    asserts("ends_in_false", 1, "%time x = 1\nFalse"),
    asserts("files", 1, "assert open('data.txt').read() == helper.TEXT and mine.ANSWER == 42"),
    new_code_cell("open('saved.txt', 'w').write(str(double(5)))"),
    written("essay", 3),
    task("style", 2, "Write neatly."),
]
SECOND = [
    new_markdown_cell("Read what part one saved."),
    answer("reading", "saved = int(open('saved.txt').read())"),
    asserts("test_reading", 2, "assert saved == 10"),
]
AUTOTESTS = """
python3:
  dispatch: "type({{snippet}})"
  normalize: "str({{snippet}})"
  check: "assert {{snippet}} == '{{value}}', '{{message}}'"
  success: "print('Success!')"
  templates:
    default:
      - test: "{{snippet}}"
        fail: "wrong"
"""
FILES = {"data.txt": "ours", "helper.py": "TEXT = 'ours'", "mine.py": "ANSWER = None"}


def test_scores_equal_nbgraders(tmp_path, runner):
    course = plain_course(tmp_path / "ours", {"part1": FIRST, "part2": SECOND}, SETTINGS, FILES)
    generator = Generator(course, "ps1")
    first, second = generator.masters
    part2 = {"part2.ipynb": generator.notebook(generator.solved(second), second)}
    right = {
        "part1.ipynb": generator.notebook(generator.solved()),
        "mine.py": b"ANSWER = 42",
        "data.txt": b"theirs",
    }
    submit(course, "ps1", "right", right | part2)
    submit(
        course,
        "ps1",
        "partly",
        part2 | {"part1.ipynb": generator.notebook({"double": "double = lambda x: x * x"})},
    )
    submit(course, "ps1", "half_blank", {"part1.ipynb": generator.notebook({})})
    stock = open_course(shutil.copytree(course.root, tmp_path / "stock"))
    command(stock.root, "nbgrader", "generate_assignment", "ps1")
    command(stock.root, "nbgrader", "autograde", "ps1")

    results = grade(course, "ps1", runner)
    assert marks(course, "ps1") == marks(stock, "ps1")
    assert [results[student].points for student in ("right", "partly", "half_blank")] == [12, 4, 1]
    assert results["half_blank"].causes == ("part2.ipynb was not handed in",)
    assert lost(results["half_blank"])["visible"].cause == "not attempted"
    assert (course.root / "out/ps1/right/data.txt").read_text() == "ours"
    assert "marking guide" not in json.dumps(autograded(course, "ps1", "partly", "part1"))


@pytest.fixture
def small(tmp_path):
    def make(settings="", setup="import math"):
        course = plain_course(tmp_path, {"ps1": [locked("setup", setup), *FIRST[1:5]]}, settings)
        generator = Generator(course, "ps1")
        return course, lambda body: generator.notebook({"double": f"def double(x):\n    {body}"})

    return make


def test_a_warning_keeps_its_marks_and_a_hang_loses_one_test(small, runner):
    course, doing = small("c.ExecutePreprocessor.timeout = 1")
    results = grade(
        course,
        "ps1",
        runner,
        {
            "warns": doing(
                "import sys, warnings; warnings.warn('hm'); print(1, file=sys.stderr); return 2 * x"
            ),
            "hangs": doing("while x == 2: pass\n    return 2 * x"),
        },
    )
    assert results["warns"].points == 3
    assert [test.cause for test in lost(results["hangs"]).values()] == [
        "the test ran past the time limit of 1 s"
    ]


def test_a_hidden_tests_values_stay_out_of_the_result(small, runner):
    course, doing = small()
    spy = doing("if x > 9: raise type(f'E{x}', (Exception,), {})(x)\n    return 2 * x")
    results = grade(course, "ps1", runner, {"spy": spy, "wrong": doing("return x * x")})
    assert list(lost(results["spy"])) == list(lost(results["wrong"])) == ["hidden"]
    assert "7654321" not in repr(results)
    notebook = markers_notebook(course, "ps1", "spy", "ps1")
    assert notebook["cells"][at(notebook, "hidden")]["outputs"][0]["evalue"] == "7654321"


def test_a_set_up_that_fails_here_is_not_the_students_zero(small, runner):
    course, doing = small(setup="from not_installed import two")
    (result,) = grade(course, "ps1", runner, {"ada": doing("return two * x")}).values()
    assert result.status is Status.NOT_GRADED
    assert "not_installed" in result.causes[0]


def test_a_failure_of_the_grader_is_not_graded_and_is_tried_again(small, runner, monkeypatch):
    course, doing = small()
    with monkeypatch.context() as patch:
        patch.setattr("grader.engine.grading.restore", None)
        assert grade(course, "ps1", runner, {"ada": doing("return 2 * x")})["ada"].points is None
    assert grade(course, "ps1", runner)["ada"].points == 3


def test_late_penalties_follow_a_new_deadline_without_regrading(small, runner):
    course, doing = small('c.LateSubmissionPlugin.penalty_method = "zero"')
    work = {"ps1.ipynb": doing("return 2 * x"), "timestamp.txt": b"2027-03-02 10:00:00.0 UTC"}
    grade(course, "ps1", runner, {"ada": work})
    for day, penalty in ((1, 3), (3, 0)):
        with gradebook(course) as book:
            book.update_or_create_assignment("ps1", duedate=datetime(2027, 3, day))
        grade(course, "ps1", runner=None)
        with gradebook(course) as book:
            assert book.find_submission("ps1", "ada").late_submission_penalty == penalty


def test_a_system_that_cannot_confine_refuses_until_told(small, monkeypatch):
    course, doing = small()
    submit(course, "ps1", "ada", doing("return 2 * x"))
    submit(course, "ps1", "bob", doing("import os; os._exit(0)"))
    monkeypatch.chdir(course.root)
    monkeypatch.setattr("grader.sandbox.launch.why_not_confined", lambda: "it is not Linux")
    refused = CliRunner().invoke(main, ["grade", "ps1", "--no-pages"])
    assert refused.exit_code == 1
    assert all(way in refused.output for way in ("WSL", "container", "--unconfined"))
    assert marks(course, "ps1") == {}
    assert "2 graded" in CliRunner().invoke(main, ["grade", "ps1", "--no-pages", "--unconfined"]).output
    assert [marks(course, "ps1")[student]["ps1", "hidden"][0] for student in ("ada", "bob")] == [2, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "no submissions"),
        ("c.Grading.memory = 1", "not a setting"),
        ("c.Grading.memory_mb = '2G'", "number"),
    ],
)
def test_bad_input_gets_a_clear_error(tmp_path, runner, settings, message):
    with pytest.raises(CourseError, match=message):
        grade(plain_course(tmp_path, {"ps1": FIRST[1:4]}, settings), "ps1", runner)


def test_tests_that_nbgrader_generates_are_read_from_the_gradebook(tmp_path, runner):
    course = plain_course(tmp_path, {"ps1": [FIRST[2], asserts("auto", 1, "### AUTOTEST double(4)")]})
    with pytest.raises(CourseError, match="generate_assignment"):
        Generator(course, "ps1")
    (tmp_path / "autotests.yml").write_text(AUTOTESTS)
    command(tmp_path, "nbgrader", "generate_assignment", "ps1")
    handed_out = (course.release("ps1") / "ps1.ipynb").read_bytes()
    stub = b'"    raise NotImplementedError()"'
    work = {
        name: {"ps1.ipynb": handed_out.replace(stub, b'"    return %d * x"' % n)}
        for name, n in (("a", 2), ("b", 3))
    }
    assert [result.points for result in grade(course, "ps1", runner, work).values()] == [1, 0]


def test_a_notebook_past_the_limits_is_refused_unrun(small, runner):
    course, doing = small()
    notebook = doing("return 2 * x")
    notebook["cells"] *= 500
    (result,) = grade(course, "ps1", runner, {"ada": notebook}).values()
    assert result.causes == ("ps1.ipynb has more than 2,000 cells or 5,000,000 characters in them",)


def test_the_warm_parent_imports_no_module_of_a_students_choosing(small, runner):
    course, doing = small()
    first = doing("import this, scipy.sparse.csgraph\n    return 2 * x")
    second = doing(
        "import sys\n    return 2 * x * ('scipy.sparse.csgraph' in sys.modules and 'this' not in sys.modules)"
    )
    assert grade(course, "ps1", runner, {"first": first})["first"].points == 3
    assert grade(course, "ps1", runner, {"second": second})["second"].points == 3
