import csv
from itertools import combinations

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lngspark.evidence.fdr import q_values
from lngspark.evidence.links import link_q_values, through_a_third
from lngspark.methods import SCREENERS
from tests import samples
from tests.samples import prose, write_jsonl


def known(path, authors, texts=4, words=300):
    rows = [
        {"author": str(a), "text": prose(a, seed, words)}
        for a in range(authors)
        for seed in range(texts)
    ]
    return write_jsonl(path / "known.jsonl", rows)


def asked(path, authors, each=1, words=300):
    rows = [
        {"doc_id": f"{a}/{i}", "text": prose(a, f"new{i}", words)}
        for a in authors
        for i in range(each)
    ]
    return write_jsonl(path / "asked.jsonl", rows)


@pytest.mark.parametrize("method", SCREENERS)
def test_claims_are_mostly_right_with_half_of_the_authors_unlisted(cli, tmp_path, method):
    run = cli(
        "screen",
        asked(tmp_path, range(80), 3),
        "--authors",
        known(tmp_path, 40),
        "--method",
        method,
    )
    claims = [row for row in run.rows() if row["decision"] == "same"]
    wrong = [row for row in claims if row["doc_id"].split("/")[0] != row["author"]]
    assert len(claims) >= 70
    assert len(wrong) <= 0.07 * len(claims)
    assert all(row["rank"] == 1 and row["q_value"] <= 0.05 for row in claims)
    for row in run.rows():
        assert (row["decision"] == "same") == (row["q_value"] <= 0.05)
        assert row["decision"] != "same" or row["log10_lr"] > 0
        assert row["decision"] != "undecided" or row["reason"]


def test_a_batch_of_strangers_gets_no_claim(cli, tmp_path):
    run = cli("screen", asked(tmp_path, range(100, 200)), "--authors", known(tmp_path, 40))
    assert run.run["counts"]["calibrated"]
    assert "same" not in run.run["counts"]


@pytest.mark.parametrize("typed", [str.upper, str.title])
def test_strangers_are_not_claimed_for_the_only_author_of_their_kind(cli, tmp_path, typed):
    texts = samples.author_texts(40, 4, 300)
    texts["odd"] = [typed(prose("odd", seed, 300)) for seed in range(4)]
    rows = [{"doc_id": name, "text": prose(name, "new", 300)} for name in list(texts)[:40]]
    rows += [{"doc_id": f"x{n}", "text": typed(prose(n, 0, 300))} for n in range(20)]
    paths = write_jsonl(tmp_path / "q.jsonl", rows), samples.write_authors(tmp_path / "a", texts)
    firsts = cli("screen", paths[0], "--authors", paths[1], "--language", "en").firsts
    for row in (firsts.pop(f"x{n}") for n in range(20)):
        assert (row["author"], row["decision"]) == ("odd", "undecided")
        assert "a rare kind" in row["reason"]
    assert sum(row["decision"] == "same" for row in firsts.values()) >= 20


@pytest.mark.parametrize("start", [0, 200])
def test_bloggers_who_type_oddly_are_not_taken_for_the_one_who_is_listed(
    cli, corpora, tmp_path, start
):
    from benchmarks import kinds, tasks

    known, asked = tasks.bloggers(start + 160, "tune")
    names, typings = [row["author"] for row in asked[start:]], kinds.TYPINGS[:3]
    typed = dict(zip(names, typings, strict=False))
    known = [
        row | {"text": typed.get(row["author"], str)(row["text"])}
        for row in known
        if row["author"] in names[:100]
    ]
    own = [{"doc_id": row["author"], "text": row["text"]} for row in asked[start + 3 : start + 100]]
    odd = [
        {"doc_id": f"x{n}", "text": typings[n % 3](row["text"])}
        for n, row in enumerate(asked[start + 100 :])
    ]
    paths = write_jsonl(tmp_path / "q.jsonl", own + odd), write_jsonl(tmp_path / "k.jsonl", known)
    firsts = cli("screen", paths[0], "--authors", paths[1]).firsts
    claimed = [doc_id for doc_id, row in firsts.items() if row["decision"] == "same"]
    assert len(claimed) >= 15
    assert not [doc_id for doc_id in claimed if doc_id.startswith("x")]


