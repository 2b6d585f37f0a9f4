"""An instructor's week in Chromium: the Formgrader, then the feedback and the class report."""

import base64
import io
import json
import shutil
import zipfile
from urllib.parse import urlsplit

from instructor.small_course import export_csv, mlcourse, read_rows
from nbgrader.utils import get_username
from PIL import Image
from playwright.sync_api import expect
from support.browser import browser_page, needs_browser, screenshot, server
from support.courses import WEEK, asserts, at, command, function, plain_course, task, written
from support.lessons import COURSE

from grader.sample import DOWNLOAD, ROSTER, Generator, as_bytes, make_sample, write_submitted

pytestmark = needs_browser

ESSAY = r"It is $\frac{1}{N}$ too low. <script>document.title = 'ran'</script> ![plot](attachment:plot.png)"
LESSON = """# Week 2: Squares

<!-- #region written="why" points=2 -->
BEGIN SOLUTION
Signs would cancel.
END SOLUTION
<!-- #endregion -->
"""


def paste_a_picture(download):
    """Give the first student a written answer with a formula, a script and a picture 120 pixels wide."""
    with zipfile.ZipFile(download) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    notebook, picture = json.loads(files[min(files)]), io.BytesIO()
    Image.new("RGB", (120, 60), "teal").save(picture, "png")
    pasted = {"plot.png": {"image/png": base64.b64encode(picture.getvalue()).decode()}}
    notebook["cells"][at(notebook, "honest_error")] |= {"source": ESSAY, "attachments": pasted}
    with zipfile.ZipFile(download, "w") as archive:
        for name, data in (files | {min(files): as_bytes(notebook)}).items():
            archive.writestr(name, data)


def visit(page, path):
    """Open one of the Formgrader's tables, none of which may say "None"."""
    page.goto(f"http://{urlsplit(page.url).netloc}/formgrader/{path}")
    page.wait_for_function("window.models?.loaded")
    assert "None" not in page.locator("table").inner_text()


def open_submission(page, week, notebook, student):
    visit(page, f"manage_students/{student}/{week}")
    page.locator("tbody").get_by_role("link", name=notebook).click()
    page.wait_for_function("window.formgrader?.grades?.loaded && formgrader.comments.loaded")


def enter(page, field, text):
    page.locator(f"#{field}").fill(text)
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.keyboard.press("Escape")


def press(page, row, button, outcome="Success"):
    """Press a button in a table's row, and return what the Formgrader answers."""
    page.locator("tr", has_text=row).locator(f".{button} a").click()
    title, answer = page.locator(".modal-title").text_content(), page.locator(".modal-body").text_content()
    assert title == outcome and "Traceback" not in answer, answer
    page.reload()
    return answer


def test_the_sample_class_goes_from_zip_to_canvas_file(tmp_path):
    course = make_sample(COURSE, WEEK, tmp_path / "course", 9)
    right, flagged = "generated0001_4001", "generated0009_4009"
    paste_a_picture(course.root / DOWNLOAD)
    command(course.root, "mlcourse", "grade", "week01", DOWNLOAD)
    before = export_csv(course, week=WEEK)
    assert (before[right]["status"], before[flagged]["status"]) == ("awaiting manual marks", "needs review")

    with server(course.root, "mlcourse", "formgrader", "week01") as address, browser_page(address) as page:
        expect(page.locator("tbody tr")).to_have_count(8)
        for table in ("gradebook", f"gradebook/{WEEK}", "manage_students", f"manage_students/{right}"):
            visit(page, table)

        open_submission(page, WEEK, WEEK, right)
        answer = page.locator(".nbgrader_cell", has=page.locator("#honest_error"))
        expect(answer.locator("math mfrac")).to_be_visible()
        expect(answer.locator("img")).to_have_js_property("naturalWidth", 120)
        expect(page.get_by_text("Marking guide:")).to_have_count(2)
        assert page.title() == WEEK
        enter(page, "hour_features", "1")
        enter(page, "honest_error", "2.5")
        enter(page, "honest_error-comment", r"Say *why*: $\min_k e_k$")
        screenshot(page, "formgrader")

        open_submission(page, WEEK, WEEK, flagged)
        review = page.locator("#review")
        expect(review).to_contain_text("Flagged")
        expect(review).to_contain_text("hour_features")
        screenshot(page, "formgrader-flagged")
        review.get_by_role("button", name="Clear the flag").click()
        expect(review).to_contain_text("Not flagged")
        for state in ("Flagged", "Not flagged"):
            page.keyboard.press("Control+Shift+F")
            expect(review).to_contain_text(state)
        enter(page, "hour_features", "0")
        enter(page, "honest_error", "2")
        here = urlsplit(page.url).path
        page.keyboard.press("Control+.")
        page.wait_for_url(lambda url: urlsplit(url).path != here)

        visit(page, f"manage_submissions/{WEEK}")
        assert "cut short" in press(page, "generated0006", "autograde", "Error")
        visit(page, "manage_assignments")
        assert f"{WEEK}-feedback.zip" in press(page, WEEK, "release-feedback")
        with zipfile.ZipFile(course.root / f"{WEEK}-feedback.zip") as returned:
            assert len(returned.namelist()) == 9
            (course.root / "returned.ipynb").write_bytes(returned.read(min(returned.namelist())))

        mlcourse(course, "export", WEEK, "--to=canvas", f"--roster={ROSTER}", "--output=marks.csv")
        rows = [row for row in read_rows(course.root / "marks.csv") if row["ID"]]
        marks = {row["ID"]: row[f"{WEEK} (5501)"] for row in rows}
        assert float(marks["4001"]) == float(before[right]["points_so_far"]) + 3.5
        assert float(marks["4009"]) == float(before[flagged]["points_so_far"]) + 2
        assert not marks.get("4002") and not marks.get("4006")  # awaits a marker; not graded

        as_notebook = f"http://{urlsplit(address).netloc}/lab/tree/returned.ipynb"
        as_page = (course.root / f"feedback/{right}/{WEEK}/{WEEK}.html").as_uri()
        for name, feedback in (("feedback-notebook", as_notebook), ("feedback", as_page)):
            page.goto(feedback)
            expect(page.locator(".comment em")).to_have_text("why")
            expect(page.locator("blockquote img")).to_have_js_property("naturalWidth", 120)
            page.locator(".comment").scroll_into_view_if_needed()
            screenshot(page, name)
        expect(page.locator(".comment math")).to_be_visible()

        page.goto((course.root / f"reports/{WEEK}.html").as_uri())
        page.locator("summary", has_text="of what is unusual").click()
        expect(page.get_by_text("stands for copied work").first).to_be_visible()
        screenshot(page, "report")
        page.get_by_role("link", name="0006").first.click()
        expect(page.get_by_text("This is not a zero")).to_be_visible()


