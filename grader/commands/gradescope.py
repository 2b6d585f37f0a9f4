from pathlib import Path

import click


@click.command()
@click.argument("week")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The zip to write. By default it is autograder-WEEK.zip.",
)
def gradescope(week: str, output: Path | None) -> None:
    """Write a Gradescope autograder for WEEK. It holds the solutions: keep it from students."""
    from grader.course import open_course
    from grader.errors import CourseError
    from grader.export.gradescope import write_autograder

    course = open_course(Path.cwd())
    week = course.week(week)
    output = output or Path(f"autograder-{week}.zip")
    if output.resolve().is_relative_to(course.release("").resolve()) or output.resolve().is_relative_to(
        course.source(week)
    ):
        raise CourseError(f"{output} would be handed out to students, and it holds the solutions.")
    output.parent.mkdir(parents=True, exist_ok=True)
    points = write_autograder(course, week, output)
    click.echo(
        f"{output}: upload it under Configure Autograder, and set the autograder's points to {points:g}."
    )
