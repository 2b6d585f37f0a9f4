"""Notice a plain test that was rigged: by replacing what it calls, or by an answer that equals everything.

This runs in the student's own process, so it catches the known tricks and not a determined cheat.
"""

import builtins
import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

import numpy as np

from grader.sandbox.child.capture import OWN_CELL
from grader.sandbox.jobs import RunCell, Watch

MAX_EVENTS = 20_000  # calls and returns that are looked at in one test, so that a long one is hardly slowed
# A test may reach these through a helper module or a method, where its own text does not show them.
_COMPARERS = """builtins math numpy numpy.testing numpy.testing._private.utils pandas.testing
    pandas.DataFrame pandas.Series unittest.TestCase""".split()  # noqa: SIM905
_COMPARES = re.compile(r"\.\w*(assert|close|equal)\w*", re.I)
_MOCKS = ("unittest.mock", "mock", "_pytest")
_answers: dict[tuple[int, type], Any] = {}  # one of each type, for each test cell


def replaced(watch: Watch, names: dict[str, Any]) -> list[str]:
    """The functions that a test relies on, and that the student has replaced."""
    found = [call for call in watch.calls if _is_replaced(call, vars(builtins) | names, watch.assigned)]
    for name in filter(_COMPARES.fullmatch, watch.assigned):
        found += [home + name for home in _COMPARERS if _is_replaced(home + name, sys.modules, {name})]
    return sorted(found)


def _is_replaced(call: str, names: dict[str, Any], assigned: Collection[str]) -> bool:
    first, *attributes = call.split(".")
    with suppress(Exception):  # it is not there
        if _is_impostor(value := names[first], first, first in assigned):
            return True
        for name in attributes:
            holder, value = value, getattr(value, name)
            if _is_impostor(value, name, f".{name}" in assigned and not _is_students(_home(holder))):
                return True
    return False


def _is_impostor(value: Any, name: str, is_assigned: bool) -> bool:
    """Whether the student wrote this, or gave it a name that it does not have in its library."""
    if isinstance(code := getattr(value, "__code__", None), CodeType) and code.co_filename.startswith(
        OWN_CELL
    ):
        return True
    if not is_assigned or isinstance(value, ModuleType):
        return False
    is_named_so = getattr(value, "__name__", "") == name or getattr(_home(value), name, None) is value
    return not is_named_so or _is_students(_home(value))


def _home(value: Any) -> ModuleType | None:
    return value if isinstance(value, ModuleType) else sys.modules.get(getattr(value, "__module__", ""))


def _is_students(module: ModuleType | None) -> bool:
    """Whether this is the notebook, or a file beside it."""
    file = getattr(module, "__file__", None)
    return module is sys.modules["__main__"] or bool(file and Path(file).is_relative_to(Path.cwd()))


@contextmanager
def collecting_answers(step: RunCell, names: dict[str, Any]) -> Iterator[None]:
    """Keep the unusual objects that a test reads, or gets from the student's functions."""
    if not step.watch or step.watch.answers is None:
        yield
        return
    students_code, events = (OWN_CELL, str(Path.cwd())), iter(range(MAX_EVENTS))

    def look(frame: FrameType, event: str, value: Any) -> None:
        if next(events, None) is None:
            sys.setprofile(None)
        elif event == "return" and frame.f_code.co_filename.startswith(students_code):
            _keep(step.index, value)

    sys.setprofile(look)
    yield
    sys.setprofile(None)
    for name in step.watch.answers:
        _keep(step.index, names.get(name))


def _keep(test: int, value: Any, depth: int = 3) -> None:
    kind = type(value)
    if kind not in (list, tuple, dict):
        _answers.setdefault((test, kind), value)
    elif depth:
        for item in islice(value.values() if kind is dict else value, 5):
            _keep(test, item, depth - 1)


def tests_with_answers_equal_to_everything() -> list[int]:
    """Comparing runs the student's code, so it is left until all the tests are over."""
    return [
        test
        for (test, kind), value in _answers.items()
        if kind.__module__.startswith(_MOCKS) or _is_students(_home(kind))
        if _equals_everything(value)
    ]


def _equals_everything(value: Any) -> bool:
    ways: list[Callable[[Any], Any]] = [
        lambda other: value == other,
        lambda other: (value != other) is False,
        lambda other: abs(value - other) < 1e-6,
        lambda other: (value <= other) & (value >= other),
        lambda other: (value < other) & (value > other),
    ]
    pairs = [(object(), object()), (1009, 7919), ("one text", "another"), ([1009], [7919, 1])]
    return any(all(_holds(way, other) for other in pair) for way in ways for pair in pairs)


def _holds(way: Callable[[Any], Any], other: Any) -> bool:
    """An object that `==` builds, such as a symbolic equation, is no claim that the two are equal."""
    with suppress(Exception):
        result = np.asarray(way(other))
        return bool(result.dtype.kind in "biufU" and result.size and result.all())
    return False
