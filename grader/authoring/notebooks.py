"""Make a week's solution notebook from its lesson, and the student notebook from that."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader import preprocessors, utils
from traitlets.config import Config

from grader.authoring.lesson import Lesson

DEMO_TAG = "demo"  # on our own demonstration cells, which grading skips
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}

TEST_CELL = """\
### BEGIN HIDDEN TESTS
from grader.oracle import MarkingChecker
check = MarkingChecker("{week}", "{name}", globals().get("check"))
### END HIDDEN TESTS
check({name})"""


def notebook_of(cells: list[NotebookNode], **about: Any) -> NotebookNode:
    """A generated notebook. It records its own fingerprint, by which an edited copy is known."""
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL, "language_info": {"name": "python"}})
    notebook.metadata["mlcourse"] = {**about, "fingerprints": [fingerprint(notebook)]}
    return notebook


def fingerprint(notebook: NotebookNode) -> str:
    sources = [cell.source for cell in notebook.cells if cell.source.strip()]
    return hashlib.sha256(json.dumps(sources).encode()).hexdigest()[:16]


def was_edited(notebook: NotebookNode) -> bool:
    return fingerprint(notebook) not in notebook.metadata.get("mlcourse", {}).get("fingerprints", [])


def solution_notebook(lesson: Lesson, points: Mapping[str, float]) -> NotebookNode:
    """The week's notebook with its solutions. It lists its answers, as the students' copy then does."""
    cells = _cells(lesson, points)
    answers = [cell.id for cell in cells if utils.is_solution(cell)]
    return notebook_of(cells, week=lesson.week, answers=answers)


def release_stages(solution: NotebookNode, config: Config) -> list[NotebookNode]:
    """A notebook with its header and locks, then without its solutions, then as students get it.

    These are the steps of `nbgrader generate_assignment`, so that both write the same bytes.
    """
    stages = [solution]
    for steps in (
        ("IncludeHeaderFooter", "LockCells", "ClearOutput"),
        ("ClearSolutions", "CheckCellMetadata", "ComputeChecksums"),
        ("ClearHiddenTests", "ClearMarkScheme", "ComputeChecksums"),
    ):
        notebook = from_dict(stages[-1])  # a deep copy
        for step in steps:
            notebook, _ = getattr(preprocessors, step)(config=config).preprocess(notebook, {})
        stages.append(notebook)
    return stages[1:]


def week_notebooks(
    lesson: Lesson, points: Mapping[str, float], config: Config
) -> tuple[NotebookNode, NotebookNode]:
    """The solution notebook and the student notebook."""
    solution = solution_notebook(lesson, points)
    student = release_stages(solution, config)[-1]
    for notebook in (solution, student):
        notebook.metadata.mlcourse.fingerprints = [fingerprint(solution), fingerprint(student)]
    return solution, student


def _cells(lesson: Lesson, points: Mapping[str, float]) -> list[NotebookNode]:
    counts: Counter[str] = Counter()

    def numbered(kind: str) -> str:
        counts[kind] += 1
        return f"{kind}-{counts[kind]:02}"

    cells = []
    for cell in lesson.cells:
        marks, source = cell.metadata, cell.source
        if name := marks.get("exercise"):
            test = TEST_CELL.format(week=lesson.week, name=name)
            cells.append(new_code_cell(source, **_graded(name, solution=True)))
            # The tag lets Run All go on past an exercise that is not done yet.
            marked = _graded(f"test_{name}", "raises-exception", grade=True, locked=True, points=points[name])
            cells.append(new_code_cell(test, **marked))
        elif name := marks.get("written"):
            marked = _graded(name, grade=True, solution=True, points=marks.points)
            cells.append(new_markdown_cell(source, **marked))
        elif "setup" in marks:
            cells.append(new_code_cell(source, **_graded(numbered("setup"), locked=True)))
        elif cell.cell_type == "code":
            cells.append(new_code_cell(source, **_graded(numbered("demo"), DEMO_TAG, locked=True)))
        elif "slide" not in marks:
            cells.append(new_markdown_cell(source, id=numbered("text")))
    return cells


def _graded(grade_id: str, *tags: str, **role: float) -> dict[str, Any]:
    """The id and metadata of a cell that nbgrader knows."""
    defaults = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    metadata: dict[str, Any] = {"nbgrader": {**defaults, "grade_id": grade_id, **role}}
    return {"id": grade_id, "metadata": metadata | ({"tags": list(tags)} if tags else {})}
