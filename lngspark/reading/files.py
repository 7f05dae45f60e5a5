"""The documents in one file, whatever its kind."""

import gzip
import io
import re
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import partial
from pathlib import PurePosixPath
from typing import IO, NamedTuple, cast
from urllib.parse import unquote
from zipfile import ZipFile, ZipInfo

from lngspark.errors import Unreadable
from lngspark.reading import limits, markup, office, tables
from lngspark.reading.decoding import decode, open_text
from lngspark.reading.lake import logged_tables
from lngspark.reading.limits import Allowance, check_size
from lngspark.reading.lines import Delimited, JsonLines, LineTable
from lngspark.reading.records import Record
from lngspark.reading.rows import Columns, Row, orc_rows, parquet_rows
from lngspark.reading.source import Logged, Source
from lngspark.settings import Settings
lazy from lngspark.reading.mail import mailbox_messages, message_prose

KINDS = (
    "documents (.txt, .md, .docx, .pdf, .html, .eml, .mbox), "
    "tables (.parquet, .orc, .jsonl, .csv, .tsv, .xlsx, Delta Lake), and .zip or .gz files of them"
)
_JSON_LINES = (".jsonl", ".ndjson")
LINE_TABLES = (*_JSON_LINES, ".csv", ".tsv")
_TABLES = (".parquet", ".orc", *LINE_TABLES, ".xlsx")
_FROM_TEXT: dict[str, Callable[[str], str]] = {
    **dict.fromkeys((".txt", ".text"), str),
    **dict.fromkeys((".md", ".markdown"), markup.markdown_prose),
    **dict.fromkeys((".html", ".htm", ".xhtml"), markup.html_prose),
}
_DOCUMENTS = (*_FROM_TEXT, ".docx", ".pdf", ".eml")
_KNOWN = (*_DOCUMENTS, *_TABLES, ".mbox", ".zip")
_SPARK_PART = re.compile(r"(^|/)part-\d{5}[^/]*$")
_LITTER = re.compile(
    r"(^|/)(__MACOSX/|\._|~\$|\.~lock\.|(\.DS_Store|Thumbs\.db|desktop\.ini)$)", re.I
)


class _File(NamedTuple):
    name: str
    """The id of its document, or the start of its rows' ids."""
    place: str
    """The path whose folders say who wrote it."""
    size: int
    open: Callable[[], IO[bytes]]
    allowance: Allowance
    alone: bool
    """It is the whole input, so what it holds needs no prefix to be told apart."""
    depth: int = 0
    row_groups: range | None = None
    needed: Set[str] = frozenset()
    """The columns that a table must have, beside its texts."""
    logged: Logged | None = None

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)


def read_file(
    source: Source, settings: Settings, alone: bool = False, needed: Set[str] = frozenset()
) -> Iterator[Record]:
    """Never raises: what can't be read is a record with a reason."""
    if source.trouble:
        return iter([Record(source.name, reason=source.trouble)])
    return _guarded(_as_file(source, alone)._replace(needed=needed), settings)


def table_records(
    source: Source, rows: Iterable[Row], settings: Settings, alone: bool, needed: Set[str]
) -> Iterator[Record]:
    """What `read_file` makes of rows that another reader has brought."""
    records = _row_records(_as_file(source, alone)._replace(needed=needed), rows, settings)
    return (_filed(record, source.place, settings) for record in records)


def read_rows(source: Source, columns: Columns, encoding: str | None) -> Iterator[Row]:
    return _rows(_as_file(source, True), columns, encoding)


def open_lines(
    stream: IO[bytes], name: str, columns: Columns, encoding: str | None
) -> tuple[LineTable, Iterator[str]]:
    """How a file of one of the LINE_TABLES is read, and the lines of its rows."""
    by_spark = bool(_SPARK_PART.search(name))
    text = open_text(stream, encoding or ("utf-8" if by_spark else None))
    if suffix_of(name) in _JSON_LINES:
        return JsonLines.of(text, columns, text.encoding)
    return Delimited.of(text, columns, text.encoding, by_spark)


