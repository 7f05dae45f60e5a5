"""Finding the files of an input."""

import copy
import io
import json
import os
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
import pyarrow.parquet as pq

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import PARTITION_BYTES, Engine, Shards
from lngspark.reading.decoding import decode

RUN_FILE = "run.json"
WORK_SUFFIX = ".lngspark-work"
_COST_OF_OPENING = 2048
_USUAL_COMPRESSION = 3
# Hadoop's own markers and checksums belong to a table's layout. They are not input.
_BOOKKEEPING = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_\d+|\..*\.crc")


@dataclass(frozen=True, slots=True)
class Source:
    """A file, or some of a Parquet file's row groups."""

    name: str
    """The path below the input, with `/`."""
    location: str
    size: int
    trouble: str | None = None
    data: bytes | None = None
    """The content, where a task can't open `location` itself."""
    row_groups: range | None = None

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def weight(self) -> int:
        """Roughly how much text it holds."""
        packed = self.name.lower().endswith((".gz", ".zip", ".xlsx", ".parquet"))
        return self.size * _USUAL_COMPRESSION if packed and not self.row_groups else self.size

    def open(self) -> IO[bytes]:
        if self.trouble:
            raise Unreadable(self.trouble)
        if self.data is not None:
            return io.BytesIO(self.data)
        try:
            return Path(self.location).open("rb")
        except OSError as error:
            raise Unreadable(f"can't be opened: {error.strerror}") from None


class Tree:
    """A file or folder that the driver and every task can open by its path."""

    def __init__(self, root: str, files: list[Source], is_file: bool) -> None:
        self.root, self.is_file = root, is_file
        kept = (file for file in files if not _BOOKKEEPING.fullmatch(file.base_name))
        self.files = sorted(kept, key=lambda file: file.name)

    def with_files(self, files: list[Source]) -> Tree:
        part = copy.copy(self)
        part.files = files
        vars(part).pop("pieces", None)
        return part

    def find(self, name: str) -> Source | None:
        return next((file for file in self.files if file.name.lower() == name), None)

    def beside(self, name: str) -> Source | None:
        """A file in this folder, or next to this file."""
        if not self.is_file:
            return self.find(name)
        path = Path(self.root).with_name(name)
        return _source(name, str(path)) if path.exists() else None

    def read_bytes(self, source: Source, most: int = -1) -> bytes:
        """For the small files that describe a layout, which the driver reads itself."""
        try:
            with source.open() as stream:
                return stream.read(most)
        except Unreadable as error:
            raise InputError(f"Can't read {source.location}: {error}.") from None

    def read_text(self, source: Source) -> str:
        try:
            return decode(self.read_bytes(source))[0]
        except Unreadable as error:
            raise InputError(f"Can't read {source.location}: {error}.") from None

    def spread(self, groups: Sequence[list[Source]], engine: Engine) -> Shards[list[Source]]:
        """One task per group, with files that it can open."""
        return engine.spread(groups)

    @cached_property
    def run(self) -> dict[str, Any]:
        """What `run.json` says, if lngspark wrote this folder."""
        source = None if self.is_file else self.find(RUN_FILE)
        return parse_run(self.read_bytes(source)) if source else {}

    @cached_property
    def pieces(self) -> list[Source]:
        """The files, with large Parquet files cut up."""
        return [piece for file in self.files for piece in _pieces(file)]

    @property
    def size(self) -> int:
        return sum(piece.weight for piece in self.pieces)


def parse_run(data: bytes) -> dict[str, Any]:
    try:
        run = json.loads(data)
    except ValueError, RecursionError:
        return {}
    return run if isinstance(run, dict) and run.get("program") == "lngspark" else {}


def local_path(location: str) -> Path | None:
    """The path that `location` names, or None for a URI that only Spark can read."""
    if Path(location).exists() or not re.match(r"[a-zA-Z][\w+.-]+:/", location):
        return Path(location)
    parts = urlsplit(location, allow_fragments=False)
    return Path(unquote(parts.path)) if parts.scheme == "file" else None


def list_tree(path: Path) -> Tree:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a file, a folder of files, or a table.")
    root = os.path.abspath(path)  # noqa: PTH100  # Resolving links would change a file's name.
    if not path.is_dir():
        return Tree(root, [_source(path.name, root)], is_file=True)
    return Tree(root, list(_walk(root)), is_file=False)


def pack(groups: Sequence[list[Source]], engine: Engine) -> list[list[Source]]:
    """Whole groups of files, packed into far fewer tasks than there are files."""
    costs = [sum(file.weight + _COST_OF_OPENING for file in group) for group in groups]
    room = sum(costs) / engine.partitions_for(sum(costs))
    tasks: list[list[Source]] = [[]]
    filled = 0
    for group, cost in zip(groups, costs, strict=True):
        if filled >= room:
            tasks.append([])
            filled = 0
        tasks[-1] += group
        filled += cost
    return tasks


def printable(name: str) -> str:
    """A name whose bytes aren't UTF-8, with those bytes spelled out."""
    return name if name.isascii() else name.encode("utf-8", "backslashreplace").decode()


def _walk(root: str) -> Iterator[Source]:
    waiting: list[tuple[str, str, tuple[str, ...]]] = [(root, "", ())]
    while waiting:
        folder, prefix, above = waiting.pop()
        real = os.path.realpath(folder)
        try:
            entries = list(os.scandir(folder))
            trouble = _folder_trouble(Path(folder), real in above) if prefix else None
        except OSError as error:
            entries, trouble = [], f"a folder that can't be opened: {error.strerror}"
        if trouble:
            yield Source(printable(prefix or "."), folder, 0, trouble)
            continue
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False) and not (
                entry.is_symlink() and Path(entry.path).is_dir()
            ):
                yield _source(prefix + entry.name, entry.path)
            elif not entry.name.endswith(WORK_SUFFIX):
                waiting.append((entry.path, f"{prefix}{entry.name}/", (*above, real)))


def _folder_trouble(folder: Path, is_loop: bool) -> str | None:
    if is_loop:
        return "a link to a folder above it"
    if folder.name in (".git", ".hg", ".svn"):
        return "a version control folder"
    if (folder / RUN_FILE).is_file() and parse_run((folder / RUN_FILE).read_bytes()):
        return "a folder that lngspark wrote; give it as an input of its own"
    return None


def _source(name: str, path: str) -> Source:
    try:
        status = os.stat(path)  # noqa: PTH116  # A Path per file doubles the time of a listing.
    except OSError as error:
        return Source(printable(name), path, 0, f"can't be opened: {error.strerror}")
    trouble = None if stat.S_ISREG(status.st_mode) else "not a regular file"
    return Source(printable(name), path, status.st_size, trouble)


def _pieces(file: Source) -> list[Source]:
    name = file.name.lower()
    if not name.endswith(".parquet") or file.trouble or local_path(file.location) is None:
        return [file]
    try:
        with file.open() as stream:
            metadata = pq.read_metadata(stream)
    except pa.ArrowException, OSError, Unreadable:
        return [file]  # The task that reads it gives the reason.
    pieces, first, size = [], 0, 0
    for group in range(metadata.num_row_groups):
        size += metadata.row_group(group).total_byte_size
        if size >= PARTITION_BYTES // 4 or group + 1 == metadata.num_row_groups:
            pieces.append(replace(file, size=size, row_groups=range(first, group + 1)))
            first, size = group + 1, 0
    return pieces or [file]
