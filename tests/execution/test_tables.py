"""A table that Spark splits among its tasks has the rows that it has in the process."""

import csv
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from tests import samples

BLOCK = 6000


@pytest.fixture
def both(cli, spark, monkeypatch):
    """The documents and what was skipped, once they are seen to be equal on both routes."""
    monkeypatch.setattr("lngspark.execution.spark.tables.LEAST_BYTES_TO_SPLIT", 0)
    spark.conf.set("spark.sql.files.maxPartitionBytes", BLOCK)

    def read(path, split=True):
        expected = cli("ingest", path)
        with monkeypatch.context() as patch:
            if split:  # No task may be given the whole file.
                patch.setattr("lngspark.reading.documents.pack", None)
            found = cli("ingest", path, "--master", "local[2]")
        assert found.rows("documents") == expected.rows("documents")
        assert found.skipped == expected.skipped
        return found.rows("documents"), found.skipped

    yield read
    spark.conf.unset("spark.sql.files.maxPartitionBytes")


def texts(count=80):
    """With lines that look like rows, so that a block can't tell where it starts."""
    chance = random.Random(0)
    pieces = ["\n", "\r\n", '\n"', '","', "\nb,text\n", "\n\n", " café ", " \\", '\\"']
    return [
        "".join(
            samples.prose(n, k, 12) + chance.choice(pieces) for k in range(chance.randint(1, 8))
        )
        + "."
        for n in range(count)
    ]


def delimited(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def test_csv_as_people_save_it(both, tmp_path):
    rows = [("a", text) for text in texts()]
    faults = 'a,a 5" nail and its hammer\n,\nauthor,text\na,"broken" quoting\na,one,two\n'
    plain = (
        f'An "export\n\nauthor,text\n{delimited(rows[:40])}{faults}{delimited(rows[40:])}a,"cut\n'
    )
    samples.write(tmp_path / "in/plain.csv", "\ufeff" + plain)
    old = delimited([("author", "text"), *rows], delimiter=";")
    samples.write(tmp_path / "in/old.csv", old.encode("cp1252"))
    documents, skipped = both(tmp_path / "in")
    assert len(plain) > 4 * BLOCK
    assert len(documents) >= 81
    assert "broken quoting in lines" in skipped["row plain.csv:42"]
    assert "unexpected end" in skipped["row plain.csv:84"]


def test_the_parts_that_spark_writes(both, spark, tmp_path):
    frame = spark.createDataFrame([*enumerate(texts())], "doc_id int, text string").coalesce(1)
    frame.write.csv(str(tmp_path / "csv"), header=True)
    documents, skipped = both(tmp_path / "csv")
    found = {int(row["doc_id"]): row["text"] for row in documents}
    assert (found, skipped) == (dict(enumerate(t.replace("\r", "") for t in texts())), {})


def test_json_lines_and_orc_keep_their_row_numbers(both, tmp_path):
    lines = [json.dumps({"text": text}).encode() for text in texts()]
    lines[50:50] = [b"", b"[", b'{"text": "\xff"}'[:-2], b"{}"]
    samples.write(tmp_path / "in/a.jsonl", b"\r\n".join(lines))
    table = pa.table({"text": [f"{text} ORC" for text in texts(300)]})
    orc.write_table(table, tmp_path / "in/b.orc", stripe_size=BLOCK, batch_size=20)
    assert orc.ORCFile(tmp_path / "in/b.orc").nstripes > 3
    documents, skipped = both(tmp_path / "in")
    assert {"a.jsonl:83", "b.orc:300"} <= {row["doc_id"] for row in documents}
    assert set(skipped) == {f"row a.jsonl:{number}" for number in (51, 52, 53)}


def test_files_that_can_not_be_split(both, tmp_path):
    rows = [("author", "text"), *(("a", text) for text in texts(30))]
    samples.write(tmp_path / "in/wide.csv", delimited(rows).encode("utf-16"))
    long = [rows[0], ("b", "A line.\n" * BLOCK), ("b", "The last row.")]
    samples.write(tmp_path / "in/long.csv", delimited(long))
    samples.write(tmp_path / "in/other.csv", "author,body\na,b\n")
    documents, skipped = both(tmp_path / "in", split=False)
    assert len(documents) == 32
    assert "no column is named 'text'" in skipped["other.csv"]


def test_a_damaged_page_is_named(cli, tmp_path):
    path, table = tmp_path / "a.parquet", pa.table({"text": texts()})
    pq.write_table(table, path, compression="none", use_dictionary=False, write_page_checksum=True)
    path.write_bytes(path.read_bytes().replace(texts()[40][:30].encode(), b"x" * 30))
    assert cli("ingest", path, "--master", "local[2]").refused("a.parquet", "damaged")
