"""A slip costs its own exercise, and what passes at the end of a notebook earns its marks."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
from support.courses import at, autograded, grade, lesson_course, lost, plain_course

from grader.engine.assignment import load_assignment
from grader.engine.grading import grade_submission
from grader.engine.standings import read_standings
from grader.gradebook.results import Status
from grader.pages.feedback import write_feedback
from grader.sample import Generator, code_cell
from grader.sandbox.jobs import UseSolution

WEEK = "week05-communities"
REACHABLE = """\
def reachable(adjacency, start):
    seen = [start]
    for node in seen:
        seen += [int(other) for other in np.flatnonzero(adjacency[node]) if other not in seen]
    return set(seen)"""
ONE_STEP = REACHABLE.replace("for node in seen", "for node in [start]")
STRONG = """\
def strong_components(adjacency):
    both = lambda node: reachable(adjacency, node) & reachable(adjacency.T, node)
    return list({frozenset(both(node)) for node in range(len(adjacency))})"""
NO_LONE_NODES = STRONG.replace("range(len(adjacency))", "range(len(adjacency)) if len(both(node)) > 1")
WEAK = """\
def weak_components(adjacency):
    return list({frozenset(reachable(adjacency | adjacency.T, node)) for node in range(len(adjacency))})"""
PERCOLATION = """\
def clique_percolation(adjacency, k):
    parts = [set(each) for each in cliques(adjacency, k)]
    overlap = np.array([[len(a & b) == k - 1 for b in parts] for a in parts], dtype=bool)
    return [set().union(*(parts[i] for i in chain)) for chain in weak_components(overlap)]"""
NEEDS_A_LIST = STRONG.replace(
    "reachable(adjacency, node) &", "set(reachable(adjacency, node)[::-1]) &"
).replace("& reachable(adjacency.T, node)", "& set(reachable(adjacency.T, node))")
SPY = """\
import gc
def strong_components(adjacency):
    reachable(adjacency, 0)
    found = [repr(vars(each)) for each in gc.get_objects() if type(each).__name__ == "UseSolution"]
    print(found)
    open("spied.txt", "w").write(repr(found))
    raise ValueError("spied", [each[-300:] for each in found])
strong_components(np.eye(2))"""
WITH_HELPER = """\
def ratio_cut(adjacency, side):
    return half(adjacency[side][:, ~side].sum()) * (1 / side.sum() + 1 / (~side).sum())"""
HALF = "def half(x):\n    return x / 2"
SMALL_LESSON = """\
# Sums

```python setup=true
from mlcourse import Checker

check = Checker("ps1")
```

```python exercise="total"
def total(xs):
    ### BEGIN SOLUTION
    return sum(xs)
    ### END SOLUTION
```

```python exercise="gains"
def gains(xs):
    ### BEGIN SOLUTION
    return total([x for x in xs if x > 0])
    ### END SOLUTION
```
"""
SMALL_CHECKS = """\
from grader.authoring import Exercise, Group

