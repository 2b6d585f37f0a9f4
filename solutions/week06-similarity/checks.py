"""Week 6's cases, known mistakes and other right forms."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from grader.authoring import LIBRARIES, Args, Array, Exercise, Group, Rng

NO_READY_MEASURES = (*LIBRARIES, "scipy.spatial")


def rating_pairs(rng: Rng, size: int) -> Args:
    """Item ids have gaps, the first two items have several raters, and one user rates both."""
    users, items = rng.permutation(9)[: 3 + size] + 1, rng.permutation(40)[: 3 + size] + 10
    rated = rng.random((len(users), len(items))) < 0.3
    rated[:2, 0] = rated[1:3, 1] = rated[-1, -1] = True
    rows, columns = rng.permutation(np.argwhere(rated)).T
    return users[rows], items[columns]


def repeated_pairs(rng: Rng, size: int) -> Args:
    return tuple(np.append(column, column[0]) for column in rating_pairs(rng, size))


raters = Exercise(
    "raters",
    [Group("each pair once", 1.5, rating_pairs), Group("a pair twice", 0.5, repeated_pairs)],
    hints=(
        "Go through the ratings one at a time. `zip` pairs each user with the item that they rated. Follow "
        "the docstring's three ratings on paper, and watch the dict grow.",
        "Start with an empty dict. When you meet an item for the first time, give it a new empty set. Then, "
        "whether the item was new or not, add the user to its set.",
    ),
)
# fmt: off
raters.slip("grouped by user", "zip(users, items)", "zip(items, users)",
    "You have built I_u, the items of each user. This exercise looks the other way: the keys are items.")
raters.slip("kept only the last rater", "found.setdefault(item, set()).add(user)", "found[item] = {user}",
    "Each item ends up with just its last rater. When you meet an item again, do you add to its set, or replace it?")
raters.slip("lost each item's first rater",
    "found.setdefault(item, set()).add(user)", "found[item] = found[item] | {user} if item in found else set()",
    "Each item's first rater is missing. On meeting a new item you make its set: that user belongs in it too.")
raters.slip("shared one set among all items", "found = {}", "found = dict.fromkeys(items, set())",
    "Every item has every user, because all the keys point at one and the same set. Each needs its own.")
raters.slip("counted a repeated rater twice",
    "found.setdefault(item, set()).add(user)", "found.setdefault(item, []).append(user)",
    "Someone who rates a film twice is still one rater. A list keeps repeats: which container does not?")
# fmt: on


@raters.also_right
def _(users: Array, items: Array) -> Any:
    found = defaultdict(set)
    for row in range(len(users)):
        found[int(items[row])].add(int(users[row]))
    return found


@raters.also_right
def _(users: Array, items: Array) -> Any:
    return {item: np.unique(users[items == item]) for item in np.unique(items)}


def overlapping_sets(rng: Rng, size: int) -> Args:
    """Of unequal sizes, and neither inside the other."""
    people, both, few = rng.permutation(9 + 12 * size).tolist(), 1 + size, int(rng.integers(1, 3 + size))
    first, second = people[: both + few], people[:both] + people[both + few : both + 2 * few + 1]
    return (set(first), set(second))[:: rng.choice([1, -1])]


def extreme_sets(rng: Rng, size: int) -> Args:
    a, b = overlapping_sets(rng, size)
    return [(set(), set()), (a, set()), (a - b, b), (a, set(a) if rng.random() < 0.5 else a | b)][size]


jaccard = Exercise(
    "jaccard",
    [Group("overlapping sets", 1.5, overlapping_sets), Group("empty, apart or nested", 0.5, extreme_sets)],
    banned=NO_READY_MEASURES,
    hints=(
        "The formula needs two new sets: those who are in both, and those who are in either. Python's sets "
        "have an operator for each, and they are not `and` and `or`.",
        "Form the intersection and the union, and count each with `len`. If the union is empty, return 0. "
        "Otherwise divide. In the docstring's example the counts are 2 and 5.",
    ),
)
# fmt: off
jaccard.slip("counted shared members twice in the union", "len(a | b)", "(len(a) + len(b))",
    "Your denominator counts those who are in both sets twice, so two equal sets would score only ½. "
    "The union holds each member once.")
jaccard.slip("divided by one set's size", "len(a | b) if a or b", "len(a) if a",
    "You measure the overlap against the first set alone, so swapping the two changes the answer. "
    "Compare it with everyone who is in either.")
jaccard.slip("used `and` and `or` on sets", "len(a & b) / len(a | b)", "len(a and b) / len(a or b)",
    "Python's `and` and `or` do not combine sets: each just returns one of the two. Intersection and union "
    "have operators of their own.")
jaccard.slip("returned the distance", "return", "return 1 -",
    "This is the Jaccard distance, which is 0 for equal sets. A similarity is 1 for those.")
jaccard.slip("divided by an empty union", " if a or b else 0.0", "",
    "Two films that nobody has rated have an empty union, and you divide by its size. "
    "The docstring says what to return then.")
jaccard.slip("called two empty sets identical", "0.0", "1.0",
    "Some books give two empty sets a similarity of 1. Here it is 0: that nobody has rated either film is "
    "no evidence that they are alike.")
# fmt: on


@jaccard.also_right
def _(a: set[int], b: set[int]) -> Any:
    both = sum(member in b for member in a)
    return both and both / (len(a) + len(b) - both)


@jaccard.also_right
def _(a: set[int], b: set[int]) -> Any:
    return np.mean([member in a and member in b for member in a.union(b)] or [False])


def stars(rng: Rng, size: int, count: int) -> Array:
    return rng.integers(1, 6, count) - (rng.integers(0, 2, count) / 2 if size else 0.0)


def rating_vectors(rng: Rng, size: int) -> Args:
    """Each has rated something that the other has not."""
    a, b = stars(rng, size, 3 + 3 * size), stars(rng, size, 3 + 3 * size)
    a[0] = b[-1] = 0
    return a, b


def opposed_vectors(rng: Rng, size: int) -> Args:
    """From size 2 on they are short. At size 1 the first sums to zero, without being zero."""
    a, b = rating_vectors(rng, size)
    if size == 1:
        a[0] = -a.sum()
    return a / (20 if size > 1 else 1), -b / (20 if size > 1 else 1)


def zero_vectors(rng: Rng, size: int) -> Args:
    a, b = rating_vectors(rng, size)
    return a * (size in (2, 3)), b * (size in (0, 3))


cosine = Exercise(
    "cosine",
    [
        Group("ratings, with 0 for unrated", 1, rating_vectors),
        Group("negative entries", 0.5, opposed_vectors),
        Group("zero vectors, among others", 0.5, zero_vectors),
    ],
    banned=NO_READY_MEASURES,
    hints=(
        "You need three numbers: the dot product, and the length of each vector. A length is the root of the "
        "sum of squares (`np.linalg.norm`), and not Python's `len`.",
        "Multiply the two lengths. If that comes to zero, return 0, and otherwise divide the dot product by "
        "it. To test it, try a vector against itself: you should get 1.",
    ),
)


def ratio(top: Any, bottom: Any) -> Any:
    return top / np.where(bottom == 0, np.inf, bottom)


# fmt: off
cosine.slip("returned the bare dot product", "a @ b / lengths", "a @ b",
    "A dot product grows with the vectors' lengths, so a blockbuster would be similar to everything. "
    "An angle does not depend on length.")
cosine.slip("divided by squared lengths", "/ lengths", "/ lengths**2",
    "You divide by the sums of squares. A vector's length is the root of that sum. Try a vector against "
    "itself: it must score 1.")
cosine.slip("measured lengths over shared entries only", "norm(a)", "norm(a[b != 0])",
    "norm(b)", "norm(b[a != 0])",
    "Your lengths leave out the entries where the other vector is 0. Some courses do that, but then a single "
    "shared rater gives a perfect 1. Here each length is that of the whole vector.")
cosine.slip("multiplied by the second length", "* np.linalg.norm(b)", "/ (np.linalg.norm(b) or 1)",
    "You divide by one length and multiply by the other. Python reads `x / y * z` as `(x / y) * z`.")
cosine.slip("returned the distance", "return", "return 1 -",
    "This is the cosine distance, which is 0 for vectors that point the same way. Their similarity is 1.")
cosine.slip("divided by a zero length", " if lengths else 0.0", "",
    "A zero vector has no direction, and your formula gives 0/0 for it. The docstring says what to return.")
cosine.slip("divided by the number of entries", "np.linalg.norm(a) * np.linalg.norm(b)", "len(a) * len(b)",
    "Python's `len` counts a vector's entries. The length in the formula is its distance from the origin, "
    "by Pythagoras.")
# fmt: on


@cosine.also_right
def _(a: Array, b: Array) -> Any:
    return np.nan_to_num(np.sum(a / np.linalg.norm(a) * (b / np.linalg.norm(b))))


@cosine.also_right
def _(a: Array, b: Array) -> Any:
    return sum(x * y for x, y in zip(a, b)) / ((sum(a**2) * sum(b**2)) ** 0.5 + 1e-12)


def with_gaps(rng: Rng, size: int, shared: int) -> Args:
    """Each also has a rating of its own, and no shared rating sits at its vector's mean."""
    while True:
        a, b = (stars(rng, size, shared + 2 + size) for _ in "ab")
        a[shared::2] = b[shared + 1 :: 2] = np.nan
        if size == 3:
            a[-1] = b[-1] = np.nan
        offsets = np.array([v[:shared] - np.nanmean(v) for v in (a, b)])
        telling = np.abs(offsets.sum(axis=1)).min() > 0.3 and abs(offsets.prod(axis=0).sum()) > 0.2
        if not shared or (offsets.all() and telling):
            order = rng.permutation(len(a))
            return a[order], b[order]


