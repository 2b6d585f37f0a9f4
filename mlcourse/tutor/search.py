"""Look for the fewest and likeliest edits that make a function pass, and say on which lines they are."""

import ast
import heapq
import pickle
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from types import ModuleType
from typing import Any

import numpy as np

from mlcourse.attempt import Ending, Outcome
from mlcourse.compare import as_numbers, close
from mlcourse.key import Key
from mlcourse.tutor.edits import edits
from mlcourse.tutor.edits.nodes import Edit, Names, Place
from mlcourse.tutor.trial import GENEROUS, Bench, Trees
from mlcourse.verdict import difference

MOST_EDITS = 3
ANOTHER_EDIT = 1.2  # the cost of there being one more slip
MARGIN = 0.45  # a repair that costs no more than this above the best is as likely
KNOWN = 0.6  # the nearness of a result that a known mistake gives too
LOOK_ON = 0.35  # seconds to look for a better repair after the first


@dataclass
class State:
    """The code after some edits, and how it fares."""

    trees: Trees
    wrong: dict[
        int, Outcome
    ]  # by case. A state that is no nearer has been tried on its parent's probe alone.
    probe: int  # the failing case that further edits are tried on first
    nearness: float  # on that case
    cost: float = 0
    places: tuple[Place, ...] = ()
    rank: float = 0  # how soon its edits are tried: its cost, or less if it is nearer than its parent
    step: str = ""  # what the last edit added
    edits: Iterator[Edit] | None = None
    seen: set[bytes] = field(default_factory=set)  # what its edits have given on the probe


@dataclass(frozen=True)
class Repair:
    cost: float
    places: tuple[Place, ...]
    outcomes: dict[int, Outcome]  # of the cases that are still wrong


def search(
    bench: Bench, wrong: dict[int, Outcome], editable: list[str], end: float, best: float
) -> Iterator[Repair]:
    """Repairs that cost less than `best`, as they are found, until this process has used `end` seconds.

    Single edits that only bring the results nearer are given too, in case no whole repair is found.
    """
    probe = _probe(bench, wrong)
    root = State(bench.trees, wrong, probe, nearness(bench, probe, wrong[probe]))
    variables, order = _variables(bench, probe, editable), count()
    queue: list[tuple[float, int, State, Edit | None]] = [(0, next(order), root, None)]
    while queue and time.process_time() < end:
        _, _, state, edit = heapq.heappop(queue)
        cost = state.cost + ANOTHER_EDIT * bool(state.places) + (edit.cost if edit else 1)
        if cost > best + MARGIN:
            continue
        state.edits = state.edits or edits(state.trees, variables, state.step)
        if following := next(state.edits, None):
            heapq.heappush(queue, (state.rank + following.cost, next(order), state, following))
        if not edit or not (child := _tried(bench, state, edit, cost)):
            continue
        if not child.wrong:
            best, end = min(best, cost), min(end, time.process_time() + LOOK_ON)
            yield Repair(cost, child.places, {})
            continue
        if state is root and child.probe != probe:
            yield Repair(cost, child.places, child.wrong)
        elif state is root and child.nearness > root.nearness + 0.1 and child.nearness >= KNOWN and cost < 4:
            outcomes = {at: bench.run(child.trees, at) for at in range(len(bench.key.cases))}
            yield Repair(cost, child.places, wrong_ones(bench.key, outcomes))
        if len(child.places) < MOST_EDITS:
            heapq.heappush(queue, (child.rank + 1, next(order), child, None))


def wrong_ones(key: Key, outcomes: dict[int, Outcome]) -> dict[int, Outcome]:
    return {at: outcome for at, outcome in outcomes.items() if difference(key, key.cases[at], outcome)}


def _tried(bench: Bench, state: State, edit: Edit, cost: float) -> State | None:
    """The state after an edit, if it is worth going on from."""
    name, at, key = edit.place[0], state.probe, bench.key
    trees, places = state.trees | {name: edit.applied(state.trees[name])}, (*state.places, edit.place)
    outcome = bench.run(trees, at)
    if outcome.ending is not Ending.RETURNED and state.nearness > 0:
        return None
    if (result := pickle.dumps((outcome.value, outcome.detail))) in state.seen:
        return None
    if difference(key, key.cases[at], outcome):
        state.seen.add(result)
        near = nearness(bench, at, outcome)
        if near > state.nearness + 0.1:
            rank = state.rank + edit.cost * (1 - near) * (0.6 if near == KNOWN else 0.3) + 0.2
        elif len(places) == 1 and near > state.nearness - 0.1 and outcome.ending is not Ending.ENDLESS:
            rank = cost + ANOTHER_EDIT
        else:
            return None
        return State(trees, state.wrong | {at: outcome}, at, near, cost, places, rank, edit.step)
    wrong: dict[int, Outcome] = {}
    for other in sorted(set(range(len(key.cases))) - {at}, key=lambda other: other in state.wrong):
        if difference(key, key.cases[other], outcome := bench.run(trees, other, GENEROUS)):
            wrong[other] = outcome
            if len(wrong.keys() - state.wrong.keys()) > 1:
                return None
    if not wrong:
        return State(trees, {}, at, 1, cost, places)
    probe, left = _probe(bench, wrong), min(1, len(wrong) / max(1, len(state.wrong) - 1))
    rank = state.rank + edit.cost * left**2 + 0.2
    return State(trees, wrong, probe, nearness(bench, probe, wrong[probe]), cost, places, rank, edit.step)


