"""Hold a worker to its limits, from a thread of the grader.

A step is charged for the processor time that it uses and for the time that it sleeps, but never for
waiting its turn on a busy machine.
"""

import math
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from grader.sandbox.blame import Ledger, Place
from grader.sandbox.jobs import Stop
from grader.sandbox.launch import Worker
from grader.sandbox.usage import GONE, Usage, count_tasks, measure

TICK = 0.1  # seconds between looks
MAX_CHARGE = 0.5  # for one look, in case it was the grader that stood still
STARTING = 60  # seconds for a worker to start in
PATIENCE = 60  # times its limit, after which a step that never gets the processor is given up
_BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)


class Watchdog(threading.Thread):
    def __init__(self, worker: Worker, ledger: Ledger, scratch: Path) -> None:
        super().__init__(daemon=True)
        self.worker, self.ledger, self.settings, self.scratch = worker, ledger, ledger.settings, scratch
        self.usage = Usage()  # at the last look
        self._given: Usage | None = None  # what the worker began with
        self._lock = threading.Lock()  # so that a look belongs to one place
        self.done = threading.Event()
        self.stop: Stop | None = None
        self.timed_out = False
        self.failure = ""  # of the machine or of ours
        self.total = self._cpu = 0.0
        self.begin(STARTING, STARTING)

    def begin(self, step_seconds: float, call_seconds: float) -> None:
        self._step = self.total, step_seconds, time.monotonic()
        self._call = self.total, call_seconds

    def next_call(self) -> None:
        self._call = self.total, self._call[1]

    def start_counting(self) -> None:
        """The libraries and files that the worker has by now are not the student's doing."""
        self._given = measure(self._processes(), self.scratch, Usage(memory=math.inf, disk=math.inf))

    def move_to(self, place: Place) -> None:
        """A worker can get a little further while it is being killed. The blame does not follow it."""
        with self._lock:
            if not self.stop:
                self.ledger.place = place

    def look_at_pause(self) -> None:
        with self._lock:
            self.stop = self.stop or self.ledger.at_pause(self._measure(self._processes()))

    def run(self) -> None:
        gate = None
        try:
            if self.worker.gate is not None:
                from grader.sandbox.gate import Gate

                gate = Gate(self.worker.gate, self.worker.pid)
            while not self.done.is_set():
                due = time.monotonic() + TICK
                if gate:
                    gate.serve(TICK, self._has_room)
                if not self.done.wait(max(0, due - time.monotonic())) and self._must_end():
                    break
        except Exception as error:
            self.failure = f"its limits could not be watched ({error!r})"
        finally:
            self.worker.kill()
            if gate:
                gate.close()

    def _processes(self) -> list[psutil.Process]:
        found = []
        with suppress(psutil.NoSuchProcess):
            for pid in self.worker.family():
                with suppress(psutil.NoSuchProcess):
                    found.append(psutil.Process(pid))
        return found

    def _has_room(self) -> bool:
        return count_tasks(self._processes()) < self.settings.processes

    def _measure(self, processes: list[psutil.Process]) -> Usage:
        if self._given:
            most = self._given.plus(self.ledger.limits)
            most = most._replace(disk=most.disk + self.ledger.held.disk)
            self.usage = measure(processes, self.scratch, most).minus(self._given)
        return self.usage

    def _must_end(self) -> bool:
        with self._lock:
            return bool(self.stop) or self._look()

    def _look(self) -> bool:
        processes = self._processes()
        alive, busy, cpu = False, False, 0.0
        for process in processes:
            with suppress(*GONE):
                alive |= process.pid == self.worker.pid and process.status() != psutil.STATUS_ZOMBIE
                cpu += sum(process.cpu_times()[:4])
                busy = busy or _is_busy(process)
        self.total += min(MAX_CHARGE, max(cpu - self._cpu, 0 if busy else TICK))
        self._cpu = cpu
        limits = self.settings
        if stop := self.ledger.while_running(self._measure(processes)):
            self.stop = stop
        elif len(processes) > limits.processes:
            self.stop = Stop(f"started more than {limits.processes} processes")
        elif seconds := next(
            (most for at, most, *_ in (self._call, self._step) if self.total - at > most), 0
        ):
            self.stop, self.timed_out = Stop(f"ran past the time limit of {round(seconds, 1):g} s"), True
        elif self.total > limits.notebook_seconds:
            self.failure = f"its cells together ran past the time limit of {limits.notebook_seconds:g} s"
        elif time.monotonic() - self._step[2] > PATIENCE * max(self._step[1], 10):
            self.failure = "the machine was too busy to run it"
        return not alive or bool(self.stop or self.failure)


def _is_busy(process: psutil.Process) -> bool:
    if sys.platform != "linux":
        return False  # these systems call every live process running, so they charge by the clock
    return any(psutil.Process(thread.id).status() in _BUSY for thread in process.threads())
