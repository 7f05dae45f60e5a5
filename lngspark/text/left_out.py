"""Passages that are no evidence of their writer's style, and taking them out of a text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_RETWEET_OR_LINK = re.compile(r"(?<![A-Za-z])(?:RT @\w.*|(?:https?://|www\.\w)[!-~…]*)")
"""A retweet runs to the end of its line. What comes before it is its writer's own comment."""


class LeftOut(NamedTuple):
    """A passage of a text, by its characters."""

    start: int
    end: int
    words: int


def retweets_and_links(text: str) -> list[LeftOut]:
    # These are far quicker than the pattern, and a single character is the quickest to look for.
    if not (("@" in text and "RT @" in text) or ("/" in text and "://" in text) or "www." in text):
        return []
    return [LeftOut(*m.span(), len(m[0].split())) for m in _RETWEET_OR_LINK.finditer(text)]


def blanked(text: str, passages: Iterable[LeftOut]) -> str:
    """With spaces in place of these passages, which ascend, so that places in it stay the same."""
    parts, done = [], 0
    for start, end, _ in passages:
        parts += [text[done:start], " " * (end - start)]
        done = end
    return "".join([*parts, text[done:]])


def without(text: str, passages: Iterable[LeftOut]) -> str:
    """With a space in place of each of these passages, which may overlap."""
    parts, done = [], 0
    for start, end, _ in sorted(passages):
        parts.append(text[done:start])
        done = max(done, end)
    return " ".join(filter(None, (part.strip(" ") for part in [*parts, text[done:]])))
