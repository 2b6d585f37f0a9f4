import os
import shlex
import shutil
import sys
from pathlib import Path

import click


@click.command()
@click.argument("week", required=False)
@click.option("--students", type=click.IntRange(1, 5000), default=30, show_default=True)
@click.option(
    "--into",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new folder. By default it is sample-WEEK.",
)
def sample(week: str | None, students: int, into: Path | None) -> None:
    """Generate a class for WEEK, or for the first week, in a separate copy of the course."""
    from grader.authoring.build import lesson_weeks
    from grader.course import open_course
    from grader.sample import DOWNLOAD, ROSTER, make_sample

    course = open_course(Path.cwd())
    week = course.week(week or [*lesson_weeks(course), *course.weeks(), ""][0])
    into = into or Path(f"sample-{week}")
    make_sample(course, week, into, students)
    # run.py puts the command on PATH only for itself.
    on_path = shutil.which("mlcourse") and (sys.prefix == sys.base_prefix or "VIRTUAL_ENV" in os.environ)
    command = "mlcourse" if on_path else shlex.quote(str(Path(sys.argv[0]).resolve()))
    click.echo(
        f"{into} holds a copy of {week}, {students} generated submissions and a roster. Now try:\n\n"
        f"  cd {shlex.quote(str(into))}\n"
        f"  {command} grade {week} {DOWNLOAD}\n"
        f"  {command} formgrader {week}\n"
        f"  {command} export {week} --to canvas --roster {ROSTER} --output marks.csv"
    )
