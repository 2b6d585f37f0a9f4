"""Hold a worker to its limits, from a thread of the grader.

A step is charged for the processor time that it uses and for the time that it sleeps, but never for
waiting its turn on a busy machine.
"""

import math
import os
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
from grader.settings import MB

TICK = 0.1  # seconds between checks
MAX_CHARGE = 0.5  # seconds for one check, in case it was the grader that stood still
STARTING = 60  # seconds for a worker to start in
PATIENCE = 60  # times its limit, after which a step that never gets the processor is given up
_BUSY = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
_HURRIED = Stop("used up its share of the time for the whole notebook", doubt="was within its own limit")


class Watchdog(threading.Thread):
    def __init__(self, worker: Worker, ledger: Ledger, scratch: Path) -> None:
        super().__init__(daemon=True)
        self.worker, self.ledger, self.settings, self.scratch = worker, ledger, ledger.settings, scratch
        self.usage = Usage()  # at the last check, less the baseline
        self._baseline: Usage | None = None
        self._lock = threading.Lock()  # so that the ledger's place does not move during a check
        self.done = threading.Event()
        self.stop: Stop | None = None  # why the student's code was stopped
        self.timed_out = False
        self.failure = ""  # why the notebook cannot be graded at all
        self.total = self._cpu = 0.0  # seconds charged, and processor seconds used
        self.begin(STARTING, STARTING)

    def begin(self, step_seconds: float, call_seconds: float) -> None:
        """Start timing a step, and the first call within it."""
        self._step_seconds, self._call_seconds, self._began = step_seconds, call_seconds, time.monotonic()
        self._step_from = self._call_from = self.total

    def next_call(self) -> None:
        self._call_from = self.total

    def start_counting(self) -> None:
        """Take the baseline: the libraries and files that a worker starts with are not the student's."""
        self._baseline = measure(self.worker.family(), self.scratch, math.inf)

    def move_to(self, place: Place) -> None:
        """Note which statement runs next, unless an earlier one is already being stopped."""
        with self._lock:
            if not self.stop:
                self.ledger.place = place

    def look_at_pause(self) -> None:
        """Check memory and files while the worker waits between two statements."""
        with self._lock:
            self.stop = self.stop or self.ledger.at_pause(self._measure(self.worker.family()))

    def run(self) -> None:
        listener = self.worker.listener
        try:
            while not self.done.is_set():
                due = time.monotonic() + TICK
                if listener is not None:
                    from grader.sandbox.supervisor import answer_requests  # which only Linux can import

                    answer_requests(listener, self.worker.pid, self._has_room, due)
                if not self.done.wait(max(0, due - time.monotonic())):
                    with self._lock:
                        if self.stop or self._must_end():
                            break
        except Exception as error:
            self.failure = f"its limits could not be watched ({error!r})"
        finally:
            self.worker.kill()
            if listener is not None:
                os.close(listener)

    def _has_room(self) -> bool:
        return count_tasks(self.worker.family()) < self.settings.processes

    def _measure(self, processes: list[psutil.Process]) -> Usage:
        if self._baseline:
            most_disk = self._baseline.disk + self.ledger.held.disk + self.settings.scratch_mb * MB
            self.usage = measure(processes, self.scratch, most_disk).minus(self._baseline)
        return self.usage

    def _must_end(self) -> bool:
        processes, limits, now = self.worker.family(), self.settings, time.monotonic()
        alive, busy, cpu = False, False, 0.0
        for process in processes:
            with suppress(*GONE):
                alive |= process.pid == self.worker.pid and process.status() != psutil.STATUS_ZOMBIE
                cpu += sum(process.cpu_times()[:4])
                busy = busy or _is_busy(process)
        self.total += min(MAX_CHARGE, max(cpu - self._cpu, 0 if busy else TICK))
        self._cpu = cpu
        timers = ((self._call_from, self._call_seconds), (self._step_from, self._step_seconds))
        if stop := self.ledger.while_running(self._measure(processes)):
            self.stop = stop
        elif len(processes) > limits.processes:
            self.stop = Stop(f"started more than {limits.processes} processes")
        elif passed := [seconds for start, seconds in timers if self.total - start > seconds]:
            self.stop, self.timed_out = Stop(f"ran past the time limit of {round(passed[0], 1):g} s"), True
        elif self.total > limits.notebook_seconds:
            self.failure = f"its cells together ran past the time limit of {limits.notebook_seconds:g} s"
        elif now > limits.host_deadline:
            self.failure = "the time for the whole notebook ran out"
        elif now - self._began > (limits.host_deadline - self._began) / 3:  # so that later steps get some
            self.stop, self.timed_out = _HURRIED, True
        elif now - self._began > PATIENCE * max(self._step_seconds, 10):
            self.failure = "the machine was too busy to run it"
        return not alive or bool(self.stop or self.failure)


def _is_busy(process: psutil.Process) -> bool:
    if sys.platform != "linux":
        return False  # other systems call every live process running, so they charge by the clock
    return any(psutil.Process(thread.id).status() in _BUSY for thread in process.threads())
