"""Week 3's cases, known mistakes and other right forms."""

from typing import Any

import numpy as np
from scipy.special import expit

from grader.authoring import Args, Array, Exercise, Group, Rng


def outcomes(rng: Rng, size: int) -> Args:
    """Four different counts, with unequal classes and unequal numbers of each prediction."""
    while True:
        tp, fp, fn, tn = counts = rng.permutation(4 + 2 * size)[:4] + 1
        if tp + fn != fp + tn and tp + fp != fn + tn and tp * tn != fp * fn:
            pairs = rng.permutation(np.repeat([[1, 1], [0, 1], [1, 0], [0, 0]], counts, axis=0))
            return pairs[:, 0], pairs[:, 1]


def one_class(rng: Rng, size: int) -> Args:
    """The predictions or the labels are all alike, or both are."""
    y, y_hat = outcomes(rng, size)
    if size == 1:
        return 0 * y, 0 * y
    return (y, 0 * y + int(size == 3)) if size != 2 else (0 * y + 1, y_hat)


confusion_counts = Exercise(
    "confusion_counts",
    [Group("all four outcomes", 1.5, outcomes), Group("only one class", 0.5, one_class)],
    hints=(
        "Each outcome is two conditions at once: one on the true label, and one on the prediction. Write "
        "down the pair for each of the four, from the table above.",
        "For each outcome, compare y and y_hat with the values that it needs, and join the two comparisons "
        "with `&`. Summing the result counts its Trues.",
        "The four counts must add up to N. In a false positive it is the prediction that is 1, and the "
        "docstring's example has two of those.",
    ),
)


def tally(y: Array, y_hat: Array) -> Array:
    return np.array(confusion_counts.reference(y, y_hat))


# fmt: off
confusion_counts.slip("swapped false positives and false negatives", "y == 1, y_hat == 1", "y_hat == 1, y == 1",
    "Your two kinds of mistake are swapped. The second word of the name is what was predicted: in a false "
    "positive, which of y and y_hat is 1?")


@confusion_counts.mistake(
    "started with the true negatives",
    "The counts are right, in scikit-learn's order, which starts with TN. Ours starts with the true positives.",
)
def _(y: Array, y_hat: Array) -> Any:
    return tally(y, y_hat)[[3, 1, 2, 0]]


@confusion_counts.mistake(
    "put the true negatives second",
    "The counts are right, but you list both kinds of success first. The docstring reads the table row by row.",
)
def _(y: Array, y_hat: Array) -> Any:
    return tally(y, y_hat)[[0, 3, 1, 2]]


@confusion_counts.mistake(
    "swapped the two kinds of negative",
    "Your last two counts are swapped. A false negative is a no that was wrong: what is its true label?",
)
def _(y: Array, y_hat: Array) -> Any:
    return tally(y, y_hat)[[0, 1, 3, 2]]


@confusion_counts.mistake(
    "returned shares", "These are shares of the rows. The confusion matrix holds counts, which add up to N."
)
def _(y: Array, y_hat: Array) -> Any:
    return tally(y, y_hat) / len(y)


confusion_counts.slip("asked an array for one truth value", "np.sum(real & called)", "np.sum(real and called)",
    "Python's `and` wants a single truth value on each side, and so does a chain of comparisons with no "
    "brackets. The text above the exercise shows how to combine two arrays entry by entry.")
confusion_counts.slip("flipped the bits of integers", "y == 1, y_hat == 1", "y, y_hat",
    "On integers, `~` flips every bit, so `~0` is -1 and `~1` is -2. It means 'not' only on True and False.")
# fmt: on


@confusion_counts.mistake(
    "took the length of each mask",
    "Every count is N. A comparison gives a True or a False for every row, so its length says nothing. How "
    "many are True?",
)
def _(y: Array, y_hat: Array) -> Any:
    return [len(y)] * 4


@confusion_counts.mistake(
    "returned the masks",
    "You have marked the right rows for each outcome, with a True or a False. The caller wants to know how "
    "many there are.",
)
def _(y: Array, y_hat: Array) -> Any:
    return tuple((y == label) & (y_hat == said) for label, said in [(1, 1), (0, 1), (1, 0), (0, 0)])


@confusion_counts.also_right
def _(y: Array, y_hat: Array) -> Any:
    return [list(zip(y, y_hat)).count(pair) for pair in [(1, 1), (0, 1), (1, 0), (0, 0)]]


@confusion_counts.also_right
def _(y: Array, y_hat: Array) -> Any:
    return np.bincount(2 * y_hat + y, minlength=4)[::-1].astype(float)


