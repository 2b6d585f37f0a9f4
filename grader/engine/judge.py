"""From what a worker did to points and their causes. Expected answers are compared only here."""

import builtins
import hashlib
import re
from dataclasses import dataclass, field, replace
from typing import Any

import nbformat
from nbgrader.utils import determine_grade

from grader.authoring.cases import Scheme, score
from grader.authoring.master import Role, Slot, squeezed
from grader.authoring.names import names_in
from grader.engine import outputs
from grader.engine.assignment import Assignment
from grader.engine.identify import is_blank
from grader.engine.outputs import Output
from grader.engine.plan import is_own
from grader.engine.restore import Restored
from grader.gradebook.results import TestResult
from grader.sandbox.jobs import EngineFailure, Run
from mlcourse.attempt import Ending, Outcome
from mlcourse.cards import verdict_text
from mlcourse.plain import as_text
from mlcourse.verdict import Verdict, diagnose, difference

NOT_ATTEMPTED = "not attempted"
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")
_OF_THE_MACHINE = re.compile(
    r"\b(ModuleNotFoundError|ImportError|PermissionError|URLError|ConnectionError)\b"
)


@dataclass
class Judged:
    tests: list[TestResult] = field(default_factory=list)
    outputs: dict[int, list[Output]] = field(default_factory=dict)  # by cell
    doubts: list[str] = field(default_factory=list)
    failed_only_hidden: list[int] = field(default_factory=list)  # test cells


