"""A student's first evening and the morning after, in JupyterLab."""

import re
import shutil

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
from support.lessons import COURSE, WEEKS, lesson

from grader.authoring.notebooks import notebook_of
from grader.lab.student import WIDGET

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


def go_to(page, cell_id):
    """Scroll to a cell of the week."""
    ids = [cell.id for cell in nbformat.read(COURSE.release(WEEK) / f"{WEEK}.ipynb", 4).cells]
    cell = page.locator(f".jp-Notebook:visible .jp-Cell[data-windowed-list-index='{ids.index(cell_id)}']")
    cell.evaluate("node => node.scrollIntoView({block: 'center'})")
    return cell


def save(page, name):
    with page.expect_response(lambda response: response.request.method == "PUT" and name in response.url):
        page.keyboard.press("ControlOrMeta+s")


def test_week_one_from_the_welcome_page_to_a_right_answer_and_the_next_morning(tmp_path):
    first_evening(tmp_path)
    next_morning(tmp_path)


def first_evening(folder):
    with server(folder, "mlcourse", "lab") as address, browser_page(address, 1400, 900) as page:
        link = page.get_by_role("link", name="Week 1: Regression")
        link.wait_for()
        expect(page.get_by_role("listitem").filter(has=link)).to_contain_text("Not started.")
        assert page.get_by_role("menuitem", name="Nbgrader").count() == 0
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
        expect(page.locator(".mlcourse-explorer", has_text="Your ridge differs")).to_have_count(1)

        answer_ridge(page, RIDGE.format("len(y) * lam"))
        expect(check.locator(".mlcourse-card")).to_contain_text("ridge passes all")
        screenshot(page, "right")
        expect(page.locator(".mlcourse-explorer", has_text="Your ridge agrees")).to_have_count(1)
        assert page.locator(".Toastify__toast, .jp-Dialog").count() == 0

        save(page, WEEK)
        open_notebook(page, f"{WEEK}/{WEEK}.ipynb")  # the kernel lives on, and so do the sliders
        expect(go_to(page, "demo-01").locator(".widget-slider")).to_be_visible()


def next_morning(folder):
    welcome = folder / "work/welcome.ipynb"
    text = nbformat.read(welcome, 4).cells[0].source
    with server(folder, "mlcourse", "lab") as address, browser_page(address, 1024, 768) as page:
        link = page.get_by_role("link", name="Week 1: Regression")
        week = page.get_by_role("listitem").filter(has=link)
        expect(week).to_contain_text("1 of 10 exercises pass. 2 written answers are still empty.")
        week.evaluate("node => node.scrollIntoView({block: 'center'})")
        screenshot(page, "progress")
        week.click(position={"x": 400, "y": 5})
        save(page, welcome.name)
        assert nbformat.read(welcome, 4).cells[0].source == text

        link.click()
        page.get_by_role("heading", name="A first look").wait_for()
        wait_for_kernel(page)
        explorer = go_to(page, "demo-01")
        expect(explorer).to_contain_text("Choose Run → Run All Cells")
        expect(explorer.locator("img")).to_be_visible()
        screenshot(page, "reopened")

        check = go_to(page, "test_mse")
        check.locator(".cm-content").click()
        page.keyboard.press("Control+Enter")
        expect(check).to_contain_text(re.compile("`check` comes from a cell above.*Run All Cells", re.S))
        expect(check).not_to_contain_text("Traceback")
        screenshot(page, "undefined")

        # A widget that its kernel does not hold is shown as "model not found". This kernel is a new one.
        sent = page.request.get(address.replace("/?", f"/api/contents/{WEEK}/{WEEK}.ipynb?")).text()
        assert "image/jpeg" in sent and WIDGET not in sent
        assert WIDGET in (folder / "work" / WEEK / f"{WEEK}.ipynb").read_text(encoding="utf-8")


def test_long_lines_wrap_in_a_small_window_and_an_exchange_can_be_fetched_from(tmp_path):
    shutil.copytree(COURSE.release(WEEK), tmp_path / "exchange/ml/outbound/extra")
    (work := tmp_path / "work").mkdir()
    (work / "nbgrader_config.py").write_text(f"c.Exchange.root = {str(tmp_path / 'exchange')!r}")
    code = [[cell.source for cell in lesson(week).cells if cell.cell_type == "code"] for week in WEEKS]
    widest = [max("\n".join(sources).splitlines(), key=len) for sources in code]
    source = "\n".join(["x" * 72, *widest])  # 72 is the most that a docstring's line may have
    nbformat.write(notebook_of([nbformat.v4.new_code_cell(source)]), work / "wide.ipynb")
    with server(tmp_path, "mlcourse", "lab") as address, browser_page(address, 1024, 768) as page:
        page.get_by_role("link", name="Week 1: Regression").wait_for()
        page.locator(".jp-DirListing-item", has_text="wide.ipynb").dblclick()
        editor = page.locator(".cm-scroller:visible", has_text="xxxx")
        assert editor.evaluate("node => node.scrollWidth <= node.clientWidth")
        heights = editor.locator(".cm-line").evaluate_all("lines => lines.map((line) => line.clientHeight)")
        assert heights[0] < 1.5 * min(heights) < heights[1]

        page.get_by_role("menuitem", name="Nbgrader").click()
        items = page.locator(".lm-Menu-item:visible")
        expect(items).to_have_text(["Assignment List"])
        items.click()
        page.get_by_role("button", name="Fetch", exact=True).click()
        page.get_by_role("button", name="Submit", exact=True).wait_for()
        screenshot(page, "exchange")
    assert (work / "extra" / f"{WEEK}.ipynb").is_file()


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
