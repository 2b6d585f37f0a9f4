"""Every week grades, and its sample class shows what it says it does."""

import json
import re

import pytest
from click.testing import CliRunner
from support.courses import ROOT, WEEK, grade, lesson_course, lost

from grader.authoring.build import lesson_weeks
from grader.authoring.lesson import read_lesson
from grader.authoring.names import names_in
from grader.cli import main
from grader.course import open_course
from grader.gradebook.results import Status, read_results
from grader.sample import TROUBLES, Generator

COURSE = open_course(ROOT)


@pytest.mark.parametrize("week", [w for w in lesson_weeks(COURSE) if read_lesson(COURSE.source(w)).answers()])
def test_solved_mistaken_and_blank(tmp_path, runner, week):
    course = lesson_course(tmp_path, week)
    generator = Generator(course, week)
    mistakes = {name: next(iter(forms.wrong.items())) for name, forms in generator.forms.items()}
    solved = generator.solved()
    helpers = {name for source in solved.values() for name in names_in(source).uses} & generator.forms.keys()
    # A mistake that calls other exercises gets a notebook of its own, in which those are right.
    callers = [name for name, (_, source) in mistakes.items() if names_in(source).uses & mistakes.keys()]
    answers = {name: generator.solved() | {name: mistakes[name][1]} for name in callers} | {
        "helpers_skipped": {name: source for name, source in solved.items() if name not in helpers},
        "solved": generator.solved(),
        "other_forms": generator.solved()
        | {name: forms.right[-1] for name, forms in generator.forms.items()},
        "mistaken": {name: source for name, (_, source) in mistakes.items() if name not in callers},
        "blank": {},
    }
    results = grade(course, week, runner, {name: generator.notebook(each) for name, each in answers.items()})
    assert {result.status for result in results.values()} == {Status.GRADED}
    assert lost(results["solved"]) == lost(results["other_forms"]) == {}
    assert lost(results["helpers_skipped"]).keys() == {f"test_{name}" for name in helpers}
    found = {grade_id: test.mistake for grade_id, test in lost(results["mistaken"]).items()}
    found |= {f"test_{name}": lost(results[name])[f"test_{name}"].mistake for name in callers}
    assert found == {f"test_{name}": mistake for name, (mistake, _) in mistakes.items()}
    assert {(test.points, test.cause) for test in results["blank"].tests} == {(0, "not attempted")}


def test_generated_notebooks_are_distinct_and_labelled(week1):
    students = list(week1.students(60))
    files = [data for each in students for data in each.files.values()]
    assert len(set(files)) == 60
    assert {each.kind for each in students} == {"right", "partly right", "blank", *TROUBLES}
    assert all(b"generated" in data.lower() for data in files)
    assert json.loads(files[0])["cells"][0]["source"].startswith("Generated notebook 1")


def test_the_commands_that_sample_prints_work_and_leave_the_course_alone(tmp_path, monkeypatch):
    real = lesson_course(tmp_path, settings=f"c.CourseDirectory.db_url = 'sqlite:///{tmp_path}/real.db'")
    monkeypatch.chdir(real.root)
    printed = CliRunner().invoke(main, ["sample", "--students", "10"]).output
    cd, grading, _, export = (line.split()[1:] for line in printed.splitlines() if line.startswith("  "))
    assert "not empty" in CliRunner().invoke(main, ["sample"]).output
    monkeypatch.chdir(*cd)
    assert "8 graded, 1 to review, 1 not graded" in CliRunner().invoke(main, grading).output
    report = (tmp_path / cd[0] / "reports" / f"{WEEK}.html").read_text(encoding="utf-8")
    assert "generated0004_4004 and generated0005_4005" in re.sub("<.*?>", "", report)
    assert CliRunner().invoke(main, export).exit_code == 0
    assert len(read_results(open_course(tmp_path / cd[0]), WEEK)) == 10
    assert not [name for name in ("real.db", "gradebook.db", "submitted") if (tmp_path / name).exists()]
