"""Past a limit, a document is refused under a cap on memory and processor time."""

import gzip
import resource
import subprocess
import sys

import pyarrow.parquet as pq

from tests.reading.test_formats import zipped
from tests.samples import prose, write


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2 * 2**30, 2 * 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def test_each_limit(tmp_path):
    folder, zeros = tmp_path / "in", bytes(200 * 10**6)
    nest = zipped({"deep.txt": prose(0)})
    for _ in range(3):
        nest = zipped({"n.zip": nest})
    files = {
        "bomb.zip": zipped({"a.txt": zeros}),
        "bomb.docx": zipped({"word/document.xml": zeros}),
        "bomb.xlsx": zipped({"xl/sharedStrings.xml": zeros}),
        "bomb.csv.gz": gzip.compress(zeros) * 50,
        "nest.zip": nest,
        "deep.html": "<div>" * 10**6,
        "long.txt": "word " * 13_000_000,
    }
    for name, content in files.items():
        write(folder / name, content)
    with (folder / "huge.txt").open("wb") as file:
        file.truncate(10**10)
    write(folder / "fifty megabytes.txt", prose(1, words=10_000) * 900)
    command = [
        sys.executable,
        "-m",
        "lngspark",
        "ingest",
        folder,
        "--master",
        "none",
        "-o",
        tmp_path / "out",
    ]
    subprocess.run(command, check=True, preexec_fn=cap, capture_output=True)
    skipped = pq.read_table(tmp_path / "out/skipped").to_pylist()
    assert {row["doc_id"].split("/")[0] for row in skipped if "limit" in row["reason"]} == {
        *files,
        "huge.txt",
    }
    assert pq.read_table(tmp_path / "out/documents", columns=["doc_id"])[0].to_pylist() == [
        "fifty megabytes.txt"
    ]
