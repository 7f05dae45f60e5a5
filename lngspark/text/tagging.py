"""Parts of speech, from the Hanover Tagger."""

import re
import threading
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np

from lngspark.errors import InputError
from lngspark.kernels.jit import Array
from lngspark.text.tokens import Tokens

PARTS = ("nouns", "verbs", "adjectives", "adverbs", "prepositions")
# The tag sets are CLAWS5, CGN and STTS.
_TAGGERS = {
    "en": ("en", ("N[NP]", "V", "AJ", "AV|XX0", "PR[PF]")),
    "nl": ("dutch", (r"N\(", "WW", "ADJ", "BW", "VZ")),
    "de": ("ger", ("N[NE]", "V", "ADJ", "ADV|PROAV|PTKNEG", "APP")),
}
_LONGEST_SENTENCE = 100
_LONGEST_WORD = 30
_ONE_AT_A_TIME = threading.Lock()


def has_tagger(language: str) -> bool:
    return language in _TAGGERS


def parts_of_speech(tokens: Tokens, language: str) -> Array:
    """For each token, its place in PARTS, or -1."""
    words = [word[:_LONGEST_WORD] for word in tokens.strings()]
    tags: list[str] = []
    with _ONE_AT_A_TIME:
        tagger = _tagger(language)
        for end in (np.flatnonzero(tokens.ends_sentence) + 1).tolist():
            while len(tags) < end:
                sentence = words[len(tags) : min(end, len(tags) + _LONGEST_SENTENCE)]
                tags += tagger.tag_sent(sentence, taglevel=0)
    return np.array([_part(tag, language) for tag in tags], np.int8)


@cache
def _part(tag: str, language: str) -> int:
    patterns = enumerate(_TAGGERS[language][1])
    return next((place for place, pattern in patterns if re.match(pattern, tag)), -1)


@cache
def _tagger(language: str) -> Any:
    try:
        from HanTa.HanoverTagger import HanoverTagger
    except ImportError:
        raise InputError("`hytai` needs its tagger. Install it: pip install HanTa") from None
    # By its full path: given a bare name, HanTa would unpickle such a file in the current folder.
    return HanoverTagger(str(files("HanTa") / f"morphmodel_{_TAGGERS[language][0]}.pgz"))