def one_answer(rng: Rng, size: int) -> Args:
    """Always no or always yes, and at the largest size one exception, so that the answer is not always ½."""
    y = outcomes(rng, size)[0]
    y_hat = np.full(len(y), size % 2)
    y_hat[0] ^= size == 3
    return y, y_hat


balanced_error_rate = Exercise(
    "balanced_error_rate",
    [Group("all four outcomes", 2, outcomes), Group("the same prediction for nearly all", 1, one_answer)],
    hints=(
        "Look at each true class by itself. Of the real positives, what share did we miss? Of the real "
        "negatives, what share did we call positive?",
        "Your `confusion_counts` has all that you need: unpack its four results in the order that it returns "
        "them. Form the two rates, each over the size of its true class, and average them.",
    ),
)
# fmt: off
balanced_error_rate.slip("returned the plain error rate",
    "(np.mean(y_hat[y == 1] == 0) + np.mean(y_hat[y == 0] == 1)) / 2", "np.mean(y != y_hat)",
    "This is the plain error rate, in which the large class drowns out the small one. Each class needs a "
    "rate of its own before you average.")
balanced_error_rate.slip("divided both kinds of mistake by N",
    "np.mean(y_hat[y == 1] == 0) + np.mean(y_hat[y == 0] == 1)", "np.mean(y != y_hat)",
    "You divide each kind of mistake by all N rows. Only a positive can become a false negative, so out of "
    "how many should those be counted?")
balanced_error_rate.slip("returned the balanced accuracy", "return", "return 1 -",
    "This is the balanced accuracy, which is 1 for a perfect classifier. What should an error rate be then?")
balanced_error_rate.slip("added the rates without averaging", " / 2", "",
    "Both rates are right, but you return their sum. Always saying no should come out at ½.")
balanced_error_rate.slip("divided by the numbers predicted", "y_hat[y == 1]", "y[y_hat == 1]",
    "y_hat[y == 0]", "y[y_hat == 0]",
    "Your rates are shares of the predicted positives and negatives. They should be shares of the true "
    "classes, whose sizes no classifier can change.")


@balanced_error_rate.mistake(
    "divided each mistake by the other class",
    "Each kind of mistake is divided by the wrong class. Despite its name, which class does a false positive "
    "really belong to?",
)
def _(y: Array, y_hat: Array) -> Any:
    tp, fp, fn, tn = tally(y, y_hat)
    return (fp / (tp + fn) + fn / (fp + tn)) / 2


balanced_error_rate.slip("halved only one rate",
    "(np.mean(y_hat[y == 1] == 0) + np.mean(y_hat[y == 0] == 1)) / 2",
    "(np.mean(y_hat[y == 1] == 0) + np.mean(y_hat[y == 0] == 1) / 2)",
    "Both rates are right, but only one is halved. Division comes before addition: check your brackets.")
# fmt: on


@balanced_error_rate.mistake(
    "unpacked the counts in another order",
    "Your formula is right, but its counts have the wrong names. In which order does `confusion_counts` "
    "return them?",
)
def _(y: Array, y_hat: Array) -> Any:
    tp, tn, fp, fn = tally(y, y_hat)
    return (fn / (tp + fn) + fp / (fp + tn)) / 2


@balanced_error_rate.also_right
def _(y: Array, y_hat: Array) -> Any:
    tp, fp, fn, tn = tally(y, y_hat).tolist()
    return 1 - 0.5 * (tp / (tp + fn) + tn / (tn + fp))


@balanced_error_rate.also_right
def _(y: Array, y_hat: Array) -> Any:
    return np.average(y != y_hat, weights=np.where(y, 1 - y.mean(), y.mean()), keepdims=True)


def hardly_any_positives(rng: Rng, size: int) -> Args:
    """No prediction or no label is 1. At the odd sizes a single one is, and it is a hit."""
    y, y_hat = outcomes(rng, size)
    if size % 2 == 0:
        return (0 * y, y_hat) if size else (y, 0 * y)
    single = np.eye(len(y), dtype=int)[np.argmax(y * y_hat)]
    return (y, single) if size == 1 else (single, y_hat)


precision_recall = Exercise(
    "precision_recall",
    [Group("all four outcomes", 2, outcomes), Group("one positive, or none", 1, hardly_any_positives)],
    hints=(
        "Both ratios have the true positives on top. Precision is out of everybody we called positive, and "
        "recall out of everybody who really is.",
        "Get the counts from `confusion_counts`. Then take each ratio separately: if its own denominator is "
        "zero it is 0, and otherwise you divide. Always return both.",
        "Try a y_hat of all zeros, and then a y of all zeros. Both should give (0, 0), with no NaN.",
    ),
)
# fmt: off
precision_recall.slip("swapped precision and recall",
    "hits / max(y_hat.sum(), 1), hits / max(y.sum(), 1)", "hits / max(y.sum(), 1), hits / max(y_hat.sum(), 1)",
    "You have the two the wrong way round. Precision comes first, and asks about the people that we rang.")
