"""Where each student stands in a week. Every export and page takes its marks from here, and nothing here writes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from grader import store
from grader.course import Course
from grader.engine.freshness import GRADED_FOLDER, Freshness
from grader.engine.lateness import Clock, plugin_penalties
from grader.errors import CourseError
from grader.gradebook.marks import Book, Record, read_book
from grader.gradebook.results import Cell, Status, TestResult
from grader.people.matching import match_roster, with_roster
from grader.people.register import People, Person
from grader.people.roster import Member, Roster
from grader.submissions.folders import submitted_folders
from grader.submissions.receipts import Receipt, read_receipts, unfinished_file
from grader.text import number


@dataclass
class Standing:
    """One student in one week."""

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
    book, people, receipts = read_book(course, week), People(course), read_receipts(course, week)
    if not (folders := submitted_folders(course, week)):
        raise CourseError(f"{week} has no submissions yet. Run `mlcourse grade {week} DOWNLOAD.zip` first.")
    check_gradebook(course, book)
    check_intake(course, week)
    freshness = Freshness(course, week)
    sent = {
        student: Standing(student, person_of(student, people, book), Status.NOT_GRADED) for student in folders
    }
    absent = _join_roster(roster, sent, week) if roster else _absent(people, book, set(sent))
    everyone = [*sent.values(), *absent]
    named = {each.student or each.rows[0].row.where: each.person for each in everyone}
    clock, by_plugin = Clock(course, week, book, named, complete=bool(roster)), plugin_penalties(course, book)
    for student, each in sent.items():
        each.receipt, record = receipts.get(student), book.records.get(student, Record())
        timing = clock.timing(student, folders[student], each.receipt, record)
        each.received, each.days_late = timing.received, timing.days_late
        doubts = [doubt for doubt in (timing.doubt, each.receipt and each.receipt.doubt) if doubt]
        _assess(each, book, freshness.why_stale(book, student, folders[student]), doubts)
        if percent := clock.rules.percent_per_day:
            penalty = (each.days_late or 0) * percent / 100 * book.maximum
        else:
            penalty = sum(by_plugin.get(student, record.penalties).values())
        each.penalty = max(0.0, min(penalty, each.earned))
    return Standings(week, book.maxima, everyone, clock.notices)


def _assess(standing: Standing, book: Book, stale: str, doubts: list[str]) -> None:
    """Set a submission's status and its causes and, if its marks are current, those."""
    result = book.results.get(standing.student)
    causes = result.causes if result else ()
    if stale or (result and result.status is Status.NOT_GRADED):
        standing.causes = (stale,) if stale else causes
        return
    standing.record = record = book.records[standing.student]
    standing.tests = {(test.notebook, test.grade_id): test for test in result.tests} if result else {}
    doubts += [
        f"the manual mark for {name} is {number(mark.manual or 0)}, and it is worth {number(mark.maximum)}"
        for (_, name), mark in record.marks.items()
        if mark.out_of_range
    ]
    standing.causes = (*(causes or ("flagged in the Formgrader",) * record.flagged), *doubts)
    if record.flagged or doubts:
        standing.status = Status.NEEDS_REVIEW
    elif book.maxima.keys() - record.marks.keys() or any(mark.pending for mark in record.marks.values()):
        standing.status = Status.AWAITING
    else:
        standing.status = Status.MARKED


def check_gradebook(course: Course, book: Book) -> None:
    """Stop if the course has been graded, and the gradebook knows none of it."""
    graded = {path.name for path in store.private(course, GRADED_FOLDER).glob("[!.]*")}
    if not book.weeks:
        graded |= {
            week
            for week in course.weeks()
            if submitted_folders(course, week, course.layout.autograded_directory)
        }
    if graded and not graded & book.weeks:
        raise CourseError(
            f"{min(graded)} has been graded, but the gradebook ({course.layout.db_url}) is missing or has none "
            "of it. Put it back from a backup: manual marks and comments are kept nowhere else. "
            "To begin again without them, run `mlcourse grade WEEK --new-gradebook`."
        )


def check_intake(course: Course, week: str) -> None:
    """Stop if a download is only partly taken in, since some students' latest work is then missing."""
    if (file := unfinished_file(course, week)).is_file():
        source = file.read_text(errors="replace")
        raise CourseError(
            f"{source} is only partly taken in. Run `mlcourse grade {week} {source}` to its end."
        )


def person_of(student: str, people: People, book: Book) -> Person:
    """What the register and the gradebook together know of a student."""
    person, (name, email) = people.get(student), book.students.get(student, ("", ""))
    keys = [*person.keys, *([f"email:{email.casefold()}"] if email else [])]
    return Person(person.name or name, keys, person.has_namesake)


def _absent(people: People, book: Book, sent: set[str]) -> list[Standing]:
    """Those who are known from other weeks, unless only by a number that held for one assignment."""
    lasting = {
        student
        for student, person in people.by_id.items()
        if person.name or any("/" not in key.partition(":")[0] for key in person.keys)
    }
    known = lasting | (book.students.keys() - people.by_id.keys())
    return [Standing(s, person_of(s, people, book), Status.NO_SUBMISSION) for s in sorted(known - sent)]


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


def lateness(standing: Standing) -> str:
    if standing.days_late is None:
        return "late, time unknown" if standing.receipt and standing.receipt.late else "time unknown"
    return f"{standing.days_late} day{'s' * (standing.days_late > 1)} late" if standing.days_late else ""
