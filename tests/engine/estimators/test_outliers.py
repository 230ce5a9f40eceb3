import numpy as np
import pytest

from trials.engine import Design
from trials.engine.estimators.outliers import find_outlier_mask, find_substitute_rows

DESIGN = Design(response="continuous", target=50, min_level=0, max_level=10)
TRIPLICATES = np.arange(1.0, 11).repeat(3)
CURVES = {
    "line": lambda x: 10 * x + 5,
    "sigmoid": lambda x: 55 + 45 * np.tanh(x - 5),
    "jump": lambda x: np.where(x > 5, 90, 10),
    "exponential": lambda x: 5 * np.exp(x / 2),
    "decreasing": lambda x: 105 - 10 * x,
    "peak": lambda x: 90 - 3 * (x - 5) ** 2,
}
NOISE_MODELS = {
    "constant": lambda mean, noise: mean + 2 * noise,
    "proportional": lambda mean, noise: mean * (1 + 0.1 * noise),
    "rounded": lambda mean, noise: np.round(mean + 0.2 * noise),
    "none": lambda mean, noise: mean + 0 * noise,
}


@pytest.mark.parametrize("noise_model", NOISE_MODELS)
@pytest.mark.parametrize("curve", CURVES)
def test_outlier_test_accepts_clean_data(curve, noise_model):
    rng = np.random.default_rng(0)
    for levels in (TRIPLICATES[:, None].repeat(200, 1), rng.uniform(0, 10, (20, 200))):
        noise = rng.standard_normal(levels.shape)
        rows = find_substitute_rows(
            levels, NOISE_MODELS[noise_model](CURVES[curve](levels), noise) - 50
        )
        assert (rows != np.arange(len(levels))[:, None]).any(axis=0).mean() <= 0.02


@pytest.mark.parametrize("curve", ["line", "sigmoid", "jump"])
@pytest.mark.parametrize("indexes", [[0], [13], [29], [12, 13], [2, 16, 28]])
def test_outlier_test_finds_readings_100_times_too_large_in_any_order(curve, indexes):
    rng = np.random.default_rng(0)
    responses = rng.normal(CURVES[curve](TRIPLICATES), 2)
    responses[indexes] *= 100
    for order in (np.arange(30), rng.permutation(30)):
        is_outlier = find_outlier_mask(DESIGN, TRIPLICATES[order], responses[order])
        assert sorted(order[is_outlier]) == indexes


def test_outlier_test_finds_reading_10_times_too_small():
    responses = np.random.default_rng(0).normal(CURVES["sigmoid"](TRIPLICATES), 2)
    responses[22] /= 10
    assert np.flatnonzero(find_outlier_mask(DESIGN, TRIPLICATES, responses)).tolist() == [22]
