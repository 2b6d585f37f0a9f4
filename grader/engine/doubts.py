"""Find the reasons for a person to look at a mark. Students read these too, so none quotes a hidden test."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from grader.authoring.master import Role, Slot, squeezed
from grader.engine.causes import Executed, how_it_ended, is_imported, lacks_a_name
from grader.engine.outputs import list_of
from grader.engine.watches import is_own
from grader.sandbox.jobs import EngineFailure, Environment

_READABLE = "c.Grading.readable lets students' code read more folders"
# Errors that the same code may not meet on the student's computer, and what the marker is told of each.
_OF_THIS_MACHINE = {
    r"\bImportError\b": "an import that fails here",
    r"\b(URLError|ConnectionError|gaierror)\b": "the network, which only c.Grading.unconfined allows",
    r"\bPermissionError\b|Permission denied": f"something that confinement denies: {_READABLE}",
    r"\bFileNotFoundError\b.*'/": f"a file outside the notebook's folder: {_READABLE}",
    r"'Shell' object has no attribute": "code that needs a Jupyter kernel, and grading starts none",
    r"File too large": "the limit on a file's size, which c.Grading.file_mb sets",
    r"can't start new thread|\bBlockingIOError\b": "the limit on processes, which c.Grading.processes sets",
}
_MISSING = re.compile(r"\bModuleNotFoundError\b(?:: No module named '([\w.]+)')?")
_UPWARDS = re.compile(r"(?<![\w./])(?:\./)?(?:\.\./)+[\w./-]*")


def about_lost_marks(
    notebook: Executed, environment: Environment, at: int, slot: Slot, cause: str
) -> Iterator[str]:
    """Doubts about a test that lost marks. One cause gives the same sentence for every test."""
    involved = range(at + 1) if lacks_a_name(cause) else (notebook.place(slot.answer), at)
    errors = "\n".join([cause, *(each for n in involved for each in _errors(notebook, n))])
    sources = [cell.source for cell in notebook.cells[: at + 1] if cell.kind == "code"]
    for trouble in _troubles(notebook, environment, errors, sources):
        yield f"marks were lost to {trouble}"
    if slot.answer and not slot.exercise:
        below = notebook.own_below(at)
        for name in sorted(name for name in slot.answer.functions if any(name in n.functions for n in below)):
            yield f"{name} lost marks at its test, and is written again further down"


def _errors(notebook: Executed, at: int) -> list[str]:
    error = notebook.error(at)
    return notebook.passed_over(at) + ([f"{error['ename']}: {error['evalue']}"] if error else [])


def _troubles(notebook: Executed, environment: Environment, errors: str, sources: list[str]) -> list[str]:
    """What this machine lacks or forbids. A path is also sought in the code, as `glob` fails in silence."""
    found = [
        f"the package `{module}`, which is not installed here"
        if module and (is_imported(module, notebook) or notebook.first_hidden == len(notebook.cells))
        else "a package that is not installed here"
        for module in _MISSING.findall(errors)
    ]
    paths = [path for text in [errors, *sources] if "../" in text for path in _UPWARDS.findall(text)]
    folders = filter(None, (_forbidden_folder(path, environment) for path in paths))
    found += [
        f"the folder {folder}, which confinement hides: add it to c.Grading.readable" for folder in folders
    ]
    return found + [trouble for pattern, trouble in _OF_THIS_MACHINE.items() if re.search(pattern, errors)]


def _forbidden_folder(path: str, environment: Environment) -> str:
    """The folder of a relative path that leads somewhere under nbgrader, and not in a worker."""
    target = Path(os.path.normpath(Path(environment.folder, path[:200])))
    readable = [Path(os.path.normpath(each)) for each in environment.settings.readable]
    if not environment.folder or not os.access(target, os.F_OK):
        return ""
    if any(target.is_relative_to(each) or each.is_relative_to(target) for each in readable):
        return ""
    if Path(environment.folder).is_relative_to(target):  # only dots: the code goes on to build a path
        return ""
    return os.path.relpath(target if target.is_dir() else target.parent, environment.folder)


def about_stops(notebook: Executed) -> Iterator[str]:
    """Cells that were stopped, and may not be to blame."""
    for at, cell in enumerate(notebook.cells):
        if (stop := notebook.run.stops.get(at)) and stop.doubt:
            yield f"{cell.slot.grade_id if cell.slot else f'cell {at + 1}'} {stop.cause}, but {stop.doubt}"


def about_setup(notebook: Executed, environment: Environment) -> Iterator[str]:
    """Locked cells that failed. Raises `EngineFailure` if no code of the student's had run by then."""
    untouched = True
    for at, cell in enumerate(notebook.cells):
        slot = cell.slot
        if cell.kind != "code" or at not in notebook.outputs:
            continue
        if not slot or slot.role is not Role.SETUP:
            untouched &= bool(slot and squeezed(cell.source) == squeezed(slot.handed_out))
            continue
        errors = "\n".join(_errors(notebook, at))
        troubles = _troubles(notebook, environment, errors, [cell.source]) if errors else []
        if troubles and not untouched:
            yield f"marks were lost to {troubles[0]}"
        elif troubles or at in notebook.run.stops or errors.startswith("FileNotFoundError"):
            ending = f"needs {troubles[0]}" if troubles else how_it_ended(notebook, at)
            problem = f"the locked cell {slot.grade_id} {ending}"
            if untouched:
                raise EngineFailure(problem)
            yield problem


def about_rigging(notebook: Executed, at: int, slot: Slot) -> Iterator[str]:
    """Doubts about a plain test that gave marks."""
    replies = notebook.run.replies
    for call in list_of(replies.get((at, slot.has_hidden_tests)), "replaced")[:3]:
        name = str(call).rpartition(".")[2]
        is_theirs = any(name in re.findall(r"\w+", cell.source) for cell in notebook.cells if is_own(cell))
        yield f"the notebook replaces {f'`{name}`' if is_theirs else 'a function'}, which its tests rely on"
    if at in list_of(replies.get((len(notebook.cells), False)), "tests"):
        yield "a test was passed by an answer that equals everything"
