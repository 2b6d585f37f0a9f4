"""Confine this process and its children: Landlock for files, then limits, capabilities and system calls.

docs/confinement.md says what this guarantees.
"""

import ctypes
import mmap
import os
import resource
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import psutil
import py_landlock as landlock
from py_landlock import AccessFs, abi
from py_landlock.prctl import set_no_new_privs

import grader
import mlcourse
from grader.sandbox.child import syscalls
from grader.sandbox.jobs import Environment
from grader.settings import MB
from mlcourse.files import DATASETS

OPEN_FILES = 256
SYSTEM = """
    /usr /bin /sbin /lib /lib32 /lib64 /nix/store
    /etc/ld.so.cache /etc/localtime /etc/passwd /etc/group /etc/nsswitch.conf /etc/fonts /etc/mime.types
    /etc/os-release /var/cache/fontconfig /dev/zero /dev/random /dev/urandom
    /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu /sys/fs/cgroup
""".split()  # noqa: SIM905
_READ_FILE = AccessFs.READ_FILE | AccessFs.EXECUTE
_READ = _READ_FILE | AccessFs.READ_DIR
_DEVICES = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV
_libc = ctypes.CDLL(None, use_errno=True)


class Confinement:
    """Worked out once, before any fork."""

    def __init__(self, environment: Environment) -> None:
        self.settings, self.version = environment.settings, landlock.get_abi_version()
        private = [Path(path).resolve() for path in environment.private]
        self.readable = [
            (str(path), _READ if path.is_dir() else _READ_FILE)
            for path in sorted(set(readable_paths(_wanted(environment), private)))
        ]
        self.filters = syscalls.Filters(signals_scoped=self.version >= abi.MIN_SCOPE_ABI)
        _share_semaphores_without_files()

    def enter(self, scratch: Path) -> int | None:
        """There is no way back. Returns the gate, which the caller must hand to the watchdog and close."""
        held = psutil.Process().memory_info().data
        set_no_new_privs()
        self._restrict_files(scratch)
        for kind, most in {
            resource.RLIMIT_DATA: held + int(2 * self.settings.memory_mb * MB),  # behind the watchdog's limit
            resource.RLIMIT_FSIZE: int(self.settings.file_mb * MB),
            resource.RLIMIT_NOFILE: OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
        _drop_capabilities()
        return self.filters.load()

    def _restrict_files(self, scratch: Path) -> None:
        handled = abi.get_supported_fs(self.version)
        ruleset = landlock.create_ruleset(
            landlock.RulesetAttr(
                handled, abi.get_supported_net(self.version), abi.get_supported_scope(self.version)
            )
        )
        own = [
            (str(scratch), handled & ~_DEVICES),
            ("/proc/self", _READ),
            (os.devnull, AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE),
        ]
        for path, access in [*self.readable, *own]:
            descriptor = os.open(path, os.O_PATH)
            landlock.add_rule(ruleset, landlock.PathBeneathAttr(access, descriptor))
            os.close(descriptor)
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)


def _wanted(environment: Environment) -> list[Path]:
    prefixes = [Path(sys.prefix), Path(sys.base_prefix)]
    return [
        *map(Path, [*SYSTEM, *environment.settings.readable]),
        *(prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "share", "pyvenv.cfg")),
        *(Path(entry) for entry in sys.path if entry and not _is_a_project(Path(entry))),
        *(Path(package.__path__[0]) for package in (mlcourse, grader)),
        DATASETS,
    ]


def _is_a_project(folder: Path) -> bool:
    """An editable install can put a whole checkout on the import path."""
    return any(os.path.lexists(folder / name) for name in ("nbgrader_config.py", ".git"))


def readable_paths(wanted: Iterable[Path], private: list[Path]) -> Iterator[Path]:
    """Landlock can only allow, so a folder with something private in it gives way to its other entries."""
    for path in wanted:
        if not os.access(path, os.F_OK) or (path := path.resolve()) in private:
            continue
        if any(secret.is_relative_to(path) for secret in private):
            yield from readable_paths((entry for entry in path.iterdir() if not entry.is_symlink()), private)
        else:
            yield path


def _drop_capabilities() -> None:
    """Root keeps only its way past file modes, which it may need to read Python. Landlock still binds it."""
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    failed = _libc.capget(header, sets)
    kept = sets[0] & 1 << 1  # CAP_DAC_OVERRIDE
    if failed or _libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capabilities could not be dropped")


def _share_semaphores_without_files() -> None:
    """`multiprocessing` keeps its locks in /dev/shm, which all workers would share. Use unnamed ones."""
    import _multiprocessing
    import multiprocessing.heap
    import multiprocessing.synchronize

    module: Any = _multiprocessing
    named, pages = module.SemLock, []

    def unnamed(kind: int, value: int, most: int, *_: object) -> Any:
        pages.append(mmap.mmap(-1, mmap.PAGESIZE))
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages[-1]))
        _libc.sem_init(ctypes.c_void_p(address), 1, value)
        return named._rebuild(address, kind, most, None)

    vars(unnamed)["SEM_VALUE_MAX"] = named.SEM_VALUE_MAX
    module.SemLock = unnamed
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    multiprocessing.set_start_method("fork", force=True)
