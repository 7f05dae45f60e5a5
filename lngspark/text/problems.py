"""What verification works on: a problem, and texts to learn from."""

from collections.abc import Sequence
from typing import NamedTuple

from lngspark.text.language import language_of, main_language

_UNKNOWN_WRITER = "\0"


class Problem(NamedTuple):
    """Did the author of `known` write `questioned`? Texts are in normal form."""

    problem_id: str
    known: Sequence[str]
    questioned: str
    same: bool | None = None
    group: int | None = None
    """Problems made from the same authors share a group, and so a fold."""

    @property
    def texts(self) -> list[str]:
        return [*self.known, self.questioned]

    def language(self, assumed: str | None = None) -> str:
        return assumed or main_language(map(language_of, self.texts))


def unknown_writer(source: str) -> str:
    """A name for whoever wrote a source that has no author. A NUL sets it apart from real ones."""
    return _UNKNOWN_WRITER + source


def named_author(writer: str) -> str | None:
    return None if writer.startswith(_UNKNOWN_WRITER) else writer


class Text(NamedTuple):
    text: str
    language: str
    author: str | None = None
    source: str | None = None

    @property
    def writer(self) -> str:
        """Equal for texts that count as one person's. Training pairs need a real `author`."""
        return self.author or unknown_writer(self.source or self.text)
