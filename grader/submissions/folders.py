"""The folders in submitted/: who has one, and how much it may hold."""

import math
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

from grader.course import Course
from grader.files import list_files
from grader.settings import MB
from grader.submissions.formats import TIMESTAMP, nbgrader_time
from grader.text import listed

LEFT_OUT = "left-out.txt"  # what the student sent and the folder lacks: each line is a cause for review
MAX_BYTES = 250 * MB
MAX_FILES = 2_000


def submitted_folders(course: Course, week: str, step: str = "") -> dict[str, Path]:
    """The folder of each student who has submitted this week, or who has reached another `step`."""
    pattern = course.folder(step or course.layout.submitted_directory, week, "\0").as_posix()
    before, after = pattern.split("\0")
    parent, _, start = before.rpartition("/")
    name = re.compile(f"{re.escape(start)}([^.].*){re.escape(after.partition('/')[0])}")
    entries = Path(parent).iterdir() if Path(parent).is_dir() else ()
    students = {match[1] for entry in entries if (match := name.fullmatch(entry.name))}
    students -= set(course.layout.student_id_exclude.split(","))
    folders = {student: Path(f"{before}{student}{after}") for student in sorted(students)}
    return {student: folder for student, folder in folders.items() if folder.is_dir()}


def submitted_files(course: Course, folder: Path) -> dict[str, Path]:
    return list_files(folder, [*course.layout.ignore, ".ipynb_checkpoints"])


def submitted_time(folder: Path) -> datetime | None:
    file = folder / TIMESTAMP
    return nbgrader_time(file.read_text(errors="replace")) if file.is_file() else None


class Allowance:
    """Counts one submission's files against the limits, and notes what does not fit."""

    def __init__(self) -> None:
        self.bytes, self.files = MAX_BYTES, MAX_FILES
        self.left_out: list[str] = []

    def admit(self, sizes: Mapping[str, int]) -> list[str]:
        """The names that fit. Notebooks go first, so that a folder of data cannot crowd them out."""
        kept, over = [], []
        for name in sorted(sizes, key=lambda name: not name.lower().endswith(".ipynb")):
            if name in (TIMESTAMP, LEFT_OUT) and sizes[name] < MB:
                kept.append(name)
            elif sizes[name] > self.bytes or not self.files:
                over.append(name)
            else:
                self.bytes, self.files = self.bytes - sizes[name], self.files - 1
                kept.append(name)
        if over:
            limits = f"{MAX_FILES:,} files and {MAX_BYTES // MB} MB"
            self.left_out.append(f"{listed(over, 3)} did not fit: one student may send {limits}")
        return kept


def spread[T](submissions: list[T], most: int) -> list[T]:
    """At most so many of them, evenly spaced: enough to tell what a class has sent."""
    return submissions[:: math.ceil(len(submissions) / most) or 1]
