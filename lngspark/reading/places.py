"""Where a file or folder is: at a path on this machine, or at a URI that Spark can reach."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any, Literal, Protocol, Self
from urllib.parse import unquote, urlsplit

CATALOGUE = "table:"
"""What the name of a table in Spark's catalogue starts with."""


class Place(Protocol):
    """The part of `pathlib.Path` that the driver uses. A failure is an OSError."""

    @property
    def name(self) -> str: ...

    @property
    def parent(self) -> Self: ...

    def __truediv__(self, name: str, /) -> Self: ...

    def resolve(self) -> Self: ...

    def exists(self) -> bool: ...

    def is_dir(self) -> bool: ...

    def stat(self) -> Any: ...

    def iterdir(self) -> Iterator[Self]: ...

    def walk(self, top_down: bool = True) -> Iterator[tuple[Self, list[str], list[str]]]: ...

    def open(self, mode: Literal["rb"], /) -> IO[bytes]: ...

    def read_bytes(self) -> bytes: ...

    def write_bytes(self, data: bytes, /) -> int: ...

    def mkdir(self, *, parents: bool = False, exist_ok: bool = False) -> None: ...

    def replace(self, target: Any, /) -> Self: ...

    def unlink(self, missing_ok: bool = False) -> None: ...

    def rmdir(self) -> None: ...


def local_path(location: str) -> Path | None:
    """The path that `location` names, or None for a URI or a table that needs Spark."""
    if Path(location).exists() or not re.match(rf"[a-zA-Z][\w+.-]+:/|{CATALOGUE}", location):
        return Path(location)
    parts = urlsplit(location, allow_fragments=False)
    return Path(unquote(parts.path)) if parts.scheme == "file" else None


def in_catalogue(location: str) -> bool:
    return location.startswith(CATALOGUE) and not local_path(location)


def hadoop_name(place: Place) -> str:
    """As Spark takes it: with a scheme, since its default may be HDFS, and with no escapes."""
    if isinstance(place, Path):
        return f"file:/{place.absolute().as_posix().removeprefix('/')}"
    return str(place)


def files_below(folder: Place) -> list[str]:
    """Their paths from `folder`, with `/`."""
    start = len(hadoop_name(folder).rstrip("/")) + 1
    return sorted(
        hadoop_name(inner / name)[start:] for inner, _, names in folder.walk() for name in names
    )


def named_in(folder: Place, pattern: str) -> list[Place]:
    return sorted((own for own in folder.iterdir() if fnmatchcase(own.name, pattern)), key=str)


def remove(folder: Place) -> None:
    for inner, _, names in folder.walk(top_down=False):
        for name in names:
            (inner / name).unlink(missing_ok=True)
        inner.rmdir()
