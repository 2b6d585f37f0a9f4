"""What `mlcourse grade` shows: a progress bar, who moved, and who needs attention."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from grader.course import Course
from grader.engine.pipeline import Report
from grader.gradebook.database import Database
from grader.gradebook.record import Move, read_recorded
from grader.gradebook.results import Status, read_results
from grader.text import printable


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    console = Console(stderr=True)
    columns = ("Grading", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    options = {"transient": True, "auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
    with Progress(*columns, console=console, disable=not console.is_terminal, **options) as bar:  # type: ignore[arg-type]
        task = bar.add_task("", visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True, refresh=True)


def show_summary(course: Course, week: str, report: Report) -> None:
    results, recorded = read_results(course, week), read_recorded(Database(course), week)
    states = {
        student: Status.GRADED
        if result.status is Status.NEEDS_REVIEW and not recorded[student].flagged
        else result.status
        for student in report.students
        if student in recorded and (result := results[student])
    }
    for notice in report.notices:
        print(printable(notice))
    moves = sorted(report.moves, key=lambda move: ((move.after or 0) - (move.before or 0), move.student))
    _table("Marks that moved", ("Student", "Before", "Now", "Change", "In"), [_move(move) for move in moves])
    attention = [
        (s, state.value, "; ".join(results[s].causes))
        for s, state in states.items()
        if state is not Status.GRADED
    ]
    _table(
        "Needs attention",
        ("Student", "State", "Cause"),
        sorted(attention, key=lambda row: row[1], reverse=True),
    )
    counts = Counter(states.values())
    kept = len(states) - len(report.graded)
    print(
        f"{week}: {counts[Status.GRADED]} graded, {counts[Status.NEEDS_REVIEW]} to review, "
        f"{counts[Status.NOT_GRADED]} not graded." + f" {kept} were not run again." * (kept > 0)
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
