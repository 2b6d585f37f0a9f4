"""Decide which statement answers for a worker's end.

The one that was running may be innocent: memory, files and threads outlast the statement that made them.
"""

from dataclasses import dataclass, replace

from grader.sandbox.jobs import RunCell, Step, Stop
from grader.sandbox.usage import Usage
from grader.settings import MB, Settings


@dataclass(frozen=True)
class Place:
    step: Step
    statements: int = 0  # of the step, that come before it

    @property
    def is_setup(self) -> bool:
        """Whether only the instructor's code runs here."""
        return isinstance(self.step, RunCell) and not self.step.own and not self.step.calls


def out_of_memory(settings: Settings) -> Stop:
    return Stop(f"needed more than the memory limit of {settings.memory_mb:,} MB")


class Ledger:
    """What each statement has left behind. It has entries only if the worker pauses to be measured."""

    def __init__(self, settings: Settings, first: Place) -> None:
        self.settings, self.place = settings, first
        self.limits = Usage(memory=settings.memory_mb * MB, disk=settings.scratch_mb * MB)
        self.held = Usage()  # at the last pause
        self._found: dict[Place, Usage] = {}  # held when each began
        self._changes: list[tuple[Place, Usage]] = []
        self._stops = {
            "memory": out_of_memory(settings),
            "disk": Stop(f"wrote more than the limit of {settings.scratch_mb:,} MB of files"),
        }

    def while_running(self, usage: Usage) -> Stop | None:
        """A statement may borrow the whole of a limit, on top of what earlier ones hold."""
        return self._stops.get(self._excess(usage.minus(self.held)))

    def at_pause(self, usage: Usage) -> Stop | None:
        """Past a limit, the blame moves to the student's statement that keeps the most."""
        self._found.setdefault(self.place, self.held)
        self._changes.append((self.place, usage.minus(self.held)))
        self.held = usage
        if not (kind := self._excess(usage)):
            return None
        kept = _still_kept([(place, getattr(change, kind)) for place, change in self._changes])
        self.place = max(
            (each for each in kept if each == self.place or not each.is_setup), key=kept.__getitem__
        )
        alone = kept[self.place] > getattr(self.limits, kind)
        return replace(
            self._stops[kind], doubt="" if alone else "only together with what other statements hold"
        )

    def with_doubts(self, stop: Stop) -> Stop:
        """Say so if what the blamed statement found in place may be the true cause."""
        found = self._found.get(self.place, self.held)
        if found.tasks > 0:
            return replace(stop, doubt="an earlier statement had left a thread or a process running")
        if stop == self._stops["memory"] and found.reserved - found.memory > self.limits.memory / 2:
            return replace(stop, doubt="an earlier statement had set aside much memory without using it")
        return stop

    def _excess(self, usage: Usage) -> str:
        return next((kind for kind in self._stops if getattr(usage, kind) > getattr(self.limits, kind)), "")


def _still_kept(changes: list[tuple[Place, float]]) -> dict[Place, float]:
    """What is given back is credited to the statement whose holding is nearest to it in size."""
    kept: dict[Place, float] = {}
    for place, change in changes:
        kept[place] = kept.get(place, 0) + max(change, 0)
        if change < 0:
            owner = min(kept, key=lambda each: abs(kept[each] + change))
            kept[owner] = max(kept[owner] + change, 0)
    return kept
