import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lir.algorithms.bayeserror import elub
from lir.data.models import LLRData

from lngspark.evidence.bounds import empirical_bounds
from lngspark.evidence.kind import allowing_for_kind
from lngspark.evidence.null import Null
from lngspark.evidence.ratios import Line, Ratios, Scored


@given(st.integers(0, 1000), st.integers(5, 400), st.integers(5, 400), st.floats(0.5, 4))
def test_the_bounds_agree_with_lir(seed, same, different, separation):
    truth = np.arange(same + different) < same
    scores = np.random.default_rng(seed).normal(np.where(truth, separation, -separation) / 2)
    ratios = separation * scores / np.log(10)
    found = empirical_bounds(np.sort(ratios[truth]), np.sort(ratios[~truth]), (same, different))
    expected = elub(LLRData(features=ratios.copy(), labels=truth.astype(int)))
    assert found == pytest.approx(expected, abs=0.021)


@pytest.mark.parametrize("strangers", [20, 500])
@pytest.mark.parametrize("effect", [0, 1])
def test_p_values_hold_for_new_strangers_beyond_the_trials(strangers, effect):
    """Over many lists, whether or not some strangers are near someone in all of their texts."""
    chance, exceeded = np.random.default_rng(0), []

    def trials(people, each):
        effects = np.repeat(chance.exponential(effect, people), each)
        return effects + chance.gumbel(size=people * each), np.arange(people * each) // each

    for _ in range(60):
        p_values = Null.fit(*trials(strangers, 1000 // strangers)).p_values(trials(100_000, 1)[0])
        exceeded.append([np.mean(p_values <= level) / level for level in (0.05, 0.002, 0.0002)])
    assert all(0.1 < ratio < 1.3 for ratio in np.mean(exceeded, axis=0))


def test_ratios_are_right_at_every_length():
    """Evidence of unit variance with the means 0 and m has the log odds m (evidence - m / 2)."""
    words, truth = np.repeat([125, 250, 500, 1000], 4000), np.arange(16_000) % 2 == 0

    def mean(size):
        return 4 * np.sqrt(size / (size + 300))

    evidence = np.random.default_rng(0).normal(mean(words) * truth)
    fitted = Ratios.fit(Scored(evidence, truth, words, words < 1000), (2000, 2000), Line(1.3, 1))
    values = np.array([-1.0, 4.0])
    for size in (125, 400, 1000):
        expected = mean(size) * (values - mean(size) / 2)
        assert fitted.at(values, np.array(size)) == pytest.approx(expected, rel=0.12)
    assert list(fitted.at(values, np.array(10**6))) == list(fitted.at(values, np.array(1000)))


def test_many_trials_about_a_few_people_support_no_strong_ratio():
    same, different = np.full(1000, 3.0), np.full(1000, -3.0)
    assert empirical_bounds(same, different, (1000, 1000))[1] > 2.9
    assert empirical_bounds(same, different, (1000, 9)) == pytest.approx((-2.95, 1), abs=0.02)


@given(st.floats(-12, 12), st.floats(-12, 12))
def test_another_kind_only_draws_a_ratio_towards_one(log_odds, log_g):
    ratio, g = np.exp([log_odds, log_g])
    found = allowing_for_kind(log_odds, log_g)
    assert np.exp(found) == pytest.approx((1 + g) / (1 / ratio + g))
    assert min(0, log_odds) - 1e-9 <= found <= max(0, log_odds) + 1e-9
