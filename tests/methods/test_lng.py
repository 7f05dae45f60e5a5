import shutil

import pytest

import lngspark
from tests import oracles, samples


@pytest.mark.parametrize("known_texts", [1, 2, 4])
@pytest.mark.parametrize("writer", ["a", "b"])
def test_the_vote_agrees_with_its_definition(known_texts, writer):
    known = [samples.prose("a", seed, 150) for seed in range(known_texts)]
    questioned = samples.prose(writer, "new", 150)
    result = lngspark.verify(known, questioned, method="lng", size=200)
    expected = oracles.lng_matches(known, questioned, (3, 4, 5), 200)
    assert [bool(vote.vote) for vote in result.votes] == expected
    assert result.score == pytest.approx(sum(expected) / 15)
    assert result.decision == ("same" if sum(expected) > 7 else "different")


def test_weights_are_training_accuracies_cut_at_04(cli, tmp_path):
    problems = samples.write_problems(tmp_path / "p", 12, words=60)
    # With half of the labels turned over, some models fall on each side of the cut.
    truth = {f"p{n:03d}": (n % 2 == 0) != (n < 7) for n in range(12)}
    samples.write(problems / "truth.txt", "".join(f"{k} {'NY'[v]}\n" for k, v in truth.items()))
    trained = cli("train", problems, "--method", "lng", "--folds", 3)
    assert all(word in trained.out for word in ("fold 1", "fold 3", "mean"))
    votes = cli("verify", problems, "--model", trained.folder).rows("votes")
    weights = {vote["model"]: vote["weight"] for vote in votes}
    assert min(weights.values()) == 0 < max(weights.values())
    for model, weight in weights.items():
        right = [v["vote"] == truth[v["problem_id"]] for v in votes if v["model"] == model]
        assert weight == pytest.approx(sum(right) / 12 if sum(right) / 12 >= 0.4 else 0)


def test_screening_agrees_with_its_definition(cli, tmp_path):
    texts = samples.author_texts(6, 2, words=80)
    samples.write_authors(tmp_path / "a", texts)
    asked = {"near.txt": samples.prose("author02", "new", 80), "far.txt": samples.prose("x", 0, 80)}
    for name, text in asked.items():
        samples.write(tmp_path / "q" / name, text)
    run = cli(
        "screen", tmp_path / "q", "--authors", tmp_path / "a", "--method", "lng", "--size", 150
    )
    for name, text in asked.items():
        rows = [row for row in run.rows() if row["doc_id"] == name]
        expected = oracles.lng_ranking(text, texts, (3, 4, 5), 150)
        assert [row["author"] for row in rows] == [author for author, _ in expected]
        assert [row["score"] for row in rows] == pytest.approx([s for _, s in expected], abs=1e-4)
        assert ("under half" in rows[0]["reason"]) == (expected[0][1] < 0.5)


def test_one_candidate_gets_no_weight(cli, tmp_path, questioned):
    alone = samples.write_authors(tmp_path / "a", authors=1)
    rows = cli("screen", questioned, "--authors", alone, "--method", "lng").rows()
    assert {(row["rank"], row["score"], row["decision"]) for row in rows} == {(1, 0, "undecided")}


def test_pan_2013_english_gives_the_papers_entry(cli, corpora, tmp_path):
    english = tmp_path / "english"
    shutil.copytree(corpora / "pan13/train", english, ignore=shutil.ignore_patterns("GR*", "SP*"))
    model = cli("train", english, "--method", "lng").folder
    test = corpora / "pan13/test-english"
    out = cli("verify", test, "--model", model).folder
    figures = cli("evaluate", out, "--truth", test / "truth.txt", "--json").json
    assert (figures["n"], round(figures["accuracy"], 3)) == (30, 0.767)
    assert figures["truth_without_problem"] == 55
    assert (out / "answers.txt").read_text().startswith("EN01 N 0.00\n")
