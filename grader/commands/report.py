from pathlib import Path

import click


@click.command()
@click.argument("week")
def report(week: str) -> None:
    """Bring WEEK's class report up to date: marks, misconceptions and who needs a look."""
    from grader.course import open_course
    from grader.engine.standings import read_standings
    from grader.pages.report import write_report

    course = open_course(Path.cwd())
    click.echo(write_report(course, read_standings(course, course.week(week))))
