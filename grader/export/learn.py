"""Keep what a roster tells and a download does not: names, addresses, and Moodle's times and statuses."""

from grader.course import Course
from grader.engine.pipeline import name_students
from grader.engine.standings import person_of
from grader.gradebook.marks import read_book
from grader.people.deadlines import WeekDates, read_deadlines
from grader.people.matching import match_roster, namesakes, with_roster
from grader.people.register import People, plain_name
from grader.people.roster import Member, Roster
from grader.submissions.folders import submitted_folders
from grader.submissions.formats import Lms
from grader.submissions.receipts import note_worksheet, read_receipts, write_receipts


def learn_roster(course: Course, week: str, roster: Roster) -> None:
    book, people, receipts = read_book(course, week), People(course), read_receipts(course, week)
    sent = {student: person_of(student, people, book) for student in submitted_folders(course, week)}
    rows: dict[str, list[Member]] = {}
    for member, student in match_roster(roster, sent, week).items():
        rows.setdefault(student, []).append(member)
    timed, shared = (
        bool(read_deadlines(course).weeks.get(week, WeekDates()).due or book.due),
        namesakes(roster),
    )
    for student, members in rows.items():
        if len(members) == 1:
            told = with_roster(sent[student], members)
            person = people.learn(student, told.name, told.keys)
            person.has_namesake |= plain_name(person.name) in shared
        if roster.is_moodle and (receipt := receipts.get(student)) and receipt.lms == Lms.MOODLE:
            note_worksheet(receipt, members[0].row, timed)
    people.save()
    write_receipts(course, week, receipts)
    if book.weeks:
        name_students(course)
