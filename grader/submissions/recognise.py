"""Tell by its content which of a week's notebooks a file is."""

import json
from dataclasses import dataclass

from grader.course import Course

ENOUGH = 0.25  # of a notebook's own lines. Other weeks share only a few imports.


@dataclass(frozen=True)
class Likeness:
    notebook: str  # its file name
    added: int  # lines that were not handed out


def lines_of(data: bytes) -> frozenset[str]:
    """A notebook's lines. Any other file has none."""
    if not data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        return frozenset()
    try:
        sources = ["".join(cell["source"]) for cell in json.loads(data)["cells"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return frozenset()
    return frozenset(line.strip() for source in sources for line in source.splitlines())


class Handouts:
    """The lines of this week's notebooks, and of the other weeks', which may share their boilerplate."""

    def __init__(self, course: Course, week: str) -> None:
        def of(week: str) -> dict[str, frozenset[str]]:
            files = sorted(course.release(week).glob("*.ipynb")) or sorted(
                course.source(week).glob("*.ipynb")
            )
            return {file.name: lines_of(file.read_bytes()) for file in files}

        self._own = of(week)
        self._others = [lines for other in course.weeks() if other != week for lines in of(other).values()]

    def __len__(self) -> int:
        return len(self._own)

    def recognise(self, data: bytes) -> Likeness | None:
        if not (lines := lines_of(data)) or not self._own:
            return None

        def share(handout: frozenset[str]) -> float:
            common = len(lines & handout)
            return common / (len(lines) + len(handout) - common)

        name, best = max(self._own.items(), key=lambda item: share(item[1]))
        if len(lines & best) < ENOUGH * len(best) or max(map(share, self._others), default=0) > share(best):
            return None
        return Likeness(name, len(lines - best))
