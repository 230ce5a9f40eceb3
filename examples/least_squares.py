"""Fit a linear model from mini-batch gradients: stochastic gradient descent is Robbins–Monro.

The gradient of the loss on a random batch is a noisy measurement whose mean is zero at the
least-squares solution. Run it with `python examples/least_squares.py`.
"""

import numpy as np

from trials.engine import robbins_monro

ROW_COUNT = 2000
BATCH_SIZE = 32
STEP_COUNT = 5000
METHODS = {
    "SGD": {"name": "classic", "gain": 1, "offset": 5},
    "Adam": {"name": "adam", "gain": 0.5, "decay": 0.9},
}


def fit_weights() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(1)
    features = np.column_stack([np.ones(ROW_COUNT), rng.standard_normal((ROW_COUNT, 3))])
    outcomes = features @ [1.0, 2.0, -3.0, 0.5] + rng.standard_normal(ROW_COUNT)

    def sample_gradient(weights: np.ndarray) -> np.ndarray:
        batch = rng.integers(ROW_COUNT, size=BATCH_SIZE)
        return features[batch].T @ (features[batch] @ weights - outcomes[batch]) / BATCH_SIZE

    fits = {"exact": np.linalg.lstsq(features, outcomes)[0]}
    for name, method in METHODS.items():
        fits[name], _ = robbins_monro(
            sample_gradient, alpha=0, x0=np.zeros(4), n_steps=STEP_COUNT, method=method
        )
    return fits


if __name__ == "__main__":
    for name, weights in fit_weights().items():
        print(f"{name:6}", weights.round(3))
