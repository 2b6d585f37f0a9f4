"""Week 2's cases, known mistakes and other right forms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import expit

from grader.authoring import Args, Array, Exercise, Group, Rng

Draw = Callable[[Rng, int], Args]


def table(rng: Rng, size: int) -> tuple[Array, Array]:
    """theta and a tall, off-centre X, in halves and quarters so that every score is exact."""
    rows, columns = 3 + 4 * size, 2 + size
    theta = rng.choice([-1.5, -1, -0.5, 0.5, 1.5, 2], columns)
    return theta, rng.integers(-4, 7, (rows, columns)) / (2 if size else 1)


def labels(rng: Rng, rows: int) -> Array:
    """Both classes, in unequal numbers."""
    return rng.permutation(np.arange(rows) < max(1, rows // 3)).astype(int) ^ int(rng.integers(2))


def until(draw: Draw, telling: Callable[..., Any]) -> Draw:
    """Draw again until the case is one that tells explanations apart."""

    def redraw(rng: Rng, size: int) -> Args:
        while not telling(*(args := draw(rng, size))):
            pass
        return args

    return redraw


def weak_on_both_sides(theta: Array, X: Array) -> bool:
    scores = X @ theta
    return bool(scores.all() and np.any((scores > 0) & (scores <= 0.5)) and np.any(scores == -0.5))


def on_the_boundary(theta: Array, X: Array) -> bool:
    return set(np.sign(X @ theta)) == {-1, 0, 1}


predict = Exercise(
    "predict",
    [
        Group("scores on both sides", 1.5, until(table, weak_on_both_sides)),
        Group("a score of exactly zero", 0.5, until(table, on_the_boundary)),
    ],
    hints=(
        "A row's score is its dot product with θ. One matrix product gives all N scores, as it gave last "
        "week's predictions.",
        "Compare the whole array of scores with zero, which gives a True or False for each row with no `if`. "
        "Those count as 1 and 0. The docstring's scores are 1, 0 and -2: mind the middle one.",
    ),
)
# fmt: off
predict.slip("returned the scores", "(X @ theta > 0).astype(int)", "X @ theta",
    "These are the scores. A classifier has to commit: which side of the boundary is each one on?")
predict.slip("cut the scores at one half", "> 0", "> 0.5",
    "You cut at 0.5, which is the right place for a probability. A score can be any number, and the "
    "evidence balances somewhere else.")
predict.slip("called a score of zero positive", "> 0", ">= 0",
    "Only points exactly on the boundary go wrong. That is a matter of convention: see the docstring for ours.")
predict.slip("returned signs", "(X @ theta > 0)", "np.sign(X @ theta)",
    "Your negative class is -1. Here the labels are 0 and 1.")
predict.slip("judged each feature alone", "@", "*",
    "You have a verdict for every entry of X, because `*` multiplies entry by entry. A row's evidence must "
    "be added up into one score before you judge it.")
predict.slip("put a whole array in an if", "(X @ theta > 0).astype(int)", "1 if X @ theta > 0 else 0",
    "An `if` wants one truth value, and you may be giving it one for every row. A comparison on an array "
    "already answers for all the rows at once. If you have no `if`, check the shapes in your product.")
# fmt: on


@predict.also_right
def _(theta: Array, X: Array) -> Any:
    return [sum(a * b for a, b in zip(row, theta)) > 0 for row in X]


@predict.also_right
def _(theta: Array, X: Array) -> Any:
    return np.heaviside(X @ theta[:, None], 0)


def bag(rng: Rng, size: int) -> Array:
    return (rng.random((5 + 4 * size, 3 + size)) < 0.45).astype(float)


def mail(rng: Rng, size: int) -> Args:
    X = bag(rng, size)
    return X, labels(rng, len(X))


def lopsided_words(rng: Rng, size: int) -> Args:
    X, y = mail(rng, size)
    never, always = rng.permutation(X.shape[1])[:2]
    X[y == 1, never], X[y == 0, always] = 0, 1
    return X, y


fit_naive_bayes = Exercise(
    "fit_naive_bayes",
    [Group("ordinary words", 2, mail), Group("a word that a class never or always has", 1, lopsided_words)],
    hints=(
        "Take one class at a time. In the docstring's example, cover the ham row: how many e-mails are left, "
        "and how many of them have each word? Get from those counts to 4/5, 2/5 and 1/5.",
        "Pick out the class's rows, and add them down the columns to get d counts. Smooth these as in the "
        "formula, using that class's number of rows. Stack ham's rates above spam's.",
        "The prior needs only y: the mean of zeros and ones is the share of ones. Return it first, and do "
        "not smooth it.",
    ),
)


def tallies(X: Array, y: Array) -> tuple[Array, Array]:
    """Each word's count in each class, and a column of the classes' sizes."""
    return np.eye(2)[y].T @ X, np.bincount(y)[:, None]


# fmt: off
fit_naive_bayes.slip("left out the smoothing",
    "(X[y == c].sum(axis=0) + 1) / (np.sum(y == c) + 2)", "(X[y == c].sum(axis=0)) / np.sum(y == c)",
    "These are the raw rates, so a word that a class never showed gets 0, and can veto all other evidence. "
    "Where are the two imaginary e-mails?")
fit_naive_bayes.slip("added only one imaginary e-mail", "+ 2", "+ 1",
    "A word that is in every e-mail of a class gets a rate of exactly 1, so its absence would be "
    "impossible. How many imaginary e-mails join each class?")
fit_naive_bayes.slip("divided by all the e-mails", "np.sum(y == c)", "len(y)",
    "You divide by the size of the whole collection, so every word looks rare in the smaller class. A rate "
    "*given* a class is a share of which e-mails?")
fit_naive_bayes.slip("divided by the number of words", "(np.sum(y == c) + 2)", "(X[y == c].sum() + X.shape[1])",
    "You divide by a class's total of words, as the multinomial kind of naive Bayes does. Our features are "
    "yes or no, and a rate is a share of that class's e-mails.")
fit_naive_bayes.slip("put spam in row 0", "(0, 1)", "(1, 0)",
    "Your two rows of rates are swapped. A row's number is its class's label.")
fit_naive_bayes.slip("smoothed the prior", "y.mean()", "(y.sum() + 1) / (len(y) + 2)",
    "The rates are right. You smooth the prior too, as some books do, but here it is the plain share.")
fit_naive_bayes.slip("returned both priors", "y.mean()", "np.bincount(y) / len(y)",
    "The rates are right. The prior is a single number, that of class 1: the other follows from it.")
fit_naive_bayes.slip("summed a class's words to get its size", "np.sum(y == c)", "X[y == c].sum()",
    "You take the sum of a class's rows for its size, but that counts its words. A rate is a share of that "
    "class's e-mails.")
fit_naive_bayes.slip("pooled all the words", "sum(axis=0)", "sum()",
    "You have one number for each class, because you add up all its words together. Each word needs a "
    "count of its own: look at the `axis` argument.")
# fmt: on


@fit_naive_bayes.also_right
def _(X: Array, y: Array) -> Any:
    return [sum(y) / len(y), [[np.mean([*word[y == c], 0, 1]) for word in X.T] for c in range(2)]]


@fit_naive_bayes.also_right
def _(X: Array, y: Array) -> Any:
    counts, sizes = tallies(X, y)
    return sizes[1] / len(y), np.matrix((counts + 1) / (sizes + 2))


def fitted_model(rng: Rng, size: int) -> Args:
    X = bag(rng, size)[: 2 + 3 * size]
    X[0, :2] = 1, 0
    rates = np.array([rng.permutation(9)[:2] + 1 for _ in X.T]).T / 10
    return X, float(rng.choice([0.1, 0.2, 0.3, 0.6, 0.8])), rates


def wordless(rng: Rng, size: int) -> Args:
    X, prior, rates = fitted_model(rng, size)
    X[-1] = 0
    return X, prior, rates


log_odds = Exercise(
    "log_odds",
    [Group("e-mails with some words", 2, fitted_model), Group("an e-mail with none", 1, wordless)],
    hints=(
        "The formula has three parts: the prior, the words that are present, and those that are absent. Only "
        "the choice of words depends on the e-mail, so work out the logs first.",
        "Make two arrays of d numbers: what each word adds if present, and what it adds if absent. For each "
        "e-mail, start from the log of the prior odds and add, for every word, the one that applies.",
        "To do without loops: a dot product with a row of zeros and ones adds up just the entries at its "
        "ones. What row would have its ones at the absent words?",
    ),
)
# fmt: off
log_odds.slip("ignored the absent words", " + (1 - X) @ np.log((1 - spam) / (1 - ham))", "",
    'You weigh only the words that are there. If most spam says "free", then an e-mail that does not say it '
    "has told you something too.")
log_odds.slip("left out the prior", "np.log(prior / (1 - prior)) + ", "",
    "You weigh the words as though spam and ham were equally common. What were the odds before you read any?")
log_odds.slip("took the prior for the prior odds", "prior / (1 - prior)", "prior",
    "You start from the log of the prior, which is a probability. Odds compare it with that of the other class.")
log_odds.slip("swapped the classes' rates", "ham, spam =", "spam, ham =",
    "Your words vote the wrong way: one that is common in spam lowers the score. Which class is in row 0?")
log_odds.slip("returned the odds", "np.log(prior / (1 - prior)) + evidence", "prior / (1 - prior) * np.exp(evidence)",
    "These are the odds, which balance at 1. We want a score that balances at 0.")
log_odds.slip("counted every word as absent too", "(1 - X)", "np.ones(X.shape)",
    "Your second sum runs over all the words. Each word is either present or absent in an e-mail, so it "
    "belongs in just one of the two sums.")
log_odds.slip("left the prior odds unlogged", "np.log(prior / (1 - prior))", "prior / (1 - prior)",
    "The words' part is right, but you add the prior odds as they are. Every factor of the product has to "
    "become a logarithm, the first too.")
log_odds.slip("carried the evidence over to the next e-mail", "+ evidence", "+ np.cumsum(evidence)",
    "The first e-mail is right, but its evidence is carried over to the next. Each e-mail starts afresh "
    "from the prior.")
# fmt: on


@log_odds.also_right
def _(X: Array, prior: float, rates: Array) -> Any:
    joint = [np.where(row, rates, 1 - rates).prod(axis=1) * [1 - prior, prior] for row in X]
    return [math.log(spam / ham) for ham, spam in joint]


@log_odds.also_right
def _(X: Array, prior: float, rates: Array) -> Any:
    absent = np.diff(np.log1p(-rates), axis=0).T
    return X @ (np.diff(np.log(rates), axis=0).T - absent) + absent.sum() - np.log(1 / prior - 1)


def moderate(rng: Rng, size: int) -> Args:
    return (rng.permutation(np.append(rng.uniform(-6, 6, 1 + 3 * size).round(min(size, 2)), [-1, 2])) + 0.0,)


def extreme(rng: Rng, size: int) -> Args:
    far = rng.integers(8, 11, 2) * [-100, 100]
    return (rng.permutation(np.append(moderate(rng, size)[0][: 1 + 2 * size], far)),)


sigmoid = Exercise(
    "sigmoid",
    [Group("moderate values", 1, moderate), Group("values far from zero", 1, extreme)],
    hints=(
        "Follow the formula above the exercise just as it is written. `np.exp` works on a whole array, so "
        "you need no loop and no `if`.",
        "Build the denominator first, then divide. Try 0, 1000 and -1000, which should give 0.5, 1 and 0. An "
        "overflow warning is harmless, but a NaN means that you divided infinity by infinity.",
    ),
)
# fmt: off
sigmoid.slip("mirrored the sigmoid", "-t", "t",
    "Your curve falls as t grows. A large positive score should mean a probability near 1: what must "
    "the exponential then be near?")
sigmoid.slip("divided infinity by infinity", "np.exp(-np.logaddexp(0, -t))", "np.exp(t) / (1 + np.exp(t))",
    "Your formula is right on paper. But for a large t its top and bottom both overflow, and ∞/∞ is NaN. "
    "Is there a form with only one exponential?")
sigmoid.slip("left out the brackets", "np.exp(-np.logaddexp(0, -t))", "1 / 1 + np.exp(-t)",
    "Your values are all above 1. Division comes before addition: what exactly are you dividing by?")


@sigmoid.mistake(
    "wrote it for one number",
    "t is a whole array of floats. The `math` module takes one number at a time, and `^` is not a power in "
    "Python: are you using either? NumPy's functions work on every entry.",
)
def _(t: Any) -> Any:
    return 1 / (1 + math.exp(-t))


sigmoid.slip("branched on a whole array",
    "np.exp(-np.logaddexp(0, -t))", "1 / (1 + np.exp(-t)) if t > 0 else np.exp(t) / (1 + np.exp(t))",
    "An `if` wants one truth value, and t holds many numbers. Choose entry by entry, or find a formula that "
    "needs no choice.")
# fmt: on


@sigmoid.mistake(
    "overflowed in math.exp",
    "Python's own exponential raises an error when its result is too large. NumPy's gives infinity and "
    "carries on, which is harmless here.",
)
def _(t: Array) -> Any:
    return [1 / (1 + math.exp(-value)) for value in t]


@sigmoid.also_right
def _(t: Array) -> Any:
    return 1 / (1 + np.exp(-t))


@sigmoid.also_right
def _(t: Array) -> Any:
    return (1 + np.tanh(t.astype(np.float32) / 2)) / 2


@sigmoid.also_right
def _(t: Array) -> Any:
    return [1 / (1 + math.exp(-v)) if v > 0 else math.exp(v) / (1 + math.exp(v)) for v in np.clip(t, -50, 50)]


def labelled(rng: Rng, size: int) -> Args:
    """Scores mild enough for the formula as it is printed."""
    theta, X = until(table, lambda theta, X: 1 < np.abs(X @ theta).max() < 7)(rng, size)
    return theta, X, labels(rng, len(X))


def penalty(rng: Rng) -> float:
    return float(rng.choice([0.1, 0.2, 0.3, 0.7]))


def unpenalised(rng: Rng, size: int) -> Args:
    return *labelled(rng, size), 0.0


def penalised(rng: Rng, size: int) -> Args:
    return *labelled(rng, size), penalty(rng)


def confident(rng: Rng, size: int) -> Args:
    """One huge score that is right, and one that is wrong."""
    theta, X, y = until(labelled, lambda theta, X, y: np.all(X[:2] @ theta >= 1))(rng, size)
    X[:2] *= 800
    y[:2] = 1, 0
    return (theta, X, y, 0.0) if rng.random() < 0.5 else (-theta, X, 1 - y, 0.0)


logistic_loss = Exercise(
    "logistic_loss",
    [
        Group("λ = 0", 1, unpenalised),
        Group("with a penalty", 1, penalised),
        Group("huge scores", 1, confident),
    ],
    hints=(
        "Begin with the N scores, and do not call `sigmoid`. The two identities above the exercise turn a "
        "score straight into a cost: the first for a spam, the second for a ham.",
        "Write each identity with `np.logaddexp`. For every row keep the cost that belongs to its label, and "
        "average over the rows. Then add the penalty, once.",
        "At θ = 0 every e-mail costs log 2, about 0.693, whatever its label. If you get a negative loss, "
        "note that the identities already include the minus sign.",
    ),
)
# fmt: off
logistic_loss.slip("summed the loss", "surprise.mean()", "surprise.sum()",
    "Your loss grows with the number of rows, so the same λ would mean less on more data. Ours is a mean.")
logistic_loss.slip("returned the log-likelihood", "surprise.mean()", "-surprise.mean()",
    "The log of a probability is negative, and a loss should be positive and fall as the fit improves. "
    "Follow the minus sign: is it missing, or applied twice?")
logistic_loss.slip("swapped the two classes' terms", "X @ theta", "-X @ theta",
    "You charge each e-mail for the label that it does not have. Should a spam with a large positive score "
    "cost a lot, or almost nothing?")
logistic_loss.slip("left the penalty out of the loss", " + lam * np.sum(theta**2)", "",
    "The likelihood part is right, but your result is the same whatever λ is.")
logistic_loss.slip("averaged the penalty over the rows", "np.sum(theta**2)", "np.sum(theta**2) / len(y)",
    "Your penalty is N times too weak. It is a charge on θ, paid once, and stands outside the mean.")
logistic_loss.slip("left the norm unsquared", "np.sum(theta**2)", "np.linalg.norm(theta)",
    "Your penalty uses the length of θ. The formula has its square: the sum of the squared coefficients.")
logistic_loss.slip("took the log of a saturated sigmoid",
    "np.logaddexp(0, -scores)", "-np.log(1 / (1 + np.exp(-scores)))",
    "np.logaddexp(0, scores)", "-np.log(1 - 1 / (1 + np.exp(-scores)))",
    "Right on paper, but for a huge score p rounds to exactly 0 or 1, and you take the log of zero. "
    "Work from the scores, with the two identities above the exercise. If you already do, your exponential "
    "overflows: the text names a function that avoids that.")
logistic_loss.slip("overflowed before taking the log",
    "surprise.mean()", "np.log(1 + np.exp((1 - 2 * y) * scores)).mean()",
    "For a huge score your exponential overflows, or your probability rounds to 0, before the log can bring "
    "it back. The text names a function that takes both steps at once.")
logistic_loss.slip("clipped the probabilities", "surprise.mean()", "np.minimum(surprise, -np.log(1e-15)).mean()",
    "Keeping p away from 0 and 1 avoids the infinity, but caps the price of a confident mistake, which "
    "should keep growing with the score. Work from the scores themselves.")
logistic_loss.slip("gave logaddexp a 1", "(0, -scores)", "(1, -scores)",
    "(0, scores)", "(1, scores)",
    "`np.logaddexp` raises e to both of its arguments, so your 1 has become e. Which power of e is 1?")
logistic_loss.slip("squashed the scores twice", "X @ theta", "sigmoid(X @ theta)",
    "You put probabilities into the two identities, but those already contain the sigmoid. Their t is the raw score.")
# fmt: on


@logistic_loss.also_right
def _(theta: Array, X: Array, y: Array, lam: float) -> Any:
    costs = [max(t, 0) - label * t + math.log1p(math.exp(-abs(t))) for t, label in zip(X @ theta, y)]
    return sum(costs) / len(y) + lam * np.linalg.norm(theta) ** 2


@logistic_loss.also_right
def _(theta: Array, X: Array, y: Array, lam: float) -> Any:
    from scipy.special import log_expit

    return lam * theta @ theta - log_expit(np.where(y, 1, -1) * (X @ theta)).mean(keepdims=True)


logistic_gradient = Exercise(
    "logistic_gradient",
    [Group("λ = 0", 2, unpenalised), Group("with a penalty", 1, penalised)],
    hints=(
        "Read the formula from the inside out, and note each shape: N scores, N probabilities, N errors, and "
        "at the end d slopes.",
        "Put the scores through your `sigmoid`, and subtract the labels. A product with the transpose of X "
        "turns those N errors into d totals. Divide by N, and only then add the penalty's slope.",
        "The docstring's example has errors of -0.5, 0.5 and 0.5. Try it with λ = 0 first, where both "
        "entries should be 7/6.",
    ),
)
# fmt: off
logistic_gradient.slip("summed the gradient", " / len(y)", "",
    "The data's part is N times too large. The loss is a mean over the rows, so its gradient is one too.")
logistic_gradient.slip("reversed the errors", "sigmoid(X @ theta) - y", "y - sigmoid(X @ theta)",
    "The data's part points downhill, and a gradient points uphill. If p is too high, does raising the "
    "score raise the loss or lower it?")
logistic_gradient.slip("compared scores with labels", "sigmoid(X @ theta)", "X @ theta",
    "You subtract the labels from the raw scores, as in least squares. What must a score become before it "
    "can be compared with a 0 or a 1?")
logistic_gradient.slip("kept the sigmoid's derivative", "(sigmoid(X @ theta) - y)", "((p - y) * p * (1 - p))",
    "return", "p = sigmoid(X @ theta)\nreturn",
    "You have an extra factor of p(1 - p). The sigmoid's slope does appear in the chain rule, but the "
    "slope of the log cancels it exactly: see the appendix.")
logistic_gradient.slip("dropped the penalty's 2", "2 * lam", "lam",
    "The penalty's part is half what it should be. What is the slope of a square?")
logistic_gradient.slip("divided the penalty by N", "lam * theta", "lam * theta / len(y)",
    "The penalty's part is N times too weak. Only the data's part is averaged over the rows.")
logistic_gradient.slip("added the penalty for every row", "2 * lam", "2 * len(y) * lam",
    "The penalty's part is N times too strong. It is paid once, and not once for each e-mail.")
logistic_gradient.slip("left the penalty out of the gradient", " + 2 * lam * theta", "",
    "The data's part is right. The loss has a second term, which has a slope of its own.")
logistic_gradient.slip("compared predicted labels with labels", "sigmoid(X @ theta)", "(X @ theta > 0)",
    "You use the predicted label, 0 or 1, for p. Then an e-mail that is only just right does not pull at "
    "all. The gradient needs the probability.")
logistic_gradient.slip("took the number of columns for N", "len(y)", "len(theta)",
    "You divide by the number of coefficients. N is what the loss is averaged over: the rows.")
logistic_gradient.slip("averaged over the coefficients",
    "X.T @ (sigmoid(X @ theta) - y) / len(y)", "np.mean(X.T @ (sigmoid(X @ theta) - y))",
    "Your mean runs over the coefficients, so they all get the same pull. The product with Xᵀ has already "
    "added up the rows, and only the division is left to do.")
# fmt: on


@logistic_gradient.also_right
def _(theta: Array, X: Array, y: Array, lam: float) -> Any:
    pulls = [row * (1 / (1 + math.exp(-row @ theta)) - label) + 2 * lam * theta for row, label in zip(X, y)]
    return np.mean(pulls, axis=0).tolist()


@logistic_gradient.also_right
def _(theta: Array, X: Array, y: Array, lam: float) -> Any:
    from scipy.optimize import approx_fprime

    return approx_fprime(theta, logistic_loss.reference, 1e-8, X, y, lam)[:, None]


def descend(slope: Callable[[Array], Array], X: Array, lr: float, steps: int) -> Array:
    theta = np.zeros(X.shape[1])
    for _step in range(steps):
        theta = theta - lr * slope(theta)
    return theta


def training(rng: Rng, size: int) -> Args:
    """Steps short enough that rounding errors die away."""
    X, y = until(labelled, lambda theta, X, y: np.all(X.T @ (y - 0.5)))(rng, size)[1:]
    return X, y, penalty(rng), float(rng.choice([0.2, 0.3, 0.4])), 2 + size


def hardly_training(rng: Rng, size: int) -> Args:
    return *training(rng, size)[:4], int(size != 1)


fit_logistic = Exercise(
    "fit_logistic",
    [Group("several steps", 2, training), Group("one step, or none", 1, hardly_training)],
    hints=(
        "The hard part is done: your `logistic_gradient` gives the slope at any θ. This function only "
        'repeats the update rule under "Gradient descent".',
        "Start with one zero for each column of X. In each step, find the gradient at the present θ, and "
        "move against it by the learning rate times that gradient. Return θ after the loop.",
        "Try 0 steps, then 1, then 2, against the docstring. If only the second step is off, is the gradient "
        "worked out afresh inside the loop, and given λ?",
    ),
)
# fmt: off
fit_logistic.slip("walked uphill", "theta - lr", "theta + lr",
    "Your loss rises at every step. The gradient points uphill: which way do you want to go?")
fit_logistic.slip("measured the slope only once",
    "logistic_gradient(theta, X, y, lam)", "logistic_gradient(np.zeros(X.shape[1]), X, y, lam)",
    "You keep walking in the first direction. The slope changes as θ moves, so it must be felt afresh at every step.")
fit_logistic.slip("stopped after the first step", "range(steps)", "range(min(steps, 1))",
    "You end up one step from the start, however many are asked for. Is your `return` inside the loop, or "
    "does each step start from zero again?")
fit_logistic.slip("took one step too few", "range(steps)", "range(1, steps)",
    "You stop one step short. How many times does your loop run?")
fit_logistic.slip("ignored the learning rate", "lr * ", "",
    "You step by the whole gradient. That gives the direction, but what sets the length of the stride?")
fit_logistic.slip("descended without the penalty", "y, lam", "y, 0",
    "The first step is right, for the penalty has no slope at zero. After that it should pull θ back: "
    "does λ reach your gradient?")
fit_logistic.slip("started with a coefficient for each row", "X.shape[1]", "X.shape[0]",
    "Two of your shapes do not fit. θ has one coefficient for each feature: how long is the one that you "
    "start from? If that is right, check the order of the arguments that you pass on.")
# fmt: on


@fit_logistic.also_right
def _(X: Array, y: Array, lam: float, lr: float, steps: int) -> Any:
    theta = np.zeros((X.shape[1], 1), np.float32)
    for _step in range(steps):
        theta += lr * (X.T @ (y[:, None] - expit(X @ theta)) / len(y) - 2 * lam * theta)
    return theta


@fit_logistic.also_right
def _(X: Array, y: Array, lam: float, lr: float, steps: int) -> Any:
    signed = X * (2 * y - 1)[:, None]
    return list(descend(lambda t: 2 * lam * t - expit(-signed @ t) @ signed / len(y), X, lr, steps))


def signed_points(rng: Rng, size: int) -> Args:
    theta, X = table(rng, size)
    return theta, X, 2 * labels(rng, len(X)) - 1


def margins(theta: Array, X: Array, y: Array) -> Array:
    return np.asarray(y * (X @ theta))


def in_every_zone(theta: Array, X: Array, y: Array) -> bool:
    """A point far on the wrong side, one in the street, one just beyond it, and none on a kerb."""
    m = margins(theta, X, y)
    return bool(m.min() < -1 and np.any((m > 0) & (m < 1)) and np.any((m > 1) & (m <= 2)) and np.all(m != 1))


def mostly_safe(rng: Rng, size: int) -> Args:
    """Every point is beyond its kerb, but for one at the sizes 2 and 3."""
    theta, X = table(rng, size)
    X[np.abs(X @ theta) <= 1] = 3 * np.sign(theta) * rng.choice([-1, 1])
    y = np.sign(X @ theta).astype(int)
    y[rng.integers(len(y))] *= -1 if size > 1 else 1
    return theta, X, y


hinge_loss = Exercise(
    "hinge_loss",
    [
        Group("points in and around the street", 1.5, until(signed_points, in_every_zone)),
        Group("few fines, or none", 0.5, mostly_safe),
    ],
    hints=(
        "Start with the N signed scores: each row's score times its label. In the docstring's example they "
        "are 3, 0.5 and -2.",
        "A point's fine is how far its signed score falls short of 1, or 0 if it does not fall short. Find "
        "all N fines with `np.maximum`, and average them last.",
    ),
)
# fmt: off
hinge_loss.slip("fined only the wrong side", "1 - y", "-y",
    "You fine a point only once it crosses the boundary, so θ = 0 would be perfect. The fine starts earlier: "
    "at which signed score is the kerb?")
hinge_loss.slip("let fines go negative", "np.maximum(0, 1 - y * (X @ theta))", "1 - y * (X @ theta)",
    "Points beyond their kerb earn you a refund, which cancels the fines of others. Each point's own fine "
    "stops at zero.")
hinge_loss.slip("took one maximum for all the points",
    "np.mean(np.maximum(0, 1 - y * (X @ theta)))", "max(0, np.mean(1 - y * (X @ theta)))",
    "You compare with zero once, after averaging, so safe points cancel the fines of others. Each point "
    "needs its own comparison.")
hinge_loss.slip("returned the largest fine",
    "np.mean(np.maximum(0, 1 - y * (X @ theta)))", "np.max(1 - y * (X @ theta))",
    "You return the worst point's fine. `np.max` picks one value from an array, and `np.maximum` compares "
    "entry by entry.")
hinge_loss.slip("ignored the labels", "y * ", "",
    "You treat every point as a positive. For a negative, a very negative score is good: what makes a score signed?")
hinge_loss.slip("reversed the signed score", "1 - y", "1 + y",
    "You fine the points that are safely on their own side. Should the fine rise or fall as the signed score grows?")
hinge_loss.slip("summed the fines", "np.mean", "np.sum",
    "This is the total of the fines. The hinge loss is their mean.")
hinge_loss.slip("gave an array to Python's max", "np.maximum", "max",
    "Python's `max` and `if` want one number at a time, and you may be giving them one for every row. The text above "
    "the exercise names a function that compares entry by entry. If you use it, check the shapes in your product.")
hinge_loss.slip("gave np.max two things to compare", "np.maximum", "np.max",
    "Do you give `np.max` two things to compare? It picks the largest entry of one array, and takes its second "
    "argument for an axis. The text above the exercise names the function that compares entry by entry.")
hinge_loss.slip("fined the predicted labels", "X @ theta", "X @ theta > 0",
    "You work from the predicted labels, which have forgotten how far each point is from the boundary. The "
    "fine needs the score itself.")
# fmt: on


@hinge_loss.also_right
def _(theta: Array, X: Array, y: Array) -> Any:
    return sum(max(0, 1 - label * row.dot(theta)) for row, label in zip(X, y)) / len(y)


@hinge_loss.also_right
def _(theta: Array, X: Array, y: Array) -> Any:
    return 1 - np.clip((X * y[:, None]) @ theta, None, 1).mean()


def on_a_kerb(theta: Array, X: Array, y: Array) -> bool:
    m = margins(theta, X, y)
    return bool(np.any(m == 1) and m.max() > 1)


support_vectors = Exercise(
    "support_vectors",
    [
        Group("points in and around the street", 1, until(signed_points, in_every_zone)),
        Group("a point on its kerb", 0.5, until(signed_points, on_a_kerb)),
        Group("one support vector, or none", 0.5, mostly_safe),
    ],
    compare="same_rows",
    hints=(
        "You need the same signed scores as in `hinge_loss`. Which values put a point on its kerb, in the "
        "street, or on the wrong side altogether?",
        "One comparison covers all three, and gives a True or False for each row. Turn that into row numbers "
        "with `np.flatnonzero`. The docstring's signed scores are 3, 1 and -2.",
    ),
)
# fmt: off
support_vectors.slip("left out the points on the kerb", "<=", "<",
    "A point exactly on its kerb pays no fine, but the street rests on it: with a hard margin, those are "
    "the only support vectors there are.")
support_vectors.slip("kept only the points on the kerb", "<=", "==",
    "That is the whole story for a hard margin. With a soft one, the points that pay a fine push on the street too.")
support_vectors.slip("kept only the points inside the street", "y * (X @ theta)", "np.abs(X @ theta)",
    "You miss points that have gone right across the street and out on the wrong side. They pay the "
    "largest fines of all. Do you use the labels?")
support_vectors.slip("kept only the mistakes", "<= 1", "<= 0",
    "You list the points that are classified wrongly. One can be on its own side and still be in the street.")
support_vectors.slip("returned a mask", "np.flatnonzero(y * (X @ theta) <= 1)", "y * (X @ theta) <= 1",
    "You have found the right points, as a True or False for each row. The caller wants their row numbers: "
    "where is your mask true?")
support_vectors.slip("returned the points themselves",
    "np.flatnonzero(y * (X @ theta) <= 1)", "X[y * (X @ theta) <= 1]",
    "These are the right points, but the caller wants their row numbers.")
# fmt: on


@support_vectors.also_right
def _(theta: Array, X: Array, y: Array) -> Any:
    return {i for i in range(len(y)) if y[i] * (X[i] @ theta) <= 1 + 1e-9}


@support_vectors.also_right
def _(theta: Array, X: Array, y: Array) -> Any:
    return np.where(margins(theta, X, y) <= 1)


@support_vectors.also_right
def _(theta: Array, X: Array, y: Array) -> Any:
    return np.argwhere(margins(theta, X, y) <= 1)[::-1]


def svm_training(rng: Rng, size: int) -> Args:
    X, y, lam, lr, steps = training(rng, size)
    return X, 2 * y - 1, lam, lr, steps


def clear_of_the_corner(X: Array, y: Array, lam: float, lr: float, steps: int) -> bool:
    """On the way, some point is in the street and some beyond it, and none is ever near its kerb."""
    m = np.array([margins(fit_svm.reference(X, y, lam, lr, step), X, y) for step in range(1, steps)])
    return bool(np.abs(m - 1).min() > 1e-3 and m.max() > 1 and np.any((m > 0) & (m < 1)))


def hardly_svm_training(rng: Rng, size: int) -> Args:
    return *svm_training(rng, size)[:4], int(size != 1)


fit_svm = Exercise(
    "fit_svm",
    [
        Group("several steps", 3, until(svm_training, clear_of_the_corner)),
        Group("one step, or none", 1, hardly_svm_training),
    ],
    hints=(
        "The loop is that of `fit_logistic`, and only the gradient is new. Work out the docstring's first "
        "step on paper: at θ = 0, which points pay a fine?",
        "In each step, find the points whose signed score is below 1. Add up their gradients, which the text above "
        "gives, and divide by the number of all the points. Add the penalty's slope, and step downhill.",
        "Who pays changes as θ moves, so decide it inside the loop. And there are two minus signs: one in a "
        "point's gradient, and one in the step.",
    ),
)


# fmt: off
fit_svm.slip("learned only from mistakes", "< 1", "<= 0",
    "Only points on the wrong side pull on your θ. That is another method, the perceptron, which is content "
    "with any separating line. Which other points pay a fine?")
fit_svm.slip("let every point pull", "y * fined", "y",
    "Every point pulls on your θ at every step. Once a point is beyond its kerb its fine is flat at zero. "
    "Do you work out afresh, at each step, who is fined?")
fit_svm.slip("averaged over the fined points only", "len(y)", "max(1, fined.sum())",
    "You divide by the number of points that pay a fine. The loss is a mean over all N, and the others "
    "count in it as zeros.")
fit_svm.slip("summed the pulls", " / len(y)", "",
    "The data's part of your gradient is N times too large. The hinge loss is a mean.")
fit_svm.slip("pushed the fined points further wrong", "- X.T", "+ X.T",
    "Your steps make the fines larger. There are two minus signs, one in a point's gradient and one in the "
    "step downhill: have you kept both?")
fit_svm.slip("left out the SVM's penalty", "2 * lam * theta - X.T", "-X.T",
    "The fines are handled correctly, but nothing in your descent widens the street. Where is λ?")
fit_svm.slip("halved the SVM's penalty", "2 * lam", "lam",
    "Your penalty pulls half as hard as it should. Ours has no ½ in front, so its gradient is as in exercise 6.")
fit_svm.slip("averaged the SVM's penalty over the rows", "2 * lam * theta", "2 * lam * theta / len(y)",
    "Your penalty pulls N times too weakly. Only the fines are averaged over the points, and the penalty "
    "stands outside that mean.")
fit_svm.slip("kept the pulls of earlier steps", "for _ in", "fined = 0\nfor _ in",
    "fined = y * (X @ theta) < 1", "fined = fined + (y * (X @ theta) < 1)",
    "The first step is right, but its pulls are still in your total at the second. Each step's gradient is "
    "added up afresh, from zero.")
# fmt: on


@fit_svm.also_right
def _(X: Array, y: Array, lam: float, lr: float, steps: int) -> Any:
    theta = [0.0] * X.shape[1]
    for _step in range(steps):
        pull = sum(label * row for row, label in zip(X, y) if label * (row @ theta) <= 1)
        theta = list((1 - 2 * lr * lam) * np.array(theta) + lr * pull / len(y))
    return theta


@fit_svm.also_right
def _(X: Array, y: Array, lam: float, lr: float, steps: int) -> Any:
    from scipy.optimize import approx_fprime

    return descend(lambda t: approx_fprime(t, hinge_loss.reference, 1e-7, X, y) + 2 * lam * t, X, lr, steps)
