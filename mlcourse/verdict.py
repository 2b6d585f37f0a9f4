"""From what a function did on the visible cases to what its author should be told."""

import re
import textwrap
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlcourse.attempt import Ending, Function, Outcome, attempt
from mlcourse.compare import OFF_BY, TIMES, as_numbers, close
from mlcourse.key import Case, Key, KnownMistake
from mlcourse.plain import as_text
from mlcourse.stumbles import stumble_of

CHANGED_INPUT = (
    "Your function changes its input, so the caller's data is different after the call. "
    "Assignments such as `a -= b` and `a[i] = b` write into the caller's array: work on a copy."
)
ENDLESS = (
    "This input needs only a moment, and grading allows {:.3g} seconds for it. If a loop is not ending, what "
    "is meant to stop it? Follow that condition through two rounds on paper: does each round bring it nearer?"
)
TOO_SLOW = (
    "It is too slow: grading allows {:.3g} seconds for all the visible cases together, and they need only "
    "a moment. Is some work repeated far more often than it need be?"
)
UNSURE = "More than one slip ends like this, so see whether this common one is yours."
FOLLOW = "Follow the input below through your code, line by line: where does it leave the formula?"


@dataclass(frozen=True)
class Example:
    """The smallest failing case, as text."""

    case: Case
    call: str
    expected: str
    got: str
    printed: str


@dataclass(frozen=True)
class Line:
    function: str
    number: int  # in its cell
    text: str


@dataclass(frozen=True)
class Pointer:
    """Lines to look at, and what is known of them."""

    says: str
    lines: tuple[Line, ...]


@dataclass(frozen=True)
class Verdict:
    exercise: str
    right: tuple[bool, ...]  # for each visible case
    attempted: bool = True
    difference: str = ""
    mistake: str = ""
    hint: str = ""
    note: str = ""
    example: Example | None = None
    explained: bool = False  # the hint accounts for all that is wrong, so a search adds little
    helpers: tuple[str, ...] = ()  # exercises that this one calls, and that must be mended first
    pointer: Pointer | None = None

    @property
    def passed(self) -> bool:
        return all(self.right)


def examine(key: Key, function: Function) -> Verdict:
    """Try a function on the visible cases, within grading's time limits."""
    outcomes, limits = [], key.limits
    end = time.monotonic() + limits.cell_seconds
    for case in key.cases:
        seconds = min(limits.call_seconds, end - time.monotonic())
        outcomes.append(outcome := attempt(function, case.args, key.banned, True, seconds))
        if outcome.ending is Ending.ENDLESS:  # one such wait is enough
            right = [not difference(key, *each) for each in zip(key.cases, outcomes)]
            right += [False] * (len(key.cases) - len(right))
            if seconds < limits.call_seconds:
                return Verdict(
                    key.name, tuple(right), hint=TOO_SLOW.format(limits.cell_seconds), explained=True
                )
            found, example = difference(key, case, outcome), _example(key, case, outcome)
            return Verdict(key.name, tuple(right), True, found, hint=ENDLESS.format(seconds), example=example)
    return diagnose(key, outcomes)


def difference(key: Key, case: Case, outcome: Outcome) -> str:
    """What is wrong with one outcome, or "" if it is right."""
    if outcome.ending is Ending.UNATTEMPTED:
        return "It reached the line `raise NotImplementedError()`: replace that line with your own code."
    if outcome.ending in (Ending.RAISED, Ending.ENDLESS):
        return f"It {outcome.trouble}."
    if outcome.ending is Ending.DELEGATED:
        return (
            f"It hands the work to `{outcome.detail}`. That is the right move at work, but this exercise "
            "is about what happens inside that call, so it earns no marks: build it from NumPy's parts."
        )
    if outcome.value is None and case.expected is not None:
        if outcome.printed:
            return "It returned None. Is a `return` missing? Printing a result does not return it."
        return (
            "It returned None. Is a `return` missing? Methods that work in place, like `sort`, give None too."
        )
    try:
        with np.errstate(all="ignore"):
            return key.compare(outcome.value, case.expected, *case.args)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError):
        return "The result does not have the form that the docstring describes."


def diagnose(key: Key, outcomes: Sequence[Outcome]) -> Verdict:
    """Judge one outcome for each of the key's cases."""
    differences = [difference(key, case, outcome) for case, outcome in zip(key.cases, outcomes, strict=True)]
    right = tuple(not found for found in differences)
    note = CHANGED_INPUT if any(outcome.changed_input for outcome in outcomes) else ""
    if all(right):
        return Verdict(key.name, right, note=note)
    if all(outcome.ending is Ending.UNATTEMPTED for outcome in outcomes):
        return Verdict(key.name, right, attempted=False)
    for outcome, found in zip(outcomes, differences):
        if outcome.ending is Ending.DELEGATED:
            mistake = "used a library's solution"
            return Verdict(key.name, (False,) * len(right), mistake=mistake, hint=found, explained=True)
    known, alike = _known_mistake(key, outcomes, right)
    first = next(at for at, ok in enumerate(right) if not ok and (not known or alike[at]))
    example = _example(key, key.cases[first], outcomes[first])
    verdict = Verdict(key.name, right, True, differences[first], note=note, example=example)
    if not known:
        hint = _pattern(key, outcomes, differences) or _where_to_look(key, outcomes[first], right)
        return replace(verdict, hint=hint)
    if all(alike) and _is_featureless(
        [outcome for outcome, ok in zip(outcomes, right) if not ok], len(right)
    ):
        return replace(verdict, mistake=known.name, hint=f"{UNSURE} {known.hint}")
    if all(alike):
        crashed = outcomes[first].ending is Ending.RAISED
        return replace(verdict, mistake=known.name, hint=known.hint, explained=not crashed)
    others = "; ".join(dict.fromkeys(case.group for case, same in zip(key.cases, alike) if not same))
    hint = f"{known.hint} That explains the input below, but something else goes wrong too, here: {others}."
    return replace(verdict, mistake=known.name, hint=hint)


