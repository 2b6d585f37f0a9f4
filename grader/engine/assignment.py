"""All that grading knows of a week: its notebooks, its hidden cases, its files, and what workers may see."""

import hashlib
import json
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import chdir
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from grader.authoring.cases import SECRET_FILE, Scheme, course_secret, make_scheme
from grader.authoring.lesson import has_lesson, read_lesson
from grader.authoring.master import Master, Role, make_master
from grader.authoring.names import names_in
from grader.course import Course
from grader.errors import CourseError
from grader.files import code_digest, digest_of, list_files
from grader.gradebook.assignments import stored_source
from grader.gradebook.database import gradebook_file
from grader.sandbox.jobs import Environment
from grader.settings import Settings, read_settings
from mlcourse.key import KEY_FILE, Case, read_keys


@dataclass(frozen=True)
class Assignment:
    week: str
    masters: tuple[Master, ...]
    schemes: dict[str, Scheme]  # by exercise
    files: dict[str, bytes]  # the instructor's, which replace a student's of the same name
    defaults: dict[str, bytes]  # the instructor's, which a student's replace
    environment: Environment
    ignored_stderr: str = ""  # nbgrader's `IgnorePattern.pattern`
    notices: tuple[str, ...] = ()

    @cached_property
    def inputs(self) -> dict[str, tuple[bytes, bytes]]:
        """For each exercise, the arguments of its visible and of its hidden cases, ready to send."""
        return {
            name: (_arguments(scheme.key.cases), _arguments(scheme.hidden))
            for name, scheme in self.schemes.items()
        }


def _arguments(cases: Iterable[Case]) -> bytes:
    return pickle.dumps([case.args for case in cases], pickle.HIGHEST_PROTOCOL)


def fingerprint(course: Course, week: str) -> str:
    """Changes with anything on the instructor's side that could change a mark. It runs no lesson."""
    source = course.source(week)
    generated = ["*.ipynb", KEY_FILE] if has_lesson(source) else []
    files = list_files(source, [".*", "__pycache__", *generated], follow_links=True)
    settings = replace(read_settings(course.config), unconfined=False, gradebook_wait=0)
    secret = course_secret(course.root) if generated else 0
    chosen = repr((settings, secret, _students_own(course, week), _ignored_stderr(course)))
    return hashlib.sha256((digest_of(files) + code_digest() + chosen).encode()).hexdigest()


def load_assignment(
    course: Course, week: str, warm_up: Callable[[tuple[str, ...]], None] = lambda modules: None
) -> Assignment:
    """`warm_up` is told as early as possible which modules the workers will import."""
    source = course.source(week)
    schemes: dict[str, Scheme] = {}
    notices: list[str] = []
    if has_lesson(source):
        modules = _modules(read_lesson(source).definitions(), source)
        warm_up(modules)
        notebooks, schemes, files = _from_lesson(course, week, notices)
    else:
        notebooks = {file.stem: _read_source(course, week, file) for file in sorted(source.glob("*.ipynb"))}
        cells = [cell for notebook in notebooks.values() for cell in notebook.cells]
        modules = _modules([cell.source for cell in cells if cell.cell_type == "code"], source)
        warm_up(modules)
        supporting = list_files(source, [*course.layout.ignore, "*.ipynb"], follow_links=True)
        files = {name: path.read_bytes() for name, path in supporting.items()}
    masters = tuple(_master(course, week, name, notebook, schemes) for name, notebook in notebooks.items())
    if not any(slot.points is not None for master in masters for slot in master.slots):
        raise CourseError(f"{week} has nothing to grade: none of its cells carries points.")
    defaults = {name: files.pop(name) for name in _students_own(course, week) if name in files}
    environment = Environment(_settings(course), modules, _private(course))
    return Assignment(
        week, masters, schemes, files, defaults, environment, _ignored_stderr(course), tuple(notices)
    )


def _from_lesson(
    course: Course, week: str, notices: list[str]
) -> tuple[dict[str, NotebookNode], dict[str, Scheme], dict[str, bytes]]:
    from grader.authoring.build import generate, write_files

    built, source, release = generate(course, week), course.source(week), course.release(week)
    for path in write_files(built.for_instructors):
        notices.append(f"{path} has been edited, and was kept. The tests come from the lesson, not from it.")
    keys, secret = read_keys(source, week), course_secret(course.root)
    schemes = {name: make_scheme(exercise, secret, keys[name]) for name, exercise in built.exercises.items()}
    files = {
        path.relative_to(release).as_posix(): data
        for path, data in built.for_students.items()
        if path.is_relative_to(release) and path.suffix != ".ipynb"
    }
    notebook = nbformat.v4.to_notebook_json(json.loads(built.for_instructors[source / f"{week}.ipynb"]))
    return {week: notebook}, schemes, files


def _read_source(course: Course, week: str, file: Path) -> NotebookNode:
    try:
        notebook = nbformat.reads(file.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{file} cannot be read as a notebook: {error}") from error
    if (language := notebook.metadata.get("kernelspec", {}).get("language", "python")).lower() != "python":
        raise CourseError(f"{file} is written in {language}, and only Python notebooks can be graded.")
    return notebook


def _master(
    course: Course, week: str, name: str, notebook: NotebookNode, schemes: Mapping[str, Scheme]
) -> Master:
    try:
        with chdir(course.root):  # a header's path starts from there
            master = make_master(name, notebook, schemes, course.config)
    except Exception as error:
        raise CourseError(f"nbgrader does not accept the instructor's {name}.ipynb: {error}") from error
    for slot in master.having(Role.TEST):
        if "AUTOTEST" in slot.source:  # only `generate_assignment` can write these tests out
            if (source := stored_source(course, week, name, slot.grade_id)) is None:
                raise CourseError(
                    f"{name}.ipynb uses AUTOTEST. Run `nbgrader generate_assignment {week}` first."
                )
            slot.cell["source"] = source
    return master


def _modules(sources: Iterable[str], folder: Path) -> tuple[str, ...]:
    local = {path.stem for path in folder.iterdir() if path.suffix == ".py" or path.is_dir()}
    modules = (module for source in sources for module in names_in(source).modules)
    return tuple(dict.fromkeys(module for module in modules if module.partition(".")[0] not in local))


def _students_own(course: Course, week: str) -> list[str]:
    return list(course.config.get("Autograde", {}).get("exclude_overwriting", {}).get(week, []))


def _ignored_stderr(course: Course) -> str:
    chosen = course.config.get("IgnorePattern", {})
    return str(chosen.get("pattern", "")) if chosen.get("enabled") else ""


def _settings(course: Course) -> Settings:
    settings = read_settings(course.config)
    readable = tuple(str(course.root / Path(folder).expanduser()) for folder in settings.readable)
    return replace(settings, readable=readable)


def _private(course: Course) -> tuple[str, ...]:
    layout = course.layout
    steps = (layout.source_directory, layout.submitted_directory, layout.autograded_directory)
    names = [".", *steps, layout.feedback_directory, SECRET_FILE.parent, gradebook_file(course)]
    names.append(course.config.get("Exchange", {}).get("root", "/usr/local/share/nbgrader/exchange"))
    return tuple(str(course.root / name) for name in names if name)
