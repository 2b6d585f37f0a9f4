"""The engine behind `nbgrader autograde`, the Formgrader's button and `nbgrader export`.

nbgrader_config.py names these classes.
"""

import weakref
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode, from_dict
from nbgrader.api import Gradebook
from nbgrader.plugins import CsvExportPlugin
from nbgrader.preprocessors import NbGraderPreprocessor

from grader.course import Course
from grader.engine.assignment import Assignment, fingerprint, load_assignment
from grader.engine.autograded import as_notebook, autograded_folder
from grader.engine.grading import Graded, grade_submission, not_graded
from grader.engine.outputs import error
from grader.engine.restore import restore
from grader.errors import CourseError
from grader.gradebook.assignments import Rows, save_assignment
from grader.gradebook.database import Database
from grader.gradebook.record import record
from grader.gradebook.results import Status, read_results
from grader.sandbox.runner import LocalRunner
from grader.submissions.submission import (
    Cell,
    Unreadable,
    read_submission,
    submitted_files,
    submitted_folders,
)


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
        self._weeks: dict[str, tuple[Assignment, Rows, str]] = {}
        self._graded: tuple[tuple[str, str], dict[str, Any]] | None = None
        self._runner = LocalRunner()
        weakref.finalize(self, self._runner.close)
        layout = course.layout
        for week in (week for week in course.weeks() if fnmatch(week, layout.assignment_id)):
            for student, folder in submitted_folders(course, week).items():
                if fnmatch(student, layout.student_id):
                    names = [master.name for master in self._week(week)[0].masters]
                    wanted = [name for name in names if fnmatch(name, layout.notebook_id)]
                    converter.assignments[str(folder)] = [str(folder / f"{name}.ipynb") for name in wanted]
        self._alone = len(converter.assignments) == 1  # as for the Formgrader's button, whose server lives on

    def _week(self, week: str) -> tuple[Assignment, Rows, str]:
        if week not in self._weeks:
            assignment = load_assignment(self.course, week)
            with Database(self.course).transaction() as connection:
                rows = save_assignment(connection, self.course, week, assignment.masters)
            self._weeks[week] = assignment, rows, fingerprint(self.course, week)
        return self._weeks[week]

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> tuple[Any, Any]:
        week, student, name = (resources["nbgrader"][key] for key in ("assignment", "student", "notebook"))
        folder = self.course.folder(self.course.layout.submitted_directory, week, student)
        if Path(filename).parent != folder:  # the second pass, over what the first has written
            return super().from_filename(filename, resources, **options)
        masters = self._week(week)[0].masters
        try:
            submission = read_submission(submitted_files(self.course, folder), masters)
        except Unreadable as problem:
            self._record(not_graded(student, week, str(problem)))
        master = next(master for master in masters if master.name == name)
        cells = submission.notebooks.get(name) or [
            Cell(s.kind, s.handed_out, grade_id=s.grade_id) for s in master.slots
        ]
        return self.from_notebook_node(
            from_dict(as_notebook(restore(cells, master), {})), resources, **options
        )

    def graded_notebook(self, week: str, student: str, name: str) -> dict[str, Any] | None:
        """The first of a submission's notebooks grades and records them all."""
        if not self._graded or self._graded[0] != (week, student):
            assignment, _, stamp = self._week(week)
            graded, shown = grade_submission(self.course, assignment, stamp, student, self._runner.run)
            if self._alone:
                self._runner.close()
            self._record(graded)
            self._graded = (week, student), shown.notebooks
        return self._graded[1].get(name)

    def _record(self, graded: Graded) -> None:
        result = graded.result
        with Database(self.course).transaction() as connection:
            record(connection, self._week(result.week)[1], [graded])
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
        for cell in nb.cells:
            if cell.cell_type == "code":
                cell.outputs = [from_dict(error("Missing", f"{name}.ipynb was not handed in"))]
        return nb, resources


class HonestExport(CsvExportPlugin):
    """For `c.ExportApp.plugin_class`: nbgrader's CSV, with no score for work that is not graded."""

    def export(self, gradebook: Gradebook) -> None:
        course, file = _course(self.parent), Path(self.to or "grades.csv")
        super().export(gradebook)
        waiting = {(each.name, s) for each in gradebook.assignments for s in _not_graded(course, each.name)}
        header, *lines = file.read_text().splitlines()
        student_at = header.split(",").index("student_id")
        for number, line in enumerate(lines):
            fields = line.split(",")  # nbgrader quotes nothing, and the scores come last
            if (fields[0], fields[student_at]) in waiting:
                lines[number] = ",".join([*fields[:-4], "", "", "", fields[-1]])
        file.write_text("\n".join([header, *lines, ""]))
        for week, student in sorted(waiting):
            self.log.warning("%s has no score for %s, which is not graded", student, week)


def _not_graded(course: Course, week: str) -> set[str]:
    results = read_results(course, week)
    unseen = submitted_folders(course, week).keys() - results.keys()
    failed = {student for student, result in results.items() if result.status is Status.NOT_GRADED}
    return failed | {student for student in unseen if not autograded_folder(course, week, student).is_dir()}
