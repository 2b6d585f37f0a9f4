"""The small edits that may mend a function. Each has a cost: the likelier the slip, the lower."""

import ast
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from mlcourse.tutor.edits.additions import CHEAPEST_ADDITION, additions
from mlcourse.tutor.edits.expressions import other_functions, rearranged, reworded
from mlcourse.tutor.edits.nodes import Edit, Names, Option, is_condition, kind_of
from mlcourse.tutor.edits.statements import moved_about, restated
from mlcourse.tutor.trees import Path, branches, filled


def edits(trees: dict[str, ast.FunctionDef], variables: dict[str, Names], again: str) -> Iterator[Edit]:
    """For the functions that `variables` has, cheapest first. Most are not made until they are needed.

    `again` is a step that has been added once. What is left out on one line is often left out on the next.
    """
    found = [edit for name, names in variables.items() for edit in _changes(trees[name], names)]
    found.sort(key=attrgetter("cost"))
    yield from (edit for edit in found if edit.cost < CHEAPEST_ADDITION)
    found = [edit for edit in found if edit.cost >= CHEAPEST_ADDITION]
    found += [edit for name, names in variables.items() for edit in additions(trees[name], names)]
    found = (
        [edit._replace(cost=edit.cost - 1.5) if edit.step == again else edit for edit in found]
        if again
        else found
    )
    yield from sorted(found, key=attrgetter("cost"))


def _changes(tree: ast.FunctionDef, names: Names) -> Iterator[Edit]:
    parts = list(branches(tree.body, ("body",)))
    read = {node.id for _, node in parts if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    idle = names.keys() - read  # an edit that uses a variable which nothing uses is likelier
    for path, node in parts:
        if isinstance(node, list) and isinstance(node[0], ast.stmt):
            yield from (Edit(cost, place, path, new) for cost, place, new in moved_about(node))
        elif place := getattr(node, "place", None):
            for cost, new in _options(node, path, names):
                uses_idle = isinstance(new, ast.Name) and idle & {new.id, getattr(node, "id", "")}
                yield Edit(cost - bool(uses_idle), place, path, new)


def _options(node: Any, path: Path, names: Names) -> Iterator[Option]:
    if isinstance(node, ast.stmt):
        yield from restated(node, names)
    elif isinstance(getattr(node, "ctx", None), ast.Store):
        yield from reworded(node, names) if isinstance(node, ast.Name) else rearranged(node, names)
    elif path[-1] == "func":
        yield from other_functions(node)
    elif kind_of(node) != "module":
        yield from reworded(node, names)
        yield from rearranged(node, names)
        if is_condition(path):
            yield 2, filled("not A", node)
