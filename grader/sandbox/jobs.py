"""What a worker is asked to do, and what comes of it.

A job holds no expected answer. It holds a solution only in a `UseSolution` step, and then nothing but
points is kept of its run.
"""

from dataclasses import dataclass
from typing import Any

from grader.settings import Settings

MAX_REPLY = 8_000_000  # bytes in a worker's reply to one step
GO = b"."  # lets a paused worker run its next statement
OUT_OF_MEMORY = 86  # the exit code with which a worker says so


class EngineFailure(Exception):
    """A submission could not be run to its end. It is not graded, and is tried again next time."""


@dataclass(frozen=True, kw_only=True)
class Step:
    index: int  # of its cell in the notebook
    secret: bool = False  # holds hidden cases, so it is sent only once every earlier step is answered
    calls: frozenset[str] = frozenset()  # the student's functions that it names
    reaches: frozenset[str] = frozenset()  # those, and the ones that they name; none for an instructor's cell

    @property
    def key(self) -> tuple[int, bool]:
        return self.index, self.secret


@dataclass(frozen=True)
class Watch:
    """What to keep an eye on while a plain test runs, in case the student has rigged it."""

    calls: frozenset[str]  # dotted names that it calls, and that the student was not asked to define
    assigned: frozenset[str]  # names, and `.attributes`, to which the student's code may give a new value
    answers: frozenset[str] | None  # the variables that it reads; None if no answer can equal everything


@dataclass(frozen=True, kw_only=True)
class RunCell(Step):
    source: str
    own: bool = False  # written by the student
    statements: int | None = None  # how many to run, of a cell that ended a worker
    watch: Watch | None = None


@dataclass(frozen=True, kw_only=True)
class CallFunction(Step):
    """Call an exercise's function on each case, in the namespace as it was when its test was reached."""

    name: str
    banned: tuple[str, ...]
    cases: bytes  # a pickled list of arguments; pickles only ever travel towards a worker


@dataclass(frozen=True, kw_only=True)
class UseSolution(Step):
    """Put the instructor's solution of an exercise in the place of the student's function."""

    name: str
    sources: tuple[str, ...]  # the cells that define it and what it needs
    form: tuple[type, ...] = ()  # to convert its result to: (list, set) is a list of sets


@dataclass(frozen=True, kw_only=True)
class ProbeAnswers(Step):
    """Ask which of the watched tests were given an answer that equals everything."""


@dataclass(frozen=True)
class Environment:
    """What all the workers of one assignment share."""

    settings: Settings
    modules: tuple[str, ...] = ()  # to import once, before forking
    private: tuple[str, ...] = ()  # paths that stay unreadable even inside a readable folder
    user: str | None = None  # the account that a worker runs as, in place of Landlock
    folder: str = ""  # where nbgrader would run a notebook, and so where a path such as ../x.csv starts


@dataclass(frozen=True)
class Job:
    environment: Environment
    files: dict[str, bytes]  # what the notebook finds beside it
    steps: tuple[Step, ...]
    keep_files: bool = False
    imports: frozenset[str] = frozenset()  # the modules that its cells name


@dataclass(frozen=True)
class Stop:
    """Why a step ended its worker. The words are ours, so they can carry nothing of a hidden case."""

    cause: str
    doubt: str = ""  # why the step may not be to blame


@dataclass(frozen=True)
class Run:
    replies: dict[tuple[int, bool], Any]  # by step; JSON from the student's process, so untrusted
    stops: dict[int, Stop]  # by cell
    steps: tuple[Step, ...]  # the job's, less what ended a worker
    files: dict[str, bytes]  # that it saved, if they were asked for
