"""Week 1's cases, known mistakes and other right forms."""

from typing import Any

import numpy as np

from grader.authoring import Args, Array, Exercise, Group, Rng


def numbers(rng: Rng, size: int, *shape: int) -> Array:
    """Off-centre values: whole ones for the smallest cases, so that they can be followed on paper."""
    return rng.normal(2, 3, shape).round(min(size, 2)) + 0.0


def labels_and_predictions(rng: Rng, size: int) -> Args:
    y = rng.permutation(np.arange(3 + 5 * size) * 2.0) + rng.integers(1, 9)
    return y, y + rng.choice([-2, -1, 2, 3], len(y)) + (rng.random(len(y)).round(2) if size else 0)


def one_row(rng: Rng, size: int) -> Args:
    y, y_hat = labels_and_predictions(rng, size)
    return y[:1], y_hat[:1]


mse = Exercise(
    "mse",
    [Group("several rows", 1.5, labels_and_predictions), Group("a single row", 0.5, one_row)],
    hints=(
        "Work the docstring's example on paper first: three errors, their three squares, and then the 6.0.",
        "Subtracting two arrays gives all N errors at once. Square each one, and only then average them: "
        "look up `np.mean`. No loop is needed.",
    ),
)
# fmt: off
mse.slip("summed without averaging", "np.mean", "np.sum",
    "Your error grows with the number of rows, so a larger data set would always look worse. "
    "What does the M in MSE stand for?")
mse.slip("squared after averaging", "np.mean((y - y_hat) ** 2)", "np.mean(y - y_hat) ** 2",
    "You average the errors first and square afterwards, so a miss of +3 cancels a miss of -3. "
    "Squaring is there to prevent that: when must it happen?")
mse.slip("squared the summed errors", "np.mean((y - y_hat) ** 2)", "np.sum(y - y_hat) ** 2 / len(y)",
    "You add the errors up before squaring, so misses of opposite sign cancel. Look at where the square sits "
    "in the formula: inside the sum, or outside?")
mse.slip("returned the RMSE", "np.mean((y - y_hat) ** 2)", "np.mean((y - y_hat) ** 2) ** 0.5",
    "This is the RMSE, which is handy for reports. The MSE is still in squared units.")
mse.slip("used absolute errors", "(y - y_hat) ** 2", "np.abs(y - y_hat)",
    "This is the mean absolute error: a fair measure, but another one. In the MSE a miss of 2 costs four "
    "times as much as a miss of 1.")
mse.slip("halved the MSE", "np.mean((y - y_hat) ** 2)", "np.mean((y - y_hat) ** 2) / 2",
    "Some books divide by 2N, to tidy the gradient. That is a convention, not an error, but this course "
    "uses the plain mean.")
mse.slip("left the norm unsquared", "np.mean((y - y_hat) ** 2)", "np.linalg.norm(y - y_hat) / len(y)",
    "A norm is the root of the sum of squares. The formula has the norm squared, which undoes that root.")
mse.slip("wrote a power with a caret", "**", "^",
    "Python cannot apply one of your operations to these values. Is there a `^`? In Python that is not a "
    "power: see the text above the exercise.")
# fmt: on


@mse.also_right
def _(y: Array, y_hat: Array) -> Any:
    return sum((a - b) ** 2 for a, b in zip(y, y_hat)) / len(y)


@mse.also_right
def _(y: Array, y_hat: Array) -> Any:
    return np.array([np.linalg.norm(y - y_hat) ** 2 / y.size], dtype=np.float32)


def poor_predictions(rng: Rng, size: int) -> Args:
    y, y_hat = labels_and_predictions(rng, size)
    return y, y_hat + np.ptp(y) + 2


r_squared = Exercise(
    "r_squared",
    [Group("fair predictions", 1, labels_and_predictions), Group("worse than the mean", 1, poor_predictions)],
    hints=(
        "The fraction compares two forecasts of the same labels: the model's on top, and below it the lazy "
        "one that always says the mean of y. Give each part a line of its own.",
        "Add up the model's squared errors. Do the same with the mean of y in place of the predictions. "
        "Divide the first total by the second, and take the result from 1.",
        "In the docstring's example the two totals are 2 and 14. Print yours, to see which half is off.",
    ),
)
# fmt: off
r_squared.slip("returned the unexplained share", "1 - ", "",
    "You have the share of the variance that the model leaves unexplained, which is 0 for perfect "
    "predictions. What should R² be for those?")
