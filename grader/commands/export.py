from pathlib import Path

import click


@click.command()
@click.argument("week")
@click.option("--to", type=click.Choice(["canvas", "moodle", "csv"], case_sensitive=False), required=True)
@click.option(
    "--roster",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Canvas's gradebook export, Moodle's grading worksheet, or a class list.",
)
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The CSV to write."
)
@click.option("--column", help="The title of the assignment in Canvas, if it is not plain which it is.")
@click.option("--partial", is_flag=True, help="Also export the points so far of those who await a marker.")
def export(week: str, to: str, roster: Path | None, output: Path, column: str | None, partial: bool) -> None:
    """Write WEEK's marks for an LMS, and the feedback that goes back with them."""
    from grader.course import open_course
    from grader.export.week import export_week

    course = open_course(Path.cwd())
    for line in export_week(course, course.week(week), to, output, roster, column, partial):
        click.echo(line)
