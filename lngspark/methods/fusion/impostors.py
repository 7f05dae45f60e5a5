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


class Normalised(NamedTuple):
    leads: Array
    """`[pair, channel]`: of the saturated score over the impostors' mean, in deviations of their
    evidence. The evidence is these times the core's weights."""
    scores: Array
    """The standard scores behind them."""
    divisors: Array
    """All that a cosine was divided by."""
    rivals: Array
    """`[text, impostor]`: their evidence."""
    means: Array
    """`[known writer, channel]`: of the probes' cosines."""


class Impostors(Struct, frozen=True):
    core: Core
    enrolled: Enrolled

    @classmethod
    def fit(cls, reference: Reference, p: Parameters = PARAMETERS) -> Self:
        return cls(*learn(reference, p))

    def compare(self, texts: Vectors, known: Vectors, pairs: Pairs) -> Normalised:
        """The known writers must not be in the reference."""
        core, p, count = self.core, self.core.parameters, len(self.enrolled.means)
        theirs = core.scores(texts, self.enrolled, Pairs.every(texts.rows, count))
        theirs = theirs.reshape(texts.rows, count, -1)
        rivals = (theirs * core.weights).sum(axis=2)
        trust, usual = p.writers_to_trust_deviation, p.usual_evidence_deviation
        spreads = np.sqrt((count * rivals.var(axis=1) + trust * usual**2) / (count - 1 + trust))
        rivals = (rivals - rivals.mean(axis=1, keepdims=True)) / spreads[:, None]

        enrolled = core.enrol(known, np.full(known.rows, NOT_IN_REFERENCE))
        scores, spreads = core.standard_scores(texts, enrolled, pairs), spreads[pairs.texts, None]
        leads = (saturated(scores, p.knee) - theirs.mean(axis=1)[pairs.texts]) / spreads
        divisors = enrolled.deviations[pairs.authors] * spreads
        return Normalised(leads, scores, divisors, rivals, enrolled.means)
