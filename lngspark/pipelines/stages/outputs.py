"""The parts of an output that are made on the driver, from what the tasks wrote."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa

from lngspark.execution.engine import Shards
from lngspark.pipelines.run import Run, Tables
from lngspark.reading.statistics import InputStatistics
from lngspark.storage.exports import CSV_ROWS, write_csv
from lngspark.storage.parts import best_first, read_batches


def write_results(
    run: Run,
    batches: Shards[Tables],
    schemas: Mapping[str, pa.Schema],
    stage: str,
) -> None:
    run.write(batches, schemas, lambda tables: (tables, InputStatistics()), stage)


def summarise(run: Run, order: list[str]) -> pa.Table:
    """Write `results.csv`, count the decisions, and return the rows that were written."""
    run.stop_engine()
    with run.stage("summarising"):
        rows, decisions = 0, Counter[str]()
        for table in read_batches(run.folder / "results", [*order, "decision"]):
            rows += len(table)
            firsts = table.filter(table["rank"].to_numpy() == 1) if "rank" in order else table
            counted = firsts["decision"].value_counts().to_pylist()
            decisions.update({entry["values"]: entry["counts"] for entry in counted})
        run.record.setdefault("counts", {}).update(results=rows, **decisions)
        texts = decisions.total()
        head = _strongest(run.folder / "results", max(1, CSV_ROWS // max(1, texts)))
        head = head.sort_by([(name, "ascending") for name in order])
        write_csv(head, run.folder / "results.csv")
    if rows > len(head):
        run.notes.append(
            f"results.csv has the best {len(head):,} of {rows:,} rows; results/ has all."
        )
    return head


def _strongest(folder: Path, ranks: int) -> pa.Table:
    """Every text's first few ranks, or if even the firsts are too many, the strongest of those."""
    kept: list[pa.Table] = []
    for table in read_batches(folder):
        kept.append(
            table.filter(table["rank"].to_numpy() <= ranks)
            if "rank" in table.column_names
            else table
        )
        if sum(map(len, kept)) > CSV_ROWS:
            kept = [best_first(pa.concat_tables(kept))[:CSV_ROWS]]
    return pa.concat_tables(kept)
