"""Confine this process and its children: first files, then limits, capabilities and system calls.

Landlock guards the files or, if the environment names a user, that user's lack of rights does.
docs/confinement.md says what this guarantees.
"""

import ctypes
import os
import pwd
import resource
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import py_landlock as landlock
from py_landlock import AccessFs, abi
from py_landlock.prctl import set_no_new_privs

from grader.sandbox.child import standins, syscalls
from grader.sandbox.jobs import Environment
from grader.sandbox.readable import installed_paths, readable_paths
from grader.settings import MB
from mlcourse.files import DATASETS

OPEN_FILES = 256
_READ_FILE = AccessFs.READ_FILE | AccessFs.EXECUTE
_READ = _READ_FILE | AccessFs.READ_DIR
_DEVICES = AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV
_libc = ctypes.CDLL(None, use_errno=True)


class Confinement:
    """The rules for one assignment's workers, worked out once in the zygote."""

    def __init__(self, environment: Environment) -> None:
        self.settings, self.user = environment.settings, environment.user
        self.version = abi.ABIVersion(0) if self.user else landlock.get_abi_version()
        extra = list(readable_paths(self.settings.readable, environment.private))
        paths = {*readable_paths(installed_paths(), environment.private), *extra}
        self.rules = {str(path): _READ if path.is_dir() else _READ_FILE for path in paths}
        samples = [Path(np.__file__), Path(__file__), *map(_first_file, [DATASETS, *extra])]
        self.samples = [
            str(path.resolve()) for path in samples if os.access(path, os.R_OK) and path.is_file()
        ]
        self.filters = None if self.settings.unconfined else syscalls.Filters(self.version)
        standins.install(self.version)

    def enter(self, scratch: Path) -> int | None:
        """Give up this process's rights for good. Returns the seccomp listener, if it has one."""
        held = psutil.Process().memory_info().data
        with suppress(OSError):  # if the machine runs out of memory, the kernel ends a worker first
            os.write(descriptor := os.open("/proc/self/oom_score_adj", os.O_WRONLY), b"1000")
            os.close(descriptor)
        set_no_new_privs()
        if self.user:
            _become(self.user, scratch)
        else:
            self._restrict_files(scratch)
        memory_mb = min(2 * self.settings.memory_mb, self.settings.host_memory_mb)  # the watchdog acts first
        for kind, most in {
            resource.RLIMIT_DATA: held + int(memory_mb * MB),
            resource.RLIMIT_FSIZE: int(self.settings.file_mb * MB),
            resource.RLIMIT_NOFILE: OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (most if hard == resource.RLIM_INFINITY else min(most, hard),) * 2)
        _drop_capabilities()
        self._try_files(scratch)
        return self.filters.load() if self.filters else None

    def _restrict_files(self, scratch: Path) -> None:
        handled = abi.get_supported_fs(self.version)
        others = abi.get_supported_net(self.version), abi.get_supported_scope(self.version)
        ruleset = landlock.create_ruleset(landlock.RulesetAttr(handled, *others))
        own = {
            str(scratch): handled & ~_DEVICES,
            "/proc/self": _READ,
            os.devnull: handled & (AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.TRUNCATE),
        }
        for path, access in (self.rules | own).items():
            descriptor = os.open(path, os.O_PATH)
            landlock.add_rule(ruleset, landlock.PathBeneathAttr(access, descriptor))
            os.close(descriptor)
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)

    def _try_files(self, scratch: Path) -> None:
        """Open packages, data and the scratch folder: some file systems accept the rules, then deny all."""
        try:
            for sample in self.samples:
                os.read(descriptor := os.open(sample, os.O_RDONLY), 1)
                os.close(descriptor)
            os.close(os.open(scratch, os.O_RDONLY))
        except PermissionError as error:
            path = Path(error.filename or sample)
            if self.user:
                advice = f"Let the user {self.user} open it."
            elif path == scratch:
                advice = "Landlock does not work on its file system. Set TMPDIR to a folder on a Linux disk."
            elif any(map(path.is_relative_to, self.rules)):
                advice = (
                    "Landlock does not work on its file system, as on WSL's /mnt/c and Docker Desktop's shared "
                    "folders. Move it to a Linux disk, with the course and its .venv: in WSL under ~, "
                    "in Docker to a named volume."
                )
            else:
                advice = "A link leads there from Python's own folders. Add its folder to c.Grading.readable."
            raise PermissionError(f"a confined process cannot open {path}.\n{advice}") from None


def _first_file(path: Path) -> Path:
    """Return any file in a folder, or the path itself if it holds none."""
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return next((file for file in files if not file.is_symlink()), path)


def _become(user: str, scratch: Path) -> None:
    account = pwd.getpwnam(user)
    for path in (scratch, *scratch.rglob("*")):
        os.lchown(path, account.pw_uid, account.pw_gid)
    os.setgroups([])
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)


def _drop_capabilities() -> None:
    """Drop all but root's way past file modes, which it may need to read Python. Landlock still binds it."""
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    failed = _libc.capget(header, sets)
    kept = sets[0] & 1 << 1  # CAP_DAC_OVERRIDE
    if failed or _libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
        raise OSError(ctypes.get_errno(), "capabilities could not be dropped")
