"""The points and fitted results that week 2's explorers draw."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit, rel_entr

from mlcourse import data
from mlcourse.plain import Array

COPIES = range(1, 21)


class Points(NamedTuple):
    X: Array
    y: Array


class Copied(NamedTuple):
    """One value for each of COPIES."""

    votes: Array  # the summed weight of all the copies
    mistakes: Array  # as a share of the validation e-mails


def _split() -> list[Array]:
    """The lesson's training, validation and test rows."""
    return np.split(np.random.default_rng(0).permutation(4601), [2761, 3681])


@cache
def shouting() -> Points:
    """300 training e-mails, by their longest run of capitals and their share of exclamation marks."""
    emails = data.spam().iloc[_split()[0][:300]]
    X = np.column_stack([np.log10(emails["capitalLong"]), np.sqrt(emails["charExclamation"])])
    return Points(X, emails["spam"].to_numpy())


def curve_loss(thetas: Array) -> Array:
    """The logistic loss on `shouting`'s capitals, for each (intercept, slope) along the last axis."""
    X, y = shouting()
    scores = thetas[..., :1] + thetas[..., 1:] * X[:, 0]
    return np.asarray(np.mean(rel_entr(y, expit(scores)) + rel_entr(1 - y, expit(-scores)), axis=-1))


@cache
def best_curve() -> Array:
    X, y = shouting()
    return coefficients(logistic(0).fit(X[:, :1], y))


def walk(lr: float, steps: int) -> Array:
    """Each point of a descent on `curve_loss`. Its slopes are measured by nudging, with no formula."""
    nudges, path = 1e-5 * np.array([np.eye(2), -np.eye(2)]), np.zeros((steps + 1, 2))
    for here, there in zip(path, path[1:]):
        above, below = curve_loss(here + nudges)
        there[:] = here + lr * (below - above) / 2e-5
    return path


def logistic(alpha: float) -> Any:
    from sklearn.linear_model import LogisticRegression

    return LogisticRegression(alpha=alpha, solver="newton-cholesky", tol=1e-8)


def svm(C: float) -> Any:
    from sklearn.svm import SVC

    return SVC(kernel="linear", C=C, tol=1e-6)


def coefficients(model: Any) -> Array:
    return np.append(model.intercept_, model.coef_)


@cache
def copied_word() -> dict[str, Copied]:
    """Both classifiers, refitted as the column for "free" is repeated."""
    from sklearn.naive_bayes import BernoulliNB

    emails, (train, validation, _) = data.spam(), _split()
    present, y = (emails.iloc[:, :54] > 0).to_numpy(float), emails["spam"].to_numpy()
    word = list(emails.columns).index("free")
    bayes, joint = [], []
    for count in COPIES:
        columns = np.append(np.arange(54), np.full(count - 1, word))
        X, X_val = present[train][:, columns], present[validation][:, columns]
        counted = BernoulliNB(binarize=None).fit(X, y[train])
        fitted = logistic(1).fit(X, y[train])
        ham, spam = logit(np.exp(counted.feature_log_prob_))
        bayes.append([np.sum((spam - ham)[columns == word]), 1 - counted.score(X_val, y[validation])])
        joint.append([fitted.coef_[0, columns == word].sum(), 1 - fitted.score(X_val, y[validation])])
    return {"naive Bayes": Copied(*np.transpose(bayes)), "logistic regression": Copied(*np.transpose(joint))}


@cache
def clouds(kind: str) -> Points:
    """Twenty generated points of each class, "separable" or "overlapping", labelled -1 and 1."""
    y = np.repeat([-1, 1], 20)
    noise = np.random.default_rng(4).normal(0, [1.0, 1.3], (40, 2))
    return Points(noise + np.outer(y, [2.3, 0.6] if kind == "separable" else [1.2, 0.3]), y)


def crowd(count: int, place: float) -> Points:
    """Generated positives, in a column centred on `place` along the first axis."""
    offsets = np.random.default_rng(1).uniform([-0.3, -2], [0.3, 3], (count, 2))
    return Points(offsets + np.array([place, 0]), np.ones(count, int))
