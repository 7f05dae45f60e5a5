"""Each stage of the core, on its own."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from lngspark.kernels.counts import offsets_of
from lngspark.kernels.packed import PackedRows, gather, locate
from lngspark.kernels.postings import InvertedIndex
from lngspark.kernels.symbols import keys_of
from lngspark.methods.fusion.attribution import feature_parts
from lngspark.methods.fusion.core import NOT_IN_REFERENCE
from lngspark.methods.fusion.embedding import Embedding
from lngspark.methods.fusion.features import COLUMN, RARITY, STYLE, FeatureTable
from lngspark.methods.fusion.learning import learn
from lngspark.methods.fusion.levels import levels_of
from lngspark.methods.fusion.pairs import Pairs
from lngspark.methods.fusion.parameters import CHUNK_CHARS, DEFAULT_VIEWS, PARAMETERS
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.retrieval import discounted
from lngspark.methods.fusion.scoring import channel_weights, regimes, saturated, standard_score
from lngspark.methods.fusion.statistics import Origins
from lngspark.methods.fusion.views import HASH_BITS, count
from lngspark.text.passages import chunks
from lngspark.text.tokens import tokenise
from tests.samples import prose

KEYS = st.sets(st.integers(0, 7).map(lambda n: n * 2**21 + n % 3), max_size=6).map(sorted)


def counted(texts):
    return count(tokenise(texts), DEFAULT_VIEWS)


@pytest.fixture(scope="module")
def core():
    texts = [prose(writer, seed) for writer in range(40) for seed in range(3)]
    rows = np.arange(len(texts))
    return learn(Reference(DEFAULT_VIEWS, CHUNK_CHARS, counted(texts), rows // 3, rows))[0]


@pytest.fixture(scope="module")
def sides(core):
    """Forty writers whom the core hasn't met: a text by each, and their profiles."""
    texts, known = (
        core.represent(counted([prose(100 + w, s) for w in range(40) for s in seeds]), bounds)
        for seeds, bounds in (("a", np.arange(41)), ("bc", np.arange(0, 81, 2)))
    )
    return texts, known, core.enrol(known, np.full(40, NOT_IN_REFERENCE))


@given(st.lists(st.lists(st.integers(1, 4000), min_size=1, max_size=30), min_size=1, max_size=4))
def test_chunks_keep_items_apart_and_are_of_about_one_size(items):
    sizes, bounds = np.concatenate(items), offsets_of([len(own) for own in items])
    starts, firsts = chunks(sizes, bounds, 2750)
    assert starts[firsts].tolist() == bounds.tolist()
    assert (np.diff(firsts) >= np.minimum(2, np.diff(bounds))).all()
    assert np.add.reduceat(sizes, starts[:-1]).max() <= 1.25 * 2750 + sizes.max()


@pytest.mark.parametrize(("view", "power"), [("words", 0.25), ("clause lengths", 0.5)])
def test_levels_are_root_frequencies_and_a_profile_is_their_mean(view, power):
    counts, roots = count(tokenise([", , , .", ", . . ."]), [view]), [0.25**power, 0.75**power]
    each, both = (levels_of(counts, np.array(b), PARAMETERS).counts for b in ([0, 1, 2], [0, 2]))
    assert sorted(each[:2]) == pytest.approx(roots)
    assert both == pytest.approx([np.mean(roots)] * 2)