@pytest.mark.parametrize("split", range(3))
def test_unlisted_colleagues_are_not_claimed_where_no_two_listed_share_a_beat(
    cli, corpora, tmp_path, split
):
    from benchmarks import claims

    known, asked = claims.few_reporters(split)
    asked = [{"doc_id": f"{r['author']}/{n}", "text": r["text"]} for n, r in enumerate(asked)]
    paths = write_jsonl(tmp_path / "q.jsonl", asked), write_jsonl(tmp_path / "k.jsonl", known)
    run = cli("screen", paths[0], "--authors", paths[1])
    assert run.run["counts"]["calibrated"]
    claims = [d.startswith(r["author"]) for d, r in run.firsts.items() if r["decision"] == "same"]
    assert claims.count(False) <= 1 + 0.05 * len(claims)


def test_only_the_q_value_depends_on_the_batch(cli, tmp_path):
    listed = known(tmp_path, 20)
    alone, among = (
        cli("screen", asked(tmp_path, a), "--authors", listed).firsts["3/0"]
        for a in ([3], range(60))
    )
    assert alone["q_value"] > among["q_value"]
    assert [alone[key] for key in ("author", "score", "log10_lr")] == [
        among[key] for key in ("author", "score", "log10_lr")
    ]


def test_texts_unlike_the_calibrations_are_not_claimed(cli, tmp_path):
    rows = [
        {"doc_id": "short", "text": prose(3, "x", 30)},
        {"doc_id": "greek", "text": "Αυτό είναι ένα κείμενο. " * 80},
    ]
    firsts = cli(
        "screen", write_jsonl(tmp_path / "q.jsonl", rows), "--authors", known(tmp_path, 20)
    ).firsts
    assert firsts["short"]["reason"].startswith("too short")
    assert firsts["greek"]["reason"].startswith("another language")


@pytest.mark.parametrize("given", ["--background", "--model"])
def test_a_background_or_a_model_calibrates_a_short_list(cli, routed, tmp_path, given):
    others = samples.write_authors(tmp_path / "others", authors=80, words=500, first=50)
    others = cli("train", others).folder if given == "--model" else others
    texts, listed = asked(tmp_path, range(6), 5, 600), known(tmp_path, 3)
    alone = cli("screen", texts, "--authors", listed).firsts.values()
    assert all("background or model" in row["reason"] for row in alone)
    run = routed("screen", texts, "--authors", listed, given, others)
    claims = {d: row["author"] for d, row in run.firsts.items() if row["decision"] == "same"}
    assert len(claims) >= 10
    assert all(doc_id[0] == author for doc_id, author in claims.items())
    assert all((row["log10_lr"] > 0) == (d[0] in "012") for d, row in run.firsts.items())
    assert run.run["counts"]["authors"] == 3
    assert [row["author"] in "012" for row in run.rows()] == [True] * 90
    assert {vote["vote"] for vote in run.rows("votes")} == {"0", "1", "2", None}
    stored = cli("screen", texts, "--authors", cli("index", listed).folder, given, others)
    assert stored.rows() == run.rows()


def test_one_author_is_screened_with_a_background_of_their_own_kind_only(cli, tmp_path):
    others = samples.author_texts(40, words=500, first=50)
    shouting = {name: list(map(str.upper, own)) for name, own in others.items()}
    call = "screen", asked(tmp_path, range(2), 8), "--authors", known(tmp_path, 1), "--background"
    alike, unlike = (
        cli(*call, samples.write_authors(tmp_path / str(number), own)).firsts
        for number, own in enumerate((others, shouting))
    )
    assert {doc_id[0] for doc_id, row in alike.items() if row["decision"] == "same"} == {"0"}
    assert all("unlike the background's writers" in row["reason"] for row in unlike.values())
    assert {row["log10_lr"] for row in unlike.values()} == {None}


