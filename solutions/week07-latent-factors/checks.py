"""Week 7's cases, known mistakes and other right forms."""

from typing import Any

import numpy as np

from grader.authoring import Args, Array, Exercise, Group, Rng


def numbers(rng: Rng, size: int, *shape: int) -> Array:
    """Off-centre and never zero: whole in the smallest cases, so that they can be followed on paper."""
    return rng.choice([-2.0, -1.0, 1.0, 2.0, 3.0], shape) + (
        rng.uniform(-0.4, 0.4, shape).round(1) if size else 0
    )


def observed(rng: Rng, size: int, gaps: bool) -> tuple[Array, Array, Array, tuple[int, int]]:
    """Shuffled entries of a users × items table. With `gaps`, each side has unrated ids, the last among them."""
    while True:
        mask = rng.random((2 + size, 3 + size)) < 0.65
        users, items = rng.permutation(np.argwhere(mask)).T
        stars = rng.integers(1, 11, len(users)) / 2 if size else rng.integers(1, 6, len(users)) + 0.0
        if mask.any(axis=0).all() and mask.any(axis=1).all() and not mask.all() and stars.std() > 1:
            break
    if gaps:
        return users + (users > 0), items + (items > 1), stars, (4 + size, 5 + size)
    return users, items, stars, (2 + size, 3 + size)


def grouped(rng: Rng, size: int, gaps: bool) -> Args:
    _, items, _, (_, n) = observed(rng, size, gaps)
    return items, numbers(rng, size, len(items)), n, float(rng.choice([2, 3, 5]))


damped_means = Exercise(
    "damped_means",
    [
        Group("every id occurs", 1, lambda rng, size: grouped(rng, size, False)),
        Group("some ids never occur", 1, lambda rng, size: grouped(rng, size, True)),
    ],
    hints=(
        "You need two arrays of n numbers: the sum of each id's values, and how often each id occurs. In the "
        "docstring's example they are [-3, 8, 0, 0] and [1, 2, 0, 0].",
        "`np.bincount` makes both, once with `weights` and once without. Look up its `minlength`, so that "
        "the last ids get an entry even if they never occur. Add the damping to the counts, then divide.",
    ),
)
# fmt: off
damped_means.slip("left out the damping",
    "(np.bincount(ids, minlength=n) + damping)", "np.maximum(np.bincount(ids, minlength=n), 1)",
    "These are plain means, which trust one rating as much as a hundred. The pretend zeros add nothing to "
    "the sum: what do they add to?")
damped_means.slip("damped by the total count", "np.bincount(ids, minlength=n)", "len(ids)",
    "You divide by the number of all the values. Each id has its own count, which is what lets a much-rated "
    "film keep its mean while a rare one is pulled to zero.")
damped_means.slip("added the damping after dividing",
    "(np.bincount(ids, minlength=n) + damping)", "np.bincount(ids, minlength=n) + damping",
    "The damping is being added to the finished mean. It counts pretend ratings, so it belongs with the "
    "count: look at your brackets.")


@damped_means.mistake(
    "kept one value for each id",
    "An id that occurs twice counts only once. With an array of indices, `a[ids] += values` writes to each "
    "place once, however often it is listed. You need something that accumulates.",
)
def _(ids: Array, values: Array, n: int, damping: float) -> Any:
    totals, counts = np.zeros((2, n))
    totals[ids] += values
    counts[ids] += 1
    return totals / (counts + damping)


damped_means.slip("stopped at the largest id", "totals =", "n = ids.max() + 1\ntotals =",
    "Your result ends at the largest id that occurs, so a later film with no ratings has no entry at all. "
    "Does your code use `n`?")
damped_means.slip("skipped the ids that never occur",
    "totals / (np.bincount(ids, minlength=n) + damping)",
    "(totals / (np.bincount(ids, minlength=n) + damping))[np.unique(ids)]",
    "You return entries only for the ids that occur, so the later ones slide out of place. Position i must "
    "always belong to id i.")
damped_means.slip("subtracted the mean again", "weights=values", "weights=values - values.mean()",
    "You take the overall mean off the values. They are residuals already, so use them as they come.")
damped_means.slip("divided by n", "np.bincount(ids, minlength=n)", "n",
    "`n` is how many ids there are. Each sum is divided by how often its own id occurs, plus the damping.")
# fmt: on


@damped_means.mistake(
    "added up in an array of integers",
    "Your sums lose their fractions. An array made from whole numbers stays whole, whatever you add to it.",
)
def _(ids: Array, values: Array, n: int, damping: float) -> Any:
    totals = np.zeros(n, int)
    for j, value in zip(ids, values):
        totals[j] += value
    return totals / (np.bincount(ids, minlength=n) + damping)


@damped_means.also_right
def _(ids: Array, values: Array, n: int, damping: float) -> Any:
    return [sum(values[ids == j]) / (sum(ids == j) + damping) for j in range(n)]


@damped_means.also_right
def _(ids: Array, values: Array, n: int, damping: float) -> Any:
    import pandas as pd

    groups = pd.Series(values).groupby(ids)
    return (groups.sum() / (groups.size() + damping)).reindex(range(n), fill_value=0)


