"""A worker's scratch folder: fill it, measure it, remove it."""

import math
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from grader.files import list_files, write_tree
from grader.settings import MB

MAX_KEPT = 50 * MB
ENTRY_BYTES = 32_000  # the least that a file or folder counts for, which bounds their number too


def make_scratch(root: Path, files: Mapping[str, bytes]) -> Path:
    scratch = Path(tempfile.mkdtemp(dir=root))
    write_tree(scratch / "work", files, mode=0o777)  # a worker cannot make a script executable itself
    return scratch


def changed_files(scratch: Path, given: Mapping[str, bytes]) -> dict[str, bytes]:
    """What a finished worker saved beside its notebook, as far as `MAX_KEPT` bytes go."""
    kept, room = {}, MAX_KEPT
    with suppress(OSError):
        if (scratch / "work").is_symlink():
            return {}
        for name, path in list_files(scratch / "work", ["__pycache__", ".*", "*.ipynb"]).items():
            size = max(ENTRY_BYTES, path.stat().st_size)
            if size <= room and (data := path.read_bytes()) != given.get(name):
                kept[name], room = data, room - size
    return kept


def bytes_in(folder: Path, most: float) -> float:
    """Infinite if that is more than `most`. A folder that cannot be looked into may hold anything."""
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
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return math.inf
    return total


def remove_tree(folder: Path) -> None:
    try:
        shutil.rmtree(folder)
    except FileNotFoundError:
        pass
    except (OSError, RecursionError):  # folders without permissions, or nested a thousand deep
        if os.name == "posix":
            for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
                subprocess.run([*command, "--", folder], stderr=subprocess.DEVNULL)
