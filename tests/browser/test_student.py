"""A student's first evening, in JupyterLab."""

import re

import nbformat
from playwright.sync_api import expect
from support.browser import (
    browser_page,
    drag,
    needs_browser,
    open_notebook,
    run_all,
    screenshot,
    server,
    wait_for_kernel,
)
from support.lessons import COURSE, lesson

from grader.authoring.notebooks import notebook_of

pytestmark = needs_browser

WEEK = "week01-regression"
RIDGE = "def ridge(X, y, lam): return np.linalg.inv(X.T @ X + {} * np.eye(X.shape[1])) @ X.T @ y"


def answer_ridge(page, source):
    editor = page.locator(".jp-CodeCell .cm-content:visible", has_text="def ridge(")
    editor.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(source)
    page.keyboard.press("Shift+Enter")
    page.keyboard.press("Control+Enter")


def test_week_one_from_the_welcome_page_to_a_right_answer(tmp_path):
    with server(tmp_path, "mlcourse", "lab") as address, browser_page(address, 1400, 900) as page:
        link = page.get_by_role("link", name="Week 1: Regression")
        link.wait_for()
        screenshot(page, "welcome")
        link.click()
        page.get_by_role("heading", name="A first look").wait_for()
        wait_for_kernel(page)
        run_all(page)
        page.get_by_text("0 of this week's 10 exercises pass").wait_for()

        explorer = page.locator(".mlcourse-explorer").first
        explorer.evaluate("node => node.scrollIntoView({block: 'center'})")
        picture = explorer.locator("img")
        before = picture.screenshot()
        drag(page, explorer.locator(".widget-slider"), 0.7)
        expect(explorer).to_contain_text("λ = 0.01:")
        assert picture.screenshot() != before
        screenshot(page, "slider")

        check = page.locator(".jp-CodeCell", has_text="check(ridge)")
        check.evaluate("node => node.scrollIntoView({block: 'center'})")
        expect(check.locator(".jp-OutputArea")).to_contain_text("ridge: not attempted yet")
        screenshot(page, "unattempted")

        answer_ridge(page, RIDGE.format("lam"))
        expect(check.locator(".mlcourse-card")).to_contain_text("Your penalty is N times too weak")
        expect(check).not_to_contain_text("Traceback")
        check.evaluate("node => node.scrollIntoView({block: 'center'})")
        screenshot(page, "hint")

        answer_ridge(page, RIDGE.format("len(y) * lam"))
        expect(check.locator(".mlcourse-card")).to_contain_text("ridge passes all")
        screenshot(page, "right")
        assert page.locator(".Toastify__toast, .jp-Dialog").count() == 0


SLOW_EXPLORER = """
import time
from mlcourse.explorer import Explorer, slider
from mlcourse.plots import panels

figure, _ = panels(1)
drawn = []

def update(x):
    time.sleep(0.5)
    drawn.append(x)
    return f"At {x} after {len(drawn)} frames."

Explorer(figure, update, [], {"x": slider("x", 0, 500, 0)}, "")
"""


def test_a_drag_that_outruns_the_kernel_ends_on_its_last_value_with_no_backlog(tmp_path):
    nbformat.write(notebook_of([nbformat.v4.new_code_cell(SLOW_EXPLORER)]), tmp_path / "slow.ipynb")
    with server(tmp_path, "mlcourse", "lab", ".") as address, browser_page(address) as page:
        open_notebook(page, "slow.ipynb")
        run_all(page)
        explorer = page.locator(".mlcourse-explorer")
        drag(page, explorer.locator(".widget-slider"), 1.05, steps=100)
        expect(explorer).to_contain_text("At 500 after")
        assert int(re.search(r"(\d+) frames", explorer.inner_text())[1]) < 50


def test_validate_names_the_wrong_answer_and_passes_the_right_ones(tmp_path):
    notebook = nbformat.read(COURSE.release(WEEK) / f"{WEEK}.ipynb", 4)
    answers = lesson(WEEK).answers() | {"ridge": RIDGE.format("lam")}
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    with server(tmp_path, "mlcourse", "lab", ".") as address, browser_page(address, 1400, 900) as page:
        open_notebook(page, "mine.ipynb")
        page.get_by_text("Validate", exact=True).click()
        report = page.locator(".jp-Dialog")
        expect(report).to_contain_text("Your penalty is N times too weak")
        screenshot(page, "validate")
        assert re.findall(r"check\((\w+)\)", report.inner_text()) == ["ridge"]
