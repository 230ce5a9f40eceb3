"""Reproduction of a group's allocation from its seed."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from django.db.models import F, OuterRef, Subquery

from trials.engine.randomization import Allocation, ArmStatus
from trials.models import Assignment, TrialGroup
from trials.services.groups.enrollments import get_stratum_index
from trials.services.groups.queries import create_randomization


def find_allocation_discrepancies(group: TrialGroup) -> Iterator[str]:
    """Describe each enrollment that the seed does not reproduce, without naming an arm.

    Which arms were open is taken from the enrollment's record.
    """
    assignment = Assignment.objects.filter(trial=OuterRef("arm__trial"), step=OuterRef("step"))
    rows = group.enrollments.filter(number__lte=group.enrollment_count).annotate(
        arm_index=F("arm__index"), assigned_subject=Subquery(assignment.values("subject"))
    )
    if (row_count := rows.count()) != group.enrollment_count:
        yield f"it has {row_count} enrollments, not {group.enrollment_count}"
    if not row_count:
        return
    randomization = create_randomization(group, group.arms.count())
    block_indexes = defaultdict[str, int](int)
    used_slots = defaultdict[tuple[str, int], set[int]](set)
    for row in rows.order_by("number").iterator():
        block_index = block_indexes[row.stratum]
        expected = randomization.allocate_subject(
            get_stratum_index(group, row.stratum),
            block_index,
            used_slots[row.stratum, block_index],
            partial(_get_recorded_status, set(row.skipped_arms)),
        )
        if expected != Allocation(row.arm_index, row.block_index, row.slot_index, row.skipped_arms):
            yield f"the allocation of enrollment {row.number} differs from the replay"
        if row.assigned_subject != row.subject:
            yield f"the step of enrollment {row.number} was not assigned to its subject"
        block_indexes[row.stratum] = row.block_index
        used_slots[row.stratum, row.block_index].add(row.slot_index)


def _get_recorded_status(skipped_arms: set[int], arm_index: int) -> ArmStatus:
    return ArmStatus.CLOSED if arm_index in skipped_arms else ArmStatus.OPEN
