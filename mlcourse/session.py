"""How the notebook has been run so far: once from the top, as grading runs it, or back and forth."""

import sys
from typing import Any


class Session:
    def __init__(self, watch: bool) -> None:
        self.in_order = True  # no cell has run twice
        self._ran: set[str] = set()
        self._cell: str | None = None  # the id of the running cell, if the front end says
        self._checks: dict[str, bool] = {}
        if watch and "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
            shell.events.register("pre_run_cell", self._note_cell)

    def _note_cell(self, info: Any) -> None:
        self._cell = info.cell_id
        if self._cell:
            self.in_order &= self._cell not in self._ran
            self._ran.add(self._cell)

    def note_check(self, name: str, passed: bool) -> None:
        """Keep the result of an exercise's own test cell. Where cells have no names, that is its first check."""
        if name not in self._checks or self._cell == f"test_{name}":
            self._checks[name] = passed

    def passed_check(self, name: str) -> bool:
        """Whether the exercise is known to pass at its test cell when the notebook is run from the top."""
        return self.in_order and self._checks.get(name, False)
