"""Find the reasons for a person to look at a mark. Students read these too, so none quotes a hidden test."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grader.authoring.master import Role, Slot, squeezed
from grader.engine.causes import Executed, how_it_ended, is_imported, lacks_a_name
from grader.engine.outputs import list_of
from grader.engine.watches import is_own
from grader.sandbox.jobs import EngineFailure, Environment

_READABLE = "c.Grading.readable lets students' code read more folders"
# Errors that the same code may not meet on the student's computer, and what the marker is told of each.
_OF_THIS_MACHINE = {
    r"\bImportError\b(?!: Missing optional|: `Import)": "an ImportError, perhaps from another version of a package",
    r"\b(URLError|ConnectionError|gaierror)\b": "the network, which only c.Grading.unconfined allows",
    r"\bPermissionError\b|Permission denied": f"something that confinement denies: {_READABLE}",
    r"\bFileNotFoundError\b.*'/": f"a file outside the notebook's folder: {_READABLE}",
    r"'Shell' object has no attribute": "code that needs a Jupyter kernel, and grading starts none",
    r"File too large": "the limit on a file's size, which c.Grading.file_mb sets",
    r"can't start new thread|\bBlockingIOError\b": "the limit on processes, which c.Grading.processes sets",
}
# The second line has the two ways in which pandas says it.
_MISSING = re.compile(
    r"ModuleNotFoundError\b(?:: No module named '([\w.]+)')?"
    r"|ImportError: (?:Missing optional dependency '|`Import )([\w.-]+)"
)
_UPWARDS = re.compile(r"(?<![\w./])(?:\./)?(?:\.\./)+[\w./-]*")


def about_lost_marks(
    notebook: Executed, environment: Environment, at: int, slot: Slot, cause: str
) -> Iterator[str]:
    """Doubts about a test that lost marks. One cause gives the same sentence for every test."""
    involved = range(at + 1) if lacks_a_name(cause) else (notebook.place(slot.answer), at)
    sources = [cell.source for cell in notebook.cells[: at + 1] if cell.kind == "code"]
    for trouble in _troubles(notebook, environment, involved, sources, cause):
        yield f"marks were lost to {trouble}"
    if slot.answer and not slot.exercise:
        below = notebook.own_below(at)
        for name in sorted(name for name in slot.answer.functions if any(name in n.functions for n in below)):
            yield f"{name} lost marks at its test, and is written again further down"


def _errors(notebook: Executed, places: Iterable[int]) -> str:
    """The errors of these cells, one on each line."""
    lines = []
    for at in places:
        lines += notebook.passed_over(at)
        lines += [f"{error['ename']}: {error['evalue']}"] if (error := notebook.error(at)) else []
    return "\n".join(lines)


def _troubles(
    notebook: Executed, environment: Environment, places: Sequence[int], sources: list[str], cause: str = ""
) -> list[str]:
    """What this machine lacks or forbids. A path is also sought in the code, as `glob` fails in silence."""
    errors = f"{cause}\n{_errors(notebook, places)}"
    quotable = cause + _errors(notebook, (at for at in places if at < notebook.first_hidden))
    found = [
        f"the package `{module}`, which is not installed here"
        if module and (module in re.findall(r"[\w.-]+", quotable) or is_imported(module, notebook))
        else "a package that is not installed here"
        for module in map("".join, _MISSING.findall(errors))
    ]
    paths = [path for text in [errors, *sources] if "../" in text for path in _UPWARDS.findall(text)]
    folders = filter(None, (_forbidden_folder(path, environment) for path in paths))
    found += [
        f"the folder {folder}, which confinement hides: c.Grading.readable can allow it" for folder in folders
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
        errors = _errors(notebook, [at])
        troubles = _troubles(notebook, environment, [at], [cell.source]) if errors else []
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
