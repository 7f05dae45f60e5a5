import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, settings

from lngspark.cli import main
from tests import samples

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
LAKE = ROOT / ".lake"
# Child processes, Spark's workers among them, must run this environment's programs.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@dataclass
class Outcome:
    code: int
    out: str
    err: str
    folder: Path | None

    def rows(self, name="results"):
        assert self.code == 0, self.err
        rows = pq.read_table(self.folder / name).to_pylist()
        return sorted(rows, key=lambda row: [(v is None, v) for v in list(row.values())[:2]])

    @property
    def skipped(self):
        return {row["doc_id"]: row["reason"] for row in self.rows("skipped")}

    @property
    def firsts(self):
        return {row["doc_id"]: row for row in self.rows() if row["rank"] == 1}

    @property
    def run(self):
        assert self.code == 0, self.err
        return json.loads((self.folder / "run.json").read_text())

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    def refused(self, *words):
        assert self.code == 2, self.err
        assert "Traceback" not in self.err
        for word in words:
            assert str(word) in self.err
        return True


@pytest.fixture(scope="session")
def spark_session():
    """One real local Spark, started as the command line starts it."""
    from lngspark.execution.engine import silent
    from lngspark.execution.spark.session import Session

    with pytest.MonkeyPatch.context() as patch:
        if LAKE.exists():
            patch.setenv("PYSPARK_SUBMIT_ARGS", f"--driver-class-path {LAKE}/jars/* pyspark-shell")
        session = Session("local[2]", submitted=False, verbose=False, progress=silent)
    stop, session.close = session.close, lambda: None
    yield session
    stop()


@pytest.fixture(scope="session")
def spark(spark_session):
    from pyspark.sql import SparkSession

    return SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()


@pytest.fixture
def cli(capsys, tmp_path, request, monkeypatch):
    """Runs a command. Those that write get a fresh `-o`, unless the test gives one."""
    count = 0

    def run(*arguments):
        nonlocal count
        arguments = [str(argument) for argument in arguments]
        if "local[2]" in arguments:
            session = request.getfixturevalue("spark_session")
            monkeypatch.setattr("lngspark.cli.commands.Session", lambda *_: session)
        if "-o" not in arguments and arguments[0] not in ("evaluate", "report"):
            count += 1
            arguments += ["-o", str(tmp_path / f"out{count}")]
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        folder = Path(arguments[arguments.index("-o") + 1]) if "-o" in arguments else None
        return Outcome(stop.value.code, *capsys.readouterr(), folder)

    return run


@pytest.fixture(params=["none", "local[2]"])
def routed(cli, request):
    """`cli`, in the process and on Spark."""
    return lambda *arguments: cli(*arguments, "--master", request.param)


@pytest.fixture
def authors(tmp_path):
    return samples.write_authors(tmp_path / "authors")


@pytest.fixture
def questioned(tmp_path):
    return samples.write_questioned(tmp_path / "questioned")


@pytest.fixture
def problems(tmp_path):
    return samples.write_problems(tmp_path / "problems")


@pytest.fixture(scope="session")
def lake():
    if not (LAKE / ".whole").exists():
        pytest.skip("needs SeaweedFS, and the jars of S3 and Delta Lake: run `make lake`")
    return LAKE


@pytest.fixture(scope="session")
def corpora():
    folder = os.environ.get("LNGSPARK_CORPORA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the public corpora: set LNGSPARK_CORPORA (see docs/development.md)")
    return Path(folder)
