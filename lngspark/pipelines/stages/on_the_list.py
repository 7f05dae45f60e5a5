"""A questioned text that is itself a known text is compared with the list without it.

What was learnt from a text remembers who it was filed under, so the method learns again. To bound
that work, each author's texts are dealt into ten folds, and the list does without a whole fold. The
deal depends on the list alone. An author's only text can't be spared, so they are passed over.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.execution.engine import Shards, Shared
from lngspark.kernels.counts import row_numbers
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.gallery import Gallery, Rankings
from lngspark.pipelines.stages.passages import bounds_of
from lngspark.reading.records import with_column

_FOLDS = 10
_PASSED_OVER = -1


def search(
    texts: Shards[pa.Table],
    authors: Authors,
    gallery: Gallery,
    gallery_of: Callable[[Authors], Gallery],
    top: int,
    rivals: bool,
) -> Rankings:
    """`gallery` is the whole list's. `texts` also has `digest`, `listed` and `filings`. `rivals`
    says that the list can do without an author."""
    rankings = gallery.search(
        texts.map(lambda table: table.filter(pc.invert(table["listed"]))), top
    )
    listed = texts.map(lambda table: table.filter(table["listed"]))
    digests = pa.chunked_array(
        listed.map(lambda table: table["digest"].combine_chunks()).collect("Reading"), pa.binary()
    )
    if not len(digests):
        return rankings
    for fold, own in _folds(authors, digests):
        shared = authors.engine.share(own)
        asked = listed.map(partial(_among, shared=shared, spared=rivals or fold != _PASSED_OVER))
        if fold == _PASSED_OVER:
            rankings = rankings.union(gallery.search(asked, top, passing_over=rivals))
            continue
        rest = Authors(authors.passages.map(partial(_without, texts=shared)), authors.engine)
        refitted = gallery_of(rest)
        # Finishing each fold before the next keeps one more set of profiles at a time.
        found = refitted.search(asked, top).finish("Screening texts that are on the list")
        refitted.release()
        rankings = rankings.union(found)
    return rankings


def _folds(authors: Authors, wanted: pa.ChunkedArray) -> Iterator[tuple[int, pa.Table]]:
    """Each fold that has a wanted text, as rows of `digest`, `own` author and `filings`."""
    parts = authors.passages.map(
        lambda table: table.filter(table["passage"].to_numpy() == 0).select(["author", "digest"])
    )
    texts = pa.concat_tables(parts.collect("Reading authors"))
    texts = texts.group_by(texts.column_names, use_threads=False).aggregate([])
    texts = texts.sort_by([("author", "ascending"), ("digest", "ascending")])
    bounds = bounds_of(texts["author"])
    own = row_numbers(bounds)
    kinds = texts["digest"].combine_chunks().dictionary_encode().indices.to_numpy()
    filings = np.bincount(kinds)[kinds]
    folds = (np.arange(len(texts)) - bounds[own] + own) % _FOLDS
    folds[(np.diff(bounds)[own] == 1) | (filings > 1)] = _PASSED_OVER
    table = pa.table({"digest": texts["digest"], "own": own, "filings": filings})
    for fold in np.unique(folds[pc.is_in(texts["digest"], wanted.combine_chunks()).to_numpy()]):
        yield fold, table.filter(folds == fold)


def _among(texts: pa.Table, shared: Shared[pa.Table], spared: bool) -> pa.Table:
    """`listed` stays only where the list will really do without the text."""
    fold = shared.value
    places = pc.index_in(texts["digest"], fold["digest"].combine_chunks())
    texts, own = texts.filter(pc.is_valid(places)), fold.take(places.drop_null())
    texts = with_column(texts, "listed", (own["filings"].to_numpy() == 1) & spared)
    return with_column(texts, "filings", own["filings"]).append_column("own", own["own"])


def _without(passages: pa.Table, texts: Shared[pa.Table]) -> pa.Table:
    unwanted = texts.value["digest"].combine_chunks()
    return passages.filter(pc.invert(pc.is_in(passages["digest"], unwanted)))
