"""What holds for every lesson in solutions/."""

import re

import nbformat
import pytest
from nbclient import NotebookClient
from support.lessons import COURSE, WEEKS, exercises, lesson

from grader.authoring.build import generate, prove, stale_files, welcome_page
from grader.authoring.decks import deck_notebook
from grader.authoring.forms import exercise_forms
from grader.authoring.lesson import run_definitions
from grader.authoring.mutation import Fate, mutate_week
from mlcourse.attempt import attempt
from mlcourse.key import read_keys
from mlcourse.verdict import diagnose

TAUGHT = [week for week in WEEKS if week.startswith("week")]
WIDGET = "application/vnd.jupyter.widget-view+json"


def run(notebook, folder):
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": str(folder)}}).execute()
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def warnings_in(cells):
    return [output.text for cell in cells for output in cell.outputs if output.get("name") == "stderr"]


@pytest.mark.parametrize("week", WEEKS)
def test_student_files_are_current(week):
    files = generate(COURSE, week).for_students
    assert stale_files(files) == [], "run `mlcourse build`"
    present = {path for path in COURSE.release(week).iterdir() if path.is_file()}
    assert present <= files.keys()


def test_welcome_page_is_current():
    assert stale_files(welcome_page(COURSE)) == [], "run `mlcourse build`"


@pytest.mark.parametrize("week", WEEKS)
def test_proofs_hold_over_twenty_hidden_seeds(week):
    assert list(prove(generate(COURSE, week), range(101, 121))) == []


@pytest.mark.parametrize("week", TAUGHT)
def test_week_has_its_parts(week):
    cells = lesson(week).cells
    assert 7 <= len(exercises(week)) <= 10
    assert all(exercise.right_forms for exercise in exercises(week).values())
    assert len({cell.source.split("(")[0] for cell in cells if cell.source.startswith("explore.")}) >= 3
    written = [cell.source for cell in cells if "written" in cell.metadata]
    assert 1 <= len(written) <= 2
    assert all("Marking guide" in source for source in written)
    slides = [c for c in deck_notebook(lesson(week)).cells if c.metadata.slideshow.slide_type == "slide"]
    assert 12 <= len(slides) <= 20


@pytest.mark.parametrize("week", TAUGHT)
def test_every_exercise_has_hints_that_quote_only_names(week):
    for name, exercise in exercises(week).items():
        assert isinstance(exercise.hints, tuple) and 2 <= len(set(exercise.hints)) <= 3, name
        for quoted in re.findall("`(.*?)`", " ".join(exercise.hints)):
            assert re.fullmatch(r"[\w.]+|&", quoted), name


@pytest.mark.parametrize("week", TAUGHT)
def test_sample_answers_do_what_their_names_say(week):
    keys, namespace = read_keys(COURSE.release(week), week), run_definitions(lesson(week))
    for name, exercise in exercises(week).items():
        forms = exercise_forms(lesson(week), exercise)
        assert len(forms.wrong) >= 3, name
        for mistake, source in [*(("", source) for source in forms.right), *forms.wrong.items()]:
            exec(source, scope := dict(namespace))
            verdict = diagnose(keys[name], [attempt(scope[name], case.args) for case in keys[name].cases])
            assert (verdict.passed, verdict.mistake) == (not mistake, mistake), source


@pytest.mark.parametrize("week", TAUGHT)
def test_mutants_of_the_references_lose_marks(week):
    fates = [mutant.fate for mutant in mutate_week(lesson(week), secret=101)]
    assert fates.count(Fate.CAUGHT) >= 19 * fates.count(Fate.SURVIVED)
    assert fates.count(Fate.CAUGHT) >= 20


@pytest.mark.parametrize("week", WEEKS)
def test_blank_notebook_shows_every_explorer_and_stays_calm(week):
    cells = run(nbformat.read(COURSE.release(week) / f"{week}.ipynb", 4), COURSE.release(week))
    assert warnings_in(cells) == []
    for cell in cells:
        if cell.source.startswith("explore."):
            assert {WIDGET, "image/jpeg"} <= cell.outputs[-1].data.keys()
        if cell.id.startswith("test_"):
            (line,) = cell.outputs[-1].traceback
            assert "not attempted yet" in line


@pytest.mark.parametrize("week", TAUGHT)
def test_solved_notebook_passes_every_check_and_reaches_its_result(week):
    built = generate(COURSE, week)
    for cell in built.student.cells:
        cell.source = built.lesson.answers().get(cell.id, cell.source)
    cells = run(built.student, COURSE.release(week))
    outputs = [output for cell in cells for output in cell.outputs]
    assert [output.evalue for output in outputs if output.output_type == "error"] == []
    assert warnings_in(cells) == []
    text = "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs)
    assert "Run it again once" not in text
    assert "changes its input" not in text
    total = len(built.exercises)
    assert f"{total} of this week's {total} exercises pass" in cells[-1].outputs[0].data["text/plain"]
