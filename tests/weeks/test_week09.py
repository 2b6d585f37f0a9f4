"""Week 9's references against independent implementations, and the numbers that its prose quotes."""

import re

import numpy as np
import pytest
from matplotlib.text import Text
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize
from support.lessons import exercises, generated_cases, readout, says, solved

from mlcourse import data
from mlcourse.compare import close, up_to_sign
from mlcourse.explore import lsa as explore
from mlcourse.plain import plain

WEEK = "week09"


def vocabulary_by_sklearn(texts, min_df):
    counter = CountVectorizer(binary=True)
    df = counter.fit_transform(texts).toarray().sum(0)
    return counter.get_feature_names_out()[df >= min_df]


def idf_by_sklearn(counts):
    used, idf = counts.any(0), np.zeros(counts.shape[1])
    idf[used] = TfidfTransformer(smooth_idf=False).fit(counts[:, used]).idf_ - 1
    return idf


def lsa_by_sklearn(X, k):
    svd = TruncatedSVD(k, random_state=0)
    return svd.fit_transform(X), svd.components_


INDEPENDENT = {
    "vocabulary": vocabulary_by_sklearn,
    "bag_of_words": lambda texts, words: CountVectorizer(vocabulary=words).transform(texts),
    "normalize_rows": lambda X, p: normalize(X, f"l{p}"),
    "tf_idf": lambda counts: counts * idf_by_sklearn(counts),
    "cosine_distances": lambda X: cdist(X, X, "cosine"),
    "lsa": lsa_by_sklearn,
    "top_words": lambda weights, words, n: sorted(words, key=dict(zip(words, -weights)).get)[:n],
    "fold_in": lambda new, counts, components: normalize(new * idf_by_sklearn(counts)) @ components.T,
    "search": lambda z, Z, n: cosine_similarity([z], Z)[0].argsort()[::-1][: n * z.any()],
}

A = np.array
EXAMPLES = {
    "vocabulary": ((["red car red", "ice car", "car on ice"], 2), ["car", "ice"]),
    "bag_of_words": ((["red car red", "on ice"], ["red", "car", "sun"]), [[2, 1, 0], [0, 0, 0]]),
    "normalize_rows": ((A([[3, 0, 4], [0, 0, 0]]), 2), [[0.6, 0, 0.8], [0, 0, 0]]),
    "tf_idf": ((A([[3, 2, 0], [1, 0, 0]]),), [[0, 1.386, 0], [0, 0, 0]]),
    "cosine_distances": ((A([[3, 4, 0], [0, 2, 0]]),), [[0, 0.2], [0.2, 0]]),
    "lsa": ((csr_array([[3.0, 4, 0], [0, 0, 2]]), 1), ([[5], [0]], [[0.6, 0.8, 0]])),
    "top_words": ((A([0.1, -0.8, 0.6]), ["car", "ice", "sun"], 2), ["sun", "car"]),
    "fold_in": ((A([[5, 3, 4]]), A([[1, 2, 0], [1, 0, 1]]), A([[0, 1, 0]])), [[0.6]]),
    "search": ((A([1, 1]), A([[9, 0], [-1, -1], [1, 2]]), 2), [2, 0]),
}


@pytest.mark.parametrize("name", INDEPENDENT)
def test_reference_agrees_with_an_independent_implementation(name):
    for case in generated_cases(WEEK, name):
        assert exercises(WEEK)[name].comparison(plain(INDEPENDENT[name](*case.args)), case.expected) == ""


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_in_the_stub(name):
    (args, result), exercise = EXAMPLES[name], exercises(WEEK)[name]
    assert exercise.comparison(result, plain(exercise.reference(*args))) == ""
    assert str(result).replace("'", '"') in " ".join(exercise.reference.__doc__.split())


def test_a_component_may_turn_only_together_with_its_codes():
    compare = exercises(WEEK)["lsa"].comparison
    Z, components = expected = generated_cases(WEEK, "lsa")[0].expected
    signs = (-1) ** np.arange(1, len(components) + 1)
    assert compare((Z * signs, components * signs[:, None]), expected) == ""
    assert "codes do not go with them" in compare((Z, components * signs[:, None]), expected)


