"""Tables of known passages. A row has its text, or the counts that stand for it."""

import zlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.kernels.counts import Counts, Tally, offsets_of, pool_rows, stack_tallies, take_rows
from lngspark.kernels.jit import Array
from lngspark.methods.screener import Chunks, Screener
from lngspark.reading.records import rows_of, table_of, usable
from lngspark.storage.cells import CELLS, as_cells, from_cells
from lngspark.text.passages import chunks, passages, size_of
from lngspark.text.problems import unknown_writer

PASSAGES = pa.schema(
    [
        ("author", pa.string()),
        ("source", pa.string()),
        ("digest", pa.binary()),
        ("passage", pa.int32()),
        ("chars", pa.int64()),
        ("language", pa.string()),
        ("lot", pa.int64()),
    ]
)
"""`digest` is the whole text's. `chars` is by `size_of`. `lot` is a hash of the passage, by which
samples are drawn."""
SHINGLES = pa.field("shingles", CELLS)
IN_ORDER = [(name, "ascending") for name in ("author", "source", "digest", "passage")]
"""An order that depends on neither the input's rows nor its partitions."""

_RUN_CHARS = 400_000
"""Counted at a time: enough to hide the cost of calls, and little enough that memory is reused."""
_COST_OF_A_ROW = 100


def cut_passages(documents: pa.Table, chars: int | None) -> pa.Table:
    """A text with no source is its own source, and a source with no author has its own writer."""
    rows = []
    names = "author", "source", "digest", "language", "text"
    for author, source, digest, language, text in rows_of(usable(documents, *names), *names):
        writer, own_source = _origin(author, source, digest)
        for number, passage in enumerate(passages(text, chars)):
            lot = int.from_bytes(digest[:3]) | zlib.crc32(digest, number) << 24
            size = size_of(passage)
            rows.append((writer, own_source, digest, number, size, language, lot, passage))
    return table_of(rows, PASSAGES.append(pa.field("text", pa.large_string())))


def writer_names(documents: pa.Table) -> pa.Array:
    """The names under which `cut_passages` files these documents."""
    rows = rows_of(documents, "author", "source", "digest")
    return pa.array([row[2] and _origin(*row)[0] for row in rows], pa.string())


def _origin(author: str | None, source: str | None, digest: bytes) -> tuple[str, str]:
    source = source or digest[:8].hex()
    return author or unknown_writer(source), source


def runs(sizes: Array, most: int = _RUN_CHARS) -> Iterator[tuple[int, int]]:
    """Ranges of consecutive items, each holding about `most`."""
    ends = np.cumsum(np.asarray(sizes) + _COST_OF_A_ROW)
    start = 0
    while start < len(ends):
        before = ends[start - 1] if start else 0
        stop = max(start + 1, int(np.searchsorted(ends, before + most, "right")))
        yield start, stop
        start = stop


def tallies(table: pa.Table, screener: Screener) -> Iterator[Tally]:
    """The counts of all rows, a few at a time."""
    for start, stop in runs(table["chars"].to_numpy()):
        yield tally_of(table.slice(start, stop - start), screener)


def text_chunks(texts: pa.Table, screener: Screener) -> Iterator[Chunks]:
    """The counts of a table's texts, a few at a time."""
    for start, stop in runs(texts["chars"].to_numpy()):
        own = texts["text"][start:stop].to_pylist()
        cut = [passages(text, screener.chunk_chars, screener.most_chars) for text in own]
        tally = screener.count([passage for text in cut for passage in text])
        yield Chunks(tally, offsets_of([len(text) for text in cut]))


def author_chunks(table: pa.Table, screener: Screener) -> Iterator[Chunks]:
    """The counts of the authors in a table of passages in `IN_ORDER`, a few authors at a time."""
    bounds, sizes = bounds_of(table["author"]), table["chars"].to_numpy()
    starts, items = bounds, np.arange(len(bounds))
    if screener.chunk_chars:
        starts, items = chunks(sizes, bounds, screener.chunk_chars)
    for first, last in runs(np.add.reduceat(sizes, bounds[:-1])):
        tally = pooled_tally(table, starts[items[first] : items[last] + 1], screener)
        yield Chunks(tally, items[first : last + 1] - items[first])


def pooled_tally(table: pa.Table, starts: Array, screener: Screener) -> Tally:
    """Row g adds up the table's rows from `starts[g]` to before `starts[g + 1]`."""
    rows, groups = table[starts[0] : starts[-1]], starts - starts[0]
    if len(rows) < len(groups):
        return tally_of(rows, screener)
    if "text" in rows.column_names and not rows["text"].null_count:
        return screener.count_together(rows["text"].to_pylist(), groups)
    return pool_rows(tally_of(rows, screener), groups)


def bounds_of(values: pa.ChunkedArray) -> Array:
    """Where each run of equal values starts, and where the last one ends."""
    if not len(values):
        return np.zeros(1, np.int64)
    return np.append(0, pc.run_end_encode(values.combine_chunks()).run_ends.to_numpy())


def tally_of(table: pa.Table, screener: Screener) -> Tally:
    if "text" not in table.column_names:
        return _stored_tally(table, screener)
    if not table["text"].null_count:
        return screener.count(table["text"].to_pylist())
    stored = pc.is_null(table["text"]).to_numpy()
    fresh = screener.count(table["text"].drop_null().to_pylist())
    both = stack_tallies([fresh, _stored_tally(table.filter(stored), screener)])
    return take_rows(both, np.argsort(np.argsort(stored, kind="stable")))


def with_counts(table: pa.Table, tally: Tally) -> pa.Table:
    """The rows with these counts in place of their texts."""
    table = table.select(PASSAGES.names)
    for view, (offsets, keys, counts) in enumerate(tally):
        table = table.append_column(f"keys_{view}", as_cells(offsets * keys.shape[1], keys))
        table = table.append_column(f"counts_{view}", as_cells(offsets, counts))
    return table


def counted_schema(screener: Screener) -> pa.Schema:
    return with_counts(PASSAGES.empty_table(), screener.count([])).schema


def concat(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables([PASSAGES.empty_table(), *tables], promote_options="default")


def _stored_tally(table: pa.Table, screener: Screener) -> Tally:
    tally = []
    for view, template in enumerate(screener.count([""])):
        keys = from_cells(table[f"keys_{view}"], template.keys.dtype)[1]
        offsets, counts = from_cells(table[f"counts_{view}"], template.counts.dtype)
        tally.append(Counts(offsets, keys.reshape(-1, template.keys.shape[1]), counts))
    return tuple(tally)
