from pathlib import Path

import click


@click.command()
@click.argument("week")
@click.option(
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The zip to write. By default it is autograder-WEEK.zip.",
)
@click.option("--memory-mb", type=click.IntRange(384), default=768, help="If not Gradescope's usual 768 MB.")
@click.option("--minutes", type=click.IntRange(1, 40), default=10, help="If not Gradescope's usual 10.")
def gradescope(week: str, output: Path | None, memory_mb: int, minutes: int) -> None:
    """Write a Gradescope autograder for WEEK. It holds the solutions: keep it from students."""
    from grader.course import open_course
    from grader.errors import CourseError
    from grader.export.gradescope import write_autograder

    course = open_course(Path.cwd())
    week = course.week(week)
    output = output or Path(f"autograder-{week}.zip")
    if any(map(output.resolve().is_relative_to, (course.release("").resolve(), course.source(week)))):
        raise CourseError(f"{output} would be handed out to students, and it holds the solutions.")
    output.parent.mkdir(parents=True, exist_ok=True)
    points = write_autograder(course, week, output, memory_mb, minutes)
    click.echo(
        f"{output}: upload it under Configure Autograder, and set the autograder's points to {points:g}. "
        f"It expects at least {memory_mb:,} MB and {minutes} minutes."
    )
