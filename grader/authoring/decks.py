"""Make a week's slide deck from the slides and explorers that its lesson marks."""

import re

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell

from grader.authoring.lesson import Lesson
from grader.authoring.notebooks import notebook_of
from grader.errors import CourseError

DECKS_FOLDER = "lectures"


def deck_notebook(lesson: Lesson) -> NotebookNode | None:
    """A title slide, then each marked cell in the lesson's order. None if the lesson marks no slide."""
    marked = [cell for cell in lesson.cells if "slide" in cell.metadata]
    if not marked:
        return None
    imports = [line for source in lesson.definitions() for line in source.splitlines() if "explore" in line]
    cells = [
        _text(f"# {lesson.title.replace(': ', chr(10) * 2 + '# ', 1)}"),
        _code("\n".join(line for line in imports if re.match("(from|import) ", line)), "skip"),
    ]
    for cell in marked:
        if cell.cell_type == "markdown":
            cells.append(_text(cell.source))
        elif call := re.fullmatch(r"(explore\.\w+)\(.*\)", cell.source.strip()):
            # Without its arguments, which are the student's functions.
            cells += [_text(f"## {cell.metadata.slide}"), _code(f"{call[1]}()", "")]
        else:
            raise CourseError(
                f"{lesson.week}: the slide {cell.metadata.slide!r} must be one call of an explorer."
            )
    for number, cell in enumerate(cells):
        cell.id = f"slide-{number:02}"
    return notebook_of(cells, deck=lesson.week)


def _text(source: str) -> NotebookNode:
    return new_markdown_cell(source, metadata={"slideshow": {"slide_type": "slide"}})


def _code(source: str, slide_type: str) -> NotebookNode:
    metadata = {"slideshow": {"slide_type": slide_type}, "jupyter": {"source_hidden": True}}
    return new_code_cell(source, metadata=metadata)
