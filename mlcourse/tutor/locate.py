"""Find the line of a wrong answer to look at: by reading it, or else by a search in a process of its own."""

import ast
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

from mlcourse.attempt import Function
from mlcourse.compare import close
from mlcourse.key import Key
from mlcourse.tutor import reading
from mlcourse.tutor.source import Definition, definition_of, is_beside, outside_names, reach
from mlcourse.verdict import FOLLOW, Line, Pointer, Verdict

WORK_SECONDS = 1.7  # of the search's processor time
WAIT_SECONDS = 1.9  # by the clock, however busy the machine is
MAX_MEMORY = 700e6  # bytes
MAX_VALUE = 20e6  # bytes; a larger variable of the notebook is not copied


@dataclass(frozen=True)
class Job:
    """A copy of an answer and of all that it uses."""

    key: Key  # without its comparison, which may come from a file
    comparison: str
    folder: Path  # the key's
    right: tuple[bool, ...]  # what the notebook's own function did
    shown: int  # the case on the card
    named: bool  # a known mistake explains it all
    definitions: dict[str, Definition]
    editable: list[str]  # the answer and the student's own helpers, but no other exercise
    modules: dict[str, str]
    values: dict[str, bytes]
    seconds: float
    lifetime: float


def located(
    verdict: Verdict, key: Key, function: Function, folder: Path, exercises: Collection[str]
) -> Verdict:
    """The verdict on a wrong answer, with the lines to look at if any can be found."""
    end = time.monotonic() + WAIT_SECONDS
    if not (answer := definition_of(key.name, function)):
        return verdict
    if not verdict.attempted:
        pointer = reading.leftover_raise(answer)
        return replace(verdict, attempted=bool(pointer), pointer=pointer)
    if pointer := reading.plain_fault(answer, outside_names(function)):
        return replace(verdict, hint="", mistake="", pointer=pointer)  # a known mistake may only look alike
    if verdict.example and (job := _job(verdict, key, function, answer, folder, exercises)):
        with suppress(OSError):  # no process can be started here
            pointer = _search(job, end)
    hint = "" if pointer and verdict.hint == FOLLOW else verdict.hint
    if not verdict.mistake and (unused := reading.unused_arguments(answer)):
        hint = f"It never uses its argument `{unused[0]}`. {hint}".strip()
    return replace(verdict, hint=hint, pointer=pointer)


def _job(
    verdict: Verdict,
    key: Key,
    function: Function,
    answer: Definition,
    folder: Path,
    exercises: Collection[str],
) -> Job | None:
    definitions, modules, values = {key.name: answer}, {}, {}
    scope = getattr(function, "__globals__", {})
    defaults = {node.id for node in ast.walk(answer.tree.args) if isinstance(node, ast.Name)} & scope.keys()
    for name, value in ({name: scope[name] for name in defaults} | reach(function)).items():
        if isinstance(value, ModuleType):
            modules[name] = value.__name__
        elif not is_beside(value, function):
            with suppress(Exception):  # an open file, say. Without it the copy fails, and nothing is claimed.
                if sys.getsizeof(value) < MAX_VALUE and len(data := pickle.dumps(value)) < MAX_VALUE:
                    values[name] = data
        elif name != key.name:
            if not (helper := definition_of(name, value)):
                return None
            definitions[name] = helper
    own = [key.name, *(name for name in reach(function, exercises) if name not in exercises)]
    editable = [name for name in own if name in definitions and not _is_given(definitions[name], answer)]
    bare, comparison = replace(key, compare=close), key.compare.__name__
    shown = next(at for at, case in enumerate(key.cases) if verdict.example and case is verdict.example.case)
    limits = WORK_SECONDS, WAIT_SECONDS + 1
    return Job(
        bare,
        comparison,
        folder,
        verdict.right,
        shown,
        verdict.explained,
        definitions,
        editable,
        modules,
        values,
        *limits,
    )


def _is_given(helper: Definition, answer: Definition) -> bool:
    return helper.cell != answer.cell and any("= Checker(" in line for line in helper.cell)


def _search(job: Job, end: float) -> Pointer | None:
    """The last pointer that the search gives by the time `end`."""
    import psutil

    threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    settings = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "PYTHONHASHSEED": "0"}
    command = [sys.executable, "-B", "-P", "-m", "mlcourse.tutor.apart"]
    hidden: Any = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as results:
        pickle.dump(job, given)
        given.seek(0)
        streams: Any = {"stdin": given, "stdout": results, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(command, env=os.environ | threads | settings, creationflags=hidden, **streams)
        family = [process]
        try:
            with suppress(psutil.Error):
                while process.poll() is None and time.monotonic() < end:
                    if os.name == "nt" and len(family) == 1:  # a virtual environment's Python is a launcher
                        family += process.children()
                    if sum(each.memory_info().rss for each in family) > MAX_MEMORY:
                        break
                    time.sleep(0.01)
        finally:
            for each in family:
                with suppress(psutil.Error):
                    each.kill()
            process.wait()
        results.seek(0)
        *lines, _unfinished = results.read().split(b"\n")
    found = json.loads(lines[-1]) if lines else None
    return found and Pointer(found["says"], tuple(Line(**line) for line in found["lines"]))
