"""Write a Gradescope autograder for a week and, run as a module in /autograder, be that autograder."""

import json
import os
import re
import sys
import tempfile
import zipfile
from contextlib import closing
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from grader.authoring.cases import SECRET_FILE, course_secret
from grader.authoring.master import Role
from grader.course import Course, copy_week, open_course
from grader.engine.assignment import Assignment, load_assignment
from grader.engine.grading import grade_submission
from grader.files import list_files
from grader.gradebook.results import Result, TestResult
from grader.sandbox.launch import why_not_confined
from grader.sandbox.runner import LocalRunner
from mlcourse.files import DATASETS

SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive UV_PYTHON_INSTALL_DIR=/opt/python
apt-get update && apt-get install -y python3-pip libseccomp2
python3 -m pip install --target /opt/uv uv
/opt/uv/bin/uv venv --python {python} /opt/mlcourse
/opt/uv/bin/uv pip install --compile-bytecode --python /opt/mlcourse -r /autograder/source/requirements.txt
"""
RUN = """\
#!/usr/bin/env bash
set -euo pipefail
export PATH="/opt/mlcourse/bin:$PATH" PYTHONPATH="$PWD/source/packages"
exec python3 -P -m grader.export.gradescope
"""


def write_autograder(course: Course, week: str, output: Path) -> float:
    """Returns the points that it can give. The zip holds the solutions and the seed of the hidden cases."""
    assignment, top = load_assignment(course, week), Path(__file__).parents[2]
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        python = f"{sys.version_info.major}.{sys.version_info.minor}"
        for name, script in {"setup.sh": SETUP.format(python=python), "run_autograder": RUN}.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16
            archive.writestr(entry, script)
        archive.writestr("requirements.txt", _requirements(assignment.environment.modules))
        archive.writestr(f"course/{SECRET_FILE.as_posix()}", f"{course_secret(course.root):x}")
        trees = {
            "course": copy_week(course, week, Path(folder)).root,
            "packages/grader": top / "grader",
            "packages/mlcourse": top / "mlcourse",
            "packages/mlcourse_files/datasets": DATASETS,
        }
        for prefix, tree in trees.items():
            for name, path in list_files(tree, ["__pycache__"]).items():
                archive.write(path, f"{prefix}/{name}")
    return sum(slot.points or 0 for m in assignment.masters for slot in m.having(Role.TEST))


def _requirements(modules: tuple[str, ...]) -> str:
    """What this package and the week import, in the versions that are installed here."""
    needed = [line for line in metadata.requires("mlcourse") or [] if "extra ==" not in line]
    names = {re.split(r"[^\w.-]", line)[0] for line in needed}
    providers = metadata.packages_distributions()
    names |= {name for module in modules for name in providers.get(module.partition(".")[0], [])}
    installed = {each.name.lower().replace("_", "-"): each.version for each in metadata.distributions()}
    wanted = sorted({name.lower().replace("_", "-") for name in names} - {"mlcourse"})
    return "".join(f"{name}=={installed[name]}\n" if name in installed else f"{name}\n" for name in wanted)


def run_autograder(home: Path) -> int:
    course, results = open_course(home / "source/course"), home / "results"
    (week,) = course.weeks()
    results.mkdir(exist_ok=True)
    with closing(LocalRunner()) as runner:
        assignment = load_assignment(course, week, runner.warm_up)
        if why_not_confined() and os.geteuid() == 0:
            assignment = _as_nobody(
                assignment, [course.root, *(p for p in home.iterdir() if p.name != "source")]
            )
        graded, _ = grade_submission(course, assignment, "", "student", runner.run, home / "submission")
    (results / "results.json").write_text(json.dumps(_as_results(graded.result), indent=1))
    return int(graded.result.points is None)


def _as_nobody(assignment: Assignment, private: list[Path]) -> Assignment:
    """The container holds one submission. Without Landlock, file modes keep it from the rest."""
    for path in private:
        path.chmod(0o700)
    settings = replace(assignment.environment.settings, unconfined=True)
    return replace(assignment, environment=replace(assignment.environment, settings=settings, user="nobody"))


def _as_results(result: Result) -> dict[str, Any]:
    """Work that is not graded gets no score, which Gradescope shows as a failure of the autograder."""
    causes = "; ".join(result.causes)
    about = {"output_format": "text", "test_output_format": "text", "test_name_format": "text"}
    if result.points is None:
        return about | {"output": f"Not graded: {causes}."}
    return about | {
        "score": result.points,
        "output": f"A marker should look at this: {causes}." if causes else "",
        "tests": [_as_test(test) for test in result.tests],
    }


def _as_test(test: TestResult) -> dict[str, Any]:
    example = {
        "Smallest failing input": test.example_call,
        "Expected": test.example_expected,
        "Got": test.example_got,
    }
    lines = [test.hint, test.cause, *(f"{title}:\n{text}" for title, text in example.items() if text)]
    return {
        "name": test.grade_id,
        "score": test.points,
        "max_score": test.max_points,
        "output": "\n\n".join(filter(None, lines)),
    }


if __name__ == "__main__":
    sys.exit(run_autograder(Path.cwd()))