r_squared.slip("compared with the predictions' variance", "y - y.mean()", "y_hat - y_hat.mean()",
    "The yardstick is how much the labels vary, whatever the model does. Yours measures how much the "
    "predictions vary.")
r_squared.slip("divided a sum by a mean", "np.sum((y - y.mean()) ** 2)", "np.var(y)",
    "Your numerator is a sum over the rows and your denominator is a mean (a variance is a mean). "
    "The Ns cancel only if both are of one kind.")
r_squared.slip("divided a mean by a sum", "np.sum((y - y_hat) ** 2)", "np.mean((y - y_hat) ** 2)",
    "Your numerator is a mean over the rows and your denominator is a sum. The Ns cancel only if both are "
    "of one kind.")
r_squared.slip("squared the correlation",
    "1 - np.sum((y - y_hat) ** 2) / np.sum((y - y.mean()) ** 2)", "np.corrcoef(y, y_hat)[0, 1] ** 2",
    "This is the squared correlation. It equals R² for a least-squares fit on its own training data, but it "
    "forgives predictions that are all 1,000 too high. Work from the errors themselves.")
r_squared.slip("kept R² from going negative",
    "1 - np.sum((y - y_hat) ** 2) / np.sum((y - y.mean()) ** 2)",
    "max(0, 1 - np.sum((y - y_hat) ** 2) / np.sum((y - y.mean()) ** 2))",
    "A model can do worse than predicting the mean, and R² should say so. Let it go below zero.")
r_squared.slip("divided by the standard deviation", "np.sum((y - y_hat) ** 2)", "np.mean((y - y_hat) ** 2)",
    "np.sum((y - y.mean()) ** 2)", "np.std(y)",
    "You compare an error in squared units with a spread in plain ones, so the units do not cancel. What "
    "is the MSE of always predicting the mean?")
r_squared.slip("took the mean of the predictions", "y.mean()", "y_hat.mean()",
    "Your lazy forecast is the mean of the predictions. The bar in the formula is over the labels: the "
    "yardstick must not depend on the model.")
# fmt: on


@r_squared.also_right
def _(y: Array, y_hat: Array) -> Any:
    return 1 - np.square(y_hat - y).mean() / np.var(y)


def problem(rng: Rng, size: int, rows: int, columns: int) -> tuple[Array, Array]:
    """Conditioned well enough for float32 and for an optimiser, with no column orthogonal to the next."""
    while True:
        X, y = numbers(rng, size, rows, columns), numbers(rng, size, rows)
        if np.linalg.cond(X) < 12 and np.all(X.T @ X) and np.all(X.T @ y):
            return X, y


def tall(rng: Rng, size: int) -> Args:
    return problem(rng, size, 3 + 6 * size, 2 + size)


def narrow_or_square(rng: Rng, size: int) -> Args:
    return problem(rng, size, 2 + size, 2 + size if size % 2 else 1)


least_squares = Exercise(
    "least_squares",
    [Group("more rows than columns", 2, tall), Group("one column, or as many as rows", 1, narrow_or_square)],
    hints=(
        'Find the normal equations above the exercise. They have the form "a matrix times θ equals a '
        'vector". Which part is the matrix, and which the vector?',
        "Build the matrix, which is d by d, and the vector, which has d entries. Each is one matrix product. "
        "Then let `np.linalg.solve` find θ.",
        "Print both shapes on the docstring's example: they should be (2, 2) and (2,). A 3 in either means "
        "that a transpose is missing or on the wrong side.",
    ),
)
# fmt: off
least_squares.slip("tried to fit every row exactly", "X.T @ X, X.T @ y", "X, y",
    "With more rows than columns, no θ makes Xθ equal y, and only a square system can be solved or inverted. "
    "The normal equations are square, d by d: have you built both of their sides from X the right way round?")
least_squares.slip("added an intercept column",
    "np.linalg.solve(X.T @ X, X.T @ y)", "np.linalg.lstsq(np.column_stack([np.ones(len(X)), X]), y)[0]",
    "You return one coefficient too many, because you add a column of ones. That is the caller's choice: "
    "use X as it comes.")
