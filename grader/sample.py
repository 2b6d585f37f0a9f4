"""Generate a class for a week, from its own right answers and known mistakes. No real student is in it."""

import csv
import json
import random
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.authoring.forms import Forms, exercise_forms
from grader.authoring.lesson import has_lesson, load_exercises, read_lesson
from grader.authoring.master import Master, Role, Slot
from grader.course import Course, copy_week
from grader.engine.assignment import load_assignment
from grader.errors import CourseError
from mlcourse.tutor.solutions import without_markers

DOWNLOAD, ROSTER = "submissions.zip", "roster.csv"
Notebook = dict[str, Any]
Trouble = Callable[[str, Notebook], dict[str, bytes]]  # from a notebook and its name to damaged files

_SENTENCES = (
    "I compared the two figures above.",
    "The difference is small, and may be chance.",
    "The error on unseen data matters more than the error on the training data.",
    "With more data I would expect the gap to close.",
    "I am not sure why this happens.",
    "A simpler model does almost as well.",
)
_COPIED = (
    "This generated answer stands for copied work. Two notebooks of the sample class hold it word for word "
    "and no other does, so the class report sets those two side by side as a pair to look at."
)


@dataclass(frozen=True)
class Generated:
    """One generated student, and the files that they hand in."""

    number: int
    kind: str  # "right", "partly right", "blank", or the name of a trouble
    files: dict[str, bytes]

    @property
    def canvas_id(self) -> int:
        return 4000 + self.number

    @property
    def student(self) -> str:
        """The id that this student gets when the Canvas download is read."""
        return f"generated{self.number:04}_{self.canvas_id}"


