"""Find the answers that were added to a week after it was handed out, which must cost nobody a point."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from grader.authoring.lesson import has_lesson
from grader.authoring.master import Master, Role, Slot, squeezed
from grader.course import Course
from grader.gradebook.marks import Book
from grader.submissions.cells import Sent, read_notebook
from grader.submissions.folders import spread, submitted_files
from grader.submissions.recognise import Handouts
from grader.submissions.submission import read_submission

SAMPLE = 30  # submissions


def added_later(
    course: Course, week: str, handouts: Handouts, book: Book, folders: Iterable[Path]
) -> dict[str, set[str]]:
    """The grade_ids of those answers, by notebook.

    A week's first marks settle which answers count: all but those that a tenth of the class never had.
    After that a new answer counts only if it takes the place of another and everyone has it.
    """
    settled = {cell for record in book.records.values() for cell in record.marks}
    unsettled = {master.name: _unsettled(master, settled) for master in handouts.masters}
    if not any(unsettled.values()):
        return {}
    sample = [
        read_submission(submitted_files(course, folder), handouts) for folder in spread([*folders], SAMPLE)
    ]
    added = {}
    for master in handouts.masters:
        copies = [each.notebooks[master.name] for each in sample if master.name in each.notebooks]
        if not settled:
            release = course.release(week) / f"{master.name}.ipynb"
            plain = release.is_file() and not has_lesson(course.source(week))
            handed_out = read_notebook(release.read_bytes()) if plain else None
            late = [slot for slot in unsettled[master.name] if _never_had(copies, handed_out, master, slot)]
        else:
            renamed = any(name == master.name and key not in master.by_grade_id for name, key in settled)
            late = [
                s
                for s in unsettled[master.name]
                if not renamed or any(predates(c, master, s) for c in copies)
            ]
        added[master.name] = {slot.grade_id for slot in late}
    return {name: ids for name, ids in added.items() if ids}


def predates(sent: Sent, master: Master, answer: Slot) -> bool:
    """Whether this notebook was handed out without the answer: by its own list, or else by all appearances."""
    listed = _listed_answers(sent)
    return answer.grade_id not in listed if listed else not _has_trace(sent, master, answer)


def _unsettled(master: Master, settled: set[tuple[str, str]]) -> list[Slot]:
    """The answers that have points, and for which nobody has a mark yet."""
    found = []
    for answer in master.having(Role.ANSWER):
        cells = {
            (master.name, s.grade_id) for s in (answer, *master.tests_of(answer)) if s.points is not None
        }
        found += [answer] * bool(cells and not cells & settled)
    return found


def _never_had(copies: list[Sent], handed_out: Sent | None, master: Master, answer: Slot) -> bool:
    if listing := [sent for sent in copies if _listed_answers(sent)]:
        return 10 * sum(predates(sent, master, answer) for sent in listing) >= len(listing)
    # Without a list, one or two students may merely have deleted it. A third, or the handout, confirms it.
    witnesses = len(copies) >= 3 or (handed_out and predates(handed_out, master, answer))
    return bool(witnesses or any(sent.about.get("fingerprints") for sent in copies)) and not any(
        _has_trace(sent, master, answer) for sent in copies
    )


def _listed_answers(sent: Sent) -> list[str]:
    """The answers that `build` listed in the notebook. Format 1 listed none, so its weeks are looked up."""
    listed = sent.about.get("answers")
    return listed if isinstance(listed, list) else _format_1().get(str(sent.about.get("fingerprints")), [])


@cache
def _format_1() -> dict[str, list[str]]:
    editions = json.loads(Path(__file__).with_name("format_1_editions.json").read_bytes())
    return {str(each["fingerprints"]): each["answers"].split() for each in editions}


def _has_trace(sent: Sent, master: Master, answer: Slot) -> bool:
    """Whether the notebook has the answer's cell, its question, a test of it, or its function's name."""
    related = [answer, *master.tests_of(answer)]
    ids = {slot.grade_id for slot in related}
    question = master.slots[answer.number - 1 : answer.number]
    texts = {
        squeezed(slot.handed_out)
        for slot in related[1:] + [s for s in question if s.role in (Role.GIVEN, Role.FIXED)]
    }
    return any(
        cell.grade_id in ids
        or cell.id in ids
        or squeezed(cell.source) in texts - {""}
        or any(f"def {name}(" in cell.source for name in answer.functions)
        for cell in sent.cells
    )
