"""Collect what the running cell prints, shows and raises, up to a limit, in nbformat's form."""

import base64
import io
import json
import sys
import traceback
from typing import Any

CELL_TEXT = 50_000  # characters that one cell may print
CELL_OUTPUT = 3_000_000  # bytes of all of one cell's outputs
NOTEBOOK_OUTPUT = 10_000_000
# How the file names of cells begin. By the first part, numba and joblib know code that has no real file.
ANY_CELL = "<ipython-"
OWN_CELL, INSTRUCTORS_CELL = f"{ANY_CELL}your cell ", f"{ANY_CELL}cell "


class Outputs:
    def __init__(self) -> None:
        self.notebook_room = NOTEBOOK_OUTPUT
        self.begin_cell()

    def begin_cell(self) -> None:
        self.text_room, self.room = CELL_TEXT if self.notebook_room > 0 else 500, CELL_OUTPUT
        self.passed_over: list[str] = []  # errors that did not end the cell
        self.clear()

    def clear(self) -> None:
        self.items: list[dict[str, Any]] = []
        self.complaint = ""  # what the instructor's own code wrote to stderr
        self.has_value = self.clear_at_next = False

    def write(self, name: str, text: str, is_complaint: bool = False) -> None:
        if self.clear_at_next and text:
            self.clear()
        if is_complaint and not self.has_value and len(self.complaint) < 1000:  # nbgrader heeds the first
            self.complaint += text[:1000]
        if self.text_room <= 0 or not text:
            return
        kept = text[: self.text_room]
        self.text_room -= len(kept)
        self.notebook_room -= len(kept)
        if self.text_room <= 0:
            kept += "\n... The rest of this cell's output was not kept.\n"
        if self.items and self.items[-1].get("name") == name:
            self.items[-1]["text"] += kept
        else:
            self.items.append({"output_type": "stream", "name": name, "text": kept})

    def show(self, kind: str, data: dict[str, Any]) -> None:
        if self.clear_at_next:
            self.clear()
        bundle = {
            mime: base64.b64encode(value).decode() if isinstance(value, bytes) else value
            for mime, value in data.items()
            if isinstance(value, str | bytes)
        }
        size = len(json.dumps(bundle)) + 100
        if size <= min(self.room, self.notebook_room) or (kind == "execute_result" and size < 200):  # a mark
            self.room, self.notebook_room = self.room - size, self.notebook_room - size
            self.items.append({"output_type": kind, "data": bundle})
            self.has_value |= kind == "execute_result"
        else:
            self.write("stdout", "... An output was too large to keep.\n")

    def fail(self, error: BaseException) -> None:
        """Record an error, with the notebook's own lines and none of a library's."""
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(ANY_CELL)]
        lines = [*traceback.format_list(frames[-12:]), *traceback.format_exception_only(error)]
        try:
            message = str(error)[:1000]
        except Exception:
            message = ""
        shown = [line.replace(ANY_CELL, "<").rstrip()[:1000] for line in lines[:30]]
        self.items.append(
            {"output_type": "error", "ename": type(error).__name__, "evalue": message, "traceback": shown}
        )


OUTPUTS = Outputs()


class Stream(io.TextIOBase):
    """Takes the place of `sys.stdout` or `sys.stderr`."""

    encoding = "UTF-8"

    def __init__(self, name: str, descriptor: int) -> None:
        self.name, self.descriptor = name, descriptor
        self.buffer = open(descriptor, "wb", buffering=0, closefd=False)  # noqa: SIM115

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        OUTPUTS.write(self.name, text, self.name == "stderr" and _is_instructors_code_running())
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.descriptor

    def close(self) -> None:
        """Stay open, so that later cells can still print."""


def _is_instructors_code_running() -> bool:
    """Whether this thread's call stack has one of the instructor's cells, and none of the student's."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe())]
    return any(file.startswith(INSTRUCTORS_CELL) for file in files) and not any(
        file.startswith(OWN_CELL) for file in files
    )
