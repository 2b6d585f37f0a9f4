"""Who is who: one student id for each person, whatever the LMS calls them this week."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field

from grader import store
from grader.course import Course
from grader.errors import CourseError

FILE = "people.json"
_WEEKLY = ("moodle", "anonymous")  # kinds of key that hold for one assignment only


@dataclass(frozen=True)
class Sender:
    """Someone as a download names them."""

    key: str  # how the LMS knows them, as "canvas:4101"
    label: str  # what to call their folder if they are new
    name: str = ""
    aliases: tuple[str, ...] = ()  # further keys


@dataclass
class Person:
    """A student, with every key by which some system has known them."""

    name: str = ""
    keys: list[str] = field(default_factory=list)
    has_namesake: bool = False

    def key(self, kind: str) -> str:
        """This person's value for a kind of key, as "4101" for "canvas"."""
        return next((key.removeprefix(f"{kind}:") for key in self.keys if key.startswith(f"{kind}:")), "")


def plain_name(name: str) -> str:
    """A name without what systems change in it: case, spaces and punctuation."""
    letters = unicodedata.normalize("NFKC", name).casefold()
    return "".join(letter for letter in letters if unicodedata.category(letter)[0] in "LMN")


def given_first(name: str) -> str:
    """Turn "Quill, Ada" into "Ada Quill"."""
    return " ".join(reversed(re.split(", ?", name, maxsplit=1)))


def weekly(key: str, week: str) -> str:
    """A key as it is stored: with its week in front, if it holds for that week only."""
    return f"{week}/{key}" if key.partition(":")[0] in _WEEKLY else key


class People:
    """The course's register of students. Changes stay in memory until `save`."""

    def __init__(self, course: Course) -> None:
        self._file = store.private(course, FILE)
        self.by_id = {student: Person(**about) for student, about in store.load(self._file).items()}
        self._by_key = {key: student for student, person in self.by_id.items() for key in person.keys}
        self._folded = {student.casefold() for student in self.by_id}

    def save(self) -> None:
        store.save(self._file, {student: asdict(person) for student, person in self.by_id.items()})

    def get(self, student: str) -> Person:
        """What is known of a student. One who came by `nbgrader collect` has only a login."""
        return self.by_id.get(student) or Person(keys=[f"login:{student}"])

    def add_key(self, student: str, key: str) -> None:
        if key not in self._by_key:
            self._by_key[key] = student
            self.by_id[student].keys.append(key)

    def learn(self, student: str, name: str, keys: Iterable[str]) -> Person:
        """Add what a roster says of a student."""
        if student not in self.by_id:
            self.by_id[student] = Person()
            self.add_key(student, f"login:{student}")
        for key in keys:
            self.add_key(student, key)
        self.by_id[student].name = self.by_id[student].name or name
        return self.by_id[student]

    def identify(
        self, senders: Iterable[Sender], week: str, find_emails: Callable[[], Mapping[str, str] | None]
    ) -> dict[Sender, str]:
        """Each sender's student id. `find_emails` gives Moodle's participants' addresses, if it can."""
        senders = list(dict.fromkeys(senders))
        unknown = {s.key: s for s in senders if weekly(s.key, week) not in self._by_key}
        self._follow_moodle([s for s in unknown.values() if s.key.startswith("moodle:")], week, find_emails)
        return {sender: self._student(sender, week) for sender in senders}

    def _student(self, sender: Sender, week: str) -> str:
        key = weekly(sender.key, week)
        student = self._by_key.get(key)
        if student is None and key.startswith("login:") and sender.label in self.by_id:
            student = sender.label  # a file that the instructor named after a known student
        student = student or self._new(sender.label)
        for each in (key, *sender.aliases):
            self.add_key(student, each)
        self.by_id[student].name = sender.name or self.by_id[student].name
        return student

    def _new(self, label: str) -> str:
        # nbgrader puts ids in paths, globs and addresses. Some file systems ignore letter case.
        letters = (each if plain_name(each) or each in "._@-" else " " for each in label)
        safe = unicodedata.normalize("NFC", "_".join("".join(letters).split())).strip("._-")[:60] or "student"
        student, number = safe, 1
        while student.casefold() in self._folded:
            number += 1
            student = f"{safe}_{number}"
        self._folded.add(student.casefold())
        self.by_id[student] = Person()
        return student

    def _follow_moodle(
        self, senders: list[Sender], week: str, find_emails: Callable[[], Mapping[str, str] | None]
    ) -> None:
        """Moodle renumbers people for each assignment: follow them by email if possible, else by name."""
        named = [sender for sender in senders if sender.name]
        known: dict[str, list[str]] = defaultdict(list)
        for student, person in self.by_id.items():
            if any("/moodle:" in key for key in person.keys):
                known[plain_name(person.name)].append(student)
        counts = Counter(plain_name(sender.name) for sender in named)
        shared = {name for name, count in counts.items() if count > 1}
        for name in counts.keys() & known.keys():
            people = [self.by_id[student] for student in known[name]]
            if any(person.has_namesake or person.key(f"{week}/moodle") for person in people):
                shared.add(name)
        renamed = known and counts.keys() - known.keys()  # or new to the course
        emails = find_emails() if shared or renamed else None
        for sender in named:
            name, key = plain_name(sender.name), weekly(sender.key, week)
            free = [student for student in known[name] if not self.by_id[student].key(f"{week}/moodle")]
            email = (emails or {}).get(sender.key, "")
            student = self._by_key.get(email, "")
            if name not in shared:
                if student and not self.by_id[student].key(f"{week}/moodle"):
                    self.add_key(student, key)
                elif free:
                    self.add_key(free[0], key)
                continue
            if free and emails is None:
                raise CourseError(
                    f"More than one student is called {sender.name}, and Moodle gives them new numbers for "
                    "each assignment. Download this assignment's grading worksheet into the folder that "
                    "holds the zip, and run the command again: its email addresses tell them apart."
                )
            if student not in free:
                student = self._new(f"{sender.label}_{sender.key.partition(':')[2]}")
            for each in filter(None, (key, email)):
                self.add_key(student, each)
            for each in (student, *known[name]):
                self.by_id[each].has_namesake = True
