"""Courses in temporary folders, notebooks to hand in, and the commands that grade them."""

import json
import os
import subprocess
import sys
from pathlib import Path

from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from nbgrader.api import Gradebook

from grader.course import CONFIG_FILE, copy_week, open_course
from grader.engine.pipeline import grade_week
from grader.gradebook.results import read_results
from grader.sample import as_bytes, write_submitted

ROOT = Path(__file__).resolve().parents[2]
WEEK = "week01-regression"
PROGRAMS = Path(sys.executable).parent
ENVIRONMENT = {**os.environ, "PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}", "OMP_NUM_THREADS": "1"}
STOCK_EXECUTOR = """
del c.Autograde["exporter_class"], c.Autograde["autograde_preprocessors"]
"""


def lesson_course(folder, week=WEEK, settings=""):
    """A copy of one week, as a fresh clone has it."""
    course = copy_week(open_course(ROOT), week, folder)
    for generated in (f"{week}.ipynb", "checks.json"):
        (course.source(week) / generated).unlink(missing_ok=True)
    return configured(course, settings)


def plain_course(folder, notebooks, settings="", files=None, week="ps1"):
    """An ordinary nbgrader course. `notebooks` gives each one's cells by name."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / CONFIG_FILE).write_text(f"c = get_config()\n{settings}\n")
    course = open_course(folder)
    course.source(week).mkdir(parents=True, exist_ok=True)
    kernel = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    for name, cells in notebooks.items():
        (course.source(week) / f"{name}.ipynb").write_text(
            json.dumps(new_notebook(cells=cells, metadata=kernel))
        )
    for name, text in (files or {}).items():
        (course.source(week) / name).write_text(text)
    return course


def configured(course, settings):
    with (course.root / CONFIG_FILE).open("a") as file:
        file.write(f"\n{settings}\n")
    return open_course(course.root)


def _role(grade_id, **flags):
    plain = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    return {"id": grade_id, "metadata": {"nbgrader": plain | flags | {"grade_id": grade_id}}}


def locked(grade_id, source):
    return new_code_cell(source, **_role(grade_id, locked=True))


def function(name, parameters, result):
    source = f"def {name}({parameters}):\n    ### BEGIN SOLUTION\n    return {result}\n    ### END SOLUTION"
    return new_code_cell(source, **_role(name, solution=True))


def answer(grade_id, solution):
    return new_code_cell(
        f"### BEGIN SOLUTION\n{solution}\n### END SOLUTION", **_role(grade_id, solution=True)
    )


def asserts(grade_id, points, visible, hidden=""):
    source = visible + (f"\n### BEGIN HIDDEN TESTS\n{hidden}\n### END HIDDEN TESTS" if hidden else "")
    return new_code_cell(source, **_role(grade_id, grade=True, locked=True, points=points))


def written(grade_id, points):
    source = "=== BEGIN MARK SCHEME ===\nThe marking guide.\n=== END MARK SCHEME ==="
    return new_markdown_cell(source, **_role(grade_id, grade=True, solution=True, points=points))


def task(grade_id, points, text):
    return new_markdown_cell(text, **_role(grade_id, task=True, locked=True, points=points))


def at(notebook, grade_id):
    """The position of a cell."""
    ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in notebook["cells"]]
    return ids.index(grade_id)


def submit(course, week, student, work):
    """`work` is a notebook, or files by name."""
    files = {f"{week}.ipynb": work} if "cells" in work else work
    as_files = {name: data if isinstance(data, bytes) else as_bytes(data) for name, data in files.items()}
    write_submitted(course, week, student, as_files)


def grade(course, week, runner, submissions=None, **options):
    for student, work in (submissions or {}).items():
        submit(course, week, student, work)
    grade_week(course, week, runner, **options)
    return read_results(course, week)


def lost(result):
    """The tests that did not give all their points, by grade_id."""
    return {test.grade_id: test for test in result.tests if test.points < test.max_points}


def gradebook(course):
    return Gradebook(course.layout.db_url, course.layout.course_id or "default_course")


def marks(course, week):
    """Every automatic score, as nbgrader's own API reads it."""
    with gradebook(course) as book:
        return {
            submission.student_id: {
                (notebook.name, grade.name): (grade.auto_score, grade.needs_manual_grade)
                for notebook in submission.notebooks
                for grade in notebook.grades
            }
            for submission in book.assignment_submissions(week)
        }


def autograded(course, week, student, name=None):
    folder = course.folder(course.layout.autograded_directory, week, student)
    return json.loads((folder / f"{name or week}.ipynb").read_bytes())


def command(folder, program, *args, check=True, **options):
    options = {"env": ENVIRONMENT} | options
    done = subprocess.run([PROGRAMS / program, *args], cwd=folder, capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done
