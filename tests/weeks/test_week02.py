"""Week 2's references against independent implementations, and the numbers that its prose quotes."""

import re

import numpy as np
import pytest
from scipy import optimize, special
from sklearn import linear_model, metrics, naive_bayes, svm
from support.lessons import exercises, generated_cases, readout, says, solved

from mlcourse.compare import close
from mlcourse.explore import classification as explore
from mlcourse.explore._classification_data import best_curve, curve_loss, walk

WEEK = "week02"


def linear_classifier(theta):
    model = linear_model.LogisticRegression()
    model.coef_, model.intercept_, model.classes_ = theta[None], 0, np.arange(2)
    return model


def counted_by_sklearn(X, y):
    model = naive_bayes.BernoulliNB().fit(X, y)
    return np.exp(model.class_log_prior_[1]), np.exp(model.feature_log_prob_)


def weighed_by_sklearn(X, prior, rates):
    model = naive_bayes.BernoulliNB().fit(X[:2], [0, 1])
    model.class_log_prior_, model.feature_log_prob_ = np.log([1 - prior, prior]), np.log(rates)
    return np.diff(model.predict_joint_log_proba(X))


def softmax_loss(theta, X, y, lam):
    both = special.log_softmax(np.outer(X @ theta, [0, 1]), axis=1)
    return -both[np.arange(len(y)), y].mean() + lam * theta @ theta


def hinge(theta, X, y, lam=0):
    return metrics.hinge_loss(y, X @ theta) + lam * theta @ theta


def measured_descent(loss):
    def descend(X, y, lam, lr, steps):
        theta = np.zeros(X.shape[1])
        for _ in range(steps):
            theta -= lr * optimize.approx_fprime(theta, loss, 1e-8, X, y, lam)
        return theta

    return descend


