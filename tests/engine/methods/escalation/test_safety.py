"""The safety rules and the cohort bookkeeping, which are the same for every method."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.stats import beta

from tests.engine.methods.escalation.support import (
    LEVELS,
    MTD_METHODS,
    create_mtd_design,
    follow_advice,
    replay_cohorts,
)
from trials.engine import Design, Experiment
from trials.engine.decision.safety import compute_elimination_thresholds

for_each_method = pytest.mark.parametrize("method_name", MTD_METHODS)
RUN_COUNT = 40


@pytest.mark.parametrize("target", [0.01, 0.2, 0.3, 0.7])
def test_elimination_thresholds_match_beta_posterior(target):
    thresholds = compute_elimination_thresholds(target, 60)
    for count in range(61):
        responses = np.arange(count + 1)
        expected = (beta.sf(target, responses + 1, count - responses + 1) > 0.95) & (count >= 3)
        assert_array_equal(responses >= thresholds[count], expected)


@for_each_method
@settings(max_examples=8)
@given(seed=st.integers(0, 2**32), data=st.data())
def test_advice_never_exceeds_ceiling(method_name, seed, data):
    """The ceiling is recomputed here from the patients, some of whom get an arbitrary level."""
    fields = {
        "target": data.draw(st.sampled_from([0.1, 0.3, 0.6])),
        "max_decrease": data.draw(st.sampled_from([None, 2])),
        "cohort_size": 3 if method_name == "three_plus_three" else data.draw(st.integers(1, 3)),
    }
    if method_name not in ("boin", "crm", "three_plus_three") and data.draw(st.booleans()):
        fields |= {"levels": None, "min_level": 10, "max_level": 160, "max_increase": 2}
    design, rng = create_mtd_design(method_name, **fields), np.random.default_rng(seed)
    experiment, levels = Experiment(design, RUN_COUNT, seed), np.array(LEVELS)
    rates = np.sort(rng.random((5, RUN_COUNT)) ** 2, axis=0)
    counts, responses = np.zeros((2, 5, RUN_COUNT))
    runs, indexes = np.arange(RUN_COUNT), np.arange(5)[:, None]
    is_overridden = runs % 2 == 1
    for _ in range(10):
        probability = beta.sf(design.target, responses + 1, counts - responses + 1)
        eliminated = np.where((counts >= 3) & (probability > 0.95), indexes, 5).min(axis=0)
        highest_tried = np.where(counts > 0, indexes, -1).max(axis=0)
        ceiling = levels[np.minimum(eliminated - 1, highest_tried + 1).clip(0, 4)]
        # Backfill can leave a cohort open here, and then its results do not count yet.
        is_closed = ~experiment.escalation.decision.context.is_cohort_open | (
            experiment.observations == 0
        )
        assert is_closed[~is_overridden].all()
        assert (experiment.get_ceiling() <= ceiling)[is_closed].all()
        assert experiment.stopped()[is_closed & (eliminated == 0)].all()
        selected = experiment.select_level()
        is_admissible = (levels[:, None] == selected) & (counts > 0) & (indexes < eliminated)
        assert (np.isnan(selected) | is_admissible.any(axis=0)).all()

        index = levels.searchsorted(experiment.ask())
        index = np.where(
            is_overridden & (rng.random(RUN_COUNT) < 0.3), rng.integers(5, size=RUN_COUNT), index
        )
        for _ in range(design.cohort_size):
            assert np.isin(experiment.ask(), levels).all()
            assert (experiment.ask() <= experiment.get_ceiling()).all()
            outcomes = rng.random(RUN_COUNT) < rates[index, runs]
            experiment.tell(outcomes, levels[index])
            counts[index, runs] += 1
            responses[index, runs] += outcomes


@for_each_method
def test_steep_curve_gives_no_patient_an_eliminated_level(method_name):
    design, rng = create_mtd_design(method_name, target=0.25), np.random.default_rng(0)
    experiment, rates = Experiment(design, 500, 1), np.array([0.05, 0.1, 0.6, 0.7, 0.8])
    counts, responses = np.zeros((2, 5, 500))
    for _ in range(10):
        is_given = np.array(LEVELS)[:, None] == experiment.ask()
        is_toxic = (counts >= 3) & (beta.sf(0.25, responses + 1, counts - responses + 1) > 0.95)
        assert not (is_given & is_toxic.cumsum(axis=0).astype(bool) & ~experiment.stopped()).any()
        for _ in range(3):
            experiment.tell(outcomes := rng.random(500) < rates @ is_given)
            counts += is_given
            responses += is_given * outcomes
    assert is_toxic.any(axis=0).mean() > 0.1


@for_each_method
def test_batch_replay_and_loaded_state_match_single_runs(method_name):
    design, rng = create_mtd_design(method_name, max_observations=20), np.random.default_rng(3)
    batch, singles = Experiment(design, 4, 1), [Experiment(design, 1, 1) for _ in range(4)]
    for _ in range(20):
        levels = np.where(rng.random(4) < 0.25, rng.uniform(5, 100, 4), batch.ask())
        outcomes = rng.random(4) < levels / 200
        batch.tell(outcomes, levels)
        batch = Experiment.load(design, 1, batch.dump())
        for run, single in enumerate(singles):
            single.tell(outcomes[run], levels[run])
            assert_array_equal(single.select_level(), batch.select_level()[run])
            if method_name != "up_and_down":  # Each run has its own random draws.
                assert single.explain() == pytest.approx(batch.explain(run))


@for_each_method
@pytest.mark.parametrize("prefix", ["1NNN", "1NNN 2NNN", "1NNT", "1NTT", "1NNN 2NTT"])
@pytest.mark.parametrize("outcomes", ["NNT", "NTT"])
def test_decision_ignores_order_within_cohort(method_name, prefix, outcomes):
    """This holds at any level: advised, above the advice, and below it."""
    design = create_mtd_design(method_name)
    for number in (int(prefix[-4]), int(prefix[-4]) + 1):
        experiments = [
            replay_cohorts(design, f"{prefix} {number}{''.join(order)}")
            for order in set(permutations(outcomes))
        ]
        assert len({(item.ask().item(), item.stop_reason()) for item in experiments}) == 1


@for_each_method
def test_reordered_cohorts_at_advised_levels_give_same_next_level(method_name):
    design = create_mtd_design(method_name)
    first, second = (follow_advice(design, text) for text in ("000 100 110 000", "000 001 011 000"))
    assert first.explain() == second.explain()
    assert first.ask() == second.ask()


def test_open_cohort_does_not_eliminate_its_level():
    """3 of 4 would eliminate it, but the complete cohort's 3 of 6 does not."""
    experiment = replay_cohorts(create_mtd_design("boin"), "1NTT 1T")
    assert (experiment.stop_reason(), experiment.explain()["reason"]) == (None, "cohort")
    assert np.isnan(experiment.select_level())


