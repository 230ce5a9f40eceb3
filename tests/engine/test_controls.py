"""Level 0 on a log scale."""

import numpy as np
import pytest

from tests.engine.support import METHOD_RESPONSE_PAIRS, create_design, create_responder
from trials.engine import Design, Experiment

LOG_SCALE = {"scale": "log", "min_level": 0.5}


@pytest.mark.parametrize(("method_name", "response"), METHOD_RESPONSE_PAIRS)
def test_control_is_counted_and_never_moves_level(method_name, response):
    design = create_design(method_name, response=response, cohort_size=2, **LOG_SCALE)
    plain, controlled = Experiment(design, 2, seed=1), Experiment(design, 2, seed=1)
    draw_responses = create_responder(design, np.array([3.0, 6.0]))
    for _ in range(9):
        controlled.tell([0, 1], levels=[0, 0])
        controlled = Experiment.load(design, 1, controlled.dump())
        np.testing.assert_array_equal(controlled.ask(), plain.ask())
        responses = draw_responses(plain.ask())
        plain.tell(responses)
        controlled.tell(responses)
    assert (plain.observations, controlled.observations) == (9, 18)


def test_control_does_not_count_at_lowest_dose_of_escalation():
    levels = [1, 2, 4, 8]
    design = Design(response="binary", target=0.3, levels=levels, start=1, scale="log")
    experiment = Experiment(design)
    for _ in range(4):
        experiment.tell(1, levels=0)
    assert (experiment.ask().item(), experiment.stop_reason()) == (1, None)
    assert not experiment.is_eliminated(0)


def test_told_and_pending_controls_count_toward_max_observations():
    experiment = Experiment(create_design("adaptive", max_observations=2, **LOG_SCALE))
    experiment.tell(0, levels=0)
    assert np.isnan(experiment.ask(pending=[0])).all()
    experiment.tell(0, levels=0)
    assert experiment.stop_reason() == "max_observations"


def test_outlier_step_includes_controls():
    experiment = Experiment(create_design("adaptive", response="continuous", **LOG_SCALE))
    noise = np.random.default_rng(0).normal(0, 0.01, 31)
    for step in range(1, 31):
        level = 0 if step % 5 == 1 else 1 + step % 7
        experiment.tell(1000 if step == 18 else level / 10 + noise[step], levels=level)
    assert experiment.get_outlier_steps() == [18]


@pytest.mark.parametrize(("levels", "message"), [([0, 1], "every run"), ([-1, -1], "control")])
def test_tell_rejects_mixed_controls_and_negative_levels(levels, message):
    with pytest.raises(ValueError, match=message):
        Experiment(create_design("adaptive", **LOG_SCALE), 2).tell([0, 0], levels=levels)
