"""Read what came of calling a `check` exercise. Expected answers are compared here, outside the worker."""

import json
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from grader.authoring.cases import Scheme, score
from grader.sandbox.jobs import Run, Stop
from mlcourse.attempt import Ending, Outcome
from mlcourse.verdict import Verdict, diagnose

REMEMBERED_SIZE = 200_000  # characters in the replies to one exercise


@dataclass(frozen=True)
class Trial:
    """What came of calling one exercise's function on its cases."""

    points: float = 0.0
    is_full: bool = False  # it has all the exercise's points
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

    @property
    def may_gain(self) -> bool:
        """Whether it was attempted, and lost marks."""
        return not self.is_full and (not self.verdict or self.verdict.attempted)


def read_trial(scheme: Scheme, run: Run, test: int) -> Trial:
    """`test` is the place of the exercise's test cell."""
    replies = json.dumps([run.replies.get((test, secret), {}) for secret in (False, True)])
    judge = _judged if len(replies) < REMEMBERED_SIZE else _judged.__wrapped__
    return judge(scheme, replies, run.stops.get(test))


@lru_cache(maxsize=256)  # many answers give the same results, right or wrong
def _judged(scheme: Scheme, replies: str, stop: Stop | None) -> Trial:
    reply, hidden_reply = json.loads(replies)
    if (visible := _outcomes(reply, len(scheme.key.cases))) is None:
        return Trial(stop=stop, defined=reply.get("defined"))
    verdict = diagnose(scheme.key, visible)
    hidden = _outcomes(hidden_reply, len(scheme.hidden))
    points = _points(scheme, verdict, visible, hidden) if hidden and not stop else 0.0
    return Trial(points, points >= sum(scheme.points.values()), stop, True, visible, hidden, verdict)


def failed_on_hidden_cases(scheme: Scheme, trial: Trial) -> bool:
    """Whether it lost marks that the visible cases alone would have given."""
    if not trial.verdict or not trial.hidden:
        return False
    lost = {case.group for case, right in zip(scheme.key.cases, trial.verdict.right) if not right}
    return trial.points < sum(points for group, points in scheme.points.items() if group not in lost)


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
