"""Template filters and tags of the dashboard."""

from datetime import datetime
from typing import Any

from django import template
from django.forms import BoundField
from django.utils.html import format_html

from trials.dashboard import levels
from trials.dashboard.formatting import analysis, audit, curves, designs, intervals, numbers, trials
from trials.engine import Design
from trials.engine.fits import Fit
from trials.models import AuditEntry, Role, Trial, User
from trials.services.trials.representations import ObservationRecord

register = template.Library()

register.filter(numbers.format_rounded)
register.filter(numbers.format_percent)
register.filter(numbers.format_duration)
register.filter(trials.format_objective)
register.filter(trials.get_level_noun)
register.filter(analysis.format_interval_title)
register.filter(curves.format_target_name)
register.filter(curves.format_one_sided_bound)
register.filter(curves.format_curve_parameters)
register.filter(audit.format_action)
register.filter(audit.format_corrected_values)
register.filter(audit.format_extra_data)


@register.filter
def has_role(user: User, role: str) -> bool:
    return Role(user.role).includes(Role(role))


@register.filter
def get_rule_summary(design: Design) -> str:
    return design.method.get_rule_summary(design)


@register.filter
def format_count(number: int) -> str:
    return f"{number:,}"


@register.filter
def format_standard_error(error: float | None, unit: str = "") -> str:
    """Format a standard error for display below its metric; as a percentage if `unit` is set."""
    if not error:
        return ""
    return format_html(
        "<small>± {}</small>",
        (numbers.format_percent if unit else numbers.format_rounded)(error, 1),
    )


@register.filter
def format_level_with_unit(level: float | None, trial: Trial) -> str:
    return numbers.MISSING_VALUE if level is None else trials.format_level_with_unit(trial, level)


@register.filter
def format_outcome(response: float | None, trial: Trial) -> str:
    return trials.format_outcome(trial, response)


@register.filter
def format_estimate(source: Trial | Fit, trial: Trial) -> str:
    value = source.value if isinstance(source, Fit) else source.estimate
    if value is None:
        return numbers.MISSING_VALUE
    return numbers.append_unit(
        numbers.format_estimate(trial.design, value, _get_interval_width(source)), trial.unit
    )


@register.filter
def format_interval(source: Trial | Fit, trial: Trial) -> str:
    """Format the confidence interval of `source`, or return "" if it has none."""
    return intervals.format_limits(trial, source.lower, source.upper)


@register.filter
def is_deviation(record: ObservationRecord, trial: Trial) -> bool:
    return levels.is_deviation(trial.design, record.advised_level, record.level)


@register.filter
def format_design_rows(trial: Trial) -> list[tuple[str, str]]:
    return list(designs.format_design_rows(trial.design, trial.unit))


@register.filter
def format_changes(entry: AuditEntry, trial: Trial) -> list[str]:
    return audit.format_changes(trial, entry)


@register.filter
def get_fit_title(name: str) -> str:
    return trials.FIT_TITLES[name]


@register.filter
def get_warning_title(code: str) -> str:
    return trials.WARNING_TITLES.get(code, code.replace("_", " ").capitalize())


@register.filter
def get_severity(code: str) -> str:
    return "info" if code == trials.INFO_WARNING_CODE else "warning"


@register.filter
def format_time(time: datetime | None, style: str = "local") -> str:
    """Render `time` in UTC. times.js localizes the "local", "zoned" and "relative" styles."""
    if time is None:
        return numbers.MISSING_VALUE
    markup = '<time datetime="{}" data-style="{}">{} UTC</time>'
    return format_html(markup, time.isoformat(), style, f"{time:%Y-%m-%d %H:%M}")


@register.inclusion_tag("dashboard/components/field.html")
def render_field(bound_field: BoundField) -> dict[str, Any]:
    form, name = bound_field.form, bound_field.name
    control, choices = getattr(form, "conditions", {}).get(name, (None, ()))
    excluder, exclusions = getattr(form, "exclusions", {}).get(name, (None, ()))
    return {
        "field": bound_field,
        "control": control and form[control],
        "choices": choices,
        "excluder": excluder and form[excluder],
        "exclusions": exclusions,
    }


@register.inclusion_tag("dashboard/partials.html#chart")
def render_chart(name: str, figure: dict[str, Any], description: str) -> dict[str, Any]:
    """Render a chart with its download buttons. `name` is its element ID and ends its file name."""
    return {
        "name": name,
        "figure": figure,
        "description": description,
        "script_id": f"{name}-figure",
        "formats": ("svg", "png"),
    }


def _get_interval_width(source: Trial | Fit) -> float | None:
    return None if source.lower is None or source.upper is None else source.upper - source.lower
