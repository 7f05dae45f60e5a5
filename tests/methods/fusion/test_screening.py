"""What informs a screening by fusion, and what must not matter to it."""

import re

import numpy as np
import pytest

from tests import samples
from tests.conftest import ROOT
from tests.samples import prose, write_jsonl


def firsts(cli, tmp_path, known, asked, *options):
    texts = [{"doc_id": str(doc_id), "text": text} for doc_id, text in asked.items()]
    paths = write_jsonl(tmp_path / "q.jsonl", texts), write_jsonl(tmp_path / "k.jsonl", known)
    return cli("screen", paths[0], "--authors", paths[1], *options).firsts


def scores(rows):
    return np.array([row["score"] for row in rows])


def test_many_short_posts_count_as_the_same_words_in_one_file(cli, tmp_path):
    texts = {str(author): prose(author, 0, 1500) for author in range(40)}
    asked = {author: prose(author, "new", 150) for author in range(40)}
    whole = [{"author": author, "text": text} for author, text in texts.items()]
    posts = [
        {"author": author, "text": post}
        for author, text in texts.items()
        for post in re.split(r"(?<=[.?!]) ", text)
    ]
    assert len(posts) > 50 * len(whole)
    as_file, as_posts = (firsts(cli, tmp_path, known, asked) for known in (whole, posts))
    for found in (as_file, as_posts):
        assert sum(doc_id == row["author"] for doc_id, row in found.items()) >= 39
    assert scores(as_posts.values()).mean() == pytest.approx(scores(as_file.values()).mean(), 0.1)


def test_a_thousand_authors_and_one_more_get_the_same_scores(cli, tmp_path):
    known = [{"author": str(a), "text": prose(a, s, 120)} for a in range(1001) for s in range(2)]
    asked = {author: prose(author, "new", 300) for author in range(100)}
    fewer, more = (firsts(cli, tmp_path, rows, asked) for rows in (known[:-2], known))
    right = [sum(key == row["author"] for key, row in own.items()) for own in (fewer, more)]
    assert min(right) >= 60
    assert abs(right[0] - right[1]) <= 5
    assert np.median(abs(scores(fewer.values()) / scores(more.values()) - 1)) < 0.05


@pytest.mark.parametrize("command", ["screen", "link"])
def test_a_model_informs_as_its_texts_do_as_a_background(
    cli, tmp_path, authors, questioned, command
):
    others = samples.write_authors(tmp_path / "others", authors=20, words=500, first=50)
    call = (
        ("screen", questioned, "--authors", authors) if command == "screen" else ("link", authors)
    )
    alone, background, model = (
        scores(cli(*call, *options).rows())
        for options in ((), ("--background", others), ("--model", cli("train", others).folder))
    )
    assert abs(model - alone).max() > 0.3
    assert model == pytest.approx(background, abs=0.05)


def test_a_model_that_can_not_inform_is_refused(cli, tmp_path, authors, questioned):
    call, stored = ("screen", questioned, "--authors"), ROOT / "tests/storage/format1"
    assert cli(*call, authors, "--model", cli("train", authors).folder).refused("--background")
    assert cli(*call, cli("index", authors).folder, "--model", stored / "model-fusion").refused(
        "Train it again"
    )


def test_a_format_1_model_informs_a_screening_of_texts(cli, authors, questioned):
    model = ROOT / "tests/storage/format1/model-fusion"
    run = cli("screen", questioned, "--authors", authors, "--model", model)
    assert all(doc_id == row["author"] + ".txt" for doc_id, row in run.firsts.items())
    assert "shared word pairs" not in {vote["model"] for vote in run.rows("votes")}


def test_real_bloggers_are_ranked_above_the_floor(cli, corpora, tmp_path):
    """Tuning authors. Character 4-grams, standardised both ways, get about two thirds right."""
    from benchmarks import tasks

    known, asked = tasks.bloggers(300, "tune")
    found = firsts(cli, tmp_path, known, {row["author"]: row["text"] for row in asked})
    assert np.mean([doc_id == row["author"] for doc_id, row in found.items()]) > 0.7
