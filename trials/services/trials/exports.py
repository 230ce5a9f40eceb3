"""Trial exports: the observations as CSV, or the complete record as JSON."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import batched
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Max, QuerySet
from django.http import HttpResponse
from django.utils.text import slugify
from pydantic_core import to_json

from trials.engine import Design
from trials.files import write_trial_csv
from trials.models import Role, Trial
from trials.services.accounts.access import Actor
from trials.services.downloads import build_download_response
from trials.services.trials.history import (
    annotate_status,
    get_amendments,
    get_assignments,
    get_observations,
    group_corrections_by_step,
)
from trials.services.trials.queries import get_trial, get_trial_for_update
from trials.services.trials.representations import (
    OBSERVATION_COLUMNS,
    AmendmentRecord,
    AssignmentRecord,
    AuditRecord,
    CorrectionRecord,
    ObservationRecord,
    Representation,
    TrialRecord,
    get_observation_values,
    serialize_trial,
)
from trials.services.trials.values import serialize_step

QUERY_BATCH_SIZE = 2000
STORED_COLUMNS = (
    *("step", "level", "response", "reason", "advised_level", "subject", "observed_at"),
    *("note", "recorded_at", "recorded_by", "data"),
)


class TrialExport(Representation):
    """The schema of the JSON export."""

    trial: TrialRecord
    design: Design
    seed: int
    observations: list[ObservationRecord]
    corrections: list[CorrectionRecord]
    assignments: list[AssignmentRecord]
    amendments: list[AmendmentRecord]
    audit: list[AuditRecord]


def export_csv(*, actor: Actor, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=actor, trial_id=trial_id)
    content = "".join(write_trial_csv(get_csv_records(trial)))
    return build_download_response(_get_file_stem(trial), "csv", content)


def export_json(*, actor: Actor, trial_id: UUID) -> HttpResponse:
    with transaction.atomic():  # a brief lock, so that the audit trail matches the snapshot
        trial = get_trial_for_update(actor=actor, trial_id=trial_id, role=Role.VIEWER)
        audit_entries = trial.audit.filter(id__lte=trial.audit.aggregate(last=Max("id"))["last"])
    corrections: list[CorrectionRecord] = []

    def collect_corrections() -> Iterator[dict[str, Any]]:
        for record in _iterate_records(trial):
            corrections.extend(record["corrections"])
            yield record

    file = BytesIO()
    header = {"trial": serialize_trial(trial), "design": trial.design, "seed": trial.seed}
    file.write(to_json(header).removesuffix(b"}"))
    _write_json_array(file, "observations", collect_corrections())
    _write_json_array(
        file, "corrections", sorted(corrections, key=lambda correction: correction.number)
    )
    for name, rows, record in (
        ("assignments", annotate_status(trial, get_assignments(trial)), AssignmentRecord),
        ("amendments", get_amendments(trial), AmendmentRecord),
        ("audit", audit_entries.order_by("id"), AuditRecord),
    ):
        _write_json_array(file, name, rows.values(*record.model_fields).iterator())
    file.write(b"}\n")
    return build_download_response(_get_file_stem(trial), "json", file.getvalue())


def _iterate_records(trial: Trial) -> Iterator[dict[str, Any]]:
    """Yield each `ObservationRecord` as a dict. Building models would be much slower."""
    rows: QuerySet[Any, Any] = get_observations(trial).values_list(*OBSERVATION_COLUMNS, named=True)
    for batch in batched(rows.iterator(QUERY_BATCH_SIZE), QUERY_BATCH_SIZE, strict=False):
        yield from get_observation_values(trial, batch)


def get_csv_records(trial: Trial) -> list[dict[str, Any]]:
    """Return each step's cells, with corrections applied. Building models would be much slower."""
    corrections_by_step = group_corrections_by_step(trial, 1, trial.last_step)
    shared = {"simulated": trial.simulated, "seed": trial.seed, "unit": trial.unit}
    records = []
    for stored in get_observations(trial).values(*STORED_COLUMNS).iterator(QUERY_BATCH_SIZE):
        record, reasons = shared | stored, []
        for correction in corrections_by_step.get(stored["step"], ()):
            record |= {"level": correction.level, "response": correction.response}
            record |= correction.metadata
            reasons += [correction.reason, correction.level_reason]
        record |= serialize_step(trial.design, record["level"], record["response"])
        record |= {
            "corrected": bool(reasons),
            "correction_reason": "; ".join(filter(None, reasons)),
        }
        records.append(record)
    return records


def _write_json_array(file: BytesIO, name: str, items: Iterable[object]) -> None:
    file.write(b',\n"%s":[' % name.encode())
    for index, item in enumerate(items):
        file.write(b",\n" if index else b"\n")
        file.write(to_json(item))
    file.write(b"]")


def _get_file_stem(trial: Trial) -> str:
    stem = slugify(trial.name)[:60] or "trial"
    return f"{stem}-simulated" if trial.simulated else stem
