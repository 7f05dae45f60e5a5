"""The stated limits on input. Each is checked before the work that it bounds."""

from lngspark.errors import Unreadable

MB = 10**6
DOCUMENT_BYTES = 128 * MB
"""One document's file, the XML inside a Word file, and one row of a table."""
TEXT_CHARS = 64 * MB
MEMBER_BYTES = 2000 * MB
"""One table or archive inside an archive, which is held in memory."""
ARCHIVE_DEPTH = 3
ARCHIVE_FILES = 1_000_000
MARKUP_DEPTH = 5000
PDF_PAGES = 20_000
_ALWAYS_UNPACKED_BYTES = 128 * MB
_MOST_COMPRESSION = 100


def check_size(size: int, limit: int = DOCUMENT_BYTES, what: str = "a document") -> None:
    if size > limit:
        raise Unreadable(f"larger than the limit of {limit // MB:,} MB for {what}")


class Allowance:
    """How much one input file may unpack to, with all that is packed inside it. Prose shrinks
    to a third or so; only a file made to exhaust memory shrinks to a hundredth."""

    def __init__(self, packed: int) -> None:
        self._limit = max(_ALWAYS_UNPACKED_BYTES, _MOST_COMPRESSION * packed)
        self._spent = 0

    def spend(self, unpacked: int) -> None:
        if self._spent + unpacked > self._limit:
            raise Unreadable(f"unpacks to more than the limit of {self._limit // MB:,} MB")
        self._spent += unpacked
