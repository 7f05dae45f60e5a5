"""Tables of known passages. A row has its text, or the counts that stand for it."""

import zlib
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.kernels.counts import Counts, Tally, offsets_of, stack_tallies, take_rows
from lngspark.kernels.jit import Array
from lngspark.methods.screener import Screener
from lngspark.reading.records import rows_of, table_of, usable
from lngspark.text.passages import passages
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
"""`digest` is the whole text's. `lot` is a hash of the passage, by which samples are drawn."""

# Counting this much at a time stays in cache, and reuses memory instead of asking for more.
_RUN_CHARS = 120_000
_COST_OF_A_ROW = 100


def cut_passages(documents: pa.Table, chars: int | None) -> pa.Table:
    """A text with no source is its own source, and a source with no author has its own writer."""
    rows = []
    columns = rows_of(usable(documents), "author", "source", "digest", "language", "text")
    for author, source, digest, language, text in columns:
        own_source = source or digest[:8].hex()
        writer = author or unknown_writer(own_source)
        for number, passage in enumerate(passages(text, chars)):
            lot = int.from_bytes(digest[:3]) | zlib.crc32(digest, number) << 24
            rows.append((writer, own_source, digest, number, len(passage), language, lot, passage))
    return table_of(rows, PASSAGES.append(pa.field("text", pa.large_string())))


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
        key_lists = pa.LargeListArray.from_arrays(offsets * keys.shape[1], keys.ravel())
        table = table.append_column(f"keys_{view}", key_lists)
        table = table.append_column(
            f"counts_{view}", pa.LargeListArray.from_arrays(offsets, counts)
        )
    return table


def concat(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables([PASSAGES.empty_table(), *tables], promote_options="default")


def _stored_tally(table: pa.Table, screener: Screener) -> Tally:
    tally = []
    for view, template in enumerate(screener.count([""])):
        keys, counts = table[f"keys_{view}"], table[f"counts_{view}"]
        tally.append(
            Counts(
                offsets_of(pc.list_value_length(counts).to_numpy()),
                np.array(pc.list_flatten(keys)).reshape(-1, template.keys.shape[1]),
                np.array(pc.list_flatten(counts)),
            )
        )
    return tuple(tally)