precision_recall.slip("divided zero by zero",
    "max(y_hat.sum(), 1), hits / max(y.sum(), 1)", "y_hat.sum(), hits / y.sum()",
    "If nobody is rung, or nobody buys, one of your ratios is 0/0. That really happens, as with our model at "
    "a high threshold. What does the docstring ask for then? NumPy's 0/0 is NaN, and raises no error to catch.")


@precision_recall.mistake(
    "stopped on a zero denominator",
    "If nobody is rung, or nobody buys, you divide by zero. What does the docstring ask for then?",
)
def _(y: Array, y_hat: Array) -> Any:
    return int(y @ y_hat) / int(y_hat.sum()), int(y @ y_hat) / int(y.sum())


precision_recall.slip("guarded only the precision", "max(y.sum(), 1)", "y.sum()",
    "You allow for ringing nobody. Recall has a denominator too, and a small sample may hold no buyer at all.")
precision_recall.slip("counted true negatives as hits", "y * y_hat", "y == y_hat",
    "Your numerator counts every right prediction. Precision and recall give no credit for true negatives.")
precision_recall.slip("took class 0 for the positives", "hits =", "y, y_hat = 1 - y, 1 - y_hat\nhits =",
    "You measure how well the zeros are found. The positive class is 1.")
precision_recall.slip("returned a single zero", "hits =", "if not (y.any() and y_hat.any()):\n    return 0\nhits =",
    "When a denominator is zero you return one number. It is that ratio which counts as 0, and the caller "
    "still wants a pair.")
# fmt: on


@precision_recall.also_right
def _(y: Array, y_hat: Array) -> Any:
    return np.nan_to_num([y[y_hat == 1].mean(), y_hat[y == 1].mean()])


@precision_recall.also_right
def _(y: Array, y_hat: Array) -> Any:
    tp, fp, fn, _tn = tally(y, y_hat)
    return [tp / (tp + fp + 1e-12), tp / (tp + fn) if tp else 0]


def two_shares(rng: Rng, size: int) -> list[float]:
    steps = 100 if size else 10
    return [float(share) for share in (rng.permutation(steps - 1)[:2] + 1) / steps]


def tilted(rng: Rng, size: int) -> Args:
    return *two_shares(rng, size), float(rng.choice([0.5, 3] if size else [3]))


def with_zeros(rng: Rng, size: int) -> Args:
    """Both are zero, then one is, and at the largest size both are merely small."""
    precision, recall, beta = tilted(rng, size)
    scale = [(0, 0), (0, 1), (1, 0), (0.1, 0.1)][size]
    return precision * scale[0], recall * scale[1], beta


f_score = Exercise(
    "f_score",
    [
        Group("β = 1", 0.5, lambda rng, size: (*two_shares(rng, size), 1.0)),
        Group("other values of β", 1, tilted),
        Group("at or near zero", 0.5, with_zeros),
    ],
    hints=(
        "Use the general formula, the one with β. Work out its top and its bottom on separate lines: in the "
        "docstring's example they are 0.8 and 1.6.",
        "β is squared in both places, and in the bottom it multiplies only the precision. Before dividing, "
        "deal with the one case in which the bottom is zero.",
    ),
)
# fmt: off
f_score.slip("ignored β", "below =", "beta = 1\nbelow =",
    "This is F₁, whatever β is. β should tilt the balance between the two.")
f_score.slip("left β unsquared", "beta**2 * precision", "beta * precision",
    "1 + beta**2", "1 + beta",
    "β enters the formula squared, in both places.")
f_score.slip("tilted towards precision", "precision + recall", "recall + precision",
    "Your β works backwards. For a huge β the score should approach the recall: which term of the "
    "denominator must then dominate, to cancel what?")
f_score.slip("multiplied the whole denominator by β²", "precision + recall", "(precision + recall)",
    "In your denominator β² multiplies both terms, so it cannot favour either. Check your brackets.")
f_score.slip("divided by zero", " if below else 0.0", "",
    "A classifier with no true positives has a precision and a recall of 0, and so your denominator is 0. "
    "What score does it deserve?")
# fmt: on


