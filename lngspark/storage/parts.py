"""Parquet folders: writing them without Spark, and reading them on the driver."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from lngspark.errors import InputError
from lngspark.reading.places import Place, named_in
from lngspark.reading.rows import open_parquet

_ROW_GROUP_BYTES = 16 * 2**20


class PartWriter:
    """One partition's file, if it has any rows."""

    def __init__(self, folder: Path, name: str) -> None:
        self._path = folder / f"part-{name}.parquet"
        self._waiting: list[pa.Table] = []
        self._waiting_bytes = 0
        self._writer: pq.ParquetWriter | None = None

    def __enter__(self) -> Self:
        return self

    def write(self, table: pa.Table) -> None:
        if len(table):
            self._waiting.append(table)
            self._waiting_bytes += table.nbytes
            if self._waiting_bytes >= _ROW_GROUP_BYTES:
                self._flush()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if error is None:
            self._flush()
        if self._writer is not None:
            self._writer.close()

    def _flush(self) -> None:
        if self._waiting:
            table = pa.concat_tables(self._waiting)
            self._writer = self._writer or pq.ParquetWriter(
                self._path, table.schema, write_page_checksum=True
            )
            self._writer.write_table(table)
            self._waiting, self._waiting_bytes = [], 0


def parts_in(folder: Place) -> list[Place]:
    return named_in(folder, "part-*.parquet")


def seal(folder: Place, schema: pa.Schema, name: str) -> None:
    """Give a folder that got no rows a file with its columns. Hadoop's hidden checksums go, as the
    pages have their own."""
    for entry in list(folder.iterdir()):
        if entry.name.endswith(".crc"):
            entry.unlink()
    if not parts_in(folder):
        pq.write_table(schema.empty_table(), empty := pa.BufferOutputStream())
        (folder / f"part-{name}.parquet").write_bytes(empty.getvalue().to_pybytes())


def count_rows(folder: Place) -> int:
    return sum(file.metadata.num_rows for file in _files(folder))


def read_batches(folder: Place, columns: list[str] | None = None) -> Iterator[pa.Table]:
    """The rows of a Parquet folder, a bounded number at a time."""
    try:
        for file in _files(folder):
            yield file.schema_arrow.empty_table().select(columns or file.schema_arrow.names)
            for batch in file.iter_batches(columns=columns, use_threads=False):
                yield pa.Table.from_batches([batch])
    except pa.ArrowException, OSError:
        raise InputError(f"{folder} is missing or damaged.") from None


def _files(folder: Place) -> Iterator[pq.ParquetFile]:
    if not (parts := parts_in(folder)):
        raise FileNotFoundError
    for part in parts:
        with part.open("rb") as stream:
            yield open_parquet(stream)


def read_rows(folder: Place) -> pa.Table:
    return pa.concat_tables(read_batches(folder))


def in_order(results: pa.Table, names: list[str]) -> pa.Table:
    """By these columns: the highest score first, and the lowest of any other."""
    return results.sort_by(
        [(name, "descending" if name == "score" else "ascending") for name in names]
    )


def best_first(results: pa.Table) -> pa.Table:
    return in_order(
        results, [name for name in ("q_value", "score") if name in results.column_names]
    )
