"""What `mlcourse grade` shows: a progress bar, who moved, and who needs attention."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from grader.engine.freshness import NEVER_RUN
from grader.engine.pipeline import Report
from grader.engine.standings import Standings
from grader.gradebook.record import Move
from grader.gradebook.results import Status
from grader.text import printable


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    console = Console(stderr=True)
    columns = ("Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    options = {"transient": True, "auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
    with Progress(*columns, console=console, disable=not console.is_terminal, **options) as bar:  # type: ignore[arg-type]
        task = bar.add_task("", visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True, refresh=True)


def show_changes(report: Report) -> None:
    for notice in report.notices:
        print(printable(notice))
    moves = sorted(report.moves, key=lambda move: ((move.after or 0) - (move.before or 0), move.student))
    _table("Marks that moved", ("Student", "Before", "Now", "Change", "In"), [_move(move) for move in moves])


def show_summary(standings: Standings, report: Report) -> None:
    sent = [each for each in standings.submitted if each.causes != (NEVER_RUN,)]
    failed, flagged = (
        [each for each in sent if each.status is status]
        for status in (Status.NOT_GRADED, Status.NEEDS_REVIEW)
    )
    attention = [(each.student, each.status, "; ".join(each.causes)) for each in failed + flagged]
    _table("Needs attention", ("Student", "Status", "Cause"), attention)
    kept, awaiting = len(sent) - len(report.graded), sum(each.status is Status.AWAITING for each in sent)
    print(
        f"{standings.week}: {len(sent) - len(attention)} graded, {len(flagged)} to review, {len(failed)} not graded."
        + f" {kept} were not run again." * (kept > 0)
        + f" {awaiting} await manual marks." * (awaiting > 0)
    )


def _move(move: Move) -> tuple[str, ...]:
    before, after = (
        Status.NOT_GRADED.value if each is None else f"{each:g}" for each in (move.before, move.after)
    )
    if move.before is None or move.after is None:
        return move.student, before, after, "", ""
    return move.student, before, after, f"{move.after - move.before:+g}", ", ".join(move.cells)


def _table(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if not rows:
        return
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(text)) for text in row))
    console = Console()
    Console(width=None if console.is_terminal else 240).print(table)
