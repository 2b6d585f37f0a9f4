"""Set nbgrader's Formgrader up for `mlcourse formgrader`, in a course with or without our settings."""

import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbconvert import HTMLExporter
from nbgrader.apps import NbGraderAPI
from nbgrader.exchange.default import Exchange
from nbgrader.server_extensions.formgrader import base, formgrader, handlers
from tornado.web import RedirectHandler

from grader.authoring.lesson import has_lesson
from grader.course import Course, open_course
from grader.engine.standings import read_standings
from grader.gradebook.assignments import create_gradebook
from grader.gradebook.results import Status, read_results
from grader.pages.feedback import SECRET
from grader.pages.marking_view import Defuse, ShowGuides, markdown2html
from grader.text import listed

Reply = dict[str, Any]  # "success", and the "log" that the Formgrader shows
_MAY_BE_EMPTY = ("first_name", "email", "timestamp", "display_timestamp", "duedate", "display_duedate")


def prepare_formgrader(course: Course) -> None:
    """Call this before the server starts in this process. nbgrader has no settings for these parts."""
    create_gradebook(course)  # nbgrader would look for `alembic` on the PATH to do this
    formgrader.HTMLExporter, base.NbGraderAPI = MarkingPage, Buttons
    # Its links to files lead to Jupyter Notebook, whose pages throw an error. They open JupyterLab instead.
    to_lab = {"url": "/lab/tree/{0}", "permanent": False}
    handlers.default_handlers.append(("/(?:tree|notebooks)/(.*)", RedirectHandler, to_lab))


class MarkingPage(HTMLExporter):
    """Draws a submission for its marker."""

    def __init__(self, **options: Any) -> None:
        super().__init__(
            preprocessors=[Defuse, ShowGuides],
            filters={"markdown2html": markdown2html},
            template_file=str(Path(__file__).parent / "templates/marking.html.j2"),
            **options,
        )


def _without_none(method: Callable[..., Any]) -> Any:
    """Fill the gaps in a method's rows, where the Formgrader would write "None". An id stands in for a name."""

    def filled(*arguments: Any, **options: Any) -> Any:
        found = method(*arguments, **options)
        for row in found if isinstance(found, list) else [found or {}]:
            row |= {key: "" for key in _MAY_BE_EMPTY if row.get(key, "") is None}
            if row.get("last_name", "") is None:
                row["last_name"] = row.get("student", row["id"])
        return found

    return filled


class Buttons(NbGraderAPI):
    """What the Formgrader's buttons do. Where `mlcourse` has a command for the job, they run it."""

    def __init__(self, layout: Any, authenticator: Any, parent: Any) -> None:
        self.course = open_course(Path(layout.root))
        # Release and Collect appear only when the course has an id and its exchange's folder exists.
        layout.course_id = layout.course_id or "default_course"
        if "root" not in parent.config.Exchange and not Path(Exchange.root.default_value).is_dir():
            parent.config.Exchange.root = str(self.course.root / "exchange")
        with suppress(OSError):  # the first page says so
            Path(Exchange(parent=parent).root).mkdir(exist_ok=True)
        super().__init__(layout, authenticator, parent=parent)

    get_assignment = _without_none(NbGraderAPI.get_assignment)
    get_student = _without_none(NbGraderAPI.get_student)
    get_students = _without_none(NbGraderAPI.get_students)
    get_submission = _without_none(NbGraderAPI.get_submission)
    get_submissions = _without_none(NbGraderAPI.get_submissions)

    def get_source_assignments(self) -> set[str]:
        return set(self.course.weeks())

    def generate_assignment(self, week: str, *_: Any) -> Reply:
        if has_lesson(self.course.source(week)):
            return self._run("build", "--changed", "--", week)
        reply = super().generate_assignment(week)
        if "NbGraderException" in reply.get("error", ""):  # the log has the cause
            del reply["error"]
        return reply

    def autograde(self, week: str, student: str, *_: Any) -> Reply:
        reply = self._run("grade", "--force", f"--student={student}", "--", week)
        reply["success"] = reply["success"] and (
            read_results(self.course, week)[student].status is not Status.NOT_GRADED
        )
        return reply

    def generate_feedback(self, week: str, *_: Any) -> Reply:
        return self._run("feedback", "--", week)

    def release_feedback(self, week: str, student: str | None = None) -> Reply:
        """Return fresh pages the way that the work came: through the exchange, or in a zip for the LMS."""
        reply = self.generate_feedback(week)
        if not reply["success"]:
            return reply
        replies, by_lms, by_hand = [reply], list[str](), list[str]()
        for each in read_standings(self.course, week).submitted:
            sent = self.course.folder(self.course.layout.submitted_directory, week, each.student)
            if student not in (None, each.student):
                continue
            if (sent / SECRET).is_file():
                replies.append(super().release_feedback(week, each.student))
            else:
                (by_lms if each.receipt and each.receipt.address else by_hand).append(each.student)
        if by_lms:
            replies.append(self._run("feedback", f"--output={week}-feedback.zip", "--", week))
            reply["log"] = "Students who used the LMS get nothing until you upload the class's zip there.\n"
        if by_hand:
            reply["log"] += (
                f"Neither the exchange nor a zip reaches {listed(by_hand)}. Send their pages yourself.\n"
            )
        log = "".join(each.get("log", "") + each.get("error", "") for each in replies)
        return {"success": all(each["success"] for each in replies), "log": log}

    def _run(self, *arguments: str) -> Reply:
        """Run `mlcourse` in a process of its own, which reads the lesson and its checks afresh."""
        program = [sys.executable, "-P", "-X", "utf8", "-c", "from grader.cli import main; main()"]
        done = subprocess.run(
            [*program, *arguments], cwd=self.course.root, capture_output=True, encoding="utf-8"
        )
        return {"success": not done.returncode, "log": done.stdout + done.stderr}
