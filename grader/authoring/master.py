"""The instructor's copy of a notebook, cell by cell: what students were given, and what grading runs."""

import copy
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from traitlets.config import Config

from grader.authoring.names import names_in
from grader.authoring.notebooks import DEMO_TAG


class Role(Enum):
    GIVEN = auto()  # prose or code that nbgrader does not know, and that a student may change
    DEMO = auto()
    FIXED = auto()  # locked prose, or a task
    SETUP = auto()  # locked code
    ANSWER = auto()
    TEST = auto()


@dataclass(frozen=True, eq=False)
class Slot:
    number: int
    role: Role
    cell: dict[str, Any]  # without its solution, and with its hidden tests
    released: dict[str, Any]  # as students get it
    solution: str
    answer: "Slot | None"  # the nearest code answer above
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
    """Editors change line ends and trailing spaces."""
    return " ".join(source.split())


@dataclass(frozen=True)
class Master:
    name: str
    metadata: dict[str, Any]
    slots: tuple[Slot, ...]

    def having(self, *roles: Role) -> list[Slot]:
        return [slot for slot in self.slots if slot.role in roles]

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


def make_master(name: str, solution: NotebookNode, exercises: Collection[str], config: Config) -> Master:
    """By the steps of `nbgrader generate_assignment`."""
    solution = _after(solution, config, "IncludeHeaderFooter", "LockCells", "ClearOutput")
    graded = _after(solution, config, "ClearSolutions", "CheckCellMetadata", "ComputeChecksums")
    released = _after(graded, config, "ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums")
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


def _after(notebook: NotebookNode, config: Config, *steps: str) -> NotebookNode:
    notebook = copy.deepcopy(notebook)
    for step in steps:
        notebook, _ = getattr(preprocessors, step)(config=config).preprocess(notebook, {})
    return notebook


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
