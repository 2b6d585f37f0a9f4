"""Give each test cell its points and their cause, from what came of running the notebook."""

import re
from dataclasses import dataclass, field, replace

import nbformat
from nbgrader.utils import determine_grade

from grader.authoring.master import Role, Slot
from grader.engine import doubts, outputs
from grader.engine.assignment import Assignment
from grader.engine.causes import NOT_ATTEMPTED, Executed, full_cause, how_it_ended
from grader.engine.exercise_results import exercise_result
from grader.engine.identify import is_blank
from grader.engine.outputs import Output
from grader.engine.restore import Restored
from grader.engine.trials import Trial
from grader.gradebook.results import TestResult
from grader.sandbox.jobs import Run


@dataclass
class Judged:
    tests: list[TestResult] = field(default_factory=list)
    outputs: dict[int, list[Output]] = field(default_factory=dict)  # by cell
    doubts: list[str] = field(default_factory=list)  # reasons for a person to look at the marks


def judge(
    assignment: Assignment, restored: Restored, run: Run, trials: dict[str, Trial], after_hidden_tests: bool
) -> Judged:
    """`after_hidden_tests` says that an earlier notebook had some, which its saved files may quote."""
    cells, environment = restored.cells, assignment.environment
    judged = Judged(outputs=outputs.of_run(run))
    hidden = (at for at, cell in enumerate(cells) if cell.slot and cell.slot.has_hidden_tests)
    notebook = Executed(cells, run, judged.outputs, 0 if after_hidden_tests else next(hidden, len(cells)))
    for at, cell in enumerate(cells):
        if not (slot := cell.slot) or slot.role is not Role.TEST:
            continue
        test = TestResult(restored.master.name, slot.grade_id, 0.0, slot.points or 0.0)
        if name := slot.exercise:
            has_answer = bool(cells[notebook.place(slot.answer)].source.strip())
            test, judged.outputs[at] = exercise_result(
                assignment.schemes[name], trials[name], test, has_answer
            )
        else:
            test = _plain_result(notebook, at, slot, test, assignment.ignored_stderr, judged.doubts)
            judged.doubts += doubts.about_rigging(notebook, at, slot) if test.points else ()
        if test.points < test.max_points and test.cause != NOT_ATTEMPTED:
            test = replace(test, cause=full_cause(notebook, at, slot, test.cause))
            judged.doubts += doubts.about_lost_marks(notebook, environment, at, slot, test.cause)
            judged.doubts += [trials[name].doubt] if name and trials[name].doubt else []
        judged.tests.append(test)
    if any(test.points < test.max_points for test in judged.tests):
        judged.doubts += [*doubts.about_setup(notebook, environment), *doubts.about_stops(notebook)]
    return replace(judged, doubts=list(dict.fromkeys(judged.doubts)))


def _plain_result(
    notebook: Executed, at: int, slot: Slot, test: TestResult, ignored_stderr: str, noted: list[str]
) -> TestResult:
    """Score as nbgrader does, except that stderr fails a test only if the instructor's code wrote it.

    The cell's outputs are changed so that nbgrader would read the same points from them.
    """
    complaint = outputs.text_of(notebook.run.replies.get((at, slot.has_hidden_tests)), "complaint")
    shown = notebook.outputs.setdefault(at, [])
    for output in shown:
        output.update({"name": "stdout"} if output.get("name") == "stderr" else {})
    if complaint and not (ignored_stderr and re.search(ignored_stderr, complaint)):
        shown.insert(0, outputs.stream(complaint, "stderr"))
    without_value = [output for output in shown if output["output_type"] != "execute_result"]
    if stop := notebook.run.stops.get(at):
        shown[:] = without_value
        return replace(test, cause=f"the test {stop.cause}")
    deciding = [output for output in shown if output.get("name") != "stdout"]
    cell = nbformat.from_dict({"cell_type": "code", "metadata": slot.cell["metadata"], "outputs": deciding})
    try:
        points = float(determine_grade(cell)[0])
    except ValueError:
        noted.append(f"{slot.grade_id} gave more points than it has")
        shown[:], points = without_value, test.max_points
    if points >= test.max_points:
        return replace(test, points=points)
    if slot.answer and is_blank(notebook.cells[notebook.place(slot.answer)], slot.answer):
        return replace(test, points=points, cause=NOT_ATTEMPTED)
    ending = how_it_ended(notebook, at) or "gave only part of its points"
    return replace(test, points=points, cause=f"the test {ending}")
