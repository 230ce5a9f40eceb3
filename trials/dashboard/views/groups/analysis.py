"""The analysis page and the printable report of a group. A blinded user gets neither."""

from typing import Any, NamedTuple
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from trials.dashboard.charts import comparison as charts
from trials.dashboard.charts.trials import build_path_chart
from trials.dashboard.formatting import comparison as formatting
from trials.dashboard.formatting.numbers import append_unit
from trials.dashboard.forms.comparison import ComparisonForm
from trials.dashboard.views.base import DashboardRequest, dashboard_view
from trials.dashboard.views.groups.base import render_group_page
from trials.engine.comparison import ArmData, GroupAnalysis
from trials.models import Arm
from trials.services.groups.analysis import compare_arm_data, count_subjects, load_arm_data
from trials.services.groups.queries import get_arms, get_group
from trials.services.groups.representations import serialize_group


class AnalysedArms(NamedTuple):
    arms: list[Arm]
    data: list[ArmData]
    analysis: GroupAnalysis
    fit_name: str


@dashboard_view()
def show_analysis(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    arms = get_arms(actor=request.actor, group=group)
    form = ComparisonForm(arms, request.GET)
    result = _analyse_arms(arms, form)
    context = _get_results_context(result) if result else {"analysis": None}
    response = render_group_page(request, group, "analysis", form=form, **context)
    response.status_code = 400 if form.errors else 200
    return response


@dashboard_view()
def show_report(request: DashboardRequest, group_id: UUID) -> HttpResponse:
    group = get_group(actor=request.actor, group_id=group_id)
    arms = get_arms(actor=request.actor, group=group)
    counts = count_subjects(group, arms)
    if not (result := _analyse_arms(arms, ComparisonForm(arms, request.GET))):
        return redirect(reverse("group-analysis", args=[group_id], query=request.GET))
    record = serialize_group(request.actor, group)
    context = _get_results_context(result) | {
        "counts": list(zip(arms, counts, strict=True)),
        "methods": formatting.format_group_methods(
            record, arms, counts, result.analysis, result.fit_name
        ),
        "is_interim": any(
            arm.trial.status != "finished" or arm.trial.pending_count for arm in arms
        ),
        "now": timezone.now(),
        "paths": [],
        "sparklines": [],
    }
    if len(arms) > charts.MAX_DETAILED_ARMS:
        context["sparklines"] = charts.build_sparklines(result.data)
    else:
        paths = {arm: build_path_chart(arm.trial, None) for arm in arms if arm.trial.last_step}
        charts.share_level_range(list(paths.values()))
        context["paths"] = [(arm.name, f"path-{arm.index}", chart) for arm, chart in paths.items()]
    return render_group_page(request, group, "report", **context)


def _analyse_arms(arms: list[Arm], form: ComparisonForm) -> AnalysedArms | None:
    """Return None without arms, or if an option is invalid. The errors are then on `form`."""
    if arms and form.is_valid():
        with form.capture_errors():
            query, data = form.build_request(), list(map(load_arm_data, arms))
            analysis = compare_arm_data(data, query)
            fit_name = form.cleaned_data["fit"] or formatting.select_default_fit(analysis)
            return AnalysedArms(arms, data, analysis, fit_name)
    return None


def _get_results_context(result: AnalysedArms) -> dict[str, Any]:
    arms, data, analysis, fit_name = result
    trial = arms[0].trial
    estimates = [(arm.name, arm.get_estimate(fit_name)) for arm in analysis.arms]
    ratios = [(each.arm, each.get_ratio(fit_name)) for each in analysis.comparisons]
    level_title = append_unit("Estimate", trial.unit and f"({trial.unit})")
    is_log = all(arm.design.scale == "log" for arm in data)
    return {
        "analysis": analysis,
        "fit_title": formatting.ESTIMATE_TITLES[fit_name],
        "simulated_count": sum(arm.trial.simulated for arm in arms),
        "warned_arms": [arm for arm in arms if arm.trial.warnings],
        "arm_table": formatting.build_arm_table(analysis, fit_name),
        "ratio_table": formatting.build_ratio_table(analysis),
        "label_table": formatting.build_label_table(analysis, fit_name),
        "estimate_chart": charts.build_forest_plot(estimates, level_title, log=is_log),
        "ratio_chart": charts.build_forest_plot(ratios, "Ratio", log=True, null_value=1),
        "curve_chart": charts.build_overlay_chart(trial, data, analysis.arms),
    }
