"""Claims in a script without spaces. No corpus of one is at hand, so English is written in a code.

Each word always becomes the same few characters. That keeps a writer's choice of words, but loses
capitals, spaces and some marks. It has nothing of what real Japanese adds, such as the choice
between kana and kanji.
"""

import random
import re
from collections import Counter
from functools import cache

from benchmarks import claims
from benchmarks.common import header, row

_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?")
_ENDING = re.compile(r"(.{3,}?|.*)(ing|ed|ly|s|ness|er|est|ful|)")
_MARKS = str.maketrans(",;.:!?", "、、。。！？", " \n")
_HIRAGANA, _KANJI = (0x3042, 82, 1.5), (0x4E00, 3000, 3)
"""A script's first character, how many it has, and how unevenly they are used."""


def _spelled(word, length, script):
    (first, count, skew), chance = script, random.Random(word)
    return "".join(chr(first + int(count * chance.random() ** skew)) for _ in range(length))


def recoded(known, asked):
    """The commonest words and the endings are kana, and other stems kanji."""
    words = Counter(word for r in known for word in _WORD.findall(r["text"].lower()))
    ranks = {word: rank for rank, (word, _) in enumerate(words.most_common(700))}

    @cache
    def code(word):
        if (rank := ranks.get(word, 700)) < 250:
            return _spelled(word, 1 + (rank >= 20) + (rank >= 100), _HIRAGANA)
        stem, ending = _ENDING.fullmatch(word).groups()
        stem = _spelled(stem, 1 + (rank == 700), _KANJI)
        return stem + _spelled(ending, -(-len(ending) // 2), _HIRAGANA)

    def written(text):
        return _WORD.sub(lambda word: code(word[0]), text.lower()).translate(_MARKS)

    return [[r | {"text": written(r["text"])} for r in side] for side in (known, asked)]


def main():
    header("half of the authors off the list", *(f"--fdr {rate}" for rate in claims.RATES))
    for task, splits in ((claims.bloggers, 2), (claims.novelists, 6)):
        lists = (recoded(*task(split)) for split in range(splits))
        row(f"{task.__name__}, {splits} splits", *claims.rates(lists))
