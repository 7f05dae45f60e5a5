"""Documents from the rows of a table."""

import math
from collections.abc import Iterable, Iterator, Set
from typing import Any

from lngspark.reading.records import Record
from lngspark.reading.rows import Columns, Row
from lngspark.settings import Settings

SOURCE_COLUMN = "source"


def document_columns(settings: Settings, option: str = "--text-column") -> Columns:
    return Columns(
        (settings.text_column, settings.id_column, settings.author_column, SOURCE_COLUMN), option
    )


def row_records(
    rows: Iterable[Row], prefix: str, settings: Settings, needed: Set[str]
) -> Iterator[Record]:
    """A row with no id is named by `prefix` and its number. Rows must have the `needed` columns."""
    for number, cells, reason, encoding, sheet, own_name in rows:
        text = cells.get(settings.text_column)
        if isinstance(text, list | dict):
            reason = "its text cell holds a list or an object, not text"
        elif reason is None and (missing := [name for name in needed if name not in cells]):
            reason = f"no column is named {min(missing)!r}"
        given_id = cell_name(cells.get(settings.id_column))
        place = prefix + ":".join(str(part) for part in (sheet, number) if part)
        yield Record(
            doc_id=given_id
            or own_name
            or (f"row {place}" if number and (settings.id_column in cells or reason) else place),
            text=None if reason else cell_text(text),
            author=cell_name(cells.get(settings.author_column)),
            source=cell_name(cells.get(SOURCE_COLUMN)),
            encoding=encoding and encoding.removesuffix("-sig"),
            numbered=given_id is None,
            reason=reason,
        )


def cell_text(cell: Any) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, bytes | bytearray):
        return cell.decode("utf-8", "surrogateescape")
    if isinstance(cell, float):  # Spreadsheets and pandas hold 7 as 7.0, and nothing as NaN.
        return None if math.isnan(cell) else str(cell).removesuffix(".0")
    return str(cell)


def cell_name(cell: Any) -> str | None:
    return (cell_text(cell) or "").strip() or None
