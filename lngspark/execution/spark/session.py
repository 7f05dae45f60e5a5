"""The Spark that the command line starts, or that `spark-submit` hands it."""

import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cached_property

import pyarrow as pa
from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from lngspark.errors import InputError
from lngspark.execution.engine import Progress, Shards
from lngspark.execution.scratch import clear_abandoned, scratch
from lngspark.execution.spark.catalogue import CatalogueTable
from lngspark.execution.spark.classic import ClassicEngine
from lngspark.execution.spark.frames import to_frame
from lngspark.execution.spark.hadoop import HadoopPath
from lngspark.execution.spark.remote import list_remote_tree
from lngspark.execution.spark.tables import read_tables
from lngspark.reading.places import Place, hadoop_name
from lngspark.reading.records import SKIPPED, table_of
from lngspark.reading.rows import Columns
from lngspark.reading.source import Source
from lngspark.reading.sources import TableRows, Tree
lazy from lngspark.text.tokens import tokenise

_LOOPBACK = "127.0.0.1"
_ON_THIS_MACHINE = re.compile(r"local|spark://(localhost|127\.[\d.]+):")
_DEFAULTS = {
    "spark.app.name": "lngspark",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # lngspark bounds what it collects: a sample, or a piece of the profiles.
    "spark.driver.maxResultSize": "0",
}
_WITHOUT_A_NETWORK = {
    "spark.driver.host": _LOOPBACK,
    "spark.driver.bindAddress": _LOOPBACK,
    "spark.broadcast.compress": "false",
    "spark.rdd.compress": "false",
    "spark.shuffle.compress": "false",
}
_WHEN_WE_START_THE_JVM = {
    "spark.driver.memory": "2g",
    # The JVM only moves bytes here, so its optimising compiler would cost more than it saves.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


class Session:
    def __init__(self, master: str | None, submitted: bool, verbose: bool, progress: Progress):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        if not (submitted or shutil.which("java") or os.environ.get("JAVA_HOME")):
            raise InputError(
                "Spark needs Java 25, and there is none on the PATH or in JAVA_HOME. "
                "Install it, or run in this process with --master none."
            )
        self._scratch = ExitStack()
        if not verbose:
            logging.disable()  # Py4J logs a traceback for each call that Ctrl-C interrupts.
        # A JVM that loses its caller while it starts never exits. Signals don't reach this thread.
        quietly = nullcontext() if verbose or submitted else _standard_error_aside()
        try:
            with quietly, ThreadPoolExecutor(1) as beside:
                starting = beside.submit(self._start, master, submitted, verbose)
                tokenise([""])  # Numba sets itself up on the first call, while Java starts.
                self._context = starting.result()
        except BaseException as error:
            self._scratch.close()
            if re.search("Could not parse Master URL|Master must either be", _said(error)):
                raise InputError(f"{master!r} is not a Spark master URL, like local[*].") from None
            raise
        self.engine = ClassicEngine(self._context, progress)

    def place(self, uri: str) -> Place:
        try:
            return HadoopPath.of(uri, self._jvm, self.hadoop_configuration)
        except OSError as error:
            raise InputError(f"Spark can't reach {uri}: {error.strerror}") from None

    def list_tree(self, root: Place, pattern: str | None = None) -> Tree:
        return list_remote_tree(root, pattern, self.place, lambda: self._sql)

    def table(self, location: str) -> Tree:
        return CatalogueTable(location, self._sql)

    def read(
        self, tree: Tree, columns: Columns, encoding: str | None
    ) -> tuple[list[TableRows], list[Source]]:
        # Spark's SQL engine takes seconds to start, on one core. The workers start meanwhile.
        with ThreadPoolExecutor(1) as beside:
            beside.submit(lambda: self._workers)
            return read_tables(tree, columns, encoding, self.engine, lambda: self._sql)

    def write(
        self, tables: Shards[pa.Table], schema: pa.Schema, folder: Place, rows_a_file: int
    ) -> None:
        """By Spark's writer and commit protocol, which keep one attempt of each task."""
        writer = to_frame(tables, schema, self._sql).write.mode("append")
        with self.engine.watched("Writing"):
            writer.option("maxRecordsPerFile", rows_a_file).parquet(hadoop_name(folder))

    def close(self) -> None:
        """The JVM stays until this process ends, and so do its file systems."""
        with self._scratch:
            self._context.stop()

    @cached_property
    def _sql(self) -> SparkSession:
        return SparkSession.builder.getOrCreate()

    @cached_property
    def _workers(self) -> None:
        tasks = self.engine.spread([""] * self.engine.slots)
        tasks.map(lambda text: len(tokenise([text]).starts) + len(table_of([], SKIPPED))).collect(
            "Starting"
        )

    def _start(self, master: str | None, submitted: bool, verbose: bool) -> SparkContext:
        conf = SparkConf(loadDefaults=False)
        gateway = launch_gateway() if submitted else None  # type: ignore[no-untyped-call]
        given = gateway.jvm.java.lang.System.getProperty if gateway else lambda _: None
        master = master or given("spark.master") or "local[*]"
        defaults = _DEFAULTS | ({} if verbose else {"spark.log.level": "OFF"})
        if _ON_THIS_MACHINE.match(master):
            os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
            defaults |= _WITHOUT_A_NETWORK | ({} if submitted else _WHEN_WE_START_THE_JVM)
        conf.setMaster(master).setAll([own for own in defaults.items() if given(own[0]) is None])
        gateway = gateway or launch_gateway(conf)  # type: ignore[no-untyped-call]
        if master.startswith("local"):  # A cluster's manager clears its executors' folders.
            roots = gateway.jvm.java.lang.System.getProperty("spark.local.dir", "").split(",")
            for root in roots:
                clear_abandoned(root)
            folders = [self._scratch.enter_context(scratch(root)) for root in roots]
            conf.set("spark.local.dir", ",".join(map(str, folders)))
        context = SparkContext(conf=conf, gateway=gateway, batchSize=1)
        self._jvm = gateway.jvm
        scala_context = gateway.jvm.org.apache.spark.SparkContext.getOrCreate()
        self.hadoop_configuration = scala_context.hadoopConfiguration()
        return context


def _said(error: BaseException) -> str:
    return "\n".join([str(error), *getattr(error, "__notes__", [])])


@contextmanager
def _standard_error_aside() -> Iterator[None]:
    """The JVM keeps the stream that it starts with, so its chatter never reaches the terminal."""
    sys.stderr.flush()
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            yield
        except Exception as error:
            log.seek(0)
            error.add_note(log.read(4000).decode(errors="replace"))
            raise
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