fit_biases = Exercise(
    "fit_biases",
    [
        Group("everyone has a rating", 2, lambda rng, size: (*observed(rng, size, False), 2.0 + size % 2)),
        Group("users and films with none", 1, lambda rng, size: (*observed(rng, size, True), 3.0 - size % 2)),
    ],
    compare="roughly",
    hints=(
        "Write one turn first. If you knew the user biases, which N residuals would you give to "
        "`damped_means`, and with which ids, to get the item biases?",
        "Fix μ, and start the biases at zero. In each of 30 sweeps, fit the item biases to what μ and the "
        "user biases leave of the ratings. Then fit the user biases to what μ and the new item biases leave.",
        "There is a bias for each user, but a residual for each rating. Indexing the biases with `users` "
        "lines them up. Take off only the other side's biases, never those that you are fitting.",
    ),
)


def biases_by_turns(args: Args, sweeps: int, users_first: bool) -> Any:
    users, items, ratings, shape, damping = args
    ids, biases = (users, items), [np.zeros(n) for n in shape]
    for side in ([0, 1] if users_first else [1, 0]) * sweeps:
        left = ratings - ratings.mean() - biases[1 - side][ids[1 - side]]
        biases[side] = damped_means.reference(ids[side], left, shape[side], damping)
    return ratings.mean(), *biases


def biases_at_once(args: Args) -> Any:
    users, items, ratings, shape, damping = args
    X = np.hstack([np.eye(shape[0])[users], np.eye(shape[1])[items]])
    both = np.linalg.solve(X.T @ X + damping * np.eye(sum(shape)), X.T @ (ratings - ratings.mean()))
    return [ratings.mean(), both[: shape[0]].tolist(), both[shape[0] :].tolist()]


# fmt: off
fit_biases.slip("fitted each side alone", " - user_biases[users]", "",
    " - item_biases[items]", "",
    "Each kind of bias is fitted as if the other did not exist, so one high rating is credited in full both "
    "to a generous user and to a good film. What should be taken off the ratings before each turn?")


ONE_SWEEP = (
    "This is where the biases stand after one sweep. The {} were fitted while the {} were still zero, and "
    "are now out of date. Keep taking turns, each from the other side's latest values."
)


fit_biases.slip("stopped after one sweep, films first", "range(30)", "range(1)",
    ONE_SWEEP.format("films", "user biases"))


@fit_biases.mistake("stopped after one sweep, users first", ONE_SWEEP.format("users", "film biases"))
def _(*args: Any) -> Any:
    return biases_by_turns(args, 1, users_first=True)


@fit_biases.mistake(
    "left the offset in the residuals",
    "Your biases are trying to explain the whole rating, so the damping pulls predictions towards no stars at "
    "all. A bias is a difference from the overall mean.",
)
def _(users: Array, items: Array, ratings: Array, shape: tuple[int, int], damping: float) -> Any:
    X = np.hstack([np.eye(shape[0])[users], np.eye(shape[1])[items]])
    both = np.linalg.solve(X.T @ X + damping * np.eye(sum(shape)), X.T @ ratings)
    return ratings.mean(), *np.split(both, [shape[0]])


fit_biases.slip("returned the film biases first",
    "return mu, user_biases, item_biases", "return mu, item_biases, user_biases",
    "The values are right, but the users' biases come second in the result, and the films' last.")
fit_biases.slip("sized the biases by the ids present",
    "mu, user_biases =", "shape = users.max() + 1, items.max() + 1\nmu, user_biases =",
    "Your arrays end at the last user or film that has a rating. We shall ask about the others too: `shape` "
    "says how many there are.")
fit_biases.slip("took off both biases in each turn",
    "mu, user_biases =", "item_biases = np.zeros(shape[1])\nmu, user_biases =",
    "ratings - mu - user_biases[users]", "ratings - mu - user_biases[users] - item_biases[items]",
    "mu - item_biases[items]", "mu - item_biases[items] - user_biases[users]",
    "Each turn takes off the old biases of the side that it is fitting, and then replaces them, so they "
    "lose what they had learned. Take off only μ and the other side's biases.")
fit_biases.slip("multiplied the damping by N", "for _ in", "damping = len(ratings) * damping\nfor _ in",
    "Your biases are shrunk too far. `damping` is m itself, which already includes the factor N.")
# fmt: on


@fit_biases.also_right
def _(*args: Any) -> Any:
    return biases_by_turns(args, 20, users_first=True)


@fit_biases.also_right
def _(*args: Any) -> Any:
    return biases_at_once(args)


def pairs(rng: Rng, size: int, k: int, count: int) -> Args:
    U, V = numbers(rng, size, 3 + size, k), numbers(rng, size, 4 + size, k)
    users = rng.permutation(np.resize(rng.permutation(len(U))[1:], count))
    return U, V, users, (users + rng.integers(1, len(V), count)) % len(V)


factor_scores = Exercise(
    "factor_scores",
    [
        Group("several pairs", 1.5, lambda rng, size: pairs(rng, size, 2 + size, 3 + 3 * size)),
        Group(
            "one pair, or one factor",
            0.5,
            lambda rng, size: pairs(rng, size, *((1, 4) if size % 2 else (3, 1))),
        ),
    ],
    hints=(
        "Start with a single entry: it needs one row of U and one row of V. In the docstring's example, "
        "entry 0 pairs [1, 2] with [4, -1].",
        "Indexing a matrix with an array of row numbers picks all those rows, so you can make two tables, "
        "each N by k. Multiply them entry by entry, and add up along each row. A matrix product would pair "
        "every user with every film.",
    ),
)
# fmt: off
factor_scores.slip("paired every user with every film", "np.sum(U[users] * V[items], axis=1)", "U[users] @ V[items].T",
    "You score every listed user against every listed film. Only N pairs are asked for: the first user with "
    "the first film, the second with the second, and so on.")
