"""Week 10's references against independent implementations, and the results that its prose quotes.

Training magnifies rounding errors, so what the notebook trains is held to ranges. What the explorers show was
trained in advance, and is held exactly.
"""

import re
from itertools import count

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import approx_fprime
from sklearn.metrics import mean_squared_error, pairwise_distances_argmin_min
from sklearn.neural_network import MLPRegressor
from support.lessons import exercises, generated_cases, lesson, readout, says, solved

from grader.authoring.lesson import run_definitions
from mlcourse.compare import close
from mlcourse.explore import autoencoders as explore

WEEK = "week10"


def predict(layers, X):
    network = MLPRegressor()
    network.coefs_, network.intercepts_ = zip(*layers)
    network.n_layers_, network.out_activation_ = len(layers) + 1, "identity"
    return network.predict(X).reshape(len(X), -1)


def slopes(loss, arrays):
    """SciPy's numerical gradient for each array that `loss` reads, however they are nested."""
    if not isinstance(arrays, np.ndarray):
        return tuple(slopes(loss, array) for array in arrays)
    start = arrays.flatten()

    def at(entries):
        arrays.flat = entries
        value = loss()
        arrays.flat = start
        return value

    return sum(approx_fprime(start, at, h) for h in (1e-5, -1e-5)).reshape(arrays.shape) / 2


def squared_error(X, X_hat):
    return mean_squared_error(X, X_hat, multioutput="raw_values").sum()


def draw(mu, log_var, noise):
    return stats.norm.ppf(stats.norm.cdf(noise), mu, np.exp(log_var) ** 0.5)