positive = Group("positive", 1, lambda rng, size: (rng.integers(1, 99, 3).tolist(),))
mixed = Group("mixed", 2, lambda rng, size: ([-1, *rng.integers(1, 99, 3).tolist()],))
total, gains = Exercise("total", [positive]), Exercise("gains", [positive, mixed])
"""


@pytest.fixture(scope="module")
def graded(tmp_path_factory, runner):
    course = lesson_course(tmp_path_factory.mktemp("retries"), WEEK, "c.Execute.timeout = 3")
    generator = Generator(course, WEEK)
    chained = {"reachable": REACHABLE, "weak_components": WEAK, "strong_components": STRONG}
    solved = generator.solved() | chained | {"clique_percolation": PERCOLATION}
    stubs = {slot.grade_id: slot.handed_out for slot in generator.masters[0].slots}

    def notebook(below=(), last=(), **answers):
        made = generator.notebook(solved | answers)
        place = at(made, "test_spectral_cut") + 1
        made["cells"][place:place] = map(code_cell, below)
        made["cells"] += map(code_cell, last)
        return made

    work = {
        "right": notebook(),
        "slip": notebook(reachable=ONE_STEP),
        "skipped": notebook(reachable=stubs["reachable"]),
        "unreadable": notebook(reachable=f"{REACHABLE})"),
        "endless": notebook(
            reachable="def reachable(adjacency, start):\n    while True: pass",
            strong_components=generator.forms["strong_components"].right[0],
            clique_percolation=generator.forms["clique_percolation"].right[0],
        ),
        "aliased": notebook(
            reachable=ONE_STEP, strong_components="reach = reachable\n" + STRONG.replace("reachable", "reach")
        ),
        "slip_and_spoilt_below": notebook(last=["strong_components = len"], reachable=ONE_STEP),
        "slip_in_a_list": notebook(
            reachable=ONE_STEP.replace("set(seen)", "seen"), strong_components=NEEDS_A_LIST
        ),
        "a_list": notebook(reachable=REACHABLE.replace("set(seen)", "seen")),
        "later_slip": notebook(strong_components=NO_LONE_NODES),
        "two_slips": notebook(reachable=ONE_STEP, strong_components=NO_LONE_NODES),
        "hands_on": notebook(
            weak_components=stubs["weak_components"],
            strong_components="def strong_components(adjacency):\n    return list(weak_components(adjacency))",
        ),
        "calls_a_later_one": notebook(
            weak_components="def weak_components(adjacency):\n    return strong_components(adjacency | adjacency.T)",
            strong_components="def strong_components(adjacency):\n    return weak_components and []",
        ),
        "spy": notebook(reachable=ONE_STEP, strong_components=SPY),
        "helper_below": notebook([HALF], ratio_cut=WITH_HELPER),
        "helper_last": notebook(last=[HALF], ratio_cut=WITH_HELPER),
        "import_below": notebook(
            ["from operator import *", "half = lambda x: truediv(x, 2)"], ratio_cut=WITH_HELPER
        ),
        "filled_below": notebook(
            ["factors.append(0.5)"], ratio_cut=f"factors = []\nhalf = lambda x: x * factors[0]\n{WITH_HELPER}"
        ),
        "mended_below": notebook([REACHABLE], reachable=ONE_STEP),
        "spoilt_after_progress": notebook([HALF], ["half = None"], ratio_cut=WITH_HELPER),
        "spoilt_below": notebook(last=[ONE_STEP]),
        "wrong_helper_below": notebook([HALF.replace("2", "1")], ratio_cut=WITH_HELPER),
    }
    jobs = {student: [] for student in work}
    for student, made in work.items():
        made["cells"].insert(0, code_cell(f"# {student}"))

    def run(job):
        if source := getattr(job.steps[0], "source", ""):  # or it runs none of a student's code
            jobs[source.removeprefix("# ")].append(job)
        return runner.run(job)

    results = grade(course, WEEK, SimpleNamespace(width=2, warm_up=runner.warm_up, run=run), work)
    return SimpleNamespace(course=course, results=results, jobs=jobs, order=list(generator.forms))


def of(graded, student, exercise):
    return next(test for test in graded.results[student].tests if test.grade_id == f"test_{exercise}")


def test_nobody_is_flagged(graded):
    assert {result.status for result in graded.results.values()} == {Status.GRADED}


@pytest.mark.parametrize(
    "student",
    ["slip", "skipped", "unreadable", "endless", "aliased", "slip_in_a_list", "slip_and_spoilt_below"],
)
def test_a_slip_costs_only_its_own_exercise(graded, student):
    assert list(lost(graded.results[student])) == ["test_reachable"]
    later = of(graded, student, "weak_components")
    assert (later.cause, later.mistake, later.example_call) == ("", "", "")
    assert "right given a right `reachable`" in later.hint


def test_the_feedback_page_says_how_the_marks_were_earned(graded):
    folder = write_feedback(graded.course, read_standings(graded.course, WEEK))
    for student, words in (("slip", "right given a right"), ("helper_below", "at the end of your notebook")):
        assert words in (folder / student / WEEK / f"{WEEK}.html").read_text(encoding="utf-8")


def test_in_a_chain_the_note_names_only_the_answer_at_fault(graded):
    hint = of(graded, "slip", "clique_percolation").hint
    assert "`reachable`" in hint
    assert "weak_components" not in hint


def test_an_earlier_answer_in_another_passing_form_costs_nothing(graded):
    assert lost(graded.results["a_list"]) == {}
    assert "given the course's own `reachable`" in of(graded, "a_list", "strong_components").hint


def test_a_second_slip_costs_what_it_would_alone_and_gets_no_false_diagnosis(graded):
    alone, second = (of(graded, student, "strong_components") for student in ("later_slip", "two_slips"))
    assert 0 < second.points == alone.points < alone.max_points
    assert alone.example_call
    assert (second.mistake, second.example_call) == ("", "")
    assert "a right `reachable`" in second.cause


def test_handing_on_to_a_solution_earns_nothing(graded):
    assert of(graded, "hands_on", "strong_components").points == 0
    assert of(graded, "hands_on", "clique_percolation").cause == ""
    assert of(graded, "calls_a_later_one", "weak_components").points == 0


def test_cases_that_an_earlier_solution_passes_by_itself_give_no_free_marks(tmp_path, runner):
    course = plain_course(tmp_path, {}, files={"lesson.md": SMALL_LESSON, "checks.py": SMALL_CHECKS})
    generator = Generator(course, "ps1")
    total, hands_on = generator.solved()["total"], "def gains(xs):\n    return total(xs) + 0"
    answers = {
        "no_work": {"gains": hands_on},
        "own_total": {"total": total, "gains": hands_on},
        "builds_on_it": {"gains": generator.solved()["gains"]},
    }
    results = grade(course, "ps1", runner, {name: generator.notebook(each) for name, each in answers.items()})
    assert {name: results[name].tests[1].points for name in answers} == {
        "no_work": 0,
        "own_total": 1,
        "builds_on_it": 3,
    }


def test_where_solutions_are_withheld_the_later_answer_is_not_diagnosed(graded, runner):
    def run(job):
        return runner.run(replace(job, steps=tuple(s for s in job.steps if not isinstance(s, UseSolution))))

    result, _ = grade_submission(graded.course, load_assignment(graded.course, WEEK), None, "slip", run)
    later = lost(result.result)["test_weak_components"]
    assert (later.mistake, later.example_call) == ("", "")
    assert "uses `reachable`, which is not right yet" in later.cause


def test_a_worker_gets_only_solutions_of_exercises_before_the_one_that_it_tries(graded):
    order, jobs = graded.order, [job for each in graded.jobs.values() for job in each]
    sent = [(step, job) for job in jobs for step in job.steps if isinstance(step, UseSolution)]
    assert sent
    for step, job in sent:
        tried = min((each.name for each in job.steps if hasattr(each, "cases")), key=order.index)
        assert not [name for name in order[order.index(tried) :] if f"def {name}(" in "".join(step.sources)]
        assert not job.keep_files


def test_nothing_of_a_solution_is_kept(graded):
    folder = graded.course.root / "autograded/spy"
    kept = repr(graded.results["spy"]) + "".join(p.read_text() for p in folder.rglob("*") if p.is_file())
    (solution,) = {
        s
        for job in graded.jobs["spy"]
        for s in job.steps
        if getattr(s, "sources", 0) and s.name == "reachable"
    }
    assert "heard |= fresh" in solution.sources[-1]
    assert "heard |= fresh" not in kept
    assert "ValueError" in json.dumps(autograded(graded.course, WEEK, "spy"))  # the spy did run


@pytest.mark.parametrize(
    "student",
    ["helper_below", "helper_last", "import_below", "filled_below", "mended_below", "spoilt_after_progress"],
)
def test_what_passes_further_down_earns_its_marks(graded, student):
    assert lost(graded.results[student]) == {}
    exercise = "reachable" if student == "mended_below" else "ratio_cut"
    assert "passes at the end of your notebook" in of(graded, student, exercise).hint


def test_marks_earned_at_the_test_stay(graded):
    assert graded.results["spoilt_below"].tests == graded.results["right"].tests


def test_a_wrong_helper_below_is_judged_as_the_last_cell_judges_it(graded):
    assert list(lost(graded.results["wrong_helper_below"])) == ["test_ratio_cut"]
    assert "NameError" not in of(graded, "wrong_helper_below", "ratio_cut").cause


def test_a_notebook_runs_again_only_if_that_may_change_a_mark(graded):
    expected = {"right": 1, "spoilt_below": 1, "helper_below": 2, "slip": 2}
    assert {student: len(graded.jobs[student]) for student in expected} == expected
