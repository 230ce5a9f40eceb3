"""Study views: list, create, progress, results and export."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.paginator import Page
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from trials.dashboard.charts import studies as charts
from trials.dashboard.formatting.designs import format_design_rows
from trials.dashboard.forms.studies import MAX_SUBFORMS, SampleSizeForm, StudyForm
from trials.dashboard.forms.study_copy import build_form_data, is_exact_copy
from trials.dashboard.views.base import (
    FORM_METHODS,
    SUBMIT_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    is_client_current,
    paginate_queryset,
    redirect_client,
    respond_no_content,
)
from trials.dashboard.views.operating_characteristics import get_operating_characteristics
from trials.engine.simulation import (
    READY_MADE_STUDIES,
    compute_sample_size,
    format_design_labels,
    format_scenario_labels,
)
from trials.models import Role, Study
from trials.models.job import JobStatus
from trials.services.errors import ConflictError
from trials.services.studies.lifecycle import (
    cancel_study,
    create_ready_made_study,
    create_study,
    get_study,
    list_studies,
)
from trials.services.studies.results import ResultsExportQuery, export_results, get_results

PAGE_SIZE = 25


@dashboard_view()
def show_studies(request: DashboardRequest) -> HttpResponse:
    newest_first = list_studies(actor=request.actor).order_by("-created_at")
    studies = paginate_queryset(request, newest_first.defer("spec_json"), PAGE_SIZE)
    version = get_study_list_version(studies)
    if is_client_current(request, version):
        return respond_no_content()
    context = {"studies": studies, "ready_made": READY_MADE_STUDIES, "version": version}
    return render(request, "dashboard/studies.html", context)


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def show_study_form(request: DashboardRequest, study_id: UUID | None = None) -> HttpResponse:
    """Create a study. With `study_id`, the form starts as a copy of that study."""
    is_partial_copy = False
    if request.POST.keys() & {"add", "remove"}:
        form = StudyForm.apply_subform_action(request.POST)
    elif study_id and request.method != "POST":
        original = get_study(actor=request.actor, study_id=study_id)
        data = build_form_data(original)
        form = StudyForm(data, skip_validation=True)
        is_partial_copy = not is_exact_copy(original, data)
    else:
        form = StudyForm(get_post_data(request))
    if form.is_valid():
        with form.capture_errors():
            study = create_study(actor=request.actor, params=form.build_request())
            return redirect_client(request, reverse("study", args=[study.id]))
    context = {"form": form, "max_subforms": MAX_SUBFORMS, "is_partial_copy": is_partial_copy}
    return render(request, "dashboard/new_study.html", context)


@dashboard_view(Role.INVESTIGATOR, SUBMIT_METHODS)
def run_ready_made(request: DashboardRequest, key: str) -> HttpResponse:
    return redirect("study", create_ready_made_study(actor=request.actor, key=key).id)


@dashboard_view()
def show_study(request: DashboardRequest, study_id: UUID) -> HttpResponse:
    study = get_study(actor=request.actor, study_id=study_id)
    if is_client_current(request, _get_page_version(study)):
        return respond_no_content()
    context = {"study": study, "version": _get_page_version(study), "results": []}
    if study.status == JobStatus.SUCCEEDED:
        context |= _get_results_context(request, study)
    elif study.unfinished:
        designs = zip(format_design_labels(study.spec), study.spec.designs, strict=True)
        context["warnings"] = [
            (label, warning)
            for label, design in designs
            if (warning := study.spec.get_truncation_warning(design))
        ]
    return render(request, "dashboard/study.html", context)


@dashboard_view(Role.INVESTIGATOR, SUBMIT_METHODS)
def submit_cancellation(request: DashboardRequest, study_id: UUID) -> HttpResponse:
    try:
        cancel_study(actor=request.actor, study_id=study_id)
    except ConflictError as error:
        messages.warning(request, error.message)
    return redirect("study", study_id)


@dashboard_view()
def download_results(request: DashboardRequest, study_id: UUID) -> HttpResponse:
    query = ResultsExportQuery(by_step="by_step" in request.GET, by_level="by_level" in request.GET)
    return export_results(actor=request.actor, study_id=study_id, query=query)


def get_study_list_version(studies: Page[Study]) -> str:
    return f"{studies.paginator.count}-{'-'.join(map(_get_page_version, studies))}"


def _get_results_context(request: DashboardRequest, study: Study) -> dict[str, Any]:
    """Return the template context for the scenario selected in the query string."""
    spec, scenarios = study.spec, format_scenario_labels(study.spec)
    indices = {str(index): index for index in range(len(scenarios))}
    scenario_index = indices.get(request.GET.get("scenario", ""), 0)
    all_results = get_results(actor=request.actor, study_id=study.id)
    results = [result for result in all_results if result.scenario == scenario_index]
    named_results = list(zip(format_design_labels(spec), results, strict=True))
    plotted = named_results[: charts.MAX_PLOTTED_DESIGNS]

    data = request.GET if "wanted" in request.GET else None
    form, sample_sizes = SampleSizeForm(data, has_ratio=spec.ratio is not None), []
    if form.is_valid():
        with form.capture_errors():
            thresholds = form.build_query().model_dump()
            criterion = form.cleaned_data["criterion"]
            sample_sizes = [
                (name, compute_sample_size(result, criterion, thresholds[criterion]))
                for name, result in named_results
            ]
    labels_by_warning: dict[str, list[str]] = {}
    for label, result in named_results:
        for warning in result.warnings:
            labels_by_warning.setdefault(warning.message, []).append(label)
    confidences = {design.confidence for design in spec.designs}
    return {
        "scenarios": scenarios,
        "selected_scenario": scenario_index,
        "results": [
            (name, result, spec.designs[result.design].confidence) for name, result in named_results
        ],
        "has_true_level": any(result.no_root < 1 for _, result in plotted),
        "labels_by_warning": labels_by_warning,
        "operating_characteristics": get_operating_characteristics(spec, named_results),
        "has_spread": any(design.objective == "curve" for design in spec.designs),
        "is_escalation": all(design.objective == "mtd" for design in spec.designs),
        "plotted_count": len(plotted),
        "designs": [
            (name, format_design_rows(spec.designs[result.design]))
            for name, result in named_results
        ],
        "form": form,
        "sample_sizes": sample_sizes,
        "error_chart": charts.build_error_chart(plotted),
        "coverage_chart": charts.build_coverage_chart(plotted, confidences),
        "power_chart": charts.build_power_chart(plotted) if spec.ratio else None,
        "paths_chart": charts.build_paths_chart(plotted),
        "distribution_chart": charts.build_distribution_chart(plotted),
    }


def _get_page_version(study: Study) -> str:
    return f"{study.status}{study.cost_left}"
