"""Write a week's marks for an LMS, with the feedback and a table of everyone's standing beside them."""

from pathlib import Path

from grader.course import Course
from grader.engine.freshness import GRADE_AGAIN
from grader.engine.standings import Standings, read_standings
from grader.errors import CourseError
from grader.export.feedback_zip import MOODLE_ORDER, write_feedback_zip
from grader.export.learn import learn_roster
from grader.export.sheets import canvas_sheet, is_final, moodle_sheet, plain_sheet
from grader.files import write_whole
from grader.gradebook.results import Status
from grader.pages.feedback import write_feedback
from grader.pages.report import write_report
from grader.people import deadlines
from grader.people.roster import read_roster
from grader.people.table import as_csv
from grader.store import sole_writer
from grader.text import listed

_ADVICE = {
    Status.AWAITING: "Mark their written answers in the Formgrader, or export what they have with --partial.",
    Status.NEEDS_REVIEW: "The class report says why. Mend the cause, or look and clear the flag in the Formgrader.",
    Status.NOT_GRADED: "The class report says why.",
    Status.NO_SUBMISSION: "",
}


def export_week(
    course: Course,
    week: str,
    to: str,
    output: Path,
    roster_file: Path | None = None,
    column: str | None = None,
    partial: bool = False,
) -> list[str]:
    """Returns what to tell the instructor."""
    details = output.with_name(f"{output.stem}-details.csv")
    if roster_file and roster_file.resolve() in (output.resolve(), details.resolve()):
        raise CourseError(f"That would overwrite the roster, {roster_file.name}. Choose another --output.")
    if output.suffix.lower() not in (".csv", ".txt"):
        raise CourseError(
            f"The marks are a CSV file, so --output must end in .csv, and not be {output.name}."
        )
    roster = read_roster(roster_file) if roster_file else None
    with sole_writer(course):
        if roster:
            learn_roster(course, week, roster)
        standings = read_standings(course, week, roster)
    sheet = plain = plain_sheet(standings, partial)
    files = {output: as_csv(plain.rows).encode("utf-8-sig", "replace")}  # Excel needs the mark to read UTF-8
    if to != "csv":
        sheet = (
            canvas_sheet(standings, roster, column, partial)
            if to == "canvas"
            else moodle_sheet(standings, roster, partial)
        )
        files = {output: as_csv(sheet.rows).encode(errors="replace"), details: files[output]}
    try:
        for file, data in files.items():
            write_whole(file, data)
    except OSError as error:
        raise CourseError(
            f"{file} cannot be written: {error.strerror}. Is it open in a spreadsheet?"
        ) from error
    write_feedback(course, standings)
    write_report(course, standings)
    returned = write_feedback_zip(course, standings, output.with_name(f"{output.stem}-feedback.zip"))
    given = sum(
        is_final(each, partial) and (to == "csv" or not roster or bool(each.rows))
        for each in standings.students
    )
    lines = [f"{output}: marks for {given} of {len(standings.students)} students."]
    lines += [f"{details}: everyone's status, marks by exercise and late penalty."] * (details in files)
    lines += [f"{returned}: feedback pages, to upload to the LMS."] * bool(returned)
    lines += [MOODLE_ORDER] * (to == "moodle")
    return [*lines, *sheet.notices, *_exceptions(standings, partial, bool(roster)), *standings.notices]


def _exceptions(standings: Standings, partial: bool, with_roster: bool) -> list[str]:
    lines = []

    def tell(what: str, names: list[str], advice: str = "") -> None:
        if names:
            lines.append(f"{what} ({len(names)}): {listed(names)}. {advice}".strip())

    for status, advice in _ADVICE.items():
        group = [each for each in standings.students if each.status is status]
        names = [each.student or each.rows[0].label for each in group]
        if group and is_final(group[0], partial):
            tell(f"Points so far, {status}", names)
        else:
            tell(f"No mark, {status}", names, advice)
    submitted = standings.submitted
    if stale := sum(cause.endswith(GRADE_AGAIN) for each in submitted for cause in each.causes):
        lines.append(
            f"The work or the tests of {stale} have changed since grading. Run `mlcourse grade {standings.week}`."
        )
    if with_roster:
        tell("Not on the roster", [each.student for each in submitted if not each.rows])
    tell("Lost points for lateness", [each.student for each in submitted if each.penalty])
    unknown = [each for each in submitted if each.days_late is None]
    advice = f"Nothing is deducted. Enter their times under [{standings.week}.received] in {deadlines.FILE}."
    flagged = [each.student for each in unknown if each.receipt and each.receipt.late]
    tell("Late by Canvas's flag, at an unknown time", flagged, advice)
    tell("Submitted at an unknown time", sorted({each.student for each in unknown} - set(flagged)), advice)
    return lines
