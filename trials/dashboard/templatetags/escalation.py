"""Template filters of the dose escalation pages."""

from django import template
from django.utils.html import format_html

from trials.dashboard.formatting import escalation
from trials.dashboard.formatting.numbers import MISSING_VALUE

register = template.Library()

register.filter(escalation.format_dose)


@register.simple_tag
def format_mean(result: object, metric_name: str) -> str:
    """Format a simulated mean, with its Monte Carlo standard error."""
    return _format_metric(result, metric_name, scale=1, decimal_count=2)


@register.simple_tag
def format_percentage(result: object, metric_name: str) -> str:
    """Format a simulated fraction in percent, with its Monte Carlo standard error."""
    return _format_metric(result, metric_name, scale=100, decimal_count=1)


def _format_metric(result: object, metric_name: str, *, scale: int, decimal_count: int) -> str:
    value, error = getattr(result, metric_name), getattr(result, f"{metric_name}_se")
    if value is None:
        return MISSING_VALUE
    text = f"{scale * value:.{decimal_count}f}"
    if error is None:
        return text
    return format_html("{}<small>± {}</small>", text, f"{scale * error:.{decimal_count}f}")