def is_table(name: str) -> bool:
    return suffix_of(name) in _TABLES


def suffix_of(name: str) -> str:
    """Spark calls its JSON Lines `.json`."""
    suffix = "." + name.lower().removesuffix(".gz").rpartition(".")[2]
    return ".jsonl" if suffix == ".json" and _SPARK_PART.search(name) else suffix


def reason_for(error: Exception) -> str:
    """Parsers raise all kinds of errors at damaged files, and may quote the text in them."""
    if isinstance(error, Unreadable):
        return str(error)
    if isinstance(error, RecursionError):
        return "nested deeper than the limit"
    return f"damaged, or not the kind of file that its name says ({type(error).__name__})"


def _as_file(source: Source, alone: bool) -> _File:
    file = _File(source.name, source.place, source.size, source.open, Allowance(source.size), alone)
    return file._replace(row_groups=source.row_groups, logged=source.logged)


def _guarded(file: _File, settings: Settings) -> Iterator[Record]:
    found = 0
    try:
        for record in _records(file, settings):
            found += 1
            yield record
        if not (found or file.logged):  # A log may have deleted all of its rows.
            raise Unreadable("empty")
    except ImportError:
        raise  # A broken installation is no fault of this file's.
    except Exception as error:
        rest = f" (after {found:,} rows or documents)" if found else ""
        yield Record(file.name, reason=reason_for(error) + rest)


def _records(file: _File, settings: Settings) -> Iterator[Record]:
    if _LITTER.search(file.name):
        raise Unreadable("a lock file or a desktop's own file, not a document")
    if file.suffix not in _KNOWN and not _included(file.name, settings):
        raise Unreadable("not a kind of file that is read; --include GLOB reads it as plain text")
    if not file.size:
        raise Unreadable("empty")
    if file.suffix == ".zip":
        yield from _members(file, settings)
    else:
        yield from (_filed(record, file.place, settings) for record in _contents(file, settings))


def _contents(file: _File, settings: Settings) -> Iterator[Record]:
    if file.suffix in _TABLES:
        rows = _rows(file, tables.document_columns(settings), settings.encoding)
        yield from _row_records(file, rows, settings)
    elif file.suffix == ".mbox":
        with _unpacked(file) as stream:
            for number, data in enumerate(mailbox_messages(stream), 1):
                name, opener = f"{file.name}:{number}", partial(io.BytesIO, data)
                message = _File(".eml", "", len(data), opener, file.allowance, False)
                yield next(_guarded(message, settings))._replace(doc_id=name)
    else:
        text, encoding = _document(file, settings.encoding)
        yield Record(file.name, text, encoding=encoding)


def _row_records(file: _File, rows: Iterable[Row], settings: Settings) -> Iterator[Record]:
    return tables.row_records(rows, "" if file.alone else f"{file.name}:", settings, file.needed)


def _document(file: _File, encoding: str | None) -> tuple[str, str | None]:
    check_size(file.size)
    with _unpacked(file) as stream:
        if file.suffix == ".docx":
            return office.word_prose(stream, file.allowance), None
        data = stream.read(limits.DOCUMENT_BYTES + 1 if file.name.lower().endswith(".gz") else -1)
    check_size(len(data))
    if file.suffix == ".pdf":
        return office.pdf_prose(data), None
    if file.suffix == ".eml":
        return message_prose(data, encoding)
    text, name = decode(data, encoding)
    return _FROM_TEXT.get(file.suffix, str)(text), name


def _rows(file: _File, columns: Columns, encoding: str | None) -> Iterator[Row]:
    with _unpacked(file) as stream:
        if file.suffix == ".parquet":
            yield from parquet_rows(stream, columns, file.row_groups, file.logged)
        elif file.suffix == ".orc":
            yield from orc_rows(stream, columns)
        elif file.suffix == ".xlsx":
            yield from office.workbook_rows(stream, columns, file.allowance)
        else:
            table, lines = open_lines(stream, file.name, columns, encoding)
            yield from table.rows(lines, table.above)


