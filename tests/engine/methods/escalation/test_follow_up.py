"""The time-to-event forms. The references are from TITEgBOIN 0.4.0 and dfcrm 0.2-2.1."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.stats import beta

from tests.engine.methods.escalation.support import (
    LEVELS,
    MTD_METHODS,
    create_mtd_design,
    replay_cohorts,
)
from trials.engine import Experiment

WINDOW_DAYS = 28


def create_view(method_name, history, pending_numbers, pending_days, options=None):
    design = create_mtd_design(method_name, options, follow_up_days=WINDOW_DAYS)
    levels = [LEVELS[number - 1] for number in pending_numbers]
    follow_up = np.divide(pending_days, WINDOW_DAYS)
    return replay_cohorts(design, history).with_pending(levels, follow_up)


@pytest.mark.parametrize(
    ("count", "toxicity_count", "pending_count", "pending_days", "expected_decision"),
    [
        (3, 0, 1, 14, "escalate"),
        (3, 0, 2, 30, "wait"),
        (3, 1, 1, 7, "de-escalate"),
        (3, 1, 1, 26, "stay"),
        (6, 1, 2, 3, "stay"),
        (6, 1, 2, 20, "escalate"),
        (9, 2, 4, 10, "de-escalate"),
        (9, 2, 4, 105, "escalate"),
    ],
)
def test_boin_decision_matches_reference(
    check_reference, count, toxicity_count, pending_count, pending_days, expected_decision
):
    outcomes = ("T" * toxicity_count).ljust(count - pending_count, "N")
    days = [pending_days / pending_count] * pending_count

    decision = create_view("boin", f"1NNN 2{outcomes}", [2] * pending_count, days).decide()

    level = decision.level.item()
    actual = "wait" if np.isnan(level) else {10: "de-escalate", 20: "stay", 40: "escalate"}[level]
    quantity = (
        f"{toxicity_count}/{count}, with {pending_count} pending for {pending_days} days in all"
    )
    check_reference("TITEgBOIN 0.4.0", quantity, actual, expected_decision)
    assert decision.get_wait_reason(0) == ("follow_up" if actual == "wait" else None)


def test_boin_does_not_wait_while_exactly_half_are_pending():
    assert create_view("boin", "1NNN 2NNN", [2] * 3, 1).ask() == 40


@pytest.mark.parametrize(("pending_count", "expected"), [(1, True), (3, False)])
def test_elimination_counts_pending_subjects(pending_count, expected):
    view = create_view("boin", "1NNN 2TTT", [2] * pending_count, 0)
    assert view.is_eliminated(20) == expected


def test_crm_posterior_matches_reference(check_reference):
    options = {"half_width": 0.06, "prior_mtd_level": 40}
    view = create_view("crm", "1NNN 2NNN 3NNT 4T", [4, 4], [10, 14], options)
    quantity = "Mean of β with 2 patients at 10 and 14 of 28 days"
    check_reference("dfcrm 0.2-2.1", quantity, view.explain()["beta"], 0.17327718, abs=1e-7)
    assert view.ask() == 80


@pytest.mark.parametrize(("method_name", "name"), [("crm", "beta"), ("adaptive", "proposed")])
def test_complete_follow_up_equals_non_response(method_name, name):
    history = "1NNN 2NNN 3NNT 3"
    completed = replay_cohorts(create_mtd_design(method_name), f"{history}NNN").explain()
    pending = create_view(method_name, f"{history}N", [3, 3], WINDOW_DAYS).explain()
    assert pending[name] == pytest.approx(completed[name])


def test_adaptive_overdose_probability_falls_with_follow_up():
    probabilities = [
        create_view("adaptive", "1NNN 2NNT 2N", [2], days).explain()["overdose_probability"]
        for days in (0, 14, 27)
    ]
    assert probabilities[0] > probabilities[1] > probabilities[2]


@pytest.mark.parametrize(("method_name", "expected"), [("adaptive", np.nan), ("crm", 20)])
def test_only_crm_assigns_while_whole_cohort_is_pending(method_name, expected):
    assert_array_equal(create_view(method_name, "1NNN", [2] * 3, 10).ask(), expected)


def test_cohort_position_ignores_pending_subject_of_earlier_visit():
    view = create_view("crm", "1NNN 2NN 3TT", [2, 3, 2], [20, 10, 1])
    assert view.get_cohort_position() == 1


@pytest.mark.parametrize("method_name", MTD_METHODS)
@pytest.mark.parametrize("seed", range(3))
def test_assignment_with_pending_subjects_obeys_safety_rules(method_name, seed):
    """Results arrive in any order. The rules are recomputed here from the subjects."""
    rng = np.random.default_rng(seed)
    cohort_size = 3 if method_name == "three_plus_three" else seed + 1
    design = create_mtd_design(method_name, cohort_size=cohort_size, follow_up_days=WINDOW_DAYS)
    rates, levels = np.sort(rng.random(5) ** 2), np.array(LEVELS)
    indexes, outcomes = np.empty(0, int), np.empty(0)
    for _ in range(24):
        arrives = np.isnan(outcomes) & (rng.random(indexes.size) < 0.4)
        outcomes[arrives] = rng.random(arrives.sum()) < rates[indexes[arrives]]
        is_pending, experiment = np.isnan(outcomes), Experiment(design, seed=seed)
        for index, outcome in zip(indexes[~is_pending], outcomes[~is_pending], strict=True):
            experiment.tell(outcome, levels[index])
        follow_up, is_latest = rng.random(is_pending.sum()), is_pending[-1:].all()
        view = experiment.with_pending(levels[indexes[is_pending]], follow_up, is_latest)
        decision = view.decide()
        if decision.stopped.any():
            break
        if decision.waiting.any():
            assert is_pending.any()
            continue
        index, last_index = levels.searchsorted(decision.level.item()), [-1, *indexes][-1]
        assert index <= last_index + 1
        if index > last_index >= 0 and is_pending.any():
            assert (outcomes[indexes == last_index] == 0).any()
        if not view.get_cohort_position():
            counts, toxicities = np.bincount(indexes), np.bincount(indexes, outcomes == 1)
            probability = beta.sf(design.target, toxicities + 1, counts - toxicities + 1)
            assert not ((counts >= 3) & (probability > 0.95))[: index + 1].any()
        indexes, outcomes = np.append(indexes, index), np.append(outcomes, np.nan)
    assert indexes.size >= 3
