"""What every batch command does around its job: inputs, engine, accounts, and a whole output."""

import json
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import msgspec
import pyarrow as pa

from lngspark.errors import InputError
from lngspark.execution.engine import Engine, Progress, Shards, silent
from lngspark.execution.local import LocalEngine
from lngspark.execution.scratch import clear_abandoned, scratch
from lngspark.pipelines.job import Audited, Input, Tables
from lngspark.pipelines.writing import OutputTables
from lngspark.reading.places import Place, files_below, in_catalogue, local_path
from lngspark.reading.records import SKIPPED
from lngspark.reading.rows import Columns
from lngspark.reading.source import Source
from lngspark.reading.sources import RUN_FILE, TableRows, Tree, list_tree, printable, split_pattern
from lngspark.reading.statistics import InputStatistics
from lngspark.report.overview import Overview
from lngspark.settings import IN_PROCESS, Settings
from lngspark.storage.staging import staged, write_whole
from lngspark.version import __version__
lazy from lngspark.execution.memory import usable_memory
lazy from lngspark.report.folder import write_report

_ALWAYS_IN_PROCESS = 128 * 2**20
"""Of the inputs' text. Up to here, Spark would need more memory, not less."""
_LEAST_MEMORY = 2 * 2**30
_MEMORY_A_BYTE, _MEMORY_A_QUESTIONED_BYTE = 30, 6
"""Known texts become profiles and shingles, which questioned ones only pass by."""


class Cluster(Protocol):
    @property
    def engine(self) -> Engine: ...

    def place(self, uri: str) -> Place: ...

    def list_tree(self, root: Place, pattern: str | None = None) -> Tree: ...

    def table(self, location: str) -> Tree: ...

    def read(
        self, tree: Tree, columns: Columns, encoding: str | None
    ) -> tuple[list[TableRows], list[Source]]: ...

    def write(
        self, tables: Shards[pa.Table], schema: pa.Schema, folder: Place, rows_a_file: int
    ) -> None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Call:
    """How a command was called. The caller supplies Spark, so nothing here imports it."""

    settings: Settings
    output: str | None
    overwrite: bool = False
    start_spark: Callable[[], Cluster] | None = None
    submitted: bool = False
    progress: Progress = silent


