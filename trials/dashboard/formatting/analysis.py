"""The wording of the standard fits and their intervals, as for a methods paragraph."""

from collections.abc import Iterator

from trials.dashboard.formatting.numbers import format_percent
from trials.engine import Design
from trials.engine.fits import Analysis

_POSTERIOR_INTERVAL = (
    "a posterior interval under a bounded flat prior on the location and log spread, widened for "
    "small samples and to contain the profile-likelihood interval"
)
_PROBIT_INTERVAL = "the interval of the probit regression"
# For each fit: the estimator, and its interval.
FIT_DESCRIPTIONS = {
    "isotonic": (
        "centred isotonic regression (Oron & Flournoy, 2017)",
        "an interval from pooled likelihood-ratio tests",
    ),
    "probit": ("probit regression", _POSTERIOR_INTERVAL),
    "logit": ("logit regression", _POSTERIOR_INTERVAL),
    "dixon_mood": ("the moment estimate of Dixon & Mood (1948)", _PROBIT_INTERVAL),
    "dixon": ("Dixon’s small-sample estimate", _PROBIT_INTERVAL),
    "local_line": ("a local straight line", "Fieller’s interval, widened for curvature"),
    "logistic4": (
        "a four-parameter logistic curve, fitted by least squares",
        "a profile-likelihood interval, widened for unequal variances by the HC3 sandwich estimate",
    ),
}


def format_interval_title(analysis: Analysis) -> str:
    kind = (
        "confidence interval" if analysis.sided == "two" else f"{analysis.sided} confidence bound"
    )
    return f"{format_percent(analysis.confidence, 8)} {kind}"


def generate_analysis_sentences(design: Design, analysis: Analysis) -> Iterator[str]:
    yield from _generate_estimator_sentences(analysis)
    yield from _generate_model_sentences(design, analysis)
    own, requested = (format_percent(each.confidence, 8) for each in (design, analysis))
    if (analysis.sided, requested) == ("two", own):
        yield f"The confidence level of all intervals is {own}."
        return
    yield f"The method’s own interval is two-sided, at {own} confidence."
    if analysis.sided == "two":
        yield f"The fits have {requested} confidence intervals."
    else:
        yield f"The fits have one-sided {requested} {analysis.sided} bounds."


def _generate_model_sentences(design: Design, analysis: Analysis) -> Iterator[str]:
    """Describe the plateaus and the tests of the parametric fits that exist."""
    fits = [fit for fit in analysis.fits.values() if "bottom" in fit.parameters]
    if not fits:
        return
    bottom, top = design.rate_bounds
    if (bottom, top) != (0, 1):
        rates = f"{format_percent(bottom, 8)} and a lapse rate of {format_percent(1 - top, 8)}"
        yield f"The regressions assumed a guess rate of {rates}."
    is_plateau_stated = bottom > 0 if design.direction == "increasing" else top < 1
    if design.is_control(analysis.levels[0].level) and not is_plateau_stated:
        yield "The controls at level 0 were fitted with the other observations, as one plateau."
    if any(fit.goodness_of_fit for fit in fits):
        test = "the deviance" if design.response == "binary" else "an F test"
        yield f"Lack of fit was assessed by {test} of groups of adjacent levels."


def _generate_estimator_sentences(analysis: Analysis) -> Iterator[str]:
    """Name only the fits that gave an estimate, and the intervals that they gave."""
    estimators_by_interval: dict[str, list[str]] = {}
    for name, fit in analysis.fits.items():
        if fit.value is not None:
            estimator, interval = FIT_DESCRIPTIONS[name]
            has_bound = fit.lower is not None or fit.upper is not None
            key = interval if has_bound else "no interval"
            estimators_by_interval.setdefault(key, []).append(estimator)
    if not estimators_by_interval:
        return
    clauses = (
        f"by {' and '.join(estimators)}, with {interval}"
        for interval, estimators in estimators_by_interval.items()
    )
    yield f"The level was also estimated {'; and '.join(clauses)}."
    if count := analysis.excluded_outliers:
        yield f"The fits excluded {count:,} outlying reading{'' if count == 1 else 's'}."
