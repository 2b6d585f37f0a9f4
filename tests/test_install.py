"""The package as students and instructors install it: outside the checkout, from a wheel or a git URL."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from urllib.request import urlopen

import nbformat
import pytest
from support.browser import server
from support.lessons import ROOT, WEEKS, lesson

from grader.authoring.proofs import leak_problems
from grader.course import open_course
from grader.gradebook.results import read_results

WEEK = "week01-regression"
PIP = [sys.executable, "-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def run(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, tmp_path_factory):
    """The bin/ of a new environment. It borrows the dependencies of this one, and nothing else."""
    home = tmp_path_factory.mktemp("environment")
    venv.create(home, symlinks=True)
    (next(home.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    for folder in ("share", "etc"):
        (home / folder).symlink_to(f"{sys.prefix}/{folder}")
    source = request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{ROOT.as_uri()}"
    run(home / "bin/python", *PIP[1:], "install", *OFFLINE, "--ignore-installed", source)
    where = run(home / "bin/python", "-c", "import mlcourse.files as f; print(f.DATASETS)", cwd=home)
    assert where.startswith(str(home))
    return home / "bin"


def test_the_wheel_holds_no_solution_and_no_hidden_case(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        texts = {
            name: archive.read(name).decode() for name in names if name.endswith((".py", ".ipynb", ".md"))
        }
    tops = {name.split("/")[0] for name in names if "dist-info" not in name}
    assert tops == {"grader", "mlcourse", "mlcourse_files"}
    assert not [name for name in names if name.endswith(("checks.py", "lesson.md", "secret", ".pyc"))]
    for week in WEEKS:
        assert f"mlcourse_files/notebooks/{week}/{week}.ipynb" in names
        # The grader's own source names the markers that fence a solution.
        problems = leak_problems(lesson(week), texts)
        assert [
            p for p in problems if not (p.startswith("grader/") and p.endswith(("Checker", "SOLUTION")))
        ] == []


@pytest.mark.skipif(os.name == "nt", reason="the test's environment is made with symbolic links")
def test_lab_gives_working_notebooks_and_data(programs, tmp_path):
    with server(tmp_path, programs / "mlcourse", "lab") as address:
        listing = json.load(urlopen(address.replace("/?", "/api/contents?")))
    assert {"welcome.ipynb", *WEEKS} <= {entry["name"] for entry in listing["content"]}
    cells = nbformat.read(tmp_path / "work" / WEEK / f"{WEEK}.ipynb", 4).cells
    setup = next(cell.source for cell in cells if cell.id == "setup-01")
    evening = (
        "print(explore.ridge().frame()[1])\ndef mse(a, b): return (a - b) @ (a - b) / len(a)\ncheck(mse)"
    )
    shown = run(programs / "python", "-c", f"{setup}\n{evening}", cwd=tmp_path / "work" / WEEK)
    assert "15 training days" in shown and "mse passes all" in shown


@pytest.mark.skipif(sys.platform != "linux", reason="grading needs Linux")
def test_grade_grades_a_course_folder(programs, tmp_path):
    shutil.copy(ROOT / "nbgrader_config.py", tmp_path)
    shutil.copytree(ROOT / "solutions" / WEEK, tmp_path / "solutions" / WEEK)
    notebook = nbformat.read(ROOT / "notebooks" / WEEK / f"{WEEK}.ipynb", 4)
    for cell in notebook.cells:
        cell.source = lesson(WEEK).answers().get(cell.id, cell.source)
    (tmp_path / "submitted/right" / WEEK).mkdir(parents=True)
    nbformat.write(notebook, tmp_path / "submitted/right" / WEEK / f"{WEEK}.ipynb")
    run(programs / "mlcourse", "grade", "week01", cwd=tmp_path)
    result = read_results(open_course(tmp_path), WEEK)["right"]
    assert result.points == sum(test.max_points for test in result.tests) > 0
