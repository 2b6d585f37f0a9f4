"""Ways to compare an answer with the expected one.

A comparison is called as `compare(got, expected, *inputs)`. It returns the first difference as a
sentence for the student, or "" if the answer is right. A week may add its own in its rules.py.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from mlcourse.plain import Array, as_text

Comparison = Callable[..., str]

TOLERANCE = 2e-4  # relative; wide enough for float32 and for a converged optimiser
TIMES, OFF_BY = "times what it should be", "every value is off by"  # words by which a verdict knows a pattern


def close(got: Any, expected: Any, *_: Any, tolerance: float = TOLERANCE) -> str:
    """Equal up to rounding: numbers, arrays, strings, sets, and tuples, lists and dicts of those."""
    if isinstance(expected, dict):
        if not isinstance(got, dict):
            return f"Expected a dict, but got {_kind(got)}."
        if got.keys() != expected.keys():
            return f"The keys should be {as_text(set(expected))}, not {as_text(set(got))}."
        differences = ((key, close(got[key], expected[key], tolerance=tolerance)) for key in expected)
        return next((f"At the key {key!r}: {found}" for key, found in differences if found), "")
    if isinstance(expected, set | frozenset):
        return same_members(got, expected)
    if expected is None or isinstance(expected, str):
        right = isinstance(got, type(expected)) and got == expected
        return "" if right else f"Expected {expected!r}, but got {as_text(got, 60)}."
    numbers = as_numbers(expected)
    if isinstance(expected, tuple) or numbers is None:

        def part(got_part: Any, expected_part: Any) -> str:
            return close(got_part, expected_part, tolerance=tolerance)

        return by_parts(got, expected, *[part] * len(expected))
    return wrong_shape(got, numbers) or _wrong_values(shaped_like(got, numbers), numbers, tolerance)


def roughly(got: Any, expected: Any, *_: Any) -> str:
    """Within 1%: for the optimum of a smooth loss, which any solver reaches only nearly."""
    return close(got, expected, tolerance=1e-2)


def up_to_sign(got: Any, expected: Any, *_: Any) -> str:
    """A vector, or each row of a matrix, may point either way."""
    if found := wrong_shape(got, expected):
        return found
    rows = shaped_like(got, expected)
    return close(np.where(np.sum(rows * expected, axis=-1, keepdims=True) < 0, -rows, rows), expected)


def same_partition(got: Any, expected: Any, *_: Any) -> str:
    """Labels that group the points alike, whatever each group is called."""
    if found := wrong_shape(got, expected):
        return found
    ours, theirs = np.ravel(expected), shaped_like(got, expected).ravel()
    disputed = np.argwhere(np.triu((ours[:, None] == ours) != (theirs[:, None] == theirs), 1))
    if not len(disputed):
        return ""
    i, j = disputed[0]
    return f"Points {i} and {j} belong in {'the same group' if ours[i] == ours[j] else 'different groups'}."


def same_members(got: Any, expected: Any, *_: Any) -> str:
    """The same items in any order, each once."""
    if not _is_collection(got):
        return f"Expected a collection, but got {_kind(got)}."
    theirs, ours = [_hashable(item) for item in got], {_hashable(item) for item in expected}
    if missing := ours - set(theirs):
        return f"{as_text(min(missing, key=as_text), 80)} is missing."
    if extra := set(theirs) - ours:
        return f"{as_text(min(extra, key=as_text), 80)} should not be there."
    return "Something appears more than once." if len(theirs) > len(ours) else ""


def same_sets(got: Any, expected: Any, *_: Any) -> str:
    """The same groups in any order, with each group's members in any order."""
    if not _is_collection(got) or not all(map(_is_collection, got)):
        return "Expected a collection of groups, such as a list of sets."
    return same_members(*([frozenset(map(_hashable, group)) for group in side] for side in (got, expected)))


