"""Measure what a worker and its children hold."""

import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from grader.sandbox.scratch import bytes_in

GONE = (psutil.NoSuchProcess, psutil.AccessDenied, FileNotFoundError, ProcessLookupError)


class Usage(NamedTuple):
    memory: float = 0  # bytes, as are the next two
    reserved: float = 0  # memory that was asked for, whether or not it is in use
    disk: float = 0
    tasks: float = 0  # processes and threads

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*(ours + theirs for ours, theirs in zip(self, other)))

    def minus(self, other: "Usage") -> "Usage":
        return Usage(*(ours - theirs for ours, theirs in zip(self, other)))


def measure(processes: list[psutil.Process], scratch: Path, most: Usage) -> Usage:
    """Memory below `most` may be overstated, and files past it are not counted."""
    memory = reserved = unlinked = 0
    for process in processes:
        with suppress(*GONE):
            held = process.memory_info()
            memory, reserved = memory + held.rss, max(reserved, getattr(held, "data", 0))
            unlinked += _unlinked_bytes(process.pid)
    if memory > most.memory and len(processes) > 1 and sys.platform == "linux":
        memory = _unshared_memory(processes)
    return Usage(memory, reserved, unlinked + bytes_in(scratch, most.disk), count_tasks(processes))


def count_tasks(processes: list[psutil.Process]) -> int:
    tasks = 0
    for process in processes:
        with suppress(*GONE):
            tasks += process.num_threads()
    return tasks


def _unshared_memory(processes: list[psutil.Process]) -> int:
    """Forks share most of their pages. This counts each page once, and is slower to find out."""
    total = 0
    for process in processes:
        with suppress(*GONE):
            total += process.memory_full_info().pss
    return total


def _unlinked_bytes(pid: int) -> int:
    """Files that are deleted but still open take up the disk all the same."""
    total = 0
    with suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                about = descriptor.stat()
                total += about.st_size if stat.S_ISREG(about.st_mode) and not about.st_nlink else 0
    return total