least_squares.slip("fitted each feature alone", "np.linalg.solve(X.T @ X, X.T @ y)", "X.T @ y / np.sum(X**2, axis=0)",
    "You fit each column as if it were the only one. Features overlap, and the off-diagonal entries of XᵀX "
    "are what stops them from claiming the same credit twice. The equations must be solved together.")
least_squares.slip("inverted entry by entry", "np.linalg.solve(X.T @ X, X.T @ y)", "(X.T @ X) ** -1 @ X.T @ y",
    "In NumPy, `1 / A` and `A ** -1` take the reciprocal of each entry. That is not the inverse matrix, "
    "and it does not solve the equations.")
least_squares.slip("multiplied instead of solving", "np.linalg.solve(X.T @ X, X.T @ y)", "X.T @ X @ X.T @ y",
    "XᵀX multiplies θ in the normal equations, so to get θ alone you must undo that product. You apply it once more.")
least_squares.slip("returned all of lstsq's results", "solve(X.T @ X, X.T @ y)", "lstsq(X, y)",
    "`np.linalg.lstsq` returns four things, and θ is only one of them. Its help text says which.")
least_squares.slip("divided by a matrix", "np.linalg.solve(X.T @ X, X.T @ y)", "X.T @ y / (X.T @ X)",
    "`/` divides entry by entry, which does not undo a matrix product. These are d equations, and they "
    "must be solved together.")
least_squares.slip("returned the predictions", "np.linalg", "X @ np.linalg",
    "These are the best fit's predictions, one for each row. The caller wants the coefficients that make them.")
# fmt: on


@least_squares.also_right
def _(X: Array, y: Array) -> Any:
    return np.linalg.lstsq(X, y)[0].tolist()


@least_squares.also_right
def _(X: Array, y: Array) -> Any:
    A = np.matrix(X)
    return (A.T * A).I * A.T * np.matrix(y).T


def later_months(rng: Rng, size: int) -> Args:
    """From size 2 on, every month but January occurs."""
    return (rng.permutation(np.resize(rng.permutation(np.arange(2, 13)), 2 + 5 * size)),)


def with_january(rng: Rng, size: int) -> Args:
    return (rng.permutation(np.append(later_months(rng, size)[0], 1)),)


month_features = Exercise(
    "month_features",
    [Group("February to December", 1, later_months), Group("with January", 1, with_january)],
    hints=(
        'Each column asks one question of every row: "is it February?", "is it March?", and so on. On paper, '
        "write which column belongs to months 2, 3 and 12.",
        "Start from a table of zeros, N by 11 (`np.zeros`). Go through the rows, and put a 1 in the column "
        "of that row's month.",
        "January has no column, so leave its rows alone. Try the months 1, 2 and 12: a column number of -1 "
        "raises no error, but means the last column.",
    ),
)
# fmt: off
month_features.slip("kept all twelve columns", "arange(2, 13)", "arange(1, 13)",
    "Twelve indicators add up to the intercept's column of ones, so least squares could not tell them from "
    "it. One month has to be the baseline, with no column of its own.")
month_features.slip("let January wrap round to December",
    "(months[:, None] == np.arange(2, 13))", "np.eye(11)[months - 2]",
    "January is getting December's column. What index does your code compute for month 1, and what does "
    "NumPy do with a negative index?")
month_features.slip("dropped December instead of January", "arange(2, 13)", "arange(1, 12)",
    "You made December the baseline. That model is just as good, but here January is the row of zeros, "
    "and column 0 is February.")
month_features.slip("made columns only for the months present", "np.arange(2, 13)", "np.unique(months)[1:]",
    "Your columns depend on which months happen to occur. A model trained on a whole year must be able to "
    "forecast a single week, so each column has to mean the same month every time.")
month_features.slip("put each month one column late",
    "(months[:, None] == np.arange(2, 13))", "(np.eye(11)[months - 1] * (months[:, None] > 1))",
    "Each month lands one column too far to the right, and December falls off the end. Columns count from "
    "0, and January has none: which is February's?")
# fmt: on


