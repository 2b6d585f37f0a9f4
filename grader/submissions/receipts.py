"""What is known of each submission that was taken in: where it came from, and when."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from grader import store
from grader.course import Course


@dataclass
class Receipt:
    lms: str
    digest: str  # of the files that count
    attempt: str = ""  # larger for a later attempt from the same LMS; empty where it does not say
    time: str = ""  # ISO 8601, without a zone where the LMS gives none
    late: bool = False  # Canvas's flag
    address: str = ""  # the start of a name under which the LMS takes feedback back
    sent_as: str = ""  # the student's name for the file at that address
    earlier: list[str] = field(default_factory=list)  # digests of the attempts that this one replaced


def _file(course: Course, week: str) -> Path:
    return store.private(course, "receipts", f"{week}.json")


def read_receipts(course: Course, week: str) -> dict[str, Receipt]:
    return {student: Receipt(**about) for student, about in store.load(_file(course, week)).items()}


def write_receipts(course: Course, week: str, receipts: Mapping[str, Receipt]) -> None:
    store.save(_file(course, week), {student: vars(receipt) for student, receipt in receipts.items()})
