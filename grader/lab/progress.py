"""Each week's progress, read from a student's saved notebooks, for the welcome page's list of weeks."""

import re
from html import escape
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat import NotebookNode

from grader.authoring.notebooks import was_edited
from mlcourse.tutor.written import written_answers

_WEEK_LINK = re.compile(r"^- \[.*\]\(([^/()]+/[^/()]+\.ipynb)\)", re.MULTILINE)
_ADDED = re.compile(r'<span class="mlcourse-progress">.*?</span>|<p class="mlcourse-progress">.*?</p>\n\n')
_NOTE = (
    '<p class="mlcourse-progress">This is what your saved notebooks held when this page was opened. '
    "To update it, choose <em>File → Reload Notebook from Disk</em>.</p>\n\n"
)
_NOT_STARTED = "Not started."
_TALLY = re.compile(r"^(\d+) of this week's \d+ exercises pass", re.MULTILINE)


def with_progress(page: str, folder: Path) -> str:
    """The page, with a remark after each link to a week's notebook in `folder`."""

    def remarked(link: re.Match[str]) -> str:
        linked = folder / link[1]
        remarks = [progress(linked)]
        for copy in sorted(set(linked.parent.glob("*.ipynb")) - {linked}):
            if (remark := progress(copy)) not in ("", _NOT_STARTED):
                address = quote(copy.relative_to(folder).as_posix())
                remarks.append(f'<a href="{address}">{escape(copy.name)}</a>: {remark}')
        text = "".join(f"<br>{remark}" for remark in remarks if remark)
        return f'{link[0]}<span class="mlcourse-progress">{text}</span>' if text else link[0]

    page = _WEEK_LINK.sub(remarked, without_progress(page))
    return _WEEK_LINK.sub(lambda link: _NOTE + link[0], page, count=1)


def without_progress(page: str) -> str:
    return _ADDED.sub("", page)


def progress(file: Path) -> str:
    """How far a saved notebook has got, in a line. Empty if it has no exercises."""
    try:
        notebook = nbformat.read(file, as_version=4)
        checks = [cell for cell in notebook.cells if _grade_id(cell).startswith("test_")]
        total, passing = len(set(map(_grade_id, checks))), _passing(notebook.cells, checks)
        week = notebook.metadata.get("mlcourse", {}).get("week", "")
        written = written_answers(week, file.parent, {"__session__": file.name}) or []
        empty, edited = written.count(False), was_edited(notebook)
    except Exception:  # however one notebook is damaged, the page must open
        return "This notebook cannot be read." if file.exists() else ""
    if not total:
        return ""
    if not edited and not passing:
        return _NOT_STARTED
    tick = "✓ " * (passing == total and not empty)
    rest = f" {empty} written {'answer is' if empty == 1 else 'answers are'} still empty." * bool(empty)
    return f"{tick}{passing} of {total} exercises pass.{rest}"


def _passing(cells: list[NotebookNode], checks: list[NotebookNode]) -> int:
    """By each exercise's own check, or by the week's summary if that ran later and found more."""
    passed = {
        name
        for cell in checks
        if f"✓ {(name := _grade_id(cell).removeprefix('test_'))} passes" in _shown(cell)
    }
    last = max((cell.get("execution_count") or 0 for cell in checks), default=0)
    later = [cell for cell in cells if (cell.get("execution_count") or 0) > last]
    summaries = [_shown(cell) for cell in later if "check.progress()" in cell.source]
    return max([len(passed), *map(int, _TALLY.findall("\n".join(summaries)))])


def _grade_id(cell: NotebookNode) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id", ""))


def _shown(cell: NotebookNode) -> str:
    return "\n".join(output.get("data", {}).get("text/plain", "") for output in cell.get("outputs", []))
