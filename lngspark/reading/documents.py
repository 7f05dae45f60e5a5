"""An input as partitioned tables of documents, each id used once."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import Engine, Shards
from lngspark.kernels.jit import Array
from lngspark.reading.files import KINDS, read_file, table_records
from lngspark.reading.records import (
    DOCUMENTS,
    SKIPPED,
    STORED_DOCUMENTS,
    document_tables,
    rows_of,
    with_column,
    with_reasons,
)
from lngspark.reading.rows import Row, open_parquet
from lngspark.reading.source import Source
from lngspark.reading.sources import Tree, pack
from lngspark.reading.tables import document_columns
from lngspark.reasons import Reason
from lngspark.settings import Settings
from lngspark.text.language import language_of

Role = Literal["texts", "authors", "either", "both"]
CORPUS_FORMAT = 1
_TEXTS_AT_ONCE = 1000
_ITEM_BYTES = 12 * 2**20


def read_documents(tree: Tree, role: Role, settings: Settings, engine: Engine) -> Shards[pa.Table]:
    how: dict[str, Any] = {"settings": settings, "alone": tree.is_file}
    how["needed"] = _needed(role, settings)
    found: list[Shards[pa.Table]] = []
    if tree.run:
        sources = corpus_parts(tree, "documents") + corpus_parts(tree, "skipped")
        read: Callable[[list[Source]], Iterator[pa.Table]] = _stored_tables
    else:
        rows, sources = tree.tables(document_columns(settings), settings.encoding, engine)
        found = [own.map_partitions(partial(_tables_of_rows, **how)) for own in rows]
        read = partial(_new_tables, **how)
    if sources:
        groups = pack([[source] for source in sources], engine)
        found.append(tree.spread(groups, engine).flat_map(read))
    if not found:
        raise InputError(f"{tree.root} has no files. lngspark looked for {KINDS}.")
    tables = reduce(lambda first, second: first.union(second), found)
    partitions = engine.partitions_for(tree.size, settings.partitions)
    return settle_ids(tables, role, partitions, settings.language)


def settle_ids(
    tables: Shards[pa.Table], role: Role, partitions: int, language: str | None
) -> Shards[pa.Table]:
    """Bring rows with one id together and skip the repeats.

    This evens out partitions too, so languages are detected after it: one file is read by one task.
    """
    split = tables.flat_map(lambda table: split_table(table, _identities(table), partitions))
    settled = split.shuffle(partitions).map_partitions(lambda _, parts: _settled(parts, role))
    return settled.map(partial(_with_languages, assumed=language))


def split_table(
    table: pa.Table, keys: Iterable[bytes], partitions: int
) -> Iterator[tuple[int, pa.Table]]:
    """Rows with equal keys go to the same partition, in any process."""
    targets = np.array([zlib.crc32(key) % partitions for key in keys], np.int64)
    order = np.argsort(targets, kind="stable")
    numbers, starts = np.unique(targets[order], return_index=True)
    for number, rows in zip(numbers, np.split(order, starts[1:]), strict=False):
        yield int(number), table.take(rows)


def in_parts(table: pa.Table, bounds: Array) -> Iterator[pa.Table]:
    """Cut at some of these bounds, since Spark's heap holds an item whole, and several times over.
    The parts are copies: a slice would be sent with all of its table."""
    count = -(-table.nbytes // _ITEM_BYTES)
    if count < 2:
        return iter([table])
    cuts = np.unique(bounds[np.searchsorted(bounds, np.linspace(0, len(table), count + 1))])
    return (table[start:stop].take(np.arange(stop - start)) for start, stop in pairwise(cuts))


def repeats(identities: Sequence[Hashable], contents: Sequence[Hashable]) -> dict[int, Reason]:
    """Why to skip each row that shares its identity. Of equal rows, the first stays."""
    if len(set(identities)) == len(identities):
        return {}
    rows_of = defaultdict(list)
    for row, identity in enumerate(identities):
        rows_of[identity].append(row)
    reasons: dict[int, Reason] = {}
    for rows in rows_of.values():
        if len({contents[row] for row in rows}) > 1:
            reasons |= dict.fromkeys(rows, Reason.CONFLICTING_ID)
        else:
            reasons |= dict.fromkeys(rows[1:], Reason.REPEATED_ROW)
    return reasons


def corpus_parts(tree: Tree, folder: str) -> list[Source]:
    """The Parquet files in one folder of what `ingest` wrote."""
    run = tree.run
    if run.get("command") != "ingest":
        raise InputError(f"{tree.root} is the output of `{run.get('command')}`, not texts.")
    if run.get("format") != CORPUS_FORMAT:
        raise InputError(f"{tree.root} was written by a newer lngspark. Upgrade to read it.")
    if folder not in ("skipped", run.get("holds")):
        raise InputError(f"{tree.root} holds {run.get('holds')}; {folder} are needed here.")
    parts = [file for file in tree.files if file.name.startswith(f"{folder}/part-")]
    if len(parts) != run["parts"][folder]:
        raise InputError(f"{tree.root} is damaged: files are missing from {folder}/.")
    return parts


def read_part(
    source: Source, schema: pa.Schema, migrate: Callable[[pa.Table], pa.Table] | None = None
) -> pa.Table:
    """These columns of a Parquet file of our own, which Spark writes in its nearest types."""
    try:
        with source.open() as stream:
            table = open_parquet(stream).read(schema.names, use_threads=False)
        return (migrate(table) if migrate else table).cast(schema, safe=False)
    except pa.ArrowException, OSError, ValueError, Unreadable:
        raise InputError(f"{source.location} is damaged. Make it again from its texts.") from None


def _needed(role: Role, settings: Settings) -> set[str]:
    """A column that the user named must be in the input that it is for, but not in others."""
    ids, authors = {settings.id_column} - {"doc_id"}, {settings.author_column} - {"author"}
    return {"texts": ids, "authors": authors, "either": set(), "both": ids | authors}[role]


def _new_tables(
    sources: list[Source], settings: Settings, alone: bool, needed: set[str]
) -> Iterator[pa.Table]:
    records = (
        record for source in sources for record in read_file(source, settings, alone, needed)
    )
    return document_tables(records)


def _tables_of_rows(
    _: int, parts: Iterator[tuple[Source, list[Row]]], **how: Any
) -> Iterator[pa.Table]:
    return document_tables(record for part in parts for record in table_records(*part, **how))


def _stored_tables(sources: list[Source]) -> Iterator[pa.Table]:
    for source in sources:
        schema = SKIPPED if source.name.startswith("skipped/") else STORED_DOCUMENTS
        parts = [DOCUMENTS.empty_table(), read_part(source, schema)]
        yield pa.concat_tables(parts, promote_options="default")


def _with_languages(table: pa.Table, assumed: str | None) -> pa.Table:
    """A stored corpus has its languages already."""
    if assumed:
        return with_column(table, "language", pa.repeat(assumed, len(table)))
    batches = table.select(["language", "text"]).to_batches(_TEXTS_AT_ONCE)
    rows = (row for batch in batches for row in rows_of(batch, "language", "text"))
    return with_column(
        table, "language", [own or (text and language_of(text)) for own, text in rows]
    )


def _identities(table: pa.Table) -> list[bytes]:
    """A row that came with no id is known by its text."""
    numbered = pc.fill_null(pc.and_(table["numbered"], pc.is_valid(table["digest"])), False)
    identities = pc.if_else(numbered, table["digest"], table["doc_id"].cast(pa.binary()))
    return list(identities.to_pylist())


def _settled(parts: Iterator[pa.Table], role: Role) -> Iterator[pa.Table]:
    table = pa.concat_tables([DOCUMENTS.empty_table(), *parts])
    # By length first, so that of two equal rows, row 9 stays rather than row 10.
    keys = table.select(["doc_id", "source", "author"])
    keys = keys.append_column("length", pc.binary_length(table["doc_id"]))
    by = [(name, "ascending") for name in ("length", "doc_id", "author", "source")]
    table = table.take(pc.sort_indices(keys, by))
    authors, digests = table["author"].to_pylist(), table["digest"].to_pylist()
    live = np.flatnonzero(pc.is_null(table["reason"]).to_numpy()).tolist()
    identities = _identities(table)
    found = repeats([identities[row] for row in live], [digests[row] for row in live])
    reasons = {live[place]: reason for place, reason in found.items()}
    if role != "texts":
        # The same text under another author is no repeat: it is reported when authors are read.
        seen = set()
        for row in live:
            if (
                reasons.get(row) is Reason.REPEATED_ROW
                and (identities[row], authors[row]) not in seen
            ):
                del reasons[row]
            seen.add((identities[row], authors[row]))
    if role == "authors":
        reasons |= {row: Reason.NO_AUTHOR for row in live if authors[row] is None}
    return in_parts(with_reasons(table, reasons), np.arange(len(table) + 1))