def undefined_or_tiny(rng: Rng, size: int) -> Args:
    """No overlap, or a first rater who never varies; an overlap of one; a second rater who never varies."""
    if size == 1:
        return with_gaps(rng, size, 1)
    a, b = with_gaps(rng, size, 3 * int(size == 2 or rng.random() < 0.5))
    return (a, b * 0 + 3) if size == 2 else (a * 0 + 4, b)


pearson = Exercise(
    "pearson",
    [
        Group("several shared ratings", 2, lambda rng, size: with_gaps(rng, size, 3 + 2 * size)),
        Group("undefined, or one shared rating", 1, undefined_or_tiny, cases=8),
    ],
    banned=NO_READY_MEASURES,
    hints=(
        "There are two jobs, and their order matters: first centre each vector on the mean of all its own "
        "ratings, and only then cut both down to the entries that they share.",
        "Subtract each vector's `np.nanmean`. Make a mask of the places where neither is a gap, and keep "
        "just those. What is left is a job for your `cosine`, which already handles a zero denominator.",
        "If you get NaN, a gap has slipped through. A comparison with `nan` never finds one: use `np.isnan`.",
    ),
)


# fmt: off
pearson.slip("took the means over shared entries only", "np.nanmean(a)", "a[both].mean()",
    "np.nanmean(b)", "b[both].mean()",
    "Your means come from the shared entries alone, as in `np.corrcoef` and some libraries. That is another "
    "convention. Here each mean uses all of that vector's ratings, and only the sums are over shared ones.")
