"""What edits are made of.

A node that the student wrote has a `place`, which is its function and line, and only such nodes are edited.
If it has run, it `holds` a kind of value. In an edit, `_np` is NumPy, whatever the student calls it.
"""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from mlcourse.tutor.trees import Path, filled, replaced

Place = tuple[str, int]
Option = tuple[float, Any]  # a cost, and the new node or a function that makes it
Names = dict[str, str]  # a function's variables, with their kinds


class Edit(NamedTuple):
    cost: float
    place: Place
    path: Path
    new: Any

    @property
    def step(self) -> str:
        """The template that it fills, if any."""
        return self.new.args[0] if isinstance(self.new, partial) and self.new.func is filled else ""

    def applied(self, tree: ast.FunctionDef) -> ast.FunctionDef:
        return replaced(tree, self.path, self.new() if callable(self.new) else self.new)


def kind_of(node: Any) -> str:
    """Integer, Float, Truth, Vector, Matrix, Boolean array, Set, List, Dict, Other, "module", or "?"."""
    return getattr(node, "holds", "?")


def variable(name: str) -> ast.expr:
    return ast.Name(name, ast.Load(), lineno=1, col_offset=0)


def statement(kind: Callable[..., ast.stmt], like: Any, **fields: Any) -> Any:
    return kind(**fields, lineno=like.lineno, col_offset=0)


def subject_of(call: ast.Call) -> tuple[Path, ast.expr] | None:
    """The `x` of `np.sum(x)` or of `x.sum()`, and where it is."""
    if isinstance(call.func, ast.Attribute) and kind_of(call.func.value) != "module":
        return ("func", "value"), call.func.value
    return (("args", 0), call.args[0]) if call.args else None


def is_condition(path: Path) -> bool:
    return path[-1] == "test" or path[-2] == "ifs"


def is_text(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
