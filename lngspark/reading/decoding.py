"""Bytes to text."""

import codecs
import io
from typing import IO

import chardet

from lngspark.errors import InputError, Unreadable
from lngspark.reading.places import Place

_TABLE_SAMPLE_BYTES = 16 * 2**20


def decode(data: bytes, encoding: str | None = None) -> tuple[str, str]:
    """The text, and the encoding that it was read in."""
    name = _encoding_of(data, encoding)
    try:
        return data.decode(name).lstrip("\ufeff"), name
    except UnicodeError:
        raise Unreadable(f"not valid {name} text; name its encoding with --encoding") from None


def open_text(stream: IO[bytes], encoding: str | None = None) -> io.TextIOWrapper:
    """A file of any size as text. A byte that doesn't decode spoils only the row it is in."""
    name = _encoding_of(b"" if encoding else stream.read(_TABLE_SAMPLE_BYTES), encoding)
    stream.seek(0)
    # Only the start was examined, and what follows plain ASCII is usually UTF-8.
    name = "utf-8-sig" if name in ("ascii", "utf-8") else name
    return io.TextIOWrapper(stream, name, errors="surrogateescape", newline="")


def read_text(path: Place) -> str:
    """A small file that a command can't do without."""
    try:
        return decode(path.read_bytes())[0]
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None
    except Unreadable as error:
        raise InputError(f"Can't read {path}: {error}.") from None


def _encoding_of(data: bytes, given: str | None) -> str:
    name = given or chardet.detect(data, max_bytes=max(1, len(data)))["encoding"]
    if name is None:
        raise Unreadable("a binary file, not text")
    return codecs.lookup(name).name
