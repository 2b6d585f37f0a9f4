"""From a restored notebook to the steps that a worker takes."""

from dataclasses import replace

from grader.authoring.master import Role
from grader.authoring.names import names_in
from grader.engine.assignment import Assignment
from grader.sandbox.jobs import CallFunction, RunCell, Step
from grader.submissions.submission import Cell


def plan(cells: list[Cell], assignment: Assignment) -> tuple[Step, ...]:
    """The hidden cases come last, when everything that a student gets back has left the worker."""
    skipped = _unused_demos(cells)
    steps: list[Step] = []
    hidden: list[Step] = []
    reach: dict[str, frozenset[str]] = {}  # for each of the student's functions, those that it may call
    for index, cell in enumerate(cells):
        if cell.kind != "code" or index in skipped or not cell.source.strip():
            continue
        slot = cell.slot
        if slot and slot.role is Role.TEST and (name := slot.exercise):
            visible, secret = assignment.inputs[name]
            # In a worker, `display` and `input` lead into this package, which holds no answer.
            banned = tuple(module for module in assignment.schemes[name].key.banned if module != "grader")
            call = CallFunction(index=index, calls=frozenset([name]), name=name, banned=banned, cases=visible)
            steps.append(call)
            hidden.append(replace(call, secret=True, cases=secret))
            continue
        names, own = names_in(cell.source), is_own(cell)
        calls = frozenset(names.uses & reach.keys())
        reaches = calls.union(*(reach[name] for name in calls)) if own else frozenset()
        reach |= dict.fromkeys(names.functions if own else (), reaches)
        is_secret = bool(slot and slot.has_hidden_tests)
        steps.append(
            RunCell(index=index, secret=is_secret, calls=calls, reaches=reaches, source=cell.source, own=own)
        )
    return (*steps, *hidden)


def is_own(cell: Cell) -> bool:
    return not cell.slot or cell.slot.role not in (Role.SETUP, Role.TEST)


def _unused_demos(cells: list[Cell]) -> set[int]:
    """Our demonstrations, less those that define something which the student's code needs."""
    code = {index: cell for index, cell in enumerate(cells) if cell.kind == "code"}
    unused = {index for index, cell in code.items() if cell.demo}
    others = [cell for cell in code.values() if not cell.demo]
    settled = frozenset().union(
        *(names_in(cell.source).functions if is_own(cell) else names_in(cell.source).binds for cell in others)
    )
    wanted = {name for cell in others if is_own(cell) for name in names_in(cell.source).uses} - settled
    for index in sorted(unused, reverse=True):
        names = names_in(code[index].source)
        if names.binds & wanted or "*" in names.binds:
            unused.remove(index)
            wanted |= names.uses - settled
    return unused
