"""Try each `check` exercise on its cases. Expected answers are compared only here, outside the worker.

An exercise that loses marks at its test is tried again wherever that could change its mark: with the
notebook as it stands further down, and with solutions in place of the earlier exercises that it calls.
"""

import builtins
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from grader.authoring.cases import Scheme, score
from grader.authoring.master import Role, Slot
from grader.authoring.names import names_in, needed_for
from grader.engine.assignment import Assignment
from grader.engine.restore import Restored
from grader.sandbox.jobs import CallFunction, Job, Run, RunCell, Step, Stop, UseSolution
from mlcourse.attempt import Ending, Outcome
from mlcourse.verdict import Verdict, diagnose

RunJob = Callable[[Job], Run]
_SOLUTIONS_ALONE: dict[tuple[Step, ...], Run] = {}  # runs with no student's code, which a class shares


@dataclass(frozen=True)
class Trial:
    """What came of calling one exercise's function on its cases."""

    points: float = 0.0
    stop: Stop | None = None
    defined: object = None  # if there was nothing to call: whether the name has a value at all
    visible: list[Outcome] | None = None
    hidden: list[Outcome] | None = None
    verdict: Verdict | None = None  # on the visible cases
    further_down: bool = False  # it was called below its test
    # Earlier exercises whose solutions changed its results. If there are any, only the points are kept.
    helpers: tuple[str, ...] = ()
    helpers_pass: bool = False  # the student's own versions of them
    solutions_withheld: bool = False  # the runner would not send them, as on Gradescope
    doubt: str = ""  # why a retry that was stopped may not show what the function can do


def try_exercises(
    assignment: Assignment, restored: Restored, job: Job, run: Run, run_job: RunJob
) -> dict[str, Trial]:
    """The trial that counts, for each exercise. `run` is the run of the whole notebook."""
    calls = [step for step in job.steps if isinstance(step, CallFunction)]
    first = {c.name: _read(assignment.schemes[c.name], run, c.index) for c in calls if not c.secret}
    best = dict(first)
    # In the lesson's order, so that an exercise has its mark before any worker is sent its solution.
    for answer in restored.master.having(Role.ANSWER):
        name = answer.exercise
        if name in first and first[name].points < _maximum(assignment.schemes[name]):
            own_calls = [call for call in calls if call.name == name]
            retries = _Retries(assignment, restored, answer, own_calls, job, run, run_job)
            best[name] = retries.best(first, best)
            if stop := next((each for each in retries.stops if each.doubt), None):
                best[name] = replace(best[name], doubt=f"a retry of `{name}` {stop.cause}, but {stop.doubt}")
    return best


