"""Sort one student's files into the week's notebooks and the rest. Intake and grading both do it here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader.submissions.cells import Sent, Unreadable, is_notebook, read_notebook
from grader.submissions.folders import LEFT_OUT, Allowance
from grader.submissions.formats import TIMESTAMP
from grader.submissions.recognise import Handouts, choose_copy
from grader.text import listed


@dataclass
class Submission:
    notebooks: dict[str, Sent] = field(default_factory=dict)  # by the instructor's name for each
    chosen: dict[str, str] = field(default_factory=dict)  # the student's name for each
    files: dict[str, bytes] = field(default_factory=dict)  # those that are not notebooks
    foreign: list[str] = field(default_factory=list)  # what each notebook is that is not this week's
    doubts: list[str] = field(default_factory=list)  # why a marker should look at it
    refusal: str = ""  # why it cannot be graded


def sort_files(files: Mapping[str, bytes], handouts: Handouts, left_out: list[str]) -> Submission:
    """`left_out` says what else the student sent, and why it is not among the files."""
    found, broken = Submission(), list(left_out)
    copies: dict[str, dict[str, Sent]] = {master.name: {} for master in handouts.masters}
    for name, data in files.items():
        if not is_notebook(name, data):
            found.files[name] = data
            continue
        try:
            sent = read_notebook(data)
        except Unreadable as error:
            broken.append(f"{name} {error}")
            continue
        if isinstance(what := handouts.recognise(name, sent), str):
            found.foreign.append(f"{name} is {what}")
        else:
            copies[what.name][name] = sent
    for master in handouts.masters:
        if theirs := copies[master.name]:
            best, others = choose_copy(master, theirs)
            found.notebooks[master.name], found.chosen[master.name] = theirs[best], best
            if others:
                found.doubts.append(
                    f"{master.name}.ipynb was sent with other work in it too, as {listed(others)}"
                )
        elif len(broken) > len(left_out) or not any(copies.values()):
            names = listed([name for name in found.files if name != TIMESTAMP])
            otherwise = f"it holds no notebook, only {names}" if names else "it holds no file"
            found.refusal = "; ".join(broken or found.foreign) or otherwise
        else:
            found.doubts += [f"{master.name}.ipynb was not handed in", *found.foreign]
    found.doubts += broken
    return found


def read_submission(paths: Mapping[str, Path], handouts: Handouts) -> Submission:
    """Sort the files of a folder in submitted/."""
    allowance = Allowance()
    kept = allowance.admit({name: path.stat().st_size for name, path in paths.items()})
    files = {name: paths[name].read_bytes() for name in kept}
    noted = files.pop(LEFT_OUT, b"").decode(errors="replace").splitlines()
    return sort_files(files, handouts, [*filter(None, noted), *allowance.left_out])
