"""The small versioned JSON files that a course keeps under .mlcourse/."""

import json
from pathlib import Path
from typing import Any

from grader.course import Course
from grader.errors import CourseError
from grader.files import write_whole

FOLDER = ".mlcourse"
FORMAT = 1


def private(course: Course, *parts: str) -> Path:
    home = course.root / FOLDER
    home.mkdir(mode=0o700, exist_ok=True)
    return home.joinpath(*parts)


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