def _probe(bench: Bench, wrong: dict[int, Outcome]) -> int:
    """A case of the first failing group, which is the most ordinary. The smallest are often right by chance."""
    cases = bench.key.cases
    if endless := [at for at, outcome in wrong.items() if outcome.ending is Ending.ENDLESS]:
        return min(endless)
    groups = list(dict.fromkeys(case.group for case in cases))
    first = min((cases[at].group for at in wrong), key=groups.index)
    return sorted(at for at in wrong if cases[at].group == first)[:3][-1]


def nearness(bench: Bench, at: int, outcome: Outcome) -> float:
    """How like the right result a wrong one is, from 0 for no result to nearly 1."""
    if outcome.ending is not Ending.RETURNED or outcome.value is None:
        return 0
    case = bench.key.cases[at]
    sizes = {n for arg in case.args for n in getattr(arg, "shape", ())}
    near = _likeness(outcome.value, case.expected, sizes)
    known = (mistake.outcomes[at].value for mistake in bench.key.mistakes)
    # Too many edits give zeros, or a small whole number, for a match with those to mean anything.
    telling = (
        np.any(outcome.value)
        if isinstance(outcome.value, float | np.ndarray)
        else not isinstance(outcome.value, int | dict)
    )
    return (
        KNOWN if near < KNOWN and telling and any(_is_same(outcome.value, each) for each in known) else near
    )


def _is_same(ours: Any, theirs: Any) -> bool:
    """As `close` does, but far more quickly."""
    if isinstance(ours, tuple | list):
        return (
            isinstance(theirs, tuple | list)
            and 0 < len(ours) == len(theirs)
            and all(map(_is_same, ours, theirs))
        )
    if not isinstance(theirs, type(ours)) or getattr(ours, "shape", ()) != getattr(theirs, "shape", ()):
        return False
    if isinstance(ours, np.ndarray):
        return bool((abs(np.subtract(ours, theirs, dtype=float)) < 1e-9).all())
    return abs(ours - theirs) < 1e-9 if isinstance(ours, float) else ours == theirs


def _likeness(got: Any, expected: Any, sizes: set[int]) -> float:
    if isinstance(expected, tuple) or isinstance(expected, list) and as_numbers(expected) is None:
        if not isinstance(got, tuple | list) or len(got) != len(expected) or not got:
            return 0.15
        parts = [_likeness(*pair, sizes) for pair in zip(got, expected)]
        return sum(parts) / len(parts)
    ours, theirs = as_numbers(expected), as_numbers(got)
    if ours is None:
        return 0.3 if close(got, expected) else 1
    if theirs is None or theirs.squeeze().shape != ours.squeeze().shape:
        return 0.4 if theirs is not None and theirs.shape == ours.shape[::-1] else 0.15
    ours, theirs = ours.ravel(), theirs.ravel()
    same = np.abs(ours - theirs) <= 1e-6 * np.abs(ours) + 1e-9
    if same.all():
        return 1
    telling = (ours != 0) | (theirs != 0)
    near = 0.3 + 0.6 * same.sum(where=telling) / telling.sum()
    if not np.isfinite(theirs).all() or not theirs.any() or not ours.any():
        return 0.18
    if len(ours) == 1:
        ratio = abs(theirs[0] / ours[0])
        simple = any(abs(each - n) < 1e-9 for each in (ratio, 1 / ratio) for n in (1, 2, *sizes))
        return 0.7 if simple else near
    if len(ours) > 2 and abs(theirs @ ours) ** 2 > (1 - 1e-10) * (theirs @ theirs) * (ours @ ours):
        return 0.8
    return (
        max(near, 0.7)
        if np.ptp(theirs - ours) < 1e-9 or (abs(abs(theirs) - abs(ours)) < 1e-9).all()
        else near
    )


def _variables(bench: Bench, probe: int, editable: list[str]) -> dict[str, Names]:
    """Give each expression the kind of its value. Returns each function's variables, with their kinds."""

    def note(node: Any, value: Any) -> None:
        if not hasattr(node, "holds"):
            node.holds = _kind(value)

    for at in (probe, len(bench.key.cases) - 1):
        bench.watch(bench.trees, at, note)
    found = {}
    for name in editable:
        nodes = list(ast.walk(bench.trees[name]))
        names = {node.arg: "?" for node in nodes if isinstance(node, ast.arg)}
        names |= {
            node.id: "?"
            for node in nodes
            if isinstance(getattr(node, "ctx", 0), ast.Store) and hasattr(node, "id")
        }
        for node in nodes:
            if isinstance(node, ast.Name) and names.get(node.id) == "?":
                names[node.id] = getattr(node, "holds", "?")
            elif (
                isinstance(node, ast.Assign)
                and names.get(target := getattr(node.targets[0], "id", "")) == "?"
            ):
                names[target] = getattr(node.value, "holds", "?")
        if name == bench.key.name:
            given = zip(bench.trees[name].args.args, bench.key.cases[probe].args)
            names |= {argument.arg: _kind(value) for argument, value in given}
        names.pop("_", None)
        found[name] = names
    return found


def _kind(value: Any) -> str:
    if isinstance(value, np.ndarray) or hasattr(value, "toarray"):
        return "B" if value.dtype == bool else "M" if value.ndim > 1 else "V"
    kinds: dict[Any, str] = {bool | np.bool_: "T", int | np.integer: "I", float | np.floating: "F"}
    kinds |= {set | frozenset: "S", list | tuple | range: "L", dict: "D", ModuleType: "module"}
    return next((kind for types, kind in kinds.items() if isinstance(value, types)), "O")
