"""Take a download in: choose each student's attempt, keep the originals, and fill submitted/."""

import hashlib
import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from pathlib import Path

from grader import store
from grader.course import Course
from grader.errors import CourseError
from grader.people.deadlines import read_deadlines
from grader.people.register import People
from grader.people.roster import read_roster
from grader.submissions.archive import LEADS_OUT, Entry, open_source
from grader.submissions.formats import (
    GRADESCOPE_INDEX,
    TIMESTAMP,
    Lms,
    Sender,
    Upload,
    is_other_week,
    read_names,
)
from grader.submissions.receipts import Receipt, read_receipts, write_receipts
from grader.submissions.recognise import Handouts
from grader.submissions.unpack import Allowance, File, beside, write_files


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
    handouts = Handouts(course, week)
    intake, people, receipts = Intake(), People(course), read_receipts(course, week)
    zone, weeks = read_deadlines(course).zone, course.weeks()
    with open_source(source) as listed:
        entries = [entry for entry in listed if not entry.is_clutter]
        uploads = read_names([e for e in entries if e.refusal != LEADS_OUT], week, weeks, len(handouts))
        if not uploads:
            raise CourseError(f"{source} holds no submission of {week}. docs/lms.md lists the formats.")
        senders = [upload.sender for upload in uploads]
        ids = people.identify(senders, week, lambda: _worksheet_emails(source, senders))
        people.save()
        by_student = defaultdict(list)
        for upload in uploads:
            by_student[ids[upload.sender]].append(upload)
        try:
            for student, theirs in sorted(by_student.items()):
                notices: list[str] = []
                if receipt := _take(
                    course, week, student, theirs, receipts.get(student), handouts, zone, notices
                ):
                    receipts[student] = receipt
                    intake.changed.append(student)
                intake.students.append(student)
                intake.notices += [f"{student}: {notice}" for notice in notices]
        finally:
            write_receipts(course, week, receipts)
        intake.notices += _strays(course, week, entries, uploads)
    intake.notices += _other_owners(by_student)
    if clutter := len(listed) - len(entries):
        intake.notices.append(f"Passed over {clutter} system files, such as .DS_Store or .ipynb_checkpoints.")
    summary = f"Took in {len(intake.students)} submissions from {uploads[0].lms}: {len(intake.changed)} new."
    intake.notices.insert(0, summary)
    return intake


def _inbound(course: Course, source: Path) -> Path:
    """An exchange keeps its submissions in <course id>/inbound/."""
    inside = (source / course.layout.course_id / "inbound", source / "inbound")
    return next(filter(Path.is_dir, inside), source)


def _worksheet_emails(source: Path, senders: Sequence[Sender]) -> dict[str, str] | None:
    """Addresses from a Moodle worksheet beside the download, if one lists these participants."""
    for file in sorted(source.resolve().parent.glob("*.csv")):
        with suppress(CourseError):
            emails = {member.key("moodle"): member.key("email") for member in read_roster(file).members}
            if 2 * sum(sender.key in emails for sender in senders) > len(senders):
                return emails
    return None


def _take(
    course: Course,
    week: str,
    student: str,
    uploads: Sequence[Upload],
    before: Receipt | None,
    handouts: Handouts,
    zone: tzinfo | None,
    notices: list[str],
) -> Receipt | None:
    """Bring one student's folder up to date. Returns the new receipt, if anything changed."""
    originals = store.private(course, "originals", week, student)
    attempts = sorted({upload.attempt for upload in uploads})
    for attempt in attempts:
        allowance = Allowance(notices)
        files = allowance.read([upload for upload in uploads if upload.attempt == attempt])
        digest = _keep(originals, files)
    if len(attempts) > 1:
        notices.append(f"the latest of {len(attempts)} attempts counts.")
    last = max(uploads, key=lambda upload: (upload.attempt, upload.serial))
    order = f"{last.serial:020}" if last.serial else last.attempt
    folder = course.folder(course.layout.submitted_directory, week, student)
    if before and folder.is_dir():
        comparable = before.lms == last.lms and order and before.attempt
        if digest == before.digest and not (comparable and order > before.attempt):
            if before.lms == last.lms:
                before.late = last.late  # Canvas drops its flag once an extension is entered there
            return None
        if order < before.attempt if comparable else digest in before.earlier:
            notices.append("this is an earlier attempt than the one taken in before, which stays.")
            return None

    files = list(allowance.unzipped(files))
    chosen = _choose(files, handouts, notices)
    if len(attempts) > 1 and len(chosen) < len(handouts):
        kept = originals.relative_to(course.root)
        notices.append(f"the latest attempt lacks a notebook of this week. The earlier ones are in {kept}.")
    content = _content(files, chosen, handouts, last.lms, notices)
    if last.time:
        content.insert(0, (TIMESTAMP, _timestamp(last.time, zone).encode()))
    _replace(folder, content, originals)
    main = next(iter(chosen.values())).upload if chosen else last
    receipt = Receipt(last.lms, digest, order, last.time.isoformat() if last.time else "", last.late)
    receipt.address = main.address
    receipt.sent_as = next(u.path for u in uploads if u.address == main.address)
    if before:
        receipt.earlier = list(dict.fromkeys([*before.earlier, before.digest]))
        if last.lms is Lms.FOLDER and before.address:  # sent by hand: feedback still goes by the LMS
            receipt.address, receipt.sent_as = before.address, before.sent_as
    return receipt


