"""The classes that a week's checks.py uses: exercises, their groups of cases, and their known mistakes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlcourse.attempt import Function
from mlcourse.compare import Comparison

Rng = np.random.Generator
Args = tuple[Any, ...]

# Modules that an exercise done from scratch may not call.
LIBRARIES = ("sklearn", "networkx", "statsmodels", "surprise", "torch", "mlcourse", "grader")


@dataclass(frozen=True)
class Group:
    """Cases of one kind. The points need every visible and hidden case of the group to be right.

    `draw(rng, size)` returns one case's arguments. `size` runs from 0, which a student can work out on
    paper, to 3. There are `cases` visible cases and as many hidden ones.
    """

    name: str
    points: float
    draw: Callable[[Rng, int], Args]
    cases: int = 4


@dataclass
class Mistake:
    """A wrong answer that students give, with what to tell them. A slip is one that is written as edits."""

    name: str  # completes "41 students ...", as in "dropped the factor N"
    hint: str
    function: Function = NotImplemented  # for a slip, `load_exercises` makes it from the edits
    edits: tuple[tuple[str, str], ...] = ()  # (old, new) texts of the reference solution


@dataclass
class Exercise:
    """How one function of a lesson is checked. `load_exercises` adds its reference and its comparison."""

    name: str
    groups: list[Group]
    compare: str = "close"  # a function of mlcourse.compare, or of the week's rules.py
    banned: tuple[str, ...] = LIBRARIES
    hints: tuple[str, ...] = ()  # for `check.hint`, in order: how to start, then the steps in words
    mistakes: list[Mistake] = field(default_factory=list, init=False)
    right_forms: list[Function] = field(default_factory=list, init=False)
    reference: Function = field(init=False, repr=False)  # the lesson's solution; mistakes may call it
    comparison: Comparison = field(init=False, repr=False)

    @property
    def points(self) -> float:
        return float(sum(group.points for group in self.groups))

    def slip(self, name: str, *texts: str) -> None:
        """Adds a mistake as an edit of the reference solution: `slip(name, old, new, hint)`.

        More pairs of old and new text may come before the hint.
        """
        if len(texts) < 3 or len(texts) % 2 == 0 or not all(isinstance(text, str) for text in texts):
            raise TypeError("a slip takes a name, pairs of old and new text, and a hint. Is a comma missing?")
        self.mistakes.append(Mistake(name, texts[-1], edits=tuple(zip(texts[::2], texts[1::2]))))

    def mistake(self, name: str, hint: str) -> Callable[[Function], None]:
        """Decorates a wrong implementation."""
        return lambda function: self.mistakes.append(Mistake(name, hint, function))

    def also_right(self, function: Function) -> None:
        """Decorates another right implementation, which `build` proves is accepted."""
        self.right_forms.append(function)
