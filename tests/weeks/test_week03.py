"""Week 3's references against independent implementations, and the numbers that its prose quotes."""

import re

import numpy as np
import pytest
from scipy import optimize, special
from sklearn import base, metrics, utils
from support.lessons import exercises, generated_cases, readout, says, solved

from mlcourse.compare import close
from mlcourse.explore import evaluation as explore
from mlcourse.explore._evaluation_data import buyers

WEEK = "week03"


def precision_at_k_by_sklearn(y, scores, k):
    return metrics.precision_recall_curve(y, scores)[0][-k - 1]


def cheapest_by_sklearn(y, scores, cost_fp, cost_fn):
    fpr, tpr, lowest_called = metrics.roc_curve(y, scores, drop_intermediate=False)
    best = np.argmin(cost_fp * fpr * np.sum(1 - y) + cost_fn * (1 - tpr) * np.sum(y))
    return np.append(lowest_called, -np.inf)[best + 1]


def weighted_loss(theta, X, y, weights, lam):
    return metrics.log_loss(y, special.expit(X @ theta), sample_weight=weights) + lam * theta @ theta


INDEPENDENT = {
    "confusion_counts": lambda y, y_hat: metrics.confusion_matrix(y_hat, y, labels=[1, 0]).ravel(),
    "balanced_error_rate": lambda y, y_hat: 1 - metrics.balanced_accuracy_score(y, y_hat),
    "precision_recall": lambda y, y_hat: metrics.precision_recall_fscore_support(
        y, y_hat, average="binary", zero_division=0
    )[:2],
    "roc_points": lambda y, scores: metrics.roc_curve(y, scores, drop_intermediate=False)[:2],
    "auc": metrics.roc_auc_score,
    "precision_at_k": precision_at_k_by_sklearn,
    "cheapest_threshold": cheapest_by_sklearn,
    "balanced_weights": lambda y: utils.compute_sample_weight("balanced", y),
    "weighted_gradient": lambda theta, *rest: optimize.approx_fprime(theta, weighted_loss, 1e-7, *rest),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_reference_agrees_with_an_independent_implementation(name):
    for case in generated_cases(WEEK, name):
        assert close(INDEPENDENT[name](*case.args), case.expected, tolerance=2e-5) == ""


@pytest.mark.parametrize("beta", [0.5, 1, 3])
def test_f_score_agrees_with_scikit_learn(beta):
    for case in generated_cases(WEEK, "precision_recall"):
        expected = metrics.fbeta_score(*case.args, beta=beta, zero_division=0)
        assert exercises(WEEK)["f_score"].reference(*case.expected, beta) == pytest.approx(expected)


TIED = [1, 0, 1, 0, 0], [0.9, 0.5, 0.5, 0.2, 0.2]


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("confusion_counts", ([1, 0, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0]), (1, 2, 0, 3)),
        ("balanced_error_rate", ([1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0]), 0.375),
        ("precision_recall", ([1, 1, 0, 0, 0], [1, 0, 1, 1, 0]), (1 / 3, 1 / 2)),
        ("f_score", (0.2, 0.8, 2), 0.5),
        ("roc_points", TIED, ([0, 0, 1 / 3, 1], [0, 1 / 2, 1, 1])),
        ("auc", TIED, 5.5 / 6),
        ("precision_at_k", ([0, 1, 1, 0, 1], [0.3, -2, 1.5, -0.4, -0.1], 3), 2 / 3),
        ("cheapest_threshold", ([0, 1, 0, 1], [1, 2, 3, 4], 1, 5), 1),
        ("balanced_weights", ([0, 1, 0, 0, 0],), [0.625, 2.5, 0.625, 0.625, 0.625]),
        ("weighted_gradient", ([0], [[4], [2]], [1, 0], [3, 1], 0), [-1.25]),
    ],
)
def test_the_stubs_examples(name, args, expected):
    arrays = [np.array(arg) if isinstance(arg, list) else arg for arg in args]
    assert close(exercises(WEEK)[name].reference(*arrays), expected) == ""


def test_any_cheapest_threshold_is_accepted_and_no_other():
    compare, args = exercises(WEEK)["cheapest_threshold"].comparison, (np.array([0, 1, 0, 1]), [1, 2, 3, 4])
    accepted = [t for t in (-np.inf, 0.99, 1, 1.5, 1.99, 2, np.inf, np.nan) if not compare(t, 1, *args, 1, 5)]
    assert accepted == [1, 1.5, 1.99]
    assert compare(3, 1, *args, 1, 1) == ""  # two different sets of calls, at the same cost


def numbers(explorer, **values):
    return re.findall(r"[0-9]+(?:[.,][0-9]+)?%?", readout(explorer, **values))


