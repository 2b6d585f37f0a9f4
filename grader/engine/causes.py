"""Say why a test lost marks, in words that a student may read: nothing here may quote a hidden test."""

import builtins
import re
from dataclasses import dataclass

from grader.authoring.master import Slot
from grader.authoring.names import Names, names_in
from grader.engine.outputs import Output, list_of
from grader.engine.watches import is_own
from grader.sandbox.jobs import Run
from grader.submissions.cells import Cell
from grader.text import encodable

NOT_ATTEMPTED = "not attempted"
_UNDEFINED = re.compile(r"name '(\w+)' is not defined")


@dataclass(frozen=True)
class Executed:
    """A notebook, and what came of running it."""

    cells: list[Cell]
    run: Run
    outputs: dict[int, list[Output]]  # by cell
    first_hidden: int  # from this cell on, the student's code has met a hidden test and may be quoting it

    def place(self, slot: Slot | None) -> int:
        return next((at for at, cell in enumerate(self.cells) if slot and cell.slot is slot), -1)

    def error(self, at: int) -> Output | None:
        return next((each for each in self.outputs.get(at, []) if "ename" in each), None)

    def passed_over(self, at: int) -> list[str]:
        """The errors of a cell's imports and magics, which did not end it. Colab's own are left out."""
        errors = list_of(self.run.replies.get((at, False)), "passed_over")
        return [encodable(str(error))[:200] for error in errors if "google" not in str(error)]

    def own_below(self, at: int) -> list[Names]:
        return [names_in(cell.source) for cell in self.cells[at:] if cell.kind == "code" and is_own(cell)]


def how_it_ended(notebook: Executed, at: int) -> str:
    """As in "stopped with ZeroDivisionError, at the line `1 / n`". Empty if the cell ran to its end."""
    if stop := notebook.run.stops.get(at):
        return stop.cause
    if not (error := notebook.error(at)):
        return ""
    cell, name, message = notebook.cells[at], error["ename"], error["evalue"]
    if at >= notebook.first_hidden:
        name = name if isinstance(getattr(builtins, name, None), type) else "an error"
        message = message if _reveals_nothing(message, notebook) else ""
    text = f"stopped with {name}: {message[:300]}".removesuffix(": ")
    found = re.search(rf'cell {at + 1}>", line (\d{{1,6}})', "\n".join(error["traceback"]))
    line = "".join(cell.source.splitlines()[int(found[1]) - 1 : int(found[1])]).strip() if found else ""
    if (
        cell.slot
        and cell.slot.has_hidden_tests
        and line not in map(str.strip, cell.slot.handed_out.splitlines())
    ):
        line = ""
    return f"{text}, at the line `{line[:200]}`" if line else text


def _reveals_nothing(message: str, notebook: Executed) -> bool:
    """Whether an error only names a variable of the student's, or a package that the notebook imports."""
    if undefined := _UNDEFINED.fullmatch(message):
        return any(undefined[1] in names.uses for names in notebook.own_below(0))
    missing = re.fullmatch(r"No module named '([\w.]+)'", message)
    return bool(missing and is_imported(missing[1], notebook))


def is_imported(module: str, notebook: Executed) -> bool:
    imported = (
        each for cell in notebook.cells if cell.kind == "code" for each in names_in(cell.source).modules
    )
    return any(f"{each}.".startswith(f"{module}.") for each in imported)


def full_cause(notebook: Executed, at: int, slot: Slot, cause: str) -> str:
    """Add what went wrong outside a test: in the answer's cell, in an import, or in the order of the cells."""
    causes = [cause]
    if ending := how_it_ended(notebook, notebook.place(slot.answer)):
        causes.append(f"the answer's cell {ending}")
    for name in dict.fromkeys(_UNDEFINED.findall(" ".join(causes))):
        if any(name in names.binds for names in notebook.own_below(at)):
            causes.append(
                f"`{name}` is defined only further down. Grading runs the cells in order from the top, "
                "as Restart Kernel and Run All Cells does: move that cell up"
            )
    if lacks_a_name(" ".join(causes)):
        failed = [error for n in range(min(at, notebook.first_hidden)) for error in notebook.passed_over(n)]
        causes += [f"earlier, {error}" for error in failed if re.match(r"Module|Import|Permission", error)][
            :2
        ]
    return "; ".join(each.removesuffix(".") for each in causes) if len(causes) > 1 else cause


def lacks_a_name(cause: str) -> bool:
    """Whether an earlier cell's failure may be behind this cause."""
    return "NameError" in cause or "not defined" in cause
