"""Write an exercise's right answers and known mistakes as answer cells, for the sample class."""

import ast
import builtins
import inspect
from dataclasses import dataclass

from grader.authoring import Exercise
from grader.authoring.lesson import Lesson, with_slip
from grader.authoring.names import names_in
from mlcourse.attempt import Function
from mlcourse.tutor.solutions import without_markers


@dataclass(frozen=True)
class Forms:
    """The answer cells that a generated student may hand in for one exercise."""

    right: list[str]  # the reference solution first
    wrong: dict[str, str]  # by the mistake's name


def exercise_forms(lesson: Lesson, exercise: Exercise) -> Forms:
    """The reference, its slips, and each function of checks.py that would run in the notebook."""
    cell = lesson.answers()[exercise.name]
    known = {name for source in lesson.definitions() for name in names_in(source).binds}
    right = [without_markers(cell), *(_as_cell(form, exercise.name, known) for form in exercise.right_forms)]
    wrong = {
        m.name: without_markers(with_slip(cell, m)) if m.edits else _as_cell(m.function, exercise.name, known)
        for m in exercise.mistakes
    }
    return Forms(list(filter(None, right)), {name: source for name, source in wrong.items() if source})


def _as_cell(function: Function, name: str, known: set[str]) -> str:
    """A function's source, renamed and without annotations, or "" if it needs a name that is not `known`."""
    try:
        definition = ast.parse(inspect.getsource(function)).body[0]
    except OSError, TypeError, SyntaxError:  # it has no source, or is written inside a loop or a function
        return ""
    if not isinstance(definition, ast.FunctionDef):  # a lambda
        return ""
    definition.name, definition.decorator_list, definition.returns = name, [], None
    for argument in definition.args.args:
        argument.annotation = None
    source = ast.unparse(definition)
    needs_checks = ".reference" in source or names_in(source).uses - known - set(dir(builtins))
    return "" if needs_checks else source
