"""Week 5's cases, known mistakes and other right forms."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np

from grader.authoring import LIBRARIES, Args, Array, Exercise, Group, Rng

GRAPH_LIBRARIES = (*LIBRARIES, "scipy.sparse.csgraph", "igraph")
NODES = (5, 8, 10, 12)  # by size; a visible matrix of more than ten rows would not be printed in full

Groups = list[set[int]]


def shuffled(rng: Rng, adjacency: Array) -> Array:
    order = rng.permutation(len(adjacency))
    return adjacency[order][:, order]


def edge_rows(rng: Rng, size: int, directed: bool, untidy: bool) -> Args:
    """An untidy list repeats an edge, lists one both ways, and never mentions the last node."""
    N = NODES[size] - 1
    pairs = rng.permutation(list(combinations(range(N - untidy), 2)))[: N - 1 - untidy]
    edges = rng.permuted(pairs, axis=1)
    if untidy:
        edges = rng.permutation(np.vstack([edges, edges[0], edges[1, ::-1]]))
    return edges, N, directed


adjacency_matrix = Exercise(
    "adjacency_matrix",
    [
        Group("directed", 0.5, lambda rng, size: edge_rows(rng, size, True, False)),
        Group("undirected", 1, lambda rng, size: edge_rows(rng, size, False, False)),
        Group(
            "repeated edges, and a node with none",
            0.5,
            lambda rng, size: edge_rows(rng, size, size % 2 == 1, True),
        ),
    ],
    banned=GRAPH_LIBRARIES,
    hints=(
        "Start from an N by N table of zeros (`np.zeros`). Each edge names one entry of it: the row is where "
        "the edge starts, and the column where it ends.",
        "Go through the edges, and set each one's entry to 1. If the graph is undirected, set the mirror "
        "entry too. Set, and do not add, since an edge may be listed twice.",
    ),
)
# fmt: off
adjacency_matrix.slip("entered undirected edges one way only", " if directed else adjacency | adjacency.T", "",
    "Your undirected matrix is not symmetric. A friendship is listed once, but it belongs in both friends' rows.")
adjacency_matrix.slip("made every edge run both ways", "adjacency if directed else ", "",
    "Your matrix is symmetric even when `directed` is True. An e-mail from i to j is not one from j to i.")
adjacency_matrix.slip("reversed the arrows", "edges[:, 0], edges[:, 1]", "edges[:, 1], edges[:, 0]",
    "Your arrows point backwards. The row is where an edge starts, and the column where it ends.")
adjacency_matrix.slip("counted repeated edges",
    "adjacency[edges[:, 0], edges[:, 1]] = 1", "np.add.at(adjacency, tuple(edges.T), 1)",
    "|", "+",
    "You count how often an edge is listed. The matrix only says whether there is one: no entry is above 1.")
adjacency_matrix.slip("added the transpose", "|", "+",
    "Adding the transpose makes the matrix symmetric, but what does it give for an edge that was listed both ways?")
adjacency_matrix.slip("took the size from the edges", "(N, N)", "(edges.max() + 1, edges.max() + 1)",
    "Your matrix ends at the last node that has an edge. A node with none still needs its row and column.")


@adjacency_matrix.mistake(
    "made every row the same list",
    "All your rows are alike. Multiplying a list of lists repeats one and the same row, so writing to one "
    "writes to all. Each row must be made separately.",
)
def _(edges: Array, N: int, directed: bool) -> Any:
    return np.tile(adjacency_matrix.reference(edges, N, directed).max(axis=0), (N, 1))


adjacency_matrix.slip("counted nodes from 1", "edges[:, 0], edges[:, 1]", "edges[:, 0] - 1, edges[:, 1] - 1",
    "Every edge is one row and one column too early. The nodes are numbered from 0 already.")
# fmt: on


@adjacency_matrix.also_right
def _(edges: Array, N: int, directed: bool) -> Any:
    pairs = edges.tolist()
    return [[[i, j] in pairs or (not directed and [j, i] in pairs) for j in range(N)] for i in range(N)]


@adjacency_matrix.also_right
def _(edges: Array, N: int, directed: bool) -> Any:
    counts = np.eye(N)[edges[:, 0]].T @ np.eye(N)[edges[:, 1]]
    return np.sign(counts if directed else counts + counts.T)


def within(adjacency: Array, steps: int | None = None) -> Array:
    """Entry [i, j] says whether j is at most `steps` edges from i, or any number of them."""
    return np.linalg.matrix_power((adjacency + np.eye(len(adjacency))) > 0, steps or len(adjacency))


def members(mask: Array) -> set[int]:
    return set(np.flatnonzero(mask).tolist())


def distinct_rows(related: Array) -> Groups:
    return [members(row) for row in np.unique(related, axis=0)]


def arrows(rng: Rng, N: int, count: int) -> Array:
    adjacency = np.zeros((N, N), int)
    adjacency[tuple(rng.permutation(np.argwhere(~np.eye(N, dtype=bool)))[:count].T)] = 1
    return adjacency


def search(rng: Rng, size: int, directed: bool) -> Args:
    """The start reaches some nodes and not all, and from size 1 on, some of them are three edges away."""
    N = NODES[size]
    while True:
        adjacency, start = arrows(rng, N, N + size if directed else N - 2), int(rng.integers(N))
        adjacency = adjacency if directed else adjacency | adjacency.T
        count = within(adjacency)[start].sum()
        if (within(adjacency, 2 if size else 1)[start].sum() < count < N) and adjacency[start].sum() > 1:
            return adjacency, start


def chain(rng: Rng, size: int) -> Args:
    """One long path in shuffled order. At size 1 the start is its dead end."""
    order = rng.permutation(NODES[size])
    return np.eye(len(order), k=1, dtype=int)[order][:, order], int(order.argsort()[-1 if size == 1 else 1])


reachable = Exercise(
    "reachable",
    [
        Group("undirected", 1, lambda rng, size: search(rng, size, False)),
        Group("directed", 1.5, lambda rng, size: search(rng, size, True)),
        Group("a long path, or a dead end", 0.5, chain),
    ],
    compare="same_members",
    banned=GRAPH_LIBRARIES,
    hints=(
        "You need two collections: a set of the nodes that have heard, and a to-do list of those that have "
        "yet to pass the news on. What is in each before anything happens?",
        "While the list is not empty, take a node off it. The ones in that node's row say whom it points to. "
        "Each of those that is not yet in the set joins both the set and the list. Return the set.",
        "Try two nodes that point at each other. If the loop never ends, a node that has already heard is "
        "joining the list again.",
    ),
)
# fmt: off
reachable.slip("stopped at the neighbours", "waiting += fresh", "",
    "You find the start's own neighbours, and stop. They pass the news on too: do they join your to-do list?")
reachable.slip("stopped after two steps",
    "waiting += fresh", "waiting += fresh & set(np.flatnonzero(adjacency[start]).tolist())",
    "You reach friends of friends, and no further. No fixed number of loops will do: go on until nobody new "
    "turns up.")
reachable.slip("left out the start", "{start},", "set(),",
    "The start is in your answer only when some path leads back to it. It has heard the news before the "
    "search begins.")
reachable.slip("followed the arrows backwards", "adjacency[waiting.pop()]", "adjacency.T[waiting.pop()]",
    "These are the nodes that can reach the start. Are a node's outgoing edges in its row, or in its column?")
reachable.slip("ignored the directions", "adjacency[waiting.pop()]", "(adjacency + adjacency.T)[waiting.pop()]",
    "You cross edges both ways. A path may follow an arrow only the way that it points.")
# fmt: on


@reachable.mistake(
    "went through the nodes once, in order",
    "You visit the nodes once, in number order, so one that hears the news after its turn never passes it on. "
    "Let a to-do list decide who is next.",
)
def _(adjacency: Array, start: int) -> Any:
    heard = {start}
    for node, row in enumerate(adjacency):
        heard |= members(row) if node in heard else set()
    return heard


@reachable.mistake(
    "went round in circles",
    "Your search goes round a circle for ever. All the calls must share one record of who has heard, and never "
    "visit those nodes again.",
)
def _(adjacency: Array, start: int) -> Any:
    if np.any(within(adjacency)[start] & np.diag(adjacency @ within(adjacency) > 0)):
        raise RecursionError
    return members(within(adjacency)[start])


@reachable.also_right
def _(adjacency: Array, start: int) -> Any:
    return np.flatnonzero(within(adjacency)[start])


@reachable.also_right
def _(adjacency: Array, start: int) -> Any:
    queue = [start]
    for node in queue:
        queue += [j for j in range(len(adjacency)) if adjacency[node][j] == 1 and j not in queue]
    return queue


def islands(rng: Rng, size: int, alone: bool, replies: bool) -> Args:
    """Two trees of arrows that point either way. With `replies`, some of the arrows are answered."""
    N = NODES[size] + (not size)
    second = int(rng.integers(3, N - alone - 1))
    adjacency = np.zeros((N, N), int)
    for node in set(range(1, N - alone)) - {second}:
        ends = node, int(rng.integers(second if node > second else 0, node))
        adjacency[tuple(rng.permutation(ends))] = 1
        if replies and node % 2:
            adjacency[ends] = adjacency[ends[::-1]] = 1
    return (shuffled(rng, adjacency),)


weak_components = Exercise(
    "weak_components",
    [
        Group("one-way edges", 1.5, lambda rng, size: islands(rng, size, False, False)),
        Group("edges both ways", 1, lambda rng, size: islands(rng, size, False, True)),
        Group("a node with no edges", 0.5, lambda rng, size: islands(rng, size, True, size > 1)),
    ],
    compare="same_groups",
    banned=GRAPH_LIBRARIES,
    hints=(
        "Your `reachable` finds a whole island, provided that every edge runs both ways. So first make a "
        "matrix in which they do. The transpose holds the reversed edges.",
        "Go through the nodes, keeping a set of those already placed. For a node that is not in it, search "
        "from there in the two-way matrix. Add the result to your list, and its nodes to the set.",
        "If you add the transpose, an edge that already ran both ways becomes a 2. Does your `reachable` "
        "still see that as an edge?",
    ),
)


ONE_WAY = (
    "You follow the arrows only forwards, so an island comes out in pieces. For weak components, every edge "
    "may be crossed both ways: which matrix should you search?"
)
# fmt: off
weak_components.slip("followed the arrows forwards only", "adjacency | adjacency.T", "adjacency", ONE_WAY)
weak_components.slip("followed the arrows forwards only, among unplaced nodes", "adjacency | adjacency.T", "adjacency",
    "reachable(both_ways, unplaced.pop())", "reachable(both_ways, min(unplaced)) & unplaced", ONE_WAY)
weak_components.slip("joined a forward search to a backward one",
    "reachable(both_ways, unplaced.pop())",
    "reachable(adjacency, min(unplaced)) | reachable(adjacency.T, min(unplaced))",
    "You go all forwards or all backwards. In 0 → 1 ← 2, getting from 0 to 2 takes one step of each kind.")
weak_components.slip("lost the edges that run both ways", "adjacency | adjacency.T", "adjacency + adjacency.T == 1",
    "You lose just the edges that run both ways. If you add the transpose, what number do those entries hold, "
    "and does your search take it for an edge?")
weak_components.slip("kept only the edges that run both ways", "|", "&",
    "You keep an edge only if it is answered. For a weak component, an arrow in either direction is enough.")
weak_components.slip("lost isolated nodes", "return found", "return [group for group in found if len(group) > 1]",
    "A node with no edges has gone missing. It is an island too: a component of one.")


REPEATED = "You list each component once for every node in it. Skip a node that you have already placed."
weak_components.slip("listed a component once for each node", "unplaced -= found[-1]", "", REPEATED)
# fmt: on


@weak_components.also_right
def _(adjacency: Array) -> Any:
    labels = np.arange(len(adjacency))
    for i, j in np.argwhere(adjacency):
        labels[labels == labels[i]] = labels[j]
    return [np.flatnonzero(labels == label) for label in set(labels)]


@weak_components.also_right
def _(adjacency: Array) -> Any:
    return {frozenset(members(row)) for row in within(np.maximum(adjacency, adjacency.T))}


def circuits(rng: Rng, size: int, singles: int) -> Args:
    """Circles of arrows and single nodes, with one-way links from earlier ones to later ones."""
    N = NODES[size]
    lengths = (
        [N - singles] if N - singles < 5 else [first := rng.integers(2, N - singles - 2), N - singles - first]
    )
    blocks = np.split(np.arange(N), np.cumsum(rng.permutation(lengths + [1] * singles))[:-1])
    adjacency = np.zeros((N, N), int)
    for number, block in enumerate(blocks):
        adjacency[block, np.roll(block, 1)] = len(block) > 1
        if number:
            adjacency[rng.integers(block[0]), rng.choice(block)] = 1
    return (shuffled(rng, adjacency),)


strong_components = Exercise(
    "strong_components",
    [
        Group("circles joined one way", 2, lambda rng, size: circuits(rng, size, 0)),
        Group("nodes on no circle", 1, lambda rng, size: circuits(rng, size, 2)),
    ],
    compare="same_groups",
    banned=GRAPH_LIBRARIES,
    hints=(
        "A node's strong component is everyone whom it can reach and who can also reach it. Transposing the "
        "matrix reverses every arrow: what does `reachable` find then?",
        "Loop over the unplaced nodes as in `weak_components`. For each, search once along the arrows and "
        "once against them, and keep the nodes that both searches find.",
        "What two sets share is written `&`. Python's `and` raises no error, but just gives you the second set.",
    ),
)
# fmt: off
strong_components.slip("found the weak components",
    "reachable(adjacency, node) & reachable(adjacency.T, node)", "reachable(adjacency | adjacency.T, node)",
    "These are the weak components. In a strong one the arrows count, and there must be a way there and a way back.")


NO_WAY_BACK = "You gather everyone whom a node can reach. Which of them can also get back to it?"
strong_components.slip("did not check the way back", " & reachable(adjacency.T, node)", "", NO_WAY_BACK)
strong_components.slip("did not check the way back, among unplaced nodes",
    "reachable(adjacency.T, node)", "(unplaced | {node})", NO_WAY_BACK)
strong_components.slip("accepted a path in either direction", "&", "|",
    "You take the nodes that either search finds. A strong component needs both paths. (Note too that `and` and "
    "`or` do not combine sets: they return one of the two.)")
strong_components.slip("kept only the backward search", "&", "and",
    "You keep everyone who can reach the node, whether or not it can reach them. If you wrote `a and b` for two "
    "sets, that is simply `b`, and not what they share.")
strong_components.slip("demanded a direct reply",
    "reachable(adjacency, node) & reachable(adjacency.T, node)", "reachable(adjacency & adjacency.T, node)",
    "You join nodes only by edges that run both ways. The way back may be a longer path, as in 0 → 1 → 2 → 0.")
strong_components.slip("lost the components of one node",
    "return found", "return [group for group in found if len(group) > 1]",
    "The nodes that lie on no circle are missing. Every node is in a component, if only with itself.")
strong_components.slip("listed a component once for each node", "unplaced -= found[-1]", "", REPEATED)
# fmt: on


@strong_components.also_right
def _(adjacency: Array) -> Any:
    reach = within(adjacency)
    return tuple(sorted(group, reverse=True) for group in distinct_rows(reach & reach.T))


def connected(rng: Rng, N: int, density: float = 0.4) -> Array:
    while True:
        upper = np.triu(rng.random((N, N)) < density, 1).astype(int)
        if within(upper + upper.T)[0].all():
            return upper + upper.T


def uneven_cut(rng: Rng, size: int) -> Args:
    N = NODES[size]
    return connected(rng, N), (rng.permutation(N) < rng.integers(2, (N + 1) // 2)) ^ (rng.random() < 0.5)


def extreme_cut(rng: Rng, size: int) -> Args:
    """One node against the rest or, at size 2, two islands."""
    adjacency, side = uneven_cut(rng, size)
    if size == 2:
        return (side[:, None] == side) - np.eye(len(side), dtype=int), side
    return adjacency, (rng.permutation(len(side)) == 0) ^ (size == 1)


CUT_GROUPS = [
    Group("sides of several nodes", 1.5, uneven_cut),
    Group("one node alone, or no edge across", 0.5, extreme_cut),
]
DOUBLED = (
    "Your cost is twice too large. Either the factor of one half is missing, or you count each crossing edge from "
    "both ends: the matrix holds it twice, as [i, j] and as [j, i]."
)
PAIRED = (
    "Two masks in one pair of brackets pick single entries, pair by pair, and not a block. Choose the rows in one "
    "step, and the columns in another."
)


ratio_cut = Exercise(
    "ratio_cut",
    CUT_GROUPS,
    banned=GRAPH_LIBRARIES,
    hints=(
        "You need three numbers: the edges that cross, and the size of each side. In the docstring's example "
        "they are 1, 1 and 3.",
        "Pick the rows of one side, and from those the columns of the other. That block holds each crossing "
        "edge once, so add it up. A side's size is the number of Trues in its mask. Then follow the formula.",
        "Pick rows and columns in two separate steps. Two masks in one pair of brackets choose single "
        "entries, and not a block.",
    ),
)
# fmt: off
ratio_cut.slip("dropped the half, or counted crossing edges twice", " / 2", "", DOUBLED)
ratio_cut.slip("halved the crossing edges", "adjacency[side][:, ~side].sum()", "adjacency[side][:, ~side].sum() / 2",
    "Your cost is half of what it should be. From the rows of one side to the columns of the other, each crossing "
    "edge appears only once, so that count needs no halving.")
ratio_cut.slip("divided by volumes", "/ side.sum()", "/ adjacency[side].sum()",
    "(~side).sum()", "adjacency[~side].sum()",
    "You divide by each side's degrees, which is the normalised cut. The ratio cut counts heads.")
ratio_cut.slip("divided by one side only", " + crossing / (~side).sum()", "",
    "Swap the two sides and your cost changes, though the cut is the same. The formula has a term for each side.")
ratio_cut.slip("took the mask's length for a side's size",
    "side.sum() + crossing / (~side).sum()", "len(side) + crossing / len(~side)",
    "You divide by N. A mask has an entry for every node, so its length is not the size of a side: count its Trues.")
ratio_cut.slip("counted every edge of a side", "[:, ~side]", "",
    "You count all the edges at one side's nodes. Only those that end on the other side are cut.")
ratio_cut.slip("indexed with two masks at once", "[side][:, ~side]", "[side, ~side]", PAIRED)
ratio_cut.slip("negated the count", "(~side).sum()", "~side.sum()",
    "One of your sizes is negative. Python applies `~` after a method call, so it acts on the count and "
    "not on the mask: use brackets.")
# fmt: on


@ratio_cut.also_right
def _(adjacency: Array, side: Array) -> Any:
    count = sum(adjacency[i, j] for i, j in combinations(range(len(side)), 2) if side[i] != side[j])
    return count * len(side) / (2 * sum(side) * (len(side) - sum(side)))


@ratio_cut.also_right
def _(adjacency: Array, side: Array) -> Any:
    v = np.where(side, 1 / side.sum(), -1 / (~side).sum())
    return v @ (np.diag(adjacency.sum(1)) - adjacency) @ v / (2 * v @ v)


normalized_cut = Exercise(
    "normalized_cut",
    CUT_GROUPS,
    banned=GRAPH_LIBRARIES,
    hints=(
        "The crossing edges are counted as in `ratio_cut`. Only what you divide by is new: each side's "
        "volume in place of its size.",
        "A node's degree is the sum of its whole row. Add up the degrees of each side's nodes to get the two "
        "volumes. In the docstring's example the degrees are 1, 2, 2 and 1, and the volumes 1 and 5.",
    ),
)
# fmt: off
normalized_cut.slip("dropped the half, or miscounted by a factor of two", " / 2", "",
    f"{DOUBLED} A volume, though, should not be halved.")
normalized_cut.slip("divided by sizes", "np.add.reduce(adjacency)", "np.ones(len(side))",
    "You divide by the number of nodes, which is the ratio cut. A volume adds up their degrees.")
normalized_cut.slip("left the crossing edges out of the volumes", "degrees @ side", "degrees @ side - crossing",
    "degrees @ ~side", "degrees @ ~side - crossing",
    "Your volume counts only the edges inside a side. A node's degree counts all its neighbours, on either side.")
normalized_cut.slip("counted inside edges once", "degrees @ side", "(degrees @ side + crossing) / 2",
    "degrees @ ~side", "(degrees @ ~side + crossing) / 2",
    "You count the edges that touch a side, once each. A volume is a sum of degrees, so an edge with both ends in "
    "the side counts twice.")
normalized_cut.slip("divided by the whole graph's volume",
    "(degrees @ side) + crossing / (degrees @ ~side)", "degrees.sum() + crossing / degrees.sum()",
    "You divide by the sum of all the degrees, which is the same for every cut. Each side has a volume of its own.")
normalized_cut.slip("indexed with two masks at once", "side @ adjacency @ ~side", "adjacency[side, ~side].sum()",
    PAIRED)
normalized_cut.slip("halved only the first fraction", " / 2", "",
    "(degrees @ side)", "(degrees @ side) / 2",
    "Your half applies to the first fraction alone. The cost is the mean of the two: look at your brackets.")
# fmt: on


@normalized_cut.also_right
def _(adjacency: Array, side: Array) -> Any:
    return np.mean([1 - adjacency[part][:, part].sum() / adjacency[part].sum() for part in (side, ~side)])


def move_costs(adjacency: Array, side: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The cut itself and then each single move, with their costs. An empty side costs infinity."""
    weights = adjacency.sum(1) if weights is None else weights
    sides = side ^ np.eye(len(side) + 1, len(side), -1, dtype=bool)
    product = (sides @ weights) * (~sides @ weights)
    count = (sides @ adjacency * ~sides).sum(1)
    return sides, np.where(product > 0, count * weights.sum() / (2 * product.clip(1)), np.inf)


