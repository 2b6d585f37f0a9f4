"""From a lesson to its notebooks, keys and deck. A week's checks.py is written with the names below."""

from grader.authoring.exercise import LIBRARIES, Args, Exercise, Group, Mistake, Rng
from mlcourse.plain import Array

__all__ = ["LIBRARIES", "Args", "Array", "Exercise", "Group", "Mistake", "Rng"]