factor_scores.slip("returned the whole matrix", "np.sum(U[users] * V[items], axis=1)", "U @ V.T",
    "This is all of UVᵀ, a score for every user and every film. `users` and `items` say which entries are wanted.")
factor_scores.slip("never summed over the factors", "np.sum(U[users] * V[items], axis=1)", "U[users] * V[items]",
    "You have the k products for each pair. A dot product has one more step, which turns them into one number.")
factor_scores.slip("summed over the pairs", "axis=1", "axis=0",
    "You get one number for each factor, because you add up over the pairs. Which axis runs over the factors?")
factor_scores.slip("summed everything", ", axis=1", "",
    "All the pairs have been added into one number. Each pair needs its own sum, over its k factors.")
# fmt: on


@factor_scores.also_right
def _(U: Array, V: Array, users: Array, items: Array) -> Any:
    return [U[u] @ V[i] for u, i in zip(users, items)]


@factor_scores.also_right
def _(U: Array, V: Array, users: Array, items: Array) -> Any:
    return np.diag(U[users] @ V[items].T)[:, None]


def one_rating(rng: Rng, size: int, penalised: bool, limit: float = 6) -> Args:
    """A score of at most `limit`, not zero, and far from the rating with and without the sigmoid."""
    while True:
        u, v = numbers(rng, size, 2, 2 + size) / (2 if size else 1)
        rating, score = float(rng.integers(1, 6)), u @ v
        misses = rating - score, rating - 0.5 - 4.5 / (1 + np.exp(-score))
        if 0.3 < abs(score) <= limit and np.abs(misses).min() > 0.6 and np.abs(u - v).max() > 0.5:
            lr = float(rng.choice([0.1, 0.2]))
            return u, v, rating, lr, float(rng.choice([0.3, 0.5, 2.0])) if penalised else 0.0


def step(u: Array, v: Array, push: Any, lr: float, lam: float) -> tuple[Array, Array]:
    return (1 - lr * lam) * u + lr * push * v, (1 - lr * lam) * v + lr * push * u


sgd_step = Exercise(
    "sgd_step",
    [
        Group("λ = 0", 1.5, lambda rng, size: one_rating(rng, size, False)),
        Group("with a penalty", 1.5, lambda rng, size: one_rating(rng, size, True)),
    ],
    hints=(
        "First find the error, a single number: the rating minus the prediction. In the docstring's example it is 3.",
        "Then follow the two update rules above, with that one error in both. Give the results new names: if "
        "you overwrite u first, v's update will use the wrong u.",
    ),
)
STALE = (
    "Your new {0} is right, but {1} is then moved using that new {0}. Both gradients belong to the point where "
    "the step began. Beware that `old = {0}` makes no copy, so `{0} += ...` changes `old` too."
)
# fmt: off
sgd_step.slip("moved v using the new u",
    "return u + lr * (error * v - lam * u),", "u = u + lr * (error * v - lam * u)\nreturn u,",
    STALE.format("u", "v"))
sgd_step.slip("moved u using the new v", ", v + lr * (error * u - lam * v)", ", v",
    "return", "v = v + lr * (error * u - lam * v)\nreturn",
    STALE.format("v", "u"))
sgd_step.slip("reversed the error", "rating - u @ v", "u @ v - rating",
    "Your step makes the error larger. If the rating is above the prediction, should u move towards v or away "
    "from it? Check which is subtracted from which.")
sgd_step.slip("kept the factor 2", "error =", "lr = 2 * lr\nerror =",
    "Your step is twice as long as ours. The gradient does have a 2, but here the learning rate has absorbed it.")
sgd_step.slip("multiplied entry by entry", "u @ v", "u * v",
    "You have a separate error for each factor. The prediction is one number, the dot product, and all k "
    "factors share its error.")
sgd_step.slip("left out the penalty", " - lam * u", "",
    " - lam * v", "",
    "Nothing shrinks the factors. Even when the error is zero, a step should pull both vectors a little "
    "towards the origin.")
sgd_step.slip("kept the penalty outside the learning rate", "lr * (error * v - lam * u)", "lr * (error * v) - lam * u",
    "lr * (error * u - lam * v)", "lr * (error * u) - lam * v",
    "Your penalty acts at full strength however small the step. It is part of the gradient, so the learning "
    "rate scales it too.")
sgd_step.slip("reversed the penalty", "- lam * u", "+ lam * u",
    "- lam * v", "+ lam * v",
    "Your penalty makes the factors grow. It charges for their size, so which way is downhill?")
sgd_step.slip("shrank v by u", "lam * v", "lam * u",
    "Your new u is right, but the penalty in v's update uses u. Each vector is shrunk in proportion to itself.")
# fmt: on


@sgd_step.also_right
def _(u: Array, v: Array, rating: float, lr: float, lam: float) -> Any:
    return np.array(step(u, v, rating - np.sum(u * v), lr, lam))


