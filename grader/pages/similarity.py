"""Find pairs of submissions that share unusually much of what hardly anyone else wrote.

An answer becomes its runs of RUN tokens, with the names of variables blanked. Runs of the starter
code, and runs that more than a few students have, are dropped. So each run that is left adds a bounded
number of pairs, and the work grows in step with the class.
"""

import builtins
import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from grader.gradebook.marks import Cell
from grader.pages.outline import Answer, Question

Run = tuple[str, ...]  # tokens that follow one another
RUN = 8  # tokens in a run
LEAST_RUNS = 40  # that a pair must share
LEAST_SHARE = 0.5  # of the unusual runs of the one who has fewer
LEAST_ANSWERS = 2  # two people often hit on the same way to one answer
MOST_PAIRS = 25

_TOKEN = re.compile(r"#.*|\.?\w+|\S")
_WORD = re.compile(r"\w+")
_KEPT = {*keyword.kwlist, *dir(builtins)}


@dataclass(frozen=True)
class Pair:
    students: tuple[str, str]
    share: float
    questions: list[Question]  # with the most alike first


def similar_pairs(answers: Mapping[str, Mapping[Cell, Answer]], questions: Sequence[Question]) -> list[Pair]:
    """The most alike pairs, in order. `answers` is by student."""
    few = min(8, max(3, len(answers) // 10))
    unusual: Counter[str] = Counter()  # how many rare runs each student has
    shared: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)  # and each pair, by question
    for number, question in enumerate(questions):
        rare = Counter(tuple(group) for group in _writers(question, answers).values() if len(group) <= few)
        for group, count in rare.items():
            unusual.update(dict.fromkeys(group, count))
            for pair in combinations(group, 2):
                shared[pair][number] += count
    pairs = []
    for pair, counts in shared.items():
        if counts.total() >= LEAST_RUNS:
            share = counts.total() / min(unusual[student] for student in pair)
            alike = [questions[number] for number, count in counts.most_common() if count >= RUN // 2]
            if share >= LEAST_SHARE and len(alike) >= min(LEAST_ANSWERS, len(questions)):
                pairs.append(Pair(pair, share, alike))
    pairs.sort(key=lambda pair: (-pair.share * shared[pair.students].total(), pair.students))
    return pairs[:MOST_PAIRS]


def _writers(question: Question, answers: Mapping[str, Mapping[Cell, Answer]]) -> dict[Run, list[str]]:
    """For each run that is not in the starter code, the students who wrote it."""
    given_lines = set(map(str.strip, question.starter.splitlines()))
    given_runs = _runs(question.starter, question.is_code)
    writers = defaultdict(list)
    for student, theirs in answers.items():
        lines = theirs.get(question.cell, Answer()).text.splitlines()
        own = "\n".join(line for line in lines if line.strip() not in given_lines)
        for run in _runs(own, question.is_code) - given_runs:
            writers[run].append(student)
    return writers


def _runs(text: str, is_code: bool) -> set[Run]:
    streams = _code_and_comments(text) if is_code else [_WORD.findall(text.casefold())]
    return {run for tokens in streams for run in zip(*(tokens[start:] for start in range(RUN)))}


def _code_and_comments(text: str) -> list[list[str]]:
    """Split code into its own tokens and its comments' words, so that new comments do not disguise it."""
    code, comments = [], []
    for token in _TOKEN.findall(text):
        if token.startswith("#"):
            comments += _WORD.findall(token.casefold())
        else:
            code.append("v" if token.isidentifier() and token not in _KEPT else token)
    return [code, comments]
