"""Restore a notebook: the student's cells in their own order, with the instructor's cells put back."""

import textwrap
from collections import defaultdict
from dataclasses import dataclass, replace

from grader.authoring.master import Master, Role, Slot, squeezed
from grader.authoring.names import names_in, new_definitions
from grader.engine.identify import identify, is_blank, stray_prose
from grader.submissions.cells import Cell

NOT_FOUND = "This answer's cell was not found in the notebook. The answer may be elsewhere in it."
ELSEWHERE = "(This answer was left blank. Elsewhere in the notebook stands this:)"
Place = tuple[float, ...]  # sorts as the cells are to stand; (n,) is the student's nth cell


@dataclass(frozen=True)
class Restored:
    master: Master
    cells: list[Cell]  # exactly one for each slot that nbgrader's tables know
    doubts: list[str]  # why a marker should look
    strays: list[Cell]  # the student's own prose outside any answer


def restore(sent: list[Cell], master: Master) -> Restored:
    cells = [replace(cell) for cell in sent]
    identify(cells, master)
    strays = stray_prose(cells)
    copies: dict[Slot | None, list[int]] = defaultdict(list)
    for at, cell in enumerate(cells):
        copies[cell.slot].append(at)
    places = _places(cells, copies, master)
    placed: list[tuple[Place, Cell]] = []
    doubts = []
    for slot in master.having(Role.ANSWER):
        if theirs := [cells[at] for at in copies[slot]]:
            _keep_one_answer(slot, theirs, [cells[at] for at in _before_its_test(slot, copies, places)])
            if slot.points is not None:
                own_code = [cell for cell in cells if cell.kind == "code" and not (cell.slot or cell.demo)]
                _fill_if_blank(
                    next(c for c in theirs if c.slot), slot, own_code if slot.kind == "code" else strays
                )
        elif slot.points is None:
            placed.append(
                (places[slot], Cell(slot.kind, slot.handed_out if not slot.functions else "", slot=slot))
            )
        else:
            text = f"# {NOT_FOUND}" if slot.kind == "code" else NOT_FOUND
            placed.append((places[slot], Cell(slot.kind, text, slot=slot)))
            doubts.append(f"the answer to {slot.grade_id} was not found")
    for slot in master.having(Role.FIXED, Role.SETUP, Role.TEST):
        placed.append((places[slot], Cell(slot.kind, slot.source, slot=slot)))
        for at in copies[slot]:
            placed += _additions(cells[at], slot, master, min((at,), places[slot]))
    own = (Role.GIVEN, Role.DEMO, Role.ANSWER)
    placed += [((at,), cell) for at, cell in enumerate(cells) if not cell.slot or cell.slot.role in own]
    # A second copy of a set-up cell runs again, as it did for the student.
    placed += [
        ((at,), Cell("code", slot.source)) for slot in master.having(Role.SETUP) for at in copies[slot][1:]
    ]
    return Restored(master, [cell for _, cell in sorted(placed, key=lambda pair: pair[0])], doubts, strays)


def _fill_if_blank(answer: Cell, slot: Slot, elsewhere: list[Cell]) -> None:
    """Copy what may be the answer into its blank cell, so that it goes to a marker and gets no automatic 0."""
    texts = [cell.source for cell in elsewhere if cell.source.strip() or cell.attachments]
    if texts and is_blank(answer, slot):
        note = "\n\n".join([ELSEWHERE, *texts])
        answer.source += "\n\n" + (textwrap.indent(note, "# ") if slot.kind == "code" else note)


