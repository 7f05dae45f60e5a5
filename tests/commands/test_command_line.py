import json
import subprocess
import sys

import pytest

from tests.samples import write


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
