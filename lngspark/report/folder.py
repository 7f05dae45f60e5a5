"""The report of an output folder. It reads the rows in batches, and shows a bounded number."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.errors import InputError
from lngspark.methods.explanation import Explanation
from lngspark.report import charts
from lngspark.report.case import case_page
from lngspark.report.evaluation import plots
from lngspark.report.page import render
from lngspark.storage.parts import best_first, read_batches, read_rows
from lngspark.storage.staging import EVALUATION_FILE, EXPLANATION_FILE, REPORT_FILE, write_whole

_ROWS = 1000
_GROUPS = 100
_MEMBERS = 12
_SKIPPED_ROWS = 200
_COLOURS = {"same": charts.SAME, "different": charts.DIFFERENT, "undecided": charts.NEUTRAL}


def write_report(folder: Path, run: dict[str, Any]) -> Path:
    try:
        page = _page(folder, run)
    except (msgspec.DecodeError, json.JSONDecodeError, UnicodeError):
        raise InputError(f"{folder} is damaged.") from None
    write_whole(folder / REPORT_FILE, page.encode())
    return folder / REPORT_FILE


def _page(folder: Path, run: dict[str, Any]) -> str:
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
    results = _results(folder) if run["command"] in ("verify", "screen", "link") else None
    return render(
        "batch", run=run, results=results, skipped=skipped, evaluation=evaluation, whole_page=True
    )


def _results(folder: Path) -> dict[str, Any]:
    best: list[pa.Table] = []
    groups: dict[Any, set[str]] = defaultdict(set)
    scores, sizes = defaultdict(list), Counter[Any]()
    for table in read_batches(folder / "results"):
        if "rank" in table.column_names:
            table = table.filter(pc.equal(table["rank"], 1)).drop_columns("rank")
        best = [best_first(pa.concat_tables([*best, table]))[:_ROWS]]
        for decision in _COLOURS:
            scores[decision].append(
                table["score"].filter(pc.equal(table["decision"], decision)).to_numpy()
            )
        if "problem_id" not in table.column_names:
            key, *members = (
                ("cluster", "author_a", "author_b")
                if "cluster" in table.column_names
                else ("author", "doc_id")
            )
            for row in (
                table.filter(pc.equal(table["decision"], "same"))
                .select([key, *members])
                .to_pylist()
            ):
                if key == "cluster" or len(groups[row[key]]) < _MEMBERS:
                    groups[row[key]].update(row[name] for name in members)
                sizes[row[key]] = len(groups[row[key]]) if key == "cluster" else sizes[row[key]] + 1
    series = {name: (_COLOURS[name], np.concatenate(parts)) for name, parts in scores.items()}
    series = {name: pair for name, pair in series.items() if len(pair[1])}
    columns = [name for name in best[0].column_names if best[0][name].null_count < len(best[0])]
    return {
        "total": sum(len(values) for _, values in series.values()),
        "decisions": {name: len(values) for name, (_, values) in series.items()},
        "columns": columns,
        "rows": [list(row.values()) for row in best[0].select(columns).to_pylist()],
        "distribution": charts.histogram(series, "score", "results") if series else None,
        "group_count": len(sizes),
        "groups": [
            (name, size, ", ".join(sorted(groups[name])[:_MEMBERS]) + ", …" * (size > _MEMBERS))
            for name, size in sizes.most_common(_GROUPS)
        ],
    }


def _skipped(folder: Path) -> dict[str, Any]:
    total = 0
    rows: list[list[str]] = []
    for table in read_batches(folder / "skipped"):
        total += len(table)
        rows += [list(row.values()) for row in table[: _SKIPPED_ROWS - len(rows)].to_pylist()]
    return {"total": total, "rows": sorted(rows)}
