"""Every route gives the same answers."""

import os
import subprocess

import pytest

from tests import samples
from tests.conftest import ROOT, Outcome


def submit(master, command, *arguments, output, options=()):
    line = ["spark-submit", "--master", master, *options, ROOT / f"jobs/{command}.py", *arguments]
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1", "PYTHONHASHSEED": "7"}
    done = subprocess.run(
        [*map(str, line), "-o", output],
        capture_output=True,
        text=True,
        env=environment,
        timeout=300,
    )
    return Outcome(done.returncode, done.stdout, done.stdout + done.stderr, output)


@pytest.mark.parametrize("partitions", [1, 2, 7])
def test_any_number_of_partitions(cli, routed, authors, questioned, partitions):
    # A small L puts the cut among equally frequent n-grams.
    arguments = "screen", questioned, "--authors", authors, "--method", "lng", "--size", 3
    expected, found = cli(*arguments), routed(*arguments, "--partitions", partitions)
    assert (found.rows(), found.rows("votes")) == (expected.rows(), expected.rows("votes"))


def test_real_executor_processes(cli, tmp_path, authors, questioned, problems):
    jobs = [
        ("screen", questioned, "--authors", authors, "--method", "lng", "--size", 3),
        ("verify", problems),
    ]
    for job in jobs:
        found = submit("local-cluster[2,1,1024]", *job, output=tmp_path / job[0])
        assert found.rows() == cli(*job).rows()
        assert found.run["route"] == "spark local-cluster[2,1,1024]"


def test_spark_submit_passes_on_a_refusal(tmp_path):
    assert submit("local[1]", "ingest", tmp_path / "none", output=tmp_path / "o").refused("none")


def test_a_uri_that_only_spark_can_read(cli, spark_session, authors, questioned, problems):
    hadoop = spark_session.hadoop_configuration
    hadoop.set("fs.viewfs.mounttable.lake.link./data", questioned.parent.as_uri())
    for name in ("_draft.txt", "50% a,b.txt", "v[1].txt", "O%27Brien {2}.txt"):
        samples.write(questioned / name, samples.prose(name))
    samples.write(questioned / "nil.txt", "")
    lake, spark = "viewfs://lake/data", ("--master", "local[2]")
    found = cli("screen", f"{lake}/questioned", "--authors", f"{lake}/authors", *spark)
    expected = cli("screen", questioned, "--authors", authors)
    assert (found.rows(), found.skipped) == (expected.rows(), expected.skipped)
    assert cli("verify", f"{lake}/problems", *spark).rows() == cli("verify", problems).rows()
    assert cli("ingest", f"{lake}/nowhere", *spark).refused("nowhere")
    assert cli("ingest", "nosuch://x/y", *spark).refused("nosuch")


def test_a_table_of_the_catalogue(cli, spark, tmp_path, authors, questioned):
    rows = [(path.parent.name, path.read_text()) for path in authors.rglob("*.txt")]
    writer = spark.createDataFrame(rows, "Writer string, text string").write
    writer.saveAsTable("known", format="orc", path=str(tmp_path / "known"))
    job = "screen", questioned, "--author-column", "writer", "--master", "local[2]", "--authors"
    assert cli(*job, "table:default.known").rows() == cli(*job, authors).rows()
    assert cli(*job, "table:nowhere").refused("nowhere")
    assert cli("ingest", "table:known", "--master", "local[2]", "--text-column", "x").refused(
        "Writer"
    )
    spark.sql("DROP TABLE known")


def test_a_large_job_stays_in_the_process_while_memory_lasts(
    cli, spark_session, monkeypatch, authors
):
    monkeypatch.setattr("lngspark.cli.commands.Session", lambda *_: spark_session)
    monkeypatch.setattr("lngspark.pipelines.run._ALWAYS_IN_PROCESS", 0)
    assert cli("ingest", authors).run["route"] == "in-process"
    monkeypatch.setattr("lngspark.pipelines.run.usable_memory", lambda: 2**31)
    assert cli("ingest", authors).run["route"] == "spark local[2]"
