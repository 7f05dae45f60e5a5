"""The rows of a table, as cells under the column names asked for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq
lazy from pyarrow.orc import ORCFile

from lngspark.errors import Unreadable
from lngspark.reading.source import Logged

HEADER_WITHIN = 50
_BATCH_ROWS = 512


class Row(NamedTuple):
    number: int
    """From 1, not counting the header or empty rows."""
    cells: dict[str, Any]
    reason: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    name: str | None = None
    """Stands in for an id, where rows have no numbers."""


class Columns(NamedTuple):
    """The names to look for. The first is required."""

    names: Sequence[str]
    option: str | None = None
    """How the user can give the first another name, for the message if it is missing."""

    def locate(self, header: Sequence[object]) -> dict[str, int]:
        found = [_plain(cell) for cell in header]
        for name in self.names:
            if found.count(_plain(name)) > 1:
                raise Unreadable(f"more than one column is named {name!r}; {_listing(header)}")
        if _plain(self.names[0]) not in found:
            hint = f" ({self.option} names another)" if self.option else ""
            raise Unreadable(f"no column is named {self.names[0]!r}{hint}; {_listing(header)}")
        return {name: found.index(_plain(name)) for name in self.names if _plain(name) in found}

    def header_among(self, rows: Sequence[Sequence[object]]) -> int:
        """The row with most of our names, so a title that mentions one isn't taken for it."""

        def fit(number: int) -> tuple[bool, int, int]:
            found = {_plain(cell) for cell in rows[number]}
            matches = sum(_plain(name) in found for name in self.names)
            return _plain(self.names[0]) in found, matches, -number if matches else len(found) > 1

        return max(range(len(rows)), key=fit)


def open_parquet(stream: IO[bytes]) -> pq.ParquetFile:
    """Without reading ahead, whose threads can still hold the stream when Python exits."""
    return pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False)


class StoredColumns(NamedTuple):
    """Where a file of typed columns has the wanted ones."""

    read: list[str]
    """The file's names for those to read."""
    places: dict[str, int]
    """Each wanted name's among them."""
    constants: dict[str, object]
    logged: Logged | None

    @classmethod
    def of(cls, header: list[str], columns: Columns, logged: Logged | None = None) -> Self:
        names, constants = (logged.names, logged.constants) if logged else ({}, {})
        header = [n for n in header if not logged or (n in names and names[n] not in constants)]
        found = columns.locate([*(names.get(name, name) for name in header), *constants])
        in_file = {name: header[place] for name, place in found.items() if place < len(header)}
        read, values = sorted(set(in_file.values())), [*header, *constants.values()]
        places = {name: read.index(own) for name, own in in_file.items()}
        return cls(read, places, {k: values[found[k]] for k in found.keys() - in_file}, logged)

    def rows(self, numbered: Iterable[tuple[int, Sequence[Any]]]) -> Iterator[Row]:
        """From each row's place in the file, from 0, and the cells that were read."""
        for index, cells in numbered:
            if not (self.logged and self.logged.has_deleted(index)):
                found = {name: cells[place] for name, place in self.places.items()}
                yield Row(index + 1, found | self.constants)

    def of_batches(self, batches: Iterable[pa.RecordBatch], first: int = 0) -> Iterator[Row]:
        columns = ([python_values(batch[name]) for name in self.read] for batch in batches)
        return self.rows(
            enumerate((row for own in columns for row in zip(*own, strict=True)), first)
        )


def parquet_rows(
    stream: IO[bytes], columns: Columns, groups: range | None, logged: Logged | None
) -> Iterator[Row]:
    file = open_parquet(stream)
    stored = StoredColumns.of(file.schema_arrow.names, columns, logged)
    first = sum(file.metadata.row_group(g).num_rows for g in range(groups.start if groups else 0))
    return stored.of_batches(file.iter_batches(_BATCH_ROWS, groups, stored.read), first)


def orc_rows(stream: IO[bytes], columns: Columns) -> Iterator[Row]:
    file = ORCFile(stream)
    stored = StoredColumns.of(file.schema.names, columns)
    stripes = (file.read_stripe(number, stored.read) for number in range(file.nstripes))
    return stored.of_batches(
        own[start : start + _BATCH_ROWS]
        for own in stripes
        for start in range(0, len(own), _BATCH_ROWS)
    )


def python_values(column: pa.Array) -> list[Any]:
    """Strings come as bytes: Spark passes invalid UTF-8 along, which would fail the whole batch."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        column = column.cast(pa.large_binary())
    values: list[Any] = column.to_pylist()
    return values


def grid_rows(
    rows: Iterator[Sequence[Any] | Unreadable], columns: Columns, ragged: bool = False
) -> Iterator[Row]:
    """From a header and the rows below it. A spreadsheet's may be `ragged` and still sound."""
    header = next(rows)
    if isinstance(header, Unreadable):
        raise header
    places = columns.locate(header)
    width = max(place for place, cell in enumerate(header) if _plain(cell)) + 1
    names = [_plain(cell) for cell in header[:width]]
    number = 0
    for cells in rows:
        if not isinstance(cells, Unreadable) and all(_blank(cell) for cell in cells):
            continue
        if not isinstance(cells, Unreadable) and _repeats(cells, names):
            continue
        number += 1
        if isinstance(cells, Unreadable):
            yield Row(number, {}, str(cells))
        elif ragged:
            yield Row(
                number, {name: (*cells, *[""] * width)[place] for name, place in places.items()}
            )
        elif not all(map(_blank, cells[len(header) :])):
            yield Row(number, {}, f"has {len(cells)} cells under {width} columns: quote its text")
        elif len(cells) <= max(places.values()):
            yield Row(number, {}, f"has only {len(cells)} cells under {width} columns")
        else:
            yield Row(number, {name: cells[place] for name, place in places.items()})


def _repeats(cells: Sequence[object], names: list[str]) -> bool:
    """Exports that were joined end to end carry the header again."""
    return len(cells) >= len(names) and all(
        len(str(cell)) < 200 and _plain(cell) == name
        for cell, name in zip(cells, names, strict=False)
    )


def _blank(cell: object) -> bool:
    return cell is None or cell == "" or (isinstance(cell, str) and cell.isspace())


def _plain(name: object) -> str:
    bare = str(name).strip().strip('\ufeff\u200b"').strip().casefold()
    return re.sub(r"[\s_-]+", "_", bare)


def _listing(header: Sequence[object]) -> str:
    """A file with no header starts with a text, and texts stay out of messages."""
    names = [str(cell).strip() for cell in header if not _blank(cell)]
    shown = [name if len(name) <= 30 else "(a long cell)" for name in names[:20]]
    return "columns found: " + (", ".join(shown) or "none")
