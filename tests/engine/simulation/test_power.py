import pytest
from pydantic import ValidationError

from trials.engine.simulation import (
    ChunkRun,
    StudyPartition,
    StudySpec,
    build_pair_result,
    compute_sample_size,
)

DESIGN = {"response": "binary", "target": 0.5, "min_level": 1, "max_level": 100, "confidence": 0.9}


def create_partition(ratio, replicates=400, **fields):
    design = DESIGN | {"start": 10, "method": {"name": "up_and_down", "step": 2}} | fields
    scenario = {"curve": "probit", "midpoint": [8, 12], "spread": 2}
    return StudyPartition(
        StudySpec(
            steps=40, designs=[design], scenarios=[scenario], replicates=replicates, ratio=ratio
        )
    )


def run_study(ratio):
    partition = create_partition(ratio)
    run = ChunkRun(partition, 1, 0)
    run.advance()
    return build_pair_result(partition.spec, run.spec, run.summary)


def test_type_one_error_is_within_nominal_rate():
    result = run_study(1)
    assert 0.03 <= result.power <= 0.13
    assert compute_sample_size(result, "power", 0.8).observations is None


@pytest.mark.parametrize("ratio", [1.4, 0.6])
def test_sample_size_lies_between_checkpoints_around_power(ratio):
    result = run_study(ratio)
    size = compute_sample_size(result, "power", 0.8).observations
    assert [point.power >= 0.8 for point in result.power_by_step] == [
        point.step >= size for point in result.power_by_step
    ]


def test_ratio_leaves_reference_arm_unchanged():
    assert run_study(2).by_step == run_study(None).by_step


def test_resumed_chunk_gives_same_summary():
    partition = create_partition(1.3, replicates=20, max_reversals=8)
    expected, run = ChunkRun(partition, 1, 0), ChunkRun(partition, 1, 0)
    expected.advance()
    while not run.advance(lambda: False):
        run = ChunkRun(partition, 1, 0, run.dump())
    assert run.summary.dump() == expected.summary.dump()


def test_spec_rejects_ratio_with_negative_levels():
    with pytest.raises(ValidationError, match="ratio_not_applicable"):
        create_partition(2, min_level=-10)
