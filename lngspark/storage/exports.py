"""Results in other people's formats: a spreadsheet's, and PAN's."""

import csv
import io
import json
import re
from collections.abc import Iterable

import pyarrow as pa

from lngspark.reading.places import Place
from lngspark.reading.problems import Layout
from lngspark.storage.parts import best_first

CSV_ROWS = 100_000
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


class CsvRows:
    """The rows for `results.csv`, chosen in one pass: every text's first few ranks, or if even
    the firsts are too many, the strongest of those. A text's rows must come in rank order."""

    def __init__(self) -> None:
        self._kept: list[pa.Table] = []
        self._texts = 0

    def add(self, results: pa.Table) -> None:
        self._kept.append(results)
        ranked = "rank" in results.column_names
        self._texts += int((results["rank"].to_numpy() == 1).sum()) if ranked else 0
        if sum(map(len, self._kept)) > 2 * CSV_ROWS:
            self._kept = [self.table()]

    def table(self) -> pa.Table:
        rows = pa.concat_tables(self._kept)
        if self._texts:
            rows = rows.filter(rows["rank"].to_numpy() <= max(1, CSV_ROWS // self._texts))
        return best_first(rows)[:CSV_ROWS] if len(rows) > CSV_ROWS else rows


def write_csv(results: pa.Table, path: Place) -> None:
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    writer.writerow(results.column_names)
    writer.writerows(zip(*map(_cells, results.columns), strict=True))
    content = text.getvalue()
    # Excel reads anything but ASCII wrongly unless the file starts with a byte-order mark.
    path.write_bytes(content.encode("ascii" if content.isascii() else "utf-8-sig"))


def write_answers(answers: Iterable[tuple[str, float]], layout: Layout, folder: Place) -> None:
    name = "answers.jsonl" if layout == "pairs" else "answers.txt"
    with io.StringIO(newline="\n") as file:
        for problem_id, value in answers:
            if layout == "pairs":
                print(json.dumps({"id": problem_id, "value": value}), file=file)
            elif layout == "pan13":
                letter = "-" if value == 0.5 else "Y" if value > 0.5 else "N"
                print(problem_id, letter, _rounded(value, 2), file=file)
            else:
                print(problem_id, _rounded(value, 3), file=file)
        (folder / name).write_bytes(file.getvalue().encode())


def _rounded(value: float, decimals: int) -> str:
    """Rounding must not turn an answer into PAN's 0.5, which means no answer."""
    step = 10**-decimals
    if value != 0.5:
        value = max(value, 0.5 + step) if value > 0.5 else min(value, 0.5 - step)
    return f"{value:.{decimals}f}"


def _cells(column: pa.ChunkedArray) -> list[object]:
    values: list[object] = column.to_pylist()
    if not pa.types.is_string(column.type):
        return values
    formulas = {value for value in set(values) if value and _FORMULA.match(str(value))}
    return [f"'{value}" if value in formulas else value for value in values] if formulas else values
