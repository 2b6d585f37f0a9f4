"""Week 2: linear rules, naive Bayes, logistic regression and support vector machines."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from scipy.special import expit, log_expit

from mlcourse.attempt import Function
from mlcourse.explore._classification_data import (
    COPIES,
    Points,
    best_curve,
    clouds,
    coefficients,
    copied_word,
    crowd,
    curve_loss,
    logistic,
    shouting,
    svm,
    walk,
)
from mlcourse.explorer import Explorer, choice, log_slider, slider, yours
from mlcourse.plain import Array
from mlcourse.plots import BLACK, BLUE, GREEN, GREY, ORANGE, PINK, RED, panels

FAR = 100  # beyond the edge of every panel
CAPITALS = "$x_1$: $\\log_{10}$ of the longest run of capitals"
NEGATIVE: dict[str, Any] = {"marker": "o", "color": BLUE, "linestyle": "", "markersize": 6}
POSITIVE: dict[str, Any] = {"marker": "^", "color": ORANGE, "linestyle": "", "markersize": 7}


def _band(theta: Array, low: float, high: float) -> Array:
    """The corners of the strip whose scores lie between low and high. The first two score `low`."""
    length = np.hypot(*theta[1:])
    across = theta[1:] / length
    along = FAR * np.array([-across[1], across[0]])
    near, far = (across * (score - theta[0]) / length for score in (low, high))
    return np.array([near - along, near + along, far + along, far - along])


def _line(theta: Array) -> Array:
    return _band(theta, 0, 0)[:2].T


def _draw_loss_map(axes: Axes, intercepts: tuple[float, float], slopes: tuple[float, float]) -> None:
    grid = np.meshgrid(np.linspace(*intercepts, 40), np.linspace(*slopes, 40))
    contours = axes.contour(*grid, curve_loss(np.stack(grid, -1)), [0.54, 0.65, 1, 2, 3], colors=GREY)
    axes.clabel(contours, fmt="%g", fontsize=12, colors=BLACK)
    axes.set(xlabel="intercept $θ_0$", ylabel="slope $θ_1$", xlim=intercepts, ylim=slopes)


def _draw_classes(axes: Axes, points: Points, names: tuple[str, str] = ("negative", "positive")) -> None:
    axes.plot(*points.X[points.y <= 0].T, **NEGATIVE, label=names[0])
    axes.plot(*points.X[points.y > 0].T, **POSITIVE, label=names[1])


def boundary() -> Explorer:
    """Place a linear rule by hand."""
    emails, intercepts = shouting(), np.linspace(-8, 2, 201)
    figure, (left, right) = panels(3, 2)
    _draw_classes(left, emails, ("ham", "spam"))
    left.set(xlabel=CAPITALS, ylabel="$x_2$: root of the % of “!”", xlim=(-0.1, 3.5), ylim=(-0.1, 2.3))
    side = Polygon(np.zeros((4, 2)), facecolor=(ORANGE, 0.15), edgecolor=BLACK, label="called spam")
    side.set_linewidth(2)
    left.add_patch(side)
    (steps,) = right.plot([], [], color=GREY, drawstyle="steps-mid")
    (dot,) = right.plot([], [], "o", color=BLACK, markersize=10, clip_on=False)
    right.set(xlabel="intercept $θ_0$", ylabel="e-mails on the wrong side", xlim=(-8, 2), ylim=(0, 250))
    figure.legend(loc="outside upper center", ncols=3, markerscale=1.6)

    def update(intercept: float, capitals: float, marks: float) -> str:
        theta = np.array([intercept, capitals, marks])
        cuts = -np.append(intercepts, intercept)[:, None]
        wrong = np.sum(np.greater(emails.X @ theta[1:], cuts) != emails.y, axis=1)
        # With no slopes, every point scores θ₀: a faint slope puts the boundary far off on the right side.
        drawn = theta if theta[1:].any() else np.array([10 if intercept > 0 else -10, 1, 0])
        side.set_xy(_band(drawn, 0, FAR))
        steps.set_data(intercepts, wrong[:-1])
        dot.set_data([intercept], wrong[-1:])
        return f"This rule gets {wrong[-1]} of the {len(emails.y)} e-mails wrong."

    controls = {
        "intercept": slider("θ₀", -8, 2, -4, 0.1),
        "capitals": slider("θ₁", -1, 5, 2, 0.1),
        "marks": slider("θ₂", -1, 5, 0, 0.1),
    }
    alt = "Spam and ham by their capitals and exclamation marks, cut by a line, beside its count of mistakes."
    return Explorer(figure, update, [side, steps, dot], controls, alt)


def curve(squash: Function | None = None) -> Explorer:
    """Fit a sigmoid by hand. `squash(t)` is a student's sigmoid, drawn dashed over ours."""
    emails, grid = shouting(), np.linspace(0, 3.4, 80)
    x, y = emails.X[:, 0], emails.y
    least = curve_loss(best_curve())
    figure, (left, right) = panels(3, 2)
    jitter = np.random.default_rng(0).uniform(-0.04, 0.04, len(y))
    _draw_classes(left, Points(np.column_stack([x, y + jitter]), y), ("ham", "spam"))
    (ours,) = left.plot([], [], color=BLACK, label="the model")
    (theirs,) = left.plot([], [], "--", color=RED, label="with your sigmoid" if squash else None)
    left.set(xlabel=CAPITALS, ylabel="probability of spam", xlim=(-0.1, 3.5), ylim=(-0.1, 1.1))
    _draw_loss_map(right, (-8, 2), (-1, 6))
    right.set_title("loss of each curve")
    (dot,) = right.plot([], [], "o", color=BLACK, markersize=12, clip_on=False)
    figure.legend(loc="outside upper center", ncols=4, markerscale=1.6)

    def update(intercept: float, slope: float) -> str:
        scores = intercept + slope * grid
        student, remark = yours(squash, (scores,), expit(scores))
        ours.set_data(grid, expit(scores))
        theirs.set_data(grid, student)
        dot.set_data([intercept], [slope])
        loss = curve_loss(np.array([intercept, slope]))
        return f"This curve's loss is {loss:.3f}. The best curve's is {least:.3f}.{remark}"

    controls = {
        "intercept": slider("intercept θ₀", -8, 2, 0, 0.1),
        "slope": slider("slope θ₁", -1, 6, 0, 0.1),
    }
    alt = "A sigmoid through spam and ham against their capitals, and its place on a contour map of the loss."
    return Explorer(figure, update, [ours, theirs, dot], controls, alt)


