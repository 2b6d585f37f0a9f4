"""Decide which of a student's attempts counts, and put it in their folder in submitted/."""

import hashlib
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, tzinfo
from functools import cached_property
from itertools import groupby
from pathlib import Path, PurePosixPath

from grader import store
from grader.course import Course
from grader.files import replace_folder, write_whole
from grader.people.deadlines import Deadlines, WeekDates
from grader.submissions.folders import LEFT_OUT, Allowance, submitted_files
from grader.submissions.formats import TIMESTAMP, Lms, Upload
from grader.submissions.receipts import Receipt
from grader.submissions.recognise import Handouts
from grader.submissions.submission import Submission, read_submission, sort_files
from grader.submissions.unpack import File, as_tree, read_uploads, unzipped

_REUSED_NAME = re.compile(
    r"-(\d{1,2}|[0-9a-f-]{36})(?=\.\w+$)"
)  # Canvas makes hw-1.ipynb of a second hw.ipynb


@dataclass(frozen=True)
class Attempt:
    last: Upload
    sent: list[File]  # as they came
    files: dict[str, File]  # with the student's own zip opened
    left_out: list[str]
    handouts: Handouts

    @cached_property
    def found(self) -> Submission:
        return sort_files(
            {name: file.data for name, file in self.files.items()}, self.handouts, self.left_out
        )

    @property
    def order(self) -> str:
        """Larger for a later attempt. Moodle's names do not say, but the dates in its zips do."""
        if self.last.lms is Lms.MOODLE:
            return "".join(f"{part:02}" for part in self.last.entry.dated)
        return f"{self.last.serial:020}" if self.last.serial else self.last.attempt


def read_attempt(uploads: Sequence[Upload], handouts: Handouts) -> Attempt:
    allowance = Allowance()
    sent = read_uploads(uploads, allowance)
    opened = [each for file in sent for each in unzipped(file, allowance)]
    tree = as_tree([(file.path, file.data) for file in opened])
    last = max(uploads, key=lambda upload: (upload.serial, upload.entry.dated))
    return Attempt(last, sent, dict(zip(tree, opened)), allowance.left_out, handouts)


def _by_attempt(uploads: Sequence[Upload], notebooks: int) -> list[list[Upload]]:
    """One student's uploads, attempt by attempt. `notebooks` is how many the week has."""
    ordered = sorted(uploads, key=lambda upload: (upload.attempt, upload.serial))
    # Canvas tells no attempts apart, but of two notebooks under one name the first has been replaced.
    named = [
        upload for upload in ordered if upload.serial and upload.path.endswith(".ipynb") and notebooks == 1
    ]
    latest = {_REUSED_NAME.sub("", upload.path): upload for upload in named}
    replaced = [upload for upload in named if upload not in latest.values()]
    rest = groupby((upload for upload in ordered if upload not in replaced), lambda upload: upload.attempt)
    return [[upload] for upload in replaced] + [list(group) for _, group in rest]


