"""Rows as the input of a pipeline, for the scripts that fit coefficients to its stages."""

import warnings
from contextlib import contextmanager

from lngspark.execution.local import LocalEngine
from lngspark.pipelines.job import Input, LibraryJob
from lngspark.reading.records import Record
from lngspark.settings import Settings


@contextmanager
def quiet_job():
    """Real corpora have repeats, of which a job would warn."""
    with warnings.catch_warnings(action="ignore"):
        yield LibraryJob(Settings(), LocalEngine())


def as_input(job, name, rows):
    """A row's id is its number."""
    records = [Record(str(n), r["text"], r["author"], r.get("source")) for n, r in enumerate(rows)]
    return Input(name, name, job.engine.spread([records[::2], records[1::2]]))
