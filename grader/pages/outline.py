"""Read a week's questions as students were given them, and a student's answers.

Text comes only from cells as they are handed out and from answers, never from a test or a solution.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.authoring.master import Role, read_masters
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
    return read_outline(course, week, ()).names


def read_outline(course: Course, week: str, graded: Iterable[Cell]) -> Outline:
    """The week's title and questions. `graded` are the cells that have points in the gradebook."""
    masters, title, questions = read_masters(course, week), week, dict[Cell, Question]()
    owners: dict[Cell, Cell] = {}  # each test's answer
    for master in masters:
        above = ""  # the prose just before a cell
        for slot in master.slots:
            cell, text = (master.name, slot.grade_id), slot.handed_out
            name = ": ".join(cell) if len(masters) > 1 else slot.grade_id
            if (len(masters), slot.number, slot.kind) == (1, 0, "markdown") and text.startswith("# "):
                title = text.splitlines()[0].removeprefix("# ")
            if slot.role is Role.TEST and slot.answer:
                owners[cell] = (master.name, slot.answer.grade_id)
            elif slot.role is Role.ANSWER:
                questions[cell] = Question(cell, name, slot.kind == "code", above, starter=text)
            elif slot.points is not None:  # a task, or a test with no answer above it
                prompt = text if slot.role is Role.FIXED else above
                questions[cell] = Question(cell, name, slot.kind == "code", prompt)
            above = text if slot.kind == "markdown" and cell not in questions else ""
    order = {cell: number for number, cell in enumerate(owners)}
    for cell in sorted(graded, key=lambda cell: order.get(cell, -1)):
        # A cell that has left the week stays in the gradebook if it has manual marks.
        questions.setdefault(owners.get(cell, cell), Question(cell, cell[1])).graded.append(cell)
    return Outline(title, [master.name for master in masters] or [week], list(questions.values()))


def student_answers(course: Course, week: str, student: str, names: Iterable[str]) -> dict[Cell, Answer]:
    """A student's answers as they were graded, from the notebooks of these names."""
    folder = course.folder(course.layout.autograded_directory, week, student)
    return {cell: answer for name in names for cell, answer in read_answers(folder / f"{name}.ipynb").items()}


def read_answers(file: Path) -> dict[Cell, Answer]:
    """What stands in a notebook's answer cells."""
    cells, answers = json.loads(file.read_bytes())["cells"] if file.is_file() else [], {}
    # An answer that was written in several cells is joined into one, and its pictures stay with the others.
    attached = {name: forms for stored in cells for name, forms in stored.get("attachments", {}).items()}
    for stored in cells:
        if (role := stored["metadata"].get("nbgrader", {})).get("solution"):
            text, pictures = "".join(stored["source"]).strip("\n"), Pictures()
            if stored["cell_type"] == "markdown":
                text, pictures = split_pictures(text, attached | stored.get("attachments", {}))
            text = text[:MAX_ANSWER] + "\n[cut short]" * (len(text) > MAX_ANSWER)
            answers[file.stem, role.get("grade_id", "")] = Answer(text, pictures)
    return answers
