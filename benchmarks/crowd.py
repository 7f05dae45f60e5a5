"""Far more authors and posts than any corpus has, made of real posts. For timing only.

A generated author writes in short runs of words from three real bloggers, so their texts have real
words and marks at real rates, and seldom eight words of another's.
"""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks import tasks
from benchmarks.common import WORK

RUN_WORDS = 3
MODELS = 3
_TEXTS_AT_ONCE = 5000


@cache
def _bloggers():
    """All their words, and where each one's start."""
    texts = [" ".join(own) for own in tasks.posts("blogs").values()]
    words = pc.utf8_split_whitespace(pa.array(texts))
    words = words.filter(pc.list_value_length(words).to_numpy() >= 1500)
    return words.flatten(), words.offsets.to_numpy()


def write(name, writers, words):
    """A Parquet file with a text by each of these authors, of about so many words."""
    path = WORK / f"crowd-{name}.parquet"
    if path.exists():
        return path
    (everything, starts), chance = _bloggers(), np.random.default_rng(len(writers))
    models = np.random.default_rng(0).integers(len(starts) - 1, size=(writers.max() + 1, MODELS))
    schema = pa.schema(dict.fromkeys(("doc_id", "author", "text"), pa.string()))
    with pq.ParquetWriter(path.with_suffix(".partial"), schema) as file:
        for first in range(0, len(writers), _TEXTS_AT_ONCE):
            own = slice(first, first + _TEXTS_AT_ONCE)
            runs = words[own] // RUN_WORDS
            drawn = models[np.repeat(writers[own], runs), chance.integers(MODELS, size=runs.sum())]
            places = chance.integers(starts[drawn], starts[drawn + 1] - RUN_WORDS)
            taken = everything.take((places[:, None] + np.arange(RUN_WORDS)).ravel())
            lists = pa.ListArray.from_arrays(np.append(0, np.cumsum(runs)) * RUN_WORDS, taken)
            ids = [f"{n:07d}" for n in range(first, first + len(runs))]
            names = [f"{author:06d}" for author in writers[own]]
            file.write_table(pa.table([ids, names, pc.binary_join(lists, " ")], schema=schema))
    return path.with_suffix(".partial").rename(path)


def known(authors):
    """Four posts of 250 words each."""
    return write(f"known-{authors}", np.repeat(np.arange(authors), 4), np.full(4 * authors, 250))


def questioned(posts, authors):
    """Of the lengths that the speed task's real posts have."""
    chance, lengths = (
        np.random.default_rng(1),
        [len(r["text"].split()) for r in tasks.later_posts()[1]],
    )
    writers = chance.integers(authors, size=posts)
    return write(f"asked-{posts}-{authors}", writers, chance.choice(lengths, posts).clip(30))
