"""Week 8: the SVD of one photograph, and the principal components of many."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from mlcourse import data
from mlcourse.attempt import Function
from mlcourse.explore._picture import Picture
from mlcourse.explorer import Explorer, choice, slider, yours
from mlcourse.plain import Array
from mlcourse.plots import BLACK, BLUE, GREEN, GREY, ORANGE, RED, panels

SHAPE = HEIGHT, WIDTH = 56, 46
PEOPLE = 40
TRAINING = 6  # photographs of each person, as in the lesson. The next two are for validation
TOP_K = PEOPLE * TRAINING - 1
SLIDERS = 6
RECOGNITION_K = 40


class FaceSpace(NamedTuple):
    training: Array  # person × photograph × height × width
    validation: Array
    pca: Any  # scikit-learn's, which is slow to import
    codes: Array  # of the training photographs, one row each


def _photo(axes: Axes, title: str, shape: tuple[int, int] = SHAPE) -> Picture:
    axes.set_title(title)
    axes.set_axis_off()
    return Picture(axes, shape)


@cache
def _space() -> FaceSpace:
    from sklearn.decomposition import PCA

    album = data.faces().images.reshape(PEOPLE, -1, *SHAPE)
    pca = PCA(TOP_K, svd_solver="full")
    codes = pca.fit_transform(album[:, :TRAINING].reshape(-1, HEIGHT * WIDTH))
    return FaceSpace(album[:, :TRAINING], album[:, TRAINING : TRAINING + 2], pca, codes)


def _code(photos: Array) -> Array:
    return _space().pca.transform(photos.reshape(-1, HEIGHT * WIDTH))


def _face(code: Array) -> Array:
    """The face with this code, which may stop short of the last component."""
    return _space().pca.inverse_transform(np.pad(code, (0, TOP_K - len(code)))[None]).reshape(SHAPE)


def _signed(values: Array) -> Array:
    """Values of either sign as a picture, with zero at mid-grey."""
    return 0.5 + values.reshape(SHAPE) / (2 * np.abs(values).max())


def _cat() -> Array:
    return data.photos()["cat"][10:290, 130:360].reshape(HEIGHT, 5, WIDTH, 15).mean((1, 3), dtype=float)


def reconstruction() -> Explorer:
    """A photograph rebuilt from k eigenfaces."""
    space, cat = _space(), _cat()
    kinds = {"training": BLUE, "unseen": ORANGE, "a cat": GREEN}
    figure, (left, middle, right) = panels(3, 3, 5)
    original, rebuilt = _photo(left, "2,576 pixels"), _photo(middle, "rebuilt from $k$ numbers")
    curves = [
        right.plot([], [], style, color=colour, label=kind)[0]
        for (kind, colour), style in zip(kinds.items(), ["-", "--", ":"])
    ]
    (dot,) = right.plot([], [], "o", color=BLACK, markersize=10, clip_on=False)
    right.set(xlabel="eigenfaces $k$", ylabel="pixel RMSE (white = 1)", xlim=(0, 240), ylim=(0, 0.25))
    right.legend(loc="upper right")

    @cache
    def study(person: int) -> tuple[Array, Array, Array]:
        photos = np.array([space.training[person, 0], space.validation[person, 0], cat])
        codes = _code(photos)
        whole = np.square(photos - _face(np.empty(0))).sum((1, 2))[:, None]
        missed = whole - np.pad(np.square(codes), ((0, 0), (1, 0))).cumsum(1)
        return photos, codes, np.sqrt(missed.clip(0) / (HEIGHT * WIDTH))

    def update(k: int, person: int, kind: str) -> str:
        photos, codes, errors = study(person)
        shown = list(kinds).index(kind)
        original.pixels, rebuilt.pixels = photos[shown], _face(codes[shown, :k])
        for curve, error in zip(curves, errors):
            curve.set_data(np.arange(TOP_K + 1), error)
        dot.set_data([k], [errors[shown, k]])
        return (
            f"k = {k}: a pixel RMSE of {errors[shown, k]:.3f}. These eigenfaces hold "
            f"{space.pca.explained_variance_ratio_[:k].sum():.0%} of the training photographs' variance."
        )

    controls = {
        "k": slider("k", 0, TOP_K, 3),
        "person": slider("person", 0, PEOPLE - 1, 7),
        "kind": choice("photograph", list(kinds)),
    }
    alt = "A photograph, its reconstruction from k eigenfaces, and the pixel error at every k."
    return Explorer(figure, update, [original, rebuilt, *curves, dot], controls, alt)


def layers(approximate: Function | None = None) -> Explorer:
    """One photograph as a sum of rank-one layers. `approximate(X, k)` is a student's `low_rank`."""
    from sklearn.decomposition import TruncatedSVD

    photo = data.faces().images[130]
    svd = TruncatedSVD(WIDTH, random_state=0)
    weights, ranks = svd.fit_transform(photo), np.arange(1, WIDTH + 1)
    figure, (*frames, right) = panels(*[3] * (4 if approximate else 3), 5)
    titles = ["the matrix $X$", "layer $k$, amplified", "layers 1 to $k$", "yours"]
    pictures = [_photo(axes, title) for axes, title in zip(frames, titles)]
    right.semilogy(ranks, svd.singular_values_, "o", color=GREY, markersize=5)
    (kept,) = right.plot([], [], "o", color=BLUE, markersize=7)
    right.set(xlabel="layer $j$", ylabel="singular value $s_j$")
    right.set_yticks([0.01, 0.1, 1, 10], ["0.01", "0.1", "1", "10"])
    right.minorticks_off()

    def update(k: int) -> str:
        last, total = (svd.inverse_transform(weights * mask) for mask in (ranks == k, ranks <= k))
        theirs, remark = yours(approximate, (photo, k), total)
        for picture, pixels in zip(pictures, [photo, _signed(last), total, theirs]):
            picture.pixels = pixels
        kept.set_data(ranks[:k], svd.singular_values_[:k])
        return (
            f"Rank {k}: {k * (HEIGHT + WIDTH):,} numbers in place of {photo.size:,}, "
            f"and a squared error of {np.square(photo - total).sum():.2f}.{remark}"
        )

    alt = "One photograph, its k-th rank-one layer, the sum of its first k layers, and its singular values."
    return Explorer(figure, update, [*pictures, kept], {"k": slider("rank k", 1, WIDTH, 1)}, alt)


