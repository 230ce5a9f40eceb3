"""The levels that are advised while only doubts about the root keep a trial from stopping."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.engine.support import ROOT_METHODS, create_design, create_responder, simulate_until_stop
from trials.engine import Experiment

RUN_COUNT = 200


@pytest.mark.parametrize("method_name", ROOT_METHODS)
def test_stop_width_is_met_with_coverage_when_level_has_effect(method_name):
    design, roots = create_design(method_name, stop_width=2), np.linspace(3, 7, RUN_COUNT)
    experiment, draw_responses = Experiment(design, RUN_COUNT, 1), create_responder(design, roots)
    has_stopped, is_covered = simulate_until_stop(experiment, draw_responses, roots, 120)
    assert has_stopped.mean() > 0.85
    assert is_covered[has_stopped].mean() > 0.87


@pytest.mark.parametrize("method_name", ["adaptive", "joseph"])
@pytest.mark.parametrize("fields", [{}, {"resolution": 0.5, "cohort_size": 2}])
def test_confirmation_levels_respect_move_limits_and_replay_identically(method_name, fields):
    design = create_design(method_name, stop_width=3, max_increase=1, max_decrease=1, **fields)
    live, replayed = Experiment(design, seed=1), Experiment(design, seed=1)
    limits, levels = [], []
    for response in np.random.default_rng(1).random(70) < 0.5:
        limits.append(live.explain()["limit"])
        levels.append(live.ask().item())
        live.tell(response)
        replayed.tell(response, levels[-1])
    assert "stop_width" in limits
    assert np.abs(np.diff(levels)).max() <= 1 + 1e-9
    assert replayed.dump() == live.dump()
    assert_array_equal(replayed.ask(), live.ask())


def test_confirmation_levels_shorten_trial_compared_with_no_evidence_thresholds(monkeypatch):
    def count_observations():
        design, roots = create_design(stop_width=1.2), np.linspace(3, 7, RUN_COUNT)
        experiment, draw_responses = (
            Experiment(design, RUN_COUNT, 1),
            create_responder(design, roots),
        )
        is_running, total = np.ones(RUN_COUNT, bool), 0
        for _ in range(80):
            experiment.tell(draw_responses(experiment.ask()))
            total += is_running.sum()
            is_running &= ~experiment.stopped()
        return total

    with_confirmation = count_observations()
    module = "trials.engine.diagnostics.existence"
    monkeypatch.setattr(f"{module}.MIN_EFFECT_LOG_RATIO_TO_STOP", -np.inf)
    monkeypatch.setattr(f"{module}.MAX_UNREACHABLE_LOG_ODDS_TO_STOP", np.inf)
    assert with_confirmation < count_observations()
