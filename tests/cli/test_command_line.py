import json
import subprocess
import sys

import pytest

import lngspark
from tests.samples import prose, write, write_jsonl


def test_a_screening_writes_the_whole_folder(cli, authors, questioned):
    run = cli("screen", questioned, "--authors", authors, "--top", 2)
    columns = ["doc_id", "rank", "author", "score", "decision", "log10_lr", "q_value", "reason"]
    assert list(run.rows()[0]) == columns
    assert [row["rank"] for row in run.rows()] == [1, 2] * 4
    assert all(doc_id == row["author"] + ".txt" for doc_id, row in run.firsts.items())
    assert (run.folder / "results.csv").read_text().splitlines()[0] == ",".join(columns)
    assert run.skipped == {}
    assert {vote["doc_id"] for vote in run.rows("votes")} == set(run.firsts)
    assert run.run["counts"]["used"] == 16
    assert "author02.txt" in run.out


def test_one_case_prints_json_and_starts_no_spark(authors, questioned):
    known = sorted(map(str, (authors / "author01").iterdir()))
    arguments = [
        "verify",
        "--known",
        *known,
        "--questioned",
        str(questioned / "author01.txt"),
        "--json",
    ]
    program = (
        "import sys, atexit, lngspark\n"
        "assert not {'numpy', 'pyspark'} & set(sys.modules)\n"
        "atexit.register(lambda: print('pyspark' in sys.modules, file=sys.stderr))\n"
        f"from lngspark.cli import main; main({arguments})"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    row = json.loads(done.stdout)
    assert list(row) == ["problem_id", "score", "decision", "log10_lr", "reason"]
    assert row["score"] > 0.5
    assert done.stderr.endswith("False\n")


def test_flags_win_over_the_file(cli, tmp_path, authors, questioned):
    config = write(tmp_path / "c.toml", 'method = "lng"\ntop = 2\nn = [2]\n')
    run = cli("screen", questioned, "--authors", authors, "--config", config, "--top", 3)
    assert len(run.rows()) == 12
    assert {vote["model"].split()[1] for vote in run.rows("votes")} == {"n=2"}


@pytest.mark.parametrize(
    ("toml", "cause"),
    [("tpo = 3", "tpo"), ("top = 0", "top"), ("top = ", "line 1"), ('method = "x"', "lng")],
)
def test_wrong_settings_are_named(cli, tmp_path, authors, questioned, toml, cause):
    config = write(tmp_path / "c.toml", toml + "\n")
    assert cli("screen", questioned, "--authors", authors, "--config", config).refused(cause)


def test_wrong_calls_exit_2(cli, authors, questioned):
    assert cli("verify", "--known", authors).refused("--questioned")
    assert cli("verify", questioned).refused("unknown.txt")
    assert cli("screen", questioned).refused("--authors")
    assert cli("verify", "--known", authors, "--questioned", questioned).refused("screen")
    assert cli("screen", questioned, "--authors", authors, "--model", authors).refused(
        "not a model"
    )


def test_a_named_column_is_needed_only_where_it_is_used(cli, tmp_path):
    known = write_jsonl(tmp_path / "k.jsonl", [{"who": a, "text": prose(a)} for a in "ab"])
    asked = write_jsonl(tmp_path / "q.jsonl", [{"post": "p1", "text": prose("b", 1)}])
    run = cli("screen", asked, "--authors", known, "--id-column", "post", "--author-column", "who")
    assert run.firsts["p1"]["author"] == "b"


def test_known_texts_by_several_authors_are_not_pooled_in_silence(cli, tmp_path, authors):
    table = write_jsonl(tmp_path / "k.jsonl", [{"author": a, "text": prose(a)} for a in "ab"])
    case = "verify", "--questioned", write(tmp_path / "q.txt", prose("a", 1)), "--known"
    assert cli(*case, table).refused("2 authors")
    assert "4 sub-folders" in cli(*case, authors).err


@pytest.mark.parametrize(("limit", "texts", "ranks"), [(9, 4, 2), (3, 3, 1)])
def test_a_cut_spreadsheet_keeps_the_best_rows(
    cli, monkeypatch, authors, questioned, limit, texts, ranks
):
    monkeypatch.setattr("lngspark.storage.exports.CSV_ROWS", limit)
    run = cli("screen", questioned, "--authors", authors)
    best = sorted(run.firsts, key=lambda doc_id: -run.firsts[doc_id]["score"])[:texts]
    lines = (run.folder / "results.csv").read_text().splitlines()[1:]
    assert [line.split(",")[:2] for line in lines] == [
        [d, str(r + 1)] for d in sorted(best) for r in range(ranks)
    ]


def test_python_reads_a_path_and_takes_a_string_as_text(tmp_path):
    known, asked = (
        write(tmp_path / "k.html", f"<p>{prose('a')}"),
        write(tmp_path / "q.txt", prose("a", 1)),
    )
    assert lngspark.verify([known], asked) == lngspark.verify(prose("a"), prose("a", 1))
    with pytest.raises(lngspark.InputError, match="empty"):
        lngspark.verify([known], write(asked, ""))
