"""Week 9's cases, known mistakes and other right forms."""

from collections import Counter
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, lil_matrix

from grader.authoring import LIBRARIES, Args, Array, Exercise, Group, Rng

# Each word is part of its partner, which tells counting words from counting pieces of text.
PAIRS = [("car", "scarf"), ("ice", "price"), ("star", "start"), ("pain", "paint"), ("net", "planet")]
OTHERS = ["moon", "goal", "disk", "oil", "diet", "team"]


def texts_of(rng: Rng, size: int) -> list[str]:
    """The first repeats a word of its own, and the second has only a longer word that contains it."""
    short, long = PAIRS[rng.integers(len(PAIRS))]
    pool = rng.permutation(OTHERS)[: 3 + size].tolist()
    texts = [rng.choice(pool, rng.integers(2, 4 + size)).tolist() for _ in range(3 + size)]
    texts[0] += [short] * 3
    texts[1] += [long, texts[0][0]]
    return [" ".join(rng.permutation(text)) for text in texts]


def frequencies(texts: list[str]) -> Counter[str]:
    return Counter(word for text in texts for word in dict.fromkeys(text.split()))


def sparse_texts(rng: Rng, size: int) -> Args:
    texts = [*texts_of(rng, size), ""]
    return texts, len(texts) if size == 2 else 1