@f_score.mistake(
    "wrote a power with a caret",
    "Python cannot apply one of your operations to these values. Is there a `^`? In Python that is not a "
    "power.",
)
def _(precision: float, recall: float, beta: Any) -> Any:
    if precision + recall == 0:
        return 0
    squared = np.bitwise_xor(beta, 2)
    return (1 + squared) * precision * recall / (squared * precision + recall)


@f_score.also_right
def _(precision: float, recall: float, beta: float) -> Any:
    share = 1 / (1 + beta * beta)
    return 1 / (share / precision + (1 - share) / recall) if precision and recall else 0


@f_score.also_right
def _(precision: float, recall: float, beta: float) -> Any:
    return (1 + beta**2) * precision * recall / (beta**2 * precision + recall + 1e-12)


def ranked(rng: Rng, size: int) -> Args:
    """Distinct scores of both signs, in no order, that favour the positives but do not separate them."""
    rows = 5 + 4 * size
    while True:
        y = rng.permutation(np.arange(rows) < 2 + size).astype(int)
        scores = (rng.permutation(rows + 3)[:rows] - rows // 2 - 2) / (4 if size else 1)
        if scores[y == 1].mean() > scores[y == 0].mean() and scores[y == 1].min() < scores[y == 0].max():
            return y, scores


def tied(rng: Rng, size: int) -> Args:
    """Among the ties are a positive and a negative."""
    y, scores = ranked(rng, size)
    scores = np.floor(scores)
    scores[rng.choice(np.flatnonzero(y == 0))] = scores[rng.choice(np.flatnonzero(y))]
    return y, scores


roc_points = Exercise(
    "roc_points",
    [Group("distinct scores", 2, ranked), Group("tied scores", 1, tied)],
    hints=(
        "Do the docstring's example on paper. It has three distinct scores. With each as the threshold, "
        "which examples are called positive, and what share of each class is that?",
        "Start two lists, each holding a 0. Go through the distinct scores from the highest down. For each, mark the "
        "examples with that score or more, and append the share of the negatives marked, and that of the positives.",
        "`np.unique` gives the distinct scores, but from the lowest up. Your last point should always be (1, 1).",
    ),
)


# fmt: off
roc_points.slip("left out the origin", "np.append(np.inf, np.unique(scores)[::-1])", "np.unique(scores)[::-1]",
    "Your curve starts after the first step. Where is it while the threshold is still above every score?")
roc_points.slip("swapped the axes",
    "called[:, y == 0].mean(axis=1), called[:, y == 1]", "called[:, y == 1].mean(axis=1), called[:, y == 0]",
    "You return the true positive rate first. The docstring has the horizontal axis first.")
roc_points.slip("stepped through tied scores one by one",
    "cuts =", "scores = scores - 1e-6 * np.arange(len(y))\ncuts =",
    "You add a point for every example, so tied examples cross the line one at a time, in an order that "
    "the classifier never gave. How many points should a tie make?")
roc_points.slip("repeated the point of a tie", "unique", "sort",
    "Tied examples do cross together, but you add their point once for each of them. One for each distinct "
    "score is enough.")
roc_points.slip("left out the score at the threshold", ">=", ">",
    "Your curve stays at (0, 0) for a step and never reaches (1, 1). Here each point includes the examples "
    "that have exactly that score.")
roc_points.slip("swept from the lowest score", "[::-1]", "",
    "After the origin you jump straight to (1, 1) and walk back. NumPy sorts from the smallest up: where "
    "should the threshold start?")
roc_points.slip("called the lowest scores positive", "cuts =", "scores = -scores\ncuts =",
    "You call the lowest scores positive first. NumPy sorts from the smallest up, and the most confident "
    "examples are at the other end.")
roc_points.slip("divided the ROC's counts by N", "called[:, y == 0]", "(called & (y == 0))",
    "called[:, y == 1]", "(called & (y == 1))",
    "Your curve does not reach (1, 1), because you divide by all N rows. Each rate is a share of one class.")
roc_points.slip("returned a list of points",
    "called[:, y == 0].mean(axis=1), called[:, y == 1].mean(axis=1)",
    "[(row[y == 0].mean(), row[y == 1].mean()) for row in called]",
    "These are the right points, one pair for each. The caller wants two arrays: all the false positive "
    "rates, and all the true positive rates.")
# fmt: on


@roc_points.also_right
def _(y: Array, scores: Array) -> Any:
    order = np.argsort(scores)[::-1]
    ends = np.append(np.diff(scores[order]) != 0, True)
    return np.array([np.append(0, np.cumsum(side[order])[ends]) / side.sum() for side in (1 - y, y)])


@roc_points.also_right
def _(y: Array, scores: Array) -> Any:
    cuts = [*sorted(set(scores), reverse=True), min(scores) - 1]
    return [[np.mean([score > cut for score in scores[y == label]]) for cut in cuts] for label in (0, 1)]


def backwards(rng: Rng, size: int) -> Args:
    y, scores = ranked(rng, size)
    return y, -scores


auc = Exercise(
    "auc",
    [
        Group("distinct scores", 1.5, ranked),
        Group("tied scores", 1, tied),
        Group("scores that point the wrong way", 0.5, backwards),
    ],
    hints=(
        "Choose one route. For the area, your `roc_points` already gives the curve. For the pairs, first "
        "split the scores into those of the positives and those of the negatives.",
        "Area: `np.trapezoid` wants the heights first, and then their horizontal positions. Pairs: set every "
        "positive against every negative, count 1 for a win and a half for a tie, and divide by the number of pairs.",
        "Scores that are all equal should give 0.5, and scores equal to the labels should give 1.",
    ),
)


# fmt: off
auc.slip("counted a tie as a loss", " + np.mean(leads == 0) / 2", "",
    "Ties earn you nothing, so a model that gave everybody the same score would get 0, when it is only "
    "guessing. If you add up strips: what shape is the one under a diagonal step?")
auc.slip("counted a tie as a win", " / 2", "",
    "Ties earn you full credit, so a model that gave everybody the same score would be perfect. If you add "
    "up strips: what shape is the one under a diagonal step?")
auc.slip("measured the area above the curve", "leads > 0", "leads < 0",
    "You have one minus the AUC. Which of the pair should have the higher score? Or, for the area, which "
    "rate is the height?")
auc.slip("divided by all pairs of rows",
    "np.mean(leads > 0) + np.mean(leads == 0) / 2", "(np.sum(leads > 0) + np.sum(leads == 0) / 2) / len(y) ** 2",
    "You divide by N², but only pairs of one positive and one negative are contests. How many of those are there?")
auc.slip("averaged the curve's heights",
    "np.mean(leads > 0) + np.mean(leads == 0) / 2", "roc_points(y, scores)[1].mean()",
    "You average the heights of the points as though they were evenly spaced. A step straight up has no "
    "width, and adds no area.")
auc.slip("kept the AUC above one half", "np.mean(leads > 0)", "max(np.mean(leads > 0), np.mean(leads < 0))",
    "Scores that point the wrong way should show it, with an AUC below 0.5. Do not turn them round.")
auc.slip("made every strip one unit wide",
    "np.mean(leads > 0) + np.mean(leads == 0) / 2", "np.trapezoid(roc_points(y, scores)[1])",
    "You give every strip a width of 1, so the area can exceed that of the whole square. A strip is as "
    "wide as its step in the false positive rate.")
# fmt: on


@auc.also_right
def _(y: Array, scores: Array) -> Any:
    fpr, tpr = roc_points.reference(y, scores)
    return sum((fpr[i] - fpr[i - 1]) * (tpr[i] + tpr[i - 1]) / 2 for i in range(1, len(fpr)))


@auc.also_right
def _(y: Array, scores: Array) -> Any:
    ranks = np.array([np.sum(scores < score) + (np.sum(scores == score) + 1) / 2 for score in scores])
    return (ranks[y == 1].mean() - (y.sum() + 1) / 2) / np.sum(y == 0)


def a_shortlist(rng: Rng, size: int) -> Args:
    """The list reaches below zero, its last place matters, and a positive is left off it."""
    while True:
        y, scores = ranked(rng, size)
        y, k = rng.permutation(y), int(rng.integers(3, len(y) - 1))
        order = np.argsort(scores)[::-1]
        top = order[:k]
        if y[top[-1]] and scores[top[-1]] < 0 < scores.max() and y[top].sum() < min(k, y.sum()):
            return y, scores, k


def first_or_all(rng: Rng, size: int) -> Args:
    y, scores = ranked(rng, size)
    return y, scores, len(y) if size % 2 else 1


precision_at_k = Exercise(
    "precision_at_k",
    [Group("a shortlist", 2, a_shortlist), Group("k = 1 or k = N", 1, first_or_all)],
    hints=(
        "The scores only choose which k rows to look at. The answer comes from those rows' labels. In the "
        "docstring's example they are rows 2, 0 and 4.",
        "Get the row numbers in order of score with `np.argsort`, and keep the k from the high end. Pick out "
        "their labels: the mean of zeros and ones is the share of ones.",
    ),
)
# fmt: off
precision_at_k.slip("took the lowest scores", "-scores", "scores",
    "You judge the k least promising examples. Sorting runs from the smallest up: which end do you want?")
precision_at_k.slip("took the first k rows", "np.argsort(-scores)[:k]", ":k",
    "You judge the first k rows as they come. The labels have to be put in the order of their scores.")
precision_at_k.slip("computed recall at k", ".mean()", ".sum() / y.sum()",
    "You divide by all the positives, which gives the recall at k. Precision is a share of the calls that we make.")
precision_at_k.slip("applied a threshold as well",
    "y[np.argsort(-scores)[:k]]", "(y * (scores > 0))[np.argsort(-scores)[:k]]",
    "You count a hit only if its score is also above a threshold. The top k are rung whatever their scores.")
precision_at_k.slip("ranked by absolute score", "-scores", "-np.abs(scores)",
    "You rank by distance from zero. A very negative score is a confident no, and belongs at the bottom.")
precision_at_k.slip("returned the number of hits", ".mean()", ".sum()",
    "This is the number of positives in the top k. Precision is their share.")
precision_at_k.slip("took argsort for the ranks", "[:k]", " < k",
    "`np.argsort` says which row comes first, second and so on. It does not give each row's rank, so use it "
    "to pick rows, and do not compare it with k.")
precision_at_k.slip("averaged the top scores", "y[np.argsort(-scores)[:k]]", "scores[np.argsort(-scores)[:k]]",
    "You average the k highest scores. The scores only choose the examples: whether each is a hit is in its label.")
# fmt: on


@precision_at_k.also_right
def _(y: Array, scores: Array, k: int) -> Any:
    return sum(label for _score, label in sorted(zip(scores, y), reverse=True)[:k]) / k


@precision_at_k.also_right
def _(y: Array, scores: Array, k: int) -> Any:
    return np.mean(y[scores >= np.partition(scores, -k)[-k]])


def bills(y: Array, called: Array, cost_fp: float, cost_fn: float) -> Array:
    """The cost of each row of predictions in `called`."""
    return np.asarray(called @ (1 - y) * cost_fp + ~called @ y * cost_fn)


def cheapest_among(cuts: Array, y: Array, scores: Array, cost_fp: float, cost_fn: float) -> Any:
    return cuts[bills(y, scores > cuts[:, None], cost_fp, cost_fn).argmin()]


def priced(rng: Rng, size: int, where: str, ties: bool = False) -> Args:
    """A single cheapest set of calls: to "nobody", "everybody" or "some"."""
    while True:
        y, scores = (tied if ties else ranked if where == "some" else backwards)(rng, size)
        cost_fp, cost_fn = rng.permutation([rng.choice([2, 3]), rng.choice([5, 7, 11])]).tolist()
        cuts = np.append(-np.inf, np.unique(scores))
        costs = bills(y, scores > cuts[:, None], cost_fp, cost_fn)
        found = {0: "everybody", len(cuts) - 1: "nobody"}.get(int(costs.argmin()), "some")
        if found == where and np.sum(costs == costs.min()) == 1:
            return y, scores, cost_fp, cost_fn


def at_either_end(rng: Rng, size: int) -> Args:
    """Everybody at the sizes 0 and 3, and otherwise nobody."""
    return priced(rng, size, "nobody" if size % 3 else "everybody")


cheapest_threshold = Exercise(
    "cheapest_threshold",
    [
        Group("distinct scores", 2, lambda rng, size: priced(rng, size, "some"), cases=6),
        Group("tied scores", 1, lambda rng, size: priced(rng, size, "some", ties=True), cases=6),
        Group("call nobody, or everybody", 1, at_either_end),
    ],
    compare="equally_cheap",
    hints=(
        "First price a single threshold: make its predictions, count the false positives and the false "
        "negatives, and charge each at its own price. Then ask which thresholds are worth trying.",
        "Each score is a candidate. Price every candidate, and return the one with the lowest cost: the "
        "threshold itself, not its cost or its position.",
        "A score must be above t to be called, so none of those candidates calls everybody. Add one that does.",
    ),
)
# fmt: off
cheapest_threshold.slip("swapped the two prices", "cost_fp *", "cost_fn *",
    "+ cost_fn", "+ cost_fp",
    "You charge each kind of mistake at the other's price. Which one is a negative whose score is above t?")
cheapest_threshold.slip("minimised the number of mistakes", "cost_fp * np.sum", "np.sum",
    "cost_fn * np.sum", "np.sum",
    "You find the threshold with the fewest mistakes, as though both kinds cost the same.")
cheapest_threshold.slip("never tried calling everybody", "np.append(-np.inf, scores)", "np.unique(scores)",
    "With t at the lowest score, that example is still not called, since its score must be above t. "
    "Which candidate is missing?")
cheapest_threshold.slip("tried only the gaps between scores", "np.append(-np.inf, scores)", "np.unique(scores)[:-1]",
    "You try only thresholds that fall between two scores. Sometimes the best lies beyond them all, at one "
    "end or the other.")
cheapest_threshold.slip("called the score at the threshold", "-np.inf, scores", "scores, np.inf",
    "> t", ">= t",
    "<= t", "< t",
    "You find the best set of calls, but return the lowest score in it. Under the rule `scores > t`, would "
    "that example be called?")
cheapest_threshold.slip("used the formula for probabilities", "cuts[np.argmin(bills)]", "cost_fp / (cost_fp + cost_fn)",
    "That formula is for calibrated probabilities. These scores can be anything, so the labels must decide.")
cheapest_threshold.slip("returned the lowest cost", "cuts[np.argmin(bills)]", "min(bills)",
    "This is the lowest cost. The caller wants the threshold that achieves it.")
cheapest_threshold.slip("searched only from 0 to 1", "np.append(-np.inf, scores)", "np.linspace(0, 1, 101)",
    "You try thresholds only from 0 to 1, as though the scores were probabilities. They can be any "
    "numbers, so let them supply the candidates.")
cheapest_threshold.slip("charged nothing for the score at the threshold", "<= t", "< t",
    "-np.inf, scores", "-np.inf, np.unique(scores)",
    "A positive whose score is exactly t costs you nothing. Under the rule `scores > t` it is not called: "
    "which outcome is that?")
cheapest_threshold.slip("returned the winner's position", "-np.inf, scores", "-np.inf, np.unique(scores)",
    "cuts[np.argmin(bills)]", "np.argmin(bills)",
    "You have found the cheapest candidate, but you return its position in the list. The caller wants the threshold.")
# fmt: on


@cheapest_threshold.also_right
def _(y: Array, scores: Array, cost_fp: float, cost_fn: float) -> Any:
    levels = np.unique(scores)
    cuts = np.array([np.inf, *(levels[1:] + levels[:-1]) / 2, levels[0] - 1])
    return cheapest_among(cuts, y, scores, cost_fp, cost_fn)


@cheapest_threshold.also_right
def _(y: Array, scores: Array, cost_fp: float, cost_fn: float) -> Any:
    def gain(cut: float) -> float:
        return sum(cost_fn if label else -cost_fp for label, score in zip(y, scores) if score > cut)

    return [max([*(scores - 1e-9), max(scores)], key=gain)]


def rare_ones(rng: Rng, size: int) -> Args:
    rows = int(rng.integers(5, 8)) + 4 * size
    return (rng.permutation(np.arange(rows) <= rng.integers(2 + size)).astype(int),)


balanced_weights = Exercise(
    "balanced_weights",
    [
        Group("rare positives", 1, rare_ones),
        Group("rare negatives", 1, lambda rng, size: (1 - rare_ones(rng, size)[0],)),
    ],
    hints=(
        "Each class has N/2 to share equally among its rows. In the docstring's example that is 2.5, shared "
        "among four rows in one class and given to a single row in the other.",
        "Count the rows of each class, and work out the two weights. Then give every row the weight of its "
        "label: `np.where` chooses entry by entry. The weights should add up to N.",
    ),
)
# fmt: off
balanced_weights.slip("gave the extra weight to the common class", "[y]", "[1 - y]",
    "Your common class gets the larger weight, which makes the imbalance worse. A row's weight should fall "
    "as its own class grows.")
balanced_weights.slip("made each class total N", "2 * ", "",
    "The classes are in balance, but each adds up to N. The two together should, so that the mean weight is 1.")
balanced_weights.slip("made each class total 1", "len(y) / (2 * np.bincount(y)[y])", "1 / (np.bincount(y)[y])",
    "The classes are in balance, but each adds up to 1. What total is asked for?")
balanced_weights.slip("weighted only the positives",
    "len(y) / (2 * np.bincount(y)[y])", "np.where(y, 1 / y.mean() - 1, 1)",
    "You leave the negatives at 1. The classes are then in balance, but their totals are not N/2.")
balanced_weights.slip("returned one weight for each class", "[y]", "",
    "These are the right two weights. The caller wants one for each row, according to its label.")
balanced_weights.slip("stored the weights as integers",
    "len(y) / (2 * np.bincount(y)[y])", "(len(y) / (2 * np.bincount(y)[y])).astype(int)",
    "Your weights have lost their fractions. An array made in the image of y holds integers, as y does.")
# fmt: on


@balanced_weights.also_right
def _(y: Array) -> Any:
    return 0.5 * (y / y.mean() + (1 - y) / (1 - y.mean()))


@balanced_weights.also_right
def _(y: Array) -> Any:
    return [len(y) / 2 / list(y).count(label) for label in y]


def weighted_rows(rng: Rng, size: int) -> Args:
    rows, columns = 3 + 4 * size, 2 + size
    theta, X = rng.choice([-1, -0.5, 0.5, 1], columns), rng.choice([-2, -1, 1, 2, 3], (rows, columns))
    y, weights = (rng.permutation(np.resize(values, rows)) for values in ([0, 1, 0], [1.0, 2.0, 5.0]))
    return theta, X / (1 + size), y, weights


weighted_gradient = Exercise(
    "weighted_gradient",
    [
        Group("λ = 0", 2, lambda rng, size: (*weighted_rows(rng, size), 0.0)),
        Group(
            "with a penalty", 1, lambda rng, size: (*weighted_rows(rng, size), float(rng.choice([0.1, 0.3])))
        ),
    ],
    hints=(
        "Start from last week's gradient, and think of a weight of 3 as three copies of a row. What happens "
        "to that row's pull? And what takes the place of N?",
        "Find the N errors as last week, and multiply each by its row's weight. Only then combine them with "
        "X, into d totals. Divide by the total weight, and add the penalty's slope, which has not changed.",
        "In the docstring's example the errors are -0.5 and 0.5, and the weighted pulls are -6 and 1.",
    ),
)


# fmt: off
weighted_gradient.slip("ignored the weights", "(weights * errors) / weights.sum()", "errors / len(y)",
    "This is last week's gradient: every row pulls equally, whatever its weight.")
weighted_gradient.slip("divided by N", "weights.sum()", "len(y)",
    "You divide by the number of rows, so doubling every weight would double the data's pull. If a weight of "
    "9 is nine copies of a row, how many rows are there in all?")
weighted_gradient.slip("left the weighted sum undivided", " / weights.sum()", "",
    "You have the gradient of the weighted sum. The loss is a weighted mean: what is it divided by?")
weighted_gradient.slip("reversed the weighted errors", "sigmoid(X @ theta) - y", "y - sigmoid(X @ theta)",
    "The data's part points downhill, and a gradient points uphill. Which is subtracted from which?")
weighted_gradient.slip("weighted the features", "X @ theta", "weights * (X @ theta)",
    "You scale the rows of X before scoring them, which changes the predictions. A copy of a row has the "
    "same p as the original: only its pull is multiplied.")
weighted_gradient.slip("left out the penalty", " + 2 * lam * theta", "",
    "The data's part is right. The loss has a second term, with a slope of its own.")
weighted_gradient.slip("dropped the penalty's 2", "2 * lam", "lam",
    "The penalty's part is half what it should be. What is the slope of a square?")
weighted_gradient.slip("weighted p but not y", "(weights * errors)", "(weights * sigmoid(X @ theta) - y)",
    "Your weight multiplies the probability and not the label. A copy of a row repeats its whole error: "
    "check your brackets.")
weighted_gradient.slip("left out the sigmoid", "sigmoid(X @ theta)", "X @ theta",
    "You subtract the labels from the raw scores. What must a score become before it can be compared with "
    "a 0 or a 1?")
weighted_gradient.slip("added the penalty itself", "2 * lam * theta", "lam * theta @ theta",
    "The data's part is right, but you add the penalty itself. A gradient needs its slope along each coefficient.")
weighted_gradient.slip("weighted after adding up the rows", "X.T @ (weights * errors)", "weights * (X.T @ errors)",
    "Two of your shapes do not fit. There is a weight for each row, and not for each coefficient, so each "
    "must meet its own row's error before the rows are added up.")
# fmt: on


@weighted_gradient.also_right
def _(theta: Array, X: Array, y: Array, weights: Array, lam: float) -> Any:
    pulls = [(1 / (1 + np.exp(-row @ theta)) - label) * row for row, label in zip(X, y)]
    return list(np.average(pulls, axis=0, weights=weights) + 2 * lam * theta)


@weighted_gradient.also_right
def _(theta: Array, X: Array, y: Array, weights: Array, lam: float) -> Any:
    shares, column = np.diag(weights / weights.sum()), theta[:, None]
    return X.T @ shares @ (expit(X @ column) - y[:, None]) + 2 * lam * column
