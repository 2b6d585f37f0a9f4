"""Write the zip that makes a week a Gradescope assignment. What runs there is autograder.py."""

import hashlib
import json
import os
import shlex
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from grader.authoring.cases import course_secret
from grader.authoring.master import Role
from grader.authoring.names import names_in
from grader.course import Course, copy_week
from grader.engine.assignment import Assignment, load_assignment
from grader.files import list_files
from grader.sandbox.readable import readable_paths
from mlcourse.files import DATASETS

SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive UV_PYTHON_INSTALL_DIR=/opt/python
cd /autograder/source && chmod -R a+rX .
apt-get update && apt-get install -y python3-pip libseccomp2
python3 -m pip install --target /opt/uv uv==0.14.1
/opt/uv/bin/uv venv --managed-python --python {python.major}.{python.minor} /opt/mlcourse
/opt/uv/bin/uv pip install --compile-bytecode --python /opt/mlcourse -r requirements.txt --excludes unused.txt
# Leave no place where one run of a student's code could put a note for the next.
find / -xdev -path /tmp -prune -o -perm -o+w -type f,d -exec chmod o-w {{}} +
# Notebooks find the readable folders at the paths that they have on the instructor's computer.
link() {{ [ -e "$2" ] || {{ mkdir -p "$(dirname "$2")" && ln -s "$PWD/$1" "$2"; }}; }}
"""
RUN = """\
#!/usr/bin/env bash
set -euo pipefail
export PATH="/opt/mlcourse/bin:$PATH" PYTHONPATH="$PWD/source/packages"
exec python3 -P -m grader.export.autograder
"""
# This package or nbgrader requires these, but only to serve pages to a browser.
UNUSED = ("jupyterlab", "jupyterlab-deck", "jupyterlab-server", "notebook")
_LINUX = {"sys_platform": "linux", "platform_system": "Linux", "os_name": "posix"}


def write_autograder(course: Course, week: str, output: Path, memory_mb: int, minutes: float) -> float:
    """Write the zip, for a container with these limits. Returns the points that it can give."""
    assignment, top = load_assignment(course, week), Path(__file__).parents[2]
    readable = _readable(course, assignment)
    links = [f"link {shlex.join([name, path.as_posix()])}\n" for name, path in readable.items()]
    setup = SETUP.format(python=sys.version_info) + "".join(links)
    # The course's own seed stays at home: this one does not reveal it.
    seed = hashlib.sha256(f"gradescope {course_secret(course.root)}".encode()).hexdigest()
    options = {"seed": seed, "memory_mb": memory_mb, "minutes": minutes, "readable": list(readable)}
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        for name, script in {"setup.sh": setup, "run_autograder": RUN}.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100755 << 16
            archive.writestr(entry, script)
        files = _files_of(readable)
        archive.writestr("options.json", json.dumps(options))
        archive.writestr("requirements.txt", _requirements(_imported(assignment, files)))
        archive.writestr("unused.txt", "\n".join(UNUSED))
        trees = {f"packages/{package}": top / package for package in ("grader", "mlcourse")}
        trees["packages/mlcourse_files/datasets"] = DATASETS
        trees["course"] = copy_week(course, week, Path(folder)).root
        for name, path in (files | _files_of(trees)).items():
            archive.write(path, name)
    return sum(slot.points or 0 for m in assignment.masters for slot in m.having(Role.TEST))


def _readable(course: Course, assignment: Assignment) -> dict[str, Path]:
    """Return what `c.Grading.readable` opens, by its name in the zip. Inside the course, it keeps its place."""
    found, environment = {}, assignment.environment
    for number, folder in enumerate(map(Path, map(os.path.normpath, environment.settings.readable))):
        for part in readable_paths([folder], environment.private):
            path = folder / part.relative_to(folder.resolve())
            if path.is_relative_to(course.root):
                found[f"course/{path.relative_to(course.root).as_posix()}"] = path
            else:
                found[f"readable{number}/{path.name}"] = path
    return found


def _files_of(trees: dict[str, Path]) -> dict[str, Path]:
    files = {name: path for name, path in trees.items() if path.is_file()}
    for prefix in sorted(trees.keys() - files.keys()):
        for name, path in list_files(trees[prefix], ["__pycache__"]).items():
            files[f"{prefix}/{name}"] = path
    return files


def _imported(assignment: Assignment, readable: dict[str, Path]) -> set[str]:
    """Name the installed packages that the week's notebooks and the instructor's modules import."""
    sources = [data for name, data in assignment.files.items() if name.endswith(".py")]
    sources += [path.read_bytes() for name, path in readable.items() if name.endswith(".py")]
    modules = set(assignment.environment.modules)
    modules.update(*(names_in(source.decode(errors="replace")).modules for source in sources))
    providers = metadata.packages_distributions()
    return {name for module in modules for name in providers.get(module.partition(".")[0], [])}


def _requirements(packages: set[str]) -> str:
    """Pin these packages, ours, and all that they require on Linux, to the versions installed here."""
    pins, seen, waiting = {}, set(), [Requirement(name) for name in {"mlcourse", *packages}]
    while waiting:
        wanted = waiting.pop()
        if (name := canonicalize_name(wanted.name)) in UNUSED or (name, *wanted.extras) in seen:
            continue
        seen.add((name, *wanted.extras))
        try:
            installed = metadata.distribution(name)
        except metadata.PackageNotFoundError:  # it is for Linux only, and this is not Linux
            pins[name] = str(wanted.specifier).replace(">=", "==")
            continue
        pins[name] = f"=={installed.version.partition('+')[0]}"  # PyPI has no local versions, such as +cpu
        systems = [_LINUX | {"extra": extra} for extra in wanted.extras or [""]]
        required = map(Requirement, installed.requires or [])
        waiting += [each for each in required if not each.marker or any(map(each.marker.evaluate, systems))]
    return "".join(f"{name}{pin}\n" for name, pin in sorted(pins.items()) if name != "mlcourse")
