"""`index`: count known texts once, add to them later, and take an author out again."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError
from lngspark.methods.screener import Screener
from lngspark.pipelines import prepare
from lngspark.pipelines.job import Tables
from lngspark.pipelines.run import Call, Run, running
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.copying import KNOWN
from lngspark.pipelines.stages.passages import (
    PASSAGES,
    SHINGLES,
    counted_schema,
    cut_passages,
    runs,
    tally_of,
    with_counts,
)
from lngspark.reading.records import usable
from lngspark.reading.source import Source
from lngspark.storage.index import FOLDER, Index
from lngspark.storage.staging import read_run
from lngspark.text.normal import normalise


def index(location: str | None, remove: Sequence[str], call: Call) -> Run:
    with running("index", replace(call, overwrite=True), [location]) as run:
        # Opened under the lock, so that no update is based on an index that another has replaced.
        target = run.place(call.output or "")
        earlier = None if call.overwrite else read_run(target).get("command")
        if earlier not in (None, "index"):
            raise InputError(f"{target} holds an earlier result. Add --overwrite to replace it.")
        old = Index.open(run.list_tree(target), run.settings) if earlier else None
        if remove and not old:
            raise InputError(f"{target} is not an index to remove authors from.")
        screener = old.screener if old else prepare.screener(run, None)
        schema = counted_schema(screener)
        schema = schema.append(SHINGLES) if not old or old.has_shingles else schema
        run.tables.declare({FOLDER: schema})
        kept = _keep(run, old, pa.array(map(normalise, remove), pa.string()), schema) if old else []
        run.kept = [part.name for part in kept]

        def so_far() -> Index:
            tree = run.list_tree(run.tables.sealed(FOLDER))
            new = (file for file in tree.files if file.name.startswith("part-"))
            parts = [*kept, *(replace(part, name=f"{FOLDER}/{part.name}") for part in new)]
            generation = old.generation + 1 if old else 0
            return Index(tree, screener, parts, generation, SHINGLES.name in schema.names)

        if location:
            _add(run, location, screener, old and so_far(), schema)
        new = so_far()
        census = Authors(new.read(run.engine, PASSAGES), run.engine).census
        run.record |= new.describe()
        run.record["counts"] = {
            "authors": len(census),
            "passages": census["passages"].to_numpy().sum().item(),
        }
        run.notes.append(f"The index has {len(census):,} authors.")
    return run


def _keep(run: Run, old: Index, unwanted: pa.Array, schema: pa.Schema) -> list[Source]:
    """The parts that stay as they are. Those with an unwanted author are written again, so that
    nothing of theirs stays on disk. Each is read whole, so that damage shows in time."""

    read = old.reader(schema)

    def inspect(part: Source) -> tuple[str, set[str] | None]:
        authors = read(part)["author"]
        found = set(authors.filter(pc.is_in(authors, unwanted)).to_pylist())
        return part.name, found if len(authors) else None

    parts = old.tree.spread([[part] for part in old.parts], run.engine)
    found = dict(parts.flat_map(partial(map, inspect)).collect("Reading"))
    if missing := set(unwanted.to_pylist()).difference(*filter(None, found.values())):
        raise InputError(f"The index has no author named {min(missing)!r}.")
    if changed := [part for part in old.parts if found[part.name]]:
        tables = replace(old, parts=changed).read(run.engine, schema)
        rest = tables.map(lambda t: {FOLDER: t.filter(pc.invert(pc.is_in(t["author"], unwanted)))})
        run.write(rest, {FOLDER: schema}, "Removing")
    return [part for part in old.parts if found[part.name] == set()]


def _add(run: Run, location: str, screener: Screener, old: Index | None, schema: pa.Schema) -> None:
    stored = old.read(run.engine, PASSAGES) if old else None
    given, check = run.input("input", location), partial(prepare.skip_tiny, screener=screener)
    cut = None
    if not old or old.has_shingles:
        cut = prepare.each_others_copies(
            run, screener, old.shingles(run.engine, KNOWN) if old else None
        )
    documents = prepare.documents(run, given, "authors", check, cut, stored=stored)

    def count(table: pa.Table) -> Iterator[Tables]:
        passages = cut_passages(table, screener.chunk_chars)
        later = passages["passage"].to_numpy() > 0
        texts = pa.array(np.cumsum(~later) - 1, mask=later)
        shingles = (
            usable(table, "shingles")[0].take(texts) if SHINGLES.name in schema.names else None
        )
        for start, stop in runs(passages["chars"].to_numpy()):
            rows = with_counts(passages[start:stop], tally_of(passages[start:stop], screener))
            yield {FOLDER: rows.append_column(SHINGLES, shingles[start:stop]) if shingles else rows}

    run.write(documents.flat_map(count), {FOLDER: schema}, "Counting")
