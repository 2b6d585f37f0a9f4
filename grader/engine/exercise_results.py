"""Put the trial of a `check` exercise into words: for the gradebook, and as its test cell's output."""

import hashlib
from dataclasses import replace
from typing import Any

from grader.authoring.cases import Scheme
from grader.engine import outputs
from grader.engine.causes import NOT_ATTEMPTED
from grader.engine.outputs import Output
from grader.engine.trials import Trial
from grader.gradebook.results import TestResult
from grader.text import encodable
from mlcourse.attempt import Ending, Outcome
from mlcourse.cards import verdict_text
from mlcourse.plain import as_text
from mlcourse.verdict import Verdict, difference

FURTHER_DOWN = (
    "It passes at the end of your notebook, so it has its marks. It fails at its own check, because "
    "something that it needs is written further down: move that up."
)


def exercise_result(
    scheme: Scheme, trial: Trial, test: TestResult, has_answer: bool
) -> tuple[TestResult, list[Output]]:
    """Fill in `test`. With full marks it has no cause, and its hint says if they were earned in a retry."""
    name, verdict, stop = scheme.key.name, trial.verdict, trial.stop
    test = replace(test, points=trial.points)
    if trial.helpers:
        test = _with_helpers(test, trial)
        shown = f"{test.cause} {test.hint}".strip()
    elif not verdict:
        cause = f"`{name}` {stop.cause}" if stop else _why_not_called(name, trial.defined, has_answer)
        return replace(test, cause=cause), [outputs.error("Failed", cause)]
    else:
        shown = verdict_text(verdict)
        if not verdict.passed:
            test = _with_verdict(test, verdict, trial.visible or [])
        if stop:
            test = replace(test, cause=f"on a hidden case, `{name}` {stop.cause}")
        elif verdict.passed and test.points < test.max_points:
            test = replace(test, cause=_hidden_cause(scheme, trial.hidden), hint=verdict.note)
        elif verdict.passed and trial.further_down:
            test = replace(test, hint=FURTHER_DOWN)
        if stop or verdict.passed:
            shown += f"\nHowever: {test.cause}" if test.cause else f"\n{test.hint}".rstrip()
    return test, [outputs.stream(shown + "\n"), outputs.value({"text/plain": repr(test.points)})]


def _with_helpers(test: TestResult, trial: Trial) -> TestResult:
    """No mistake is named: the results on the visible cases may be those of a slip in a helper."""
    helpers = " and ".join(", ".join(f"`{name}`" for name in trial.helpers).rsplit(", ", 1))
    if trial.solutions_withheld:
        cause = f"It fails, and it uses {helpers}, which is not right yet."
        return replace(test, cause=cause, hint="Mend that first, and this one's check will say more.")
    if trial.helpers_pass:
        given = f"the course's own {helpers}"
        advice = "Your version has its marks too, but this function cannot use what it returns."
    else:
        given, advice = f"a right {helpers}", f"What is wrong or missing in {helpers} costs marks only there."
    if test.points >= test.max_points:
        return replace(test, hint=f"It has its marks, because it is right given {given}. {advice}")
    cause = f"It was tried with {given} in place of yours, and still loses marks."
    return replace(test, cause=cause, hint=f"{advice} Mend that first, and this one's check will say more.")


def _why_not_called(name: str, defined: object, has_answer: bool) -> str:
    if defined is True:
        return f"`{name}` is not a function at its test: a line above gives its name to a value"
    if defined is not False:
        return f"`{name}` interfered with the grader's connection to it"
    return f"`{name}` is not defined when its test runs" if has_answer else NOT_ATTEMPTED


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
    kept: dict[str, Any] = {name: encodable(text) for name, text in texts.items()}
    return replace(test, mistake=verdict.mistake, answer_digest=digest, **kept)


def _hidden_cause(scheme: Scheme, hidden: list[Outcome] | None) -> str:
    """Name only the groups that failed, which the visible cases have too."""
    if hidden is None:
        return "It passes the visible cases, and gave no answers to the hidden ones."
    wrong = [
        case.group for case, outcome in zip(scheme.hidden, hidden) if difference(scheme.key, case, outcome)
    ]
    return f"It passes the visible cases, but not all hidden cases of these kinds: {'; '.join(dict.fromkeys(wrong))}."
