import numpy as np
import pytest

from tests.engine.support import (
    ROOT_METHODS,
    create_design,
    create_responder,
    replay_history,
    simulate_until_stop,
)
from trials.engine import Experiment
from trials.engine.decision.stopping import Decision, can_stop_early


def test_max_observations_stops_trial_but_allows_replay():
    experiment = replay_history(create_design(max_observations=3), [5, 4], [1, 0])
    assert experiment.stop_reason() is None
    assert not experiment.stopped()
    for _ in range(2):
        experiment.tell(1)
        assert experiment.stop_reason() == "max_observations"
        assert experiment.stopped()


@pytest.mark.parametrize("cohort_size", [1, 3])
def test_stop_width_uses_level_units_and_waits_for_cohort_end(cohort_size):
    design = create_design("joseph", scale="log", min_level=1, max_level=1000, stop_width=20)
    experiment = Experiment(design.model_copy(update={"cohort_size": cohort_size}), 50, seed=1)
    draw_responses = create_responder(design, 3)
    for step in range(1, 31):
        experiment.tell(draw_responses(np.log(experiment.ask())))
        _, lower, upper = experiment.estimate()
        expected_stopped = (upper - lower <= 20) & (step % cohort_size == 0)
        assert np.array_equal(experiment.stopped(), expected_stopped)
    assert 0 < expected_stopped.sum() < 50
    assert experiment.stop_reason(expected_stopped.argmax()) == "stop_width"


@pytest.mark.parametrize("method_name", ROOT_METHODS)
@pytest.mark.slow
def test_interval_keeps_coverage_under_stop_width(method_name):
    design, roots = create_design(method_name, stop_width=1.2), np.linspace(3, 7, 600)
    experiment, draw_responses = (
        Experiment(design, roots.size, seed=1),
        create_responder(design, roots),
    )
    has_stopped, is_covered = simulate_until_stop(experiment, draw_responses, roots, 150)
    assert has_stopped.mean() > 0.7
    assert is_covered[has_stopped].mean() >= 0.85


@pytest.mark.parametrize(
    ("fields", "expected_reasons", "expected_can_stop_early"),
    [
        ({}, [], False),
        ({"max_observations": 5}, ["max_observations"], False),
        ({"stop_width": 1}, ["stop_width"], True),
        ({"max_observations": 5, "stop_width": 1}, ["stop_width", "max_observations"], True),
    ],
)
def test_decision_has_one_mask_per_stopping_rule(fields, expected_reasons, expected_can_stop_early):
    design = create_design(**fields)
    decision = Experiment(design, size=2, seed=1).decide()
    assert list(decision.stop_masks) == expected_reasons
    assert decision.level.tolist() == [5, 5]
    assert decision.stopped.tolist() == [False, False]
    assert can_stop_early(design) == expected_can_stop_early


def test_decision_stops_on_any_rule_and_reports_first_reason():
    stop_masks = {
        "stop_width": np.array([False, True, False, True]),
        "max_observations": np.array([False, False, True, True]),
    }
    decision = Decision(np.zeros(4), stop_masks)
    assert decision.stopped.tolist() == [False, True, True, True]
    reasons = [decision.get_stop_reason(run) for run in range(4)]
    assert reasons == [None, "stop_width", "max_observations", "stop_width"]
