"""The printable trial report."""

from collections.abc import Iterator
from html import escape
from uuid import UUID

from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.safestring import SafeString, mark_safe

from trials.dashboard.formatting.audit import format_corrected_values
from trials.dashboard.formatting.designs import format_methods_paragraph
from trials.dashboard.formatting.trials import format_level_with_unit
from trials.dashboard.forms.analysis import AnalysisForm
from trials.dashboard.levels import is_deviation
from trials.dashboard.views.analysis import run_requested_analysis
from trials.dashboard.views.base import DashboardRequest, dashboard_view
from trials.dashboard.views.trial import get_results_context
from trials.models import AuditEntry, Trial
from trials.services.trials.history import (
    get_amendments,
    get_corrections,
    get_observations,
    group_corrections_by_step,
)
from trials.services.trials.queries import get_trial
from trials.services.trials.representations import serialize_observations

type Row = tuple[str, ...]


@dashboard_view()
def show_report(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    analysis = None
    if trial.design.objective != "mtd":
        analysis = run_requested_analysis(request, trial, AnalysisForm(trial, request.GET))
        if analysis is None:  # The analysis page shows which option is invalid.
            return redirect(reverse("analysis", args=[trial_id], query=request.GET))
    context = {
        **get_results_context(request, trial, analysis),
        "methods": format_methods_paragraph(trial, analysis),
        "deviations": _render_table_rows(_format_deviations(trial)),
        "corrections": _render_table_rows(_format_corrections(trial)),
        "amendments": get_amendments(trial),
        "events": _get_conduct_entries(trial),
        "now": timezone.now(),
    }
    return render(request, "dashboard/report.html", context)


def _get_conduct_entries(trial: Trial) -> list[AuditEntry]:
    """Return the trial's own events, and the steps and corrections that changed its status."""
    final_steps = get_observations(trial).exclude(stop_reason="").exclude(advised_level=None)
    targets = [f"step {step}" for step in final_steps.values_list("step", flat=True)]
    entries = trial.audit.filter(
        Q(action__startswith="trial.")
        | Q(action="observation.record", target__in=targets)
        | Q(action="observation.record", target__startswith="steps", after__status="finished")
        | Q(action="observation.correct") & ~Q(before__status=F("after__status"))
    )
    return list(entries.order_by("id"))


def _format_deviations(trial: Trial) -> Iterator[Row]:
    """Yield a row per void step or level that differs from the advice, after corrections."""
    differs_from_advice = Q(advised_level__isnull=False) & ~Q(level=F("advised_level"))
    corrections = group_corrections_by_step(trial, 1, trial.last_step)
    candidates = get_observations(trial).filter(
        differs_from_advice
        | Q(response=None)
        | ~Q(level__range=trial.design.bounds)
        | Q(step__in=corrections)
    )
    fields = ("step", "advised_level", "level", "response", "reason", "recorded_by")
    for step, advised, level, response, reason, author in candidates.values_list(*fields):
        for correction in corrections.get(step, ()):
            if (correction.level, correction.response is None) != (level, response is None):
                reason = correction.level_reason or correction.reason
                author = correction.recorded_by
            level, response = correction.level, correction.response
        if description := _describe_deviation(trial, advised, level, is_void=response is None):
            yield str(step), description, reason, author


def _describe_deviation(
    trial: Trial, advised_level: float | None, level: float, *, is_void: bool
) -> str | None:
    low, high = trial.design.bounds
    if advised_level is not None and is_deviation(trial.design, advised_level, level):
        given, advised = (format_level_with_unit(trial, value) for value in (level, advised_level))
        return f"{'Void; ' if is_void else ''}{given} given; {advised} advised"
    if is_void:
        return f"Void, at {format_level_with_unit(trial, level)}"
    if not low <= level <= high and not trial.design.is_control(level):
        return f"{format_level_with_unit(trial, level)} given, outside the range"
    return None


def _format_corrections(trial: Trial) -> Iterator[Row]:
    rows = get_observations(trial).filter(step__in=get_corrections(trial).values("step"))
    records = serialize_observations(trial, list(rows))
    corrections = (correction for record in records for correction in record.corrections)
    for correction in sorted(corrections, key=lambda correction: correction.number):
        before, after = (
            format_corrected_values(values, trial)
            for values in (correction.before, correction.after)
        )
        author = f"{correction.recorded_by}, {correction.recorded_at:%Y-%m-%d %H:%M} UTC"
        yield str(correction.step), before, after, correction.reason, author


def _render_table_rows(rows: Iterator[Row]) -> SafeString:
    """Render `rows` as HTML. A template loop is too slow for 10,000 deviations."""
    cells = ("</td><td>".join(map(escape, row)) for row in rows)
    return mark_safe("".join(f"<tr><td>{row}</td></tr>" for row in cells))
