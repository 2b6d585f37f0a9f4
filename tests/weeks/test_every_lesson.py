"""Every lesson's cells can be read in a small window, and run again at any time."""

import ast
import copy
import symtable

import matplotlib.pyplot as plt
import pytest
from support.lessons import COURSE, WEEKS, lesson, solved

from grader.authoring.notebooks import week_notebooks

DOCSTRING_WIDTH = 72  # tests/browser/test_student.py shows that this fits a window 1024 pixels wide


def code_of(week):
    return [cell.source for cell in lesson(week).cells if cell.cell_type == "code"]


@pytest.mark.parametrize("week", WEEKS)
def test_docstrings_fit_a_small_window(week):
    for source in code_of(week):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.FunctionDef) and ast.get_docstring(node):
                lines = source.splitlines()[node.body[0].lineno - 1 : node.body[0].end_lineno]
                assert [line for line in lines if len(line) > DOCSTRING_WIDTH] == []


def table_of(statements):
    return symtable.symtable("\n".join(map(ast.unparse, statements)), "<cell>", "exec")


def binds(statements):
    return {s.get_name() for s in table_of(statements).get_symbols() if s.is_assigned() or s.is_imported()}


def reads(table):
    own = {s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global()}
    return own.union(*map(reads, table.get_children()))


def risks_of_running_again(sources):
    """Names that a cell takes from another, and that may be missing or changed when it is run again."""
    cells = [ast.parse(source).body for source in sources]
    bound = [binds(cell) for cell in cells]
    certain = [binds([each for each in cell if not isinstance(each, ast.If)]) for cell in cells]
    deleted = {
        node.id
        for cell in cells
        for node in ast.walk(ast.Module(cell, []))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Del)
    }
    functions = {each.name: each for cell in cells for each in cell if isinstance(each, ast.FunctionDef)}
    for number, cell in enumerate(cells):
        needed = reads(table_of(cell)) - bound[number]
        while more := reads(table_of([functions[name] for name in needed & functions.keys()])) - needed:
            needed |= more
        for name in sorted(needed):
            makers = [at for at, names in enumerate(bound) if name in names]
            if len(makers) > 1 or (makers and name in deleted):
                yield f"{name} is rebound or deleted"
            elif makers and name not in certain[makers[0]]:
                yield f"{name} is made only once some exercises pass"


@pytest.mark.parametrize("week", WEEKS)
def test_no_cell_needs_a_name_that_may_be_missing_or_changed(week):
    assert list(risks_of_running_again(code_of(week))) == []


@pytest.mark.parametrize(
    "sources",
    [
        ["if ready: a = 1", "print(a)"],
        ["a = 1", "print(a)", "for a in range(3): pass"],
        ["a = 1\ndel a", "print(a)"],
        ["a = 1\ndef f(): return a", "f()", "a = 2"],
    ],
)
def test_each_kind_of_risk_is_found(sources):
    assert [risk.split()[0] for risk in risks_of_running_again(sources)] == ["a"]


def test_the_mosaic_is_made_when_only_its_own_cell_is_run_again():
    week = lesson("week04")
    _, blank = week_notebooks(copy.deepcopy(week), dict.fromkeys(week.answers(), 1), COURSE.config)
    given = [
        c.source
        for c in blank.cells
        if c.cell_type == "code" and not c.source.startswith(("check", "explore"))
    ]
    (mosaic,) = [source for source in given if "mosaic =" in source]
    plt.switch_backend("agg")
    namespace = {"__name__": "__main__"}
    for source in [*given, *week.answers().values(), mosaic]:
        exec(source, namespace)
    plt.close("all")
    assert namespace["mosaic"] == pytest.approx(solved("week04").mosaic)
