"""Start workers: confined forks of a zygote or, where the instructor has asked for it, plain processes.

This module imports little, so that a zygote can be warming up while the grader imports nbgrader.
"""

import os
import shutil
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


@dataclass
class Worker:
    pid: int
    reader: IO[bytes]
    writer: IO[bytes]
    wait: Callable[[], int]  # for its exit code
    gate: int | None = None
    _reaped: bool = False
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def family(self) -> list[int]:
        """The ids of this process and of all that it started."""
        if sys.platform == "win32":
            return [self.pid, *(child.pid for child in psutil.Process(self.pid).children(recursive=True))]
        members = []
        for pid in psutil.pids():
            with suppress(OSError):
                if pid and os.getsid(pid) == self.pid:
                    members.append(pid)
        return members

    def kill(self) -> None:
        with self._lock, suppress(OSError, psutil.Error):
            if self._reaped:  # the id may be someone else's by now
                return
            if sys.platform == "win32":
                for pid in reversed(self.family()):
                    psutil.Process(pid).kill()
            else:
                os.killpg(self.pid, signal.SIGKILL)

    def finish(self) -> int:
        """End it and all that it started. Returns its exit code."""
        self.kill()
        with self._lock:
            self._reaped = True
        for stream in (self.reader, self.writer):
            with suppress(OSError):
                stream.close()
        return self.wait()


def refusal(reason: str) -> CourseError:
    return CourseError(
        f"Students' code cannot be confined on this system: {reason}.\n"
        "Grade on Linux 6.2 or later with libseccomp: on Windows in WSL 2, on macOS in a container. "
        "Or pass --unconfined (for nbgrader, set c.Grading.unconfined = True), "
        "which lets that code read and change whatever you can."
    )


@cache
def why_not_confined() -> str:
    """Empty if this system can confine a worker."""
    if sys.platform != "linux":
        return "it is not Linux"
    try:
        import py_landlock
        import pyseccomp  # noqa: F401

        version = py_landlock.get_abi_version()
    except Exception as error:
        return str(error)
    # Before version 3, Landlock lets a process truncate any file that it may read.
    return "" if version >= 3 else f"its Landlock is version {version}, and 3 is needed"


class Launcher:
    """Safe to share between threads. Its zygote is started on first use, and again if it is lost."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._zygote: subprocess.Popen[bytes] | None = None
        self._prepared: Environment | None = None
        self._root: Path | None = None
        self._closed = False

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
        """Begin importing, and return at once."""
        if not why_not_confined():
            with self._lock, suppress(OSError):  # if it is lost, the first job starts another
                self._start_zygote()
                self._control.send(("import", tuple(modules)))

    def start(self, environment: Environment, scratch: Path) -> Worker:
        if environment.settings.unconfined:
            return _start_unconfined(environment, scratch)
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                pid, zygote = self._fork(environment, scratch, theirs)
            said, gates, *_ = socket.recv_fds(ours, 1, 1)
            worker = Worker(pid, ours.makefile("rb"), ours.makefile("wb"), lambda: self._reap(pid, zygote))
        if said != b"\0":
            reason = (said + worker.reader.read()).decode()
            worker.finish()
            raise refusal(reason) if reason else EngineFailure("a worker did not start")
        worker.gate = gates[0] if gates else None
        return worker

    def _fork(self, environment: Environment, scratch: Path, channel: socket.socket) -> tuple[int, object]:
        with self._lock:
            if not self._prepared and (reason := why_not_confined()):
                raise refusal(reason)
            self._start_zygote()
            try:
                if self._prepared != environment:
                    self._control.send(("prepare", environment))
                    self._prepared = environment
                self._control.send(("fork", scratch))
                reduction.send_handle(self._control, channel.fileno(), 0)
                return self._control.recv(), self._zygote
            except (OSError, EOFError) as error:
                self._stop_zygote()
                raise EngineFailure("the process that starts the workers was lost") from error

    def _reap(self, pid: int, zygote: object) -> int:
        with self._lock, suppress(OSError, EOFError):
            if zygote is self._zygote:
                self._control.send(("reap", pid))
                return int(self._control.recv())
        raise EngineFailure("the process that starts the workers was lost")

    def _start_zygote(self) -> None:
        root = self.root
        if self._zygote and self._zygote.poll() is None:
            return
        self._control, theirs = Pipe()
        self._prepared = None
        with theirs:
            self._zygote = _python(
                f"from grader.sandbox.child.zygote import main; main({theirs.fileno()})",
                root,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )

    def _stop_zygote(self) -> None:
        if zygote := self._zygote:
            self._zygote = None
            if not self._prepared:  # it has no workers, and may be deep in its imports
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
    options: dict[str, Any] = {}
    if user := environment.user:
        import pwd

        options = {"user": user, "group": pwd.getpwnam(user).pw_gid, "extra_groups": []}
        for path in (scratch, *scratch.rglob("*")):
            shutil.chown(path, user)
    process = _python(
        f"sys.path += {environment.settings.readable!r}\n"
        "from grader.sandbox.child.worker import main; gc.enable(); main()",
        scratch,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        **options,
    )
    assert process.stdin and process.stdout
    return Worker(process.pid, process.stdout, process.stdin, process.wait)


def _python(code: str, home: Path, **options: Any) -> subprocess.Popen[bytes]:
    """A fresh interpreter that has none of the instructor's variables, bar those it needs to start."""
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
    }
    if "user" not in options:  # matplotlib takes seconds to list the fonts anew
        variables["MPLCONFIGDIR"] = str(Path("~/.cache/matplotlib").expanduser())
    command = [sys.executable, "-P", "-c", _BOOT + code]
    return subprocess.Popen(command, cwd=home, env=variables, start_new_session=True, **options)
