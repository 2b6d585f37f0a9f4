"""An nbgrader course folder, as its own nbgrader_config.py describes it."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config, PyFileConfigLoader

from grader.errors import CourseError

CONFIG_FILE = "nbgrader_config.py"
_OWN_FOLDERS = """
# A copy of the course: it has a gradebook and an exchange of its own.
from pathlib import Path as _Path

c = get_config()
c.CourseDirectory.root = str(_Path(__file__).resolve().parent)
c.CourseDirectory.db_url = f"sqlite:///{c.CourseDirectory.root}/gradebook.db"
c.Exchange.root = f"{c.CourseDirectory.root}/exchange"
"""


@dataclass(frozen=True)
class Course:
    root: Path
    config: Config
    layout: CourseDirectory

    def folder(self, step: str, week: str, student: str = ".") -> Path:
        """A week's folder in one of nbgrader's steps, such as `layout.submitted_directory`."""
        return Path(self.layout.format_path(step, student, week))

    def source(self, week: str) -> Path:
        return self.folder(self.layout.source_directory, week)

    def release(self, week: str) -> Path:
        return self.folder(self.layout.release_directory, week)

    @property
    def gradebook_file(self) -> Path | None:
        """None if the gradebook is on a database server."""
        match = re.fullmatch(r"sqlite(?:\+\w+)?:///([^?]+).*", self.layout.db_url)
        return self.root / match[1] if match else None

    def weeks(self) -> list[str]:
        pattern = self.source("*").relative_to(self.root).as_posix()
        folders = (path for path in self.root.glob(pattern) if path.is_dir())
        return sorted(path.name for path in folders if not path.name.startswith((".", "__")))

    def week(self, prefix: str) -> str:
        return match_week(prefix, self.weeks())


def match_week(prefix: str, weeks: list[str]) -> str:
    """The week that has this name, or the only one whose name starts so. `1` and `week1` find week01."""
    if prefix in weeks:
        return prefix
    start = re.escape(_unpadded(prefix)) + r"(?!\d)" * prefix[-1:].isdecimal()
    matches = [week for week in weeks if re.match(r"\D*" * prefix.isdecimal() + start, _unpadded(week))]
    matches = [week for week in matches if _unpadded(week) == _unpadded(prefix)] or matches
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise CourseError(f"{prefix!r} could be any of: {', '.join(matches)}.")
    raise CourseError(f"No week starts with {prefix!r}. This course has: {', '.join(weeks) or 'none'}.")


def _unpadded(name: str) -> str:
    """A name in lower case, without the zeros or the separator that may come before a number."""
    return re.sub(r"(?:(?<=[^\W\d])[-_ ]|(?<!\d))0*(?=\d)", "", name.strip().casefold())


def open_course(start: Path) -> Course:
    """The course that holds the folder `start`."""
    start = start.resolve()
    home = next((folder for folder in (start, *start.parents) if (folder / CONFIG_FILE).is_file()), start)
    config = Config()
    if (home / CONFIG_FILE).is_file():
        config = PyFileConfigLoader(CONFIG_FILE, path=str(home)).load_config()
    elif not (home / "source").is_dir():
        raise CourseError(f"{start} is not in a course folder: there is no {CONFIG_FILE} here or above.")
    root = (home / config.CourseDirectory.get("root", ".")).resolve()
    config.CourseDirectory.root = str(root)
    return Course(root, config, CourseDirectory(config=config))


def copy_week(course: Course, week: str, folder: Path) -> Course:
    """A course of its own in `folder`, with one week and no student."""
    layout = course.layout
    steps = (layout.source_directory, layout.release_directory, layout.submitted_directory)
    for step in (*steps, layout.autograded_directory, layout.feedback_directory):
        if not (course.root / step).resolve().is_relative_to(course.root) or Path(step).is_absolute():
            raise CourseError(f"{step} is not named relative to the course, so a copy would share it.")
    config = course.root / CONFIG_FILE
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CONFIG_FILE).write_bytes(
        (config.read_bytes() if config.is_file() else b"") + _OWN_FOLDERS.encode()
    )
    for source in filter(Path.is_dir, (course.source(week), course.release(week))):
        shutil.copytree(
            source, folder / source.relative_to(course.root), ignore=shutil.ignore_patterns("__pycache__")
        )
    for part in ("header", "footer"):
        if (name := course.config.get("IncludeHeaderFooter", {}).get(part)) and not Path(name).is_absolute():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(course.root / name, folder / name)
    return open_course(folder)
