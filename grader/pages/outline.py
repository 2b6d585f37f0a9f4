"""A week's questions as students were given them, and a student's answers.

Text comes only from the handed-out notebook and from answer cells, never from a test or the solutions.
"""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.course import Course
from grader.gradebook.marks import Cell

MAX_ANSWER = 20_000  # characters


@dataclass
class Question:
    cell: Cell  # of its answer, or of its first test if it has no answer cell
    title: str
    is_code: bool = True
    prompt: str = ""
    starter: str = ""
    graded: list[Cell] = field(default_factory=list)  # the cells that carry its points


@dataclass(frozen=True)
class Outline:
    title: str
    questions: list[Question]


def notebook_names(course: Course, week: str) -> list[str]:
    files = sorted(course.source(week).glob("*.ipynb")) or sorted(course.release(week).glob("*.ipynb"))
    return [file.stem for file in files] or [week]


def read_outline(course: Course, week: str, graded: Iterable[Cell]) -> Outline:
    """`graded` are the cells that have points in the gradebook."""
    left, names = dict.fromkeys(graded), notebook_names(course, week)
    title, questions = week, list[Question]()
    for notebook in names:
        handed_out = _cells(course.release(week) / f"{notebook}.ipynb")
        cells = handed_out or [
            (kind, "", role) for kind, _, role in _cells(course.source(week) / f"{notebook}.ipynb")
        ]
        if (
            len(names) == 1
            and cells
            and (heading := re.match(r"# (.+)", cells[0][1]))
            and cells[0][0] == "markdown"
        ):
            title = heading[1]
        prompt, current = "", None
        for kind, source, role in cells:
            cell = (notebook, role.get("grade_id", ""))
            if (
                role.get("solution")
                or role.get("task")
                or (cell in left and not (current and current.is_code))
            ):
                name = f"{notebook}: {cell[1]}" if len(names) > 1 else cell[1]
                current = Question(cell, name, kind == "code", source if role.get("task") else prompt)
                current.starter = source if role.get("solution") else ""
                questions.append(current)
            if current and cell in left:
                current.graded.append(cell)
                del left[cell]
            prompt = source if kind == "markdown" and not (role.get("solution") or role.get("task")) else ""
    return Outline(title, questions + [Question(cell, cell[1], graded=[cell]) for cell in left])


def autograded_files(course: Course, week: str, student: str, names: Iterable[str]) -> list[Path]:
    folder = course.folder(course.layout.autograded_directory, week, student)
    return [folder / f"{name}.ipynb" for name in names]


def read_answers(files: Iterable[Path]) -> dict[Cell, str]:
    return {
        (file.stem, role.get("grade_id", "")): source[:MAX_ANSWER]
        + "\n[cut short]" * (len(source) > MAX_ANSWER)
        for file in files
        for _, source, role in _cells(file)
        if role.get("solution")
    }


def _cells(file: Path) -> list[tuple[str, str, dict[str, Any]]]:
    """Each cell's type, source and nbgrader metadata."""
    if not file.is_file():
        return []
    cells = json.loads(file.read_bytes())["cells"]
    return [(c["cell_type"], "".join(c["source"]), c.get("metadata", {}).get("nbgrader", {})) for c in cells]
