"""Measure what a worker and its children hold."""

import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from grader.sandbox.scratch import bytes_in

GONE = (psutil.Error, OSError)  # what asking about a process raises if it has just ended


class Usage(NamedTuple):
    memory: float = 0  # bytes, as are the next two
    reserved: float = 0  # memory that was asked for, whether or not it is in use
    disk: float = 0
    tasks: float = 0  # processes and threads

    def minus(self, other: Usage) -> Usage:
        return Usage(*(ours - theirs for ours, theirs in zip(self, other)))


def measure(processes: list[psutil.Process], scratch: Path, most_disk: float) -> Usage:
    """Return their usage. Counting files stops at `most_disk`, and `disk` is then infinite."""
    memory = reserved = unlinked = 0
    for process in processes:
        with suppress(*GONE):
            held = process.memory_info()
            memory, reserved = memory + held.rss, max(reserved, getattr(held, "data", 0))
            if sys.platform == "linux":
                unlinked += _unlinked_bytes(process.pid)
                if len(processes) > 1:  # forks share most of their pages: count each once, which is slower
                    memory += process.memory_full_info().pss - held.rss
    return Usage(memory, reserved, unlinked + bytes_in(scratch, most_disk), count_tasks(processes))


def count_tasks(processes: list[psutil.Process]) -> int:
    tasks = 0
    for process in processes:
        with suppress(*GONE):
            tasks += process.num_threads()
    return tasks


def _unlinked_bytes(pid: int) -> int:
    """Add up the files that are deleted but still open, which take up the disk all the same."""
    total = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            about = descriptor.stat()
            total += about.st_size if stat.S_ISREG(about.st_mode) and not about.st_nlink else 0
    return total
