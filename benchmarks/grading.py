"""Time `mlcourse grade` against stock `nbgrader autograde`, as whole processes on generated classes.

    python benchmarks/grading.py                        every row, for week 1
    python benchmarks/grading.py speed --week week04    one row, for another week

Both sides run the same cells: the demonstration cells are taken out of every submission. Each run starts
without results, and writes the gradebook and autograded/. nbgrader grades one submission after another, so
it is timed on one and on a few, and its time for the class is worked out from those two.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from grader.authoring.build import build_week
from grader.authoring.notebooks import DEMO_TAG, KERNEL
from grader.course import CONFIG_FILE, Course, copy_week, open_course
from grader.gradebook.marks import read_book
from grader.sample import Generator, as_bytes, write_submitted

ROOT = Path(__file__).resolve().parents[1]
PROGRAMS = Path(sys.executable).parent
PLAIN = "plain"
STOCK = '\nc.Autograde.pop("exporter_class", None)\nc.Autograde.pop("autograde_preprocessors", None)\n'
SETUP = """\
import numpy as np
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.preprocessing import StandardScaler

rng = np.random.default_rng(0)
X, y, p = rng.normal(size=(50, 4)), rng.normal(size=50), rng.normal(size=50)"""
EXERCISES = {  # a call, its solution, and what it must equal
    "mse(y, p)": ("np.mean((y - p) ** 2)", "mean_squared_error(y, p)"),
    "mae(y, p)": ("np.mean(np.abs(y - p))", "mean_absolute_error(y, p)"),
    "r2(y, p)": ("1 - np.mean((y - p) ** 2) / np.var(y)", "r2_score(y, p)"),
    "scale(X)": ("(X - X.mean(0)) / X.std(0)", "StandardScaler().fit_transform(X)"),
    "fit(X, y)": ("np.linalg.lstsq(X, y)[0]", "LinearRegression(fit_intercept=False).fit(X, y).coef_"),
    "ridge(X, y)": (
        "np.linalg.solve(X.T @ X + np.eye(X.shape[1]), X.T @ y)",
        "Ridge(fit_intercept=False).fit(X, y).coef_",
    ),
    "covariance(X)": ("(X - X.mean(0)).T @ (X - X.mean(0)) / (len(X) - 1)", "np.cov(X.T)"),
    "cosine(y, p)": ("y @ p / np.sqrt((y @ y) * (p @ p))", "y @ p / np.linalg.norm(y) / np.linalg.norm(p)"),
}


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu: float  # of the process and all that it waited for
    peak_mb: float  # of the process alone


def timed(course: Course, program: str, *args: str) -> Timing:
    environment = os.environ | {"PATH": f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryFile("w+") as log:
        start, before, peak = time.perf_counter(), sum(os.times()[2:4]), 0
        child = psutil.Popen(
            [PROGRAMS / program, *args], cwd=course.root, env=environment, stdout=log, stderr=log
        )
        while child.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.02)
        timing = Timing(time.perf_counter() - start, sum(os.times()[2:4]) - before, peak / 2**20)
        if child.returncode:
            log.seek(0)
            sys.exit(log.read())
    return timing


def plain_course(folder: Path) -> Course:
    def role(grade_id: str, **flags: float) -> dict[str, object]:
        plain = {
            "grade": False,
            "solution": False,
            "locked": False,
            "schema_version": 3,
            "grade_id": grade_id,
        }
        return {"nbgrader": plain | flags}

    cells = [new_code_cell(SETUP, metadata=role("setup", locked=True))]
    for call, (solution, expected) in EXERCISES.items():
        name, test = call.partition("(")[0], f"assert np.allclose({call}, {expected})"
        answer = f"def {call}:\n    ### BEGIN SOLUTION\n    return {solution}\n    ### END SOLUTION"
        hidden = f"### BEGIN HIDDEN TESTS\nX, y = X[::-1] * 1.1, y + 1\n{test}\n### END HIDDEN TESTS"
        cells += [
            new_markdown_cell(f"Write `{call}` with NumPy."),
            new_code_cell(answer, metadata=role(name, solution=True)),
            new_code_cell(
                f"{test}\n{hidden}", metadata=role(f"test_{name}", grade=True, locked=True, points=1)
            ),
        ]
    (folder / "source" / PLAIN).mkdir(parents=True)
    (folder / CONFIG_FILE).write_text("c = get_config()\n")
    notebook = new_notebook(cells=cells, metadata={"kernelspec": KERNEL})
    (folder / "source" / PLAIN / f"{PLAIN}.ipynb").write_bytes(as_bytes(notebook))
    return open_course(folder)


class Bench:
    def __init__(self, folder: Path, week: str, sample: int) -> None:
        self.folder, self.sample = folder, sample
        origin = plain_course(folder / "origin") if week == PLAIN else open_course(ROOT)
        self.week = origin.week(week)
        self.origin = copy_week(origin, self.week, folder / "built")
        if self.week != PLAIN:
            build_week(self.origin, self.week)  # for the secret, and the notebook that nbgrader reads
        self.generator = Generator(self.origin, self.week)
        self.ours, self.theirs = cache(self._ours), cache(self._theirs)

    def _class(self, name: str, count: int) -> Course:
        course = copy_week(self.origin, self.week, self.folder / f"{name}-{count}")
        if self.week != PLAIN:  # the same hidden cases on both sides
            shutil.copytree(self.origin.root / ".mlcourse", course.root / ".mlcourse")
        for each in self.generator.students(count, troubled=False):
            ((file, data),) = each.files.items()
            notebook = json.loads(data)
            notebook["cells"] = [
                c for c in notebook["cells"] if DEMO_TAG not in c["metadata"].get("tags", [])
            ]
            write_submitted(course, self.week, each.student, {file: as_bytes(notebook)})
        return course

    def grade(self, course: Course) -> Timing:
        return timed(course, "mlcourse", "grade", self.week, "--no-pages")

    def _ours(self, count: int) -> tuple[Timing, Course]:
        course = self._class("ours", count)
        timing = self.grade(course)
        if len(self.scores(course)) != count:
            sys.exit(f"Not all {count} submissions were graded.")
        return timing, course

    def _theirs(self, count: int) -> tuple[Timing, Course]:
        course = self._class("nbgrader", count)
        with (course.root / CONFIG_FILE).open("a") as config:
            config.write(STOCK)
        timed(course, "nbgrader", "generate_assignment", self.week, "--force")
        return timed(course, "nbgrader", "autograde", self.week), course

    def scores(self, course: Course) -> dict[str, dict[str, float]]:
        records = read_book(course, self.week).records
        return {s: {cell[1]: mark.points for cell, mark in each.marks.items()} for s, each in records.items()}

    def raised(self, graded: Course, stock: Course) -> int:
        """How many scores are above nbgrader's for a slip in an earlier exercise. Any other difference is an error."""
        ours, results, count = self.scores(graded), read_book(graded, self.week).results, 0
        for student, scores in self.scores(stock).items():
            retried = {
                test.grade_id
                for test in results[student].tests
                if "costs marks only there" in test.hint or "has its marks too" in test.hint
            }
            for cell, theirs in scores.items():
                if ours[student][cell] < theirs or (ours[student][cell] > theirs and cell not in retried):
                    sys.exit(
                        f"{student}'s {cell} has {theirs} from nbgrader, and {ours[student][cell]} from us."
                    )
                count += ours[student][cell] > theirs
        return count

    def speed(self, count: int = 100) -> str:
        (ours, graded), (few, stock), (one, _) = self.ours(count), self.theirs(self.sample), self.theirs(1)
        each = (few.seconds - one.seconds) / (self.sample - 1)
        theirs = one.seconds + (count - 1) * each
        return (
            f"{count} submissions in {ours.seconds:.1f} s ({ours.cpu:.1f} s of CPU). nbgrader: {each:.2f} s for each "
            f"further one of {self.sample}, so {theirs:.0f} s. {theirs / ours.seconds:.1f}x, with equal scores"
            + (
                f" but for {n} that an earlier slip does not lower here"
                if (n := self.raised(graded, stock))
                else ""
            )
        )

    def cold(self) -> str:
        return (
            f"one submission in {self.ours(1)[0].seconds:.1f} s; nbgrader {self.theirs(1)[0].seconds:.1f} s"
        )

    def scale(self) -> str:
        small, large = self.ours(300)[0], self.ours(3000)[0]
        return (
            f"300 in {small.seconds:.1f} s, 3,000 in {large.seconds:.1f} s: {large.seconds / small.seconds / 10:.2f}x "
            f"the time per submission. The parent peaked at {small.peak_mb:.0f} and {large.peak_mb:.0f} MB"
        )

    def again(self) -> str:
        seconds = self.grade(self.ours(300)[1]).seconds
        return f"300 unchanged in {seconds:.1f} s; grading 20 takes {self.ours(20)[0].seconds:.1f} s"


def main() -> None:
    rows = ("speed", PLAIN, "cold", "again", "scale")
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(rows)}")
    parser.add_argument("--week", default="week01")
    parser.add_argument(
        "--nbgrader", type=int, default=6, metavar="N", help="submissions to time nbgrader on"
    )
    options = parser.parse_args()
    if set(options.rows) - set(rows) or options.nbgrader < 2:
        parser.error(f"the rows are {', '.join(rows)}, and nbgrader needs at least 2 submissions")
    with tempfile.TemporaryDirectory() as folder:
        bench = cache(lambda week: Bench(Path(folder) / week, week, options.nbgrader))
        for row in options.rows or rows:
            chosen = bench(PLAIN if row == PLAIN else options.week)
            print(
                f"{row:5}  {chosen.week}: {getattr(chosen, 'speed' if row == PLAIN else row)()}", flush=True
            )


if __name__ == "__main__":
    main()
