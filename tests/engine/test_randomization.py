from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from trials.engine.randomization import ArmStatus, BlockRandomization


def allocate_subjects(randomization, count, statuses=frozendict()):
    """Return the allocations, which end early if there is none."""
    allocations, block_index, used_slots = [], 0, []
    for _ in range(count):
        allocation = randomization.allocate_subject(
            0, block_index, used_slots, lambda arm: statuses.get(arm, ArmStatus.OPEN)
        )
        if allocation is None:
            break
        allocations.append(allocation)
        block_index = allocation.block_index
        used_slots = [item.slot_index for item in allocations if item.block_index == block_index]
    return allocations


def test_block_matches_pinned_values():
    randomization = BlockRandomization(12345, 2, (4, 6))

    assert [randomization.generate_block(0, index) for index in range(3)] == [
        [0, 1, 0, 1],
        [1, 0, 1, 0, 0, 1],
        [1, 0, 1, 0],
    ]


@given(st.integers(0, 10**15), st.integers(2, 5), st.sets(st.integers(0, 4), max_size=1))
def test_open_arms_differ_by_at_most_one_block(seed, arm_count, closed_arms):
    randomization = BlockRandomization(seed, arm_count, (arm_count, 3 * arm_count))
    statuses = dict.fromkeys(closed_arms, ArmStatus.CLOSED)
    counts = dict.fromkeys(set(range(arm_count)) - closed_arms, 0)

    for allocation in allocate_subjects(randomization, 30, statuses):
        counts[allocation.arm_index] += 1
        assert max(counts.values()) - min(counts.values()) <= 3

    assert sum(counts.values()) == 30


def test_block_sizes_and_orders_are_uniform():
    randomization = BlockRandomization(7, 2, (2, 4))

    counts = Counter(tuple(randomization.generate_block(0, index)) for index in range(2400))

    assert len(counts) == 2 + 6
    expected = [2400 / 2 / (2 if len(block) == 2 else 6) for block in counts]
    assert chisquare(list(counts.values()), expected).pvalue > 0.01


def test_strata_have_different_blocks():
    randomization = BlockRandomization(7, 2, (20,))

    assert randomization.generate_block(0, 0) != randomization.generate_block(1, 0)


def test_waiting_arm_keeps_block_open():
    allocations = allocate_subjects(BlockRandomization(7, 2, (6,)), 10, {0: ArmStatus.WAITING})

    assert [(item.arm_index, item.block_index) for item in allocations] == [(1, 0)] * 3


def test_allocation_is_none_when_every_arm_is_closed():
    statuses = dict.fromkeys([0, 1], ArmStatus.CLOSED)

    assert allocate_subjects(BlockRandomization(7, 2, (4,)), 1, statuses) == []


@pytest.mark.parametrize("block_sizes", [(), (0,), (4, 5)])
def test_randomization_rejects_invalid_block_sizes(block_sizes):
    with pytest.raises(ValueError, match="multiple of the number of arms, 2"):
        BlockRandomization(7, 2, block_sizes)
