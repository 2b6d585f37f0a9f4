"""Run jobs on a Dask cluster, in the same confined workers. Judging and the gradebook stay on this machine."""

import pickle
import threading
import time
from asyncio import CancelledError
from typing import Any

from grader.errors import CourseError
from grader.files import code_digest
from grader.sandbox.jobs import EngineFailure, Job, Run
from grader.sandbox.runner import LocalRunner

CONNECT_SECONDS = 10
# How long to wait once the scheduler lists no Dask worker. One that falls silent stays on its list for
# five to ten minutes before that: `distributed.scheduler.worker-ttl` is both the limit and the interval.
EMPTY_SECONDS = 60

_HERE = LocalRunner()  # on a Dask worker; it starts nothing until it is used


def _run_here(job: bytes, code: str) -> Run:
    if code != code_digest():
        raise CourseError("A Dask worker has another version of mlcourse. Install the same one everywhere.")
    return _HERE.run(pickle.loads(job))


class ClusterRunner:
    def __init__(self, address: str, width: int | None = None) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise CourseError(
                '--scheduler needs Dask: run `pip install ".[cluster]"` in the checkout.'
            ) from error
        try:
            self._client: Any = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CourseError(f"No Dask scheduler answers at {address}: {error}") from error
        self._code, self._closed = code_digest(), threading.Event()
        try:
            self._wait_for_a_dask_worker()
        except CourseError:
            self.close()
            raise
        # Twice the threads, so that each has its next job waiting.
        self.width: int = width or 2 * sum(self._client.nthreads().values())

    def warm_up(self, modules: tuple[str, ...]) -> None:
        """Each Dask worker warms up on its first job."""

    def run(self, job: Job) -> Run:
        """Run a job on any Dask worker. If that one is lost, Dask gives the job to another."""
        from distributed import KilledWorker

        try:
            future = self._client.submit(_run_here, pickle.dumps(job), self._code, pure=False)
            while True:
                try:
                    return future.result(timeout=CONNECT_SECONDS)
                except TimeoutError:
                    self._wait_for_a_dask_worker()
        except CourseError, EngineFailure:
            raise
        except KilledWorker as error:
            raise EngineFailure("each Dask worker that was given it was lost") from error
        except (Exception, CancelledError) as error:
            raise CourseError(
                f"The Dask cluster failed ({error!r}). What was graded is recorded, and the same command "
                "goes on from there."
            ) from error

    def _wait_for_a_dask_worker(self) -> None:
        end = time.monotonic() + EMPTY_SECONDS
        while not self._client.nthreads():
            if self._closed.wait(0.2) or time.monotonic() > end:
                raise CourseError(f"The cluster has had no Dask worker for {EMPTY_SECONDS} s. Start one.")

    def close(self) -> None:
        self._closed.set()
        self._client.close()
