"""Read the cells of a notebook that a student sent, however it is damaged."""

import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.authoring.master import Slot
from grader.authoring.notebooks import DEMO_TAG
from grader.text import encodable

MAX_CELLS = 2_000
MAX_SOURCE = 5_000_000  # characters in all of a notebook's cells
_NOTEBOOK_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"(cells|nbformat|metadata)')


class Unreadable(Exception):
    """The submission cannot be graded as it is. The message says why."""


@dataclass(eq=False)
class Cell:
    kind: str
    source: str
    id: str = ""
    grade_id: str = ""
    demo: bool = False
    attachments: Any = None
    slot: Slot | None = None  # the cell of the instructor's notebook that it stands for


@dataclass(frozen=True)
class Sent:
    """A student's notebook, without its outputs."""

    cells: list[Cell]
    about: dict[str, Any]  # what `build` wrote into its metadata, if it is still there

    @cached_property
    def lines(self) -> frozenset[str]:
        return frozenset(line.strip() for cell in self.cells for line in cell.source.splitlines())


def is_notebook(name: str, data: bytes) -> bool:
    return name.lower().endswith(".ipynb") or bool(_NOTEBOOK_START.match(data) and b'"cell_type"' in data)


def read_notebook(data: bytes) -> Sent:
    """Raises Unreadable, with a message that follows the file's name."""
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Unreadable(_damage(data)) from error
    if not (stored := _field(notebook, "cells", list)):
        raise Unreadable("has no cells")
    cells = [_cell(each) for each in stored[: MAX_CELLS + 1] if isinstance(each, dict)]
    if len(cells) > MAX_CELLS or sum(len(cell.source) for cell in cells) > MAX_SOURCE:
        raise Unreadable(f"has more than {MAX_CELLS:,} cells or {MAX_SOURCE:,} characters in them")
    return Sent(cells, _field(_field(notebook, "metadata", dict), "mlcourse", dict))


def _field(holder: Any, name: str, kind: type) -> Any:
    value = holder.get(name) if isinstance(holder, dict) else None
    return value if isinstance(value, kind) else kind()


def _cell(stored: dict[str, Any]) -> Cell:
    metadata, kind = _field(stored, "metadata", dict), stored.get("cell_type")
    source = _field(stored, "source", str) or "".join(map(str, _field(stored, "source", list)))
    return Cell(
        kind if kind in ("code", "markdown") else "raw",
        encodable(source).replace("\r\n", "\n"),
        _field(stored, "id", str) or _field(metadata, "id", str),  # where Colab keeps it
        _field(_field(metadata, "nbgrader", dict), "grade_id", str),
        DEMO_TAG in _field(metadata, "tags", list),
        stored.get("attachments"),
    )


def _damage(data: bytes) -> str:
    if not data.strip():
        return "is empty"
    if data.startswith(b"%PDF"):
        return "is a PDF, not a notebook"
    if re.search(rb"^<{7}", data, re.M):
        return "holds the markers of an unfinished git merge"
    return "is cut short or damaged" if _NOTEBOOK_START.match(data) else "is not a notebook"
