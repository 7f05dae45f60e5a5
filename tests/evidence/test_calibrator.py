"""What holds of the one calibrator, whichever command's trials it was fitted on."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lngspark.evidence.calibrator import Calibrator
from lngspark.evidence.ratios import Line
from lngspark.evidence.searches import (
    AUTHOR_KIND,
    AUTHOR_SHARED,
    AUTHOR_USUAL,
    HABITS,
    RIVALS,
    TEXT_KIND,
    TEXT_USUAL,
    TRAITS,
    TYPING,
    Searches,
    Trials,
)


def searches(own, seed=0):
    """Of ordinary texts and authors, whose closeness is all in their habits."""
    chance, sizes = np.random.default_rng(seed), np.full(len(own), 1000.0)
    closeness = np.column_stack([own, -np.sort(-chance.normal(0.5, 0.2, (len(own), RIVALS - 1)))])
    traits = np.zeros((*closeness.shape, TRAITS))
    traits[..., HABITS], traits[..., [AUTHOR_KIND, TEXT_KIND]] = closeness, -8
    usual = [TEXT_USUAL, AUTHOR_USUAL, AUTHOR_SHARED]
    traits[..., usual] = chance.normal(1, 0.1, (*closeness.shape, 3))
    return Searches(closeness, traits, sizes, np.full(len(own), 100), sizes)


def trials(seed, count=1500):
    right = np.arange(count) % 2 == 0
    own = np.random.default_rng(seed).normal(1 + 1.2 * right, 0.4)
    return Trials.of(searches(own, seed + 1), np.arange(count), right)


CALIBRATORS = {
    "cases": Calibrator.for_cases(trials(0), Line(1.3, 1)),
    "list": Calibrator.for_list(trials(0).take(~trials(0).right), trials(0).take(trials(0).right)),
}
either = pytest.mark.parametrize("name", CALIBRATORS)


def assess(name, found):
    return CALIBRATORS[name].assess(CALIBRATORS[name].stage.leads(found))


@either
def test_new_trials_are_as_often_targets_as_their_ratios_say(name):
    new = trials(10, 20_000)
    ratios = 10 ** assess(name, new.searches).log10_lr
    for least, most in ((0.1, 0.4), (0.4, 2.5), (2.5, 10)):
        own = (least < ratios) & (ratios <= most)
        said = np.mean(ratios[own] / (1 + ratios[own]))
        assert new.right[own].mean() == pytest.approx(said, abs=0.07)


@either
@given(
    own=st.floats(2.2, 3),
    change=st.sampled_from([(HABITS, -3), (TYPING, 6), (TEXT_USUAL, -5), (AUTHOR_USUAL, -5)]),
)
def test_what_strangers_could_share_takes_a_claim_away_but_gives_no_denial(name, own, change):
    plain, confounded = searches([own]), searches([own])
    confounded.traits[:, 0, change[0]] += change[1]
    before, after = assess(name, plain), assess(name, confounded)
    assert before.log10_lr > 1
    assert after.log10_lr == pytest.approx(0)


@either
def test_a_close_rival_weakens_the_evidence(name):
    alone, crowded = searches([2.0]), searches([2.0])
    crowded.closeness[:, 1:] += 1
    assert assess(name, crowded).log10_lr < 0 < assess(name, alone).log10_lr


@either
@pytest.mark.parametrize("side", [AUTHOR_KIND, TEXT_KIND])
def test_either_side_out_of_range_withholds_the_ratio(name, side):
    found = searches([3.0, 3.0])
    found.traits[:, 0, side] = np.log([9, 11])
    assert np.isnan(assess(name, found).log10_lr).tolist() == [False, True]
