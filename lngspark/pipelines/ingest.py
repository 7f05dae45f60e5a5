"""`ingest`: read an input once, into Parquet that every command takes in its place."""

from dataclasses import asdict

import msgspec
import pyarrow as pa

from lngspark.pipelines import prepare
from lngspark.pipelines.job import Audited, Input
from lngspark.pipelines.run import Call, Run, running
from lngspark.reading.answers import truth_file
from lngspark.reading.collection import attribution_problems, without_descriptions
from lngspark.reading.documents import CORPUS_FORMAT
from lngspark.reading.files import KINDS
from lngspark.reading.problems import PROBLEMS, Case, problem_layout, read_cases
from lngspark.reading.records import SKIPPED, STORED_DOCUMENTS, skipped, usable
from lngspark.reading.sources import Tree
from lngspark.reading.statistics import InputStatistics
from lngspark.storage.parts import parts_in


def ingest(location: str, call: Call) -> Run:
    with running("ingest", call, [location]) as run:
        tree = run.tree(location)
        layout = problem_layout(tree)
        holds = "problems" if layout else "documents"
        statistics = _write_problems(run, tree) if layout else _write_documents(run, tree)
        statistics.require_something(location, KINDS)
        run.account(run.input("input", location), statistics)
        parts = {name: len(parts_in(run.tables.sealed(name))) for name in (holds, "skipped")}
        run.record |= {"format": CORPUS_FORMAT, "holds": holds, "layout": layout, "parts": parts}
    return run


def _write_documents(run: Run, tree: Tree) -> InputStatistics:
    def convert(table: pa.Table) -> Audited:
        documents = usable(table).select(STORED_DOCUMENTS.names)
        tables = {"documents": documents, "skipped": skipped(table)}
        return tables, InputStatistics.of_documents(table)

    if collection := attribution_problems(tree):
        run.record["collection"] = msgspec.to_builtins(collection)
        tree = without_descriptions(tree)
    tables = prepare.read(run, Input("input", tree.root, tree), "both")
    schemas = {"documents": STORED_DOCUMENTS, "skipped": SKIPPED}
    return run.write_audited(tables.map(convert), schemas, "Reading")


def _write_problems(run: Run, tree: Tree) -> InputStatistics:
    def convert(batch: list[Case]) -> Audited:
        problems = pa.Table.from_pylist([asdict(case) for case in batch], PROBLEMS)
        tables, statistics = prepare.audit_cases(batch)
        return tables | {"problems": problems}, statistics

    if truth := truth_file(tree):
        (run.folder / truth.name.lower()).write_bytes(tree.read_bytes(truth))
    cases = prepare.in_batches(read_cases(tree, run.settings, run.engine))
    schemas = {"problems": PROBLEMS, "skipped": SKIPPED}
    return run.write_audited(cases.map(convert), schemas, "Reading")
