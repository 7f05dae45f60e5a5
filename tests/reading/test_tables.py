import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import samples
from tests.samples import prose, write, write_jsonl

HEADER = [" Doc_ID", "AUTHOR ", "Text"]
ROWS = [
    ["1", "007", 'He said, "no; never",\nand left the café – for good.'],
    ["02", "NA", prose("long", words=40_000)],
    ["3", "=SUM(A1)", "Tabs\tand, commas; all | here."],
]


def delimited(separator, title=False, encoding="utf-8"):
    text = io.StringIO()
    above = [["Export of text, by author"], []] if title else []
    csv.writer(text, delimiter=separator).writerows(
        [*above, HEADER, ROWS[0], [], ["", "", ""], *ROWS[1:]]
    )
    return text.getvalue().encode(encoding)


def workbook():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [["A title"], [], HEADER, *ROWS]:
        book.active.append([cell[:30_000] for cell in row])
    book.active["A4"], book.active["B4"], book.active["B4"].number_format = 1, 7, "000"
    book.active["B6"].data_type = "s"
    book.save(data)
    return data.getvalue()


def parquet():
    data = io.BytesIO()
    pq.write_table(pa.table(list(zip(*ROWS, strict=True)), HEADER), data, row_group_size=1)
    return data.getvalue()


JSONL = "\r\n\r\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS).encode()
TABLES = {
    "a.csv": delimited(","),
    "b.CSV": delimited(";", title=True, encoding="cp1252"),
    "a.tsv": delimited("\t", encoding="utf-16"),
    "a.csv.gz": gzip.compress(delimited(",", title=True, encoding="utf-8-sig")),
    "a.jsonl": JSONL,
    "a.jsonl.gz": gzip.compress(JSONL),
    "a.xlsx": workbook(),
    "a.parquet": parquet(),
}


@pytest.mark.parametrize("name", TABLES)
def test_every_table_gives_the_same_rows(routed, tmp_path, name):
    run = routed("ingest", write(tmp_path / name, TABLES[name]))
    found = [[row["doc_id"], row["author"], row["text"]] for row in run.rows("documents")]
    cut = 30_000 if name == "a.xlsx" else None
    assert (found, run.skipped) == (sorted([cell[:cut] for cell in row] for row in ROWS), {})


def test_other_column_names(cli, tmp_path):
    path = write(tmp_path / "a.csv", "key;who;body\nk;w;Some words, and more.\n")
    assert cli("ingest", path).refused("--text-column", "key, who, body")
    options = "--text-column", "BODY", "--author-column", "who", "--id-column"
    assert list(cli("ingest", path, *options, "key").rows("documents")[0].values())[:2] == [
        "k",
        "w",
    ]
    assert cli("ingest", path, *options, "kye").refused("kye")
    assert cli("ingest", write(path, "text,Text\na,b\n")).refused("more than one column")


def test_bad_rows_repeats_and_conflicts(routed, tmp_path):
    lines = [
        "doc_id,text",
        "a,One text",
        "a,One text",
        "b,This",
        "b,That",
        "c,",
        "d,Too,many",
        'e,"Open',
        "f,Lost",
    ]
    run = routed("ingest", write(tmp_path / "a.csv", "\n".join(lines)))
    assert [row["doc_id"] for row in run.rows("documents")] == ["a"]
    reasons = [(row["doc_id"], row["reason"]) for row in run.rows("skipped")]
    causes = ["repeats", "different texts", "different texts", "empty", "3 cells", "lines 8 to 9"]
    assert all(cause in reason for cause, (_, reason) in zip(causes, reasons, strict=True))


def test_a_table_partitioned_by_spark(cli, spark, tmp_path):
    frame = spark.createDataFrame(
        [("a/b", prose(1)), ("007", prose(2))], "author string, text string"
    )
    frame.write.partitionBy("author").parquet(str(tmp_path / "lake"))
    run = cli("ingest", tmp_path / "lake")
    assert ({row["author"] for row in run.rows("documents")}, run.skipped) == ({"a/b", "007"}, {})


def test_a_formula_stays_text_in_the_spreadsheet(cli, tmp_path):
    known = write_jsonl(
        tmp_path / "a.jsonl", [{"author": a, "text": prose(a)} for a in ("=SUM(A1)", "Zoë")]
    )
    run = cli("screen", write(tmp_path / "@x.txt", prose("=SUM(A1)", 1)), "--authors", known)
    rows = list(csv.reader((run.folder / "results.csv").read_text("utf-8-sig").splitlines()))
    assert [row[:3] for row in rows[1:]] == [["'@x.txt", "1", "'=SUM(A1)"], ["'@x.txt", "2", "Zoë"]]
    assert run.rows()[0]["author"] == "=SUM(A1)"


@st.composite
def damaged(draw, data):
    data = bytearray(data)
    pieces = st.sampled_from(
        [b"", b'"', b"\n", b"\0", b"\xff", b",", b"{", b"[" * 2000, b"\\ud800"]
    )
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        data[start : start + draw(st.sampled_from([0, 1, 9, 10**6]))] = draw(
            pieces | st.binary(max_size=4)
        )
    return bytes(data)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.xlsx", "a.parquet", "a.csv.gz"])
@given(data=st.data())
def test_a_damaged_table_gives_a_result_or_a_clear_error(cli, tmp_path, name, data):
    sound = TABLES[name].replace(ROWS[1][2].encode(), b"short")
    run = cli("ingest", write(tmp_path / name, data.draw(damaged(sound))))
    assert run.code == 0 or run.refused(name)


@given(data=st.data())
def test_damaged_pan_files_give_a_result_or_a_clear_error(cli, tmp_path, data):
    pairs = [{"id": str(i), "pair": [prose(i, 0, 30), prose(i, 1, 30)]} for i in range(2)]
    files = {
        write_jsonl(tmp_path / "pairs.jsonl", pairs): ("verify", tmp_path / "pairs.jsonl"),
        write(tmp_path / "answers.txt", "0 Y 0.9\n1 0.2\n"): None,
        write_jsonl(
            tmp_path / "truth.jsonl", [{"id": str(i), "same": not i} for i in range(2)]
        ): None,
        samples.write_problems(tmp_path / "p", 2, words=30) / "p000/unknown.txt": (
            "verify",
            tmp_path / "p",
        ),
    }
    path = data.draw(st.sampled_from(list(files)))
    path.write_bytes(data.draw(damaged(path.read_bytes())))
    run = cli(
        *files[path] or ("evaluate", tmp_path / "answers.txt", "--truth", tmp_path / "truth.jsonl")
    )
    assert run.code == 0 or run.refused("Error")
