"""Try a `check` exercise that lost marks again, wherever that could change its mark.

It is tried with the notebook as it stands further down, and with solutions in place of the earlier exercises
that it uses. A worker is sent only solutions that stand before every exercise that it tries.
"""

import builtins
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from grader.authoring.master import Role, Slot
from grader.authoring.names import names_in, needed_for
from grader.engine.assignment import Assignment
from grader.engine.restore import Restored
from grader.engine.solutions import has_expected_form, other_form, solution_step, with_solutions
from grader.engine.trials import Trial, failed_on_hidden_cases, read_trial
from grader.sandbox.jobs import CallFunction, Job, Run, RunCell, Step, Stop, UseSolution

RunJob = Callable[[Job], Run]
Solutions = tuple[UseSolution, ...]
_SOLUTIONS_ALONE: dict[tuple[Step, ...], Run] = {}  # runs with no student's code, which a class shares


class Retries:
    """The further runs of one notebook. `run` is its first, from top to bottom."""

    def __init__(
        self, assignment: Assignment, restored: Restored, job: Job, run: Run, run_job: RunJob
    ) -> None:
        self.schemes, self.restored, self.job, self.run_job = assignment.schemes, restored, job, run_job
        self.instructors_files = assignment.files
        self.cells = [step for step in run.steps if isinstance(step, RunCell)]
        self.answers = [slot for slot in restored.master.having(Role.ANSWER) if slot.exercise]
        self.calls: dict[str, list[CallFunction]] = {}  # on the visible and on the hidden cases
        for step in job.steps:
            if isinstance(step, CallFunction):
                self.calls.setdefault(step.name, []).append(step)
        self.tests = {name: calls[0].index for name, calls in self.calls.items()}
        self.first = {name: read_trial(self.schemes[name], run, at) for name, at in self.tests.items()}
        self.final = dict(self.first)
        self.mended: dict[str, tuple[Trial, Solutions]] = {}  # right in an earlier exercise's retry
        self.stops: list[Stop] = []  # in the retries of the exercise in hand

    def trials(self) -> dict[str, Trial]:
        """The trial that counts, for each exercise."""
        for answer in self.answers:
            if not self.first[name := answer.exercise].is_full:
                self.stops = []
                self.final[name] = self._best(answer)
                if stop := next((each for each in self.stops if each.doubt), None):
                    doubt = f"a retry of `{name}` {stop.cause}, but {stop.doubt}"
                    self.final[name] = replace(self.final[name], doubt=doubt)
        return self.final

    def _best(self, answer: Slot) -> Trial:
        name, test = answer.exercise, self.tests[answer.exercise]
        tried = {test: self.first[name]}  # by the cell at which the run ends
        if failed_on_hidden_cases(self.schemes[name], tried[test]):
            # Those run last, and a later cell may have changed an object that the function uses.
            tried[test] = max(tried[test], self._try(name, test), key=lambda trial: trial.points)
        for end in self._later_ends(name):
            if not any(trial.is_full for trial in tried.values()):
                tried[end] = replace(self._try(name, end), further_down=True)
        for end, own in reversed(tried.items()):
            if own.may_gain and not any(trial.is_full for trial in tried.values()):
                tried[end] = self._given_right_helpers(answer, end, own)
        # Of equals, the last that has something to say, which is what `check.progress()` would show.
        telling = [t for t in tried.values() if t.helpers or (t.verdict and t.verdict.attempted)]
        return max([*reversed(telling), tried[test]], key=lambda trial: trial.points)

    def _later_ends(self, name: str) -> Iterator[int]:
        """The places of `check.progress()` and of the notebook's end, if the function may be different there."""
        cells, start = self.restored.cells, self.tests[name]
        needed = self._needed(name, len(cells))
        variables = needed.difference(
            vars(builtins),
            self.restored.master.provided,
            *(names_in(step.source).functions | names_in(step.source).imported for step in self.cells),
        )
        progress = [at for at, c in enumerate(cells) if c.kind == "code" and "check.progress(" in c.source]
        for end in [*(at for at in progress[-2:] if at > start), len(cells)]:
            between = [step for step in self.cells if start < step.index < end]
            # Any cell of the student's may change a variable, or define one in a way that we cannot read.
            if any(names_in(s.source).binds & {"*", *needed} or (s.own and variables) for s in between):
                yield end
            start = end

    def _given_right_helpers(self, answer: Slot, end: int, own: Trial) -> Trial:
        """First replace the earlier answers that are wrong, and then all, since one may pass in another form."""
        name, needed, first = answer.exercise, self._needed(answer.exercise, end), self.first
        earlier = [slot for slot in self.answers if slot.number < answer.number and slot.exercise in needed]
        solutions = tuple(solution_step(self.restored.master, slot) for slot in earlier)
        wrong = [each for each in solutions if not first[each.name].is_full]
        passing = [each.name for each in solutions if each not in wrong]
        unusual = [each for each in passing if not has_expected_form(self.schemes[each], first[each])]
        at_fault = [each.name for each in wrong if not self.final[each.name].is_full]
        named = at_fault or unusual or [each.name for each in solutions]
        blamed = Trial(own.points, helpers=tuple(named), helpers_pass=not at_fault)
        again, chosen = self.mended.get(name, (own, ()))
        if again.is_full and again.points > self._points_for_handing_on(name, chosen):
            return replace(blamed, points=again.points, is_full=True)
        converted = tuple(replace(s, form=other_form(self.schemes[s.name], first[s.name])) for s in wrong)
        best, verdict = own, None if wrong else own.verdict
        for chosen in filter(None, dict.fromkeys([converted, solutions])):
            if best.is_full or (not unusual and verdict and verdict.mistake and verdict.explained):
                break  # or a known mistake of its own gives just these results, which no solution will mend
            again = self._try(name, end, chosen)
            if again.solutions_withheld:
                return replace(blamed, solutions_withheld=True) if at_fault else own
            if again.points > best.points and again.points > self._points_for_handing_on(name, chosen):
                best = replace(blamed, points=again.points, is_full=again.is_full)
            elif wrong and best is own and _results(again) != _results(own):  # so its diagnosis may be false
                best = blamed
            verdict = again.verdict
        return best

    def _points_for_handing_on(self, name: str, solutions: Solutions) -> float:
        """What an answer would score that only called one of these solutions. That is no work of its own."""
        scheme, most = self.schemes[name], 0.0
        for each in solutions:
            if len(self.schemes[each.name].key.parameters) == len(scheme.key.parameters):
                steps = (
                    replace(each, form=()),
                    *(replace(c, index=0, name=each.name) for c in self.calls[name]),
                )
                job = replace(self.job, steps=steps, files=self.instructors_files)
                if not (run := _SOLUTIONS_ALONE.get(steps) or self.run_job(job)).stops:
                    _SOLUTIONS_ALONE[steps] = run
                most = max(most, read_trial(scheme, run, 0).points)
        return most

    def _try(self, name: str, end: int, solutions: Solutions = ()) -> Trial:
        """Call one exercise after the cells above `end`. To save workers, go on to those that it may mend too."""
        steps = [*with_solutions(self._between(-1, end), solutions), *self.calls[name]]
        followers = self._followers(name, solutions) if end == self.tests[name] else []
        for follower in followers:
            steps += [*self._between(end, self.tests[follower]), *self.calls[follower]]
            end = self.tests[follower]
        run = self.run_job(replace(self.job, steps=tuple(steps)))
        self.stops += [stop for at, stop in run.stops.items() if not followers or at <= self.tests[name]]
        for follower in followers:
            if (trial := read_trial(self.schemes[follower], run, self.tests[follower])).is_full:
                self.mended[follower] = trial, solutions
        withheld = any(each not in run.steps for each in solutions)
        return replace(read_trial(self.schemes[name], run, self.tests[name]), solutions_withheld=withheld)

    def _followers(self, name: str, solutions: Sequence[UseSolution]) -> list[str]:
        """The later exercises that lost marks, that use these solutions, and that need no others."""
        order = [slot.exercise for slot in self.answers]
        replaced = {each.name for each in solutions}
        wrong = {each for each in order if not self.final[each].is_full} - self.mended.keys()
        found: list[str] = []
        for later in order[order.index(name) + 1 :]:
            if (
                later in wrong
                and self.first[later].may_gain
                and self.tests[later] > self.tests[[name, *found][-1]]
            ):
                needed = self._needed(later, self.tests[later])
                if needed & replaced and needed & wrong <= {name, later, *replaced, *found}:
                    found.append(later)
        return found

    def _between(self, start: int, end: int) -> list[RunCell]:
        return [step for step in self.cells if start < step.index < end]

    def _needed(self, name: str, end: int) -> set[str]:
        return needed_for([name], [step.source for step in self._between(-1, end)])


def _results(trial: Trial) -> str:
    return repr([outcome.encoded() for outcome in trial.visible or []])
