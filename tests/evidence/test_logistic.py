import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from lngspark.evidence.logistic import fit_logistic


@pytest.mark.parametrize("gap", [0.5, 8])
def test_the_fit_agrees_with_scikit_learn(gap):
    truth = np.arange(90) < 30
    values = np.random.default_rng(0).normal(gap * (truth - 0.4))
    expected = LogisticRegression(alpha=1 / 3, class_weight="balanced", tol=1e-10)
    expected.fit(values[:, None], truth)
    fitted = fit_logistic(values, truth, len(truth), np.zeros(2), np.array([1 / 3, 0]), 10_000)
    assert fitted == pytest.approx([expected.coef_.item(), expected.intercept_.item()], abs=1e-5)
