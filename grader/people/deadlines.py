"""The course's deadlines.toml, and what it makes of a submission's time."""

import math
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from dateutil import parser as dates

from grader.course import Course
from grader.errors import CourseError
from grader.text import decoded

FILE = "deadlines.toml"
DAY = timedelta(days=1)
_AS_TYPED = str.maketrans("\u00a0“”", ' ""')  # what word processors make of spaces and quotes


@dataclass(frozen=True)
class WeekDates:
    due: datetime | None = None
    extensions: dict[str, datetime | timedelta] = field(default_factory=dict)
    received: dict[str, datetime] = field(default_factory=dict)  # times that the instructor looked up

    def received_line(self, who: str) -> str:
        """An entry under `received` as text, by which it can be told later whether it was changed."""
        return f"{who} = {self.received[who].isoformat()}"


@dataclass(frozen=True)
class Deadlines:
    zone: tzinfo | None = None
    grace: timedelta = timedelta()
    percent_per_day: float = 0.0
    weeks: dict[str, WeekDates] = field(default_factory=dict)

    def local(self, moment: datetime) -> datetime:
        """A moment on the course's clock. One without a zone was read from that clock."""
        return (
            moment.astimezone(self.zone or UTC) if moment.tzinfo else moment.replace(tzinfo=self.zone or UTC)
        )

    def days_late(self, received: datetime, due: datetime) -> int:
        """Days begun since the deadline. The minute that it names is still in time."""
        received, due = self.local(received.replace(second=0, microsecond=0)), self.local(due)
        if received.astimezone(UTC) <= due.astimezone(UTC) + self.grace:
            return 0
        # Times in one zone subtract as the wall clock shows them, so the day that clocks change is one day.
        return max(1, math.ceil((received - due) / DAY))


def read_deadlines(course: Course) -> Deadlines:
    if not (file := course.root / FILE).exists():
        return Deadlines()
    try:
        settings = tomllib.loads(decoded(file.read_bytes()).translate(_AS_TYPED))
    except tomllib.TOMLDecodeError as error:
        raise CourseError(
            f'{FILE}: {error}. Dates, and names with spaces or dots, go in quotes: due = "2027-03-03 23:59".'
        ) from error
    tables = {name: value for name, value in settings.items() if isinstance(value, dict)}
    top = _known(
        {k: v for k, v in settings.items() if k not in tables},
        ("timezone", "grace_minutes", "percent_per_day"),
    )
    weeks: dict[str, WeekDates] = {}
    for prefix, table in tables.items():
        try:
            week = course.week(prefix)
        except CourseError as error:
            raise CourseError(f"{FILE}, [{prefix}]: {error}") from error
        if week in weeks:
            raise CourseError(f"{FILE} names {week} in two ways. Use one.")
        weeks[week] = _week(prefix, table)
    if weeks and "timezone" not in top:
        raise CourseError(
            f'{FILE} has dates, so it must begin with a zone, as in timezone = "Europe/Zurich".'
        )
    return Deadlines(
        _zone(top["timezone"]) if "timezone" in top else None,
        timedelta(minutes=_amount(top.get("grace_minutes", 0), "grace_minutes", 100_000)),
        _amount(top.get("percent_per_day", 0), "percent_per_day", 100),
        weeks,
    )


def _known(table: dict[str, Any], names: Collection[str], where: str = "") -> dict[str, Any]:
    settings = {re.sub(r"[- ]", "_", name.strip().lower()): value for name, value in table.items()}
    if unknown := sorted(settings.keys() - names):
        raise CourseError(f"{FILE}{where}: {unknown[0]!r} is no setting here. There are: {', '.join(names)}.")
    return settings


def _week(prefix: str, table: dict[str, Any]) -> WeekDates:
    settings = _known(table, ("due", "extensions", "received"), f", [{prefix}]")

    def by_student(name: str) -> list[tuple[str, Any, str]]:
        if not isinstance(entries := settings.get(name, {}), dict):
            raise CourseError(f"{FILE}: list one student a line under [{prefix}.{name}].")
        return [(who.strip(), value, f"{FILE}, [{prefix}.{name}] {who}") for who, value in entries.items()]

    return WeekDates(
        _deadline(settings["due"], f"{FILE}, [{prefix}] due") if "due" in settings else None,
        {who: _extension(value, where) for who, value, where in by_student("extensions")},
        {who: read_time(str(value), where) for who, value, where in by_student("received")},
    )


def _zone(name: object) -> tzinfo:
    try:
        return ZoneInfo(str(name).strip())
    except LookupError, ValueError, OSError:
        for known in available_timezones():
            if known.casefold() == str(name).strip().casefold():
                return ZoneInfo(known)
    raise CourseError(f'{FILE}: {name!r} is no time zone. Name a city, as in "America/New_York".')


def _amount(value: object, name: str, most: float) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text := str(value).strip()) or float(text) > most:
        raise CourseError(f"{FILE}: {name} is {value!r}, but must be a number from 0 to {most:,}.")
    return float(text)


def _extension(value: object, where: str) -> datetime | timedelta:
    if match := re.fullmatch(r"(\d{1,3}(?:\.\d+)?)(?: *(day|hour)s?)?", str(value).strip().lower()):
        return float(match[1]) * (timedelta(hours=1) if match[2] == "hour" else DAY)
    return _deadline(value, where)


def _deadline(value: object, where: str) -> datetime:
    if isinstance(value, dict):
        raise CourseError(f"{where}: put a name that holds a dot in quotes.")
    return read_time(str(value), where, time(23, 59))


def _offset(letters: str | None, seconds: int | None) -> int | None:
    if letters and seconds is None:
        raise ValueError(f"{letters} has several meanings")
    return seconds


def read_time(text: str, where: str, usual: time | None = None) -> datetime:
    """A date and time in any spelling that has one meaning. A date alone gets the `usual` time, if given."""
    text = " ".join(text.split())
    fix = "Write it as in 2027-03-25 23:59."
    year_first = bool(re.match(r"\d{4}", text))
    try:
        # What the text leaves out comes from the default, so two defaults show what is missing.
        one, other = (
            dates.parse(text, default=datetime(2000 + n, 1 + 2 * n, 1 + n, n), tzinfos=_offset)
            for n in (0, 1)
        )
        swapped = dates.parse(text, default=datetime(2000, 1, 1), dayfirst=not year_first, ignoretz=True)
    except (ValueError, OverflowError) as error:
        raise CourseError(
            f"{where}: {text!r} is not a date, or names a zone by its letters. {fix}"
        ) from error
    day: date = one.date()
    if day != other.date() or not re.search(r"\d{4}", text):
        raise CourseError(f"{where}: {text!r} needs a day, a month and a year of four digits. {fix}")
    if day != swapped.date():
        raise CourseError(f"{where}: {text!r} could be {day} or {swapped.date()}. {fix}")
    if one.hour == other.hour:
        return one
    if usual is None:
        raise CourseError(f"{where}: {text!r} has no time of day. {fix}")
    return datetime.combine(day, usual)
