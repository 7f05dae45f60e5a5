"""The stored index: each known passage's counts in Parquet, and `run.json` to say what they are.

Nothing learnt is stored. All learning is from the counts, when they are used. A text's first
passage also has the text's shingles, by which copies of it are found, unless the index began in
format 1.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from lngspark.errors import InputError, Unreadable
from lngspark.execution.engine import Engine, Shards
from lngspark.methods import screener_type
from lngspark.methods.screener import Screener
from lngspark.reading.documents import read_part
from lngspark.reading.source import Source
from lngspark.reading.sources import Tree, pack
from lngspark.settings import Settings
from lngspark.storage.cells import cells_of_lists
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

    def describe(self) -> dict[str, Any]:
        """What `run.json` must say for the index to open."""
        return {
            "format": INDEX_FORMAT,
            "method": self.screener.method,
            "counting": msgspec.to_builtins(self.screener),
            "generation": self.generation,
            "shingles": self.has_shingles,
            "parts": {part.name: part.size for part in self.parts},
        }

    def read(self, engine: Engine, schema: pa.Schema) -> Shards[pa.Table]:
        """These columns of the passages."""
        groups = self.tree.spread(pack([[part] for part in self.parts], engine), engine)
        read = self.reader(schema)
        return groups.flat_map(lambda sources: map(read, sources))

    def reader(self, schema: pa.Schema) -> Callable[[Source], pa.Table]:
        """For these columns of one part."""
        return partial(read_part, schema=schema, migrate=None if self.has_shingles else _in_cells)

    def shingles(self, engine: Engine, schema: pa.Schema) -> Shards[pa.Table] | None:
        """These columns of the passages that have shingles, unless the index keeps none."""
        if not self.has_shingles:
            return None
        tables = self.read(engine, schema)
        return tables.map(lambda table: table.filter(table["shingles"].is_valid())).keep()


def _in_cells(part: pa.Table) -> pa.Table:
    """Format 1 has its keys and counts as lists."""
    columns = (cells_of_lists(own) if pa.types.is_nested(own.type) else own for own in part.columns)
    return pa.table(list(columns), part.column_names)


def is_index(tree: Tree) -> bool:
    return tree.run.get("command") == "index"


def refuse_damaged_index(tree: Tree) -> None:
    """Without its `run.json`, an index would be read as a folder of tables that hold no texts."""
    parts = (file for file in tree.files if file.name.startswith(f"{FOLDER}/part-"))
    if not tree.run and (part := next(parts, None)) and _holds_counts(tree, part):
        raise InputError(
            f"{tree.root} is a damaged index: its run.json is missing or unreadable. "
            "If a run was killed while writing it, the next `index` there puts that right."
        )


def _holds_counts(tree: Tree, part: Source) -> bool:
    try:
        with tree.open(part) as stream:
            return {"digest", "keys_0", "counts_0"} <= set(pq.read_schema(stream).names)
    except pa.ArrowException, OSError, Unreadable:
        return False
