"""Nothing that can be handed back holds a hidden test or a marking guide, and markers still see them."""

import json
import shutil

import pytest
from nbformat.v4 import new_code_cell
from support.courses import (
    ROOT,
    answer,
    asserts,
    command,
    configured,
    function,
    grade,
    marks,
    plain_course,
    submit,
    task,
    written,
)

from grader.course import CONFIG_FILE, open_course
from grader.engine.autograded import markers_notebook
from grader.sample import Generator

SECRETS = ("7654321", "8765432", "9876543", "Half for names", "The marking guide", "HIDDEN TESTS")
NOTEBOOKS = {
    "one": [
        function("double", "x", "x + x"),
        new_code_cell("print('early', 'output')"),
        asserts("hidden", 2, "assert double(2) == 4", "assert double(7654321) == 0"),
        asserts("partial", 4, "print(seen)\n1.5"),
        asserts("passed", 1, "print(seen)"),
        asserts("failed", 1, "assert not seen, seen"),
        new_code_cell("open('seen.txt', 'w').write(str(seen)); seen"),
        written("why", 3),
        task("style", 1, "Be neat.\n=== BEGIN MARK SCHEME ===\nHalf for names.\n=== END MARK SCHEME ==="),
    ],
    "two": [answer("loud", "print(open('seen.txt').read())"), asserts("test_loud", 1, "pass")],
    "unsent": [function("triple", "x", "3 * x"), asserts("test_triple", 1, "", "assert triple(8765432)")],
}
SPY = "seen = []\ndef double(x):\n    seen.append(x)\n    print(x)\n    return 4"


@pytest.fixture(scope="module")
def graded(tmp_path_factory, runner):
    """A course with none of our settings. One of its files was kept back from the students."""
    files = {"data.txt": "for all", "cases.txt": "9876543"}
    course = plain_course(tmp_path_factory.mktemp("stock"), NOTEBOOKS, files=files)
    course.release("ps1").mkdir(parents=True)
    shutil.copy(course.source("ps1") / "data.txt", course.release("ps1"))
    generator = Generator(course, "ps1")
    one, two, _ = generator.masters
    work = {
        "one.ipynb": generator.notebook({"double": SPY}, one),
        "two.ipynb": generator.notebook(generator.solved(two), two),
    }
    submit(course, "ps1", "spy", work | {"notes.txt": b"mine"})
    assert grade(course, "ps1", runner)["spy"].points == 3.5
    return course


def check_what_is_returned(course, *folders):
    for folder in folders:
        files = {file.name: file.read_text() for file in (course.root / folder / "spy/ps1").iterdir()}
        assert [(name, secret) for name, text in files.items() for secret in SECRETS if secret in text] == []
        assert (files["data.txt"], files["notes.txt"]) == ("for all", "mine")
        assert "early output" in "".join(files.values())
    one, two = (json.dumps(markers_notebook(course, "ps1", "spy", name)) for name in ("one", "two"))
    assert "assert double(7654321) == 0" in one and "Half for names" in one and "[2, 7654321]" in two
    assert (course.root / ".mlcourse/marking/ps1/spy/seen.txt").read_text() == "[2, 7654321]"


def test_after_grade_and_nbgraders_own_feedback(graded):
    command(graded.root, "nbgrader", "generate_feedback", "ps1", "--force")
    check_what_is_returned(graded, "autograded", "feedback")


def test_after_nbgrader_autograde_with_our_engine_which_gives_the_same_marks(graded, tmp_path):
    course = open_course(shutil.copytree(graded.root, tmp_path / "course"))
    shutil.rmtree(course.root / ".mlcourse/marking")
    ours = (ROOT / CONFIG_FILE).read_text()
    configured(course, ours[ours.index("c.Autograde") : ours.index("c.ExportApp")])
    command(course.root, "nbgrader", "autograde", "ps1", "--force")
    check_what_is_returned(course, "autograded")
    assert marks(course, "ps1") == marks(graded, "ps1")


def test_a_marker_is_not_shown_the_copy_of_earlier_work(graded, tmp_path):
    course = open_course(shutil.copytree(graded.root, tmp_path / "course"))
    (course.root / "autograded/spy/ps1/one.ipynb").unlink()
    shutil.copy(course.source("ps1") / "one.ipynb", course.root / "autograded/spy/ps1")
    assert markers_notebook(course, "ps1", "spy", "one") is None