def _places(cells: list[Cell], copies: dict[Slot | None, list[int]], master: Master) -> dict[Slot, Place]:
    """Where each of the instructor's cells is to stand. `copies` gives the student's cells for each."""
    places: dict[Slot, Place] = {}
    answered: set[str] = set()
    free: list[Slot] = []  # set-up cells that need no answer
    previous: Place = (-1,)
    last_of: dict[Slot | None, Place] = {}  # the last instructor's cell that follows each answer
    for slot in master.slots:
        needs_answer = slot.role is Role.TEST or (
            slot.role is Role.SETUP and answered & names_in(slot.source).uses
        )
        if needs_answer and slot.answer:
            place = _after_answer(slot, slot.answer, cells, copies, places[slot.answer])
            places[slot] = last_of[slot.answer] = max(place, (*last_of.get(slot.answer, (-1,)), slot.number))
        elif copies[slot]:
            places[slot] = (copies[slot][0],)
        elif slot.role not in (Role.GIVEN, Role.DEMO):
            places[slot] = (*previous, slot.number)
        if slot.role is Role.SETUP and not needs_answer:
            free.append(slot)
        if slot.role is Role.ANSWER and slot.kind == "code":
            answered |= names_in(slot.solution).binds
        previous = places.get(slot, previous)
    first: Place = (len(cells),)
    for slot in reversed(master.having(Role.SETUP, Role.ANSWER, Role.TEST)):
        if slot in free and places[slot] > first:
            places[slot] = (first[0] - 0.5, slot.number)
        first = min(first, places[slot]) if slot.kind == "code" else first
    return places


def _after_answer(
    slot: Slot, answer: Slot, cells: list[Cell], copies: dict[Slot | None, list[int]], start: Place
) -> Place:
    """The last copy of a test that follows its own answer, or else a place just after that answer."""
    if not copies[answer]:
        return (*start, slot.number)
    kept: int | None = None
    follows, settled = False, copies[answer][0]
    needed = set(names_in(slot.source).uses)
    for at in range(settled, max(copies[slot] + copies[answer]) + 1 if copies[slot] else len(cells)):
        cell = cells[at]
        if cell.slot is slot:
            kept = at if follows else kept
        elif cell.kind == "code" and (not cell.slot or cell.slot.role in (Role.GIVEN, Role.ANSWER)):
            names = names_in(cell.source)
            if cell.slot is answer or (not cell.slot and names.functions & answer.functions):
                follows = True
                settled = at if cell.slot is answer or _adjoins(cells, settled, at, slot) else settled
                needed |= names.uses
            elif cell.slot and cell.slot.role is Role.ANSWER:
                follows = False
            elif names.binds & answer.functions:  # the name is given to something else
                follows = follows and kept is None and any(copy > at for copy in copies[slot])
            elif follows and names.binds & needed and _adjoins(cells, settled, at, slot):
                settled = at
                needed |= names.uses
    if kept is None and copies[slot]:  # it was moved: place it as if it were missing
        return _after_answer(slot, answer, cells, defaultdict(list, {**copies, slot: []}), start)
    return (settled, slot.number) if kept is None else (kept,)


def _adjoins(cells: list[Cell], start: int, end: int, slot: Slot) -> bool:
    """Whether nothing that belongs after `slot` stands between two cells, or at the second."""
    return not any(cell.slot and cell.slot.number > slot.number for cell in cells[start : end + 1])


def _before_its_test(
    answer: Slot, copies: dict[Slot | None, list[int]], places: dict[Slot, Place]
) -> list[int]:
    tests = [place for slot, place in places.items() if slot.answer is answer and slot.role is Role.TEST]
    return [at for at in copies[answer] if not tests or (at,) <= max(tests)]


def _keep_one_answer(slot: Slot, theirs: list[Cell], tested: list[Cell]) -> None:
    """Choose the copy of an answer that counts. The others stay, as the student's own cells."""
    if slot.kind == "code":
        counts = (tested or theirs)[-1]
    else:
        written = [cell for cell in theirs if not is_blank(cell, slot)] or theirs[-1:]
        counts = written[-1]
        counts.kind, counts.source = slot.kind, "\n\n".join(dict.fromkeys(cell.source for cell in written))
    for cell in theirs:
        cell.slot = slot if cell is counts else None


def _additions(cell: Cell, slot: Slot, master: Master, before: Place) -> list[tuple[Place, Cell]]:
    """The imports and helpers that were typed into a locked cell, as a new cell. Some editors ignore locks."""
    if slot.kind != "code" or squeezed(cell.source) == squeezed(slot.handed_out):
        return []
    added = new_definitions(cell.source, master.provided)
    place = (*before, 0) if slot.role is Role.SETUP else (before[0] - 0.25,)
    return [(place, Cell("code", added))] if added else []
