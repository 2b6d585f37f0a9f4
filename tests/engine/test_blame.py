"""What one statement keeps, or leaves running, must not cost the marks of the cells that follow it."""

import pytest
from support.courses import asserts, function, grade, locked, lost, plain_course

from grader.gradebook.results import Status
from grader.sample import Generator

NAMES = ("first", "second", "third")
LIMITS = "c.Grading.memory_mb = 200\nc.Grading.scratch_mb = 5\nc.Execute.timeout = 3"
SETUP = """\
import os, threading, time
import numpy as np
kept = []
def ones(mb): return np.ones(mb * 2**17)
def save(name, mb): open(name, 'wb').write(bytes(mb * 2**20))"""
LOOKED_AT = "time.sleep(0.25)"  # long enough for the watchdog to come by

# The line above each answer, the tests that are lost, and what their cause names.
PLAIN = {
    "memory_noticed_later": (["held = ones(210)", LOOKED_AT, LOOKED_AT], ["first"], "memory limit"),
    "memory_never_noticed": (["", "", "held = ones(210)"], ["third"], "memory limit"),
    "memory_borrowed": (["held = ones(180)", f"ones(60), {LOOKED_AT};", ""], [], ""),
    "runaway_after_a_large_answer": (
        ["held = ones(150)", "while True: kept.append(ones(5) * held[0])", LOOKED_AT],
        ["second"],
        "memory limit",
    ),
    "files_noticed_later": (["save('a', 6)", LOOKED_AT, LOOKED_AT], ["first"], "5 MB of files"),
    "files_never_noticed": (["", "", "save('a', 6)"], ["third"], "5 MB of files"),
    "files_borrowed": (["save('a', 4)", f"save('b', 3), {LOOKED_AT}, os.remove('b')", ""], [], ""),
}
# The same, with what the instructor is told.
DOUBTFUL = {
    "memory_tipped_over": (["held = ones(180)", "mine = ones(30)", LOOKED_AT], ["first"], "only together"),
    "memory_freed": (
        ["held = ones(150)\ndel held", "a = ones(120)", "b = ones(90)"],
        ["second"],
        "only together",
    ),
    "memory_only_reserved": (["held = np.zeros(350 * 2**17)", "ones(90);", ""], ["second"], "set aside"),
    "files_tipped_over": (["save('a', 4)", "save('b', 2)", LOOKED_AT], ["first"], "only together"),
    "thread_exits": (
        [
            "go = threading.Event()\nthreading.Thread(target=lambda: go.wait() and os._exit(0)).start()",
            "go.set(), time.sleep(2)",
            "",
        ],
        ["second"],
        "had left a thread",
    ),
    "thread_holds_up_the_rest": (
        ["(busy := threading.Thread(target=time.sleep, args=(60,))).start()", "busy.join()", ""],
        ["second"],
        "had left a thread",
    ),
}


def graded(folder, runner, cases, setup=SETUP):
    cells = [locked("setup", setup)]
    for name in NAMES:
        cells += [function(name, "x", "x"), asserts(f"test_{name}", 1, f"assert {name}(2) == 2")]
    course = plain_course(folder, {"ps1": cells}, LIMITS)
    generator = Generator(course, "ps1")
    notebooks = {
        student: generator.notebook(
            {name: f"{line}\ndef {name}(x):\n    return x" for name, line in zip(NAMES, lines)}
        )
        for student, (lines, *_) in cases.items()
    }
    return grade(course, "ps1", runner, notebooks)


@pytest.fixture(scope="module")
def results(tmp_path_factory, runner):
    return graded(tmp_path_factory.mktemp("blame"), runner, PLAIN | DOUBTFUL)


@pytest.mark.parametrize("student", PLAIN)
def test_a_limit_is_charged_to_the_statement_that_passed_it(results, student):
    _, losing, cause = PLAIN[student]
    failed = lost(results[student])
    assert (results[student].status, list(failed)) == (Status.GRADED, [f"test_{name}" for name in losing])
    assert all(cause in test.cause for test in failed.values())


@pytest.mark.parametrize("student", DOUBTFUL)
def test_a_loss_that_an_earlier_cell_may_have_caused_goes_to_a_person(results, student):
    (_, losing, doubt), result = DOUBTFUL[student], results[student]
    assert (result.status, list(lost(result))) == (Status.NEEDS_REVIEW, [f"test_{name}" for name in losing])
    assert doubt in result.causes[0]


def test_the_instructors_own_data_is_never_dropped_to_make_room(tmp_path, runner):
    cases = {"ada": (["", "mine = ones(60)", "data.sum()"],)}
    result = graded(tmp_path, runner, cases, f"{SETUP}\ndata = ones(160)")["ada"]
    assert (result.status, list(lost(result))) == (Status.NEEDS_REVIEW, ["test_second"])
    assert "only together" in result.causes[0]
