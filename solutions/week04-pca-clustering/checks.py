"""Week 4's cases, known mistakes and other right forms."""

from typing import Any

import numpy as np

from grader.authoring import LIBRARIES, Args, Array, Exercise, Group, Rng

CLUSTERING_LIBRARIES = (*LIBRARIES, "scipy.cluster")


def table(rng: Rng, size: int, *shape: int) -> Array:
    """Columns with different means: whole numbers for the smallest cases, to be followed on paper."""
    return (rng.normal(0, 3, shape) + 3 * rng.permutation(shape[-1]) + 2).round(min(size, 2)) + 0.0


def unit_direction(rng: Rng, size: int) -> Args:
    direction = rng.normal(size=2 + size) if size else rng.permutation([3.0, -4.0])
    return table(rng, size, 3 + 4 * size, 2 + size), direction / np.linalg.norm(direction)


def long_direction(rng: Rng, size: int) -> Args:
    X, direction = unit_direction(rng, size)
    return X, (direction * rng.choice([5, 10])).round(1)


variance_along = Exercise(
    "variance_along",
    [Group("a direction of length 1", 1, unit_direction), Group("any other length", 1, long_direction)],
    hints=(
        "First reduce each row to one number: its position along the line. That is a dot product with the "
        "direction, but only once the direction has length 1.",
        "Divide the direction by its length (`np.linalg.norm`). One matrix product then gives the N "
        "positions. Their variance is their mean squared distance from their own mean.",
        "In the docstring's example the positions are 0, 3 and 6. Doubling the direction should not change "
        "your answer.",
    ),
)
# fmt: off
variance_along.slip("did not scale the direction to length 1", " / np.linalg.norm(direction)", "",
    "A longer arrow points along the same line, yet your answer grows with it. The dot product measures "
    "position along a line only when the direction has length 1.")
variance_along.slip("divided the direction by its squared length", "np.linalg.norm(direction)", "np.sum(direction**2)",
    "You shrink the direction too far. The sum of the squares of its entries is its length squared.")
variance_along.slip("measured the spread from the origin",
    "np.var(X @ direction / np.linalg.norm(direction))", "np.mean((X @ direction / np.linalg.norm(direction)) ** 2)",
    "Move the whole cloud and your answer changes, though its spread has not. Variance is measured from the mean.")
variance_along.slip("divided by N - 1",
    "np.var(X @ direction / np.linalg.norm(direction))", "np.var(X @ direction / np.linalg.norm(direction), ddof=1)",
    "Dividing by N - 1 is another convention, not an error. This course divides by N.")
variance_along.slip("returned the standard deviation", "np.var", "np.std",
    "This is the standard deviation. A variance is in squared units.")
variance_along.slip("scaled the columns without adding them up", "@", "*",
    "You multiply entry by entry, which leaves d numbers for each point. A point's position along a line is "
    "a single number: a dot product.")
variance_along.slip("centred on one number",
    "np.var(X @ direction / np.linalg.norm(direction))",
    "np.mean(((X - X.mean()) @ direction / np.linalg.norm(direction)) ** 2)",
    "You subtract one number, the mean of the whole table. The cloud's mean is a point, with a coordinate "
    "for each column: look at `axis`.")
variance_along.slip("divided the direction by its sum", "np.linalg.norm(direction)", "direction.sum()",
    "You make the direction's entries add up to 1. It is its length that should be 1, and a length comes "
    "from Pythagoras.")
# fmt: on


@variance_along.also_right
def _(X: Array, direction: Array) -> Any:
    return direction @ np.cov(X.T, bias=True) @ direction / sum(direction**2)


covariance = Exercise(
    "covariance",
    [
        Group("more rows than columns", 1.5, lambda rng, size: (table(rng, size, 3 + 4 * size, 2 + size),)),
        Group("more columns than rows", 0.5, lambda rng, size: (table(rng, size, 2 + size, 3 + size),)),
    ],
    hints=(
        "Centre the data first: subtract from each column its own mean. In the docstring's example the means "
        "are 3 and 3.",
        "Entry [i, j] is the mean, over the rows, of centred column i times centred column j. One matrix "
        "product makes all those sums: put the transpose where it leaves d by d. Then divide by N.",
    ),
)
# fmt: off
covariance.slip("forgot to centre", " - X.mean(axis=0)", "",
    "You multiply the raw values. Covariance asks whether two features are above their means together, so "
    "what must come off first?")
