"""The rule, against a small model of a messy week.

An exported mark follows from the student's latest work, today's tests, and marks that a person gave to that
same work. Otherwise there is no mark, and a cause.
"""

import os
import random
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, Phase, note, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from instructor.small_course import download, export_csv
from support.term import by_hand, outcomes, small_course, worked

from grader.engine import pipeline
from grader.errors import CourseError
from grader.sample import Generator, as_bytes
from grader.submissions import attempts

STUDENTS = {"ada_1": 1, "bo_2": 2}
RULES = 'timezone = "UTC"\npercent_per_day = 10\n[ps1]\ndue = "2027-03-01"\n[ps1.received]\n'


@dataclass(frozen=True)
class Work:
    serial: int
    result: str
    essay: str
    days_late: int
    data: bytes = field(repr=False)


@dataclass
class Student:
    """What the model knows of one student."""

    sent: list = field(default_factory=list)  # to the LMS
    taken: Work | None = None  # the latest that the instructor has downloaded
    graded: tuple | None = None  # the work and the tests that were graded last
    manual: dict = field(default_factory=dict)  # points by cell
    unconfirmed: bool = False  # a person's mark was given to other work, and nobody has looked since
    timed: Work | None = None  # the attempt whose time stands under `received`


def automatic(work, tests):
    right = work.result == "2 * x" or (work.result == "x * x" and tests["argument"] == 2)
    return {"test_double": tests["test_points"] * right, "essay": None if work.essay else 0}


