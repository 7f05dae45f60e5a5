"""One file of an input."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, NamedTuple

from lngspark.errors import Unreadable

_USUAL_COMPRESSION = 3


class Logged(NamedTuple):
    """What a table's log says of one of its files."""

    table: str
    """The table's path below the input, ending in `/` unless it is the input."""
    names: Mapping[str, str]
    """Each column's name in the table, by its name in the file. Any other has been dropped."""
    constants: Mapping[str, object]
    """The partition's columns, which the file lacks."""
    deleted: bytes = b""
    """A bit for each row, the lowest first."""

    def has_deleted(self, row: int) -> bool:
        return row // 8 < len(self.deleted) and bool(self.deleted[row // 8] >> row % 8 & 1)


@dataclass(frozen=True, slots=True)
class Source:
    """A file, or some of a Parquet file's row groups."""

    name: str
    """The path below the input, with `/`."""
    location: str
    size: int
    trouble: str | None = None
    data: bytes | None = None
    """The content, where a task can't open `location` itself."""
    row_groups: range | None = None
    logged: Logged | None = None

    @property
    def base_name(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def place(self) -> str:
        """The path whose folders say who wrote it. Those inside a logged table say nothing."""
        return self.logged.table + self.base_name if self.logged else self.name

    @property
    def weight(self) -> int:
        """Roughly how much text it holds."""
        packed = self.name.lower().endswith((".gz", ".zip", ".xlsx", ".parquet", ".orc"))
        return self.size * _USUAL_COMPRESSION if packed and not self.row_groups else self.size

    def open(self) -> IO[bytes]:
        if self.trouble:
            raise Unreadable(self.trouble)
        if self.data is not None:
            return io.BytesIO(self.data)
        try:
            return Path(self.location).open("rb")
        except OSError as error:
            raise Unreadable(f"can't be opened: {error.strerror}") from None