covariance.slip("subtracted one mean from every column", "axis=0", "",
    "You subtract one number, the mean of the whole table. Each column has its own mean: look at `axis`.")
covariance.slip("centred the rows", "axis=0", "axis=1, keepdims=True",
    "You subtract each row's mean. It is each feature, a column, that should average to zero.")
covariance.slip("divided by N - 1", "len(X)", "(len(X) - 1)",
    "Dividing by N - 1, as `np.cov` and pandas do, is another convention, not an error. This course divides by N.")
covariance.slip("summed without averaging", " / len(X)", "",
    "Your entries grow with the number of rows. A covariance is a mean of products, not their sum.")
covariance.slip("compared rows instead of columns", "centred.T @ centred", "centred @ centred.T",
    "Your matrix is N by N, with an entry for each pair of examples. We want one for each pair of features. "
    "Check which side is transposed; `np.cov` also takes each row for a feature unless told otherwise.")
covariance.slip("used np.cov as it comes", "centred.T @ centred / len(X)", "np.cov(X)",
    "`np.cov` has other conventions: it takes each row for a feature, and divides by N - 1. Try building the "
    "matrix from the formula.")
covariance.slip("divided by the number of columns", "len(X)", "X.shape[1]",
    "You divide by d. Each entry is a mean over the examples: which of X's two sizes counts those?")
# fmt: on


@covariance.also_right
def _(X: Array) -> Any:
    return sum(np.outer(x, x) for x in X) / len(X) - np.outer(X.mean(0), X.mean(0))


@covariance.also_right
def _(X: Array) -> Any:
    return np.cov(X.astype(np.float32), rowvar=False, ddof=0).tolist()


def cloud(rng: Rng, size: int, rows: int, columns: int, k: int) -> Args:
    """The first k variances stand well apart from the next, so any eigensolver finds the same directions."""
    while True:
        turn = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
        spread = rng.normal(size=(rows, columns)) * 5 * 0.7 ** np.arange(columns)
        X = (spread @ turn + table(rng, size, columns)).round(min(size, 2)) + 0.0
        variances = np.append(np.linalg.eigvalsh(np.cov(X.T))[::-1], 0)[: k + 1]
        if np.all(variances[1:] < 0.7 * variances[:-1]) and variances[k - 1] > 0.02 * variances[0]:
            return X, k


def one_or_all(rng: Rng, size: int) -> Args:
    columns = 2 + (size + 1) // 2
    return cloud(rng, size, 4 + 4 * size, columns, columns if size % 2 else 1)


