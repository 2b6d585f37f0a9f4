"""What a course may set in its nbgrader_config.py, as in `c.Grading.memory_mb = 4096`."""

from dataclasses import dataclass, field, fields
from math import inf
from typing import Any

from grader.errors import CourseError

MB = 2**20


@dataclass(frozen=True)
class Settings:
    cell_seconds: float = 30  # nbgrader's `Execute.timeout`
    memory_mb: int = 2048
    processes: int = 128  # and threads, at one time
    file_mb: int = 100
    scratch_mb: int = 500
    readable: tuple[str, ...] = ()  # more folders that students' code may read and import from
    unconfined: bool = False
    gradebook_wait: float = 30
    # No course sets these. They come from a host with hard limits of its own, such as Gradescope.
    host_memory_mb: float = field(default=inf, repr=False)  # all that it has left for a worker
    host_deadline: float = field(default=inf, repr=False)  # by `time.monotonic`

    @property
    def notebook_seconds(self) -> float:
        """The time for one run of a notebook. Its runs that hang or crash get as much again, together."""
        return self.cell_seconds * 30

    @property
    def call_seconds(self) -> float:
        """The time for one call of an exercise's function."""
        return self.cell_seconds / 6


def read_settings(config: Any) -> Settings:
    """Check and return the settings in a course's traitlets configuration."""
    chosen = dict(config.get("Grading", {}))
    known = [each.name for each in fields(Settings) if not each.name.startswith(("cell_", "host_"))]
    if unknown := sorted(chosen.keys() - known):
        raise CourseError(f"c.Grading.{unknown[0]} is not a setting. There are: {', '.join(known)}.")
    for name in chosen.keys() - {"readable", "unconfined"}:
        if not isinstance(chosen[name], int | float) or chosen[name] <= 0:
            raise CourseError(f"c.Grading.{name} must be a number above 0, not {chosen[name]!r}.")
    if not isinstance(chosen.get("unconfined", False), bool):
        raise CourseError("c.Grading.unconfined must be True or False.")
    for section in ("NotebookClient", "ExecutePreprocessor", "Execute"):
        if "timeout" in config.get(section, {}):
            seconds = config[section]["timeout"]
            chosen["cell_seconds"] = seconds if seconds and seconds > 0 else inf
    readable = chosen.pop("readable", ())
    folders = readable if isinstance(readable, list | tuple) else [readable]
    return Settings(**chosen, readable=tuple(map(str, folders)))
