"""A worker's scratch folder: fill it, measure it, remove it."""

import math
import os
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from grader.files import list_files, write_tree
from grader.sandbox.jobs import Environment, Job
from grader.settings import MB

MAX_KEPT = 50 * MB
ENTRY_BYTES = 32_000  # the least that a file or folder counts for, which bounds their number too


def make_scratch(root: Path, job: Job) -> Path:
    """Make a folder whose `work` has the job's files, and from which relative paths reach what is readable."""
    scratch = Path(tempfile.mkdtemp(dir=root))
    folder = _working_folder(scratch, job.environment)
    write_tree(folder, job.files, mode=0o777)  # a worker cannot make a script executable itself
    if folder != scratch / "work":
        (scratch / "work").symlink_to(folder)
        for target in sorted(Path(os.path.normpath(each)) for each in job.environment.settings.readable):
            _link(_mirrored(scratch, target), target, folder)
    return scratch


def _link(link: Path, target: Path, working_folder: Path) -> None:
    if working_folder.is_relative_to(link):  # the notebook is inside it, so link what else it holds
        for entry in target.iterdir() if link != working_folder and target.is_dir() else ():
            _link(link / entry.name, entry, working_folder)
    elif link.resolve() == link and not link.exists():  # or it is there already
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)


def _working_folder(scratch: Path, environment: Environment) -> Path:
    """With readable folders to lead to, it has the same parents as under nbgrader."""
    if environment.folder and environment.settings.readable and os.name == "posix":
        return _mirrored(scratch, Path(environment.folder))
    return scratch / "work"


def _mirrored(scratch: Path, path: Path) -> Path:
    return scratch / "root" / path.relative_to(path.anchor)


def changed_files(scratch: Path, job: Job) -> dict[str, bytes]:
    """What a finished worker saved beside its notebook, as far as `MAX_KEPT` bytes go."""
    folder, kept, room = _working_folder(scratch, job.environment), {}, MAX_KEPT
    with suppress(OSError, RuntimeError):
        if folder.resolve() != folder:  # the student has put a link in its place
            return {}
        for name, path in list_files(folder, ["__pycache__", ".*", "*.ipynb"]).items():
            size = max(ENTRY_BYTES, path.stat().st_size)
            if size <= room and (data := path.read_bytes()) != job.files.get(name):
                kept[name], room = data, room - size
    return kept


def bytes_in(folder: Path, most: float) -> float:
    """The size of a folder's files: infinite if it is above `most`, or if a part cannot be looked into."""
    waiting, total = [str(folder)], 0
    while waiting:
        try:
            with os.scandir(waiting.pop()) as entries:
                for entry in entries:
                    total += max(ENTRY_BYTES, entry.stat(follow_symlinks=False).st_size)
                    if total > most:
                        return math.inf
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
        except FileNotFoundError, NotADirectoryError:
            continue
        except OSError:
            return math.inf
    return total


def remove_tree(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except OSError, RecursionError:  # folders without permissions, or nested a thousand deep
        if os.name == "posix":
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, "--", folder], stderr=subprocess.DEVNULL)