@sgd_step.also_right
def _(u: Array, v: Array, rating: float, lr: float, lam: float) -> Any:
    miss = rating - np.dot(u, v)
    for f, (a, b) in enumerate(zip(u.copy(), v.copy())):
        u[f] += lr * (miss * b - lam * a)
        v[f] += lr * (miss * a - lam * b)
    return [u, v]


saturating_step = Exercise(
    "saturating_step",
    [
        Group("λ = 0", 2, lambda rng, size: one_rating(rng, size, False, limit=2)),
        Group("with a penalty", 1, lambda rng, size: one_rating(rng, size, True, limit=2)),
    ],
    hints=(
        "Give each link of the chain its own name: the score, its sigmoid, the prediction in stars, and the "
        "error. In the docstring's example they are 0, 0.5, 2.75 and 2.",
        "The prediction is the sigmoid, stretched and then lifted. Which of those two changes its slope? Multiply "
        "the error by that slope, and use the product where `sgd_step` uses the error. The penalty stays as it was.",
        "In the example the slope is 1.125. The formula for σ′ takes the sigmoid's value, and not the score "
        "or the prediction.",
    ),
)


def through_sigmoid(u: Array, v: Array, rating: float) -> tuple[float, float]:
    """The error, and σ of the score."""
    sigma = (1 + np.tanh(u @ v / 2)) / 2
    return rating - (0.5 + 4.5 * sigma), sigma


# fmt: off
saturating_step.slip("left out the sigmoid's slope", " * 4.5 * share * (1 - share)", "",
    "Your prediction saturates, but your step does not know it. Where the sigmoid is flat, moving the score "
    "hardly moves the prediction: the chain rule puts that slope into the gradient.")
saturating_step.slip("forgot the stretch in the slope", "4.5 * share * (1 - share)", "share * (1 - share)",
    "You use the slope of σ itself. The prediction is σ stretched over the scale of stars: what does "
    "stretching a curve upwards do to its slope?")
saturating_step.slip("measured the error before the sigmoid", "0.5 - 4.5 * share", "u @ v",
    "Your error compares the rating with the raw score. It should compare it with the prediction, in stars.")
saturating_step.slip("put the prediction into the slope formula",
    "share * (1 - share)", "(0.5 + 4.5 * share) * (1 - (0.5 + 4.5 * share))",
    "The formula for σ′ takes σ, which lies between 0 and 1. You give it the prediction in stars.")
saturating_step.slip("scaled the penalty by the slope", "return", "lam = lam * 4.5 * share * (1 - share)\nreturn",
    "The slope multiplies your penalty as well. The penalty depends on u and v directly, and never passes "
    "through the sigmoid.")
saturating_step.slip("moved v using the new u",
    "return u + lr * (push * v - lam * u),", "u = u + lr * (push * v - lam * u)\nreturn u,",
    STALE.format("u", "v"))
saturating_step.slip("began the scale at zero", " - 0.5", "",
    "Your prediction runs from 0 to 4.5 stars. Where does the scale begin?")
saturating_step.slip("mirrored the sigmoid", "-(u @ v)", "u @ v",
    "Your prediction falls as the score rises. Look at the sign inside the exponential.")
saturating_step.slip("subtracted only part of the prediction", "- 4.5", "+ 4.5",
    "Your error takes off the 0.5 but adds the rest of the prediction. Look at your brackets.")
saturating_step.slip("kept the 0.5 in the slope", "4.5 * share * (1 - share)", "(0.5 + 4.5 * share * (1 - share))",
    "The 0.5 is still in your slope. Does lifting a whole curve make it any steeper?")
saturating_step.slip("passed the error to sgd_step as a rating",
    "u + lr * (push * v - lam * u), v + lr * (push * u - lam * v)", "sgd_step(u, v, push, lr, lam)",
    "The score u·v is taken off your finished error once more. `sgd_step` expects a rating, and works out"
    " an error of its own.")
saturating_step.slip("left out the error", "(rating - 0.5 - 4.5 * share) * ", "",
    "Your step is the same whatever the rating. The slope multiplies the error, and does not replace it.")
saturating_step.slip("put the score into the slope formula", "share * (1 - share)", "(u @ v) * (1 - u @ v)",
    "The formula for σ′ takes σ, which lies between 0 and 1. You give it the raw score.")
saturating_step.slip("measured the error from σ itself", "0.5 - 4.5 * share", "share",
    "Your error compares the rating with σ, which lies between 0 and 1. The prediction is σ stretched over "
    "the scale of stars.")
# fmt: on


@saturating_step.also_right
def _(u: Array, v: Array, rating: float, lr: float, lam: float) -> Any:
    return step(u, v, through_sigmoid(u, v, rating)[0] * 1.125 / np.cosh(u @ v / 2) ** 2, lr, lam)


@saturating_step.also_right
def _(u: Array, v: Array, rating: float, lr: float, lam: float) -> Any:
    def cost(both: Array) -> Any:
        a, b = np.split(both, 2)
        return through_sigmoid(a, b, rating)[0] ** 2 + lam * both @ both

    start = np.append(u, v)
    slopes = np.array([cost(start + h) - cost(start - h) for h in 1e-5 * np.eye(len(start))]) / 2e-5
    return np.split(start - lr * slopes / 2, 2)


