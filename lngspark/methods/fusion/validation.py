"""What `train` says of a model: its figures on problems that it had not seen."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lngspark.evidence.searches import Trials
from lngspark.kernels.jit import Array
from lngspark.methods.verifier import Figures, Verdict
lazy from lngspark.evidence.metrics import auc, c_at_1, cllr

_BANDS = (0, 180, 350, 700, 1400, np.inf)
"""Of words a side. Each holds one of the lengths that trials are cut to, or is past them."""
_Row = list[str | int | float | None]


class Validation(NamedTuple):
    trials: Trials
    folds: Array
    verdicts: list[Verdict]
    """By the folds without the trial. Ratios and decisions are after bounds and checks."""

    def figures(self, language: str) -> list[Figures]:
        (*_, words), _, truth, shortened = self.trials
        scores, answers, decisions = (
            np.array([getattr(verdict, name) for verdict in self.verdicts])
            for name in ("score", "answer", "decision")
        )
        # A withheld ratio favours neither side.
        ratios = np.array([verdict.log10_lr or 0 for verdict in self.verdicts])
        wrong = decisions == np.where(truth, "different", "same")

        def by_fold(name: str, own: Array) -> _Row:
            measures = zip((auc, c_at_1, cllr), (scores, answers, ratios), strict=True)
            return [name, int(own.sum()), *(f(truth[own], values[own]) for f, values in measures)]

        def by_length(own: Array) -> _Row:
            shares = (float(values[own].mean()) for values in (decisions != "undecided", wrong))
            size = f"about {np.median(words[own]):,.0f}"
            return [size, int(own.sum()), cllr(truth[own], ratios[own]), *shares]

        folds = {f"fold {fold + 1}": self.folds == fold for fold in np.unique(self.folds)}
        bands = [(least <= words) & (words < most) for least, most in pairwise(_BANDS)]
        return [
            Figures(
                f"Cross-validation ({language})",
                ["fold", "problems", "AUC", "c@1", "Cllr"],
                [by_fold(name, own & ~shortened) for name, own in (folds | {"all": True}).items()],
            ),
            Figures(
                f"By length, with problems tried again on less text ({language})",
                ["words a side", "trials", "Cllr", "decided", "decided wrongly"],
                [by_length(own) for own in bands if own.any()],
            ),
        ]
