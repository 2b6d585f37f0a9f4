"""From a file's path in a download to who sent it and when. docs/lms.md lists the formats."""

import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Any

import yaml
from dateutil import parser as dates

from grader.errors import CourseError
from grader.people.register import Sender
from grader.submissions.archive import READ_ERRORS, Entry
from grader.text import decoded


class Lms(StrEnum):
    CANVAS = "Canvas"
    MOODLE = "Moodle"
    BLACKBOARD = "Blackboard"
    BRIGHTSPACE = "Brightspace"
    GRADESCOPE = "Gradescope"
    EXCHANGE = "nbgrader's exchange"
    FOLDER = "a plain folder"


@dataclass(frozen=True)
class Upload:
    """A file of a download, with what its name says."""

    entry: Entry
    lms: Lms
    sender: Sender
    path: str  # as the student named it
    attempt: str = ""  # equal for the files of one attempt, and larger for a later one
    serial: int = 0  # Canvas numbers files in the order of their upload
    time: datetime | None = None  # has no zone where the LMS gives none
    late: bool = False
    address: str = ""  # the start of a name under which the LMS takes feedback back


# Canvas keeps a name's combining marks, which Python's \w leaves out.
_CANVAS_PATTERN = (
    r"(?:(?P<early>LATE_)?anon_(?P<anon>[A-Za-z0-9]{5})|"
    r"(?P<name>[\w\x80-\U0010ffff]*?%s)_(?:(?P<late>LATE|late)_)?(?P<user>[1-9]\d*))"
    r"_(?:(?P<serial>[1-9]\d*)_(?P<file>.+)|(?P<typed>(?:text|link)\.html))"
)
_CANVAS = re.compile(_CANVAS_PATTERN % "")
_CANVAS_NUMBERED_GROUP = re.compile(_CANVAS_PATTERN % r"_\d+")
_MOODLE = re.compile(
    r"(?P<address>(?P<name>[^_]*)(?:_(?P<number>\d+))?)_assignsubmission_[a-z]+_?(?P<file>.*)"
)
_BLACKBOARD = re.compile(r"(?P<start>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_BRIGHTSPACE = re.compile(
    r"(?P<user>\d+)-\d+ ?- (?P<name>.+?) ?- (?P<day>\w+\.? \d\d?, \d{4}|\d\d? \w+\.?,? \d{4}) "
    r"(?P<hour>\d\d?)[:_]?(?P<minute>\d\d)(?:\s(?P<half>[AP]M))?(?: - (?P<file>.+))?"
)
_EXCHANGE = re.compile(
    r"(?P<user>[^+]+)\+(?P<week>[^+]+)\+(?P<time>\d{4}-\d\d-\d\d \d\d.\d\d.\d\d[.\d]*(?: [+]?[^+]+)?)(?:\+.*)?"
)
TIMESTAMP = "timestamp.txt"
GRADESCOPE_INDEX = "submission_metadata.yml"
_RECEIPT = "blackboard-receipt.txt"
_NOT_WORK = {".csv", ".tsv", ".txt", ".md", ".xlsx", ".json", ".yml", ".toml"}


def read_names(entries: Sequence[Entry], week: str, weeks: Sequence[str], notebooks: int) -> list[Upload]:
    """The entries that belong to a student and this week, in whichever format the download has."""
    indexes = [entry for entry in entries if entry.parts[-1] == GRADESCOPE_INDEX]
    index = min(indexes, key=lambda entry: len(entry.parts), default=None)
    if index and (uploads := _gradescope(index, entries)):
        return uploads
    # The LMS names the outermost parts. A student's own names, further in, must not pass for its.
    for depth in range(max((len(entry.parts) for entry in entries), default=0)):
        deep = [entry for entry in entries if len(entry.parts) > depth]
        names = {entry.parts[depth] for entry in deep if len(entry.parts) > depth + 1 or _is_work(entry)}
        if any(map(_EXCHANGE.fullmatch, names)):
            return [upload for entry in deep if (upload := _exchange(entry, depth, week))]
        for pattern, read in _PATTERNS:
            if not any(map(pattern.fullmatch, names)):
                continue
            found = [(entry, match) for entry in deep if (match := pattern.fullmatch(entry.parts[depth]))]
            matches = [match for _, match in found]
            matches = _with_group_numbers(matches) if pattern is _CANVAS else matches
            uploads = [
                read(entry, match, entry.parts[depth + 1 :]) for (entry, _), match in zip(found, matches)
            ]
            if uploads[0].lms is not Lms.CANVAS or _is_canvas(uploads, len(names), notebooks):
                return _with_logins(uploads) if uploads[0].lms is Lms.BLACKBOARD else _unnamed(uploads)
        if len(names) > 1:
            break
    return _plain(entries, week, weeks, notebooks)


def is_other_week(entry: Entry, week: str, weeks: Sequence[str]) -> bool:
    named = (match["week"] if (match := _EXCHANGE.fullmatch(part)) else part for part in entry.parts[:-1])
    return any(name != week and name in weeks for name in named)


