"""What each code point is, as tables that kernels can read.

The tables are filled a block at a time, as scripts are met: all of Unicode would take a second.
"""

import threading
import unicodedata

import numpy as np

from lngspark.kernels.jit import Array, kernel

SPACE, INVISIBLE, MARK, LETTER, DIGIT, UNSPACED, STOP, SYMBOL = range(8)
"""UNSPACED is a letter of a script that has no spaces between words. STOP can end a sentence."""

_CODE_POINTS = 0x110000
_BLOCK = 256
KINDS = np.zeros(_CODE_POINTS, np.uint8)
PLAIN = np.zeros(_CODE_POINTS, np.uint32)
"""What was typed, where software may have put something prettier."""
LOWER = np.zeros(_CODE_POINTS, np.uint32)
_FILLED = np.zeros(_CODE_POINTS // _BLOCK, np.bool_)
_FILLING = threading.Lock()

_TYPED = {
    pretty: plain
    for plain, all_ in {"'": "‘’‚‛‹›′`´ʼ", '"': "“”„‟«»″", "-": "‐‑‒–—―−"}.items()
    for pretty in all_
}
_STOPS = ".!?…。！？｡।॥؟۔։።။។"
_UNSPACED_SCRIPTS = (
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "HALFWIDTH KATAKANA",
    "IDEOGRAPHIC",
    "THAI",
    "LAO",
    "KHMER",
    "MYANMAR",
    "TIBETAN",
    "YI ",
)


def describe(codes: Array) -> None:
    """Make sure that the tables cover these code points."""
    for block in np.flatnonzero(_missing_blocks(codes, _FILLED)):
        with _FILLING:
            for code in range(block * _BLOCK, (block + 1) * _BLOCK):
                plain = _TYPED.get(chr(code), chr(code))
                KINDS[code], PLAIN[code] = _kind(plain), ord(plain)
                LOWER[code] = ord("σ" if plain == "ς" else plain.lower()[0])
            _FILLED[block] = True


def _kind(char: str) -> int:
    category = unicodedata.category(char)
    if char.isspace():
        return SPACE
    if category in ("Cc", "Cf"):
        return INVISIBLE
    if category[0] == "L":
        return UNSPACED if unicodedata.name(char, "").startswith(_UNSPACED_SCRIPTS) else LETTER
    return {"M": MARK, "N": DIGIT}.get(category[0], STOP if char in _STOPS else SYMBOL)


@kernel
def _missing_blocks(codes: Array, filled: Array) -> Array:
    missing = np.zeros(len(filled), np.bool_)
    missing[0] = not filled[0]
    largest = 0
    for code in codes:
        largest = max(largest, code)
    for code in codes[: len(codes) * (largest >= _BLOCK)]:
        if code >= _BLOCK and not filled[code // _BLOCK]:
            missing[code // _BLOCK] = True
    return missing
