"""Faults that show in a function's text, without running it."""

import ast
import re
from types import ModuleType
from typing import Any

from mlcourse.tutor.source import Definition
from mlcourse.verdict import Pointer


def leftover_raise(definition: Definition) -> Pointer | None:
    """A bare `return result` does not count as code: the stub may have come with it."""
    body = definition.tree.body
    for at, statement in enumerate(body):
        if isinstance(statement, ast.Raise) and "NotImplementedError" in ast.unparse(statement):
            below = "\n".join(map(ast.unparse, body[at + 1 :]))
            if below and not re.fullmatch(r"return \(?[\w, ]*\)?", below):
                says = "The placeholder is still there, so the code below it never runs:"
                return Pointer(says, (definition.line(statement.lineno),))
    return None


def early_return(definition: Definition) -> Pointer | None:
    for loop in ast.walk(definition.tree):
        if isinstance(loop, ast.For | ast.While) and (last := _certain_return(loop.body)):
            says = "A loop never reaches its second round, because the first always ends in a `return`:"
            return Pointer(says, (definition.line(last.lineno),))
    return None


def _certain_return(block: list[ast.stmt]) -> ast.Return | None:
    for statement in block:
        if isinstance(statement, ast.Return):
            return statement
        if isinstance(statement, ast.If) and all(map(_certain_return, (statement.body, statement.orelse))):
            return _certain_return(statement.orelse)
        if any(isinstance(node, ast.Continue) for node in ast.walk(statement)):
            return None
    return None


def unused_arguments(definition: Definition) -> list[str]:
    used = {node.id for node in ast.walk(definition.tree) if isinstance(node, ast.Name)}
    arguments = definition.tree.args.args[
        : len(definition.tree.args.args) - len(definition.tree.args.defaults)
    ]
    return [each.arg for each in arguments if each.arg not in used and not each.arg.startswith("_")]


def notebook_variable(definition: Definition, outside: dict[str, Any]) -> Pointer | None:
    """A variable of the notebook in a function that ignores one of its arguments."""
    data = {
        name for name, value in outside.items() if not callable(value) and not isinstance(value, ModuleType)
    }
    data -= {name for name in data if name.isupper() and len(name) > 1 or name in ("nan", "inf", "pi")}
    uses = [node for node in ast.walk(definition.tree) if isinstance(node, ast.Name) and node.id in data]
    if not uses or not (unused := unused_arguments(definition)):
        return None
    first = min(uses, key=lambda node: node.lineno)
    says = (
        f"The argument `{unused[0]}` is never used, while `{first.id}` is not an argument: it comes from "
        "elsewhere in the notebook, whatever the function is given. It is used here:"
    )
    return Pointer(says, (definition.line(first.lineno),))
