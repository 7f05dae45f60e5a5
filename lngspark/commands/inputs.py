"""Reading a command's inputs, and accounting for every file and row in them."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from lngspark.commands.run import Run, Tables
from lngspark.engine import Shards
from lngspark.errors import InputError
from lngspark.methods.verifier import Verifier
from lngspark.pipelines import verification
from lngspark.pipelines.ledger import Ledger
from lngspark.pipelines.repeats import drop_repeats
from lngspark.reading.documents import NO_AUTHOR, Role, read_documents
from lngspark.reading.files import KINDS
from lngspark.reading.problems import Case, read_cases
from lngspark.reading.records import SKIPPED, skipped, table_of, with_column
from lngspark.reading.sources import local_path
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


def without_repeats(run: Run, tables: Shards[pa.Table], keep_shared: bool) -> Shards[pa.Table]:
    with run.stage("reading"):
        tables, shared = drop_repeats(tables, run.engine, keep_shared)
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

    def convert(table: pa.Table) -> tuple[Tables, Ledger]:
        rows = skipped(table)
        reasons = pc.binary_join_element_wise(rows["reason"], suffix, "")
        return {"skipped": with_column(rows, "reason", reasons)}, Ledger.of_documents(table)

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

    def convert(batch: list[Case]) -> tuple[Tables, Ledger]:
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
