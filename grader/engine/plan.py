"""Turn a restored notebook into a job: the steps that a worker takes, and the files that it finds."""

import json
from dataclasses import replace

from grader.authoring.master import Role
from grader.authoring.names import names_in
from grader.engine.assignment import Assignment
from grader.engine.restore import Restored
from grader.engine.watches import is_own, watches
from grader.sandbox.jobs import CallFunction, Job, ProbeAnswers, RunCell, Step
from grader.submissions.cells import Cell
from mlcourse.key import KEY_FILE


def plan(assignment: Assignment, restored: Restored, files: dict[str, bytes]) -> Job:
    steps = _steps(restored, assignment, files)
    sources = [step.source for step in steps if isinstance(step, RunCell)]
    imports = frozenset(module for source in sources for module in names_in(source).modules)
    if assignment.schemes and not any("check" in names_in(source).uses for source in sources):
        files = {name: data for name, data in files.items() if name != KEY_FILE}
    if not assignment.schemes or any("ipynb" in source for source in sources):
        files = files | notebook_file(restored)
    # A file could hold the hidden cases of `check`, so then none comes back.
    return Job(assignment.environment, files, steps, keep_files=not assignment.schemes, imports=imports)


def notebook_file(restored: Restored) -> dict[str, bytes]:
    """The notebook for a test to open, by its name. The instructor's cells are as they were handed out."""
    cells = []
    for at, cell in enumerate(restored.cells):
        slot = cell.slot
        stored = {
            "id": slot.released["id"] if slot and "id" in slot.released else f"cell-{at + 1}",
            "cell_type": cell.kind,
            "metadata": slot.released["metadata"] if slot else {},
            "source": slot.handed_out
            if slot and slot.role in (Role.TEST, Role.SETUP, Role.FIXED)
            else cell.source,
        }
        if cell.kind == "code":
            stored |= {"execution_count": None, "outputs": []}
        elif cell.attachments:
            stored["attachments"] = cell.attachments
        cells.append(stored)
    notebook = {"cells": cells, "metadata": restored.master.metadata, "nbformat": 4, "nbformat_minor": 5}
    return {f"{restored.master.name}.ipynb": json.dumps(notebook).encode()}


def _steps(restored: Restored, assignment: Assignment, files: dict[str, bytes]) -> tuple[Step, ...]:
    """The hidden cases come last, when everything that a student gets back has left the worker."""
    cells = restored.cells
    skipped, watched = _unused_demos(cells), watches(restored, files)
    steps: list[Step] = []
    last: list[Step] = []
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
            last.append(replace(call, secret=True, cases=secret))
            continue
        names, own = names_in(cell.source), is_own(cell)
        calls = frozenset(names.uses & reach.keys())
        reaches = calls.union(*(reach[name] for name in calls)) if own else frozenset()
        reach |= dict.fromkeys(names.functions if own else (), reaches)
        step = RunCell(index=index, calls=calls, reaches=reaches, source=cell.source, own=own)
        steps.append(replace(step, secret=bool(slot and slot.has_hidden_tests), watch=watched.get(index)))
    if any(watch.answers is not None for watch in watched.values()):
        last.append(ProbeAnswers(index=len(cells)))
    return (*steps, *last)


def _unused_demos(cells: list[Cell]) -> set[int]:
    """The demonstration cells that define nothing which the student's code needs."""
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