def scored_levels(rng: Rng, size: int) -> Args:
    rows, columns = (2, 3) if size == 0 else (2 + 2 * size, 1 + 2 * size)
    return numbers(rng, size, rows, columns), rng.permutation(np.resize(rng.permutation(columns), rows))


def extreme_scores(rng: Rng, size: int) -> Args:
    scores, levels = scored_levels(rng, size)
    return scores + rng.permutation(np.resize([1000, -1000], len(levels)))[:, None], levels


multilogistic_loss = Exercise(
    "multilogistic_loss",
    [Group("ordinary scores", 2, scored_levels), Group("scores near ±1000", 1, extreme_scores)],
    hints=(
        "Each row is a separate softmax. Before anything else, subtract from every row its own largest "
        "score: its probabilities stay the same, and no exponential can overflow.",
        "Take exponentials, and divide each row by its own total. From each row pick the one entry in the "
        "column that `levels` names. Take minus the log of those N probabilities, and average.",
        "Look up `keepdims`, which lets one number for each row line up with the rows. To pick one entry "
        "from each row, index with two arrays: the row numbers and the columns.",
    ),
)


def softmax(scores: Array, axis: int | None = 1) -> Array:
    return np.exp(scores - np.logaddexp.reduce(scores, axis=axis, keepdims=True))


def of_chosen(table: Array, levels: Array) -> Array:
    return np.take_along_axis(table, levels[:, None], axis=1)


# fmt: off
multilogistic_loss.slip("let the exponentials overflow", " - scores.max(axis=1, keepdims=True)", "",
    "The formula is right, but e to the 1000 is infinite in floating point, and e to the -1000 is zero. What "
    "could you subtract from each row first? One number for the whole table cannot suit rows that lie far apart.")
multilogistic_loss.slip("shifted all rows by one number", "axis=1, keepdims=True", "",
    "You subtract one number from the whole table. That rescues the highest row, but a row far below it "
    "becomes all zeros. Each row needs its own shift.")


@multilogistic_loss.mistake(
    "normalised down the columns",
    "Your probabilities add up to 1 down each column. Each rating chooses among the levels, so which way "
    "should they add up?",
)
def _(scores: Array, levels: Array) -> Any:
    return -np.log(of_chosen(softmax(scores, 0), levels)).mean()


@multilogistic_loss.mistake(
    "normalised over the whole table",
    "Your probabilities add up to 1 over the whole table. Each row is a separate choice, with its own total.",
)
def _(scores: Array, levels: Array) -> Any:
    return -np.log(of_chosen(softmax(scores, None), levels)).mean()


multilogistic_loss.slip("summed without averaging", "np.mean", "np.sum",
    "Your loss grows with the number of ratings. It should be the mean over the rows.")
multilogistic_loss.slip("took every chosen column from every row",
    "chosen = shifted[np.arange(len(levels)), levels]", "chosen = shifted[:, levels].T",
    "Indexing with `[:, levels]` takes all the chosen columns from every row. Row j should give just one "
    "entry, at its own level.")
multilogistic_loss.slip("returned the log-likelihood", "np.mean", "-np.mean",
    "The logarithm of a probability is negative, and higher is better. A loss is the other way up.")
multilogistic_loss.slip("shifted by rows but totalled by columns", "sum(axis=1)", "sum(axis=0)[levels]",
    "You shift each row, but then divide by the totals of the columns. Each rating's probabilities must add up to 1.")
multilogistic_loss.slip("shifted by rows but totalled the table", "sum(axis=1)", "sum()",
    "You shift each row, but then divide by one total for the whole table. Each row needs its own.")
multilogistic_loss.slip("averaged before the logarithm",
    "np.mean(np.log(np.exp(shifted).sum(axis=1)) - chosen)",
    "-np.log(np.mean(np.exp(chosen) / np.exp(shifted).sum(axis=1)))",
    "You take the logarithm of the mean probability, which lets good rows hide a terrible one. Each "
    "rating has its own surprise, and those are averaged.")
multilogistic_loss.slip("returned a loss for each row",
    "np.mean(np.log(np.exp(shifted).sum(axis=1)) - chosen)", "np.log(np.exp(shifted).sum(axis=1)) - chosen",
    "These are the surprises of the separate ratings. One step remains, to make them one number.")
# fmt: on


@multilogistic_loss.also_right
def _(scores: Array, levels: Array) -> Any:
    return sum(np.log(sum(np.exp(row - row[level]))) for row, level in zip(scores, levels)) / len(levels)


@multilogistic_loss.also_right
def _(scores: Array, levels: Array) -> Any:
    return -np.sum(np.eye(scores.shape[1])[levels] * np.log(softmax(scores))) / len(scores)


def factor_problem(rng: Rng, size: int, gaps: bool, k: int) -> Args:
    users, items, stars, (n_users, n_items) = observed(rng, size, gaps)
    return numbers(rng, size, n_items, k), users, items, stars, n_users, float(rng.choice([0.3, 0.5, 2.0]))


