"""Score one restored notebook: plan its job, run it, and judge what came back."""

from collections.abc import Callable
from dataclasses import replace

from grader.authoring.names import names_in
from grader.engine.assignment import Assignment
from grader.engine.judge import Judge, Judged
from grader.engine.plan import plan
from grader.engine.restore import Restored
from grader.sandbox.jobs import CallFunction, Job, Run, RunCell
from mlcourse.key import KEY_FILE

RunJob = Callable[[Job], Run]


def score_notebook(
    assignment: Assignment,
    restored: Restored,
    files: dict[str, bytes],
    run_job: RunJob,
    after_hidden_tests: bool,
) -> tuple[Judged, dict[str, bytes]]:
    """Returns the judgement, and the files that the notebook saved."""
    job = _job(assignment, restored, files)
    run = run_job(job)
    return _judge(assignment, restored, job, run, run_job, after_hidden_tests), run.files


def _job(assignment: Assignment, restored: Restored, files: dict[str, bytes]) -> Job:
    steps = plan(restored.cells, assignment)
    names = [names_in(step.source) for step in steps if isinstance(step, RunCell)]
    imports = frozenset(module for each in names for module in each.modules)
    if assignment.schemes and not any("check" in each.uses for each in names):
        files = {name: data for name, data in files.items() if name != KEY_FILE}
    # A file could hold the hidden cases of `check`, so then none comes back.
    return Job(assignment.environment, files, steps, keep_files=not assignment.schemes, imports=imports)


def _judge(
    assignment: Assignment, restored: Restored, job: Job, run: Run, run_job: RunJob, after_hidden_tests: bool
) -> Judged:
    """Hidden cases run last, when a later cell may have changed an object that the function relies on.

    So before marks are lost on them alone, they are tried again in a run that ends at their test.
    """
    judged = Judge(assignment, restored, run, after_hidden_tests).judge()
    replies = dict(run.replies)
    for at in judged.failed_only_hidden:
        earlier = [step for step in run.steps if step.index < at and not isinstance(step, CallFunction)]
        again = run_job(replace(job, steps=(*earlier, *(step for step in run.steps if step.index == at))))
        replies[at, True] = again.replies.get((at, True), replies[at, True])
    if replies == run.replies:
        return judged
    return Judge(assignment, restored, replace(run, replies=replies), after_hidden_tests).judge()
