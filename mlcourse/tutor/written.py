"""Which written answers are still empty in the saved notebook."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

PLACEHOLDER = "YOUR ANSWER HERE"  # nbgrader's


def written_answers(week: str, folder: Path, namespace: Mapping[str, Any]) -> list[bool] | None:
    """Whether each written answer has been begun, in order. None if the saved notebook cannot be found."""
    named = [namespace.get("__vsc_ipynb_file__"), namespace.get("__session__"), os.getenv("JPY_SESSION_NAME")]
    ours = [folder / Path(name).name for name in named if isinstance(name, str) and name]
    # The name that a kernel is given is out of date once the notebook is renamed.
    for files in (ours[:1], folder.glob("*.ipynb")):
        found = [answers for file in files if (answers := _answers(file, week)) is not None]
        if len(found) == 1:
            return found[0]
    return None


def _answers(file: Path, week: str) -> list[bool] | None:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        notebook = json.loads(file.read_bytes())
        if notebook["metadata"]["mlcourse"]["week"] == week:
            return [
                bool(cell.get("attachments")) or "".join(cell["source"]).strip() not in ("", PLACEHOLDER)
                for cell in notebook["cells"]
                if all(cell["metadata"].get("nbgrader", {}).get(role) for role in ("grade", "solution"))
            ]
    return None
