"""Studies with `batch_size` or `accrual_per_day`."""

import numpy as np
import pytest
from pydantic import ValidationError

from tests.engine.simulation.examples import BINARY, PROBIT, make_spec, simulate_study
from trials.engine import Experiment
from trials.engine.simulation import ChunkRun, StudyPartition, StudySpec
from trials.engine.simulation.accrual import Accrual, AccrualBatch

LADDER = {"response": "binary", "objective": "mtd", "target": 0.3, "levels": [1, 2, 3, 4]}
LADDER |= {"cohort_size": 3, "method": {"name": "boin"}}
WEIGHTED = LADDER | {"follow_up_days": 28}
CLASSIC = BINARY | {"cohort_size": 5, "method": {"name": "classic", "gain": 3}}


def create_rates(*rates):
    return {"curve": "table", "levels": LADDER["levels"], "means": rates}


RATES = create_rates(0.1, 0.3, 0.45, 0.6)


def test_study_without_schedule_reports_neither_rounds_nor_duration():
    [result] = simulate_study(make_spec([BINARY], [PROBIT], replicates=4))
    assert (result.rounds, result.duration_days) == (None, None)


@pytest.mark.parametrize(
    ("design", "batch_size", "expected_rounds"),
    [(BINARY, 8, 3), (BINARY, 1, 22), (CLASSIC, 8, 5), (CLASSIC, 2, 13)],
)
def test_batch_study_reports_rounds(design, batch_size, expected_rounds):
    spec = make_spec([design], [PROBIT], steps=22, replicates=4) | {"batch_size": batch_size}
    [result] = simulate_study(spec)
    assert (result.rounds, result.observations) == (expected_rounds, 22)


def test_batch_study_spreads_levels_and_stops_between_rounds():
    spec = make_spec([BINARY | {"stop_width": 3}], [PROBIT], steps=60, replicates=10)
    [result] = simulate_study(spec | {"batch_size": 12})
    assert [checkpoint.step for checkpoint in result.by_step] == [12, 24, 36, 48, 60]
    assert result.observations == pytest.approx(12 * result.rounds)
    assert result.observations < 60
    assert result.paths[0].levels[:12] == pytest.approx(
        Experiment(StudySpec(**spec).designs[0]).ask(count=12)[:, 0]
    )


def test_accrual_duration_without_toxicity_is_waits_plus_gaps():
    """Each of 4 cohorts takes 2 gaps of 2 days, and then its window."""
    spec = make_spec([LADDER], [create_rates(0, 0, 0, 0)], steps=12, replicates=400)
    [result] = simulate_study(spec | {"accrual_per_day": 0.5, "follow_up_days": 28})
    assert abs(result.duration_days - 4 * (4 + 28)) < 4 * result.duration_days_se < 2


def test_accrual_with_follow_up_weights_ends_sooner():
    spec = make_spec([LADDER, WEIGHTED], [RATES], steps=18, replicates=100)
    waiting, weighted = simulate_study(spec | {"accrual_per_day": 0.15})
    assert weighted.duration_days < 0.85 * waiting.duration_days


def test_accrual_of_waiting_design_selects_as_without_accrual():
    spec = make_spec([LADDER], [create_rates(0.3, 0.45, 0.6, 0.7)], steps=12, replicates=2000)
    [expected] = simulate_study(spec)
    [result] = simulate_study(spec | {"accrual_per_day": 1, "follow_up_days": 28})
    for name in ("correct_selection", "early_stop", "observations", "observations_above_mtd"):
        assert abs(getattr(result, name) - getattr(expected, name)) < 5 * getattr(
            result, f"{name}_se"
        )


@pytest.mark.parametrize("method_name", ["adaptive", "boin", "crm", "three_plus_three"])
def test_accrual_assigns_levels_of_live_trial(method_name):
    spec = StudySpec(**make_spec([WEIGHTED | {"method": {"name": method_name}}], [RATES]))
    [design], [scenario] = spec.designs, spec.scenarios
    batch = AccrualBatch(design, scenario, 5, seed=1, index=0, accrual=Accrual(0.2, 28, 0.7))
    for _ in range(12):
        batch.run_steps(1)

    for run, count in enumerate(batch.count_observations().astype(int)):
        levels, responses, starts, ends = (values[:, run] for values in batch._patients)
        for step, day in enumerate(starts[:count]):
            experiment, is_pending = Experiment(design), ends[:step] > day
            for row in np.flatnonzero(~is_pending):
                experiment.tell(responses[row], levels[row])
            rows = np.flatnonzero(is_pending)
            view = experiment.with_pending(
                levels[rows], (day - starts[rows]) / 28, step - 1 in rows
            )
            assert (view.ask().item(), view.stop_reason()) == (levels[step], None)


def test_toxicity_days_have_requested_late_fraction():
    days = Accrual(1, 28, 0.8).draw_toxicity_days(20_000, np.random.default_rng(0))
    assert days.max() <= 28
    assert (days > 14).mean() == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(
    "fields",
    [
        make_spec([BINARY], [PROBIT], steps=10, replicates=3) | {"batch_size": 4},
        make_spec([WEIGHTED], [RATES], steps=10, replicates=20) | {"accrual_per_day": 0.2},
    ],
)
def test_chunk_resumed_after_each_step_gives_same_summary(fields):
    partition = StudyPartition(StudySpec(**fields))
    expected, resumed = ChunkRun(partition, 1, 0), ChunkRun(partition, 1, 0)
    expected.advance()
    while not resumed.advance(lambda: False):
        resumed = ChunkRun(partition, 1, 0, resumed.dump())
    assert resumed.summary.dump() == expected.summary.dump()


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"accrual_per_day": 1, "batch_size": 3}, "accrual_with_batches"),
        (
            {"accrual_per_day": 1, "designs": [BINARY], "scenarios": [PROBIT]},
            "accrual_requires_mtd",
        ),
        ({"accrual_per_day": 1, "steps": 301}, "accrual_too_long"),
        ({"follow_up_days": 28}, "accrual_required"),
        ({"late_toxicity_fraction": 0.7}, "accrual_required"),
        ({"batch_size": 1537}, "less_than_equal"),
    ],
)
def test_spec_rejects_invalid_schedule(fields, code):
    with pytest.raises(ValidationError) as error:
        StudySpec(**make_spec([LADDER], [RATES]) | fields)
    assert [item["type"] for item in error.value.errors()] == [code]