def test_the_accurate_model():
    s = solved(WEEK)
    X, y = s.features[s.validation], s.bought[s.validation]
    assert s.chance[s.validation] == pytest.approx(buyers().p)
    assert s.model.score(X, y) == pytest.approx(1 - y.mean())

    def loss(lam):
        model = base.clone(s.model).set_params(alpha=2 * len(s.train) * lam)
        return metrics.log_loss(y, model.fit(s.features[s.train], s.bought[s.train]).predict_proba(X))

    says(
        WEEK,
        f"λ = {min([0.003, 0.01, 0.03, 0.1, 0.3], key=loss)} gave",
        f"is {1 - y.mean():.1%} accurate",
        f"Only {s.bought.mean():.0%} of",
        f"there are {1 / y.mean() - 1:.0f} non-buyers to each",
        f"an AUC of {s.area:.2f}",
    )


def test_the_thresholds():
    s, threshold = solved(WEEK), explore.threshold()
    half, tenth = numbers(threshold), numbers(threshold, cut=0.1)
    assert s.measures["accuracy"].idxmax() == 0.5
    assert s.measures["BER"].idxmin() == s.measures["F1"].idxmax() == 0.1
    everybody = s.measures.loc[0.0]
    says(
        WEEK,
        f"ring {half[0]} of the {len(s.validation):,} validation customers, and reach {half[1]} of the {half[2]}",
        f"ring {tenth[0]} and reach {tenth[1]}",
        f"*falls* to {tenth[3]}",
        f"a respectable {(everybody['precision'] + everybody['recall']) / 2:.2f}",
        f"that policy {everybody['F1']:.2f}",
    )


def test_rare_positives_move_only_the_precision():
    curves = explore.curves()
    common, rare = numbers(curves), numbers(curves, copies=100)
    assert (common[1:3], common[4]) == (rare[1:3], rare[4])
    says(WEEK, f"stays at {rare[2]}", f"falls from {common[3]} to {rare[3]}")


def test_the_top_k():
    top_k = explore.top_k(measure=solved(WEEK).precision_at_k)
    assert all("agrees" in readout(top_k, k=k) for k in range(1, 1457, 5))
    ten, twenty, hundred, everybody = (numbers(top_k, k=k) for k in (10, 20, 100, 1456))
    says(
        WEEK,
        f"{ten[2]} at $k = 10$, and {twenty[2]} at $k = 20$",
        f"hold {hundred[1]} buyers, {hundred[3]} times",
        f"share of buyers, {everybody[2]}",
    )


def test_the_costs():
    costs = explore.costs()

    def bills(ratio):
        """By weight, for the moved threshold and for retraining."""
        rows = [numbers(costs, ratio=ratio, weight=weight)[3::2] for weight in range(1, 21)]
        return np.char.replace(rows, ",", "").astype(int)

    nine = bills(9)
    assert bills(1).min() > 0.97 * 5 * buyers().y.sum()
    assert np.all(np.abs(nine.argmin(axis=0) + 1 - 9) <= 3) and nine[:, 0].min() <= nine[:, 1].min()
    assert np.all(np.diff([bills(ratio).argmin(axis=0) for ratio in (1, 9, 20)], axis=0) > 0)
    says(WEEK, f"from €{nine[0, 0]:,} to €{nine[8, 0]:,} by the threshold, and to €{nine[8, 1]:,}")


def test_naive_bayes_loses_real_letters():
    s = solved(WEEK)
    assert s.lost["logistic regression"] == 0
    assert s.stopped["logistic regression"] < s.stopped["naive Bayes"]
    says(WEEK, f"loses {s.lost['naive Bayes']}, each")


def test_the_campaign():
    s = solved(WEEK)
    _, everybody, half, priced, searched, weighted = (row for _, row in s.results.iterrows())
    euros = "profit (€)"
    assert half["calls"] == 0 and half["accuracy"] == s.results["accuracy"].max()
    assert (s.results["BER"].idxmin(), s.profit.idxmax()) == (weighted.name, priced.name)
    assert searched[euros] == pytest.approx(priced[euros], rel=0.1)
    earnings = (s.chance[s.test] > 0.1) * (50 * s.bought[s.test] - 5)
    assert earnings.std() * len(earnings) ** 0.5 == pytest.approx(250, abs=20)
    says(
        WEEK,
        f"loses €{-everybody[euros]:,.0f}",
        f"makes {priced['calls']:.0f} calls and earns €{priced[euros]:.0f}",
        f"BER of {weighted['BER']:.2f}, but they make {weighted['calls']:.0f} calls",
        f"earn only €{weighted[euros]:.0f}",
        f"just {np.sum(earnings > 0)} sales",
        f"| **{half['accuracy']:.0%}** | {half['BER']:.2f} | €0 |",
        f"| {weighted['accuracy']:.0%} | **{weighted['BER']:.2f}** | €{weighted[euros]:.0f} |",
        f"| {priced['accuracy']:.0%} | {priced['BER']:.2f} | **€{priced[euros]:.0f}** |",
    )
