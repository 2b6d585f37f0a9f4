from pathlib import Path
from urllib.parse import quote

import click

from grader.lab import open_lab, server_options


@click.command()
@click.argument("week", required=False)
@server_options
def formgrader(week: str | None, port: int | None, no_browser: bool) -> None:
    """Open nbgrader's Formgrader on this course, to mark WEEK's written answers."""
    from grader.course import open_course
    from grader.engine.standings import read_standings
    from grader.pages.formgrader import prepare_formgrader
    from grader.pages.outline import notebook_names

    course, page = open_course(Path.cwd()), "/formgrader/manage_assignments"
    if week:
        week = course.week(week)
        read_standings(course, week)
        names = notebook_names(course, week)
        page = quote(f"/formgrader/gradebook/{week}" + f"/{names[0]}" * (len(names) == 1))
    prepare_formgrader(course)
    open_lab(course.root, page, port, no_browser)
