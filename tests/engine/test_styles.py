"""Test cells of many styles score as under nbgrader's own executor."""

import random
import shutil

from nbformat.v4 import new_code_cell
from support.courses import asserts, command, function, grade, locked, marks, plain_course, submit

from grader.course import open_course
from grader.sample import Generator

SETUP = """\
import asyncio, contextlib, decimal, doctest, glob, inspect, io, json, logging, os, pickle, sys, unittest
from unittest import mock
import nbformat
import numpy as np
from IPython.display import HTML, clear_output, display
async def later(x):
    await asyncio.sleep(0)
    return double(x)"""
# A generated cell has one of each. `ok` is whether the answer is right.
OPENINGS = ["", "# a comment", '"""A docstring."""', "\n", "%%time", "%%capture", "%xmode Plain", "!true"]
CHECKS = [
    "ok = double(3) == 6",
    "ok = True\nassert double(3) == 6, 'wrong;'",
    "ok = True\nnp.testing.assert_allclose(double(np.arange(4)), [0, 2, 4, 6])",
    "ok = True\nunittest.TestCase().assertEqual(double(3), 6)",
    "ok = double(3) == 6\nif not ok:\n    print('wrong', file=sys.stderr)",
    "ok = double(3) == 6\nif not ok:\n    raise SystemExit(1)",
    "ok = double(3) == 6\nprint(1.5)\ndisplay(0.25)",
    "%time ok = double(3) == 6",
    "try:\n    assert double(3) == 6\n    ok = True\nexcept AssertionError:\n    ok = False",
    "ok = any('2 * x' in cell for cell in In[:3])",
    "ok = asyncio.get_running_loop().is_running() and double(3) == 6",
]
VALUES = ["0.5 + ok", "1 + int(ok)", "np.float64(ok)", "ok", "[0.5]", "'0.5'", "-1.0", "None", "(0.5 +\n ok)"]
ENDINGS = ["", ";", "  # note", ";  # note", "  # note;", "\n# note;", ";\n# note", "\n\n", " ;  ", "; pass"]
WRITTEN_OUT = [
    "assert '2 * x' in _ih[2] and In is _ih and _i1.startswith('import asyncio')",
    "assert Out[3] == _3 == _oh[3] == 14",
    "0.25",
    "_ + 1",
    "__ + (_i == '_ + 1') + (_ii == '0.25')",
    "len(In) / 10 + get_ipython().execution_count / 100",
    "assert '2 * x' in get_ipython().history_manager.input_hist_raw[2]",
    "%history -n 2",
    "assert '2 * x' in inspect.getsource(double)",
    "assert '2 * x' in nbformat.read('ps1.ipynb', 4).cells[1].source",
    "cells = json.load(open(*glob.glob('ps1*.ipynb')))['cells']\n"
    "assert [c['metadata'].get('nbgrader', {}).get('grade_id') for c in cells[:2]] == ['setup', 'double']",
    "assert await later(3) == 6",
    "task = asyncio.create_task(later(3))",
    "float(await task == 6)",
    "future = asyncio.get_event_loop().create_future()\nfuture.set_result(double(3))",
    "assert await future == 6\n0.5;  # note",
    "async with asyncio.timeout(5):\n    assert await asyncio.gather(later(1), later(3)) == [2, 6]",
    "decimal.getcontext().prec = 2\nnp.seterr(divide='raise');",
    "np.seterr(divide='ignore')\nawait later(1)\nNone",
    "float(decimal.Decimal(1) / 3) + (np.geterr()['divide'] == 'raise')",
    "%precision 1\n0.26",
    "%precision %r\n0.26",
    "print('wrong', file=sys.stderr)\nclear_output()",
    "print('wrong', file=sys.stderr)\nclear_output(wait=True)",
    "print('wrong', file=sys.stderr)\nclear_output(wait=True)\n0.5",
    "display(HTML('<b>0</b>'), display_id=True).update(HTML('1'))",
    "class Shown:\n    def _ipython_display_(self):\n        print(0)\nShown()",
    "class Broken:\n    def __repr__(self):\n        raise ValueError\nBroken()",
    "class Half:\n    def __repr__(self):\n        return '0.5'\nHalf()",
    "print('x' * 100_000)\n0.5",
    "logging.getLogger('test').error('wrong')",
    "class Test(unittest.TestCase):\n    def test(self):\n        self.assertEqual(double(3), 6)\n"
    "run = unittest.TextTestRunner(io.StringIO()).run(unittest.defaultTestLoader.loadTestsFromTestCase(Test))\n"
    "assert run.wasSuccessful()",
    "unittest.main(argv=[''], exit=False);",
    "def documented():\n    '''\n    >>> double(3)\n    6\n    '''\nassert not doctest.testmod().failed",
    "with mock.patch('builtins.input', return_value='3'):\n    assert double(int(input())) == 6",
    "input()",
    "with contextlib.redirect_stdout(io.StringIO()) as said:\n    print(double(3))\nfloat(said.getvalue()) / 9",
    "assert pickle.loads(pickle.dumps(double))(3) == 6 and __name__ == '__main__'",
    "import __main__\nassert __main__.double(3) == 6",
    "assert os.environ['NBGRADER_EXECUTION'] == 'autograde' and '__file__' not in globals()",
    "lines = !echo 0.5\nfloat(lines[0])",
    "!exit 3\n_exit_code / 4",
    "%%bash\nexit 0",
    "%%bash\nexit 1",
    "%%writefile made.py\nhalf = 0.5",
    "%run made.py\nhalf",
    "%load_ext autoreload\n%autoreload 2\nimport made\nmade.half",
    "%%capture said\nprint(double(3))",
    "assert said.stdout == '6\\n'",
    "timing = %timeit -o -q -n 1 -r 1 double(3)\nassert timing.best < 5",
    "%no_such_magic",
    "%autosave 0",
    "double?",
    "%env HALF=0.5\nfloat(os.environ['HALF'])",
    "%matplotlib inline\n%config InlineBackend.figure_format = 'svg'",
    ">>> 0.5",
    "   0.5",
    "if True:\n    0.5",
    "def (",
    "raise KeyboardInterrupt",
    "raise ExceptionGroup('wrong', [ValueError()])",
    "get_ipython().ast_node_interactivity = 'all'",
    "0.25\n0.5\nraise ValueError",
    "0.25\nprint('wrong', file=sys.stderr, flush=True)",
    "get_ipython().ast_node_interactivity = 'last_expr'",
]
# What numba asks of a function before it will cache it.
CACHEABLE = """\
file = inspect.getfile(double)
assert file.startswith('<ipython-') or os.path.basename(os.path.dirname(file)).startswith('ipykernel_')
from IPython.paths import get_ipython_cache_dir
os.makedirs(os.path.join(get_ipython_cache_dir(), 'numba_cache'), exist_ok=True)
assert inspect.getsource(double)"""


