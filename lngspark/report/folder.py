"""The report of an output folder. It reads the rows in batches, and shows a bounded number."""

import json
from typing import Any

import msgspec

from lngspark.errors import InputError
from lngspark.methods.explanation import Explanation
from lngspark.reading.places import Place
from lngspark.report import charts
from lngspark.report.case import case_page
from lngspark.report.evaluation import plots
from lngspark.report.overview import Overview
from lngspark.report.page import render
from lngspark.storage.parts import read_batches, read_rows
from lngspark.storage.staging import EVALUATION_FILE, EXPLANATION_FILE, REPORT_FILE, write_whole

_SKIPPED_ROWS = 200
_COLOURS = {"same": charts.SAME, "different": charts.DIFFERENT, "undecided": charts.NEUTRAL}


def write_report(folder: Place, run: dict[str, Any], overview: Overview | None = None) -> None:
    """With no `overview`, it is made from the folder's results."""
    try:
        page = _page(folder, run, overview)
    except msgspec.DecodeError, json.JSONDecodeError, UnicodeError:
        raise InputError(f"{folder} is damaged.") from None
    write_whole(folder / REPORT_FILE, page.encode())


def _page(folder: Place, run: dict[str, Any], overview: Overview | None) -> str:
    skipped = _skipped(folder)
    if (folder / EXPLANATION_FILE).exists():
        explanation = msgspec.json.decode(
            (folder / EXPLANATION_FILE).read_bytes(), type=Explanation
        )
        (row,), votes = (read_rows(folder / name).to_pylist() for name in ("results", "votes"))
        return case_page(row, votes, explanation, run, skipped)
    evaluation = None
    if (folder / EVALUATION_FILE).exists():
        evaluation = json.loads((folder / EVALUATION_FILE).read_bytes())
        evaluation["plots"] = plots(evaluation["curves"])
    results = _results(folder, overview) if run["command"] in ("verify", "screen", "link") else None
    return render(
        "batch", run=run, results=results, skipped=skipped, evaluation=evaluation, whole_page=True
    )


def _results(folder: Place, overview: Overview | None) -> dict[str, Any]:
    if overview is None:
        overview = Overview()
        for table in read_batches(folder / "results"):
            overview.add(table)
    scores, best = overview.scores(), overview.best()
    series = {decision: (_COLOURS[decision], values) for decision, values in scores.items()}
    return {
        "total": sum(map(len, scores.values())),
        "decisions": {decision: len(values) for decision, values in scores.items()},
        "columns": best.column_names,
        "rows": [list(row.values()) for row in best.to_pylist()],
        "distribution": charts.histogram(series, "score", "results") if series else None,
        "group_count": len(overview.sizes),
        "groups": overview.groups(),
    }


def _skipped(folder: Place) -> dict[str, Any]:
    total = 0
    rows: list[list[str]] = []
    for table in read_batches(folder / "skipped"):
        total += len(table)
        rows += [list(row.values()) for row in table[: _SKIPPED_ROWS - len(rows)].to_pylist()]
    return {"total": total, "rows": sorted(rows)}
