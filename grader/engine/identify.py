"""Find the cell of the instructor's notebook that each of a student's cells stands for."""

import re

from grader.authoring.master import Master, Role, Slot, squeezed
from grader.authoring.names import names_in
from grader.submissions.cells import Cell

_LESSON_TEXT = re.compile(r"text-\d+")  # the id of a lesson's prose
_SENTENCE = re.compile(r"\b(?:[^\W\d]{1,30},? ){7}[^\W\d]")


def identify(cells: list[Cell], master: Master) -> None:
    """Set each cell's `slot`: by its metadata, by its text, by what it defines, or by where it stands."""
    reached = -1
    for cell in cells:
        cell.slot = _by_metadata_or_text(cell, master, reached)
        if slot := cell.slot:
            reached = slot.number
            cell.kind = slot.kind if slot.role not in (Role.GIVEN, Role.DEMO) else cell.kind
            cell.demo = slot.role is Role.DEMO
    answers = master.having(Role.ANSWER)
    for find in (_by_definition, _by_position, _by_variable):
        for slot in answers:
            copies = [cell for cell in cells if cell.slot is slot]
            if all(is_blank(cell, slot) for cell in copies):
                _adopt(find(cells, slot, master), copies, slot)


def is_blank(cell: Cell, slot: Slot) -> bool:
    return not cell.attachments and squeezed(cell.source) in ("", squeezed(slot.handed_out))


def stray_prose(cells: list[Cell]) -> list[Cell]:
    """What a student has written outside the answers' cells, bar a few words at the top, such as a name."""
    found, at_top = [], True
    for cell in cells:
        if slot := cell.slot:
            given, text, at_top = squeezed(slot.handed_out), squeezed(cell.source), False
            if slot.kind != "code" and slot.role is not Role.ANSWER and given and given in text != given:
                found.append(Cell("markdown", text.replace(given, "", 1).strip()))
        elif cell.demo or cell.grade_id or _LESSON_TEXT.fullmatch(cell.id):
            at_top = False  # the instructor's, from another edition of the week
        elif cell.kind == "code":
            is_prose = _is_comment(cell) or (
                _SENTENCE.search(cell.source) and not names_in(cell.source).functions
            )
            found += [cell] * bool(is_prose and cell.source.strip())
        elif cell.attachments or len(cell.source.split()) > (15 if at_top else 0):
            found.append(cell)
    return found


def _by_metadata_or_text(cell: Cell, master: Master, reached: int) -> Slot | None:
    if cell.grade_id:
        return master.by_grade_id.get(cell.grade_id)
    by_id = master.by_id.get(cell.id)
    if by_id and by_id.role is not Role.GIVEN:
        return by_id
    same_text = [slot for slot in master.by_text.get(squeezed(cell.source), []) if slot.kind == cell.kind]
    return next((slot for slot in same_text if slot.number > reached), same_text[-1] if same_text else by_id)


def _adopt(found: list[Cell], blanks: list[Cell], slot: Slot) -> None:
    """Make the cells that were found the answer. Its stub must then not run, or it would undo them."""
    worked = [cell for cell in found if not is_blank(cell, slot)]
    for cell in worked or ([] if blanks else found):
        cell.slot, cell.demo = slot, False
    if worked and slot.kind == "code":
        for stub in [*blanks, *(cell for cell in found if cell not in worked)]:
            stub.slot, stub.kind = None, "raw"


def _by_definition(cells: list[Cell], slot: Slot, master: Master) -> list[Cell]:
    return [
        cell
        for cell in cells
        if cell.kind == "code"
        and (not cell.slot or cell.slot.role in (Role.GIVEN, Role.DEMO))
        and not (cell.slot and squeezed(cell.source) == squeezed(cell.slot.handed_out))
        and any(name in cell.source for name in slot.functions)
        and slot.functions & names_in(cell.source).functions
    ]


def _by_position(cells: list[Cell], slot: Slot, master: Master) -> list[Cell]:
    """The unknown cells just below the answer's own cell or, failing that, just below its question."""
    if slot.functions:
        return []
    known = [(at, cell.slot.number) for at, cell in enumerate(cells) if cell.slot]
    start = next((at for at, number in reversed(known) if number == slot.number - 1), None)
    start = next((at for at, number in known if number == slot.number), None) if start is None else start
    if start is None:
        end = next((at for at, number in known if number == slot.number + 1), 0)
        start = max((at for at, _ in known if at < end), default=-1)
    else:
        end = next((at for at, number in known if at > start and number != slot.number), len(cells))
    between = [cell for cell in cells[start + 1 : end] if not cell.slot and cell.source.strip()]
    if slot.kind != "code":
        prose = [cell for cell in between if cell.kind != "code" or not names_in(cell.source).binds]
        written = [cell for cell in prose if cell.kind != "code"] or [c for c in prose if _is_comment(c)]
        return written or _typed_into_question(cells[start : start + 1], slot, master)
    wanted = names_in(slot.solution).binds - names_in(slot.handed_out).uses
    code = [cell for cell in between if cell.kind == "code"]
    has_own_cell = any(number == slot.number for _, number in known)
    return [cell for cell in code if wanted & names_in(cell.source).binds] or (
        [] if has_own_cell else code[:1]
    )


def _by_variable(cells: list[Cell], slot: Slot, master: Master) -> list[Cell]:
    """If an answer has no cell at all: the first unknown cell that sets a variable which only it sets."""
    if slot.kind != "code" or slot.functions or any(cell.slot is slot for cell in cells):
        return []
    others = [
        names_in(each.solution).binds for each in master.slots if each is not slot and each.kind == "code"
    ]
    wanted = names_in(slot.solution).binds.difference(*others)
    return [
        cell
        for cell in cells
        if not cell.slot and cell.kind == "code" and wanted & names_in(cell.source).binds
    ][:1]


def _is_comment(cell: Cell) -> bool:
    return all(line.lstrip().startswith("#") for line in cell.source.splitlines() if line.strip())


def _typed_into_question(above: list[Cell], slot: Slot, master: Master) -> list[Cell]:
    question = squeezed(master.slots[slot.number - 1].handed_out)
    return [
        cell
        for cell in above
        if cell.slot and cell.slot.role is Role.GIVEN and cell.kind == "markdown"
        if (text := squeezed(cell.source)) != question and text.startswith(question)
    ]
