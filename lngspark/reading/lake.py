"""Tables with a log. Their folders keep deleted and superseded rows, so only the log says which
files and rows count. Delta Lake's is read, and any other is refused by name."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
lazy from deltalake import DeltaTable
lazy from deltalake.exceptions import DeltaError

from lngspark.errors import InputError
from lngspark.reading.places import Place
from lngspark.reading.source import Logged, Source

DELTA = "Delta Lake"
_LOGS = {
    DELTA: r"_delta_log/",
    "Iceberg": r"metadata/[^/]*\.metadata\.json(?:\.gz)?$",
    "Hudi": r"\.hoodie/",
    "Paimon": r"snapshot/snapshot-\d+$",
    "Lance": r"_versions/\d+\.manifest$",
    "Hive ACID": r"(?:delete_)?delta_\d{7}_\d{7}[^/]*/",
    "Spark streaming": r"_spark_metadata/",
}
_ANY_LOG = re.compile(f"(?:^|/)(?:{'|'.join(f'({own})' for own in _LOGS.values())})")
_OF_THE_LOG = re.compile(r"_delta_log/|(.*/)?deletion_vector_[^/]*\.bin$")
_ADVICE = "Name it in Spark's catalogue, as table:NAME, or write it out as Parquet."


def logged_tables(names: Iterable[str]) -> dict[str, str]:
    """Each table's format, by its folder. A Delta table may also keep logs of other formats."""
    tables: dict[str, str] = {}
    for found in filter(None, map(_ANY_LOG.search, names)):
        assert found.lastindex
        folder = found.string[: found.start(found.lastindex)]
        if tables.get(folder) != DELTA:
            tables[folder] = list(_LOGS)[found.lastindex - 1]
    return tables


def live_files(
    root: str, files: list[Source], wanted: list[Source], read: Callable[[Source], bytes]
) -> list[Source]:
    """The `wanted` ones among all the `files`, with only the current ones of each table."""
    for folder, kind in logged_tables(file.name for file in files).items():
        inside = {file.name for file in wanted if file.name.startswith(folder)}
        location = f"{root}/{folder}".rstrip("/")
        if inside and kind != DELTA:
            raise InputError(f"{location} is a table of {kind}, whose log is not read. {_ADVICE}")
        if inside:
            own = {f.name.removeprefix(folder): f for f in files if f.name.startswith(folder)}
            wanted = [file for file in wanted if file.name not in inside]
            live = _delta_files(location, folder, own, read)
            wanted += [file for file in live if file.name in inside]
    return wanted


def refuse_part_of_a_table(folder: Place) -> None:
    """A partition's folder, or Iceberg's `data`, has its log above it."""
    table = folder
    while "=" in table.name or table.name == "data":
        table = table.parent
        logs = (table / name for name in ("_delta_log", ".hoodie", "_spark_metadata", "metadata"))
        names = (f"{log.name}/{own.name}" for log in logs if log.is_dir() for own in log.iterdir())
        if kind := logged_tables(names).get(""):
            advice = f"Give {table}, or a pattern below it." if kind == DELTA else _ADVICE
            raise InputError(f"{folder} is part of a table of {kind}, and has old rows. {advice}")


def _delta_files(
    location: str, folder: str, files: dict[str, Source], read: Callable[[Source], bytes]
) -> Iterator[Source]:
    """The log is read from a copy, so that it needs no credentials but Spark's."""
    with TemporaryDirectory(prefix="lngspark-") as copy:
        for name in filter(_OF_THE_LOG.match, files):
            Path(copy, name).parent.mkdir(parents=True, exist_ok=True)
            Path(copy, name).write_bytes(read(files[name]))
        try:
            table = DeltaTable(copy)
            actions = pa.table(table.get_add_actions()).to_pylist()
            deleted = dict(_deleted_rows(table, Path(copy).name))
        except (DeltaError, OSError) as error:
            cause = str(error).replace(copy, location)
            raise InputError(f"The {DELTA} table {location} can't be read: {cause}") from None
    names = {
        str(field.metadata.get("delta.columnMapping.physicalName", field.name)): field.name
        for field in table.schema().fields
    }
    for action in actions:
        if (name := unquote(action["path"])) not in files:
            raise InputError(f"The {DELTA} table {location} lists a file outside it: {name}.")
        constants = {names.get(k, k): v for k, v in (action.get("partition") or {}).items()}
        yield replace(files[name], logged=Logged(folder, names, constants, deleted.get(name, b"")))


def _deleted_rows(table: DeltaTable, folder: str) -> Iterator[tuple[str, bytes]]:
    for batch in pa.RecordBatchReader.from_stream(table.deletion_vectors()):
        for uri, kept in zip(batch["filepath"], batch["selection_vector"], strict=True):
            bits = np.packbits(~kept.values.to_numpy(zero_copy_only=False), bitorder="little")
            yield unquote(uri.as_py()).partition(f"/{folder}/")[2], bits.tobytes()
