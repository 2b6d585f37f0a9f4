"""The process in which edited code runs. It has copies of the notebook's values, and may change no file."""

import faulthandler
import gc
import importlib
import json
import os
import pickle
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from mlcourse.attempt import Ending
from mlcourse.key import comparisons
from mlcourse.tutor.clues import clue, pointer, progress, repaired
from mlcourse.tutor.locate import Job
from mlcourse.tutor.search import search, wrong_ones
from mlcourse.tutor.trial import Bench
from mlcourse.verdict import Pointer

CHEAP = 2.6  # where the mistake is named already, only an edit of at most this cost is worth the wait
# Python's audit events for whatever reaches outside the process.
_FORBIDDEN = re.compile(
    r"(os|shutil|subprocess|socket|sqlite3|mmap|winreg|_winapi|signal|webbrowser|tempfile|fcntl)\.|ctypes\.call"
)
_FOR_IMPORTS = {"os.listdir", "os.scandir", "os.putenv", "os.unsetenv", "os.add_dll_directory"}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND


def _refuse_harm(event: str, args: tuple[Any, ...]) -> None:
    if event == "open" and args[2] & _WRITING or _FORBIDDEN.match(event) and event not in _FOR_IMPORTS:
        raise PermissionError(event)


def _for_finite(function: Any) -> Any:
    """LAPACK can run for ever on an infinity, which would cost the rest of the search."""
    return lambda *arrays, **options: function(
        *(np.asarray_chkfinite(each)[()] for each in arrays), **options
    )


def pointers(job: Job) -> Iterator[Pointer]:
    """Better and better pointers."""
    key, values = replace(job.key, compare=comparisons(job.folder)[job.comparison]), {}
    for name in [*job.modules, *job.values]:
        with suppress(Exception):  # it may be of a class that only the notebook has
            values[name] = (
                importlib.import_module(job.modules[name])
                if name in job.modules
                else pickle.loads(job.values[name])
            )
    bench = Bench(key, job.definitions.values(), values)
    wrong = wrong_ones(key, dict(enumerate(outcomes := bench.first_run())))
    endless = outcomes[-1].ending is Ending.ENDLESS
    alike = tuple(at not in wrong for at in range(len(outcomes))) == job.right
    if not wrong or not (alike or endless) or any(each.detail == "PermissionError" for each in outcomes):
        return  # the copy does not behave as the notebook's function does
    if not job.named and (found := clue(bench, wrong, job)):
        yield found
    whole, partial = [], []
    for repair in search(bench, wrong, job.editable, job.seconds, CHEAP if job.named else float("inf")):
        if not repair.outcomes:
            whole.append(repair)
            yield repaired(whole, job)
        elif not whole and not job.named and not endless and (gain := progress(key, wrong, repair)):
            partial.append((-gain[0], repair.cost, gain[1], repair.places))
            yield pointer(*min(partial)[2:], job)


def main() -> None:
    job: Job = pickle.load(sys.stdin.buffer)
    results = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # which leads nowhere
    faulthandler.dump_traceback_later(job.lifetime, exit=True)  # in case the kernel is gone by then
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    sys.setrecursionlimit(300)
    sys.path.append("")  # for a module of the student's own, beside the notebook
    gc.set_threshold(50_000)
    for name in ("lstsq", "pinv", "svd"):
        setattr(np.linalg, name, _for_finite(getattr(np.linalg, name)))
    sys.addaudithook(_refuse_harm)
    for found in pointers(job):
        print(json.dumps(asdict(found)), file=results, flush=True)
    os._exit(0)


if __name__ == "__main__":
    main()
