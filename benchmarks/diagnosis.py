"""How often `check` names the mistake in a wrong answer, or points at its line.

    python benchmarks/diagnosis.py FILE.toml [--patient] [--only EXERCISE]

Each [[case]] of the file has a `week`, an `exercise` and the `source` of its cell. It says whether the answer
is `right`, whether the fault is `carried` from an earlier exercise, what the `slip` is, and which
`fault_lines` of the source hold it. Other exercises are the references, unless the source defines them.

A named mistake may still be the wrong name, so each is listed beside the case's slip for a reader to judge.
"""

import linecache
import statistics
import time
import tomllib
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import click

from grader.authoring.lesson import read_lesson
from mlcourse import Checker
from mlcourse.attempt import AT_THE_LINE
from mlcourse.tutor import locate
from mlcourse.verdict import Verdict

ROOT = Path(__file__).resolve().parents[1]
HELPED = NAMED, HELPER, POINTED = "mistake named", "helper named", "line pointed at"
UNHELPED = INNOCENT, WRONG_HELPER, NOTHING, ACCEPTED = (
    "innocent line",
    "innocent helper",
    "nothing",
    "accepted",
)


def run_cell(source: str, namespace: dict[str, Any]) -> None:
    """As IPython does, which keeps each cell's text for tracebacks."""
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    exec(compile(source, name, "exec"), namespace)


@cache
def cells_of(week: str) -> list[str]:
    return read_lesson(ROOT / "solutions" / week).definitions()


def quoted_lines(verdict: Verdict, source: str) -> set[int]:
    """The lines that the card points at. Without a pointer, that is the line at which it stopped, if any."""
    if verdict.pointer:
        return {line.number for line in verdict.pointer.lines}
    text = verdict.difference.partition(f"{AT_THE_LINE}`")[2].removesuffix("`.")
    return {
        number for number, line in enumerate(source.splitlines(), start=1) if text and line.strip() == text
    }


def result_of(case: dict[str, Any], verdict: Verdict, lines: set[int]) -> str:
    if verdict.passed:
        return ACCEPTED
    if verdict.helpers:
        return HELPER if all(f"def {name}(" in case["source"] for name in verdict.helpers) else WRONG_HELPER
    if verdict.mistake:
        return NAMED
    return NOTHING if not lines else POINTED if lines & set(case["fault_lines"]) else INNOCENT


@click.command(help=__doc__)
@click.argument("file", type=click.File("rb"))
@click.option(
    "--patient", is_flag=True, help="For a busy machine: limit a search by its processor time alone."
)
@click.option("--only", multiple=True, help="Run the cases of this exercise alone.")
def main(file: Any, patient: bool, only: tuple[str, ...]) -> None:
    if patient:
        locate.WAIT_SECONDS = 60
    results: Counter[str] = Counter()
    seconds: dict[str, list[float]] = {"right": [], "wrong": []}
    refused, doubtful = 0, Counter[str]()
    for number, case in enumerate(tomllib.load(file)["case"], start=1):
        name, source = case["exercise"], case["source"]
        if only and name not in only:
            continue
        namespace: dict[str, Any] = {"__name__": "__main__"}
        for cell in cells_of(case["week"]):
            run_cell(cell, namespace)
        del namespace[name]
        with suppress(Exception):  # a notebook goes on, with what the cell had defined by then
            run_cell(source, namespace)
        if name not in namespace:
            print(f"{number:3} {name}: its cell does not run, so Python's own error is all there is")
            results[NOTHING] += 1
            continue
        check = Checker(case["week"])
        assert name in check.keys
        started = time.perf_counter()
        verdict = check.verdict(name, namespace[name])
        seconds["right" if case["right"] else "wrong"].append(took := time.perf_counter() - started)
        if case["right"]:
            refused += not verdict.passed
            if not verdict.passed:
                print(f"{number:3} {name}: a right answer was REFUSED. {verdict.difference}")
            continue
        lines = quoted_lines(verdict, source)
        results[result := result_of(case, verdict, lines)] += 1
        innocent = lines - set(case["fault_lines"])
        doubtful["pointed at, beside an innocent line"] += result == POINTED and bool(innocent)
        doubtful["named, with only innocent lines"] += result == NAMED and bool(lines) and lines == innocent
        print(f"{number:3} {name}: {result} ({took:.1f} s)\n      slip: {case['slip']} {case['fault_lines']}")
        if told := verdict.mistake or ", ".join(verdict.helpers):
            print(
                f"      told: {told}"
                + ("" if verdict.explained or verdict.helpers else " (as likely, in part, or by its error)")
            )
        if lines:
            print(
                f"      told: {verdict.pointer.says if verdict.pointer else 'It stopped at'} {sorted(lines)}"
            )
    total = max(1, results.total())
    print(f"\n| Of {results.total()} wrong answers | Count | Share |\n|---|---|---|")
    counts = {result: results[result] for result in (*HELPED, *UNHELPED)}
    counts |= {"named or pointed at": sum(results[result] for result in HELPED)}
    for result, count in (counts | dict(doubtful)).items():
        print(f"| {result} | {count} | {count / total:.0%} |")
    print(f"\nRight answers refused: {refused} of {len(seconds['right'])}")
    for kind, times in seconds.items():
        if times:
            print(
                f"A {kind} answer takes {statistics.median(times):.2f} s (median), {max(times):.2f} s at most"
            )


if __name__ == "__main__":
    main()
