"""A submission and its feedback through nbgrader's own exchange."""

from contextlib import chdir

from instructor.small_course import mlcourse, record_marks, submitted, work
from nbgrader.auth import Authenticator
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import default as exchange
from nbgrader.utils import get_username

from grader.submissions.take import take_in


def test_from_submit_to_fetch_feedback(course, tmp_path):
    shared, home = tmp_path / "exchange", tmp_path / "home"
    shared.mkdir()
    (home / "ps1").mkdir(parents=True)

    def run(step, folder):
        layout = CourseDirectory(config=course.config, assignment_id="ps1")
        with chdir(folder):
            step(layout, Authenticator(), root=str(shared), cache=str(tmp_path / "cache")).start()

    run(exchange.ExchangeReleaseAssignment, course.root)
    for attempt in ("first", "second"):
        (home / "ps1/ps1.ipynb").write_bytes(work(attempt))
        run(exchange.ExchangeSubmit, home)
    take_in(course, "ps1", shared)
    assert submitted(course) == {get_username(): work("second")}

    record_marks(course, {get_username(): (6, 1.5)})
    mlcourse(course, "feedback", "ps1")
    run(exchange.ExchangeReleaseFeedback, course.root)
    run(exchange.ExchangeFetchFeedback, home)
    [page] = home.glob("ps1/feedback/*/ps1.html")
    assert "<b>7.5</b> of 10" in page.read_text()
