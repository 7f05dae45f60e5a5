"""What a shell hands to a pipeline: its inputs, and a job to run in and report to."""

import inspect
import warnings
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

import pyarrow as pa

from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Shards
from lngspark.reading.places import Place, local_path
from lngspark.reading.sources import Tree
from lngspark.reading.statistics import InputStatistics
from lngspark.settings import Settings

Tables = dict[str, pa.Table]
"""A batch of rows for each folder of an output."""
Audited = tuple[Tables, InputStatistics]


@dataclass(frozen=True)
class Input[T]:
    """Files to read, or batches of the records or cases that a shell has made of its own input."""

    name: str
    """Its part in the job, such as "authors"."""
    location: str
    """What messages call it: a path, or the name of an argument."""
    content: Tree | Shards[Iterable[T]]
    returned: bool = False
    """Its unusable rows go back to the caller among the results, and need no other report."""


class Job(Protocol):
    """A command's `Run`, which keeps its account in a folder, or a `LibraryJob`."""

    record: dict[str, Any]
    """Facts about the job, for `run.json`."""

    @property
    def settings(self) -> Settings: ...

    @property
    def engine(self) -> Engine: ...

    def place(self, location: str) -> Place: ...

    def stage(self, name: str) -> AbstractContextManager[None]: ...

    def audit(self, batches: Shards[Audited], schemas: Mapping[str, pa.Schema]) -> InputStatistics:
        """Add up an input's statistics, and keep these tables if the job has a folder."""

    def account(self, given: Input[Any], statistics: InputStatistics) -> None:
        """Tell the user what became of an input."""

    def note(self, message: str, recorded: bool = False) -> None:
        """Tell the user something else. `recorded` says that `record` lists what it is about."""


@dataclass
class LibraryJob:
    """A call from Python. It has no output folder, so what a command would write there warns."""

    settings: Settings
    engine: Engine
    record: dict[str, Any] = field(default_factory=dict)

    def place(self, location: str) -> Place:
        if path := local_path(location):
            return path
        raise InputError(f"Only Spark can reach {location}. Give a path, or use lngspark.spark.")

    def stage(self, name: str) -> AbstractContextManager[None]:
        return nullcontext()

    def audit(self, batches: Shards[Audited], schemas: Mapping[str, pa.Schema]) -> InputStatistics:
        parts = batches.map_partitions(lambda _, part: [InputStatistics.total(s for _, s in part)])
        return parts.reduce(InputStatistics.total, "Reading")

    def account(self, given: Input[Any], statistics: InputStatistics) -> None:
        if statistics.skipped:
            reasons = "; ".join(statistics.reasons())
            self.note(f"Skipped {statistics.skipped:,} texts in {given.location}. {reasons}")

    def note(self, message: str, recorded: bool = False) -> None:
        # The warning points at the caller's line, however deep in the package it arises.
        frame, level = inspect.currentframe(), 1
        while frame and frame.f_globals.get("__name__", "").startswith("lngspark."):
            frame, level = frame.f_back, level + 1
        warnings.warn(message, stacklevel=level)
