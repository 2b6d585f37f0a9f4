"""Find marks that belong to an earlier submission, as when grading was stopped after intake."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from grader.course import Course


def changed_since_grading(course: Course, week: str, students: Iterable[str]) -> list[str]:
    """File times pick the suspects cheaply. Copying a course changes those too, so the content decides."""
    layout = course.layout
    suspects = {
        student: folder
        for student in students
        for folder in [course.folder(layout.submitted_directory, week, student)]
        if 0 < _newest(course.folder(layout.autograded_directory, week, student)) < _newest(folder)
    }
    if not suspects:
        return []
    from grader.engine.assignment import fingerprint
    from grader.engine.grading import submission_digest
    from grader.gradebook.database import Database
    from grader.gradebook.record import read_recorded
    from grader.submissions.submission import Unreadable, submitted_files

    stamp, recorded = fingerprint(course, week), read_recorded(Database(course), week)
    for student in suspects.keys() & recorded.keys():
        with suppress(Unreadable):
            files = submitted_files(course, suspects[student])
            if recorded[student].graded_from == submission_digest(files, stamp):
                del suspects[student]
    return list(suspects)


def _newest(folder: Path) -> int:
    return max((file.lstat().st_mtime_ns for file in folder.iterdir()), default=0) if folder.is_dir() else 0
