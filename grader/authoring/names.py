"""Which global names a cell defines and uses. The cell is read, never run."""

import ast
import re
import threading
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

MAX_SOURCE = 100_000  # characters; of a longer cell only the `def` lines are read
_DEFINITION = re.compile(r"^(?:def|class)[ \t]+(\w+)", re.M)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_INNER_SCOPES = (*_SCOPES, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_PARSING = threading.Lock()  # `catch_warnings` is not safe in threads


@dataclass(frozen=True)
class Names:
    functions: frozenset[str] = frozenset()  # the functions and classes that it defines
    binds: frozenset[str] = frozenset()  # all that it defines, imports or changes
    uses: frozenset[str] = frozenset()  # what it needs other cells to have defined
    modules: tuple[str, ...] = ()  # that it may import
    imported: frozenset[str] = frozenset()  # the names that its top-level imports bind
    statements: tuple[tuple[frozenset[str], frozenset[str]], ...] = ()  # what each stores, and what it loads


def parse(source: str) -> ast.Module | None:
    """A cell's syntax tree, with its magics turned into Python. None if it is too long or not valid."""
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
    imported: set[str] = set()
    modules: list[str] = []
    statements = []
    for statement in tree.body:
        try:
            stored, loaded = scope_names(statement, modules)
        except RecursionError:
            continue
        # `x = x + 1` needs an earlier x. A loop or a function supplies its own names.
        simple = isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign)
        uses |= loaded - binds - (set() if simple else stored)
        binds |= stored
        statements.append((frozenset(stored), frozenset(loaded)))
        imported |= stored if isinstance(statement, ast.Import | ast.ImportFrom) else set()
        if isinstance(statement, _SCOPES) or (simple and isinstance(statement.value, ast.Lambda)):  # type: ignore[attr-defined]
            functions |= stored
    defined = frozenset(functions)
    return Names(
        defined,
        frozenset(binds),
        frozenset(uses - defined),
        tuple(modules),
        frozenset(imported),
        tuple(statements),
    )


def needed_for(wanted: Iterable[str], sources: Iterable[str]) -> set[str]:
    """The wanted names, and all that their definitions in these cells use, however indirectly."""
    found, statements = set(wanted), [each for source in sources for each in names_in(source).statements]
    while more := {name for stored, loaded in statements if stored & found for name in loaded} - found:
        found |= more
    return found


@lru_cache(maxsize=512)
def calls_in(source: str) -> frozenset[str]:
    """The names that a cell calls, such as `abs` or `np.testing.assert_allclose`."""
    nodes = ast.walk(tree) if (tree := parse(source)) else ()
    called = (ast.unparse(node.func) for node in nodes if isinstance(node, ast.Call))
    return frozenset(name for name in called if name.replace(".", "").isidentifier())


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
