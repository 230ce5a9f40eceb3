import numpy as np
import pytest

from benchmarks.escalation import CASES, simulate_case
from tests.engine.methods.escalation.support import create_mtd_design, follow_advice, replay_cohorts
from trials.engine import Experiment

RATES = np.array([0.05, 0.1, 0.25, 0.5, 0.7])


@pytest.mark.parametrize("level_count", [2, 7, 1000])
@pytest.mark.parametrize("cohort_size", [1, 3])
def test_adaptive_escalates_until_first_toxicity(level_count, cohort_size):
    design = create_mtd_design(levels=list(range(1, level_count + 1)), cohort_size=cohort_size)
    assert follow_advice(design, "0" * 4 * cohort_size).ask() == min(5, level_count)


@pytest.mark.parametrize(
    ("history", "expected_ceiling"),
    [
        ("1NNN 2NNN", 40),
        ("1NNN 2NNT", 20),
        ("1NNN 2NNN 2NNN 2NNT", 20),  # The last cohort exceeds the target; the level does not.
        ("1NNN 2NNT 2NTT", 10),
        ("1NNN 2NNT 2NTT 1NNN", 20),
    ],
)
def test_adaptive_ceiling_follows_observed_rate(history, expected_ceiling):
    assert replay_cohorts(create_mtd_design(), history).get_ceiling() == expected_ceiling


def test_adaptive_without_max_observations_settles_on_mtd_as_often_as_boin():
    """Neither reaches 100%, because the safety rule eliminates the MTD in some runs."""
    fractions = {}
    for method_name in ("adaptive", "boin"):
        rng, design = np.random.default_rng(0), create_mtd_design(method_name, target=0.25)
        experiment = Experiment(design, 600)
        for _ in range(90):
            rates = RATES[np.searchsorted(design.ladder, experiment.ask())]
            experiment.tell(rng.random(600) < rates)
        fractions[method_name] = np.equal([experiment.select_level(), experiment.ask()], 40).mean(1)
    assert (fractions["adaptive"] > fractions["boin"] - 0.05).all()


def test_adaptive_overdoses_fewer_patients_than_boin_with_similar_selection():
    adaptive, boin = (
        np.array([simulate_case(case, name, 1500, seed=1) for case in CASES[1::3]])
        for name in ("adaptive", "boin")
    )
    assert (adaptive / boin)[:, 1].mean() < 0.8
    assert (adaptive - boin)[:, 0].mean() > -5
