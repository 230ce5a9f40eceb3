"""The printable design document of a dose escalation, for a trial or a design not yet created."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from pydantic import Json

from trials.dashboard.formatting.designs import VERSION, format_method
from trials.dashboard.formatting.escalation import (
    generate_method_rules,
    generate_safety_rules,
    get_references,
)
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    is_client_current,
    respond_no_content,
)
from trials.dashboard.views.escalation import build_pathway_rows
from trials.dashboard.views.operating_characteristics import NamedResult
from trials.engine import Design, Experiment
from trials.engine.protocol import compute_decision_table, has_decision_table
from trials.engine.simulation import create_standard_scenarios
from trials.models import Study, Trial
from trials.models.job import JobStatus
from trials.services.errors import NotFoundError
from trials.services.studies import protocols
from trials.services.studies.results import get_results
from trials.services.trials.advice import apply_advice
from trials.services.trials.queries import get_trial
from trials.services.validation import Name, RequestModel, Unit, validate_input


class DraftQuery(RequestModel):
    """A design that has no trial. It is in the URL, so that the document can be shared."""

    name: Name = "A new design"
    unit: Unit = ""
    design: Json[Design]


def build_draft_url(design: Design, labels: dict[str, str]) -> str:
    query = {**labels, "design": design.model_dump_json(exclude_none=True)}
    return reverse("draft-document", query=query)


@dashboard_view(methods=FORM_METHODS)
def show_draft_document(request: DashboardRequest) -> HttpResponse:
    draft = validate_input(DraftQuery, request.GET.dict())
    return _render_document(request, draft.design, draft.name, draft.unit, trial_id=None)


@dashboard_view(methods=FORM_METHODS)
def show_trial_document(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    return _render_document(request, trial.design, trial.name, trial.unit, trial_id=trial_id)


def get_scenario_results(
    request: DashboardRequest, study: Study
) -> list[tuple[str, list[NamedResult]]]:
    """Return the title of each standard scenario, and the result of each design under it."""
    designs = study.spec.designs
    results = get_results(actor=request.actor, study_id=study.id)
    return [
        (
            title,
            [(designs[row.design].method.title, row) for row in results if row.scenario == index],
        )
        for index, title in enumerate(create_standard_scenarios(designs[0]))
    ]


def _render_document(
    request: DashboardRequest, design: Design, name: str, unit: str, *, trial_id: UUID | None
) -> HttpResponse:
    """A POST starts the simulation of the operating characteristics."""
    if design.objective != "mtd":
        raise NotFoundError("page_not_found", "Only a dose escalation has a design document.")
    can_simulate = protocols.can_simulate_protocol(design)
    if request.method == "POST":
        if can_simulate:
            protocols.get_or_create_protocol_study(actor=request.actor, design=design, name=name)
        return redirect(request.get_full_path())
    study = protocols.find_protocol_study(design) if can_simulate else None
    version = f"{study.status}{study.cost_left}" if study else ""
    if study and is_client_current(request, version):
        return respond_no_content()

    unstarted_trial = Trial(name=name, unit=unit, design_json=design.model_dump_json())
    apply_advice(unstarted_trial, Experiment(design, seed=unstarted_trial.seed))
    has_results = study is not None and study.status == JobStatus.SUCCEEDED
    context: dict[str, Any] = {
        "trial": unstarted_trial,
        "trial_id": trial_id,
        "method_citation": format_method(design, as_citation=True),
        "method_rules": generate_method_rules(design),
        "safety_rules": generate_safety_rules(design),
        "decision_rows": compute_decision_table(design) if has_decision_table(design) else [],
        "pathways": build_pathway_rows(unstarted_trial),
        "references": get_references(design),
        "can_simulate": can_simulate,
        "max_dose_count": protocols.MAX_DOSE_COUNT,
        "max_patient_count": protocols.MAX_PATIENT_COUNT,
        "study": study,
        "version": version,
        "scenario_results": get_scenario_results(request, study) if study and has_results else [],
        "software_version": VERSION,
    }
    return render(request, "dashboard/escalation/document.html", context)