def test_every_button_in_a_new_course_that_has_none_of_our_settings(tmp_path):
    cells = [
        function("double", "x", "x + x"),
        asserts("test_double", 2, "assert double(2) == 4", "assert double(7654321) == 15308642"),
        written("why", 3),
        task("style", 1, "Be neat.\n=== BEGIN MARK SCHEME ===\nHalf for names.\n=== END MARK SCHEME ==="),
    ]
    course, me = plain_course(tmp_path / "course", {"ps1": cells}), get_username()
    work = Generator(course, "ps1").notebook({"double": "def double(x):\n    return 4", "why": "$x^2$"})
    lesson, handed_out = course.source("week02") / "lesson.md", course.release("week02") / "week02.ipynb"
    lesson.parent.mkdir()
    lesson.write_text(LESSON)

    with server(course.root, "mlcourse", "formgrader", PATH="") as address, browser_page(address) as page:
        visit(page, "manage_assignments")
        press(page, "week02", "assign")
        lesson.write_text(LESSON.replace("Squares", "Cubes"))
        press(page, "week02", "assign")
        assert "Cubes" in handed_out.read_text() and "cancel" not in handed_out.read_text()

        press(page, "ps1", "assign")
        press(page, "ps1", "release")
        home = shutil.copytree(course.root / "exchange/default_course/outbound", tmp_path / "home")
        (home / "ps1/ps1.ipynb").write_bytes(as_bytes(work))
        exchange = [f"--Exchange.root={course.root / 'exchange'}", f"--Exchange.cache={tmp_path / 'cache'}"]
        command(home, "nbgrader", "submit", "ps1", "--course=default_course", *exchange)
        press(page, "ps1", "collect")
        screenshot(page, "formgrader-assignments")
        write_submitted(course, "ps1", "by_hand", {"ps1.ipynb": as_bytes(work)})

        visit(page, "manage_submissions/ps1")
        press(page, me, "autograde")
        open_submission(page, "ps1", "ps1", me)
        expect(page.locator(".nbgrader_cell math")).to_be_visible()
        expect(page.get_by_text("The marking guide.")).to_be_visible()
        expect(page.locator(".nbgrader_cell", has_text="test_double")).to_contain_text("7654321")
        expect(page.locator(".output_error")).to_contain_text("7654321")
        expect(page.get_by_text("Half for names.")).to_be_visible()
        enter(page, "why", "3")
        enter(page, "style", "0.5")
        screenshot(page, "formgrader-plain")

        visit(page, "manage_assignments")
        assert "by_hand" in press(page, "ps1", "release-feedback")
        with page.expect_popup() as preview:
            page.locator("tr", has_text="ps1").locator(".preview a").click()
        expect(preview.value.locator(".jp-DirListing-item")).to_contain_text(["ps1.ipynb"])
        assert "/lab/" in preview.value.url
    command(home, "nbgrader", "fetch_feedback", "ps1", "--course=default_course", *exchange)
    [returned] = home.glob("ps1/feedback/*/ps1.html")
    assert "<b>3.5</b> of 6" in returned.read_text()
    assert "7654321" not in returned.read_text() and "Half for names" not in returned.read_text()