fit_users = Exercise(
    "fit_users",
    [
        Group("two factors", 2, lambda rng, size: factor_problem(rng, size, False, 2)),
        Group("more factors than ratings", 1, lambda rng, size: factor_problem(rng, size, False, 4 + size)),
        Group("users with no ratings", 1, lambda rng, size: factor_problem(rng, size, True, 2)),
    ],
    hints=(
        "Solve for one user first. Comparing `users` with their number gives a mask of their ratings. That "
        "mask picks y from `ratings`, and picks from `items` the rows of V that make X.",
        "Start U as zeros, and loop over the users. Skip any who have no ratings. For the others, build the "
        "k by k matrix and the right-hand side of the equation above, and solve, as in week 1's `ridge`.",
        "n_u is the number of this user's ratings, and not `n_users`. In the docstring's example it is 2 for "
        "user 0, whose matrix has 2 and 5 on its diagonal.",
    ),
)


def ridge(X: Array, y: Array, strength: float) -> Array:
    """As least squares, with one pretend row for each coefficient."""
    k = X.shape[1]
    return np.linalg.lstsq(np.vstack([X, strength**0.5 * np.eye(k)]), np.append(y, np.zeros(k)))[0]


def by_user(V: Array, users: Array, items: Array, ratings: Array, n_users: int) -> list[tuple[Array, Array]]:
    return [(V[items[users == user]], ratings[users == user]) for user in range(n_users)]


# fmt: off
fit_users.slip("dropped the factor n_u", "len(rows) * lam", "lam",
    "Your penalty is the same for a user with one rating as for a user with fifty. Here every rating carries "
    "one, just as λ was multiplied by N in week 1. If you do multiply by a count, print it: `np.where` "
    "returns a tuple of length 1.")
fit_users.slip("scaled the penalty by all the ratings", "len(rows) * lam", "len(ratings) * lam",
    "You multiply λ by the number of everybody's ratings. Each user is a regression of their own: how many "
    "rows does it have?")
fit_users.slip("fitted the blanks as zeros", "X.T @ X", "V.T @ V",
    "Films that the user never rated are in your XᵀX, which treats each of them as a rating of 0. X should "
    "hold only the films that this user rated.")
fit_users.slip("added λ to every entry",
    "np.linalg.solve(X.T @ X + len(rows) * lam * identity, X.T @ ratings[rows])",
    "np.linalg.pinv(X.T @ X + len(rows) * lam) @ X.T @ ratings[rows]",
    "Adding a number to a matrix adds it to every entry. The penalty belongs on the diagonal alone.")
fit_users.slip("solved for a user with no ratings", "if len(rows)", "if user < n_users",
    "For a user with no ratings both sides of the equation are zero, penalty included, so it has no single "
    "solution. The docstring says what such a user gets.")
fit_users.slip("left out the users with no ratings", "return U", "return U[np.unique(users)]",
    "You return rows only for the users who have ratings, so the later ones slide out of place. Row u must "
    "always belong to user u.")
fit_users.slip("took n_users for n_u", "len(rows) * lam", "n_users * lam",
    "You multiply λ by the number of users. In the equation, n_u is how many ratings this one user has given.")
fit_users.slip("put X and y in different orders", "items[rows]", "np.sort(items[rows])",
    "np.argsort(users)", 'np.argsort(users, kind="stable")',
    "Your X is in the order of the films' ids, and your y in the order of the ratings. Each row of X must"
    " belong to the rating beside it.")
fit_users.slip("skipped users with few ratings", "if len(rows)", "if len(rows) >= V.shape[1]",
    "Users with fewer than k ratings get zeros from you. Thanks to the penalty, one rating is enough for "
    "a single solution.")
fit_users.slip("returned after the first user", "if len(rows)", "if len(rows) and user == 0",
    "Only the first user has been fitted. Is your `return` inside the loop?")
# fmt: on


@fit_users.also_right
def _(V: Array, users: Array, items: Array, ratings: Array, n_users: int, lam: float) -> Any:
    return [ridge(X, y, len(y) * lam) for X, y in by_user(V, users, items, ratings, n_users)]


@fit_users.also_right
def _(V: Array, users: Array, items: Array, ratings: Array, n_users: int, lam: float) -> Any:
    k = V.shape[1]
    A, b = np.zeros((n_users, k, k)), np.zeros((n_users, k, 1))
    for u, i, r in zip(users, items, ratings):
        A[u] += np.outer(V[i], V[i]) + lam * np.eye(k)
        b[u, :, 0] += r * V[i]
    return np.linalg.pinv(A) @ b


als = Exercise(
    "als",
    [
        Group("one sweep", 1, lambda rng, size: (*factor_problem(rng, size, False, 2), 1)),
        Group("several sweeps", 1, lambda rng, size: (*factor_problem(rng, size, False, 2), 2 + size % 2)),
        Group("users and films with none", 1, lambda rng, size: (*factor_problem(rng, size, True, 2), 2)),
    ],
    hints=(
        "A sweep is two calls of your `fit_users`. The first is the ordinary one. For the second, pretend "
        "that the films are the users, and that they have rated the people.",
        "In the films' turn, three things change: the factors that stand still, the order of the two arrays "
        "of ids, and the number of rows to fit. The starting V tells you how many films there are.",
        "Each call must use the result of the call just before it. In the docstring's example, U becomes "
        "[[2]] first, and V is fitted to that.",
    ),
)
# fmt: off
als.slip("restarted every sweep", "range(sweeps)", "range(1)",
    "Your result is that of a single sweep, however many are asked for. Does each sweep begin from the V that "
    "the last one found?")
als.slip("never refitted the films", "V = fit_users(U, items, users, ratings, len(V), lam)", "",
    "V comes back as it went in. Once the users are fitted, it is their turn to stand still while the films "
    "are fitted to them.")
