"""Make a week's notebooks and answer keys from its lesson, and write them once the proofs hold."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from grader.authoring import Exercise, proofs
from grader.authoring.cases import course_secret, make_key, make_scheme
from grader.authoring.decks import DECKS_FOLDER, deck_notebook
from grader.authoring.lesson import (
    CHECKS_FILE,
    LESSON_FILE,
    Lesson,
    authors_code,
    has_lesson,
    load_exercises,
    read_lesson,
    run_definitions,
)
from grader.authoring.notebooks import notebook_of, was_edited, week_notebooks
from grader.course import Course
from grader.errors import CourseError
from grader.files import write_whole
from grader.settings import read_settings
from mlcourse.key import KEY_FILE, RULES_FILE, Key, Limits, keys_as_json, read_keys, with_limits

WELCOME = "welcome"
# The code that decides what a key holds. When it changes, the keys are made again.
KEY_MAKERS = (
    *(f"mlcourse/{name}.py" for name in ("attempt", "key", "plain", "stumbles")),
    *(f"grader/authoring/{name}.py" for name in ("cases", "exercise", "lesson")),
)
Files = dict[Path, bytes]


@dataclass(frozen=True)
class Built:
    """A week's generated files, not yet proved or written."""

    lesson: Lesson
    exercises: dict[str, Exercise]
    student: NotebookNode
    for_instructors: Files
    for_students: Files

    @property
    def files(self) -> Files:
        return self.for_instructors | self.for_students


def lesson_weeks(course: Course) -> list[str]:
    """The weeks that have a lesson, with other folders such as a practice paper after them."""
    weeks = [week for week in course.weeks() if has_lesson(course.source(week))]
    return sorted(weeks, key=lambda week: not week.startswith("week"))


def build_week(course: Course, week: str, only_if_changed: bool = False) -> list[Path]:
    """Generate, prove and write one week. Returns the notebooks that were left alone because of edits."""
    built = generate(course, week)
    proved = only_if_changed and not stale_files(built.for_students)  # or they would not have been written
    if not proved and (problems := list(dict.fromkeys(prove(built, [course_secret(course.root)])))):
        raise CourseError("\n- ".join([f"{week} was not built:", *problems]))
    return write_files(built.files)


def generate(course: Course, week: str) -> Built:
    source, release = course.source(week), course.release(week)
    if not has_lesson(source):
        raise CourseError(
            f"{week} has no {LESSON_FILE}. For a plain notebook, use `nbgrader generate_assignment`."
        )
    lesson = read_lesson(source)
    exercises = load_exercises(lesson)
    with authors_code(f"{week}/{LESSON_FILE}: removing the solutions"):
        solution, student = week_notebooks(
            lesson, {e.name: e.points for e in exercises.values()}, course.config
        )
    instructors = {source / f"{week}.ipynb": _as_bytes(solution)}
    students = {release / f"{week}.ipynb": _as_bytes(student)}
    students |= {
        release / file.relative_to(source): file.read_bytes() for file in _supporting(course, source)
    }
    if exercises:
        instructors[source / KEY_FILE] = students[release / KEY_FILE] = _keys(course, lesson, exercises)
    if deck := deck_notebook(lesson):
        students[course.release(DECKS_FOLDER) / f"{week}.ipynb"] = _as_bytes(deck)
    return Built(lesson, exercises, student, instructors, students)


def prove(built: Built, secrets: Iterable[int]) -> Iterator[str]:
    """The problems that the proofs find, with the hidden cases of each secret."""
    keys = _keys_as_students_read_them(built)
    blanks = proofs.blank_answers(built.student, run_definitions(built.lesson))
    for number, secret in enumerate(secrets):
        for name, exercise in built.exercises.items():
            scheme = make_scheme(exercise, secret, keys[name])
            if number == 0:
                yield from proofs.hint_problems(exercise, scheme)
            yield from proofs.mark_problems(exercise, scheme, blanks[name])
    texts = {
        f"{path.parent.name}/{path.name}": _text(path, data) for path, data in built.for_students.items()
    }
    yield from proofs.leak_problems(built.lesson, texts)


def welcome_page(course: Course) -> Files:
    """The page that `mlcourse lab` opens: the course's welcome.md, then a link to each week."""
    intro = course.source(f"{WELCOME}.md")
    links = [f"- [{read_lesson(course.source(w)).title}]({w}/{w}.ipynb)" for w in lesson_weeks(course)]
    text = intro.read_text(encoding="utf-8-sig") if intro.is_file() else "# Welcome\n"
    page = notebook_of([new_markdown_cell("\n".join([text, *links]), id=WELCOME)])
    return {course.release(f"{WELCOME}.ipynb"): _as_bytes(page)}


def stale_files(files: Files) -> list[Path]:
    return [path for path, data in files.items() if not path.is_file() or path.read_bytes() != data]


def write_files(files: Files) -> list[Path]:
    """Write what has changed, but never over a notebook that someone edited. Returns those."""
    stale = stale_files(files)
    edited = [path for path in stale if path.suffix == ".ipynb" and path.exists() and _is_edited(path)]
    for path in stale:
        if path not in edited:
            write_whole(path, files[path])
    return edited


def _is_edited(path: Path) -> bool:
    try:
        return was_edited(nbformat.read(path, as_version=4))
    except ValueError, nbformat.ValidationError:
        return True


def _supporting(course: Course, source: Path) -> Iterator[Path]:
    """The files that are handed out beside the notebook, as nbgrader chooses them."""
    private = [
        *course.layout.ignore,
        LESSON_FILE,
        CHECKS_FILE,
        KEY_FILE,
        "*.ipynb",
        "__pycache__",
        ".*",
        "*~",
    ]
    for file in sorted(source.rglob("*")):
        parts = file.relative_to(source).parts
        if file.is_file() and not any(fnmatch(part, pattern) for part in parts for pattern in private):
            yield file


def _keys(course: Course, lesson: Lesson, exercises: dict[str, Exercise]) -> bytes:
    """The key file. Stored cases are kept until a source changes, as last digits differ between machines."""
    files = [lesson.folder / name for name in (CHECKS_FILE, RULES_FILE) if (lesson.folder / name).is_file()]
    files += [Path(__file__).parents[2] / name for name in KEY_MAKERS]
    sources = [*lesson.definitions(), *(file.read_text(encoding="utf-8-sig") for file in files)]
    digest = hashlib.sha256(json.dumps([lesson.week, *sources]).encode()).hexdigest()[:16]
    stored = course.release(lesson.week) / KEY_FILE
    text = stored.read_text(encoding="utf-8") if stored.is_file() else ""
    if f'"made_from": "{digest}"' not in text or not text.rstrip().endswith("}"):
        text = keys_as_json(lesson.week, [make_key(exercise) for exercise in exercises.values()], digest)
    settings = read_settings(course.config)
    return with_limits(text, Limits(settings.call_seconds, settings.cell_seconds)).encode()


def _keys_as_students_read_them(built: Built) -> dict[str, Key]:
    with tempfile.TemporaryDirectory() as folder:
        for path, data in built.for_students.items():
            if path.name in (KEY_FILE, RULES_FILE):
                (Path(folder) / path.name).write_bytes(data)
        return read_keys(Path(folder), built.lesson.week)


def _as_bytes(notebook: NotebookNode) -> bytes:
    return str(nbformat.writes(notebook) + "\n").encode()


def _text(path: Path, data: bytes) -> str:
    if path.suffix == ".ipynb":
        return "\n".join("".join(cell["source"]) for cell in json.loads(data)["cells"])
    return data.decode(errors="replace")