@dataclass(frozen=True)
class Inbox:
    """One week's folders in submitted/, with their receipts and originals."""

    course: Course
    week: str
    handouts: Handouts
    deadlines: Deadlines
    receipts: dict[str, Receipt]

    def take(self, student: str, uploads: Sequence[Upload]) -> tuple[bool, list[str]]:
        """Returns whether the student's folder has changed, and what to tell the instructor."""
        groups, changed = _by_attempt(uploads, len(self.handouts.masters)), False
        is_first = student not in self.receipts
        for group in groups:
            attempt = read_attempt(group, self.handouts)
            taken, notices = self._take(student, attempt, self.keep(student, attempt.sent).name)
            changed |= taken
        if is_first and changed:
            self.receipts[student].earlier_times = []
        return changed, [f"sent {len(groups)} attempts"] * (len(groups) > 1) + notices

    def keep(self, student: str, files: Sequence[File]) -> Path:
        """Keep files as they were sent, in a folder named by their digest."""
        whole = hashlib.sha256()
        for file in sorted(files, key=lambda file: file.path):
            whole.update(f"{file.path}\0{len(file.data)}\0".encode())
            whole.update(file.data)
        folder = self._originals(student) / whole.hexdigest()[:16]
        if not folder.exists():
            replace_folder(folder, as_tree([(file.path, file.data) for file in files]), shutil.rmtree)
        return folder

    def _originals(self, student: str) -> Path:
        return store.private(self.course, "originals", self.week, student)

    def _take(self, student: str, attempt: Attempt, digest: str) -> tuple[bool, list[str]]:
        """A later attempt replaces an earlier one, unless only the earlier holds a notebook of this week."""
        folder = self.course.folder(self.course.layout.submitted_directory, self.week, student)
        before, lms = self.receipts.get(student), attempt.last.lms
        if folder.is_dir():
            if before and digest == before.digest and (lms is Lms.MOODLE or _compare(attempt, before) <= 0):
                if before.lms == lms and (lms is Lms.MOODLE or not _compare(attempt, before)):
                    before.late = (
                        attempt.last.late
                    )  # Canvas drops its flag once an extension is entered there
                    before.attempt, before.time_is_fixed = max(before.attempt, attempt.order), False
                return False, []
            held = read_submission(submitted_files(self.course, folder), self.handouts).notebooks
            if before and (held or not attempt.found.notebooks) and _is_earlier(attempt, digest, before):
                return False, ["this is an earlier attempt than the one taken in before, which stays"]
            if held and not attempt.found.notebooks:
                cause = f"a later attempt cannot be graded ({attempt.found.refusal}), so an earlier one was"
                if not before or digest not in before.earlier:
                    noted = (folder / LEFT_OUT).read_bytes() if (folder / LEFT_OUT).is_file() else b""
                    write_whole(folder / LEFT_OUT, noted + f"{cause}\n".encode(errors="replace"))
                if before:
                    before.earlier = list(dict.fromkeys([*before.earlier, digest]))
                return False, [cause]
        content, notices = self._content(attempt)
        # What was there may have been mended by hand, so it joins the originals.
        originals = self._originals(student)
        replace_folder(
            folder, content, lambda old: shutil.move(old, tempfile.mkdtemp("", "replaced-", originals))
        )
        self.receipts[student] = self._receipt(attempt, digest, before)
        return True, notices

    def _content(self, attempt: Attempt) -> tuple[dict[str, bytes], list[str]]:
        """The folder's files: the chosen notebooks under the week's names, and the rest as those see them."""
        files, chosen, last = attempt.files, attempt.found.chosen, attempt.last
        content = [(f"{name}.ipynb", files[theirs].data) for name, theirs in chosen.items()]
        if last.time:
            content.append((TIMESTAMP, _timestamp(last.time, self.deadlines.zone).encode()))
        if attempt.left_out:
            content.append(
                (LEFT_OUT, "".join(f"{line}\n" for line in attempt.left_out).encode(errors="replace"))
            )
        home, notices = f"{PurePosixPath(next(iter(chosen.values()), '')).parent}/", list(attempt.left_out)
        for name in [name for name in files if name not in chosen.values()]:
            if (path := name.removeprefix(home)).casefold() != TIMESTAMP or last.lms is Lms.FOLDER:
                content.append((path, files[name].data))
            elif last.lms is not Lms.EXCHANGE:
                notices.append(f"their own {TIMESTAMP} was left out: only the LMS says when work came in")
        return as_tree(content), notices

    def _receipt(self, attempt: Attempt, digest: str, before: Receipt | None) -> Receipt:
        last = attempt.last
        main = next((attempt.files[name].upload for name in attempt.found.chosen.values()), last)
        sent_as = next((file.upload.path for file in attempt.sent if file.upload.address == main.address), "")
        time = last.time.isoformat() if last.time else ""
        receipt = Receipt(last.lms, digest, attempt.order, time, last.late, main.address, sent_as)
        if not before:
            return receipt
        receipt.earlier = list(dict.fromkeys([*before.earlier, before.digest]))
        if last.lms is Lms.FOLDER:  # sent by hand: feedback still goes by the LMS
            return replace(receipt, attempt=before.attempt, address=before.address, sent_as=before.sent_as)
        dates = self.deadlines.weeks.get(self.week, WeekDates())
        same = digest == before.digest and attempt.order == before.attempt  # its folder had been removed
        return (
            before if same else replace(receipt, earlier_times=list(map(dates.received_line, dates.received)))
        )


def _compare(attempt: Attempt, before: Receipt) -> int:
    """Above 0 if the LMS says that the attempt came after the receipt's, below 0 if before, or else 0."""
    if before.lms not in (attempt.last.lms, Lms.FOLDER) or len(attempt.order) != len(before.attempt):
        return 0
    return (attempt.order > before.attempt) - (attempt.order < before.attempt)


def _is_earlier(attempt: Attempt, digest: str, before: Receipt) -> bool:
    """Where the LMS gives no sure order, files that were seen before are the earlier ones."""
    order = _compare(attempt, before)
    return order < 0 or (digest in before.earlier and (not order or attempt.last.lms is Lms.MOODLE))


def _timestamp(time: datetime, zone: tzinfo | None) -> str:
    if not (time.tzinfo or zone):
        return f"{time:%Y-%m-%d %H:%M:%S.%f}"
    return f"{time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC):%Y-%m-%d %H:%M:%S.%f} UTC"
