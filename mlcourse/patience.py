"""A time limit for a student's function, so that an endless loop ends in a hint and not in a hung notebook."""

import ctypes
import os
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from types import FrameType
from typing import Any

SECONDS = 10.0  # for a call that is not graded, such as one of `build`'s. A key holds grading's own limits.
_LIBRARIES = ("<frozen", str(Path(os.__file__).parent), str(Path(__file__).parent) + os.sep)

Call = tuple[FrameType, int]


class OutOfTime(BaseException):
    """Not an Exception, so that a student's `except Exception` lets it pass."""

    # The calls that ran through the second half of the time, outermost first, each with its line. The loop
    # is in one of these, and not in a helper that it happened to be calling at the end.
    lasting: Sequence[Call] = ()


def is_library(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    return file.startswith(_LIBRARIES) or "site-packages" in file or "dist-packages" in file


@contextmanager
def time_limit(seconds: float | None = None) -> Iterator[None]:
    """Raise OutOfTime in this thread after `seconds`. Signals would not do: Windows has no alarm."""
    if sys.gettrace():  # someone is stepping through it in a debugger
        yield
        return
    half = min((SECONDS if seconds is None else seconds) / 2, threading.TIMEOUT_MAX)
    thread, owner = ctypes.c_ulong(threading.get_ident()), sys._getframe(2)
    done, interrupting = threading.Event(), threading.Lock()
    traps: list[FrameType] = []

    def watch() -> None:
        if done.wait(half):
            return
        earlier = dict(_calls(sys._current_frames()[thread.value], owner))
        if not done.wait(half) and interrupting.acquire(blocking=False):
            lasting = [
                call for call in _calls(sys._current_frames()[thread.value], owner) if call[0] in earlier
            ]
            ctypes.pythonapi.PyThreadState_SetAsyncExc(
                thread, ctypes.py_object(_alarm(owner, lasting, traps))
            )

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        if not interrupting.acquire(blocking=False):
            traps.clear()
            sys.settrace(None)
        done.set()
        watcher.join()


def forget_alarm() -> None:
    """Call this after handling an OutOfTime.

    One that was raised at a student's `except` line stays behind as the error being handled, and would be
    shown above every later traceback.
    """
    if isinstance(sys.exception(), OutOfTime):
        ctypes.pythonapi.PyErr_SetHandledException(ctypes.py_object(None))


def _calls(frame: FrameType, owner: FrameType) -> list[Call]:
    """The calls that lead from `owner` to `frame`."""
    return list(takewhile(lambda call: call[0] is not owner, traceback.walk_stack(frame)))[::-1]


def _alarm(owner: FrameType, lasting: list[Call], traps: list[FrameType]) -> type[OutOfTime]:
    """An OutOfTime that a bare `except:` cannot keep: it is raised again at each line that runs after it."""

    class Alarm(OutOfTime):
        def __init__(self) -> None:  # Python calls this in the interrupted thread
            self.lasting = lasting
            for frame, _ in _calls(sys._getframe(1), owner):
                if not is_library(frame) and frame not in traps:
                    traps.append(frame)
                    frame.f_trace = Trap(frame)

    class Trap:
        def __init__(self, frame: FrameType) -> None:
            self.frame = frame
            sys.settrace(lambda *_: None)

        def __call__(self, frame: FrameType, event: str, _: object) -> Any:
            if event == "line":
                raise Alarm

        def __del__(self) -> None:  # Python drops a trace function that raises, and stops tracing
            if self.frame in traps:
                self.frame.f_trace = Trap(self.frame)

    return Alarm