def test_the_titles_give_the_published_counts():
    s = solved(WEEK)
    texts = [" ".join(re.findall("[a-z]+", title.lower())) for title in s.nine.titles]
    words = [word.lower() for word in s.nine.words]
    assert set(s.vocabulary(texts, 2)) == {*words, "a", "and", "of", "the"}
    assert (s.bag_of_words(texts, words).toarray() == s.nine.counts).all()


def test_the_titles_give_the_published_correlations():
    s = solved(WEEK)
    strengths = np.linalg.norm(s.lsa(csr_array(s.nine.counts, dtype=float), 8)[0], axis=0)
    assert strengths == pytest.approx(
        [3.3409, 2.5417, 2.3539, 1.6445, 1.5048, 1.3064, 0.8459, 0.5601], abs=1e-4
    )
    assert np.square(s.nine.counts - s.rebuilt).sum() == pytest.approx(13.3783, abs=1e-4)
    raw, ours, published = s.published.to_numpy().T
    assert raw == pytest.approx([-0.3780, -0.2857, 0.0215, 0.4351, -0.3040], abs=1e-4)
    assert ours == pytest.approx([0.9385, -0.8309, 0.9188, 0.9985, -0.7053], abs=1e-4)
    assert ours[:4].round(2).tolist() == published[:4].tolist()
    rows = [f"| {before:.2f} | {after:.2f} |".replace("-", "−") for before, after in zip(raw, ours)]
    says(WEEK, "from a correlation of −0.38 to 0.94", "| −0.38 | **0.94** |", *rows[1:])
    m4 = dict(zip(s.nine.words, s.rebuilt[-1]))
    says(WEEK, f'{m4["trees"]:.2f} of "trees"', f'"survey" has faded to {m4["survey"]:.2f}')


def distances_in(sentence):
    return re.findall(r"\d\.\d\d", sentence)


def test_low_rank_pulls_each_subject_together():
    explorer = explore.titles()
    (before, _), (within, between) = (distances_in(readout(explorer, k=k)) for k in (9, 2))
    says(WEEK, f"fallen from {before} to {within}, while that between subjects is still {between}")


def test_the_groups_stand_out_most_near_five_components():
    explorer = explore.newsgroups()
    means = {k: distances_in(readout(explorer, k=k)) for k in (1, 2, 3, 4, 5, 8, 10, 20, 100)}
    assert max(means, key=lambda k: float(means[k][1]) - float(means[k][0])) == 5
    within, between, within_by_words, between_by_words = means[5]
    says(WEEK, f"at {within} against {between}")
    says(WEEK, f"{within_by_words} on average within a group, and {between_by_words} between")


@pytest.mark.parametrize(
    ("query", "sharing", "found"),
    [
        ("human computer interaction", "c1, c2, c4", "c1, c2, c3, c4, c5"),
        ("Trees!", "m1, m2, m3", "m1, m2, m3, m4"),
        ("survey", "c2, m4", "m4"),
    ],
)
def test_fuzzy_search_of_the_titles(query, sharing, found):
    sentence = readout(explore.plane(), query=query)
    assert f"share a word: {sharing}." in sentence and f"more: {found}." in sentence


def test_weighting():
    raw, shares, weighted = solved(WEEK).agreement.values()
    assert 1 - weighted < (1 - raw) / 2
    says(WEEK, f"from {raw:.0%} with raw counts to {shares:.0%} with probabilities, and to {weighted:.0%}")


def test_the_topics():
    s = solved(WEEK)
    components = s.learned_components()
    assert abs(np.sign(components[0]).sum()) == len(s.words)
    for number, one_end, other_end in [
        (2, "game, team, hockey", "graphics, files, space"),
        (4, "space, nasa, moon", "graphics, pitt, geb"),
    ]:
        component = components[number - 1] * np.sign(components[number - 1, s.words.index("graphics")])
        assert set(one_end.split(", ")) <= set(s.top_words(-component, s.words, 5))
        assert set(other_end.split(", ")) <= set(s.top_words(component, s.words, 5))
        says(WEEK, f"| {number} | {one_end} | {other_end} |")


