"""What must be true of a week before students get it. Each proof yields the problems that it finds."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nbformat import NotebookNode

from grader.authoring import Exercise
from grader.authoring.cases import Scheme, attempts, score, score_here
from grader.authoring.lesson import Lesson
from mlcourse.attempt import Ending, Function, Outcome
from mlcourse.plain import as_text
from mlcourse.verdict import difference, examine

MIN_MISTAKES = 3
TELLING_LENGTH = 24  # a shorter line, such as `return theta`, gives nothing away
_SECRET_REGION = re.compile(
    r"BEGIN (?:SOLUTION|HIDDEN TESTS)[^\n]*\n(.*?)[^\n]*END (?:SOLUTION|HIDDEN)", re.S
)


def hint_problems(exercise: Exercise, scheme: Scheme) -> Iterator[str]:
    """Every known mistake fails `check`, and so loses marks, and draws its own hint."""
    name = exercise.name
    if len(exercise.mistakes) < MIN_MISTAKES:
        yield f"{name} has {len(exercise.mistakes)} known mistakes, and needs at least {MIN_MISTAKES}."
    if len(scheme.points) < len(exercise.groups) or min(scheme.points.values(), default=0) <= 0:
        yield f"{name} needs groups of cases, each with its own name and some points."
    for mistake in exercise.mistakes:
        verdict = examine(scheme.key, mistake.function)
        if verdict.passed:
            yield f"{name}: the mistake {mistake.name!r} passes every visible case. Draw inputs that expose it."
        elif verdict.mistake != mistake.name:
            yield (
                f"{name}: the mistake {mistake.name!r} is taken for {verdict.mistake or 'none'!r}. "
                "Draw inputs that tell them apart."
            )
        elif "NameError" in verdict.difference:
            yield f"{name}: the mistake {mistake.name!r} is itself broken. {verdict.difference}"


def mark_problems(exercise: Exercise, scheme: Scheme, blank: Function) -> Iterator[str]:
    """Right answers earn all the points, and no points come without work."""
    name, key = exercise.name, scheme.key
    forms = {f"also_right number {n}": form for n, form in enumerate(exercise.right_forms, start=1)}
    for label, function in {"the reference solution": exercise.reference, **forms}.items():
        for case, outcome in zip(
            scheme.cases, attempts(f"{name}: {label}", function, scheme.cases, key.banned)
        ):
            if found := difference(key, case, outcome):
                yield f"{name}: {label} is refused in {case.group!r}. {found}\n{as_text(case.args)}"
                break
    if score_here(scheme, blank) or examine(key, blank).attempted:
        yield f"{name}: the blank answer must earn nothing and count as not attempted."
    if score(scheme, _memorised(scheme)):
        yield (
            f"{name}: repeating the visible answers earns points. In a group whose answer is always "
            "the same, mix in cases that have another."
        )


def _memorised(scheme: Scheme) -> list[Outcome]:
    """Knows the visible cases, and for any other repeats a visible answer of the same group."""
    known = {case.group: case.expected for case in scheme.key.cases}
    answers = [case.expected for case in scheme.key.cases] + [known[case.group] for case in scheme.hidden]
    return [Outcome(Ending.RETURNED, answer) for answer in answers]


def blank_answers(student: NotebookNode, namespace: dict[str, Any]) -> dict[str, Any]:
    """The functions that the untouched student notebook defines."""
    for cell in student.cells:
        if cell.cell_type == "code" and cell.metadata.get("nbgrader", {}).get("solution"):
            exec(cell.source, namespace)
    return namespace


def secret_lines(lesson: Lesson) -> set[str]:
    """The lines of the solutions and hidden tests that are long enough to give something away."""
    regions = (region for cell in lesson.cells for region in _SECRET_REGION.findall(cell.source))
    lines = (line.split("  # ")[0].strip() for region in regions for line in region.splitlines())
    statements = (line.removeprefix("return ") for line in lines if not re.match("(for|import|from) ", line))
    return {line for line in statements if len(_squeezed(line)) >= TELLING_LENGTH}


def leak_problems(lesson: Lesson, handed_out: Mapping[str, str]) -> Iterator[str]:
    """No line of a solution or of a hidden test is in the texts that students get."""
    lines = sorted(secret_lines(lesson) | {"MarkingChecker", "BEGIN SOLUTION"})
    for name, text in handed_out.items():
        squeezed = _squeezed(text)
        for line in lines:
            if _squeezed(line) in squeezed:
                yield f"{name} would give away this line of a solution: {line}"


def _squeezed(text: str) -> str:
    return "".join(text.split())
