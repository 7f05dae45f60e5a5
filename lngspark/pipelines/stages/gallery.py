"""Author profiles, and the search of them for each questioned text."""

from collections.abc import Iterator
from copy import deepcopy
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.execution.engine import Shards, Shared
from lngspark.kernels.jit import Array
from lngspark.methods.screener import ProfileShard, Ranking, Scorer, Screener
from lngspark.pipelines.stages.authors import Authors, author_runs, pooled_tallies
from lngspark.pipelines.stages.passages import runs, tallies
from lngspark.settings import Settings

_SHARD_BYTES = 192 * 2**20
_BATCH_CHARS = 8_000_000


class _Batch(NamedTuple):
    texts: pa.Table
    search: Any


class Gallery:
    """Profiles are made where the authors' texts are, and broadcast a block at a time."""

    def __init__(
        self, authors: Authors, screener: Screener, scorer: Scorer, settings: Settings
    ) -> None:
        budget = min(int(settings.broadcast_mb * 2**20), authors.engine.largest_share)
        self._engine, self.screener, self.scorer = authors.engine, screener, scorer
        self._shared_scorer = shared_scorer = authors.engine.share(scorer)
        self.blocks = 1
        self._authors = len(authors.names)
        self._block_authors = max(1, min(self._authors, budget // scorer.profile_bytes))
        shard_authors = max(1, min(budget, _SHARD_BYTES) // scorer.profile_bytes)
        self._names = names = authors.engine.share(authors.names)

        def profile(table: pa.Table) -> Iterator[ProfileShard]:
            for own_names, rows in author_runs(table, shard_authors):
                numbers = pc.index_in(own_names, names.value).to_numpy().astype(np.int32)
                yield ProfileShard(
                    numbers, shared_scorer.value.profile(pooled_tallies(rows, screener))
                )

        self._shards = authors.pooled(screener).flat_map(profile)

    def search(self, texts: Shards[pa.Table], top: int) -> Shards[tuple[pa.Table, Ranking]]:
        """`texts` has `chars`, and `text` or stored counts. Its other columns come back."""
        scorer, screener = self._shared_scorer, self.screener
        most, top = self.scorer.batch_size(self._block_authors), min(top, self._authors)

        authors = self._authors

        def begin(table: pa.Table) -> Iterator[_Batch]:
            sizes = np.maximum(table["chars"].to_numpy(), _BATCH_CHARS // most)
            for start, stop in runs(sizes, _BATCH_CHARS):
                yield _Batch(
                    table.take(np.arange(start, stop)),
                    scorer.value.begin(stop - start, top, authors),
                )

        def scan(
            batches: Shards[_Batch], block: Shared[list[ProfileShard]], retrieve: bool, rerank: bool
        ) -> Shards[_Batch]:
            def step(batch: _Batch) -> _Batch:
                counts, search = tallies(batch.texts, screener), deepcopy(batch.search)
                scorer.value.scan(counts, block.value, search, retrieve, rerank)
                return _Batch(batch.texts, search)

            return batches.map(step)

        batches = texts.flat_map(begin)
        for shared, retrieve, rerank, last in self._schedule():
            scanned = scan(batches, shared, retrieve, rerank)
            if not last:
                # Finishing each block before the next keeps one block at a time in a task.
                scanned = scanned.keep()
                scanned.map(lambda _: None).collect("Scoring a block of authors")
                batches.release()
                shared.unpersist()
            batches = scanned
        return batches.map(
            lambda batch: (_without_content(batch.texts), scorer.value.conclude(batch.search))
        )

    def others(self, known: Shards[pa.Table], count: int) -> tuple[Array, Array, Array]:
        """For rows of known text: their author, the closest others, and how close those are."""
        names = self._names

        def without_own(found: tuple[pa.Table, Ranking]) -> tuple[Array, Array, Array]:
            own, ranking = pc.index_in(found[0]["author"], names.value).to_numpy(), found[1]
            order = np.lexsort((-ranking.closeness, ranking.authors == own[:, None]))[:, :count]
            return (
                own,
                np.take_along_axis(ranking.authors, order, 1),
                np.take_along_axis(ranking.closeness, order, 1),
            )

        parts = self.search(known, count + 1).map(without_own).collect("Scoring")
        own, others, closeness = map(np.concatenate, zip(*parts, strict=True))
        return own, others, closeness

    def _schedule(self) -> Iterator[tuple[Shared[list[ProfileShard]], bool, bool, bool]]:
        """Each block, whether to retrieve from it, whether to rerank it, and if it is the last."""
        if self._block_authors == self._authors:
            yield self._only_block, True, True, True
            return
        shards, lengths = self._blocks
        self.blocks = len(lengths)
        for retrieving, sweep in ((True, lengths), (False, lengths[:-1])):
            stream = shards.stream()
            for number, length in enumerate(sweep, 1):
                block = self._engine.share(list(islice(stream, length)))
                ends_sweep = number == len(sweep)
                yield block, retrieving, ends_sweep or not retrieving, ends_sweep and not retrieving

    @cached_property
    def _only_block(self) -> Shared[list[ProfileShard]]:
        return self._engine.share(self._shards.collect("Profiling authors"))

    @cached_property
    def _blocks(self) -> tuple[Shards[ProfileShard], list[int]]:
        """The shards, and how many of them each block takes."""
        shards = self._shards.keep()
        lengths, room = [], 0
        for size in shards.map(lambda shard: len(shard.authors)).collect("Profiling authors"):
            if size > room:
                lengths.append(0)
                room = self._block_authors
            lengths[-1] += 1
            room -= size
        return shards, lengths


def _without_content(texts: pa.Table) -> pa.Table:
    return texts.select(
        [n for n in texts.column_names if not n.startswith(("text", "keys_", "counts_"))]
    )