class Generator:
    """Writes notebooks for one week of a course."""

    def __init__(self, course: Course, week: str) -> None:
        assignment, source = load_assignment(course, week), course.source(week)
        self.week, self.masters = week, assignment.masters
        self.forms: dict[str, Forms] = {}
        if has_lesson(source):
            lesson = read_lesson(source)
            self.forms = {name: exercise_forms(lesson, e) for name, e in load_exercises(lesson).items()}

    def notebook(self, answers: Mapping[str, str], master: Master | None = None) -> Notebook:
        """The notebook as it was handed out, with these answers by grade_id."""
        master, cells = master or self.masters[0], []
        for slot in master.slots:
            source = answers.get(slot.grade_id, slot.handed_out)
            cells.append(json.loads(json.dumps(slot.released)) | {"source": source})
        about = {"mlcourse": {"week": self.week}, "generated": True}
        minor = 5 if all("id" in cell for cell in cells) else 4
        return {"cells": cells, "metadata": master.metadata | about, "nbformat": 4, "nbformat_minor": minor}

    def solved(self, master: Master | None = None) -> dict[str, str]:
        """A right answer for each answer cell, by grade_id."""
        slots = (master or self.masters[0]).having(Role.ANSWER)
        return {s.grade_id: without_markers(s.solution) if s.kind == "code" else _SENTENCES[0] for s in slots}

    def students(self, count: int, troubled: bool = True, seed: int = 0) -> Iterator[Generated]:
        """Generates a class. Its first three students are right, partly right and blank.

        In a troubled class, the fourth and fifth hand in the same work. From the sixth on, every third has
        one of the TROUBLES until each has occurred, and after that every fiftieth.
        """
        for number in range(1, count + 1):
            copied = troubled and number in (4, 5)
            rng = random.Random(f"{seed}/{4 if copied else number}")
            kinds = ("right", "partly right", "blank")
            kind = kinds[number - 1] if number <= 3 else rng.choices(kinds, (25, 72, 3))[0]
            notebooks = {f"{m.name}.ipynb": self._worked(m, kind, number, rng, copied) for m in self.masters}
            files = {name: as_bytes(notebook) for name, notebook in notebooks.items()}
            turn, rest = divmod(number, 3) if number <= 3 * len(TROUBLES) + 3 else divmod(number, 50)
            if troubled and number > 3 and not rest:
                kind, trouble = list(TROUBLES.items())[(turn - 2) % len(TROUBLES)]
                name = next(iter(files))
                del files[name]
                files |= trouble(name, notebooks[name])
            yield Generated(number, kind, files)

    def _worked(self, master: Master, kind: str, number: int, rng: random.Random, copied: bool) -> Notebook:
        """One student's notebook. A partly right one goes wrong in up to half of its code answers."""
        slots = master.having(Role.ANSWER)
        code = [slot for slot in slots if slot.kind == "code"]
        slips = (
            rng.sample(code, rng.randint(1, max(1, len(code) // 2)))
            if kind == "partly right" and code
            else []
        )
        answers = (
            {} if kind == "blank" else {s.grade_id: self._answer(s, s in slips, number, rng) for s in slots}
        )
        answers |= {slot.grade_id: _COPIED for slot in slots if copied and slot.kind != "code"}
        notebook = self.notebook(answers, master)
        label = {
            "cell_type": "markdown",
            "metadata": {},
            "source": f"Generated notebook {number}: no student's work.",
        }
        notebook["cells"].insert(0, label | ({"id": "generated"} if notebook["nbformat_minor"] == 5 else {}))
        return notebook

    def _answer(self, slot: Slot, slips: bool, number: int, rng: random.Random) -> str:
        if slot.kind != "code":
            return f"Generated answer {number}. {' '.join(rng.sample(_SENTENCES, 3))}"
        forms = self.forms.get(slot.exercise) or Forms([without_markers(slot.solution)], {})
        if slips and (not forms.wrong or rng.random() < 0.2):
            return slot.handed_out
        choices = list(forms.wrong.values()) if slips else forms.right
        # As in a real class, a few forms are far more common than the rest.
        (source,) = rng.choices(choices, [1 / rank**1.5 for rank in range(1, len(choices) + 1)])
        return f"{source}\n# generated answer {number}"


def as_bytes(notebook: Notebook) -> bytes:
    return json.dumps(notebook, indent=1).encode()


def code_cell(source: str) -> dict[str, Any]:
    return {"cell_type": "code", "metadata": {}, "source": source, "outputs": [], "execution_count": None}


def _first_answer(notebook: Notebook) -> dict[str, Any]:
    code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    answers = (cell for cell in code if cell["metadata"].get("nbgrader", {}).get("solution"))
    return next(answers, code[0] if code else notebook["cells"][0])


def _edited(template: str) -> Trouble:
    """A trouble that puts the first answer into the template, at its {}."""

    def trouble(name: str, notebook: Notebook) -> dict[str, bytes]:
        cell = _first_answer(notebook)
        cell["source"] = template.format(cell["source"])
        return {name: as_bytes(notebook)}

    return trouble


def _without_metadata(name: str, notebook: Notebook) -> dict[str, bytes]:
    cells: list[dict[str, Any]] = [
        {key: value for key, value in cell.items() if key != "id"} | {"metadata": {}}
        for cell in notebook["cells"]
    ]
    return {name.replace(".ipynb", " (1).ipynb"): as_bytes(notebook | {"cells": cells, "nbformat_minor": 0})}


def _duplicated(name: str, notebook: Notebook) -> dict[str, bytes]:
    cell = _first_answer(notebook)
    notebook["cells"].insert(notebook["cells"].index(cell), cell)
    return {name: as_bytes(notebook)}


def _last_answer_deleted(name: str, notebook: Notebook) -> dict[str, bytes]:
    answers = [cell for cell in notebook["cells"] if cell["metadata"].get("nbgrader", {}).get("solution")]
    return {
        name: as_bytes(notebook | {"cells": [cell for cell in notebook["cells"] if [cell] != answers[-1:]]})
    }


TROUBLES: dict[str, Trouble] = {
    "cut short": lambda name, notebook: {name: as_bytes(notebook)[:-500]},
    "an answer deleted": _last_answer_deleted,
    "renamed, and without metadata": _without_metadata,
    "a syntax error": _edited("{}\nprint('done'"),
    "a cell twice": _duplicated,
    "from Colab": _edited(
        "!pip install numpy\nfrom google.colab import drive\ndrive.mount('/content/drive')\n{}"
    ),
    "a crash": _edited("import os\nos._exit(0)\n{}"),
    "a PDF": lambda name, notebook: {
        name.replace(".ipynb", ".pdf"): f"%PDF-1.4\n% {notebook['cells'][0]['source']}\n".encode()
    },
}


def write_download(file: Path, students: Iterable[Generated]) -> None:
    """Writes a zip like the one from Canvas's "Download Submissions". Every eleventh student is late."""
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for each in students:
            start = f"generated{each.number:04}_{'LATE_' * (each.number % 11 == 0)}{each.canvas_id}"
            for serial, (name, data) in enumerate(each.files.items()):
                archive.writestr(f"{start}_{800_000 + 10 * each.number + serial}_{name}", data)


def write_roster(file: Path, generator: Generator, count: int) -> None:
    """Writes a gradebook as Canvas exports it, with one extra student who has submitted nothing."""
    points = sum(slot.points or 0 for master in generator.masters for slot in master.slots)
    rows: list[Iterable[object]] = [
        ("Student", "ID", "SIS User ID", "SIS Login ID", "Section", f"{generator.week} (5501)"),
        ("    Points Possible", "", "", "", "", f"{points:.2f}"),
    ]
    for number in range(1, count + 2):
        rows.append(
            (f"Generated, {number:04}", 4000 + number, f"G{number:04}", f"generated{number:04}", "Sample", "")
        )
    with file.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)


def write_submitted(course: Course, week: str, student: str, files: Mapping[str, bytes]) -> None:
    folder = course.folder(course.layout.submitted_directory, week, student)
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def make_sample(course: Course, week: str, folder: Path, count: int, troubled: bool = True) -> Course:
    """Copies the week into `folder`, and writes a generated download and roster beside it."""
    if folder.exists() and any(folder.iterdir()):
        raise CourseError(f"{folder} is not empty. Remove it, or choose another with --into.")
    generator = Generator(course, week)
    copy = copy_week(course, week, folder)
    (folder / ".gitignore").write_text("*\n")
    write_download(folder / DOWNLOAD, generator.students(count, troubled))
    write_roster(folder / ROSTER, generator, count)
    return copy
