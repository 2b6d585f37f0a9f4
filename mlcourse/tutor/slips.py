"""The commonest one-token slips. `mlcourse mutate` makes them, and the search for a faulty line undoes them."""

import ast
from collections.abc import Iterator

from mlcourse.tutor.trees import changed

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
_PAIRS = "sum/mean min/max argmin/argmax minimum/maximum any/all sin/cos zeros/ones nansum/nanmean log/log2"
_TWINS = {a: b for pair in _PAIRS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])}


def slips(node: ast.AST) -> Iterator[ast.AST]:
    """The node with another operator, comparison, constant, axis or twin function."""
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (changed(node, op=other()) for other in _OPERATORS.get(type(node.op), []))
    elif isinstance(node, ast.Compare):
        others = _OPERATORS.get(type(node.ops[0]), [])
        yield from (changed(node, ops=[other(), *node.ops[1:]]) for other in others)
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield changed(node, value=not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (changed(node, value=node.value + 1), changed(node, value=node.value - 1))
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield node.value
    elif isinstance(node, ast.Attribute) and node.attr in _TWINS:
        yield changed(node, attr=_TWINS[node.attr])
    elif isinstance(node, ast.Name) and node.id in ("min", "max", "any", "all"):
        yield changed(node, id=_TWINS[node.id])
