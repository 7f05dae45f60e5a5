"""Author profiles, and the search of them for each questioned text."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.evidence.searches import Searches
from lngspark.execution.blocks import Block, free, in_blocks, piece_bytes, to_the_driver
from lngspark.execution.engine import Shards, one_thread
from lngspark.kernels.jit import Array
from lngspark.methods.screener import (
    NOBODY,
    Chunks,
    FitContext,
    ProfileShard,
    Ranking,
    Scorer,
    Screener,
)
from lngspark.pipelines.stages.authors import Authors, CountedAuthors, author_runs
from lngspark.pipelines.stages.passages import author_chunks, bounds_of, runs, text_chunks
from lngspark.settings import Settings

_BATCH_CHARS = 8_000_000
Rankings = Shards[tuple[pa.Table, Ranking]]


class _Batch(NamedTuple):
    content: pa.Table
    """Questioned texts, or the passages of some authors."""
    labels: pa.Table
    """A row per text or author, which comes back with the ranking."""
    search: Any


class Gallery:
    """Profiles are made where the authors' texts are, and broadcast a block at a time."""

    def __init__(
        self,
        authors: Authors,
        passages: Shards[pa.Table],
        screener: Screener,
        scorer: Scorer,
        settings: Settings,
    ) -> None:
        """`passages` is `authors.together`."""
        budget = authors.engine.share_budget(settings.broadcast_mb)
        self._engine, self._screener, self._scorer = authors.engine, screener, scorer
        self._shared_scorer = shared_scorer = authors.engine.share(scorer)
        self._authors, self._budget = len(authors.names), budget
        self._bytes_each = scorer.profile_bytes(float(authors.census["chars"].to_numpy().mean()))
        self._block_authors = max(1, min(self._authors, budget // self._bytes_each))
        shard_authors = max(1, piece_bytes(authors.engine, budget) // self._bytes_each)
        self._names = names = authors.engine.share(authors.names)

        def profile(table: pa.Table) -> Iterator[ProfileShard]:
            for own_names, rows in author_runs(table, shard_authors):
                numbers = pc.index_in(own_names, names.value).to_numpy().astype(np.int32)
                counts = author_chunks(rows, screener)
                yield ProfileShard(numbers, shared_scorer.value.profile(counts, numbers))

        self._shards = passages.flat_map(profile)

    @property
    def blocks(self) -> int:
        return len(self._blocks)

    def search(self, texts: Shards[pa.Table], top: int, passing_over: bool = False) -> Rankings:
        """`texts` has `text` and `chars`, and if `passing_over`, each one's `own` author. Its other
        columns come back."""
        most = self._scorer.batch_size(self._block_authors)

        def cut(table: pa.Table) -> Iterator[tuple[pa.Table, pa.Table, Array]]:
            sizes = np.maximum(table["chars"].to_numpy(), _BATCH_CHARS // most)
            for start, stop in runs(sizes, _BATCH_CHARS):
                rows = table.take(np.arange(start, stop))
                own = rows["own"].to_numpy() if passing_over else np.full(len(rows), NOBODY)
                yield rows, rows.drop_columns("text"), own

        top = min(top, self._authors - passing_over)
        return self._search(texts.flat_map(cut), text_chunks, top)

    def others(self, passages: Shards[pa.Table], count: int) -> tuple[Array, Array, Searches]:
        """For tables of listed authors' passages, in order: each author's number, the closest
        other authors to their passages there, and how close those are."""
        names, most = self._names, self._scorer.batch_size(self._block_authors)

        def cut(table: pa.Table) -> Iterator[tuple[pa.Table, pa.Table, Array]]:
            each = int(_BATCH_CHARS * len(table["author"].unique()) / (1 + _chars(table)))
            for own_names, rows in author_runs(table, max(1, min(most, each))):
                own = pc.index_in(own_names, names.value).to_numpy()
                chars = np.add.reduceat(rows["chars"].to_numpy(), bounds_of(rows["author"])[:-1])
                yield rows.take(np.arange(len(rows))), pa.table({"own": own, "chars": chars}), own

        candidates = self._authors - 1

        def unpacked(found: tuple[pa.Table, Ranking]) -> tuple[Array, Array, Searches]:
            (own, chars), ranking = (column.to_numpy() for column in found[0].columns), found[1]
            return own, ranking.authors, ranking.searches(chars, candidates)

        found = self._search(passages.flat_map(cut), author_chunks, min(count, candidates))
        own, others, searches = zip(*found.map(unpacked).collect("Scoring"), strict=True)
        return np.concatenate(own), np.concatenate(others), Searches.join(list(searches))

    def release(self) -> None:
        """Free the workers' copies, once every search has been computed."""
        self._shared_scorer.unpersist()
        for block in self._blocks:
            free(block)

    def _search(
        self,
        items: Shards[tuple[pa.Table, pa.Table, Array]],
        counts: Callable[[pa.Table, Screener], Iterable[Chunks]],
        top: int,
    ) -> Rankings:
        scorer, screener, authors = self._shared_scorer, self._screener, self._authors

        def begin(item: tuple[pa.Table, pa.Table, Array]) -> _Batch:
            return _Batch(*item[:2], scorer.value.begin(item[2], top, authors))

        def scan(batch: _Batch, block: Block[list[ProfileShard]], passes: range) -> _Batch:
            search, shards = deepcopy(batch.search), [own for piece in block for own in piece.value]
            scorer.value.scan(counts(batch.content, screener), shards, search, passes)
            return batch._replace(search=search)

        batches, (*earlier, last) = items.map(begin), _visits(self.blocks, self._scorer.passes)
        for number, passes in earlier:
            # Finishing each block before the next keeps one block at a time in a task.
            scanned = batches.map(partial(scan, block=self._blocks[number], passes=passes))
            scanned = scanned.finish("Scoring a block of authors")
            batches.release()
            free(self._blocks[number])
            batches = scanned
        batches = batches.map(partial(scan, block=self._blocks[last[0]], passes=last[1]))
        return batches.map(lambda batch: (batch.labels, scorer.value.conclude(batch.search)))

    @cached_property
    def _blocks(self) -> list[Block[list[ProfileShard]]]:
        each, engine, budget = self._bytes_each, self._engine, self._budget
        shards = to_the_driver(self._shards, self._authors * each, engine, "Profiling authors")
        join = self._scorer.together
        return in_blocks(shards, lambda shard: len(shard.authors) * each, join, engine, budget)


def _visits(blocks: int, passes: int) -> list[tuple[int, range]]:
    """Each block, with the passes to make over it. Passes go to and fro, so that the block which
    ends one can start the next, on texts that are counted already."""
    order = [(number, turn) for turn in range(passes) for number in range(blocks)[:: (-1) ** turn]]
    runs_of = (list(own) for _, own in groupby(order, itemgetter(0)))
    return [(own[0][0], range(own[0][1], own[-1][1] + 1)) for own in runs_of]


def gallery_of(
    authors: Authors,
    screener: Screener,
    context: FitContext,
    passages: Shards[pa.Table] | None = None,
) -> Gallery:
    with one_thread():
        scorer = screener.learn(CountedAuthors(authors, screener), context)
    passages = passages or authors.together(screener)
    return Gallery(authors, passages, screener, scorer, context.settings)


def _chars(table: pa.Table) -> int:
    return int(table["chars"].to_numpy().sum())
