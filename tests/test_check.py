"""What a student gets from `check`, on week 1's real keys."""

import contextlib
import dataclasses
import json
import math
import sys
import time
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, sparse
from sklearn.linear_model import Ridge

from grader.settings import Settings
from mlcourse import Checker
from mlcourse.checker import CheckFailed
from mlcourse.files import NOTEBOOKS
from mlcourse.key import Limits, read_keys
from mlcourse.verdict import examine

KEYS = Checker("week01-regression").keys


def solve(X, y, lam):
    return np.linalg.pinv(X.T @ X / len(y) + lam * np.eye(X.shape[1])) @ X.T @ y / len(y)


def told(function, exercise="ridge"):
    verdict = examine(KEYS[exercise], function)
    assert not verdict.passed
    return f"{verdict.hint} {verdict.difference} {verdict.note}"


@pytest.mark.parametrize(
    "dress",
    [
        list,
        tuple,
        iter,
        pd.Series,
        pd.DataFrame,
        lambda theta: theta[:, None],
        lambda theta: theta[None],
        lambda theta: np.asmatrix(theta).T,
        lambda theta: sparse.csr_matrix(theta),
        lambda theta: theta.astype(np.float32),
        lambda theta: theta.astype(complex),
    ],
)
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_right_vector_passes_in_any_container(dress):
    assert examine(KEYS["ridge"], lambda *args: dress(solve(*args))).passed


@pytest.mark.parametrize("dress", [float, np.float32, np.array, lambda x: [x], lambda x: np.array([[x]])])
def test_a_right_number_passes_in_any_container(dress):
    assert examine(KEYS["mse"], lambda y, y_hat: dress(np.square(y - y_hat).mean())).passed


def test_a_converged_optimiser_passes():
    def ridge(X, y, lam):
        def loss(theta):
            return np.mean((y - X @ theta) ** 2) + lam * theta @ theta

        return optimize.minimize(loss, np.zeros(X.shape[1]), tol=1e-10).x

    assert examine(KEYS["ridge"], ridge).passed


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda theta: None, "`return` missing"),
        (print, "Printing a result does not return it"),
        (lambda theta: np.append(theta, 1), "Wrong shape"),
        (lambda theta: 7 * theta, "7 times what it should be"),
        (lambda theta: -theta, "sign is reversed"),
        (lambda theta: theta + 3, "off by +3"),
        (lambda theta: theta * np.nan, "NaN"),
        (lambda theta: theta / 0, "infinity"),
        (lambda theta: theta[::-1], "wrong places"),
        (str, "Expected an array"),
        (lambda theta: solve, "an object of type function"),
        (lambda theta: np.zeros((1000, 1000)), "(1000, 1000)"),
        (lambda theta: theta[99], "IndexError"),
        (lambda theta: exit(), "SystemExit"),
    ],
)
def test_an_unknown_wrong_answer_is_described(spoil, words):
    assert words in told(lambda *args: spoil(solve(*args)))


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda y: y ^ 2, "not a power"),
        (lambda y: float(y[0]) ^ 2, "not a power"),
        (lambda y: max(y, 0), "want one value"),
        (lambda y: y @ y[1:], "shapes do not fit"),
        (lambda y: y + np.append(y, y), "shapes do not fit"),
        (lambda y: math.exp(y), "takes one number"),
        (lambda y: y.astype(int).__itruediv__(2), "cannot take fractions"),
        (lambda y: y[len(y) / 2], "must be an integer"),
        (lambda y: y[len(y)], "past the end"),
        (lambda y: N, "does not know that name"),  # noqa: F821
    ],
)
def test_a_common_error_is_put_into_plain_words(slip, words):
    key = dataclasses.replace(KEYS["mse"], mistakes=())
    assert words in examine(key, lambda y, y_hat: slip(y)).hint


def test_an_error_is_not_taken_for_another_of_the_same_type():
    key = Checker("week02-classification").keys["predict"]
    assert "shapes do not fit" in examine(key, lambda theta, X: np.append(theta, theta) @ X.T > 0).hint


@pytest.mark.parametrize(
    ("exercise", "function", "mistake"),
    [
        ("mse", lambda y, y_hat: ((y_hat - y) ^ 2).sum() / len(y), "wrote a power with a caret"),
        ("mse", lambda y, y_hat: np.sum((y - y_hat) ** 2) / y.size(), ""),
        ("ridge", lambda X, y, lam: lam * np.identity(len(X)) + X.T @ X, "sized the identity by the rows"),
        ("ridge", lambda X, y, lam: X.T @ X * np.identity(len(X)), ""),  # the same shapes, another operation
        ("ridge", lambda X, y, lam: X.T @ X + y, ""),
    ],
)
def test_an_error_is_a_known_mistake_only_if_it_is_the_same_fault(exercise, function, mistake):
    assert examine(KEYS[exercise], function).mistake == mistake


def test_a_mistake_at_an_edge_is_not_named_for_an_answer_that_is_wrong_everywhere():
    key = Checker("week02-classification").keys["logistic_loss"]

    def on_paper(theta, X, y, lam, weight=1):
        p = np.clip(1 / (1 + np.exp(-X @ theta)), 1e-15, 1 - 1e-15)
        return -np.mean(y * np.log(p) + (1 - y) * np.log(1 - p)) + weight * lam * theta @ theta

    assert examine(key, on_paper).mistake == "clipped the probabilities"
    assert examine(key, lambda *args: on_paper(*args, weight=1.003)).mistake == ""


