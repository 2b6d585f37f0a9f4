"""Decide which statement is to blame when a worker passes its limit on memory or on files.

The one that was running may be innocent, since memory, files and threads outlast the statement that
made them. Where the blame is not certain, the `Stop` says why, and a person reviews the mark.
"""

from dataclasses import dataclass, replace

from grader.sandbox.jobs import RunCell, Step, Stop
from grader.sandbox.usage import Usage
from grader.settings import MB, Settings

_TOGETHER = "only together with what other statements hold"


@dataclass(frozen=True)
class Place:
    """One statement of a step."""

    step: Step
    statements: int = 0  # of the step, that come before it

    @property
    def is_setup(self) -> bool:
        """Whether only the instructor's code runs here."""
        return isinstance(self.step, RunCell) and not self.step.own and not self.step.calls


def out_of_memory(settings: Settings) -> Stop:
    return Stop(f"needed more than the memory limit of {settings.memory_mb:,} MB")


class Ledger:
    """What a worker held before each statement. It fills only if the worker pauses between statements."""

    def __init__(self, settings: Settings, first: Place) -> None:
        self.settings = settings
        self.place = first  # the statement that is running or, after a stop, the one to blame
        self.held = Usage()  # at the last pause
        self._before: dict[Place, Usage] = {}

    def while_running(self, usage: Usage) -> Stop | None:
        """Check the running statement alone: it may borrow a whole limit on top of what others hold."""
        return self._past_limit(usage.minus(self.held))

    def at_pause(self, usage: Usage) -> Stop | None:
        """Check all statements together. Past a limit, blame the student's one that keeps the most."""
        alone = self._past_limit(usage.minus(self._before.setdefault(self.place, self.held)))
        self.held = usage
        if alone or not (stop := self._past_limit(usage)):
            return alone
        kind = "memory" if stop == out_of_memory(self.settings) else "disk"
        kept, level = {}, getattr(usage, kind)
        for place, before in reversed(self._before.items()):  # each keeps what was never given back since
            lower = min(level, getattr(before, kind))
            if place == self.place or not place.is_setup:
                kept[place] = level - lower
            level = lower
        self.place = max(kept, key=kept.__getitem__)
        return replace(stop, doubt=_TOGETHER)

    def with_doubts(self, stop: Stop) -> Stop:
        """Add to a stop what earlier statements had left behind, if that may be its true cause."""
        before = self._before.get(self.place, self.held)
        if before.tasks > 0:
            return replace(stop, doubt="an earlier statement had left a thread or a process running")
        if stop == out_of_memory(self.settings):
            limit = self.settings.memory_mb * MB
            if before.reserved - before.memory > limit / 2:
                return replace(stop, doubt="an earlier statement had set aside much memory without using it")
            if self.settings.host_memory_mb * MB - before.reserved < limit * 3 / 4:  # too little to borrow
                return replace(stop, doubt=_TOGETHER)
        return stop

    def _past_limit(self, usage: Usage) -> Stop | None:
        if usage.memory > self.settings.memory_mb * MB:
            return out_of_memory(self.settings)
        if usage.disk > self.settings.scratch_mb * MB:
            return Stop(f"wrote more than the limit of {self.settings.scratch_mb:,} MB of files")
        return None