def descent(fit: Function | None = None) -> Explorer:
    """Gradient descent. Where a student's `fit(X, y, lam, lr, steps)` ends up is marked with a cross."""
    emails, least = shouting(), curve_loss(best_curve())
    X = np.column_stack([np.ones(len(emails.y)), emails.X[:, 0]])
    figure, (left, right) = panels(3, 2)
    _draw_loss_map(left, (-7.5, 1), (-1.5, 5.5))
    left.plot(*best_curve(), "*", color=ORANGE, markersize=20, label="lowest loss")
    (trail,) = left.plot([], [], "o-", color=BLUE, linewidth=1, markersize=4, label="steps")
    (end,) = left.plot([], [], "o", color=BLACK, markersize=9, label="where it stops")
    (cross,) = left.plot([], [], "x", color=RED, markersize=15, mew=3, label="your fit" if fit else None)
    right.axhline(float(least), color=ORANGE, linestyle="--", linewidth=1.5)
    (history,) = right.plot([], [], color=BLUE, linewidth=2)
    right.set(xlabel="step", ylabel="loss", xlim=(0, 80), ylim=(0.5, 1.3))
    figure.legend(loc="outside upper center", ncols=4)

    def update(lr: float, steps: int) -> str:
        path = walk(lr, steps)
        losses = curve_loss(path)
        theirs, remark = yours(fit, (X, emails.y, 0.0, lr, steps), path[-1])
        trail.set_data(*path.T)
        end.set_data(*path[-1, :, None])
        cross.set_data(*theirs[:, None])
        history.set_data(range(steps + 1), losses)
        return f"At step {steps} the loss is {losses[-1]:.3f}. The lowest possible is {least:.3f}.{remark}"

    controls = {"steps": slider("steps", 0, 80, 5), "lr": slider("learning rate η", 0.1, 5, 2, 0.1)}
    alt = "The path of gradient descent over a contour map of the loss, beside the loss at each step."
    return Explorer(figure, update, [trail, end, cross, history], controls, alt)


def copies() -> Explorer:
    """One column, repeated: naive Bayes counts it every time, and logistic regression does not."""
    results = copied_word()
    figure, (left, right) = panels(1, 1)
    curves = {
        name: [axes.plot([], [], look, color=colour)[0] for axes in (left, right)]
        for name, look, colour in zip(results, ["s--", "o-"], [PINK, GREEN])
    }
    left.set(ylabel="total weight of “free”", ylim=(0, 50))
    right.set(ylabel="validation e-mails wrong (%)", ylim=(0, 20))
    for axes in (left, right):
        axes.set(xlabel="copies of the column for “free”", xticks=[1, 5, 10, 15, 20], xlim=(0, 21))
    figure.legend([pair[0] for pair in curves.values()], list(curves), loc="outside upper center", ncols=2)

    def update(count: int) -> str:
        for name, (votes, mistakes) in results.items():
            for line, values in zip(curves[name], (votes, 100 * mistakes)):
                line.set_data(COPIES[:count], values[:count])
        each = (
            f"{name} gives the word a weight of {votes[count - 1]:.1f}, and gets {mistakes[count - 1]:.0%} wrong"
            for name, (votes, mistakes) in results.items()
        )
        return f"With {count} {'copy' if count == 1 else 'copies'}, {'; '.join(each)}."

    alt = "The weight of one word, and the share of mistakes, as its column is repeated, for two classifiers."
    moving = [line for pair in curves.values() for line in pair]
    return Explorer(figure, update, moving, {"count": slider("copies", 1, COPIES[-1], 1)}, alt)


