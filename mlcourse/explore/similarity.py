"""Week 6: the long tail, similar films, neighbours on a small table, and what top-ten lists cover."""

import textwrap

import numpy as np
from matplotlib.patches import Rectangle
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from mlcourse import data
from mlcourse.attempt import Function
from mlcourse.explore._label import Label
from mlcourse.explore._similarity_movielens import (
    NEIGHBOUR_COUNTS,
    Lists,
    likeness,
    lists_by_neighbour_count,
    movielens,
)
from mlcourse.explore._similarity_table import MEASURES, MOST_NEIGHBOURS, poll
from mlcourse.explorer import Explorer, choice, log_slider, slider, stepped_slider, yours
from mlcourse.plain import Array
from mlcourse.plots import BLACK, BLUE, GREY, ORANGE, RED, SKY, panels

FILMS = (
    "Toy Story",
    "Psycho",
    "The Godfather",
    "The Matrix",
    "Sleepless in Seattle",
    "Wallace & Gromit: The Wrong Trousers",
)
SHOWN = 5  # similar films
BANDS = {"1–10": 0, "11–30": 10, "31–100": 30, "101–300": 100, "301–999": 300, "the rest": 999}


def _bars(places: Array, lengths: Array) -> tuple[Array, Array]:
    """Bars as one thick broken line, which is far quicker to draw than a patch for each."""
    return np.repeat(places, 3), np.outer(lengths, [0, 1, np.nan]).ravel()


def long_tail() -> Explorer:
    """How much of the data a shelf of the most rated films holds."""
    _, users, films, _ = movielens()
    counts = np.bincount(films)
    order = np.argsort(-counts, kind="stable")
    counts, ranks = counts[order], np.arange(1, len(order) + 1)
    share = counts.cumsum() / counts.sum()
    rarest = np.zeros(users.max() + 1, int)  # the rank of each user's most obscure film
    np.maximum.at(rarest, users, np.argsort(order)[films] + 1)

    figure, (left, right) = panels(3, 2)
    corners = np.union1d(np.flatnonzero(np.diff(counts, prepend=0)), len(counts) - 1)
    left.fill_between(ranks[corners], counts[corners], step="post", color=ORANGE, label="the tail")
    (head,) = left.fill([1], [0], color=BLUE, label="the head: on the shelf")
    left.set(xlabel="films, from the most rated to the least", ylabel="ratings of the film", ylim=(0, 350))
    left.legend()
    right.plot(ranks, share, color=GREY)
    right.set(xlabel="films on the shelf", ylabel="share of all ratings", ylim=(0, 1.05))
    right.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in (left, right):
        axes.set_xlim(-100, 9300)
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    (dot,) = right.plot([], [], "o", color=BLUE, markersize=12, clip_on=False)

    def update(shelf: float) -> str:
        size = round(shelf)
        edge = np.append(corners[corners < size], size - 1)
        head.set_xy(np.column_stack([np.repeat(ranks[edge], 2), [0, *np.repeat(counts[edge[:-1]], 2), 0]]))
        dot.set_data([size], [share[size - 1]])
        return (
            f"The top {size:,} of the {len(counts):,} films have {share[size - 1]:.0%} of the ratings. "
            f"{np.sum(rarest > size)} of the {len(rarest)} users have rated something else."
        )

    shelf = log_slider("films on the shelf", 10, len(counts), 100)
    shelf.readout_format = ",.0f"
    alt = "The number of ratings of each film, which falls steeply into a long tail, and its running total."
    return Explorer(figure, update, [head, dot], {"shelf": shelf}, alt)