def kl_by_entropy(mu, log_var):
    """Cross-entropy by Gauss-Hermite quadrature, less SciPy's entropy."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(5)
    sigma = np.exp(log_var) ** 0.5
    cross = -stats.norm.logpdf(mu[..., None] + sigma[..., None] * nodes) @ weights / weights.sum()
    return (cross - stats.norm.entropy() - np.log(sigma)).sum(axis=1)


def dense_backward(X, W, G):
    b = np.zeros(W.shape[1])
    return slopes(lambda: np.vdot(G, predict([(W, b)], X)), (X, W, b))


def vae_gradients(encoder, decoder, X, noise, beta):
    def loss():
        mu, log_var = np.hsplit(predict(encoder, X), 2)
        X_hat = predict(decoder, draw(mu, log_var, noise))
        return squared_error(X, X_hat) + beta * kl_by_entropy(mu, log_var).mean()

    return loss(), *slopes(loss, (encoder, decoder))


def relu_backward(H, G):
    A = np.where(H > 0, H, -1)
    return slopes(lambda: np.vdot(G, A.clip(0)), A)


INDEPENDENT = {
    "reconstruction_loss": lambda X, Y: (squared_error(X, Y), slopes(lambda: squared_error(X, Y), Y)),
    "forward": lambda layers, X: (
        [X] + [predict(layers[:n], X).clip(0) for n in range(1, len(layers))] + [predict(layers, X)]
    ),
    "dense_backward": dense_backward,
    "relu_backward": relu_backward,
    "backward": lambda layers, values, G: slopes(
        lambda: np.vdot(G, predict(layers, values[0])), (values[0], layers)
    ),
    "reparameterise": draw,
    "kl_to_standard_normal": kl_by_entropy,
    "code_backward": lambda mu, log_var, noise, G, beta: slopes(
        lambda: np.vdot(G, draw(mu, log_var, noise)) + beta * kl_by_entropy(mu, log_var).mean(), (mu, log_var)
    ),
    "vae_gradients": vae_gradients,
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_reference_agrees_with_an_independent_implementation(name):
    for case in generated_cases(WEEK, name)[::5]:
        assert close(INDEPENDENT[name](*case.args), case.expected, tolerance=1e-6) == ""


def arrays(*values):
    return tuple(np.array(value, float) for value in values)


LAYERS = [arrays([[1, 0, -1], [0, 1, -1]], [0, 1, 0]), arrays([[1], [-2], [5]], [1])]
VALUES = arrays([[1, 2]], [[1, 3, 0]], [[-4]])
EXAMPLES = {
    "reconstruction_loss": (
        arrays([[1, 0], [0, 1], [3, 2]], [[1, 6], [0, 1], [0, 2]]),
        (15, [[0, 4], [0, 0], [-2, 0]]),
    ),
    "forward": ((LAYERS, VALUES[0]), VALUES),
    "dense_backward": (
        arrays([[1, 2, 3]], [[1, 0], [0, 1], [1, 1]], [[2, -1]]),
        ([[2, -1, 1]], [[2, -1], [4, -2], [6, -3]], [2, -1]),
    ),
    "relu_backward": (arrays([[2, 0, 0.5]], [[-3, 4, 7]]), [[-3, 0, 7]]),
    "backward": (
        (LAYERS, VALUES, np.ones((1, 1))),
        ([[1, -2]], [([[1, -2, 0], [2, -4, 0]], [1, -2, 0]), ([[1], [3], [0]], [1])]),
    ),
    "reparameterise": (arrays([[1, 5]], [[0, np.log(9)]], [[0.5, -1]]), [[1.5, 2]]),
    "kl_to_standard_normal": (arrays([[0, 0, 0], [2, 0, 0]], [[0, 0, 0], [0, 1, 0]]), [0, 2.359]),
    "code_backward": (
        arrays([[1], [2]], [[0], [np.log(4)]], [[1], [-1]], [[2], [3]], 4),
        ([[4], [7]], [[1], [0]]),
    ),
    "vae_gradients": (
        ([arrays([[1, 0]], [0, 0])], [arrays([[1]], [0])], *arrays([[1]], [[1]], 2)),
        (2, [([[4, 1]], [4, 1])], [([[4]], [2])]),
    ),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_stubs_example(name):
    arguments, expected = EXAMPLES[name]
    assert close(exercises(WEEK)[name].reference(*arguments), expected) == ""


def test_the_gradient_check_passes_right_gradients_and_catches_a_wrong_one():
    s = solved(WEEK)
    assert max(s.autoencoder_gap, s.vae_gap) < 1e-6

    def one_bias_halved(*arguments):
        loss, ((dW, db), *rest), for_decoder = s.autoencoder_gradients(*arguments)
        return loss, [(dW, db / 2), *rest], for_decoder

    assert s.gradient_check(one_bias_halved, [6, 4, 2], [2, 4, 6]) > 0.1


def test_training_copes_with_lists_columns_generators_and_changed_inputs():
    X = np.random.default_rng(0).random((200, 5), "float32")

    def trained(names):
        return names["flat"](
            sum(names["train"](names["autoencoder_gradients"], [5, 3, 2], [2, 3, 5], X, 2), [])
        )

    expected = trained(run_definitions(lesson(WEEK)))
    unusual = run_definitions(lesson(WEEK))
    unusual |= {name: exercises(WEEK)[name].right_forms[0] for name in ("reconstruction_loss", "backward")}
    for unusual["forward"] in exercises(WEEK)["forward"].right_forms:
        assert close(trained(unusual), expected) == ""


def test_training_that_is_too_slow_stops_and_says_why(capsys, monkeypatch):
    names = run_definitions(lesson(WEEK))
    monkeypatch.setattr("time.thread_time", count(step=25).__next__)
    names["train"](names["autoencoder_gradients"], [5, 2], [2, 5], np.ones((100, 5)))
    assert "after 3 of 25 steps" in capsys.readouterr().out


def test_the_linear_autoencoder_finds_the_plane_of_pca():
    s = solved(WEEK)
    assert s.angle < 1
    for X_hat in (s.by_pca(s.X_val), s.rebuilt(s.linear, s.X_val)):
        says(WEEK, f"Both errors are about {s.error(s.X_val, X_hat):.0f}")


def test_the_deep_autoencoder_beats_pca_on_the_test_images():
    s = solved(WEEK)
    pca, linear, deep = s.test_errors.values()
    assert linear == pytest.approx(pca, abs=0.2)
    assert 22 < deep < 26
    size = sum(array.size for side in s.deep for array in s.flat(side))
    says(WEEK, f"{pca:.1f} for PCA and between 22 and 26", f"about {round(size, -4):,} weights")
    assert s.flipped_error > 1.5 * s.upright_error


def test_the_samples_are_near_real_clothes_varied_and_not_copies():
    s = solved(WEEK)
    codes = np.random.default_rng(1).normal(size=(300, 8))
    (neighbours, by_vae), (_, by_plain), (_, by_real) = (
        pairwise_distances_argmin_min(images.clip(0, 1).astype("float32"), s.X_train)
        for images in (s.output(s.vae_decoder, codes), s.output(s.plain_decoder, codes), s.X_val[:300])
    )
    assert np.quantile(by_vae, 0.9) < np.quantile(by_real, 0.9) < np.median(by_plain)
    assert by_vae.min() > 0.5
    kinds = np.bincount(s.clothes.labels[neighbours], minlength=10)
    assert kinds.min() >= 3 and kinds.max() < 90
    assert len(set(neighbours)) > 150


def figures(explorer, **values):
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", readout(explorer, **values))]


def test_the_walk_passes_a_top_and_a_bag_on_the_way_from_dress_to_boot():
    walk = explore.walk()
    stops = [readout(walk, z1=z1).split(": ")[1] for z1 in (1.6, -0.1, -0.55, -0.9)]
    assert stops == ["Dress.", "Pullover.", "Bag.", "Ankle boot."]


def test_hidden_units_help_only_with_the_relu():
    bends = explore.bends()
    straight, bent = (
        [figures(bends, activation=a, units=n)[1] for n in range(1, 13)] for a in ("none", "ReLU")
    )
    assert len(set(straight)) == 1
    assert bent == sorted(bent, reverse=True)
    assert bent[5] < straight[5] / 3


def test_the_networks_lead_shrinks_as_the_code_grows():
    explorer = explore.code_size()
    pca, network = ({k: figures(explorer, k=k)[side] for k in explore.CODE_SIZES} for side in (1, 2))
    assert network[3] < pca[8]
    assert [k for k in pca if pca[k] < network[k]] == [24, 32]
    s = solved(WEEK)
    assert pca[2] == pytest.approx(s.error(s.X_val, s.by_pca(s.X_val)), abs=0.1)
    assert network[2] == pytest.approx(s.upright_error, abs=2)


def test_what_a_cloud_costs():
    explorer = explore.divergence()
    assert figures(explorer, mu=0, sigma=1) == [0]
    assert figures(explorer, mu=3, sigma=1) == [4.5]
    says(WEEK, f"costs {figures(explorer, mu=0, sigma=0.05)[0]:.1f} nats")


def test_the_kl_weight_trades_error_for_divergence_until_the_code_collapses():
    explorer, s = explore.kl_weight(), solved(WEEK)
    error, kl = ({beta: figures(explorer, beta=beta)[side] for beta in explore.BETAS} for side in (1, 2))
    assert list(kl.values()) == sorted(kl.values(), reverse=True)
    assert kl[30] == 0
    assert error[30] == pytest.approx(s.error(s.X_val, 0 * s.X_val + s.X_train.mean(axis=0)), abs=0.2)
    says(WEEK, f"from {error[0]} to {error[1]}")
