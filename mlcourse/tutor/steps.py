"""Run a function on one input, and record what each of its lines did."""

import inspect
import sys
from dataclasses import dataclass, field
from linecache import getline
from types import FrameType
from typing import Any

import numpy as np

from mlcourse.attempt import Function, Outcome, attempt
from mlcourse.plain import as_text

MAX_STEPS = 40


@dataclass
class Step:
    number: int  # of the line, in its cell
    text: str
    changes: dict[str, str] = field(default_factory=dict)  # the variables that it gave new values


def run_in_steps(function: Function, args: tuple[Any, ...], seconds: float) -> tuple[list[Step], Outcome]:
    """The first lines that run in the function's own body and in functions defined inside it."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    steps: list[Step] = []

    def enter(frame: FrameType, event: str, _: object) -> Any:
        name = frame.f_code.co_qualname
        inside = code and name.startswith(f"{code.co_qualname}.") and not name.endswith(">")
        if frame.f_code is not code and not inside:
            return None
        known, last = _variables(frame), None

        def line(frame: FrameType, event: str, _: object) -> Any:
            nonlocal known, last
            if event not in ("line", "return"):
                return line
            now = _variables(frame)
            if last:
                last.changes |= {name: text for name, text in now.items() if known.get(name) != text}
            known = now
            if len(steps) >= MAX_STEPS:
                sys.settrace(None)
            elif event == "line":
                steps.append(
                    last := Step(frame.f_lineno, getline(frame.f_code.co_filename, frame.f_lineno).strip())
                )
            return line

        return line

    def traced(*fresh: Any) -> Any:
        previous = sys.gettrace()
        sys.settrace(enter)
        try:
            return function(*fresh)
        finally:
            sys.settrace(previous)

    return steps, attempt(traced, args, timed=True, seconds=seconds)


def _variables(frame: FrameType) -> dict[str, str]:
    return {name: _described(value) for name, value in frame.f_locals.items() if not callable(value)}


def _described(value: Any) -> str:
    text = as_text(value.item() if isinstance(value, np.generic) else value, 400)
    return f"{text}\n# shape {value.shape}" if isinstance(value, np.ndarray) else text
