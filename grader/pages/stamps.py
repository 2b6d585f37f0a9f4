"""Tell cheaply whether a page is still up to date."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from grader.engine.standings import Standing


def stamp(*made_from: object, files: Iterable[Path]) -> str:
    """Changes with the values, with any of the files, and with the code and templates that draw pages."""
    return hashlib.sha256(ascii((made_from, _states(files), _drawing())).encode()).hexdigest()[:16]


def shown(standing: Standing) -> tuple[object, ...]:
    """What a page may show of a standing."""
    late = (standing.days_late, standing.penalty, standing.receipt and standing.receipt.late)
    return (standing.label, standing.status, standing.record, standing.causes, standing.tests, late)


def _states(files: Iterable[Path]) -> list[tuple[int, int] | None]:
    return [
        (about.st_mtime_ns, about.st_size) if file.is_file() and (about := file.stat()) else None
        for file in files
    ]


@cache
def _drawing() -> str:
    here = Path(__file__).parent
    return str(_states(sorted([*here.glob("*.py"), *here.glob("templates/*")])))