@month_features.also_right
def _(months: Array) -> Any:
    return [[month == other for other in range(2, 13)] for month in months]


@month_features.also_right
def _(months: Array) -> Any:
    from scipy.sparse import csr_matrix

    return csr_matrix(np.eye(12)[months - 1][:, 1:])


def months_of_the_year(rng: Rng, size: int) -> Args:
    return rng.permutation(12)[: 3 + 3 * size] + 1, 12


def other_periods(rng: Rng, size: int) -> Args:
    period = int(rng.choice([7, 24, 365]))
    return rng.permutation(2 * period)[: 3 + 3 * size], period


periodic_features = Exercise(
    "periodic_features",
    [Group("months", 1, months_of_the_year), Group("other periods", 1, other_periods)],
    hints=(
        "First turn every t into an angle. One whole period is one full turn of the clock face, and NumPy "
        "measures angles in radians.",
        "Take the sines of all the angles, and their cosines: two arrays of N numbers. Stand them side by "
        "side as columns, for which see `np.column_stack`.",
        "On the docstring's example, a value such as 1.2e-16 where you expect 0 is only rounding, and passes.",
    ),
)
# fmt: off
periodic_features.slip("left out the 2π", "2 * np.pi * t", "t",
    "After one whole period your angle has reached 1, but NumPy measures angles in radians. "
    "How many radians make a full turn?")
periodic_features.slip("went only half way round", "2 * np.pi", "np.pi",
    "One period takes you only half way round the circle, so December ends up opposite the start of the "
    "year and not beside it. How large is a full turn?")
periodic_features.slip("put the cosine first", "np.sin(angle), np.cos(angle)", "np.cos(angle), np.sin(angle)",
    "The values are right, and a model would not mind, but the docstring has the sine in column 0.")
periodic_features.slip("assumed a period of 12", "period", "12",
    "This works for months, but hours come round after 24 and weekdays after 7. Does your code use `period`?")
periodic_features.slip("stacked the features as rows", "column_stack", "array",
    "Your sines and cosines are rows. In a feature matrix each row is one example, and each feature a column.")
periodic_features.slip("rounded π to 3.14", "np.pi", "3.14",
    "The idea is right, but 3.14 is too rough: your circle does not quite close. NumPy knows π in full.")
# fmt: on


@periodic_features.also_right
def _(t: Array, period: int) -> Any:
    return [(np.sin(2 * np.pi * value / period), np.cos(2 * np.pi * value / period)) for value in t % period]


def curves(rng: Rng, size: int) -> Args:
    x = (
        rng.permutation([-3.0, -2.0, 2.0, 3.0, 4.0])[:2]
        if size == 0
        else rng.uniform(-2, 2, 5 + size).round(1)
    )
    return x, 2 + size


def flat_or_straight(rng: Rng, size: int) -> Args:
    return numbers(rng, size, 3 + size), size % 2


polynomial_features = Exercise(
    "polynomial_features",
    [Group("degree 2 and up", 1.5, curves), Group("degree 0 or 1", 0.5, flat_or_straight)],
    hints=(
        "Think of one column at a time: each is the whole of x, raised to one power. Which powers does "
        "degree 2 need, and how many is that?",
        "Make a column for each power from 0 up to and including the degree. Then stand them side by side, "
        "lowest power first: see `np.column_stack`.",
    ),
)
# fmt: off
polynomial_features.slip("stopped one power short", "degree + 1", "degree",
    "Your highest power is one too low. A parabola has degree 2: how many coefficients does it have, and "
    "where does `range` stop?")
polynomial_features.slip("left out the column of ones", "np.arange(degree + 1)", "np.arange(1, degree + 1)",
    "Without the power 0 there is no intercept, and every curve is forced through the origin.")
polynomial_features.slip("put the highest power first", "arange(degree + 1)", "arange(degree + 1)[::-1]",
    "Your columns run from the highest power down, as `np.vander` and `np.polyfit` have them. "
    "Here column j holds the power j.")
polynomial_features.slip("stacked the powers as rows",
    "x[:, None] ** np.arange(degree + 1)", "x ** np.arange(degree + 1)[:, None]",
    "Each of your rows holds one power. In a feature matrix each row is one example, and each feature a column.")
# fmt: on


