import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.execution.servers import wait_for
from tests.samples import write

# Runs a command, and kills it at the nth step that changes the disk's picture of the output.
KILLER = """
import os, signal, sys
steps, target = int(sys.argv.pop(1)), sys.argv[-1]
def watch(event, arguments):
    global steps
    if event in ("os.rename", "os.rmdir") and "lngspark-work" in str(arguments):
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
    assert cli(*arguments).code == 0
    unfinished = 0
    for step in range(1, 40):
        done = subprocess.run(
            [sys.executable, "-c", KILLER, str(step), *arguments], capture_output=True
        )
        if done.returncode != -signal.SIGKILL:
            break
        unfinished += not (out / "run.json").exists()
        # Even a run that is refused puts right what a killed one left.
        assert cli("ingest", authors, "-o", out).refused("--overwrite")
        files = json.loads((out / "run.json").read_text())["files"]
        assert set(map(str, contents(out))) - {"run.json", "report.html"} == set(files)
        assert not list(out.glob(".*"))
    assert (done.returncode, unfinished > 0) == (0, True)


def test_an_output_folder_is_never_renamed_or_left_so_it_can_be_a_mount_point(
    cli, tmp_path, authors
):
    out = tmp_path / "volume"
    (out / "lost+found").mkdir(parents=True)
    before = out.stat().st_ino, tmp_path.stat().st_mtime_ns
    for command in ("ingest", "index"):
        assert cli(command, authors, "-o", out, "--overwrite").run["command"] == command
    assert (out.stat().st_ino, tmp_path.stat().st_mtime_ns) == before
    assert {path.name for path in out.iterdir()} == {
        "left_out",
        "lost+found",
        "passages",
        "run.json",
        "skipped",
    }


def test_a_failed_run_leaves_no_folder(cli, tmp_path):
    assert cli("ingest", write(tmp_path / "a.txt", ""), "-o", tmp_path / "out").refused("empty")
    assert not (tmp_path / "out").exists()


def test_rows_that_a_writer_loses_fail_the_run(cli, spark_session, monkeypatch, authors, tmp_path):
    def lossy(tables, *rest, write=spark_session.write):
        write(tables.map(lambda table: table[1:]), *rest)

    monkeypatch.setattr(spark_session, "write", lossy)
    run = cli("ingest", authors, "--master", "local[2]")
    assert (run.code, "the tasks made" in run.err, run.folder.exists()) == (1, True, False)


def test_a_damaged_index_is_not_updated(cli, routed, authors, questioned):
    index = routed("index", authors).folder
    part = max((index / "passages").iterdir(), key=lambda path: path.stat().st_size)
    data = bytearray(part.read_bytes())
    data[len(data) // 2] ^= 1
    part.write_bytes(data)
    before = contents(index)
    write(authors / "newcomer/a.txt", (questioned / "author00.txt").read_text())
    assert cli("index", authors, "-o", index).refused("damaged")
    assert contents(index) == before


@pytest.mark.parametrize("busy", [False, True])
def test_ctrl_c_is_quiet_and_leaves_no_java(tmp_path, authors, busy):
    line = [sys.executable, "-m", "lngspark", "index", authors, "--master", "local[2]"]
    run = psutil.Popen(
        [*line, "-o", tmp_path / "out"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A runner may ignore it.
    )

    def reached():
        with suppress(psutil.Error):
            lines = [" ".join(child.cmdline()) for child in run.children(recursive=True)]
            return any(("pyspark.daemon" if busy else "SparkSubmit") in own for own in lines)

    wait_for(reached)
    children = run.children(recursive=True)
    run.send_signal(signal.SIGINT)
    assert "Traceback" not in run.communicate(timeout=120)[1]
    assert (run.returncode, (tmp_path / "out").exists()) == (1, False)

    def running(child):
        with suppress(psutil.Error):
            return child.status() != psutil.STATUS_ZOMBIE

    wait_for(lambda: not any(map(running, children)), 30)


def test_the_next_run_clears_the_texts_that_a_killed_spark_left(tmp_path, authors):
    (temporary := tmp_path / "tmp").mkdir()
    line = [sys.executable, "-m", "lngspark", "index", authors]
    environment = os.environ | {"TMPDIR": str(temporary)}
    start = (authors / "author00/0.txt").read_bytes()[:40]

    def readable():
        with suppress(OSError):
            return any(start in data for data in contents(temporary).values())

    def another_run():
        subprocess.run([*line, "-o", tmp_path / "other"], env=environment, check=True)

    run = psutil.Popen([*line, "--master", "local[2]", "-o", tmp_path / "out"], env=environment)
    try:
        wait_for(readable, 120)
        processes = [run, *run.children(recursive=True)]
        for process in processes:
            process.suspend()
        another_run()
        assert readable()
    finally:
        for process in [*run.children(recursive=True), run]:
            process.kill()
    run.wait()
    assert readable()
    another_run()
    assert not list(temporary.iterdir())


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
