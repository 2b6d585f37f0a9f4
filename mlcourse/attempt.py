"""Call a student's function once and record what happened. `check` and the grader both call it this way."""

import copy
import io
import linecache
import sys
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from enum import StrEnum
from types import FrameType
from typing import Any

import numpy as np

from mlcourse.patience import Call, OutOfTime, forget_alarm, time_limit
from mlcourse.plain import decode, encode, plain
from mlcourse.stumbles import fingerprint

Function = Callable[..., Any]

MAX_TEXT = 1_000  # characters kept of an error message, and of what one call prints
AT_THE_LINE = ", at the line "


class Ending(StrEnum):
    RETURNED = "returned"
    RAISED = "raised"
    UNATTEMPTED = "unattempted"
    ENDLESS = "endless"
    DELEGATED = "delegated"  # to a library, in an exercise that is to be done from scratch


@dataclass(frozen=True)
class Outcome:
    ending: Ending
    value: Any = None  # plain data
    detail: str = ""  # the error, or the library that was called
    changed_input: bool = False
    printed: str = ""
    fault: str = ""  # the fingerprint of the error

    @property
    def trouble(self) -> str:
        """Why there is no result, as the rest of a sentence about the function."""
        return f"stopped with {self.detail}" if self.ending is Ending.RAISED else self.detail

    def encoded(self) -> list[Any]:
        value = encode(self.value)
        return [self.ending.value, value, self.detail, self.changed_input, self.printed, self.fault]

    @classmethod
    def decoded(cls, data: Any) -> "Outcome":
        ending, value, detail, changed, *rest = data  # a key that was handed out may have no fingerprints
        detail, *rest = (str(text)[:MAX_TEXT] for text in (detail, *rest))
        return cls(Ending(ending), decode(value), detail, bool(changed), *rest)


class _CappedText(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_TEXT - self.tell())])
        return len(text)


def attempt(
    function: Function,
    args: tuple[Any, ...],
    banned: tuple[str, ...] = (),
    timed: bool = False,
    seconds: float | None = None,
) -> Outcome:
    """Call `function` on fresh copies of `args`, in silence. `banned` lists modules that it may not call.

    A notebook asks for a `timed` call, and may say how many `seconds`. The grader keeps time from outside.
    """
    fresh, printed = copy.deepcopy(args), _CappedText()
    libraries: list[str] = []
    fault = ""
    with (
        redirect_stdout(printed),
        redirect_stderr(printed),
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
    ):
        try:
            with time_limit(seconds) if timed else nullcontext(), _watching(banned, libraries):
                value = function(*fresh)
                value = plain(value) if isinstance(value, Iterator) else value  # a generator runs only now
            ending, value, detail = Ending.RETURNED, plain(value), ""
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            value, (ending, detail) = None, _describe(error)
            fault = fingerprint(error, detail.partition(AT_THE_LINE)[0])
    forget_alarm()
    if libraries:
        ending, value, detail = Ending.DELEGATED, None, libraries[0]
    return Outcome(ending, value, detail[:MAX_TEXT], not _identical(fresh, args), printed.getvalue(), fault)


def _identical(a: Any, b: Any) -> bool:
    if isinstance(b, np.ndarray):
        return isinstance(a, np.ndarray) and a.shape == b.shape and a.tobytes() == b.tobytes()
    if isinstance(b, list | tuple):
        return type(a) is type(b) and len(a) == len(b) and all(map(_identical, a, b))
    try:
        return bool(repr(encode(a)) == repr(encode(b)))  # as text, so that NaN equals NaN
    except (TypeError, RecursionError):
        return False


def _module(frame: FrameType | None) -> str:
    return str(frame.f_globals.get("__name__")) if frame else ""


@contextmanager
def _watching(banned: tuple[str, ...], libraries: list[str]) -> Iterator[None]:
    """Append to `libraries` the first banned module that is called. Importing one is no call."""
    prefixes = tuple(f"{name}." for name in banned)
    ours = (__name__, plain.__module__, time_limit.__module__)

    def watch(frame: FrameType, event: str, _: object) -> None:
        if event != "call" or not f"{frame.f_globals.get('__name__')}.".startswith(prefixes):
            return
        if _module(frame) in ours or f"{_module(frame.f_back)}.".startswith(prefixes):
            return
        for caller, _line in traceback.walk_stack(frame):
            if _module(caller).startswith("importlib"):
                return
            if caller.f_code is attempt.__code__:
                break
        libraries.append(next(name for name in banned if f"{_module(frame)}.".startswith(f"{name}.")))
        set_hook(None)

    # The trace hook is called far less often than the profile hook, but a debugger may be using it.
    set_hook: Any
    previous: Any
    set_hook, previous = (sys.setprofile, sys.getprofile()) if sys.gettrace() else (sys.settrace, None)
    set_hook(watch if banned else previous)
    try:
        yield
    finally:
        set_hook(previous)


def _describe(error: BaseException) -> tuple[Ending, str]:
    """An error in one sentence, with the student's own line and none of a library's."""
    own = [step for step in traceback.walk_tb(error.__traceback__) if _module(step[0]) == "__main__"]
    if isinstance(error, OutOfTime):
        lasting = [step for step in error.lasting if _module(step[0]) == "__main__"] or own
        return Ending.ENDLESS, "was still running when its time was up" + _quoted(lasting, loop=True)
    if isinstance(error, NotImplementedError) and not str(error):
        if len(own) <= 1:
            return Ending.UNATTEMPTED, ""
        helper = own[-1][0].f_code.co_name
        return Ending.RAISED, f"NotImplementedError: it calls `{helper}`, which is not written yet"
    text = f"{type(error).__name__}: {str(error)[: MAX_TEXT // 2]}".removesuffix(": ")
    return Ending.RAISED, text + _quoted(own)


def _quoted(calls: list[Call], loop: bool = False) -> str:
    """The line that the last of `calls` had reached, or else the outermost `while` around that line."""
    if not calls:
        return ""
    frame, number = calls[-1]
    lines = linecache.getlines(frame.f_code.co_filename)[frame.f_code.co_firstlineno - 1 : number]
    quoted, depth = lines[-1] if lines else "", MAX_TEXT
    for line in reversed(lines if loop else []):
        text = line.lstrip()
        if text and not text.startswith("#") and len(line) - len(text) < depth:
            depth = len(line) - len(text)
            quoted = line if text.startswith("while ") else quoted
    return f"{AT_THE_LINE}`{quoted.strip()}`" if quoted.strip() else ""
