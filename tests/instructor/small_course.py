"""A small nbgrader course, downloads in each LMS's form, and marks entered through nbgrader's own API."""

import csv
import json
import zipfile
from contextlib import chdir

from click.testing import CliRunner
from nbformat.v4 import new_markdown_cell, new_notebook
from nbgrader.api import Gradebook
from support.courses import answer, asserts, written

from grader.cli import main
from grader.course import open_course
from grader.gradebook.assignments import create_gradebook
from grader.submissions.take import take_in

STUB = "# YOUR CODE HERE\nraise NotImplementedError()"


def notebook(week="ps1", code=STUB, essay="YOUR ANSWER HERE"):
    """The bytes of a notebook with 6 points for a test and 4 for a written answer."""
    cells = [
        new_markdown_cell("\n".join([f"# {week}", *(f"Line {n} of {week}." for n in range(20))]), id="intro"),
        answer("square", "") | {"source": code},
        asserts("test_square", 6, "assert square(2) == 4"),
        new_markdown_cell(r"Why is $\frac{x^2}{2}$ convex?", id="question"),
        written("essay", 4) | {"source": essay},
    ]
    return json.dumps(new_notebook(cells=cells)).encode()


def work(mark, week="ps1"):
    """A submission that can be told from others by `mark`."""
    return notebook(week, code=f"def square(x):\n    return x * x  # {mark}")


def make_course(root):
    for step in ("source", "release"):
        for week in ("ps1", "ps2"):
            (root / step / week).mkdir(parents=True)
            (root / step / week / f"{week}.ipynb").write_bytes(notebook(week))
    (root / "nbgrader_config.py").write_text('get_config().CourseDirectory.course_id = "ml"\n')
    return open_course(root)


def write_zip(file, files):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return file


def download(course, files, week="ps1"):
    """Take in a zip of these files."""
    return take_in(course, week, write_zip(course.root.parent / "download.zip", files))


def submitted(course, week="ps1"):
    """Each student's notebook."""
    files = course.root.glob(f"submitted/*/{week}/{week}.ipynb")
    return {file.parts[-3]: file.read_bytes() for file in files}


def record_marks(course, marks, flagged=(), week="ps1"):
    """`marks` gives each student's points for the test and the essay. None awaits a marker."""
    create_gradebook(course)
    with Gradebook(course.layout.db_url) as book, book.db.no_autoflush:
        book.add_assignment(week)
        book.add_notebook(week, week)
        book.add_grade_cell("test_square", week, week, max_score=6, cell_type="code")
        book.add_grade_cell("essay", week, week, max_score=4, cell_type="markdown")
        book.add_solution_cell("essay", week, week)
        for student, (test, essay) in marks.items():
            book.update_or_create_student(student)
            book.add_submission(week, student).notebooks[0].flagged = student in flagged
            tested, marked = (book.find_grade(cell, week, week, student) for cell in ("test_square", "essay"))
            tested.auto_score, tested.needs_manual_grade = test, False
            marked.manual_score, marked.needs_manual_grade = essay, essay is None
            book.db.commit()


def mlcourse(course, *arguments, fails=False):
    """What the command prints."""
    with chdir(course.root):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert bool(result.exit_code) == fails, result.output
    return result.output


def read_rows(file):
    with file.open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


def export_csv(course, *options, week="ps1"):
    """The plain export's rows, by student or, for those only on the roster, by name."""
    mlcourse(course, "export", week, "--to", "csv", "--output", "marks.csv", *options)
    return {row["student"] or row["name"]: row for row in read_rows(course.root / "marks.csv")}
