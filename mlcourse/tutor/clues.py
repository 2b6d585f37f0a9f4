"""Put what the search found into words. Each sentence claims only what was seen to happen."""

import ast
from collections.abc import Iterable
from typing import Any

import numpy as np

from mlcourse.attempt import Ending, Outcome
from mlcourse.compare import close
from mlcourse.key import Key
from mlcourse.tutor.edits.nodes import Place, is_text
from mlcourse.tutor.locate import Job
from mlcourse.tutor.search import MARGIN, Repair
from mlcourse.tutor.trial import Bench
from mlcourse.verdict import Pointer, diagnose

MOST_LINES = 3


def pointer(says: str, places: Iterable[Place], job: Job) -> Pointer:
    return Pointer(says, tuple(job.definitions[name].line(number) for name, number in sorted(set(places))))


def repaired(repairs: list[Repair], job: Job) -> Pointer:
    """The lines of the likeliest repair, and of those that are as likely."""
    best, *others = sorted(repairs, key=lambda repair: repair.cost)
    if len(set(best.places)) > 1:
        return pointer("Small changes to these lines make every visible case pass:", best.places, job)
    rivals = [each for each in others if each.cost <= best.cost + MARGIN and len(set(each.places)) == 1]
    places = list(dict.fromkeys(each.places[0] for each in [best, *rivals]))[:MOST_LINES]
    where = "this line" if len(places) == 1 else "any one of these lines"
    return pointer(f"A small change to {where} makes every visible case pass:", places, job)


def progress(key: Key, wrong: dict[int, Outcome], repair: Repair) -> tuple[float, str] | None:
    """How much a partial repair mends, and the words for that, if it is too much to be chance."""
    if not repair.outcomes.keys() <= wrong.keys():
        return None
    mended = len(wrong) - len(repair.outcomes)
    groups = [key.cases[at].group for at in wrong]
    whole_group = groups[0] not in {key.cases[at].group for at in repair.outcomes}
    if mended >= 3 and (whole_group or mended > len(repair.outcomes)):
        return mended, f"A small change to this line makes {mended} more cases pass, though not all:"
    if (after := _right_parts(key, repair.outcomes)) > (before := _right_parts(key, wrong)):
        part = min(after - before) + 1
        return 2, f"A small change to this line makes part {part} of the result right, though not the rest:"
    if len(wrong) > 3 and diagnose(key, _all_outcomes(key, repair.outcomes)).explained:
        return 1, "No small change mends it all, but one to this line leaves only a common slip. Start here:"
    return None


def _all_outcomes(key: Key, wrong: dict[int, Outcome]) -> list[Outcome]:
    return [wrong.get(at) or Outcome(Ending.RETURNED, case.expected) for at, case in enumerate(key.cases)]


def _right_parts(key: Key, wrong: dict[int, Outcome]) -> set[int]:
    """For a result of several parts, those that are right in every case."""
    pairs = [(outcome.value, key.cases[at].expected) for at, outcome in wrong.items()]
    if not all(isinstance(a, tuple | list) and isinstance(b, tuple) and len(a) == len(b) for a, b in pairs):
        return set()
    parts = range(min(len(expected) for _, expected in pairs))
    return {part for part in parts if not any(close(got[part], expected[part]) for got, expected in pairs)}


def clue(bench: Bench, wrong: dict[int, Outcome], job: Job) -> Pointer | None:
    """What can be said without any edit."""
    if job.shown not in wrong or wrong[job.shown].ending is not Ending.RETURNED:
        return None  # an error has its own line
    if place := _first_nan(bench, job.shown, wrong[job.shown], job):
        return pointer(
            "On the input below, this is the first line whose arithmetic ends in NaN or infinity:",
            [place],
            job,
        )
    if right := _right_parts(bench.key, wrong):
        places = _lines_of_other_parts(bench.trees[bench.key.name], right)
        if 0 < len(places) < MOST_LINES:
            says = f"Part {min(right) + 1} of the result is always right. What only the rest needs is worked out here:"
            return pointer(says, places, job)
    return None


def _lines_of_other_parts(tree: Any, right: set[int]) -> set[Place]:
    """The lines that feed only the wrong parts, in a function without loops, branches or changes in place."""
    *steps, last = (statement for statement in tree.body if not is_text(statement))
    if not isinstance(last, ast.Return) or not isinstance(last.value, ast.Tuple):
        return set()
    if not all(
        isinstance(step, ast.Assign) and isinstance(step.targets[0], ast.Name | ast.Tuple) for step in steps
    ):
        return set()

    def feeding(part: Any) -> set[Place]:
        places, needed = set() if isinstance(part, ast.Name) else {part.place}, _names(part)
        for step in reversed(steps):
            if needed & (made := _names(step.targets[0])):
                places.add(step.place)
                needed = needed - made | _names(step.value)
        return places

    parts = list(enumerate(last.value.elts))
    trusted = {place for at, part in parts if at in right for place in feeding(part)} - {vars(last)["place"]}
    return {place for at, part in parts if at not in right for place in feeding(part)} - trusted


def _names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _is_finite(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_finite, value))
    has_floats = isinstance(value, float) or isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return not has_floats or bool(np.isfinite(value).all())


def _first_nan(bench: Bench, at: int, outcome: Outcome, job: Job) -> Place | None:
    """Where a NaN or infinity is first made, or first swallows other numbers, if the result should have none."""
    if _is_finite(outcome.value) or not _is_finite(bench.key.cases[at].expected):
        return None
    spoilt: dict[ast.AST, int] = {}  # 0 if the value is finite, 1 if it is in part, 2 if none of it is
    origins: list[Place] = []

    def note(node: Any, value: Any) -> None:
        whole = (
            isinstance(value, float | np.ndarray) and not _is_finite(value) and not np.isfinite(value).any()
        )
        spoilt[node] = 2 if whole else int(not _is_finite(value))
        if not spoilt[node] or type(node) not in (ast.BinOp, ast.Call) or node.place[0] not in job.editable:
            return
        parts = [part for part in ast.walk(node) if part is not node]
        meant = any(isinstance(getattr(part, "value", None), str) for part in parts)  # as in float("inf")
        if not meant and all(spoilt.get(part, 0) < spoilt[node] for part in parts):
            origins.append(node.place)

    bench.watch(bench.trees, at, note)
    return origins[0] if origins else None
