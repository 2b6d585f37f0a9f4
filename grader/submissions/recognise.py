"""Tell by its content which of a week's notebooks a student's notebook is, and which copy counts."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from grader.authoring.master import Master, Role
from grader.authoring.names import names_in
from grader.authoring.notebooks import fingerprint
from grader.course import Course
from grader.submissions.cells import Sent, Unreadable, read_notebook

ENOUGH = 0.25  # of a notebook's own lines. Other weeks share only a few imports.
_DRAFT = re.compile(r"copy|draft|backup|\bold\b", re.IGNORECASE)


@dataclass(frozen=True)
class Handouts:
    """This week's notebooks, and what every week handed out, since weeks may share their boilerplate."""

    masters: tuple[Master, ...]
    ours: list[frozenset[str]]  # the lines of this week's notebooks as they were released
    others: list[tuple[str, frozenset[str]]]  # the same of the other weeks, each with its name

    def recognise(self, name: str, sent: Sent) -> Master | str:
        """The notebook of this week that `sent` is a copy of, or else what it is, in words."""
        best = max(
            (master for master in self.masters if _resembles(sent, master)),
            key=lambda master: _likeness(sent, master.lines) + 0.25 * (name == f"{master.name}.ipynb"),
            default=None,
        )
        week, rival = max(self.others, key=lambda pair: _likeness(sent, pair[1]), default=("", frozenset()))
        if not rival or len(sent.lines & rival) < ENOUGH * len(rival):
            named = sent.about.get("week")  # it may be a week that this course folder does not hold
            is_other = isinstance(named, str) and named not in {master.name for master in self.masters}
            return best or (f"the notebook of {named!s:.60}" if is_other else "some other notebook")
        ours = max(_likeness(sent, lines) for lines in [best.lines, *self.ours]) if best else 0
        if best and (ours >= _likeness(sent, rival) or _answers(sent, best, rival)):
            return best
        return f"the notebook of {week}"


def read_handouts(course: Course, week: str, masters: tuple[Master, ...]) -> Handouts:
    def lines_of(files: Iterable[Path]) -> Iterator[frozenset[str]]:
        for file in files:
            with suppress(Unreadable):
                yield read_notebook(file.read_bytes()).lines

    others = [
        (other, lines)
        for other in course.weeks()
        if other != week
        for lines in lines_of(
            [*course.release(other).glob("*.ipynb")] or course.source(other).glob("*.ipynb")
        )
    ]
    return Handouts(masters, [*lines_of(course.release(week).glob("*.ipynb"))], others)


def choose_copy(master: Master, copies: Mapping[str, Sent]) -> tuple[str, list[str]]:
    """The name of the copy that counts, and of the others that hold work which it lacks.

    A copy with work in it wins, then the right name, then a name that is no draft's, then the most work.
    """
    work = {
        name: frozenset() if _untouched(sent) else sent.lines - master.lines for name, sent in copies.items()
    }

    def rank(name: str) -> tuple[bool, int, bool, int]:
        right_name = (name == f"{master.name}.ipynb") + f"/{name}".endswith(f"/{master.name}.ipynb")
        return bool(work[name]), right_name, not _DRAFT.search(name), len(work[name])

    best = max(sorted(copies), key=rank)
    return best, [name for name in sorted(copies) if work[name] - work[best]]


def _untouched(sent: Sent) -> bool:
    """Whether it is blank as it was handed out, though the lesson may have been reworded since."""
    known = sent.about.get("fingerprints")  # of the solved notebook, then of the blank one
    return isinstance(known, list) and known[-1:] == [fingerprint(NotebookNode(cells=sent.cells))]


def _likeness(sent: Sent, lines: frozenset[str]) -> float:
    common = len(sent.lines & lines)
    return common / (len(sent.lines) + len(lines) - common or 1)


def _defined(sent: Sent) -> set[str]:
    return {name for cell in sent.cells if cell.kind == "code" for name in names_in(cell.source).functions}


def _answers(sent: Sent, master: Master, rival: frozenset[str]) -> bool:
    """Whether it defines half of this notebook's functions, counting none that the rival mentions."""
    own = master.functions & _defined(sent) - set(re.findall(r"\w+", " ".join(rival)))
    return 2 * len(own) >= len(master.functions) > 0


def _resembles(sent: Sent, master: Master) -> bool:
    """Whether it could be this notebook. Weeks share boilerplate and ids such as "q1", so functions count most."""
    code = "\n".join(cell.source for cell in sent.cells if cell.kind == "code")
    given = "\n".join(slot.handed_out for slot in master.slots if slot.kind == "code")
    named = re.compile(rf"\b({'|'.join(master.functions)})\b")
    if master.functions and not named.search(code) and (named.search(given) or _defined(sent)):
        return master.lines <= sent.lines
    if len(sent.lines & master.lines) >= ENOUGH * len(master.lines):
        return True
    ids = {cell.grade_id for cell in sent.cells} - {""}
    if not master.functions:
        return bool(ids) and ids <= master.by_grade_id.keys()
    own_ids = {slot.grade_id for slot in master.having(Role.ANSWER)}
    enough = len(master.functions) / 2 if ids - master.by_grade_id.keys() else 1
    return len(master.functions & _defined(sent)) >= enough or own_ids <= ids
