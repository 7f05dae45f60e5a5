"""Finding the files of an input."""

import copy
import json
import os
import re
import stat
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import PARTITION_BYTES, Engine, Shards
from lngspark.reading.decoding import decode
from lngspark.reading.lake import live_files, refuse_part_of_a_table
from lngspark.reading.places import Place, local_path
from lngspark.reading.rows import Columns, Row
from lngspark.reading.source import Source

RUN_FILE = "run.json"
WORK_FOLDER = ".lngspark-work"
_COST_OF_OPENING = 2048
# Hadoop's own markers and checksums belong to a table's layout. They are not input.
_BOOKKEEPING = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_\d+|\..*\.crc")
_UNCOMMITTED = re.compile(r"_temporary|__magic.*|\.(spark|hive)-staging.*")
_WILDCARD = re.compile(r"[*?\[]")
type TableRows = Shards[tuple[Source, list[Row]]]
type TableReader = Callable[[Tree, Columns, str | None], tuple[list[TableRows], list[Source]]]


class Tree:
    """A file or folder that the driver and every task can open by its path."""

    reader: TableReader | None = None

    def __init__(
        self, root: str, files: list[Source], is_file: bool, pattern: str | None = None
    ) -> None:
        """With a `pattern`, it has only the files and folders that match it."""
        self.root, self.is_file = root, is_file
        files = [file for file in files if not _BOOKKEEPING.fullmatch(file.base_name)]
        wanted = [file for file in files if _matches(file.name, pattern)] if pattern else files
        if pattern and not wanted:
            raise InputError(f"Nothing in {root} matches {pattern}.")
        live = live_files(root, files, wanted, self.read_bytes)
        self.files = sorted(live, key=lambda file: file.name)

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

    def open(self, source: Source) -> IO[bytes]:
        """On the driver."""
        return source.open()

    def read_bytes(self, source: Source, most: int = -1) -> bytes:
        """For the small files that describe a layout, which the driver reads itself."""
        try:
            with self.open(source) as stream:
                return stream.read(most)
        except (Unreadable, OSError) as error:
            raise InputError(f"Can't read {source.location}: {error}.") from None

    def read_text(self, source: Source) -> str:
        try:
            return decode(self.read_bytes(source))[0]
        except Unreadable as error:
            raise InputError(f"Can't read {source.location}: {error}.") from None

    def spread(self, groups: Sequence[list[Source]], engine: Engine) -> Shards[list[Source]]:
        """One task per group, with files that it can open."""
        return engine.spread(groups)

    def tables(
        self, columns: Columns, encoding: str | None, engine: Engine
    ) -> tuple[list[TableRows], list[Source]]:
        """The rows of any tables that the engine reads itself, and the files that are left."""
        return self.reader(self, columns, encoding) if self.reader else ([], self.pieces)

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


def split_pattern(place: Place) -> tuple[Place, str | None]:
    """A name with wildcards, unless a file has that very name, as a folder and a pattern."""
    names: list[str] = []
    root = place
    with suppress(OSError):  # Listing it will say why.
        while _WILDCARD.search(str(root)) and root != root.parent and not root.exists():
            names.insert(0, root.name)
            root = root.parent
    return (root, "/".join(names)) if any(map(_WILDCARD.search, names)) else (place, None)


def list_tree(path: Path, pattern: str | None = None) -> Tree:
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a file, a folder of files, or a table.")
    root = os.path.abspath(path)  # noqa: PTH100  # Resolving links would change a file's name.
    if not path.is_dir():
        return Tree(root, [_source(path.name, root)], True, pattern)
    refuse_part_of_a_table(Path(root))
    return Tree(root, list(_walk(root)), False, pattern)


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
            trouble = prefix and folder_trouble(Path(folder), {entry.name for entry in entries})
            trouble = "a link to a folder above it" if real in above else trouble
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
            elif not entry.name.endswith(WORK_FOLDER):
                waiting.append((entry.path, f"{prefix}{entry.name}/", (*above, real)))


def _matches(name: str, pattern: str) -> bool:
    path = PurePosixPath(name)
    return path.full_match(pattern) or path.full_match(f"{pattern}/**")


def folder_trouble(folder: Place, names: Container[str]) -> str | None:
    """Why a folder inside an input, with these entries, is not read."""
    if folder.name in (".git", ".hg", ".svn"):
        return "a version control folder"
    if _UNCOMMITTED.fullmatch(folder.name):
        return "the files of a Spark job that has not committed them"
    run = folder / RUN_FILE
    if RUN_FILE in names and not run.is_dir() and run.exists() and parse_run(run.read_bytes()):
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
