"""Faults that show in a function's text, without running it."""

import ast
import re
from types import ModuleType
from typing import Any, TypeGuard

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


def plain_fault(definition: Definition, outside: dict[str, Any]) -> Pointer | None:
    """The first of the faults below. `outside` is what the function names of the notebook."""
    found = (check(definition) for check in (early_return, compared_with_nan, shared_collection))
    return notebook_variable(definition, outside) or next(filter(None, found), None)


def compared_with_nan(definition: Definition) -> Pointer | None:
    for node in ast.walk(definition.tree):
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq):
            sides = map(ast.unparse, (node.left, node.comparators[0]))
            if any(re.fullmatch(r"(\w+\.)?nan|float\('nan'\)", side) for side in sides):
                says = "NaN is not equal to anything, not even to NaN, so this comparison cannot find it:"
                return Pointer(says, (definition.line(node.lineno),))
    return None


def shared_collection(definition: Definition) -> Pointer | None:
    """One list, set, dict or array where the writer meant several, and then changed in place."""
    nodes = list(ast.walk(definition.tree))
    written = {ast.unparse(node.value) for node in nodes if _writes_into(node)}
    for node in nodes:
        if isinstance(node, ast.Assign) and len(node.targets) > 1 and _is_new_collection(node.value):
            if len(written & set(map(ast.unparse, node.targets))) > 1:
                says = "These names all stand for one object, so what is put into one is in the others too:"
                return Pointer(says, (definition.line(node.lineno),))
        elif isinstance(node, ast.arguments):
            for argument, default in zip(node.args[::-1], node.defaults[::-1]):
                if node is definition.tree.args and argument.arg in written and _is_new_collection(default):
                    says = f"The default of `{argument.arg}` is made only once, so it keeps what earlier calls put in:"
                    return Pointer(says, (definition.line(argument.lineno),))
    return None


def _writes_into(node: Any) -> TypeGuard[ast.Subscript | ast.Attribute]:
    if isinstance(node, ast.Subscript):
        return isinstance(node.ctx, ast.Store)
    return isinstance(node, ast.Attribute) and node.attr in ("append", "extend", "add", "update")


def _is_new_collection(node: ast.expr) -> bool:
    return bool(re.match(r"[\[{]|(set|list|dict|np\.(zeros|ones|empty)\w*)\(", ast.unparse(node)))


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
    data = {name for name, value in outside.items() if _is_data(name, value)}
    uses = [node for node in ast.walk(definition.tree) if isinstance(node, ast.Name) and node.id in data]
    if not uses or not (unused := unused_arguments(definition)):
        return None
    first = min(uses, key=lambda node: node.lineno)
    says = (
        f"The argument `{unused[0]}` is never used, while `{first.id}` is not an argument: it comes from "
        "elsewhere in the notebook, whatever the function is given. It is used here:"
    )
    return Pointer(says, (definition.line(first.lineno),))


def _is_data(name: str, value: Any) -> bool:
    """Not a function, a module, or a constant such as `SHAPE`, `pi` or a tiny epsilon."""
    named = name.isupper() and len(name) > 1 or name in ("nan", "inf", "pi")
    tiny = isinstance(value, float) and abs(value) < 1e-6
    return not (callable(value) or isinstance(value, ModuleType) or named or tiny)
