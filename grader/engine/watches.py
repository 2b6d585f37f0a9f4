"""Decide what a worker should watch in each plain test, to notice if the student has rigged it."""

import ast
import builtins
import re
from contextlib import suppress
from functools import lru_cache

from grader.authoring.master import Master, Role
from grader.authoring.names import calls_in, names_in, needed_for, parse, scope_names
from grader.engine.restore import Restored
from grader.sandbox.jobs import Watch
from grader.submissions.cells import Cell

# As in `x.name = ...`, `setattr(x, "name", ...)` and `patch("x.name")`.
_ATTRIBUTE = re.compile(r"""\.(\w+)\s*=(?!=)|[.'"](\w+)['"]""")
_CHANGES_COMPARING = re.compile(r"__(eq|ne|lt|le|gt|ge|sub)__|\b(mock|approx)\b")
# Watching sets a profile hook and holds on to answers, which such a test would notice.
_NOTICES_WATCHING = re.compile(r"weakref|__del__|getrefcount|[pP]rofile")


def is_own(cell: Cell) -> bool:
    """Whether the student may have written this cell."""
    return not cell.slot or cell.slot.role not in (Role.SETUP, Role.TEST)


def watches(restored: Restored, files: dict[str, bytes]) -> dict[int, Watch]:
    """A `Watch` for each plain test, by its place in the notebook."""
    cells = restored.cells
    tests = {at: s for at, c in enumerate(cells) if (s := c.slot) and s.role is Role.TEST and not s.exercise}
    if not tests:
        return {}
    locked = [slot.source for slot in restored.master.having(Role.SETUP, Role.TEST)]
    protected, allowed, instructors = _instructors_names(restored.master)
    own = [cell.source for cell in cells if cell.kind == "code" and is_own(cell)]
    text = "\n".join(
        [*own, *(data.decode(errors="replace") for n, data in files.items() if n.endswith(".py"))]
    )
    attributes = _attributes(text) - allowed
    suspect = _CHANGES_COMPARING.search(text) and not _NOTICES_WATCHING.search("\n".join(locked))
    found = {}
    theirs: dict[str, str] = {}  # protected names that the student was the last to define, and how
    for at, cell in enumerate(cells):
        if cell.kind == "code" and (defined := names_in(cell.source).binds & protected):
            theirs = {name: how for name, how in theirs.items() if name not in defined}
            theirs |= {
                n: how for n, how in _definitions(cell.source).items() if n in defined and is_own(cell)
            }
        if at in tests:
            copied = {name for name, how in theirs.items() if how in instructors}
            retyped = {
                name for name in copied if theirs[name].startswith(("FunctionDef", "ClassDef", "Assign"))
            }
            calls = frozenset(
                call
                for call in _calls_through_helpers(cell.source, tuple(locked))
                if call.partition(".")[0] in protected - retyped
                if not {f".{name}" for name in call.split(".")[1:]} & allowed
            )
            answers = names_in(cell.source).uses - restored.master.provided if suspect else None
            found[at] = Watch(calls, frozenset(attributes | theirs.keys() - copied), answers)
    return found


def _instructors_names(master: Master) -> tuple[set[str], set[str], set[str]]:
    """The names that students must leave alone, the attributes that they may set, and all our definitions.

    Protected are the builtins, what is imported for students, and the functions of locked cells. What the
    solutions change, a student may change too.
    """
    protected = set(vars(builtins)) - {"print", "input"}
    free, attributes, definitions = set[str](), set[str](), set[str]()
    for slot in (slot for slot in master.slots if slot.kind == "code"):
        names = names_in(slot.solution)
        locked = names.functions if slot.role in (Role.SETUP, Role.TEST) else frozenset()
        protected |= names_in(slot.source).imported | locked
        free |= names.binds - names.imported - locked
        definitions.update(_definitions(slot.source).values())
        if slot.role is Role.ANSWER:
            attributes |= _attributes(slot.solution) | {f".{name}" for name in names.functions}
    return protected - free, attributes, definitions


def _attributes(source: str) -> set[str]:
    return {f".{stored or quoted}" for stored, quoted in _ATTRIBUTE.findall(source)}


@lru_cache(maxsize=512)
def _definitions(source: str) -> dict[str, str]:
    """How a cell defines each of its names, as a text that is the same for a copy."""
    found: dict[str, str] = {}
    for statement in tree.body if (tree := parse(source)) else ():
        if isinstance(statement, ast.ImportFrom):
            found |= {
                alias.asname or alias.name: f"{statement.module} {ast.dump(alias)}"
                for alias in statement.names
            }
        else:
            with suppress(RecursionError):
                found |= dict.fromkeys(scope_names(statement, [])[0], ast.dump(statement))
    return found


@lru_cache(maxsize=512)
def _calls_through_helpers(test: str, locked: tuple[str, ...]) -> frozenset[str]:
    """What a test calls, itself or through the functions of locked cells."""
    needed = needed_for(names_in(test).uses, locked) | names_in(test).binds
    sources = [test, *(each for each in locked if names_in(each).functions & needed)]
    return frozenset(call for each in sources for call in calls_in(each) if call.partition(".")[0] in needed)
