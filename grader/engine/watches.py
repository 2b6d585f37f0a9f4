"""Decide what a worker should watch in each plain test, to notice if the student has rigged it."""

import ast
import builtins
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from grader.authoring.master import Role, Slot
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
    master, code = restored.master, {at: c for at, c in enumerate(restored.cells) if c.kind == "code"}
    if all(slot.exercise for slot in master.having(Role.TEST)):
        return {}
    rules = _rules(master.slots)
    modules = [data.decode(errors="replace") for name, data in files.items() if name.endswith(".py")]
    text = "\n".join([*(cell.source for cell in code.values() if is_own(cell)), *modules])
    attributes = _attributes(text) - rules.attributes
    may_equal_everything = rules.may_watch_answers and _CHANGES_COMPARING.search(text)
    found = {}
    theirs: dict[str, str] = {}  # the protected names that the student was the last to define, and how
    for at, cell in code.items():
        if defined := names_in(cell.source).binds & rules.protected:
            theirs = {name: how for name, how in theirs.items() if name not in defined}
            if is_own(cell):
                theirs |= {name: how for name, how in _definitions(cell.source).items() if name in defined}
        if (slot := cell.slot) and slot.role is Role.TEST and not slot.exercise:
            copied = {name for name, how in theirs.items() if how in rules.definitions}
            # A pasted copy of one of our functions would look like the student's own code.
            pasted = {
                name for name in copied if theirs[name].startswith(("FunctionDef", "ClassDef", "Assign"))
            }
            calls = frozenset(call for call in rules.calls[slot] if call.partition(".")[0] not in pasted)
            answers = names_in(cell.source).uses - master.provided if may_equal_everything else None
            found[at] = Watch(calls, frozenset(attributes | theirs.keys() - copied), answers)
    return found


@dataclass(frozen=True)
class _Rules:
    """What a notebook's students must leave alone. Whatever its solutions change, they may change too."""

    protected: set[str]  # the builtins, what is imported for them, and the functions of locked cells
    attributes: set[str]  # those that they may set, each with its dot
    definitions: set[str]  # the instructor's own, which they may copy
    calls: dict[Slot, list[str]]  # the protected ones that each test makes
    may_watch_answers: bool


@lru_cache(maxsize=16)
def _rules(slots: tuple[Slot, ...]) -> _Rules:
    code = [slot for slot in slots if slot.kind == "code"]
    locked = [slot for slot in code if slot.role in (Role.SETUP, Role.TEST)]
    protected = set(vars(builtins)) - {"print", "input"}
    free, attributes = set[str](), set[str]()
    for slot in code:
        names = names_in(slot.solution)
        functions = names.functions if slot in locked else frozenset()
        protected |= names_in(slot.source).imported | functions
        free |= names.binds - names.imported - functions
        if slot.role is Role.ANSWER:
            attributes |= _attributes(slot.solution) | {f".{name}" for name in names.functions}
    protected -= free
    calls = {
        slot: [
            call
            for call in _calls_through_helpers(slot.source, [each.source for each in locked[:number]])
            if call.partition(".")[0] in protected and attributes.isdisjoint(re.findall(r"\.\w+", call))
        ]
        for number, slot in enumerate(locked)
    }
    definitions = {how for slot in code for how in _definitions(slot.source).values()}
    notices = any(_NOTICES_WATCHING.search(slot.source) for slot in locked)
    return _Rules(protected, attributes, definitions, calls, not notices)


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


def _calls_through_helpers(test: str, locked: list[str]) -> frozenset[str]:
    """What a test calls, itself or through the functions of locked cells."""
    needed = needed_for(names_in(test).uses, locked) | names_in(test).binds
    sources = [test, *(each for each in locked if names_in(each).functions & needed)]
    return frozenset(call for each in sources for call in calls_in(each) if call.partition(".")[0] in needed)
