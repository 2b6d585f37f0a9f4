"""Find which student a roster's row, or a name in deadlines.toml, stands for. Two candidates are an error."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.errors import CourseError
from grader.people.register import Person, given_first, plain_name
from grader.people.roster import Member, Roster

# Systems disagree on whether a login, a student number or an address is the user name.
_USER_NAMES = ("login", "number", "email")


def _handles(keys: Sequence[str]) -> set[str]:
    return {value.casefold() for kind, _, value in (k.partition(":") for k in keys) if kind in _USER_NAMES}


def _mailboxes(keys: Sequence[str]) -> set[str]:
    return {handle.partition("@")[0] for handle in _handles(keys)}


def match_roster(roster: Roster, people: Mapping[str, Person], week: str) -> dict[Member, str]:
    """The student of each row that has one among `people`. A Moodle group's rows share theirs."""
    by_key, by_handle, by_mailbox, by_name, by_group = (defaultdict(list) for _ in range(5))  # type: ignore[var-annotated]
    for member in roster.members:
        for index, values in (
            (by_key, member.keys),
            (by_handle, _handles(member.keys)),
            (by_mailbox, _mailboxes(member.keys)),
            (by_name, {plain_name(member.name)} - {""}),
            (by_group, {plain_name(member.row.get("group"))} - {""}),
        ):
            for value in values:
                index[value].append(member)

    matched: dict[Member, str] = {}
    for student, person in people.items():
        name, canvas, number = plain_name(person.name), person.key("canvas"), person.key(f"{week}/moodle")
        if canvas and roster.is_canvas:
            found = by_key[f"canvas:{canvas}"]
        elif number and roster.is_moodle:
            # A group's number is of another series than the participants', and may equal one of theirs.
            found = [
                m for m in by_key[f"moodle:{number}"] if plain_name(m.name) == name or not (m.name and name)
            ]
            if not found and by_group[name]:
                for member in by_group[name]:
                    _claim(matched, member, student)
                continue
            if not found and (other := by_key[f"moodle:{number}"]):
                raise CourseError(
                    f"{other[0].row.where}: participant {number} is {other[0].name}, but in the download it is "
                    f"{person.name}. Download both from the same assignment again."
                )
        else:
            logins = [person.key("login").casefold()] if person.key("login") else []
            found = (
                [member for handle in _handles(person.keys) for member in by_handle[handle]]
                or [member for login in logins for member in by_mailbox[login]]
                or [m for m in by_name[name or plain_name(student)] if not _conflict(m, person)]
            )
        if len(found := list(dict.fromkeys(found))) > 1:
            lines = " and ".join(str(member.row.line) for member in found)
            raise CourseError(
                f"{student} could be any of lines {lines} of {roster.table.file}. "
                "Delete the rows that are someone else's, or use the roster of the LMS that the work came from."
            )
        if found:
            _claim(matched, found[0], student)
    return matched


def _conflict(member: Member, person: Person) -> bool:
    """Whether both have an address. Since those did not match, the two only share a name."""
    return bool(member.key("email") and person.key("email"))


def _claim(matched: dict[Member, str], member: Member, student: str) -> None:
    if (other := matched.setdefault(member, student)) != student:
        raise CourseError(
            f"{member.row.where} ({member.label}) could be {other} or {student}. If both are one person, "
            "move the submission that does not count out of submitted/."
        )


def with_roster(person: Person, members: Sequence[Member]) -> Person:
    """A person with what their one row adds: a name, an address, a login."""
    if len(members) != 1:
        return person
    keys = [key for key in members[0].keys if not key.startswith("moodle:")]
    return replace(
        person, name=person.name or members[0].name, keys=list(dict.fromkeys([*person.keys, *keys]))
    )


def namesakes(roster: Roster) -> set[str]:
    counts = Counter(plain_name(member.name) for member in roster.members if member.name)
    return {name for name, count in counts.items() if count > 1}


class Directory:
    """Students by anything that an instructor might call them: id, address, login, LMS number or name."""

    def __init__(self, people: Mapping[str, Person]) -> None:
        self._people = people
        self._index: dict[str, set[str]] = defaultdict(set)
        for student, person in people.items():
            for handle in {student.casefold(), person.key("canvas"), *_handles(person.keys)} - {""}:
                self._index[handle].add(student)
            if name := plain_name(person.name):
                self._index[f"name:{name}"].add(student)

    def find(self, who: str, where: str) -> str | None:
        if who in self._people:
            return who
        spellings = (who.casefold(), f"name:{plain_name(who)}", f"name:{plain_name(given_first(who))}")
        found = sorted(next(filter(None, map(self._index.get, spellings)), ()))
        if len(found) > 1:
            raise CourseError(
                f"{where}: {who!r} could be {' or '.join(found)}. Use an email address or an id."
            )
        return found[0] if found else None