def test_max_observations_closes_incomplete_cohort():
    experiment = replay_cohorts(create_mtd_design("boin", max_observations=4), "1NTT 1T")
    assert experiment.stop_reason() == "all_levels_too_toxic"


@for_each_method
def test_toxic_lowest_level_stops_without_selection(method_name):
    experiment = follow_advice(create_mtd_design(method_name), "111")
    assert experiment.stop_reason() == "all_levels_too_toxic"
    assert np.isnan([experiment.select_level(), *experiment.estimate()]).all()
    assert all(level.eliminated for level in experiment.summarize_levels())


def test_lifted_stop_admits_one_patient_at_lowest_level_until_cohort_clears_it():
    experiment = follow_advice(create_mtd_design(), "111")
    for _ in range(3):
        assert (experiment.stop_reason(), experiment.ask()) == ("all_levels_too_toxic", 10)
        experiment.tell(0)
    assert (experiment.stop_reason(), experiment.ask()) == (None, 10)


@pytest.mark.parametrize(
    ("levels", "expected"), [([100, 125, 150, 175, 200, 250, 300], 125), ([10, 20, 35, 50, 80], 20)]
)
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_design_of_escalation_shape_skips_no_level(levels, expected, scale):
    fields = {"levels": levels, "start": levels[0], "scale": scale, "cohort_size": 3}
    assert follow_advice(Design(response="binary", target=0.25, **fields), "000").ask() == expected


def test_elimination_overrides_max_decrease():
    experiment = replay_cohorts(create_mtd_design(max_decrease=2), "1NNN 2NNN 3NNN 4NNN 2TTTTTT")
    assert (experiment.ask(), experiment.get_ceiling()) == (10, 10)
    assert experiment.explain()["reason"] != "max_decrease"


