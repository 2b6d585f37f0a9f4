"""Week 8's references against independent implementations, and the numbers that its prose quotes."""

import re
from itertools import count

import numpy as np
import pytest
from scipy import linalg
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from support.lessons import exercises, generated_cases, readout, says, solved

from mlcourse.compare import close
from mlcourse.explore import eigenfaces as explore

WEEK = "week08"


def project_on_eigenvectors(X, k):
    V = linalg.eigh(X.T @ X)[1][:, ::-1][:, :k]
    return X @ V @ V.T


def measured_errors(s):
    X = np.diag(s)
    return [linalg.norm(X - project_on_eigenvectors(X, k)) ** 2 for k in range(len(s) + 1)]


def principal_components(X, k):
    pca = PCA(k, svd_solver="covariance_eigh").fit(X)
    return pca.mean_, pca.components_


def least_squares_codes(X, mean, components):
    Z = linalg.lstsq(components.T, (X - mean).T)[0].T
    return Z, mean + Z @ components


def count_what_is_sent(N, d, budget):
    shapes = ([(d,), (k + 1, d), (N, k + 1)] for k in count())
    return next(k for k, sent in enumerate(shapes) if sum(map(np.prod, sent)) > budget)


def recognise_by_sklearn(X_new, X_known, people, k):
    model = make_pipeline(PCA(k, svd_solver="full"), KNeighborsClassifier(1))
    return model.fit(X_known, people).predict(X_new)


INDEPENDENT = {
    "layer": lambda U, s, Vt, j: U @ np.diag(s * (np.arange(len(s)) == j)) @ Vt,
    "low_rank": project_on_eigenvectors,
    "rank_errors": measured_errors,
    "component_variances": lambda X: PCA().fit(X).explained_variance_ * (1 - 1 / len(X)),
    "eigenfaces": principal_components,
    "round_trip": least_squares_codes,
    "affordable_k": count_what_is_sent,
    "nearest_person": lambda Z, Z_known, people: KNeighborsClassifier(1).fit(Z_known, people).predict(Z),
    "recognise": recognise_by_sklearn,
}

A = np.array
EXAMPLES = [
    ("layer", (np.eye(2), A([10, 5]), A([[0, 1, 0], [0.6, 0, 0.8]]), 1), [[0, 0, 0], [3, 0, 4]]),
    ("low_rank", (A([[3, 0, 0], [0, 0, 5]]), 1), [[0, 0, 0], [0, 0, 5]]),
    ("rank_errors", (A([3, 2, 1]),), [14, 5, 1, 0]),
    ("component_variances", (A([[1, 7, 2], [5, 7, 2]]),), [4, 0]),
    ("eigenfaces", (A([[0, 0, 5], [6, 8, 5]]), 1), ([3, 4, 5], [[0.6, 0.8, 0]])),
    ("round_trip", (A([[4, 5, 9]]), np.ones(3), A([[0.6, 0.8, 0]])), ([[5]], [[4, 5, 1]])),
    *[("affordable_k", (10, 4, budget), k) for budget, k in [(31, 1), (32, 2), (45, 2)]],
    ("nearest_person", (A([[1, 1], [6, 0]]), A([[5, 0], [0, 0], [9, 9]]), A([7, 30, 7])), [30, 7]),
    ("recognise", (A([[4, 6]]), A([[-6, 0], [0, 6], [6, 0]]), A([5, 6, 7]), 1), [7]),
    ("recognise", (A([[4, 6]]), A([[-6, 0], [0, 6], [6, 0]]), A([5, 6, 7]), 2), [6]),
]


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("name", INDEPENDENT)
def test_reference_agrees_with_an_independent_implementation(name):
    for case in generated_cases(WEEK, name):
        assert (
            exercises(WEEK)[name].comparison(INDEPENDENT[name](*case.args), case.expected, *case.args) == ""
        )


