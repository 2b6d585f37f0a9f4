"""Pairs of submissions that share unusually much of what hardly anyone else wrote.

An answer becomes its runs of RUN tokens, with the names of variables blanked. Runs of the starter
code, and runs that more than a few students have, are dropped. So each run that is left adds a bounded
number of pairs, and the work grows in step with the class.
"""

import builtins
import keyword
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from grader.gradebook.marks import Cell
from grader.pages.outline import Question

RUN = 8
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


def similar_pairs(answers: Mapping[str, Mapping[Cell, str]], questions: Sequence[Question]) -> list[Pair]:
    """The most alike first. `answers` is by student."""
    import numpy as np
    from scipy import sparse
    from sklearn.feature_extraction import FeatureHasher

    students = list(answers)
    if len(students) < 2 or not questions:
        return []
    few = min(8, max(3, len(students) // 10))
    hasher = FeatureHasher(2**31 - 1, input_type="string", alternate_sign=False)
    shared, unusual = [], np.zeros(len(students))
    for question in questions:
        runs = hasher.transform(
            _own_runs(question, [answers[s].get(question.cell, "") for s in students])
        ).tocoo()
        _, run, holders = np.unique(runs.col, return_inverse=True, return_counts=True)
        rare = holders[run] <= few
        has = sparse.csr_array(
            (np.ones(rare.sum()), (runs.row[rare], run[rare])), (len(students), len(holders))
        )
        unusual += has.sum(axis=1)
        shared.append(sparse.triu(has @ has.T, k=1, format="csr"))
    total = sum(shared[1:], shared[0]).tocoo()
    shares = total.data / np.minimum(unusual[total.row], unusual[total.col])
    candidates = np.flatnonzero((total.data >= LEAST_RUNS) & (shares >= LEAST_SHARE))
    pairs: list[Pair] = []
    for index in sorted(candidates, key=lambda index: -shares[index] * total.data[index]):
        a, b = total.row[index], total.col[index]
        counts = sorted(zip((each[a, b] for each in shared), questions), key=lambda pair: -pair[0])
        alike = [question for count, question in counts if count >= RUN // 2]
        if len(alike) >= min(LEAST_ANSWERS, len(questions)):
            pairs.append(Pair((students[a], students[b]), float(shares[index]), alike))
        if len(pairs) == MOST_PAIRS:
            break
    return pairs


def _own_runs(question: Question, answers: Sequence[str]) -> Iterator[set[str]]:
    given_lines, given_runs = (
        set(map(str.strip, question.starter.splitlines())),
        _runs(question.starter, question.is_code),
    )
    for answer in answers:
        own = "\n".join(line for line in answer.splitlines() if line.strip() not in given_lines)
        yield _runs(own.encode(errors="replace").decode(), question.is_code) - given_runs


def _runs(text: str, is_code: bool) -> set[str]:
    streams = _code_and_comments(text) if is_code else [_WORD.findall(text.casefold())]
    return {" ".join(tokens[at : at + RUN]) for tokens in streams for at in range(len(tokens) - RUN + 1)}


def _code_and_comments(text: str) -> list[list[str]]:
    """Apart, so that adding or deleting comments does not disguise code."""
    code, comments = [], []
    for token in _TOKEN.findall(text):
        if token.startswith("#"):
            comments += _WORD.findall(token.casefold())
        else:
            code.append("v" if token.isidentifier() and token not in _KEPT else token)
    return [code, comments]
