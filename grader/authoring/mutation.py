"""Damage each reference solution in small mechanical ways, to see whether the checks notice."""

import ast
import copy
import signal
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from grader.authoring import Exercise
from grader.authoring.cases import HIDDEN_SIZES, VISIBLE_SIZES, Scheme, draw_cases, make_scheme
from grader.authoring.lesson import Lesson, load_exercises, run_definitions
from mlcourse.attempt import Ending, Function, Outcome, attempt
from mlcourse.compare import close
from mlcourse.key import Case
from mlcourse.verdict import difference

PROBE_SEEDS = range(1, 9)  # further cases, on which a mutant that keeps its marks may yet show a change
CPU_SECONDS = 1.0  # for one call; a mutant may loop for ever

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
_PAIRS = "sum/mean min/max argmin/argmax minimum/maximum any/all sin/cos zeros/ones nansum/nanmean log/log2"
_TWINS = {a: b for pair in _PAIRS.split() for a, b in (pair.split("/"), pair.split("/")[::-1])}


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
    for position, node in enumerate(ast.walk(tree)):
        if not isinstance(node, ast.expr | ast.AugAssign) or not _in_solution(lines, node.lineno):
            continue
        for replacement in _replacements(node):
            mutant = copy.deepcopy(tree)
            _Replace(list(ast.walk(mutant))[position], replacement).visit(mutant)
            yield f"{ast.unparse(node)}  ->  {ast.unparse(replacement)}", ast.fix_missing_locations(mutant)


def _in_solution(lines: list[str], number: int) -> bool:
    markers = [line for line in lines[:number] if "BEGIN SOLUTION" in line or "END SOLUTION" in line]
    return bool(markers) and "BEGIN" in markers[-1]


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    def changed(**fields: Any) -> ast.AST:
        twin = copy.deepcopy(node)
        vars(twin).update(fields)
        return twin

    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (changed(op=other()) for other in _OPERATORS.get(type(node.op), []))
    elif isinstance(node, ast.Compare):
        yield from (changed(ops=[other(), *node.ops[1:]]) for other in _OPERATORS.get(type(node.ops[0]), []))
    elif isinstance(node, ast.UnaryOp):
        yield node.operand
    elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
        yield changed(value=not node.value)
    elif isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        yield from (changed(value=node.value + 1), changed(value=node.value - 1))
    elif isinstance(node, ast.Attribute) and node.attr == "T":
        yield node.value
    elif isinstance(node, ast.Attribute) and node.attr in _TWINS:
        yield changed(attr=_TWINS[node.attr])
    elif isinstance(node, ast.Name) and node.id in ("min", "max", "any", "all"):
        yield changed(id=_TWINS[node.id])


class _Replace(ast.NodeTransformer):
    def __init__(self, old: ast.AST, new: ast.AST) -> None:
        self.old, self.new = old, new

    def visit(self, node: ast.AST) -> ast.AST:
        return self.new if node is self.old else self.generic_visit(node)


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
