"""Trial creation, with an optional precision simulation or file import."""

from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from trials.dashboard.forms.imports import ImportForm
from trials.dashboard.forms.presets import PRESETS, Preset
from trials.dashboard.forms.trials import TrialForm
from trials.dashboard.scenarios import SPREADS
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    redirect_client,
    respond_no_content,
)
from trials.dashboard.views.design_document import build_draft_url, get_scenario_results
from trials.dashboard.views.imports import review_upload
from trials.engine import Design
from trials.engine.simulation import PairResult
from trials.engine.simulation.sample_size import MAX_MISSING_FRACTION
from trials.models import Role, Study, Trial
from trials.models.job import JobStatus
from trials.services.errors import InvalidInputError
from trials.services.studies import protocols
from trials.services.studies.lifecycle import CreateStudyRequest, create_study, get_study
from trials.services.studies.results import get_results
from trials.services.trials.creation import create_trial
from trials.services.trials.imports import prepare_import, store_import
from trials.services.validation import validate_input

KEPT_FIELDS = ("name", "unit", "allowed", "min_level", "max_level", "levels", "resolution")
"""The fields whose values a preset's link carries over."""
NO_PRESET = Preset("", "", {})
REPLICATE_COUNT = 2000
DEFAULT_STEPS, MAX_STEPS = 100, 500
SAMPLE_SIZE_COUNT = 6


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def show_trial_form(request: DashboardRequest) -> HttpResponse:
    preset = PRESETS.get(request.GET.get("preset", ""), NO_PRESET)
    kept_values = {name: request.GET[name] for name in KEPT_FIELDS if name in request.GET}
    form = TrialForm(
        get_post_data(request), initial=preset.values | kept_values, questions=preset.questions
    )
    import_form = ImportForm(get_post_data(request), request.FILES or None)
    context: dict[str, Any] = {
        "form": form,
        "import_form": import_form,
        "presets": PRESETS,
        "kept_fields": KEPT_FIELDS,
        "preset": preset,
        "study": None,
        "document_url": None,
        "preview": None,
    }
    action = request.POST.get("action")
    if form.is_valid():
        with form.capture_errors():
            if action in ("simulate", "document"):
                context |= _start_simulation(request, form, require_document=action == "document")
            else:
                is_confirmed, context["preview"] = review_import(request, form, import_form)
                if is_confirmed:
                    simulated = action == "practise"
                    trial = create_and_import(request, form, import_form, simulated=simulated)
                    return redirect_client(request, reverse("trial", args=[trial.id]))
    return render(request, "dashboard/new_trial.html", context)


@dashboard_view()
def show_precision(request: DashboardRequest, study_id: UUID) -> HttpResponse:
    """Render the result of "Simulate this design" as a fragment of the new trial page."""
    study = get_study(actor=request.actor, study_id=study_id)
    if study.status == JobStatus.QUEUED:
        return respond_no_content()
    context: dict[str, Any] = {
        "study": study,
        "spreads": SPREADS,
        "max_missing_fraction": MAX_MISSING_FRACTION,
        "is_initial": False,
        "rows": [],
        "scenario_results": [],
    }
    if study.status == JobStatus.SUCCEEDED and protocols.is_protocol_study(study):
        context["scenario_results"] = get_scenario_results(request, study)
    elif study.status == JobStatus.SUCCEEDED:
        context["rows"] = _select_checkpoints(get_results(actor=request.actor, study_id=study_id))
    return render(request, "dashboard/components/precision.html", context)


def _start_simulation(
    request: DashboardRequest, form: TrialForm, *, require_document: bool
) -> dict[str, Any]:
    """Return the study and, for a dose escalation, the URL of its design document."""
    design, name = form.build_design(), form.cleaned_data["name"][:150] or "a new design"
    context: dict[str, Any] = {}
    if design.objective == "mtd":
        context["document_url"] = build_draft_url(design, form.get_filled_values("name", "unit"))
    elif require_document:
        message = "A design document requires the objective “Maximum tolerated dose”"
        raise InvalidInputError.for_field("objective", "mtd_required", message)
    if protocols.can_simulate_protocol(design):
        study = protocols.get_or_create_protocol_study(
            actor=request.actor, design=design, name=name
        )
    else:
        study = _get_or_create_precision_study(request, form, design, name)
    return context | {"study": study}


def _get_or_create_precision_study(
    request: DashboardRequest, form: TrialForm, design: Design, name: str
) -> Study:
    spec = {
        "name": f"Precision of {name}",
        "steps": min(design.max_observations or DEFAULT_STEPS, MAX_STEPS),
        "replicates": REPLICATE_COUNT,
        "designs": [design],
        "scenarios": form.build_scenarios(design),
    }
    params = validate_input(CreateStudyRequest, spec | {"seed": protocols.SEED})
    return protocols.find_seeded_study(params) or create_study(actor=request.actor, params=params)


def _select_checkpoints(results: list[PairResult]) -> list[tuple[Any, ...]]:
    """Return a row per evenly spaced sample size, with the nearest checkpoint of each scenario."""
    rows = list(zip(*(result.by_step for result in results), strict=False))
    last_step = rows[-1][0].step
    nearest = {
        min(
            range(len(rows)),
            key=lambda row: abs(rows[row][0].step - last_step * index / SAMPLE_SIZE_COUNT),
        )
        for index in range(1, SAMPLE_SIZE_COUNT + 1)
    }
    return [rows[row] for row in sorted(nearest)]


def review_import(
    request: DashboardRequest, form: TrialForm, import_form: ImportForm
) -> tuple[bool, dict[str, Any] | None]:
    trial = _build_unsaved_trial(form)
    if import_form.content and request.POST.get("action") == "practise":
        message = "A simulated trial generates its own observations and cannot import a file."
        import_form.add_error("file", message)
    return review_upload(request, import_form, trial)


def create_and_import(
    request: DashboardRequest, form: TrialForm, import_form: ImportForm, *, simulated: bool
) -> Trial:
    params = form.build_request(simulated=simulated)
    if not import_form.content:
        return create_trial(actor=request.actor, params=params)
    # Replay before the first write, which on SQLite locks the database until the response.
    prepared = prepare_import(
        trial=_build_unsaved_trial(form),
        content=import_form.content,
        options=import_form.build_options(),
    )
    trial = create_trial(actor=request.actor, params=params)
    store_import(actor=request.actor, trial_id=trial.id, prepared=prepared)
    return trial


def _build_unsaved_trial(form: TrialForm) -> Trial:
    params = form.build_request()
    return Trial(
        unit=params.unit,
        response_name=params.response_name,
        design_json=params.design.model_dump_json(),
    )