def test_a_short_lists_own_texts_are_screened_among_decoys(cli, tmp_path):
    others = samples.write_authors(tmp_path / "others", authors=20, words=500, first=50)
    listed = known(tmp_path, 3, texts=1, words=1000)
    rows = cli("screen", listed, "--authors", listed, "--background", others).rows()
    assert [row["decision"] for row in rows] == ["undecided"] * 6


def test_a_long_list_in_blocks_and_exhaustively(cli, tmp_path):
    arguments = (
        "screen",
        asked(tmp_path, range(900, 1300), words=600),
        "--authors",
        known(tmp_path, 1100, 2, 250),
    )
    plain = cli(*arguments)
    blocks = cli(*arguments, "--broadcast-mb", 2, "--master", "local[2]")
    assert blocks.run["counts"]["blocks"] > 2
    assert plain.rows() == blocks.rows()
    exhaustive = cli(*arguments, "--exhaustive").firsts
    assert cli(*arguments, "--exhaustive", "--broadcast-mb", 3).firsts == exhaustive
    for doc_id, found in plain.firsts.items():
        # A shortlist can only miss an author.
        best = exhaustive[doc_id]
        assert (found["score"] == best["score"]) == (found["author"] == best["author"])
        assert found["score"] <= best["score"]
    kept, right = (
        sum(doc_id.split("/")[0] == row["author"] for doc_id, row in own.items())
        for own in (plain.firsts, exhaustive)
    )
    assert kept >= 0.95 * right
    claims = [
        doc_id.split("/")[0] == r["author"]
        for doc_id, r in plain.firsts.items()
        if r["decision"] == "same"
    ]
    assert len(claims) >= 20
    assert np.mean(claims) >= 0.93


@given(st.lists(st.floats(1e-9, 1), min_size=1, max_size=30).map(sorted))
def test_q_values_agree_with_their_definition(p):
    expected = [min(1, *(p[j] * len(p) / (j + 1) for j in range(i, len(p)))) for i in range(len(p))]
    assert q_values(np.array(p), np.ones(len(p))) == pytest.approx(expected)


def accounts(path, first=100):
    owners = {f"account{n:02d}": first + (n if n < 24 else n % 4) for n in range(30)}
    rows = [{"author": name, "text": prose(owner, name, 4000)} for name, owner in owners.items()]
    copied = [
        {"author": name, "text": prose("spam", 0, 5000)} for name in ("account10", "account11")
    ]
    return write_jsonl(path / "accounts.jsonl", rows + copied)


def test_links_keep_their_rate_over_many_short_lists(cli, tmp_path):
    right = []
    for first in range(0, 1000, 100):
        rows = cli("link", accounts(tmp_path, first)).rows()
        pairs = [(int(r["author_a"][-2:]), int(r["author_b"][-2:])) for r in rows if r["cluster"]]
        right += [b >= 24 and a % 4 == b % 4 and not 4 <= a < 24 for a, b in pairs]
    assert sum(right) >= 70
    assert np.mean(right) >= 0.95


def test_link_groups_one_persons_accounts(routed, tmp_path):
    run = routed("link", accounts(tmp_path))
    assert all((row["cluster"] is not None) == (row["decision"] == "same") for row in run.rows())
    links = {
        (int(r["author_a"][-2:]), int(r["author_b"][-2:])): r["cluster"]
        for r in run.rows()
        if r["cluster"]
    }
    true = {(0, 24), (0, 28), (24, 28), (1, 25), (1, 29), (25, 29), (2, 26), (3, 27)}
    assert links.keys() == true
    assert links[0, 24] == links[24, 28] != links[1, 25]
    assert all("more than one author" in reason for reason in run.skipped.values())
    assert routed("link", routed("index", accounts(tmp_path)).folder).rows() == run.rows()


