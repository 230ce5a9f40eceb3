"""Binary trials whose root may not exist: plateaus short of the target, and constant rates."""

import numpy as np
import pytest

from tests.engine.support import (
    ROOT_METHODS,
    compute_coverage,
    create_design,
    create_responder,
    get_method_options,
    get_warning_codes,
    replay_history,
    simulate_runs,
)
from trials.engine import Experiment
from trials.engine.response_models.links import PROBIT
from trials.engine.response_models.model import ResponseModel

RUN_COUNT = 600


def create_plateau_responder(bottom=0.0, top=1.0, to_position=np.asarray):
    rng = np.random.default_rng(0)
    midpoints, spreads = rng.uniform(3, 6, RUN_COUNT), np.geomspace(0.15, 0.8, RUN_COUNT)
    curves = ResponseModel(PROBIT, midpoints, spreads, bottom, top)
    return lambda levels: rng.random(RUN_COUNT) < curves.compute_mean(to_position(levels))


def find_warned_runs(experiment):
    return np.any(list(experiment.flags().values()), axis=0)


def compute_misled_fraction(experiment):
    """Return the fraction of runs with no warning and an interval inside the bounds."""
    _, lower, upper = experiment.estimate()
    min_level, max_level = experiment.design.bounds
    return np.mean(~find_warned_runs(experiment) & (lower > min_level) & (upper < max_level))


@pytest.mark.parametrize("method_name", ROOT_METHODS)
@pytest.mark.parametrize(
    ("target", "bottom", "top"), [(0.9, 0, 0.8), (0.5, 0, 0.35), (0.1, 0.2, 1), (0.3, 0.45, 1)]
)
def test_unreachable_target_rarely_gives_closed_interval(method_name, target, bottom, top):
    design = create_design(method_name, target=target, confidence=0.95)
    experiment = simulate_runs(design, create_plateau_responder(bottom, top), 60, RUN_COUNT)
    assert compute_misled_fraction(experiment) < 0.22


def test_unreachable_target_is_detected_on_decreasing_log_scale():
    fields = {"scale": "log", "min_level": 1e-3, "max_level": 100, "direction": "decreasing"}
    draw_responses = create_plateau_responder(1, 0.2, lambda levels: 2 * np.log10(levels) + 6)
    design = create_design(target=0.1, confidence=0.95, **fields)
    assert compute_misled_fraction(simulate_runs(design, draw_responses, 60, RUN_COUNT)) < 0.2


@pytest.mark.parametrize(("target", "step_count"), [(0.5, 40), (0.9, 60), (0.25, 40)])
def test_ordinary_curve_rarely_has_warning(target, step_count):
    design = create_design(target=target)
    experiment = simulate_runs(design, create_plateau_responder(), step_count, RUN_COUNT)
    assert find_warned_runs(experiment).mean() < 0.1


def test_evidence_does_not_depend_on_unused_range():
    rates = []
    for max_level in (100, 1e6):
        design = create_design("kesten", start=5, max_level=max_level)
        experiment = simulate_runs(design, create_plateau_responder(), 60, RUN_COUNT)
        rates.append(find_warned_runs(experiment).mean())
    assert rates[0] == rates[1] < 0.15


def test_every_fifth_non_response_opens_upper_end():
    experiment = Experiment(create_design(target=0.9, confidence=0.95), seed=1)
    for step in range(1, 61):
        experiment.tell((experiment.ask() > 3) & (step % 5 > 0))
    assert experiment.estimate().upper.item() == 20
    assert get_warning_codes(experiment) & {"target_may_be_unreachable", "no_effect_shown"}


def test_ceiling_below_target_opens_only_upper_end():
    levels = np.repeat([1, 2, 3, 5, 6, 7], 10)
    responses = (levels > 4) & (np.arange(60) % 5 > 0)
    experiment = replay_history(create_design(target=0.85), levels, responses)
    _, lower, upper = experiment.estimate()
    assert get_warning_codes(experiment) == {"target_may_be_unreachable"}
    assert lower > 3
    assert upper == 20


@pytest.mark.parametrize("method_name", ROOT_METHODS)
@pytest.mark.slow
def test_constant_rate_rarely_meets_stop_width(method_name):
    experiment = Experiment(create_design(method_name, stop_width=2), 300, seed=1)
    rng, has_stopped = np.random.default_rng(0), np.zeros(300, bool)
    for _ in range(120):
        experiment.tell(rng.random(300) < 0.5)
        has_stopped |= experiment.stopped()
    assert has_stopped.mean() <= 0.1
    assert experiment.flags()["no_effect_shown"].mean() > 0.75


def test_open_interval_on_log_scale_does_not_meet_stop_width():
    design = create_design(target=0.15, scale="log", min_level=1e-3, max_level=100, stop_width=5)
    levels = np.repeat([0.005, 0.01, 0.02, 0.3, 1, 3], 10)
    experiment = replay_history(design, levels, (levels > 0.1) | (np.arange(60) % 5 == 0))
    _, lower, upper = experiment.estimate()
    assert get_warning_codes(experiment) == {"target_may_be_unreachable"}
    assert upper - lower < design.stop_width
    assert not experiment.stopped()


def test_joseph_interval_covers_with_too_small_spread():
    design, roots = (
        create_design(method=get_method_options("joseph", spread=0.5)),
        np.linspace(3, 7, RUN_COUNT),
    )
    experiment = simulate_runs(design, create_responder(design, roots), 100, RUN_COUNT)
    assert compute_coverage(experiment.estimate(), roots) > 0.87