def mixer() -> Explorer:
    """A slider for each of the first eigenfaces, in standard deviations."""
    pca = _space().pca
    figure, (left, right) = panels(3, 2)
    ghosts = [_signed(component) for component in pca.components_[:SLIDERS]]
    sheet = _photo(left, "eigenfaces 1 to 3, and below, 4 to 6", (2 * HEIGHT, 3 * WIDTH))
    sheet.pixels = np.block([ghosts[:3], ghosts[3:]])
    mixed = _photo(right, "the mean face, plus your mixture")

    def update(**deviations: float) -> str:
        steps = np.array(list(deviations.values()))
        code = steps * np.sqrt(pca.explained_variance_[:SLIDERS])
        mixed.pixels = _face(code)
        return f"The code is z = ({', '.join(f'{z:z.1f}' for z in code)}). The sliders count standard deviations."

    controls = {f"v{j}": slider(f"eigenface {j}", -3, 3, 0, 0.1) for j in range(1, SLIDERS + 1)}
    alt = "The first six eigenfaces, and the face made by adding a mixture of them to the mean face."
    return Explorer(figure, update, [mixed], controls, alt)


def face_map() -> Explorer:
    """The training photographs, placed by the first two numbers of their codes."""
    from sklearn.neighbors import NearestNeighbors

    space = _space()
    places = space.codes[:, :2].reshape(PEOPLE, TRAINING, 2)
    figure, (left, right) = panels(5, 4)
    # One thumbnail for each occupied cell of a grid, so that none hides another.
    cell = np.array([1.4, 2.8])
    corners, first = np.unique(np.floor(space.codes[:, :2] / cell), axis=0, return_index=True)
    low, high = corners.min(0), corners.max(0) + 1
    columns, rows = (high - low).astype(int)
    sheet = np.full((rows, HEIGHT + 16, columns, WIDTH + 16), np.nan)
    for (x, y), photo in zip((corners - low).astype(int), space.training.reshape(-1, *SHAPE)[first]):
        sheet[rows - 1 - y, 8:-8, x, 8:-8] = photo
    (x0, y0), (x1, y1) = low * cell, high * cell
    left.imshow(
        sheet.reshape(rows * (HEIGHT + 16), -1),
        "gray",
        vmin=0,
        vmax=1,
        extent=(x0, x1, y0, y1),
        aspect="auto",
    )
    left.set(xlabel="$z_1$, along eigenface 1", ylabel="$z_2$, along eigenface 2")
    (chosen,) = left.plot([], [], "o", color=ORANGE, markeredgecolor=BLACK, markersize=11)
    strip = _photo(right, "the orange photographs, and below,\neach rebuilt from $z_1$ and $z_2$", (112, 276))
    _, nearest = NearestNeighbors(n_neighbors=1).fit(space.codes[:, :2]).kneighbors()
    neighbours = nearest.reshape(PEOPLE, TRAINING) // TRAINING
    ends = np.array([_face(code) for code in np.eye(3, 2)])

    def update(person: int) -> str:
        chosen.set_data(*places[person].T)
        rebuilt = ends[2] + np.tensordot(places[person], ends[:2] - ends[2], 1)
        strip.pixels = np.block([list(space.training[person]), list(rebuilt)])
        return (
            f"Person {person}: for {np.sum(neighbours[person] == person)} of these {TRAINING} photographs, "
            "the nearest other one on the map shows the same person."
        )

    alt = "A map of the training photographs on their first two components, with one person's marked."
    return Explorer(figure, update, [chosen, strip], {"person": slider("person", 0, PEOPLE - 1, 0)}, alt)


