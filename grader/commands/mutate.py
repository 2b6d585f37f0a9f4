from collections import Counter
from pathlib import Path

import click

REQUIRED = 0.95


@click.command()
@click.argument("week", required=False)
@click.option("--all", "show_all", is_flag=True, help="Also list the mutants that changed no result.")
def mutate(week: str | None, show_all: bool) -> None:
    """Damage the reference solutions mechanically, and count the mutants that lose marks."""
    from grader.authoring.build import lesson_weeks
    from grader.authoring.cases import course_secret
    from grader.authoring.lesson import read_lesson
    from grader.authoring.mutation import Fate, mutate_week
    from grader.course import open_course

    course = open_course(Path.cwd())
    weak = []
    for name in [course.week(week)] if week else lesson_weeks(course):
        mutants = list(mutate_week(read_lesson(course.source(name)), course_secret(course.root)))
        fates = Counter(mutant.fate for mutant in mutants)
        if not (changed := fates[Fate.CAUGHT] + fates[Fate.SURVIVED]):
            continue
        share = fates[Fate.CAUGHT] / changed
        click.echo(
            f"{name}: {fates[Fate.CAUGHT]} of {changed} mutants that change a result lose marks "
            f"({share:.1%}); {fates[Fate.HARMLESS]} more change none"
        )
        for mutant in mutants:
            if mutant.fate is Fate.SURVIVED or (show_all and mutant.fate is Fate.HARMLESS):
                click.echo(f"  {mutant.exercise}: {mutant.change}  ({mutant.fate})")
        if share < REQUIRED:
            weak.append(name)
    if weak:
        raise click.ClickException(
            f"Fewer than {REQUIRED:.0%} of the mutants lose marks in {', '.join(weak)}."
        )