class Week(RuleBasedStateMachine):
    def __init__(self, runner):
        super().__init__()
        self.runner, self.folder = runner, tempfile.TemporaryDirectory()
        self.tests = {"argument": 2, "test_points": 2, "essay_points": 3}
        self.course = small_course(Path(self.folder.name, "course"), **self.tests)
        self.students = {name: Student() for name in STUDENTS}
        self.downloads, self.serial, self.steps = [], 100, 0

    def teardown(self):
        self.folder.cleanup()

    @initialize()
    def begin(self):
        for who in STUDENTS:
            self.submit(who, "x * x", "Because.", 0)
        self.download_and_grade()

    @rule(seed=st.integers())
    def something_happens(self, seed):
        """One rule for all events: of many, Hypothesis leaves most out of each run, and they matter together."""
        self.steps += 1
        pick = random.Random(f"{seed}/{self.steps}").choice
        who = pick(sorted(STUDENTS))
        work = who, pick(["2 * x", "x * x", "0"]), pick(["Because.", "It is linear.", ""]), pick([0, 1, 2])
        common = [
            (self.resubmit_and_grade, *work),
            (self.grade, pick([True, False])),
            (self.mark, who, pick(["essay", "essay", "test_double"]), pick([0, 1, 1, 2, 2, 3, 30])),
            (self.look_up_a_time, who),
        ]
        rare = [
            (self.submit, *work),
            (self.take, self.downloads[-1]),
            (self.take, pick(self.downloads)),
            (self.take_in_another_weeks_download,),
            (self.be_interrupted_while_taking_in,),
            (self.be_interrupted_while_grading,),
            (self.edit_the_tests, pick(sorted(self.tests)), pick([2, 3])),
            (self.edit_the_prose, pick(["Double it.", "Twice a number, please."])),
            (self.look_and_clear_the_flags,),
            (self.export,),
        ]
        event, *arguments = pick(2 * common + rare)
        note(f"{event.__name__}{tuple(arguments)}")
        event(*arguments)

    def submit(self, who, result, essay, days_late):
        self.serial += 1
        data = as_bytes(worked(self.course, result, essay))
        self.students[who].sent.append(Work(self.serial, result, essay, days_late, data))
        self.downloads.append({name: each.sent[-1] for name, each in self.students.items() if each.sent})

    def take(self, latest):
        download(self.course, self.files(latest))
        for who, work in latest.items():
            student = self.students[who]
            student.taken = max(work, student.taken or work, key=lambda each: each.serial)

    def files(self, latest):
        return {
            f"{who.replace('_', '_LATE_' if w.days_late else '_')}_{w.serial}_hw.ipynb": w.data
            for who, w in latest.items()
        }

    def download_and_grade(self):
        self.take(self.downloads[-1])
        self.grade()

    def resubmit_and_grade(self, *work):
        self.submit(*work)
        self.download_and_grade()

    def take_in_another_weeks_download(self):
        other = as_bytes(Generator(self.course, "ps2").notebook({}))
        with pytest.raises(CourseError, match="not a download of ps1"):
            download(self.course, {f"{who}_999_hw.ipynb": other for who in STUDENTS})

    def be_interrupted_while_taking_in(self):
        with (
            patch.object(attempts.Inbox, "_receipt", side_effect=KeyboardInterrupt),
            suppress(KeyboardInterrupt),
        ):
            download(self.course, self.files(self.downloads[-1]))
            return self.take(self.downloads[-1])  # there was nothing new in it
        with pytest.raises(CourseError, match="partly taken in"):
            outcomes(self.course)
        return self.take(self.downloads[-1])

    def be_interrupted_while_grading(self):
        with patch.object(pipeline, "record", side_effect=KeyboardInterrupt), suppress(KeyboardInterrupt):
            pipeline.grade_week(self.course, "ps1", self.runner, only=["ada_1"], force=True)
        self.prepared = dict(self.tests)

    def grade(self, force=False):
        pipeline.grade_week(self.course, "ps1", self.runner, force=force)
        self.prepared = dict(self.tests)  # those whose points stand in the gradebook
        for student in self.students.values():
            if student.graded:
                (old, tests), new = student.graded, student.taken
                before, now = automatic(old, tests)["test_double"], automatic(new, self.tests)["test_double"]
                override = student.manual.get("test_double")
                student.unconfirmed |= "essay" in student.manual and old.essay != new.essay
                student.unconfirmed |= override is not None and (
                    old.result != new.result or before != now != override
                )
            student.graded = (student.taken, dict(self.tests))

    def edit_the_tests(self, change, value):
        self.tests[change] = value
        small_course(self.course.root, **self.tests)

    def edit_the_prose(self, words):
        small_course(self.course.root, prose=words, **self.tests)

    def mark(self, who, cell, points):
        by_hand(self.course, who, "grade", cell, manual_score=points)
        self.students[who].manual[cell] = points

    def look_and_clear_the_flags(self):
        for who, student in self.students.items():
            by_hand(self.course, who, "submitted_notebook", flagged=False)
            student.unconfirmed = False

    def look_up_a_time(self, who):
        if self.students[who].taken.days_late:
            self.students[who].timed = self.students[who].taken
        times = {STUDENTS[name]: each.timed for name, each in self.students.items() if each.timed}
        lines = [f'{n} = "2027-03-0{1 + w.days_late} 09:{w.serial % 60:02}"' for n, w in times.items()]
        (self.course.root / "deadlines.toml").write_text(RULES + "\n".join(lines))

    def expected(self, student):
        work, maxima = (
            student.taken,
            {"test_double": self.tests["test_points"], "essay": self.tests["essay_points"]},
        )
        graded, tests = student.graded
        points = automatic(work, self.tests) | student.manual
        if (
            (graded.data, tests) != (work.data, self.tests)
            or self.prepared != self.tests
            or student.unconfirmed
        ):
            return None
        if any(points[cell] is None or points[cell] > maxima[cell] for cell in maxima):
            return None
        if work.days_late and student.timed not in (None, work):
            return None
        days = work.days_late if student.timed == work else 0  # without a time, nothing is deducted
        return pytest.approx(max(0, sum(points.values()) - days * sum(maxima.values()) / 10))

    @invariant()
    def a_mark_is_right_or_there_is_a_cause(self):
        for who, found in outcomes(self.course).items():
            if (mark := self.expected(self.students[who])) is None:
                assert isinstance(found, str) and (";" in found or found == "awaiting manual marks")
            else:
                assert found == mark

    def export(self):
        scores = {
            who: float(row["score"]) if row["score"] else None for who, row in export_csv(self.course).items()
        }
        assert scores == {who: self.expected(student) for who, student in self.students.items()}


def test_the_rule(runner):
    chosen = settings(
        max_examples=int(os.environ.get("WEEKS_TO_TRY", 8)),
        stateful_step_count=40,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Week(runner), settings=chosen)