def generated_cells(count, seed=0):
    """Half of them try `triple`, which is wrong."""
    pick = random.Random(seed).choice
    for _ in range(count):
        check = pick(CHECKS).replace("double", pick(["double", "triple"]))
        yield "\n".join(filter(None, [pick(OPENINGS), check, pick(VALUES) + pick(ENDINGS)]))


def test_scores_equal_nbgraders(tmp_path, runner):
    sources = [*WRITTEN_OUT, CACHEABLE, *generated_cells(80)]
    start = [locked("setup", SETUP), function("double", "x", "2 * x"), new_code_cell("7 + 7")]
    tests = [asserts(f"test{number}", 10, source) for number, source in enumerate(sources)]
    course = plain_course(tmp_path / "ours", {"ps1": start + tests})
    answer = "def double(x):\n    return 2 * x\ndef triple(x):\n    return 3 * x"
    submit(course, "ps1", "ada", Generator(course, "ps1").notebook({"double": answer}))
    stock = open_course(shutil.copytree(course.root, tmp_path / "stock"))
    command(stock.root, "nbgrader", "generate_assignment", "ps1")
    command(stock.root, "nbgrader", "autograde", "ps1")

    assert grade(course, "ps1", runner)["ada"].causes == ()
    ours, theirs = (
        [(source, scores["ps1", f"test{number}"][0]) for number, source in enumerate(sources)]
        for scores in (marks(course, "ps1")["ada"], marks(stock, "ps1")["ada"])
    )
    assert ours == theirs
    assert {0, 0.5, 1, 1.5, 2, 10} <= {points for _, points in theirs}
