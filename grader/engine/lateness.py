"""Work out when each submission came, how late that is, and what it costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from grader.course import Course
from grader.errors import CourseError
from grader.gradebook.marks import Book, Record
from grader.people.deadlines import FILE, WeekDates, read_deadlines
from grader.people.matching import Directory
from grader.people.register import Person
from grader.submissions.folders import submitted_time
from grader.submissions.formats import Lms
from grader.submissions.receipts import Receipt


@dataclass(frozen=True)
class Timing:
    received: datetime | None = None
    days_late: int | None = 0  # None: late or not, no time is known
    doubt: str = ""  # why the mark must wait for the instructor


class Clock:
    """One week's deadlines, for these people. `complete` says that they are the whole class."""

    def __init__(
        self, course: Course, week: str, book: Book, people: Mapping[str, Person], complete: bool
    ) -> None:
        self.rules, self.week, self.notices = read_deadlines(course), week, list[str]()
        self.dates = dates = self.rules.weeks.get(week, WeekDates())
        self.due = dates.due or book.due
        directory = Directory(people if dates.extensions or dates.received else {})
        self.extensions = self._by_student(dates.extensions, "extensions", directory, complete)
        self.received = self._by_student(
            {who: who for who in dates.received}, "received", directory, complete
        )
        if self.extensions and not self.due:
            raise CourseError(f"{FILE}: {week} has extensions, but no due date.")

    def _by_student[T](
        self, entries: Mapping[str, T], table: str, directory: Directory, complete: bool
    ) -> dict[str, T]:
        found, where = {}, f"{FILE}, {self.week}'s {table}"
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
                self.notices.append(f"{where}: no one who submitted is known as {who!r}.")
        return found

    def timing(self, student: str, folder: Path, receipt: Receipt | None, record: Record) -> Timing:
        rules, who = self.rules, self.received.get(student)
        outdated = bool(who and receipt and self.dates.received_line(who) in receipt.earlier_times)
        if who and not outdated:
            time: datetime | None = self.dates.received[who]
        elif receipt and receipt.time and receipt.lms != Lms.EXCHANGE:
            time = datetime.fromisoformat(receipt.time)
        else:
            time = submitted_time(folder)
        if not time:
            late = bool(receipt and receipt.late)
            in_time = not late and (not self.due or (receipt and receipt.lms == Lms.CANVAS))
            doubt = f"its time under `received` in {FILE} is that of an earlier attempt: enter this one's"
            return Timing(None, 0 if in_time else None, doubt * (outdated and not in_time))
        if not (time.tzinfo or rules.zone):
            if self.due:
                raise CourseError(f"The LMS gave times without a zone. Name the course's in {FILE}.")
            return Timing(time)
        if not self.due:
            return Timing(rules.local(time))
        granted = (
            datetime.fromisoformat(receipt.extension) if receipt and receipt.extension else record.extension
        )
        extension = self.extensions.get(student, granted)
        due = rules.local(self.due) + extension if isinstance(extension, timedelta) else extension
        return Timing(rules.local(time), rules.days_late(time, due))


def uses_late_plugin(course: Course) -> bool:
    return any(course.config.get(section) for section in ("LateSubmissionPlugin", "AssignLatePenalties"))


def plugin_penalties(course: Course, book: Book) -> dict[str, dict[str, float]]:
    """What the course's nbgrader late plugin takes off, by student and notebook. Empty if it has none.

    As in nbgrader, which applies it before any marking, the plugin is given the automatic points.
    """
    if not uses_late_plugin(course):
        return {}
    from nbgrader.preprocessors import AssignLatePenalties

    plugin = AssignLatePenalties(config=course.config).plugin_class(config=course.config)

    def penalty(student: str, record: Record, notebook: str) -> float:
        late = (
            (record.timestamp - book.due - record.extension).total_seconds()
            if record.timestamp and book.due
            else 0
        )
        if late <= 0:
            return 0.0
        marks = [mark for (name, _), mark in record.marks.items() if name == notebook]
        on_automatic, on_all = (
            float(min(max(plugin.late_submission_penalty(student, score, late) or 0, 0), score))
            for score in (sum(mark.auto or 0 for mark in marks), sum(mark.points for mark in marks))
        )
        # `nbgrader autograde --force` applies it to the manual marks too, and that is left as it is.
        return on_all if record.penalties[notebook] == on_all else on_automatic

    return {
        s: {name: penalty(s, record, name) for name in record.penalties} for s, record in book.records.items()
    }