als.slip("did not swap users and films", "U, items, users", "U, users, items",
    "In the films' turn, the films are the ones being fitted and the users stand still. Every argument that "
    "says who is who has to change places, and so does the number of rows.")
als.slip("ran one sweep too many", "sweeps", "sweeps + 1",
    "This is the result of one more sweep than was asked for. Count your loop's turns.")
als.slip("refitted the users at the end", "return U", "return fit_users(V, users, items, ratings, n_users, lam)",
    "Your V is right, but your U has had an extra turn after it. That does no harm in practice, but here a "
    "sweep ends with the films.")
als.slip("lost the unrated films", "len(V)", "items.max() + 1",
    "Your V needs a row for every film, rated or not. The starting V tells you how many films there are.")
als.slip("returned V first", "U, V", "V, U",
    "The values are right, but U comes first in the result.")
als.slip("fitted the films to V", "U, items", "V, items",
    "In the films' turn you hold V still again. Whose factors should the films be fitted to?")
# fmt: on


@als.also_right
def _(V: Array, users: Array, items: Array, ratings: Array, n_users: int, lam: float, sweeps: int) -> Any:
    U = np.zeros((n_users, V.shape[1]))
    for fitted, still, own, other in [(U, V, users, items), (V, U, items, users)] * sweeps:
        fitted[:] = [ridge(X, y, len(y) * lam) for X, y in by_user(still, own, other, ratings, len(fitted))]
    return [U.tolist(), V.astype(np.float32)]


def blended(P_val: Array, y_val: Array, P_new: Array) -> Array:
    """Least squares with an intercept, by centring, and not clipped."""
    centre = P_val.mean(axis=0)
    return y_val.mean() + (P_new - centre) @ np.linalg.pinv(P_val - centre) @ y_val


def held_out(rng: Rng, size: int, models: int, off_scale: bool) -> Args:
    """Timid, noisy models. With `off_scale`, the blend passes both ends of the scale."""
    rows = 4 + 4 * size
    while True:
        stars = rng.permutation(np.resize([1.0, 2.0, 4.0, 5.0, 3.5], rows))
        P_val = (2.4 + 0.3 * stars[:, None] + rng.normal(0, 0.25, (rows, models))).round(1)
        P_new = rng.uniform(3, 3.7, (3 + size, models)).round(1)
        if off_scale:
            P_new[rng.permutation(len(P_new))[:2]] += [[1.3], [-1.5]]
        new = blended(P_val, stars, P_new)
        ends = new.min() < 0.3 and new.max() > 5.2 if off_scale else new.min() > 0.6 and new.max() < 4.9
        if ends and np.linalg.cond(np.column_stack([np.ones(rows), P_val])) < 150:
            return P_val, stars, P_new.round(1)