@dataclass(frozen=True)
class _Retries:
    """Further runs for one exercise. Each is a new worker, which calls no other exercise."""

    assignment: Assignment
    restored: Restored
    answer: Slot
    calls: list[CallFunction]  # on the visible and on the hidden cases
    job: Job
    run: Run
    run_job: RunJob
    stops: list[Stop] = field(default_factory=list)  # of the retries so far

    def best(self, first: dict[str, Trial], final: dict[str, Trial]) -> Trial:
        """`first` has every exercise's trial at its test, and `final` what counts for the earlier ones."""
        name, test = self.answer.exercise, self.calls[0].index
        scheme, tried = self.assignment.schemes[name], {test: first[name]}  # by the cell that the run ends at
        if (own := first[name]).verdict and own.hidden and own.points < _visible_points(scheme, own.verdict):
            # Hidden cases run last, and a later cell may have changed an object that the function uses.
            tried[test] = max(own, self._try(self._cells(test)), key=lambda trial: trial.points)

        def is_short() -> bool:
            return all(trial.points < _maximum(scheme) for trial in tried.values())

        for end in self._later_ends():
            if is_short():
                tried[end] = replace(self._try(self._cells(end)), further_down=True)
        for end, trial in reversed(tried.items()):
            if is_short() and (not trial.verdict or trial.verdict.attempted):
                tried[end] = self._with_solutions(trial, end, first, final)
        # Of equals, the last that has something to say, which is what `check.progress()` would show.
        telling = [t for t in tried.values() if t.helpers or (t.verdict and t.verdict.attempted)]
        return max([*reversed(telling), tried[test]], key=lambda trial: trial.points)

    def _later_ends(self) -> Iterator[int]:
        """The places of `check.progress()` and of the notebook's end, if the function may be different there."""
        cells, start = self.restored.cells, self.calls[0].index
        run = self._cells(len(cells))
        needed = needed_for([self.answer.exercise], [step.source for step in run])
        fixed = self.restored.master.provided.union(
            vars(builtins),
            *(names_in(step.source).functions | names_in(step.source).imported for step in run),
        )
        progress = [at for at, c in enumerate(cells) if c.kind == "code" and "check.progress(" in c.source]
        for end in [*(at for at in progress[-2:] if at > start), len(cells)]:
            between = [step for step in run if start < step.index < end]
            # Any cell of the student's may change a global variable, or define one in a way that we cannot read.
            if any(names_in(s.source).binds & {"*", *needed} or (s.own and needed - fixed) for s in between):
                yield end
            start = end

    def _with_solutions(
        self, own: Trial, end: int, first: dict[str, Trial], final: dict[str, Trial]
    ) -> Trial:
        """First replace the earlier answers that are wrong, and then all, since one may pass in another form."""
        schemes, cells = self.assignment.schemes, self._cells(end)
        needed = needed_for([self.answer.exercise], [step.source for step in cells])
        earlier = [s for s in self.restored.master.having(Role.ANSWER) if s.number < self.answer.number]
        solutions = [self._solution(slot) for slot in earlier if slot.exercise in needed]
        wrong = [each for each in solutions if first[each.name].points < _maximum(schemes[each.name])]
        in_their_form = [
            replace(each, form=_other_form(schemes[each.name], first[each.name])) for each in wrong
        ]
        at_fault = [each for each in wrong if final[each.name].points < _maximum(schemes[each.name])]
        best, names = own, tuple(each.name for each in at_fault or wrong or solutions)
        passing = [each.name for each in solutions if each not in wrong]
        same_form = all(_has_expected_form(schemes[name], first[name]) for name in passing)
        again = None if wrong else own
        for chosen in filter(None, dict.fromkeys([tuple(in_their_form), tuple(solutions)])):
            if same_form and again and again.verdict and again.verdict.mistake and again.verdict.explained:
                break  # a known mistake of its own gives just these results, so no solution will mend them
            again = self._try(_with_steps(cells, chosen))
            if again.solutions_withheld:
                return Trial(own.points, helpers=names, solutions_withheld=True) if wrong else own
            if again.points > best.points and again.points > self._points_for_handing_on(chosen):
                best = Trial(again.points, helpers=names, helpers_pass=not wrong)
            elif wrong and best is own and _results(again) != _results(own):  # so its diagnosis may be false
                best = Trial(own.points, helpers=names)
            if best.points >= _maximum(schemes[self.answer.exercise]):
                break
        return best

    def _points_for_handing_on(self, solutions: tuple[UseSolution, ...]) -> float:
        """What an answer would score that only called one of these solutions. That is no work of its own."""
        schemes, most = self.assignment.schemes, 0.0
        scheme = schemes[self.answer.exercise]
        for each in solutions:
            if len(schemes[each.name].key.parameters) == len(scheme.key.parameters):
                calls = (replace(call, index=1, name=each.name) for call in self.calls)
                steps = (replace(each, index=0, form=()), *calls)
                run = _SOLUTIONS_ALONE.get(steps) or self.run_job(
                    replace(self.job, steps=steps, files=self.assignment.files)
                )
                if not run.stops:
                    _SOLUTIONS_ALONE[steps] = run
                most = max(most, _read(scheme, run, 1).points)
        return most

    def _solution(self, answer: Slot) -> UseSolution:
        """The step that defines an exercise's solution, with the cells above it that it needs."""
        slots = self.restored.master.having(Role.SETUP, Role.ANSWER)
        above = [slot.solution for slot in slots if slot.kind == "code" and slot.number <= answer.number]
        needed, sources = needed_for([answer.exercise], above), list[str]()
        for source in reversed(above):
            if names_in(source).binds & needed:
                sources.insert(0, source)
                needed |= needed_for(names_in(source).uses, above)
        place = next(
            s.index for s in self.job.steps if isinstance(s, CallFunction) and s.name == answer.exercise
        )
        return UseSolution(index=place, secret=True, name=answer.exercise, sources=tuple(sources))

    def _cells(self, end: int) -> list[RunCell]:
        return [step for step in self.run.steps if isinstance(step, RunCell) and step.index < end]

    def _try(self, steps: Sequence[Step]) -> Trial:
        run = self.run_job(replace(self.job, steps=(*steps, *self.calls)))
        self.stops.extend(run.stops.values())
        trial = _read(self.assignment.schemes[self.answer.exercise], run, self.calls[0].index)
        withheld = any(isinstance(step, UseSolution) and step not in run.steps for step in steps)
        return replace(trial, solutions_withheld=withheld)


