from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.engine.simulation.examples import (
    BINARY,
    CLASSIC,
    LINE,
    PROBIT,
    SAVED_BY_0_1_0,
    make_spec,
    simulate_study,
)
from trials.engine import Design
from trials.engine.simulation import (
    READY_MADE_STUDIES,
    ChunkRun,
    RunSummary,
    StudyPartition,
    StudySpec,
    build_pair_result,
)
from trials.engine.simulation.metrics.histogram import Histogram, count_by_bin

DESIGN_SCENARIO_PAIRS = [
    *((design, PROBIT) for design in READY_MADE_STUDIES["all-methods"].spec["designs"]),
    (BINARY | {"stop_width": 3}, PROBIT | {"spread": [0.1, 1]}),
    (BINARY | {"target": 0.8, "method": {"name": "up_and_down", "step": 1}}, PROBIT),
    (CLASSIC | {"method": {"name": "adaptive"}, "cohort_size": 3}, LINE | {"noise": "heavy"}),
    (CLASSIC | {"resolution": 0.1}, LINE | {"noise": "skewed"}),
    (
        CLASSIC
        | {"method": {"name": "kiefer_wolfowitz", "gain": 1, "probe": 1, "goal": "maximum"}},
        {"curve": "quadratic", "peak": [1, 2], "noise_sd": 1},
    ),
]
# The chunk count and cost of each pair, for 300 steps and 10**6 replicates.
PARTITIONS_OF_0_1_0 = [
    (245, 75_100_000_000),
    (21, 9_100_000_000),
    (21, 9_100_000_000),
    (21, 9_100_000_000),
    (21, 9_100_000_000),
    (489, 120_100_000_000),
    (21, 9_100_000_000),
    (489, 120_100_000_000),
    (489, 120_100_000_000),
    (489, 120_100_000_000),
    (8, 3_100_000_000),
    (21, 9_100_000_000),
]


@pytest.mark.parametrize(("design", "scenario"), DESIGN_SCENARIO_PAIRS)
def test_chunk_resumed_after_every_step_has_identical_summary(design, scenario):
    partition = StudyPartition(
        StudySpec(**make_spec([design], [scenario], steps=17, replicates=51))
    )
    uninterrupted, run = ChunkRun(partition, 1, 0), ChunkRun(partition, 1, 0)
    uninterrupted.advance()
    progress = []
    while not run.advance(lambda: False):
        run = ChunkRun(partition, 1, 0, run.dump())
        progress.append(run.progress)
    assert progress == pytest.approx(np.arange(1, 17) / 17)
    np.testing.assert_equal(vars(run.summary), vars(uninterrupted.summary))


def test_chunk_resumed_between_batches_has_identical_summary():
    partition = StudyPartition(StudySpec(**make_spec(steps=3, replicates=40_000)))
    uninterrupted, run = ChunkRun(partition, 1, 0), ChunkRun(partition, 1, 0)
    uninterrupted.advance()
    while not run.advance(lambda: False):
        run = ChunkRun(partition, 1, 0, run.dump())
    assert len(run.spec.batches) > 1
    np.testing.assert_equal(vars(RunSummary.load(run.summary.dump())), vars(uninterrupted.summary))


