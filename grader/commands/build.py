from pathlib import Path

import click


@click.command()
@click.argument("week", required=False)
@click.option("--changed", is_flag=True, help="Prove only the weeks whose student files would change.")
def build(week: str | None, changed: bool) -> None:
    """Make the notebooks of WEEK, or of every week, and prove their checks."""
    from grader.authoring.build import build_week, lesson_weeks, welcome_page, write_files
    from grader.course import open_course

    course = open_course(Path.cwd())
    edited: list[Path] = []
    for name in [course.week(week)] if week else lesson_weeks(course):
        edited += build_week(course, name, changed)
        click.echo(f"{name}: up to date" if changed else f"{name}: built, and its checks are proved")
    if not week or not course.release("welcome.ipynb").exists():
        edited += write_files(welcome_page(course))
    for path in edited:
        click.echo(
            f"{path.relative_to(course.root)} has been edited, so it was kept. Move it away to rebuild it."
        )
