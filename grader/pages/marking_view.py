"""Make the Formgrader's view of a submission safe and readable offline, with the marking guides in it.

nbgrader puts a student's HTML into the page as it is. A script there would run in the marker's Jupyter
session, and so could start programs outside all confinement.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path
from typing import Any

import nh3
from jinja2 import pass_context
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode, from_dict
from nbformat.v4 import new_markdown_cell
from nbgrader.coursedir import CourseDirectory

from grader.authoring.master import Master, Role, read_masters
from grader.course import Course
from grader.engine.autograded import markers_notebook
from grader.engine.standings import read_standings
from grader.errors import CourseError
from grader.pages.markup import MATH_ATTRIBUTES, MATH_TAGS, markdown, sentence
from grader.pages.pictures import split_pictures

_PICTURES = ("image/png", "image/jpeg")
_MARKER = re.compile(r"^.*(BEGIN|END) (SOLUTION|MARK SCHEME).*$", re.MULTILINE)
_GUIDE = "<blockquote><small>Model answer, which the student does not see</small>\n\n{}\n\n</blockquote>"


def _local_pictures(tag: str, attribute: str, value: str) -> str | None:
    """Drop any picture that would be fetched, and any link that is not to the web or within the page."""
    if attribute == "src":
        return value if value.startswith("data:image/") else None
    return None if attribute == "href" and not value.startswith(("https://", "http://", "#")) else value


_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | MATH_TAGS,
    attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(MATH_TAGS, MATH_ATTRIBUTES | {"display"}),
    attribute_filter=_local_pictures,
    url_schemes={"data", "http", "https"},
)


@pass_context
def markdown2html(context: Any, source: str) -> str:
    """Markdown as cleaned HTML, in place of nbconvert's filter of this name."""
    pictures = context.get("cell", {}).get("metadata", {}).get("pictures")
    return _CLEANER.clean(markdown(source, trusted=True, pictures=pictures))


class Defuse(Preprocessor):
    """Keeps of each cell only what cannot run: text, pictures and cleaned HTML."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> tuple[NotebookNode, Any]:
        role, cell.metadata = cell.metadata.get("nbgrader"), NotebookNode()
        if isinstance(role, dict):
            cell.metadata.nbgrader = NotebookNode(role, grade_id=escape(str(role.get("grade_id", ""))))
        attachments = cell.pop("attachments", {})
        if cell.cell_type == "markdown":
            cell.source, cell.metadata.pictures = split_pictures(cell.source, attachments)
        if cell.cell_type == "raw":
            cell.cell_type, cell.source = "markdown", f"<pre>{escape(cell.source)}</pre>"
        for output in cell.get("outputs", ()):
            if "data" in output:
                output.data, output.metadata = _inert(output.data), NotebookNode()
        return cell, resources


class ShowGuides(Preprocessor):
    """Adds what only a marker may see: hidden tests and their output, model answers, and why a mark is held."""

    def preprocess(self, notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        if "submission_id" not in resources:  # some other page than the Formgrader's
            return notebook, resources
        layout = CourseDirectory(config=self.config)
        course = Course(Path(layout.root), self.config, layout)
        week, student, name = (resources[key] for key in ("assignment_id", "student", "notebook_id"))
        if whole := markers_notebook(course, week, student, name):
            notebook, _ = Defuse().preprocess(from_dict(whole), resources)
        try:
            notebook.cells = list(_with_guides(notebook.cells, read_masters(course, week), name))
            students = read_standings(course, week).students
            causes = [cause for each in students if each.student == student for cause in each.causes]
        except (CourseError, OSError) as error:  # a slip in deadlines.toml, say, need not stop marking
            causes = [str(error)]
        resources["causes"] = list(map(sentence, causes))
        for key in ("first_name", "last_name"):  # nbgrader's template would take them for HTML
            resources[key] = escape(resources[key] or "")
        return notebook, resources


def _with_guides(cells: list[NotebookNode], masters: Iterable[Master], name: str) -> Iterator[NotebookNode]:
    """The cells of the notebook `name`, with the instructor's own answer after each written one."""
    answers = {slot.grade_id: slot for m in masters if m.name == name for slot in m.having(Role.ANSWER)}
    for cell in cells:
        yield cell
        slot = answers.get(cell.metadata.get("nbgrader", {}).get("grade_id"))
        if slot and slot.kind == "markdown" and (guide := _MARKER.sub("", slot.solution).strip()):
            text, pictures = split_pictures(guide, slot.cell.get("attachments", {}))
            yield new_markdown_cell(_GUIDE.format(text), metadata={"pictures": pictures})


def _inert(data: NotebookNode) -> NotebookNode:
    """The forms of an output that cannot run."""
    kept = NotebookNode({kind: data[kind] for kind in ("text/plain", "text/markdown") if kind in data})
    for kind in _PICTURES:
        if kind in data:
            kept[kind] = re.sub(r"[^A-Za-z0-9+/=]", "", data[kind])
    if "text/latex" in data:
        kept.setdefault("text/markdown", data["text/latex"])
    if "text/html" in data:
        kept["text/html"] = _CLEANER.clean(data["text/html"])
    return kept or NotebookNode({"text/plain": "[an output that cannot be shown here]"})
