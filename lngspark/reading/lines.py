"""Tables that are text: JSON Lines and CSV. A file's start says how any of its lines are read, so
that the parts of a large one can be read side by side."""

import csv
import json
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

from lngspark.errors import Unreadable
from lngspark.reading.limits import DOCUMENT_BYTES, check_size
from lngspark.reading.rows import HEADER_WITHIN, Columns, Row, grid_rows

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"

type LineTable = JsonLines | Delimited


class JsonLines(NamedTuple):
    columns: Columns
    encoding: str
    above: int = 0

    @classmethod
    def of(cls, text: IO[str], columns: Columns, encoding: str) -> tuple[JsonLines, Iterator[str]]:
        """With its lines."""
        lines = filter(str.strip, _lines(text))
        first = list(islice(lines, 1))
        if "".join(first).strip() in ("[", "{"):
            raise Unreadable("indented JSON, not JSON Lines: put one object on each line")
        return cls(columns, encoding), chain(first, lines)

    def rows(self, lines: Iterable[str], above: int) -> Iterator[Row]:
        places: dict[tuple[str, ...], dict[str, int]] = {}
        # Numbers stay as they were typed: an id of 1.10 is not 1.1.
        decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
        for number, line in enumerate(filter(str.strip, lines), 1):
            try:
                value = decoder.decode(line.lstrip("\ufeff"))
                if not isinstance(value, dict):
                    raise Unreadable("not a JSON object: JSON Lines has one object on each line")
                header, cells = tuple(value), list(value.values())
                if header not in places:
                    places = {header: self.columns.locate(header)}
                found = {name: cells[place] for name, place in places[header].items()}
                yield Row(number, found, encoding=self.encoding)
            except json.JSONDecodeError as error:
                yield Row(number, {}, f"not valid JSON: {error.msg} (character {error.colno})")
            except RecursionError:
                yield Row(number, {}, "JSON nested too deeply")
            except Unreadable as error:
                yield Row(number, {}, str(error))


class Delimited(NamedTuple):
    columns: Columns
    encoding: str
    above: int
    """The lines of the header, and of any title."""
    header: list[str]
    """Its line."""
    separator: str
    by_spark: bool

    @classmethod
    def of(
        cls, text: IO[str], columns: Columns, encoding: str, by_spark: bool
    ) -> tuple[Delimited, Iterator[str]]:
        """With the lines below its header."""
        lines = _lines(text)
        head = list(islice(lines, HEADER_WITHIN))
        if not "".join(head).strip():
            raise Unreadable("empty")
        starts = [re.split(f"[{_SEPARATORS}]", line[:100_000]) for line in head]
        first = columns.header_among(starts)
        # Prose is full of commas, so the separator is taken from the header alone.
        bare_header = re.sub(r'"[^"]*"|[^\t\x20-\x7e]', "x", head[first][:100_000].rstrip("\r\n"))
        separator = _NO_SEPARATOR
        if re.search(f"[{_SEPARATORS}]", bare_header):
            separator = csv.Sniffer().sniff(bare_header, _SEPARATORS).delimiter
        table = cls(columns, encoding, first + 1, [head[first]], separator, by_spark)
        return table, chain(head[first + 1 :], lines)

    def rows(self, lines: Iterable[str], above: int) -> Iterator[Row]:
        """Of whole rows' lines, that have so many above them in the file. Numbered from 1."""
        cells = self._cells(chain(self.header, lines), above - len(self.header))
        return (row._replace(encoding=self.encoding) for row in grid_rows(cells, self.columns))

    def unfinished(self, lines: list[str], in_a_cell: bool) -> int:
        """How many of the last lines are of a row that goes on past them. `in_a_cell` says that the
        first goes on with a quoted cell."""
        first = [f'"{line}' if in_a_cell else line for line in lines[:1]]
        # An empty line is a row of its own, unless it is inside a cell.
        ((_, last),) = deque(self._parsed(chain(first, islice(lines, 1, None), ["\n"])), 1)
        return len(last) - 1

    def _cells(self, lines: Iterable[str], above: int) -> Iterator[list[str] | Unreadable]:
        for cells, taken in self._parsed(lines):
            if not isinstance(cells, csv.Error):
                yield cells
            elif self.separator == "\t" and all("\t" in line for line in taken):
                # TSV is often written with no quoting, so a quotation mark is only text.
                yield from (line.rstrip("\r\n").split("\t") for line in taken)
            else:
                span = f"{above + 1} to {above + len(taken)}"
                yield Unreadable(f"broken quoting in lines {span}: {cells}")
            above += len(taken)

    def _parsed(self, lines: Iterable[str]) -> Iterator[tuple[list[str] | csv.Error, list[str]]]:
        """Each row's cells, and its lines."""
        taken: list[str] = []

        def noted() -> Iterator[str]:
            for line in _without_backslashes(lines) if self.by_spark else lines:
                taken.append(line)
                yield line

        csv.field_size_limit(DOCUMENT_BYTES)
        reader = csv.reader(noted(), delimiter=self.separator, strict=True, skipinitialspace=True)
        while True:
            taken = []
            try:
                yield next(reader), taken
            except StopIteration:
                return
            except csv.Error as error:
                yield error, taken


def _without_backslashes(lines: Iterable[str]) -> Iterator[str]:
    """Spark escapes a quotation mark or a backslash with a backslash, but only in a quoted cell.
    Python's `escapechar` would take them out of the other cells too."""
    quoted = False

    def plain(found: re.Match[str]) -> str:
        nonlocal quoted
        if quoted and len(found[0]) == 2:
            return found[0][1].replace('"', '""')
        quoted ^= found[0].endswith('"')
        return found[0]

    return (re.sub(r'\\[\\"]|"', plain, line) for line in lines)


def _lines(text: IO[str]) -> Iterator[str]:
    while line := text.readline(DOCUMENT_BYTES + 1):
        check_size(len(line), what="a row")
        yield line
