"""Finding what documents share with the known texts, and leaving it out with retweets and links.

Known texts are met as rows of `author`, `digest` and `shingles`, which is all that an index has of
their wording. They are broadcast a block at a time, as profiles are.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.execution.blocks import Block, free, in_blocks, piece_bytes, to_the_driver
from lngspark.execution.engine import Engine, Shards
from lngspark.kernels.counts import offsets_of
from lngspark.kernels.jit import Array
from lngspark.methods.screener import Screener
from lngspark.pipelines.stages.passages import SHINGLES, runs, writer_names
from lngspark.reading.records import rows_of, usable, with_column, with_reasons
from lngspark.reasons import Reason
from lngspark.storage.cells import as_cells, from_cells, lengths_of
from lngspark.text.left_out import LeftOut, blanked, retweets_and_links, without
from lngspark.text.overlap import covered, shingles, stretches
from lngspark.text.shingle_index import NO_ONE, TEXT_BITS, ShingleIndex
from lngspark.text.tokens import tokenise

KNOWN = pa.schema([("author", pa.string()), ("digest", pa.binary()), SHINGLES])
_PASSAGE = pa.struct(
    [("start", pa.int64()), ("end", pa.int64()), ("words", pa.int64()), ("reason", pa.string())]
)
LEFT_OUT = pa.schema([("input", pa.string()), ("doc_id", pa.string()), *_PASSAGE])
COPY, RETWEET_OR_LINK = "copy", "retweet or link"
_BYTES_A_SHINGLE = 10
_STAGE = "Looking for copies"


class _Piece(NamedTuple):
    shingles: ShingleIndex
    names: pa.Array


class Marked(NamedTuple):
    """Documents, with what the blocks so far have of them."""

    table: pa.Table
    copied: Array
    """By shingle."""


def with_shingles(documents: pa.Table, screener: Screener) -> pa.Table:
    """And with `left_out`, which so far has the retweets and links, if the method cuts any."""
    parts, lengths, passages = [np.zeros(0, np.uint64)], [np.zeros(0, np.int64)], []
    for texts in _in_runs(documents):
        found = [retweets_and_links(text) if screener.cuts_copies else [] for text in texts]
        own = shingles(tokenise(list(map(blanked, texts, found, strict=True))))
        parts.append(own.symbols)
        lengths.append(np.diff(own.bounds))
        passages += [[(*passage, RETWEET_OR_LINK) for passage in own] for own in found]
    offsets, nobody = offsets_of(np.concatenate(lengths)), pa.nulls(len(documents), pa.string())
    added = {
        "shingles": as_cells(offsets, np.concatenate(parts)),
        "left_out": pa.array(passages, pa.list_(_PASSAGE)),
        "first_sharer": nobody,
        "last_sharer": nobody,
        "listed": np.zeros(len(documents), bool),
    }
    return pa.table(dict(zip(documents.column_names, documents.columns, strict=True)) | added)


def as_known(documents: pa.Table) -> pa.Table:
    table = usable(documents, "source", *KNOWN.names)
    return with_column(table, "author", writer_names(table)).select(KNOWN.names)


def without_each_others(marked: Marked, screener: Screener) -> pa.Table:
    """Known texts, less the passages that other authors have. `copied` has those shingles."""
    (table, copied), (offsets, own) = marked, _flat(marked.table)
    bounds = np.searchsorted(np.flatnonzero(copied), offsets)
    table = table.append_column("copied", as_cells(bounds, own[copied]))
    return _cut(table, copied, screener)


def without_known(marked: Marked, screener: Screener) -> pa.Table:
    """Questioned texts, less the passages that other, known texts have, if the method cuts any.

    `sketch` is the least of the shingles left. Two texts have the same one with the probability
    that is their resemblance (Broder, 1997).
    """
    (table, copied), (offsets, own) = marked, _flat(marked.table)
    left = offsets - np.searchsorted(np.flatnonzero(copied), offsets)
    sketches, some = short_digests(table), np.diff(left) > 0
    sketches[some] = np.minimum.reduceat(own[~copied], left[:-1][some])
    table = _cut(table, copied, screener) if screener.cuts_copies else table
    return table.drop_columns("shingles").append_column("sketch", pa.array(sketches))


def widely_copied(background: pa.Table) -> pa.Table:
    """What a background's writers share with each other, as known texts."""
    table = background.filter(pc.is_valid(background["first_sharer"]))
    names, nothing = pa.repeat("the background", len(table)), pa.nulls(len(table), pa.binary())
    return pa.table([names, nothing, table["copied"]], schema=KNOWN)


def passages_left_out(documents: pa.Table, name: str) -> pa.Table:
    """Rows of LEFT_OUT, for the input of this name."""
    own = documents["left_out"].combine_chunks()
    ids, passages = documents["doc_id"].take(pc.list_parent_indices(own)), pc.list_flatten(own)
    return pa.table([pa.repeat(name, len(ids)), ids, *passages.flatten()], schema=LEFT_OUT)


def mark_copies(
    documents: Shards[pa.Table],
    known: Shards[pa.Table],
    engine: Engine,
    budget: int,
    by_author: bool,
) -> Shards[Marked]:
    """From documents `with_shingles`. `first_sharer` and `last_sharer` are the first and last names
    of those who have a passage of theirs, and `listed` says that one is itself a known text."""
    kept = marked = documents.map(lambda t: Marked(t, np.zeros(_lengths(t).sum(), bool)))
    earlier: Block[_Piece] = []
    for block in _blocks(known, engine, budget):
        if earlier:  # Finishing each block before the next keeps one at a time in a task.
            done = kept
            kept = marked = marked.finish(_STAGE)
            done.release()
            free(earlier)
        earlier, marked = block, marked.map(partial(_mark, block=block, by_author=by_author))
    return marked


