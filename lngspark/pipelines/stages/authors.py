"""The listed authors' passages, spread over an engine: a census, and samples."""

import zlib
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.execution.engine import Engine, Shards
from lngspark.kernels.counts import Tally, add_up, stack_tallies
from lngspark.kernels.jit import Array
from lngspark.methods.screener import Sample, Screener
from lngspark.pipelines.stages.passages import (
    IN_ORDER,
    PASSAGES,
    bounds_of,
    concat,
    pooled_tally,
    runs,
    tallies,
    with_counts,
)
from lngspark.reading.documents import in_parts, split_table
from lngspark.reading.records import with_column
from lngspark.text.language import main_language
from lngspark.text.passages import chunks

_PROLIFIC_CHARS = 1_000_000
"""An author with this much in one partition is pooled there, before the shuffle."""
_SAMPLE_CHARS_AN_AUTHOR = (4000, 10_000)
"""What an author takes up in a sample, at least and before any gets more."""
_MOST_SAMPLE_CHARS_AN_AUTHOR = 300_000
_CENSUS = {"passages": "sum", "chars": "sum", "first_source": "min", "last_source": "max"}


class Authors:
    def __init__(
        self, passages: Shards[pa.Table], engine: Engine, shingles: Shards[pa.Table] | None = None
    ) -> None:
        """`shingles` has their texts as `copying.KNOWN`, unless an old index can't tell."""
        self.passages, self.engine, self.shingles = passages, engine, shingles

    @cached_property
    def census(self) -> pa.Table:
        """A row per author, in the order of their names, which gives them their numbers."""
        return self._counts[0].sort_by("author")

    @property
    def language(self) -> str:
        return main_language(self._counts[1])

    @cached_property
    def names(self) -> pa.Array:
        return self.census["author"].combine_chunks()

    def by_lot(self) -> Array:
        """The authors' numbers in a fixed random order, those with several sources first."""
        lots = np.array([zlib.crc32(name.encode()) for name in self.names.to_pylist()])
        return np.lexsort((lots, self._one_source))

    def sample(self, most_chars: int) -> pa.Table:
        """The same passages however the corpus is partitioned, and whenever they were added.

        Authors with several sources come first. As many are taken as can each have a fair amount of
        text, and any room that is left is shared equally.
        """
        order = self.by_lot()
        chars = self.census["chars"].to_numpy()[order]
        fitting = np.cumsum(chars.clip(*_SAMPLE_CHARS_AN_AUTHOR)) <= most_chars
        names, quota = self.names.take(order[fitting]), _largest_quota(chars[fitting], most_chars)

        def draw(tables: list[pa.Table]) -> pa.Table:
            own = [table.filter(pc.is_in(table["author"], names)) for table in tables]
            return _first_by_lot(concat(own), quota)

        drawn = self.passages.map(lambda table: draw([table])).reduce(draw, "Sampling")
        return drawn.sort_by(IN_ORDER)

    def together(self, screener: Screener) -> Shards[pa.Table]:
        """Tables that each have all of their authors' passages, in order.

        A prolific author's are cut down or added up before the shuffle, so no task gets them all.
        """
        partitions, most = self.passages.partitions, screener.most_chars

        def thinned(table: pa.Table) -> pa.Table:
            return _first_by_lot(table, most) if most else _pool_prolific(table, screener)

        def split(table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
            return split_table(table, table["author"].cast(pa.binary()).to_pylist(), partitions)

        def gather(_: int, tables: Iterator[pa.Table]) -> Iterator[pa.Table]:
            table = thinned(concat(list(tables))).sort_by(IN_ORDER)
            return in_parts(table, bounds_of(table["author"]))

        return self.passages.map(thinned).flat_map(split).shuffle(partitions).map_partitions(gather)

    @property
    def _one_source(self) -> Array:
        return np.asarray(pc.equal(self.census["first_source"], self.census["last_source"]))

    @cached_property
    def _counts(self) -> tuple[pa.Table, Counter[str]]:
        return self.passages.map(_count).reduce(_merge_counts, "Counting authors")


class CountedAuthors:
    """The authors' passages as one method's counts: the `Corpus` that a scorer is fitted on."""

    def __init__(self, authors: Authors, screener: Screener) -> None:
        self._authors, self._screener = authors, screener

    @property
    def language(self) -> str:
        return self._authors.language

    @property
    def listed(self) -> int:
        return len(self._authors.names)

    @cached_property
    def drawn(self) -> pa.Table:
        """A row for each of the sample's: its first passage's, with the length of them all.
        `joint` says that one of them is filed under another author too."""
        passages, starts = self._drawn
        chars = np.add.reduceat(passages["chars"].to_numpy(), starts[:-1])
        filings = passages.group_by("digest").aggregate([("author", "count_distinct")])
        joint = filings.filter(filings["author_count_distinct"].to_numpy() > 1)["digest"]
        joint = pc.is_in(passages["digest"], joint.combine_chunks()).to_numpy()
        rows = with_column(passages.select(PASSAGES.names).take(starts[:-1]), "chars", chars)
        return rows.append_column("joint", pa.array(np.logical_or.reduceat(joint, starts[:-1])))

    @cached_property
    def sample(self) -> Sample:
        (passages, starts), drawn, engine = self._drawn, self.drawn, self._authors.engine
        spans = [starts[a : b + 1] for a, b in runs(drawn["chars"].to_numpy())]
        counted = partial(pooled_tally, screener=self._screener)
        tally = stack_tallies(engine.run_each(counted, passages, spans, "Sampling"))
        new_author, new_source = (
            np.isin(np.arange(len(drawn)), bounds_of(drawn[name])) for name in ("author", "source")
        )
        numbers = pc.index_in(drawn["author"].filter(new_author), self._authors.names).to_numpy()
        authors, sources = np.cumsum(new_author) - 1, np.cumsum(new_author | new_source) - 1
        return Sample(tally, authors, sources, numbers, self.language, self.listed)

    @cached_property
    def _drawn(self) -> tuple[pa.Table, Array]:
        """The sampled passages, and where each of the sample's rows starts among them."""
        passages = self._authors.sample(self._screener.sample_chars)
        starts, size = np.arange(len(passages) + 1), self._screener.chunk_chars
        if size:
            starts, _ = chunks(passages["chars"].to_numpy(), bounds_of(passages["author"]), size)
        return passages, starts

    def fold[T](self, measure: Callable[[Tally], T], combine: Callable[[list[T]], T]) -> T:
        screener = self._screener
        measured = self._authors.passages.flat_map(lambda t: map(measure, tallies(t, screener)))
        return measured.reduce(combine, "Learning")


def author_runs(table: pa.Table, most_authors: int) -> Iterator[tuple[pa.Array, pa.Table]]:
    """A table in author order, cut into equal runs of whole authors, with their names."""
    bounds = bounds_of(table["author"])
    if len(table):
        for starts in np.array_split(
            np.arange(len(bounds) - 1), -(-(len(bounds) - 1) // most_authors)
        ):
            first, stop = bounds[starts[0]], bounds[starts[-1] + 1]
            yield table["author"].take(bounds[starts]).combine_chunks(), table[first:stop]


def _first_by_lot(table: pa.Table, quota: int) -> pa.Table:
    """Each author's passages in the order of their lots, until they fill the quota; at least two.

    Applied to parts of a table and then to what is left of them all, it gives the same rows.
    """
    order = pc.sort_indices(table, [("author", "ascending"), ("lot", "ascending"), *IN_ORDER[1:]])
    bounds, sizes = bounds_of(table["author"].take(order)), table["chars"].take(order).to_numpy()
    firsts, before = np.repeat(bounds[:-1], np.diff(bounds)), np.cumsum(sizes) - sizes
    kept = (before - before[firsts] < quota) | (np.arange(len(table)) < firsts + 2)
    return table if kept.all() else table.take(order.filter(kept))


def _pool_prolific(table: pa.Table, screener: Screener) -> pa.Table:
    sizes = table.group_by("author", use_threads=False).aggregate([("chars", "sum")])
    prolific = sizes.filter(pc.greater(sizes["chars_sum"], _PROLIFIC_CHARS))["author"]
    if not len(prolific):
        return table
    heavy = pc.is_in(table["author"], prolific.combine_chunks())
    parts = [table.filter(pc.invert(heavy))]
    for _, own in author_runs(table.filter(heavy).sort_by("author"), 1):
        sums = [add_up([tally]) for tally in tallies(own, screener)]
        parts.append(with_counts(own[:1], add_up(sums)))
    return concat(parts)


def _largest_quota(chars: Array, most_chars: int) -> int:
    quotas = range(_SAMPLE_CHARS_AN_AUTHOR[1], _MOST_SAMPLE_CHARS_AN_AUTHOR + 1)
    fitting = bisect_right(quotas, most_chars, key=lambda quota: np.minimum(chars, quota).sum())
    return quotas[max(0, fitting - 1)]


def _count(table: pa.Table) -> tuple[pa.Table, Counter[str]]:
    ones = np.ones(len(table), np.int64)
    columns = [table["author"], ones, table["chars"], table["source"], table["source"]]
    languages = Counter(table["language"].to_pylist())
    return _merge_counts([(pa.table(columns, ["author", *_CENSUS]), languages)])


def _merge_counts(parts: list[tuple[pa.Table, Counter[str]]]) -> tuple[pa.Table, Counter[str]]:
    tables, languages = zip(*parts, strict=True)
    merged = pa.concat_tables(tables).group_by("author", use_threads=False)
    census = merged.aggregate(list(_CENSUS.items()))
    census = census.select(["author", *(f"{name}_{how}" for name, how in _CENSUS.items())])
    return census.rename_columns(["author", *_CENSUS]), sum(languages, Counter())
