"""A large synthetic corpus, for timing only: accuracy on it says nothing about real authors.

Each synthetic author draws on one novel, as hundreds of others do, and has some pet words. A text
is short runs of that novel's words, a share of them centred on the author's pet words.
"""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.common import WORK
from benchmarks.tasks import novels

PET_WORDS = 40
PET_SHARE = 0.3
RUN_WORDS = 6


class _Novel:
    def __init__(self, text):
        self.words = np.array(text.split(), object)
        numbers = pa.array(self.words).dictionary_encode().indices.to_numpy()
        self.places = np.argsort(numbers, kind="stable")
        self.counts = np.bincount(numbers)
        self.starts = np.cumsum(self.counts) - self.counts
        self.petworthy = np.argsort(-self.counts, kind="stable")[30:1500]

    def write(self, pets, chars, chance):
        runs = chars // (4 * RUN_WORDS)
        chosen = chance.choice(pets, runs)
        near_pet = self.places[self.starts[chosen] + chance.integers(self.counts[chosen])]
        anywhere = chance.integers(len(self.words), size=runs)
        centres = np.where(chance.random(runs) < PET_SHARE, near_pet, anywhere)
        places = centres[:, None] + np.arange(RUN_WORDS) - RUN_WORDS // 2
        return " ".join(self.words[places.ravel() % len(self.words)])[:chars]


def corpus(texts, authors, known_each=2, chars=(2000, 3000), seed=0):
    """The paths of the questioned texts, with their true authors, and of the known texts."""
    folder = WORK / f"synthetic-{texts}-{authors}-{known_each}-{chars[0]}-{seed}"
    paths = folder / "texts.parquet", folder / "authors.parquet"
    if all(path.exists() for path in paths):
        return paths
    folder.mkdir(exist_ok=True)
    chance = np.random.default_rng(seed)
    shelf = [_Novel(text) for _, _, text in novels()]
    homes = [shelf[author % len(shelf)] for author in range(authors)]
    pets = [chance.choice(home.petworthy, PET_WORDS, replace=False) for home in homes]
    writers = chance.integers(authors, size=texts), np.repeat(np.arange(authors), known_each)
    for path, by in reversed(list(zip(paths, writers, strict=True))):
        lengths = chance.integers(chars[0], chars[1] + 1, len(by))
        table = {
            "doc_id": [f"d{number:07d}" for number in range(len(by))],
            "author": [f"a{author:06d}" for author in by],
            "text": [homes[a].write(pets[a], n, chance) for a, n in zip(by, lengths, strict=True)],
        }
        pq.write_table(pa.table(table), path, row_group_size=5000)
    return paths
