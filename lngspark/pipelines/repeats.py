"""Texts that are listed more than once, under one author or several."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import pyarrow as pa

from lngspark.engine import Engine, Shards
from lngspark.pipelines.ledger import rows_of
from lngspark.reading.documents import split_table
from lngspark.reading.records import usable, with_reasons

_KEY = ("digest", "author", "doc_id")
SAME_TEXT = "the same author has this text already, so it counts once"
DISPUTED = "filed under more than one author, and a copy is no evidence of style"


class SharedText(NamedTuple):
    """One text, as (author, doc_id) for each author that it is filed under."""

    filings: list[tuple[str, str]]


def drop_repeats(
    documents: Shards[pa.Table], engine: Engine, keep_shared: bool = True
) -> tuple[Shards[pa.Table], list[SharedText]]:
    """Only ids and digests are shuffled, and only the repeats come to the driver."""
    partitions = documents.partitions

    def split(table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        keys = usable(table).select(_KEY)
        return split_table(keys, keys["digest"].to_pylist(), partitions)

    together = documents.flat_map(split).shuffle(partitions)
    reasons, shared = {}, []
    for digest, filings in sorted(together.map_partitions(_repeated).collect("Reading authors")):
        firsts = dict(reversed(filings))
        if len(firsts) > 1:
            shared.append(SharedText(sorted(firsts.items())))
        for author, doc_id in filings:
            if len(firsts) > 1 and not keep_shared:
                reasons[digest, author, doc_id] = DISPUTED
            elif doc_id != firsts[author]:
                reasons[digest, author, doc_id] = SAME_TEXT
    if not reasons:
        return documents, shared
    verdicts = engine.share(reasons)

    def mark(table: pa.Table) -> pa.Table:
        found = enumerate(map(verdicts.value.get, rows_of(table, *_KEY)))
        return with_reasons(table, {row: reason for row, reason in found if reason})

    return documents.map(mark), shared


def _repeated(_: int, tables: Iterator[pa.Table]) -> Iterator[tuple[bytes, list[tuple[str, str]]]]:
    filings = defaultdict(list)
    for table in tables:
        for digest, author, doc_id in rows_of(table, *_KEY):
            filings[digest].append((author, doc_id))
    return ((digest, sorted(rows)) for digest, rows in filings.items() if len(rows) > 1)
