"""Week 10's cases, known mistakes and other right forms."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from grader.authoring import Args, Array, Exercise, Group, Rng

Layers = list[tuple[Array, Array]]


def numbers(rng: Rng, size: int, *shape: int) -> Array:
    """Off-centre values, none of them 0: whole ones for the smallest cases, to be followed on paper."""
    signs = np.where(rng.random(shape) < 0.4, -1.0, 1.0)
    return signs * (rng.uniform(0.2, 2, shape).round(2) if size else rng.integers(1, 4, shape))


def mixed(rng: Rng, size: int, rows: int, columns: int) -> Array:
    """Like `numbers`, and sure to hold both signs."""
    signs = rng.permutation(np.resize([1, -1], rows * columns)).reshape(rows, columns)
    return signs * np.abs(numbers(rng, size, rows, columns))


def slopes(loss: Callable[[], Any], array: Array) -> Array:
    """The gradient of `loss` for an array that it reads, by central differences."""
    found = np.zeros(array.shape)
    for entry in np.ndindex(array.shape):
        start = array[entry]
        for nudge in (1e-6, -1e-6):
            array[entry] = start + nudge
            found[entry] += loss() / (2 * nudge)
        array[entry] = start
    return found


def images(rng: Rng, size: int, rows: int = 0) -> Args:
    shape = rows or 3 + size, 2 + 3 * size + (size == 0) * 2
    X = np.abs(numbers(rng, size, *shape))
    return X, X + mixed(rng, size, *shape)


reconstruction_loss = Exercise(
    "reconstruction_loss",
    [Group("several images", 1.5, images), Group("a single image", 0.5, partial(images, rows=1))],
    compare="loss_and_gradient",
    hints=(
        "Both results come from one table: the reconstructions minus the images. For the loss, add up all "
        "their squares, and divide by the number of rows alone.",
        "For G, take one entry of X_hat. It occurs in a single squared difference, with 1/N in front. "
        "Differentiate that term on paper, and apply the result to the whole table at once.",
        "Check the sign on the docstring's example: the pixel that is 6 too bright has the slope +4, since "
        "raising it would raise the loss.",
    ),
)


# fmt: off
reconstruction_loss.slip("averaged over the pixels too",
    "np.sum(misses**2) / len(X), 2 * misses / len(X)", "np.mean(misses**2), 2 * misses / X.size",
    "You average over every entry, as week 1's MSE would. Here an image's error is the sum over its pixels, "
    "and only the images are averaged. It will matter when we weigh this loss against another.")
reconstruction_loss.slip("averaged the loss over the pixels", "np.sum(misses**2) / len(X)", "np.mean(misses**2)",
    "Your gradient is right, but your loss is a mean over all N × d entries. An image's error is the sum "
    "over its pixels, and only the images are averaged.")
reconstruction_loss.slip("summed over the images", " / len(X), 2 * misses / len(X)", ", 2 * misses",
    "Your loss grows with the number of images. It should be the error of an average one.")
reconstruction_loss.slip("left 1/N out of the gradient", "misses / len(X)", "misses",
    "The loss is right, but G is the slope of the sum. A constant in front of a function is also in front "
    "of its derivative.")
reconstruction_loss.slip("reversed the gradient", "X_hat - X", "X - X_hat",
    "G points downhill. If a reconstructed pixel is already too bright, does raising it raise or lower the loss?")
reconstruction_loss.slip("dropped the 2", "2 * misses", "misses",
    "G is half of what it should be. What comes down when you differentiate a square?")
reconstruction_loss.slip("returned the bare differences", "2 * misses / len(X)", "misses",
    "The loss is right, and G points the right way, but it is only the differences. Differentiate the whole "
    "term, with its square and the 1/N in front.")
# fmt: on


@reconstruction_loss.also_right
def _(X: Array, X_hat: Array) -> Any:
    X_hat -= X
    return [np.array([np.mean([row @ row for row in X_hat])]), (X_hat / (len(X) / 2)).tolist()]


@reconstruction_loss.also_right
def _(X: Array, X_hat: Array) -> Any:
    def loss() -> Any:
        return np.linalg.norm(X - X_hat) ** 2 / len(X)

    return loss(), slopes(loss, X_hat)


def network(rng: Rng, size: int, widths: list[int], X: Array, scale: float = 1) -> Layers:
    """Every layer has outputs of both signs, none at the ReLU's kink, and a row that is not all negative."""
    layers = []
    for inputs, units in zip(widths, widths[1:]):
        while True:
            W, b = scale * numbers(rng, size, inputs, units), scale * numbers(rng, size, units)
            A = np.einsum("ij,ju->iu", X, W) + b
            if A.min() < 0 < A.max(axis=1).min() and np.abs(A).min() > 0.01:
                break
        layers.append((W, b))
        X = A.clip(0)
    return layers


