"""Which language a text is in."""

from collections import Counter
from collections.abc import Iterable

import pycld2

UNKNOWN = "und"
_SAMPLE_CHARS = 500
# CLD2 still uses a few withdrawn ISO 639 codes.
_CURRENT_CODES = {"iw": "he", "jw": "jv", "un": UNKNOWN, "xx": UNKNOWN}


def language_of(text: str) -> str:
    """The ISO 639 code, judged from the middle of the text, away from titles and signatures."""
    start = max(0, (len(text) - _SAMPLE_CHARS) // 2)
    sample = text[start : start + _SAMPLE_CHARS].replace("\n", " ")
    if not sample.isprintable():  # CLD2 refuses control characters.
        sample = "".join(char if char.isprintable() else " " for char in sample)
    code: str = pycld2.detect(sample, isPlainText=True)[2][0][1].split("-")[0]
    return _CURRENT_CODES.get(code, code)


def main_language(languages: Iterable[str] | Counter[str]) -> str:
    """The most frequent language that was recognised; the first by name on a tie."""
    votes = Counter(languages)
    del votes[UNKNOWN]
    return min(votes, key=lambda language: (-votes[language], language), default=UNKNOWN)
