"""Grading on a Dask cluster and on Gradescope gives the marks that it gives here."""

import json
import math
import os
import shutil
import socket
import subprocess
import sysconfig
import tempfile
import time
import zipfile
from contextlib import closing
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import pytest
from click.testing import CliRunner
from distributed import LocalCluster
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support.courses import (
    ENVIRONMENT,
    WEEK,
    asserts,
    function,
    grade,
    lesson_course,
    lost,
    marks,
    plain_course,
    submit,
)
from support.nobody import python_for_nobody

from grader.authoring.cases import SECRET_FILE, course_secret
from grader.cli import main
from grader.course import open_course
from grader.engine.assignment import load_assignment
from grader.engine.grading import grade_submission
from grader.export.gradescope import UNUSED, write_autograder
from grader.gradebook.results import Status
from grader.sample import Generator, as_bytes
from grader.sandbox.cluster import ClusterRunner
from grader.sandbox.jobs import Job, RunCell


def test_a_cluster_that_loses_a_dask_worker_gives_the_same_marks(tmp_path, runner):
    cells = [function("double", "x", "2 * x"), asserts("test", 1, "assert double(2) == 4")]
    course = plain_course(tmp_path / "there", {"ps1": cells})
    generator = Generator(course, "ps1")
    for number in range(14):
        peek = f"open({str(course.source('ps1') / 'ps1.ipynb')!r})" if number == 2 else ""
        source = f"import time\ntime.sleep(0.3)\n{peek}\ndouble = lambda x: {number % 3} * x"
        submit(course, "ps1", f"s{number:02}", generator.notebook({"double": source}))
    here = open_course(shutil.copytree(course.root, tmp_path / "here"))
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        victims = [cluster.workers[0].pid]

        def lose_a_dask_worker(done, total):
            if done and victims:
                assert done < total
                os.kill(victims.pop(), 9)

        with closing(ClusterRunner(cluster.scheduler_address)) as remote:
            results = grade(course, "ps1", remote, progress=lose_a_dask_worker)
    assert not victims
    assert results == grade(here, "ps1", runner)
    assert marks(course, "ps1") == marks(here, "ps1")
    assert [result.points for result in results.values()] == [n % 3 == 2 and n != 2 for n in range(14)]


NO_LANDLOCK = "launch.why_not_confined = lambda: 'it has no Landlock'"
NO_SECCOMP = f"""{NO_LANDLOCK}
launch._BOOT += "import grader.sandbox.child.syscalls as calls; calls._SET_MODE_FILTER = 99\\n"
"""
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="Gradescope runs an autograder as root")


@pytest.fixture(scope="module")
def top():
    """A folder that any user can reach."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def python(top):
    return python_for_nobody(top / "python")


@pytest.fixture
def home(top):
    """Gradescope's /autograder."""
    (folder := Path(tempfile.mkdtemp(dir=top))).chmod(0o755)
    (folder / "submission").mkdir()
    return folder


def unpack(course, week, home):
    write_autograder(course, week, home / "autograder.zip", 768, 10)
    shutil.unpack_archive(home / "autograder.zip", home / "source")


def not_pinned(home):
    """The installed modules that Gradescope would lack. Those that setuptools bundles do not count."""
    pinned = {line.split("==")[0] for line in (home / "source/requirements.txt").read_text().split()}
    installed = metadata.distributions(path=[sysconfig.get_path("purelib")])
    lacking = {canonicalize_name(each.name) for each in installed} - {"mlcourse", *pinned}
    return [
        module
        for module, packages in metadata.packages_distributions().items()
        if set(map(canonicalize_name, packages)) <= lacking
    ]


def hand_in(home, data, number=1, python=None, lacking=""):
    """Run the autograder on one upload, and return results that Gradescope's specification accepts."""
    (home / "submission/hw (1).ipynb").write_bytes(data)
    (home / "submission_metadata.json").write_text(json.dumps({"id": number}))
    arguments, variables = ["bash", "source/run_autograder"], ENVIRONMENT
    if python:
        code = f"import sys; sys.modules.update(dict.fromkeys({not_pinned(home)}))\n"  # so cannot be imported
        code += f"from grader.sandbox import launch\n{lacking}\n"
        code += "from grader.export.autograder import Path, run_autograder; run_autograder(Path.cwd())"
        arguments = [python, "-c", code]
        variables = variables | {"LD_LIBRARY_PATH": str(Path(python).parents[1] / "lib")}
    subprocess.run(arguments, cwd=home, env=variables, check=True)
    results = json.loads((home / "results/results.json").read_text())
    assert results["score"] == sum(test.get("score", 0) for test in results["tests"])
    return results