def stack(rng: Rng, size: int, depth: int) -> Args:
    """In the largest case every W is square, so that a misplaced transpose runs and can be recognised."""
    widths = [3] * (depth + 1) if size == 3 else [2 + size, 3 + size, 2, 4, 3][: depth + 1]
    if depth == 1 and size == 0:
        widths = [3, 2]
    X = mixed(rng, size, [2, 5, 1, 4][size], widths[0])
    return network(rng, size, widths, X), X


def deep_stack(rng: Rng, size: int) -> Args:
    return stack(rng, size, 3 + size // 2)


forward = Exercise(
    "forward",
    [
        Group("two layers", 1.5, partial(stack, depth=2)),
        Group("one layer", 0.5, partial(stack, depth=1)),
        Group("three layers or more", 1, deep_stack),
    ],
    compare="layer_outputs",
    hints=(
        "Start a list that holds only X. Each layer's input is then always the last thing in the list.",
        "For each layer, apply the dense formula to that input. Unless it is the last layer, put the result "
        "through the ReLU. Append it. `enumerate` tells you which layer you are at.",
        "The ReLU compares each entry with zero, which is `np.maximum` and not `np.max`. The docstring's "
        "example ends in -4, which a last ReLU would wipe out.",
    ),
)


def outputs(layers: Layers, X: Array, activation: Callable[[Array], Array]) -> list[Array]:
    values = [X]
    for W, b in layers[:-1]:
        values += [activation(np.dot(values[-1], W) + b)]
    return [*values, np.dot(values[-1], layers[-1][0]) + layers[-1][1]]


# fmt: off
forward.slip("put a ReLU on the last layer", "A if number == len(layers) else ", "",
    "Your network's output is never negative, so codes could use only one corner of the latent space. "
    "The ReLU goes between layers: which layer has nothing after it?")
forward.slip("left out the ReLU", " if number == len(layers) else np.maximum(A, 0)", "",
    "Your hidden layers put out negative numbers. With nothing between them, they collapse into one linear map.")
forward.slip("kept the values from before the ReLU", "values[-1]", "(np.maximum(values[-1], 0) if number > 1 else X)",
    " if number == len(layers) else np.maximum(A, 0)", "",
    "The network's output is right, but the list holds each hidden layer's value from before its ReLU. "
    "Keep what the next layer really receives.")
forward.slip("left X out of the list", "return values", "return values[1:]",
    "Your list is one short. The backward pass needs every layer's input, and that includes the first layer's.")
forward.slip("returned only the output", "return values", "return values[-1]",
    "This is the network's output alone. The backward pass will need all that came before it, so return the list.")
forward.slip("forgot the biases", " + b", "",
    "Your layers ignore b, so an input of zeros could only ever give zeros.")


@forward.mistake(
    "took np.max for the ReLU",
    "`np.max(A, 0)` finds the largest entry along axis 0. The ReLU compares each entry with zero, and NumPy's "
    "function for that has a slightly longer name.",
)
def _(layers: Layers, X: Array) -> Any:
    return outputs(layers, X, lambda A: np.max(A, 0))


forward.slip("broke down at the hidden layers", "np.maximum", "max",
    "One layer works, and two do not. Does each layer receive the output of the one before? And Python's own "
    "`max` cannot compare an array with 0 entry by entry: NumPy has a function that can.")
# fmt: on


@forward.also_right
def _(layers: Layers, X: Array) -> Any:
    return tuple(value.tolist() for value in outputs(layers, X, lambda A: (A + abs(A)) / 2))


@forward.also_right
def _(layers: Layers, X: Array) -> Any:
    yield X
    while layers:
        X = (np.c_[X, np.ones(len(X))] @ np.vstack(layers.pop(0))).astype(np.float32)
        X = np.where(X > 0, X, 0) if layers else X
        yield X


def one_layer(rng: Rng, size: int, rows: int = 0) -> Args:
    rows, inputs, units = rows or 2 + size, [3, 2, 5, 4][size], [2, 4, 3, 4][size]
    G = np.abs(numbers(rng, size, rows, units)) * np.resize([1, -1], units)
    return numbers(rng, size, rows, inputs), numbers(rng, size, inputs, units), G


dense_backward = Exercise(
    "dense_backward",
    [Group("several rows", 2, one_layer), Group("a single row", 1, partial(one_layer, rows=1))],
    compare="dense_gradients",
    hints=(
        "Write down the shapes of X, W and G. Each gradient has the shape of its own array, and the formulas "
        "above say which two arrays make it.",
        "A matrix product sums over its inner size. dW sums over the images, so arrange X and G with N on "
        "the inside. dX sums over the units, so arrange G and W with the units inside. db adds up G's rows.",
        "Nothing is divided by N here: G already holds it.",
    ),
)
# fmt: off
dense_backward.slip("divided by N again", "X.T @ G, G.sum(axis=0)", "X.T @ G / len(X), G.mean(axis=0)",
    "You average over the rows. The loss's 1/N is already inside G, so the routes through the images just add up.")
dense_backward.slip("averaged the bias's gradient", "G.sum", "G.mean",
    "Your db is a mean over the rows. A bias is added to every row, so it has N routes to the loss, and routes add.")
dense_backward.slip("summed the bias's gradient over the units", "axis=0", "axis=1",
    "Your db has one entry for each row. Each unit has its own bias, shared by all the rows: which axis "
    "should vanish?")
dense_backward.slip("summed all of G for the bias", "axis=0", "",
    "Your db is one number, but each unit has its own bias and so its own slope.")
dense_backward.slip("transposed dW", "X.T @ G", "G.T @ X",
    "Your dW has a row for each unit. It will be subtracted from W, so it needs W's layout: a row for each input.")
dense_backward.slip("returned the gradients in another order",
    "G @ W.T, X.T @ G, G.sum(axis=0)", "X.T @ G, G.sum(axis=0), G @ W.T",
    "All three are right, but the docstring has dX first.")
dense_backward.slip("went back through W untransposed", "W.T", "W",
    "W leads from inputs to units, and the gradient travels the other way. Write down the shapes of G, W and dX: "
    "which axis must the product sum over?")
# fmt: on


@dense_backward.also_right
def _(X: Array, W: Array, G: Array) -> Any:
    return [[W @ g for g in G], sum(np.outer(x, g) for x, g in zip(X, G)), np.ones((1, len(G))) @ G]


@dense_backward.also_right
def _(X: Array, W: Array, G: Array) -> Any:
    b = np.zeros(W.shape[1])
    return tuple(slopes(lambda: np.sum(G * (X @ W + b)), array) for array in (X, W, b))


def gates(rng: Rng, size: int, share_on: float = 0.5) -> Args:
    """G has both signs among the units that are on, and among those that are off. Some outputs are below 1."""
    shape = 2 + size, 3 + size
    order = rng.permutation(np.prod(shape)).reshape(shape)
    H = np.where(order == 0, 0.25, np.abs(numbers(rng, size, *shape))) * (order < share_on * order.size)
    return H, np.abs(numbers(rng, size, *shape)) * (-1.0) ** order


relu_backward = Exercise(
    "relu_backward",
    [Group("some units off", 1.5, gates), Group("every unit on", 0.5, partial(gates, share_on=1))],
    hints=(
        "Think of each entry as a gate. Sketch the ReLU: what is its slope where its output is above zero, "
        "and where its output is zero?",
        "Make a mask from H of the gates that are open. Keep G's entries there, whatever their sign, and put "
        "0 everywhere else. In the docstring's example the -3 gets through and the 4 does not.",
    ),
)
# fmt: off
relu_backward.slip("let the gradient through everywhere", ">", ">=",
    "Every entry of G gets through, even where the unit was off. H is never negative, so what does it equal "
    "where the ReLU's input was negative?")
relu_backward.slip("applied the ReLU to the gradient", "H > 0", "G > 0",
    "You block the negative gradients. A unit that is on passes a gradient of either sign: whether the gate is "
    "open was settled in the forward pass.")
relu_backward.slip("multiplied by the output", "(H > 0)", "H",
    "You multiply by the ReLU's value. The chain rule wants its slope: how steep is it where it is on?")
relu_backward.slip("returned only the ReLU's slope", "G * (H > 0)", "H > 0",
    "These are the ReLU's own slopes. The chain rule multiplies them by the gradient that was handed back.")
# fmt: on


@relu_backward.also_right
def _(H: Array, G: Array) -> Any:
    G[H == 0] = 0
    return G


@relu_backward.also_right
def _(H: Array, G: Array) -> Any:
    return [[g if h else 0 for h, g in zip(*rows)] for rows in zip(H, G)]


def after_forward(draw: Callable[[Rng, int], Args]) -> Callable[[Rng, int], Args]:
    def case(rng: Rng, size: int) -> Args:
        layers, X = draw(rng, size)
        values = outputs(layers, X, lambda A: A.clip(0))
        return layers, values, mixed(rng, size, *values[-1].shape)

    return case


backward = Exercise(
    "backward",
    [
        Group("two layers", 2, after_forward(partial(stack, depth=2))),
        Group("one layer", 1, after_forward(partial(stack, depth=1))),
        Group("three layers or more", 1, after_forward(deep_stack)),
    ],
    compare="network_gradients",
    hints=(
        "Follow the diagram above from right to left, and note for each arrow which of your functions undoes "
        "it and which item of `values` that needs. Then make it a loop from the last layer down to layer 0.",
        "At each layer, call `dense_backward` with the layer's input, its W and the present G. Keep dW and db, and "
        "let dX be the new G. Unless this is layer 0, that input came out of a ReLU, so go back through it too.",
        "You meet the layers last first, so turn your list round before returning it. The G that you are "
        "left with is the gradient for the network's input.",
    ),
)


def relay(layers: Layers, values: list[Array], G: Array, gated: range) -> Any:
    """The backward pass, as though the values at the positions in `gated` had come out of a ReLU."""
    if len(layers) in gated:
        G = np.where(values[len(layers)] > 0, G, 0)
    if not layers:
        return G, []
    dX, earlier = relay(layers[:-1], values, np.inner(G, layers[-1][0]), gated)
    return dX, [*earlier, (np.einsum("ij,iu->ju", values[len(layers) - 1], G), sum(G))]


# fmt: off
backward.slip("listed the gradients last layer first", "gradients[::-1]", "gradients",
    "The gradients are right, but in the order in which you found them. gradients[0] belongs to layers[0].")
backward.slip("skipped the ReLUs", "i > 0", "False",
    "You hand each layer's dX straight to the layer before. On the way forward, something stood between them.")
backward.slip("went back through a ReLU after the last layer",
    "gradients = []", "gradients, G = [], relu_backward(values[-1], G)",
    "You block G wherever the network's output is negative. The last layer had no ReLU on the way forward, "
    "so it has none on the way back.")
backward.slip("went back through a ReLU before the first layer", "i > 0", "i >= 0",
    "Your layers' gradients are right, but dX is zero wherever X is negative. The network's input did not "
    "come out of a ReLU.")
backward.slip("returned only the layers' gradients", "G, gradients", "gradients",
    "The gradient for the network's input is missing. The encoder will need the decoder's, to carry on the relay.")
backward.slip("took each layer's output for its input",
    "dense_backward(values[i], layers[i][0], G)", "dense_backward(values[i + 1], layers[i][0], G)",
    "Your dW is built from the layer's output. A weight multiplies what goes into its layer: which item of "
    "`values` is that?")
backward.slip("stopped before the first layer", "range(len(layers))", "range(1, len(layers))",
    "You are one layer short: the relay never reaches layers[0]. A range stops before its end, also when it "
    "counts down.")
backward.slip("returned the gradient for the first layer's output", "G, gradients[::-1]", "G_first, gradients[::-1]",
    "G, dW, db =", "G_first = G\nG, dW, db =",
    "Your layers' gradients are right, but dX is the gradient for the first layer's output. It has one more "
    "step to go, back to the input.")
backward.slip("returned the result of reverse", "gradients[::-1]", "gradients.reverse()",
    "dX is right, but your gradients are None. A list's `.reverse()` works in place and returns nothing.")
backward.slip("swapped the arguments of relu_backward", "values[i], G", "G, values[i]",
    "At a ReLU you let the gradient open the gate, and pass the layer's output through it. Which does "
    "`relu_backward` take first?")
# fmt: on


@backward.also_right
def _(layers: Layers, values: list[Array], G: Array) -> Any:
    dX, gradients = relay(layers, values, G, range(1, len(layers)))
    return [dX.tolist(), ([dW, db[:, None]] for dW, db in gradients)]


@backward.also_right
def _(layers: Layers, values: list[Array], G: Array) -> Any:
    of = partial(slopes, lambda: np.sum(G * outputs(layers, values[0], lambda A: A.clip(0))[-1]))
    return of(values[0]), [(of(W), of(b)) for W, b in layers]


def clouds(rng: Rng, size: int, rows: int = 0, k: int = 0) -> Args:
    shape = rows or 2 + size, k or 3 + 2 * size
    return numbers(rng, size, *shape), mixed(rng, size, *shape)


def noisy_clouds(rng: Rng, size: int, rows: int = 0) -> Args:
    mu, log_var = clouds(rng, size, rows)
    return mu, log_var, numbers(rng, size, *mu.shape)


reparameterise = Exercise(
    "reparameterise",
    [Group("several rows", 1.5, noisy_clouds), Group("a single row", 0.5, partial(noisy_clouds, rows=1))],
    hints=(
        "The formula needs σ, and you are given the logarithm of σ². Get from one to the other on paper: in "
        "the docstring's example, ln 9 must become 3.",
        "Undo the logarithm to get the variance, and take its root. Stretch the noise by that, entry by "
        "entry, and only then shift it by the mean.",
    ),
)
# fmt: off
reparameterise.slip("stretched the noise by the variance", "log_var / 2", "log_var",
    "You stretch the noise by σ², which gives the codes a variance of σ⁴. How do you get from a variance to "
    "a standard deviation?")
reparameterise.slip("took log_var for σ", "np.exp(log_var / 2)", "log_var",
    "`log_var` is ln σ², which can even be negative. Undo the logarithm, and the square.")
reparameterise.slip("halved outside the exponential", "np.exp(log_var / 2)", "np.exp(log_var) / 2",
    "You halve the variance, where you need its root. Halving takes a root only while you still have a logarithm.")
reparameterise.slip("stretched the mean too", "mu + np.exp(log_var / 2) * noise", "(mu + noise) * np.exp(log_var / 2)",
    "You shift first and stretch afterwards, which moves the cloud's centre. With no noise, the code should be μ.")
reparameterise.slip("took the root of the logarithm", "log_var / 2", "np.sqrt(log_var)",
    "You take the root of `log_var`, which can be negative. It is the variance whose root you need, so undo "
    "the logarithm first.")
# fmt: on


@reparameterise.also_right
def _(mu: Array, log_var: Array, noise: Array) -> Any:
    noise *= np.sqrt(np.e**log_var)
    return (noise + mu).tolist()


kl = Exercise(
    "kl_to_standard_normal",
    [
        Group("several rows and dimensions", 2, clouds),
        Group("one row or one dimension", 1, lambda rng, size: clouds(rng, size, size % 2, 1 - size % 2)),
    ],
    hints=(
        "Match the formula's four terms to what you are given. One of them is `log_var` just as it comes, "
        "and another needs its logarithm undone.",
        "Work out the bracket for every entry, which gives N by k numbers. Add them along each row, and "
        "halve. A row with all its means and log variances 0 is the prior itself, and should cost exactly 0.",
    ),
)
# fmt: off
kl.slip("averaged over the dimensions", "np.sum", "np.mean",
    "You average over the code's dimensions. Each one is charged for separately, so their costs add: "
    "averaging would quietly divide β by k.")
kl.slip("used σ for σ²", "np.exp(log_var)", "np.exp(log_var / 2)",
    "Your second term is σ, and the formula has σ². What is `log_var` the logarithm of?")
kl.slip("took log_var for ln σ", "np.exp(log_var) - 1 - log_var", "np.exp(2 * log_var) - 1 - 2 * log_var",
    "You treat `log_var` as ln σ, as some libraries do. Here it is ln σ², so the squaring has been done.")
kl.slip("squared the logarithm", "- log_var", "- log_var**2",
    "ln σ² is the logarithm of the square, not the square of a logarithm, and `log_var` already is just that.")
kl.slip("reversed the sign", "np.sum", "-np.sum",
    "This is the term as it stands in the ELBO, with its minus sign. A divergence itself is never negative.")
kl.slip("subtracted 1 only once",
    "np.sum(mu**2 + np.exp(log_var) - 1 - log_var, axis=1) / 2",
    "np.sum(mu**2 + np.exp(log_var) - log_var, axis=1) / 2 - 0.5",
    "Try the prior itself, with μ = 0 and σ = 1 in every dimension: it should cost nothing. "
    "Is the −1 inside your sum?")
kl.slip("summed over the rows too", ", axis=1", "",
    "You return one total. Each row is one image's cloud, and has its own cost.")
kl.slip("averaged over the rows",
    "np.sum(mu**2 + np.exp(log_var) - 1 - log_var, axis=1)",
    "np.sum(mu**2 + np.exp(log_var) - 1 - log_var, axis=1).mean()",
    "The loss will take the mean later. Here, return each row's own cost.")
kl.slip("dropped the ½", " / 2", "",
    "Every cost is twice too large. Look at what stands in front of the sum.")
kl.slip("squared the variance", "np.exp(log_var)", "np.exp(log_var) ** 2",
    "Your second term is σ⁴. Undoing the logarithm already gives σ².")
kl.slip("took log_var for the variance", "np.exp(log_var) - 1 - log_var", "log_var - 1 - np.log(log_var)",
    "You take the logarithm of `log_var`, which can be negative. It already is ln σ²: it is σ² that you must "
    "work out.")
# fmt: on


@kl.also_right
def _(mu: Array, log_var: Array) -> Any:
    return -0.5 * (log_var - np.expm1(log_var) - np.square(mu)).sum(-1, keepdims=True)


@kl.also_right
def _(mu: Array, log_var: Array) -> Any:
    covariances = [np.diag(np.exp(row)) for row in log_var]
    return [(m @ m + np.trace(S) - len(m) - np.log(np.linalg.det(S))) / 2 for m, S in zip(mu, covariances)]


def kl_weight(rng: Rng) -> float:
    """Never 1, nor equal to a number of rows."""
    return float(rng.choice([0.5, 1.5, 2.5]))


def handed_back(rng: Rng, size: int, weighted: bool = True) -> Args:
    mu, log_var, noise = noisy_clouds(rng, size)
    return mu, log_var, noise, numbers(rng, size, *mu.shape), kl_weight(rng) * weighted


code_backward = Exercise(
    "code_backward",
    [Group("both routes", 2, handed_back), Group("β = 0", 1, partial(handed_back, weighted=False))],
    compare="cloud_gradients",
    hints=(
        "On paper, treat μ, ℓ and ε as single numbers. Differentiate z with respect to μ, and to ℓ. Then do "
        "the same for the entry's share of the KL term. That makes four slopes.",
        "Put them into the two formulas above, where every product is entry by entry. The chain rule brings the ½ in "
        "z's exponent down in front. Only the KL route is multiplied by β and divided by N, the number of rows.",
        "Test one route at a time on the docstring's example. With β = 0, d_mu should be G, and d_log_var "
        "[[1], [-3]]. With a G of zeros they should be [[2], [4]] and [[0], [3]].",
    ),
)
# fmt: off
code_backward.slip("left 1/N out of the KL route", " / len(mu)", "",
    "The KL route is N times too strong. G came with its 1/N, but the KL term joins here, and it too is a mean "
    "over the rows.")
code_backward.slip("divided G by N again", "weight =", "G = G / len(mu)\nweight =",
    "The route through z is N times too weak. G already holds its 1/N.")
code_backward.slip("forgot the KL route", "beta / len(mu)", "0",
    "You follow only the route through z, so nothing would pull the clouds towards the prior.")
code_backward.slip("ignored β", "beta", "1",
    "Your KL route is the same whatever β is. A term's weight also weights its slope.")
code_backward.slip("dropped the ½ from the slope of σ", "noise / 2", "noise",
    "In d_log_var, the route through z is twice too strong. σ has half of ℓ in its exponent: what does the chain "
    "rule do with that half?")
code_backward.slip("left the noise out of the slope", " * noise", "",
    "Your d_log_var does not depend on the noise. If ε happened to be 0, would widening the cloud move z at all?")
code_backward.slip("used the variance in the slope of z", "log_var / 2", "log_var",
    "In d_log_var, the route through z has σ² where it needs σ. By what was the noise stretched?")
code_backward.slip("divided the KL route by every entry", "len(mu)", "mu.size",
    "The KL route is k times too weak. N is the number of rows, not of entries.")
code_backward.slip("put the 1 inside the exponential", "np.exp(log_var) - 1", "np.exp(log_var - 1)",
    "In d_log_var, your KL route is not 0 at ℓ = 0, where the cost is lowest. Does the −1 belong in the exponent?")
# fmt: on


@code_backward.also_right
def _(mu: Array, log_var: Array, noise: Array, G: Array, beta: float) -> Any:
    sigma = np.sqrt(np.exp(log_var))
    d_sigma = G * noise + beta * (sigma - 1 / sigma) / len(G)
    return np.array([G + beta * mu / len(G), d_sigma * sigma / 2], dtype=np.float32)


@code_backward.also_right
def _(mu: Array, log_var: Array, noise: Array, G: Array, beta: float) -> Any:
    def loss() -> Any:
        return (
            np.sum(G * reparameterise.reference(mu, log_var, noise)) + beta * kl.reference(mu, log_var).mean()
        )

    return [slopes(loss, mu), slopes(loss, log_var)]


def small_vae(rng: Rng, size: int, hidden: bool, weighted: bool = True) -> Args:
    rows, d, k = 2 + size, 3 + size // 2, 1 + (size + 1) // 2
    X, noise = np.abs(numbers(rng, size, rows, d)) / 2, numbers(rng, size, rows, k) / 2
    while True:
        encoder = network(rng, size, [d, *[3] * hidden, 2 * k], X, scale=0.5)
        cloud = outputs(encoder, X, lambda A: A.clip(0))[-1]
        if np.abs(cloud).max() < 3:
            break
    codes = cloud[:, :k] + np.exp(cloud[:, k:] / 2) * noise
    decoder = network(rng, size, [k, *[2] * hidden, d], codes, scale=0.5)
    return encoder, decoder, X, noise, kl_weight(rng) * weighted


vae_gradients = Exercise(
    "vae_gradients",
    [
        Group("one layer on each side", 1.5, partial(small_vae, hidden=False)),
        Group("hidden layers", 1.5, partial(small_vae, hidden=True)),
        Group("β = 0", 1, partial(small_vae, hidden=False, weighted=False)),
    ],
    compare="loss_and_layers",
    hints=(
        "Copy the plan of `autoencoder_gradients`, and write the forward half first. Run the encoder, cut its output "
        "into μ and ℓ, draw the codes, and run the decoder. Get the docstring's loss of 2 before you go on.",
        "Now retrace those steps. `reconstruction_loss` gives the first G. Take it back through the decoder, "
        "and then through the draw with `code_backward`. Join those two gradients side by side, μ's first, "
        "and take them back through the encoder.",
        "Cut the encoder's output by columns, not rows. Each call of `backward` needs the whole list from "
        "its own network's forward pass. The KL term comes row by row, and the loss needs its mean.",
    ),
)


# fmt: off
vae_gradients.slip("left the KL term out of the loss", " + beta * kl_to_standard_normal(mu, log_var).mean()", "",
    "Your gradients are right, but the loss is the reconstruction error alone. It must be the very function "
    "whose slopes you return, or the numerical check will fail.")
vae_gradients.slip("summed the KL term over the rows", ".mean()", ".sum()",
    "Your loss adds up the rows' KL divergences, while the reconstruction error is that of an average row. "
    "The balance between them should not depend on the size of the minibatch.")
vae_gradients.slip("left β out of the loss", "beta * ", "",
    "Your gradients use β, but your loss gives the KL term a weight of 1.")
vae_gradients.slip("returned the decoder's gradients first", "of_encoder, of_decoder", "of_decoder, of_encoder",
    "The backward pass reaches the decoder first, but the docstring has the encoder's gradients before the "
    "decoder's.")
vae_gradients.slip("decoded the mean", "reparameterise(mu, log_var, noise)", "mu",
    "Your decoder is given μ itself, so the width of a cloud never costs any error. In training it must get "
    "a code drawn from the cloud.")
vae_gradients.slip("swapped mu and log_var", "mu, log_var =", "log_var, mu =",
    "code_backward(mu, log_var, noise, G, beta)", "code_backward(mu, log_var, noise, G, beta)[::-1]",
    "You read the encoder's first k columns as log_var. That would learn just as well, but here mu comes first.")
vae_gradients.slip("left the KL term as one value a row", ".mean()", "",
    "Your gradients are right, but your loss has an entry for each row. The KL term comes row by row, and the "
    "loss takes its mean.")
vae_gradients.slip("swapped the images and their reconstructions", "X, decoded[-1]", "decoded[-1], X",
    "Your loss is right, but the decoder's gradients point the wrong way. Which does `reconstruction_loss` "
    "take first?")
vae_gradients.slip("let the draw overwrite the means", "decoded =", "mu += np.exp(log_var / 2) * noise\ndecoded =",
    "reparameterise(mu, log_var, noise)", "mu",
    "Your KL term is computed from the drawn codes, where it needs μ. Does your `reparameterise` write into "
    "`mu`, with `+=`?")
vae_gradients.slip("split the encoder's output by rows",
    "np.hsplit(encoded[-1], 2)", "np.split(encoded[-1], [noise.shape[1]])",
    "Somewhere two shapes do not fit: print them step by step. μ and ℓ are the two halves of the encoder's "
    "columns, each (N, k). `code_backward` needs the gradient that comes back out of the decoder, also (N, "
    "k). The encoder then needs one of (N, 2k).")
# fmt: on


@vae_gradients.also_right
def _(encoder: Layers, decoder: Layers, X: Array, noise: Array, beta: float) -> Any:
    def loss() -> Any:
        cloud = forward.reference(encoder, X)[-1]
        mu, sigma = cloud[:, : noise.shape[1]], np.exp(cloud[:, noise.shape[1] :]) ** 0.5
        X_hat = forward.reference(decoder, mu + sigma * noise)[-1]
        return (np.sum((X - X_hat) ** 2) + beta * np.sum((mu**2 + sigma**2 - 1) / 2 - np.log(sigma))) / len(X)

    return [loss(), *([[slopes(loss, W), slopes(loss, b)] for W, b in side] for side in (encoder, decoder))]
