"""Why a case got its verdict, as plain data that a report or a program can use."""

from msgspec import Struct

SHOWN_CHARS = 30_000
"""Of each side. The verdict rests on all of the text."""


class Feature(Struct, frozen=True):
    label: str
    view: str
    weight: float
    known: float | None = None
    questioned: float | None = None
    background: float | None = None
    """Uses per 1,000 words."""


class Stretch(Struct, frozen=True, array_like=True):
    text: str
    shade: int | None = 0
    """From -3, for different authors, to 3, for the same. None where the text was left out."""


class Explanation(Struct, frozen=True):
    known: list[list[Stretch]]
    questioned: list[Stretch]
    shortened: bool = False
    evidence: float | None = None
    even_at: float | None = None
    """The evidence that favours neither side."""
    features: list[Feature] = []
    """The heaviest on each side, then the rest as sums. Their weights add up to `evidence`."""
    left_out: list[str] = []
    rolling: list[tuple[int, float]] = []
    """The evidence of windows along the questioned text, by the word at their middle."""
    same: list[float] = []
    different: list[float] = []
    """The evidence of the model's validation problems."""
    bounds: tuple[float, float] | None = None


def shown(texts: list[str]) -> list[str]:
    """The starts of one side's texts, within what a page can hold."""
    texts = texts[:50]
    return [text[: SHOWN_CHARS // len(texts)] for text in texts]
