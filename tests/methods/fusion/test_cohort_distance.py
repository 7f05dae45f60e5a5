"""How unlike a reference a text is, against the plain definition."""

import numpy as np
import pytest

from lngspark.methods.fusion.cohort_distance import CohortDistance
from lngspark.methods.fusion.parameters import CHUNK_CHARS
from lngspark.methods.fusion.reference import Reference
from lngspark.methods.fusion.views import HASH_BITS, count
from lngspark.text.tokens import tokenise
from tests.samples import prose

VIEWS = ("words", "word pairs", "typography")
WRITERS = np.arange(36) // 3
KNOWN = [prose(writer, number) for number, writer in enumerate(WRITERS)]
ASKED = [prose(50, 0), prose(51, 0, 90), prose(1, 99).upper(), prose(2, 99).replace(" ", ", ")]


def plain_measures(known, asked, fold):
    """From dense counts. The asked texts are measured without the writers of `fold`."""
    counts = count(tokenise([*known, *asked]), VIEWS)
    keys = np.unique(counts.keys)
    views, everything = keys >> HASH_BITS, counts.columns(keys)
    own, folds = everything[: len(known)], WRITERS % 4

    def unscaled(texts, kept):
        surprises, squares = [], []
        for view in np.unique(views):
            theirs, ours = own[:, views == view], texts[:, views == view]
            their_sizes, sizes = theirs.sum(axis=1)[:, None], ours.sum(axis=1)[:, None]
            p = (theirs[kept].sum(axis=0) + 0.3) / their_sizes[kept].sum()
            surprises.append((ours / sizes) @ -np.log(p))
            users = (theirs > 0).sum(axis=0)
            common = np.argsort(-users, kind="stable")[: min(150, np.count_nonzero(users))]
            usual, rates = theirs[:, common] / their_sizes, ours[:, common] / sizes
            variances = np.maximum(usual[kept].var(axis=0), (usual / their_sizes).mean(axis=0))
            excess = (rates - usual[kept].mean(axis=0)) ** 2 - rates / sizes
            squares.append(np.minimum(excess / variances, 12))
        means = squares[0].mean(axis=1), np.hstack(squares[1:]).mean(axis=1)
        return np.transpose([*surprises, *np.log(0.3 + np.maximum(means, 0))])

    held_out = np.vstack([unscaled(own[folds == each], folds != each) for each in range(4)])
    middle = np.median(held_out, axis=0)
    reach = 10 * np.maximum(np.median(abs(held_out - middle), axis=0), 0.1)
    held_out = held_out.clip(middle - reach, middle + reach)
    z = unscaled(everything[len(known) :], folds != fold) - held_out.mean(axis=0)
    z /= np.maximum(held_out.std(axis=0), 0.1)
    oddity = np.maximum(abs(z[:, :-2]).max(axis=1) - 2, 0)
    return np.column_stack([np.maximum(z[:, [1, -2, -1]], -2), oddity])


@pytest.mark.parametrize("writer", [None, 1, 7])
def test_the_four_measures_agree_with_their_definition(writer):
    counts = count(tokenise(KNOWN), VIEWS)
    distance = CohortDistance.fit(Reference(VIEWS, CHUNK_CHARS, counts, WRITERS, np.arange(36)))
    asked = count(tokenise(ASKED), VIEWS), np.arange(len(ASKED) + 1)
    if writer is None:
        found = distance.for_strangers().of(*asked)
    else:
        found = distance.of(*asked, np.full(len(ASKED), writer))
    assert found == pytest.approx(plain_measures(KNOWN, ASKED, writer and writer % 4), abs=0.02)