@contextmanager
def _unpacked(file: _File) -> Iterator[IO[bytes]]:
    with file.open() as stream:
        if not file.name.lower().endswith(".gz"):
            yield stream
            return
        with gzip.GzipFile(fileobj=stream) as unpacked:
            # Gzip doesn't say how much it holds, so measure that before any of it is used.
            while chunk := unpacked.read(2**20):
                file.allowance.spend(len(chunk))
            unpacked.seek(0)
            yield cast(IO[bytes], unpacked)


def _members(file: _File, settings: Settings) -> Iterator[Record]:
    if file.depth >= limits.ARCHIVE_DEPTH:
        raise Unreadable(f"nested deeper than the limit of {limits.ARCHIVE_DEPTH} archives")
    with _unpacked(file) as stream, ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if len(members) > limits.ARCHIVE_FILES:
            raise Unreadable(f"holds more than the limit of {limits.ARCHIVE_FILES:,} files")
        if kinds := logged_tables(member.filename for member in members).values():
            raise Unreadable(f"holds a table of {min(kinds)}, which is not read from an archive")
        file.allowance.spend(sum(member.file_size for member in members))
        wrapper = _wrapper(file.name, members) if file.alone else f"{file.name}/"
        for member in members:
            inner = member.filename.replace("\\", "/")
            name = inner.removeprefix(wrapper) if file.alone else wrapper + inner
            place = (
                name
                if file.alone
                else f"{file.place.rpartition('/')[0]}/{PurePosixPath(inner).name}".lstrip("/")
            )
            opener = partial(_open_member, archive, member)
            inside = _File(
                name, place, member.file_size, opener, file.allowance, False, file.depth + 1
            )
            yield from _guarded(inside._replace(needed=file.needed), settings)


def _wrapper(archive: str, members: list[ZipInfo]) -> str:
    """Zipping a folder puts it around everything in the archive. It is no author's folder."""
    paths = [m.filename.split("/") for m in members if not _LITTER.search(m.filename)]
    if len({path[0] for path in paths}) != 1 or min(map(len, paths)) < 2:
        return ""
    is_wrapper = paths[0][0] == PurePosixPath(archive).stem or max(map(len, paths)) > 2
    return f"{paths[0][0]}/" if is_wrapper else ""


def _open_member(archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    if member.flag_bits & 1:
        raise Unreadable("encrypted")
    check_size(member.file_size, limits.MEMBER_BYTES, "a file in an archive")
    with archive.open(member) as stream:
        return io.BytesIO(stream.read(member.file_size + 1))


def _included(name: str, settings: Settings) -> bool:
    names = name.lower(), name.lower().rpartition("/")[2]
    return any(fnmatch(each, glob.lower()) for glob in settings.include for each in names)


def _filed(record: Record, place: str, settings: Settings) -> Record:
    """With the author and source that its place gives it, unless it names its own."""
    *folders, base_name = place.split("/")
    if record.author is not None:
        return record
    if settings.authors_from_names:
        author, underscore, _ = base_name.partition("_")
        return record._replace(author=author if underscore and author else None)
    if is_table(place):  # Spark keeps a partition column in folder names, as author=NAME.
        pairs = (folder.partition("=") for folder in folders)
        named = {key.lower(): unquote(value) for key, equals, value in pairs if equals}
        if named:
            author = named.get(settings.author_column.lower(), "").replace(
                "__HIVE_DEFAULT_PARTITION__", ""
            )
            return record._replace(
                author=author or None, source=record.source or named.get("source")
            )
    if not folders:
        return record
    return record._replace(author=folders[0], source=record.source or "".join(folders[1:2]) or None)
