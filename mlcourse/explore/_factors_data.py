"""Week 7's split of MovieLens, and the fitted models that its explorers show."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from mlcourse import data
from mlcourse.files import DATASETS
from mlcourse.plain import Array

FITS_FILE = DATASETS / "film_fits.npz"
WELL_KNOWN = 60  # training ratings


class Ratings(NamedTuple):
    """The observed entries of R: user `users[j]` gave film `items[j]` the rating `stars[j]`."""

    users: Array
    items: Array
    stars: Array


class Split(NamedTuple):
    train: Ratings
    validation: Ratings
    test: Ratings
    films: pd.DataFrame  # row i describes item i


class Fits(NamedTuple):
    """What datasets/make_film_fits.py stores. Every model was fitted to the training ratings alone."""

    ks: Array
    lams: Array
    errors: Array  # RMSE by k, by λ, and on training or validation ratings
    bias_errors: Array  # the same two, with no factors
    known: Array  # the items that many people rated ...
    base: Array  # ... their μ + b_i ...
    factors: Array  # ... and their rows of V
    lam: Array  # the λ of those factors
    damping: Array  # the damping of the biases
    models: Array  # the names of the ensemble's members ...
    predictions: Array  # ... and a column for each, with a row for each validation rating


def split() -> Split:
    """Week 6's split: 80,004 ratings for training, 10,000 for validation and 10,000 for the test."""
    table = data.ratings()
    items, ids = pd.factorize(table["movie"], sort=True)
    columns = table["user"].to_numpy() - 1, items, table["rating"].to_numpy()
    parts = np.split(np.random.default_rng(0).permutation(len(table)), [10_000, 20_000])
    test, validation, train = (Ratings(*(column[rows] for column in columns)) for rows in parts)
    return Split(train, validation, test, data.movies().loc[ids].reset_index(drop=True))


def joined(*parts: Ratings) -> Ratings:
    return Ratings(*map(np.concatenate, zip(*parts)))


@cache
def fits() -> Fits:
    with np.load(FITS_FILE) as stored:
        return Fits(**stored)