def _blocks(known: Shards[pa.Table], engine: Engine, budget: int) -> list[Block[_Piece]]:
    room = piece_bytes(engine, budget)

    def size_of(table: pa.Table) -> int:
        """Or as much of a piece as its texts take of their numbers."""
        shingles = _BYTES_A_SHINGLE * int(_lengths(table).sum())
        return max(shingles, -(-len(table) * room // 2**TEXT_BITS))

    tables = to_the_driver(known, sum(known.map(size_of).collect(_STAGE)), engine, _STAGE)
    parts = (own[start:stop] for own in tables for start, stop in runs(_lengths(own)))
    return in_blocks(parts, size_of, _piece, engine, budget)


def _piece(parts: list[pa.Table]) -> _Piece:
    known = pa.concat_tables(part.cast(KNOWN) for part in parts)
    names = known["author"].unique().sort()
    authors = pc.index_in(known["author"], names).to_numpy()
    return _Piece(ShingleIndex.of(*_flat(known), authors, short_digests(known)), names)


def _mark(marked: Marked, block: Block[_Piece], by_author: bool) -> Marked:
    (table, copied), own_shingles = marked, _flat(marked.table)
    writers = writer_names(table) if by_author else pa.nulls(len(table), pa.string())
    digests = short_digests(table)
    for index, names in (piece.value for piece in block):
        authors = pc.index_in(writers, names).fill_null(NO_ONE).to_numpy()
        found, sharers = index.find(*own_shingles, authors, digests)
        first, last = (names.take(pa.array(own, mask=own == NO_ONE)) for own in sharers.T)
        first = pc.min_element_wise(table["first_sharer"], first)
        last = pc.max_element_wise(table["last_sharer"], last)
        listed = table["listed"].to_numpy() | np.isin(digests, index.digests)
        for name, values in (("first_sharer", first), ("last_sharer", last), ("listed", listed)):
            table = with_column(table, name, values)
        copied = copied | found
    return Marked(table, copied)


def _cut(table: pa.Table, copied: Array, screener: Screener) -> pa.Table:
    offsets = offsets_of(_lengths(table))
    touched = pc.or_(pc.is_valid(table["first_sharer"]), _has_passages(table))
    texts: list[str] = []
    rows, passages = np.flatnonzero(touched.to_numpy()), []
    for whole in _in_runs(table.select(["text", "reason"]).take(rows)):
        own = rows[len(texts) : len(texts) + len(whole)]
        relayed = [
            [LeftOut(*(passage[name] for name in LeftOut._fields)) for passage in found]
            for found in table["left_out"].take(own).to_pylist()
        ]
        tokens = tokenise(list(map(blanked, whole, relayed, strict=True)))
        shared = np.concatenate([copied[offsets[row] : offsets[row + 1]] for row in own])
        found = stretches(tokens, covered(tokens, shingles(tokens).only(shared)))
        for text, links, copies in zip(whole, relayed, found, strict=True):
            texts.append(without(text, links + copies))
            passages.append(
                sorted([(*p, RETWEET_OR_LINK) for p in links] + [(*p, COPY) for p in copies])
            )
    places = np.arange(len(table))
    places[rows] = len(table) + np.arange(len(rows))
    for name, values in (("text", texts), ("left_out", passages)):
        both = [*table[name].chunks, pa.array(values, table[name].type)]
        table = with_column(table, name, pa.chunked_array(both).take(places))
    emptied = rows[[len(text.strip()) < screener.least_chars for text in texts]]
    sharers = rows_of(table.take(emptied), "first_sharer", "last_sharer")
    by_cause: dict[str, list[int]] = {}
    for row, own_sharers in zip(emptied.tolist(), sharers, strict=True):
        by_cause.setdefault(what_was_left_out(*own_sharers), []).append(row)
    for what, own_rows in by_cause.items():
        table = with_reasons(table, dict.fromkeys(own_rows, Reason.NOTHING_OWN), what=what)
    return table


def what_was_left_out(first_sharer: str | None, last_sharer: str | None) -> str:
    if first_sharer is None:
        return "retweets and links"
    others = "" if first_sharer == last_sharer else " and others"
    return f"passages that are in the texts of {first_sharer}{others}"


def short_digests(table: pa.Table) -> Array:
    """64 bits of each text's digest, or 0 if it has none."""
    starts = pc.binary_slice(table["digest"].fill_null(bytes(8)), 0, 8)
    return np.frombuffer(b"".join(starts.to_pylist()), np.uint64).copy()


def _has_passages(table: pa.Table) -> pa.ChunkedArray:
    return pc.greater(pc.list_value_length(table["left_out"]), 0)


def _flat(table: pa.Table) -> tuple[Array, Array]:
    return from_cells(table["shingles"], np.uint64)


def _lengths(table: pa.Table) -> Array:
    return lengths_of(table["shingles"], np.uint64)


def _in_runs(documents: pa.Table) -> Iterator[list[str]]:
    """The texts, a few at a time. A skipped document's is empty."""
    for start, stop in runs(pc.binary_length(documents["text"]).fill_null(0).to_numpy()):
        rows = rows_of(documents[start:stop], "text", "reason")
        yield ["" if reason else text for text, reason in rows]
