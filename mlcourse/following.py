"""Follow a student's function through its corrections, so that an explorer draws it as it is now."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from IPython import get_ipython

from mlcourse.attempt import Ending, Function, Outcome, attempt

SECONDS = 3.0  # for one call, while someone waits with a hand on a slider


@dataclass
class Followed:
    """Whatever function goes by one name in the notebook."""

    name: str
    function: Function
    in_notebook: bool
    parts: dict[str, Any] = field(default_factory=dict)  # the function and the notebook's names that it uses
    hang: Outcome | None = None  # kept until one of the parts changes
    redraw: Callable[[], None] | None = None  # of the explorer that drew it last

    def call(self, args: tuple[Any, ...]) -> Outcome:
        self.catch_up()
        outcome = self.hang or attempt(self.function, args, timed=True, seconds=SECONDS)
        self.hang = outcome if outcome.ending is Ending.ENDLESS else None
        return outcome

    def catch_up(self) -> bool:
        """Take the latest definition. Returns whether it, or anything that it uses, has changed."""
        if not self.in_notebook:
            return False
        parts = _with_what_it_uses(self.name, {})
        if parts.keys() == self.parts.keys() and all(parts[name] is self.parts[name] for name in parts):
            return False
        self.function, self.parts, self.hang = parts.get(self.name, self.function), parts, None
        return True


_by_name: dict[str, Followed] = {}
_by_id: dict[int, tuple[Function, Followed]] = {}  # holds each function, so that its id stays its own


def follow(function: Function) -> Followed:
    """The record for the name that `function` had when it was first seen."""
    if id(function) not in _by_id:
        own = getattr(function, "__name__", "function")
        names = [name for name, value in _notebook().items() if value is function and name[0] != "_"]
        name = own if own in names or not names else names[0]
        followed = Followed(name, function, in_notebook=bool(names))
        _by_id[id(function)] = function, _by_name.setdefault(name, followed) if names else followed
        if shell := get_ipython():
            shell.events.register("post_run_cell", _redraw_changed)
    return _by_id[id(function)][1]


def _redraw_changed(_result: object) -> None:
    for followed in list(_by_name.values()):
        if followed.catch_up() and followed.redraw:
            followed.redraw()


def _notebook() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


def _with_what_it_uses(name: str, found: dict[str, Any]) -> dict[str, Any]:
    if name in _notebook() and name not in found:
        found[name] = value = _notebook()[name]
        if getattr(value, "__globals__", None) is _notebook():
            for used in _names_in(value.__code__):
                _with_what_it_uses(used, found)
    return found


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)
