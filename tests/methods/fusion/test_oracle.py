"""The tuned core against its plain definition, through the public interfaces."""

import random

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import lngspark
from lngspark.methods.fusion.parameters import MODEL_VIEWS, PARAMETERS
from lngspark.methods.fusion.views import count
from lngspark.text.tokens import tokenise
from tests.methods.fusion.oracle import Oracle, features
from tests.samples import prose, write_jsonl

PIECES = ["the", "The", "THE", "I", "a", "don't", "Rivers", "rivers", "riverside", "7", "1999"]
PIECES += [",", ".", "!", "(", ":", " ", " ", " ", " ", "川", "の", "川の"]
SOURCES = [2 * (chunk // 3) + (chunk % 3 == 2) for chunk in range(90)]
"""Two of each writer's three chunks are from one."""


def dialect(author, seed):
    """One chunk of prose, with some rare words of its writer's own and some of a third of them."""
    chance, words = random.Random(f"{author} {seed}"), prose(author, seed, 460).split()
    for place in chance.sample(range(len(words)), 40):
        owner = chance.choice([f"own {author}", f"kin {author % 3}"])
        letters = random.Random(f"{owner} {chance.randrange(60)}")
        words[place] = "".join(letters.choices("abcdefghijklmnop", k=6))
    return " ".join(words)


@pytest.fixture(scope="module")
def reference():
    return {f"{author:02d}": [dialect(author, seed) for seed in range(3)] for author in range(30)}


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=1, max_size=4)
)
@example(["川the川川"])
def test_each_view_counts_the_features_of_its_definition(texts):
    """Keys are hashes, so a feature is known by how often each of the texts has it."""
    # The stored hash of patterns can take a text's opening for a later run of the same tokens.
    texts = [f"so; {text}" for text in texts]
    expected = [features(text) for text in texts]
    for view in MODEL_VIEWS:
        counts = count(tokenise(texts), [view])
        found = counts.columns(np.unique(counts.keys)).T.tolist()
        everything = {feature for own in expected for feature in own[view]}
        assert sorted(found) == sorted([own[view][f] for own in expected] for f in everything), view


def test_a_screening(cli, tmp_path, reference):
    asked = {str(author): dialect(author, "new") for author in (0, 7, 20, 99)}
    oracle = Oracle(list(reference.values()), asked.values(), True, SOURCES)
    assert oracle.frequent.sum() == PARAMETERS.frequent
    known = [{"author": a, "text": text} for a, own in reference.items() for text in own]
    known = [row | {"source": str(source)} for row, source in zip(known, SOURCES, strict=True)]
    texts = [{"doc_id": doc_id, "text": text} for doc_id, text in asked.items()]
    paths = write_jsonl(tmp_path / "q.jsonl", texts), write_jsonl(tmp_path / "k.jsonl", known)
    rows = cli("screen", paths[0], "--authors", paths[1], "--top", 30).rows()
    for doc_id, text in asked.items():
        found = {row["author"]: row["score"] for row in rows if row["doc_id"] == doc_id}
        assert [found[a] for a in reference] == pytest.approx(
            oracle.screen(text), abs=0.01, rel=0.01
        )


def test_a_case(reference):
    cases = [([dialect(50, 0), dialect(50, 1)], dialect(writer, "new")) for writer in (50, 51, 53)]
    others = [text for known, questioned in cases for text in (*known, questioned)]
    oracle = Oracle(list(reference.values()), others, False, range(90))
    model = lngspark.verify(*cases[0], background=reference).model
    for known, questioned in cases:
        explanation = lngspark.verify(known, questioned, model=model).explanation
        assert explanation.evidence == pytest.approx(oracle.evidence(known, questioned), abs=0.01)
        *parts, allowance = (feature.weight for feature in explanation.features)
        assert sum(parts) + allowance == pytest.approx(explanation.evidence)
