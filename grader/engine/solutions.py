"""Make the steps that put an exercise's solution in the place of a student's answer."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from grader.authoring.cases import Scheme
from grader.authoring.master import Master, Role, Slot
from grader.authoring.names import names_in, needed_for
from grader.engine.trials import Trial
from grader.sandbox.jobs import RunCell, Step, UseSolution


def solution_step(master: Master, answer: Slot) -> UseSolution:
    """The step that defines an exercise's solution, with the cells above it that it needs."""
    slots = master.having(Role.SETUP, Role.ANSWER)
    above = [slot.solution for slot in slots if slot.kind == "code" and slot.number <= answer.number]
    needed, sources = needed_for([answer.exercise], above), list[str]()
    for source in reversed(above):
        if names_in(source).binds & needed:
            sources.insert(0, source)
            needed |= needed_for(names_in(source).uses, above)
    # Its index is below zero, because it stands for no cell of the student's.
    return UseSolution(index=-1 - answer.number, secret=True, name=answer.exercise, sources=tuple(sources))


def with_solutions(cells: list[RunCell], solutions: Sequence[UseSolution]) -> list[Step]:
    """Each solution follows the last cell that defines its name, so that the cells below use it too."""
    steps: list[Step] = list(cells)
    for solution in solutions:
        defining = [cell for cell in cells if solution.name in names_in(cell.source).binds]
        steps.insert(steps.index(defining[-1]) + 1 if defining else len(steps), solution)
    return steps


def other_form(scheme: Scheme, trial: Trial) -> tuple[type, ...]:
    """The collections that a student's function returns, if the solution returns others."""
    theirs = max((_form(outcome.value) for outcome in trial.visible or []), key=len, default=())
    return theirs if theirs != max((_form(case.expected) for case in scheme.key.cases), key=len) else ()


def _form(value: Any) -> tuple[type, ...]:
    if isinstance(value, list | frozenset):
        return (list if isinstance(value, list) else set, *_form(next(iter(value), None)))
    return (type(value),) if isinstance(value, tuple | np.ndarray) else ()


def has_expected_form(scheme: Scheme, trial: Trial) -> bool:
    """Whether a function leaves its input alone, and returns the types and shapes that the solution does."""
    pairs = zip(trial.visible or [], scheme.key.cases)
    return all(not got.changed_input and _types(got.value) == _types(case.expected) for got, case in pairs)


def _types(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.kind == "b"
    return [*map(_types, value)] if isinstance(value, list | tuple) else type(value)