def _is_work(entry: Entry) -> bool:
    name = entry.parts[-1]
    return name != "index.html" and (
        PurePosixPath(name).suffix.lower() not in _NOT_WORK or ".ipynb" in name or "_attempt_" in name
    )


def _joined(first: str | None, rest: Sequence[str]) -> str:
    return "/".join(filter(None, [first, *rest]))


def _canvas(entry: Entry, match: re.Match[str], rest: Sequence[str]) -> Upload:
    if anon := match["anon"]:
        sender = Sender(f"anonymous:{anon}", f"anon_{anon}")
    else:
        sender = Sender(f"canvas:{match['user']}", f"{match['name']}_{match['user']}")
    return Upload(
        entry,
        Lms.CANVAS,
        sender,
        _joined(match["file"] or match["typed"], rest),
        serial=int(match["serial"] or 0),
        late=bool(match["late"] or match["early"]),
        address=match.string[: match.end("serial")] if match["serial"] else "",
    )


def _with_group_numbers(matches: list[re.Match[str]]) -> list[re.Match[str]]:
    """Read each Canvas name that has two readings in the likelier way.

    team_1_4101_88001_hw could be user 1's file 88001_hw. The files of one assignment have numbers of one
    size, and a group's own number is small, or follows the same word as the other groups' numbers.
    """
    others = [_CANVAS_NUMBERED_GROUP.fullmatch(match.string) for match in matches]
    pairs = [
        (a, b if b and b["name"] == f"{a['name']}_{a['user']}" else None) for a, b in zip(matches, others)
    ]
    sure = [math.log(int(match["serial"])) for match, other in pairs if not other and match["serial"]]
    usual = statistics.median(sure) if sure else None
    names = Counter(name for name, _ in {(match["name"], match["user"]) for match in matches})

    def is_group(match: re.Match[str], other: re.Match[str]) -> bool:
        if usual and other["serial"]:
            first, second = (abs(math.log(int(each["serial"])) - usual) for each in (match, other))
            return second < first
        small = int(match["user"]) < 100 <= int(other["user"])
        return small or names[match["name"]] > max(1, names.total() / 2)

    return [other if other and is_group(match, other) else match for match, other in pairs]


def _moodle(entry: Entry, match: re.Match[str], rest: Sequence[str]) -> Upload:
    name = match["name"].removesuffix(f" {match['number']}")
    sender = Sender(f"moodle:{match['number'] or 0}", name.lower(), name)
    path = _joined(match["file"], rest) or "file"
    # The default group has no number, and so no address for feedback.
    return Upload(entry, Lms.MOODLE, sender, path, address=match["address"] if match["number"] else "")


def _blackboard(entry: Entry, match: re.Match[str], rest: Sequence[str]) -> Upload:
    time = _time(entry, "{}-{}-{} {}:{}:{}".format(*match["time"].split("-")))
    sender = Sender("", match["start"])  # _with_logins takes the assignment's title off
    path = _joined(match["file"] or _RECEIPT, rest)
    return Upload(entry, Lms.BLACKBOARD, sender, path, time.isoformat(), time=time)


def _brightspace(entry: Entry, match: re.Match[str], rest: Sequence[str]) -> Upload:
    time = _time(entry, f"{match['day']} {match['hour']}:{match['minute']} {match['half'] or ''}")
    sender = Sender(f"brightspace:{match['user']}", f"{match['name'].lower()}_{match['user']}", match["name"])
    path = _joined(match["file"], rest) or "file"
    return Upload(entry, Lms.BRIGHTSPACE, sender, path, time.isoformat(), time=time)


_PATTERNS: list[tuple[re.Pattern[str], Callable[[Entry, re.Match[str], Sequence[str]], Upload]]] = [
    (_MOODLE, _moodle),
    (_BLACKBOARD, _blackboard),
    (_BRIGHTSPACE, _brightspace),
    (_CANVAS, _canvas),
]


def _time(entry: Entry, text: str) -> datetime:
    try:
        return dates.parse(text)
    except (ValueError, OverflowError) as error:
        raise CourseError(f"{entry.path}: {text.strip()!r} is not a date in English.") from error


def _is_canvas(uploads: Sequence[Upload], names: int, notebooks: int) -> bool:
    """Whether these are really Canvas's names. Others, such as ada_2027_3_hw.ipynb, fit by chance."""
    senders = {upload.sender for upload in uploads}
    one_name_each = len(senders) == len({sender.key for sender in senders})
    whole_class_as_one = len(senders) == 1 and sum(u.path.endswith(".ipynb") for u in uploads) > notebooks + 1
    return 2 * len(uploads) > names and one_name_each and not whole_class_as_one


