"""Grade one submission on Gradescope: `run_autograder` runs this module in /autograder.

docs/cluster.md says how hidden tests are kept from a student who may submit again and again.
"""

import hashlib
import json
import secrets
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from grader.authoring.cases import SECRET_FILE
from grader.course import Course, open_course
from grader.engine.assignment import load_assignment
from grader.engine.grading import grade_submission
from grader.errors import CourseError
from grader.gradebook.results import Result, TestResult
from grader.sandbox.jobs import CallFunction, Environment, Job, Run, RunCell
from grader.sandbox.runner import LocalRunner
from grader.settings import MB

SPARE_MB = 130  # for the libraries that a student's notebook adds to the zygote, and for judging
SPARE_SHARE = 0.1  # of Gradescope's time, for starting and for writing the results
# Where one worker could leave hidden cases for the next to print. They are closed only in the container.
SHARED = ["/tmp", "/dev/shm", "/dev/mqueue", "/run/lock"] if Path.cwd() == Path("/autograder") else []
_TEXT = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}


def run_autograder(home: Path) -> None:
    file = home / "results/results.json"
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps(_not_graded("the autograder failed, so please tell your instructor")))
    with closing(LocalRunner()) as runner:
        file.write_text(json.dumps(_grade(home, runner), indent=1))


def _grade(home: Path, runner: LocalRunner) -> dict[str, Any]:
    options = json.loads((home / "source/options.json").read_text())
    deadline = time.monotonic() + options["minutes"] * 60 * (1 - SPARE_SHARE)
    course = open_course(home / "source/course")
    course.config.Grading.readable = readable = [home / "source" / name for name in options["readable"]]
    course.config.Grading.unconfined = False
    _seed_hidden_cases(course, home, options["seed"])
    assignment = load_assignment(course, course.weeks()[0], runner.warm_up)
    has_hidden_tests = any(slot.has_hidden_tests for master in assignment.masters for slot in master.slots)
    environment = _strictest(assignment.environment, runner, may_use_network=not has_hidden_tests)
    if not environment:
        return _not_graded("this container cannot confine its code, so please tell your instructor")
    if environment.user:
        _close_to_others(home, readable)
    room = _free_mb(options["memory_mb"])
    memory_mb = min(environment.settings.memory_mb, room)
    settings = replace(environment.settings, memory_mb=memory_mb, host_memory_mb=room, host_deadline=deadline)
    assignment = replace(assignment, environment=replace(environment, settings=settings))
    withheld = False

    def run_job(job: Job) -> Run:
        nonlocal withheld
        withheld = has_hidden_tests  # from here on, any mark or message could spell them out
        # Of the secret steps, only tests are sent. A solution could be spelled out too, and handed in.
        steps = [step for step in job.steps if not step.secret or isinstance(step, RunCell | CallFunction)]
        return runner.run(replace(job, steps=tuple(steps)))

    graded, _ = grade_submission(course, assignment, None, "student", run_job, home / "submission")
    return _withhold(_as_results(graded.result)) if withheld else _as_results(graded.result)


def _seed_hidden_cases(course: Course, home: Path, seed: str) -> None:
    """Give each submission hidden cases of its own, and the same ones when it is regraded."""
    submission = secrets.token_hex()
    with suppress(OSError, ValueError, KeyError):
        submission = json.loads((home / "submission_metadata.json").read_bytes())["id"]
    (file := course.root / SECRET_FILE).parent.mkdir(exist_ok=True)
    file.write_text(hashlib.sha256(f"{seed} {submission}".encode()).hexdigest())


def _strictest(environment: Environment, runner: LocalRunner, may_use_network: bool) -> Environment | None:
    """Return the first that works: Landlock and seccomp; the user `nobody` and seccomp; `nobody` alone."""
    as_nobody = replace(environment, user="nobody")
    unfiltered = replace(as_nobody, settings=replace(environment.settings, unconfined=True))
    for each in [environment, as_nobody, unfiltered][: 3 if may_use_network else 2]:
        try:
            runner.run(Job(each, {}, (RunCell(index=0, source=""),)))
            return each
        except CourseError as error:
            print(f"As {each.user or 'root'}:", str(error).splitlines()[0])  # only staff see this
    return None


def _close_to_others(home: Path, readable: list[Path]) -> None:
    """Without Landlock, file modes keep `nobody` from the solutions, the seed and the results."""
    for path in filter(Path.exists, map(Path, SHARED)):
        path.chmod(0o755)
    for path in (*home.iterdir(), home / "source/options.json"):
        if path.name != "source":
            path.chmod(0o700)
    for path in (home / "source/course").rglob("*"):
        if not any(map(path.is_relative_to, readable)):
            path.chmod(0o711 if path.is_dir() else 0o600)


def _free_mb(container_mb: int) -> int:
    """Return what the grader and the zygote leave of the container's memory, rounded down to 50 MB."""
    ours = [process.memory_info() for process in (psutil.Process(), *psutil.Process().children())]
    used_mb = sum(each.rss - each.shared for each in ours) / MB  # the kernel can drop the pages of files
    return max(50, int(container_mb - used_mb - SPARE_MB) // 50 * 50)


def _as_results(result: Result) -> dict[str, Any]:
    causes = "; ".join(result.causes)
    if result.points is None:
        return _not_graded(causes)
    review = [{"name": "A marker should look at this", "output": f"{causes}.", "status": "failed"}]
    tests = [*(review if causes else []), *map(_as_test, result.tests)]
    return _TEXT | {"score": result.points, "tests": tests, "extra_data": {"status": result.status}}


def _not_graded(cause: str) -> dict[str, Any]:
    """Return results that say, wherever the score is shown, that it is no mark. Gradescope needs a score."""
    text = f"Not graded: {cause}.\nThe score of 0 is not a mark: Gradescope needs a number here."
    test = {"name": "NOT GRADED: the 0 is not a mark", "output": text, "status": "failed"}
    return _TEXT | {"score": 0, "tests": [test], "extra_data": {"status": "not graded"}}


def _withhold(results: dict[str, Any]) -> dict[str, Any]:
    text = "Your notebook was read. It has hidden tests, so its results appear when grades are published."
    receipt = {"name": "Received", "output": text, "visibility": "visible"}
    return results | {"visibility": "after_published", "tests": [receipt, *results["tests"]]}


def _as_test(test: TestResult) -> dict[str, Any]:
    example = {
        "Smallest failing input": test.example_call,
        "Expected": test.example_expected,
        "Got": test.example_got,
    }
    lines = [test.hint, test.cause, *(f"{title}:\n{text}" for title, text in example.items() if text)]
    output = "\n\n".join(filter(None, lines))
    return {"name": test.grade_id, "score": test.points, "max_score": test.max_points, "output": output}


if __name__ == "__main__":
    run_autograder(Path.cwd())
