"""Damage each reference solution in small mechanical ways, to see whether the checks notice."""

import ast
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from grader.authoring import Exercise
from grader.authoring.cases import HIDDEN_SIZES, VISIBLE_SIZES, Scheme, draw_cases, make_scheme
from grader.authoring.lesson import Lesson, load_exercises, run_definitions
from mlcourse.attempt import Ending, Function, Outcome, attempt
from mlcourse.compare import close
from mlcourse.key import Case
from mlcourse.tutor.slips import slips
from mlcourse.tutor.trees import branches, replaced
from mlcourse.verdict import difference

PROBE_SEEDS = range(1, 9)  # further cases, on which a mutant that keeps its marks may yet show a change
CPU_SECONDS = 1.0  # for one call; a mutant may loop for ever


class Fate(StrEnum):
    CAUGHT = "loses marks"
    SURVIVED = "changes a result and keeps its marks"
    HARMLESS = "changes no result"


@dataclass(frozen=True)
class Mutant:
    exercise: str
    change: str
    fate: Fate


def mutate_week(lesson: Lesson, secret: int) -> Iterator[Mutant]:
    namespace = run_definitions(lesson)
    for name, exercise in load_exercises(lesson).items():
        scheme, probes = make_scheme(exercise, secret), _probes(exercise)
        for change, tree in mutants(lesson.answers()[name]):
            scope = dict(namespace)
            exec(compile(tree, "<mutant>", "exec"), scope)
            yield Mutant(name, change, _fate(scope[name], scheme, probes))


def mutants(source: str) -> Iterator[tuple[str, ast.Module]]:
    """Each single change to an operator, comparison, constant, axis or twin function of the solution."""
    lines, tree = source.splitlines(), ast.parse(source)
    for path, node in branches(tree):
        if isinstance(node, ast.expr | ast.AugAssign) and _in_solution(lines, node.lineno):
            for new in slips(node):
                yield f"{ast.unparse(node)}  ->  {ast.unparse(new)}", replaced(tree, path, new)


def _in_solution(lines: list[str], number: int) -> bool:
    markers = [line for line in lines[:number] if "BEGIN SOLUTION" in line or "END SOLUTION" in line]
    return bool(markers) and "BEGIN" in markers[-1]


def _probes(exercise: Exercise) -> list[Case]:
    return [case for seed in PROBE_SEEDS for case in draw_cases(exercise, seed, VISIBLE_SIZES + HIDDEN_SIZES)]


def _fate(function: Function, scheme: Scheme, probes: list[Case]) -> Fate:
    if any(difference(scheme.key, case, _limited(function, case)) for case in scheme.cases):
        return Fate.CAUGHT
    for case in probes:
        outcome = _limited(function, case)
        # Far stricter than marking: an answer in another accepted form counts as a change too.
        if outcome.ending is not Ending.RETURNED or close(outcome.value, case.expected, tolerance=1e-6):
            return Fate.SURVIVED
    return Fate.HARMLESS


def _limited(function: Function, case: Case) -> Outcome:
    def stop(*_: object) -> None:
        raise TimeoutError

    previous = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
    try:
        return attempt(function, case.args)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