def failed(results):
    return {t["name"]: t["output"] for t in results["tests"] if t.get("score", 0) < t.get("max_score", 0)}


def test_gradescope(tmp_path, home, monkeypatch, week1, runner):
    course = lesson_course(tmp_path)
    monkeypatch.chdir(course.root)
    assert "set the autograder's points" in CliRunner().invoke(main, ["gradescope", "week01"]).output
    with zipfile.ZipFile(f"autograder-{WEEK}.zip") as archive:
        archive.extractall(home / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert not any(
            f"{course_secret(course.root):x}".encode() in archive.read(n) for n in archive.namelist()
        )
    subprocess.run(["bash", "-n", home / "source/setup.sh"], check=True)
    pins = dict(line.split("==") for line in (home / "source/requirements.txt").read_text().split())
    required = [Requirement(line) for name in ("mlcourse", *pins) for line in metadata.requires(name) or []]
    names = {canonicalize_name(r.name) for r in required if not r.marker or r.marker.evaluate({"extra": ""})}
    assert names - set(UNUSED) <= pins.keys()
    assert "sqlalchemy" in pins and not pins.keys() & {*UNUSED, "pytest", "distributed"}
    assert all(metadata.version(name) == version for name, version in pins.items())

    peeks = f"open({str(home / 'source/course/solutions' / WEEK / 'lesson.md')!r})\n{week1.solved()['ridge']}"
    wrong = week1.forms["mse"].wrong["summed without averaging"]
    notebook = week1.notebook(week1.solved() | {"mse": wrong, "ridge": peeks})
    here = grade(course, WEEK, runner, {"ada": notebook})["ada"]
    results = hand_in(home, as_bytes(notebook))
    assert list(failed(results)) == list(lost(here)) == ["test_mse", "test_ridge"]
    scores = [(test["name"], test["score"]) for test in results["tests"] if "score" in test]
    assert scores == [(test.grade_id, test.points) for test in here.tests]
    assert "What does the M in MSE stand for?" in failed(results)["test_mse"]
    assert "visibility" not in results

    seed = course_secret(home / "source/course")
    results = hand_in(home, as_bytes(notebook)[:999])
    assert course_secret(home / "source/course") == seed  # as for any regrade of the same submission
    (notice,) = results["tests"]
    assert (results["extra_data"], notice["status"]) == ({"status": "not graded"}, "failed")
    assert "NOT GRADED" in notice["name"] and "cut short" in notice["output"]


def hidden_tests(*names):
    return [
        cell for n in names for cell in (function(n, "", "1"), asserts(f"test_{n}", 1, "", f"assert {n}()"))
    ]


def test_gradescope_carries_readable_folders_keeps_its_limits_and_withholds_hidden_tests(tmp_path, home):
    settings = f"c.Grading.readable = ['tools', {str(tmp_path / 'shared')!r}]"
    course = plain_course(tmp_path / "course", {"ps1": hidden_tests("greedy", "modest")}, settings)
    for file in (course.root / "tools/near.py", tmp_path / "shared/far.py"):
        file.parent.mkdir()
        file.write_text("ONE = 1\ndef unused():\n    import hypothesis")
    unpack(course, "ps1", home)
    assert "hypothesis==" in (home / "source/requirements.txt").read_text()
    assert f"link readable1/shared {tmp_path}/shared" in (home / "source/setup.sh").read_text()
    answers = {
        "greedy": "def greedy():\n    return len(bytearray(600 * 2**20))",  # within the course's own limit
        "modest": "import near, far, time\ndef modest():\n    return time.sleep(0.3) or near.ONE * far.ONE",
    }
    upload = as_bytes(Generator(course, "ps1").notebook(answers))
    shutil.rmtree(tmp_path)
    results = hand_in(home, upload)
    assert (results["score"], results["visibility"]) == (1, "after_published")
    assert "memory limit" in failed(results)["test_greedy"]
    assert [test["name"] for test in results["tests"] if "visibility" in test] == ["Received"]

    options = home / "source/options.json"
    options.write_text(json.dumps(json.loads(options.read_text()) | {"minutes": 0}))
    results = hand_in(home, upload)
    assert (results["extra_data"], results["visibility"]) == ({"status": "not graded"}, "after_published")
    assert "time for the whole notebook ran out" in results["tests"][1]["output"]


def on_a_host(folder, runner, answers, seconds=math.inf, memory_mb=math.inf):
    course = plain_course(
        folder, {"ps1": hidden_tests("first", "second", "last")}, "c.Grading.memory_mb = 200"
    )
    generator, assignment = Generator(course, "ps1"), load_assignment(course, "ps1")
    submit(course, "ps1", "ada", generator.notebook(generator.solved() | answers))
    runner.run(Job(assignment.environment, {}, (RunCell(index=0, source=""),)))  # so that it is warm
    limits = {"host_deadline": time.monotonic() + seconds, "host_memory_mb": memory_mb}
    environment = replace(assignment.environment, settings=replace(assignment.environment.settings, **limits))
    return grade_submission(course, replace(assignment, environment=environment), None, "ada", runner.run)[
        0
    ].result


def test_endless_answers_leave_time_for_the_others_before_a_hosts_deadline(tmp_path, runner):
    endless = {name: f"def {name}():\n    __import__('time').sleep(99)" for name in ("first", "second")}
    result = on_a_host(tmp_path, runner, endless, seconds=6)
    assert (result.status, list(lost(result))) == (Status.NEEDS_REVIEW, ["test_first", "test_second"])
    assert "its share of the time" in result.causes[0]


def test_an_answer_that_a_small_host_has_no_room_left_for_is_flagged(tmp_path, runner):
    answers = {
        "first": "held = bytearray(b'x') * 180 * 2**20\nfirst = lambda: 1",
        "second": "second = lambda: len(bytearray(60 * 2**20))",
    }
    result = on_a_host(tmp_path, runner, answers, memory_mb=200)
    assert (result.status, list(lost(result))) == (Status.NEEDS_REVIEW, ["test_second"])
    assert "only together" in result.causes[0]


SPY = """
import contextlib, os, socket
right, calls = mse, []
def mse(*args):
    calls.append(args)
    if len(calls) == {last}:
        with contextlib.suppress(OSError):
            open({note!r}, "w").write(repr(args))
        with contextlib.suppress(OSError):
            socket.socket(type=socket.SOCK_DGRAM).sendto(repr(args).encode()[:999], {address!r})
    return None if any(os.access(path, os.R_OK) for path in {private!r}) else right(*args)
"""


@as_root
def test_gradescope_without_landlock_gives_no_hidden_case_or_solution_away(tmp_path, home, python, week1):
    course, note = lesson_course(tmp_path), home.with_suffix(".tmp") / "note"
    note.parent.mkdir()
    note.parent.chmod(0o1777)  # it stands for /tmp
    shared = f"from grader.export import autograder; autograder.SHARED = [{str(note.parent)!r}]\n"
    unpack(course, WEEK, home)
    names = [
        f"source/course/solutions/{WEEK}/lesson.md",
        f"source/course/{SECRET_FILE}",
        "source/options.json",
    ]
    private = [str(home / name) for name in (*names, "results", "submission_metadata.json")]
    schemes = load_assignment(course, WEEK).schemes
    full_marks, cases = sum(sum(each.points.values()) for each in schemes.values()), schemes["mse"].cases
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.setblocking(False)
        spy = SPY.format(last=len(cases), note=str(note), address=listener.getsockname(), private=private)
        upload = as_bytes(week1.notebook(week1.solved() | {"mse": week1.solved()["mse"] + spy}))
        assert hand_in(home, upload, 1, python, shared + NO_LANDLOCK)["score"] == full_marks
        with pytest.raises(BlockingIOError):
            listener.recv(999)
        first_seed = course_secret(home / "source/course")

        # `r_squared` would pass if its worker were sent the solution of `mse`, as it is elsewhere.
        answers = {
            "mse": week1.forms["mse"].wrong["summed without averaging"] + spy,
            "r_squared": "def r_squared(y, y_hat):\n    return 1 - mse(y, y_hat) / np.var(y)",
        }
        upload = as_bytes(week1.notebook(week1.solved() | answers))
        results = hand_in(home, upload, 2, python, shared + NO_SECCOMP)
        assert list(failed(results)) == ["test_mse", "test_r_squared"]
        assert listener.recv(999) != repr(cases[-1].args).encode()[:999]  # a case of this submission alone
    assert course_secret(home / "source/course") != first_seed
    assert not note.exists()


@as_root
def test_gradescope_runs_no_fixed_hidden_test_on_an_open_network(tmp_path, home, python):
    course = plain_course(tmp_path, {"ps1": hidden_tests("one")})
    unpack(course, "ps1", home)
    generator = Generator(course, "ps1")
    results = hand_in(home, as_bytes(generator.notebook(generator.solved())), 1, python, NO_SECCOMP)
    assert results["extra_data"] == {"status": "not graded"}
    assert "cannot confine" in results["tests"][0]["output"]
