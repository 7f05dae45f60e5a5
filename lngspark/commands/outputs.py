"""The parts of an output that are made on the driver, from what the tasks wrote."""

from collections import Counter
from collections.abc import Mapping

import pyarrow as pa

from lngspark.commands.run import Run, Tables
from lngspark.engine import Shards
from lngspark.pipelines.ledger import Ledger
from lngspark.storage.exports import CSV_ROWS, write_csv
from lngspark.storage.parts import read_batches, read_rows


def write_results(
    run: Run,
    batches: Shards[Tables],
    schemas: Mapping[str, pa.Schema],
    stage: str,
) -> None:
    run.write(batches, schemas, lambda tables: (tables, Ledger()), stage)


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
        head = read_rows(run.folder / "results", CSV_ROWS).sort_by(
            [(n, "ascending") for n in order]
        )
        write_csv(head, run.folder / "results.csv")
    if rows > CSV_ROWS:
        run.notes.append(f"results.csv has {CSV_ROWS:,} of the {rows:,} rows; results/ has all.")
    return head