def table_of(texts, chunks_a_writer, chunks_a_source, much=0):
    rows, counts = np.arange(len(texts)), count(tokenise(texts), ["words"])
    levels = levels_of(counts, np.arange(len(texts) + 1), PARAMETERS)
    origins = Origins(rows // chunks_a_writer, rows // chunks_a_source)
    return FeatureTable.fit(("words",), levels, origins, chunks_a_writer, much, PARAMETERS)


def rows_of(table, words):
    return table.rows[table.vocabulary.numbers(keys_of(tokenise([words]).hashes, 0, HASH_BITS)) - 1]


def test_a_habit_outweighs_an_equally_rare_topic():
    """Five writers use one word in both of their sources, and another twice in one source."""
    extras = ["habit topic", "topic", "habit", ""]
    texts = [f"{prose(w, s, 60)} {extras[s] * (w < 5)}" for w in range(40) for s in range(4)]
    habit, topic, common = rows_of(table_of(texts, 4, 2), "habit topic the")[:, RARITY]
    assert habit > 2 * topic
    assert habit > common


def test_what_fills_one_book_and_not_the_next_weighs_little_in_the_style_score():
    """Five writers have each word in half of their chunks: all of one book, or half of both."""
    texts = [
        f"{prose(w, s, 60)} {'heroine' * (w < 5 and s < 10)} {'habit' * (w < 5 and s % 2)}"
        for w in range(10)
        for s in range(20)
    ]
    table = table_of(texts, 20, 10)
    habit, heroine = table.style[rows_of(table, "habit heroine")[:, COLUMN].astype(int)]
    assert habit > 3 * heroine


def test_what_fills_a_writers_only_book_weighs_little_where_the_books_are_long():
    """Each word is in half of the chunks: all of five books, or half of every book."""
    texts = [
        f"{prose(w, s, 60)} {'heroine' * (w < 5)} {'usual' * (s % 2)}"
        for w in range(10)
        for s in range(20)
    ]
    for much, bounds in ((0, (0.8, 1.25)), (1, (5, 100))):
        table = table_of(texts, 20, 20, much)
        usual, heroine = table.style[rows_of(table, "usual heroine")[:, COLUMN].astype(int)]
        assert bounds[0] < usual / heroine < bounds[1]


def test_the_embedding_shrinks_what_varies_within_writers_and_keeps_what_parts_them():
    chance, writers = np.random.default_rng(0), np.arange(200) // 4
    rows = chance.normal(0, 0.05, (200, 50)).astype(np.float32)
    rows[:, 0] += chance.normal(0, 1, 200)
    rows[:, 1] += chance.normal(0, 1, 50)[writers]
    means, p = rows.reshape(50, 4, -1).mean(axis=1), replace(PARAMETERS, discriminants=1)
    embedding = Embedding.fit(rows.copy(), writers, means, rows.mean(axis=0), 0, p)
    within, between = np.hsplit(embedding.basis * embedding.scales[:, None], [embedding.nuisances])
    removed = np.square(within).sum(axis=1)
    assert removed[0] > 0.95
    assert removed[1] < 0.7
    assert abs(between[:, 0]).argmax() == 1


@given(
    st.lists(KEYS, min_size=1, max_size=5), st.lists(KEYS, min_size=1, max_size=4), st.booleans()
)
def test_the_inverted_index_agrees_with_sets(rows, queries, joined):
    def sparse(lists):
        keys = np.array([key for own in lists for key in own], np.uint32)
        return offsets_of([len(own) for own in lists]), keys

    def index_of(lists):
        offsets, keys = sparse(lists)
        return InvertedIndex.of(offsets, keys, (1 + keys % 251).astype(np.uint8))

    index = index_of(rows)
    if joined:
        order = np.roll(range(len(rows)), -1)
        index = InvertedIndex.join([index_of(rows[-1:]), index_of(rows[:-1])], order)
    offsets, keys = sparse(queries)
    expected = [[sum(1 + k % 251 for k in {*q} & {*row}) for row in rows] for q in queries]
    assert index.products(offsets, keys, np.ones(len(keys), np.float32)).tolist() == expected
    last = np.full(len(queries), len(rows) - 1)
    entries, pairs, values = index.matches(offsets, keys, np.arange(len(queries) + 1), last)
    assert np.bincount(pairs, values, len(queries)).tolist() == [own[-1] for own in expected]
    assert (1 + keys[entries] % 251 == values).all()


@given(st.lists(st.dictionaries(st.integers(0, 191), st.integers(1, 255)), min_size=1, max_size=4))
def test_packed_rows_hold_what_dense_ones_would(rows):
    def packed(some):
        columns = np.array([column for row in some for column in row], np.uint32)
        values = np.array([value for row in some for value in row.values()], np.uint8)
        return PackedRows.of(offsets_of([len(row) for row in some]), columns, values, 192)

    whole = PackedRows.join([packed(rows[-1:]), packed(rows[:-1])], np.roll(range(len(rows)), -1))
    places, tile = np.empty((192, 2), np.uint32), np.empty((192, len(rows)), np.uint8)
    locate(np.arange(192), places)
    for row in range(len(rows)):
        gather(whole[:], row, 0, places, tile, row)
    assert tile.T.tolist() == [[row.get(column, 0) for column in range(192)] for row in rows]


def test_retrieval_puts_the_writer_among_the_nearest(core, sides):
    costs = core.retrieve(sides[0], sides[2])
    assert (np.argsort(costs, axis=1)[:, :5] == np.arange(40)[:, None]).any(axis=1).all()


def test_a_pair_scores_the_same_in_any_company(core, sides):
    texts, _, enrolled = sides
    everyone = core.standard_scores(texts, enrolled, Pairs.every(40, 40)).reshape(40, 40, -1)
    wanted = np.random.default_rng(0).permuted(np.tile(np.arange(-5, 40), (40, 1)), axis=1)[:, :37]
    some = Pairs.where(wanted)
    assert (core.standard_scores(texts, enrolled, some) == everyone[some.texts, some.authors]).all()


def test_strangers_get_standard_scores(core, sides):
    scores = core.standard_scores(sides[0], sides[2], Pairs.every(40, 40))[:, STYLE].reshape(40, 40)
    strangers = scores[~np.eye(40, dtype=bool)]
    assert abs(strangers.mean()) < 0.5
    assert 0.5 < strangers.std() < 1.5
    assert scores.diagonal().mean() > 3


def test_only_features_that_neighbours_share_beyond_chance_are_discounted(sides):
    entries = sides[0].sparse
    uses = (np.arange(len(entries.ids)) % 3 * 6).astype(np.uint8)
    factors = discounted(sides[0], uses, 24).sparse.gains / entries.gains
    assert factors == pytest.approx(np.minimum(1, (1 + 24 * entries.shares) / np.maximum(uses, 1)))
    assert factors.min() < 0.1


def test_the_features_parts_add_up_to_the_cosines_part(core, sides):
    """With no mean taken off, nothing of the evidence is left over."""
    text, known = sides[0].part(0, 1), sides[1].part(0, 1)
    enrolled = core.enrol(known, np.array([NOT_IN_REFERENCE]))
    enrolled = enrolled._replace(means=0 * enrolled.means)
    scores = core.standard_scores(text, enrolled, Pairs.every(1, 1))[0]
    parts = feature_parts(core, known, text, scores, enrolled.deviations[0])[1]
    assert parts.sum() == pytest.approx(
        core.scores(text, enrolled, Pairs.every(1, 1))[0] @ core.weights, rel=1e-3
    )


@given(st.floats(-20, 200), st.integers(1, 100_000))
def test_a_score_means_the_same_with_any_number_of_writers(score, writers):
    weights, more = (
        channel_weights(DEFAULT_VIEWS, regimes(n, 0.1, PARAMETERS), PARAMETERS)
        for n in (writers, writers + 1)
    )
    evidence = saturated(np.full(len(weights), score), PARAMETERS.knee) @ weights
    assert standard_score(evidence / weights.sum(), PARAMETERS.knee) == pytest.approx(
        score, 1e-4, 1e-4
    )
    assert abs(more - weights).max() < 0.01
