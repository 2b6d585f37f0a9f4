"""Week 7: damped biases, latent factors and ensembles on MovieLens."""

import heapq
from functools import cache

import numpy as np
import pandas as pd

from mlcourse.attempt import Function
from mlcourse.explore._factors_data import Split, fits, joined, split
from mlcourse.explore._factors_neighbours import neighbour_corrections
from mlcourse.explore._factors_titles import find_films
from mlcourse.explore._label import Label
from mlcourse.explorer import Explorer, choice, slider, yours
from mlcourse.plain import Array
from mlcourse.plots import BLACK, BLUE, GREEN, GREY, ORANGE, RED, panels

__all__ = [
    "blend",
    "damping",
    "film_map",
    "find_films",
    "joined",
    "neighbour_corrections",
    "penalty",
    "split",
    "your_films",
]

TO_RATE = {
    "matrix": "The Matrix",
    "pretty_woman": "Pretty Woman",
    "lion_king": "The Lion King",
    "pulp_fiction": "Pulp Fiction",
    "titanic": "Titanic",
    "star_wars": "Star Wars: Episode IV - A New Hope",
}
LIST_LENGTH = 6
GENRES = ["Action", "Children", "Comedy", "Crime", "Drama", "Horror", "Romance", "Sci-Fi"]


@cache
def _split() -> Split:
    return split()


@cache
def _known_films() -> pd.DataFrame:
    """Row j describes row j of the stored factors."""
    return _split().films.iloc[fits().known].reset_index(drop=True)


def _rows(titles: list[str]) -> Array:
    return pd.Index(_known_films()["title"]).get_indexer_for(titles)


def _short(title: str, length: int = 36) -> str:
    title = title.split(" (")[0]
    return title if len(title) <= length else title[: length - 1].rstrip() + "…"


def _validation_error(predicted: Array) -> float:
    misses = predicted.clip(0.5, 5) - _split().validation.stars
    return float(np.linalg.norm(misses) / np.sqrt(len(misses)))


def your_films(predict: Function | None = None) -> Explorer:
    """Rate a few films. `predict` is a student's `fold_in`, whose predictions are marked over ours."""
    from sklearn.linear_model import ridge_regression

    stored, titles, rateable = fits(), _known_films()["title"].tolist(), _rows(list(TO_RATE.values()))
    V, lam, m = stored.factors.astype(float), float(stored.lam), float(stored.damping)
    figure, (names, axes) = panels(4, 5, height=3.4)
    names.set(ylim=(LIST_LENGTH - 0.5, -0.5), xlim=(0, 1))
    names.set_axis_off()
    places = range(LIST_LENGTH)
    labels = [Label(names, 1, place, "right", 16) for place in places]
    (bars,) = axes.plot([], [], color=BLUE, linewidth=16, solid_capstyle="butt", label="for you")
    (usual,) = axes.plot([], [], "D", color=ORANGE, markersize=9, label="for an average user")
    (student,) = axes.plot([], [], "|", color=RED, markersize=26, mew=4, label="yours" if predict else None)
    axes.set(xlabel="predicted stars, before clipping", xlim=(0, 6), ylim=names.get_ylim(), yticks=[])
    figure.legend(loc="outside upper right", ncols=3)

    def update(**given: float) -> str:
        everything = np.array([given[name] for name in TO_RATE])
        rated, stars = rateable[everything > 0], everything[everything > 0]
        scores, theirs, remark = stored.base, np.full(len(V), np.nan), ""
        if count := len(rated):
            gaps = stars - stored.base[rated]
            (lift,) = ridge_regression(np.ones((count, 1)), gaps, m, solver="svd", check_input=False)
            taste = ridge_regression(V[rated], gaps - lift, count * lam, solver="svd", check_input=False)
            scores = stored.base + lift + V @ taste
            theirs, remark = yours(predict, (V, stored.base, rated, stars, lam, m), scores)
        best = heapq.nlargest(LIST_LENGTH, set(range(len(V))) - set(rated), key=scores.item)
        for label, row in zip(labels, best):
            label.set_text(_short(titles[row]))
        bars.set_data(np.outer(scores[best], [0, 1, np.nan]).ravel(), np.repeat(places, 3))
        usual.set_data(stored.base[best], places)
        student.set_data(theirs[best], places)
        return (
            f"You have rated {count} of the {len(TO_RATE)}; 0 means not seen. "
            f"Your top film, of {len(V)} well-known ones: {_short(titles[best[0]], 60)}.{remark}"
        )

    starts = {"matrix": 5, "pretty_woman": 1}
    controls = {
        name: slider(title.split(":")[0], 0, 5, starts.get(name, 0), 0.5) for name, title in TO_RATE.items()
    }
    alt = "The six films with the highest predicted ratings for someone who gave the ratings above."
    return Explorer(figure, update, [*labels, bars, usual, student], controls, alt)


