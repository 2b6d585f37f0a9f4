"""Week 8's cases, known mistakes and other right forms."""

from typing import Any

import numpy as np

from grader.authoring import Args, Array, Exercise, Group, Rng


def numbers(rng: Rng, size: int, *shape: int) -> Array:
    """Off-centre values: whole ones for the smallest cases, so that they can be followed on paper."""
    return rng.normal(2, 3, shape).round(min(size, 2)) + 0.0


def table(rng: Rng, size: int, rows: int, columns: int) -> Array:
    """No singular value is near another or near zero, centred or not, so that every k has one answer."""
    while True:
        X = numbers(rng, size, rows, columns) + rng.permutation(columns)
        spectra = np.linalg.svdvals(X), np.linalg.svdvals(X - X.mean(0))[: rows - 1]
        if all(np.diff(s, append=0).max() < -0.03 * s[0] for s in spectra) and X.mean(0).all():
            return X


def tall(rng: Rng, size: int) -> Array:
    return table(rng, size, 4 + 2 * size, 3 + size // 2)


def wide(rng: Rng, size: int) -> Array:
    return table(rng, size, 3 + size // 2, 4 + 2 * size)


def factors(rng: Rng, size: int, shape: tuple[int, int]) -> Args:
    U, s, Vt = np.linalg.svd(table(rng, size, *shape), full_matrices=False)
    signs = np.sign(Vt.sum(1))  # the same cases, whichever way LAPACK turns the vectors
    return (U * signs).round(4), s.round(1), (Vt * signs[:, None]).round(4), int(rng.integers(len(s)))


layer = Exercise(
    "layer",
    [
        Group("a tall matrix", 1, lambda rng, size: factors(rng, size, (3 + size, 2 + size // 2))),
        Group("a wide matrix", 1, lambda rng, size: factors(rng, size, (2 + size // 2, 3 + size))),
    ],
    hints=(
        "A layer has three ingredients: one singular value, one vector of N entries, and one of d entries. "
        "The table above says which factor holds each, and whether as a row or a column.",
        "Take column j of U and row j of Vt. Make the table of all their products with `np.outer`, and scale it by "
        "the layer's strength. In the docstring's example the ingredients are 5, [0, 1] and [0.6, 0, 0.8].",
    ),
)
# fmt: off
layer.slip("left out the singular value", "s[j] * ", "",
    "Both vectors have length 1, so all your layers are equally strong. Which factor holds their strengths?")
layer.slip("took a row of U", "U[:, j]", "U[j]",
    "A row of U belongs to one row of the data. The left singular vectors run the other way: each has N entries.")
layer.slip("took a column of Vt", "Vt[j]", "Vt[:, j]",
    "The right singular vectors are the columns of V, but you were given V already transposed. Where are they now?")
layer.slip("did not form the outer product", "np.outer(U[:, j], Vt[j])", "U[:, j] @ Vt[j]",
    "On two flat vectors, `@` and `*` pair the entries off one to one, and `.T` does nothing. A layer needs "
    "every entry of one times every entry of the other: a column times a row.")
layer.slip("counted layers from 1", "return", "j = j - 1\nreturn",
    "The formula counts from 1, but here j = 0 is the strongest layer.")
layer.slip("summed the layers so far",
    "s[j] * np.outer(U[:, j], Vt[j])", "sum(s[i] * np.outer(U[:, i], Vt[i]) for i in range(j + 1))",
    "You add up all the layers as far as j. This exercise asks for layer j alone.")
# fmt: on


@layer.also_right
def _(U: Array, s: Array, Vt: Array, j: int) -> Any:
    return [[s[j] * a * b for b in Vt[j]] for a in U.T[j]]


def extreme_rank(rng: Rng, size: int) -> Args:
    X = wide(rng, size) if rng.random() < 0.5 else tall(rng, size)
    return X, [0, min(X.shape) + 2, min(X.shape), 0][size]


low_rank = Exercise(
    "low_rank",
    [
        Group("a tall matrix", 1.5, lambda rng, size: (tall(rng, size), [1, 2, 2, 3][size])),
        Group("a wide matrix", 1.5, lambda rng, size: (wide(rng, size), [1, 2, 2, 3][size])),
        Group("k = 0, or every layer", 1, extreme_rank),
    ],
    hints=(
        "Take the thin SVD of X, as shown above exercise 1. The answer is the sum of its first k layers, and "
        "your `layer` can make each of them.",
        "Start from zeros in the shape of X, and add the layers one by one. Or cut all three factors down to "
        "k layers and multiply them, remembering that `s` is only the diagonal of D.",
        "Try k = 0, and a k larger than the number of singular values. A slice stops at the end by itself, "
        "but a loop must be told to.",
    ),
)
# fmt: off
low_rank.slip("kept one layer too many", "U, s, Vt =", "k = k + 1\nU, s, Vt =",
    "Your matrix has rank k + 1. Counting from 0, which is the last of k layers?")
low_rank.slip("kept one layer too few", "U, s, Vt =", "k = max(k - 1, 0)\nU, s, Vt =",
    "Your matrix has rank k - 1. A slice or a range already stops short of its end.")
low_rank.slip("centred the matrix",
    "np.linalg.svd(X, full_matrices=False)", "np.linalg.svd(X - X.mean(axis=0), full_matrices=False)",
    "Vt[:k]", "Vt[:k] + X.mean(axis=0)",
    "This is PCA's reconstruction: k layers and a mean, which can have rank k + 1. Here X is taken as it is.")
low_rank.slip("left out the singular values", "(U[:, :k] * s[:k])", "U[:, :k]",
    "U and Vt hold directions of length 1. All of the matrix's size is in the factor that you have not used.")
low_rank.slip("transposed Vt again", "Vt[:k]", "Vt[:, :k].T",
    "NumPy's third result is V already transposed: the patterns are its rows. You are using its columns.")
low_rank.slip("returned the codes", " @ Vt[:k]", "",
    "These are each row's k weights. The approximation has X's own shape: what do the weights multiply?")
low_rank.slip("asked for layers that do not exist",
    "(U[:, :k] * s[:k]) @ Vt[:k]", "sum((layer(U, s, Vt, j) for j in range(k)), np.zeros(X.shape))",
    "A matrix has only min(N, d) layers, and k may be larger. Does your code cope with running out of them?")
low_rank.slip("cut the full SVD past its last layer", "X, full_matrices=False", "X",
    "* s[:k]", "@ np.diag(s[:k])",
    "When k exceeds min(N, d), your three factors no longer fit together. The full SVD has spare vectors "
    "with no singular value: the thin one has none.")
low_rank.slip("summed no layers to a single 0", "Vt[:k]", "Vt[:k] if k else 0",
    "With k = 0 there is nothing to add up, and your sum is the number 0. It should still have the shape of X: "
    "what could the sum start from?")
low_rank.slip("multiplied by s as though it were D", "* s[:k]", "@ s[:k]",
    "Your factors do not fit together: print their shapes. They should be N × k, k × k and k × d, and NumPy's "
    "`s` is only the diagonal of D, as a flat vector.")
# fmt: on


@low_rank.also_right
def _(X: Array, k: int) -> Any:
    V = np.linalg.eigh(X.T @ X)[1][:, ::-1][:, :k]
    return np.matrix(X) * V * V.T


@low_rank.also_right
def _(X: Array, k: int) -> Any:
    from scipy.linalg import diagsvd, svd

    U, s, Vt = svd(X.astype(np.float32))
    s[k:] = 0
    return U @ diagsvd(s, *X.shape) @ Vt


def spectrum(rng: Rng, size: int) -> Args:
    s = rng.permutation(12)[: 3 + size] + 2 + rng.random(3 + size).round(min(size, 1))
    return (np.sort(s)[::-1],)


def short_spectrum(rng: Rng, size: int) -> Args:
    (s,) = spectrum(rng, size)
    return (s[:1] if size % 2 else np.append(s[:2], np.zeros(1 + size)),)


rank_errors = Exercise(
    "rank_errors",
    [Group("several values", 1.5, spectrum), Group("one value, or zeros", 0.5, short_spectrum)],
    hints=(
        "Explain each entry of the docstring's example on paper. The squares are 9, 4 and 1: which of them "
        "make 14, which 5, which 1, and which 0?",
        "For each k from 0 up to and including r, add up the squares of the singular values that come after "
        "the first k. Python counts from 0, so the first one left out is at position k.",
    ),
)
# fmt: off
rank_errors.slip("summed the singular values unsquared", "s[k:] ** 2", "s[k:]",
    "A singular value is a layer's size, like the side of a triangle. What adds up in Pythagoras' theorem?")
rank_errors.slip("summed the layers kept", "s[k:]", "s[:k]",
    "Your error grows as more layers are kept. It comes from the layers that are left out.")
rank_errors.slip("started at rank 1", "range(len(s) + 1)", "range(1, len(s) + 1)",
    "Your first entry is the error with one layer. Entry 0 is the error with none: all zeros in place of X.")
rank_errors.slip("stopped before rank r", "len(s) + 1", "len(s)",
    "You are one entry short. The last is for k = r, when every layer is kept.")
rank_errors.slip("left a dropped layer out of the error", "s[k:]", "s[k + 1:]",
    "The formula counts from 1 and Python from 0. With k layers kept, at which index is the first one left out?")
rank_errors.slip("squared after summing", "np.sum(s[k:] ** 2)", "np.sum(s[k:]) ** 2",
    "You add the singular values and then square. At right angles, it is the squares that add.")
rank_errors.slip("ran the total from the strong end", "s[k:]", "s[:len(s) - k]",
    "Your running total starts from the strongest layer, so it holds what is kept, and reversing it "
    "afterwards does not change that. Which layers are the last to be left out?")
# fmt: on


@rank_errors.also_right
def _(s: Array) -> Any:
    return list(s @ s - np.append(0, np.cumsum(s * s)))


component_variances = Exercise(
    "component_variances",
    [
        Group("more rows than columns", 2, lambda rng, size: (tall(rng, size),)),
        Group("more columns than rows", 1, lambda rng, size: (wide(rng, size),)),
    ],
    hints=(
        "The sentence in bold above the exercise turns a singular value into a variance. It holds only for a "
        "centred matrix, so centre first.",
        "Subtract each column's mean, and take the singular values of what is left. Square each, then divide "
        "by the number of rows. The results should add up to the total variance.",
    ),
)
# fmt: off
component_variances.slip("took singular values for variances", "s**2 / len(X)", "s",
    "A singular value is in the data's own units and grows with the number of rows. A variance is a mean of "
    "squares. Look at what stands between V and Vᵀ in the formula for C.")
component_variances.slip("divided without squaring", "s**2", "s",
    "Double the data and your answer doubles, but a variance would be four times as large. D occurs twice in XᵀX.")
component_variances.slip("did not divide by N", " / len(X)", "",
    "These are sums of squares over all the rows, so they would double if each row came twice. A variance is a mean.")
component_variances.slip("divided by N - 1", "len(X)", "(len(X) - 1)",
    "You divide by N - 1, as `np.cov` and scikit-learn do. That is only another convention; here it is N.")
component_variances.slip("did not centre", " - X.mean(axis=0)", "",
    "Your first value mostly measures how far the data lies from the origin. Variance is spread about the mean.")
component_variances.slip("subtracted one mean from every column", "axis=0", "",
    "You subtract a single number from the whole table. Each pixel has its own mean, taken over the rows.")
component_variances.slip("returned all d eigenvalues", "s**2", "np.pad(s**2, (0, X.shape[1] - len(s)))",
    "With more columns than rows, the covariance has d eigenvalues, and most are 0. The SVD gives just the "
    "min(N, d) that are asked for, and far sooner.")
component_variances.slip("divided by the number of singular values", "len(X)", "len(s)",
    "You divide by the number of singular values, which is N only for a wide table. A variance is a mean over "
    "the rows.")
component_variances.slip("squared N too", "s**2 / len(X)", "(s / len(X)) ** 2",
    "You divide by N and then square, so N counts twice. Only the singular value is squared.")
# fmt: on


@component_variances.also_right
def _(X: Array) -> Any:
    return np.linalg.eigvalsh(np.cov(X.T, ddof=0))[::-1][: len(X)].astype(np.float32)


eigenfaces = Exercise(
    "eigenfaces",
    [
        Group("more pixels than photographs", 2, lambda rng, size: (wide(rng, size), [2, 1, 3, 2][size])),
        Group("more photographs than pixels", 2, lambda rng, size: (tall(rng, size), [2, 3, 1, 3][size])),
    ],
    compare="mean_and_directions",
    hints=(
        "An eigenface has one entry for each pixel. Which of the SVD's three factors holds vectors of that length?",
        "Work out the mean row and keep it. Take the thin SVD of X with that mean subtracted. The patterns come as "
        "rows, strongest first, so unlike in week 4 there is nothing to transpose or reverse: keep the first k.",
    ),
)
# fmt: off
eigenfaces.slip("did not centre", "X - mean", "X",
    "You return the mean, but decompose the raw rows, so your first eigenface points roughly at the mean face. "
    "The SVD is PCA only for which matrix?")
eigenfaces.slip("used one mean for all pixels", "axis=0", "",
    "Your mean is one grey level. The mean face is a picture: each pixel is averaged over the photographs.")
eigenfaces.slip("took columns of Vt", "Vt[:k]", "Vt[:, :k].T",
    "NumPy's third result is V already transposed, so the patterns are its rows. You are cutting it the other way.")
eigenfaces.slip("took the left singular vectors", "_, _, Vt", "U, _, Vt",
    "Vt[:k]", "U[:, :k].T",
    "These vectors have one entry for each photograph. An eigenface is a picture, with one for each pixel.")
eigenfaces.slip("returned components as columns", "Vt[:k]", "Vt[:k].T",
    "The directions are right, and many books stack them as columns. Here each eigenface is a row, like a "
    "photograph.")
eigenfaces.slip("scaled the components by their strengths", "_, _, Vt", "_, s, Vt",
    "Vt[:k]", "s[:k, None] * Vt[:k]",
    "Your directions are right, but not of length 1. The singular values belong with the codes.")
eigenfaces.slip("kept every component", "Vt[:k]", "Vt",
    "These are all the components. Only the k with the largest variance are wanted.")
eigenfaces.slip("took the mean after centring", "return mean", "return (X - mean).mean(axis=0)",
    "Your eigenfaces are right, but your mean is zero: it is the mean of the rows after centring. Decoding "
    "needs the one that you subtracted.")
eigenfaces.slip("reversed the order of the SVD", "Vt[:k]", "Vt[::-1][:k]",
    "These are the weakest directions. `eigh` gives its smallest first, but the SVD already starts with the "
    "strongest.")
# fmt: on


@eigenfaces.also_right
def _(X: Array, k: int) -> Any:
    centred = X - X.mean(0)
    rows = np.linalg.eigh(centred @ centred.T)[1].T[::-1][:k] @ centred
    return [X.mean(0, keepdims=True), np.matrix(-rows / np.linalg.norm(rows, axis=1, keepdims=True))]


@eigenfaces.also_right
def _(X: Array, k: int) -> Any:
    U = np.linalg.svd((X - X.mean(0)).T.astype(np.float32)).U
    return X.mean(0).tolist(), U.T[:k].tolist()


def new_rows(rng: Rng, size: int, rows: int) -> Args:
    if size == 0:
        components = rng.permutation(np.array([[0.6, 0.8, 0], [0, 0, 1]]), axis=1)
    else:
        components = np.linalg.qr(rng.normal(size=(4 + size, size))).Q.T
    d = components.shape[1]
    return numbers(rng, size, rows, d), rng.permutation(d) + 1.0, components


round_trip = Exercise(
    "round_trip",
    [
        Group("several photographs", 2, lambda rng, size: new_rows(rng, size, 4 + 2 * size)),
        Group("one photograph", 1, lambda rng, size: new_rows(rng, size, 1)),
    ],
    hints=(
        "These are week 4's `encode` and `decode`, one after the other. Write down the shapes on the way: M "
        "by d, then M by k, then M by d again.",
        "Subtract the given mean, and take each row's dot product with each component: that is Z. To "
        "rebuild, mix the components in those amounts, and put the mean back. Each way is one matrix "
        "product, and just one of them needs a transpose.",
    ),
)
# fmt: off
round_trip.slip("never added the mean back", " + mean", "",
    "Your codes are right. But eigenfaces describe how a face differs from the mean, so their mixture is only "
    "that difference.")
round_trip.slip("encoded uncentred rows", "(X - mean)", "X",
    "The mean face itself should get a code of all zeros. Does it? Something must come off before the dot products.")
round_trip.slip("ignored the mean", "(X - mean)", "X",
    " + mean", "",
    "You use the mean neither going in nor coming out. The eigenfaces are directions away from the mean face.")
round_trip.slip("centred the new rows on their own mean", "Z =", "mean = X.mean(axis=0)\nZ =",
    "You take the mean of X itself, so a photograph on its own would always get the code 0. The eigenfaces "
    "start from the training mean.")
round_trip.slip("returned the codes as columns", "return Z", "return Z.T",
    "Your codes are right, but stand as columns. Each photograph gets a row.")
round_trip.slip("encoded from the new rows' own mean", "X - mean", "X - X.mean(axis=0)",
    "You decode from the training mean, but encode from the mean of X itself. Both ways must start from the "
    "same face, the one that came with the eigenfaces.")
round_trip.slip("misplaced the transpose", "components.T", "components",
    "Z @ components", "Z @ components.T",
    "Your shapes do not fit together. `components` has an eigenface in each row, so it is Vₖ transposed. "
    "Encoding goes from (M, d) to (M, k), and decoding back: which axis must each product sum over?")
round_trip.slip("returned only the rebuilt rows", "Z, Z @", "Z @",
    "The rebuilt rows are right. The docstring asks for a pair, with their codes first.")
# fmt: on


@round_trip.also_right
def _(X: Array, mean: Array, components: Array) -> Any:
    Z = [[np.dot(x - mean, v) for v in components] for x in X]
    return [Z, [mean + sum(amount * v for amount, v in zip(z, components)) for z in Z]]


def bill(rng: Rng, size: int, k: int, spare: float) -> Args:
    """A budget for k eigenfaces, and this share of the price of another."""
    N, d = (int(n) for n in rng.choice(np.arange(3, 10 * 4**size), 2, replace=False))
    return N, d, (k + 1) * d + k * N + int(spare * (N + d - 1))


def roomy_bill(rng: Rng, size: int) -> Args:
    """Size 2 has just one number to spare, which tells a bill that is too high from a strict comparison."""
    N, d, budget = bill(rng, size, int(rng.integers(2, 4 + 9 * size)), rng.uniform(0.1, 1) * (size != 2))
    return N, d, budget + (size == 2)


affordable_k = Exercise(
    "affordable_k",
    [
        Group("some budget to spare", 1, roomy_bill, cases=8),
        Group(
            "an exact fit, one number short, or k = 0",
            1,
            lambda rng, size: bill(rng, size, int(rng.integers(1, 9)) if size != 2 else 0, size % 2),
            cases=8,
        ),
    ],
    hints=(
        "The formula for a rebuilt face has three kinds of ingredient. For each, ask how many numbers it "
        "holds, and whether it is sent once or once for every photograph.",
        "One part of the bill is the same whatever k is, and the rest grows by a fixed amount with each "
        "component. Pay the fixed part first, then see how many whole components the remainder buys.",
        "Test your bill on the docstring's example: with N = 10 and d = 4, k = 2 costs exactly 32, and k = 3 "
        "costs 46.",
    ),
)
# fmt: off
affordable_k.slip("forgot to send the mean", "(budget - d)", "budget",
    "With codes and eigenfaces, the receiver can tell how each face differs from something. From what?")
affordable_k.slip("paid for the codes alone", "(budget - d) // (N + d)", "budget // N",
    "A code says how much of each eigenface to add to the mean face, and the receiver has none of those pictures.")
affordable_k.slip("forgot to send the codes", "(N + d)", "d",
    "The receiver has the mean and the eigenfaces, but nothing about each photograph.")
affordable_k.slip("sent the singular values too", "N + d", "N + d + 1",
    "You pay one number more for each component. The codes are rows of U times D, so the singular values are "
    "already in them.")
affordable_k.slip("returned a fraction", "//", "/",
    "Your bill is right, but part of an eigenface is no use. k is a whole number.")
affordable_k.slip("rounded to the nearest k", "(budget - d) // (N + d)", "round((budget - d) / (N + d))",
    "Your bill is right, but rounding up goes over the budget.")
affordable_k.slip("would not spend the whole budget", "(budget - d)", "max(budget - d - 1, 0)",
    "Your bill is right, but you refuse one that comes to exactly the budget. That is still affordable.")
affordable_k.slip("stopped one past the budget", "(N + d)", "(N + d) + 1",
    "Your bill is right, but this is the first k that you cannot afford.")
# fmt: on


@affordable_k.also_right
def _(N: int, d: int, budget: int) -> Any:
    k = 0
    while d + (k + 1) * d + N * (k + 1) <= budget:
        k += 1
    return float(k)


def gaps(Z: Array, Z_known: Array) -> Array:
    return np.linalg.norm(Z[:, None] - Z_known, axis=2)


def clear_cut(distances: Array) -> Array:
    """Which rows have a nearest neighbour that no rounding could change."""
    first, second = np.sort(distances, axis=1).T[:2]
    return second > 1.02 * first + 0.01


def owners(rng: Rng, count: int) -> Array:
    """Numbers that cannot be taken for positions. Some people own two rows."""
    return rng.permutation(np.resize(rng.permutation(np.arange(20, 60))[: count - count // 3], count))


def codes(rng: Rng, size: int, rows: int, k: int) -> Args:
    """The first rows are those on which the sum of absolute differences would pick another neighbour."""
    while True:
        Z, Z_known = numbers(rng, size, 40, k), numbers(rng, size, 4 + 3 * size, k)
        Z = Z[clear_cut(gaps(Z, Z_known))]
        agreed = np.abs(Z[:, None] - Z_known).sum(2).argmin(1) == gaps(Z, Z_known).argmin(1)
        if len(Z) >= rows:
            return Z[np.argsort(agreed, kind="stable")[:rows]], Z_known, owners(rng, len(Z_known))


nearest_person = Exercise(
    "nearest_person",
    [
        Group("several codes", 2, lambda rng, size: codes(rng, size, 3 + 5 * size, 2 + size)),
        Group(
            "one photograph, or k = 1",
            1,
            lambda rng, size: codes(rng, size, *[(1, 3), (5, 1)][size % 2]),
        ),
    ],
    hints=(
        "Do it for one new code first. Subtracting it from `Z_known` gives a row of differences for each "
        "known photograph, from which you need N distances.",
        "Square the differences, and add them along each row. Find the position of the smallest total "
        "(`np.argmin`), and look up who owns that row. Repeat for every row of Z.",
        "In the docstring's example the nearest rows are 1 and 0, and the answer is their owners.",
    ),
)
# fmt: off
nearest_person.slip("returned the row's position", "people[distances.argmin(axis=1)]", "distances.argmin(axis=1)",
    "You have found the nearest known photograph, but return its row number. Whose photograph is it?")
nearest_person.slip("chose the farthest face", "argmin", "argmax",
    "You pick the largest distance. For a distance, smaller means more alike.")
nearest_person.slip("chose the largest dot product", "np.sum((Z[:, None] - Z_known) ** 2, axis=2)", "-Z @ Z_known.T",
    "A dot product favours long codes, however far away they are. Here we want the distance between the points.")
nearest_person.slip("summed absolute differences", "(Z[:, None] - Z_known) ** 2", "np.abs(Z[:, None] - Z_known)",
    "This is the city-block distance: a fair measure, but another one. The Euclidean distance squares each "
    "difference.")
nearest_person.slip("summed the differences before squaring",
    "np.sum((Z[:, None] - Z_known) ** 2, axis=2)", "np.sum(Z[:, None] - Z_known, axis=2) ** 2",
    "Being too high in one component cancels being too low in another. When must the squaring happen?")
nearest_person.slip("searched along the wrong axis", "axis=1", "axis=0",
    "You find the nearest new photograph for each known one. It should be the other way round: M answers, not N.")
nearest_person.slip("measured one distance to the whole album",
    "distances.argmin(axis=1)", "[row.sum().argmin() for row in distances]",
    "You always name the owner of row 0. With no axis, a norm or a sum gives one number for the whole table, "
    "and you need one for each known row.")
nearest_person.slip("summed over the known rows", "axis=2", "axis=1",
    "You get one distance for each component. A distance sums over the components, and leaves one number for "
    "each known row.")
nearest_person.slip("subtracted the two tables row by row", "Z[:, None]", "Z",
    "axis=2", "axis=1",
    "argmin(axis=1)", "argmin()",
    "Your shapes do not fit together. Subtracting two tables pairs their rows off one to one, but each new "
    "code must meet every known one. Try one row of Z at a time.")
# fmt: on


@nearest_person.also_right
def _(Z: Array, Z_known: Array, people: Array) -> Any:
    return [min(zip(Z_known, people), key=lambda pair: sum((z - pair[0]) ** 2))[1] for z in Z]


@nearest_person.also_right
def _(Z: Array, Z_known: Array, people: Array) -> Any:
    from scipy.spatial.distance import cdist

    return people[cdist(Z, Z_known).argmin(1), None]


def album(rng: Rng, size: int, rows: int) -> Args:
    """New rows from off the album's centre. The first are those that raw pixels would name otherwise."""
    k = 1 + (size + 1) // 2
    while True:
        X_known = table(rng, size, 4 + size, 3 + 2 * size)
        X_new = numbers(rng, size, 40, X_known.shape[1]) + X_known[0]
        X_new[::2] = numbers(rng, size, 20, X_known.shape[1])
        V = np.linalg.svd(X_known - X_known.mean(0)).Vh[:k].T
        distances = gaps(X_new @ V, X_known @ V)
        agreed = distances.argmin(1) == gaps(X_new, X_known).argmin(1)
        usable = np.flatnonzero(clear_cut(distances))
        if len(usable) >= rows:
            chosen = usable[np.argsort(agreed[usable], kind="stable")[:rows]]
            return X_new[chosen], X_known, owners(rng, len(X_known)), k


recognise = Exercise(
    "recognise",
    [
        Group("several new photographs", 3, lambda rng, size: album(rng, size, 2 + 7 * size)),
        Group("one new photograph", 1, lambda rng, size: album(rng, size, 1)),
    ],
    hints=(
        "You have written every part already. Which of your functions learns from photographs, which turns "
        "them into codes, and which turns codes into names?",
        "Learn the mean and k eigenfaces from the known photographs alone. Encode both the known and the new "
        "ones with that same mean and those same eigenfaces. Then find each new code's nearest known one.",
        "`round_trip` returns a pair, and you need only its first half.",
    ),
)


# fmt: off
recognise.slip("compared raw pixels",
    "(X_new - mean) @ directions.T, (X_known - mean) @ directions.T", "X_new, X_known",
    "Your answer is the same whatever k is: you compare whole photographs, or codes of full length.")
recognise.slip("centred the new photographs on their own mean", "X_new - mean", "X_new - X_new.mean(axis=0)",
    "A photograph on its own would become all zeros, whoever it shows. New and known photographs must be "
    "measured from the same mean face.")
recognise.slip("centred only the known photographs", "(X_new - mean)", "X_new",
    "The known codes are measured from the mean face and the new ones from black, so they cannot be compared.")
recognise.slip("learned eigenfaces from the new photographs too",
    "mean = X_known", "both = np.vstack([X_known, X_new])\nmean = both",
    "np.linalg.svd(X_known - mean, full_matrices=False)", "np.linalg.svd(both - mean, full_matrices=False)",
    "The new photographs help to shape your eigenfaces, so one visitor's name depends on the others, and the "
    "test is no longer unseen. Learn from the album alone.")
recognise.slip("took the SVD of uncentred photographs",
    "np.linalg.svd(X_known - mean, full_matrices=False)", "np.linalg.svd(X_known, full_matrices=False)",
    "Your directions come from the raw album, so the first is spent on pointing at the mean face. Eigenfaces "
    "are principal components.")
recognise.slip("used rows of U as the known codes",
    "(X_known - mean) @ directions.T", "np.linalg.svd(X_known - mean).U[:, :k]",
    "The known photographs' codes are rows of U times D. Without D they are on another scale than the new codes.")
recognise.slip("returned the row's position", "return", "people = np.arange(len(people))\nreturn",
    "You have found the nearest known photograph, but return its row number. Whose photograph is it?")
recognise.slip("swapped the new and the known codes", "Z, Z_known =", "Z_known, Z =",
    "You return a name for each known photograph. Which codes are the questions, and which are the album?")
# fmt: on


@recognise.also_right
def _(X_new: Array, X_known: Array, people: Array, k: int) -> Any:
    V = np.linalg.eigh(np.cov(X_known.T))[1][:, -k:].astype(np.float32)
    return [int(people[np.argmin([np.linalg.norm((x - row) @ V) for row in X_known])]) for x in X_new]