def test_the_search_box_computes_what_the_lesson_does():
    s, index = solved(WEEK), explore.index()
    assert close(index.X[:50].toarray(), s.weighted()[:50].toarray(), tolerance=1e-9) == ""
    assert up_to_sign(index.svd.components_, s.learned_components()[: explore.TOP_K]) == ""
    says(WEEK, f"searches {len(index.texts):,} posts")


def listed(**values):
    """The search box's sentence, and the group, opening and "shares no word" of each post listed."""
    explorer = explore.search()
    sentence = readout(explorer, **values)
    labels = [artist for artist in explorer.moving if isinstance(artist, Text) and artist.get_text()]
    groups, openings = labels[: len(labels) // 2], labels[len(labels) // 2 :]
    assert groups
    return sentence, [
        (group.get_text(), opening.get_text(), opening.get_fontweight() == "bold")
        for group, opening in zip(groups, openings)
    ]


def test_the_search_box_finds_posts_without_the_word():
    for query, group in {
        "automobile": "autos",
        "astronaut": "space",
        "goalie": "hockey",
        "physician": "med",
    }.items():
        groups, _, without = zip(*listed(query=query)[1])
        assert set(groups) == {group} and any(without)
    sentence, _ = listed()
    assert sentence.startswith("12 of the") and "4 share none" in sentence
    says(WEEK, 'Only 12 posts contain "automobile"', "4 of the best seven")
    assert not any(without for _, _, without in listed(ranking="shared words")[1])
    assert all(without for _, _, without in listed(ranking="LSA, no shared word")[1])


def test_where_the_search_breaks():
    sentence, _ = listed(query="sedan", k=30)
    assert sentence.startswith("12 of the") and "7 share none" in sentence
    assert "2 share none" in listed(query="sedan", k=100)[0]
    says(WEEK, 'At $k = 30$, none of the seven says "sedan", though 12 posts do')
    for query, group in {"saturn": "autos", "saturn orbit": "space"}.items():
        assert {line[0] for line in listed(query=query)[1]} == {group}


@pytest.mark.parametrize("make", [explore.search, explore.plane])
def test_a_typed_query_stays_text(make):
    explorer = make()
    explorer.controls["query"].value = "Computer <img src=x> `qqq` $\\frac$ " + "é" * 10_000
    _, sentence = explorer.frame()
    assert "Not in the vocabulary: " in sentence
    assert len(sentence) < 200 and not set("<>`$\\") & set(sentence)


def test_openings_are_fit_for_a_hall():
    assert explore.opening("re solar sails in article abc someone writes") == "solar sails"
    assert explore.opening("re espn sucks") == "(subject line not shown)"
    assert explore.opening("hello from essex") == "hello from essex"
    openings = data.newsgroups()["text"].map(explore.opening)
    assert openings.str.len().max() <= 46
    assert 0 < (openings == "(subject line not shown)").mean() < 0.03


def test_the_missing_word_test():
    s = solved(WEEK)
    assert len({*s.train.index, *s.validation.index, *s.test.index}) == len(s.posts)
    assert s.best_k == 200 and s.on_test[200] > 10 * s.test_chance
    says(
        WEEK,
        f"climbs to {s.precision[200]:.0%} at $k = 200$",
        f"{s.on_test[200]:.0%} of the top five will have had the erased word",
        f"picking at random gets {s.test_chance:.0%}",
        f"| picking at random | {s.test_chance:.0%} |",
        f"**{s.on_test[200]:.0%}**",
    )
    assert np.count_nonzero(s.test_counts[:, s.columns], axis=0).min() < 8


def test_queries_find_relevant_posts_that_share_no_word():
    s = solved(WEEK)
    for word, found in s.examples.items():
        assert all(word not in text.split() for text in found["text"])
    assert s.on_topic >= 50
    says(WEEK, f"{s.on_topic} of the 60 come from the right group")
    for word, phrase in {
        "polygon": "hidden line removal",
        "diet": "nutrasweet",
        "goalie": "nuclear waste",
    }.items():
        assert s.examples[word]["text"].map(explore.opening).str.contains(phrase).any()


def test_clusters_of_codes_follow_the_groups():
    clusters = solved(WEEK).clusters
    assert clusters.idxmax(axis=1).is_unique
    assert (clusters.max(axis=1) > 0.7 * clusters.sum(axis=1)).all()
