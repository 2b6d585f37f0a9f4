"""Edits that add what was left out: a step, a term, a factor, an index, a guard or an update."""

import ast
from collections.abc import Iterator
from functools import partial
from typing import Any

from mlcourse.tutor.edits.nodes import (
    Edit,
    Names,
    Option,
    is_condition,
    is_text,
    kind_of,
    statement,
    variable,
)
from mlcourse.tutor.trees import Path, branches, changed, filled

CHEAPEST_ADDITION = 2.6
# A step that was left out: its cost, the kinds of value that it applies to, and the step.
STEPS = [
    (2.6, "IFVM", ("-A", "2 * A", "A / 2", "A ** 2", "A + 1", "A - 1", "1 - A", "_np.sqrt(A)")),
    (2.6, "MB", ("A.T",)),
    (2.6, "VMBL", ("A[::-1]",)),
    (2.6, "VMBLSD", ("A.copy()",)),
    (2.6, "VMB", ("A.astype(float)", "A[:, None]")),
    (2.6, "BT", ("_np.logical_not(A)",)),
    (3.2, "IFVM", ("abs(A)", "1 / A", "_np.exp(A)", "_np.log(A)", "A + 2", "A > 0", "_np.maximum(A, 0)")),
    (3.0, "IFVM", ("A + (A == 0)",)),
    (3.4, "FVM", ("_np.nan_to_num(A, posinf=0, neginf=0)", "_np.asarray(A).astype(int)[()]")),
    (3.2, "VMBL", ("_np.sum(A)", "_np.mean(A)", "len(A)", "A[1:]", "A[:-1]", "A[0]", "A[-1]")),
    (3.2, "VLSD", ("set(A)", "sorted(A)", "list(A)", "sorted(set(A))", "len(set(A))")),
    (3.2, "LM", ("_np.array(A)",)),
    (3.4, "MB", ("A.sum(0)", "A.sum(1)", "A[:, ::-1]", "A - A.mean(0)", "_np.maximum(A, A.T)", "A.ravel()")),
    (3.6, "M", ("A.toarray()", "_np.diag(A)", "A[:, 1:]", "A / _length(A)")),
    (3.6, "V", ("_np.diag(A)", "A - _np.nanmean(A)", "A / A.sum()", "A / _length(A)", "_np.cumsum(A)")),
    (3.6, "VB", ("_np.flatnonzero(A)", "A.any()", "A.all()", "A.astype(bool)")),
    (3.6, "VL", ("_np.array([0, *A])", "_np.array([*A, 0])", "_np.array([-_np.inf, *A])")),
    (3.6, "VL", ("_np.array([_np.inf, *A])", "_np.array([*A, _np.inf])")),
    (3.8, "IS", ("[A]",)),
    (3.8, "I", ("{A}", "range(A)")),
    (3.8, "VL", ("range(len(A))",)),
    (3.8, "O", ("A.split()", "A()")),
    (3.8, "D", ("A.items()", "A.values()")),
    (4.2, "FVM", ("_np.clip(A, 0.5, 5)", "A * (1 - A)", "A / 4", "4 * A")),
]
# A term, factor or index that was left out: its cost, the kinds of A and of the variable B, and the step.
TERMS = [
    (3.2, "IFVM", "VMBL", ("A / len(B)",)),
    (3.6, "IFVM", "VMBL", ("A * len(B)",)),
    (3.6, "IFVM", "IFVMB", ("A * B", "A / B", "A + B", "A - B")),
    (4.4, "IFVM", "VMB", ("A / B.sum()", "A - _np.nanmean(B, 0)", "A / _length(B)")),
    (4.4, "VMBLD", "IVB", ("A[B]",)),
    (4.4, "VML", "I", ("A[:B]",)),
    (4.8, "MB", "IVB", ("A[:, B]",)),
    (4.4, "BS", "BS", ("A & B", "A | B")),
    (4.4, "S", "S", ("A - B",)),
    (4.4, "S", "I", ("A | {B}",)),
    (4.8, "B", "VM", ("A & (B > 0)", "A & ~_np.isnan(B)")),
    (4.8, "VM", "VM", ("A @ B",)),
    (4.8, "I", "VMLS", ("min(A, len(B))",)),
]


def additions(tree: ast.FunctionDef, names: Names) -> Iterator[Edit]:
    tests = list(_tests(names))
    for path, node in branches(tree.body, ("body",)):
        if (place := getattr(node, "place", None)) and path[-1] != "func":
            # A step on a variable is better put where the variable is made.
            extra = 0.7 if isinstance(node, ast.Name) else 0 if path[-1] == "value" else 0.3
            yield from (Edit(cost + extra, place, path, new) for cost, new in _extended(node, names))
            yield from (Edit(cost, place, path, new) for cost, new in _guarded(node, path, tests))
            yield from (Edit(cost, place, path, new) for cost, new in _updated(node, names))


def _extended(node: Any, names: Names) -> Iterator[Option]:
    if (kind := kind_of(node)) == "?" or isinstance(node, ast.Constant):
        return
    for cost, kinds, templates in STEPS:
        if kind in kinds:
            yield from ((cost, partial(filled, text, node)) for text in templates)
    for cost, kinds, others, templates in TERMS:
        if kind in kinds:
            for name in (variable(name) for name in names if names[name] in others):
                yield from ((cost, partial(filled, text, node, name)) for text in templates)


def _updated(node: Any, names: Names) -> Iterator[Option]:
    """An `if` or a `while` whose body never updates what its condition looks at."""
    if not isinstance(node, ast.If | ast.While):
        return
    tested = dict.fromkeys(
        each.id for each in ast.walk(node.test) if isinstance(each, ast.Name) and each.id in names
    )
    for name in tested:
        updates = [f"{name} = {other}" for other in tested if other != name]
        updates += [f"{name} += 1"] * (names[name] == "I")
        updates += [f"{name}.add({other})" for other in tested if (names[name], names[other]) == ("S", "I")]
        yield from ((3, changed(node, body=node.body + ast.parse(text).body)) for text in updates)


def _tests(names: Names) -> Iterator[ast.expr]:
    """Conditions that an `if` may lack."""
    for name, kind in names.items():
        texts = {
            "I": ("A > 0", "A > 1"),
            "F": ("A > 0", "A == A"),
            "T": ("A",),
            "B": ("A.any()",),
            "V": ("A.any()",),
        }
        yield from (filled(text, variable(name)) for text in texts.get(kind, ("len(A)",) * (kind in "MLS")))
    for a, b in ((a, b) for a in names for b in names if a != b and names[a] in "IO"):
        texts = {"I": ("A != B", "A < B"), "V": ("B[A] > 0", "B[A] == B[A]"), "B": ("not B[A]",)}
        for text in texts.get(names[b], ("A not in B", "A in B") * (names[b] in "LSD")):
            yield filled(text, variable(a), variable(b))


def _guarded(node: Any, path: Path, tests: list[ast.expr]) -> Iterator[Option]:
    for test in tests:
        if is_condition(path):
            yield from ((4, partial(filled, text, node, test)) for text in ("A and B", "A or not B"))
        elif isinstance(node, ast.Assign | ast.AugAssign | ast.Expr) and not is_text(node):
            yield 4.6, statement(ast.If, node, test=test, body=[node], orelse=[])
        elif isinstance(node, ast.Return) and node.value:
            yield 4.4, changed(node, value=filled("A if B else 0", node.value, test))
