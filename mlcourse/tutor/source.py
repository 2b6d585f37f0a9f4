"""Find the text of a student's function, and what else of the notebook it uses."""

import ast
import dis
import inspect
import linecache
import warnings
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from types import CodeType, FunctionType
from typing import Any

from mlcourse.verdict import Line


@dataclass(frozen=True)
class Definition:
    name: str
    tree: ast.FunctionDef
    cell: list[str]  # the lines of the cell that it is in

    def line(self, number: int) -> Line:
        return Line(self.name, number, self.cell[number - 1].strip())


def definition_of(name: str, function: Any) -> Definition | None:
    """A function as a plain `def`, without decorators. None if Python has not kept its text."""
    if not isinstance(function := inspect.unwrap(function), FunctionType):
        return None
    code = function.__code__
    cell = linecache.getlines(code.co_filename)
    with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        for node in ast.walk(ast.parse("".join(cell))):
            if isinstance(node, ast.Lambda) and (code.co_name, code.co_firstlineno) == (
                "<lambda>",
                node.lineno,
            ):
                tree: Any = ast.parse(f"def {name}(): pass").body[0]
                tree.args, tree.body = node.args, [ast.copy_location(ast.Return(node.body), node.body)]
                return Definition(name, ast.copy_location(tree, node), cell)
            if isinstance(node, ast.FunctionDef) and (node.name, _first_line(node)) == (
                code.co_name,
                code.co_firstlineno,
            ):
                node.name, node.decorator_list = name, []
                return Definition(name, node, cell)
    return None


def _first_line(node: ast.FunctionDef) -> int:
    return node.decorator_list[0].lineno if node.decorator_list else node.lineno


def outside_names(function: Any) -> dict[str, Any]:
    """The notebook's variables and functions that a function names, with their values."""
    if not isinstance(function := inspect.unwrap(function), FunctionType):
        return {}
    scope = function.__globals__
    found = {name: scope[name] for name in _global_names(function.__code__) if name in scope}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        with suppress(ValueError):  # it has no value yet
            found[name] = cell.cell_contents
    return found


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _global_names(inner)


def is_beside(value: Any, function: Any) -> bool:
    """Whether `value` is a function of the same notebook."""
    if not callable(value) or not isinstance(value := inspect.unwrap(value), FunctionType):
        return False
    return value.__globals__ is getattr(inspect.unwrap(function), "__globals__", None)


def reach(function: Any, stop_at: Collection[str] = ()) -> dict[str, Any]:
    """All that a function names, and that its helpers name in turn, but for the helpers in `stop_at`."""
    found: dict[str, Any] = {}
    waiting = [function]
    while waiting:
        for name, value in outside_names(waiting.pop()).items():
            if name not in found and name not in stop_at and is_beside(value, function):
                waiting.append(value)
            found.setdefault(name, value)
    return found
