"""Make format-1.tar.xz: a term as commit f8a1aee leaves it. All of its notebooks are generated.

Run it with the Python of a checkout of that commit, in that checkout: python PATH/TO/make_term.py
"""

import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from datetime import datetime
from pathlib import Path

sys.path.insert(0, "tests")
from support.courses import asserts, function, gradebook, plain_course, written  # noqa: E402

from grader.course import open_course  # noqa: E402
from grader.sample import Generator, as_bytes, write_download  # noqa: E402

RULES = """timezone = "Europe/Zurich"
percent_per_day = 10
[{week}]
due = "2027-01-15"
[{week}.received]
4011 = "2027-01-17 09:00"
"""


def run(course, *arguments):
    subprocess.run([Path(sys.executable).with_name("mlcourse"), *arguments], cwd=course.root, check=True)


def teach(course, week, students):
    """Grade a download, give each written answer 1 point and a comment, and export the marks."""
    download = course.root / f"{week}.zip"
    write_download(download, students)
    run(course, "grade", week, download)
    if not week.startswith("week01"):  # one is enough to try a repeated download
        download.unlink()
    with gradebook(course) as book:
        for submission in book.assignment_submissions(week):
            for grade in submission.notebooks[0].grades:
                if grade.needs_manual_grade:
                    grade.manual_score, grade.needs_manual_grade = 1, False
                    book.find_comment(
                        grade.name, week, week, submission.student_id
                    ).manual_comment = "Say why."
        book.db.commit()
    run(course, "export", week, "--to=csv", f"--output={week}.csv")


def this_course(folder):
    """All ten weeks. The lessons are left out of the archive: an upgrade brings new ones."""
    for name in ("solutions", "notebooks"):
        shutil.copytree(name, folder / name)
    shutil.copy("nbgrader_config.py", folder)
    course = open_course(folder)
    (folder / "deadlines.toml").write_text(RULES.format(week="week01"))
    for week in course.weeks()[1:]:
        everyone = list(Generator(course, week).students(15))
        teach(course, week, everyone if week.startswith("week01") else everyone[:2])
    for name in ("solutions", "notebooks", "feedback", "reports", "autograded"):
        shutil.rmtree(folder / name)


def own_course(folder):
    """A plain assignment with a late plugin, and the lesson from the authors' manual."""
    cells = [
        function("double", "x", "2 * x"),
        asserts("test", 2, "", "assert double(3) == 6"),
        written("why", 3),
    ]
    course = plain_course(folder, {"ps1": cells}, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    manual, lesson = Path("docs/authors.md").read_text(), course.source("week11-spread")
    lesson.mkdir()
    (lesson / "lesson.md").write_text(manual.split("````markdown\n")[1].split("````")[0])
    (lesson / "checks.py").write_text(re.search(r"checks.py`:\n\n```python\n(.*?)```", manual, re.S)[1])
    run(course, "build", lesson.name)
    teach(course, lesson.name, Generator(course, lesson.name).students(3))
    generator = Generator(course, "ps1")
    late = {
        "ps1.ipynb": as_bytes(generator.notebook(generator.solved())),
        "timestamp.txt": b"2027-03-02 10:00 UTC",
    }
    for name, data in late.items():
        (folder / "submitted/late/ps1").mkdir(parents=True, exist_ok=True)
        (folder / "submitted/late/ps1" / name).write_bytes(data)
    with gradebook(course) as book:
        book.add_assignment("ps1", duedate=datetime(2027, 3, 1))
    teach(course, "ps1", generator.students(6))


def anonymous(entry):
    entry.uid = entry.gid = 0
    return None if "__pycache__" in entry.name else entry


with tempfile.TemporaryDirectory() as top:
    this_course(Path(top, "course"))
    own_course(Path(top, "own"))
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz"), "w:xz") as archive:
        archive.add(top, ".", filter=anonymous)