@polynomial_features.also_right
def _(x: Array, degree: int) -> Any:
    return np.column_stack([x**j for j in range(degree + 1)])


def penalty(rng: Rng) -> float:
    return float(rng.choice([0.3, 0.7, 2.0, 3.0]))


ridge = Exercise(
    "ridge",
    [
        Group("more rows than columns", 2, lambda rng, size: (*tall(rng, size), penalty(rng))),
        Group(
            "more columns than rows",
            1,
            lambda rng, size: (*problem(rng, size, 2 + size, 3 + 2 * size), penalty(rng)),
        ),
        Group("λ = 0", 1, lambda rng, size: (*tall(rng, size), 0.0)),
    ],
    hints=(
        "Start on paper, from the equation above the exercise. Multiply it through to clear the fraction, "
        "open the bracket, and move the term with no θ to the right.",
        "Two terms on the left end in θ. Take θ out as a common factor, which needs the identity matrix in "
        "the penalty's term. You now have a d by d system, to solve as in `least_squares`.",
        "With λ = 0 you should get the normal equations back. If the docstring's example gives 2 and not "
        "1.5, follow N through your algebra again.",
    ),
)
# fmt: off
ridge.slip("dropped the factor N", "N * lam", "lam",
    "Your penalty is N times too weak. The error is averaged over the N rows and the penalty is not, so "
    "follow the 1/N as you rearrange the gradient: which term does N end up beside?")
ridge.slip("doubled the penalty", "N * lam", "2 * N * lam",
    "Your penalty is twice too strong. That is right for courses whose error has 1/2N in front. With ours, "
    "both terms of the gradient carry a 2.")
ridge.slip("divided λ by N", "N * lam", "lam / N",
    "N is on the wrong side of the fraction. To clear the 1/N from the error term you multiply the whole "
    "equation by N: what does that do to the penalty term?")
ridge.slip("took the number of columns for N", "N * lam", "d * lam",
    "You scale the penalty by the number of features. N is what the error is averaged over: the rows.")
ridge.slip("added the penalty to every entry", " * np.eye(d)", "",
    "Adding a number to a NumPy matrix adds it to every entry. Each coefficient's penalty involves that "
    "coefficient alone, so which entries should change?")
ridge.slip("left the first coefficient unpenalised", "np.eye(d)", "np.diag(np.arange(d) > 0)",
    "You spare the first coefficient, as libraries do for an intercept. That is a sound convention, but "
    "here every coefficient is penalised.")
ridge.slip("stacked the penalty without its root", "N * lam", "(N * lam) ** 2",
    "Extra rows under X are a good way to do it, but least squares squares whatever is in those rows. "
    "What must they hold for the square to come out right?")
ridge.slip("ignored λ", "solve(X.T @ X + N * lam * np.eye(d), X.T @ y)", "lstsq(X, y)[0]",
    "This is plain least squares: your answer is the same whatever λ is.")
ridge.slip("kept the 1/N on one side only", "X.T @ X + N * lam", "X.T @ X / N + lam",
    "Your θ is N times too large. Multiply out the gradient's bracket: the 1/N belongs to both of its terms.")
ridge.slip("sized the identity by the rows", "eye(d)", "eye(N)",
    "Two of your shapes do not fit. The system has one equation for each coefficient, however many rows "
    "there are: is every matrix in it d by d, the identity too?")
# fmt: on


@ridge.also_right
def _(X: Array, y: Array, lam: float) -> Any:
    n, d = X.shape
    return np.linalg.lstsq(np.vstack([X, np.sqrt(n * lam) * np.eye(d)]), np.append(y, np.zeros(d)))[0]


@ridge.also_right
def _(X: Array, y: Array, lam: float) -> Any:
    X, y = X.astype(np.float32), y.astype(np.float32)
    return np.linalg.inv(X.T @ X / len(y) + lam * np.identity(X.shape[1])) @ X.T @ y[:, None] / len(y)


@ridge.also_right
def _(X: Array, y: Array, lam: float) -> Any:
    from scipy.optimize import minimize

    return minimize(lambda theta: np.mean((y - X @ theta) ** 2) + lam * theta @ theta, np.zeros(X.shape[1])).x


