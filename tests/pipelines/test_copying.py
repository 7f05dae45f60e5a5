"""Copying is no evidence: pasted passages, retweets, links, texts on the list, and repeats."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lngspark
from lngspark.kernels.counts import offsets_of
from lngspark.methods import SCREENERS
from lngspark.text.shingle_index import NO_ONE, ShingleIndex
from tests.conftest import ROOT
from tests.samples import author_texts, prose, write_jsonl

AUTHORS = 30


def pasted(seed, words=150):
    chance = random.Random(seed)
    return " ".join("".join(chance.choices("abcdefghijklm", k=6)) for _ in range(words)) + "."


def known_rows():
    return [
        {"doc_id": f"{a}-{s}", "author": str(a), "text": prose(a, s, 300)}
        for a in range(AUTHORS)
        for s in range(4)
    ]


def screen(cli, tmp_path, asked, known, *options):
    rows = [{"doc_id": str(doc_id), "text": text} for doc_id, text in asked.items()]
    authors = write_jsonl(tmp_path / "k.jsonl", known) if isinstance(known, list) else known
    return cli("screen", write_jsonl(tmp_path / "q.jsonl", rows), "--authors", authors, *options)


def claimed(run):
    return {doc_id for doc_id, row in run.firsts.items() if row["decision"] == "same"}


def with_pasted_passages():
    """Each stranger pastes what one listed author has pasted too."""
    known = known_rows()
    for author, row in enumerate(known[::4]):
        row["text"] += f" {pasted(author)}"
    own = {a: prose(a, "new", 300) for a in range(AUTHORS)}
    strangers = {f"x{a}": prose(f"x{a}", 0, 300) for a in range(AUTHORS)}
    copiers = {name: f"{text} {pasted(int(name[1:]))}" for name, text in strangers.items()}
    return known, own | strangers, own | copiers


@pytest.mark.parametrize("stored", [False, True])
def test_a_pasted_passage_is_left_out_and_reported(cli, routed, tmp_path, stored):
    known, plain, copying = with_pasted_passages()
    known = routed("index", write_jsonl(tmp_path / "i.jsonl", known)).folder if stored else known
    without, run = screen(cli, tmp_path, plain, known), screen(routed, tmp_path, copying, known)
    assert len(claimed(without)) >= 15
    for name in ("author", "score", "decision", "log10_lr"):
        assert [row[name] for row in run.rows()] == [row[name] for row in without.rows()]
    assert "left out 150 words of passages that are in the texts of 7" in run.firsts["x7"]["reason"]
    (passage,) = (row for row in run.rows("left_out") if row["doc_id"] == "x7")
    assert copying["x7"][passage["start"] : passage["end"]] == pasted(7)
    assert run.run["inputs"]["texts"]["words_left_out"] == {"copy": 150 * AUTHORS}


def test_copies_are_found_a_block_at_a_time(cli, routed, tmp_path):
    known, _, copying = with_pasted_passages()
    whole = screen(cli, tmp_path, copying, known)
    blocks = screen(routed, tmp_path, copying, known, "--broadcast-mb", 0.25, "--partitions", 4)
    assert (blocks.rows(), blocks.rows("left_out")) == (whole.rows(), whole.rows("left_out"))


@pytest.mark.parametrize("method", ["lng", "delta"])
def test_a_method_that_counts_whole_texts_claims_no_copier(cli, tmp_path, method):
    known, _, copying = with_pasted_passages()
    run = screen(cli, tmp_path, copying, known, "--method", method)
    assert len(claimed(run)) >= 15
    assert not any(
        run.firsts[f"x{a}"]["author"] == str(a) for a in range(AUTHORS) if f"x{a}" in claimed(run)
    )
    alike = screen(
        cli, tmp_path, {3: f"{prose(3, 'new')} {pasted(3, 20)}"}, known, "--method", method
    )
    assert (alike.firsts["3"]["author"], alike.firsts["3"]["log10_lr"]) == ("3", None)
    assert alike.firsts["3"]["reason"].startswith("copied")


def test_what_listed_or_background_authors_share_is_left_out(cli, tmp_path):
    others = [{"author": f"b{a}", "text": prose(f"b{a}", 0)} for a in range(6)]
    asked = {a: prose(a, "new", 300) for a in range(5)}

    def run(listed, background):
        known = [row | {"text": row["text"] + listed} for row in known_rows()]
        rows = [row | {"text": row["text"] + background} for row in others]
        texts = {doc_id: text + listed + background for doc_id, text in asked.items()}
        path = write_jsonl(tmp_path / "b.jsonl", rows)
        return screen(cli, tmp_path, texts, known, "--background", path)

    signed = run(f" {pasted(0, 40)}", f" {pasted(1, 30)}")
    assert {name: own["words_left_out"] for name, own in signed.run["inputs"].items()} == {
        "authors": {"copy": pytest.approx(40 * 4 * AUTHORS, 0.03)},
        "background": {"copy": pytest.approx(30 * 6, 0.03)},
        "texts": {"copy": pytest.approx(70 * 5, 0.03)},
    }
    assert all(doc_id == row["author"] for doc_id, row in signed.firsts.items())


def test_retweets_and_links_change_nothing(cli, tmp_path):
    text = prose(3, "new", 300)
    asked = {
        "plain": text,
        "relaying": f"{text} https://example.org/a?b=1\nRT @ab: {prose(4, 'x')}",
    }
    run = screen(cli, tmp_path, asked | {"only": f"RT @ab: {prose(5, 'x')}"}, known_rows())
    assert run.firsts["plain"]["score"] == run.firsts["relaying"]["score"]
    assert "words of retweets and links" in run.firsts["relaying"]["reason"]
    assert run.skipped == {"only": "nothing is left of it without retweets and links"}


def test_shared_names_carry_no_claim(cli, tmp_path):
    def with_names(text, circle, seed):
        words, chance = text.split(), random.Random(seed)
        for place, name in zip(
            chance.sample(range(300), 40), pasted(circle, 20)[:-1].split() * 2, strict=True
        ):
            words[place] = chance.choice("@#") + name.capitalize()
        return " ".join(words)

    known = [r | {"text": with_names(r["text"], r["author"], r["doc_id"])} for r in known_rows()]
    own = {a: with_names(prose(a, "new", 300), str(a), a) for a in range(AUTHORS)}
    friends = {f"x{a}": with_names(prose(f"x{a}", 0, 300), str(a), -a) for a in range(AUTHORS)}
    found = claimed(screen(cli, tmp_path, own | friends, known))
    assert len(found - friends.keys()) >= 15
    assert len(found & friends.keys()) <= 3


@pytest.mark.parametrize("method", SCREENERS)
def test_a_text_on_the_list_is_compared_with_the_list_without_it(cli, tmp_path, method):
    essays = known_rows()
    for author in range(5):
        essays[4 * author]["text"] = prose(f"ghost{author}", 0, 300)
    essays.append({"doc_id": "alone-0", "author": "alone", "text": prose("alone", 0, 300)})
    path = write_jsonl(tmp_path / "class.jsonl", essays)
    run = cli("screen", path, "--authors", path, "--method", method)
    assert all("compared with the list without it" in row["reason"] for row in run.firsts.values())
    credited = {d for d in claimed(run) if run.firsts[d]["author"] == d.partition("-")[0]}
    assert len(credited) >= 80
    assert not credited & {f"{author}-0" for author in range(5)}
    assert "alone" not in {row["author"] for row in run.rows() if row["doc_id"] == "alone-0"}


def test_texts_on_the_list_get_the_same_rows_in_any_batch(cli, routed, tmp_path):
    known = known_rows()[:40]
    index = cli("index", write_jsonl(tmp_path / "i.jsonl", known)).folder
    one = {known[5]["doc_id"]: known[5]["text"]}
    more = one | {"other": known[22]["text"], "new": prose(2, "new")}
    alone = screen(cli, tmp_path, one, known).firsts["1-1"]
    among = screen(routed, tmp_path, more, index).firsts["1-1"]
    assert alone | {"q_value": 0, "decision": "", "reason": ""} == among | {
        "q_value": 0,
        "decision": "",
        "reason": "",
    }


def test_repeats_in_a_batch_count_as_one_test(cli, tmp_path):
    asked = {a: prose(a, "new", 200) for a in range(20, 80)} | {"hit": prose(3, "new", 600)}
    copies = {f"copy{n}": asked["hit"] + " Yes." * (n % 2) for n in range(600)}
    once, often = (
        screen(cli, tmp_path, own, known_rows()).firsts for own in (asked, asked | copies)
    )
    assert [often[str(a)]["q_value"] for a in asked] == pytest.approx(
        [once[str(a)]["q_value"] for a in asked], 0.05
    )
    assert often["copy0"]["q_value"] == often["hit"]["q_value"]


def test_an_index_of_format_1_ranks_and_claims_nothing(cli, tmp_path):
    asked = {f"author{a:02d}": prose(f"author{a:02d}", "new") for a in range(12)}
    run = screen(cli, tmp_path, asked, ROOT / "tests/storage/format1/index-fusion")
    assert all(doc_id == row["author"] for doc_id, row in run.firsts.items())
    assert all("rebuild it" in row["reason"] for row in run.firsts.values())
    assert any("rebuild it" in note.lower() for note in run.run["notes"])
    assert not claimed(run)


texts = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 30), st.lists(st.integers(0, 9))))


@given(texts, texts)
def test_the_shingle_index_agrees_with_its_definition(known, asked):
    def arrays(rows):
        hashes = [hash((shingle, 1)) % 2**64 for *_, own in rows for shingle in own]
        offsets = offsets_of([len(own) for *_, own in rows])
        authors, digests = ([row[place] for row in rows] for place in range(2))
        return (
            offsets,
            np.array(hashes, np.uint64),
            np.array(authors, np.int32),
            np.array(digests, np.uint64),
        )

    known = list(
        {(author, digest): (author, digest, own) for author, digest, own in known}.values()
    )
    found, sharers = ShingleIndex.of(*arrays(known)).find(*arrays(asked))
    expected = [
        [{a for a, d, theirs in known if s in theirs and a != author and d != digest} for s in own]
        for author, digest, own in asked
    ]
    assert found.tolist() == [bool(who) for row in expected for who in row]
    everyone = [set().union(*row) or {NO_ONE} for row in expected]
    assert sharers.tolist() == [[min(who), max(who)] for who in everyone]


@pytest.mark.parametrize("stored", [False, True])
def test_accounts_are_not_linked_by_what_they_paste(cli, tmp_path, stored):
    rows = [
        {"author": f"{a:02d}", "text": f"{prose(a, 0, 1000)} {pasted(a // 2, 400) * (a < 10)}"}
        for a in range(AUTHORS)
    ]
    accounts = write_jsonl(tmp_path / "all.jsonl", rows)
    if stored:  # Each passage's second account comes later.
        accounts = cli("index", write_jsonl(tmp_path / "first.jsonl", rows[::2])).folder
        cli("index", write_jsonl(tmp_path / "later.jsonl", rows[1::2]), "-o", accounts)
    run = cli("link", accounts)
    assert any(row["q_value"] for row in run.rows())
    assert "same" not in run.run["counts"]


@pytest.mark.parametrize("method", ["lng", "hytai"])
def test_a_papers_method_decides_nothing_on_a_copy_or_on_little_text(method):
    options = {"method": method, "background": author_texts(6, first=50)}
    known, own = [prose("a", seed) for seed in range(3)], prose("a", 9, 900)
    assert lngspark.verify(known, own, **options).decision == "same"
    copied = lngspark.verify(known, f"{own} {known[0][:200]}", **options)
    assert (copied.decision, copied.reason[:6], copied.score > 0.5) == ("undecided", "copied", True)
    short = lngspark.verify(known, prose("b", 9, 60), **options)
    assert (short.decision, "too little text" in short.reason) == ("undecided", True)


def test_a_case_leaves_out_retweets_and_links():
    known, own = [prose("a", seed) for seed in range(3)], prose("b", 9)
    result = lngspark.verify(known, f"www.example.org/x {own}\nRT @ab: {prose('a', 8)}")
    assert result.score == lngspark.verify(known, own).score
    assert len(result.left_out) == 2
    assert "words of retweets and links" in result.reason


def test_a_text_under_two_authors_costs_the_others_no_claims(cli, tmp_path):
    known, asked = known_rows()[:80], {a: prose(a, "new", 300) for a in range(20)}
    misfiled = [*known, known[0] | {"doc_id": "again", "author": "1"}]
    before, after = (
        screen(cli, tmp_path, asked | {"joint": known[0]["text"]}, own) for own in (known, misfiled)
    )
    assert len(claimed(after)) >= len(claimed(before)) - 3 >= 10
    assert after.firsts["joint"]["reason"].startswith("filed under more than one author")
    assert "without it" not in after.firsts["joint"]["reason"]


def test_texts_with_one_footer_are_no_repeats(cli, tmp_path):
    known = known_rows()
    known[0]["text"] += f" {pasted(0, 900)}"
    asked = {a: prose(a, "new", 300) for a in range(20, 50)}
    signed = {a: f"{text} {pasted(0, 900)}" for a, text in asked.items()}
    plain, footed = (screen(cli, tmp_path, own, known).firsts for own in (asked, signed))
    assert [row["q_value"] for row in footed.values()] == pytest.approx(
        [row["q_value"] for row in plain.values()], 0.2
    )
