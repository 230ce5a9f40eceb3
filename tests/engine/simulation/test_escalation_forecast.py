import pytest

from tests.engine.methods.escalation.support import LEVELS, MTD_METHODS, create_mtd_design
from trials.engine.simulation import EscalationForecastRun, Patient


def parse_patients(history, follow_up=0.0):
    """P is a pending patient."""
    responses = {"N": 0, "T": 1, "P": None}
    return [
        Patient(LEVELS[int(cohort[0]) - 1], responses[outcome], follow_up)
        for cohort in history.split()
        for outcome in cohort[1:]
    ]


def forecast_trial(history, method_name="boin", follow_up=0.0, **fields):
    design = create_mtd_design(method_name, **{"max_observations": 18} | fields)
    run = EscalationForecastRun.start(design, 1, parse_patients(history, follow_up), 300)
    run.advance()
    return run.build_outlook()


@pytest.mark.parametrize("method_name", MTD_METHODS)
def test_forecast_probabilities_sum_to_one_within_sample_size(method_name):
    outlook = forecast_trial("1NNN 2NNT", method_name).escalation
    assert sum(row.selected for row in outlook.by_level) + outlook.no_selection == pytest.approx(1)
    assert 3 < outlook.further_observations <= 12


def test_forecast_of_nearly_finished_trial_favours_its_mtd():
    outlook = forecast_trial("1NNN 2NNN 3TTT 2NNT 2NNT").escalation
    assert outlook.by_level[1].selected > 0.7
    assert (outlook.by_level[2].selected, outlook.further_observations) == (0, 3)


def test_forecast_counts_safety_stop_before_stop_width():
    outlook = forecast_trial("1TNT 1NTN", stop_width=1e-3)
    assert 0.15 < outlook.escalation.early_stop <= outlook.escalation.no_selection
    assert outlook.escalation.further_observations < 11.5
    assert (outlook.chance, outlook.horizon) == (0, 12)


def test_forecast_of_three_plus_three_needs_no_sample_size():
    outlook = forecast_trial("1NNN 2TTN", "three_plus_three", max_observations=None).escalation
    assert (outlook.further_deciles.low, outlook.further_deciles.high) == (3, 3)


def test_forecast_draws_pending_results_given_follow_up():
    early, late = (
        forecast_trial("1NNT 1TTP", follow_up=fraction, max_observations=6).escalation
        for fraction in (0, 1)
    )
    assert early.early_stop > 0.2
    assert (late.early_stop, late.further_observations) == (0, 0)


def test_forecast_resumed_after_each_step_gives_same_outlook():
    design = create_mtd_design("boin", max_observations=18)
    run = EscalationForecastRun.start(design, 1, parse_patients("1NNN 2NPP"), 300)
    while not run.advance(lambda: False):
        run = EscalationForecastRun.load(design, 1, run.dump())
    assert run.build_outlook() == forecast_trial("1NNN 2NPP")
