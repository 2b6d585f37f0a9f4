"""Read a week's folder: its lesson.md, and the exercises of its checks.py with their reference solutions."""

import ast
import re
import runpy
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jupytext
from nbformat import NotebookNode

from grader.authoring import Exercise
from grader.errors import CourseError
from mlcourse.key import RULES_FILE, comparisons
from mlcourse.patience import OutOfTime

LESSON_FILE = "lesson.md"
CHECKS_FILE = "checks.py"
ATTRIBUTES = {"code": {"setup", "exercise", "slide"}, "markdown": {"written", "points", "slide"}}


@dataclass(frozen=True)
class Lesson:
    folder: Path
    cells: list[NotebookNode]

    @property
    def week(self) -> str:
        return self.folder.name

    @property
    def title(self) -> str:
        return str(self.cells[0].source.splitlines()[0].removeprefix("# "))

    def answers(self) -> dict[str, str]:
        """The source of each exercise's cell, in the lesson's order."""
        return {cell.metadata.exercise: cell.source for cell in self.cells if "exercise" in cell.metadata}

    def definitions(self) -> list[str]:
        """The cells that the reference solutions need: set-up cells and exercises."""
        return [cell.source for cell in self.cells if cell.metadata.keys() & {"setup", "exercise"}]


def has_lesson(folder: Path) -> bool:
    return (folder / LESSON_FILE).is_file()


def read_lesson(folder: Path) -> Lesson:
    text = (folder / LESSON_FILE).read_text(encoding="utf-8-sig")
    cells = jupytext.reads(text, fmt={"extension": ".md", "split_at_heading": True}).cells
    where = f"{folder.name}/{LESSON_FILE}"
    if not cells or not cells[0].source.startswith("# "):
        raise CourseError(f"{where} must begin with its title, as in `# Week 11: Trees`.")
    names: set[str] = set()
    for cell in cells:
        cell.metadata.pop("lines_to_next_cell", None)
        allowed = ATTRIBUTES.get(cell.cell_type, set())
        if unknown := sorted(cell.metadata.keys() - allowed):
            raise CourseError(
                f"{where}: the cell that begins {cell.source[:40]!r} has the attribute {unknown[0]!r}. "
                f'A {cell.cell_type} cell may have {", ".join(sorted(allowed))}, written as name="value".'
            )
        if (name := cell.metadata.get("exercise", cell.metadata.get("written"))) is None:
            continue
        if not str(name).isidentifier() or name in names:
            raise CourseError(f"{where}: {name!r} must be a Python name that no other answer has.")
        if "BEGIN SOLUTION" not in cell.source or "END SOLUTION" not in cell.source:
            raise CourseError(f"{where}: put the answer to {name} between BEGIN SOLUTION and END SOLUTION.")
        if "written" in cell.metadata and not isinstance(cell.metadata.get("points"), int | float):
            raise CourseError(f"{where}: the written answer {name} needs its points, as in points=3.")
        names.add(name)
    return Lesson(folder, cells)


@contextmanager
def authors_code(what: str) -> Iterator[None]:
    """Report an error in an author's code with its line, and without our frames."""
    try:
        yield
    except CourseError:
        raise
    except OutOfTime:
        raise CourseError(f"{what} does not end: look for an endless loop.") from None
    except Exception as error:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.endswith(CHECKS_FILE)]
        line = f" (line {frames[-1].lineno} of {CHECKS_FILE})" if frames else ""
        raise CourseError(f"{what} raised {type(error).__name__}: {error}{line}") from error


def run_definitions(lesson: Lesson, idle_imports: bool = True) -> dict[str, Any]:
    """The namespace of a notebook in which every exercise has its reference solution.

    Imports that only the demonstrations use, such as the explorers, take seconds and can be left out.
    """
    namespace: dict[str, Any] = {"__name__": "__main__"}
    words = Counter(re.findall(r"\w+", "\n".join(lesson.definitions())))
    for source in lesson.definitions():
        with authors_code(f"{lesson.week}/{LESSON_FILE}: the cell that begins {source[:40]!r}"):
            tree = ast.parse(source, f"<{LESSON_FILE}>")
            tree.body = [node for node in tree.body if idle_imports or not _is_idle_import(node, words)]
            exec(compile(tree, f"<{LESSON_FILE}>", "exec"), namespace)
    return namespace


def _is_idle_import(node: ast.stmt, words: Counter[str]) -> bool:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return False
    own = Counter(re.findall(r"\w+", ast.unparse(node)))
    names = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    return all(words[name] == own[name] > 0 for name in names)


def load_exercises(lesson: Lesson) -> dict[str, Exercise]:
    """The week's exercises in the lesson's order, each with its reference solution."""
    checks, where = lesson.folder / CHECKS_FILE, f"{lesson.week}/{CHECKS_FILE}"
    with authors_code(where):
        defined = runpy.run_path(str(checks)) if checks.is_file() else {}
        named = comparisons(lesson.folder)
    exercises = {value.name: value for value in defined.values() if isinstance(value, Exercise)}
    if missing := lesson.answers().keys() - exercises.keys():
        raise CourseError(
            f'{where} needs an Exercise("{min(missing)}", ...), as the lesson has that exercise.'
        )
    if extra := exercises.keys() - lesson.answers().keys():
        raise CourseError(f'{lesson.week}/{LESSON_FILE} needs a code cell marked exercise="{min(extra)}".')
    namespace = run_definitions(lesson, idle_imports=False)
    for name, exercise in exercises.items():
        if not callable(namespace.get(name)):
            raise CourseError(
                f'{lesson.week}/{LESSON_FILE}: the cell marked exercise="{name}" must define it.'
            )
        if not callable(named.get(exercise.compare)):
            raise CourseError(f"{where}: neither mlcourse.compare nor {RULES_FILE} has {exercise.compare!r}.")
        exercise.reference, exercise.comparison = namespace[name], named[exercise.compare]
    return {name: exercises[name] for name in lesson.answers()}
