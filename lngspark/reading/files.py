"""The documents in one file, whatever its kind."""

from collections.abc import Iterator
from fnmatch import fnmatch

from lngspark.errors import Unreadable
from lngspark.reading import tables
from lngspark.reading.decoding import decode
from lngspark.reading.limits import check_size
from lngspark.reading.records import Record
from lngspark.reading.sources import Source
from lngspark.settings import Settings

_TEXT_SUFFIXES = (".txt", ".text")
KINDS = "text files (.txt) and tables (.parquet, .jsonl, .csv, .tsv)"


def read_file(source: Source, settings: Settings, alone: bool = False) -> Iterator[Record]:
    """Never raises: what can't be read is a record with a reason.

    `alone` says that the file is the whole input, so its rows need no prefix to tell them apart.
    """
    found = 0
    try:
        for record in _records(source, settings, alone):
            found += 1
            yield record
        if not found:
            raise Unreadable("empty")
    except Exception as error:
        rest = f" (after {found:,} rows or documents)" if found else ""
        yield Record(source.name, reason=reason_for(error) + rest)


def reason_for(error: Exception) -> str:
    """Parsers raise all kinds of errors at damaged files, and may quote the text in them."""
    if isinstance(error, Unreadable):
        return str(error)
    return f"damaged, or not the kind of file that its name says ({type(error).__name__})"


def _records(source: Source, settings: Settings, alone: bool) -> Iterator[Record]:
    name = source.name.lower()
    with source.open() as stream:
        if name.endswith(tables.SUFFIXES):
            columns = tables.document_columns(settings)
            rows = tables.table_rows(source, stream, columns, settings.encoding)
            for record in tables.row_records(rows, "" if alone else f"{source.name}:", settings):
                yield _filed(record, source.name, settings)
        elif name.endswith(_TEXT_SUFFIXES) or _included(source, settings):
            check_size(source.size)
            text, encoding = decode(stream.read(), settings.encoding)
            yield _filed(Record(source.name, text, encoding=encoding), source.name, settings)
        else:
            raise Unreadable("not a kind of file that is read; --include GLOB reads it as text")


def _included(source: Source, settings: Settings) -> bool:
    names = source.name.lower(), source.base_name.lower()
    return any(fnmatch(name, glob.lower()) for glob in settings.include for name in names)


def _filed(record: Record, path: str, settings: Settings) -> Record:
    """With the author and source that its place gives it, unless it names its own."""
    folders = path.split("/")[:-1]
    if record.author is not None or not folders:
        return record
    source = record.source or (folders[1] if len(folders) > 1 else None)
    return record._replace(author=folders[0], source=source)