def easy_points() -> Explorer:
    """A crowd of points on the right side of the boundary moves logistic regression, and not the SVM."""

    def fits(count: int, place: float) -> tuple[Array, Array]:
        X, y = map(np.concatenate, zip(clouds("overlapping"), crowd(count, place)))
        return coefficients(logistic(1 / 0.2).fit(X, y)), coefficients(svm(0.2).fit(X, y))

    before = fits(0, 0)
    figure, (left, right) = panels(3, 2)
    _draw_classes(left, clouds("overlapping"))
    (added,) = left.plot([], [], "+", color=RED, markersize=5, label="added positives")
    left.plot(*_line(before[0]), color=GREEN, linewidth=1)
    (moved_line,) = left.plot([], [], color=GREEN, label="logistic regression")
    (steady_line,) = left.plot([], [], "--", color=BLACK, label="SVM")
    left.set(xlabel="$x_1$", ylabel="$x_2$", xlim=(-3.5, 6.5), ylim=(-4, 4))
    signed = np.linspace(-2, 10, 100)
    right.plot(signed, -log_expit(signed), color=GREEN)
    right.plot([-2, 1, 10], [3, 0, 0], "--", color=BLACK)
    right.set(xlabel="signed score $m$", ylabel="loss of one point", xlim=(-2, 10), ylim=(-0.15, 3))
    (costs,) = right.plot([], [], "+", color=RED, markersize=9)
    figure.legend(loc="outside upper center", ncols=5, markerscale=1.6, columnspacing=1.2)

    def update(count: int, place: float) -> str:
        extra, after = crowd(count, place).X, fits(count, place)
        added.set_data(*extra.T)
        moved_line.set_data(*_line(after[0]))
        steady_line.set_data(*_line(after[1]))
        scores = after[0][0] + extra @ after[0][1:]
        costs.set_data(scores, -log_expit(scores))
        moved = [abs(old[0] / old[1] - new[0] / new[1]) for old, new in zip(before, after)]
        X, y = clouds("overlapping")
        wrong = [np.sum(np.sign(theta[0] + X @ theta[1:]) != y) for theta in after]
        return (
            f"Logistic regression's boundary has moved {moved[0]:.2f} along x₁, and gets {wrong[0]} of the "
            f"first {len(y)} points wrong. The SVM's has moved {moved[1]:.2f}, and gets {wrong[1]} wrong."
        )

    controls = {
        "count": slider("points added", 0, 500, 0, 10),
        "place": slider("at x₁ =", 2.2, 6, 2.2, 0.1),
    }
    alt = "Two boundaries between generated points as easy points are added, beside the two losses."
    return Explorer(figure, update, [added, moved_line, steady_line, costs], controls, alt)


def street() -> Explorer:
    """The λ slider of a soft-margin SVM, whose intercept is free."""
    figure, (left, right) = panels(3, 2)
    (negatives,) = left.plot([], [], **NEGATIVE, label="negative")
    (positives,) = left.plot([], [], **POSITIVE, label="positive")
    strip = Polygon(np.zeros((4, 2)), facecolor=(GREY, 0.2), edgecolor=GREY, label="the street")
    left.add_patch(strip)
    (middle,) = left.plot([], [], color=BLACK)
    (rings,) = left.plot([], [], "o", color=BLACK, fillstyle="none", markersize=13, label="support vector")
    left.set(xlabel="$x_1$", ylabel="$x_2$", xlim=(-7.5, 7.5), ylim=(-4, 4), aspect="equal")
    right.plot([-2, 1, 8], [3, 0, 0], color=GREY)
    right.set(xlabel="signed score $m$", ylabel="hinge loss", xlim=(-2, 6), ylim=(-0.15, 3))
    (costs,) = right.plot([], [], "o", color=BLACK, markersize=6)
    figure.legend(loc="outside upper center", ncols=4, markerscale=1.2)

    def update(lam: float, classes: str) -> str:
        X, y = clouds(classes)
        model = svm(1 / (2 * len(y) * lam)).fit(X, y)
        theta = coefficients(model)
        signed = y * (theta[0] + X @ theta[1:])
        negatives.set_data(*X[y < 0].T)
        positives.set_data(*X[y > 0].T)
        strip.set_xy(_band(theta, -1, 1))
        middle.set_data(*_line(theta))
        rings.set_data(*model.support_vectors_.T)
        costs.set_data(signed, np.interp(signed, [1 - FAR, 1], [FAR, 0]))
        return (
            f"λ = {lam:.2g}: the street is {2 / np.hypot(*theta[1:]):.2f} wide, with {len(model.support_)} "
            f"support vectors. Points on the wrong side: {np.sum(signed < 0)} of {len(y)}."
        )

    controls = {
        "lam": log_slider("λ", 1e-3, 3, 1e-3),
        "classes": choice("classes", ["separable", "overlapping"]),
    }
    alt = (
        "An SVM's street between generated points, with its support vectors ringed, beside each point's loss."
    )
    return Explorer(figure, update, [strip, negatives, positives, middle, rings, costs], controls, alt)
