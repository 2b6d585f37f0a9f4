"""The pages that grading ends with: feedback for each student, and a report on the class."""

from pathlib import Path

from grader.course import Course


def write_pages(course: Course, week: str) -> list[Path]:
    """Write the feedback and the class report. Returns the report's path, and the feedback's folder."""
    from grader.engine.standings import read_standings
    from grader.pages.feedback import write_feedback
    from grader.pages.report import write_report

    standings = read_standings(course, week)
    folder = write_feedback(course, standings)
    return [write_report(course, standings), folder]