class Judge:
    """For one run of one notebook."""

    def __init__(
        self, assignment: Assignment, restored: Restored, run: Run, after_hidden_tests: bool
    ) -> None:
        self.assignment, self.name, self.cells, self.run = (
            assignment,
            restored.master.name,
            restored.cells,
            run,
        )
        self.judged = Judged()
        hidden = (at for at, cell in enumerate(self.cells) if cell.slot and cell.slot.has_hidden_tests)
        # From here on, the student's code has met a plain hidden test, and may be quoting it.
        self.tainted = 0 if after_hidden_tests else next(hidden, len(self.cells))

    def judge(self) -> Judged:
        judged = self.judged
        for (at, _), reply in self.run.replies.items():
            if "outputs" in reply:
                judged.outputs[at] = outputs.read_outputs(reply)
        for at, stop in self.run.stops.items():
            judged.outputs.setdefault(at, []).append(outputs.error("Stopped", f"this cell {stop.cause}"))
        for at, cell in enumerate(self.cells):
            if (slot := cell.slot) and slot.role is Role.TEST:
                blank = TestResult(self.name, slot.grade_id, 0.0, slot.points or 0.0)
                test = self._exercise(at, slot, blank) if slot.exercise else self._plain(at, slot, blank)
                judged.tests.append(
                    test if test.points >= test.max_points else self._explained(at, slot, test)
                )
        if any(test.points < test.max_points for test in judged.tests):
            self._check_the_machine()
            self._note_doubtful_stops()
        return judged

    def _exercise(self, at: int, slot: Slot, test: TestResult) -> TestResult:
        scheme, stop = self.assignment.schemes[slot.exercise], self.run.stops.get(at)
        reply = self.run.replies.get((at, False), {})
        visible = _outcomes(reply, len(scheme.key.cases))
        if visible is None:
            cause = f"`{slot.exercise}` {stop.cause}" if stop else self._missing(at, slot, reply)
            self.judged.outputs[at] = [outputs.error("Failed", cause)]
            return replace(test, cause=cause)
        verdict = diagnose(scheme.key, visible)
        hidden = _outcomes(self.run.replies.get((at, True), {}), len(scheme.hidden))
        points = _points(scheme, verdict, visible, hidden) if hidden and not stop else 0.0
        shown = verdict_text(verdict)
        if not verdict.passed:
            test = _with_verdict(test, verdict, visible)
        if stop:
            test = replace(test, cause=f"on a hidden case, `{slot.exercise}` {stop.cause}")
        elif verdict.passed and points < test.max_points:
            test = replace(test, cause=_hidden_cause(scheme, hidden), hint=verdict.note)
        if not stop and hidden and points < _visible_points(scheme, verdict):
            self.judged.failed_only_hidden.append(at)
        shown += f"\nHowever: {test.cause}" if stop or (verdict.passed and test.cause) else ""
        self.judged.outputs[at] = [outputs.stream(shown + "\n"), outputs.value({"text/plain": repr(points)})]
        return replace(test, points=points)

    def _missing(self, at: int, slot: Slot, reply: dict[str, Any]) -> str:
        if reply.get("defined") is True:
            return f"`{slot.exercise}` is not a function at its test: a line above gives its name to a value"
        if reply.get("defined") is not False:
            return f"`{slot.exercise}` interfered with the grader's connection to it"
        if not any(cell.slot is slot.answer and cell.source.strip() for cell in self.cells):
            return NOT_ATTEMPTED
        return f"`{slot.exercise}` is not defined when its test runs"

    def _plain(self, at: int, slot: Slot, test: TestResult) -> TestResult:
        """With nbgrader's meaning, except that only the instructor's own code can fail a test by stderr."""
        complaint = outputs.text_of(self.run.replies.get((at, slot.has_hidden_tests)), "complaint")
        if (pattern := self.assignment.ignored_stderr) and re.search(pattern, complaint):
            complaint = ""
        shown = self.judged.outputs.setdefault(at, [])
        for output in shown:
            output.update({"name": "stdout"} if output.get("name") == "stderr" else {})
        if complaint:
            shown.insert(0, outputs.stream(complaint, "stderr"))
        if stop := self.run.stops.get(at):
            shown[:] = [output for output in shown if output["output_type"] != "execute_result"]
            return replace(test, cause=f"the test {stop.cause}")
        deciding = [output for output in shown if output.get("name") != "stdout"]
        cell = nbformat.from_dict(
            {"cell_type": "code", "metadata": slot.cell["metadata"], "outputs": deciding}
        )
        try:
            points = float(determine_grade(cell)[0])
        except ValueError:
            self.judged.doubts.append(f"{slot.grade_id} gave more points than it has")
            shown[:] = [output for output in shown if output["output_type"] != "execute_result"]
            points = test.max_points
        if points >= test.max_points:
            return replace(test, points=points)
        error = self._error(at)
        blank = any(
            cell.slot and cell.slot is slot.answer and is_blank(cell, cell.slot) for cell in self.cells
        )
        cause = f"the test stopped with {error}" if error else "the test gave only part of its points"
        return replace(test, points=points, cause=NOT_ATTEMPTED if blank else cause)

    def _error(self, at: int) -> str:
        """A cell's error, in words that a student may read."""
        found = next((each for each in self.judged.outputs.get(at, []) if "ename" in each), None)
        if not found:
            return ""
        cell, name, message = self.cells[at], found["ename"], found["evalue"]
        if at >= self.tainted:
            name = name if isinstance(getattr(builtins, name, None), type) else "an error"
            undefined = _UNDEFINED.fullmatch(message)
            known = undefined and any(
                is_own(c) and undefined[1] in names_in(c.source).uses for c in self.cells
            )
            message = message if known else ""
        text = f"{name}: {message[:300]}".removesuffix(": ")
        number = re.search(rf'cell {at + 1}>", line (\d{{1,6}})', "\n".join(found["traceback"]))
        line = (
            "".join(cell.source.splitlines()[int(number[1]) - 1 : int(number[1])]).strip() if number else ""
        )
        if cell.slot and cell.slot.has_hidden_tests:
            visible = [each.strip() for each in cell.slot.handed_out.splitlines()]
            line = line if line in visible else ""
        return f"{text}, at the line `{line[:200]}`" if line else text

    def _explained(self, at: int, slot: Slot, test: TestResult) -> TestResult:
        """Add what went wrong outside the test: in the answer's own cell, or in the order of the cells."""
        if test.cause == NOT_ATTEMPTED:
            return test
        causes = [test.cause]
        answer = next((n for n, cell in enumerate(self.cells) if cell.slot and cell.slot is slot.answer), -1)
        if stop := self.run.stops.get(answer):
            causes.append(f"the answer's cell {stop.cause}")
        elif error := self._error(answer):
            causes.append(f"the answer's cell stopped with {error}")
        below = [names_in(cell.source) for cell in self.cells[at:] if cell.kind == "code" and is_own(cell)]
        for name in dict.fromkeys(_UNDEFINED.findall(" ".join(causes))):
            if any(name in names.binds for names in below):
                causes.append(
                    f"`{name}` is defined only further down. Grading runs the cells in order from the top, "
                    "as Restart Kernel and Run All Cells does: move that cell up"
                )
        if slot.answer and (
            again := [f for f in slot.answer.functions if any(f in n.functions for n in below)]
        ):
            self.judged.doubts.append(f"{again[0]} lost marks at its test, and is written again further down")
        cause = "; ".join(each.removesuffix(".") for each in causes) if len(causes) > 1 else test.cause
        if "NameError" in cause or "not defined" in cause:
            for skipped in filter(_OF_THE_MACHINE.search, self._passed_over(at)):
                cause += f"; earlier, {skipped}"
        if trouble := _OF_THE_MACHINE.search(cause):
            self.judged.doubts.append(f"{slot.grade_id} met {trouble[1]}, which it may not on their computer")
        return replace(test, cause=cause)

    def _passed_over(self, before: int) -> list[str]:
        """Imports that failed, bar Colab's own."""
        replies = [reply for (at, _), reply in self.run.replies.items() if at < min(before, self.tainted)]
        errors = [
            outputs.encodable(str(each))[:200] for r in replies for each in outputs.list_of(r, "passed_over")
        ]
        return [error for error in errors if "google" not in error][:2]

    def _note_doubtful_stops(self) -> None:
        for at, stop in self.run.stops.items():
            if stop.doubt:
                name = slot.grade_id if (slot := self.cells[at].slot) else f"cell {at + 1}"
                self.judged.doubts.append(f"{name} {stop.cause}, but {stop.doubt}")

    def _check_the_machine(self) -> None:
        """If the instructor's own set-up fails, lost marks say nothing about the student."""
        untouched = True
        for at, cell in enumerate(self.cells):
            slot = cell.slot
            if cell.kind != "code" or at not in self.judged.outputs:
                continue
            if not slot or slot.role is not Role.SETUP:
                untouched &= bool(slot and squeezed(cell.source) == squeezed(slot.handed_out))
                continue
            stop, error = self.run.stops.get(at), self._error(at)
            if stop or _OF_THE_MACHINE.match(error) or error.startswith("FileNotFoundError"):
                problem = f"the locked cell {slot.grade_id} {stop.cause if stop else f'stopped with {error}'}"
                if untouched:
                    raise EngineFailure(problem)
                self.judged.doubts.append(problem)


