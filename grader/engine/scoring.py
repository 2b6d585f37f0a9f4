"""Score one restored notebook: plan its job, run it, and judge what came back."""

from grader.engine.assignment import Assignment
from grader.engine.judge import Judged, judge
from grader.engine.plan import notebook_file, plan
from grader.engine.restore import Restored
from grader.engine.retries import Retries, RunJob


def score_notebook(
    assignment: Assignment,
    restored: Restored,
    files: dict[str, bytes],
    run_job: RunJob,
    after_hidden_tests: bool,
) -> tuple[Judged, dict[str, bytes]]:
    """Return the judgement, and the files that this notebook leaves for the assignment's later ones."""
    job = plan(assignment, restored, files)
    run = run_job(job)
    trials = Retries(assignment, restored, job, run, run_job).trials()
    left = run.files | (notebook_file(restored) if restored.master is not assignment.masters[-1] else {})
    return judge(assignment, restored, run, trials, after_hidden_tests), left
