"""What a week's checks.py is written in: exercises, their groups of cases, and their known mistakes."""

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


@dataclass(frozen=True)
class Mistake:
    name: str  # completes "41 students ...", as in "dropped the factor N"
    hint: str
    function: Function


@dataclass
class Exercise:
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

    def mistake(self, name: str, hint: str) -> Callable[[Function], None]:
        """Decorates a wrong implementation."""
        return lambda function: self.mistakes.append(Mistake(name, hint, function))

    def also_right(self, function: Function) -> None:
        """Decorates another right implementation, which `build` proves is accepted."""
        self.right_forms.append(function)
