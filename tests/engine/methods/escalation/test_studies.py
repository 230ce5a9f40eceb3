from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom

from tests.engine.methods.escalation.support import LEVELS, MTD_METHODS, create_mtd_design
from trials.engine import Experiment
from trials.engine.simulation import (
    ChunkRun,
    SampledScenario,
    StudyPartition,
    StudySpec,
    build_pair_result,
    create_rate_scenario,
    create_standard_scenarios,
)

RATES = [0.05, 0.15, 0.3, 0.45, 0.6]
SEED = 5


def create_partition(design, scenario, replicates):
    if isinstance(scenario, list):
        scenario = create_rate_scenario(design, scenario)
    steps = design.max_observations or 30
    return StudyPartition(
        StudySpec(steps=steps, designs=[design], scenarios=[scenario], replicates=replicates)
    )


def run_study(design, scenario, replicates):
    partition = create_partition(design, scenario, replicates)
    assert partition.chunk_count == 1
    chunk = ChunkRun(partition, SEED, 0)
    chunk.advance()
    return build_pair_result(partition.spec, chunk.spec, chunk.summary)


def get_column(result, name):
    return np.array([getattr(level, name) for level in result.by_level])


def enumerate_three_plus_three(rates):
    """Return the exact probability of selecting each level, and its expected patient count."""
    selected, patients = np.zeros((2, len(rates)))
    states = Counter({(0, len(rates) - 1, ((0, 0),) * len(rates)): 1.0})
    while states:
        (index, highest, counts), probability = states.popitem()
        patients[index] += 3 * probability
        for added, mass in enumerate(probability * binom.pmf(range(4), 3, rates[index])):
            count, responses = counts[index][0] + 3, counts[index][1] + added
            updated = (*counts[:index], (count, responses), *counts[index + 1 :])
            top = index - 1 if responses >= 2 else highest
            if top >= 0 and updated[top][0] == 6:
                selected[top] += mass
            elif top >= 0:
                states[min(index + (responses == 0 or count == 6), top), top, updated] += mass
    return selected, patients


def test_three_plus_three_study_matches_exact_enumeration():
    result = run_study(create_mtd_design("three_plus_three"), RATES, 60_000)
    selected, patients = enumerate_three_plus_three(RATES)
    for name, expected in (("selected", selected), ("observations", patients)):
        assert (
            abs(get_column(result, name) - expected) < 4 * get_column(result, f"{name}_se")
        ).all()
    assert abs(result.early_stop - (1 - selected.sum())) < 4 * result.early_stop_se


def test_boin_study_matches_reference_within_monte_carlo_error(check_reference):
    """BOIN 2.7.2's `get.oc` with 20,000 runs, so its errors equal those of this study."""
    result = run_study(create_mtd_design("boin", max_observations=30), RATES, 20_000)
    references = {
        "selected": [0.010, 0.233, 0.551, 0.192, 0.014],
        "observations": [4.15, 9.17, 11.13, 4.76, 0.78],
    }
    for name, expected in references.items():
        tolerances = 4 * np.sqrt(2) * get_column(result, f"{name}_se")
        for index, actual in enumerate(get_column(result, name)):
            quantity = f"Dose {index + 1}, `{name}` in 20,000 simulated trials"
            check_reference("BOIN 2.7.2", quantity, actual, expected[index], abs=tolerances[index])
    assert result.root == 40


@pytest.mark.parametrize(
    ("method_name", "fields"),
    [
        *((name, {}) for name in MTD_METHODS if name != "up_and_down"),
        ("boin", {"cohort_size": 1, "stop_width": 150, "confidence": 0.5}),
        ("adaptive", {"objective": "root", "stop_width": 150}),
    ],
)
def test_study_equals_single_steps_on_same_subjects(method_name, fields):
    design, run_count = create_mtd_design(method_name, max_observations=20, **fields), 300
    scenario = {"curve": "logistic", "midpoint": [15, 150], "spread": 25}
    [scenario] = create_partition(design, scenario, 1).spec.scenarios
    rng = np.random.Generator(np.random.SFC64([0, SEED]))
    experiment = Experiment(design, run_count, int(rng.bit_generator.random_raw()) >> 1)
    sampled = SampledScenario.sample(scenario, design, run_count, rng)
    column, is_active = np.array(LEVELS)[:, None], np.ones(run_count, bool)
    counts, responses = np.zeros((2, 5, run_count))
    selected = np.full(run_count, np.nan)
    while is_active.any():
        levels = experiment.ask()
        experiment.tell(outcomes := sampled.draw_responses(levels, rng))
        counts += (column == levels) & is_active
        responses += ((column == levels) & is_active) * outcomes
        selected[is_active] = experiment.select_level()[is_active]
        is_active &= ~experiment.stopped()

    result = run_study(design, scenario, run_count)
    assert_allclose(get_column(result, "observations"), counts.mean(axis=1))
    assert_allclose(
        get_column(result, "observations_se"), counts.std(axis=1, ddof=1) / run_count**0.5
    )
    assert_allclose(get_column(result, "responses"), responses.mean(axis=1))
    if design.objective == "root":
        assert get_column(result, "selected").sum() == pytest.approx(1 - result.no_estimate)
        assert result.correct_selection is None
        return
    mtd = np.nan_to_num(sampled.root)
    assert_allclose(get_column(result, "selected"), (column == selected).mean(axis=1))
    assert result.correct_selection == pytest.approx(np.mean(np.nan_to_num(selected) == mtd))
    assert result.overdose_selection == pytest.approx(np.mean(selected > mtd))
    assert result.no_selection == pytest.approx(np.isnan(selected).mean())
    assert result.observations_above_mtd == pytest.approx((counts * (column > mtd)).sum(0).mean())


@pytest.mark.parametrize("method_name", ["boin", "up_and_down"])
def test_chunk_resumed_at_every_step_equals_uninterrupted_chunk(method_name):
    partition = create_partition(create_mtd_design(method_name), [0.4, 0.5, 0.6, 0.7, 0.8], 50)
    uninterrupted, resumed = ChunkRun(partition, SEED, 0), ChunkRun(partition, SEED, 0)
    uninterrupted.advance()
    while not resumed.advance(lambda: False):
        resumed = ChunkRun(partition, SEED, 0, resumed.dump())
    assert resumed.summary.dump() == uninterrupted.summary.dump()


def test_study_of_certain_toxicity_stops_after_one_cohort():
    result = run_study(create_mtd_design(), [1] * 5, 10)
    assert (result.early_stop, result.correct_selection, result.responses) == (1, 1, 3)
    assert (result.root, result.observations_above_mtd, result.warnings) == (None, 3, [])
    assert result.paths[0].levels[:4] == [10, 10, 10, None]


@pytest.mark.parametrize("target", [0.05, 0.25, 1 / 3, 0.6])
def test_standard_scenarios_have_mtd_at_each_level_and_beyond_both_ends(target):
    design, rng = create_mtd_design(target=target), np.random.default_rng(0)
    scenarios = create_standard_scenarios(design)
    assert list(scenarios) == [*(f"MTD at {level}" for level in LEVELS), "All toxic", "All safe"]
    roots = [
        SampledScenario.sample(item, design, 1, rng).root.item() for item in scenarios.values()
    ]
    assert_allclose(roots, [*LEVELS, np.nan, 160])
    assert max(scenarios["All safe"].means) < target


def test_rate_scenario_rejects_wrong_rate_count():
    with pytest.raises(ValueError, match="rates must have 5 values, one per level; got 2"):
        create_rate_scenario(create_mtd_design(), [0.1, 0.2])