def test_a_result_that_many_faults_give_is_named_with_doubt():
    key = Checker("week06-similarity").keys["pearson"]
    assert examine(key, lambda a, b: np.nan).hint.startswith("More than one slip ends like this")
    assert examine(KEYS["mse"], lambda y, y_hat: np.sum((y - y_hat) ** 2)).hint.startswith("Your error grows")


def test_a_partial_match_says_so_and_shows_an_input_that_it_explains():
    def mse(y, y_hat):
        return np.sum((y - y_hat) ** 2) / (2 * len(y)) if len(y) > 1 else 0

    verdict = examine(KEYS["mse"], mse)
    assert verdict.mistake == "halved the MSE" and verdict.example.case.group == "several rows"
    assert verdict.hint.endswith("something else goes wrong too, here: a single row.")


def test_an_offset_on_one_small_input_is_not_called_a_missing_term():
    first = KEYS["ridge"].cases[0].args[0]
    verdict = examine(
        KEYS["ridge"], lambda X, y, lam: solve(X, y, lam) + (3 if np.array_equal(X, first) else X[0])
    )
    assert "On this input, every value is off by +3" in verdict.difference and "term" not in verdict.hint
    assert "a term added or left out" in told(lambda *args: solve(*args) + 3)


def test_all_the_calls_together_have_a_limit():
    key = dataclasses.replace(KEYS["ridge"], limits=Limits(30, 0.1))
    assert "too slow" in examine(key, lambda *args: time.sleep(0.03) or solve(*args)).hint


def test_a_key_from_before_limits_and_fingerprints_still_works(tmp_path):
    stored = json.loads((NOTEBOOKS / "week01-regression/checks.json").read_bytes())
    del stored["limits"]
    for exercise in stored["exercises"]:
        del exercise["hints"]
        for _, _, outcomes in exercise["mistakes"]:
            outcomes[:] = [outcome[:5] for outcome in outcomes]
    (tmp_path / "checks.json").write_text(json.dumps(stored))
    keys = read_keys(tmp_path, "week01-regression")
    assert examine(keys["ridge"], solve).passed
    assert "N times too weak" in examine(keys["ridge"], lambda X, y, lam: solve(X, y, lam / len(y))).hint
    assert examine(keys["mse"], lambda y, y_hat: y.size()).mistake == ""
    assert (
        keys["mse"].limits == KEYS["mse"].limits == Limits(Settings().call_seconds, Settings().cell_seconds)
    )


def test_an_endless_loop_ends_in_a_hint_after_one_wait(capsys):
    check = Checker("week01-regression")
    check.keys["ridge"] = dataclasses.replace(KEYS["ridge"], limits=Limits(0.2, 30))

    def ridge(X, y, lam):
        calls.append(1)
        while True:
            with contextlib.suppress(Exception):
                solve(X, y, lam)

    calls = []
    with pytest.raises(CheckFailed, match="a loop is not ending"):
        check(ridge)
    assert len(calls) == 1 and "Smallest failing input" in capsys.readouterr().out
    assert sys.exception() is None


def test_a_constant_factor_shows_across_single_numbers():
    assert "7 times" in told(lambda y, y_hat: 7 * np.square(y - y_hat).mean(), "mse")


def test_changing_the_input_is_noted_and_spoils_no_later_check():
    def mse(y, y_hat):
        y -= y_hat
        return y @ y / len(y)

    for _ in range(2):
        verdict = examine(KEYS["mse"], mse)
        assert verdict.passed and "changes its input" in verdict.note


def test_calling_a_library_solution_is_refused_but_importing_one_is_not():
    assert "`sklearn`" in told(lambda X, y, lam: Ridge(lam * len(y), fit_intercept=False).fit(X, y).coef_)

    def ridge(X, y, lam):
        import sklearn.isotonic  # noqa: F401

        return solve(X, y, lam)

    assert examine(KEYS["ridge"], ridge).passed


def test_prints_and_warnings_stay_out_of_the_notebook(capsys, recwarn):
    def ridge(X, y, lam):
        print("working")
        warnings.warn("careful", stacklevel=1)
        return solve(X, y, lam)

    Checker("week01-regression")(ridge)
    shown = capsys.readouterr()
    assert "passes all" in shown.out and "hidden cases" in shown.out and "1 of this week's 10" in shown.out
    assert "working" not in shown.out and not shown.err and not recwarn


def test_a_failure_is_an_assertion_error_with_an_example_that_can_be_pasted():
    def ridge(X, y, lam):
        return solve(X, y, lam / len(y))

    with pytest.raises(AssertionError, match="N times too weak"):
        Checker("week01-regression")(ridge)
    example, namespace = examine(KEYS["ridge"], ridge).example, {"np": np, "ridge": solve}
    np.testing.assert_allclose(eval(example.call, namespace), eval(example.expected, namespace), atol=1e-4)
    assert namespace.keys() == {"np", "ridge", "__builtins__"}


def test_an_unattempted_exercise_is_one_line():
    def ridge(X, y, lam):
        raise NotImplementedError()

    with pytest.raises(CheckFailed) as failure:
        Checker("week01-regression")(ridge)
    (line,) = failure.value._render_traceback_()
    assert line.startswith("ridge: not attempted yet") and "\n" not in line


def test_checking_a_result_in_place_of_a_function_says_how_to_call_it():
    with pytest.raises(CheckFailed, match="uncalled"):
        Checker("week01-regression")(np.ones(3))
