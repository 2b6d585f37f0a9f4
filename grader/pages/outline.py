"""Read a week's questions as students were given them, and a student's answers.

Text comes only from the handed-out notebook and from answer cells, never from a test or the solutions.
"""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.authoring.lesson import has_lesson
from grader.course import Course
from grader.gradebook.marks import Cell
from grader.pages.pictures import Pictures, split_pictures

MAX_ANSWER = 20_000  # characters


@dataclass(frozen=True)
class Answer:
    text: str = ""
    pictures: Pictures = field(default_factory=dict)


@dataclass
class Question:
    cell: Cell  # of its answer, or of its first test if it has no answer cell
    title: str
    is_code: bool = True
    prompt: str = ""
    starter: str = ""  # what the answer's cell held when it was handed out
    graded: list[Cell] = field(default_factory=list)  # the cells that carry its points

    def answer_in(self, answers: Mapping[Cell, Answer]) -> Answer:
        """A student's answer to this question. It is empty if they left the cell as it was."""
        answer = answers.get(self.cell, Answer())
        return Answer() if answer.text.split() == self.starter.split() else answer


@dataclass(frozen=True)
class Outline:
    title: str
    names: list[str]  # of the week's notebooks
    questions: list[Question]


def notebook_names(course: Course, week: str) -> list[str]:
    """The names of a week's notebooks, without running its lesson."""
    source = course.source(week)
    files = [] if has_lesson(source) else sorted(source.glob("*.ipynb"))
    return [file.stem for file in files] or [week]


def read_outline(course: Course, week: str, graded: Iterable[Cell]) -> Outline:
    """The week's title and questions. `graded` are the cells that have points in the gradebook."""
    left, names = dict.fromkeys(graded), notebook_names(course, week)
    title, questions = week, list[Question]()
    for notebook in names:
        # Where nothing was handed out, the instructor's copy gives the order of the cells, and no text.
        cells = _cells(course.release(week) / f"{notebook}.ipynb") or [
            stored | {"source": ""} for stored in _cells(course.source(week) / f"{notebook}.ipynb")
        ]
        prompt, current = "", None
        for number, stored in enumerate(cells):
            kind, source, role = stored["cell_type"], "".join(stored["source"]), _role(stored)
            if (number, kind, len(names)) == (0, "markdown", 1) and (heading := re.match("# (.+)", source)):
                title = heading[1]
            cell, asks = (notebook, role.get("grade_id", "")), role.get("solution") or role.get("task")
            # A test belongs to the code answer above it. Without one it is a question by itself.
            if asks or (cell in left and not (current and current.is_code)):
                name = f"{notebook}: {cell[1]}" if len(names) > 1 else cell[1]
                current = Question(cell, name, kind == "code", source if role.get("task") else prompt)
                current.starter = source if role.get("solution") else ""
                questions.append(current)
            if current and cell in left:
                current.graded.append(cell)
                del left[cell]
            prompt = source if kind == "markdown" and not asks else ""
    return Outline(title, names, questions + [Question(cell, cell[1], graded=[cell]) for cell in left])


def student_answers(course: Course, week: str, student: str, names: Iterable[str]) -> dict[Cell, Answer]:
    """A student's answers as they were graded, from the notebooks of these names."""
    folder = course.folder(course.layout.autograded_directory, week, student)
    return {cell: answer for name in names for cell, answer in read_answers(folder / f"{name}.ipynb").items()}


def read_answers(file: Path) -> dict[Cell, Answer]:
    """What stands in a notebook's answer cells."""
    cells, answers = _cells(file), {}
    # An answer that was written in several cells is joined into one, and its pictures stay with the others.
    attached = {name: forms for stored in cells for name, forms in stored.get("attachments", {}).items()}
    for stored in cells:
        if (role := _role(stored)).get("solution"):
            text, pictures = "".join(stored["source"]).strip("\n"), Pictures()
            if stored["cell_type"] == "markdown":
                text, pictures = split_pictures(text, attached | stored.get("attachments", {}))
            text = text[:MAX_ANSWER] + "\n[cut short]" * (len(text) > MAX_ANSWER)
            answers[file.stem, role.get("grade_id", "")] = Answer(text, pictures)
    return answers


def _cells(file: Path) -> list[dict[str, Any]]:
    return json.loads(file.read_bytes())["cells"] if file.is_file() else []


def _role(cell: dict[str, Any]) -> dict[str, Any]:
    return cell.get("metadata", {}).get("nbgrader", {})
