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
from lngspark.pipelines.stages.passages import (
    PASSAGES,
    SHINGLES,
    cut_passages,
    runs,
    tally_of,
    with_counts,
)
from lngspark.reading.documents import read_part
from lngspark.reading.records import usable
from lngspark.reading.sources import Source, list_tree, local_path
from lngspark.storage.index import FOLDER, Index, carry_over, describe
from lngspark.storage.staging import read_run
from lngspark.text.normal import normalise


def index(location: str | None, remove: Sequence[str], call: Call) -> Run:
    target = local_path(call.output or "")
    with running("index", replace(call, overwrite=True), [location]) as run:
        # Opened under the lock, so that no update is based on an index that another has replaced.
        earlier = read_run(target).get("command") if target and not call.overwrite else None
        if earlier not in (None, "index"):
            raise InputError(f"{target} holds an earlier result. Add --overwrite to replace it.")
        old = Index.open(list_tree(target), run.settings) if target and earlier else None
        if remove and not old:
            raise InputError(f"{target} is not an index to remove authors from.")
        screener = old.screener if old else prepare.screener(run, None)
        generation = old.generation + 1 if old else 0
        run.part_prefix = f"{generation:05d}-"
        schema = with_counts(PASSAGES.empty_table(), screener.count([])).schema
        schema = schema.append(SHINGLES) if not old or old.has_shingles else schema
        run.declare({FOLDER: schema})
        if old:
            _keep(run, old, pa.array(map(normalise, remove), pa.string()), schema)
        if location:
            _add(run, location, screener, old and _stored(run, screener, schema), schema)
        new = _stored(run, screener, schema)
        census = Authors(new.passages(run.engine, PASSAGES.names), run.engine).census
        run.record |= describe(run.folder, screener, generation, new.has_shingles)
        run.record["counts"] = {
            "authors": len(census),
            "passages": census["passages"].to_numpy().sum().item(),
        }
        run.notes.append(f"The index has {len(census):,} authors.")
    return run


def _stored(run: Run, screener: Screener, schema: pa.Schema) -> Index:
    """The new index, as far as it has been written."""
    tree = list_tree(run.sealed(FOLDER))
    return Index(tree, screener, tree.files, 0, SHINGLES.name in schema.names)


def _keep(run: Run, old: Index, unwanted: pa.Array, schema: pa.Schema) -> None:
    """Parts with an unwanted author are written again, so that nothing of theirs stays on disk."""

    def found_in(part: Source) -> tuple[str, set[str]]:
        authors = read_part(part, ["author"])["author"]
        return part.name, set(authors.filter(pc.is_in(authors, unwanted)).to_pylist())

    found = (
        dict(run.engine.spread(old.parts).map(found_in).collect("Reading")) if len(unwanted) else {}
    )
    if missing := set(unwanted.to_pylist()).difference(*found.values()):
        raise InputError(f"The index has no author named {min(missing)!r}.")
    for part in old.parts:
        if not found.get(part.name):
            carry_over(part, run.folder)
    if changed := [part for part in old.parts if found.get(part.name)]:
        tables = run.engine.spread(changed).map(read_part)
        rest = tables.map(
            lambda t: t.filter(pc.invert(pc.is_in(t["author"], unwanted))).cast(schema)
        )
        run.write(rest.map(lambda table: {FOLDER: table}), {FOLDER: schema}, "Removing")


def _add(run: Run, location: str, screener: Screener, old: Index | None, schema: pa.Schema) -> None:
    stored = old.passages(run.engine, ["digest", "author", "passage"]) if old else None
    given, check = run.input("input", location), partial(prepare.skip_tiny, screener=screener)
    cut = None
    if not old or old.has_shingles:
        cut = prepare.each_others_copies(run, screener, old.shingles(run.engine) if old else None)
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