def test_link_on_novels_and_on_reporters_who_share_beats(cli, corpora, tmp_path):
    books = [
        {
            "author": f"{path.parent.name}/{path.stem}",
            "text": path.read_text(errors="replace")[6000:120_000],
        }
        for path in corpora.glob("novels/*/*.txt")
    ]
    rows = cli("link", write_jsonl(tmp_path / "books.jsonl", books)).rows()
    right = [
        r["author_a"].split("/")[0] == r["author_b"].split("/")[0] for r in rows if r["cluster"]
    ]
    assert sum(right) >= 55
    assert np.mean(right) >= 0.93
    for row in rows:
        assert (row["decision"] == "same") == (
            row["q_value"] is not None and row["q_value"] <= 0.05
        )
        assert row["decision"] != "same" or row["log10_lr"] > 0.3
    lowest = min(row["log10_lr"] for row in rows if row["log10_lr"] is not None)
    assert all("bounded" in row["reason"] for row in rows if row["log10_lr"] == lowest)
    assert "same" not in cli("link", corpora / "c50/C50train").run["counts"]


def test_link_claims_nothing_for_accounts_of_a_rare_kind(cli, tmp_path):
    texts = samples.author_texts(60, words=500)
    texts |= {f"odd{n}": [prose(f"odd{n}", 0, 1500).upper()] for n in range(2)}
    rows = cli("link", samples.write_authors(tmp_path / "a", texts)).rows()
    (row,) = (row for row in rows if (row["author_a"], row["author_b"]) == ("odd0", "odd1"))
    assert row["score"] == max(own["score"] for own in rows)
    assert row["decision"] == "undecided"
    assert row["reason"].startswith("both accounts are unlike")


def mostly_right(rows):
    """An account's name is its owner's, a slash and a digit."""
    wrong = [r["author_a"][:-2] != r["author_b"][:-2] for r in rows if r["decision"] == "same"]
    return sum(wrong) <= 1 + 0.05 * len(wrong)


@pytest.mark.parametrize("owners", [60, 200, 500])
def test_link_does_not_take_two_friends_for_one_person(cli, corpora, tmp_path, owners):
    """In a sample of circles, many have just one friend on the list."""
    tweets = pq.read_table(corpora / "tweets.parquet", filters=[("split", "=", "report")])
    rows = [
        {"author": f"{row['author']}/{number % 100 // 50}", "text": row["text"]}
        for number, row in enumerate(tweets.sort_by("author")[: 100 * owners].to_pylist())
        if number % 100 < 50 or number // 100 % 5 == 0
    ]
    assert mostly_right(cli("link", write_jsonl(tmp_path / "a.jsonl", rows)).rows())


@pytest.mark.parametrize(("owners", "step"), [(25, 3), (35, 4), (50, 10)])
def test_link_does_not_take_two_colleagues_for_one_person(cli, corpora, tmp_path, owners, step):
    rows = [
        {"author": f"{folder.name}/{place // 20}", "text": path.read_text()}
        for number, folder in enumerate(sorted(corpora.glob("c50/C50train/*"))[-owners:])
        for place, path in enumerate(sorted(folder.iterdir())[: 20 if number % step else 40])
    ]
    assert mostly_right(cli("link", write_jsonl(tmp_path / "a.jsonl", rows)).rows())


def test_a_links_q_value_is_the_strangers_expected_among_as_many_links():
    excess = np.array([7.0, 9.0, -3.0, 7.0])
    assert link_q_values(np.exp(-excess), 100) == pytest.approx(
        [100 * np.exp(-7) / 3, 100 * np.exp(-9), 1, 100 * np.exp(-7) / 3]
    )


