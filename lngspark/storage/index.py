"""The stored index: each known passage's counts in Parquet, and `run.json` to say what they are.

Nothing learnt is stored. All learning is from the counts, when they are used. A text's first
passage also has the text's shingles, by which copies of it are found, unless the index began in
format 1.
"""

import io
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import Engine, Shards
from lngspark.methods import screener_type
from lngspark.methods.screener import Screener
from lngspark.reading.documents import read_part
from lngspark.reading.sources import Source, Tree, local_path, pack
from lngspark.settings import Settings
from lngspark.storage.model import check_format

INDEX_FORMAT = 2
FOLDER = "passages"


@dataclass(frozen=True)
class Index:
    tree: Tree
    screener: Screener
    parts: list[Source]
    generation: int
    has_shingles: bool

    @classmethod
    def open(cls, tree: Tree, settings: Settings) -> Index:
        run = tree.run
        check_format(run, tree.root, "index", "an index", INDEX_FORMAT)
        kind = screener_type(str(run.get("method")))
        try:
            screener, sizes = msgspec.convert(run["counting"], kind), dict(run["parts"])
            generation = int(run["generation"])
        except LookupError, TypeError, ValueError:
            raise InputError(f"The index {tree.root} is damaged: run.json is incomplete.") from None
        parts = [file for file in tree.files if file.name in sizes]
        if {part.name: part.size for part in parts} != sizes:
            raise InputError(f"The index {tree.root} is damaged: files are missing or cut short.")
        if settings.method not in (None, screener.method):
            raise InputError(f"The index's method is {screener.method}, not {settings.method}.")
        if kind.of(settings, None) not in (screener, kind.of(Settings(), None)):
            raise InputError(f"The index was counted with other settings: {run['counting']}.")
        return cls(tree, screener, parts, generation, bool(run.get("shingles")))

    def passages(self, engine: Engine, columns: list[str] | None = None) -> Shards[pa.Table]:
        """By default, with all columns but the shingles."""
        groups = self.tree.spread(pack([[part] for part in self.parts], engine), engine)
        tables = groups.flat_map(lambda sources: (read_part(part, columns) for part in sources))
        if columns or not self.has_shingles:
            return tables
        return tables.map(lambda table: table.drop_columns("shingles"))

    def shingles(self, engine: Engine) -> Shards[pa.Table] | None:
        if not self.has_shingles:
            return None
        tables = self.passages(engine, ["author", "digest", "shingles"])
        return tables.map(lambda table: table.filter(table["shingles"].is_valid()))


def is_index(tree: Tree) -> bool:
    return tree.run.get("command") == "index"


def refuse_damaged_index(tree: Tree) -> None:
    """Without its `run.json`, an index would be read as a folder of tables that hold no texts."""
    parts = (file for file in tree.files if file.name.startswith(f"{FOLDER}/part-"))
    if not tree.run and (part := next(parts, None)) and _holds_counts(tree, part):
        raise InputError(f"{tree.root} is a damaged index: its run.json is missing or unreadable.")


def _holds_counts(tree: Tree, part: Source) -> bool:
    try:
        stream = part.open() if local_path(part.location) else io.BytesIO(tree.read_bytes(part))
        with stream:
            return {"digest", "keys_0", "counts_0"} <= set(pq.read_schema(stream).names)
    except pa.ArrowException, OSError, Unreadable:
        return False


def carry_over(part: Source, folder: Path) -> None:
    """Parts never change, so the new index can share them with the old."""
    try:
        os.link(part.location, folder / part.name)
    except OSError:
        shutil.copyfile(part.location, folder / part.name)


def describe(
    folder: Path, screener: Screener, generation: int, has_shingles: bool
) -> dict[str, Any]:
    """What `run.json` must say for the index to open."""
    parts = sorted((folder / FOLDER).iterdir())
    return {
        "format": INDEX_FORMAT,
        "method": screener.method,
        "counting": msgspec.to_builtins(screener),
        "generation": generation,
        "shingles": has_shingles,
        "parts": {f"{FOLDER}/{path.name}": path.stat().st_size for path in parts},
    }
