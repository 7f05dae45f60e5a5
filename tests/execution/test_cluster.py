"""Real clusters on loopback: executors without the package, a lost executor, and Spark Connect."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pyspark
import pytest

from tests.conftest import ROOT
from tests.execution.servers import LOOPBACK, free_port, wait_for
from tests.execution.test_routes import submit
from tests.pipelines.test_screening import asked, known


@pytest.fixture
def cluster(tmp_path):
    """A standalone master's URL, and its two workers."""
    home, port = Path(pyspark.__file__).parent, free_port()
    url, log = f"spark://{LOOPBACK}:{port}", tmp_path / "cluster.log"
    environment = os.environ | {"SPARK_LOCAL_IP": LOOPBACK, "SPARK_HOME": str(home)}
    worker = ["worker.Worker", url, "--cores", "1", "--memory", "1g", "--work-dir"]
    roles = [["master.Master", "--port", str(port)], *([*worker, tmp_path / name] for name in "ab")]
    with log.open("w") as output:
        processes = [
            psutil.Popen(
                [
                    home / "bin/spark-class",
                    f"org.apache.spark.deploy.{role}",
                    "--host",
                    LOOPBACK,
                    "--webui-port",
                    "0",
                    *rest,
                ],
                env=environment,
                stdout=output,
                stderr=output,
            )
            for role, *rest in roles
        ]
    try:
        wait_for(lambda: log.read_text().count("Successfully registered with master") == 2)
        yield url, processes[1:]
    finally:
        for process in [child for p in processes for child in (p, *p.children(recursive=True))]:
            with suppress(psutil.Error):
                process.kill()


def test_a_shipped_environment_s3_speculation_and_a_killed_executor(cli, cluster, s3, tmp_path):
    url, workers = cluster
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    bare = tmp_path / "bare/bin/python"
    assert subprocess.run([bare, "-I", "-c", "import numpy"], capture_output=True).returncode
    subprocess.run(["sh", ROOT / "jobs/pack-environment.sh", tmp_path / "packages.tar"], check=True)
    texts, authors = asked(tmp_path, range(300)), known(tmp_path, 100)
    texts.write_text(texts.read_text() + "a bad row, to be skipped\n")
    index, killed = cli("index", authors).folder, []
    job = "screen", s3.put(texts), "--authors", s3.put(index), "--partitions", 6

    def kill_an_executor_once_it_holds_data():
        wait_for(lambda: any("/skipped/part-" in name for name in s3.names("out")), 240)
        # By now the executors hold the texts, and nothing has been scored.
        scored = any("/results/" in name for name in s3.names("out"))
        for child in workers[0].children(recursive=True):
            with suppress(psutil.Error):
                if any("ExecutorBackend" in part for part in child.cmdline()):
                    child.kill()
                    killed.append(not scored)

    killer = threading.Thread(target=kill_an_executor_once_it_holds_data, daemon=True)
    killer.start()
    options = [
        *("--archives", f"{tmp_path}/packages.tar#packages"),
        *("--conf", "spark.executorEnv.PYTHONPATH=packages"),
        *("--conf", f"spark.pyspark.python={bare}"),
        *("--conf", f"spark.pyspark.driver.python={sys.executable}"),
        *("--conf", "spark.shuffle.io.maxRetries=0"),
        *("--conf", "spark.speculation=true", "--conf", "spark.speculation.multiplier=1"),
        *("--conf", "spark.speculation.quantile=0.3"),
        *s3.options,
    ]
    found = submit(url, *job, output=s3.uri("out"), options=options)
    assert found.code == 0, found.err[-3000:]
    found.folder, expected = s3.get("out"), cli("screen", texts, "--authors", index)
    assert (found.rows(), found.skipped) == (expected.rows(), expected.skipped)
    assert killed and all(killed)


@pytest.mark.parametrize("kind", ["master", "remote"])
def test_a_callers_own_session_classic_and_connect(tmp_path, kind):
    program = f"""
from pyspark.sql import SparkSession
from tests.execution import test_dataframes as checks
builder = SparkSession.builder.{kind}("local[2]").config("spark.ui.enabled", "false")
builder = builder.config("spark.connect.grpc.binding.address", "{LOOPBACK}")
builder = builder.config("spark.checkpoint.dir", "{tmp_path}/checkpoints")
session = builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
assert ("connect" in type(session).__module__) == {kind == "remote"}
checks.check_against_the_commands(session, {str(tmp_path)!r})
if {kind == "remote"}:
    checks.check_a_list_larger_than_a_plan(session, {str(tmp_path)!r})
"""
    environment = os.environ | {"SPARK_LOCAL_IP": LOOPBACK}
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=ROOT,
        env=environment,
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    # Only Connect needs checkpoints. These outlive an executor.
    assert any((tmp_path / "checkpoints").rglob("part-*")) == (kind == "remote")
