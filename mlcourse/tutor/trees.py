"""Change a syntax tree without touching it: an edited tree shares all but one branch with the original."""

import ast
from collections.abc import Iterator
from functools import cache
from typing import Any

Path = tuple[str | int, ...]  # the fields and positions that lead to a node

_UNRUN = {"annotation", "returns", "decorator_list", "ctx", "op", "ops", "pattern"}


def changed(node: Any, **fields: Any) -> Any:
    twin = ast.AST.__new__(type(node))
    vars(twin).update(vars(node), **fields)
    return twin


def replaced(tree: Any, path: Path, new: Any) -> Any:
    if not path:
        return new
    step, rest = path[0], path[1:]
    if isinstance(step, int):
        return [*tree[:step], replaced(tree[step], rest, new), *tree[step + 1 :]]
    return changed(tree, **{step: replaced(getattr(tree, step), rest, new)})


def branches(tree: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Every node and every list of nodes, outermost first. Annotations and f-strings are left out."""
    yield path, tree
    if isinstance(tree, list):
        parts: Any = enumerate(tree)
    else:
        parts = () if isinstance(tree, ast.JoinedStr) else ast.iter_fields(tree)
    for step, part in parts:
        if step not in _UNRUN and (isinstance(part, ast.AST) or isinstance(part, list) and part):
            yield from branches(part, (*path, step))


def filled(template: str, *parts: ast.expr) -> Any:
    """The expression `template`, with `parts` in place of the names A, B, C and D."""
    tree, holes = _parsed(template)
    for path, number in holes:
        tree = replaced(tree, path, parts[number])
    return tree


@cache
def _parsed(template: str) -> tuple[ast.expr, list[tuple[Path, int]]]:
    tree = ast.parse(template, mode="eval").body
    names = [(path, node.id) for path, node in branches(tree) if isinstance(node, ast.Name)]
    return tree, [(path, "ABCD".index(name)) for path, name in names if name in tuple("ABCD")]
