"""Write autograded/<student>/<week>/, which may be handed back, and keep apart what only markers may see.

Code that has run a hidden test can repeat it in any later output or file. So from the first hidden test on,
these go only into the markers' copy, in .mlcourse/marking/.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nbformat import from_dict
from nbgrader.utils import determine_grade, rmtree

from grader import store
from grader.authoring.master import Role
from grader.course import Course
from grader.engine import outputs
from grader.engine.identify import is_blank
from grader.engine.outputs import Output
from grader.engine.restore import Restored
from grader.files import replace_folder, write_whole
from grader.submissions.cells import Cell

Notebook = dict[str, Any]
HANDED_OUT = "handed_out"  # in the metadata of a cell that has a hidden part: its text without that part
WITHHELD = "Only markers see this output, since it could give away a hidden test."


def as_notebook(restored: Restored, shown: Mapping[int, list[Output]]) -> Notebook:
    """The graded notebook as a marker sees it. Nothing of the student's is copied but text and pictures."""
    hidden = {slot.source: slot for slot in restored.master.slots if slot.source != slot.handed_out}
    cells, count = [], 0
    for at, cell in enumerate(restored.cells):
        stored: dict[str, Any] = _stored(cell) | {"id": f"cell-{at + 1}"}
        if (slot := hidden.get(cell.source)) and slot.exercise:  # its hidden cases are in no cell or output
            stored["source"] = slot.handed_out
        elif slot:
            stored["metadata"][HANDED_OUT] = slot.handed_out
        if cell.kind == "code":
            count += at in shown
            stored |= {"execution_count": count if at in shown else None, "outputs": shown.get(at, [])}
        cells.append(stored)
    return {"cells": cells, "metadata": restored.master.metadata, "nbformat": 4, "nbformat_minor": 5}


def _stored(cell: Cell) -> dict[str, Any]:
    slot = cell.slot
    known = slot and slot.role not in (Role.GIVEN, Role.DEMO)
    metadata = {"nbgrader": slot.nbgrader} if slot and known else {}
    stored: dict[str, Any] = {"cell_type": cell.kind, "metadata": metadata, "source": cell.source}
    if slot and slot.role is Role.ANSWER and slot.points is not None and is_blank(cell, slot):
        stored["source"] = slot.source  # as nbgrader's checksum has it
    attachments = cell.attachments or (slot and slot.cell.get("attachments"))
    if cell.kind == "markdown" and isinstance(attachments, dict):
        stored["attachments"] = {name: _pictures(forms) for name, forms in attachments.items()}
    return stored


def _pictures(forms: Any) -> dict[str, str]:
    kinds = [kind for kind in forms if kind.startswith("image/")] if isinstance(forms, dict) else []
    return {k: outputs.text_of(forms, k) or "".join(map(str, outputs.list_of(forms, k))) for k in kinds}


def for_students(notebooks: Mapping[str, Notebook]) -> dict[str, Notebook]:
    """The notebooks, in the order in which they ran, without hidden tests, marking guides or later output."""
    returned, withheld = {}, False
    for name, notebook in notebooks.items():
        cells = [{**cell, "metadata": dict(cell["metadata"])} for cell in notebook["cells"]]
        for cell in cells:
            withheld |= HANDED_OUT in cell["metadata"] and cell["cell_type"] == "code"
            cell["source"] = cell["metadata"].pop(HANDED_OUT, cell["source"])
            if withheld and cell.get("outputs"):
                cell["outputs"] = _only_points(cell)
        returned[name] = {**notebook, "cells": cells}
    return returned


def _only_points(cell: dict[str, Any]) -> list[Output]:
    """Outputs that tell nothing, and from which nbgrader works out the same points as from the cell's own."""
    role, notice = cell["metadata"].get("nbgrader", {}), outputs.stream(WITHHELD)
    if not role.get("grade") or role.get("solution"):
        return [notice]
    try:
        points, most = determine_grade(from_dict(cell))
    except ValueError:  # it gave more points than it has
        return [notice]
    if points == most:
        return [notice]
    return (
        [notice, outputs.value({"text/plain": repr(points)})]
        if points
        else [outputs.error("Failed", WITHHELD)]
    )


def write_autograded(
    course: Course,
    week: str,
    student: str,
    notebooks: Mapping[str, Notebook],
    files: Mapping[str, bytes],
    writable: bool = False,
) -> None:
    """Replace a student's folder, and the markers' copy if they are to see more than is in it."""
    folder, markers = autograded_folder(course, week, student), _markers_folder(course, week, student)
    returned = for_students(notebooks)
    _remove(markers)
    if returned != notebooks:
        secret = {
            name: data for name, data in files.items() if not _is_known(course, week, student, name, data)
        }
        files = {name: data for name, data in files.items() if name not in secret}
        for name, data in (secret | _as_files(notebooks)).items():
            write_whole(markers / name, data)
    mode = 0o664 if course.layout.groupshared else 0o644 if writable else 0o444
    replace_folder(folder, {**files, **_as_files(returned)}, _remove, mode)


def _is_known(course: Course, week: str, student: str, name: str, data: bytes) -> bool:
    """Whether the student has this very file already, because it was handed out or they handed it in."""
    given = course.release(week) if course.release(week).is_dir() else course.source(week)
    theirs = course.folder(course.layout.submitted_directory, week, student)
    return any(file.is_file() and file.read_bytes() == data for file in (given / name, theirs / name))


def _as_files(notebooks: Mapping[str, Notebook]) -> dict[str, bytes]:
    return {f"{name}.ipynb": json.dumps(notebook).encode() for name, notebook in notebooks.items()}


def markers_notebook(course: Course, week: str, student: str, name: str) -> Notebook | None:
    """The markers' copy of a notebook, unless there is none or nbgrader's own executor has graded it since."""
    try:
        whole, returned = (
            json.loads((folder(course, week, student) / f"{name}.ipynb").read_bytes())
            for folder in (_markers_folder, autograded_folder)
        )
    except FileNotFoundError, PermissionError:
        return None
    ours = [cell["source"] for cell in for_students({name: whole})[name]["cells"]]
    return whole if ours == ["".join(cell["source"]) for cell in returned["cells"]] else None


def autograded_folder(course: Course, week: str, student: str) -> Path:
    return course.folder(course.layout.autograded_directory, week, student)


def _markers_folder(course: Course, week: str, student: str) -> Path:
    return store.private(course, "marking", week, student)


def remove_autograded(course: Course, week: str, student: str) -> None:
    _remove(autograded_folder(course, week, student))
    _remove(_markers_folder(course, week, student))


def _remove(folder: Path) -> None:
    if folder.exists():
        rmtree(str(folder))