def similar_films() -> Explorer:
    """The films most like a chosen one, by three measures."""
    titles = movielens().titles
    figure, (left, right) = panels(1, 1)
    (cloud,) = left.plot([], [], "s", color=GREY, markersize=3, markeredgewidth=0, antialiased=False)
    (best,) = left.plot([], [], "o", color=BLUE, markersize=9)
    bar = left.axvline(1, color=ORANGE)
    left.set(xscale="log", xlim=(0.8, 250), ylim=(-1.08, 1.08), title="every other film")
    left.set(xlabel="users who rated both films", ylabel="similarity", yticks=[-1, -0.5, 0, 0.5, 1])
    left.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
    (bars,) = right.plot([], [], color=SKY, linewidth=30, solid_capstyle="butt")
    right.set(xlim=(0, 1), ylim=(SHOWN - 0.5, -0.5), yticks=[], xlabel="similarity", title="the most similar")
    names = [Label(right, 0.015, place) for place in range(SHOWN)]

    def update(film: str, measure: str, least: int) -> str:
        shared, by_measure = likeness(titles.index(film))
        alike = by_measure[measure].round(9)
        allowed = np.flatnonzero(shared >= least)
        top = allowed[np.argsort(-alike[allowed], kind="stable")[:SHOWN]]
        spots = np.unique((shared + 1j * alike.round(2))[shared > 0])  # most films hide one another
        cloud.set_data(spots.real, spots.imag)
        best.set_data(shared[top], alike[top])
        bar.set_xdata([least, least])
        bars.set_data(*_bars(np.arange(len(top)), alike[top])[::-1])
        for name, other in zip(names, top, strict=True):
            name.set_text(textwrap.shorten(titles[other].split(" (")[0], 48, placeholder="…"))
        perfect = np.sum(alike[allowed] == 1)
        return (
            f"First of {len(allowed):,} films: {titles[top[0]]}, at {alike[top[0]]:.2f}. "
            f"Users who rated both: {shared[top[0]]:.0f}. Films that score a perfect 1: {perfect}."
        )

    controls = {
        "film": choice("like", FILMS),
        "measure": choice("by", ["Jaccard", "cosine", "Pearson"]),
        "least": slider("shared raters, at least", 1, 40, 1),
    }
    alt = (
        "Every film's similarity to the chosen one against the raters they share, and the five most similar."
    )
    return Explorer(figure, update, [cloud, best, bar, bars, *names], controls, alt)


def neighbours(predict: Function | None = None) -> Explorer:
    """Item kNN on the small table. `predict(ratings, similarities, i, k)` is a student's own."""
    R = data.small_ratings().T
    users, films, ks = np.arange(R.shape[0]), np.arange(R.shape[1]), np.arange(1, MOST_NEIGHBOURS + 1)
    figure, (left, middle, right) = panels(1, 1, 1)
    left.pcolormesh(films, users, R, cmap="Greys", vmin=0, vmax=14, edgecolors="white")
    for user, film in np.argwhere(R > 0).tolist():
        left.text(film, user + 0.06, f"{R[user, film]:.0f}", ha="center", va="center")
    left.set(xlabel="film", ylabel="user", xticks=films, yticks=users, ylim=(len(users) - 0.5, -0.5))
    boxes = [
        left.add_patch(Rectangle((0, 0), 0.9, 0.96, fill=False, color=colour, linewidth=3, clip_on=False))
        for colour in [ORANGE, *[BLUE] * MOST_NEIGHBOURS]
    ]
    middle.axhline(0, color=BLACK, linewidth=1)
    (idle,) = middle.plot([], [], color=GREY, linewidth=24, solid_capstyle="butt")
    (voting,) = middle.plot([], [], color=BLUE, linewidth=24, solid_capstyle="butt")
    middle.set(xlabel="film", ylabel="similarity to the target", xticks=films)
    middle.set(xlim=(-0.6, len(films) - 0.4), ylim=(-1.05, 1.05), yticks=[-1, -0.5, 0, 0.5, 1])
    (curve,) = right.plot([], [], "o-", color=GREY)
    (dot,) = right.plot([], [], "o", color=ORANGE, markersize=16)
    (student,) = right.plot([], [], "x", color=BLACK, markersize=10, markeredgewidth=3)
    right.set(xlabel="neighbours k", ylabel="prediction (stars)", xticks=ks, xlim=(0.6, 5.4), ylim=(0.7, 5.3))
    keys = {"the target": dot, "neighbours": boxes[1]} | ({"your prediction": student} if predict else {})
    figure.legend(keys.values(), keys.keys(), loc="outside upper center", ncols=3)

    def update(k: int, measure: str, user: int, film: int) -> str:
        ratings, alike, voters, predictions = poll(R, user, film, measure)
        chosen, others = voters[:k], np.delete(films, film)
        theirs, remark = yours(predict, (ratings, alike, film, k), predictions[k - 1])
        marked = [film, *chosen]
        for place, box in enumerate(boxes):
            box.set(visible=place < len(marked), xy=(marked[place % len(marked)] - 0.45, user - 0.48))
        idle.set_data(*_bars(others, alike[others]))
        voting.set_data(*_bars(chosen, alike[chosen]))
        curve.set_data(ks, predictions)
        dot.set_data([k], [predictions[k - 1]])
        student.set_data([k], [theirs])
        votes = " + ".join(f"{alike[j]:.2f} × {ratings[j]:.0f}" for j in chosen)
        how = f"({votes}) / {alike[chosen].sum():.2f}" if votes else "no neighbours, so the user's mean"
        truth = f" The true rating, hidden meanwhile, is {R[user, film]:.0f}." if R[user, film] > 0 else ""
        return f"Prediction {predictions[k - 1]:.4f}: {how}.{truth}{remark}"

    controls = {
        "k": slider("neighbours k", 1, MOST_NEIGHBOURS, 1),
        "measure": choice("by", MEASURES),
        "user": slider("user", 0, len(users) - 1, 4),
        "film": slider("film", 0, len(films) - 1, 0),
    }
    for name in ("k", "user", "film"):
        controls[name].layout.flex = "1 1 400px"  # two controls a row
    alt = (
        "The small table with a target cell and its neighbours, their similarities, and the prediction by k."
    )
    return Explorer(figure, update, [*boxes, idle, voting, curve, dot, student], controls, alt)