def damping() -> Explorer:
    """Film averages, pulled towards the mean of all ratings."""
    train, validation, _, films = _split()
    mu, dampings = train.stars.mean(), np.arange(0, 30.5, 0.5)
    by_film = pd.Series(train.stars).groupby(train.items).agg(["mean", "size"])
    means, counts = by_film.to_numpy().T
    distinct = ~by_film.duplicated().to_numpy()
    asked = by_film.index.get_indexer(validation.items)

    def scores(m: float) -> Array:
        return np.average([means, np.full_like(means, mu)], axis=0, weights=[counts, np.full_like(counts, m)])

    errors = [_validation_error(np.where(asked < 0, mu, scores(m)[asked])) for m in dampings]
    figure, (left, right) = panels(3, 2)
    (dots,) = left.plot([], [], "s", color=BLUE, markersize=3, markeredgewidth=0)
    (winner,) = left.plot([], [], "*", color=ORANGE, markersize=22, markeredgecolor=BLACK, label="top film")
    left.axhline(mu, color=GREY, linewidth=1.5, label="$μ$")
    left.set(
        xscale="log",
        xlim=(0.8, 350),
        ylim=(0.3, 5.3),
        xlabel="ratings of the film",
        ylabel="$μ + b_i$ (stars)",
    )
    left.set_xticks([1, 10, 100], ["1", "10", "100"])
    left.legend(loc="lower right")
    right.plot(dampings, errors, color=ORANGE)
    right.set(xlabel="damping $m$", ylabel="validation RMSE (stars)")
    (marker,) = right.plot([], [], "o", color=BLACK, markersize=11)

    def update(m: float) -> str:
        damped, error = scores(m), np.interp(m, dampings, errors)
        top = damped.round(9).argmax()
        dots.set_data(counts[distinct], damped[distinct])
        winner.set_data([counts[top]], [damped[top]])
        marker.set_data([m], [error])
        return (
            f"m = {m:g}: validation RMSE {error:.3f}. Top film: {_short(films['title'][by_film.index[top]])}, "
            f"with {counts[top]:.0f} rating{'s' * int(counts[top] > 1)}."
        )

    alt = "Each film's damped mean rating against its number of ratings, beside the error at each damping."
    return Explorer(figure, update, [dots, winner, marker], {"m": slider("damping m", 0, 30, 0, 0.5)}, alt)


def penalty() -> Explorer:
    """Training and validation error against λ, for several numbers of factors."""
    stored = fits()
    figure, sides = panels(1, 1)
    curves, markers = [], []
    for side, (axes, title, colour) in enumerate(zip(sides, ["training", "validation"], [BLUE, ORANGE])):
        others = axes.plot(stored.lams, stored.errors[..., side].T, color=GREY, linewidth=1)
        biases = axes.axhline(stored.bias_errors[side], color=BLACK, linestyle="--", linewidth=1.5)
        axes.set(title=title, xlabel="λ", ylabel="RMSE (stars)")
        curves += axes.plot([], [], color=colour, linewidth=4)
        markers += axes.plot([], [], "o", color=BLACK, markersize=11)
    sides[0].legend([biases, others[0]], ["biases alone", "the other values of $k$"], loc="lower right")

    def update(lam: float, k: str) -> str:
        errors = stored.errors[stored.ks.tolist().index(int(k))]
        here = errors[np.abs(stored.lams - lam).argmin()]
        for curve, marker, path, error in zip(curves, markers, errors.T, here):
            curve.set_data(stored.lams, path)
            marker.set_data([lam], [error])
        return (
            f"k = {k} and λ = {lam:.2f}: an RMSE of {here[0]:.3f} on training ratings and {here[1]:.3f} on "
            f"validation ratings, where the biases alone get {stored.bias_errors[1]:.3f}."
        )

    low, high = stored.lams[[0, -1]]
    controls = {
        "lam": slider("λ", low, high, low, low),
        "k": choice("factors k", [str(k) for k in stored.ks[::-1]]),
    }
    alt = "Training and validation error of the factor model against λ, with a curve for each k."
    return Explorer(figure, update, [*curves, *markers], controls, alt)