@pytest.mark.parametrize(("name", "args", "result"), EXAMPLES)
def test_the_example_in_the_stub(name, args, result):
    exercise = exercises(WEEK)[name]
    assert exercise.comparison(result, exercise.reference(*args), *args) == ""
    assert str(result) in exercise.reference.__doc__


def test_only_a_training_photograph_is_rebuilt_exactly():
    explorer = explore.reconstruction()
    training, unseen, cat = (
        float(re.search(r"RMSE of (\d\.\d+)", readout(explorer, k=239, kind=kind))[1])
        for kind in ("training", "unseen", "a cat")
    )
    assert training == 0 < unseen < cat


def test_layers_outgrow_the_photograph():
    explorer = explore.layers()
    assert "2,550 numbers in place of 2,576" in readout(explorer, k=25)
    assert "2,652 numbers in place of 2,576" in readout(explorer, k=26)
    says(WEEK, "costs 102 numbers, so from rank 26 on")


def test_variance_kept():
    kept = solved(WEEK).kept
    assert kept[237] < 1 - 1e-6 < kept[238]
    says(
        WEEK,
        f"hold {kept[9]:.0%} of the variance, and {np.argmax(kept >= 0.9) + 1} hold 90%",
        f"Two components hold {kept[1]:.0%}",
    )


def test_the_first_eigenfaces_are_smooth_and_late_ones_are_grain():
    pictures = solved(WEEK).basis.reshape(-1, 56, 46)
    roughness = np.square(np.diff(pictures, axis=1)).sum((1, 2))  # about 2 for white noise
    assert roughness[:10].max() < 0.15
    assert roughness[159] > 1


def test_the_bill():
    few, ours, many = (solved(WEEK).affordable_k(N, 2576, N * 2576 // 10) for N in (10, 240, 2000))
    says(WEEK, f"240 can afford {ours}, and 2,000 could afford {many}")
    says(WEEK, f"| 10 | {few} |\n| 240 | {ours} |\n| 2,000 | {many} |")


def test_k_is_chosen_on_the_validation_photographs():
    s = solved(WEEK)
    assert (s.train.astype(int) + s.validation + s.test == 1).all()
    assert s.best_k == explore.RECOGNITION_K == 40
    assert s.accuracy[40] - s.accuracy[10] == pytest.approx(1 / 80)
    by_pixels = KNeighborsClassifier(1).fit(s.faces[s.train], s.people[s.train])
    raw = by_pixels.score(s.faces[s.validation], s.people[s.validation])
    two, ten, forty = (f"{s.accuracy[k]:.0%}" for k in (2, 10, 40))
    says(
        WEEK,
        f"Two numbers name {two} of the photographs, and ten already name {ten}",
        f"$k = 40$, with {forty}",
        f"raw pixels scores {raw:.0%} too",
        f"| 2 | {two} |\n| 10 | {ten} |\n| **40** | **{forty}** |\n| all 2,576 pixels | {raw:.0%} |",
    )


def test_recognition_on_held_out_photographs():
    s = solved(WEEK)
    assert s.right.mean() >= 0.93
    assert (
        close(recognise_by_sklearn(s.faces[s.test], s.faces[~s.test], s.people[~s.test], 40), s.answers) == ""
    )
    says(
        WEEK,
        f"{s.right.sum()} of the 80 test photographs recognised, which is {s.right.mean():.0%}",
        f"**{s.right.sum()} of 80**",
    )


def test_codes_as_features():
    (many, by_pixels), (few, by_codes) = (row.values() for row in solved(WEEK).table.values())
    assert by_pixels == by_codes
    says(WEEK, f"Both score {by_codes}, the codes with {few} coefficients in place of {many}")


def test_moving_and_brightening():
    explorer = explore.disturb()
    plain, moved, bright = (
        re.search(r"\d+%", readout(explorer, **change))[0] for change in ({}, {"shift": 5}, {"light": 150})
    )
    says(WEEK, f"falls from {plain} to {moved} with the shift, and to {bright} in the bright light")