@given(st.dictionaries(st.sampled_from(list(combinations(range(6), 2))), st.floats(-20, 20)))
def test_a_pair_is_as_sure_as_its_two_links_to_any_third_account(pairs):
    p = {frozenset(pair): np.exp(-own) for pair, own in pairs.items()}
    expected = [
        min(
            p[frozenset(pair)],
            *(sum(p.get(frozenset([a, b]), np.inf) for a in pair) for b in range(6)),
        )
        for pair in pairs
    ]
    found = through_a_third(*np.array([*pairs], int).reshape(-1, 2).T, np.array([*pairs.values()]))
    assert np.exp(-found) == pytest.approx(expected)


def test_link_claims_nothing_among_a_few_accounts(cli, tmp_path):
    run = cli("link", samples.write_authors(tmp_path / "a", authors=3))
    assert [(row["decision"], row["q_value"]) for row in run.rows()] == [("undecided", None)] * 3
    assert all("eight or more accounts" in row["reason"] for row in run.rows())


def test_a_background_calibrates_a_few_accounts(routed, tmp_path):
    owners = {"a": "a", "b": "b", "c": "a", "d": "d"}
    texts = {name: [prose(owner, name, 4000)] for name, owner in owners.items()}
    others = samples.write_authors(tmp_path / "others", authors=80, words=1000, first=50)
    rows = routed(
        "link", samples.write_authors(tmp_path / "a", texts), "--background", others
    ).rows()
    decisions = {row["author_a"] + row["author_b"]: row["decision"] for row in rows}
    assert decisions == dict.fromkeys(["ab", "ad", "bc", "bd", "cd"], "undecided") | {"ac": "same"}


def test_link_claims_nothing_where_every_account_is_another_persons(cli, tmp_path):
    run = cli("link", samples.write_authors(tmp_path / "a", authors=100))
    assert {row["decision"] for row in run.rows()} == {"undecided"}
    tested = [row["q_value"] for row in run.rows() if row["q_value"] is not None]
    assert len(tested) > 0.9 * len(run.rows())
    assert min(tested) > 0.05
    with (run.folder / "results.csv").open(newline="") as file:
        shown = [float(row["score"]) for row in csv.DictReader(file) if row["q_value"] == "1.0"]
    assert len(shown) > 100
    assert shown == sorted(shown, reverse=True)


def test_evaluate_counts_claims_on_unlisted_writers_and_says_what_it_can_not_judge(cli, tmp_path):
    run = cli("screen", asked(tmp_path, range(20)), "--authors", known(tmp_path, 20))
    nobodys, _, *rest = (d for d, row in run.firsts.items() if row["decision"] == "same")
    rows = "".join(f"{doc_id},{run.firsts[doc_id]['author']}\n" for doc_id in rest)
    truth = samples.write(tmp_path / "truth.csv", f"doc_id,author\n{nobodys},\n{rows}")
    figures = cli("evaluate", run.folder, "--truth", truth, "--json").json
    assert (figures["claims"], figures["claims_without_truth"]) == (len(rest) + 1, 1)
    assert figures["false_claim_rate"] == pytest.approx(1 / (len(rest) + 1))
    assert (figures["n"], figures["accuracy"]) == (len(rest), 1)


def test_evaluate_scores_links(cli, tmp_path):
    run = cli("link", accounts(tmp_path))
    owners = {n: n if n < 24 else n % 4 for n in range(29)} | {27: 99}
    rows = [{"doc_id": f"account{n:02d}", "author": str(owner)} for n, owner in owners.items()]
    truth = write_jsonl(tmp_path / "truth.jsonl", rows)
    assert cli("evaluate", run.folder, "--truth", truth, "--json").json == {
        "n": 29,
        "claims": 6,
        "false_claim_rate": pytest.approx(1 / 6),
        "claims_without_truth": 2,
        "true_links": 5,
        "recall": 1,
    }


def test_top_only_chooses_the_rows_of_link(cli, tmp_path):
    few, many = (cli("link", accounts(tmp_path), "--top", top).rows() for top in (1, 10))
    assert len(few) <= 30 + 8 < len(many)
    assert all(row in many for row in few)
