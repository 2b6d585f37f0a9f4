"""The process that runs a student's code. It reads pickled steps, and answers each with a line of JSON."""

import builtins
import json
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NoReturn

import numpy as np

from grader.sandbox.child import rigging
from grader.sandbox.child.shell import Shell, make_shell
from grader.sandbox.jobs import GO, MAX_REPLY, OUT_OF_MEMORY, CallFunction, RunCell, Step, UseSolution
from mlcourse.attempt import Ending, Outcome, attempt
from mlcourse.plain import Opaque

HEARTBEAT_SECONDS = 0.1
_BUILTINS = {name for name in vars(builtins) if not name.startswith("_")} - {"exit", "quit", "open"}
_dumps, _load, _now = json.JSONEncoder().encode, pickle.load, time.monotonic  # before a student rebinds them
_names_at_test: dict[int, dict[str, Any]] = {}  # by cell, for its hidden cases, which come later


def move_in(scratch: Path) -> None:
    """Make the scratch folder this process's working folder and home."""
    os.chdir(scratch / "work")
    sys.path.insert(0, "")
    home = str(scratch)
    os.environ.update(HOME=home, TMPDIR=home, MPLCONFIGDIR=home, IPYTHONDIR=home)
    tempfile.tempdir = home
    np.random.seed()  # or every fork would draw the same numbers


def serve(shell: Shell, reader: IO[bytes], writer: IO[bytes]) -> NoReturn:
    pid = os.getpid()

    def send(reply: Any) -> None:
        if os.getpid() != pid:  # a student's fork that forgot to exit
            os._exit(0)
        writer.write(_dumps(reply).encode() + b"\n")
        writer.flush()

    def pause() -> None:
        if paced and reader.read(1) != GO:
            raise EOFError

    def report(statements: int) -> None:
        send(statements)
        pause()

    try:
        shell.take_over_streams()
        send({})  # ready
        while True:
            paced, batch = _load(reader)
            for step in batch:
                pause()
                send(_take(step, shell, report))
    except MemoryError:  # the memory may still be held, so the other exercises get a new worker
        os._exit(OUT_OF_MEMORY)
    finally:
        os._exit(1)


def _take(step: Step, shell: Shell, report: Callable[[int], None]) -> dict[str, Any]:
    """Take one step, and return the reply to it."""
    names = shell.user_ns
    if isinstance(step, RunCell):
        with rigging.collecting_answers(step, names):
            reply = shell.run_step(step, report)
        if shell.out_of_memory:
            raise MemoryError
        return reply | {"replaced": rigging.replaced(step.watch, names) if step.watch else []}
    if isinstance(step, CallFunction):
        with _namespace(names, _names_at_test.setdefault(step.index, dict(names))), shell.builtin_trap:
            return _call(step, names, lambda: report(0))
    if isinstance(step, UseSolution):
        scope: dict[str, Any] = {
            "__name__": "__main__"
        }  # its own, so that no name of the student's affects it
        for source in step.sources:
            exec(source, scope)
        solution = scope[step.name]
        names[step.name] = lambda *args, **named: _in_form(solution(*args, **named), step.form)
        return {}
    return {"tests": rigging.tests_with_answers_equal_to_everything()}


def _in_form(value: Any, form: tuple[type, ...]) -> Any:
    if not form:
        return value
    items = [_in_form(item, form[1:]) for item in (sorted(value) if isinstance(value, set) else value)]
    if form[0] is set:
        return {frozenset(item) if isinstance(item, set) else item for item in items}
    return np.array(items) if form[0] is np.ndarray else form[0](items)


@contextmanager
def _namespace(live: dict[str, Any], wanted: dict[str, Any]) -> Iterator[None]:
    """Give the notebook other global names for a while. Its functions keep the dict, so that is refilled."""
    before = dict(live)
    if before.keys() == wanted.keys() and all(before[name] is wanted[name] for name in wanted):
        yield
        return
    live.clear()
    live.update(wanted)
    yield
    live.clear()
    live.update(before)


def _call(step: CallFunction, namespace: dict[str, Any], heartbeat: Callable[[], None]) -> dict[str, Any]:
    function = namespace.get(step.name)
    if not callable(function):
        return {"defined": step.name in namespace}
    cases, outcomes, last_beat = pickle.loads(step.cases), [], _now()
    for args in cases:
        outcome = _attempt(function, args, step.banned)
        if outcome.detail.startswith("TypeError") and (clean := _without_shadows(namespace, step.name)):
            with _namespace(namespace, clean):
                again = _attempt(function, args, step.banned)
            outcome = again if again.ending is Ending.RETURNED else outcome
        if outcome.detail.startswith("MemoryError"):
            raise MemoryError
        outcomes.append(outcome.encoded())
        if _now() - last_beat > HEARTBEAT_SECONDS:
            heartbeat()
            last_beat = _now()
    if len(_dumps(outcomes)) > MAX_REPLY - 100:
        too_large = Outcome(Ending.RETURNED, Opaque("a result far larger than expected")).encoded()
        share = MAX_REPLY // len(cases) - 100
        outcomes = [each if len(_dumps(each)) < share else too_large for each in outcomes]
    return {"outcomes": outcomes}


def _attempt(function: Any, args: tuple[Any, ...], banned: tuple[str, ...]) -> Outcome:
    try:
        return attempt(function, args, banned)
    except KeyboardInterrupt:
        return Outcome(Ending.RAISED, detail="KeyboardInterrupt")


def _without_shadows(namespace: dict[str, Any], exercise: str) -> dict[str, Any] | None:
    """The names less those that hide a builtin, as `sum = 0` does. None if there are no such names."""
    shadows = namespace.keys() & _BUILTINS - {exercise}
    return {name: value for name, value in namespace.items() if name not in shadows} if shadows else None


def main() -> NoReturn:
    """An unconfined worker: a fresh interpreter in its scratch folder, which talks over stdin and stdout."""
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    shell = make_shell()
    move_in(Path.cwd())
    serve(shell, reader, writer)
