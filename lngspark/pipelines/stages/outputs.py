"""The parts of an output that are made on the driver, in one pass over what the tasks wrote."""

from collections import Counter

import pyarrow as pa

from lngspark.pipelines.run import Run
from lngspark.reading.places import remove
from lngspark.report.overview import Overview
from lngspark.storage.exports import CsvRows, write_csv
from lngspark.storage.parts import in_order, read_batches, read_rows

_ROWS_REPORTED_UNASKED = 20_000_000


def summarise(run: Run, order: list[str]) -> pa.Table:
    """Write `results.csv`, count the decisions, and return the rows that were written."""
    run.stop_engine()
    with run.stage("summarising"):
        rows, decisions, chosen, overview = 0, Counter[str](), CsvRows(), Overview()
        for table in read_batches(run.tables.sealed("results")):
            rows += len(table)
            firsts = table.filter(table["rank"].to_numpy() == 1) if "rank" in order else table
            counted = firsts["decision"].value_counts().to_pylist()
            decisions.update({entry["values"]: entry["counts"] for entry in counted})
            chosen.add(table)
            if rows <= _ROWS_REPORTED_UNASKED:
                overview.add(firsts)
        run.overview = overview if rows <= _ROWS_REPORTED_UNASKED else None
        run.record.setdefault("counts", {}).update(results=rows, **decisions)
        head = in_order(chosen.table(), order)
        write_csv(head, run.folder / "results.csv")
    if rows > len(head):
        run.notes.append(
            f"results.csv has the best {len(head):,} of {rows:,} rows; results/ has all."
        )
    return head


def take_answers(run: Run) -> pa.Table:
    """The rows for PAN's answer files. Tasks leave them in a folder, which is removed."""
    folder = run.tables.sealed("answers")
    answers = read_rows(folder)
    remove(folder)
    del run.tables.schemas["answers"]
    return answers
