"""Work out which files and folders a confined worker may read."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import grader
import mlcourse
from mlcourse.files import DATASETS

SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store
    /etc/ld.so.cache /etc/localtime /etc/passwd /etc/group /etc/nsswitch.conf /etc/fonts /etc/mime.types
    /etc/os-release /var/cache/fontconfig /dev/zero /dev/random /dev/urandom
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu /sys/fs/cgroup
""".split()  # noqa: SIM905


def installed_paths() -> list[Path]:
    """List the system's programs, Python, its packages and the data sets."""
    prefixes = [Path(sys.prefix), Path(sys.base_prefix)]
    return [
        *map(Path, SYSTEM),
        *(prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "share", "pyvenv.cfg")),
        *(Path(entry) for entry in sys.path if entry and not _is_a_project(Path(entry))),
        *(Path(package.__path__[0]) for package in (mlcourse, grader)),
        DATASETS,
    ]


def _is_a_project(folder: Path) -> bool:
    """Tell whether a folder is a whole checkout, which an editable install can put on the import path."""
    return any(os.path.lexists(folder / name) for name in ("nbgrader_config.py", ".git"))


def readable_paths(wanted: Iterable[str | Path], private: Iterable[str | Path]) -> Iterator[Path]:
    """Yield the wanted paths. A folder with something private in it is replaced by its other entries."""
    secrets = [Path(path).resolve() for path in private]
    for path in map(Path, wanted):
        if not os.access(path, os.F_OK) or (path := path.resolve()) in secrets:
            continue
        if any(secret.is_relative_to(path) for secret in secrets):
            yield from readable_paths((entry for entry in path.iterdir() if not entry.is_symlink()), secrets)
        else:
            yield path