def descend(
    adjacency: Array, side: Array, pick: Any = np.argmin, weights: Array | None = None
) -> list[Array]:
    """Every cut on the way. `pick` chooses among the `move_costs`, and 0 is to stay."""
    path = [side]
    while True:
        sides, costs = move_costs(adjacency, path[-1], weights)
        if not (chosen := pick(costs)):
            return path
        path.append(sides[chosen])


def by_first_gain(adjacency: Array, side: Array) -> Array:
    return descend(adjacency, side, lambda costs: np.argmax(costs < costs[0]))[-1]


def by_last_gain(adjacency: Array, side: Array) -> Array:
    return descend(adjacency, side, lambda costs: max(members(costs < costs[0]), default=0))[-1]


def by_every_gain(adjacency: Array, side: Array) -> Array:
    sides, costs = move_costs(adjacency, side)
    while costs.argmin():
        for move in range(1, len(costs)):
            if costs[move] < costs[0]:
                sides, costs = move_costs(adjacency, sides[move])
    return sides[0]


def hasty_searches_end_elsewhere(adjacency: Array, start: Array, end: Array, size: int) -> bool:
    """At size 2, each kind of haste has an end of its own."""
    ends = [end]
    for hasty in [by_last_gain, by_first_gain, by_every_gain] if size == 2 else [by_first_gain]:
        ends.append(hasty(adjacency, start))
        if any(len(set(ends[-1] ^ other)) == 1 for other in ends[:-1]):
            return False
    return True


