"""A term begun at f8a1aee goes on: no mark falls, none moves unannounced, and no maximum moves."""

import shutil
import tarfile
from pathlib import Path

import pytest
from instructor.small_course import export_csv, read_rows
from support.courses import ROOT

from grader.course import open_course
from grader.engine.pipeline import grade_week
from grader.engine.standings import read_standings
from grader.submissions.take import take_in


@pytest.fixture(scope="module")
def term(tmp_path_factory):
    top = tmp_path_factory.mktemp("term")
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(top, filter="data")
    for name in ("solutions", "notebooks"):
        shutil.copytree(ROOT / name, top / "course" / name, ignore=shutil.ignore_patterns("__pycache__"))
    return top


def exported_then(course, week):
    return {row["student"]: row for row in read_rows(course.root / f"{week}.csv")}


def assert_goes_on(course, week, runner):
    moves = {move.student: move for move in grade_week(course, week, runner).moves}
    standings, then = read_standings(course, week), exported_then(course, week)
    assert {each.student for each in standings.submitted} == {
        s for s in then if then[s]["status"] != "no submission"
    }
    for each in standings.submitted:
        old = then[each.student]
        assert (each.status, standings.maximum) == (old["status"], float(old["max_score"])), each.causes
        assert set(each.record.comments.values()) <= {"Say why."}
        assert len(each.record.comments) == sum(mark.manual == 1 for mark in each.record.marks.values())
        if old["score"]:
            move = moves.get(each.student)
            gain = move.after - move.before if move else 0
            assert gain >= 0 and each.earned == float(old["points_so_far"]) + gain
            assert each.penalty == pytest.approx(float(old["late_penalty"]))


@pytest.mark.parametrize("number", range(1, 11))
def test_each_week_of_this_course(number, term, runner):
    course = open_course(term / "course")
    week = course.week(str(number))
    if number == 1:
        assert take_in(course, week, course.root / f"{week}.zip").changed == []
    assert_goes_on(course, week, runner)


@pytest.mark.parametrize("week", ["ps1", "week11-spread"])
def test_an_instructors_own_weeks_export_as_before_with_or_without_grading_again(week, term, runner):
    course = open_course(term / "own")
    assert export_csv(course, week=week).items() >= exported_then(course, week).items()
    assert_goes_on(course, week, runner)