INDEPENDENT = {
    "predict": lambda theta, X: linear_classifier(theta).predict(X),
    "fit_naive_bayes": counted_by_sklearn,
    "log_odds": weighed_by_sklearn,
    "sigmoid": special.expit,
    "logistic_loss": softmax_loss,
    "logistic_gradient": lambda theta, *rest: optimize.approx_fprime(theta, softmax_loss, 1e-8, *rest),
    "fit_logistic": measured_descent(softmax_loss),
    "hinge_loss": hinge,
    # A support vector is a point that pays a fine once its score shrinks by a hair.
    "support_vectors": lambda theta, X, y: np.flatnonzero(
        [metrics.hinge_loss(y, 0.999 * X @ theta, sample_weight=row) for row in np.eye(len(y))]
    ),
    "fit_svm": measured_descent(hinge),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_reference_agrees_with_an_independent_implementation(name):
    for case in generated_cases(WEEK, name):
        assert close(INDEPENDENT[name](*case.args), case.expected, tolerance=5e-5) == ""


@pytest.mark.parametrize(
    ("name", "args", "expected"),
    [
        ("predict", ([1, -2], [[3, 1], [2, 1], [0, 1]]), [1, 0, 0]),
        (
            "fit_naive_bayes",
            ([[1, 0, 0], [1, 1, 0], [0, 1, 0], [1, 0, 0]], [1, 1, 0, 1]),
            (0.75, [[1 / 3, 2 / 3, 1 / 3], [4 / 5, 2 / 5, 1 / 5]]),
        ),
        ("log_odds", ([[1, 0, 0]], 0.2, [[0.1, 0.5, 0.6], [0.8, 0.5, 0.2]]), [np.log(4)]),
        ("sigmoid", ([0, np.log(3), -1000],), [0.5, 0.75, 0]),
        ("logistic_loss", ([2], [[0], [500]], [1, 0], 0.5), 502.346),
        (
            "logistic_gradient",
            ([1, -1], [[1, 1], [2, 2], [6, 6]], [1, 0, 0], 0.25),
            [7 / 6 + 0.5, 7 / 6 - 0.5],
        ),
        ("fit_logistic", ([[1], [-3]], [1, 0], 0.1, 0.5, 1), [0.5]),
        ("fit_logistic", ([[1], [-3]], [1, 0], 0.1, 0.5, 2), [0.6812]),
        ("hinge_loss", ([1, -1], [[4, 1], [1, 0.5], [3, 1]], [1, 1, -1]), 3.5 / 3),
        ("support_vectors", ([1, -1], [[4, 1], [2, 1], [3, 1]], [1, 1, -1]), [1, 2]),
        ("fit_svm", ([[1], [-3]], [1, -1], 0.1, 0.25, 1), [0.5]),
        ("fit_svm", ([[1], [-3]], [1, -1], 0.1, 0.25, 2), [0.6]),
    ],
)
def test_the_stubs_examples(name, args, expected):
    arrays = [np.array(arg) if isinstance(arg, list) else arg for arg in args]
    assert close(exercises(WEEK)[name].reference(*arrays), expected) == ""


def test_long_descents_reach_scikit_learns_optima_with_the_stated_penalties():
    s, lam = solved(WEEK), 0.05
    X, y = s.X_all[s.train[:200]], s.is_spam[s.train[:200]]
    alpha, settings = 2 * len(y) * lam, {"fit_intercept": False, "tol": 1e-8}
    logistic = linear_model.LogisticRegression(alpha=alpha, **settings).fit(X, y)
    street = svm.LinearSVC(C=1 / alpha, loss="hinge", max_iter=100_000, random_state=0, **settings).fit(X, y)
    assert s.fit_logistic(X, y, lam, 0.5, 500) == pytest.approx(logistic.coef_[0], abs=1e-5)
    assert s.fit_svm(X, 2 * y - 1, lam, 0.02, 5000) == pytest.approx(street.coef_[0], abs=0.01)


def numbers(explorer, **values):
    return re.findall(r"[0-9]+(?:\.[0-9]+)?%?", readout(explorer, **values))


def test_the_boundary_by_hand():
    boundary = explore.boundary()
    assert numbers(boundary) == numbers(boundary, intercept=-2, capitals=1) == ["90", "300"]
    assert int(numbers(boundary, intercept=-2.8, capitals=1.2, marks=2.8)[0]) == pytest.approx(50, abs=1)
    says(WEEK, "makes 90 mistakes", "(−2.8, 1.2, 2.8) makes about 50")


def test_naive_bayes_is_overconfident_and_counts_copies():
    s, copies = solved(WEEK), explore.copies()
    assert s.counts.loc["spam", "cs"] == 0 < s.counts.loc["ham", "free"]
    assert s.counts.loc["spam", "free"] > s.counts.loc["spam", "all e-mails"] / 2
    one, twenty = numbers(copies, count=1), numbers(copies, count=20)
    assert one[4] == twenty[4] and float(twenty[3]) == pytest.approx(float(one[3]), abs=0.15)
    says(
        WEEK,
        f"error of {s.missed.mean():.1%}",
        f"sure of {s.certain.sum()} e-mails",
        f"wrong about {s.missed[s.certain].sum()}.",
        f"from {one[1]} to {twenty[1]}",
        f"from {one[2]} to {twenty[2]}",
        f"stays at {one[4]}",
    )


def test_the_curve_and_the_descent():
    curve = explore.curve()
    flat, best = numbers(curve)
    assert best_curve() == pytest.approx([-3.2, 2.1], abs=0.05)
    assert np.divide(*best_curve()) == pytest.approx(-8 / 5.2, abs=0.01)
    slow, good, wild = (curve_loss(walk(lr, 80)) for lr in (0.1, 2, 5))
    assert np.all(np.diff(slow) < 0) and np.sum(np.diff(wild[40:]) > 0) == 20
    assert np.all(np.diff(np.linalg.norm(np.diff(walk(2, 80), axis=0), axis=1)) < 0)
    says(
        WEEK,
        f"log 2 = {flat}",
        f"has {best}",
        f"its loss is {numbers(curve, intercept=-8, slope=5.2)[0]}",
        f"the loss reaches {good[-1]:.3f}",
        f"only reach {slow[-1]:.3f}",
    )


def test_a_right_descent_agrees_with_the_explorer_at_every_learning_rate():
    descent = explore.descent(fit=solved(WEEK).fit_logistic)
    assert all("agrees" in readout(descent, lr=tenths / 10, steps=80) for tenths in range(1, 51))


def test_the_gradient_check_tells_right_from_wrong():
    right, wrong = solved(WEEK).gaps.values()
    assert right < 1e-6 and wrong > 0.1


def test_the_street():
    street = explore.street()
    _, hard, few, wrong, _ = numbers(street)
    _, soft, many, *_ = numbers(street, lam=3)
    assert wrong == "0" != numbers(street, classes="overlapping")[3]
    says(WEEK, f"{hard} wide, that rests on just {few} of", f"{soft} wide and rests on {many}")


def test_easy_points_move_only_logistic_regression():
    easy = explore.easy_points()
    none, near, far = numbers(easy), numbers(easy, count=500), numbers(easy, count=500, place=6)
    assert none[3:] == near[3:] == far[3:] == ["0.00", "2"]
    assert float(far[0]) < float(near[0]) / 5
    says(WEEK, f"boundary by {near[0]}", f"gets {near[1]} of the first 40 points wrong, up from {none[1]}")


def test_an_svm_does_not_minimise_the_number_of_mistakes():
    s = solved(WEEK)
    assert sorted(s.spots[s.signs > 0]) == [-30, 1, 2, 3]
    assert s.fooled.sum() == 3 and np.sum(np.sign(s.spots) != s.signs) == 1


def test_the_three_filters():
    s = solved(WEEK)
    _, bayes, logistic, street = s.errors.values()
    assert 1 - np.mean([logistic, street]) / bayes == pytest.approx(0.3, abs=0.03)
    assert abs(logistic - street) * len(s.test) < 6 and len(s.test) == 920
    assert list(s.weights.index[:2]) == ["george", "hp"]
    says(
        WEEK,
        f"naive Bayes get {bayes:.1%} wrong, logistic regression {logistic:.1%} and the SVM {street:.1%}",
        f"counting | {bayes:.1%}",
        f"likelihood | {logistic:.1%}",
        f"street | {street:.1%}",
    )


def test_copies_across_the_split_are_easy_but_not_memorised():
    s = solved(WEEK)
    kinds = s.emails.groupby(list(s.emails.columns)).ngroup().to_numpy()
    copied = np.isin(kinds[s.test], kinds[s.train])

    def mistakes(rows):
        scores = [s.log_odds(s.present[s.test], *s.fit_naive_bayes(s.present[rows], s.is_spam[rows]))]
        for fit, labels, lr in s.learners.values():
            scores.append(s.X_all[s.test] @ fit(s.X_all[rows], labels[rows], 0.001, lr, 300))
        return (np.array(scores) > 0) != s.is_spam[s.test]

    wrong, without_copies = mistakes(s.train), mistakes(s.train[~np.isin(kinds[s.train], kinds[s.test])])
    assert wrong.mean(axis=1) == pytest.approx(list(s.errors.values())[1:])
    assert np.all(without_copies.sum(axis=1) <= wrong.sum(axis=1))
    rise = wrong[:, ~copied].mean(axis=1) - wrong.mean(axis=1)
    assert np.all((rise > 0.005) & (rise < 0.0075))
    says(WEEK, f"{copied.sum()} of the test e-mails have an exact copy", f"on the other {np.sum(~copied)}")


def test_no_line_separates_the_training_emails():
    s = solved(WEEK)
    spam, ham = ({row.tobytes() for row in s.present[s.train][s.is_spam[s.train] == c]} for c in (1, 0))
    assert spam & ham
