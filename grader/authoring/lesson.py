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

from grader.authoring import Exercise, Mistake
from grader.errors import CourseError
from mlcourse.attempt import Function
from mlcourse.key import RULES_FILE, comparisons
from mlcourse.patience import OutOfTime

LESSON_FILE = "lesson.md"
CHECKS_FILE = "checks.py"
ATTRIBUTES = {"code": {"setup", "exercise", "slide"}, "markdown": {"written", "points", "slide"}}
_SOLUTION = re.compile(r"BEGIN SOLUTION[^\n]*\n(.*?)^[^\n]*END SOLUTION", re.S | re.M)


@dataclass(frozen=True)
class Lesson:
    """The cells of one week's lesson.md."""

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
    """Reads lesson.md, and refuses one whose cells are marked wrongly."""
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
    """Turns an error in an author's code into one sentence, with its line of checks.py and no traceback."""
    try:
        yield
    except CourseError:
        raise
    except OutOfTime:
        raise CourseError(f"{what} does not end: look for an endless loop.") from None
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename.endswith(CHECKS_FILE)]
        line = f" (line {lines[-1]} of {CHECKS_FILE})" if lines else ""
        raise CourseError(f"{what} raised {type(error).__name__}: {error}{line}") from error


def run_definitions(lesson: Lesson, only_imports_for: str | None = None) -> dict[str, Any]:
    """Runs the set-up cells and the reference solutions, and returns the names that they define.

    Importing the explorers takes seconds. Given some code as `only_imports_for`, this skips each import
    that neither that code nor those cells use.
    """
    namespace: dict[str, Any] = {"__name__": "__main__"}
    words = Counter(re.findall(r"\w+", "\n".join([*lesson.definitions(), only_imports_for or ""])))
    for source in lesson.definitions():
        with authors_code(f"{lesson.week}/{LESSON_FILE}: the cell that begins {source[:40]!r}"):
            tree = ast.parse(source, f"<{LESSON_FILE}>")
            if only_imports_for is not None:
                tree.body = [node for node in tree.body if not _is_unused_import(node, words)]
            exec(compile(tree, f"<{LESSON_FILE}>", "exec"), namespace)
    return namespace


def _is_unused_import(node: ast.stmt, words: Counter[str]) -> bool:
    if not isinstance(node, ast.Import | ast.ImportFrom):
        return False
    own = Counter(re.findall(r"\w+", ast.unparse(node)))
    names = [alias.asname or alias.name.partition(".")[0] for alias in node.names]
    return all(words[name] == own[name] > 0 for name in names)


def load_exercises(lesson: Lesson) -> dict[str, Exercise]:
    """The week's exercises in the lesson's order, with their reference solutions and slips ready to call."""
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
    slips = [(e.name, mistake) for e in exercises.values() for mistake in e.mistakes if mistake.edits]
    namespace = run_definitions(lesson, "\n".join(new for _, slip in slips for _, new in slip.edits))
    for name, exercise in exercises.items():
        if not callable(namespace.get(name)):
            raise CourseError(
                f'{lesson.week}/{LESSON_FILE}: the cell marked exercise="{name}" must define it.'
            )
        if not callable(named.get(exercise.compare)):
            raise CourseError(f"{where}: neither mlcourse.compare nor {RULES_FILE} has {exercise.compare!r}.")
        exercise.reference, exercise.comparison = namespace[name], named[exercise.compare]
    answers = lesson.answers()
    for name, slip in slips:
        slip.function = _slip_function(name, answers[name], slip, namespace)
    return {name: exercises[name] for name in answers}


def with_slip(cell: str, slip: Mistake) -> str:
    """An exercise's cell with a slip's edits made in turn. Only the solution is searched."""
    for old, new in slip.edits:
        text = re.compile(f"(?={re.escape(old)})")  # a lookahead also finds places that overlap
        places = [m.start() for part in _SOLUTION.finditer(cell) for m in text.finditer(cell, *part.span(1))]
        if not places:
            raise ValueError(f"changes {old!r}, which the solution does not have. Copy it exactly.")
        if len(places) > 1:
            raise ValueError(f"changes {old!r}, which the solution has {len(places)} times. Quote more.")
        before, after = cell[: places[0]], cell[places[0] + len(old) :]
        line = cell[before.rfind("\n") + 1 :]
        cell = before + new.replace("\n", "\n" + line.removesuffix(line.lstrip(" \t"))) + after
    return cell


def _slip_function(name: str, cell: str, slip: Mistake, namespace: dict[str, Any]) -> Function:
    """Defines the edited function beside the reference solutions of the other exercises."""
    what = f"{name}: the slip {slip.name!r}"
    try:
        code = compile(with_slip(cell, slip), "<slip>", "exec")
    except SyntaxError as error:
        raise CourseError(f"{what} is not Python: {error.msg}.\n{(error.text or '').strip()}") from None
    except ValueError as error:
        raise CourseError(f"{what} {error}") from None
    with authors_code(what):
        exec(code, scope := dict(namespace))
        function: Function = scope[name]
    return function
