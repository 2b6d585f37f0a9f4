"""Draw an exercise's cases, and turn what a function did on them into points."""

import inspect
import secrets
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from grader.authoring import Exercise, Group, Mistake
from grader.authoring.lesson import authors_code
from grader.errors import CourseError
from mlcourse.attempt import Ending, Function, Outcome, attempt
from mlcourse.key import Case, Key, KnownMistake
from mlcourse.patience import OutOfTime, time_limit
from mlcourse.plain import as_text, decode, encode
from mlcourse.verdict import difference

SECRET_FILE = Path(".mlcourse/secret")
VISIBLE_SEED = 0
VISIBLE_SIZES = (0, 0, 1, 2)
HIDDEN_SIZES = (1, 2, 3, 3)


@dataclass(frozen=True, eq=False)
class Scheme:
    """All that marking one exercise takes. It holds hidden answers, so it stays out of workers."""

    key: Key
    hidden: tuple[Case, ...]
    points: dict[str, float]  # by group

    @property
    def cases(self) -> tuple[Case, ...]:
        return self.key.cases + self.hidden


def course_secret(root: Path) -> int:
    """The seed of this course folder's hidden cases, made on first use."""
    file = root / SECRET_FILE
    if not file.exists():
        file.parent.mkdir(mode=0o700, exist_ok=True)
        draft = file.with_suffix(f".{secrets.token_hex(4)}")
        draft.write_text(secrets.token_hex(16))
        draft.replace(file)
    return int(file.read_text(), 16)


def draw_cases(exercise: Exercise, seed: int, sizes: Sequence[int]) -> tuple[Case, ...]:
    """Cases with the reference's answers, smallest first. A group's cases depend on no other group."""
    drawn: list[tuple[int, Case]] = []
    for group in exercise.groups:
        rng = np.random.default_rng([seed, zlib.crc32(f"{exercise.name}/{group.name}".encode())])
        for number in range(group.cases):
            size = sizes[number * len(sizes) // group.cases]
            drawn.append((size, _draw_case(exercise, group, rng, size)))
    return tuple(case for _, case in sorted(drawn, key=lambda pair: pair[0]))


def _draw_case(exercise: Exercise, group: Group, rng: np.random.Generator, size: int) -> Case:
    with authors_code(f"{exercise.name}: drawing a case of {group.name!r}"), time_limit():
        args = decode(encode(group.draw(rng, size)))  # just as a student's function will get them
    if not isinstance(args, tuple):
        raise CourseError(f"{exercise.name}: the draw of {group.name!r} must return a tuple of arguments.")
    outcome = attempt(exercise.reference, args, timed=True)
    if outcome.ending is not Ending.RETURNED or outcome.value is None:
        problem = outcome.trouble or "returned nothing"
        raise CourseError(f"{exercise.name}: the reference solution {problem} on\n{as_text(args)}")
    return Case(group.name, args, outcome.value)


def make_key(exercise: Exercise) -> Key:
    cases = draw_cases(exercise, VISIBLE_SEED, VISIBLE_SIZES)
    mistakes = tuple(_known(exercise, mistake, cases) for mistake in exercise.mistakes)
    parameters = tuple(inspect.signature(exercise.reference).parameters)
    return Key(
        exercise.name, parameters, exercise.comparison, exercise.banned, cases, mistakes, exercise.hints
    )


def _known(exercise: Exercise, mistake: Mistake, cases: Sequence[Case]) -> KnownMistake:
    """What a mistake does on each case, without any text that could quote its code."""
    outcomes = attempts(f"{exercise.name}: the mistake {mistake.name!r}", mistake.function, cases)
    bare = (replace(outcome, detail=outcome.detail.split(":")[0], printed="") for outcome in outcomes)
    return KnownMistake(mistake.name, mistake.hint, tuple(bare))


def attempts(
    what: str, function: Function, cases: Sequence[Case], banned: tuple[str, ...] = ()
) -> list[Outcome]:
    """The outcomes of an author's function. One that does not end is an error about `what`."""
    outcomes: list[Outcome] = []
    while (before := len(outcomes)) < len(cases):
        with suppress(OutOfTime), time_limit():  # one limit for many calls is quicker than one for each
            for case in cases[before:]:
                if (outcome := attempt(function, case.args, banned)).ending is Ending.ENDLESS:
                    break
                outcomes.append(outcome)
        if len(outcomes) == before:
            raise CourseError(f"{what} does not end: look for an endless loop.")
    return outcomes


def make_scheme(exercise: Exercise, secret: int, key: Key | None = None) -> Scheme:
    points = {group.name: float(group.points) for group in exercise.groups}
    return Scheme(key or make_key(exercise), draw_cases(exercise, secret, HIDDEN_SIZES), points)


def score(scheme: Scheme, outcomes: Sequence[Outcome]) -> float:
    """The points for one outcome on each of `scheme.cases`."""
    if any(outcome.ending is Ending.DELEGATED for outcome in outcomes):
        return 0.0
    lost: set[str] = set()
    for case, outcome in zip(scheme.cases, outcomes, strict=True):
        if case.group not in lost and difference(scheme.key, case, outcome):
            lost.add(case.group)
    return float(sum(points for group, points in scheme.points.items() if group not in lost))


def score_here(scheme: Scheme, function: Function) -> float:
    """The points for a function that runs in this process, unconfined."""
    return score(scheme, [attempt(function, case.args, scheme.key.banned) for case in scheme.cases])