def _outcomes(reply: dict[str, Any], count: int) -> list[Outcome] | None:
    try:
        outcomes = [Outcome.decoded(each) for each in reply["outcomes"]]
    except Exception:  # the student's process can send anything
        return None
    return outcomes if len(outcomes) == count else None


def _points(scheme: Scheme, verdict: Verdict, visible: list[Outcome], hidden: list[Outcome]) -> float:
    """As `score`, without comparing the visible cases a second time."""
    if any(outcome.ending is Ending.DELEGATED for outcome in hidden) or not any(verdict.right):
        return 0.0
    if not verdict.passed:
        return score(scheme, visible + hidden)
    return score(replace(scheme, key=replace(scheme.key, cases=())), hidden)


def _visible_points(scheme: Scheme, verdict: Verdict) -> float:
    lost = {case.group for case, right in zip(scheme.key.cases, verdict.right) if not right}
    return sum(points for group, points in scheme.points.items() if group not in lost)


def _with_verdict(test: TestResult, verdict: Verdict, visible: list[Outcome]) -> TestResult:
    if not verdict.attempted:
        return replace(test, cause=NOT_ATTEMPTED)
    answers = [
        as_text(each.value) if each.ending is Ending.RETURNED else each.detail.split(":")[0]
        for each in visible
    ]
    example = verdict.example
    texts = {
        "cause": verdict.difference or verdict.mistake,
        "hint": f"{verdict.hint} {verdict.note}".strip(),
        "example_call": example.call if example else "",
        "example_expected": example.expected if example else "",
        "example_got": example.got if example else "",
    }
    digest = hashlib.sha256(ascii(answers).encode()).hexdigest()[:16]
    kept: dict[str, Any] = {name: outputs.encodable(text) for name, text in texts.items()}
    return replace(test, mistake=verdict.mistake, answer_digest=digest, **kept)


def _hidden_cause(scheme: Scheme, hidden: list[Outcome] | None) -> str:
    """Only the groups' names, which the visible cases have too."""
    if hidden is None:
        return "It passes the visible cases, and gave no answers to the hidden ones."
    wrong = [
        case.group for case, outcome in zip(scheme.hidden, hidden) if difference(scheme.key, case, outcome)
    ]
    return f"It passes the visible cases, but not all hidden cases of these kinds: {'; '.join(dict.fromkeys(wrong))}."
