"""Texts that are listed more than once, under one author or several."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lngspark.execution.engine import Engine, Shards
from lngspark.reading.documents import split_table
from lngspark.reading.records import rows_of, usable, with_column, with_reasons
from lngspark.reasons import Reason

_KEY = ("digest", "author", "doc_id")
_STORED = ""
"""An index keeps no ids. This one sorts before any other."""
_NO_AUTHOR = ""


class SharedText(NamedTuple):
    """One text, as (author, doc_id) for each author that it is filed under."""

    filings: list[tuple[str, str]]


def drop_repeats(
    documents: Shards[pa.Table],
    engine: Engine,
    most_filings: int,
    stored: Shards[pa.Table] | None = None,
) -> tuple[Shards[pa.Table], list[SharedText]]:
    """Only ids and digests are shuffled, and only the repeats come to the driver.

    A text under more than `most_filings` authors counts for none.
    `stored` is an index's passages, which stay whatever the new documents are. A copy with no
    author repeats any copy that has one.
    """
    keys = documents.map(lambda table: _keys(usable(table, *_KEY)))
    keys = keys.union(stored.map(_stored_keys)) if stored else keys
    reasons, shared = {}, []
    for digest, filings in _find_repeated(keys):
        named = [filing for filing in filings if filing[0] != _NO_AUTHOR]
        firsts = dict(reversed(named or filings))
        if len(firsts) > 1:
            shared.append(SharedText([(a, d or "the index") for a, d in sorted(firsts.items())]))
        for author, doc_id in filings:
            if len(firsts) > most_filings:
                reasons[digest, author, doc_id] = Reason.SEVERAL_AUTHORS
            elif doc_id != firsts.get(author):
                reasons[digest, author, doc_id] = Reason.REPEATED_TEXT
    if not reasons:
        return documents, shared
    verdicts = engine.share(reasons)

    def mark(table: pa.Table) -> pa.Table:
        found = enumerate(map(verdicts.value.get, rows_of(_keys(table), *_KEY)))
        return with_reasons(table, {row: reason for row, reason in found if reason})

    return documents.map(mark), shared


def without_shared(passages: Shards[pa.Table], engine: Engine) -> Shards[pa.Table]:
    """An index's passages, less those of texts that are filed under several authors."""
    digests = pa.array(
        [digest for digest, _ in _find_repeated(passages.map(_stored_keys))], pa.binary()
    )
    shared = engine.share(digests)
    return passages.map(lambda t: t.filter(pc.invert(pc.is_in(t["digest"], shared.value))))


def _find_repeated(keys: Shards[pa.Table]) -> list[tuple[bytes, list[tuple[str, str]]]]:
    partitions = keys.partitions
    split = keys.flat_map(lambda table: split_table(table, table["digest"].to_pylist(), partitions))
    return sorted(split.shuffle(partitions).map_partitions(_repeated).collect("Reading authors"))


def _keys(documents: pa.Table) -> pa.Table:
    keys = documents.select(_KEY)
    return with_column(keys, "author", pc.fill_null(keys["author"], _NO_AUTHOR))


def _stored_keys(passages: pa.Table) -> pa.Table:
    firsts = passages.filter(passages["passage"].to_numpy() == 0)
    return firsts.select(["digest", "author"]).append_column(
        "doc_id", pa.repeat(_STORED, len(firsts))
    )


def _repeated(_: int, tables: Iterator[pa.Table]) -> Iterator[tuple[bytes, list[tuple[str, str]]]]:
    filings = defaultdict(list)
    for table in tables:
        for digest, author, doc_id in rows_of(table, *_KEY):
            filings[digest].append((author, doc_id))
    return ((digest, sorted(rows)) for digest, rows in filings.items() if len(rows) > 1)