@for_each_method
@pytest.mark.parametrize("history", ["1NNN 2NNN 3NNN", "1NNN 2NNN 3NNN 4N", "1NNN 2NNN 3NNN 4NNT"])
@pytest.mark.parametrize("backfill", ["2N", "3N", "2NNN"])
def test_backfill_keeps_advice_and_cohort_position(method_name, history, backfill):
    design = create_mtd_design(method_name)
    before, after = replay_cohorts(design, history), replay_cohorts(design, f"{history} {backfill}")
    assert after.ask() >= before.ask()
    if after.ask() > 40:
        assert after.get_cohort_position() == before.get_cohort_position()
    number = int(backfill[0])
    assert after.summarize_levels()[number - 1].observations == 3 + len(backfill) - 1


def test_backfill_informs_model():
    design = create_mtd_design("crm")
    without, with_backfill = (
        replay_cohorts(design, f"1NNN 2NNN 3NNN 4N {text}") for text in ("", "2T")
    )
    assert with_backfill.explain()["beta"] < without.explain()["beta"]
    assert (with_backfill.ask(), with_backfill.get_cohort_position()) == (80, 1)


@pytest.mark.parametrize(
    ("history", "expected_level", "expected_reason"),
    [
        ("", 10, "start"),
        ("1N", 10, "cohort"),
        ("1NNN", 20, "escalate"),
        ("1NNT", 10, "stay"),
        ("1NTT", 10, "lowest_level"),
        ("1NNN 2NTT", 10, "deescalate"),
        ("1NNN 2TTT 1NNN", 10, "eliminated"),
        ("1NNN 2TTT 2N", 10, "deescalate"),
        ("1NNN 2TTT 3N", 10, "eliminated"),
        ("1NNN 4N", 20, "no_skipping"),
        ("1NNN 2NNN 3NNN 4NNN 5NNN", 160, "highest_level"),
    ],
)
def test_explain_gives_reason_for_level(history, expected_level, expected_reason):
    experiment = replay_cohorts(create_mtd_design("boin"), history)
    assert (experiment.ask(), experiment.explain()["reason"]) == (expected_level, expected_reason)


def test_level_off_ladder_counts_with_level_below_unless_nearly_equal():
    experiment = Experiment(create_mtd_design())
    for level, response in [(10, 0), (17, 1), (19.5, 1), (500, 1), (5, 0), (5, 1)]:
        experiment.tell(response, level)
    counts = [(level.observations, level.responses) for level in experiment.summarize_levels()]
    assert counts == [(3, 2), (1, 1), (0, 0), (0, 0), (1, 1)]


def test_range_pools_neighbouring_levels_for_elimination():
    fields = {"min_level": 10, "max_level": 100, "max_increase": 10, "scale": "linear"}
    experiment = Experiment(create_mtd_design(levels=None, cohort_size=1, **fields))
    for level, response in [(10, 0), (28, 1), (30, 1), (32, 1)]:
        experiment.tell(response, level)
    assert [experiment.is_eliminated(level) for level in (20, 28, 30, 95)] == [
        False,
        False,
        True,
        True,
    ]


def test_level_summary_has_exact_intervals():
    first, second, third, *_ = replay_cohorts(create_mtd_design(), "1NNN 2NNT").summarize_levels()
    assert first == pytest.approx((10, 3, 0, 0, 0, 1 - 0.025 ** (1 / 3), False))
    assert second == pytest.approx((20, 3, 1, 1 / 3, 0.0084038, 0.9057007, False), abs=1e-7)
    assert third == (40, 0, 0, None, None, None, False)


@for_each_method
def test_estimate_without_toxicity_is_tried_level_with_no_interval(method_name):
    value, lower, upper = replay_cohorts(
        create_mtd_design(method_name), "1NNN 2NNN 3NNN"
    ).estimate()
    assert value == 40
    assert np.isnan([lower, upper]).all()


def test_estimate_has_interval_when_levels_on_both_sides_differ_from_target():
    history = f"1{'N' * 12} 2NNNNTT 3NTTTTT"
    assert np.ravel(replay_cohorts(create_mtd_design("boin"), history).estimate()).tolist() == [
        20,
        10,
        40,
    ]
