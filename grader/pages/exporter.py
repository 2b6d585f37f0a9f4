"""Let `nbgrader generate_feedback` write the same page as `mlcourse feedback`."""

from pathlib import Path
from typing import Any

from nbconvert.exporters import Exporter
from traitlets import default

from grader.course import Course
from grader.engine.standings import read_standings
from grader.errors import CourseError
from grader.pages.feedback import feedback_page
from grader.pages.outline import read_outline


class FeedbackExporter(Exporter):
    """For `c.GenerateFeedback.exporter_class`. nbgrader makes one for a run, so a week is read once."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._weeks: dict[str, Any] = {}

    @default("file_extension")
    def _file_extension_default(self) -> str:
        return ".html"

    def from_filename(self, filename: str, resources: Any = None, **_: Any) -> tuple[Any, Any]:
        layout = self.parent.coursedir  # type: ignore[union-attr]
        course = Course(Path(layout.root), self.config, layout)
        week, student = resources["nbgrader"]["assignment"], resources["nbgrader"]["student"]
        if week not in self._weeks:
            standings = read_standings(course, week)
            by_student = {each.student: each for each in standings.submitted}
            self._weeks[week] = standings, by_student, read_outline(course, week, standings.maxima)
        standings, by_student, outline = self._weeks[week]
        if student not in by_student:
            raise CourseError(f"{student} has no submission of {week}.")
        page = feedback_page(course, outline, standings, by_student[student])
        return page.decode(), {**resources, "output_extension": ".html"}