@given(steps=st.integers(1, 500), replicates=st.integers(1, 300_000))
def test_partition_covers_each_run_once_in_order(steps, replicates):
    designs = [CLASSIC, CLASSIC | {"method": {"name": "adaptive"}, "max_observations": 30}]
    partition = StudyPartition(StudySpec(**make_spec(designs, [LINE, LINE], steps, replicates)))
    chunks = [partition.get_chunk(index) for index in range(partition.chunk_count)]
    scheduled = [
        (chunk.design, chunk.scenario, batch) for chunk in chunks for batch in chunk.batches
    ]
    batches = range(len(scheduled) // 4)
    assert scheduled == list(product(range(2), range(2), batches))
    assert sum(map(partition.get_run_count, batches)) == replicates
    assert sum(chunk.cost for chunk in chunks) == partition.cost
    assert [chunk.batches[-1] for chunk in chunks if chunk.ends_pair] == [batches[-1]] * 4


def test_study_shares_subjects_between_designs_but_not_seeds():
    spec = make_spec([BINARY, BINARY | {"confidence": 0.8}], [PROBIT | {"midpoint": [2, 8]}])
    first, second = simulate_study(spec)
    assert [path.root for path in first.paths] == [path.root for path in second.paths]
    assert first.rmse == pytest.approx(second.rmse, abs=first.rmse_se / 10)
    assert simulate_study(spec) == [first, second]
    assert simulate_study(spec, seed=2)[0].rmse != first.rmse


def test_batches_draw_different_subjects():
    one_batch, two_batches = (
        simulate_study(make_spec(steps=1, replicates=16_384 * count))[0] for count in (1, 2)
    )
    assert one_batch.bias != pytest.approx(two_batches.bias, abs=1e-6)


@pytest.mark.parametrize(
    "size",
    [
        {"steps": 100_001},
        {"replicates": 10**8 + 1},
        {"steps": 10_000, "replicates": 10**8},
        {"designs": [CLASSIC] * 11, "scenarios": [LINE] * 10},
    ],
)
def test_spec_rejects_size_over_limit(size):
    with pytest.raises(ValidationError, match=r"limit|less than or equal"):
        StudySpec(**make_spec(**size))


@pytest.mark.parametrize("center", [0, 3e-9, -2e7])
def test_histogram_quantiles_are_accurate_at_any_scale(center):
    values = np.random.default_rng(0).normal(center, abs(center) or 1, 200_000)
    histogram = Histogram(count_by_bin(np.append(values, np.nan)), values.min(), values.max())
    probabilities, sd = [0, 0.1, 0.5, 0.975, 1], values.std()
    signed, absolute = histogram.to_signed_distribution(), histogram.to_absolute_distribution()
    assert signed.size == absolute.size == len(values)
    assert signed.compute_quantiles(probabilities) == pytest.approx(
        np.quantile(values, probabilities), abs=sd / 200
    )
    assert absolute.compute_quantiles(0.5) == pytest.approx(np.median(abs(values)), rel=1e-3)


def test_spec_error_identifies_incompatible_pair():
    with pytest.raises(ValidationError) as raised:
        StudySpec(**make_spec([CLASSIC], [LINE, PROBIT]))
    [error] = raised.value.errors()
    assert error["type"] == "noise_sd_required"
    assert (error["ctx"]["scenario_index"], error["ctx"]["design_index"]) == (1, 0)


def test_spec_algorithm_version_increases_with_any_design(monkeypatch):
    spec = StudySpec(**make_spec([CLASSIC, CLASSIC | {"method": {"name": "adaptive"}}]))
    for expected, design in enumerate(spec.designs, start=spec.algorithm_version + 1):
        monkeypatch.setattr(type(design.method), "algorithm_version", design.algorithm_version + 1)
        assert spec.algorithm_version == expected


@pytest.mark.parametrize(
    ("design", "scenario", "chunk_count", "cost"),
    [
        (*pair, *expected)
        for pair, expected in zip(DESIGN_SCENARIO_PAIRS, PARTITIONS_OF_0_1_0, strict=True)
    ],
)
def test_partition_matches_release_0_1_0(design, scenario, chunk_count, cost):
    partition = StudyPartition(StudySpec(**make_spec([design], [scenario], 300, 10**6)))
    assert (partition.chunk_count, partition.cost) == (chunk_count, cost)


def test_chunk_restarts_from_seed_when_state_is_from_0_1_0():
    spec = make_spec(steps=4, replicates=8)
    partition = StudyPartition(StudySpec(**spec))
    run = ChunkRun(partition, 1, 0, (SAVED_BY_0_1_0 / "chunk.npz").read_bytes())
    assert run.progress == 0
    run.advance()
    assert [build_pair_result(partition.spec, run.spec, run.summary)] == simulate_study(spec)


def test_chunk_restarts_from_seed_when_experiment_state_is_incompatible(monkeypatch):
    partition = StudyPartition(StudySpec(**make_spec()))
    run = ChunkRun(partition, 1, 0)
    run.advance(lambda: False)
    state = run.dump()
    monkeypatch.setattr(type(Design(**CLASSIC).method), "algorithm_version", 3)
    restarted = ChunkRun(partition, 1, 0, state)
    assert restarted.progress == 0
    assert not restarted.summary.moments.any()


def test_summary_from_0_1_0_loads_and_merges():
    run = ChunkRun(StudyPartition(StudySpec(**make_spec(steps=4, replicates=8))), 1, 0)
    run.advance()
    stored = RunSummary.load((SAVED_BY_0_1_0 / "summary.npz").read_bytes())
    for name, expected in vars(run.summary).items():
        np.testing.assert_allclose(getattr(stored, name), expected, rtol=1e-4, err_msg=name)
    assert stored.merge(run.summary).get_run_count(-1) == 16