def _is_featureless(wrong: Sequence[Outcome], cases: int) -> bool:
    """Whether most cases end in an error, in nothing, or in one value such as NaN. Many faults do that."""
    seen: set[str] = set()
    for outcome in wrong:
        numbers = as_numbers([] if outcome.value is None else outcome.value)
        if (
            numbers is None
            or len(values := set(map(str, np.unique(numbers)))) > 1
            or len(seen := seen | values) > 2
        ):
            return False
    return len(wrong) > cases / 2


def _known_mistake(
    key: Key, outcomes: Sequence[Outcome], right: Sequence[bool]
) -> tuple[KnownMistake | None, list[bool]]:
    """The mistake that explains this function or a part of it, and on which cases the two are alike."""
    best: tuple[KnownMistake | None, list[bool]] = None, []
    for mistake in key.mistakes:
        alike = [_alike(key, *each) for each in zip(key.cases, outcomes, mistake.outcomes)]
        if all(alike):
            return mistake, alike
        if sum(alike) > sum(best[1]) and _explains_a_group(key, mistake, alike, right):
            best = mistake, alike
    return best


def _explains_a_group(key: Key, mistake: KnownMistake, alike: list[bool], right: Sequence[bool]) -> bool:
    """Whether it explains the first group, of ordinary inputs: a second slip at an edge should not hide it.

    Three equal wrong values are no chance. Where the two differ, both must be wrong, because the mistake's
    hint may say that the rest is right.
    """
    rows = list(zip(key.cases, mistake.outcomes, alike, right))
    ordinary = [row for row in rows if row[0].group == key.cases[0].group]
    shared = {as_text(theirs.value) for _, theirs, _, ok in ordinary if not ok}
    return (
        all(same for _, _, same, _ in ordinary)
        and sum(bool(re.search("[1-9]", text)) for text in shared) >= 3
        and all(same or not ok and difference(key, case, theirs) for case, theirs, same, ok in rows)
    )


def _alike(key: Key, case: Case, a: Outcome, b: Outcome) -> bool:
    if a.ending is not Ending.RETURNED or b.ending is not Ending.RETURNED:
        return a.ending is b.ending and a.fault == b.fault
    if not close(a.value, b.value):
        return True
    return key.compare is not close and not any(
        difference(key, Case(case.group, case.args, one.value), other) for one, other in ((a, b), (b, a))
    )


def _pattern(key: Key, outcomes: Sequence[Outcome], differences: Sequence[str]) -> str:
    """A factor or an offset that holds in every case. In one small case, either may be chance."""
    got = as_numbers([outcome.value for outcome in outcomes])
    expected = as_numbers([case.expected for case in key.cases])
    if got is not None and expected is not None and expected.ndim == 1 and got.size == expected.size:
        differences = [close(got.ravel(), expected)]  # one wrong number shows no pattern, but several may
    elif sum(map(bool, differences)) < 3:
        return ""
    found = set(filter(None, differences))
    if found and all(TIMES in each for each in found):
        if len(found) > 1:
            return "Each result is off by a factor that depends on the input: is a count or a size misplaced?"
        factor = found.pop().removesuffix(f" {TIMES}.").split()[-1]
        return f"Every wrong value is {factor} {TIMES}: look for a constant factor."
    if found and all(OFF_BY in each for each in found):
        return "Each result is off by one amount throughout: look for a term added or left out, or a factor in a log."
    return ""


def _where_to_look(key: Key, first_wrong: Outcome, right: Sequence[bool]) -> str:
    failing = dict.fromkeys(case.group for case, ok in zip(key.cases, right) if not ok)
    stumble = stumble_of(first_wrong.detail)
    if len(failing) < len({case.group for case in key.cases}):
        only = f"It goes wrong only here: {'; '.join(failing)}."
        return f"{only} {stumble.hint if stumble else 'What is special about such inputs?'}"
    if first_wrong.value is None:  # an error, or no result: the difference says which
        return stumble.hint if stumble else ""
    return FOLLOW


def _example(key: Key, case: Case, outcome: Outcome) -> Example:
    """The input is written as one call, so that pasting it into a cell changes none of the notebook's names."""
    arguments = (f"# {name}\n{as_text(value)}," for name, value in zip(key.parameters, case.args))
    call = "\n".join([f"{key.name}(", *(textwrap.indent(each, "    ") for each in arguments), ")"])
    got = as_text(outcome.value) if outcome.ending is Ending.RETURNED else "no result"
    return Example(case, call, as_text(case.expected), got, outcome.printed)
