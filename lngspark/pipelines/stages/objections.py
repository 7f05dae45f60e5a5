"""What a screening's calibration doesn't cover, and what else a text's row must say."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lngspark.methods.screener import Screener
from lngspark.pipelines.stages.authors import Authors
from lngspark.pipelines.stages.copying import COPY, what_was_left_out
from lngspark.reading.records import rows_of
from lngspark.reasons import Reason, counted_words
from lngspark.text.language import UNKNOWN

_LEAST_LANGUAGE_SHARE = 0.05


class Range(NamedTuple):
    """The texts for which a calibration holds: those like its own, with copies left out."""

    languages: list[str]
    shows_copies: bool
    cuts_copies: bool
    uncalibrated: Reason
    """What to say if there is no calibration."""

    @classmethod
    def of(
        cls, drawn: pa.Table, authors: Authors, screener: Screener, uncalibrated: Reason
    ) -> Range:
        languages = [
            row["values"]
            for row in drawn["language"].value_counts().to_pylist()
            if row["counts"] >= _LEAST_LANGUAGE_SHARE * len(drawn)
        ]
        languages = [] if UNKNOWN in languages else [*languages, UNKNOWN]
        shown = authors.shingles is not None
        why = uncalibrated if shown else Reason.HIDES_COPIES
        return cls(languages, shown, screener.cuts_copies, why)

    def objections(
        self, texts: pa.Table, candidates: pa.Array, least_chars: float
    ) -> list[str | None]:
        """For each text outside it, why it gets no ratio and no claim for its first candidate."""
        columns = "language", "filings", "first_sharer", "last_sharer"
        rows = zip(candidates.to_pylist(), rows_of(texts, *columns), strict=True)
        found = [self._objection(candidate, *row) for candidate, row in rows]
        for row in np.flatnonzero(texts["chars"].to_numpy() < least_chars):
            found[row] = found[row] or Reason.SHORTER_THAN_TRIALS.worded(least=least_chars)
        return found

    def _objection(
        self, candidate: str, language: str, filings: int, *sharers: str | None
    ) -> str | None:
        first, last = sharers
        if not self.shows_copies:
            return Reason.HIDES_COPIES.worded()
        if filings > 1:
            return Reason.SEVERAL_AUTHORS.worded()
        if not self.cuts_copies and (first == candidate or first != last):
            return Reason.COUNTS_COPIES.worded(what=what_was_left_out(first, last))
        if self.languages and language not in self.languages:
            return Reason.OTHER_LANGUAGE.worded()
        return None


def notes(texts: pa.Table) -> list[list[str]]:
    """What was done to each text before it was compared."""
    found = [[Reason.ON_THE_LIST.worded()] * listed for listed in texts["listed"].to_pylist()]
    rows = np.flatnonzero(pc.list_value_length(texts["left_out"]).to_numpy())
    cut = rows_of(texts.take(rows), "left_out", "first_sharer", "last_sharer")
    for row, (passages, *sharers) in zip(rows, cut, strict=True):
        for copied in (True, False):
            if words := sum(p["words"] for p in passages if (p["reason"] == COPY) == copied):
                what = what_was_left_out(*(sharers if copied else (None, None)))
                found[row].append(Reason.LEFT_OUT.worded(words=counted_words(words), what=what))
    return found