vocabulary = Exercise(
    "vocabulary",
    [
        Group("words in several texts", 2, lambda rng, size: (texts_of(rng, size), 2 + size // 3)),
        Group("an empty text, and every word or none", 1, sparse_texts),
    ],
    compare="word_list",
    hints=(
        'You are counting texts, not occurrences: in the docstring\'s example "red" occurs twice, but in only '
        "one text. Which container forgets repeats?",
        "For each text, split it into words, drop the repeats, and add what is left to one `Counter`. "
        "Afterwards keep the words whose tally is at least min_df, and put them in order with `sorted`.",
    ),
)
# fmt: off
vocabulary.slip("counted repeats within a text", "set(text.split())", "text.split()",
    "A word that one text repeats gets through. The document frequency counts texts, and each text has one vote.")
vocabulary.slip("asked for more than min_df", ">=", ">",
    "You drop the words that are in exactly min_df texts. That many is enough.")
vocabulary.slip("matched parts of words", "df[word]", "sum(word in text for text in texts)",
    "On a string, `in` looks for a run of letters, so it finds 'ice' in 'price'. Look among the text's words.")
vocabulary.slip("left the words unsorted", "sorted", "list",
    "set(text.split())", "dict.fromkeys(text.split())",
    "These are the right words, in the order in which you met them. The columns need an order that does not "
    "depend on that.")
vocabulary.slip("returned a set", "sorted", "set",
    "These are the right words, but each needs a column number, and a set has no order.")
vocabulary.slip("took the empty string for a word", "split()", 'split(" ")',
    "Splitting an empty text at ' ' gives one empty word. Splitting with no argument does not.")
vocabulary.slip("counted letters", "text.split()", "text",
    "These are letters. Going through a string gives its characters, so cut it into words first.")
vocabulary.slip("returned the result of sort",
    "sorted(word for word in df if df[word] >= min_df)", "[word for word in df if df[word] >= min_df].sort()",
    "Nothing comes back. If you do have a `return`, mind that a list's `.sort()` works in place and gives None.")
# fmt: on


@vocabulary.also_right
def _(texts: list[str], min_df: int) -> Any:
    words, df = np.unique([word for text in texts for word in set(text.split())], return_counts=True)
    return words[df >= min_df]


@vocabulary.also_right
def _(texts: list[str], min_df: int) -> Any:
    seen_in: dict[str, set[int]] = {}
    for number, text in enumerate(texts):
        for word in text.split():
            seen_in.setdefault(word, set()).add(number)
    return (word for word in sorted(seen_in) if len(seen_in[word]) >= min_df)


def known_words(rng: Rng, size: int) -> Args:
    texts = texts_of(rng, size)
    while (words := rng.permutation(list(frequencies(texts))).tolist()) == sorted(words):
        pass
    return texts, words


def unknown_words(rng: Rng, size: int) -> Args:
    texts, words = known_words(rng, size)
    return [*texts, "" if size % 2 else "zebra"], [*words[1:], "apple"]


bag_of_words = Exercise(
    "bag_of_words",
    [
        Group("every word is known", 2, known_words),
        Group("unknown words, empty rows and columns", 1, unknown_words),
    ],
    hints=(
        "First make a dict from each word to its column number: see `enumerate`. Then every word of every "
        "text is either in that dict, or to be skipped.",
        "Go through each text's words. For each known one, add 1 at that text's row and that word's column. "
        "A dense table of zeros will do. For a sparse one, collect the rows and columns in lists, with a 1 "
        "for each, and give `csr_array` the shape too.",
        "Ask whether a word is `in` the dict. Testing its column number in an `if` would lose column 0, "
        "which counts as false.",
    ),
)
# fmt: off
bag_of_words.slip("recorded presence, not counts", "text.split()", "set(text.split())",
    "A word that occurs three times gets a 1. Each occurrence should add to it.")


@bag_of_words.mistake(
    "matched parts of words",
    "On a string, `count` looks for a run of letters, so it finds 'ice' in 'price'. Count among the text's words.",
)
def _(texts: list[str], words: list[str]) -> Any:
    return [[text.count(word) for word in words] for text in texts]


bag_of_words.slip("put the columns in another order", "enumerate(words)", "enumerate(sorted(words))",
    "Your columns are in alphabetical order. Column j belongs to words[j], or new texts would not line up "
    "with old ones.")
bag_of_words.slip("put the words in the rows",
    "csr_array((np.ones(len(places), int), (rows, columns)), shape=(len(texts), len(words)))",
    "csr_array((np.ones(len(places), int), (rows, columns)), shape=(len(texts), len(words))).T",
    "Many books have a row for each word. Here, as ever, an example is a row.")
bag_of_words.slip("looked up an unknown word", " if word in column", "",
    "A text may use words that have no column. What should happen to them?")
bag_of_words.slip("let SciPy guess the shape", ", shape=(len(texts), len(words))", "",
    "Your matrix stops at its last entry that is not zero. SciPy cannot know of empty rows and columns "
    "unless you tell it.")
bag_of_words.slip("took column 0 for a missing word", "word in column", "column.get(word)",
    "Your first column is always empty. In an `if`, the column number 0 counts as false, just like a missing word.")
bag_of_words.slip("counted nothing", "text.split()", "text",
    "All your counts are 0. Print what you look up: going through a string gives letters, unless you cut it "
    "into words.")
bag_of_words.slip("added a word's count at each occurrence",
    "np.ones(len(places), int)", "[places.count(place) for place in places]",
    "A word that occurs three times gets 9. Values in the same place are added, so give either a 1 for each "
    "occurrence, or the count once.")
# fmt: on


@bag_of_words.also_right
def _(texts: list[str], words: list[str]) -> Any:
    return [[tally[word] for word in words] for tally in (Counter(text.split()) for text in texts)]


@bag_of_words.also_right
def _(texts: list[str], words: list[str]) -> Any:
    table, place = lil_matrix((len(texts), len(words))), dict(zip(words, range(len(words))))
    for i, text in enumerate(texts):
        for word, times in Counter(text.split()).items():
            if word in place:
                table[i, place[word]] = times
    return table


def count_table(rng: Rng, size: int) -> Array:
    """Wide, with no empty row or column. One word is in a single document, and one in all but one."""
    rows, columns = 3 + 2 * (size > 0) + 2 * (size > 2), 4 + 2 * size
    while True:
        table = rng.integers(1, 6, (rows, columns)) * (rng.random((rows, columns)) < 0.6)
        table[:, 0] = rng.permutation(rows)
        table[:, 1] = 2 * (np.arange(rows) == rng.integers(rows))
        if table.any(0).all() and (np.count_nonzero(table, axis=1) > 1).all():
            return rng.permutation(table, axis=1)


def with_zeros(rng: Rng, table: Array, axis: int) -> Array:
    return np.insert(table, rng.integers(table.shape[axis] + 1), 0, axis=axis)


def small_or_empty_rows(rng: Rng, size: int) -> Args:
    table = with_zeros(rng, count_table(rng, size)[:2], 0)
    return table / 50 if size else table, 1 + size % 2


normalize_rows = Exercise(
    "normalize_rows",
    [
        Group("rows that sum to 1", 1, lambda rng, size: (count_table(rng, size), 1)),
        Group("rows of length 1", 1, lambda rng, size: (count_table(rng, size), 2)),
        Group("a row of zeros, and small weights", 1, small_or_empty_rows),
    ],
    hints=(
        "First find the N sizes, one for each row. In the docstring's example they are 5 and 0 for p = 2, "
        "and would be 7 and 0 for p = 1.",
        "`np.linalg.norm` gives either kind of size along an axis. Replace each size of 0 with 1, so that an "
        "empty row is left alone. Then divide, into a new array.",
        "NumPy lines a flat array up with the columns. For each row to meet its own size, the sizes need the "
        "shape (N, 1): look up `keepdims`.",
    ),
)
# fmt: off
normalize_rows.slip("normalised the columns", "axis=1", "axis=0",
    "Your words have size 1, not your documents. Along which axis does a document lie?")
normalize_rows.slip("divided by the size of the whole matrix", "X, ord=p, axis=1, keepdims=True", "X.ravel(), ord=p",
    "Every row is divided by the same number, so long documents stay long. Each has its own size.")
normalize_rows.slip("left out the root",
    "np.linalg.norm(X, ord=p, axis=1, keepdims=True)", "np.sum(X**p, axis=1, keepdims=True)",
    "For p = 2 you divide by the sum of squares: the length squared.")
normalize_rows.slip("divided an empty row by zero", "np.where(sizes > 0, sizes, 1)", "sizes",
    "A document with no known word has size 0, and 0/0 is NaN. It should stay as it is.")
normalize_rows.slip("raised every small size to 1", "np.where(sizes > 0, sizes, 1)", "np.maximum(sizes, 1)",
    "Your guard against 0 also catches rows whose size is between 0 and 1. Those need scaling up.")
normalize_rows.slip("stored fractions in an integer array",
    "X / np.where(sizes > 0, sizes, 1)", "(X / np.where(sizes > 0, sizes, 1)).astype(X.dtype)",
    "An array of integers cuts every fraction that you put into it down to a whole number. The result needs floats.")
normalize_rows.slip("lined the sizes up with the columns", "axis=1, keepdims=True", "axis=1",
    "np.where(sizes > 0, sizes, 1)", "sizes",
    "NumPy lines a flat vector up with the columns. To divide each row by its own number, the N sizes must "
    "stand as a column, of shape (N, 1).")
normalize_rows.slip("divided into an integer array",
    "X / np.where(sizes > 0, sizes, 1)", "np.divide(X, sizes + 1e-12, out=np.zeros_like(X))",
    "You ask NumPy to write fractions into an array of integers, as `/=` or `out=` would. Start from floats.")
# fmt: on


@normalize_rows.also_right
def _(X: Array, p: int) -> Any:
    return [row / np.sum(row**p) ** (1 / p) if row.any() else row for row in X]


@normalize_rows.also_right
def _(X: Array, p: int) -> Any:
    sizes = X.sum(1) if p == 1 else np.sqrt(np.square(X).sum(1))
    return diags_array(1 / (sizes + 1e-12)) @ csr_array(X)


def extreme_words(rng: Rng, size: int) -> Array:
    """One word is in every document, one in none, and one document is left with that one word."""
    table = with_zeros(rng, with_zeros(rng, count_table(rng, size), 0), 1)
    return np.column_stack([table, rng.integers(1, 4, len(table))])


tf_idf = Exercise(
    "tf_idf",
    [
        Group("common and rare words", 3, lambda rng, size: (count_table(rng, size),)),
        Group(
            "a word in every document, and a word in none", 1, lambda rng, size: (extreme_words(rng, size),)
        ),
    ],
    hints=(
        "Start with df, one number for each column: how many of its entries are above zero. In the "
        "docstring's example it is [2, 1, 0].",
        "Turn df into d weights with the formula, where N is the number of rows. Multiplying the table by "
        "them then scales each column by its own weight.",
        "A df of 0 must not reach the division, since 0 times infinity is NaN. That word's counts are all 0, "
        "so any finite weight will do for it.",
    ),
)


# fmt: off
tf_idf.slip("counted repeats in the document frequency", "np.count_nonzero", "np.sum",
    "Your df is the word's total count. It should count documents: one that uses the word five times is still one.")
tf_idf.slip("divided whole numbers inside the log", "/", "//",
    "N / df is rounded down before the logarithm. It is a fraction.")
tf_idf.slip("took the number of words for N", "len(counts)", "counts.shape[1]",
    "N counts the documents, so that a word in all of them gets ln 1 = 0.")
tf_idf.slip("used logarithms to base 10", "np.log", "np.log10",
    "That is another convention. Here ln is the natural logarithm.")
tf_idf.slip("added 1 to the document frequency", "np.maximum(df, 1)", "(np.maximum(df, 1) + 1)",
    "Adding 1 to every df avoids dividing by zero, but changes all the weights. Treat only the unused words "
    "specially.")
tf_idf.slip("divided the counts by the document's length", "counts *", "counts / counts.sum(axis=1, keepdims=True) *",
    "Some books define the term frequency as a share. Here it is the plain count, and normalising comes afterwards.")
tf_idf.slip("divided by a document frequency of zero", "np.maximum(df, 1)", "df",
    "A word in no document has an infinite idf, and 0 times infinity is NaN. Its column should be zeros.")
tf_idf.slip("stored weights in an integer array",
    "counts * np.log(len(counts) / np.maximum(df, 1))",
    "(counts * np.log(len(counts) / np.maximum(df, 1))).astype(int)",
    "Your weights are cut down to whole numbers. An array made in the image of `counts` holds integers.")
tf_idf.slip("stored the idf in an integer array",
    "np.log(len(counts) / np.maximum(df, 1))", "np.log(len(counts) / np.maximum(df, 1)).astype(int)",
    "Your idf is cut down to a whole number. An array made in the image of df holds integers.")
# fmt: on


@tf_idf.also_right
def _(counts: Array) -> Any:
    return np.array([-column * np.log(np.mean(column > 0) or 1) for column in counts.T], np.float32).T


@tf_idf.also_right
def _(counts: Array) -> Any:
    return coo_array(np.nan_to_num(counts * (np.log(len(counts)) - np.log(np.sign(counts).sum(0)))))


def signed_codes(rng: Rng, size: int) -> Array:
    """Rows of very different lengths, the first two of them at an obtuse angle."""
    while True:
        Z = (
            rng.normal(0.5, 2, (3 + 2 * size, 2 + size)) * rng.integers(1, 5, (3 + 2 * size, 1))
        ).round() + 0.0
        if Z.any(1).all() and Z[0] @ Z[1] < -0.2 * np.linalg.norm(Z[0]) * np.linalg.norm(Z[1]):
            return Z


cosine_distances = Exercise(
    "cosine_distances",
    [
        Group("counts", 2, lambda rng, size: (count_table(rng, size),)),
        Group("codes of either sign", 1, lambda rng, size: (signed_codes(rng, size),)),
    ],
    banned=(*LIBRARIES, "scipy.spatial"),
    hints=(
        "For rows of length 1, the cosine is just the dot product. And you gave rows that length in "
        "`normalize_rows`.",
        "Scale each row to length 1. One matrix product then gives every row's dot product with every other, "
        "N by N. Turn those cosines into distances. The diagonal should come out as 0.",
    ),
)
# fmt: off
cosine_distances.slip("returned the similarity", "1 - ", "",
    "These are the cosines, which are 1 for rows that agree. A distance is 0 there.")
cosine_distances.slip("used bare dot products", " / np.linalg.norm(X, axis=1, keepdims=True)", "",
    "A dot product grows with the rows' lengths. A cosine depends on their directions alone.")
cosine_distances.slip("divided by one row's length twice",
    "directions @ directions.T", "X @ X.T / np.linalg.norm(X, axis=1) ** 2",
    "Your matrix is not symmetric. Entry (i, j) needs the length of row i and that of row j: a table of products.")
cosine_distances.slip("divided by squared lengths",
    "np.linalg.norm(X, axis=1, keepdims=True)", "np.linalg.norm(X, axis=1, keepdims=True) ** 2",
    "A row should be at distance 0 from itself. A length is the root of a sum of squares.")
cosine_distances.slip("compared the columns", "directions =", "X = X.T\ndirections =",
    "These are distances between words. The documents are the rows.")
cosine_distances.slip("centred the rows", "directions =", "X = X - X.mean(axis=1, keepdims=True)\ndirections =",
    "This is 1 minus Pearson's correlation. The cosine takes the rows as they are.")
cosine_distances.slip("capped the distance at 1",
    "1 - directions @ directions.T", "np.clip(1 - directions @ directions.T, 0, 1)",
    "Codes can point in opposite directions, so a distance can be as large as 2.")
cosine_distances.slip("divided by the length of the whole matrix", ", axis=1, keepdims=True", "",
    "A row should be at distance 0 from itself. You divide by one length for the whole table, but each row "
    "has its own.")
cosine_distances.slip("multiplied by the second length", "directions.T", "X.T * np.linalg.norm(X, axis=1)",
    "You divide by one row's length and then multiply by the other's. Both belong under the line: mind the brackets.")
# fmt: on


@cosine_distances.also_right
def _(X: Array) -> Any:
    return [[1 - a @ b / np.sqrt((a @ a) * (b @ b)) for b in X] for a in X]


@cosine_distances.also_right
def _(X: Array) -> Any:
    unit = (X.T / np.sqrt(np.square(X).sum(1))).T.astype(np.float32)
    return np.square(unit[:, None] - unit).sum(2) / 2


def separated(rng: Rng, size: int, tall: bool) -> Any:
    """No two singular values are close, so that every k has one answer."""
    while True:
        table = count_table(rng, min(size, 2)).astype(float)
        s = np.linalg.svdvals(table)
        if np.diff(s, append=0).max() < -0.04 * s[0]:
            return csr_array(table.T if tall else table)


lsa = Exercise(
    "lsa",
    [
        Group(
            "more words than documents",
            2,
            lambda rng, size: (separated(rng, size, False), [2, 3, 2, 4][size]),
        ),
        Group(
            "more documents than words", 2, lambda rng, size: (separated(rng, size, True), [2, 1, 3, 2][size])
        ),
    ],
    compare="codes_and_components",
    hints=(
        "Call `svds` as shown above, and print `s`. Is the strongest layer first? A layer is a column of U, "
        "an entry of s and a row of Vt, and the three must move together.",
        "Find the order that puts s from largest to smallest, and apply it to all three. The components are "
        "the reordered Vt. The codes are U with each column multiplied by its singular value.",
        "To test yourself: the lengths of Z's columns should be the singular values, falling from left to right.",
    ),
)


# fmt: off
lsa.slip("left the weakest component first", "-s", "s",
    "These are the right k layers, in the order in which `svds` gave them. Look at its singular values.")
lsa.slip("left the singular values out of the codes", "(U * s)", "U",
    "Your codes are rows of U, whose columns all have length 1, so a weak pattern counts as much as a strong one.")
lsa.slip("put the singular values in the components", "(U * s)", "U",
    "Vt[strongest]", "(s[:, None] * Vt)[strongest]",
    "The product is right, but the components should have length 1. The strengths belong in the codes.")
lsa.slip("reordered the components but not the codes", "[:, strongest]", "",
    "A layer is a column of U, a singular value and a row of Vt. When one of them moves, all three must.")
lsa.slip("reordered the rows of U", "(U * s)[:, strongest]", "U[::-1] * s[strongest]",
    "You have turned the documents upside down. A layer is a row of Vt, but a column of U.")


@lsa.mistake(
    "centred the matrix", "This is PCA. LSA takes the matrix as it is, so that its zeros stay zeros."
)
def _(X: Any, k: int) -> Any:
    U, s, Vt = np.linalg.svd(X.toarray() - X.mean(0))
    return U[:, :k] * s[:k], Vt[:k]


lsa.slip("gave a sparse matrix to NumPy's SVD", "svds(X, k, rng=0)", "np.linalg.svd(X)",
    "`np.linalg.svd` does not understand sparse matrices. Which function does?")
lsa.slip("reordered the codes but not the components", "Vt[strongest]", "Vt",
    "Your codes are strongest first, but your components are still in the order of `svds`. They must move together.")
lsa.slip("reordered only the singular values", "(U * s)[:, strongest], Vt[strongest]", "U * s[strongest], Vt",
    "You sort the singular values alone, so each now scales another layer's vectors. U's columns and Vt's "
    "rows must move with them.")
lsa.slip("multiplied by s as though it were D", "(U * s)[:, strongest]", "U @ s",
    "Each document gets one number, where it needs k. `s` is only the diagonal of D, so `@` adds the scaled "
    "columns of U together.")
# fmt: on


@lsa.also_right
def _(X: Any, k: int) -> Any:
    from scipy.sparse.linalg import eigsh

    V = eigsh(X.T @ X, k, v0=np.ones(X.shape[1]))[1][:, ::-1]
    return [(X @ V).tolist(), V.T.tolist()]


@lsa.also_right
def _(X: Any, k: int) -> Any:
    Vt = -np.linalg.svd(X.toarray().astype(np.float32), full_matrices=False).Vh[:k]
    return np.matrix(X @ Vt.T), np.matrix(Vt)


def weighted_words(rng: Rng, size: int, n: int) -> Args:
    """The weight of the largest size is negative, and the best two are not in the list's order."""
    d = 4 + 2 * size
    while True:
        component = np.append(rng.permutation(np.arange(-3, 9))[: d - 1], -9) / 10
        component = rng.permutation(component)
        words = rng.permutation([*OTHERS, *dict(PAIRS)])[:d].tolist()
        best, second = np.argsort(-component)[:2]
        if best > second and words[best] > words[second]:
            return component, words, n


top_words = Exercise(
    "top_words",
    [
        Group("a few words", 1.5, lambda rng, size: weighted_words(rng, size, 2 + size)),
        Group("one word, or all", 0.5, lambda rng, size: weighted_words(rng, size, [6, 1, 8, 15][size])),
    ],
    compare="word_list",
    hints=(
        "Sort positions, not weights: a position tells you which word a weight belongs to. `np.argsort` "
        "gives them from the lowest weight up.",
        "Put the positions in order from the highest weight down, and slice off the first n. Then look up "
        "the word at each, one at a time, since a list cannot take an array of positions.",
    ),
)
# fmt: off
top_words.slip("took the lowest weights", "-component", "component",
    "`np.argsort` starts from the smallest. You are reading the other end.")
top_words.slip("ranked by absolute weight", "-component", "component / 100 - np.abs(component)",
    "You mix the component's two ends. A large negative weight speaks against this end's topic.")
top_words.slip("put the highest word last", "[:n]", "[:n][::-1]",
    "These are the right words, but the best should come first.")
top_words.slip("returned column numbers", "words[j]", "j",
    "These are the right columns. Which words do they stand for?")
top_words.slip("indexed a list with an array",
    "[words[j] for j in np.argsort(-component)[:n]]", "words[np.argsort(-component)[:n]]",
    "`words` is a plain list, which takes one position at a time. Only a NumPy array takes many at once.")
top_words.slip("asked for words that do not exist",
    "words[j] for j in np.argsort(-component)[:n]", "words[np.argsort(-component)[j]] for j in range(n)",
    "n may be larger than d. Does your code cope with running out of words?")
# fmt: on


@top_words.also_right
def _(component: Array, words: list[str], n: int) -> Any:
    return tuple(word for _, word in sorted(zip(component, words), reverse=True)[:n])


@top_words.also_right
def _(component: Array, words: list[str], n: int) -> Any:
    return np.array(words)[component.argsort()[-n:][::-1]]


def directions(rng: Rng, size: int, d: int) -> Array:
    rows = np.linalg.qr(rng.normal(size=(d, 2 + size // 2))).Q.T
    return (rows * np.sign(rows[:, :1])).round(2) + 0.0


def new_documents(rng: Rng, size: int, rows: int) -> Args:
    counts = count_table(rng, size)
    new_counts = count_table(rng, size)[:rows]
    new_counts[:, (counts > 0).sum(0).argmin()] += 1  # so that every row has some weight
    return new_counts, counts, directions(rng, size, counts.shape[1])


def weightless_words(rng: Rng, size: int) -> Args:
    """The first row is empty, the second has only weightless words, and the last has every word."""
    counts = extreme_words(rng, size // 2)
    d = counts.shape[1]
    weightless = counts.all(0) | ~counts.any(0)
    return (
        np.array([np.zeros(d, int), 2 * weightless, rng.integers(1, 4, d)]),
        counts,
        directions(rng, size, d),
    )


def faint_word(rng: Rng, size: int) -> Args:
    """A query whose only word is in all documents but one, so that its length is below 1."""
    new_counts, counts, components = new_documents(rng, size, 1)
    if size % 2:
        new_counts = np.eye(counts.shape[1], dtype=int)[[np.argmax((counts == 0).sum(0) == 1)]]
    return new_counts, counts, components


fold_in = Exercise(
    "fold_in",
    [
        Group("several documents", 2, lambda rng, size: new_documents(rng, size, 2 + size)),
        Group("one query", 1, faint_word),
        Group("words and rows with no weight", 1, weightless_words),
    ],
    hints=(
        "The two tables have different jobs. `counts` supplies the idf, both its N and its df, and nothing "
        "else. `new_counts` is what gets weighted, so calling `tf_idf` on it will not do.",
        "Work out the d weights, and multiply the new rows by them. Give those rows length 1 with your "
        "`normalize_rows`. Last, take each row's dot product with each component.",
        "Unlike in `tf_idf`, a word with a df of 0 can have a count here, so its weight must really be 0. In "
        "the docstring's example the weights are 0, ln 2 and ln 2.",
    ),
)


def unit(rows: Array, p: int = 2) -> Array:
    return normalize_rows.reference(rows, p)


# fmt: off
fold_in.slip("took the idf from the new documents", "df =", "counts = new_counts\ndf =",
    "A query on its own has each of its words in every document, so all its weights are ln 1 = 0. How rare a "
    "word is must come from the training documents.")
fold_in.slip("let the new documents change the idf", "df =", "counts = np.vstack([counts, new_counts])\ndf =",
    "You work out the idf from old and new rows together, so one query's code depends on the others. The "
    "weights were fixed in training.")
fold_in.slip("left the new counts unweighted", " * np.log(len(counts) / np.where(df > 0, df, len(counts)))", "",
    "The components were learned from tf-idf rows. In your new rows, 'the' still counts as much as 'goalie'.")
fold_in.slip("did not normalise the new rows", " / np.where(lengths > 0, lengths, 1)", "",
    "Your codes point the right way, but a document pasted twice would get twice the code. The training rows "
    "had length 1.")
fold_in.slip("normalised the codes",
    "rows / np.where(lengths > 0, lengths, 1) @ components.T", "normalize_rows(rows @ components.T, 2)",
    "Your codes have length 1. It is the weighted row that gets length 1, before projecting loses some of it.")
fold_in.slip("normalised before weighting",
    "np.linalg.norm(rows, axis=1, keepdims=True)", "np.linalg.norm(new_counts, axis=1, keepdims=True)",
    "The idf changes a row's length, so the order of those two steps matters.")
fold_in.slip("gave weight to a word unseen in training", "df, len(counts)", "df, 1",
    "You treat a df of 0 as 1. That was harmless when the word's counts were all 0, but a new document can "
    "use it, and it then gets the largest weight of all.")
fold_in.slip("divided a weightless row by zero", "np.where(lengths > 0, lengths, 1)", "lengths",
    "A row with no weight has length 0, and 0/0 is NaN. Its code should be zeros.")
fold_in.slip("took N from the new documents",
    "len(counts) / np.where(df > 0, df, len(counts))", "len(new_counts) / np.where(df > 0, df, len(new_counts))",
    "Your df comes from training, but your N is the number of new rows. Both halves of the idf describe the "
    "training documents.")
fold_in.slip("gave an infinite weight to a word unseen in training",
    "np.log(len(counts) / np.where(df > 0, df, len(counts)))", "np.nan_to_num(np.log(len(counts) / df))",
    "A word with a df of 0 has an infinite idf, which `nan_to_num` only makes enormous. Give it the weight 0 "
    "yourself.")
# fmt: on


@fold_in.also_right
def _(new_counts: Array, counts: Array, components: Array) -> Any:
    idf = [-np.log(np.mean(column > 0)) if column.any() else 0 for column in counts.T]
    return [components @ row / (np.sqrt(row @ row) or 1) for row in new_counts * idf]


@fold_in.also_right
def _(new_counts: Array, counts: Array, components: Array) -> Any:
    used = counts.any(0)
    rows = new_counts[:, used] * np.log2(len(counts) / np.sign(counts[:, used]).sum(0))
    return np.matrix(rows / (np.linalg.norm(rows, axis=1)[:, None] + 1e-12)) * components[:, used].T


def ranking(rng: Rng, size: int, n: int, empty_row: bool = False) -> Args:
    """No two cosines are close, and neither dot products nor distances give the same best two.

    The two smallest queries have an entry of 0, and the entries of the first cancel.
    """
    while True:
        Z = signed_codes(rng, min(size + 1, 2)) / (1 if size == 0 else 10)
        z = Z[0] - Z[0, ::-1] if size == 0 else Z[0]
        if size == 1:
            z[0] = 0
        Z = with_zeros(rng, Z[1:], 0) if empty_row else Z[1:]
        cosines = unit(Z) @ unit(z[None])[0]
        best, by_dot, by_gap = (
            np.argsort(s)[:2].tolist() for s in (-cosines, -Z @ z, np.square(Z - z).sum(1))
        )
        if np.diff(np.sort(cosines)).min() > 0.01 and cosines.max() > 0 and best not in (by_dot, by_gap):
            return z, Z, n


def zero_codes(rng: Rng, size: int) -> Args:
    z, Z, n = ranking(rng, size, 7 + size, empty_row=True)
    return np.zeros_like(z) if size == 2 else z, Z, n


search = Exercise(
    "search",
    [
        Group("the best few", 2, lambda rng, size: ranking(rng, size, [2, 3, 4, 3][size])),
        Group("a large n, and codes of zeros", 1, zero_codes),
    ],
    hints=(
        "Deal first with the query whose entries are all zero. For any other, you need N cosines, one for "
        "each row of Z, and then the ranking that you did in `top_words`.",
        "Take each row's dot product with z, and divide by the row's length and by z's. Keep a row of zeros from "
        "dividing by 0: its cosine is 0. Order the row numbers from the highest cosine down, and keep n.",
        "In the docstring's example the cosines are about 0.71, -1 and 0.95. Row 0 has the largest dot "
        "product, and yet comes second.",
    ),
)


# fmt: off
search.slip("ranked by dot product", " / np.where(lengths > 0, lengths, 1)", "",
    "A long code wins even when it points somewhere else. The cosine leaves the documents' lengths out of it.")
search.slip("ranked by Euclidean distance",
    "-(Z @ z) / np.where(lengths > 0, lengths, 1)", "np.linalg.norm(Z - z, axis=1)",
    "That was last week's rule. A query's code is short, so it is near every short code. Compare directions.")
search.slip("put the worst match first", "-(Z @ z)", "(Z @ z)",
    "`np.argsort` starts from the smallest, and a high cosine is good.")
search.slip("put the best match last", "[:n]", "[:n][::-1]",
    "These are the right rows, but the best should come first.")
search.slip("returned the cosines",
    "np.argsort(-(Z @ z) / np.where(lengths > 0, lengths, 1))",
    "-np.sort(-normalize_rows(Z, 2) @ z / np.linalg.norm(z))",
    "These are the best scores. The reader wants the documents that earned them.")
search.slip("sorted a NaN to the top",
    "np.argsort(-(Z @ z) / np.where(lengths > 0, lengths, 1))", "np.argsort(Z @ z / lengths)[::-1]",
    "A row of zeros gives 0/0, and sorting takes NaN for the largest of all. Its cosine is 0.")
search.slip("sorted a NaN to the bottom", "np.where(lengths > 0, lengths, 1)", "lengths",
    "A row of zeros gives 0/0, which you sort last. Its cosine is 0, so it comes before the negative ones.")
search.slip("answered a query of zeros", "not z.any()", "False",
    "With no known word in the query, all scores tie, and you return arbitrary documents as though they matched.")
search.slip("took a query that sums to 0 for an empty one", "z.any()", "z.sum()",
    "You return nothing for a query that is not all zeros. A code has both signs, so its entries can cancel.")
search.slip("took a query with one zero for an empty one", "z.any()", "z.all()",
    "You return nothing as soon as one entry of z is 0. The query is empty only if none of them is anything else.")
# fmt: on


@search.also_right
def _(z: Array, Z: Array, n: int) -> Any:
    def cosine(row: int) -> float:
        return Z[row] @ z / (np.linalg.norm(Z[row]) * np.linalg.norm(z)) if Z[row].any() else 0

    return sorted(range(len(Z)), key=cosine, reverse=True)[:n] if z.any() else ()


@search.also_right
def _(z: Array, Z: Array, n: int) -> Any:
    angles = np.arccos(np.clip(Z @ z / (np.linalg.norm(Z, axis=1) * np.linalg.norm(z) + 1e-12), -1, 1))
    return angles.argsort()[: n if z @ z else 0, None]
