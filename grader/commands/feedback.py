from pathlib import Path

import click


@click.command()
@click.argument("week")
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="Also write a zip for Canvas or Moodle."
)
def feedback(week: str, output: Path | None) -> None:
    """Bring WEEK's feedback pages up to date with the markers' points and comments."""
    from grader.course import open_course
    from grader.engine.standings import read_standings
    from grader.errors import CourseError
    from grader.export.feedback_zip import MOODLE_ORDER, write_feedback_zip
    from grader.pages.feedback import write_feedback
    from grader.submissions.formats import Lms

    course = open_course(Path.cwd())
    standings = read_standings(course, course.week(week))
    click.echo(f"{write_feedback(course, standings)}: pages for {len(standings.submitted)} students.")
    for notice in standings.notices:
        click.echo(notice)
    if output and not write_feedback_zip(course, standings, output):
        raise CourseError(f"{output} was not written: no submission came from Canvas or Moodle.")
    if output:
        click.echo(f"{output}: the pages, to upload to the LMS.")
        if any(each.receipt and each.receipt.lms == Lms.MOODLE for each in standings.submitted):
            click.echo(MOODLE_ORDER)
