"""Marks as the rows that Canvas or Moodle imports, or as a plain table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.engine.standings import Standing, Standings, lateness
from grader.errors import CourseError
from grader.gradebook.results import Status
from grader.people.roster import Roster, read_number
from grader.people.table import heading
from grader.text import listed, number

# In the order in which Canvas wants them. It takes every column after Section for an assignment.
_CANVAS_IDENTITY = ("SIS User ID", "SIS Login ID", "Integration ID", "Root Account", "Section")
_MOODLE_KEPT = ("Identifier", "Full name", "Email address", "Group")


@dataclass
class Sheet:
    rows: list[list[str]]
    notices: list[str] = field(default_factory=list)


def is_final(standing: Standing, partial: bool) -> bool:
    """Whether the points go into the export. A cell is never given a zero that nobody earned."""
    return standing.status is Status.MARKED or (partial and standing.has_marks)


def plain_sheet(standings: Standings, partial: bool) -> Sheet:
    several = len({notebook for notebook, _ in standings.maxima}) > 1
    cells = sorted(standings.maxima)
    titles = [f"{notebook}/{name}" if several else name for notebook, name in cells]
    rows = [
        ["student", "name", "email", "status", "score", "max_score", "points_so_far", "late_penalty"]
        + ["submitted_at", "lateness", "note", *titles]
    ]
    for each in standings.students:
        marks = [each.record.marks.get(cell) for cell in cells]
        rows.append(
            [
                each.student,
                each.person.name or (each.rows[0].label if each.rows else ""),
                each.person.key("email"),
                each.status,
                number(each.points) if is_final(each, partial) else "",
                number(standings.maximum),
                number(each.earned) if each.has_marks else "",
                number(each.penalty) if each.has_marks else "",
                each.received.isoformat(" ", "seconds") if each.received else "",
                lateness(each),
                " ".join(each.causes),
                *(number(mark.points) if mark and not mark.pending else "" for mark in marks),
            ]
        )
    return Sheet(rows)


def canvas_sheet(standings: Standings, roster: Roster | None, column: str | None, partial: bool) -> Sheet:
    """Only students with a mark get a row, since Canvas takes a blank cell as an order to erase."""
    final = [each for each in standings.students if is_final(each, partial)]
    if roster is None:
        return _canvas_from_download(standings, final, column or standings.week)
    if not roster.is_canvas:
        raise CourseError(f"{roster.table.file} is not a Canvas gradebook: it needs Student, ID and Section.")
    identity = [title for title in _CANVAS_IDENTITY if heading(title) in roster.table.titles]
    title = _canvas_column(roster, standings.week, column)
    key, sheet = heading(title), Sheet([["Student", "ID", *identity, title]])
    maximum = standings.maximum
    if key not in roster.table.titles:
        sheet.notices.append(
            f"Canvas will offer {title!r} as a new assignment. --column names an existing one."
        )
    else:
        sheet.notices.append(f"The marks go to Canvas's column {title!r}. --column names another.")
        if roster.points and roster.points.get(key):
            maximum = read_number(roster.points, key, f"Points Possible for {title!r}") or maximum
    scale = _scale(standings, maximum, sheet)
    sheet.rows.append(["    Points Possible", "", *[""] * len(identity), number(maximum)])
    excused, replaced = [], []
    for each in final:
        for row in (member.row for member in each.rows):
            if (old := row.get(key)).upper() in ("EX", "N/A"):
                excused.append(each.label)
                continue
            score = number(each.points * scale)
            if old and not re.fullmatch(
                re.escape(score) + (r"0*" if "." in score else r"(\.0*)?"), old.replace(",", ".")
            ):
                replaced.append(f"{each.label} ({old} to {score})")
            name = row.get("student") or f"{row.get('lastname')}, {row.get('firstname')}"
            user = each.rows[0].key("canvas").removeprefix("canvas:")
            sheet.rows.append([name, user, *(row.get(heading(title)) for title in identity), score])
    if excused:
        sheet.notices.append(f"Excused or not assigned in Canvas, so left as they are: {listed(excused)}.")
    if replaced:
        sheet.notices.append(
            f"Scores already in Canvas that this file changes ({len(replaced)}): {listed(replaced)}."
        )
    return sheet


def _canvas_from_download(standings: Standings, final: Sequence[Standing], title: str) -> Sheet:
    if unknown := [each.student for each in standings.submitted if not each.person.key("canvas")]:
        raise CourseError(
            f"No Canvas ID is known for {listed(unknown)}. Give Canvas's gradebook as --roster."
        )
    rows = [["Student", "ID", "Section", title], ["    Points Possible", "", "", number(standings.maximum)]]
    rows += [[each.label, each.person.key("canvas"), "", number(each.points)] for each in final]
    return Sheet(rows, ["Without --roster, mlcourse cannot see who is excused or what maximum Canvas has."])


def _canvas_column(roster: Roster, week: str, wanted: str | None) -> str:
    """The title of the week's column in the gradebook, or else of a new one."""
    names = {
        title: match[1].strip()
        for title in roster.table.titles.values()
        if (match := re.fullmatch(r"(.*)\(\s*\d+\s*\)", title))
    }
    found = [
        title for title, name in names.items() if heading(wanted or week) in (heading(name), heading(title))
    ]
    if not found and not wanted and (count := re.search(r"\d+", week)):
        numbered = rf"(?i)(week|hw|homework|assignment|problem set|ps)[\W_]*0*{int(count[0])}(?!\.?\d)"
        found = [
            title for title, name in names.items() if re.match(numbered, name) and "quiz" not in name.lower()
        ]
    if len(found) > 1 or (wanted and not found):
        choices = ", ".join(map(repr, found or names)) or "none"
        raise CourseError(f"Name {week}'s column with --column. {roster.table.file} has: {choices}.")
    return found[0] if found else week


