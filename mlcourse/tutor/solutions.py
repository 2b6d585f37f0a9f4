"""Reference solutions, where a student has them: in a clone of the course, or in a released file.

A week's released solutions are `solutions.json`, beside its `checks.json`:
{"week": "week01-regression", "solutions": {"mse": "def mse(y, y_hat): ..."}}. `build` never writes it.
"""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

SOLUTIONS_FILE = "solutions.json"
_MARKER = re.compile(r"^.*(BEGIN|END) SOLUTION.*\n?", re.M)


def without_markers(solution: str) -> str:
    return _MARKER.sub("", solution).rstrip()


def solutions_as_json(week: str, cells: Mapping[str, str]) -> str:
    """The text of the released file, from each exercise's cell."""
    solutions = {name: without_markers(cell) for name, cell in cells.items()}
    return json.dumps({"week": week, "solutions": solutions}, indent=1) + "\n"


def find_solution(week: str, exercise: str, folders: Iterable[Path]) -> str:
    """`folders` are where the week's keys are looked for. A clone's lessons are two levels above."""
    for folder in folders:
        with suppress(OSError, ValueError, LookupError, TypeError):
            released = json.loads((folder / SOLUTIONS_FILE).read_bytes())
            if released["week"] == week:
                return str(released["solutions"][exercise])
        with suppress(OSError):
            text = (folder.parent.parent / "solutions" / week / "lesson.md").read_text(encoding="utf-8-sig")
            if cell := re.search(
                rf'^(`{{3,}})python [^\n]*exercise="{exercise}"[^\n]*\n(.*?)^\1', text, re.S | re.M
            ):
                return without_markers(cell[2])
    return ""