def start_to_improve(rng: Rng, size: int, alone: bool) -> Args:
    """A search with no ties. From size 1 on it takes several moves, and hasty ones would end elsewhere."""
    N = NODES[size]
    while True:
        adjacency = connected(rng, N)
        for _ in range(8):
            side = (rng.permutation(N) < (1 if alone else N // 2)) ^ (rng.random() < 0.5)
            path = descend(adjacency, side)
            if len(path) < 2 + min(size, 2):
                continue
            if min(np.diff(np.sort(move_costs(adjacency, cut)[1])[:2]).item() for cut in path) < 1e-3:
                continue
            if not size or alone or hasty_searches_end_elsewhere(adjacency, side, path[-1], size):
                return adjacency, side


def alone_or_finished(rng: Rng, size: int) -> Args:
    adjacency, side = start_to_improve(rng, size, alone=True)
    return adjacency, descend(adjacency, side)[-1] if size == 1 else side


greedy_cut = Exercise(
    "greedy_cut",
    [
        Group("a random start", 3, lambda rng, size: start_to_improve(rng, size, alone=False)),
        Group("one node alone, or nothing to improve", 1, alone_or_finished),
    ],
    compare="same_sides",
    banned=GRAPH_LIBRARIES,
    hints=(
        "Write a single round first. For each node, copy the mask, flip that node's entry, and price the "
        "copy with your `normalized_cut`. Skip a copy that leaves a side empty.",
        "Keep the cheapest copy of the round. If it is strictly cheaper than the present mask, it becomes "
        "the present mask and a new round begins. If not, return the present mask.",
        "Print the cost after each round: it must fall every time. In the docstring's example it goes from "
        "0.6 to 1/3, and stops.",
    ),
)


@greedy_cut.mistake(
    "never moved a node",
    "You return the start. Is the best move ever kept? And is each trial a copy, or a second name for the same mask?",
)
def _(adjacency: Array, side: Array) -> Any:
    return side


# fmt: off
greedy_cut.slip("stopped after one move",
    "side, cost = trials[np.argmin(costs)], min(costs)", "return trials[np.argmin(costs)]",
    "You make one move and stop. That move changes what every other is worth, so try them all again, until "
    "none helps.")
greedy_cut.slip("took the first move that helps",
    "trials[np.argmin(costs)], min(costs)", "[(t, c) for t, c in zip(trials, costs) if c < cost][0]",
    "You make the first move that lowers the cost. That is a fair method, but it can end elsewhere. Here, see "
    "every node's move before you choose the best.")


@greedy_cut.mistake(
    "moved nodes while still trying them",
    "You move each node as soon as that helps, in the middle of a round. All of a round's trials should start from "
    "the same cut, and only the best of them is made.",
)
def _(adjacency: Array, side: Array) -> Any:
    return by_every_gain(adjacency, side)


greedy_cut.slip("took the last move that helps",
    "trials[np.argmin(costs)], min(costs)", "[(t, c) for t, c in zip(trials, costs) if c < cost][-1]",
    "You keep the last move that beats staying put. Compare each trial with the best one so far in its round.")
# fmt: on


@greedy_cut.mistake(
    "searched on the ratio cut",
    "Your search is sound, but it lowers the ratio cut. This one is on the normalised cut.",
)
def _(adjacency: Array, side: Array) -> Any:
    return descend(adjacency, side, weights=np.ones(len(side)))[-1]


@greedy_cut.mistake(
    "tried to empty a side",
    "You get stuck when a side has one node. Moving it would leave a volume of 0, and the cost 0/0 is NaN, which "
    "spoils the choice of the smallest. Leave that move out.",
)
def _(adjacency: Array, side: Array) -> Any:
    return descend(adjacency, side, lambda costs: 0 if np.isinf(costs).any() else costs.argmin())[-1]


@greedy_cut.also_right
def _(adjacency: Array, side: Array) -> Any:
    return (~descend(adjacency, side)[-1]).astype(int).tolist()


@greedy_cut.also_right
def _(adjacency: Array, side: Array) -> Any:
    while True:
        best, lowest = None, normalized_cut.reference(adjacency, side) - 1e-9
        for node in range(len(side)):
            side[node] = not side[node]
            if 0 < side.sum() < len(side) and (cost := normalized_cut.reference(adjacency, side)) < lowest:
                best, lowest = node, cost
            side[node] = not side[node]
        if best is None:
            return side
        side[best] = not side[best]


def laplacian(adjacency: Array) -> Array:
    return np.diag(adjacency.sum(1)) - adjacency


def clear_fiedler(rng: Rng, size: int, even: bool) -> Args:
    """The second eigenvalue stands apart, and no entry of its vector is near zero.

    Beyond the smallest size no eigenvector has a zero, so that mistakes give the same mask on every machine.
    """
    N = NODES[size] + (even and not size)
    while True:
        adjacency = connected(rng, N)
        values, vectors = np.linalg.eigh(laplacian(adjacency))
        clear = values[2] - values[1] > 0.1 and abs(vectors[:, 1]).min() > 0.02
        generic = not size or (abs(vectors).min() > 1e-6 and np.diff(values).min() > 1e-6)
        if clear and generic and (abs(np.sign(vectors[:, 1]).sum()) < 2) == (even or not size):
            return (adjacency,)


spectral_cut = Exercise(
    "spectral_cut",
    [
        Group("sides of equal size", 1.5, lambda rng, size: clear_fiedler(rng, size, True)),
        Group("sides of different sizes", 1.5, lambda rng, size: clear_fiedler(rng, size, False)),
    ],
    compare="same_sides",
    banned=GRAPH_LIBRARIES,
    hints=(
        "Build the Laplacian first. The degrees are the sums of the rows, and D is a matrix with those on "
        "its diagonal. Every row of your Laplacian should add up to 0.",
        "Give it to `np.linalg.eigh`. The first eigenvector is the constant one, so take the next, and "
        "remember that they are columns. Compare its entries with zero to get the mask.",
    ),
)
# fmt: off
spectral_cut.slip("used the constant eigenvector", "[:, 1] > 0", "[:, 0] != 0",
    "All your nodes are on one side. The smallest eigenvalue of the Laplacian belongs to the vector that puts "
    "everyone in the same place. Which one do we want?")
spectral_cut.slip("used the largest eigenvalue", "[:, 1]", "[:, -1]",
    "This vector stretches the springs as much as it can. PCA wanted the largest eigenvalue; we want little strain.")
spectral_cut.slip("counted from the wrong end", "[:, 1]", "[:, -2]",
    "You have the second largest eigenvalue of the Laplacian. Either you count from the wrong end, or your matrix "
    "has the wrong sign: its diagonal should be positive.")
spectral_cut.slip("used the third eigenvector", "[:, 1]", "[:, 2]",
    "You have the third smallest eigenvalue. Positions in an array start at 0.")
spectral_cut.slip("took a row of the eigenvector matrix", "[:, 1]", "[1]",
    "You take a row, which has one entry from each eigenvector. NumPy returns the eigenvectors as columns.")
spectral_cut.slip("subtracted from a vector of degrees", "np.diag(adjacency.sum(axis=1))", "adjacency.sum(axis=1)",
    "Subtracting a matrix from a vector of degrees spreads them over every row. D holds them on its diagonal only.")
spectral_cut.slip("left the eigenvalues unsorted", "eigh(laplacian)[1]", "eig(laplacian)[1].real",
    "`np.linalg.eig` promises no order, so its second eigenvector is the right one only by luck. `eigh` sorts them.")
spectral_cut.slip("returned the vector", " > 0", "",
    "You return positions on the line. One step is left: say for each node which side of zero it is on.")
spectral_cut.slip("cut at the median", "> 0", "> np.median(np.linalg.eigh(laplacian)[1][:, 1])",
    "Cutting at the median forces equal halves. That is another convention: here the line is cut at zero.")
spectral_cut.slip("took the diagonal of A", "adjacency.sum(axis=1)", "np.diag(adjacency)",
    "Your D is all zeros. Given a matrix, `np.diag` reads its diagonal. D is built from the degrees: how "
    "do you get those from A?")
# fmt: on


@spectral_cut.also_right
def _(adjacency: Array) -> Any:
    values, vectors = np.linalg.eig(laplacian(adjacency).astype(np.float32))
    return [entry <= 0 for entry in vectors[:, np.argsort(values.real)[1]].real]


@spectral_cut.also_right
def _(adjacency: Array) -> Any:
    return np.sign(np.linalg.svd(laplacian(adjacency))[0][:, [-2]])


def from_cliques(rng: Rng, N: int, groups: Iterable[Iterable[int]]) -> Array:
    adjacency = np.zeros((N, N), int)
    for group in groups:
        adjacency[np.ix_(list(group), list(group))] = 1
    np.fill_diagonal(adjacency, 0)
    return shuffled(rng, adjacency)


def dense(rng: Rng, size: int, k: int) -> Args:
    """A random graph that holds a clique of k + 1 nodes, except at the smallest size."""
    N = NODES[size]
    edges = np.argwhere(connected(rng, N, 0.35))
    return from_cliques(rng, N, [*edges, range(k + (size > 0))]), k


def edges_or_nothing(rng: Rng, size: int) -> Args:
    """k = 2 on some islands or, at size 1, a k for which they have no clique."""
    (adjacency,) = islands(rng, size, True, False)
    return adjacency | adjacency.T, 3 if size == 1 else 2


cliques = Exercise(
    "cliques",
    [
        Group("triangles", 1.5, lambda rng, size: dense(rng, size, 3)),
        Group("larger cliques", 1, lambda rng, size: dense(rng, size, 4 + size % 2)),
        Group("k = 2, or no cliques", 0.5, edges_or_nothing),
    ],
    compare="same_groups",
    banned=GRAPH_LIBRARIES,
    hints=(
        "Split the job in two: listing every choice of k nodes, and testing whether one choice is a clique. "
        "`itertools.combinations` helps with both.",
        "For each choice of k nodes, go through the pairs within it. Keep the choice, as a set, only if all "
        "of its pairs are joined. One missing edge rules it out, but one edge that is there proves nothing.",
    ),
)


def choices(adjacency: Array, k: int, pairs: Any, test: Any = all) -> Groups:
    """The choices of k nodes for which `test` holds of the edges between `pairs(nodes)`."""
    table = adjacency.tolist()
    return [set(c) for c in combinations(range(len(table)), k) if test(table[i][j] for i, j in pairs(c))]


# fmt: off
cliques.slip("listed each clique in every order",
    "[part for part, _ in found]", "[set(order) for part, _ in found for order in itertools.permutations(part)]",
    "You find each clique once for every order of its nodes. A clique is a set: build it in one order only.")
cliques.slip("kept only maximal cliques", "part, _ in found", "part, common in found if not common",
    "You leave out the cliques that are part of larger ones. Those count too: a 4-clique holds four triangles.")
cliques.slip("checked only a chain", "common & friends[j]", "friends[j]",
    "You check each node against the next, which finds paths. In a clique, every pair must be joined.")
cliques.slip("checked only one node's edges", "common & friends[j]", "common",
    "You check that one node knows all the others. In a clique, the others must know each other too.")


@cliques.mistake(
    "accepted any one edge",
    "You accept a group as soon as one of its pairs is joined. Decide only after you have seen every pair.",
)
def _(adjacency: Array, k: int) -> Any:
    return choices(adjacency, k, lambda nodes: combinations(nodes, 2), any)


cliques.slip("found no cliques at all", "[part for part, _ in found]", "[]",
    "You never find a clique. Do you ask for each node to be joined to itself? The diagonal is all zeros, so a "
    "clique's block of the matrix is not all ones.")
# fmt: on


@cliques.also_right
def _(adjacency: Array, k: int) -> Any:
    return choices(adjacency, k, lambda nodes: combinations(nodes, 2))[::-1]


@cliques.also_right
def _(adjacency: Array, k: int) -> Any:
    chosen = np.array(list(combinations(range(len(adjacency)), k)))
    return chosen[adjacency[chosen[:, :, None], chosen[:, None]].sum((1, 2)) == k * (k - 1)]


def glued(rng: Rng, size: int, k: int) -> Args:
    """A strip of adjacent cliques, a clique that shares too few nodes with it, and perhaps a node in neither."""
    N = max(NODES[size], k + 3)
    strip = N - 2 - (size > 0)
    groups = [list(range(first, first + k)) for first in range(strip - k + 1)]
    shared = rng.permutation(groups[rng.integers(len(groups))])[: k - 2]
    return from_cliques(rng, N, [*groups, [*shared, strip, strip + 1], [N - 1, N - 2]]), k


def horseshoe(rng: Rng, size: int) -> Args:
    """A strip of triangles whose two ends are corners of one more."""
    N = (7, 8, 9, 11)[size]
    strip = [range(first, first + 3) for first in range(N - 3)]
    return from_cliques(rng, N, [*strip, [0, N - 2, N - 1]]), 3


clique_percolation = Exercise(
    "clique_percolation",
    [
        Group("triangles", 1.5, lambda rng, size: glued(rng, size, 3)),
        Group("larger cliques", 1, lambda rng, size: glued(rng, size, 4 + size % 2)),
        Group("a horseshoe", 1, horseshoe),
        Group("k = 2, or no cliques", 0.5, edges_or_nothing),
    ],
    compare="same_groups",
    banned=GRAPH_LIBRARIES,
    hints=(
        "Two of your earlier functions do most of this. Start with the list from `cliques`, and treat each "
        "clique's position in that list as a node of a new graph.",
        "Build that graph's matrix: two cliques are joined if they share k - 1 nodes. Find its components. "
        "Each is a set of positions, so replace it with the union of the cliques at those positions.",
        "In the docstring's example the three triangles make two components, one of two cliques and one of a "
        "single clique. Try a graph with no k-clique too.",
    ),
)


def chained(found: Groups, overlap: int) -> Groups:
    """The nodes of each chain of groups in which neighbours share at least `overlap` nodes."""
    gatherings: list[Groups] = []
    for group in found:
        touched = [each for each in gatherings if any(len(group & other) >= overlap for other in each)]
        gatherings = [each for each in gatherings if each not in touched] + [sum(touched, [group])]
    return [set().union(*each) for each in gatherings]


def in_order(adjacency: Array, k: int) -> Groups:
    return sorted(cliques.reference(adjacency, k), key=sorted)


# fmt: off
clique_percolation.slip("joined cliques that share one node", "== k - 1", ">= 1",
    "You join cliques that merely touch, so your communities can never overlap. How many nodes must two cliques "
    "share to be adjacent?")
clique_percolation.slip("demanded k shared nodes", "k - 1", "k",
    "You return the cliques themselves. Two different k-cliques can never share k nodes: adjacent ones share all "
    "but one.")
clique_percolation.slip("always asked for two shared nodes", "== k - 1", ">= 2",
    "Two shared nodes is the rule for triangles only. The overlap that makes cliques adjacent depends on k.")


@clique_percolation.mistake(
    "merged communities instead of cliques",
    "You compare a whole community's nodes with a clique, or with another community. Those shared nodes may lie in "
    "different cliques, as in the horseshoe. Keep the cliques apart until the end, and compare them in pairs.",
)
def _(adjacency: Array, k: int) -> Any:
    found = in_order(adjacency, k)
    while len(merged := chained(found, k - 1)) < len(found):
        found = merged
    return found


@clique_percolation.mistake(
    "never joined two growing communities",
    "You put each clique in the first community that it fits. A clique can be adjacent to two of them, and then "
    "it shows that they were one all along.",
)
def _(adjacency: Array, k: int) -> Any:
    gatherings: list[Groups] = []
    for clique in in_order(adjacency, k):
        fitting = [each for each in gatherings if any(len(clique & other) == k - 1 for other in each)]
        if fitting:
            fitting[0].append(clique)
        else:
            gatherings.append([clique])
    return [set().union(*each) for each in gatherings]


clique_percolation.slip("returned the cliques' numbers",
    "[set().union(*(found[i] for i in chain)) for chain in weak_components(adjacent)]", "weak_components(adjacent)",
    "You return components of the graph of cliques, whose nodes are places in your list of cliques. Turn each one "
    "back into the people in those cliques.")
clique_percolation.slip("lost cliques that are adjacent to no other",
    "weak_components(adjacent)", "weak_components(adjacent) if len(chain) > 1",
    "A clique with no adjacent clique has gone missing. It is a small community by itself.")
# fmt: on


@clique_percolation.mistake(
    "gave leftover nodes communities of their own",
    "Unlike components, these communities need not cover the graph. A node in no k-clique belongs to none.",
)
def _(adjacency: Array, k: int) -> Any:
    found = clique_percolation.reference(adjacency, k)
    return found + [{node} for node in set(range(len(adjacency))).difference(*found)]


@clique_percolation.also_right
def _(adjacency: Array, k: int) -> Any:
    every = [clique for size in range(k, 7) for clique in cliques.reference(adjacency, size)]
    maximal = [clique for clique in every if not any(clique < other for other in every)]
    return [sorted(group) for group in chained(maximal, k - 1)]


@clique_percolation.also_right
def _(adjacency: Array, k: int) -> Any:
    return {frozenset(group) for group in chained(in_order(adjacency, k)[::-1], k - 1)}
