"""Reading a command's inputs, and accounting for every file and row in them."""

import hashlib
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError
from lngspark.execution.engine import Shards
from lngspark.methods import screener_type
from lngspark.methods.screener import Screener
from lngspark.methods.verifier import Verifier
from lngspark.pipelines.run import Run, Tables
from lngspark.pipelines.stages import verification
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.passages import cut_passages
from lngspark.pipelines.stages.repeats import drop_repeats, without_shared
from lngspark.pipelines.stages.screening import skip_tiny
from lngspark.reading.documents import NO_AUTHOR, Role, read_documents
from lngspark.reading.files import KINDS
from lngspark.reading.problems import Case, read_cases
from lngspark.reading.records import SKIPPED, skipped, table_of, with_column
from lngspark.reading.sources import local_path
from lngspark.reading.statistics import InputStatistics
from lngspark.storage.index import Index, is_index
from lngspark.storage.model import load_model
from lngspark.storage.staging import read_run

_LAYOUT = """Put each author's texts in a sub-folder:
  {root}/first author/letter.txt
  {root}/second author/essay.txt
or give a table with an `author` column (--author-column names another)."""
_CASES_AT_ONCE = 1000
_SHARED_TEXTS_LISTED = 100


def documents(
    run: Run,
    name: str,
    location: str,
    role: Role,
    check: Callable[[pa.Table], pa.Table] | None = None,
    keep_shared: bool = True,
) -> Shards[pa.Table]:
    """An input's documents. Those that are skipped, here or by `check`, go to `skipped/`."""
    tables = read_documents(run.tree(location), role, run.settings, run.engine)
    tables = (tables.map(check) if check else tables).keep()
    if role == "authors":
        tables = without_repeats(run, tables, keep_shared)
    account_for(run, name, location, tables)
    return tables


def screener(run: Run, authors: str | None, model: Verifier | None) -> Screener:
    """An index knows its method, and so does a model."""
    if authors and is_index(run.tree(authors)):
        stored = Index.open(run.tree(authors), run.settings).screener
        if model and model.method != stored.method:
            raise InputError(f"The index's method is {stored.method}; the model's, {model.method}.")
        return stored
    return screener_type(model.method if model else run.settings.method).of(run.settings, model)


def listed_authors(
    run: Run, location: str, screener: Screener, keep_shared: bool = True
) -> Authors:
    tree = run.tree(location)
    if not is_index(tree):
        check = partial(skip_tiny, screener=screener)
        return as_authors(
            run, documents(run, "authors", location, "authors", check, keep_shared), screener
        )
    index = Index.open(tree, run.settings)
    passages = index.passages(run.engine).keep()
    authors = Authors(passages if keep_shared else without_shared(passages, run.engine), run.engine)
    if not len(authors.names):
        raise InputError(f"The index {location} has no authors.")
    identity = hashlib.sha256(json.dumps(tree.run).encode()).hexdigest()
    run.record["index"] = {"path": location, "generation": index.generation, "sha256": identity}
    return authors


def as_authors(run: Run, tables: Shards[pa.Table], screener: Screener) -> Authors:
    return Authors(
        tables.map(partial(cut_passages, chars=screener.passage_chars)).keep(), run.engine
    )


def without_repeats(
    run: Run, tables: Shards[pa.Table], keep_shared: bool, stored: Shards[pa.Table] | None = None
) -> Shards[pa.Table]:
    with run.stage("reading"):
        tables, shared = drop_repeats(tables, run.engine, keep_shared, stored)
    if shared:
        listed = [[{"author": a, "doc_id": d} for a, d in text.filings] for text in shared]
        run.record["texts_under_several_authors"] = listed[:_SHARED_TEXTS_LISTED]
        example = " and ".join(f"{doc_id} ({author})" for author, doc_id in shared[0].filings[:3])
        run.notes.append(
            f"The same text is filed under two or more authors: {example}. "
            f"Such texts: {len(shared):,}; run.json lists them."
        )
    return tables


def account_for(
    run: Run, name: str, location: str, tables: Shards[pa.Table], required: bool = True
) -> None:
    # Ids belong to their input, so a reason says which input it is about, unless that is plain.
    suffix = "" if name in ("texts", "input") else f" (in {name})"

    def convert(table: pa.Table) -> tuple[Tables, InputStatistics]:
        rows = skipped(table)
        reasons = pc.binary_join_element_wise(rows["reason"], suffix, "")
        return {"skipped": with_column(rows, "reason", reasons)}, InputStatistics.of_documents(
            table
        )

    ledger = run.write(tables, {"skipped": SKIPPED}, convert, "Reading")
    if not ledger.used and NO_AUTHOR in ledger.examples:
        loose = ", ".join(ledger.examples[NO_AUTHOR]) + (", …" if ledger.skipped > 5 else "")
        layout = _LAYOUT.format(root=Path(location).stem or "authors")
        raise InputError(f"No text in {location} has an author: {loose}.\n{layout}")
    if required:
        ledger.require_something(location, KINDS)
    run.account(name, location, ledger)


def cases(run: Run, name: str, location: str) -> Shards[Case]:
    found = read_cases(run.tree(location), run.settings, run.engine)
    found = found.map(verification.checked).keep()

    def convert(batch: list[Case]) -> tuple[Tables, InputStatistics]:
        rows = table_of((row for case in batch for row in case.skipped), SKIPPED)
        return {"skipped": rows}, verification.ledger_of(batch)

    ledger = run.write(in_batches(found), {"skipped": SKIPPED}, convert, "Reading")
    if not ledger.used and not any(
        found.map(lambda case: bool(case.problem_id)).collect("Reading")
    ):
        ledger.require_something(location, "problems")
    run.account(name, location, ledger)
    return found


def in_batches(found: Shards[Case]) -> Shards[list[Case]]:
    def batches(_: int, part: Iterator[Case]) -> Iterator[list[Case]]:
        return iter(lambda: list(islice(part, _CASES_AT_ONCE)), [])

    return found.map_partitions(batches)


def model(run: Run, location: str | None) -> Verifier | None:
    if location is None:
        return None
    path = local_path(location)
    if path is None:
        raise InputError(f"A model must be a path on this machine, not {location}.")
    found = load_model(path)
    run.record["model"] = {"path": location, **read_run(path)["model"]}
    return found.adopt(run.settings)
