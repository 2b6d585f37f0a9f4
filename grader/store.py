"""The course's private folder, .mlcourse/: its versioned JSON files, and the lock on changing the course."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader.course import Course
from grader.errors import CourseError
from grader.files import PRIVATE_FOLDER, make_folder, write_whole

FORMAT = 1


def private(course: Course, *parts: str) -> Path:
    return course.root.joinpath(PRIVATE_FOLDER, *parts)


def load(file: Path) -> dict[str, Any]:
    if not file.exists():
        return {}
    try:
        stored = json.loads(file.read_bytes())
        version, content = stored["format"], stored["content"]
    except (ValueError, LookupError, TypeError) as error:
        raise CourseError(f"{file} is damaged ({error}). Restore it from a backup.") from error
    if version != FORMAT:
        raise CourseError(f"{file} has format {version}, and this mlcourse reads format {FORMAT}.")
    return dict(content)


def save(file: Path, content: dict[str, Any]) -> None:
    write_whole(file, json.dumps({"format": FORMAT, "content": content}, indent=1).encode())


@contextmanager
def sole_writer(course: Course) -> Iterator[None]:
    """Wait until no other command is changing the course, and keep the next one waiting meanwhile."""
    from filelock import FileLock, Timeout

    make_folder(private(course))
    lock = FileLock(private(course, "lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print("Another mlcourse command is changing this course. Waiting for it to end.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
