"""Which global names a cell defines and uses. The cell is read, never run."""

import ast
import re
import threading
import warnings
from dataclasses import dataclass
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

MAX_SOURCE = 100_000  # characters; of a longer cell only the `def` lines are read
_DEFINITION = re.compile(r"^(?:def|class)[ \t]+(\w+)", re.M)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_INNER_SCOPES = (*_SCOPES, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_PARSING = threading.Lock()  # neither Python 3.11's parser nor `catch_warnings` is safe in threads


@dataclass(frozen=True)
class Names:
    functions: frozenset[str] = frozenset()  # and classes
    binds: frozenset[str] = frozenset()  # all that it defines or changes, functions included
    uses: frozenset[str] = frozenset()  # and must find defined
    modules: tuple[str, ...] = ()  # that it may import


def parse(source: str) -> ast.Module | None:
    if len(source) > MAX_SOURCE:
        return None
    with _PARSING, warnings.catch_warnings(action="ignore"):
        try:
            try:
                return ast.parse(source)
            except SyntaxError:
                return ast.parse(TransformerManager().transform_cell(source))
        except Exception:  # whatever it is, running the cell will name it
            return None


@lru_cache(maxsize=512)
def names_in(source: str) -> Names:
    if (tree := parse(source)) is None:
        defined = frozenset(_DEFINITION.findall(source))
        return Names(defined, defined)
    functions: set[str] = set()
    binds: set[str] = set()
    uses: set[str] = set()
    modules: list[str] = []
    for statement in tree.body:
        try:
            stored, loaded = scope_names(statement, modules)
        except RecursionError:
            continue
        # `x = x + 1` needs an earlier x. A loop or a function supplies its own names.
        simple = isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
        uses |= loaded - binds - (set() if simple else stored)
        binds |= stored
        if isinstance(statement, _SCOPES) or (simple and isinstance(statement.value, ast.Lambda)):  # type: ignore[attr-defined]
            functions |= stored
    return Names(frozenset(functions), frozenset(binds), frozenset(uses - functions), tuple(modules))


def scope_names(top: ast.AST, modules: list[str]) -> tuple[set[str], set[str]]:
    """The names that a node stores in the scope around it, and those that it loads from there."""
    stored: set[str] = set()
    loaded: set[str] = set()
    changed: set[str] = set()
    own_scope = isinstance(top, _INNER_SCOPES)
    waiting = list(ast.iter_child_nodes(top)) if own_scope else [top]
    while waiting:
        match node := waiting.pop():
            case ast.Name():
                (loaded if isinstance(node.ctx, ast.Load) else stored).add(node.id)
                continue
            case ast.Constant():
                continue
            case ast.arg():
                stored.add(node.arg)
            case ast.Import():
                stored.update(alias.asname or alias.name.partition(".")[0] for alias in node.names)
                modules += [alias.name for alias in node.names]
            case ast.ImportFrom():
                stored.update(alias.asname or alias.name for alias in node.names)
                modules += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
            case ast.AugAssign(target=ast.Name(id=name)):
                loaded.add(name)
            case ast.Subscript(ast.Name(name), _, ast.Store()) | ast.Attribute(
                ast.Name(name), _, ast.Store()
            ):
                changed.add(name)
            case _ if isinstance(node, _INNER_SCOPES):
                inner_stored, inner_loaded = scope_names(node, modules)
                stored |= inner_stored
                loaded |= inner_loaded
                continue
        waiting += ast.iter_child_nodes(node)
    if own_scope:
        return {top.name} if isinstance(top, _SCOPES) else set(), loaded - stored
    return stored | changed, loaded


def new_definitions(source: str, taken: frozenset[str]) -> str:
    """The imports and definitions in `source` that bind a name which is not taken."""
    tree = parse(source)
    kept = [
        ast.unparse(statement)
        for statement in (tree.body if tree else [])
        if isinstance(statement, (*_SCOPES, ast.Import, ast.ImportFrom))
        and not scope_names(statement, [])[0] <= taken
        and "*" not in scope_names(statement, [])[0]
    ]
    return "\n".join(kept)