pca = Exercise(
    "pca",
    [
        Group(
            "some of the components",
            2,
            lambda rng, size: cloud(rng, size, 4 + 5 * size, 3 + size, 2 + size // 2),
        ),
        Group("one component, or all", 1, one_or_all),
        Group("more columns than rows", 1, lambda rng, size: cloud(rng, size, 3 + size, 4 + size, 2)),
    ],
    compare="mean_and_directions",
    hints=(
        "The components are eigenvectors of the matrix that your `covariance` returns. Call `np.linalg.eigh` "
        "on it for the docstring's example, and find [0.6, 0.8], or its negative, in what comes back.",
        "`eigh` gives columns, smallest eigenvalue first. You need rows, largest first. So turn the columns "
        "into rows, reverse the order of those rows, and keep k. Return the column means of X with them.",
        "Reversing the wrong axis scrambles the entries inside each vector. The variance along your first "
        "component should equal the largest eigenvalue.",
    ),
)
# fmt: off
pca.slip("kept the smallest variances", "centred.T @ centred", "np.cov(X.T)",
    "[::-1]", "",
    "These are the directions of least variance. In which order does `np.linalg.eigh` return its eigenvalues?")
pca.slip("put the largest variance last", "[::-1][:k]", "[-k:]",
    "You have the right k directions, in rising order of variance. The most important one comes first.")
pca.slip("took rows of the eigenvector matrix", "centred.T @ centred", "np.cov(X.T)",
    "vectors.T", "vectors",
    "NumPy returns each eigenvector as a column. You pick or reorder rows, which takes one entry from each "
    "of several eigenvectors.")
pca.slip("reversed the rows of the eigenvector matrix", "centred.T @ centred", "np.cov(X.T)",
    "vectors.T[::-1]", "vectors[::-1].T",
    "You reorder the rows of the eigenvector matrix, which scrambles the entries inside each eigenvector. "
    "The eigenvectors are its columns, so those are what must be sorted.")
pca.slip("left the eigenvalues unsorted", "eigh(centred.T @ centred)", "eig(np.cov(X.T))",
    ".T[::-1]", ".real.T",
    "`np.linalg.eig` promises no order, so its first k eigenvectors are the right ones only by luck. "
    "Let the eigenvalues decide which to keep.")
pca.slip("returned the components as columns", "[:k]", "[:k].T",
    "Your components are columns, as many books have them. Here each is a row, like a row of X: k by d.")
pca.slip("forgot to centre", "X - mean", "X",
    "Your first component points from the origin towards the cloud, not along the cloud. You return the "
    "mean, but does it come off the data before you multiply?")
pca.slip("used one mean for all columns", "axis=0", "",
    "Your mean is a single number. The centre of the cloud is a point, with one mean for each column.")
pca.slip("took the mean after centring", "return mean", "return centred.mean(axis=0)",
    "Your mean is all zeros, because you measure it after centring. Decoding needs the mean that you took away.")
pca.slip("flipped both axes", "vectors.T[::-1]", "np.flip(vectors.T)",
    "Each component's entries are in reverse order. `np.flip` reverses every axis unless you name one, "
    "and only the order of the eigenvectors should change.")
# fmt: on


@pca.also_right
def _(X: Array, k: int) -> Any:
    return [X.mean(0), -np.linalg.svd(X - X.mean(0), full_matrices=False)[2][:k]]


@pca.also_right
def _(X: Array, k: int) -> Any:
    values, vectors = np.linalg.eig(np.cov(X.T))
    return X.mean(0, keepdims=True), vectors[:, np.argsort(-values.real)[:k]].T.astype(complex)


@pca.also_right
def _(X: Array, k: int) -> Any:
    centred = (X - X.mean(0)).astype(np.float32)
    return X.mean(0).tolist(), np.matrix(np.linalg.eigh(centred.T @ centred)[1]).T[::-1][:k]


def basis(rng: Rng, size: int, k: int, columns: int) -> tuple[Array, Array]:
    """A mean and k perpendicular unit rows, in round numbers for the smallest cases."""
    if size:
        return table(rng, size, columns), np.linalg.qr(rng.normal(size=(columns, columns)))[0][:k]
    rows = np.array([[0.6, 0.8, 0], [0, 0, -1], [-0.8, 0.6, 0]])
    return table(rng, size, columns), rows[:k, rng.permutation(3)]


def rows_to_encode(rng: Rng, size: int, rows: int, k: int) -> Args:
    return table(rng, size, rows, 3 + size), *basis(rng, size, k, 3 + size)


def codes_to_decode(rng: Rng, size: int, rows: int, k: int) -> Args:
    return table(rng, size, rows, k), *basis(rng, size, k, 3 + size)


encode = Exercise(
    "encode",
    [
        Group("several rows", 1.5, lambda rng, size: rows_to_encode(rng, size, 4 + 2 * size, 2 + size // 2)),
        Group("a single row", 0.5, lambda rng, size: rows_to_encode(rng, size, 1, 1 + size)),
    ],
    hints=(
        "A code says how far a row lies from the mean along each component. Use the mean that you are given, "
        "and not the mean of X.",
        "Subtract the mean from every row, then take each row's dot product with each component. One matrix "
        "product does it: you have N by d and k by d, and want N by k, so which needs transposing?",
    ),
)
# fmt: off
encode.slip("projected uncentred data", "(X - mean)", "X",
    "The components describe how a row differs from the mean, so the mean itself should get a code of all "
    "zeros. Does it, with your function?")
encode.slip("centred X on its own mean", "mean", "X.mean(axis=0)",
    "You work out a new mean from X, so a row's code depends on its company. As with standardising in "
    "week 1, the mean is part of the model: use the one that you are given.")
encode.slip("returned one row for each component", "(X - mean) @ components.T", "components @ (X - mean).T",
    "You have a row for each component. Z is a table like X: a row for each example.")
encode.slip("returned the projected points", "components.T", "components.T @ components",
    "You have gone there and back, to d numbers a row. The code is the halfway stage: one position along "
    "each component.")
encode.slip("multiplied shapes that do not fit", ".T", "",
    "The shapes do not fit. Write them down: you have N by d and k by d, and you want N by k. In a matrix "
    "product the two inner sizes must match.")
# fmt: on


@encode.also_right
def _(X: Array, mean: Array, components: Array) -> Any:
    return [[np.dot(x - mean, v) for v in components] for x in X]


decode = Exercise(
    "decode",
    [
        Group("several rows", 1.5, lambda rng, size: codes_to_decode(rng, size, 4 + 2 * size, 2 + size // 2)),
        Group("a single row", 0.5, lambda rng, size: codes_to_decode(rng, size, 1, 1 + size)),
    ],
    hints=(
        "Read a code as directions for a walk: start at the mean, and go that far along each component. Try "
        "it on the docstring's first row, 5 steps along [0.6, 0.8].",
        "Undo the steps of `encode`, last one first. A matrix product of N by k with k by d makes all the "
        "walks at once. The mean comes in after it.",
    ),
)
# fmt: off
decode.slip("never added the mean back", " + mean", "",
    "You have rebuilt how each row differs from the mean, not the row. What should a code of all zeros decode to?")
decode.slip("subtracted the mean again", "+ mean", "- mean",
    "Encoding took the mean away. Decoding has to undo that, not repeat it.")
decode.slip("multiplied shapes that do not fit", "components", "components.T",
    "The shapes do not fit. Write them down: Z is N by k and the components are k by d. The mean has d "
    "entries, so at which stage can it be added?")
decode.slip("returned one column for each example", "Z @ components + mean", "(Z @ components + mean).T",
    "Your rebuilt examples are columns. They should be rows, as they were in X.")
# fmt: on


@decode.also_right
def _(Z: Array, mean: Array, components: Array) -> Any:
    return [mean + sum(amount * v for amount, v in zip(z, components)) for z in Z]


def spectrum(rng: Rng, size: int) -> Array:
    """Whole variances that add up to a power of two, so that every share of them is exact."""
    count, total = 4 + 3 * size, 16 * 4**size
    return np.sort(1.0 + rng.multinomial(total - count, rng.dirichlet(np.ones(count))))[::-1]


def share_between(rng: Rng, size: int) -> Args:
    variances = spectrum(rng, size)
    k = rng.integers(len(variances))
    share = (variances[:k].sum() + rng.choice([0.25, 0.75]) * variances[k]) / variances.sum()
    return variances, float(share.round(2 + size))


def share_met_exactly(rng: Rng, size: int) -> Args:
    variances = spectrum(rng, size)
    if size % 2:
        return np.append(variances, np.zeros(size - 1)), 1.0
    return variances, float(variances[: rng.integers(1, len(variances))].sum() / variances.sum())


components_needed = Exercise(
    "components_needed",
    [Group("any share", 1.5, share_between, cases=8), Group("a share met exactly", 0.5, share_met_exactly)],
    hints=(
        "For the docstring's example, write down the variance kept by 1, 2, 3 and 4 components, each as a "
        "share of the total. Where does it first reach 0.8?",
        "`np.cumsum` gives the running totals. Find the first that is at least the wanted share of the "
        "whole. You return a count of components, and positions start at 0.",
    ),
)
# fmt: off
components_needed.slip("returned a position, not a count", " + 1", "",
    "You are one short. You have found the position of the last component needed, and positions start at 0.")
components_needed.slip("asked for more than the share",
    "np.sum(np.cumsum(variances) < share * variances.sum())",
    "np.argmax(np.cumsum(variances) > share * variances.sum())",
    "When the first k components keep exactly the share asked for, that is enough: the docstring says at least.")
components_needed.slip("compared variances with a share",
    "np.sum(np.cumsum(variances) < share * variances.sum())", "np.argmax(np.cumsum(variances) >= share)",
    "`share` is a fraction, and the variances are in the data's squared units. A fraction of what?")
components_needed.slip("squared the variances", "return", "variances = variances**2\nreturn",
    "The eigenvalues of the covariance matrix are variances already. They need no squaring.")
# fmt: on


@components_needed.also_right
def _(variances: Array, share: float) -> Any:
    return np.searchsorted(np.add.accumulate(variances / variances.sum()), share) + 1


@components_needed.also_right
def _(variances: Array, share: float) -> Any:
    return next(k for k in range(1, len(variances) + 1) if sum(variances[:k] / sum(variances)) >= share)


def distances(X: Array, centroids: Array, order: int = 2) -> Array:
    return np.linalg.norm(X[:, None] - centroids, order, axis=2)


def no_ties(X: Array, centroids: Array) -> bool:
    return bool(np.all(np.diff(np.sort(distances(X, centroids))[:, :2]) > 0.01))


def group_means(X: Array, labels: Array, centroids: Array) -> Array:
    return np.array(
        [X[labels == j].mean(0) if j in labels else old for j, old in enumerate(centroids)], float
    )


def one_step(rng: Rng, size: int, empty: int = 0, whole: bool = False) -> Args:
    """From size 1 on, some point's nearest centroid is another by city-block distance."""
    k, columns = 2 + empty + size // 2, 2 + size % 2
    while True:
        points = table(rng, 0 if whole else size, 5 + 5 * size + k, columns)
        X, centroids = np.split(points.astype(int) if whole else points, [-k])
        if empty:
            centroids[rng.integers(k)] += 20
        labels = distances(X, centroids).argmin(1)
        telling = not size or np.any(labels != distances(X, centroids, 1).argmin(1))
        if telling and no_ties(X, centroids) and len(set(labels)) == k - empty:
            return X, centroids


kmeans_step = Exercise(
    "kmeans_step",
    [
        Group("every cluster gets points", 2, one_step),
        Group("an empty cluster", 1, lambda rng, size: one_step(rng, size, empty=1)),
        Group("arrays of integers", 1, lambda rng, size: one_step(rng, size, whole=True)),
    ],
    compare="same_clusters",
    banned=CLUSTERING_LIBRARIES,
    hints=(
        "Write the assignment first, and look at its labels before you go on. It needs a table of distances, "
        "N by k: from every point to every centroid.",
        "A point's label is the position of the smallest distance in its row (`np.argmin`). Then, for each centroid, "
        "pick out the points with its label and average them down the columns. If there are none, keep the old one.",
        "Write the new centroids into a copy that holds floats. A copy of an integer array would cut the "
        "example's 0.5 down to 0.",
    ),
)
# fmt: off
kmeans_step.slip("took the mean of an empty cluster", "np.unique(labels)", "range(len(centroids))",
    "One centroid is nearest to no point, and the mean of nothing is NaN. What does the docstring say that "
    "such a centroid should do?")
kmeans_step.slip("sent an empty cluster to the origin", "centroids.astype(float)", "np.zeros(centroids.shape)",
    "A centroid with no points ends up at zero, which is nowhere special. It should stay where it was.")
kmeans_step.slip("dropped an empty cluster", "labels, moved", "labels, moved[np.unique(labels)]",
    "You return fewer centroids than you were given, so the labels no longer match their rows. Go through "
    "all k clusters, not only the labels that occur.")
kmeans_step.slip("stored the means in an integer array", "astype(float)", "copy()",
    "Your means have lost their fractions. A copy of an integer array holds integers too, and NumPy cuts off "
    "whatever you store in it.")
kmeans_step.slip("averaged over the features too", "mean(axis=0)", "mean()",
    "All the coordinates of your centroid are equal, since you take one mean of all the cluster's numbers. "
    "Each feature needs its own: look at `axis`.")
kmeans_step.slip("used city-block distance", "axis=2", "ord=1, axis=2",
    "You add up absolute differences. k-means uses straight-line distance, from squared differences: that is "
    "the cost which a mean minimises.")
kmeans_step.slip("assigned the points again after the update",
    "return labels", "return np.linalg.norm(X[:, None] - moved, axis=2).argmin(axis=1)",
    "Your labels belong to the new centroids, which is the first half of the next round. Return the labels "
    "from which the means were taken.")
# fmt: on


@kmeans_step.also_right
def _(X: Array, centroids: Array) -> Any:
    labels = [min(range(len(centroids)), key=lambda j: sum((x - centroids[j]) ** 2)) for x in X]
    return labels, group_means(X, np.array(labels), centroids).tolist()


@kmeans_step.also_right
def _(X: Array, centroids: Array) -> Any:
    return kmeans_step.reference(X.astype(np.float32), centroids[::-1])


def rounds(X: Array, centroids: Array, spares: Any, limit: int = 50) -> list[tuple[Array, Array]]:
    """(labels, centroids) after each round of k-means. An empty cluster stays put once the spares run out."""
    unused = list(spares)
    history: list[tuple[Array, Array]] = []
    while len(history) < limit and (len(history) < 2 or np.any(history[-1][0] != history[-2][0])):
        labels = distances(X, centroids).argmin(1)
        centroids = group_means(X, labels, centroids)
        for j in range(len(centroids)):
            if j not in labels and unused:
                centroids[j] = unused.pop(0)
        history.append((labels, centroids))
    return history


def whole_run(rng: Rng, size: int, empty: int) -> Args:
    """A run of several rounds with no tie in any, in which clusters fall empty exactly `empty` times.

    In the smallest cases with an empty cluster, the first round gives every point the label 0.
    """
    k = 2 + empty + size // 2 if size else 2
    while True:
        X = table(rng, size, 6 + 6 * size, 2)
        centroids, spares = table(rng, size, k, 2), rng.permutation(X)[: empty + 1]
        centroids[(rng.permutation(k) if size else [1])[:empty]] += 20
        history = rounds(X, centroids, spares)
        missing = [k - len(set(labels)) for labels, _ in history]
        clear = all(no_ties(X, at) for at in [centroids, *(at for _, at in history)])
        if clear and sum(missing) == empty and len(history) >= 3 + min(size, 2):
            return X, centroids, spares


def empty_again(rng: Rng, size: int) -> Args:
    """One cluster is empty in the first round and one in a later round, where the choice of spare matters."""
    while True:
        X, centroids = table(rng, size, 6 + 2 * size, 2), table(rng, size, 3 + size, 2)
        centroids[rng.integers(len(centroids))] += 20
        spares = rng.permutation(X)[:3]
        history = rounds(X, centroids, spares)
        missing = [len(centroids) - len(set(labels)) for labels, _ in history]
        if missing[0] != 1 or sum(missing) != 2:
            continue
        reused = rounds(X, centroids, [spares[0]] * 50)[-1][0]
        matters = np.any((reused[:, None] == reused) != (history[-1][0][:, None] == history[-1][0]))
        if matters and all(no_ties(X, at) for at in [centroids, *(at for _, at in history)]):
            return X, centroids, spares


kmeans = Exercise(
    "kmeans",
    [
        Group("no cluster falls empty", 2, lambda rng, size: whole_run(rng, size, 0)),
        Group("clusters fall empty", 1.5, lambda rng, size: whole_run(rng, size, 1 + (size > 0))),
        Group("a cluster falls empty in a later round", 0.5, empty_again),
    ],
    compare="same_clusters",
    banned=CLUSTERING_LIBRARIES,
    hints=(
        "Put your `kmeans_step` in a loop. Two things must be remembered from round to round: the previous "
        "labels, and how many spares you have used.",
        "In each round, take a step. Go through the cluster numbers in order, and give each one that is "
        "missing from the labels the next spare. Stop if the labels equal the previous ones "
        "(`np.array_equal`), and otherwise remember them.",
        "Before the first round there are no labels, so start with something that equals none, such as None. "
        "Zeros will not do: the docstring's first round labels every point 0.",
    ),
)
# fmt: off
kmeans.slip("stopped after one round", "previous = labels", "return labels, centroids",
    "You stop after one round. If your loop compares old values with new ones, are they two arrays, or two "
    "names for the same one? Writing into an array changes it under every name.")
kmeans.slip("stopped after two rounds",
    "previous = labels", "if previous is not None:\n    return labels, centroids\nprevious = labels",
    "You stop after the second round, while points are still changing cluster. Look at your test: it should "
    "pass only when all the labels are the same, and the old labels must not be overwritten by the new.")


@kmeans.mistake(
    "took zeros for the labels before the first round",
    "When the first round puts every point in cluster 0, you stop at once. What do you compare the first "
    "labels with? Before any round there are no labels, so start from something that no round can give.",
)
def _(X: Array, centroids: Array, spares: Array) -> Any:
    history = rounds(X, centroids, spares)
    return history[-1] if history[0][0].any() else history[0]


kmeans.slip("left empty clusters where they were",
    "next(unused) for group in groups", "old for group, old in zip(groups, centroids)",
    "A centroid that gets no points stays stranded, so you find fewer than k clusters. That was the rule for "
    "one step; the whole method restarts it on a spare point.")
kmeans.slip("used the same spare every time", "next(unused)", "spares[0]",
    "Two empty clusters restart on the same point, and only one of them can win it. Each spare is used once: "
    "keep count across clusters and across rounds.")
kmeans.slip("took the spares from the end", "iter(spares)", "iter(spares[::-1])",
    "Any random point would do in practice, but so that we can compare answers, take the spares from the "
    "first row on.")
kmeans.slip("numbered the spares by cluster",
    "next(unused) for group in groups", "spares[j] for j, group in enumerate(groups)",
    "You pick a spare by the empty cluster's own number. The spares are a queue: whichever cluster falls "
    "empty takes the first one that has not been used.")
kmeans.slip("began the spares again in each round", "previous = labels", "unused, previous = iter(spares), labels",
    "When a cluster falls empty in a later round, you go back to the first spare. It has been used: your "
    "count must last for the whole run.")
# fmt: on


@kmeans.also_right
def _(X: Array, centroids: Array, spares: Array) -> Any:
    used = 0
    while True:
        labels, moved = kmeans_step.reference(X, centroids)
        empty = np.setdiff1d(np.arange(len(moved)), labels)
        moved[empty], used = spares[used : used + len(empty)], used + len(empty)
        if np.allclose(moved, centroids):
            return (len(moved) - 1 - labels).tolist(), moved[::-1]
        centroids = moved


def merge_by(X: Array, gap: Any, join: Any = np.vstack) -> Array:
    """The merges when `gap(A, B)` measures two clusters' points and `join([A, B])` unites them."""
    clusters, merges = dict(enumerate(X[:, None])), []
    for number in range(len(X), 2 * len(X) - 1):
        height, a, b = min((gap(clusters[a], clusters[b]), a, b) for a in clusters for b in clusters if a < b)
        clusters[number] = join([clusters.pop(a), clusters.pop(b)])
        merges.append([a, b, height])
    return np.array(merges)


def centre_gap(A: Array, B: Array) -> float:
    return float(np.linalg.norm(A.mean(0) - B.mean(0)))


def points_to_merge(rng: Rng, size: int, falling: bool) -> Args:
    """Points whose merges have no near ties, and whose heights fall somewhere or nowhere."""
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import pdist

    while True:
        X = table(rng, size, 4 + 2 * size, 2 + size % 2)
        merges = linkage(X, "centroid")
        if np.any(np.diff(merges[:, 2]) < 0) != falling:
            continue
        members = [[i] for i in range(len(X))]
        for a, b in merges[:, :2].astype(int):
            members.append(members[a] + members[b])
        gaps = pdist([X[rows].mean(0) for rows in members])
        if merges[0, 2] > 0 and all(np.sum(abs(gaps - height) < 0.005) == 1 for height in merges[:, 2]):
            return (X,)


centroid_linkage = Exercise(
    "centroid_linkage",
    [
        Group("distances that rise", 3, lambda rng, size: points_to_merge(rng, size, False)),
        Group("a distance that falls", 1, lambda rng, size: points_to_merge(rng, size, True)),
    ],
    compare="same_merges",
    banned=CLUSTERING_LIBRARIES,
    hints=(
        "Keep a dictionary from each living cluster's number to the list of its rows. At the start, cluster i holds "
        "only row i. First write the search for the nearest pair, and try it on the docstring's example.",
        "Repeat N - 1 times: find each cluster's centroid from its rows, and the pair whose centroids are nearest. "
        "Record their numbers and distance. Remove both, and enter their joined rows under the next new number.",
        "Never pair a cluster with itself, at distance 0. And a merged centroid is the mean of all its "
        "points, which is seldom halfway between the two old centroids.",
    ),
)
# fmt: off
centroid_linkage.slip("averaged two centroids without their sizes",
    "X[members[new]].mean(axis=0)", "(centres[a] + centres[b]) / 2",
    "You put the new centroid halfway between the old two. When a cluster of ten takes in one point, how far "
    "should its mean move?")


@centroid_linkage.mistake(
    "used single linkage",
    "You measure two clusters by their closest pair of points. That is single linkage, another method: here "
    "the distance runs from mean to mean.",
)
def _(X: Array) -> Any:
    return merge_by(X, lambda A, B: distances(A, B).min())


@centroid_linkage.mistake(
    "used average linkage",
    "You take the mean of the distances between points. That is average linkage, another method: here it is "
    "the distance between the means.",
)
def _(X: Array) -> Any:
    return merge_by(X, lambda A, B: distances(A, B).mean())


centroid_linkage.slip("recorded squared distances", "gaps.min()", "gaps.min() ** 2",
    "Your merges are right. Squared distances pick the same pairs, but the table records the distance itself.")
centroid_linkage.slip("sorted the merges by distance",
    "np.array(merges)", "np.array(sorted(merges, key=lambda merge: merge[2]))",
    "A later merge can be at a smaller distance than an earlier one. Keep the rows in the order in which the "
    "merges happened.")
centroid_linkage.slip("recorded positions in a shrinking list",
    "[a, b, gaps.min()]", "[numbers.index(a), numbers.index(b), gaps.min()]",
    "You record where the clusters sit in your list, and those positions shift as it shrinks. A cluster keeps "
    "one number for life, and each new cluster takes the next unused one.")


@centroid_linkage.mistake(
    "gave a merged cluster an old number",
    "Your merged cluster keeps the number of one of its parts. Here it gets a new one: N for the first merge, "
    "N + 1 for the second, and so on.",
)
def _(X: Array) -> Any:
    merges, names = centroid_linkage.reference(X), list(range(len(X)))
    for row in merges:
        row[:2] = names[int(row[0])], names[int(row[1])]
        names.append(min(row[:2]))
    return merges


centroid_linkage.slip("numbered from N + 1", "len(X) + len(merges)", "len(X) + len(merges) + 1",
    "Your new clusters' numbers are one too high. The points are 0 to N - 1, so the first free number is N.")
# fmt: on


@centroid_linkage.mistake(
    "averaged over the features too",
    "Your centroid is one number, the mean of all the cluster's entries. It should be a point, with a mean "
    "for each feature: look at `axis`.",
)
def _(X: Array) -> Any:
    return merge_by(X, lambda A, B: abs(A.mean() - B.mean()))


@centroid_linkage.also_right
def _(X: Array) -> Any:
    return [(int(b), int(a), height) for a, b, height in merge_by(X.astype(np.float32), centre_gap)]


def tree_and_k(rng: Rng, size: int, where: str) -> Args:
    """With `where` "fall", the cut lies just after a merge that is higher than the next."""
    from scipy.cluster.hierarchy import linkage

    (X,) = points_to_merge(rng, size + (size > 0), where == "fall")
    merges = linkage(X, "centroid")[:, :3].round(3)
    if where == "fall":
        return merges, int(len(merges) - np.argmax(np.diff(merges[:, 2]) < 0))
    if where == "end":
        return merges, 1 if size % 2 else len(X)
    return merges, int(rng.integers(2, 3 + size))


cut_tree = Exercise(
    "cut_tree",
    [
        Group("a few clusters", 1.5, lambda rng, size: tree_and_k(rng, size, "middle")),
        Group("a distance that falls", 1, lambda rng, size: tree_and_k(rng, size, "fall")),
        Group("one cluster, or N", 0.5, lambda rng, size: tree_and_k(rng, size, "end")),
    ],
    compare="same_partition",
    banned=CLUSTERING_LIBRARIES,
    hints=(
        "You start with N clusters, and each merge leaves one fewer. What is N, given the table? And how "
        "many of its rows must you replay to be left with k?",
        "Give each point its own number as its label. For each row that you replay, find all the points that carry "
        "either of its two numbers, and give them the number of the new cluster: N for the first row, and so on.",
        "In the docstring's example the labels go from [0, 1, 2, 3] to [4, 1, 4, 3] to [5, 5, 5, 3], which "
        "is a right answer.",
    ),
)
# fmt: off
cut_tree.slip("made k merges", "N - k", "k",
    "k counts the clusters that are left, not the merges made. You start with N clusters, and each merge "
    "leaves one fewer.")
cut_tree.slip("stopped one merge early", "N - k", "max(0, N - k - 1)",
    "You leave one cluster too many. The table has N - 1 rows, not N: how many merges take N clusters to k?")
cut_tree.slip("made one merge too many", "N - k", "N - k + 1",
    "You leave one cluster too few. Try k = N in your head: how many merges should be made then?")
cut_tree.slip("relabelled only single points", "(labels == a) | (labels == b)", "[int(i) for i in (a, b) if i < N]",
    "A number of N or more stands for a whole cluster, made by an earlier row. When it is merged, all of its "
    "points must come along.")
cut_tree.slip("cut by distance",
    "enumerate(merges[: N - k])", "[(i, merges[i]) for i in sorted(merges[:, 2].argsort()[: N - k])]",
    "You choose the merges by their distance, but distances can fall, so the smallest are not always the "
    "earliest. Go by the order of the rows.")
# fmt: on


@cut_tree.also_right
def _(merges: Array, k: int) -> Any:
    n = len(merges) + 1
    members = {i: {i} for i in range(n)}
    for row in range(n - k):
        members[n + row] = members.pop(int(merges[row, 0])) | members.pop(int(merges[row, 1]))
    return [next(j for j, group in enumerate(members.values()) if i in group) for i in range(n)]
