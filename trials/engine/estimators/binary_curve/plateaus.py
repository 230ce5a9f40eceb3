"""Whether a binary curve levels off short of the plateaus that its design states."""

from functools import lru_cache

import numpy as np

from trials.engine.estimators.binary_curve.estimates import get_current_lattice, get_prior
from trials.engine.estimators.binary_curve.lattice import POSITION_COUNT, Lattice, get_lattice
from trials.engine.estimators.binary_curve.tracker import (
    CurveTracker,
    compute_log_likelihood,
    compute_log_prior,
)
from trials.engine.history.context import StepContext
from trials.engine.types import Array, Mask

MIN_OBSERVATIONS = 50  # With fewer, the test has almost no power.
# The alternatives have a floor, or a ceiling, at this fraction of the span between the plateaus.
PLATEAU_GAP = 0.2
MIN_LOG_BAYES_FACTOR = 2.5


def find_runs_with_plateau(tracker: CurveTracker, context: StepContext) -> Mask:
    """Return the runs whose outcomes favor either alternative."""
    if context.observation_count < MIN_OBSERVATIONS:
        return np.zeros(context.run_count, np.bool_)
    # The alternatives are far from the posterior that the frame follows, so they are not zoomed.
    lattice, wide = get_current_lattice(context), get_lattice(get_prior(context.design), 0)
    [stated] = _integrate_curves(tracker, context, lattice, lattice.log_probabilities)
    alternatives = _integrate_curves(tracker, context, wide, _build_alternatives(wide))
    has_plateau: Mask = alternatives.max(axis=0) - stated > MIN_LOG_BAYES_FACTOR
    return has_plateau


def _integrate_curves(
    tracker: CurveTracker, context: StepContext, lattice: Lattice, table: Array
) -> Array:
    """Return families × runs log marginal likelihoods. `table` has the families side by side."""
    log = context.outcomes
    frame = tracker.center, tracker.unit
    log_masses = compute_log_likelihood(table, log, slice(None), *frame)
    log_masses = log_masses.reshape(context.run_count, -1, lattice.locations.size)
    log_masses += compute_log_prior(get_prior(context.design), lattice, *frame)[:, None]
    maxima = log_masses.max(axis=2)
    masses = np.exp((log_masses - maxima[..., None]).clip(min=-50), dtype=np.float32)
    return np.transpose(maxima + np.log(masses.sum(axis=2)))


@lru_cache(maxsize=8)
def _build_alternatives(lattice: Lattice) -> Array:
    rates, curves = lattice.probabilities[POSITION_COUNT:], lattice.curves
    rates = np.hstack([rates + PLATEAU_GAP * (end - rates) for end in (curves.top, curves.bottom)])
    return np.log(np.vstack([1 - rates, rates]))
