"""Read what a student handed in, and tell which file is which of the week's notebooks."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from nbgrader.utils import parse_utc

from grader.authoring.master import Master, Role, Slot
from grader.authoring.names import names_in
from grader.authoring.notebooks import DEMO_TAG
from grader.course import Course
from grader.files import list_files
from grader.settings import MB
from grader.submissions.formats import TIMESTAMP
from grader.submissions.recognise import ENOUGH
from grader.text import encodable

MAX_BYTES = 200 * MB
MAX_FILES = 2_000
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


@dataclass
class Submission:
    notebooks: dict[str, list[Cell]] = field(default_factory=dict)  # by the instructor's name for each
    files: dict[str, bytes] = field(default_factory=dict)  # all the others
    timestamp: datetime | None = None
    doubts: list[str] = field(default_factory=list)


def submitted_folders(course: Course, week: str) -> dict[str, Path]:
    pattern = course.folder(course.layout.submitted_directory, week, "\0").as_posix()
    before, after = pattern.split("\0")
    parent, _, start = before.rpartition("/")
    name = re.compile(f"{re.escape(start)}([^.].*){re.escape(after.partition('/')[0])}")
    entries = Path(parent).iterdir() if Path(parent).is_dir() else ()
    students = {match[1] for entry in entries if (match := name.fullmatch(entry.name))}
    students -= set(course.layout.student_id_exclude.split(","))
    folders = {student: Path(f"{before}{student}{after}") for student in sorted(students)}
    return {student: folder for student, folder in folders.items() if folder.is_dir()}


def submitted_files(course: Course, folder: Path) -> dict[str, Path]:
    files = list_files(folder, [*course.layout.ignore, ".ipynb_checkpoints"])
    if len(files) > MAX_FILES or sum(path.stat().st_size for path in files.values()) > MAX_BYTES:
        raise Unreadable(f"it has more than {MAX_FILES:,} files or {MAX_BYTES // MB} MB")
    return files


def read_submission(paths: dict[str, Path], masters: Sequence[Master]) -> Submission:
    submission, problems, broken = Submission(), [], []
    copies: dict[str, dict[str, list[Cell]]] = {master.name: {} for master in masters}
    for name, path in paths.items():
        data = path.read_bytes()
        if not (name.lower().endswith(".ipynb") or (_NOTEBOOK_START.match(data) and b'"cell_type"' in data)):
            submission.files[name] = data
            continue
        try:
            cells, week = read_cells(data)
        except Unreadable as error:
            broken.append(f"{name} {error}")
            continue
        if master := _whose(name, cells, masters):
            copies[master.name][name] = cells
        else:
            problems.append(f"{name} is {f'the notebook of {week}' if week else 'some other notebook'}")
    for master in masters:
        if found := copies[master.name]:
            submission.notebooks[master.name] = _choose(master, found, submission.doubts)
        elif broken or not any(copies.values()):
            sent = ", ".join([name for name in submission.files if name != TIMESTAMP][:5]) or "nothing"
            raise Unreadable("; ".join(broken or problems) or f"it holds no notebook, only {sent}")
        else:
            submission.doubts += [f"{master.name}.ipynb was not handed in", *problems]
    submission.doubts += broken
    if text := submission.files.get(TIMESTAMP, b"").decode(errors="replace").strip():
        try:
            submission.timestamp = parse_utc(text)
        except (ValueError, OverflowError):
            submission.doubts.append(f"its {TIMESTAMP} holds no time")
    return submission


def read_cells(data: bytes) -> tuple[list[Cell], str]:
    """A notebook's cells, and the week that it says it is. Outputs and most metadata are left behind."""
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Unreadable(_damage(data)) from error
    stored = _field(notebook, "cells", list)
    if not stored:
        raise Unreadable("has no cells")
    cells = [_cell(each) for each in stored[: MAX_CELLS + 1] if isinstance(each, dict)]
    if len(cells) > MAX_CELLS or sum(len(cell.source) for cell in cells) > MAX_SOURCE:
        raise Unreadable(f"has more than {MAX_CELLS:,} cells or {MAX_SOURCE:,} characters in them")
    week = _field(_field(_field(notebook, "metadata", dict), "mlcourse", dict), "week", str)
    return cells, encodable(week[:60])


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


def _whose(name: str, cells: list[Cell], masters: Sequence[Master]) -> Master | None:
    lines = {line.strip() for cell in cells for line in cell.source.splitlines()}
    alike = [master for master in masters if _resembles(cells, lines, master)]
    return max(
        alike,
        key=lambda master: (
            len(lines & master.lines) / len(lines | master.lines) + 0.25 * (name == f"{master.name}.ipynb")
        ),
        default=None,
    )


def _resembles(cells: list[Cell], lines: set[str], master: Master) -> bool:
    """Assignments share boilerplate and ids such as "q1", so the functions that are asked for count most."""
    words = {word for cell in cells if cell.kind == "code" for word in re.findall(r"\w+", cell.source)}
    if master.functions and not master.functions & words:
        return False
    if len(lines & master.lines) >= ENOUGH * len(master.lines):
        return True
    ids = {cell.grade_id for cell in cells} - {""}
    if not master.functions:
        return bool(ids) and ids <= master.by_grade_id.keys()
    defined = {name for cell in cells if cell.kind == "code" for name in names_in(cell.source).functions}
    own_ids = {slot.grade_id for slot in master.having(Role.ANSWER)}
    enough = len(master.functions) / 2 if ids - master.by_grade_id.keys() else 1
    return len(master.functions & defined) >= enough or own_ids <= ids


def _choose(master: Master, copies: dict[str, list[Cell]], doubts: list[str]) -> list[Cell]:
    """Of several copies: one with work in it, under the right name, or else with the most work."""
    if len(copies) == 1:
        return next(iter(copies.values()))
    work = {
        name: frozenset(line.strip() for cell in cells for line in cell.source.splitlines()) - master.lines
        for name, cells in copies.items()
    }
    best = max(copies, key=lambda name: (bool(work[name]), name == f"{master.name}.ipynb", len(work[name])))
    if others := [name for name in copies if work[name] - work[best]]:
        doubts.append(f"{best} was graded, and there is other work in {', '.join(others)}")
    return copies[best]