def two_tables(rng: Rng, size: int) -> Args:
    rows, columns = 3 + 4 * size, 2 + size
    spread = rng.permuted(np.tile(np.arange(rows) ** 2, (columns, 1)), axis=1).T * rng.permutation(columns)
    X_train = spread + np.arange(rows)[:, None] * 0.5 + numbers(rng, size, columns)
    return numbers(rng, size, 1 + 3 * size, columns), X_train


def constant_column(rng: Rng, size: int) -> Args:
    X, X_train = two_tables(rng, size)
    X_train[:, rng.integers(X.shape[1])] = rng.integers(11, 20)
    return X, X_train


standardize = Exercise(
    "standardize",
    [Group("columns that vary", 2, two_tables), Group("a constant column", 1, constant_column)],
    hints=(
        "The two tables have different jobs. X_train is only measured, and X is only transformed. From "
        "X_train you need d means and d standard deviations.",
        "Take both statistics down the columns, with the `axis` argument. Subtract the means from X, then "
        "divide by the deviations. NumPy applies d numbers to every row by itself.",
        "Before dividing, replace each deviation of 0 with a number that changes nothing when you divide by "
        "it. `np.where` chooses entry by entry, which an `if` cannot.",
    ),
)
# fmt: off
standardize.slip("measured X with its own statistics", "X_train.std", "X.std",
    "X_train.mean", "X.mean",
    "You take the mean and deviation from X itself, so the same day would get different features depending "
    "on its company. Both must come from the rows that the model learned from.")
standardize.slip("used one mean for all columns", "std(axis=0)", "std()",
    "mean(axis=0)", "mean()",
    "You use one mean and one deviation for the whole table, which mixes degrees with percentages. "
    "Each column needs its own: look at the `axis` argument.")
standardize.slip("divided by the variance", "X_train.std(axis=0)", "X_train.var(axis=0)",
    "You divide by the variance, which is in squared units, so the units do not cancel.")
standardize.slip("divided by N - 1", "std(axis=0)", "std(axis=0, ddof=1)",
    "Your deviation divides by N - 1, as pandas does. That is only another convention; here it divides by N.")
standardize.slip("divided by zero for a constant column", "np.where(spread > 0, spread, 1)", "spread",
    "A column that never varied in training has a deviation of 0, and you divide by it. One such column "
    "would ruin every prediction. What could you divide by, to leave it unscaled?")
standardize.slip("left a constant column unshifted", "X_train.mean(axis=0)", "X_train.mean(axis=0) * (spread > 0)",
    "You leave a constant column just as it was. It should not be scaled, but it is still shifted by its mean.")
standardize.slip("put all the deviations in one if",
    "np.where(spread > 0, spread, 1)", "(1 if spread == 0 else spread)",
    "There is one mean and one deviation for each column. An `if` cannot judge them all at once, so decide "
    "column by column. If you have no `if`, check which axis you average along.")
# fmt: on


@standardize.also_right
def _(X: Array, X_train: Array) -> Any:
    import pandas as pd

    table = pd.DataFrame(X_train)
    return (pd.DataFrame(X) - table.mean()) / table.std(ddof=0).replace(0, 1)


def three_parts(rng: Rng, size: int) -> Args:
    return rng.permutation(7 + 6 * size), 1 + size, 2 + 2 * size


def an_empty_part(rng: Rng, size: int) -> Args:
    order, n_validation, n_test = three_parts(rng, size)
    return (order, 0, n_test) if size % 2 else (order, n_validation, 0)


split_rows = Exercise(
    "split_rows",
    [Group("three parts", 1, three_parts), Group("an empty part", 1, an_empty_part)],
    hints=(
        "Write out the docstring's `order`, and draw the two cuts that make the three parts. How many "
        "entries lie to the left of each cut?",
        "Work out both cut positions from the length of `order` and the two counts. Then take three slices: "
        "up to the first cut, between the cuts, and from the second on.",
        "Count from the front. Negative positions look handy, but fail when a count is 0: try n_test = 0.",
    ),
)
# fmt: off
split_rows.slip("let training and validation overlap", "order[:train_end]", "order[:test_start]",
    "Your training rows include the validation rows, so the model would be judged on days that it has "
    "already seen. Each row belongs to exactly one part.")
