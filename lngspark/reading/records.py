"""What a reader yields, and the table of documents made from it."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lngspark.reading.limits import MB, TEXT_CHARS
from lngspark.reading.sources import printable
from lngspark.reasons import Reason
from lngspark.text.normal import normalise

STORED_DOCUMENTS = pa.schema(
    [
        ("doc_id", pa.string()),
        ("author", pa.string()),
        ("source", pa.string()),
        ("text", pa.large_string()),
        ("language", pa.string()),
        ("encoding", pa.string()),
        ("digest", pa.binary()),
        ("numbered", pa.bool_()),
        ("reason", pa.string()),
    ]
)
"""A row with a `reason` is skipped. `numbered` marks an id that is only a row's number."""
DOCUMENTS = STORED_DOCUMENTS.append(pa.field("code", pa.string()))
"""`code` is the name of the row's `Reason`, where it has one."""
SKIPPED = pa.schema([("doc_id", pa.string()), ("reason", pa.string())])
_BATCH_CHARS = 8 * MB
_BATCH_ROWS = 20_000


class Record(NamedTuple):
    doc_id: str
    text: str | None = None
    author: str | None = None
    source: str | None = None
    encoding: str | None = None
    numbered: bool = False
    reason: str | None = None


def cleaned(record: Record) -> Record:
    """With its text in normal form, or with the reason why it has no usable text."""
    text, reason = record.text, record.reason
    text = text and text.rstrip("\0\x1a")  # Padding, and the mark with which DOS ended a file.
    if reason is None:
        reason = _unusable(text or "")
    if reason is None and text is not None:
        return record._replace(text=normalise(text))
    return record._replace(text=None, reason=reason)


def document_tables(records: Iterable[Record]) -> Iterator[pa.Table]:
    rows: list[tuple[object, ...]] = []
    chars = 0
    for record in map(cleaned, records):
        doc_id, text, author, source, encoding, numbered, reason = record
        data = text.encode() if text else None
        rows.append(
            (
                printable(doc_id),
                author and normalise(printable(author)),
                source and printable(source),
                data,
                None,
                encoding,
                data and hashlib.sha256(data).digest(),
                numbered,
                reason and printable(reason),
                None,
            )
        )
        chars += len(text or "")
        if chars >= _BATCH_CHARS or len(rows) >= _BATCH_ROWS:
            yield table_of(rows, DOCUMENTS)
            rows, chars = [], 0
    if rows:
        yield table_of(rows, DOCUMENTS)


def table_of(rows: Iterable[tuple[object, ...]], schema: pa.Schema) -> pa.Table:
    columns = list(zip(*rows, strict=True))
    return pa.table(columns, schema=schema) if columns else schema.empty_table()


def rows_of(table: pa.Table, *names: str) -> Iterable[tuple[Any, ...]]:
    return zip(*(table[name].to_pylist() for name in names), strict=True)


def usable(documents: pa.Table, *columns: str) -> pa.Table:
    """Name the columns that are needed, if not all are, since filtering copies them."""
    return (documents.select(columns) if columns else documents).filter(
        pc.is_null(documents["reason"])
    )


def skipped(documents: pa.Table) -> pa.Table:
    return documents.select(SKIPPED.names).filter(pc.is_valid(documents["reason"]))


def with_column(table: pa.Table, name: str, values: object) -> pa.Table:
    field = table.field(name)
    column = pa.table([values], schema=pa.schema([field]))[name]
    return table.set_column(table.schema.get_field_index(name), field, column)


def with_reasons(documents: pa.Table, reasons: dict[int, Reason], **details: object) -> pa.Table:
    """Skip more rows. A row that already has a reason keeps it."""
    if not reasons:
        return documents
    worded, codes = documents["reason"].to_pylist(), documents["code"].to_pylist()
    for row, reason in reasons.items():
        if worded[row] is None:
            worded[row], codes[row] = reason.worded(**details), reason.name
    return with_column(with_column(documents, "reason", worded), "code", codes)


def _unusable(text: str) -> str | None:
    if len(text) > TEXT_CHARS:
        return f"longer than the limit of {TEXT_CHARS:,} characters"
    if not text.lstrip("\ufeff"):
        return "empty"
    if text.lstrip("\ufeff").isspace():
        return "only white space"
    if "\0" in text:
        return "binary data, not text: it has NUL characters"
    try:
        text.isascii() or text.encode()
    except UnicodeEncodeError:
        return "has bytes that are not valid in its encoding; name the right one with --encoding"
    return None
