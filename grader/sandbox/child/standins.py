"""Stand in for library calls that honest code makes and that confinement would break."""

import _multiprocessing
import ctypes
import errno
import mmap
import multiprocessing.heap
import multiprocessing.synchronize
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

_libc, _rename, _SemLock = ctypes.CDLL(None), os.rename, _multiprocessing.SemLock
_pages: list[mmap.mmap] = []


def install(landlock_version: int) -> None:
    vars(_unnamed_semaphore)["SEM_VALUE_MAX"] = _SemLock.SEM_VALUE_MAX
    vars(_multiprocessing)["SemLock"] = _unnamed_semaphore
    multiprocessing.heap.Arena._dir_candidates = []  # type: ignore[attr-defined]
    multiprocessing.set_start_method("fork", force=True)
    if landlock_version in (1, 2):
        vars(os)["truncate"] = _truncate
    if landlock_version == 1:
        vars(os).update(rename=_move, replace=_move)


def _unnamed_semaphore(kind: int, value: int, most: int, *_: object) -> Any:
    """Make a lock for `multiprocessing` in memory. Its own are in /dev/shm, which workers would share."""
    _pages.append(mmap.mmap(-1, mmap.PAGESIZE))
    address = ctypes.addressof(ctypes.c_char.from_buffer(_pages[-1]))
    _libc.sem_init(ctypes.c_void_p(address), 1, value)
    return _SemLock._rebuild(address, kind, most, None)


def _truncate(path: Any, length: int) -> None:
    """Truncate by opening the file for writing, which every version of Landlock checks."""
    with open(path, "r+b", closefd=not isinstance(path, int)) as file:  # noqa: PTH123
        file.truncate(length)


def _move(src: Any, dst: Any, **folders: Any) -> None:
    """Rename, or else copy and delete: version 1 of Landlock lets no file change its folder."""
    try:
        _rename(src, dst, **folders)
    except OSError as error:
        if error.errno != errno.EXDEV or folders:
            raise
        source, target = Path(os.fsdecode(src)), Path(os.fsdecode(dst))
        copy = tempfile.mktemp(dir=target.parent)
        if source.is_dir() and not source.is_symlink():
            _rename(shutil.copytree(source, copy, symlinks=True), target)
            shutil.rmtree(source)
        else:
            _rename(shutil.copy(source, copy, follow_symlinks=False), target)
            source.unlink()
