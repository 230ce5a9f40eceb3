"""The advice and the estimate of every binary method after levels that it did not advise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import ndtr

from tests.engine.support import ROOT_METHODS, create_design, get_method_options, replay_history
from trials.engine import Experiment

ROOT = 4.4
LEVELS = np.repeat(np.arange(1.0, 10), 8)
RESPONSES = np.tile(np.arange(8) + 0.5, 9) / 8 < ndtr(LEVELS - ROOT)
ORDERS = np.arange(72), np.arange(72)[::-1], np.random.default_rng(0).permutation(72)


@pytest.mark.parametrize("direction", ["increasing", "decreasing"])
@pytest.mark.parametrize("method_name", ROOT_METHODS)
def test_import_in_any_order_gives_same_estimate_and_advises_it(method_name, direction):
    design = create_design(method_name, direction=direction)
    responses = RESPONSES if direction == "increasing" else ~RESPONSES
    experiments = [replay_history(design, LEVELS[order], responses[order]) for order in ORDERS]
    for experiment in experiments:
        assert_allclose(experiment.estimate(), experiments[0].estimate(), rtol=1e-5)
        assert experiment.ask().item() == pytest.approx(ROOT, abs=0.5)


@pytest.mark.parametrize("method_name", ["joseph", "up_and_down"])
def test_advice_after_import_respects_move_limit(method_name):
    experiment = replay_history(create_design(method_name, max_decrease=1), LEVELS, RESPONSES)
    assert experiment.ask().item() == 8


def test_staircase_resumes_its_steps_after_import():
    design = create_design(method=get_method_options("up_and_down", step=0.5))
    experiment, levels = replay_history(design, LEVELS, RESPONSES), []
    for response in (1, 1, 0, 0):
        levels.append(experiment.ask().item())
        experiment.tell(response, levels[-1])
    assert levels == [4.5, 4.0, 3.5, 4.0]


def test_staircase_does_not_increase_after_response_at_overridden_level():
    experiment = Experiment(create_design("up_and_down"), seed=1)
    for _ in range(20):
        experiment.tell(experiment.ask() > ROOT)
    for response in (0, 0, 1):
        experiment.tell(response, 1.0)
    assert experiment.ask().item() <= 1


@pytest.mark.parametrize("spread", [1e-3, 1, 100])
def test_joseph_estimate_is_finite_after_import_with_any_spread(spread):
    design = create_design(method=get_method_options("joseph", spread=spread))
    value, lower, upper = replay_history(design, LEVELS, RESPONSES).estimate()
    assert lower < value < upper
    assert value.item() == pytest.approx(ROOT, abs=0.7)
