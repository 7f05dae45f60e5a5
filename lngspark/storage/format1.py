"""Migrating a `fusion` model of format 1, which holds counts of eight views and a calibration."""

import numpy as np
from msgspec import Struct, field

from lngspark.evidence.calibrator import Calibrator
from lngspark.evidence.ratios import Line, Ratios, Reach
from lngspark.kernels.counts import Counts, offsets_of
from lngspark.kernels.jit import Array
from lngspark.kernels.symbols import keys_of, unigram_symbols
from lngspark.methods.fusion.cohort import Cohort
from lngspark.methods.fusion.impostors import Impostors
from lngspark.methods.fusion.pair_scorer import PairScorer
from lngspark.methods.fusion.pairs import Pairs
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.verifier import FusionVerifier
from lngspark.methods.fusion.views import HASH_BITS, NUMBERS
from lngspark.methods.verifier import Figures

_VIEWS = (
    "words",
    "short words",
    "characters",
    "masked characters",
    "skeleton",
    "word lengths",
    "punctuation",
    "clause lengths",
)
_LEAST_CHUNK_CHARS = 1000
_FOLDS = 4
_TEXTS_A_FOLD = 100


class _Counts(Struct):
    views: np.ndarray
    counts: np.ndarray
    """`[text, feature]`, of the commoner features only."""
    totals: np.ndarray
    """`[text, view]`, of them all."""
    writers: np.ndarray
    sketches: np.ndarray
    chars: np.ndarray
    hashes: np.ndarray = field(name="prints")


class _Learnt(Struct):
    cohort: _Counts


class _Calibration(Line, frozen=True):
    same: np.ndarray
    different: np.ndarray
    """The evidence of the validation problems."""
    bounds: tuple[float, float]
    """Each is the log10 of one more than the independent problems of a kind."""
    words: float


class _Language(Struct):
    space: _Learnt | None
    calibration: _Calibration | None


class FusionFormat1(Struct):
    """The fields that are still of use."""

    language: str | None
    validation: list[Figures]
    judges: dict[str, _Language]

    def migrated(self) -> FusionVerifier:
        scorers = {language: _scorer(stored) for language, stored in self.judges.items()}
        return FusionVerifier(language=self.language, validation=self.validation, scorers=scorers)


def _scorer(stored: _Language) -> PairScorer:
    """The core learns again from the counts.

    These don't say which texts came from one book or thread, so same-author trials made from them
    would be too easy. The stored calibration knew. It is kept, and moved to the core's scale by
    the mean and deviation of different-author trials.
    """
    cohort, calibration = None, stored.calibration
    if stored.space:
        counts = stored.space.cohort
        writers = np.unique(counts.writers, return_inverse=True)[1]
        cohort = Cohort.fit(_reference(counts), counts.sketches, writers)
    if not calibration:
        return PairScorer(cohort)
    non_targets = _non_target_evidence(cohort.reference) if cohort else calibration.different
    return PairScorer(cohort, Calibrator.for_cases_by(_ratios(calibration, non_targets)))


def _ratios(stored: _Calibration, non_targets: Array) -> Ratios:
    """On the scale on which different-author problems get `non_targets`."""
    stretch = max(float(non_targets.std()), 1e-6) / max(float(stored.different.std()), 1e-6)
    mean = float(non_targets.mean())
    threshold = mean + stretch * (stored.threshold - float(stored.different.mean()))
    same, different = (
        stretch * (own - stored.threshold) for own in (stored.same, stored.different)
    )
    reach, (lower, upper) = Reach(stored.words, 0, min(mean, threshold)), stored.bounds
    ratios = Ratios(stored.slope / stretch, threshold, reach=reach, same=same, different=different)
    return ratios.bounded((10**-lower - 1, 10**upper - 1))


def _non_target_evidence(reference: Reference) -> Array:
    """Of pairs of texts by different writers, from a core that has seen neither writer."""
    writers, evidence = reference.writers, []
    folds = min(_FOLDS, (writers[-1] + 1) // 2)
    for fold in range(folds):
        held = writers % folds == fold
        # With under four writers, none can be spared.
        impostors = Impostors.fit(reference.only(np.flatnonzero(~held)) if folds > 1 else reference)
        rows = np.flatnonzero(held)[:: 1 + held.sum() // _TEXTS_A_FOLD]
        texts = impostors.core.represent(reference.counts.take(rows), np.arange(len(rows) + 1))
        others = writers[rows, None] != writers[rows]
        pairs = Pairs.where(np.where(others, np.arange(len(rows)), -1))
        evidence.append(impostors.compare(texts, texts, pairs).leads @ impostors.core.weights)
    return np.concatenate(evidence)


def _reference(stored: _Counts) -> Reference:
    parts = [_view(stored, place, name) for place, name in enumerate(_VIEWS)]
    rows, keys, counts = map(np.concatenate, zip(*parts, strict=True))
    cells, cell_of = np.unique(rows << 32 | keys, return_inverse=True)
    texts = Counts(
        offsets_of(np.bincount(cells >> 32, minlength=len(stored.writers))),
        cells.astype(np.uint32).reshape(-1, 1),
        np.bincount(cell_of, counts).astype(np.uint32),
    )
    order = np.argsort(stored.writers, kind="stable")
    writers = np.unique(stored.writers[order], return_inverse=True)[1]
    chars = max(_LEAST_CHUNK_CHARS, int(np.median(stored.chars)))
    return Reference(_VIEWS, chars, texts.take(order), writers, np.arange(len(order)))


def _view(stored: _Counts, place: int, name: str) -> tuple[Array, Array, Array]:
    """Rows, keys and counts. What a text had of rarer features goes under a key of its own."""
    own, number = stored.views == place, NUMBERS[name]
    hashes, counts = stored.hashes[own], stored.counts[:, own]
    keys = keys_of(unigram_symbols(hashes) if name == "words" else hashes, number, HASH_BITS)
    spare = np.setdiff1d((number << HASH_BITS) + np.arange(len(keys) + len(counts)), keys)
    rest = stored.totals[:, place] - counts.sum(axis=1, dtype=np.int64)
    (rows, columns), others = np.nonzero(counts), np.flatnonzero(rest)
    return (
        np.append(rows, others),
        np.append(keys[columns], spare[others]),
        np.append(counts[rows, columns], rest[others]),
    )
