"""What is known of each submission that was taken in: where it came from, and when."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader import store
from grader.course import Course
from grader.errors import CourseError
from grader.people.deadlines import read_time
from grader.people.table import Row


@dataclass
class Receipt:
    lms: str
    digest: str  # of the files that count
    attempt: str = ""  # larger for a later attempt from the same LMS; empty where it does not say
    time: str = ""  # ISO 8601, without a zone where the LMS gives none
    late: bool = False  # Canvas's flag
    address: str = ""  # the start of a name under which the LMS takes feedback back
    sent_as: str = ""  # the student's name for the file at that address
    earlier: list[str] = field(
        default_factory=list
    )  # digests of the attempts that this one counts in place of
    earlier_times: list[str] = field(default_factory=list)  # what `received` held before this attempt came
    # What Moodle's grading worksheet says:
    extension: str = ""  # ISO 8601
    doubt: str = ""  # why these files may not be the student's final work
    time_is_fixed: bool = False  # `time` was read since the last download, so a later one is a new attempt


def note_worksheet(receipt: Receipt, row: Row, timed: bool) -> None:
    """Add what a Moodle download does not say. `timed` is whether the week has a deadline."""
    status, sent = row.get("status"), row.get("lastmodifiedsubmission").strip("-")
    extension = re.search(r"Extension granted until:? (.+?)(?: - |$)", status, re.IGNORECASE)
    receipt.extension = read_time(extension[1], row.where).isoformat() if extension and timed else ""
    try:
        time = read_time(sent, row.where).isoformat() if sent else receipt.time
    except CourseError:
        if timed:
            raise
        time = receipt.time
    if receipt.time_is_fixed and time > receipt.time:
        receipt.doubt = "Moodle has a later attempt: download the submissions, and grade again"
        return
    receipt.time, receipt.time_is_fixed = max(time, receipt.time), bool(time)
    unsent = re.match(r"Draft \(not submitted\)|Reopened|No submission", status, re.IGNORECASE)
    receipt.doubt = f'its status on Moodle is "{unsent[0]}"' if unsent else ""


def _file(course: Course, week: str) -> Path:
    return store.private(course, "receipts", f"{week}.json")


def unfinished_file(course: Course, week: str) -> Path:
    """Names the download that is being taken in, for as long as submitted/ may be half way."""
    return _file(course, week).with_suffix(".unfinished")


def read_receipts(course: Course, week: str) -> dict[str, Receipt]:
    return {student: Receipt(**about) for student, about in store.load(_file(course, week)).items()}


def write_receipts(course: Course, week: str, receipts: Mapping[str, Receipt]) -> None:
    store.save(_file(course, week), {student: vars(receipt) for student, receipt in receipts.items()})