split_rows.slip("ignored the shuffle", "return", "order = np.arange(len(order))\nreturn",
    "You return positions 0, 1, 2, ..., which undoes the shuffle and would leave the test set all winter. "
    "The row numbers are the values inside `order`.")
split_rows.slip("swapped the two sizes", "- n_test", "- n_validation",
    "test_start - n_validation", "test_start - n_test",
    "The validation part has the test part's size, and the other way round.")
split_rows.slip("sliced from minus zero", "len(order) - n_test", "-n_test",
    "Counting from the end fails when the count is 0: `-0` is just `0`, so `order[-0:]` is everything. "
    "Can you find the cut points counting from the front?")
split_rows.slip("took a count for the end of a slice", "train_end:test_start", "train_end:n_validation",
    "Your validation part ends too soon. The second number of a slice is the position at which to stop, "
    "and not how many to take.")
# fmt: on


@split_rows.also_right
def _(order: Array, n_validation: int, n_test: int) -> Any:
    return np.split(order, [len(order) - n_validation - n_test, len(order) - n_test])


def candidates(rng: Rng, size: int, winner: int) -> Args:
    """Models ranked differently by MSE, by penalised MSE and by mean error, with a clear winner."""
    count, rows = 3 + size, 3 + 2 * size
    while True:
        lams = rng.permutation([0.01, 0.1, 3.0, 10.0, 30.0, 100.0])[:count]
        thetas, X, y = numbers(rng, size, count, 2), numbers(rng, size, rows, 2), 4 * numbers(rng, size, rows)
        errors = thetas @ X.T - y
        losses = np.mean(errors**2, axis=1)
        rivals = losses + lams * np.sum(thetas**2, axis=1), errors.mean(axis=1) ** 2
        gaps = np.diff(np.sort(losses))
        if gaps.min() > 1 and all(rival.argmin() != losses.argmin() for rival in rivals):
            shift = winner - losses.argmin()
            return np.roll(lams, shift), np.roll(thetas, shift, axis=0), X, y


choose_lambda = Exercise(
    "choose_lambda",
    [
        Group(
            "the winner is in the middle", 2, lambda rng, size: candidates(rng, size, 1 + size // 2), cases=8
        ),
        Group(
            "the winner is first or last", 1, lambda rng, size: candidates(rng, size, -(size % 2)), cases=8
        ),
    ],
    hints=(
        "Nothing needs fitting: each row of `thetas` is a finished model. How would you score just the first "
        "of them on the validation set?",
        "For each row, predict the validation labels and measure the MSE. Find the position of the smallest "
        "error (`np.argmin`), and return the λ at that position.",
        "In the docstring's example the two errors are 3 and 1/3.",
    ),
)
# fmt: off
choose_lambda.slip("always kept the last candidate", "np.argmin(errors)", "-1",
    "The last candidate always wins. If you keep a best-so-far error, is it updated when you find a better one?")
choose_lambda.slip("chose the largest error", "argmin", "argmax",
    "You pick the model with the highest error. For an error, lower is better.")
choose_lambda.slip("returned the winner's position", "lams[np.argmin(errors)]", "np.argmin(errors)",
    "You have found the winner, but you return its position in the list. The caller wants its λ.")
choose_lambda.slip("returned the winner's error", "lams[np.argmin(errors)]", "min(errors)",
    "This is the winner's error. The caller wants the λ that achieved it.")
choose_lambda.slip("included the penalty when judging",
    "argmin(errors)", "argmin(errors + lams * np.sum(thetas**2, axis=1))",
    "You add the penalty to the validation error, which handicaps every large λ however well it predicts. "
    "The penalty is for training only.")
choose_lambda.slip("fitted again on the validation set", "lams[np.argmin(errors)]", "lams.min()",
    "The smallest λ always wins, as it does whenever a model is judged on the rows that it was fitted to. "
    "Do you fit again here? The models in `thetas` are ready to be judged.")
# fmt: on


@choose_lambda.also_right
def _(lams: Array, thetas: Array, X_val: Array, y_val: Array) -> Any:
    return min(zip(lams, thetas), key=lambda pair: np.linalg.norm(X_val @ pair[1] - y_val))[0]
