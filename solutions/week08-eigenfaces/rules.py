"""Week 8's own comparisons."""

from typing import Any

import numpy as np

from mlcourse.compare import by_parts, close, shaped_like, up_to_sign, wrong_shape
from mlcourse.plain import Array


def mean_and_directions(got: Any, expected: Any, X: Array, *_: Any) -> str:
    """A mean, and rows that may each point either way."""

    def directions(rows: Any, wanted: Any) -> str:
        if found := wrong_shape(rows, wanted):
            return found
        wanted = np.atleast_2d(np.asarray(wanted, dtype=float))
        return up_to_sign(np.where(_arbitrary(wanted, X), wanted, shaped_like(rows, wanted)), wanted)

    return by_parts(got, expected, close, directions)


def _arbitrary(rows: Array, X: Array) -> Array | bool:
    """Which rows may differ from one computer to the next. A right answer has none, but a known mistake can.

    Centring a wide X leaves the SVD a last direction with no variance, which rounding errors choose.
    """
    if rows.shape[1] != X.shape[1]:
        return len(X) < X.shape[1]
    return np.std(X @ rows.T, axis=0)[:, None] < 1e-9
