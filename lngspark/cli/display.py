"""Results on standard output; progress and messages on standard error."""

import re
import sys
import time
from collections.abc import Iterable, Sequence
from typing import Any, Self

import click
lazy import pyarrow as pa
lazy from rich import box
lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TimeElapsedColumn
lazy from rich.table import Table
lazy from rich.text import Text

from lngspark.evidence.verbal import in_words
lazy from lngspark.pipelines.run import Run
lazy from lngspark.storage.parts import best_first
lazy from lngspark.storage.staging import REPORT_FILE

_ROWS_SHOWN = 20
_QUIET_SECONDS = 2
_SECONDS_BETWEEN_LOG_LINES = 15


def harmless(text: str) -> str:
    """Names come from users' files, and must not carry commands for the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda m: ascii(m[0])[1:-1], text)


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    rows = list(rows)
    grid = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for place, name in enumerate(columns):
        numeric = any(isinstance(row[place], int | float) for row in rows)
        grid.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(_cell(value)) for value in row))
    Console(width=None if sys.stdout.isatty() else 160).print(grid)


def verdict(row: dict[str, Any]) -> None:
    for name, value in row.items():
        if value is not None:
            click.echo(f"{name:<11} {_cell(value)}")
    if row["log10_lr"] is not None:
        click.echo(f"{'in words':<11} {in_words(row['log10_lr'])}")


def verdicts(results: pa.Table) -> None:
    _head(results, results.column_names)


def hits(results: pa.Table) -> None:
    firsts = best_first(results.filter(results["rank"].to_numpy() == 1))
    _head(firsts, [name for name in firsts.column_names if name != "rank"])


def figures(report: dict[str, Any]) -> None:
    for name, group in report.items():
        if isinstance(group, dict) and group:
            columns = [name, *next(iter(group.values()))]
            table(columns, ([key, *row.values()] for key, row in group.items()))
    table(["measure", "value"], (row for row in report.items() if not isinstance(row[1], dict)))


def closing(run: Run) -> None:
    lines = list(run.notes)
    for name, statistics in run.inputs.items():
        lines.append(f"{name}: {statistics.used:,} used, {statistics.skipped:,} skipped")
        lines += [f"  {reason}" for reason in statistics.reasons()]
        lines += [
            f"  words left out as a {k}: {n:,}" for k, n in sorted(statistics.left_out.items())
        ]
    counts = run.record["counts"]
    decisions = [f"{counts[k]:,} {k}" for k in ("same", "different", "undecided") if k in counts]
    if decisions and counts["results"] > 1:
        lines.append("decisions: " + ", ".join(decisions))
    if run.call.output:
        lines.append(f"Wrote {run.call.output}")
        if run.overview:
            lines.append(f"Report: {run.place(run.call.output) / REPORT_FILE}")
    click.echo(harmless("\n".join(lines)), err=True)


class ProgressBars:
    """Nothing for a short run; then a bar on a terminal, or a line now and then in a log."""

    def __init__(self) -> None:
        self._started = self._logged = time.monotonic()
        self._bars: Any = None
        self._stage: tuple[str, int] | None = None
        self._stage_started = self._started
        self._done = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if (stage, total) != self._stage or done < self._done:
            self._stage, self._stage_started = (stage, total), now
        self._done = done
        if now - self._started < _QUIET_SECONDS:
            return
        spent = now - self._stage_started
        left = (
            f", about {_duration(spent * (total - done) / done)} left" if 0 < done < total else ""
        )
        line = f"{stage}: {done:,} of {total:,} tasks{left}"
        if sys.stderr.isatty():
            self._draw(line, done, total)
        elif now - self._logged >= _SECONDS_BETWEEN_LOG_LINES:
            self._logged = now
            click.echo(line, err=True)

    def _draw(self, line: str, done: int, total: int) -> None:
        if self._bars is None:
            columns = BarColumn(), "{task.description}", TimeElapsedColumn()
            self._bars = Progress(*columns, console=Console(stderr=True), transient=True)
            self._bars.add_task(line)
            self._bars.start()
        # Kept short of complete, or the clock would stop at the end of the first stage.
        self._bars.update(0, description=line, completed=done, total=total + 1e-9)


def _head(results: pa.Table, columns: list[str]) -> None:
    """The first rows. Empty columns go, and a reason that all rows share is said once."""
    shown = results.slice(0, _ROWS_SHOWN)
    reasons = set(shown["reason"].to_pylist()) if "reason" in columns else set()
    common = reasons.pop() if len(reasons) == 1 and len(shown) > 1 else None
    columns = [name for name in columns if shown[name].null_count < len(shown)]
    columns = [name for name in columns if name != "reason" or not common]
    rows = [[row[name] for name in columns] for row in shown.to_pylist()]
    if columns[-1:] == ["reason"]:
        rows = [[*row[:-1], row[-1] and row[-1].partition(":")[0]] for row in rows]
    table(columns, rows)
    if common:
        click.echo(harmless(f" Reason: {common}"))
    if len(results) > len(shown):
        click.echo(" More rows are in results.csv.")


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else harmless(str(value))


def _duration(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
