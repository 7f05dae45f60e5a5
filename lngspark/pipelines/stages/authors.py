"""The listed authors' passages, spread over an engine: a census, samples, and pooled counts."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.execution.engine import Engine, Shards
from lngspark.kernels.counts import Tally, add_up, pool_rows, stack_tallies
from lngspark.kernels.jit import Array
from lngspark.methods.screener import SAMPLE_AUTHORS, Sample, Screener
from lngspark.pipelines.stages.passages import PASSAGES, concat, runs, tallies, with_counts
from lngspark.reading.documents import split_table
from lngspark.reading.records import with_column
from lngspark.text.language import main_language

T = TypeVar("T")
_PROLIFIC_CHARS = 1_000_000
"""An author with this much in one partition is pooled there, before the shuffle."""
_SAMPLE_CHARS_A_PASSAGE = 8000
_ROWS_POOLED_AT_ONCE = 1000
_CENSUS = {"passages": "sum", "chars": "sum", "first_source": "min", "last_source": "max"}


class Authors:
    def __init__(self, passages: Shards[pa.Table], engine: Engine) -> None:
        self.passages, self.engine = passages, engine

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

    @property
    def has_several_sources(self) -> bool:
        """Whether any author has."""
        return not self._one_source.all()

    def by_lot(self) -> Array:
        """The authors' numbers in a fixed random order, those with several sources first."""
        lots = np.array([zlib.crc32(name.encode()) for name in self.names.to_pylist()])
        return np.lexsort((lots, self._one_source))

    def sample(self, most_passages: int, most_authors: int, most_chars: int) -> pa.Table:
        """The same passages however the corpus is partitioned, and whenever they were added.

        Authors with several sources come first, and each author gets an equal share.
        """
        census, chosen = self.census, self.by_lot()[:most_authors]
        counts, chars = census["passages"].to_numpy()[chosen], census["chars"].to_numpy()[chosen]
        quota = _largest_quota(counts, chars / counts, most_passages, most_chars)
        names = self.names.take(chosen)

        def draw(tables: list[pa.Table]) -> pa.Table:
            table = concat([t.filter(pc.is_in(t["author"], names)) for t in tables])
            order = pc.sort_indices(table, [("author", "ascending"), ("lot", "ascending")])
            bounds = _author_bounds(table["author"].take(order))
            place = np.arange(len(table)) - np.repeat(bounds[:-1], np.diff(bounds))
            return table.take(order.filter(place < quota))

        return self.passages.map(lambda table: draw([table])).reduce(draw, "Sampling")

    def pooled(self, screener: Screener) -> Shards[pa.Table]:
        """One table per partition that has all of its authors' passages, in author order."""
        partitions = self.passages.partitions

        def split(table: pa.Table) -> Iterator[tuple[int, pa.Table]]:
            table = _pool_prolific(table, screener)
            return split_table(table, table["author"].cast(pa.binary()).to_pylist(), partitions)

        together = self.passages.flat_map(split).shuffle(partitions)
        return together.map_partitions(lambda _, tables: [concat(list(tables)).sort_by("author")])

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
        most = self._screener.sample_passages
        authors = min(SAMPLE_AUTHORS, most // 2)
        drawn = self._authors.sample(most, authors, most * _SAMPLE_CHARS_A_PASSAGE)
        return drawn.sort_by([(name, "ascending") for name in ("author", "source", "lot")])

    @cached_property
    def sample(self) -> Sample:
        drawn = self.drawn
        new_author, new_source = (
            np.isin(np.arange(len(drawn)), _author_bounds(drawn[name]))
            for name in ("author", "source")
        )
        tally = stack_tallies(list(tallies(drawn, self._screener)))
        numbers = np.cumsum(new_author) - 1, np.cumsum(new_author | new_source) - 1
        return Sample(tally, *numbers, self.language, self.listed)

    def fold(self, measure: Callable[[Tally], T], combine: Callable[[list[T]], T]) -> T:
        screener = self._screener
        measured = self._authors.passages.flat_map(lambda t: map(measure, tallies(t, screener)))
        return measured.reduce(combine, "Learning")


def author_runs(table: pa.Table, most_authors: int) -> Iterator[tuple[pa.Array, pa.Table]]:
    """A table in author order, cut into equal runs of whole authors, with their names."""
    bounds = _author_bounds(table["author"])
    if len(table):
        for starts in np.array_split(
            np.arange(len(bounds) - 1), -(-(len(bounds) - 1) // most_authors)
        ):
            first, stop = bounds[starts[0]], bounds[starts[-1] + 1]
            yield table["author"].take(bounds[starts]).combine_chunks(), table[first:stop]


def pooled_tallies(table: pa.Table, screener: Screener) -> Iterator[Tally]:
    """A row of counts per author of a table in author order, a few authors at a time."""
    bounds = _author_bounds(table["author"])
    for first, last in runs(np.add.reduceat(table["chars"].to_numpy(), bounds[:-1])):
        rows = table[bounds[first] : bounds[last]]
        tally = stack_tallies(list(tallies(rows, screener)))
        if len(rows) > last - first:
            tally = pool_rows(tally, bounds[first : last + 1] - bounds[first])
        yield tally


def pooled_table(table: pa.Table, screener: Screener) -> Iterator[pa.Table]:
    """A row of stored counts per author of a table in author order."""
    for _, rows in author_runs(table, _ROWS_POOLED_AT_ONCE):
        tally = stack_tallies(list(pooled_tallies(rows, screener)))
        bounds = _author_bounds(rows["author"])
        chars = np.add.reduceat(rows["chars"].to_numpy(), bounds[:-1])
        yield with_counts(
            with_column(rows.select(PASSAGES.names).take(bounds[:-1]), "chars", chars), tally
        )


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


def _author_bounds(authors: pa.ChunkedArray) -> Array:
    if not len(authors):
        return np.zeros(1, np.int64)
    return np.append(0, pc.run_end_encode(authors.combine_chunks()).run_ends.to_numpy())


def _largest_quota(counts: Array, mean_chars: Array, most_passages: int, most_chars: int) -> int:
    low, high = 2, max(2, int(counts.max()))
    while low < high:
        middle = (low + high + 1) // 2
        taken = np.minimum(counts, middle)
        if taken.sum() <= most_passages and taken @ mean_chars <= most_chars:
            low = middle
        else:
            high = middle - 1
    return low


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