def _with_logins(uploads: list[Upload]) -> list[Upload]:
    """Split Blackboard's TITLE_LOGIN, where both may hold underscores: by a receipt, or by what all share."""
    starts = {upload.sender.label: upload.sender.label.split("_") for upload in uploads}
    first, title = next(iter(starts.values())), 0
    while all(len(fields) > title + 1 and fields[title] == first[title] for fields in starts.values()):
        title += 1
    senders = {start: by_login("_".join(fields[title:])) for start, fields in starts.items()}
    for upload in uploads:
        if upload.path == _RECEIPT and not upload.entry.refusal:
            with suppress(*READ_ERRORS):
                # Its first line is "Name: Ada Quill (aquill)", in the course's language.
                match = re.match(
                    r"\s*.+?[:：]\s*(.*?)\s*[(（]([^\s()]+)[)）]\s*$",
                    decoded(upload.entry.read()[:2000]),
                    re.M,
                )
                if match and upload.sender.label.endswith(f"_{match[2]}"):
                    senders[upload.sender.label] = replace(by_login(match[2]), name=match[1])
    return [replace(upload, sender=senders[upload.sender.label]) for upload in uploads]


def _unnamed(uploads: list[Upload]) -> list[Upload]:
    """Drop the name if all have the same: anonymous Moodle calls everyone "Participant", in the marker's language."""
    senders = {upload.sender for upload in uploads}
    names = {sender.name for sender in senders}
    if uploads[0].lms is Lms.MOODLE and len(names) == 1 and (len(senders) > 3 or names == {"Participant"}):
        return [
            replace(upload, sender=Sender(upload.sender.key, upload.address.lower())) for upload in uploads
        ]
    return uploads


def by_login(login: str) -> Sender:
    return Sender(f"login:{login}", login)


def nbgrader_time(text: str) -> datetime | None:
    from nbgrader.utils import parse_utc

    try:
        return parse_utc(text.strip()).replace(tzinfo=UTC)
    except ValueError, OverflowError:
        return None


def _exchange(entry: Entry, depth: int, week: str) -> Upload | None:
    match, rest = _EXCHANGE.fullmatch(entry.parts[depth]), entry.parts[depth + 1 :]
    if not match or match["week"] != week or not rest or not (time := nbgrader_time(match["time"])):
        return None
    return Upload(entry, Lms.EXCHANGE, by_login(match["user"]), "/".join(rest), time.isoformat(), time=time)


def _gradescope(index: Entry, entries: Sequence[Entry]) -> list[Upload]:
    depth = len(index.parts) - 1
    by_folder = defaultdict(list)
    for entry in entries:
        if len(entry.parts) > depth:  # a submission is a folder or a single file
            by_folder[entry.parts[depth]].append(entry)
    try:
        # The base loader builds only text, lists and mappings, whatever Ruby tags the file has.
        listed: Any = {} if index.refusal else yaml.load(index.read(), yaml.CBaseLoader)
        if not isinstance(listed, dict) or by_folder.keys().isdisjoint(listed):
            return []
        return [
            Upload(
                entry,
                Lms.GRADESCOPE,
                sender,
                "/".join(entry.parts[depth + 1 :]) or folder,
                attempt,
                time=time,
            )
            for folder, about in listed.items()
            for time in [_time(index, about[":created_at"])]
            for attempt in [f"{time.timestamp():018.6f}"]
            for sender in map(_submitter, about[":submitters"])
            for entry in by_folder[folder]
        ]
    except (*READ_ERRORS, yaml.YAMLError, LookupError, TypeError, AttributeError) as error:
        raise CourseError(f"{index.path} is not as Gradescope writes it: {error}.") from error


def _submitter(about: dict[str, str]) -> Sender:
    email, name, number = about[":email"].casefold(), about.get(":name", ""), about.get(":sid")
    if not email:
        raise LookupError(f"{name} has no :email")
    aliases = (f"number:{number.casefold()}",) if number else ()
    return Sender(f"email:{email}", email.partition("@")[0], name, aliases)


def _plain(entries: Sequence[Entry], week: str, weeks: Sequence[str], notebooks: int) -> list[Upload]:
    """<student>.ipynb, <student>/<files> or <student>/<week>/<files>, perhaps inside wrapping folders."""
    entries = [entry for entry in entries if not is_other_week(entry, week, weeks)]
    depth = 0
    while _is_wrapper([entry for entry in entries if _is_work(entry)], depth, week, notebooks):
        depth += 1
    uploads = []
    for entry in entries:
        match entry.parts[depth:]:
            case (name,) if _is_work(entry):
                login = re.sub(r"(\.ipynb.*|\.[^.]*)$", "", name, flags=re.IGNORECASE)
                uploads.append(Upload(entry, Lms.FOLDER, by_login(login or name), name))
            case (login, *rest) if rest:
                rest = rest[1:] if len(rest) > 1 and rest[0] == week else rest
                uploads.append(Upload(entry, Lms.FOLDER, by_login(login), "/".join(rest)))
    return uploads


def _is_wrapper(entries: Sequence[Entry], depth: int, week: str, notebooks: int) -> bool:
    """Whether the only folder at this depth holds a class, and not one student's files."""
    if len({entry.parts[depth] for entry in entries}) != 1 or any(len(e.parts) < depth + 2 for e in entries):
        return False
    inside = [entry.parts[depth + 1 :] for entry in entries if entry.path.lower().endswith(".ipynb")]
    if entries[0].parts[depth] == week:
        return True
    if all(parts[0] == week for parts in inside):
        return False
    return len(inside) > notebooks or all(len(parts) > 1 for parts in inside)
