"""Where each student stands in a week: marks, grading's verdict and lateness, brought together."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import TypeVar

from grader.course import Course
from grader.engine.freshness import changed_since_grading
from grader.errors import CourseError
from grader.gradebook.marks import Book, Cell, Record, read_book
from grader.gradebook.results import Result, Status, TestResult, read_results
from grader.people import deadlines
from grader.people.deadlines import Deadlines, WeekDates, read_deadlines, read_time
from grader.people.matching import Directory, match_roster, namesakes, with_roster
from grader.people.register import People, Person, plain_name
from grader.people.roster import Member, Roster
from grader.submissions.formats import TIMESTAMP, Lms, nbgrader_time
from grader.submissions.receipts import Receipt, read_receipts, write_receipts

T = TypeVar("T")
CHANGED = "the submission or its tests have changed since grading: it must be graded again"


@dataclass
class Standing:
    student: str
    person: Person
    status: Status
    record: Record = field(default_factory=Record)
    causes: tuple[str, ...] = ()
    tests: dict[Cell, TestResult] = field(default_factory=dict)
    receipt: Receipt | None = None
    rows: list[Member] = field(default_factory=list)  # on the roster; several for a group
    received: datetime | None = None
    days_late: int | None = 0  # None: late or not, no time is known
    penalty: float = 0.0

    @property
    def label(self) -> str:
        return self.person.name or self.student

    @property
    def has_marks(self) -> bool:
        return self.status not in (Status.NOT_GRADED, Status.NO_SUBMISSION)

    @property
    def earned(self) -> float:
        return sum(mark.points for mark in self.record.marks.values())

    @property
    def points(self) -> float:
        return self.earned - self.penalty


@dataclass(frozen=True)
class Standings:
    week: str
    maxima: dict[Cell, float]
    students: list[Standing]
    notices: list[str]

    @property
    def maximum(self) -> float:
        return sum(self.maxima.values())

    @property
    def submitted(self) -> list[Standing]:
        return [each for each in self.students if each.status is not Status.NO_SUBMISSION]


def read_standings(course: Course, week: str, roster: Roster | None = None) -> Standings:
    book, results, people = read_book(course, week), read_results(course, week), People(course)
    receipts = read_receipts(course, week)
    sent = submitters(course, week)
    for student in changed_since_grading(course, week, sent & results.keys()):
        results[student] = Result(student, week, Status.NOT_GRADED, (CHANGED,))
    standings = {
        student: _standing(student, _person(student, people, book), book, results.get(student), receipts)
        for student in sorted(sent)
    }
    if roster:
        absent = _join_roster(roster, standings, week)
    else:
        # Someone who is known by a single assignment's number cannot be missed in another.
        lasting = {
            student for student, person in people.by_id.items() if person.name or _has_lasting_key(person)
        }
        known = lasting | (book.students.keys() - people.by_id.keys())
        absent = [Standing(s, _person(s, people, book), Status.NO_SUBMISSION) for s in sorted(known - sent)]
    everyone = [*standings.values(), *absent]
    rules = read_deadlines(course)
    dates = rules.weeks.get(week, WeekDates())
    if roster:
        _remember(roster, standings, people, timed=bool(dates.due or book.due))
        people.save()
        write_receipts(course, week, receipts)
    notices = _apply_deadlines(course, week, everyone, book, rules, complete=bool(roster))
    return Standings(week, book.maxima, everyone, notices)


def _has_lasting_key(person: Person) -> bool:
    return any("/" not in key.partition(":")[0] for key in person.keys)


def submitters(course: Course, week: str) -> set[str]:
    """Those with a folder in submitted/. Having none at all is an error."""
    pattern = course.folder(course.layout.submitted_directory, week, "*").relative_to(course.root)
    at = pattern.parts.index("*") - len(pattern.parts)
    found = {folder.parts[at] for folder in course.root.glob(pattern.as_posix()) if folder.is_dir()}
    found -= set(course.layout.student_id_exclude.split(","))
    if not found:
        raise CourseError(f"{week} has no submissions yet. Run `mlcourse grade {week} DOWNLOAD.zip` first.")
    return found


def _person(student: str, people: People, book: Book) -> Person:
    person, (name, email) = people.get(student), book.students.get(student, ("", ""))
    keys = [*person.keys, *([f"email:{email.casefold()}"] if email else [])]
    return Person(person.name or name, keys, person.has_namesake)


def _standing(
    student: str, person: Person, book: Book, result: Result | None, receipts: Mapping[str, Receipt]
) -> Standing:
    record, receipt = book.records.get(student), receipts.get(student)
    causes = result.causes if result else ()
    if not record or not record.marks or (result and result.status is Status.NOT_GRADED):
        causes = causes or ("grading has not been run on it",)
        return Standing(student, person, Status.NOT_GRADED, causes=causes, receipt=receipt)
    if record.flagged:
        status, causes = Status.NEEDS_REVIEW, causes or ("flagged in the Formgrader",)
    elif book.maxima.keys() - record.marks.keys() or any(mark.pending for mark in record.marks.values()):
        status = Status.AWAITING
    else:
        status = Status.MARKED
    tests = {(test.notebook, test.grade_id): test for test in result.tests} if result else {}
    return Standing(student, person, status, record, causes, tests, receipt)


def _join_roster(roster: Roster, standings: Mapping[str, Standing], week: str) -> list[Standing]:
    """Give each standing its rows. Returns a standing for each row that is left over."""
    matched = match_roster(roster, {student: each.person for student, each in standings.items()}, week)
    if not matched:
        raise CourseError(
            f"None of the {len(standings)} students who submitted {week} is in {roster.table.file}. Is it this "
            "course's, and for Moodle this assignment's? Anonymous Canvas downloads cannot be matched."
        )
    for member, student in matched.items():
        standings[student].rows.append(member)
    for each in standings.values():
        each.person = with_roster(each.person, each.rows)
    return [
        Standing("", with_roster(Person(), [member]), Status.NO_SUBMISSION, rows=[member])
        for member in roster.members
        if member not in matched
    ]


def _remember(roster: Roster, standings: Mapping[str, Standing], people: People, timed: bool) -> None:
    """Downloads lack names or addresses, and Moodle's lacks times. Keep the roster's for later commands."""
    shared = namesakes(roster)
    for student, each in standings.items():
        if len(each.rows) == 1:
            person = people.learn(student, each.person.name, each.person.keys)
            person.has_namesake |= plain_name(person.name) in shared
        if timed and each.rows and each.receipt and each.receipt.lms == Lms.MOODLE:
            row = each.rows[0].row
            if (text := row.get("lastmodifiedsubmission")).strip("-"):
                each.receipt.time = read_time(text, row.where).isoformat()


def _apply_deadlines(
    course: Course, week: str, everyone: list[Standing], book: Book, rules: Deadlines, complete: bool
) -> list[str]:
    """Set each submission's lateness and penalty. `complete` says that everyone in the class is listed."""
    dates, notices = rules.weeks.get(week, WeekDates()), []
    people: dict[str, Person] = {each.student or each.rows[0].row.where: each.person for each in everyone}
    directory = Directory(people) if dates.extensions or dates.received else Directory({})

    def by_student(entries: Mapping[str, T], table: str) -> dict[str, T]:
        found, where = {}, f"{deadlines.FILE}, {week}'s {table}"
        for who, value in entries.items():
            if (student := directory.find(who, where)) in found:
                raise CourseError(f"{where}: {student} is listed twice.")
            if student:
                found[student] = value
            elif complete:
                raise CourseError(
                    f"{where}: no student is known as {who!r}. Use an id, a name or an address."
                )
            else:
                notices.append(f"{where}: no one who submitted is known as {who!r}.")
        return found

    extensions, received = by_student(dates.extensions, "extensions"), by_student(dates.received, "received")
    usual = dates.due or book.due
    if extensions and not usual:
        raise CourseError(f"{deadlines.FILE}: {week} has extensions, but no due date.")
    for each in everyone:
        if each.status is Status.NO_SUBMISSION:
            continue
        time = received.get(each.student) or _received(course, week, each)
        if time and not time.tzinfo and usual and not rules.zone:
            raise CourseError(f"The LMS gave times without a zone. Name the course's in {deadlines.FILE}.")
        each.received = rules.local(time) if time and (time.tzinfo or rules.zone) else time
        flagged_late = bool(each.receipt and each.receipt.late)
        if not time:
            in_time = each.receipt and each.receipt.lms == Lms.CANVAS and not flagged_late
            each.days_late = None if flagged_late or (usual and not in_time) else 0
        elif usual:
            extension = extensions.get(each.student, each.record.extension)
            due = rules.local(usual) + extension if isinstance(extension, timedelta) else extension
            each.days_late = rules.days_late(time, due)
        share = (each.days_late or 0) * rules.percent_per_day / 100
        penalty = share * book.maximum if rules.percent_per_day else each.record.penalty
        each.penalty = max(0.0, min(penalty, each.earned))
    return notices


def _received(course: Course, week: str, standing: Standing) -> datetime | None:
    if standing.receipt and standing.receipt.time and standing.receipt.lms != Lms.EXCHANGE:
        return datetime.fromisoformat(standing.receipt.time)
    file = course.folder(course.layout.submitted_directory, week, standing.student) / TIMESTAMP
    return nbgrader_time(file.read_text(errors="replace")) if file.is_file() else None


def lateness(standing: Standing) -> str:
    if standing.days_late is None:
        return "late, time unknown" if standing.receipt and standing.receipt.late else "time unknown"
    return f"{standing.days_late} day{'s' * (standing.days_late > 1)} late" if standing.days_late else ""
