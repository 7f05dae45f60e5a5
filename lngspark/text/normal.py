"""The normal form that every text has before anything is counted."""

import hashlib
import unicodedata


def normalise(text: str) -> str:
    """Unicode NFC, line ends as a line feed, no byte-order mark. Case and spacing stay."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return unicodedata.normalize("NFC", text.lstrip("\ufeff"))


def digest(text: str) -> bytes:
    """The identity of a text: SHA-256 of its UTF-8 form."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()
