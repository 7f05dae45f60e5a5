import json

from tests import samples
from tests.samples import prose, write, write_jsonl


def test_a_tiny_or_bad_text_leaves_only_its_own_problem_undecided(routed, problems):
    write(problems / "p003/unknown.txt", "ok")
    write(problems / "p004/known01.txt", b"")
    run = routed("verify", problems, "--method", "lng")
    rows = {row["problem_id"]: row for row in run.rows()}
    assert len(rows) == 10
    for name, cause in (("p003", "too little text"), ("p004", "empty")):
        assert (rows[name]["score"], rows[name]["decision"]) == (0.5, "undecided")
        assert cause in rows[name]["reason"]
    assert set(run.skipped) == {"p003/unknown.txt", "p004/known01.txt"}
    answers = (run.folder / "answers.txt").read_text().splitlines()
    assert (len(answers), answers[3]) == (10, "p003 0.500")


def test_pairs_get_one_answer_per_id(routed, tmp_path):
    good = {"id": "good", "pair": [prose("a"), prose("a", 1)]}
    clash = [{"id": "clash", "pair": [prose("a"), prose(other)]} for other in "bc"]
    pairs = write_jsonl(
        tmp_path / "p/pairs.jsonl", [good, good, *clash, {"id": "odd", "pair": [1]}]
    )
    pairs.write_text(pairs.read_text() + "{broken\n")
    run = routed("verify", pairs.parent)
    answers = map(json.loads, (run.folder / "answers.jsonl").read_text().splitlines())
    values = {answer["id"]: answer["value"] for answer in answers}
    assert [row["problem_id"] for row in run.rows()] == ["clash", "good", "odd"]
    assert values["clash"] == values["odd"] == 0.5 != values["good"]
    assert set(run.skipped) == {"good", "clash", "odd", "pairs.jsonl:6"}


def test_spelled_line_breaks_are_line_breaks(cli, tmp_path):
    pair = [prose(author).replace(". ", ".\n") for author in "ab"]
    spelled = [text.replace("\n", "<nl>") for text in pair]
    rows = [{"id": "1", "pair": pair}, {"id": "2", "pair": spelled, "discourse_type": ["a", "b"]}]
    votes = cli("verify", write_jsonl(tmp_path / "pairs.jsonl", rows), "--method", "lng").rows(
        "votes"
    )
    assert [v["distance"] for v in votes[:15]] == [v["distance"] for v in votes[15:]]


def test_ingested_problems_stand_for_their_source(cli, problems):
    write(problems / "p004/known01.txt", b"")
    corpus = cli("ingest", problems).folder
    model = cli("train", corpus, "--method", "lng").folder
    direct, ingested = (cli("verify", source, "--model", model) for source in (problems, corpus))
    assert (direct.rows(), direct.skipped) == (ingested.rows(), ingested.skipped)


def test_an_attribution_collection_gets_pans_answer_files(routed, tmp_path):
    root = tmp_path / "collection"
    names = ["problem00001", "problem00002"]
    write(root / "collection-info.json", json.dumps([{"problem-name": name} for name in names]))
    for number, name in enumerate(names):
        texts = samples.author_texts(3, first=3 * number)
        samples.write_authors(root / name, texts)
        info = {
            "unknown-folder": "unknown",
            "candidate-authors": [{"author-name": a} for a in texts],
        }
        write(root / name / "problem-info.json", json.dumps(info))
        truth = [{"unknown-text": f"{a}.txt", "true-author": a} for a in texts]
        write(root / name / "ground-truth.json", json.dumps({"ground_truth": truth}))
        for author in texts:
            write(root / name / f"unknown/{author}.txt", prose(author, "new"))
    for source in (root, routed("ingest", root).folder):
        run = routed("screen", source)
        answers = json.loads((run.folder / "answers-problem00002.json").read_text())
        assert answers[0] == {"unknown-text": "author03.txt", "predicted-author": "author03"}
        assert routed("evaluate", run.folder, "--truth", root, "--json").json["macro_f1"] == 1
