import resource
import signal
import subprocess
import sys

import psutil
import pytest

from tests.samples import write

# Runs a command, and kills it at the nth step that changes the disk's picture of the output.
KILLER = """
import os, signal, sys
steps, target = int(sys.argv.pop(1)), sys.argv[-1]
def watch(event, arguments):
    global steps
    if event in ("os.rename", "os.link", "shutil.rmtree") and "lngspark-work" in str(arguments):
        steps -= 1
        if not steps:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
from lngspark.cli import main
main()
"""


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_an_earlier_result_is_replaced_only_when_asked(routed, authors, questioned):
    first = routed("screen", questioned, "--authors", authors)
    before, again = (
        contents(first.folder),
        ("screen", questioned, "--authors", authors, "--top", 1, "-o", first.folder),
    )
    assert routed(*again).refused("--overwrite")
    assert contents(first.folder) == before
    assert len(routed(*again, "--overwrite").rows()) == 4


def test_overwrite_deletes_nothing_of_the_users(cli, tmp_path, authors, questioned):
    screen = "screen", questioned, "--authors", authors, "--overwrite", "-o"
    notes = write(tmp_path / "mine/run.json", "{}")
    assert cli(*screen, notes.parent).refused("didn't write")
    assert cli(*screen, authors).refused("input")
    corpus = cli("ingest", questioned).folder
    (tmp_path / "alias").symlink_to(corpus)
    assert cli(
        "screen", tmp_path / "alias", "--authors", authors, "--overwrite", "-o", corpus
    ).refused("input")
    write(corpus / "skipped/notes.txt", "mine")
    assert cli(*screen, corpus).refused("notes.txt")


def test_an_output_inside_an_input_is_not_read_back(cli, authors, questioned):
    arguments = "screen", questioned, "--authors", authors, "--overwrite", "-o", questioned / "out"
    assert cli(*arguments).rows() == cli(*arguments).rows()


@pytest.mark.parametrize("command", ["screen", "index", "train"])
def test_a_kill_at_each_step(cli, tmp_path, authors, questioned, command):
    out = tmp_path / "out"
    inputs = [questioned, "--authors", authors] if command == "screen" else [authors]
    arguments = [
        command,
        *inputs,
        "--partitions",
        "1",
        *["--overwrite"] * (command != "index"),
        "-o",
        out,
    ]
    for step in range(1, 40):
        assert cli(*arguments).code == 0
        assert [path.name for path in tmp_path.glob(".*")] == []
        before = contents(out)
        done = subprocess.run(
            [sys.executable, "-c", KILLER, str(step), *arguments], capture_output=True
        )
        if done.returncode != -signal.SIGKILL:
            break
        aside = tmp_path / ".out.lngspark-work/old"
        assert contents(aside if aside.exists() else out) == before
        assert not out.exists() or (out / "run.json").exists()
    assert (done.returncode, step > 4) == (0, True)


def test_a_full_disk_leaves_the_earlier_output(cli, authors):
    out = cli("index", authors).folder
    before = contents(out)
    done = subprocess.run(
        [sys.executable, "-m", "lngspark", "index", authors, "--overwrite", "-o", out],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "Traceback" in done.stderr, "too large" in done.stderr) == (
        1,
        False,
        True,
    )
    assert contents(out) == before


def test_nothing_listens_beyond_loopback_and_no_text_is_logged(cli, authors, questioned):
    run = cli("screen", questioned, "--authors", authors, "--master", "local[2]")
    sockets = [s for p in psutil.Process().children(recursive=True) for s in p.net_connections()]
    listening = {s.laddr.ip.removeprefix("::ffff:") for s in sockets if s.status == "LISTEN"}
    assert listening == {"127.0.0.1"}
    start = (questioned / "author00.txt").read_text()[:25]
    assert start not in run.out + run.err + (run.folder / "run.json").read_text()
