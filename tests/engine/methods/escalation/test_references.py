"""Values from the R packages BOIN 2.7.2 and dfcrm 0.2-2.1, and the published 3+3 rules."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import isotonic_regression

from tests.engine.methods.escalation.support import LEVELS, create_mtd_design, replay_cohorts
from trials.engine.estimators.mtd import estimate_isotonic_rates
from trials.engine.protocol import compute_decision_table

BOIN, DFCRM = "BOIN 2.7.2", "dfcrm 0.2-2.1"
CRM_OPTIONS = {"half_width": 0.06, "prior_mtd_level": 40}
CRM_SKELETON = [0.095440267, 0.186039494, 0.3, 0.422356254, 0.539546831]


def select_boin_dose(target, counts):
    """Return the selected dose's number, from 1, given (toxicities, patients) for each dose."""
    history = " ".join(
        f"{number}{'T' * y}{'N' * (n - y)}" for number, (y, n) in enumerate(counts, 1)
    )
    experiment = replay_cohorts(create_mtd_design("boin", target=target), history)
    return LEVELS.index(experiment.select_level().item()) + 1


def test_boin_boundaries_match_reference(check_reference):
    values = replay_cohorts(create_mtd_design("boin"), "").explain()
    boundaries = values["escalation_boundary"], values["deescalation_boundary"]
    check_reference(BOIN, "Boundaries at target 0.3", boundaries, (0.2364907, 0.3585195), abs=1e-7)


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (0.3, ["0 1 2 2 3 4 4 5 6 7", "2 3 4 5 6 7 8 9 10 11", "3 4 5 7 8 9 10 11 12 14"]),
        (0.25, ["0 1 1 2 2 3 4 4 5 5", "1 2 3 4 5 6 7 8 9 9", "3 4 5 6 7 8 9 10 11 12"]),
    ],
)
def test_boin_decision_table_matches_reference(check_reference, target, expected):
    counts, *columns = zip(
        *compute_decision_table(create_mtd_design("boin", target=target)), strict=True
    )
    assert counts == tuple(range(3, 31, 3))
    names = "escalate at most", "de-escalate at least", "eliminate at least"
    for name, column, expected_column in zip(names, columns, expected, strict=True):
        quantity = f"Target {target}, 3 to 30 patients: {name}"
        check_reference(BOIN, quantity, " ".join(map(str, column)), expected_column)


@pytest.mark.parametrize(
    ("target", "counts", "expected_number"),
    [
        (0.3, [(0, 3), (0, 3), (4, 15), (4, 9)], 3),
        (0.25, [(0, 3), (2, 6), (1, 9), (3, 6)], 3),
        (0.3, [(0, 3), (1, 6), (4, 6)], 2),
    ],
)
def test_boin_selection_matches_reference(check_reference, target, counts, expected_number):
    outcomes = ", ".join(f"{y}/{n}" for y, n in counts)
    quantity = f"Dose selected at target {target} after {outcomes}"
    check_reference(BOIN, quantity, select_boin_dose(target, counts), expected_number)


@pytest.mark.parametrize(("toxicity_count", "expected_number"), [(1, 2), (2, 1)])
def test_boin_selection_breaks_tie_toward_target(toxicity_count, expected_number):
    assert select_boin_dose(0.3, [(toxicity_count, 6)] * 2) == expected_number


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=2, max_size=8))
def test_isotonic_rates_match_scipy(outcomes):
    responses, others = np.array(outcomes, float).T
    counts = responses + others
    # The second run includes every level, so that the first has gaps.
    is_included = np.column_stack([counts > 0, np.ones(counts.size, bool)])
    table = (np.column_stack([array, array]) for array in (counts, responses))
    actual = estimate_isotonic_rates(*table, is_included)[counts > 0, 0]
    y, n = responses[counts > 0] + 0.05, counts[counts > 0] + 0.1
    if y.size:
        assert_allclose(
            actual, isotonic_regression(y / n, weights=n * n * (n + 1) / (y * (n - y))).x
        )


@pytest.mark.parametrize("options", [{}, CRM_OPTIONS, {"skeleton": CRM_SKELETON}])
def test_crm_matches_reference(check_reference, options):
    design = create_mtd_design("crm", options)
    skeleton = np.exp(design.method.compute_log_skeleton(design))
    check_reference(DFCRM, "Skeleton for a half-width of 0.06", skeleton, CRM_SKELETON, abs=1e-9)
    experiment = replay_cohorts(design, "1NNN 2NNN 3NNT 4NTT")
    values, decision = experiment.explain(), experiment.escalation.decision
    outcomes = "after 0/3, 0/3, 1/3, 2/3"
    check_reference(DFCRM, f"Mean of β {outcomes}", values["beta"], 0.057486849, abs=1e-7)
    variance = values["beta_variance"]
    check_reference(DFCRM, f"Variance of β {outcomes}", variance, 0.139077118, abs=1e-7)
    expected_rates = [0.083054085, 0.168417303, 0.279371319, 0.401356083, 0.520203118]
    rates = decision.rule.estimate_rates(decision.context).ravel()
    check_reference(DFCRM, f"Rates {outcomes}", rates, expected_rates, abs=1e-7)
    assert (experiment.ask(), experiment.select_level()) == (40, 40)


@pytest.mark.parametrize(
    ("history", "expected_level", "expected_reason"),
    [("1NNN", 20, "no_skipping"), ("1NNN 2NNN 3NNT", 40, "observed_rate")],
)
def test_crm_limits_escalation(history, expected_level, expected_reason):
    experiment = replay_cohorts(create_mtd_design("crm", CRM_OPTIONS), history)
    values = experiment.explain()
    assert values["proposed"] > experiment.ask() == expected_level
    assert values["reason"] == expected_reason


@pytest.mark.parametrize(
    ("history", "expected_level", "expected_stop_reason"),
    [
        ("1NNN", 20, None),
        ("1NNT", 10, None),
        ("1NNT 1NNN", 20, None),
        ("1NNN 2NTT", 10, None),
        ("1NNN 2NNT 2NNT", 10, None),
        ("1NNN 2NTT 1NNT", 10, "mtd_selected"),
        ("1NNT 1NNN 2NTT", 10, "mtd_selected"),
        ("1NNN 2NNN 3NTT 2NTT", 10, None),
        ("1NNN 2NNN 3NNN 4NNN 5NNN", 160, None),
        ("1NNN 2NNN 3NNN 4NNN 5NNN 5NNT", 160, "mtd_selected"),
        ("1NNT 1NNT", 10, "all_levels_too_toxic"),
    ],
)
def test_three_plus_three_follows_rules(history, expected_level, expected_stop_reason):
    experiment = replay_cohorts(create_mtd_design("three_plus_three"), history)
    assert (experiment.ask(), experiment.stop_reason()) == (expected_level, expected_stop_reason)
    if expected_stop_reason == "mtd_selected":
        assert experiment.select_level() == expected_level
