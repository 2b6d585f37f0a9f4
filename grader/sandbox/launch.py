"""Start workers. A worker is the process that runs one student's code.

A confined worker is a fork of the zygote, a process that has imported the libraries once for all of them.
This module imports little, so that the zygote can be importing while the grader imports nbgrader.
"""

import os
import signal
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from multiprocessing import Pipe, reduction
from pathlib import Path
from typing import IO, Any

import psutil

from grader.errors import CourseError
from grader.sandbox.jobs import EngineFailure, Environment
from grader.sandbox.scratch import remove_tree

# Finds this package even if it is not installed, without putting the rest of its folder in reach.
_BOOT = f"""
import gc, sys
gc.disable()
sys.path.append({str(Path(__file__).resolve().parents[2])!r})
import grader, mlcourse
sys.path.pop()
"""
_LOST = "the process that starts the workers was lost"
_ELSEWHERE = "Grade on Linux 5.13 or later with libseccomp: on Windows in WSL 2, on macOS in a container."


@dataclass
class Worker:
    pid: int
    reader: IO[bytes]
    writer: IO[bytes]
    wait: Callable[[], int]  # for its exit code
    listener: int | None = None  # of its seccomp filter: see supervisor.py
    _reaped: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def family(self) -> list[psutil.Process]:
        """Return this process and all that it started."""
        members = []
        for pid in [self.pid] if sys.platform == "win32" else psutil.pids():
            with suppress(OSError, psutil.NoSuchProcess):
                if sys.platform == "win32":
                    members = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
                elif pid and os.getsid(pid) == self.pid:
                    members.append(psutil.Process(pid))
        return members

    def kill(self) -> None:
        with self._lock, suppress(OSError, psutil.Error):
            if self._reaped:  # the id may be someone else's by now
                return
            if sys.platform == "win32":
                for process in reversed(self.family()):
                    process.kill()
            else:
                os.killpg(self.pid, signal.SIGKILL)

    def finish(self) -> int:
        """End it and all that it started, and return its exit code."""
        self.kill()
        with self._lock:
            self._reaped = True
        for stream in (self.reader, self.writer):
            with suppress(OSError):
                stream.close()
        return self.wait()


def _refusal(explanation: str) -> CourseError:
    return CourseError(
        f"Students' code cannot be confined here: {explanation}\nOr pass --unconfined (for nbgrader, "
        "set c.Grading.unconfined = True), which lets that code read and change whatever you can."
    )


@cache
def why_not_confined() -> str:
    """Say what this system lacks to confine a worker, or return "" if nothing."""
    if sys.platform != "linux":
        return "it is not Linux"
    try:
        import py_landlock
        import pyseccomp  # noqa: F401

        py_landlock.get_abi_version()
    except Exception as error:
        return str(error).removesuffix(".")
    return ""


class Launcher:
    """Starts workers, for any number of threads. Its zygote starts on first use, and again if it is lost."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._zygote: subprocess.Popen[bytes] | None = None
        self._root: Path | None = None
        self._closed = self._has_forked = False

    @property
    def root(self) -> Path:
        """The folder of the scratch folders."""
        with self._lock:
            if self._closed:
                raise EngineFailure("grading was interrupted")
            if not self._root or not self._root.exists():
                self._root = Path(tempfile.mkdtemp(prefix="mlcourse-")).resolve()
                self._root.chmod(0o711)
            return self._root

    def warm_up(self, modules: Iterable[str]) -> None:
        """Have the zygote begin importing, and return at once."""
        if not why_not_confined():
            with self._lock, suppress(OSError):  # if it is lost, the first job starts another
                self._start_zygote()
                self._control.send(("import", tuple(modules)))

    def start(self, environment: Environment, scratch: Path) -> Worker:
        """Start a worker. Raises `CourseError` if it cannot be confined, or cannot read what it needs."""
        if not environment.user:  # as another user, it does without Landlock
            if environment.settings.unconfined:
                return _start_unconfined(environment, scratch)
            if reason := why_not_confined():
                raise _refusal(f"{reason}.\n{_ELSEWHERE}")
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                pid, zygote = self._fork(environment, scratch, theirs)
            said, listeners, *_ = socket.recv_fds(ours, 1, 1)
            worker = Worker(pid, ours.makefile("rb"), ours.makefile("wb"), lambda: self._reap(pid, zygote))
        if said != b"\0":
            trouble = (said + worker.reader.read()).decode()
            worker.finish()
            if not trouble:
                raise EngineFailure("a worker did not start")
            raise _refusal(trouble if "\n" in trouble else f"{trouble}.\n{_ELSEWHERE}")  # advice is line two
        worker.listener = listeners[0] if listeners else None
        return worker

    def _fork(self, environment: Environment, scratch: Path, channel: socket.socket) -> tuple[int, object]:
        with self._lock:
            self._start_zygote()
            self._has_forked = True
            try:
                self._control.send(("fork", environment, scratch))
                reduction.send_handle(self._control, channel.fileno(), 0)
                return self._control.recv(), self._zygote
            except (OSError, EOFError) as error:
                self._stop_zygote()
                raise EngineFailure(_LOST) from error

    def _reap(self, pid: int, zygote: object) -> int:
        with self._lock, suppress(OSError, EOFError):
            if zygote is self._zygote:
                self._control.send(("reap", pid))
                return int(self._control.recv())
        raise EngineFailure(_LOST)

    def _start_zygote(self) -> None:
        root = self.root
        if not self._zygote or self._zygote.poll() is not None:
            self._control, theirs = Pipe()
            with theirs:
                code = f"from grader.sandbox.child.zygote import main; main({theirs.fileno()})"
                self._zygote = _python(code, root, subprocess.DEVNULL, theirs.fileno())

    def _stop_zygote(self) -> None:
        if zygote := self._zygote:
            self._zygote = None
            if not self._has_forked:  # it has no workers to end, and may be deep in its imports
                zygote.kill()
            self._control.close()
            zygote.wait()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop_zygote()
            if self._root:
                remove_tree(self._root)


def _start_unconfined(environment: Environment, scratch: Path) -> Worker:
    code = f"sys.path += {environment.settings.readable!r}\n"
    code += "from grader.sandbox.child.worker import main; gc.enable(); main()"
    process = _python(code, scratch, subprocess.PIPE)
    assert process.stdin and process.stdout
    return Worker(process.pid, process.stdout, process.stdin, process.wait)


def _python(code: str, home: Path, streams: int, *descriptors: int) -> subprocess.Popen[bytes]:
    """Start an interpreter that has none of the instructor's variables, bar those it needs to start."""
    variables = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ}
    variables |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(home))
    variables |= {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}
    variables |= {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", os.defpath]),
        "LANG": "C.UTF-8",
        "PYTHONUSERBASE": site.getuserbase(),
        "JOBLIB_MULTIPROCESSING": "0",  # a worker has one core
        "PIP_NO_INDEX": "1",
        "NBGRADER_EXECUTION": "autograde",
        "MPLCONFIGDIR": str(Path("~/.cache/matplotlib").expanduser()),  # listing the fonts anew takes seconds
    }
    options: dict[str, Any] = {"stdin": streams, "stdout": streams, "pass_fds": descriptors}
    command = [sys.executable, "-P", "-c", _BOOT + code]
    return subprocess.Popen(command, cwd=home, env=variables, start_new_session=True, **options)
