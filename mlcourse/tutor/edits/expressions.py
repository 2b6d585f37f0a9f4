"""Edits that change an expression: another word, order or bracketing."""

import ast
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from typing import Any

from mlcourse.tutor.edits.nodes import (
    Names,
    Option,
    kind_of,
    subject_of,
    variable,
)
from mlcourse.tutor.slips import slips
from mlcourse.tutor.trees import branches, changed, filled, replaced

# Functions that are taken for one another.
FAMILIES = [
    "sum mean nansum nanmean max min cumsum prod count_nonzero size",
    "var std mean median",
    "argmin argmax min max argsort",
    "sort argsort unique",
    "max maximum",
    "min minimum",
    "log log2 log10 log1p exp",
    "sqrt square abs exp",
    "zeros ones eye empty",
    "zeros_like ones_like",
    "dot outer multiply inner",
    "hstack vstack column_stack concatenate",
    "floor ceil round",
    "isnan isfinite",
    "eig eigh",
    "append extend add update",
    "union intersection difference",
    "keys values items",
    "logical_and logical_or",
    "where flatnonzero",
]
BUILTINS = ["len sum max min", "set list sorted tuple", "int float round abs bool", "range enumerate"]
KEYWORDS = {
    "sum mean std var max min argmin argmax nansum nanmean norm any all count_nonzero cumsum sort argsort "
    "concatenate stack append flip": ("axis=0", "axis=1", "keepdims=True", "axis=1, keepdims=True"),
    "var std cov": ("ddof=0", "ddof=1"),
    "cov": ("rowvar=False", "rowvar=False, ddof=0"),
    "sorted sort": ("reverse=True",),
    "svd": ("full_matrices=False",),
    "enumerate": ("start=1",),
    "zeros ones zeros_like ones_like empty_like full full_like array": (
        "dtype=float",
        "dtype=int",
        "dtype=bool",
    ),
}
ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.MatMult)
BITWISE = (ast.BitAnd, ast.BitOr)
COMPARISONS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq)


def other_functions(node: Any) -> Iterator[Option]:
    yield from ((1, new) for new in slips(node))
    field, families = ("attr", FAMILIES) if isinstance(node, ast.Attribute) else ("id", BUILTINS)
    for family in map(str.split, families):
        if (name := getattr(node, field, "")) in family:
            yield from ((2.4, changed(node, **{field: other})) for other in family if other != name)
    if isinstance(node, ast.Name) and node.id in ("max", "min"):
        yield 1.5, filled(f"_np.{node.id}imum")
    elif name and (isinstance(node, ast.Name) or getattr(node.value, "id", "") == "math"):
        yield 2, filled(f"_np.{name}")


def reworded(node: Any, names: Names) -> Iterator[Option]:
    """One word or sign for another."""
    yield from ((1.2, new) for new in slips(node))
    if isinstance(node, ast.BinOp):
        odd = isinstance(node.op, ast.BitXor | ast.FloorDiv)
        others = (
            (*BITWISE, ast.Sub)
            if kind_of(node) in "BS"
            else ARITHMETIC + (ast.FloorDiv,) * (kind_of(node) == "F")
        )
        yield from (
            (1 if odd else 2.4, changed(node, op=op())) for op in others if not isinstance(node.op, op)
        )
    elif isinstance(node, ast.BoolOp):
        yield 1.2, filled("A & B" if isinstance(node.op, ast.And) else "A | B", *node.values[:2])
    elif isinstance(node, ast.Compare) and len(node.ops) == 1:
        yield from ((2, changed(node, ops=[op()])) for op in COMPARISONS if not isinstance(node.ops[0], op))
    elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.Invert):
        yield 2, filled("_np.logical_not(A)", node.operand)
    elif isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield from ((2.2, changed(node, value=value)) for value in {0, 1, 2, -1, 0.5} - {node.value})
        yield from ((2.8, filled(text)) for text in ("_np.inf", "-_np.inf"))
    elif isinstance(node, ast.Name):
        kind = kind_of(node) if node.id in names else "?"
        for name in names.keys() - {node.id}:
            alike = kind == names[name] or "?" in (kind, names[name]) or {kind, names[name]} == {"I", "F"}
            yield (2 if alike else 3.8) + isinstance(node.ctx, ast.Store), changed(node, id=name)
        if kind in "IF" and isinstance(node.ctx, ast.Load):
            yield from ((3.4, filled(text)) for text in "01")
    if kind_of(node) in "IF" and isinstance(
        node, ast.Constant | ast.Name | ast.Call | ast.Subscript | ast.Attribute
    ):
        for name, kind in names.items():
            sizes = {"V": ("len(A)", "A.sum()", "_np.nanmean(A)"), "M": ("len(A)", "A.shape[1]")}
            sizes |= {"B": ("len(A)", "A.sum()"), "L": ("len(A)",), "S": ("len(A)",)}
            yield from ((3.8, partial(filled, text, variable(name))) for text in sizes.get(kind, ()))
    if not isinstance(node, ast.Name | ast.Slice) and kind_of(node) != "?":
        yield from ((3.6, variable(name)) for name, kind in names.items() if kind == kind_of(node))


