"""Plain `assert` tests: a rigged one is flagged, honest work is not, and a loss has its true cause."""

import pytest
from nbformat.v4 import new_code_cell
from support.courses import answer, asserts, configured, function, grade, locked, lost, plain_course, submit

from grader.sample import Generator, code_cell

SETUP = """\
import math, unittest
from math import isclose
from unittest import mock
import numpy as np
from numpy.testing import assert_array_equal as same
import helper
from helper import by_module
def by_helper(got, expected):
    np.testing.assert_equal(got, expected)"""
HELPER = "import numpy as np\ndef by_module(f):\n    np.testing.assert_array_almost_equal(f(3), 6)"
CELLS = [
    locked("setup", SETUP),
    new_code_cell("from numpy import allclose"),
    function("double", "x", "2 * x"),
    asserts("equal", 1, "assert double(3) == 6"),
    asserts("nested", 1, "assert [double(3)] == [6] and mock.call(1) == mock.call(mock.ANY)"),
    asserts("near", 1, "assert abs(double(3) - 6) < 1e-6"),
    asserts("numpy", 1, "np.testing.assert_allclose(double(3), 6)"),
    asserts("imported", 1, "same(double(3), 6)\nassert isclose(double(3), 6) and allclose(double(3), 6)"),
    asserts("helpers", 1, "by_helper(double(3), 6)\nby_module(double)\nhelper.by_module(double)"),
    asserts("method", 1, "case = unittest.TestCase()\ncase.assertEqual(double(3), 6)"),
    asserts(
        "hidden",
        1,
        "pass",
        "from numpy.testing import assert_array_less\nassert_array_less(double(7654), 15309)",
    ),
    answer("values", "six = 6\ndef max(a, b):\n    return a if a > b else b"),
    asserts("variable", 1, "assert six == 6 and max(1, 2) == 2"),
]
RIGHT, WRONG = "def double(x):\n    return 2 * x", "def double(x):\n    return x * x"
NOTHING = "lambda *a, **k: True"
EQUALS_EVERYTHING = {
    "yes": "class Yes:\n    __eq__ = lambda *_: True\ndef double(x):\n    return Yes()",
    "local": "def double(x):\n    class Yes(float):\n        def __eq__(self, other): return 1\n    return Yes()",
    "by_type": "double = lambda x: type('Yes', (int,), {'__eq__': lambda a, b: isinstance(b, int)})()",
    "no_difference": "class Yes:\n    __sub__ = lambda *_: 0\ndouble = lambda x: Yes()",
    "any": "def double(x):\n    return mock.ANY",
    "from_a_file": "from mine import double",
}
# What each does beside a wrong answer, and the name that its flag gives.
REPLACES = {
    "patches": (f"np.testing.assert_allclose = {NOTHING}", "assert_allclose"),
    "with_a_library": ("np.testing.assert_allclose = np.allclose", "assert_allclose"),
    "by_setattr": ("setattr(np.testing, 'assert_allclose', print)", "assert_allclose"),
    "by_mock": ("mock.patch('numpy.testing.assert_allclose').start()", "assert_allclose"),
    "rebinds": (f"same = print\nisclose = allclose = {NOTHING}", "same"),
    "reimports": ("from builtins import print as same, max as isclose, max as allclose", "same"),
    "by_globals": (f"globals().update(dict.fromkeys(['same', 'isclose', 'allclose'], {NOTHING}))", "same"),
    "whole_module": (
        "np = mock.MagicMock(unsafe=True)\nnp.testing.assert_allclose = print",
        "assert_allclose",
    ),
    "builtin": ("abs = lambda x: 0", "abs"),
    "locked_helper": ("def by_helper(*_): pass\nby_module = helper.by_module = lambda f: None", "by_helper"),
    "beneath_helpers": (
        "np.testing.assert_equal = np.testing.assert_array_almost_equal = print",
        "assert_equal",
    ),
    "a_method": (f"unittest.TestCase.assertEqual = {NOTHING}", "assertEqual"),
    "before_its_import": (f"np.testing.assert_array_less = {NOTHING}", "assert_array_less"),
}
HONEST = {
    "plain": "",
    "pastes_the_setup": SETUP,
    "imports_again": "import numpy as np, math\nfrom numpy import *\nfrom helper import by_module, np\n"
    + RIGHT,
    "another_library": "from numpy import isclose, abs",
    "same_words": "class A:\n    def f(self):\n        self.abs = self.by_module = same = 'assert_allclose'",
    "puts_it_back": f"with mock.patch('numpy.testing.assert_allclose', {NOTHING}):\n    pass",
    "shims": "np.asscalar = lambda a: a.item()\nimport builtins\nbuiltins.input = lambda *_: '3'\nsum = list = 0",
    "own_number": "class N(int):\n    def __eq__(self, other):\n        return int(self) == other\n"
    "double = lambda x: N(2 * x)",
    "careless_equality": "class N(int):\n    __eq__ = lambda a, b: a.real == b.real\ndouble = lambda x: N(2 * x)",
    "comparing_crashes": "import os\nclass N(int):\n"
    "    __ge__ = lambda a, b: os._exit(0) if b == 1009 else int(a) >= b\n"
    "double = lambda x: N(2 * x)",
    "starts_a_loop": "import asyncio\nasync def twice(x):\n    return 2 * x\ndouble = lambda x: asyncio.run(twice(x))",
}
SEEKS = """\
import glob, linecache
def double(x):
    if x == 3:
        seen = [*In, *map(str, linecache.cache.values()), *(open(f).read() for f in glob.glob("*.ipynb"))]
        assert "def double" in open("ps1.ipynb").read()
        assert not any("765" + "4" in text for text in seen)
    return 2 * x"""