def _keep(originals: Path, files: Sequence[File]) -> str:
    """Keep files as they were sent, in a folder named by their digest, and return that."""
    whole = hashlib.sha256()
    for file in sorted(files, key=lambda file: file.path):
        whole.update(f"{file.path}\0{len(file.data)}\0".encode())
        whole.update(file.data)
    digest = whole.hexdigest()[:16]
    if not (originals / digest).exists():
        _replace(originals / digest, [(file.path, file.data) for file in files], originals)
    return digest


def _choose(files: Sequence[File], handouts: Handouts, notices: list[str]) -> dict[str, File]:
    """For each of the week's notebooks: the copy uploaded last, or else the one with the most work in it."""
    copies = defaultdict(list)
    for file in files:
        if likeness := handouts.recognise(file.data):
            rank = (likeness.added > 0, file.upload.serial, likeness.added, file.path == likeness.notebook)
            copies[likeness.notebook].append((rank, file))
    chosen = {name: max(found, key=lambda pair: pair[0])[1] for name, found in sorted(copies.items())}
    for name, file in chosen.items():
        if others := [other.path for _, other in copies[name] if other is not file]:
            notices.append(f"sent {name} more than once: {file.path!r} counts, and not {_listed(others)}.")
    return chosen


def _content(
    files: Sequence[File], chosen: Mapping[str, File], handouts: Handouts, lms: Lms, notices: list[str]
) -> list[tuple[str, bytes]]:
    rest = [file for file in files if not any(file is each for each in chosen.values())]
    rest = [file for file in rest if not handouts.recognise(file.data)]
    if chosen:
        rest = beside(rest, next(iter(chosen.values())))
    if lms is not Lms.FOLDER:
        if lms is not Lms.EXCHANGE and any(file.path.casefold() == TIMESTAMP for file in rest):
            notices.append(f"their own {TIMESTAMP} was left out: only the LMS says when work came in.")
        rest = [file for file in rest if file.path.casefold() != TIMESTAMP]
    return [(name, file.data) for name, file in chosen.items()] + [(file.path, file.data) for file in rest]


def _timestamp(time: datetime, zone: tzinfo | None) -> str:
    if not (time.tzinfo or zone):
        return f"{time:%Y-%m-%d %H:%M:%S.%f}"
    return f"{time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC"


def _replace(folder: Path, content: Sequence[tuple[str, bytes]], originals: Path) -> None:
    """Put a whole folder in place. What was there, perhaps edited by hand, joins the originals."""
    draft = folder.with_name(f".{folder.name}.draft")
    if draft.exists():
        shutil.rmtree(draft)
    write_files(draft, content)
    if folder.exists():
        shutil.move(folder, tempfile.mkdtemp(prefix="replaced-", dir=originals))
    draft.rename(folder)


def _strays(course: Course, week: str, entries: Sequence[Entry], uploads: Sequence[Upload]) -> list[str]:
    """Keep and name the files that belong to no student."""
    claimed, weeks = {id(upload.entry) for upload in uploads}, course.weeks()
    left = [entry for entry in entries if id(entry) not in claimed]
    strays = [entry for entry in left if not is_other_week(entry, week, weeks)]
    notices = (
        [f"Passed over {len(left) - len(strays)} files of other weeks."] if len(strays) < len(left) else []
    )
    if uploads[0].lms is Lms.GRADESCOPE:
        strays = [entry for entry in strays if entry.parts[-1] != GRADESCOPE_INDEX]
    nobody = Sender("", "")
    if files := Allowance(notices).read([Upload(entry, Lms.FOLDER, nobody, entry.path) for entry in strays]):
        originals = store.private(course, "originals", week, "_unclaimed")
        kept = (originals / _keep(originals, files)).relative_to(course.root)
        notices.append(f"No student is named by {_listed([file.path for file in files])}: kept in {kept}.")
    return notices


def _other_owners(by_student: Mapping[str, Sequence[Upload]]) -> list[str]:
    """Anyone can write to an exchange under any name, so only the files' owner shows who did."""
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


def _listed(paths: Sequence[str], most: int = 8) -> str:
    more = f" and {len(paths) - most} more" if len(paths) > most else ""
    return ", ".join(map(repr, paths[:most])) + more