def moodle_sheet(standings: Standings, roster: Roster | None, partial: bool) -> Sheet:
    """Moodle skips a blank grade and a column that it does not know, so everyone has a row."""
    if roster is None or not roster.is_moodle:
        raise CourseError(
            "Moodle needs this assignment's grading worksheet as --roster. Turn on 'Offline grading worksheet' "
            "among its feedback types, then choose 'Download grading worksheet'."
        )
    for title in ("Grade", "Maximum grade", "Last modified (grade)"):
        if heading(title) not in roster.table.titles:
            raise CourseError(
                f"{roster.table.file} has no column {title!r}. Is the assignment graded in points?"
            )
    first = next(
        (member.row for member in roster.members if member.row.get("maximumgrade")), roster.members[0].row
    )
    maximum = read_number(first, "maximumgrade", "the maximum grade")
    point = "," if re.search(r",\d+$", first.get("maximumgrade")) else "."
    kept = [title for title in _MOODLE_KEPT if heading(title) in roster.table.titles]
    sheet = Sheet([[*kept, "Grade", "Maximum grade", "Last modified (grade)", "mlcourse status"]])
    scale = _scale(standings, maximum, sheet)
    by_member = {member: each for each in standings.students for member in each.rows}
    capped, locked = [], []
    for member in roster.members:
        each, row, grade = by_member[member], member.row, ""
        if is_final(each, partial):
            grade = number(min(each.points * scale, maximum)).replace(".", point)
            if each.points * scale > maximum + 1e-6:
                capped.append(member.label)
            if row.get("gradecanbechanged").casefold() == "no":
                locked.append(member.label)
        identity = [
            f"Participant {member.key('moodle').removeprefix('moodle:')}",
            *map(row.get, map(heading, kept[1:])),
        ]
        modified = row.get("lastmodifiedgrade") or "-"
        sheet.rows.append([*identity, grade, number(maximum).replace(".", point), modified, each.status])
    if capped:
        sheet.notices.append(f"Moodle takes no grade above its maximum, so these get that: {listed(capped)}.")
    if locked:
        sheet.notices.append(f"Moodle will skip these grades, which are locked there: {listed(locked)}.")
    return sheet


def _scale(standings: Standings, maximum: float, sheet: Sheet) -> float:
    if not standings.maximum or number(maximum) == number(standings.maximum):
        return 1.0
    sheet.notices.append(
        f"Marks out of {number(standings.maximum)} are scaled to the LMS's {number(maximum)}."
    )
    return maximum / standings.maximum
