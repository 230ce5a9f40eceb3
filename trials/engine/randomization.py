"""Allocation to arms by permuted blocks of random size, within strata.

A block is a function of the seed, the stratum and its index, and always contains every arm.
Skipping the slots of some arms leaves a uniform permutation of the others, so an arm can close and
reopen without changing any block.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from trials.engine.random_streams import create_generator

DEFAULT_SLOTS_PER_ARM = (2, 3)


class ArmStatus(Enum):
    OPEN = auto()
    WAITING = auto()
    """The arm needs a pending result. It keeps its slots, so the block cannot end."""
    CLOSED = auto()
    """The arm is finished, paused or full. It loses its slots when the block ends."""


class Allocation(NamedTuple):
    arm_index: int
    block_index: int
    slot_index: int
    skipped_arms: list[int]
    """The arms that had an earlier unused slot and were not open."""


@dataclass(frozen=True)
class BlockRandomization:
    """`block_sizes` count subjects, and each is a multiple of `arm_count`."""

    seed: int
    arm_count: int
    block_sizes: tuple[int, ...]

    def __post_init__(self) -> None:
        validate_block_sizes(self.block_sizes, self.arm_count)

    def generate_block(self, stratum_index: int, block_index: int) -> list[int]:
        """Return the arm index of each slot."""
        # Only `random` is used: NumPy may change the algorithms of `choice` and `permutation`.
        generator = create_generator(self.seed, stratum_index, block_index)
        size = self.block_sizes[int(generator.random() * len(self.block_sizes))]
        order = np.argsort(generator.random(size), kind="stable")
        return [slot % self.arm_count for slot in order.tolist()]

    def allocate_subject(
        self,
        stratum_index: int,
        block_index: int,
        used_slots: Collection[int],
        get_arm_status: Callable[[int], ArmStatus],
    ) -> Allocation | None:
        """Return the first unused slot of an open arm, in block `block_index` or the next.

        Return None if every arm is closed, or if the block's remaining arms are waiting.
        """
        get_status, skipped_arms = cache(get_arm_status), set[int]()
        for index, used in ((block_index, set(used_slots)), (block_index + 1, set())):
            for slot_index, arm_index in enumerate(self.generate_block(stratum_index, index)):
                if slot_index in used:
                    continue
                if get_status(arm_index) is ArmStatus.OPEN:
                    return Allocation(arm_index, index, slot_index, sorted(skipped_arms))
                skipped_arms.add(arm_index)
            if ArmStatus.WAITING in map(get_status, skipped_arms):
                break
        return None


def get_default_block_sizes(arm_count: int) -> tuple[int, ...]:
    return tuple(arm_count * slot_count for slot_count in DEFAULT_SLOTS_PER_ARM)


def validate_block_sizes(block_sizes: Collection[int], arm_count: int) -> None:
    if not block_sizes or any(size < 1 or size % arm_count for size in block_sizes):
        raise ValueError(
            f"Each block size must be a positive multiple of the number of arms, {arm_count}; "
            f"got {list(block_sizes)}."
        )
