"""An exercise's answer key as students get it: inputs and outputs, and no code that computes them."""

import json
import runpy
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mlcourse import compare
from mlcourse.attempt import Outcome
from mlcourse.compare import Comparison
from mlcourse.plain import decode, encode

KEY_FILE = "checks.json"
RULES_FILE = "rules.py"  # a week's own comparisons


@dataclass(frozen=True)
class Case:
    group: str
    args: tuple[Any, ...]
    expected: Any


@dataclass(frozen=True)
class KnownMistake:
    name: str
    hint: str
    outcomes: tuple[Outcome, ...]  # one for each case


@dataclass(frozen=True)
class Limits:
    """Grading's time limits, which `build` copies from the course's settings."""

    call_seconds: float
    cell_seconds: float  # for all of an exercise's visible cases


UNSTATED_LIMITS = Limits(5, 30)  # what grading allowed when keys did not say


@dataclass(frozen=True)
class Key:
    name: str
    parameters: tuple[str, ...]
    compare: Comparison
    banned: tuple[str, ...]
    cases: tuple[Case, ...]  # smallest first
    mistakes: tuple[KnownMistake, ...]
    hints: tuple[str, ...] = ()  # for `check.hint`, in order
    limits: Limits = UNSTATED_LIMITS


def comparisons(folder: Path) -> dict[str, Any]:
    """The comparisons that a week can name."""
    rules = folder / RULES_FILE
    return vars(compare) | (runpy.run_path(str(rules)) if rules.is_file() else {})


def keys_as_json(week: str, keys: list[Key], made_from: str) -> str:
    """`made_from` is a digest of the sources, by which `build` knows that the file is current."""
    exercises = [
        {
            "name": key.name,
            "parameters": key.parameters,
            "compare": key.compare.__name__,
            "banned": key.banned,
            "hints": key.hints,
            "cases": [[case.group, encode(case.args), encode(case.expected)] for case in key.cases],
            "mistakes": [
                [mistake.name, mistake.hint, [outcome.encoded() for outcome in mistake.outcomes]]
                for mistake in key.mistakes
            ],
        }
        for key in keys
    ]
    return json.dumps({"week": week, "made_from": made_from, "exercises": exercises})


def with_limits(keys: str, limits: Limits) -> str:
    """The text of a key file with these limits. They can change without the cases being drawn again."""
    return json.dumps(json.loads(keys) | {"limits": asdict(limits)}) + "\n"


def read_keys(folder: Path, week: str) -> dict[str, Key]:
    """The keys in `folder`, or none if it does not hold this week's."""
    file = folder / KEY_FILE
    stored = json.loads(file.read_bytes()) if file.is_file() else {}
    if stored.get("week") != week:
        return {}
    named = comparisons(folder)
    limits = Limits(**stored["limits"]) if "limits" in stored else UNSTATED_LIMITS
    return {
        entry["name"]: Key(
            entry["name"],
            tuple(entry["parameters"]),
            named[entry["compare"]],
            tuple(entry["banned"]),
            tuple(Case(group, decode(args), decode(expected)) for group, args, expected in entry["cases"]),
            tuple(
                KnownMistake(name, hint, tuple(map(Outcome.decoded, outcomes)))
                for name, hint, outcomes in entry["mistakes"]
            ),
            tuple(entry.get("hints", ())),  # a key that was handed out may have none
            limits,
        )
        for entry in stored["exercises"]
    }
