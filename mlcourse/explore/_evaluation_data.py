"""The validation labels and predicted probabilities that week 3's explorers draw."""

from functools import cache
from typing import NamedTuple

import numpy as np

from mlcourse import data
from mlcourse.plain import Array

LAM = 0.03
WEIGHTS = range(1, 21)  # of a buyer, where any other customer has 1


class Scored(NamedTuple):
    y: Array
    p: Array


@cache
def _customers() -> list[tuple[Array, Array]]:
    """The lesson's training and validation customers, standardised."""
    from sklearn.preprocessing import StandardScaler

    table = data.insurance()
    y, X = table.pop("bought").to_numpy(), table.to_numpy(float)
    train, validation, _ = np.split(np.random.default_rng(0).permutation(len(y)), [2910, 4366])
    X = StandardScaler().fit(X[train]).transform(X)
    return [(X[rows], y[rows]) for rows in (train, validation)]


@cache
def buyers(weight: int = 1) -> Scored:
    """By a logistic regression in whose training each buyer counts `weight` times."""
    from sklearn.linear_model import LogisticRegression

    (X, y), (X_val, y_val) = _customers()
    weights = np.where(y, weight, 1)
    model = LogisticRegression(alpha=2 * weights.sum() * LAM, solver="newton-cholesky", tol=1e-8)
    return Scored(y_val, model.fit(X, y, weights).predict_proba(X_val)[:, 1])


@cache
def spam() -> Scored:
    """By week 2's logistic regression."""
    from sklearn.linear_model import LogisticRegression

    emails = data.spam()
    X, y = (emails.iloc[:, :54] > 0).to_numpy(float), emails["spam"].to_numpy()
    train, validation, _ = np.split(np.random.default_rng(0).permutation(len(y)), [2761, 3681])
    model = LogisticRegression(alpha=2 * len(train) * 0.001, solver="newton-cholesky")
    return Scored(y[validation], model.fit(X[train], y[train]).predict_proba(X[validation])[:, 1])
