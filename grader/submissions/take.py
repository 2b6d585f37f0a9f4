"""Take a download in: refuse another week's, learn who sent what, and bring submitted/ up to date."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from grader.authoring.master import read_masters
from grader.course import Course
from grader.errors import CourseError
from grader.files import write_whole
from grader.people.deadlines import read_deadlines
from grader.people.register import People, Sender
from grader.people.roster import read_roster
from grader.submissions.archive import LEADS_OUT, Entry, open_source
from grader.submissions.attempts import Inbox, read_attempt
from grader.submissions.folders import Allowance, spread
from grader.submissions.formats import GRADESCOPE_INDEX, Lms, Upload, is_other_week, read_names
from grader.submissions.receipts import read_receipts, unfinished_file, write_receipts
from grader.submissions.recognise import Handouts, read_handouts
from grader.submissions.unpack import read_uploads
from grader.text import listed, printable


@dataclass
class Intake:
    students: list[str] = field(default_factory=list)  # everyone in the download
    changed: list[str] = field(default_factory=list)  # those whose folder is new or was replaced
    notices: list[str] = field(default_factory=list)


def take_in(course: Course, week: str, source: Path) -> Intake:
    source = _inbound(course, source)
    submitted = (course.root / course.layout.submitted_directory).resolve()
    if source.resolve() == submitted:
        return Intake()
    if source.resolve() in (*submitted.parents, course.root) or submitted in source.resolve().parents:
        raise CourseError(f"{source} overlaps {submitted.name}/. Give the download, or no source at all.")
    handouts, intake, people = (
        read_handouts(course, week, read_masters(course, week)),
        Intake(),
        People(course),
    )
    inbox = Inbox(course, week, handouts, read_deadlines(course), read_receipts(course, week))
    with open_source(source) as found:
        entries = [entry for entry in found if not entry.is_clutter]
        inside = [entry for entry in entries if entry.refusal != LEADS_OUT]
        if not (uploads := read_names(inside, week, course.weeks(), len(handouts.masters))):
            raise CourseError(f"{source} holds no submission of {week}. docs/lms.md lists the formats.")
        _refuse_other_work(source, week, uploads, handouts)
        senders = [upload.sender for upload in uploads]
        ids = people.identify(senders, week, lambda: _worksheet_emails(source, senders))
        by_student = defaultdict(list)
        for upload in uploads:
            by_student[ids[upload.sender]].append(upload)
        write_whole(unfinished_file(course, week), os.fsencode(source))
        people.save()
        try:
            for student, theirs in sorted(by_student.items()):
                changed, notices = inbox.take(student, theirs)
                intake.students.append(student)
                intake.changed += [student] * changed
                intake.notices += [f"{student}: {notice}." for notice in notices]
        finally:
            write_receipts(course, week, inbox.receipts)
        intake.notices += _strays(inbox, entries, uploads)
        unfinished_file(course, week).unlink()
    intake.notices += _other_owners(by_student)
    if clutter := len(found) - len(entries):
        intake.notices.append(f"Passed over {clutter} system files, such as .DS_Store or .ipynb_checkpoints.")
    summary = f"Took in {len(intake.students)} submissions from {uploads[0].lms}: {len(intake.changed)} new."
    intake.notices.insert(0, summary)
    return intake


def _refuse_other_work(source: Path, week: str, uploads: Sequence[Upload], handouts: Handouts) -> None:
    """Stop, before anything is written, if most students in the download sent some other notebook."""
    by_sender = defaultdict(list)
    for upload in uploads:
        by_sender[upload.sender].append(upload)
    sample = [read_attempt(theirs, handouts).found for theirs in spread(list(by_sender.values()), 25)]
    others = [found for found in sample if not found.notebooks]
    ours, foreign = len(sample) - len(others), [found for found in others if found.foreign]
    if len(foreign) > ours or (not ours and len(others) > 3):
        raise CourseError(
            f"{source} is not a download of {week}, so nothing was taken from it. "
            f"For example, {printable((foreign or others)[0].refusal)}."
        )


def _inbound(course: Course, source: Path) -> Path:
    """The folder in which an exchange keeps its submissions, or any other source as it is."""
    inside = (source / course.layout.course_id / "inbound", source / "inbound")
    return next(filter(Path.is_dir, inside), source)


def _worksheet_emails(source: Path, senders: Sequence[Sender]) -> dict[str, str] | None:
    """Addresses from a Moodle worksheet beside the download, if one lists these participants."""
    for file in sorted(
        path for kind in ("csv", "xlsx") for path in source.resolve().parent.glob(f"*.{kind}")
    ):
        with suppress(CourseError, OSError):
            emails = {member.key("moodle"): member.key("email") for member in read_roster(file).members}
            if 2 * sum(sender.key in emails for sender in senders) > len(senders):
                return emails
    return None


def _strays(inbox: Inbox, entries: Sequence[Entry], uploads: Sequence[Upload]) -> list[str]:
    """Keep and name the files that belong to no student."""
    claimed, weeks = {id(upload.entry) for upload in uploads}, inbox.course.weeks()
    left = [entry for entry in entries if id(entry) not in claimed]
    strays = [entry for entry in left if not is_other_week(entry, inbox.week, weeks)]
    notices = [f"Passed over {len(left) - len(strays)} files of other weeks."] * (len(strays) < len(left))
    if uploads[0].lms is Lms.GRADESCOPE:
        strays = [entry for entry in strays if entry.parts[-1] != GRADESCOPE_INDEX]
    allowance, nobody = Allowance(), Sender("", "")
    if files := read_uploads([Upload(entry, Lms.FOLDER, nobody, entry.path) for entry in strays], allowance):
        kept = inbox.keep("_unclaimed", files).relative_to(inbox.course.root)
        notices.append(
            f"No student is named by {listed([repr(file.path) for file in files])}: kept in {kept}."
        )
    return notices + [f"{note}." for note in allowance.left_out]


def _other_owners(by_student: Mapping[str, Sequence[Upload]]) -> list[str]:
    """Name the files that belong to another user: anyone can write to an exchange under any name."""
    if os.name != "posix":
        return []
    import pwd

    odd = []
    for student, uploads in by_student.items():
        for upload in uploads:
            if upload.lms is Lms.EXCHANGE and upload.entry.owner not in (None, os.getuid()):
                with suppress(KeyError):
                    if (owner := pwd.getpwuid(upload.entry.owner or 0).pw_name) != upload.sender.label:
                        odd.append(f"{student}: files in the exchange under this name belong to {owner}.")
    return list(dict.fromkeys(odd))
