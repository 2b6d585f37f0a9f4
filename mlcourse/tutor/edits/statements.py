"""Edits that change what a statement does, or where it stands."""

import ast
from collections.abc import Iterator
from typing import Any

from mlcourse.tutor.edits.nodes import (
    Names,
    Option,
    Place,
    is_text,
    kind_of,
    statement,
    subject_of,
    variable,
)
from mlcourse.tutor.slips import slips
from mlcourse.tutor.trees import changed, filled


def restated(node: Any, names: Names) -> Iterator[Option]:
    if isinstance(node, ast.AugAssign):
        yield from ((1.2, new) for new in slips(node))
        yield 1.6, statement(ast.Assign, node, targets=[node.target], value=node.value)
        fresh = changed(filled("A + B", _loaded(node.target), node.value), op=node.op)
        yield 1.6, statement(ast.Assign, node, targets=[node.target], value=fresh)
        if isinstance(node.target, ast.Subscript) and isinstance(node.op, ast.Add):
            each = filled("_np.add.at(A, B, C)", node.target.value, node.target.slice, node.value)
            yield 2, statement(ast.Expr, node, value=each)
    elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name | ast.Subscript):
        for op in (ast.Add, ast.Sub, ast.Mult, ast.BitOr):
            yield (
                1.6 if op is ast.Add else 2.6,
                statement(ast.AugAssign, node, target=target, op=op(), value=node.value),
            )
        if isinstance(node.value, ast.Call) and kind_of(node.value) == "O":  # as in `a = a.sort()`
            yield 1.6, statement(ast.Expr, node, value=node.value)
            if subject := subject_of(node.value):
                yield 1.8, changed(node, value=filled("sorted(A)", subject[1]))
    elif isinstance(node, ast.Expr) and not isinstance(value := node.value, ast.Constant):
        printed = (
            value.args[-1:]
            if isinstance(value, ast.Call) and getattr(value.func, "id", "") == "print"
            else []
        )
        yield 1.2, statement(ast.Return, node, value=(printed or [value])[0])
        if isinstance(value, ast.Compare) and hasattr(value.left, "ctx"):
            target = changed(value.left, ctx=ast.Store())
            yield 1, statement(ast.Assign, node, targets=[target], value=value.comparators[0])
        for name in dict.fromkeys(
            each.id for each in ast.walk(value) if isinstance(each, ast.Name) and each.id in names
        ):
            yield (
                2,
                statement(ast.Assign, node, targets=[changed(variable(name), ctx=ast.Store())], value=value),
            )
    elif isinstance(node, ast.Break | ast.Continue | ast.Return):
        yield from (
            (2, statement(kind, node)) for kind in (ast.Break, ast.Continue) if not isinstance(node, kind)
        )
    elif isinstance(node, ast.If) and not node.orelse:
        yield (
            2.4,
            statement(ast.While, node, test=filled("_round() and A", node.test), body=node.body, orelse=[]),
        )


def _loaded(target: Any) -> Any:
    return changed(target, ctx=ast.Load())


def moved_about(block: list[Any]) -> Iterator[tuple[float, Place, list[Any]]]:
    """Statements left out, indented, moved or made simultaneous."""
    nothing = [statement(ast.Pass, block[0])]
    for at, node in enumerate(block):
        before, after = block[:at], block[at + 1 :]
        if not (place := getattr(node, "place", None)) or is_text(node):
            continue
        yield 2.4, place, before + after or nothing
        if not after and isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            yield 2.4, place, [*block, statement(ast.Return, node, value=_loaded(node.targets[0]))]
        if after and (below := getattr(following := after[0], "place", None)):
            yield 3, place, [*before, following, node, *after[1:]]
            if isinstance(node, ast.Assign) and isinstance(following, ast.Assign):
                targets = changed(filled("A, B", node.targets[0], following.targets[0]), ctx=ast.Store())
                both = changed(node, targets=[targets], value=filled("A, B", node.value, following.value))
                yield 2, below, [*before, both, *after[1:]]
        for later, loop in enumerate(after):
            if isinstance(loop, ast.For | ast.While) and isinstance(node, ast.Assign):
                yield (
                    2.2,
                    place,
                    [
                        *before,
                        node,
                        *after[:later],
                        changed(loop, body=[node, *loop.body]),
                        *after[later + 1 :],
                    ],
                )
        if not isinstance(node, ast.For | ast.While | ast.If):
            continue
        if isinstance(node, ast.If):
            yield 2.4, place, before + node.body + after
            if node.orelse and (below := getattr(node.orelse[0], "place", None)):
                yield 2.2, below, [*before, changed(node, orelse=[]), *node.orelse, *after]
            if after and isinstance(after[0], ast.If) and not node.orelse:
                yield (
                    2,
                    getattr(after[0], "place", place),
                    [*before, changed(node, orelse=after[:1]), *after[1:]],
                )
        if after and hasattr(after[0], "place"):
            yield 2, after[0].place, [*before, changed(node, body=[*node.body, after[0]]), *after[1:]]
        for inner, moved in enumerate(node.body):
            if hasattr(moved, "place"):
                rest = node.body[:inner] + node.body[inner + 1 :] or nothing
                yield 2.4, moved.place, [*before, moved, changed(node, body=rest), *after]
                rest = node.body[:inner] or nothing
                yield 2, moved.place, [*before, changed(node, body=rest), *node.body[inner:], *after]
