"""Inputs, outputs, models and indexes on S3 give what they give at a path."""

import time

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake

from lngspark import spark as lng
from tests import samples


def test_an_index_grows_and_shrinks_and_is_screened(cli, on_s3, s3, authors, questioned, tmp_path):
    late = tmp_path / "late"
    late.mkdir()
    (authors / "author01").rename(late / "author01")
    index = cli("index", authors).folder
    assert cli("index", late, "--remove", "author02", "-o", index).code == 0
    assert on_s3("index", s3.put(authors), output="index").code == 0
    grown = on_s3("index", s3.put(late), "--remove", "author02", output="index")
    assert {*grown.run["files"], "run.json"} == set(s3.names("index"))

    job = "screen", s3.put(questioned), "--authors", s3.uri("index")
    found, expected = on_s3(*job, output="hits"), cli("screen", questioned, "--authors", index)
    assert (found.rows(), found.rows("votes")) == (expected.rows(), expected.rows("votes"))
    assert (found.folder / "results.csv").read_text() == (
        expected.folder / "results.csv"
    ).read_text()
    assert f"Report: {s3.uri('hits')}/report.html" in found.err
    assert on_s3(*job, output="hits").refused("--overwrite")
    assert on_s3(*job, "--overwrite", output="index").refused("would replace the input")
    rows = "".join(f"author0{n}.txt,author0{n}\n" for n in range(4))
    truth = samples.write(tmp_path / "truth.csv", f"doc_id,author\n{rows}")
    spark = "--master", "local[2]"
    figures = cli("evaluate", s3.uri("hits"), "--truth", s3.put(truth), "--json", *spark).json
    assert figures == cli("evaluate", expected.folder, "--truth", truth, "--json").json
    s3.client.delete_file(f"{s3.root}/hits/report.html")
    assert cli("report", s3.uri("hits"), *spark).out.strip() == s3.uri("hits/report.html")
    assert {"report.html", "evaluation.json"} <= set(s3.names("hits"))
    # What Spark wrote opens with no Spark.
    assert cli("screen", questioned, "--authors", grown.folder).rows() == expected.rows()


def test_a_model_and_a_corpus(cli, on_s3, s3, spark, problems):
    assert on_s3("ingest", s3.put(problems), output="corpus").code == 0
    assert on_s3("train", s3.uri("corpus"), output="model").code == 0
    found = cli("verify", problems, "--model", s3.uri("model"), "--master", "local[2]")
    assert found.rows() == cli("verify", problems, "--model", cli("train", problems).folder).rows()
    problem = problems / found.rows()[0]["problem_id"]
    known = [path.read_text() for path in sorted(problem.glob("known*"))]
    row = problem.name, known, (problem / "unknown.txt").read_text()
    frame = spark.createDataFrame(
        [row], "problem_id string, known array<string>, questioned string"
    )
    assert lng.verify(frame, s3.uri("model")).first().asDict() == found.rows()[0]


def test_a_live_run_keeps_others_out_and_a_killed_one_does_not(on_s3, s3, tmp_path, monkeypatch):
    text = s3.put(samples.write(tmp_path / "a.txt", samples.prose("a")))
    s3.put(samples.write(tmp_path / "out/.lngspark-work/lock", "another run").parent.parent)
    assert on_s3("ingest", text, output="out").refused("Another lngspark run")
    monkeypatch.setattr("lngspark.storage.locks.LEASE_SECONDS", 1)
    time.sleep(2)
    assert on_s3("ingest", text, output="out").run["counts"]["used"] == 1
    assert not [name for name in s3.names("out") if "lngspark-work" in name]


def test_tables_are_read_as_at_a_path(cli, on_s3, s3, tmp_path):
    root = tmp_path / "export[2024]"
    texts = [samples.prose("a", str(n)) for n in range(12)]
    tables = {
        "author=O%27Brien/part-00000.parquet": {
            "Text": texts[:3],
            "when": pa.array([1, 2, 3], "timestamp[ns]"),
        },
        "author=b c/part-00000.parquet": {
            "text": [texts[3], None],
            "doc_id": pa.array([7, 8], "int32"),
        },
        "author=d/no text.parquet": {"body": ["x"]},
        "author=d/dated.parquet": {"text": texts[4:5], "doc_id": pa.array([1], "date32")},
        "_temporary/0/part-00001.parquet": {"text": texts[5:6]},
    }
    for name, columns in tables.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), root / name, row_group_size=2)
    (root / "author=d/broken.parquet").write_text("not Parquet")
    rows = {"doc_id": list("uvwxyz"), "author": list("eeeff'"), "text": texts[6:]}
    write_deltalake(tmp_path / "delta", pa.table(rows), partition_by=["author"])
    DeltaTable(tmp_path / "delta").delete("doc_id = 'v'")
    (tmp_path / "delta").rename(root / "delta")

    found, expected = on_s3("ingest", s3.put(root), output="all"), cli("ingest", root)
    assert (found.rows("documents"), found.skipped) == (
        expected.rows("documents"),
        expected.skipped,
    )
    assert {row["author"] for row in found.rows("documents")} == {"O'Brien", "b c", *"def'"}
    assert (len(found.rows("documents")), len(found.skipped)) == (10, 4)
    some = on_s3("ingest", s3.uri(f"{root.name}/author=[Ob]*"), output="some")
    assert {row["author"] for row in some.rows("documents")} == {"O'Brien", "b c"}