stack = Exercise(
    "stack",
    [
        Group("several models", 1.5, lambda rng, size: held_out(rng, size, 2 + size // 2, False)),
        Group("one model", 0.5, lambda rng, size: held_out(rng, size, 1, False)),
        Group("predictions off the scale", 1, lambda rng, size: held_out(rng, size, 2, True)),
    ],
    hints=(
        "This is week 1's least squares. The features are the models' predictions, and the labels are the "
        "true ratings. You fit on one table, and predict for the other.",
        "Put a column of ones beside `P_val`, and fit the J + 1 coefficients (`np.linalg.lstsq` returns them first "
        "of four results). Apply them to `P_new`, with its ones in the same place. Finish with `np.clip`.",
        "In the docstring's example the intercept is -3 and the weight is 2, so the second prediction is 6 "
        "before clipping.",
    ),
)
# fmt: off
stack.slip("left out the intercept", "np.ones", "np.zeros",
    "Your blend has no constant term, so it cannot correct models that all run high or stay too near the mean. "
    "How did week 1 give least squares an intercept?")
stack.slip("took the plain average", "weights[0] + P_new @ weights[1:]", "P_new.mean(axis=1)",
    "This is the plain average, which never looks at `y_val`. Stacking learns from those ratings how far to "
    "trust each model.")
stack.slip("returned the weights", "np.clip(weights[0] + P_new @ weights[1:], 0.5, 5)", "weights",
    "These are the intercept and the weights. The caller wants what they predict for `P_new`.")
stack.slip("predicted the validation rows", "P_new", "P_val",
    "You predict the rows that the weights were fitted to. Those only teach the weights: apply them to `P_new`.")
stack.slip("did not clip", "np.clip(weights[0] + P_new @ weights[1:], 0.5, 5)", "weights[0] + P_new @ weights[1:]",
    "Weights that add up to more than 1 can carry a prediction off the scale. No rating lies out there, so "
    "the nearest end is always a better guess.")
stack.slip("clipped at one star", "0.5", "1",
    "MovieLens has half stars, so the scale begins lower than you have it.")
stack.slip("fitted the intercept but never added it", "weights[0] + ", "",
    "Your weights are right, but the intercept that was fitted with them is missing from the predictions.")
stack.slip("moved the column of ones", "weights[0] + P_new @ weights[1:]", "weights[-1] + P_new @ weights[:-1]",
    "The intercept is being used as a model's weight. The ones must be in the same column when you "
    "predict as when you fit.")
stack.slip("took the mean rating as the intercept", "weights[0]", "y_val.mean()",
    "The mean rating is the intercept only for centred columns. Whatever you take off `P_val` must come "
    "off `P_new` too.")
# fmt: on


@stack.also_right
def _(P_val: Array, y_val: Array, P_new: Array) -> Any:
    return [min(5, max(0.5, value)) for value in blended(P_val, y_val, P_new)]


@stack.also_right
def _(P_val: Array, y_val: Array, P_new: Array) -> Any:
    X, new = (np.c_[P, np.ones(len(P))] for P in (P_val, P_new))
    return (new @ np.linalg.inv(X.T @ X) @ X.T @ y_val[:, None]).clip(0.5, 5)


def newcomer(rng: Rng, size: int, count: int) -> Args:
    """Someone whose ratings are clearly above or below the usual ones."""
    n_items = 4 + 2 * size
    while True:
        base, rated = rng.integers(5, 9, n_items) / 2, rng.permutation(n_items)[:count]
        stars = rng.integers(1, 6, count) + 0.0
        if abs(np.mean(stars - base[rated])) >= 1:
            lam, damping = float(rng.choice([0.3, 0.5, 2.0])), float(rng.choice([2, 3]))
            return numbers(rng, size, n_items, 2 + size // 2), base, rated, stars, lam, damping


fold_in = Exercise(
    "fold_in",
    [
        Group("several ratings", 2, lambda rng, size: newcomer(rng, size, 3 + size)),
        Group("a single rating", 1, lambda rng, size: newcomer(rng, size, 1)),
    ],
    hints=(
        "A prediction has three layers: `base`, the newcomer's bias, and their taste. Each layer is fitted "
        "to what the ones before it leave over. Start with the stars minus `base` at the rated films.",
        "The bias is one number: the sum of those residuals, over their count plus the damping. Take it off "
        "them too, and fit k factors to the rest, as for one user of `fit_users`. Then add up the three "
        "layers for every film.",
        "In the docstring's example the residual is 2, and 1 is left after the bias. If you call "
        "`fit_users`, it returns a matrix with one row: take that row out.",
    ),
)


def bias_and_taste(args: Args) -> tuple[float, Array]:
    V, base, rated, stars, lam, damping = args
    (bias,) = ridge(np.ones((len(rated), 1)), stars - base[rated], damping)
    return bias, ridge(V[rated], stars - base[rated] - bias, len(rated) * lam)


# fmt: off
fold_in.slip("fitted the factors to the stars", "(left_over - bias)", "stars",
    "Your factors try to explain the whole rating, and then the baseline is added on top, so it counts twice. "
    "V was learned from residuals, and the newcomer's factors must be too.")
fold_in.slip("left the user's bias in the residuals", "(left_over - bias)", "left_over",
    "The newcomer's generosity is counted twice, once as their bias and again in their factors. The factors "
    "should explain only what the bias leaves over.")
fold_in.slip("did not damp the user's bias", "(len(rated) + damping)", "len(rated)",
    "You take the newcomer's plain mean residual as their bias, so one bad film would mark them as a harsh "
    "judge of everything. Does your code use `damping`?")
fold_in.slip("dropped the factor n_u", "len(rated) * lam", "lam",
    "Your penalty is too weak for someone with several ratings. As in `fit_users`, each rating carries a λ.")
fold_in.slip("never added the user's bias back", "base + bias", "base",
    "All your predictions are off by one amount. What you took off the ratings before fitting must go back on.")
fold_in.slip("returned the user's factors", "base + bias + V @ taste", "taste",
    "These are the newcomer's k factors. One step remains: use them to predict a rating for every film.")
fold_in.slip("clipped the predictions", "base + bias + V @ taste", "np.clip(base + bias + V @ taste, 0.5, 5)",
    "Clipping suits an RMSE, but these scores are for ranking, and it would make all the best films tie at 5.")
fold_in.slip("never added the base back", "base + bias", "bias",
    "These are corrections, in stars above or below each film's usual rating. What do they correct?")
fold_in.slip("divided the bias by the count twice", "left_over.sum()", "left_over.mean()",
    "Your bias is too small. A damped mean divides the sum of the residuals, and you divide their mean.")


@fold_in.mistake(
    "fitted a bias for each film",
    "You have a separate bias for each rated film. The newcomer has just one, so all their ratings belong"
    " to the same id.",
)
def _(V: Array, base: Array, rated: Array, stars: Array, lam: float, damping: float) -> Any:
    usual = base + damped_means.reference(rated, stars - base[rated], len(V), damping)
    return usual + V @ ridge(V[rated], stars - usual[rated], len(rated) * lam)


fold_in.slip("added a column to a row", "V @ taste", "V @ taste[:, None]",
    "Your result is a square, because a column was added to a flat array. `fit_users` returns a matrix "
    "even for one user: take out its row.")
# fmt: on


@fold_in.also_right
def _(*args: Any) -> Any:
    bias, taste = bias_and_taste(args)
    return [usual + bias + film @ taste for film, usual in zip(*args[:2])]


@fold_in.also_right
def _(V: Array, base: Array, rated: Array, stars: Array, lam: float, damping: float) -> Any:
    me = np.zeros_like(rated)
    usual = base + damped_means.reference(me, stars - base[rated], 1, damping)
    return usual + fit_users.reference(V, me, rated, stars - usual[rated], 1, lam) @ V.T
