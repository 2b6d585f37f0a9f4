"""The instructor's copy of a notebook, cell by cell: what students were given, and what grading runs."""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import chdir
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode
from nbgrader import utils
from traitlets.config import Config

from grader.authoring.lesson import has_lesson, read_lesson
from grader.authoring.names import names_in
from grader.authoring.notebooks import DEMO_TAG, release_stages, solution_notebook
from grader.course import Course
from grader.errors import CourseError


class Role(Enum):
    GIVEN = auto()  # prose or code that nbgrader does not know, and that a student may change
    DEMO = auto()
    FIXED = auto()  # locked prose, or a task
    SETUP = auto()  # locked code
    ANSWER = auto()
    TEST = auto()


@dataclass(frozen=True, eq=False)
class Slot:
    """One cell of the instructor's notebook, for which a student's notebook should have a cell too."""

    number: int
    role: Role
    cell: dict[str, Any]  # without its solution, and with its hidden tests
    released: dict[str, Any]  # as students get it
    solution: str
    answer: Slot | None  # the nearest code answer above
    exercise: str  # the function that `check` tries, for an answer or a test
    functions: frozenset[str]  # that this answer, and no other, is to define

    @property
    def kind(self) -> str:
        return str(self.cell["cell_type"])

    @property
    def source(self) -> str:
        return str(self.cell["source"])

    @property
    def handed_out(self) -> str:
        return str(self.released["source"])

    @cached_property
    def nbgrader(self) -> dict[str, Any]:
        return dict(self.cell["metadata"].get("nbgrader", {}))

    @property
    def grade_id(self) -> str:
        return str(self.nbgrader.get("grade_id", ""))

    @property
    def points(self) -> float | None:
        return (
            float(self.nbgrader["points"])
            if self.nbgrader.get("grade") or self.nbgrader.get("task")
            else None
        )

    @property
    def has_hidden_tests(self) -> bool:
        return self.role is Role.TEST and not self.exercise and self.source.strip() != self.handed_out.strip()


def squeezed(source: str) -> str:
    """A text with each run of white space as one space, since editors change line ends and trailing spaces."""
    return " ".join(source.split())


@dataclass(frozen=True)
class Master:
    """One of the instructor's notebooks."""

    name: str
    metadata: dict[str, Any]
    slots: tuple[Slot, ...]

    def having(self, *roles: Role) -> list[Slot]:
        return [slot for slot in self.slots if slot.role in roles]

    def tests_of(self, answer: Slot) -> list[Slot]:
        return [slot for slot in self.having(Role.TEST) if slot.answer is answer]

    @cached_property
    def by_grade_id(self) -> dict[str, Slot]:
        return {slot.grade_id: slot for slot in self.slots if slot.grade_id}

    @cached_property
    def by_id(self) -> dict[str, Slot]:
        return {slot.cell["id"]: slot for slot in self.slots if "id" in slot.cell}

    @cached_property
    def by_text(self) -> dict[str, list[Slot]]:
        found: dict[str, list[Slot]] = {}
        for slot in self.slots:
            if slot.role is not Role.ANSWER and slot.handed_out.strip():
                found.setdefault(squeezed(slot.handed_out), []).append(slot)
        return found

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset().union(*(slot.functions for slot in self.slots))

    @cached_property
    def provided(self) -> frozenset[str]:
        """The names that the instructor's own cells define."""
        cells = self.having(Role.SETUP, Role.TEST)
        return frozenset().union(*(names_in(slot.source).binds for slot in cells))

    @cached_property
    def lines(self) -> frozenset[str]:
        return frozenset(line.strip() for slot in self.slots for line in slot.handed_out.splitlines())


def read_masters(course: Course, week: str, points: Mapping[str, float] | None = None) -> tuple[Master, ...]:
    """A week's notebooks. It runs none of their code, so a lesson's exercises are worth 0 without `points`."""
    source, exercises = course.source(week), list[str]()
    if has_lesson(source):
        exercises = list((lesson := read_lesson(source)).answers())
        notebooks = {week: solution_notebook(lesson, points or dict.fromkeys(exercises, 0))}
    else:
        notebooks = {file.stem: _read_source(file) for file in sorted(source.glob("*.ipynb"))}
    masters = []
    for name, notebook in notebooks.items():
        try:
            with chdir(course.root):  # a header's path starts from there
                masters.append(_make_master(name, notebook, exercises, course.config))
        except Exception as error:
            raise CourseError(f"nbgrader does not accept the instructor's {name}.ipynb: {error}") from error
    return tuple(masters)


def _read_source(file: Path) -> NotebookNode:
    try:
        notebook = nbformat.reads(file.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{file} cannot be read as a notebook: {error}") from error
    if (language := notebook.metadata.get("kernelspec", {}).get("language", "python")).lower() != "python":
        raise CourseError(f"{file} is written in {language}, and only Python notebooks can be graded.")
    return notebook


def _make_master(name: str, solution: NotebookNode, exercises: Collection[str], config: Config) -> Master:
    solution, graded, released = release_stages(solution, config)
    answers = [cell for cell in solution.cells if utils.is_solution(cell) and cell.cell_type == "code"]
    counts = Counter(function for cell in answers for function in names_in(cell.source).functions)
    slots: list[Slot] = []
    answer = None
    for number, (solved, cell, given) in enumerate(zip(solution.cells, graded.cells, released.cells)):
        role, grade_id = _role(cell), cell.metadata.get("nbgrader", {}).get("grade_id", "")
        exercise = grade_id.removeprefix("test_") if role is Role.TEST else grade_id
        exercise = exercise if exercise in exercises else ""
        cell = given if role is Role.ANSWER else cell  # a blank answer goes back to its student
        is_code_answer = role is Role.ANSWER and cell.cell_type == "code"
        functions: set[str] = set()
        if is_code_answer:
            defined = names_in(solved.source).functions
            asked = defined & names_in(given.source).functions or defined  # not the solution's own helpers
            functions = {exercise} if exercise else {each for each in asked if counts[each] == 1}
        slots.append(Slot(number, role, cell, given, solved.source, answer, exercise, frozenset(functions)))
        answer = slots[-1] if is_code_answer else answer
    kept = {key: value for key, value in graded.metadata.items() if key in ("kernelspec", "language_info")}
    return Master(name, kept, tuple(slots))


def as_practice(master: Master, answers: Collection[str]) -> Master:
    """The notebook with these answers and their tests turned into demonstrations, which carry no points."""
    slots = list(master.slots)
    for answer in master.having(Role.ANSWER):
        for slot in [answer, *master.tests_of(answer)] if answer.grade_id in answers else []:
            cell = {**slot.released, "metadata": {"nbgrader": {"grade_id": slot.grade_id}}}
            slots[slot.number] = Slot(slot.number, Role.DEMO, cell, slot.released, "", None, "", frozenset())
    return replace(master, slots=tuple(slots))


def _role(cell: NotebookNode) -> Role:
    if utils.is_solution(cell):
        return Role.ANSWER
    if cell.cell_type != "code":
        return Role.FIXED if utils.is_locked(cell) or utils.is_task(cell) else Role.GIVEN
    if utils.is_grade(cell):
        return Role.TEST
    if DEMO_TAG in cell.metadata.get("tags", []) and utils.is_locked(cell):
        return Role.DEMO
    return Role.SETUP if utils.is_locked(cell) else Role.GIVEN
