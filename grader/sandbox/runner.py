"""Run a job to its end. When a step ends its worker, a new worker replays the job without that step.

The first worker runs at full speed. If it is not plain which statement ended it, the later ones are
paced: they pause after each statement to be measured.
"""

import json
import os
import pickle
import signal
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, Protocol

from grader.sandbox.blame import Ledger, Place, out_of_memory
from grader.sandbox.jobs import (
    GO,
    MAX_REPLY,
    OUT_OF_MEMORY,
    CallFunction,
    EngineFailure,
    Job,
    Run,
    RunCell,
    Step,
    Stop,
)
from grader.sandbox.launch import Launcher, Worker
from grader.sandbox.scratch import changed_files, make_scratch, remove_tree
from grader.sandbox.watchdog import Watchdog
from grader.settings import Settings

MAX_WORKERS = 40  # for one job
MAX_REPLIES = 40_000_000  # bytes from one worker
# Each takes longer to import than a notebook takes to grade. The warm parent is not confined, so these are
# the only modules that it imports because a student does.
COMMON = frozenset(
    """pandas networkx matplotlib.pyplot scipy.linalg scipy.optimize scipy.sparse scipy.sparse.csgraph
    scipy.sparse.linalg scipy.spatial.distance scipy.special scipy.stats sklearn.cluster sklearn.decomposition
    sklearn.linear_model sklearn.metrics sklearn.model_selection sklearn.preprocessing""".split()  # noqa: SIM905
)
_KILLED = Stop("was killed", doubt="perhaps only because the machine ran out of memory")


class Runner(Protocol):
    """Somewhere to run jobs, `width` of them at a time."""

    width: int

    def warm_up(self, modules: tuple[str, ...]) -> None: ...

    def run(self, job: Job) -> Run: ...

    def close(self) -> None: ...


class LocalRunner(Launcher):
    def __init__(self, width: int | None = None) -> None:
        super().__init__()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self.width = width or cores + 1  # one more, to fill the time in which another is being judged

    def run(self, job: Job) -> Run:
        if (common := job.imports & COMMON) and not job.environment.settings.unconfined:
            self.warm_up(sorted(common))
        steps = job.steps
        stops: dict[int, Stop] = {}
        endless: frozenset[str] = frozenset()
        lost_seconds, retried, paced = 0.0, False, False
        for _ in range(MAX_WORKERS):
            try:
                life = _live(self, replace(job, steps=steps), endless, paced)
            except (EngineFailure, OSError) as error:
                if retried:
                    raise EngineFailure(str(error)) from error
                retried = True
                continue
            if not life.culprit or not life.stop:
                return Run(life.replies, stops, steps, life.files)
            if not paced and not life.is_plain:
                paced = True
                continue
            stops.setdefault(life.culprit.step.index, life.stop)
            steps = _without(life.culprit, steps)
            endless |= life.culprit.step.calls if life.timed_out else frozenset()
            if (lost_seconds := lost_seconds + life.seconds) > job.environment.settings.notebook_seconds:
                break
        raise EngineFailure(f"{len(stops)} of its cells hung or crashed, and grading gave up")


@dataclass
class _Life:
    """How far one worker got."""

    started: bool = False
    replies: dict[tuple[int, bool], Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    culprit: Place | None = None
    is_plain: bool = False  # that the culprit is to blame: it ran out of time, with nothing running beside it
    stop: Stop | None = None
    timed_out: bool = False
    seconds: float = 0.0


class _Garbled(Exception):
    pass


def _without(place: Place, steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """A cell keeps the statements that it got through, as it would if someone interrupted it."""
    culprit, done = place.step, place.statements
    at = steps.index(culprit)
    later = [step for step in steps[at + 1 :] if step.index != culprit.index]
    if (
        isinstance(culprit, RunCell)
        and done > 0
        and (culprit.statements is None or done < culprit.statements)
    ):
        later.insert(0, replace(culprit, statements=done))
    return (*steps[:at], *later)


def _live(launcher: Launcher, job: Job, endless: frozenset[str], paced: bool) -> _Life:
    settings, life = job.environment.settings, _Life()
    if not job.steps:
        return life
    ledger, scratch = Ledger(settings, Place(job.steps[0])), make_scratch(launcher.root, job)
    try:
        worker = launcher.start(job.environment, scratch)
        watchdog = Watchdog(worker, ledger, scratch)
        try:
            watchdog.start()
            _converse(watchdog, job, endless, paced, life)
        except EOFError, OSError:
            watchdog.join()  # until it has ended by itself, so that its exit code tells how
        except _Garbled:
            life.stop = Stop("interfered with the grader's connection to it")
        finally:
            watchdog.done.set()
            code = worker.finish()
        if not watchdog.stop and len(life.replies) == len(job.steps):
            life.files = changed_files(scratch, job) if job.keep_files else {}
            return life
    finally:
        remove_tree(scratch)
    if watchdog.failure or not life.started:
        raise EngineFailure(watchdog.failure or "a worker did not start")
    life.culprit = ledger.place
    life.stop = ledger.with_doubts(watchdog.stop or life.stop or _ending(code, settings))
    life.timed_out, life.seconds = watchdog.timed_out, watchdog.total
    life.is_plain = watchdog.timed_out and watchdog.usage.tasks <= 0
    return life


def _converse(watchdog: Watchdog, job: Job, endless: frozenset[str], paced: bool, life: _Life) -> None:
    settings, worker = job.environment.settings, watchdog.worker
    messages = _messages(worker)

    def send(data: bytes) -> None:
        worker.writer.write(data)
        worker.writer.flush()

    def run_from(place: Place) -> dict[str, Any] | int:
        watchdog.move_to(place)
        if paced:
            send(GO)
        message = next(messages)
        if paced:
            watchdog.look_at_pause()
        if watchdog.stop:
            raise EOFError
        return message

    next(messages)
    watchdog.start_counting()
    life.started = True
    for _, group in groupby(job.steps, key=lambda step: step.secret):
        batch = list(group)
        for step in batch:
            if isinstance(step, CallFunction):
                watchdog.begin(settings.cell_seconds, settings.call_seconds)
            else:
                # A function that has run without end once does not get the full time again.
                seconds = settings.call_seconds if step.reaches & endless else settings.cell_seconds
                watchdog.begin(seconds, seconds)
            if step is batch[0]:
                send(pickle.dumps((paced, batch)))
            done = 0
            while isinstance(message := run_from(Place(step, done)), int):
                done = message
                watchdog.next_call()
            life.replies[step.key] = message
    watchdog.look_at_pause()  # or a quick notebook would be past a limit only on a slow day


def _messages(worker: Worker) -> Iterator[dict[str, Any] | int]:
    """Each step's reply. Before it, numbers tell how far the step has got."""
    room = MAX_REPLIES
    while True:
        line = worker.reader.readline(min(room, MAX_REPLY) + 1)
        if len(line) > min(room, MAX_REPLY):
            raise _Garbled
        if not line.endswith(b"\n"):
            raise EOFError
        room -= len(line)
        try:
            message = json.loads(line)
        except ValueError, RecursionError:
            raise _Garbled from None
        if not isinstance(message, dict | int):
            raise _Garbled
        yield message


def _ending(code: int, settings: Settings) -> Stop:
    if code == OUT_OF_MEMORY:
        return out_of_memory(settings)
    if code >= 0:
        return Stop("made Python exit, as `os._exit()` does")
    if code == -9:
        return _KILLED
    return Stop(f"crashed Python ({signal.strsignal(-code)})")