def film_map() -> Explorer:
    """The films' factors in the plane of their first two principal components."""
    from sklearn.decomposition import PCA

    films, points = _known_films(), PCA(2, svd_solver="full").fit_transform(fits().factors)
    figure, (axes, ends) = panels(3, 2)
    axes.plot(*points.T, ".", color=GREY, markersize=5)
    axes.set(xlabel="first component", ylabel="second component")
    axes.set_aspect("equal", adjustable="datalim")
    (chosen,) = axes.plot([], [], "o", color=BLUE, markersize=6, markeredgewidth=0)
    (shaft,) = axes.plot([], [], color=BLACK, linewidth=2)
    ends.set_axis_off()
    tips, labels = [], []
    for top, colour, heading in [(1, RED, "At the arrow's head"), (0.45, GREEN, "At its tail")]:
        ends.text(0, top, heading, color=colour, fontweight="bold", va="top", fontsize=15)
        labels += [Label(ends, 0, top - below, points=16) for below in (0.15, 0.25, 0.35)]
        tips += axes.plot([], [], "o", markersize=12, color=colour, fillstyle="none", markeredgewidth=2.5)
    titles = [_short(title, 30) for title in films["title"]]
    members = {genre: films["genres"].str.contains(genre).to_numpy() for genre in GENRES}
    arrow = 0.8 * np.abs(points[:, 1]).max() * np.array([-1, 1, 0.85 + 0.08j, 1, 0.85 - 0.08j])

    def update(genre: str, angle: float) -> str:
        turn, within = np.exp(1j * np.radians(angle)), members[genre]
        along = points @ [turn.real, turn.imag]
        order = along.argsort()
        extremes = np.array([order[:-4:-1], order[:3]])
        for tip, rows in zip(tips, extremes):
            tip.set_data(*points[rows].T)
        for label, row in zip(labels, extremes.flat):
            label.set_text(titles[row])
        chosen.set_data(*points[within].T)
        shaft.set_data((arrow * turn).real, (arrow * turn).imag)
        share = np.mean(along[within] > np.median(along))
        return (
            f"Blue: the {within.sum()} {genre} films. {share:.0%} of them lie in the half of all "
            f"{len(points)} films that is nearer the arrow's head."
        )

    controls = {"genre": choice("genre", GENRES), "angle": slider("direction (°)", 0, 355, 0, 5)}
    alt = "A map of well-known films by their factors, with one genre marked and the films at each end of an arrow."
    return Explorer(figure, update, [chosen, shaft, *tips, *labels], controls, alt)


def blend() -> Explorer:
    """Weigh four models' corrections to the baseline by hand."""
    stored = fits()
    names, base = stored.models[1:].tolist(), stored.predictions[:, 0].astype(float)
    corrections = stored.predictions[:, 1:] - base[:, None]
    residuals = _split().validation.stars - base
    singles = [_validation_error(column) for column in stored.predictions.T]
    least = _validation_error(base + corrections @ np.linalg.lstsq(corrections, residuals)[0])
    figure, (left, right) = panels(3, 2, height=3.6)
    left.plot(singles, range(len(singles)), "o", color=GREY, markersize=13)
    left.set_yticks(range(len(singles) + 1), [*stored.models, "your blend"])
    left.grid(axis="y", color="#e5e5e5")
    left.axvline(least, color=BLACK, linestyle="--", linewidth=1.5, label="best blend")
    left.set(xlabel="validation RMSE (stars)", xlim=(0.82, 0.9), ylim=(len(singles) + 0.6, -0.6))
    left.legend(loc="center right", frameon=True, edgecolor="white", framealpha=1)
    (dot,) = left.plot([], [], "o", color=BLUE, markersize=16, clip_on=False)
    right.axline((0, 0), slope=1, color=GREY, linewidth=1.5, label="the right size")
    right.legend(loc="lower right")
    right.set(xlabel="your correction (stars)", ylabel="mean residual (stars)", xlim=(-1, 1), ylim=(-1, 1))
    (tenths,) = right.plot([], [], "o-", color=BLUE)

    def update(**weights: float) -> str:
        correction = corrections @ list(weights.values())
        error, groups = _validation_error(base + correction), correction.argsort().reshape(10, -1)
        dot.set_data([min(error, 0.9)], [len(singles)])
        tenths.set_data(correction[groups].mean(axis=1), residuals[groups].mean(axis=1))
        return (
            f"Your weights add up to {sum(weights.values()):.2f}, and give an RMSE of {error:.4f}. "
            f"The best single model gets {min(singles):.4f}, and the best blend {least:.4f}."
        )

    controls = {name.replace(" ", "_"): slider(name, 0, 1.2, 0.25, 0.05) for name in names}
    alt = "The error of five models and of your blend, beside the real residuals against your corrections."
    return Explorer(figure, update, [dot, tenths], controls, alt)
