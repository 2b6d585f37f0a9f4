"""Write autograded/<student>/<week>/, which the Formgrader shows."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nbgrader.utils import rmtree

from grader.authoring.master import Role
from grader.course import Course
from grader.engine.identify import is_blank
from grader.engine.outputs import Output, bundle
from grader.engine.restore import Restored
from grader.files import write_tree
from grader.submissions.cells import Cell


def as_notebook(restored: Restored, outputs: Mapping[int, list[Output]]) -> dict[str, Any]:
    """Valid by construction: nothing of the student's is copied but text and images."""
    cells, count = [], 0
    for at, cell in enumerate(restored.cells):
        stored = _stored(cell) | {"id": f"cell-{at + 1}"}
        if cell.kind == "code":
            count += at in outputs
            stored |= {"execution_count": count if at in outputs else None, "outputs": outputs.get(at, [])}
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
        stored["attachments"] = {name: found for name, each in attachments.items() if (found := bundle(each))}
    return stored


def write_autograded(
    course: Course, week: str, student: str, notebooks: Mapping[str, Any], files: Mapping[str, bytes]
) -> None:
    folder = autograded_folder(course, week, student)
    draft = folder.with_name(f".{folder.name}.{os.getpid()}")
    stored = {f"{name}.ipynb": json.dumps(notebook).encode() for name, notebook in notebooks.items()}
    _remove(draft)
    write_tree(draft, {**files, **stored}, mode=0o664 if course.layout.groupshared else 0o444)
    _remove(folder)
    draft.rename(folder)


def autograded_folder(course: Course, week: str, student: str) -> Path:
    return course.folder(course.layout.autograded_directory, week, student)


def remove_autograded(course: Course, week: str, student: str) -> None:
    _remove(autograded_folder(course, week, student))


def _remove(folder: Path) -> None:
    if folder.exists():
        rmtree(str(folder))
