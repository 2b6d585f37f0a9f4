"""Grading on a Dask cluster and on Gradescope gives the marks that it gives here."""

import json
import os
import shutil
import subprocess
import zipfile
from contextlib import closing

import pytest
from click.testing import CliRunner
from distributed import LocalCluster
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

from grader.cli import main
from grader.course import open_course
from grader.sample import Generator, as_bytes
from grader.sandbox.cluster import ClusterRunner


def test_a_cluster_that_loses_a_worker_gives_the_same_marks(tmp_path, runner):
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

        def lose_a_worker(done, total):
            if done and victims:
                assert done < total
                os.kill(victims.pop(), 9)

        with closing(ClusterRunner(cluster.scheduler_address)) as remote:
            results = grade(course, "ps1", remote, progress=lose_a_worker)
    assert not victims
    assert results == grade(here, "ps1", runner)
    assert marks(course, "ps1") == marks(here, "ps1")
    assert [result.points for result in results.values()] == [n % 3 == 2 and n != 2 for n in range(14)]


@pytest.fixture
def autograder(tmp_path, monkeypatch):
    """Gradescope's /autograder, with the zip unpacked into it."""
    course, home = lesson_course(tmp_path / "course"), tmp_path / "autograder"
    monkeypatch.chdir(course.root)
    assert "set the autograder's points" in CliRunner().invoke(main, ["gradescope", "week01"]).output
    with zipfile.ZipFile(f"autograder-{WEEK}.zip") as archive:
        archive.extractall(home / "source")
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
    shutil.copy(home / "source/run_autograder", home)
    (home / "run_autograder").chmod(0o755)
    (home / "submission").mkdir()

    def run(data):
        (home / "submission/hw (1).ipynb").write_bytes(data)
        code = subprocess.run(["./run_autograder"], cwd=home, env=ENVIRONMENT).returncode
        return code, json.loads((home / "results/results.json").read_text())

    return course, home, run


def test_gradescope(autograder, week1, runner):
    course, home, run = autograder
    subprocess.run(["bash", "-n", home / "source/setup.sh"], check=True)
    assert "nbgrader==" in (home / "source/requirements.txt").read_text()
    peeks = f"open({str(home / 'source/course/solutions' / WEEK / 'lesson.md')!r})\n{week1.solved()['ridge']}"
    wrong = week1.forms["mse"].wrong["summed without averaging"]
    notebook = week1.notebook(week1.solved() | {"mse": wrong, "ridge": peeks})
    here = grade(course, WEEK, runner, {"ada": notebook})["ada"]
    code, results = run(as_bytes(notebook))
    assert (code, results["score"], list(lost(here))) == (0, here.points, ["test_mse", "test_ridge"])
    assert [(test["name"], test["score"]) for test in results["tests"]] == [
        (t.grade_id, t.points) for t in here.tests
    ]
    assert "What does the M in MSE stand for?" in results["tests"][0]["output"]

    code, results = run(as_bytes(notebook)[:999])
    assert (code, "score" in results) == (1, False)
    assert "cut short" in results["output"]