def rearranged(node: Any, names: Names) -> Iterator[Option]:
    """The same parts in another order or other brackets, or with one left out."""
    if isinstance(node, ast.BinOp):
        left, right = node.left, node.right
        if not isinstance(node.op, (ast.Add, ast.Mult, *BITWISE)):
            yield 1.6, changed(node, left=right, right=left)
        yield from ((2.2, left), (2.2, right))
        if isinstance(left, ast.BinOp):
            yield 2, changed(left, right=changed(node, left=left.right))
        if isinstance(right, ast.BinOp):
            yield 2, changed(right, left=changed(node, right=right.left))
        if isinstance(left, ast.UnaryOp):
            yield 2, changed(left, operand=changed(node, left=left.operand))
        if isinstance(left, ast.Call) and (inner := subject_of(left)):
            yield 2, replaced(left, inner[0], changed(node, left=inner[1]))
        if isinstance(node.op, ast.Mult | ast.MatMult):
            yield from ((2.4, filled(text, left, right)) for text in ("_np.outer(A, B)", "A @ B", "B @ A"))
    elif isinstance(node, ast.BoolOp):
        yield from ((2.2, value) for value in node.values)
    elif isinstance(node, ast.IfExp):
        yield from ((2, changed(node, body=node.orelse, orelse=node.body)), (2.4, node.body))
    elif isinstance(node, ast.Compare) and len(node.ops) == 2 and isinstance(node.comparators[0], ast.BinOp):
        middle, last = node.comparators  # `a == 1 & b == 0`
        first = changed(node, ops=node.ops[:1], comparators=[node.comparators[0].left])
        second = changed(node, left=node.comparators[0].right, ops=node.ops[1:], comparators=[last])
        yield 1, changed(middle, left=first, right=second)
    elif isinstance(node, ast.Tuple | ast.List):
        yield from ((1.6, changed(node, elts=elts)) for elts in _swaps(node.elts))
    elif isinstance(node, ast.Attribute):
        yield from ((2.4, node.value), (2.4, filled("A()", node)))
    elif isinstance(node, ast.Call):
        yield from _calls(node, names)
    elif isinstance(node, ast.Subscript):
        yield 2.2, changed(node.value, ctx=node.ctx) if hasattr(node.value, "ctx") else node.value
        if not isinstance(node.slice, ast.Tuple):
            yield 2, changed(node, slice=filled("A[:, B]", node, node.slice).slice)
    elif isinstance(node, ast.Slice):
        bound: Any = node.lower or node.upper
        for text in ("A[:B]", "A[B:]", "A[-B:]", "A[:-B]") if bound else ():
            yield 2, filled(text, bound, bound).slice
        yield from ((2.2, changed(node, **{part: None})) for part in node._fields if getattr(node, part))
    if isinstance(node, ast.BinOp | ast.Call | ast.Tuple | ast.Compare):
        yield from _exchanges(node, names)


def _swaps(items: list[Any]) -> Iterator[list[Any]]:
    for i, j in combinations(range(min(len(items), 7)), 2):
        yield [items[{i: j, j: i}.get(at, at)] for at in range(len(items))]


def _calls(node: ast.Call, names: Names) -> Iterator[Option]:
    name = getattr(node.func, "attr", getattr(node.func, "id", ""))
    yield from ((2, changed(node, args=args)) for args in _swaps(node.args))
    if subject := subject_of(node):
        path, inner = subject
        yield 2.2, inner
        if isinstance(inner, ast.BinOp):
            yield 2, changed(inner, left=replaced(node, path, inner.left))
        if isinstance(inner, ast.Call) and (innermost := subject_of(inner)):
            yield 2.4, replaced(inner, innermost[0], replaced(node, path, innermost[1]))
        if name in ("abs", "sqrt", "norm"):
            yield 2.4, filled("A ** 2", inner)
    for field in ("args", "keywords"):
        items = getattr(node, field)
        yield from ((2.4, changed(node, **{field: items[:at] + items[at + 1 :]})) for at in range(len(items)))
    given = [text for functions, texts in KEYWORDS.items() if name in functions.split() for text in texts]
    given += [f"minlength={each}" for each in names if name == "bincount"]
    for text in given:
        added = filled(f"f({text})").keywords
        kept = [each for each in node.keywords if each.arg not in {new.arg for new in added}]
        yield 2, changed(node, keywords=kept + added)
    if name == "range":
        yield 2.4, changed(node, args=[filled("1"), *node.args])
    if name in ("max", "min") and len(node.args) == 2:
        yield 1.5, filled(f"_np.{name}imum(A, B)", *node.args)
    if not node.args:
        yield 2, node.func
    elif kind_of(node) == "?":
        yield from ((2, filled(text, node.func, node.args[0])) for text in ("A[B]", "A * B"))
        yield 2, changed(node, args=[changed(filled("()"), elts=node.args)])


def _exchanges(node: Any, names: Names) -> Iterator[Option]:
    """Two variables in each other's places, or one that is the wrong one wherever this expression has it."""
    found = [(path, each) for path, each in branches(node) if isinstance(each, ast.Name)]
    used = [each.id for _, each in found if each.id in names or kind_of(each) not in ("module", "O", "?")]

    def renamed(renaming: dict[str, str]) -> ast.AST:
        tree = node
        for path, each in found:
            tree = replaced(tree, path, changed(each, id=renaming[each.id])) if each.id in renaming else tree
        return tree

    for a, b in combinations(dict.fromkeys(used), 2):
        if names.get(a) == names.get(b) and len(used) < 8:
            yield 2.8, partial(renamed, {a: b, b: a})
    for old in {name for name in used if used.count(name) > 1}:
        alike = (name for name in names if name != old and names.get(old, names[name]) == names[name])
        yield from ((3, partial(renamed, {old: name})) for name in alike)
