"""Author profiles, and the search of them for each questioned text."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.engine import Shards, Shared
from lngspark.methods.screener import Piece, Ranking, Scorer, Screener
from lngspark.pipelines.authors import Authors, author_runs, pooled_tallies
from lngspark.pipelines.passages import runs, tallies

_PIECE_BYTES = 128 * 2**20
_BATCH_CHARS = 8_000_000


class _Batch(NamedTuple):
    texts: pa.Table
    search: Any


class Gallery:
    """Profiles are made where the authors' texts are, and broadcast a block at a time."""

    def __init__(self, authors: Authors, screener: Screener, scorer: Scorer, budget: int) -> None:
        self._engine, self._screener, self._scorer = authors.engine, screener, scorer
        self._shared_scorer = shared_scorer = authors.engine.share(scorer)
        self.blocks = 1
        self._authors = len(authors.names)
        self._block_authors = max(1, min(self._authors, budget // scorer.profile_bytes))
        piece_authors = max(1, min(budget, _PIECE_BYTES) // scorer.profile_bytes)
        names = authors.engine.share(authors.names)

        def profile(table: pa.Table) -> Iterator[Piece]:
            for own_names, rows in author_runs(table, piece_authors):
                numbers = pc.index_in(own_names, names.value).to_numpy().astype(np.int32)
                yield Piece(numbers, shared_scorer.value.profile(pooled_tallies(rows, screener)))

        self._pieces = authors.pooled(screener).flat_map(profile)

    def search(self, texts: Shards[pa.Table], top: int) -> Shards[tuple[pa.Table, Ranking]]:
        """`texts` has `chars`, and `text` or stored counts. Its other columns come back."""
        scorer, screener = self._shared_scorer, self._screener
        most, top = self._scorer.batch_size(self._block_authors), min(top, self._authors)

        def begin(table: pa.Table) -> Iterator[_Batch]:
            sizes = np.maximum(table["chars"].to_numpy(), _BATCH_CHARS // most)
            for start, stop in runs(sizes, _BATCH_CHARS):
                yield _Batch(
                    table.take(np.arange(start, stop)), scorer.value.begin(stop - start, top)
                )

        def scan(
            batches: Shards[_Batch], block: Shared[list[Piece]], survey: bool, rank: bool
        ) -> Shards[_Batch]:
            def step(batch: _Batch) -> _Batch:
                counts = tallies(batch.texts, screener)
                scorer.value.scan(counts, block.value, batch.search, survey, rank)
                return batch

            return batches.map(step)

        batches = texts.flat_map(begin)
        for block, survey, rank, last in self._schedule():
            shared = self._engine.share(block)
            del block
            scanned = scan(batches, shared, survey, rank)
            if not last:
                # Finishing each block before the next keeps one block at a time in a task.
                scanned = scanned.keep()
                scanned.map(lambda _: None).collect("Scoring a block of authors")
                batches.release()
                shared.unpersist()
            batches = scanned
        return batches.map(lambda batch: (batch.texts, scorer.value.conclude(batch.search)))

    def _schedule(self) -> Iterator[tuple[list[Piece], bool, bool, bool]]:
        """Each block, whether to survey it, whether to rank it, and whether it is the last."""
        if self._block_authors == self._authors:
            yield self._pieces.collect("Profiling authors"), True, True, True
            return
        pieces = self._pieces.keep()
        sizes = pieces.map(lambda piece: len(piece.authors)).collect("Profiling authors")
        lengths, room = [], 0
        for size in sizes:
            if size > room:
                lengths.append(0)
                room = self._block_authors
            lengths[-1] += 1
            room -= size
        self.blocks = len(lengths)
        stream = pieces.stream()
        for number, length in enumerate(lengths, 1):
            yield [next(stream) for _ in range(length)], True, number == len(lengths), False
        stream = pieces.stream()
        for number, length in enumerate(lengths[:-1], 2):
            yield [next(stream) for _ in range(length)], False, True, number == len(lengths)
        pieces.release()
