"""The stated limits on input. Each is checked before the work that it bounds."""

from lngspark.errors import Unreadable

MB = 10**6
DOCUMENT_BYTES = 128 * MB
"""One document's file, and one row of a table."""
TEXT_CHARS = 64 * MB


def check_size(size: int, limit: int = DOCUMENT_BYTES, what: str = "a document") -> None:
    if size > limit:
        raise Unreadable(f"larger than the limit of {limit // MB:,} MB for {what}")
