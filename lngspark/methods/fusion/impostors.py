"""A single pair has no rival candidates, so it is read against impostors from the reference.

Its evidence is restated in standard deviations of the questioned text's evidence with them (T-norm;
Auckenthaler, Carey and Lloyd-Thomas, 2000). That puts different texts' evidence on one scale.
"""

from typing import NamedTuple, Self

import numpy as np
from msgspec import Struct

from lngspark.kernels.jit import Array
from lngspark.methods.fusion.core import NOT_IN_REFERENCE, Core, Enrolled
from lngspark.methods.fusion.learning import learn
from lngspark.methods.fusion.pairs import Pairs
from lngspark.methods.fusion.parameters import PARAMETERS, Parameters
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.scoring import saturated
from lngspark.methods.fusion.vectors import Vectors


class Leads(NamedTuple):
    """Each is `[pair, channel]`."""

    leads: Array
    """Of the saturated score over the impostors' mean, in deviations of their evidence. The
    evidence is these times the core's weights."""
    scores: Array
    """The standard scores behind them."""
    divisors: Array
    """All that a cosine was divided by."""


class Impostors(Struct, frozen=True):
    core: Core
    enrolled: Enrolled

    @classmethod
    def fit(cls, reference: Reference, p: Parameters = PARAMETERS) -> Self:
        return cls(*learn(reference, p))

    def compare(self, texts: Vectors, known: Vectors, pairs: Pairs) -> Leads:
        """The known writers must not be in the reference."""
        core, p, count = self.core, self.core.parameters, len(self.enrolled.means)
        theirs = core.scores(texts, self.enrolled, Pairs.every(texts.rows, count))
        theirs = theirs.reshape(texts.rows, count, -1)
        squares = count * (theirs * core.weights).sum(axis=2).var(axis=1)
        trust, usual = p.writers_to_trust_deviation, p.usual_evidence_deviation
        spreads = np.sqrt((squares + trust * usual**2) / (count - 1 + trust))[pairs.texts, None]

        enrolled = core.enrol(known, np.full(known.rows, NOT_IN_REFERENCE))
        scores = core.standard_scores(texts, enrolled, pairs)
        leads = (saturated(scores, p.knee) - theirs.mean(axis=1)[pairs.texts]) / spreads
        return Leads(leads, scores, enrolled.deviations[pairs.authors] * spreads)
