"""The study behind a design document: a design beside BOIN and 3+3, on the standard scenarios."""

from trials.engine import Design
from trials.engine.simulation import StudySpec, create_standard_scenarios
from trials.models import Study
from trials.models.job import JobStatus
from trials.services.accounts.access import Actor
from trials.services.studies.lifecycle import CreateStudyRequest, create_study
from trials.services.validation import validate_input

REPLICATE_COUNT = 5000
DEFAULT_PATIENT_COUNT = 30  # for a design without `max_observations`
MAX_PATIENT_COUNT = 500
MAX_DOSE_COUNT = 30
SEED = 1  # fixed, so that a design always has the same document


def can_simulate_protocol(design: Design) -> bool:
    return (
        design.ladder is not None
        and len(design.ladder) <= MAX_DOSE_COUNT
        and (design.max_observations or 0) <= MAX_PATIENT_COUNT
    )


def build_protocol_spec(design: Design) -> StudySpec:
    """The first design is `design`. The comparators share its doses, target and sample size."""
    patient_count = design.max_observations or DEFAULT_PATIENT_COUNT
    shared = {
        "response": "binary",
        "target": design.target,
        "levels": design.ladder,
        "start": design.start,
        "scale": design.scale,
    }
    own_fields = {
        "boin": {"cohort_size": design.cohort_size, "max_observations": patient_count},
        "three_plus_three": {},
    }
    if design.method.name != "three_plus_three":
        design = design.model_copy(update={"max_observations": patient_count})
    designs = [design] + [
        validate_input(Design, shared | fields | {"method": {"name": name}})
        for name, fields in own_fields.items()
        if name != design.method.name
    ]
    return StudySpec(
        # 3+3 stops by its own rule, after at most 6 patients at each dose.
        steps=max(patient_count, 6 * len(design.ladder or ())),
        replicates=REPLICATE_COUNT,
        designs=designs,
        scenarios=list(create_standard_scenarios(design).values()),
    )


def is_protocol_study(study: Study) -> bool:
    design = study.spec.designs[0]
    return can_simulate_protocol(design) and study.spec == build_protocol_spec(design)


def find_protocol_study(design: Design) -> Study | None:
    return find_seeded_study(build_protocol_spec(design))


def find_seeded_study(spec: StudySpec) -> Study | None:
    """Return the latest study of `spec` with SEED that is running or has results."""
    spec_json = spec.model_dump_json(include=set(StudySpec.model_fields))
    return (
        Study.objects.defer("summary")
        .filter(spec_json=spec_json, seed=SEED, engine_version=spec.algorithm_version)
        .exclude(status__in=(JobStatus.FAILED, JobStatus.CANCELLED))
        .order_by("created_at")
        .last()
    )


def get_or_create_protocol_study(*, actor: Actor, design: Design, name: str) -> Study:
    fields = dict(build_protocol_spec(design))
    return find_protocol_study(design) or create_study(
        actor=actor,
        params=CreateStudyRequest(
            name=f"Operating characteristics of {name[:150]}", seed=SEED, **fields
        ),
    )