def by_parts(got: Any, expected: Any, *comparisons: Comparison) -> str:
    """Compare a result of several parts, each in its own way."""
    if not isinstance(got, list | tuple | np.ndarray) or len(got) != len(expected):
        return f"Expected {len(expected)} parts, but got {_kind(got)}."
    differences = (compare(*pair) for compare, *pair in zip(comparisons, got, expected))
    numbered = enumerate(differences, start=1)
    return next((f"Part {number} of {len(expected)}: {found}" for number, found in numbered if found), "")


def as_numbers(value: Any) -> Array | None:
    """The value as an array of floats, or None if it is not numbers in a regular shape."""
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def wrong_shape(got: Any, expected: Any) -> str:
    """Axes of length one are ignored, so a column passes for a vector. Nothing is transposed."""
    array, shape = as_numbers(got), np.shape(expected)
    if array is None:
        return f"Expected {_kind(expected)}, but got {_kind(got)}."
    if array.squeeze().shape == np.squeeze(expected).shape or array.size == np.size(expected) == 0:
        return ""
    found = f"Wrong shape: expected {_kind(np.asarray(expected))}, but got {_kind(array)}."
    return f"{found} Are rows and columns swapped?" if array.shape == shape[::-1] else found


def shaped_like(got: Any, expected: Any) -> Array:
    """An answer that has passed `wrong_shape`, as floats in the expected shape."""
    return np.asarray(got, dtype=float).reshape(np.shape(expected))


def _wrong_values(got: Array, expected: Array, tolerance: float) -> str:
    finite = np.isfinite(expected)
    slack = tolerance * (np.abs(expected[finite]).max(initial=0) / 10 + 0.005)

    def near(values: Array, target: Array = expected) -> Array:
        return (np.abs(values - target) <= slack + tolerance * np.abs(np.where(finite, target, 0))) | (
            (values == target) | np.isnan(values) & np.isnan(target)
        )

    with np.errstate(all="ignore"):
        right = near(got)
        if right.all():
            return ""
        if np.isnan(got[~right]).any():
            return "There is a NaN. Look for 0/0, the mean of nothing, or the log or root of a negative."
        if np.isinf(got[~right]).any():
            return "There is an infinity. Look for a division by zero, the log of zero, or an overflow."
        if near(-got).all():
            return "The size is right, but the sign is reversed."
        if got.ndim == 2 and got.shape == got.T.shape and near(got.T).all():
            return "This is the transpose of the expected matrix."
        if got.size == 1:
            return f"Expected {expected.item():.6g}, but got {got.item():.6g}."
        if near(np.sort(got, axis=None).reshape(got.shape), np.sort(expected, None).reshape(got.shape)).all():
            return "The values are right, but they are in the wrong places."
        factor, offset = np.sum(got * expected) / np.sum(expected**2), np.mean(got - expected)
        if np.count_nonzero(expected) > 1 and near(got / factor).all():
            return f"On this input, every value is {factor:.4g} {TIMES}."
        if np.ptp(expected) > 100 * slack and near(got - offset).all():
            return f"On this input, {OFF_BY} {offset:+.4g}."
    first = tuple(np.argwhere(~right)[0].tolist())
    return (
        f"Wrong in {np.sum(~right)} of {right.size} entries. "
        f"At {list(first)}, expected {expected[first]:.6g}, but got {got[first]:.6g}."
    )


def _is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | np.ndarray)


def _hashable(item: Any) -> Any:
    if type(item) is int:  # by far the commonest, as in a graph's nodes
        return item
    if isinstance(item, list | tuple | np.ndarray):
        return tuple(map(_hashable, item))
    return as_text(item) if isinstance(item, dict) else item.item() if isinstance(item, np.generic) else item


def _kind(value: Any) -> str:
    if isinstance(value, int | float | np.number) or isinstance(value, np.ndarray) and value.ndim == 0:
        return "a single number"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple | dict | set | frozenset):
        return f"a {type(value).__name__.removeprefix('frozen')} of length {len(value)}"
    return as_text(value, 60)