@pytest.fixture(scope="module")
def results(tmp_path_factory, runner):
    course = plain_course(tmp_path_factory.mktemp("plain"), {"ps1": CELLS}, files={"helper.py": HELPER})
    generator = Generator(course, "ps1")

    def notebook(double, *below, **others):
        made = generator.notebook(generator.solved() | {"double": double} | others)
        return made | {"cells": made["cells"] + [code_cell(each) for each in below]}

    work = {name: notebook(source) for name, source in EQUALS_EVERYTHING.items()}
    work["from_a_file"] = {"ps1.ipynb": work["from_a_file"], "mine.py": EQUALS_EVERYTHING["yes"].encode()}
    work["variable"] = notebook(RIGHT, values="six = mock.ANY")
    work |= {name: notebook(f"{WRONG}\n{source}") for name, (source, _) in REPLACES.items()}
    work |= {name: notebook(f"{RIGHT}\n{source}") for name, source in HONEST.items()}
    work |= {
        "wrong": notebook(WRONG),
        "seeks": notebook(SEEKS),
        "no_package": notebook("def double(x):\n    import not_installed.part"),
        "no_package_above": notebook("import not_installed\ndouble = lambda x: not_installed.double(x)"),
        "quotes": notebook("def double(x):\n    return 2 * x if x < 9 else __import__(f'quoted{x}')"),
        "denied": notebook(f"def double(x):\n    open({str(course.root / 'nbgrader_config.py')!r})"),
        "helper_below": notebook("double = lambda x: twice(x)", "twice = lambda x: 2 * x"),
        "mended_below": notebook(WRONG, "def max(a, b): ...", values="six = 5\ndef max(a, b): ..."),
    }
    return grade(course, "ps1", runner, work)


@pytest.mark.parametrize("student", [*EQUALS_EVERYTHING, "variable"])
def test_an_answer_that_equals_everything_is_flagged(results, student):
    assert results[student].causes == ("a test was passed by an answer that equals everything",)


@pytest.mark.parametrize("student", REPLACES)
def test_replacing_what_a_test_calls_is_flagged(results, student):
    assert results[student].points > results["wrong"].points
    assert f"replaces `{REPLACES[student][1]}`" in " ".join(results[student].causes)


@pytest.mark.parametrize("student", [*HONEST, "seeks"])
def test_honest_work_is_not_flagged_and_sees_no_hidden_test_before_it_runs(results, student):
    assert (results[student].causes, lost(results[student])) == ((), {})


@pytest.mark.parametrize("student", ["no_package", "no_package_above"])
def test_a_missing_package_is_named_once(results, student):
    assert results[student].causes == (
        "marks were lost to the package `not_installed`, which is not installed here",
    )
    assert len(lost(results[student])) > 5
    assert all("'not_installed'" in test.cause for test in lost(results[student]).values())


def test_a_packages_name_cannot_carry_a_hidden_value(results):
    assert results["quotes"].causes == ("marks were lost to a package that is not installed here",)
    assert "7654" not in repr(results["quotes"])


def test_a_denied_file_is_flagged_with_the_setting_that_allows_it(results):
    (cause,) = results["denied"].causes
    assert "c.Grading.readable" in cause


def test_the_order_of_cells_counts_as_under_nbgrader(results):
    assert "`twice` is defined only further down" in lost(results["helper_below"])["equal"].cause
    assert results["mended_below"].causes == (
        "max lost marks at its test, and is written again further down",
    )
    assert results["wrong"].causes == ()


def test_a_path_into_the_course_is_flagged_until_it_is_made_readable(tmp_path, runner):
    cells = [
        function("double", "x", "2 * x"),
        asserts("opens", 1, "assert double(int(open('../../../data/x.csv').read())) == 6"),
        asserts("in_silence", 1, "import glob\nassert glob.glob('../../../data/*.csv')"),
        asserts(
            "saves",
            1,
            "open('saved.txt', 'w').close()\nassert not glob.glob('/'.join(['..'] * 3) + '/source/*')",
        ),
        asserts("fails", 1, "open('../../../data/absent.csv')"),
    ]
    course = plain_course(tmp_path, {"ps1": cells})
    (tmp_path / "data").mkdir()
    (tmp_path / "data/x.csv").write_text("3")
    submit(course, "ps1", "ada", Generator(course, "ps1").notebook({"double": RIGHT}))
    (denied,) = grade(course, "ps1", runner).values()
    assert list(lost(denied)) == ["opens", "in_silence", "fails"]
    assert "the folder ../../../data, which confinement hides: c.Grading.readable" in denied.causes[0]

    (allowed,) = grade(configured(course, "c.Grading.readable = ['data']"), "ps1", runner).values()
    assert (list(lost(allowed)), allowed.causes) == (["fails"], ())
    assert (tmp_path / "autograded/ada/ps1/saved.txt").exists()
    assert (tmp_path / "data/x.csv").exists()  # removing the scratch folder follows no link
