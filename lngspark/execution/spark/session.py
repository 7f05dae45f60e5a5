"""The Spark that the command line starts, or that `spark-submit` hands it."""

import os
import re
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

from pyspark import SparkConf, SparkContext
from pyspark.serializers import CPickleSerializer

from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Progress
from lngspark.execution.spark.classic import ClassicEngine
from lngspark.execution.spark.mapped import MappedSerializer
from lngspark.execution.spark.remote import list_remote_tree
from lngspark.reading.sources import Tree
lazy from lngspark.text.tokens import tokenise

_LOOPBACK = "127.0.0.1"
_ON_THIS_MACHINE = re.compile(r"local|spark://(localhost|127\.[\d.]+):")
_DEFAULTS = {
    "spark.app.name": "lngspark",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # lngspark bounds what it collects: a sample, or one block of profiles.
    "spark.driver.maxResultSize": "0",
}
_WITHOUT_A_NETWORK = {
    "spark.driver.host": _LOOPBACK,
    "spark.driver.bindAddress": _LOOPBACK,
    "spark.broadcast.compress": "false",
    "spark.rdd.compress": "false",
    "spark.shuffle.compress": "false",
}
# A cluster's executors may get the package only after their daemon has started.
_WITHOUT_EXECUTORS = {"spark.python.daemon.module": "lngspark.execution.spark.daemon"}
_WHEN_WE_START_THE_JVM = {
    "spark.driver.memory": "2g",
    # The JVM only moves bytes here, so its optimising compiler would cost more than it saves.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
}


class Session:
    def __init__(self, master: str | None, submitted: bool, verbose: bool, progress: Progress):
        threading.Thread(target=_load_kernels).start()
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        if submitted:
            SparkContext._ensure_initialized()  # Until then, SparkConf can't see the JVM's values.
        elif not (shutil.which("java") or os.environ.get("JAVA_HOME")):
            raise InputError(
                "Spark needs Java 25, and there is none on the PATH or in JAVA_HOME. "
                "Install it, or run in this process with --master none."
            )
        conf = SparkConf()
        master = master or conf.get("spark.master") or "local[*]"
        defaults = _DEFAULTS | ({} if verbose else {"spark.log.level": "OFF"})
        if _ON_THIS_MACHINE.match(master):
            os.environ.setdefault("SPARK_LOCAL_IP", _LOOPBACK)
            defaults |= _WITHOUT_A_NETWORK | ({} if submitted else _WHEN_WE_START_THE_JVM)
        self._stack, mapped = ExitStack(), None
        if re.fullmatch(r"local(\[.*)?", master) and not conf.get("spark.submit.pyFiles"):
            defaults |= _WITHOUT_EXECUTORS
            disk = os.environ.get("SPARK_LOCAL_DIRS") or conf.get("spark.local.dir") or ""
            scratch = tempfile.TemporaryDirectory(
                prefix="lngspark-", dir=disk.split(",")[0] or None
            )
            mapped = MappedSerializer(self._stack.enter_context(scratch))
        for key, value in defaults.items():
            conf.setIfMissing(key, value)
        try:
            with nullcontext() if verbose or submitted else _standard_error_aside():
                self._context = SparkContext(
                    conf=conf.setMaster(master),
                    batchSize=1,
                    serializer=mapped or CPickleSerializer(),
                )
        except Exception as error:
            if re.search("Could not parse Master URL|Master must either be", _said(error)):
                raise InputError(f"{master!r} is not a Spark master URL, like local[*].") from None
            raise
        self.engine: Engine = ClassicEngine(self._context, progress, mapped)
        self._stack.callback(self._context.stop)

    def list_tree(self, uri: str) -> Tree:
        return list_remote_tree(uri, self._context)

    def close(self) -> None:
        self._stack.close()


def _load_kernels() -> None:
    """Numba sets itself up on a process's first call, which can be made while waiting for Java."""
    tokenise([""])


def _said(error: Exception) -> str:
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
