"""Cutting a text into passages."""

from itertools import pairwise

_SPACE_WITHIN = 40


def passages(text: str, chars: int | None) -> list[str]:
    """Equal passages of about `chars` characters, cut at spaces where there are any."""
    parts = max(1, round(len(text) / chars)) if chars else 1
    cuts = [0]
    for part in range(1, parts):
        cut = len(text) * part // parts
        cuts.append(max(cut, text.find(" ", cut, cut + _SPACE_WITHIN)))
    return [text[start:stop] for start, stop in pairwise([*cuts, len(text)])]
