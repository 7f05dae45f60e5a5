"""`ingest`: read an input once, into Parquet that every command takes in its place."""

from dataclasses import asdict

import msgspec
import pyarrow as pa

from lngspark.pipelines.prepare import in_batches
from lngspark.pipelines.run import Call, Run, Tables, running
from lngspark.pipelines.stages.verification import ledger_of
from lngspark.reading.answers import truth_file
from lngspark.reading.collection import attribution_problems, without_descriptions
from lngspark.reading.documents import CORPUS_FORMAT, read_documents
from lngspark.reading.files import KINDS
from lngspark.reading.problems import PROBLEMS, Case, problem_layout, read_cases
from lngspark.reading.records import DOCUMENTS, SKIPPED, skipped, table_of, usable
from lngspark.reading.sources import Tree
from lngspark.reading.statistics import InputStatistics
from lngspark.storage.parts import write_empty


def ingest(location: str, call: Call) -> Run:
    with running("ingest", call, [location]) as run:
        tree = run.tree(location)
        layout = problem_layout(tree)
        holds = "problems" if layout else "documents"
        ledger = _write_problems(run, tree) if layout else _write_documents(run, tree)
        ledger.require_something(location, KINDS)
        run.account("input", location, ledger)
        write_empty(run.folder, {"skipped": SKIPPED})
        parts = {name: len(list((run.folder / name).iterdir())) for name in (holds, "skipped")}
        run.record |= {"format": CORPUS_FORMAT, "holds": holds, "layout": layout, "parts": parts}
    return run


def _write_documents(run: Run, tree: Tree) -> InputStatistics:
    def convert(table: pa.Table) -> tuple[Tables, InputStatistics]:
        return {
            "documents": usable(table),
            "skipped": skipped(table),
        }, InputStatistics.of_documents(table)

    if collection := attribution_problems(tree):
        run.record["collection"] = msgspec.to_builtins(collection)
        tree = without_descriptions(tree)
    tables = read_documents(tree, "both", run.settings, run.engine)
    return run.write(tables, {"documents": DOCUMENTS, "skipped": SKIPPED}, convert, "Reading")


def _write_problems(run: Run, tree: Tree) -> InputStatistics:
    def convert(batch: list[Case]) -> tuple[Tables, InputStatistics]:
        problems = pa.Table.from_pylist([asdict(case) for case in batch], PROBLEMS)
        rows = table_of((row for case in batch for row in case.skipped), SKIPPED)
        return {"problems": problems, "skipped": rows}, ledger_of(batch)

    if truth := truth_file(tree):
        (run.folder / truth.name.lower()).write_bytes(tree.read_bytes(truth))
    cases = in_batches(read_cases(tree, run.settings, run.engine))
    return run.write(cases, {"problems": PROBLEMS, "skipped": SKIPPED}, convert, "Reading")
