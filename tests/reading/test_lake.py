"""Tables as Spark and the data lake write them."""

import os
import random
import shutil
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.samples import prose, write

ROWS = [
    {"doc_id": f"d{n}", "author": ("O'Brien", "b c")[n % 2], "text": prose("a", str(n))}
    for n in range(12)
]


def documents(run):
    return {row["doc_id"]: (row["author"], row["text"]) for row in run.rows("documents")}


def as_documents(rows):
    return {row["doc_id"]: (row["author"], row["text"]) for row in rows}


@pytest.mark.parametrize("settings", [{}, {"delta.columnMapping.mode": "name"}])
def test_a_delta_table_has_only_its_current_rows(cli, tmp_path, settings):
    table = tmp_path / "my table"
    old = pa.Table.from_pylist([row | {"text": "Superseded, as was all of this."} for row in ROWS])
    write_deltalake(table, old, partition_by=["author"], configuration=settings)
    write_deltalake(table, pa.Table.from_pylist(ROWS), mode="overwrite")
    DeltaTable(table).delete("doc_id in ('d2', 'd11')")
    run = cli("ingest", table)
    assert (documents(run), run.skipped) == (as_documents(ROWS[:2] + ROWS[3:11]), {})


DELTA_SPARK = """
import sys
from pyspark.sql import SparkSession
source, table = sys.argv[1], f"delta.`{sys.argv[2]}`"
sql = SparkSession.builder.getOrCreate().sql
sql(f'''CREATE TABLE {table} USING DELTA PARTITIONED BY (writer) TBLPROPERTIES (
    delta.enableDeletionVectors = true, delta.columnMapping.mode = 'name',
    delta.checkpointInterval = 2)
    AS SELECT doc_id, author AS writer, text AS body, 'Dropped.' AS text FROM parquet.`{source}`''')
sql(f"ALTER TABLE {table} DROP COLUMN text")
sql(f"ALTER TABLE {table} RENAME COLUMN body TO text")
sql(f"DELETE FROM {table} WHERE doc_id IN ('d2', 'd11')")
"""


def test_deletion_vectors_and_renamed_columns_as_spark_writes_them(cli, lake, tmp_path):
    pq.write_table(pa.Table.from_pylist(ROWS), tmp_path / "rows.parquet")
    settings = {
        "sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "databricks.delta.snapshotPartitions": 1,
        "sql.shuffle.partitions": 1,
        "driver.extraClassPath": lake / "delta/*",
        "driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "ui.enabled": "false",
    }
    options = [
        word for key, value in settings.items() for word in ("--conf", f"spark.{key}={value}")
    ]
    job = write(tmp_path / "job.py", DELTA_SPARK), tmp_path / "rows.parquet", tmp_path / "t"
    done = subprocess.run(
        ["spark-submit", "--master", "local[1]", *options, *job],
        cwd=tmp_path,
        env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert list(tmp_path.glob("t/**/deletion_vector_*.bin")), done.stdout[-3000:]
    run = cli("ingest", tmp_path / "t", "--author-column", "writer")
    assert (documents(run), run.skipped) == (as_documents(ROWS[:2] + ROWS[3:11]), {})


def test_a_part_of_a_delta_table_is_read_only_through_its_log(cli, tmp_path):
    table = tmp_path / "t"
    write_deltalake(table, pa.Table.from_pylist(ROWS), partition_by=["author"])
    DeltaTable(table).delete("doc_id = 'd1'")
    assert documents(cli("ingest", table / "author=b*")) == as_documents(ROWS[3::2])
    assert cli("ingest", next(table.glob("author=b*"))).refused("Delta Lake", "pattern")
    archive = shutil.make_archive(tmp_path / "packed", "zip", table)
    assert cli("ingest", archive).refused("Delta Lake")
    write(next(table.glob("_delta_log/*0.json")), "{")
    assert cli("ingest", table).refused("Delta Lake", "can't be read")


@pytest.mark.parametrize(
    ("kind", "log"),
    [
        ("Iceberg", "metadata/00001-5f2c.metadata.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Spark streaming", "_spark_metadata/0"),
    ],
)
def test_another_table_format_is_refused_by_name(cli, tmp_path, kind, log):
    write(tmp_path / "lake/t" / log, "{}")
    write(tmp_path / "lake/t/data/rows.csv", "text\nA row that may have been deleted.")
    write(tmp_path / "lake/loose/a.txt", prose("a"))
    for name in ("lake", "lake/t", "lake/t/data"):
        assert cli("ingest", tmp_path / name).refused(kind)
    assert len(documents(cli("ingest", tmp_path / "lake/l*"))) == 1


def test_uncommitted_files_are_skipped(cli, tmp_path):
    write(tmp_path / "t/part-00000.json", '{"text": "This one was committed."}')
    write(tmp_path / "t/_temporary/0/part-00001.json", '{"text": "This one was not."}')
    run = cli("ingest", tmp_path / "t")
    assert (len(documents(run)), list(run.skipped)) == (1, ["_temporary/"])


@pytest.mark.parametrize("kind", ["csv", "json", "orc"])
def test_what_spark_writes_by_default(cli, spark, tmp_path, kind):
    chance = random.Random(0)
    marks = ['"', "\\", ",", "\n", " ", "é", "'", ";"]
    texts = (
        "x" + "".join(chance.choices(marks, k=n % 7)) + chance.choice('y"\\') for n in range(400)
    )
    rows = [{"doc_id": str(n), "author": "ab"[n % 2], "text": text} for n, text in enumerate(texts)]
    writer = spark.createDataFrame(rows).write.partitionBy("author").option("header", True)
    writer.format(kind).save(str(tmp_path / "t"))
    run = cli("ingest", tmp_path / "t")
    assert (documents(run), run.skipped) == (as_documents(rows), {})


def test_a_name_with_wildcards_is_a_pattern_unless_a_file_has_it(cli, tmp_path):
    for name in ("2024/a.txt", "2024/b.md", "2025/c.txt", "202[4]/d.txt"):
        write(tmp_path / "in" / name, prose(name))
    assert list(documents(cli("ingest", tmp_path / "in/202?/*.txt"))) == [
        "2024/a.txt",
        "2025/c.txt",
    ]
    assert list(documents(cli("ingest", tmp_path / "in/202[4]"))) == ["d.txt"]
    assert cli("ingest", tmp_path / "in/19*").refused("matches")
