"""All that grading knows of a week: its notebooks, its hidden cases, its files, and what workers may see."""

import pickle
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from grader.authoring.cases import SECRET_FILE, Scheme, course_secret, make_scheme
from grader.authoring.lesson import has_lesson, read_lesson
from grader.authoring.master import Master, Role, read_masters
from grader.authoring.names import names_in
from grader.course import Course
from grader.errors import CourseError
from grader.files import list_files
from grader.gradebook.assignments import stored_source
from grader.sandbox.jobs import Environment
from grader.settings import Settings, read_settings
from grader.submissions.recognise import Handouts, read_handouts
from mlcourse.key import Case


@dataclass(frozen=True)
class Assignment:
    week: str
    handouts: Handouts
    schemes: dict[str, Scheme]  # by exercise
    files: dict[str, bytes]  # the instructor's, which replace a student's of the same name
    defaults: dict[str, bytes]  # the instructor's, which a student's replace
    environment: Environment
    ignored_stderr: str = ""  # nbgrader's `IgnorePattern.pattern`
    generated: dict[Path, bytes] = field(default_factory=dict)  # of a lesson, for nbgrader's own tools

    @property
    def masters(self) -> tuple[Master, ...]:
        return self.handouts.masters

    @cached_property
    def inputs(self) -> dict[str, tuple[bytes, bytes]]:
        """For each exercise, the arguments of its visible and of its hidden cases, ready to send."""
        return {
            name: (_arguments(scheme.key.cases), _arguments(scheme.hidden))
            for name, scheme in self.schemes.items()
        }


def _arguments(cases: Iterable[Case]) -> bytes:
    return pickle.dumps([case.args for case in cases], pickle.HIGHEST_PROTOCOL)


def load_assignment(
    course: Course, week: str, warm_up: Callable[[tuple[str, ...]], None] = lambda modules: None
) -> Assignment:
    """Read a week, and write nothing. `warm_up` is told early which modules the workers will import."""
    source = course.source(week)
    schemes: dict[str, Scheme] = {}
    generated: dict[Path, bytes] = {}
    if has_lesson(source):
        warm_up(modules := _modules(read_lesson(source).definitions(), source))
        schemes, files, generated = _from_lesson(course, week)
        masters = read_masters(
            course, week, {name: sum(each.points.values()) for name, each in schemes.items()}
        )
    else:
        masters = masters_of(course, week)
        code = [slot for master in masters for slot in master.slots if slot.kind == "code"]
        warm_up(modules := _modules([slot.solution for slot in code], source))
        supporting = list_files(source, [*course.layout.ignore, "*.ipynb"], follow_links=True)
        files = {name: path.read_bytes() for name, path in supporting.items()}
    if not any(slot.points is not None for master in masters for slot in master.slots):
        raise CourseError(f"{week} has nothing to grade: none of its cells carries points.")
    defaults = {name: files.pop(name) for name in students_own(course, week) if name in files}
    folder = course.folder(course.layout.autograded_directory, week, "student")
    environment = Environment(_settings(course), modules, _private(course), folder=str(folder))
    handouts = read_handouts(course, week, masters)
    return Assignment(
        week, handouts, schemes, files, defaults, environment, ignored_stderr(course), generated
    )


def _from_lesson(course: Course, week: str) -> tuple[dict[str, Scheme], dict[str, bytes], dict[Path, bytes]]:
    from grader.authoring.build import _keys_as_students_read_them, generate

    built, release = generate(course, week), course.release(week)
    # A course that has not been graded yet has no secret, and then any will do.
    secret = course_secret(course.root) if (course.root / SECRET_FILE).exists() else secrets.randbits(128)
    keys = _keys_as_students_read_them(built)
    schemes = {name: make_scheme(exercise, secret, keys[name]) for name, exercise in built.exercises.items()}
    files = {
        path.relative_to(release).as_posix(): data
        for path, data in built.for_students.items()
        if path.is_relative_to(release) and path.suffix != ".ipynb"
    }
    return schemes, files, built.for_instructors


def masters_of(course: Course, week: str) -> tuple[Master, ...]:
    """As `read_masters`, with the AUTOTEST cells as `nbgrader generate_assignment` wrote them out."""
    masters = read_masters(course, week)
    for master in masters:
        for slot in master.having(Role.TEST):
            if "AUTOTEST" in slot.source:
                if (source := stored_source(course, week, master.name, slot.grade_id)) is None:
                    raise CourseError(
                        f"{master.name}.ipynb uses AUTOTEST. Run `nbgrader generate_assignment {week}` first."
                    )
                slot.cell["source"] = source
    return masters


def _modules(sources: Iterable[str], folder: Path) -> tuple[str, ...]:
    local = {path.stem for path in folder.iterdir() if path.suffix == ".py" or path.is_dir()}
    modules = (module for source in sources for module in names_in(source).modules)
    return tuple(dict.fromkeys(module for module in modules if module.partition(".")[0] not in local))


def students_own(course: Course, week: str) -> list[str]:
    return list(course.config.get("Autograde", {}).get("exclude_overwriting", {}).get(week, []))


def ignored_stderr(course: Course) -> str:
    chosen = course.config.get("IgnorePattern", {})
    return str(chosen.get("pattern", "")) if chosen.get("enabled") else ""


def _settings(course: Course) -> Settings:
    settings = read_settings(course.config)
    readable = tuple(str(course.root / Path(folder).expanduser()) for folder in settings.readable)
    return replace(settings, readable=readable)


def _private(course: Course) -> tuple[str, ...]:
    layout = course.layout
    steps = (layout.source_directory, layout.submitted_directory, layout.autograded_directory)
    names = [".", *steps, layout.feedback_directory, SECRET_FILE.parent, course.gradebook_file]
    names.append(course.config.get("Exchange", {}).get("root", "/usr/local/share/nbgrader/exchange"))
    return tuple(str(course.root / name) for name in names if name)
