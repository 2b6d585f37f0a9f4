"""Week 7's references against independent implementations, and the numbers that its prose quotes."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import cosine_similarity
from support.lessons import exercises, generated_cases, readout, says, solved

from mlcourse.compare import close
from mlcourse.explore import _factors_neighbours as neighbours
from mlcourse.explore import factors as explore
from mlcourse.explore._factors_data import WELL_KNOWN, fits

WEEK = "week07"
SURPRISE_BEST = 0.8652  # its tuned SVD's test RMSE on this split, from benchmarks/recommenders.py


def ridge(X, y, alpha):
    return Ridge(alpha, fit_intercept=False).fit(X, y).coef_ if len(y) else np.zeros(X.shape[1])


def biases_by_ridge(users, items, ratings, shape, damping):
    one_hot = np.hstack([np.eye(shape[0])[users], np.eye(shape[1])[items]])
    return ratings.mean(), *np.split(ridge(one_hot, ratings - ratings.mean(), damping), [shape[0]])


def step_by_differentiation(output):
    """A complex step gives the gradient of the cost to full precision."""

    def step(u, v, rating, lr, lam):
        both = np.append(u, v)
        points = both + 1e-20j * np.eye(len(both))
        costs = [(rating - output(np.dot(*np.split(p, 2)))) ** 2 + lam * p @ p for p in points]
        return np.split(both - lr * np.imag(costs) / 1e-20 / 2, 2)

    return step


def users_by_ridge(V, users, items, ratings, n_users, lam):
    masks = users == np.arange(n_users)[:, None]
    return np.array([ridge(V[items[own]], ratings[own], own.sum() * lam) for own in masks])


def als_by_ridge(V, users, items, ratings, n_users, lam, sweeps):
    U = users_by_ridge(V, users, items, ratings, n_users, lam)
    V = users_by_ridge(U, items, users, ratings, len(V), lam)
    return (U, V) if sweeps == 1 else als_by_ridge(V, users, items, ratings, n_users, lam, sweeps - 1)


def fold_in_by_ridge(V, base, rated, stars, lam, damping):
    usual = base + ridge(np.ones((len(rated), 1)), stars - base[rated], damping)
    return usual + V @ ridge(V[rated], stars - usual[rated], len(rated) * lam)


INDEPENDENT = {
    "damped_means": lambda ids, values, n, damping: ridge(np.eye(n)[ids], values, damping),
    "fit_biases": biases_by_ridge,
    "factor_scores": lambda U, V, users, items: (U @ V.T)[users, items],
    "sgd_step": step_by_differentiation(lambda score: score),
    "saturating_step": step_by_differentiation(lambda score: 2.75 + 2.25 * np.tanh(score / 2)),
    "multilogistic_loss": lambda s, levels: log_loss(levels, softmax(s, axis=1), labels=range(s.shape[1])),
    "fit_users": users_by_ridge,
    "als": als_by_ridge,
    "stack": lambda P, y, new: LinearRegression().fit(P, y).predict(new).clip(0.5, 5),
    "fold_in": fold_in_by_ridge,
}

EXAMPLES = {
    "damped_means": (([1, 0, 1], [2, -3, 6], 4, 2), [-1, 2, 0, 0]),
    "fit_biases": (([0, 1], [0, 0], [5, 2], (2, 3), 2), (3.5, [0.5, -0.5], [0, 0, 0])),
    "factor_scores": (([[1, 2], [0, 3]], [[1, 1], [2, 0], [4, -1]], [0, 1, 0], [2, 2, 0]), [2, -3, 3]),
    "sgd_step": (([3, -1], [1, 2], 4, 0.1, 0), ([3.3, -0.4], [1.9, 1.7])),
    "saturating_step": (([1, 0, 0], [0, 2, 0], 4.75, 0.1, 0), ([1, 0.45, 0], [0.225, 2, 0])),
    "multilogistic_loss": (([[0, 0, 0], [1000, 1000, 1000]], [2, 0]), 1.0986),
    "fit_users": (([[1, 0], [0, 2]], [0, 1, 0], [0, 1, 1], [4, 9, 5], 3, 0.5), [[2, 2], [0, 4], [0, 0]]),
    "als": (([[1], [7]], [0], [0], [4], 1, 1, 1), ([[2]], [[1.6], [0]])),
    "stack": (([[2], [3], [4]], [1, 3, 5], [[2.5], [4.5]]), [2, 5]),
    "fold_in": (([[1, 0], [0, 2], [2, 1]], [3, 3, 4], [0], [5], 1, 1), [4.5, 4, 6]),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_reference_agrees_with_an_independent_implementation(name):
    for case in generated_cases(WEEK, name)[::3]:
        assert close(INDEPENDENT[name](*case.args), case.expected, tolerance=1e-6) == ""


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_stubs_example_holds(name):
    args, expected = EXAMPLES[name]
    reference = exercises(WEEK)[name].reference
    assert close(reference(*(np.array(a) if isinstance(a, list) else a for a in args)), expected) == ""
    assert all(str(part) in reference.__doc__ for part in (*args, expected))


def test_moving_the_film_first_is_a_known_mistake():
    (mistake,) = (m for m in exercises(WEEK)["sgd_step"].mistakes if m.name == "moved u using the new v")
    u, _ = mistake.function(np.array([3.0, -1.0]), np.array([1.0, 2.0]), 4, 0.1, 0)
    assert u == pytest.approx([3.57, -0.49])


def test_neighbour_corrections_against_dense_cosines():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(9, 150)) * (rng.random((9, 150)) < np.linspace(0, 0.9, 9)[:, None])
    known, asked = table.nonzero(), np.argwhere(table == 0)[::7].T
    padded = np.hstack([table.T, neighbours.DOUBT**0.5 * np.eye(150)])
    alike, expected = cosine_similarity(padded).clip(0), []
    for user, film in asked.T:
        weights = pd.Series(alike[film])[table[user] != 0].nlargest(neighbours.NEIGHBOURS)
        expected.append(weights @ table[user, weights.index] / (weights.sum() + neighbours.DAMPING))
    assert explore.neighbour_corrections(*known, table[known], *asked) == pytest.approx(expected, abs=1e-5)


def test_the_stored_fits_match_fresh_ones():
    s, stored = solved(WEEK), fits()
    assert (stored.lam, stored.damping) == (s.LAM, s.DAMPING)
    assert stored.models.tolist() == s.P_val.columns.tolist()
    np.testing.assert_allclose(stored.predictions, s.P_val, atol=0.02)  # near ties among neighbours
    np.testing.assert_array_equal(stored.known, np.flatnonzero(s.well_known))
    np.testing.assert_allclose(stored.factors, s.V[stored.known], atol=1e-5)
    mu, film_biases, _ = s.film_model()
    np.testing.assert_allclose(stored.base, (mu + film_biases)[stored.known])
    U, V = s.factorise(s.train, s.residuals, stored.ks[1], stored.lams[3])
    fresh = s.rmse(s.validation.stars, s.base + s.corrections(U, V, s.validation))
    assert stored.errors[1, 3, 1] == pytest.approx(fresh)
    assert stored.bias_errors[1] == pytest.approx(s.results["validation"]["biases"])
    says(WEEK, f"at least {WELL_KNOWN} training ratings")


def test_the_data_and_the_baseline():
    s = solved(WEEK)
    everything = explore.joined(s.both, s.test)
    assert (everything.users.max() + 1, everything.items.max() + 1) == s.SHAPE
    assert len(set(zip(everything.users, everything.items))) == len(everything.stars) == 100_004
    says(
        WEEK,
        f"{1 - len(everything.stars) / np.prod(s.SHAPE):.0%} blank",
        f"{sum(s.SHAPE) * s.K:,} numbers to {len(s.train.stars):,} ratings",
        f"from {s.rmse(s.validation.stars, s.train.stars.mean()):.3f} to {s.results['validation']['biases']:.3f}",
    )


def listed(explorer, **values):
    readout(explorer, **values)
    return "\n".join(artist.get_text() for artist in explorer.moving if hasattr(artist, "get_text"))


def test_swapping_two_ratings_changes_the_list():
    films = explore.your_films()
    before, after = listed(films), listed(films, matrix=1, pretty_woman=5)
    assert "Star Wars" in before and "Seven" in before
    assert {"Mary Poppins", "The Sound of Music", "Grease", "The Shining"} <= set(after.splitlines())
    assert not set(before.splitlines()) & set(after.splitlines())


def found(title):
    (item,) = explore.find_films({title: 5})
    film = solved(WEEK).films.loc[item]
    return f"{film.title} ({film.year:.0f})"


def test_titles_are_found_as_people_type_them(capsys):
    meant = {
        " toy STORY": "Toy Story (1995)",
        "Seven": "Seven (a.k.a. Se7en) (1995)",
        "12 monkeys": "Twelve Monkeys (a.k.a. 12 Monkeys) (1995)",
        "matrix": "The Matrix (1999)",
        "Matrix, The": "The Matrix (1999)",
        "Empire strikes back": "Star Wars: Episode V - The Empire Strikes Back (1980)",
        "Godfather 2": "The Godfather: Part II (1974)",
        "Titanic (1953)": "Titanic (1953)",
        "psycho 1998": "Psycho (1998)",
        "Death Race 2000": "Death Race 2000 (1975)",
        "wall-e": "WALL·E (2008)",
        "Alien": "Alien (1979)",
    }
    solved(WEEK)
    capsys.readouterr()  # what the lesson printed
    assert {typed: found(typed) for typed in meant} == meant
    assert capsys.readouterr().out == ""
    assert "The Godfather" not in solved(WEEK).films_for({"The Godfather": 5})["title"].tolist()


def test_a_title_that_fits_several_films_names_the_others(capsys):
    assert found("Star Wars") == "Star Wars: Episode IV - A New Hope (1977)"
    assert "The Empire Strikes Back (1980)" in capsys.readouterr().out
    assert found("Titanic") == "Titanic (1997)"
    assert "Titanic (1953)" in capsys.readouterr().out
    assert (found("The Heat"), found("Heat")) == ("The Heat (2013)", "Heat (1995)")


def test_every_title_that_a_picture_or_a_table_can_show_is_found():
    for title in explore._known_films()["title"]:
        for shown in {title, explore._short(title), title if len(title) < 50 else f"{title[:46]}..."}:
            assert found(shown).startswith(title), shown


@pytest.mark.parametrize(
    ("ratings", "said"),
    [
        ({"Pulp Fictoin": 5}, ["Did you mean", "Pulp Fiction (1994)"]),
        ({"Shawshank": 5}, ["The Shawshank Redemption (1994)"]),
        ({"Titanic (2005)": 5}, ["Titanic (1997)", "Titanic (1953)"]),
        ({"Oppenheimer": 5, "Alien": 10}, ["ends in 2016", "'Alien' has 10 stars", "0.5 to 5"]),
        ({"Alien": 0, "Up": "5", "Fargo": np.nan}, ["has 0 stars", "has '5' stars", "has nan stars"]),
        ({"Seven": 5, "Se7en": 1}, ["the same film"]),
        ({}, ["titles with their stars"]),
        (["Alien"], ["titles with their stars"]),
    ],
)
def test_bad_ratings_get_advice_in_place_of_a_traceback(ratings, said):
    with pytest.raises(ValueError) as refusal:
        solved(WEEK).films_for(ratings)
    shown = "\n".join(refusal.value._render_traceback_())
    assert [phrase for phrase in said if phrase not in shown] == []


def test_damping():
    s, damping = solved(WEEK), explore.damping()
    by_film = pd.Series(s.train.stars).groupby(s.train.items).agg(["mean", "size"])
    perfect = by_film["size"][by_film["mean"] == 5]
    assert perfect.max() == 3
    says(WEEK, f"{len(perfect)} films tie")
    dampings, errors = damping.figure.axes[1].lines[0].get_data()
    assert dampings[np.argmin(errors)] == pytest.approx(3, abs=0.5)
    assert "The Godfather," in readout(damping, m=3)


def test_the_small_table_and_the_levels():
    s = solved(WEEK)
    zeros, left_out, known = s.tables["blanks fitted as 0"], s.tables["blanks left out"], ~np.isnan(s.small)
    assert zeros[~known].mean() < 1 and np.abs(left_out - s.small)[known].max() < 0.5
    assert s.saturated == pytest.approx(0.5 + 4.5 * expit(s.completed(s.small, s.saturating_step)))
    assert 0.45 < np.mean(s.habits[:, ::2].max(axis=1) == 1) < 0.5  # never give half stars
    says(
        WEEK,
        f"{left_out[~known].max():.1f} stars for one blank, and −{-left_out[~known].min():.1f}",
        f"\\ln 10 = {s.level_losses['all levels alike']:.2f}",
        f"down to {min(s.level_losses.values()):.2f}",
    )


def test_the_penalty():
    s, stored = solved(WEEK), fits()
    training, validation = np.moveaxis(stored.errors, -1, 0)
    best = validation.min(axis=1)
    assert (np.diff(best) < 0).all() and (best[:2] > stored.bias_errors[1] - 0.001).all()
    assert (stored.ks[-1], stored.lams[validation[-1].argmin()]) == (s.K, s.LAM)
    assert validation[-1, 0] > stored.bias_errors[1]
    says(
        WEEK, f"RMSE of {training[-1, 0]:.3f}, and get {validation[-1, 0]:.3f}", f"they reach {best[-1]:.3f}"
    )


def test_the_map():
    film_map = explore.film_map()

    def share(genre, angle):
        return int(re.search(r"(\d+)%", readout(film_map, genre=genre, angle=angle))[1])

    assert "the 10 Horror films. 100%" in readout(film_map, genre="Horror")
    assert share("Children", 270) > 75
    assert all(40 <= share("Comedy", angle) <= 60 for angle in range(0, 180, 15))
    ends = listed(film_map).splitlines()
    assert "A Clockwork Orange" in ends[:3] and {"Armageddon", "Titanic"} <= set(ends[3:])


def test_the_blend():
    s, blend = solved(WEEK), explore.blend()
    errors = s.results["validation"]
    assert errors["average"] == pytest.approx(errors["features"], abs=0.0005)
    assert f"RMSE of {errors['average']:.4f}" in readout(blend)
    assert np.polyfit(*blend.moving[1].get_data(), 1)[0] == pytest.approx(2, abs=0.2)
    quoted = readout(blend, factors=0.3, features=0.8, item_kNN=0.6, user_kNN=0.35)
    by_hand, _, best = map(float, re.findall(r"0\.\d{4}", quoted))
    assert by_hand == pytest.approx(best, abs=0.0002)
    says(
        WEEK,
        f"The average gets {errors['average']:.3f}",
        f"near 0.3, 0.8, 0.6 and 0.35, add up to about 2, and give {best:.3f}",
        f"At {errors['features']:.3f} this beats the factors' {errors['factors']:.3f}",
    )


def test_stacking_on_training_ratings_trusts_the_memoriser():
    s = solved(WEEK)
    members = [s.factorise(s.train, s.residuals, lam=0.02), (s.tastes, s.features.to_numpy())]
    seen, unseen = (
        np.column_stack([s.corrections(*member, part) for member in members])
        for part in (s.train, s.validation)
    )
    blend = LinearRegression().fit(seen, s.residuals)
    assert blend.coef_[0] > 0.9 and abs(blend.coef_[1]) < 0.2
    assert s.rmse(s.validation.stars, s.base + blend.predict(unseen)) > s.results["validation"]["biases"]


def test_the_result():
    s = solved(WEEK)
    errors = s.results["test"]
    single = errors[s.P_test.columns].min()
    assert errors["stacked"] <= min(SURPRISE_BEST, single) - 0.010
    assert s.gains["factors"].iloc[0] == 0 and s.gains["features"].idxmax() == "0"
    assert s.gains["factors"].idxmax() == "over 100"
    says(
        WEEK,
        f"**{errors['stacked']:.3f}**, against {errors['biases']:.3f} for the biases, "
        f"{single:.3f} for the best single model and {errors['average']:.3f} for the average",
        f"| biases and factors | {errors['factors']:.3f} |",
    )
