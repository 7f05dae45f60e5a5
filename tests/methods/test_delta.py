import random
from itertools import product

import pytest

from tests import oracles, samples


def scores(cli, folder, text, authors, *options):
    samples.write_authors(folder / "a", authors)
    asked = samples.write(folder / "q.txt", text)
    rows = cli("screen", asked, "--authors", folder / "a", "--method", "delta", *options).rows()
    return {row["author"]: -row["score"] for row in rows}


@pytest.mark.parametrize("cosine", [False, True])
def test_delta_agrees_with_its_definition(cli, tmp_path, cosine):
    chance = random.Random(3)

    def text():
        return " ".join(
            chance.choices(samples.WORDS[:30], range(30, 0, -1), k=chance.randint(300, 900))
        )

    authors = {
        name: [text() for _ in range(count)]
        for name, count in zip("abcd", (1, 2, 3, 4), strict=True)
    }
    asked = text()
    found = scores(cli, tmp_path, asked, authors, "--words", 12, *["--cosine"] * cosine)
    assert found == pytest.approx(oracles.deltas(asked, authors, 12, cosine), rel=1e-9)


def test_a_constant_word_is_left_out(routed, tmp_path):
    fillers = map("".join, product("bcdfghjklm", repeat=3))

    def text(varying, constant):
        words = ["the"] * varying + ["of"] * constant
        return " ".join(words + [next(fillers) for _ in range(100 - len(words))])

    authors = {"a": [text(10, 5)], "b": [text(20, 5)], "c": [text(30, 5)]}
    found = scores(routed, tmp_path, text(30, 6), authors, "--words", 2)
    assert found == pytest.approx({"a": 2, "b": 1, "c": 0}, abs=1e-9)


def test_the_disputed_federalist_papers_go_to_madison(cli, corpora):
    papers = corpora / "federalist"
    run = cli("screen", papers / "disputed", "--authors", papers / "known", "--method", "delta")
    assert [row["author"] for row in run.firsts.values()].count("madison") >= 11