pearson.slip("took the lengths over all ratings", "(x @ x)", "np.nansum((a - np.nanmean(a)) ** 2)",
    "(y @ y)", "np.nansum((b - np.nanmean(b)) ** 2)",
    "This is the centred cosine, which we meet below. In Pearson the two sums under the root also run only "
    "over the entries that both have rated.")
pearson.slip("treated unrated as zero stars", "both =", "a, b = np.nan_to_num(a), np.nan_to_num(b)\nboth =",
    "You turn the gaps into zeros and correlate everything, so not having seen a film counts as hating it. "
    "A gap belongs in neither the means nor the sums.")
pearson.slip("counted the gaps in the means", "np.nanmean(a)", "np.nansum(a) / len(a)",
    "np.nanmean(b)", "np.nansum(b) / len(b)",
    "Your means are too low: you divide by the length of the vector, gaps included. A mean rating is over "
    "the ratings that exist.")
pearson.slip("did not centre", "a[both] - np.nanmean(a), b[both] - np.nanmean(b)", "a[both], b[both]",
    "Stars are all positive, so without centring even opposite tastes score highly. What should each rating "
    "be measured from?")
pearson.slip("let the gaps spread",
    "a[both] - np.nanmean(a), b[both] - np.nanmean(b)", "a - np.mean(a), b - np.mean(b)",
    "A gap has got into your arithmetic, and one NaN makes a whole mean or sum NaN. `np.mean` does not skip "
    "gaps, and `x != np.nan` is true of every x, so it cannot find them.")
pearson.slip("divided by zero where undefined", " if spread else 0.0", "",
    "With nothing shared, or with shared ratings that all sit at their mean, the denominator is 0. "
    "The docstring says what to return in both cases.")
pearson.slip("forgot the rater who never varies", "if spread", "if both.any()",
    "You handle having nothing in common. But someone who gives everything the same rating also makes the "
    "denominator 0.")
pearson.slip("refused a single shared rating", "if spread", "if spread and both.sum() > 1",
    "One shared rating is poor evidence, but the formula is defined there, since the means use all the "
    "ratings. Return 0 only where the denominator is 0.")
# fmt: on


@pearson.also_right
def _(a: Array, b: Array) -> Any:
    pairs = [(x, y) for x, y in zip(a - np.nanmean(a), b - np.nanmean(b)) if x == x and y == y]
    below = sum(x * x for x, _ in pairs) * sum(y * y for _, y in pairs)
    return sum(x * y for x, y in pairs) / below**0.5 if below else 0


@pearson.also_right
def _(a: Array, b: Array) -> Any:
    a -= np.nanmean(a)
    b -= np.nanmean(b)
    return np.nan_to_num(np.nansum(a * b) / np.sqrt(np.nansum(a * a + 0 * b) * np.nansum(b * b + 0 * a)))


def neighbourhood(rng: Rng, size: int, friends: int, k: int, known: bool = False) -> Args:
    """(ratings, similarities, target, k), with `friends` entries that may vote.

    The most similar entry is unrated, and a rated one is strongly dissimilar. Another has similarity 0
    if there are no friends. Among the friends, neighbours in similarity have different ratings.
    """
    weights = np.sort(rng.permutation(np.arange(1, 9))[:friends])[::-1] / 10
    votes = np.resize(rng.permutation([1.0, 2, 4, 5]), friends)
    ratings = np.array([3.5 if known else np.nan, np.nan, 3, *votes])
    similarities = np.array([1, 0.9, -0.85, *weights])
    if not friends:
        ratings = np.append(ratings, rng.choice([1.0, 2, 5], 1 + size))
        similarities = np.append(similarities, -np.arange(1 + size) / 10 + 0.0)
    order = rng.permutation(len(ratings))
    return ratings[order], similarities[order], int(order.argmin()), k


def plenty(rng: Rng, size: int) -> Args:
    return neighbourhood(rng, size, 3 + size, (2, 1, 3, 4)[size])


def few_or_none(rng: Rng, size: int) -> Args:
    return neighbourhood(rng, size, (2, 0, 0, 1)[size], 3 + size)


