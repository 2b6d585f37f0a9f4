"""Turn a lesson into its notebooks, keys and slides. A week's checks.py imports the names below."""

from grader.authoring.exercise import LIBRARIES, Args, Exercise, Group, Mistake, Rng
from mlcourse.plain import Array

__all__ = ["LIBRARIES", "Args", "Array", "Exercise", "Group", "Mistake", "Rng"]