def coverage() -> Explorer:
    """Top-ten lists from few peers or many, beside the chart."""
    chart, peers = lists_by_neighbour_count()

    def by_band(lists: Lists) -> Array:
        return np.add.reduceat(lists.times_listed, list(BANDS.values())) / lists.times_listed.sum()

    def place(lists: Lists) -> tuple[float, float]:
        return float(np.mean(lists.times_listed > 0)), lists.precision

    figure, (left, right) = panels(3, 2)
    bands = np.arange(len(BANDS))
    left.bar(bands - 0.2, by_band(chart), 0.36, color=RED, label="the chart")
    (bars,) = left.plot([], [], color=BLUE, linewidth=24, solid_capstyle="butt")
    left.set_xticks(bands, list(BANDS), fontsize=13)
    left.set(xlabel="films, ranked by number of ratings", ylabel="share of list places")
    left.set(xlim=(-0.6, len(BANDS) - 0.4), ylim=(0, 0.7))
    right.plot(*np.transpose([place(lists) for lists in peers]), ".-", color=GREY, markersize=10)
    right.plot(*place(chart), "s", color=RED, markersize=12)
    (dot,) = right.plot([], [], "o", color=BLUE, markersize=14, label="k peers")
    right.set(xlabel="coverage of the catalogue", ylabel="precision at 10", xlim=(0, 0.12), ylim=(0, 0.11))
    for axis in (left.yaxis, right.xaxis, right.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.legend(loc="outside upper center", ncols=2)

    def summary(lists: Lists) -> str:
        return f"precision {lists.precision:.1%}, with {np.count_nonzero(lists.times_listed)} different films"

    def update(k: int) -> str:
        lists = peers[NEIGHBOUR_COUNTS.index(k)]
        bars.set_data(*_bars(bands + 0.2, by_band(lists)))
        dot.set_data(*np.transpose([place(lists)]))
        return f"{k} peers: {summary(lists)}. The chart: {summary(chart)}."

    k = stepped_slider("peers k", NEIGHBOUR_COUNTS, NEIGHBOUR_COUNTS[0])
    alt = (
        "How popular the recommended films are, and precision against coverage as the number of peers grows."
    )
    return Explorer(figure, update, [bars, dot], {"k": k}, alt)
