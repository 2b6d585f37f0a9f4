"""Put our engine behind `nbgrader autograde` and `nbgrader export`.

nbgrader_config.py names these classes.
"""

import weakref
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode, from_dict
from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin
from nbgrader.preprocessors import NbGraderPreprocessor

from grader.course import Course
from grader.engine.autograded import as_notebook, for_students, write_autograded
from grader.engine.grading import grade_submission, not_graded
from grader.engine.outputs import error
from grader.engine.pipeline import Prepared, name_students, prepare_week
from grader.engine.restore import restore
from grader.engine.standings import check_gradebook, read_standings
from grader.errors import CourseError
from grader.files import write_whole
from grader.gradebook.marks import read_book
from grader.gradebook.record import record
from grader.gradebook.results import Graded, Status
from grader.people.table import as_csv
from grader.sandbox.runner import LocalRunner
from grader.submissions.cells import Cell
from grader.submissions.folders import submitted_files, submitted_folders
from grader.submissions.submission import read_submission

_COLUMNS = """assignment duedate timestamp student_id last_name first_name email
    raw_score late_submission_penalty score max_score"""


def _course(owner: Any) -> Course:
    return Course(Path(owner.coursedir.root), owner.config, owner.coursedir)


class SubmissionReader(NotebookExporter):
    """For `c.Autograde.exporter_class`. It hands nbgrader whole notebooks, under the names it expects.

    One of them serves a whole run, and nbgrader makes it just after it has looked for notebooks.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        converter: Any = self.parent
        self.course = course = _course(converter)
        self._weeks: dict[str, Prepared] = {}
        self._graded: tuple[tuple[str, str], dict[str, Any]] | None = None
        self._runner = LocalRunner()
        weakref.finalize(self, self._runner.close)
        layout = course.layout
        for week in (week for week in course.weeks() if fnmatch(week, layout.assignment_id)):
            for student, folder in submitted_folders(course, week).items():
                if fnmatch(student, layout.student_id):
                    names = [master.name for master in self._week(week).assignment.masters]
                    wanted = [name for name in names if fnmatch(name, layout.notebook_id)]
                    converter.assignments[str(folder)] = [str(folder / f"{name}.ipynb") for name in wanted]
        self._alone = len(converter.assignments) == 1  # as for the Formgrader's button, whose server lives on

    def _week(self, week: str) -> Prepared:
        if week not in self._weeks:
            check_gradebook(self.course, read_book(self.course, week))
            self._weeks[week] = prepare_week(self.course, week)
            for notice in self._weeks[week].notices:
                self.log.warning("%s", notice)
        return self._weeks[week]

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> tuple[Any, Any]:
        week, student, name = (resources["nbgrader"][key] for key in ("assignment", "student", "notebook"))
        folder = self.course.folder(self.course.layout.submitted_directory, week, student)
        if Path(filename).parent != folder:  # the second pass, over what the first has written
            return super().from_filename(filename, resources, **options)
        assignment = self._week(week).assignment
        submission = read_submission(submitted_files(self.course, folder), assignment.handouts)
        if submission.refusal:
            self._record(not_graded(student, week, submission.refusal))
        master = next(master for master in assignment.masters if master.name == name)
        blank = [Cell(slot.kind, slot.handed_out, grade_id=slot.grade_id) for slot in master.slots]
        cells = submission.notebooks[name].cells if name in submission.notebooks else blank
        return self.from_notebook_node(
            from_dict(as_notebook(restore(cells, master), {})), resources, **options
        )

    def graded_notebook(self, week: str, student: str, name: str) -> dict[str, Any] | None:
        """The first of a submission's notebooks grades and records them all."""
        if not self._graded or self._graded[0] != (week, student):
            ready = self._week(week)
            graded, shown = grade_submission(
                self.course, ready.assignment, ready.freshness, student, self._runner.run
            )
            if self._alone:
                self._runner.close()
            self._record(graded)
            # nbgrader goes on to write each notebook there itself.
            write_autograded(self.course, week, student, shown.notebooks, shown.files, writable=True)
            self._graded = (week, student), for_students(shown.notebooks)
        return self._graded[1].get(name)

    def _record(self, graded: Graded) -> None:
        result = graded.result
        record(self.course, self._week(result.week).rows, [graded])
        name_students(self.course)
        if result.status is Status.NOT_GRADED:
            raise CourseError(f"{result.student} is not graded: {'; '.join(result.causes)}")
        for cause in result.causes:
            self.log.warning("%s needs review: %s", result.student, cause)


class ConfinedExecute(NbGraderPreprocessor):
    """In place of nbgrader's `Execute`. Its outputs give the same marks that it has recorded."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        reader: Any = self.parent
        week, student, name = (resources["nbgrader"][key] for key in ("assignment", "student", "notebook"))
        if notebook := reader.graded_notebook(week, student, name):
            return from_dict(notebook), resources
        nb = from_dict(for_students({name: nb})[name])
        for cell in nb.cells:
            if cell.cell_type == "code":
                cell.outputs = [from_dict(error("Missing", f"{name}.ipynb was not handed in"))]
        return nb, resources


class HonestExport(ExportPlugin):
    """For `c.ExportApp.plugin_class`: nbgrader's columns, with a score only where `mlcourse export` gives one."""

    def export(self, gradebook: Gradebook) -> None:
        course, rows = _course(self.parent), [_COLUMNS.split()]
        known = {each.id: (each.last_name, each.first_name, each.email) for each in gradebook.students}
        for assignment in gradebook.assignments:
            if self.assignment and assignment.name not in map(str, self.assignment):
                continue
            week = assignment.name
            sent = read_standings(course, week).submitted if submitted_folders(course, week) else []
            standings = {each.student: each for each in sent}
            for student in sorted(known.keys() | standings.keys()):
                if self.student and student not in map(str, self.student):
                    continue
                each, scores = standings.get(student), list[float | None]([None] * 3)
                if each and each.status is Status.MARKED:
                    scores = [each.earned, each.penalty, each.points]
                elif each:
                    self.log.warning(
                        "%s has no score for %s: %s", student, week, "; ".join([each.status, *each.causes])
                    )
                time = each and each.record.timestamp and each.record.timestamp.replace(tzinfo=None)
                row = (
                    week,
                    assignment.duedate,
                    time,
                    student,
                    *known.get(student, ("",) * 3),
                    *scores,
                    assignment.max_score,
                )
                rows.append(["" if value is None else str(value) for value in row])
        write_whole(Path(self.to or "grades.csv"), as_csv(rows).encode(errors="replace"))
