import random
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lngspark
from lngspark.methods.lng.ensemble import Comparer, Ensemble
from lngspark.settings import Settings
from tests import oracles, samples

ALPHABETS = [
    "ab",
    "abc de\n",
    "αβγ δε",
    "абв г",
    "的一是不了人",
    "कखग ि",
    "a\0😀\U0010ffff",
    "אבג ",
]


@st.composite
def texts(draw):
    text = st.text(draw(st.sampled_from(ALPHABETS)), max_size=60)
    normal = text.map(lambda t: unicodedata.normalize("NFC", t))
    return (
        draw(normal),
        draw(st.lists(normal, min_size=1, max_size=5)),
        draw(st.lists(normal, max_size=3)),
    )


@pytest.mark.parametrize("measure", oracles.MEASURES)
@settings(max_examples=300)
@given(
    texts(),
    st.integers(1, 8),
    st.sampled_from([1, 2, 3, 7, 1000]),
    st.sampled_from(["chars", "bytes"]),
)
def test_every_distance_agrees_with_its_definition(measure, texts, n, size, unit):
    questioned, known, language = texts
    found = lngspark.distance(questioned, known, measure, n, size, language or None, unit)
    language = language or [questioned, *known]
    expected = oracles.distance(questioned, known, measure, n, size, language, unit)
    assert found == pytest.approx(expected, rel=1e-9, abs=1e-12)


def test_single_precision_of_screening_stays_within_1e_5():
    chance = random.Random(1)
    known = [samples.prose(i, words=chance.choice([30, 600, 2000])) for i in range(35)]
    known += ["".join(chance.choices(alphabet, k=3000)) for alphabet in ALPHABETS[2:5]]
    questioned = [samples.prose(3, "new", 900), "".join(chance.choices(ALPHABETS[2], k=2000))]
    ensemble = Ensemble.of(Settings())
    comparer = Comparer(ensemble, ensemble.total(known[:4]), np.float32)
    authors = comparer.as_known(comparer.profile([ensemble.count(known)]))
    found = comparer.distances(comparer.profile([ensemble.count(questioned)]), authors)
    models = [(measure, n) for n in (3, 4, 5) for measure in oracles.MEASURES]
    for text, author in [(0, 0), (0, 3), (0, 31), (0, 33), (1, 35), (1, 37)]:
        expected = [
            oracles.distance(questioned[text], [known[author]], measure, n, 1000, known[:4])
            for measure, n in models
        ]
        assert found[:, text, author] == pytest.approx(expected, rel=1e-5)


def test_a_character_outside_the_basic_plane_is_one_unit():
    # Two bigrams on each side and none shared: each adds 4.
    assert lngspark.distance("a😀b", "xyz", "cng", n=2) == 16


def test_no_ngram_spans_two_of_an_authors_texts():
    assert lngspark.distance("ab", ["aaa", "bbb"], "scap", n=2) == 1


def test_composition_line_ends_and_marks_make_no_difference():
    assert lngspark.distance("\ufeffcafe\u0301\r\nau lait", "café\nau lait") == 0


def test_ties_go_to_the_lower_code_points():
    assert lngspark.distance("fedcba", "abc", "scap", n=1, size=3) == 0


@pytest.mark.parametrize("wrong", [{"measure": "x"}, {"n": 0}, {"size": 0}, {"known": [b"bytes"]}])
def test_wrong_arguments_are_named(wrong):
    with pytest.raises(lngspark.InputError, match=next(iter(wrong))):
        lngspark.distance(**{"questioned": "abc", "known": "abd"} | wrong)