@dataclass
class Run:
    """A command's `Job`."""

    command: str
    call: Call
    locations: Sequence[str]
    questioned: str | None
    """The one of the `locations`, if any, whose texts are only screened."""
    stack: ExitStack
    folder: Place = field(init=False)
    """Where the output is built."""
    tables: OutputTables = field(init=False)
    record: dict[str, Any] = field(default_factory=dict)
    """Goes into `run.json`."""
    inputs: dict[str, InputStatistics] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=dict)
    overview: Overview | None = None
    """Of the results, if they get a report without being asked for one."""
    kept: list[str] = field(default_factory=list)
    """The files of the earlier output that stay a part of this one."""
    _trees: dict[str, Tree] = field(default_factory=dict)

    @property
    def settings(self) -> Settings:
        return self.call.settings

    def place(self, location: str) -> Place:
        if in_catalogue(location):
            raise InputError(f"Only texts can be in the catalogue. Give a path or URI: {location}")
        return local_path(location) or self._cluster.place(location)

    def tree(self, location: str) -> Tree:
        if location not in self._trees:
            self._trees[location] = (
                self._cluster.table(location)
                if in_catalogue(location)
                else self.list_tree(*split_pattern(self.place(location)))
            )
        return self._trees[location]

    def list_tree(self, root: Place, pattern: str | None = None) -> Tree:
        if isinstance(root, Path):
            return list_tree(root, pattern)
        return self._cluster.list_tree(root, pattern)

    def input(self, name: str, location: str) -> Input[Any]:
        return Input(name, location, self.tree(location))

    @cached_property
    def engine(self) -> Engine:
        # Listing first finds a mistyped path before Spark has taken seconds to start.
        sizes = {location: self.tree(location).size for location in self.locations}
        master = self.settings.master
        wanted = self.call.submitted or master not in (None, IN_PROCESS)
        needed = not all(map(local_path, [*self.locations, self.call.output or "."]))
        large = master is None and self.call.start_spark is not None and not self._fits(sizes)
        if not (wanted or needed or large):
            return LocalEngine(self.call.progress)
        for location in self.locations:
            self.tree(location).reader = self._cluster.read
        return self._cluster.engine

    def _fits(self, sizes: Mapping[str, int]) -> bool:
        """One machine is quicker without Spark, for as long as its memory lasts."""
        need = _MEMORY_A_BYTE * sum(sizes[location] for location in self.locations)
        need -= (_MEMORY_A_BYTE - _MEMORY_A_QUESTIONED_BYTE) * sizes.get(self.questioned or "", 0)
        return sum(sizes.values()) <= _ALWAYS_IN_PROCESS or _LEAST_MEMORY + need <= usable_memory()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Time a stage, less the stages inside it."""
        start, before = time.perf_counter(), sum(self.seconds.values())
        yield
        inner = sum(self.seconds.values()) - before
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start - inner

    def write(self, batches: Shards[Tables], schemas: Mapping[str, pa.Schema], stage: str) -> None:
        """Into the folders that `schemas` names."""
        self.write_audited(batches.map(lambda tables: (tables, InputStatistics())), schemas, stage)

    def write_audited(
        self, batches: Shards[Audited], schemas: Mapping[str, pa.Schema], stage: str
    ) -> InputStatistics:
        """Like `write`, and adds up the statistics that come with the batches."""
        spark = None if isinstance(self.engine, LocalEngine) else self._cluster.write
        with self.stage(stage.lower()):
            return self.tables.write(batches, schemas, stage, spark)

    def audit(self, batches: Shards[Audited], schemas: Mapping[str, pa.Schema]) -> InputStatistics:
        return self.write_audited(batches, schemas, "Reading")

    def account(self, given: Input[Any], statistics: InputStatistics) -> None:
        self.inputs[given.name] = statistics
        entry = {"path": printable(given.location), **statistics.record()}
        self.record.setdefault("inputs", {})[given.name] = entry

    def note(self, message: str, recorded: bool = False) -> None:
        self.notes.append(f"{message} run.json lists them." if recorded else message)

    def stop_engine(self) -> None:
        """Spark takes a second to stop, which passes while the driver writes the rest."""
        stopping = threading.Thread(target=self.stack.pop_all().close)
        stopping.start()
        self.stack.callback(stopping.join)

    def finish(self) -> dict[str, Any]:
        for name in self.tables.schemas:
            self.tables.sealed(name)
        total = InputStatistics.total(self.inputs.values())
        counts = {"used": total.used, "skipped": total.skipped} | self.record.pop("counts", {})
        return {
            "program": "lngspark",
            "version": __version__,
            "command": self.command,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "route": self.engine.name,
            "settings": msgspec.to_builtins(self.settings),
            "counts": counts,
            "encodings": dict(sorted(total.encodings.items())),
            **self.record,
            "notes": self.notes,
            "seconds": {name: round(seconds, 3) for name, seconds in self.seconds.items()},
            "files": sorted([*files_below(self.folder), *self.kept]),
        }

    @cached_property
    def _cluster(self) -> Cluster:
        if self.call.start_spark is None or self.settings.master == IN_PROCESS:
            raise InputError("Only Spark can reach a URI or table. Give a path, or a Spark master.")
        with self.stage("starting spark"):
            cluster = self.call.start_spark()
        self.stack.callback(cluster.close)
        return cluster


@contextmanager
def looking(command: str, call: Call, inputs: Sequence[str]) -> Iterator[Run]:
    """For a command that has no output of its own. Spark starts only if a URI needs it."""
    with ExitStack() as stack:
        yield Run(command, call, inputs, None, stack)


@contextmanager
def running(
    command: str,
    call: Call,
    inputs: Sequence[str | None],
    also_read: Sequence[str | None] = (),
    questioned: str | None = None,
) -> Iterator[Run]:
    """`inputs` decide where the job runs. Neither they nor `also_read` can be overwritten."""
    locations = [location for location in inputs if location is not None]
    clear_abandoned()
    with ExitStack() as stack:
        run = Run(command, call, locations, questioned, stack.enter_context(ExitStack()))
        if call.output is None:
            run.folder = stack.enter_context(scratch())
        else:
            places = [
                run.place(own) for own in [*locations, *also_read] if own and not in_catalogue(own)
            ]
            run.folder = stack.enter_context(staged(run.place(call.output), call.overwrite, places))
        stack.callback(run.stack.close)  # No task may still be writing when the folder is cleared.
        run.tables = OutputTables(run.folder)
        run.tables.declare({"skipped": SKIPPED})
        yield run
        run.record = run.finish()
        if call.output and run.overview:
            write_report(run.folder, run.record, run.overview)
        run.stack.close()
        write_whole(run.folder / RUN_FILE, json.dumps(run.record, indent=2).encode() + b"\n")
