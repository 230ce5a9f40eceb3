"""A group's observations as one CSV file in long format."""

from uuid import UUID

from django.http import HttpResponse
from django.utils.text import slugify

from trials.files import write_trial_csv
from trials.files.arms import ARM_COLUMN, LABEL_PREFIX
from trials.services.accounts.access import Actor
from trials.services.downloads import build_download_response
from trials.services.groups.queries import get_arms, get_group
from trials.services.trials.exports import get_csv_records

ENROLLMENT_COLUMNS = ("enrollment", "stratum")


def export_group_csv(*, actor: Actor, group_id: UUID) -> HttpResponse:
    """Each row has its arm and labels, and then the columns of a trial's export."""
    group = get_group(actor=actor, group_id=group_id)
    arms = get_arms(actor=actor, group=group)
    labels = sorted({label for arm in arms for label in arm.labels})
    rows = group.enrollments.values_list("arm", "step", "number", "stratum")
    enrollments = {(arm_id, step): values for arm_id, step, *values in rows}
    records = []
    for arm in arms:
        shared = {LABEL_PREFIX + label: arm.labels.get(label) for label in labels}
        shared[ARM_COLUMN] = arm.name
        if group.blinded:
            shared["seed"] = None  # It would predict a randomized method's next level.
        for record in get_csv_records(arm.trial):
            values = enrollments.get((arm.id, record["step"]), (None, None))
            records.append(record | shared | dict(zip(ENROLLMENT_COLUMNS, values, strict=True)))
    columns = [ARM_COLUMN, *(LABEL_PREFIX + label for label in labels)]
    content = "".join(
        write_trial_csv(records, [*columns, *ENROLLMENT_COLUMNS] if enrollments else columns)
    )
    stem = slugify(group.name)[:60] or "group"
    return build_download_response(stem, "csv", content)
