import re

import nbformat
import pytest
from nbformat.v4 import new_output
from support.lessons import WEEKS

from grader.lab import WELCOME, copy_missing
from grader.lab.progress import with_progress, without_progress
from mlcourse.reminder import names_not_yet_made


def test_lab_copies_what_is_missing_and_never_overwrites(tmp_path):
    copy_missing(tmp_path)
    mine, lost = (tmp_path / week / f"{week}.ipynb" for week in WEEKS[:2])
    original = lost.read_bytes()
    mine.write_text("my work")
    lost.unlink()
    copy_missing(tmp_path)
    assert mine.read_text() == "my work"
    assert lost.read_bytes() == original


def save_work(folder, week, shown, name=None, written=0):
    """Save a week in which cells, named by id or by source, showed these texts, and ran in this order."""
    notebook = nbformat.read(folder / week / f"{week}.ipynb", 4)
    for count, (which, text) in enumerate(shown.items(), start=1):
        (cell,) = [cell for cell in notebook.cells if which in (cell.id, cell.source)]
        cell.execution_count, cell.outputs = count, [new_output("display_data", {"text/plain": text})]
    for cell in [cell for cell in notebook.cells if cell.source == "YOUR ANSWER HERE"][:written]:
        cell.source = "Because."
    nbformat.write(notebook, folder / week / (name or f"{week}.ipynb"))


def test_the_welcome_page_tells_each_week_from_its_saved_notebooks(tmp_path):
    copy_missing(tmp_path)
    summary = {"check.progress()": "10 of this week's 10 exercises pass."}
    save_work(tmp_path, WEEKS[0], {"test_mse": "✓ mse passes"} | summary, written=2)
    save_work(tmp_path, WEEKS[1], summary | {"test_sigmoid": "✓ sigmoid passes", "test_predict": "✗ predict"})
    save_work(tmp_path, WEEKS[2], {"test_auc": "✓ auc passes"}, name="R&D.ipynb", written=1)
    (tmp_path / WEEKS[3] / f"{WEEKS[3]}.ipynb").write_text('{"cells": [')
    (tmp_path / WEEKS[4] / f"{WEEKS[4]}.ipynb").unlink()
    page = nbformat.read(tmp_path / WELCOME, 4).cells[0].source
    shown = with_progress(page, tmp_path)
    weeks = [re.sub("<.*?>", "", line.partition(".ipynb)")[2]) for line in re.findall("^- .*", shown, re.M)]
    assert weeks[0] == "✓ 10 of 10 exercises pass."
    assert weeks[1] == "1 of 10 exercises pass. 2 written answers are still empty."
    assert weeks[2] == "Not started.R&amp;D.ipynb: 1 of 10 exercises pass. 1 written answer is still empty."
    assert weeks[3:] == ["This notebook cannot be read.", "", *["Not started."] * 5, ""]
    assert with_progress(shown, tmp_path) == shown
    assert without_progress(shown) == page


@pytest.mark.parametrize(
    ("history", "names"),
    [
        (["check(f)"], {"np", "check", "f"}),
        (["import numpy as np\ncheck = 1", "check(f)"], {"f"}),
        (["def f(): return theta"], {"np", "check"}),
    ],
)
def test_run_all_is_advised_only_for_names_from_cells_above_that_have_not_run(tmp_path, history, names):
    sources = ["import numpy as np\ncheck = 1", "%time 1", "def f(): return theta", "check(f)", "theta = 1"]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    nbformat.write(notebook, tmp_path / "week.ipynb")
    assert names_not_yet_made(tmp_path / "week.ipynb", history) == names
    assert names_not_yet_made(tmp_path / "renamed.ipynb", history) == set()
