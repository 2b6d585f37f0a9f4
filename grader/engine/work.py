"""Digest the work that each mark rests on, so that a person's mark is known to be outdated when that changes.

The digest under "notebook/grade_id" is of the answer's own cell. The one under "notebook/grade_id+" is of
what else a marker may have gone by: helpers, pictures, and text in other cells.
"""

import hashlib

from grader.authoring.master import Role, squeezed
from grader.authoring.names import names_in
from grader.engine.restore import ELSEWHERE, Restored
from grader.submissions.cells import Cell


def work_digests(restored: Restored, files: dict[str, bytes]) -> dict[str, str]:
    """`files` are the student's others, of which the answers may import any Python file."""
    answers = {cell.slot: cell for cell in restored.cells if cell.slot and cell.slot.role is Role.ANSWER}
    added = [cell for cell in restored.cells if not cell.slot]
    code = [
        cell
        for cell in restored.cells
        if cell.kind == "code"
        and (cell in added or cell.slot in answers or (cell.slot and cell.slot.role is Role.GIVEN))
    ]
    modules = [data for name, data in files.items() if name.endswith(".py")]
    digests = {}
    for slot in restored.master.having(Role.ANSWER, Role.TEST, Role.FIXED):
        key = f"{restored.master.name}/{slot.grade_id}"
        if answer := answers.get(slot.answer if slot.role is Role.TEST and slot.answer else slot):
            own = [answer]
            context = _reached(answer, code) if answer.kind == "code" else [answer, *restored.strays]
        elif slot.points is not None:  # a task, or a test of no answer in particular
            own, context = added, [*answers.values(), *restored.strays]
        else:
            continue
        digests[key] = _digest(
            squeezed(" ".join(cell.source.partition(ELSEWHERE)[0].removesuffix("# ") for cell in own))
        )
        beside = [(squeezed(cell.source), cell.attachments or None) for cell in context]
        digests[f"{key}+"] = _digest(ascii((beside, modules if slot.kind == "code" else [])))
    return digests


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _reached(answer: Cell, code: list[Cell]) -> list[Cell]:
    """The answer, and the cells that define a name which it uses, directly or through others."""
    found, wanted = {answer}, set(names_in(answer.source).uses | names_in(answer.source).functions)
    while new := [cell for cell in code if cell not in found and names_in(cell.source).binds & wanted]:
        found.update(new)
        wanted.update(*(names_in(cell.source).uses for cell in new))
    return [cell for cell in code if cell in found]
