"""What else a user waits for: imports, data, `check`, each notebook and the commands that start things.

python benchmarks/waits.py [data|weeks|commands]
"""

import contextlib
import inspect
import io
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from grader.authoring.build import Built, generate, lesson_weeks, prove
from grader.course import open_course
from mlcourse import Checker, data

ROOT = Path(__file__).resolve().parents[1]
MLCOURSE = str(Path(sys.executable).with_name("mlcourse"))
PEAK = "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"  # kB


def seconds(work: Callable[[], object]) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.perf_counter()
        work()
        return time.perf_counter() - start


def command(*words: str, folder: Path = ROOT) -> float:
    return seconds(lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True))


def time_data() -> None:
    print("| Loader | First call, ms |\n|---|---|")
    for name, load in vars(data).items():
        if callable(load) and getattr(load, "__module__", "") == data.__name__ and name[0].islower():
            parameters = inspect.signature(load).parameters.values()
            if all(parameter.default is not parameter.empty for parameter in parameters):
                print(f"| `data.{name}()` | {seconds(load) * 1000:.0f} |")


def slowest_checks(built: Built) -> tuple[float, float]:
    """Of the references, reading the keys included; and of the other right forms, many of them plain loops."""
    check = Checker(built.lesson.week)
    references, others = [], []
    for name, exercise in built.exercises.items():
        references.append(seconds(partial(check, exercise.reference)))
        for form in exercise.right_forms:
            form.__name__ = name
            others.append(min(seconds(partial(check, form)) for _ in range(2)))  # the first may import
    return max(references), max(others)


def run_solved(built: Built, folder: Path) -> tuple[float, float]:
    """Seconds from starting a kernel to the last cell, and the kernel's peak megabytes."""
    notebook = built.student
    for cell in notebook.cells:
        cell.source = built.lesson.answers().get(cell.id, cell.source)
    notebook.cells.append(nbformat.v4.new_code_cell(PEAK))
    elapsed = seconds(NotebookClient(notebook, resources={"metadata": {"path": str(folder)}}).execute)
    return elapsed, int(notebook.cells[-1].outputs[0].text) / 1024


def time_weeks() -> None:
    print(
        "| Week | Slowest check, ms | With another right form, ms | Proofs, s | Solved notebook, s | Peak, MB |"
    )
    print("|---|---|---|---|---|---|")
    course = open_course(ROOT)
    for week in lesson_weeks(course):
        built = generate(course, week)
        if built.exercises:
            reference, other = slowest_checks(built)
            proofs = seconds(partial(list, prove(built, [1])))
            elapsed, peak = run_solved(built, course.release(week))
            row = f"{reference * 1000:.0f} | {other * 1000:.0f} | {proofs:.1f} | {elapsed:.1f} | {peak:.0f}"
            print(f"| {week} | {row} |", flush=True)


def time_commands() -> None:
    print("| Command | Seconds |\n|---|---|")
    print(f"| `import mlcourse` | {command(sys.executable, '-c', 'import mlcourse'):.2f} |")
    with tempfile.TemporaryDirectory() as scratch:
        course = Path(scratch)
        shutil.copy(ROOT / "nbgrader_config.py", course)
        for folder in ("solutions", "notebooks"):
            shutil.copytree(ROOT / folder, course / folder)
        for words in ("--help", "build --changed", "build week01", "build", "mutate week01", "sample"):
            print(
                f"| `mlcourse {words}` | {command(MLCOURSE, *words.split(), folder=course):.1f} |", flush=True
            )


if __name__ == "__main__":
    parts = {"data": time_data, "weeks": time_weeks, "commands": time_commands}
    for part in sys.argv[1:] or parts:
        parts[part]()
        print()
