from contextlib import closing
from pathlib import Path

import click


@click.command()
@click.argument("week")
@click.argument("source", required=False, type=click.Path(exists=True, path_type=Path))
@click.option("--student", "students", multiple=True, help="Grade only this student. May be repeated.")
@click.option("--force", is_flag=True, help="Also grade the submissions for which nothing has changed.")
@click.option("--no-pages", is_flag=True, help="Do not write the feedback and the class report.")
@click.option("--jobs", type=click.IntRange(1), help="How many submissions to run at a time.")
@click.option("--scheduler", metavar="ADDRESS", help="Run the students' code on this Dask cluster.")
@click.option("--unconfined", is_flag=True, help="Let students' code read and change whatever you can.")
@click.option("--count-added", is_flag=True, help="Count the exercises added after the week was handed out.")
@click.option("--new-gradebook", is_flag=True, help="Begin again, though the course's gradebook is lost.")
def grade(
    week: str,
    source: Path | None,
    students: tuple[str, ...],
    force: bool,
    no_pages: bool,
    jobs: int | None,
    scheduler: str | None,
    unconfined: bool,
    count_added: bool,
    new_gradebook: bool,
) -> None:
    """Grade WEEK's submissions: those in SOURCE, an LMS's zip or a folder, and those in submitted/."""
    from grader.sandbox.runner import LocalRunner, Runner

    runner: Runner
    if scheduler:
        from grader.sandbox.cluster import ClusterRunner

        runner = ClusterRunner(scheduler, jobs)
    else:
        runner = LocalRunner(jobs)
    with closing(runner):
        if not unconfined:
            runner.warm_up(())  # on another core, while this process imports nbgrader

        from grader.course import open_course
        from grader.engine.pipeline import grade_week
        from grader.engine.standings import check_gradebook, read_standings
        from grader.gradebook.marks import read_book
        from grader.pages.summary import progress_bar, show_changes, show_summary
        from grader.store import sole_writer
        from grader.submissions.take import take_in
        from grader.text import printable

        course = open_course(Path.cwd())
        week = course.week(week)
        if unconfined:
            course.config.Grading.unconfined = True
        with sole_writer(course):
            if not new_gradebook:
                check_gradebook(course, read_book(course, week))
            for notice in take_in(course, week, source).notices if source else ():
                click.echo(printable(notice))
            try:
                with progress_bar() as progress:
                    report = grade_week(course, week, runner, students, force, progress, count_added)
            except KeyboardInterrupt:
                click.echo(
                    "Stopped. What was graded is recorded, and the same command goes on from there.", err=True
                )
                raise
            show_changes(report)
            standings = read_standings(course, week)
    show_summary(standings, report)
    if not no_pages:
        from grader.pages.feedback import write_feedback
        from grader.pages.report import write_report

        feedback = write_feedback(course, standings)
        click.echo(f"Class report: {write_report(course, standings)}\nFeedback: {feedback}")
