"""How nbgrader, and `mlcourse`, find their way about this course."""

from importlib.resources import files
from pathlib import Path

c = get_config()  # noqa: F821
root = Path(__file__).resolve().parent

c.CourseDirectory.course_id = "mlcourse"
c.CourseDirectory.root = str(root)
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "notebooks"
# nbgrader hands out every file beside a notebook unless it is listed here.
c.CourseDirectory.ignore = ["lesson.md*", "checks.py*", "*~", ".*", "*.pyc", "__pycache__", "feedback"]

# `nbgrader autograde` uses our engine. docs/grading.md says what that changes.
c.Autograde.exporter_class = "grader.engine.hooks.SubmissionReader"
c.Autograde.autograde_preprocessors = [
    "grader.engine.hooks.ConfinedExecute",
    "nbgrader.preprocessors.IgnorePattern",
    "nbconvert.preprocessors.ClearMetadataPreprocessor",
    "nbgrader.preprocessors.LimitOutput",
    "nbgrader.preprocessors.SaveAutoGrades",
    "nbgrader.preprocessors.AssignLatePenalties",
    "nbgrader.preprocessors.CheckCellMetadata",
]
c.ExportApp.plugin_class = "grader.engine.hooks.HonestExport"

# `nbgrader generate_feedback` writes our page, which names each mistake and gives a small example.
c.GenerateFeedback.exporter_class = "grader.pages.exporter.FeedbackExporter"
c.GenerateFeedback.preprocessors = []
# The Formgrader runs no script of a student's, draws formulas offline, and shows what markers need.
# `mlcourse formgrader` does so in any course. These lines are for a Jupyter that is started otherwise.
c.HTMLExporter.preprocessors = ["grader.pages.marking_view.Defuse", "grader.pages.marking_view.ShowGuides"]
c.HTMLExporter.filters = {"markdown2html": "grader.pages.marking_view.markdown2html"}
c.HTMLExporter.template_file = str(files("grader.pages") / "templates/marking.html.j2")

# On a shared server, point this at a folder that the students can reach.
c.Exchange.root = str(root / "exchange")
