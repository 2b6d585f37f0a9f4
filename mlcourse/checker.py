"""`check`: the object that a lesson's test cells call."""

import copy
import os
import sys
import textwrap
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from types import FrameType
from typing import Any

from mlcourse import cards
from mlcourse.attempt import Function
from mlcourse.files import NOTEBOOKS
from mlcourse.key import KEY_FILE, Case, Key, read_keys
from mlcourse.session import Session
from mlcourse.verdict import Verdict, examine

# What any exercise gets after its own hints, or in place of them.
GENERAL_HINTS = (
    "Work the docstring's example out on paper first, and give each quantity on the way a name. Then write "
    "one line for each name. Plain loops are fine.",
    "Write the shape of each argument and of the result beside the formula. Which step turns the one into "
    "the other? Return something, however wrong, and `check.steps({name})` shows what each line makes.",
)


class CheckFailed(AssertionError):
    """Its message is the whole verdict. IPython shows `summary` in place of a traceback."""

    def __init__(self, message: str, summary: str = "") -> None:
        super().__init__(message)
        self.summary = summary or message

    def _render_traceback_(self) -> list[str]:
        return [self.summary]


class Checker:
    """Checks one week's exercises. Call `check(f)`, and when stuck, `check.hint(f)` or `check.steps(f)`."""

    def __init__(self, week: str) -> None:
        self.week = week
        self._folders = Path.cwd(), NOTEBOOKS / week  # where the keys may be
        self._passed: dict[str, bool] = {}
        self._hints_shown: dict[str, int] = {}
        self._session = Session(watch=not _is_grading())

    @cached_property
    def keys(self) -> dict[str, Key]:
        for folder in self._folders:
            if keys := read_keys(folder, self.week):
                self._key_folder = folder
                return keys
        raise CheckFailed(f"{self.week}'s {KEY_FILE} is missing: put it beside this notebook.")

    def __call__(self, function: Function) -> float | None:
        """Try an answer on the visible cases. Raises an AssertionError unless it passes them all."""
        verdict = self.verdict(self._exercise(function, sys._getframe(1)), function)
        self._session.note_check(verdict.exercise, verdict.passed)
        cards.show_verdict(verdict, self._passing())
        if not verdict.passed:
            summary = [cards.headline(verdict), *textwrap.wrap(verdict.hint, 90)]  # Validate does not wrap
            raise CheckFailed(cards.verdict_text(verdict), "\n".join(summary + cards.pointer_text(verdict)))
        return None

    def verdict(self, name: str, function: Function) -> Verdict:
        """All that `check` has to say about an answer."""
        verdict = self._examine(name, function)
        if _is_grading():
            return verdict
        if verdict.passed:
            shaky = [each for each in self._helpers(name, function) if self._passed.get(each) is False]
            if not shaky:
                return verdict
            note = (
                f"It uses `{shaky[0]}`, which did not pass its own check. Mend that, then check this again."
            )
            return replace(verdict, note=f"{note} {verdict.note}".strip())
        if verdict.attempted and (helpers := self._failing_helpers(name, function)):
            listed = " and ".join(f"`{each}`" for each in helpers)
            does, it = ("does", "that") if len(helpers) == 1 else ("do", "those")
            hint = f"It uses {listed}, which {does} not pass yet. Mend {it} first: this one may be right as it is."
            return Verdict(name, verdict.right, hint=hint, helpers=helpers)
        from mlcourse.tutor.locate import located

        return located(verdict, self.keys[name], function, self._key_folder, self.keys)

    def hint(self, function: Function) -> None:
        """Show the next hint for an exercise, below the earlier ones. Hints cost no marks."""
        name = self._exercise(function, sys._getframe(1))
        hints = self.keys[name].hints or tuple(hint.format(name=name) for hint in GENERAL_HINTS)
        self._hints_shown[name] = min(self._hints_shown.get(name, 0) + 1, len(hints))
        cards.show_hints(name, hints, self._hints_shown[name])

    def steps(self, function: Function) -> None:
        """Run an answer on its smallest failing input, and show what each line makes."""
        from mlcourse.tutor.steps import MAX_STEPS, run_in_steps

        key = self.keys[self._exercise(function, sys._getframe(1))]
        case = self._case(key.name, function)
        steps, outcome = run_in_steps(function, case.args, key.limits.call_seconds)
        cards.show_steps(key, case, steps, outcome, cut_short=len(steps) >= MAX_STEPS)

    def inputs(self, function: Function) -> tuple[Any, ...]:
        """A copy of an answer's smallest failing input, to run as `f(*check.inputs(f))`."""
        return copy.deepcopy(self._case(self._exercise(function, sys._getframe(1)), function).args)

    def solution(self, function: Function) -> None:
        """Show the course's own solution, once yours passes."""
        from mlcourse.tutor.solutions import find_solution

        name = self._exercise(function, sys._getframe(1))
        if _is_grading() or not (source := find_solution(self.week, name, self._folders)):
            cards.show_line(f"The solution to `{name}` is not here. Your instructor may release it later.")
        elif not self._examine(name, function).passed:
            cards.show_line(f"The solution is shown once `{name}` passes. `check.hint({name})` may help.")
        else:
            cards.show_solution(name, source)

    def ready(self, *functions: Function) -> bool:
        """Whether all these answers pass. If not, says which ones the cell is waiting for."""
        caller = sys._getframe(1)
        verdicts = [self._examine(self._exercise(function, caller), function) for function in functions]
        if waiting := [f"`{verdict.exercise}`" for verdict in verdicts if not verdict.passed]:
            cards.show_line(
                f"This cell uses your own code. Run it again once these pass: {', '.join(waiting)}."
            )
        return not waiting

    def progress(self) -> None:
        """Check every exercise of the week afresh, and list the results and the empty written answers."""
        from mlcourse.tutor.written import written_answers

        namespace = sys._getframe(1).f_globals
        self._passed.clear()
        verdicts = {name: self._examine(name, namespace[name]) for name in self.keys if name in namespace}
        states = dict.fromkeys(self.keys, "its cell has not been run")
        states |= {name: self._state(verdict, namespace[name]) for name, verdict in verdicts.items()}
        # Grading takes an answer as it is at its check or at the end, whichever is right.
        earlier = [
            name for name in self.keys if not self._passed.get(name) and self._session.passed_check(name)
        ]
        states |= dict.fromkeys(
            earlier, "passes at its check, which earns its marks, but a later cell changes it"
        )
        written = written_answers(self.week, self._folders[0], namespace)
        passing = self._passing() | dict.fromkeys(earlier, True)
        cards.show_progress(states, passing, written, self._session.in_order)

    def _state(self, verdict: Verdict, function: Function) -> str:
        if verdict.passed or not verdict.attempted:
            return "passes" if verdict.passed else "not attempted"
        if failing := [
            each for each in self._helpers(verdict.exercise, function) if not self._passed.get(each)
        ]:
            return f"waits for `{failing[0]}`. If it is right in itself, it still earns its marks"
        return "not right yet"

    def _examine(self, name: str, function: Function) -> Verdict:
        verdict = examine(self.keys[name], function)
        self._passed[name] = verdict.passed
        return verdict

    def _case(self, name: str, function: Function) -> Case:
        """The case that the card shows, or the smallest if there is none."""
        example = self._examine(name, function).example
        return example.case if example else self.keys[name].cases[0]

    def _helpers(self, name: str, function: Function) -> dict[str, Function]:
        """The other exercises that an answer uses, directly or not, in the lesson's order."""
        from mlcourse.tutor.source import is_beside, reach

        used = reach(function)
        return {
            each: used[each] for each in self.keys if each != name and is_beside(used.get(each), function)
        }

    def _failing_helpers(self, name: str, function: Function) -> tuple[str, ...]:
        """Those that fail, less any that uses another of them."""
        failing: list[str] = []
        for each, helper in self._helpers(name, function).items():
            uses = self._helpers(each, helper).keys()
            if name not in uses and not uses & set(failing) and not self._examine(each, helper).passed:
                failing.append(each)
        return tuple(failing)

    def _passing(self) -> dict[str, bool]:
        return {name: self._passed.get(name, False) for name in self.keys}

    def _exercise(self, function: Function, caller: FrameType) -> str:
        """Go by the name that the caller used, so that lambdas and wrapped functions are known too."""
        used = [name for name in caller.f_code.co_names if caller.f_globals.get(name, self) is function]
        for name in [*used, getattr(function, "__name__", "")]:
            if name in self.keys:
                if not callable(function):
                    raise CheckFailed(
                        f"`{name}` is no longer a function: a later line gave its name to a value."
                    )
                return name
        raise CheckFailed(f"`check` takes one of this week's functions, uncalled: {', '.join(self.keys)}.")


def _is_grading() -> bool:
    return os.environ.get("NBGRADER_EXECUTION") == "autograde"  # set by nbgrader, and for our workers