def already_rated(rng: Rng, size: int) -> Args:
    return neighbourhood(rng, size, (3, 0, 4, 5)[size], 2 + size // 2, known=True)


item_knn = Exercise(
    "item_knn",
    [
        Group("more than k neighbours", 2, plenty),
        Group("fewer than k neighbours, or none", 1, few_or_none),
        Group("the target is already rated", 1, already_rated),
    ],
    hints=(
        "Follow the three numbered steps above in order, and print the result of each. In the docstring's "
        "example the candidates are items 1, 3 and 4, and the neighbours are 1 and 3.",
        "A candidate is rated, is not item i, and has a similarity above 0. If there is none, return the fallback. "
        "Otherwise sort the candidates by similarity, keep the top k, and take the weighted mean of their ratings.",
        "Sorting the candidates' similarities gives places in that shorter list, and not item numbers. Turn "
        "them back into item numbers before you look up any rating.",
    ),
)


def nearest(ratings: Array, similarities: Array, target: int, k: int) -> list[int]:
    ranked = np.argsort(-similarities)
    return [j for j in ranked if j != target and ratings[j] == ratings[j] and similarities[j] > 0][:k]


def vote(ratings: Array, weights: Array, chosen: Any, target: int) -> Any:
    if not len(chosen):
        return np.nanmean(np.delete(ratings, target))
    return ratings[chosen] @ weights[chosen] / weights[chosen].sum()


@item_knn.mistake(
    "chose neighbours before dropping unrated items",
    "You take the k most similar items first, and then find that the user has not rated some of them, so "
    "fewer than k vote. Decide who may vote before you choose the nearest.",
)
def _(ratings: Array, similarities: Array, i: int, k: int) -> Any:
    chosen = nearest(np.zeros_like(ratings), similarities, i, k)
    return vote(ratings, similarities, [j for j in chosen if ratings[j] > 0], i)


# fmt: off
item_knn.slip("let unrated items vote",
    "usable & (similarities > 0)", "(np.arange(len(ratings)) != i) & (similarities > 0)",
    "An item that the user has not rated is among your neighbours. However similar it is, it has no rating to offer.")
item_knn.slip("treated unrated as zero stars", "usable = ~", "ratings = np.nan_to_num(ratings)\nusable = ~",
    "An unrated item votes with 0 stars, which drags your prediction down. A gap means unknown: that item "
    "is no candidate at all.")
item_knn.slip("chose the least similar items", "-similarities[candidates]", "similarities[candidates]",
    "Your neighbours are the least similar of those that may vote. Which end does a sort put the largest at?")
item_knn.slip("took a plain mean",
    "similarities[near] @ ratings[near] / similarities[near].sum()", "ratings[near].mean()",
    "You have the right neighbours, but they all count alike. A closer one should have more say.")
item_knn.slip("divided by the number of neighbours", "similarities[near].sum()", "len(near)",
    "If every neighbour got 4 stars, the prediction must be 4, and yours is less. What do the weights of a "
    "weighted mean have to be divided by?")
item_knn.slip("ignored k", "[:k]", "",
    "Every item that may vote does so. Only the k most similar of them should.")
item_knn.slip("made the item its own neighbour", "usable[i] = False", "",
    "When the target is already rated, it votes for itself with similarity 1. That is reading the answer: "
    "the error would look tiny until the day you met a new rating.")
item_knn.slip("let dissimilar items vote", "usable & (similarities > 0)", "usable",
    "When good neighbours run short, you fill up with items whose similarity is 0 or less. Negative weights "
    "can push a mean right off the scale of stars. Make do with fewer than k.")
item_knn.slip("had no fallback", "ratings[usable].mean()", "np.nan",
    "With no neighbours you divide 0 by 0, and a similarity of exactly 0 does not make a neighbour. "
    "A recommender has to say something: see the docstring.")
item_knn.slip("let the target into the fallback", "ratings[usable].mean()", "np.nanmean(ratings)",
    "With no neighbours you fall back on the user's mean, but that mean includes the very rating that is "
    "being predicted. Use the other ratings only.")
item_knn.slip("mixed up two numberings",
    "candidates[np.argsort(-similarities[candidates])[:k]]", "np.argsort(-similarities[candidates])[:k]",
    "Picking out the candidates renumbers them, and sorting gives places in that shorter list. You use "
    "those places in the full arrays, where they belong to other items.")
item_knn.slip("divided by every candidate's weight", "similarities[near].sum()", "similarities[candidates].sum()",
    "Only k candidates vote, but you divide by the weights of them all. Both sums run over the same neighbours.")
# fmt: on


@item_knn.also_right
def _(ratings: Array, similarities: Array, i: int, k: int) -> Any:
    rated = [(similarities[j], r) for j, r in enumerate(ratings) if j != i and not np.isnan(r)]
    best = sorted((pair for pair in rated if pair[0] > 0), reverse=True)[:k] or [(1, r) for _, r in rated]
    return sum(s * r for s, r in best) / sum(s for s, _ in best)


@item_knn.also_right
def _(ratings: Array, similarities: Array, i: int, k: int) -> Any:
    ratings[i] = np.nan
    similarities[np.isnan(ratings) | (similarities < 0)] = 0
    similarities[np.argsort(similarities)[:-k]] = 0
    return (
        np.nansum(ratings * similarities) / similarities.sum() if similarities.any() else np.nanmean(ratings)
    )


def among_users(rng: Rng, ratings: Array, similarities: Array, u: int, k: int) -> Args:
    return ratings, similarities, rng.permutation(np.arange(22, 45))[: len(ratings)] / 10, u, k


def off_the_scale(rng: Rng, size: int) -> Args:
    """A generous user, whose harsh neighbours loved the film."""
    ratings, similarities, means, u, k = among_users(rng, *plenty(rng, size))
    means = (means - 1).round(1)
    means[u] = 4.5
    return np.maximum(ratings, 4), similarities, means, u, k


user_knn = Exercise(
    "user_knn",
    [
        Group("more than k neighbours", 1.5, lambda rng, size: among_users(rng, *plenty(rng, size))),
        Group("fewer than k, or none", 0.5, lambda rng, size: among_users(rng, *few_or_none(rng, size))),
        Group(
            "the target is already rated", 0.5, lambda rng, size: among_users(rng, *already_rated(rng, size))
        ),
        Group("beyond five stars", 0.5, off_the_scale),
    ],
    hints=(
        "Choose the neighbours just as in `item_knn`. What is new is what they vote with: how far their "
        "rating lies above their own mean.",
        "Subtract each neighbour's mean from their rating, and take the weighted mean of those offsets. Add "
        "u's mean last, outside the fraction. With no neighbours, return u's mean alone.",
        "In the docstring's example the neighbours are users 1 and 2, with offsets of 1 and 0. User 3 is "
        "left out though k is 3: why?",
    ),
)


def shifted(ratings: Array, weights: Array, means: Array, chosen: Any, u: int) -> Any:
    return means[u] + (vote(ratings - means, weights, chosen, u) if len(chosen) else 0)


# fmt: off
user_knn.slip("averaged raw ratings", "means[near]", "means[u]",
    "You average the neighbours' stars as they stand. But 3 stars is praise from a harsh rater and a "
    "complaint from a generous one: what should each rating be compared with?")
user_knn.slip("did not add the user's mean back", "means[u] + ", "",
    "You have how far above or below their usual the neighbours rated. That is not yet a number of stars: "
    "above or below what, for this user?")
user_knn.slip("divided the user's mean by the weights too",
    "means[u] + similarities[near] @ (ratings[near] - means[near])",
    "(means[u] + similarities[near] @ (ratings[near] - means[near]))",
    "The user's own mean has ended up on top of the fraction. Only the neighbours' offsets are weighted, so "
    "only they are divided by the total weight.")
user_knn.slip("took a plain mean",
    "similarities[near] @ (ratings[near] - means[near]) / similarities[near].sum()",
    "np.mean(ratings[near] - means[near])",
    "You have the right neighbours and offsets, but a closer neighbour should have more say.")
user_knn.slip("let users without a rating vote", "~np.isnan(ratings) & (similarities > 0)", "similarities > 0",
    "One of your neighbours has not rated this item. However similar they are, they have no opinion to offer.")
user_knn.slip("made the user their own neighbour", "usable[u] = False", "",
    "When the user has already rated the item, their own rating votes. It is the answer, so it must stay out.")
user_knn.slip("let dissimilar users vote", " & (similarities > 0)", "",
    "When good neighbours run short, you fill up with users whose similarity is 0 or less. As with items, "
    "make do with fewer than k.")


@user_knn.mistake(
    "fell back on other users' offsets",
    "With no neighbours you still use the offsets of users who are nothing like this one. If you call "
    "`item_knn`, look at its fallback: this exercise has another.",
)
def _(ratings: Array, similarities: Array, means: Array, u: int, k: int) -> Any:
    return means[u] + item_knn.reference(ratings - means, similarities, u, k)


user_knn.slip("clipped the prediction",
    "means[u] + similarities[near] @ (ratings[near] - means[near]) / similarities[near].sum()",
    "np.clip(means[u] + similarities[near] @ (ratings[near] - means[near]) / similarities[near].sum(), 0.5, 5)",
    "Clipping to the scale of stars is sensible in a product, but the docstring asks for the raw value: "
    "5.4 and 5.1 still tell you which film to put first.")
user_knn.slip("mixed up two numberings",
    "np.flatnonzero(usable)[np.argsort(-similarities[usable])[:k]]", "np.argsort(-similarities[usable])[:k]",
    "Picking out the candidates renumbers them, and sorting gives places in that shorter list. You use "
    "those places in the full arrays, where they belong to other users.")
user_knn.slip("added whole ratings to the mean", "(ratings[near] - means[near])", "ratings[near]",
    "You add the neighbours' whole ratings to the user's mean, which counts the usual level twice. They "
    "should vote only on how far the item is above their own mean.")
user_knn.slip("divided by the number of neighbours", "similarities[near].sum()", "len(near)",
    "You weight the offsets, but divide by how many there are. If every neighbour is one star above their "
    "mean, the vote should be one star: what must the divisor be?")
# fmt: on


@user_knn.also_right
def _(ratings: Array, similarities: Array, means: Array, u: int, k: int) -> Any:
    return shifted(ratings, similarities, means, nearest(ratings, similarities, u, k), u)


@user_knn.also_right
def _(ratings: Array, similarities: Array, means: Array, u: int, k: int) -> Any:
    weights = np.where(np.isnan(ratings), 0, similarities.clip(0))
    weights[u] = 0
    weights[np.argsort(-weights)[k:]] = 0
    return [means[u] + np.nansum(weights * (ratings - means)) / (weights.sum() + 1e-12)]


def sparse_rows(rng: Rng, size: int, rows: int) -> Array:
    """No row is empty. From size 1 on some entries are negative, and from size 2 on the rows are short."""
    values = stars(rng, size, rows * (4 + 2 * size)).reshape(rows, -1) - (2.25 if size else 0)
    values[:, 1:] *= rng.random(values[:, 1:].shape) < 0.6
    return values / (10 if size > 1 else 1)


def two_matrices(rng: Rng, size: int) -> Args:
    return csr_array(sparse_rows(rng, size, 2 + size)), csr_array(sparse_rows(rng, size, 3 + size))


def with_empty_rows(rng: Rng, size: int) -> Args:
    A, B = sparse_rows(rng, size, 3 + size), sparse_rows(rng, size, 2 + size)
    A[rng.integers(len(A))] = B[rng.integers(len(B))] = 0
    return csr_array(A), csr_array(B)


cosines = Exercise(
    "cosines",
    [Group("every row has ratings", 2, two_matrices), Group("empty rows", 1, with_empty_rows)],
    banned=NO_READY_MEASURES,
    hints=(
        "Build the top and the bottom of the cosine as two tables, each P by Q. The top is the single "
        "product described above the exercise, turned into an ordinary array.",
        "A row's length is the root of the sum of its squares, so you get P lengths from A and Q from B. The "
        "bottom holds every product of one with the other: see `np.outer`.",
        "A row of zeros makes the bottom 0, and its dot products are 0 as well. Replace those zeros in the "
        "bottom with any other number before you divide.",
    ),
)


# fmt: off
cosines.slip("returned the bare dot products", " / np.where(lengths > 0, lengths, 1)", "",
    "These are the dot products. Entry (p, q) has still to be divided by two lengths: those of row p of A "
    "and row q of B.")
cosines.slip("used one length for a whole matrix",
    "(A * A).sum(axis=1), (B * B).sum(axis=1)", "(A * A).sum(), (B * B).sum()",
    "You divide everything by the same number, the size of the whole matrix. Every row has its own length: "
    "along which axis must the sum run?")
cosines.slip("divided by squared lengths",
    "np.where(lengths > 0, lengths, 1)", "np.where(lengths > 0, lengths, 1) ** 2",
    "You divide by the rows' sums of squares. A length is the root of that sum.")
cosines.slip("lined the lengths up wrongly", "np.outer", "np.multiply",
    "Two shapes do not fit. The product needs the shared axis in the middle, and has shape (P, Q). Its "
    "divisor needs that shape too: A's lengths run down it, and B's across. (`np.dot` and "
    "`np.linalg.norm` fail in the same way, because they do not understand sparse arrays.)")
cosines.slip("divided by an empty row's length", "np.where(lengths > 0, lengths, 1)", "lengths",
    "A film with no ratings has length 0, and you get 0/0 for it. As in `cosine`, its similarities are 0.")
# fmt: on


@cosines.also_right
def _(A: Any, B: Any) -> Any:
    from scipy.sparse.linalg import norm

    A, B = (diags_array(ratio(1, norm(M, axis=1))) @ M for M in (A, B))
    return A @ B.T


@cosines.also_right
def _(A: Any, B: Any) -> Any:
    return [[ratio(a @ b, np.sqrt((a @ a) * (b @ b))) for b in B.toarray()] for a in A.toarray()]


def shelf(rng: Rng, scores: Array, n: int, alone: bool = False) -> Args:
    """The best item has been seen, with a few others unless `alone`.

    Where a slip lets seen items in, one alone keeps its hint from depending on how a sort breaks ties.
    """
    seen = np.arange(len(scores)) % (len(scores) if alone else 3) == 0
    order = rng.permutation(len(scores))
    return np.sort(scores)[::-1][order], seen[order], n


def distinct_scores(rng: Rng, size: int) -> Args:
    """From size 2 on every score is negative."""
    scores = rng.permutation(np.arange(1, 39))[: 6 + 4 * size] / 2 + 0.25
    return shelf(rng, scores - 20 * (size > 1), 3 + size, alone=size > 1)


def tied_scores(rng: Rng, size: int) -> Args:
    return shelf(rng, np.arange(6 + 4 * size) // 3 + 0.5, 3 + size)


def few_unseen(rng: Rng, size: int) -> Args:
    """At size 1 nothing is unseen."""
    scores = distinct_scores(rng, size)[0][: 1 if size == 1 else None]
    return shelf(rng, scores, len(scores) + size, alone=True)


top_items = Exercise(
    "top_items",
    [
        Group("different scores", 1, distinct_scores),
        Group("tied scores", 0.5, tied_scores),
        Group("fewer than n unseen", 0.5, few_unseen),
    ],
    compare="ranked_items",
    hints=(
        "You return item numbers, not scores, so work with item numbers throughout. `np.argsort` gives them "
        "in order of score, lowest first.",
        "Put all the item numbers in order, best first. Then drop those that are seen, by looking each one "
        "up in `seen`. Only after that, keep the first n.",
        "Do not give a seen item a low score in place of dropping it: it gets back in when the unseen ones "
        "run out. Try the docstring's example with n = 4, which should give [3, 0, 2].",
    ),
)
# fmt: off
top_items.slip("recommended seen items", "[~seen[order]]", "",
    "Your list is of the best scores overall, and those tend to be films that the user has already rated. "
    "They must not be on it.")
top_items.slip("dropped seen items after cutting", "[~seen[order]][:n]", "[:n][~seen[order[:n]]]",
    "You cut the list to n and then remove what has been seen, which leaves it short. Which must come first?")
top_items.slip("returned positions among the unseen", "order[~seen[order]]", "np.argsort(-scores[~seen])",
    "Removing the seen items renumbers the rest, and you return the new numbers. The caller needs each "
    "item's place in the original `scores`.")
top_items.slip("listed the lowest scores", "-scores", "scores",
    "These are the worst of the unseen items. A sort puts the smallest first.")
top_items.slip("put the best item last", "[:n]", "[:n][::-1]",
    "These are the right items, but the best belongs at the front.")
top_items.slip("gave seen items a score of zero", "-scores", '-np.where(seen, 0, scores), kind="stable"',
    "[~seen[order]]", "",
    "A score of 0 does not remove an item: when the other scores are negative, it goes to the very top.")
top_items.slip("padded the list with seen items", "-scores", 'np.where(seen, np.inf, -scores), kind="stable"',
    "[~seen[order]]", "",
    "You push seen items to the back, but when the unseen ones run out they get in after all. "
    "The list may be shorter than n.")
top_items.slip("returned the scores", "order[~seen[order]]", "scores[order[~seen[order]]]",
    "These are the best scores. The caller needs to know which items earned them: their places in `scores`.")
top_items.slip("searched the mask for item numbers",
    "order[~seen[order]]", "[item for item in order if item not in seen]",
    "`seen` is not a list of item numbers, so `in` finds only 0 and 1 there, as False and True. It has an "
    "entry for each item: look that entry up.")
top_items.slip("left the mask in its old order", "seen[order]", "seen",
    "-scores", '-scores, kind="stable"',
    "You sort the items, but `seen` is still in the old order, so it strikes out the wrong ones. Each item "
    "must meet its own entry.")
# fmt: on


@top_items.also_right
def _(scores: Array, seen: Array, n: int) -> Any:
    return [item for _, item in sorted(zip(scores, range(len(scores))), reverse=True) if not seen[item]][:n]


@top_items.also_right
def _(scores: Array, seen: Array, n: int) -> Any:
    scores[seen] = -np.inf
    return np.argsort(-scores, kind="stable")[: min(n, np.sum(~seen))]


def lists_and_likes(rng: Rng, size: int) -> Args:
    """Lists overlap. One user has two hits, and one misses with an item that someone else liked."""
    users, n, items = 2 + size, 3 + size, 8 + 5 * size
    lists = np.array([rng.permutation(n + 1 + size)[:n] for _ in range(users)])
    liked = rng.random((users, items)) < 0.3
    liked[0, lists[0, :2]] = liked[0, lists[1, 0]] = liked[:, -1] = liked[0, -3:] = True
    liked[1, lists[1]] = False
    return lists, liked


def hard_to_please(rng: Rng, size: int) -> Args:
    lists, liked = lists_and_likes(rng, size)
    liked[1] = False
    return lists, liked


judge_lists = Exercise(
    "judge_lists",
    [Group("everyone liked something", 2, lists_and_likes), Group("a user liked nothing", 1, hard_to_please)],
    hints=(
        "The two numbers are separate jobs. For precision, begin with one user: their list holds item "
        "numbers, and their row of `liked` says True or False for each item number.",
        "Look up each user's list in that user's own row of `liked`, and divide all the hits by all the "
        "places on the lists. For coverage, count the different items on the lists (`np.unique`), and divide "
        "by the number of items that `liked` has.",
    ),
)


def covered(lists: Array, liked: Array) -> float:
    return len(set(lists.flat)) / len(liked[0])


# fmt: off
judge_lists.slip("computed recall", "liked[u, row]", "liked[u, row].sum() / max(liked[u].sum(), 1)",
    "You divide the hits by the number of items that were liked, which is recall. Precision asks what share "
    "of the list was liked.")
judge_lists.slip("counted hits for each user", "liked[u, row]", "liked[u, row].sum()",
    "Your first number is the hits in an average list. Precision is a share, from 0 to 1: out of how many?")
judge_lists.slip("judged a list by other users' likes", "liked[u, row]", "liked[:, row]",
    "Each list is being judged against every user's likes. Indexing `liked` by columns alone takes all its "
    "rows: user u's list must meet only row u.")
judge_lists.slip("counted repeats in the coverage", "len(np.unique(lists))", "lists.size",
    "Your coverage counts an item again each time that it is listed. Showing one film to a million people "
    "still covers one film.")
judge_lists.slip("measured coverage against the list places", "liked.shape[1]", "lists.size",
    "You divide the different items by the number of places on the lists. Coverage is a share of the whole "
    "catalogue: which input knows its size?")
judge_lists.slip("skipped users who liked nothing", "enumerate(lists)", "enumerate(lists) if liked[u].any()",
    "You leave out users who liked nothing. That is a common convention, but here it is the caller's "
    "choice: every row counts.")
judge_lists.slip("searched the mask for item numbers", "liked[u, row]", "[item in liked[u] for item in row]",
    "A row of `liked` is not a list of item numbers, so `in` finds only 0 and 1 there, as False and True. "
    "It has an entry for each item: look that entry up.")
judge_lists.slip("divided coverage by the users", "shape[1]", "shape[0]",
    "You divide the items shown by the number of users. Coverage is a share of the catalogue: which axis "
    "of `liked` counts the items?")
judge_lists.slip("divided by everybody's likes", "np.mean", "np.sum",
    "return precision", "return precision / liked.sum()",
    "You divide all the hits by all the likes, which is recall. Precision asks what share of the places on "
    "the lists were hits.")
# fmt: on


@judge_lists.also_right
def _(lists: Array, liked: Array) -> Any:
    shares = [len(set(items) & set(np.flatnonzero(row))) / len(items) for items, row in zip(lists, liked)]
    return [sum(shares) / len(shares), covered(lists, liked)]


@judge_lists.also_right
def _(lists: Array, liked: Array) -> Any:
    listed = np.zeros_like(liked)
    listed[np.arange(len(lists))[:, None], lists] = True
    return np.array([liked[listed].mean(), listed.any(axis=0).mean()])


def genres_and_ratings(rng: Rng, size: int, gaps: int) -> Args:
    """The first column tells a loved item from a hated one. From size 2 on, features are not just 0 or 1."""
    rated, columns = 3 + 2 * size, 2 + size
    features = rng.integers(0, 2 if size < 2 else 4, (rated + gaps, columns)).astype(float)
    features[:, 0] = np.arange(rated + gaps) != 1
    ratings = np.array([5, 1, *rng.integers(2, 6, rated - 2), *[np.nan] * gaps])
    order = rng.permutation(len(ratings))
    return features[order], ratings[order]


taste_profile = Exercise(
    "taste_profile",
    [
        Group("some items unrated", 1.5, lambda rng, size: genres_and_ratings(rng, size, 1 + size)),
        Group("every item rated", 0.5, lambda rng, size: genres_and_ratings(rng, size, 0)),
    ],
    hints=(
        "Each rated item gets a weight: its rating minus the user's mean. In the docstring's example the "
        "mean is 3.5, so the weights are 1.5 and -1.5, and the middle item has none.",
        "Make a mask of the rated items with `np.isnan`, and use it on both the ratings and the rows of "
        "features. Centre those ratings, multiply each row by its weight, and add up the rows. One product "
        "can do the last two steps.",
    ),
)
# fmt: off
taste_profile.slip("did not centre the ratings", "(ratings[rated] - ratings[rated].mean())", "ratings[rated]",
    "With raw stars as weights, a film that the user hated still adds to its genres. It should count against "
    "them: compared with what is a rating low?")
taste_profile.slip("treated unrated as zero stars", "rated =", "ratings = np.nan_to_num(ratings)\nrated =",
    "You fill the gaps with 0 before centring, so every unseen film counts as hated. An unrated item should "
    "touch neither the mean nor the sum.")
taste_profile.slip("let the gaps spread",
    "(ratings[rated] - ratings[rated].mean()) @ features[rated]", "(ratings - np.nanmean(ratings)) @ features",
    "The unrated items are still in your mean or your sum, and NaN times anything, even 0, is NaN.")
taste_profile.slip("averaged over the rated items", "features[rated]", "features[rated] / rated.sum()",
    "You divide by the number of ratings. The direction is right, and a cosine would not mind, but the "
    "docstring asks for the sum.")
taste_profile.slip("ignored dislikes", " @", ".clip(0) @",
    "Only the films above the user's mean count in your profile. Those below it say just as much, with the "
    "opposite sign.")
taste_profile.slip("filled the gaps before centring",
    "(ratings[rated] - ratings[rated].mean()) @ features[rated]",
    "(np.nan_to_num(ratings) - np.nanmean(ratings)) @ features",
    "You turn gaps into 0 and then subtract the mean, so every unrated item counts as hated. A gap means "
    "unknown, and should add nothing.")
# fmt: on


@taste_profile.also_right
def _(features: Array, ratings: Array) -> Any:
    return sum((r - np.nanmean(ratings)) * row for r, row in zip(ratings, features) if r == r)


@taste_profile.also_right
def _(features: Array, ratings: Array) -> Any:
    return np.nansum(features.T * (ratings - np.nanmean(ratings)), axis=1, keepdims=True)
