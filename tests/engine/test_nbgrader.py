"""nbgrader's own commands on this course."""

import csv
import json
import shutil

import pytest
from nbgrader.apps import NbGraderAPI
from support.courses import (
    STOCK_EXECUTOR,
    WEEK,
    command,
    configured,
    grade,
    lesson_course,
    lost,
    marks,
    submit,
)

from grader.authoring.build import build_week
from grader.authoring.notebooks import DEMO_TAG
from grader.course import open_course
from grader.gradebook.results import Status, read_results
from grader.sample import as_bytes


def without_demos(data):
    notebook = json.loads(data)
    return notebook | {
        "cells": [c for c in notebook["cells"] if DEMO_TAG not in c["metadata"].get("tags", [])]
    }


@pytest.fixture
def course(tmp_path):
    course = lesson_course(tmp_path / "course")
    build_week(course, WEEK, only_if_changed=True)  # for the solution notebook
    return course


def test_a_generated_class_scores_as_under_nbgraders_own_executor(course, tmp_path, week1, runner):
    for each in week1.students(3, troubled=False):
        submit(course, WEEK, each.student, without_demos(*each.files.values()))
    stock = configured(open_course(shutil.copytree(course.root, tmp_path / "stock")), STOCK_EXECUTOR)
    handed_out = {file.name: file.read_bytes() for file in stock.release(WEEK).iterdir()}
    command(stock.root, "nbgrader", "generate_assignment", WEEK, "--force")
    assert {file.name: file.read_bytes() for file in stock.release(WEEK).iterdir()} == handed_out
    command(stock.root, "nbgrader", "autograde", WEEK)
    assert read_results(stock, WEEK) == {}

    right, partly, blank = grade(course, WEEK, runner).values()
    assert marks(course, WEEK) == marks(stock, WEEK)
    assert lost(right) == {}
    assert right.points > partly.points > blank.points == 0


def test_release_fetch_validate_submit_collect_and_autograde(course, tmp_path, week1):
    (course.root / "exchange").mkdir()
    (home := tmp_path / "student").mkdir()
    student = [
        "--course=mlcourse",
        f"--Exchange.root={course.root / 'exchange'}",
        f"--Exchange.cache={tmp_path}",
    ]
    command(course.root, "nbgrader", "release_assignment", WEEK)
    command(home, "nbgrader", "fetch_assignment", WEEK, *student)
    assert {file.name for file in (home / WEEK).iterdir()} == {f"{WEEK}.ipynb", "checks.json"}

    wrong = week1.forms["mse"].wrong["summed without averaging"]
    file = home / WEEK / f"{WEEK}.ipynb"
    file.write_bytes(as_bytes(without_demos(as_bytes(week1.notebook(week1.solved() | {"mse": wrong})))))
    validated = command(home, "nbgrader", "validate", file, check=False).stdout
    assert "FAILED ON 1 CELL" in validated
    assert "check(mse)" in validated

    command(home, "nbgrader", "submit", WEEK, *student)
    command(course.root, "nbgrader", "collect", WEEK)
    command(course.root, "nbgrader", "autograde", WEEK)
    ((name, result),) = read_results(course, WEEK).items()
    assert lost(result)["test_mse"].mistake == "summed without averaging"
    assert {(WEEK, t.grade_id): (t.points, False) for t in result.tests}.items() < marks(course, WEEK)[
        name
    ].items()


@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")  # from nbgrader's own API
def test_the_button_is_confined_and_fair_and_export_gives_no_false_zero(course, week1):
    peeks = f"open({str(course.source(WEEK) / 'lesson.md')!r})\n{week1.solved()['mse']}"
    notebook = week1.notebook(week1.solved() | {"mse": peeks})
    notebook["cells"] += notebook["cells"][-9:]
    submit(course, WEEK, "peeks", {"copy (1).ipynb": b"\xef\xbb\xbf" + as_bytes(notebook)})
    submit(course, WEEK, "damaged", {f"{WEEK}.ipynb": as_bytes(notebook)[:999]})
    api = NbGraderAPI(config=course.config)
    assert api.autograde(WEEK, "peeks")["success"]
    assert "cut short" in api.autograde(WEEK, "damaged")["log"]

    results = read_results(course, WEEK)
    assert results["damaged"].status is Status.NOT_GRADED
    assert list(lost(results["peeks"])) == ["test_mse"]
    assert "PermissionError" in lost(results["peeks"])["test_mse"].cause
    assert api.get_autograded_students(WEEK) == {"peeks"}
    command(course.root, "nbgrader", "export")
    with (course.root / "grades.csv").open() as file:
        scores = {row["student_id"]: row["score"] for row in csv.DictReader(file)}
    assert scores == {"peeks": "", "damaged": ""}  # the first needs review