def disturb() -> Explorer:
    """Recognition of the validation photographs, once they are moved sideways or lit more brightly."""
    from sklearn.metrics import pairwise_distances_argmin

    space, shifts = _space(), np.arange(9)
    known = space.training.reshape(-1, *SHAPE)
    photos = space.validation.reshape(-1, *SHAPE)
    owners = np.arange(len(photos)) // 2
    moved = photos[:, :, (np.arange(WIDTH) - shifts[:, None]).clip(0)].transpose(2, 0, 1, 3)
    lights = range(100, 151, 10)  # in %; a pixel can get no brighter than white
    gallery = space.codes[:, :RECOGNITION_K]
    matches = {}
    for light in lights:
        codes = _code((moved * light / 100).clip(0, 1))[:, :RECOGNITION_K]
        matches[light] = pairwise_distances_argmin(codes, gallery).reshape(len(shifts), -1)
    accuracy = {light: 100 * (found // TRAINING == owners).mean(1) for light, found in matches.items()}
    figure, (left, middle, right) = panels(3, 3, 5)
    asked, answer = _photo(left, "who is this?"), _photo(middle, "the nearest known face")
    right.plot(shifts, accuracy[100], "--", color=GREY, label="in studio light")
    (curve,) = right.plot([], [], color=BLUE, label="in this light")
    (dot,) = right.plot([], [], "o", color=RED, markersize=10, clip_on=False)
    right.set(xlabel="shift (pixels)", ylabel="recognised (%)", xlim=(0, shifts[-1]), ylim=(0, 100))
    right.legend(loc="upper right")

    def update(shift: int, light: int, person: int) -> str:
        light = min(lights, key=lambda level: abs(level - light))
        match = matches[light][shift, 2 * person]
        asked.pixels, answer.pixels = moved[shift, 2 * person] * light / 100, known[match]
        curve.set_data(shifts, accuracy[light])
        dot.set_data([shift], [accuracy[light][shift]])
        verdict = (
            "is recognised" if match // TRAINING == person else f"is taken for person {match // TRAINING}"
        )
        return (
            f"Person {person} {verdict}. Treated like this, {accuracy[light][shift]:.0f}% "
            f"of the {len(photos)} validation photographs are recognised."
        )

    controls = {
        "shift": slider("shift (pixels)", 0, int(shifts[-1]), 0),
        "light": slider("light (%)", lights[0], lights[-1], 100, lights.step),
        "person": slider("person", 0, PEOPLE - 1, 13),
    }
    alt = "A shifted or brightened photograph, the known face nearest to it, and accuracy against the shift."
    return Explorer(figure, update, [asked, answer, curve, dot], controls, alt)
