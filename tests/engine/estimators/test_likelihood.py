import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import binom

from trials.engine.estimators.likelihood import compute_binomial_deviance


def test_binomial_deviance_matches_log_likelihood_ratio_for_every_count():
    response_counts = np.arange(11.0)
    saturated = binom.logpmf(response_counts, 10, response_counts / 10)
    expected = 2 * (saturated - binom.logpmf(response_counts, 10, 0.3))
    assert_allclose(compute_binomial_deviance(10, response_counts, 0.3), expected, atol=1e-12)