def _with_steps(cells: list[RunCell], solutions: tuple[UseSolution, ...]) -> list[Step]:
    """Each solution follows the last cell that defines its name, so that the cells below use it too."""
    steps: list[Step] = list(cells)
    for solution in solutions:
        defining = [cell for cell in cells if solution.name in names_in(cell.source).binds]
        steps.insert(steps.index(defining[-1]) + 1 if defining else len(steps), solution)
    return steps


def _other_form(scheme: Scheme, trial: Trial) -> tuple[type, ...]:
    """The collections that a student's function returns, if the solution returns others."""
    theirs = max((_form(outcome.value) for outcome in trial.visible or []), key=len, default=())
    return theirs if theirs != max((_form(case.expected) for case in scheme.key.cases), key=len) else ()


def _form(value: Any) -> tuple[type, ...]:
    if isinstance(value, list | frozenset):
        return (list if isinstance(value, list) else set, *_form(next(iter(value), None)))
    return (type(value),) if isinstance(value, tuple | np.ndarray) else ()


def _has_expected_form(scheme: Scheme, trial: Trial) -> bool:
    """Whether a function leaves its input alone, and returns the very types and shapes that the solution does."""
    pairs = zip(trial.visible or [], scheme.key.cases)
    return all(not got.changed_input and _types(got.value) == _types(case.expected) for got, case in pairs)


def _types(value: Any) -> object:
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype
    return (type(value), *map(_types, value)) if isinstance(value, list | tuple) else type(value)


def _results(trial: Trial) -> str:
    return repr([outcome.encoded() for outcome in trial.visible or []])


def _read(scheme: Scheme, run: Run, test: int) -> Trial:
    reply, stop = run.replies.get((test, False), {}), run.stops.get(test)
    if (visible := _outcomes(reply, len(scheme.key.cases))) is None:
        return Trial(stop=stop, defined=reply.get("defined"))
    verdict = diagnose(scheme.key, visible)
    hidden = _outcomes(run.replies.get((test, True), {}), len(scheme.hidden))
    points = _points(scheme, verdict, visible, hidden) if hidden and not stop else 0.0
    return Trial(points, stop, True, visible, hidden, verdict)


def _outcomes(reply: dict[str, Any], count: int) -> list[Outcome] | None:
    try:
        outcomes = [Outcome.decoded(each) for each in reply["outcomes"]]
    except Exception:  # the student's process can send anything
        return None
    return outcomes if len(outcomes) == count else None


def _points(scheme: Scheme, verdict: Verdict, visible: list[Outcome], hidden: list[Outcome]) -> float:
    """What `score` gives, without comparing the visible cases a second time where that can be avoided."""
    if any(outcome.ending is Ending.DELEGATED for outcome in hidden) or not any(verdict.right):
        return 0.0
    if not verdict.passed:
        return score(scheme, visible + hidden)
    return score(replace(scheme, key=replace(scheme.key, cases=())), hidden)


def _visible_points(scheme: Scheme, verdict: Verdict) -> float:
    lost = {case.group for case, right in zip(scheme.key.cases, verdict.right) if not right}
    return sum(points for group, points in scheme.points.items() if group not in lost)


def _maximum(scheme: Scheme) -> float:
    return sum(scheme.points.values())
