"""Formatting of a design as a table and as the methods paragraph of a paper."""

from collections.abc import Iterator
from importlib.metadata import version

from trials.dashboard.formatting.analysis import generate_analysis_sentences
from trials.dashboard.formatting.escalation import (
    generate_method_rules,
    generate_safety_rules,
    get_method_citation,
)
from trials.dashboard.formatting.numbers import (
    append_unit,
    format_level,
    format_number,
    format_percent,
    format_range,
)
from trials.dashboard.formatting.pending import generate_amendment_sentences
from trials.dashboard.formatting.trials import (
    format_objective,
    format_response_noun,
    get_level_noun,
    get_observation_noun,
)
from trials.engine import Design, Experiment
from trials.engine.design.objectives import get_objective
from trials.engine.fits import Analysis
from trials.models import Trial
from trials.services.trials.amendments import amend_design
from trials.services.trials.history import get_amendments, get_observations
from trials.services.trials.plates import get_plates

VERSION = version("rmserver")
CURVE_ESTIMATOR_SENTENCES = {
    "binary": "The method’s estimates are posterior means of a probit curve’s midpoint and spread, "
    "weighted by the inverse spread, and its intervals are central posterior intervals.",
    "continuous": "The method’s estimates and intervals are from the posterior of a "
    "four-parameter logistic curve.",
}


def format_parameter(value: object) -> str:
    """Format a design or scenario parameter as it would be typed into a form."""
    match value:
        case bool():
            return "yes" if value else "no"
        case float() | int():
            return format_number(value)
        case tuple() | list():
            return ", ".join(map(format_parameter, value))
        case None:
            return "none"
    return str(value)


def format_parameters(settings: dict[str, object]) -> str:
    return ", ".join(
        f"{name.replace('_', ' ')} {format_parameter(value)}" for name, value in settings.items()
    )


def format_method(design: Design, *, as_citation: bool = False) -> str:
    name = get_method_citation(design) if as_citation else design.method.title
    # A staircase's citation already states its rule.
    excluded = {"name", "down_after", "up_after"} if as_citation else {"name"}
    options = design.method.model_dump(
        exclude=excluded, exclude_defaults=not as_citation, exclude_none=True
    )
    return f"{name} ({format_parameters(options)})" if options else name


def format_design_rows(design: Design, unit: str = "") -> Iterator[tuple[str, str]]:
    is_binary = design.response == "binary"
    if design.objective == "mtd":
        yield "Objective", "Maximum tolerated dose (MTD)"
        yield "Target toxicity rate", format_percent(design.target, 8)
    else:
        yield "Response", "Binary (yes or no)" if is_binary else "Continuous"
        if design.objective == "curve":
            yield "Objective", "The whole curve"
            yield "Quantile reported", format_percent(design.target, 8)
        elif design.target is not None:
            target = format_percent(design.target, 8) if is_binary else format_number(design.target)
            yield "Target", target
        if get_objective(design).has_target:
            direction = "Rises" if design.direction == "increasing" else "Falls"
            yield "Direction", f"{direction} with the level"
    if design.guess_rate:
        yield "Guess rate", format_percent(design.guess_rate, 8)
    if design.lapse_rate is not None:
        yield "Lapse rate", format_percent(design.lapse_rate, 8)
    yield f"{get_level_noun(design).title()}s", _format_allowed_levels(design, unit)
    yield "Scale", "Logarithmic" if design.scale == "log" else "Linear"
    yield "Start", _format_start(design, unit)
    for name, move in (("increase", design.max_increase), ("decrease", design.max_decrease)):
        if move is not None:
            yield f"Maximum {name}", _format_move_limit(design, move, unit)
    if design.levels and not design.skip_levels:
        yield "Skipping", "No listed level is skipped upward"
    if design.cohort_size > 1:
        yield "Cohort size", str(design.cohort_size)
    if design.follow_up_days:
        yield "Follow-up", f"{format_number(design.follow_up_days)} days"
    stopping = _format_stopping_rules(design, unit) or "none"
    yield "Stopping rule", stopping[0].upper() + stopping[1:]
    yield "Confidence level", format_percent(design.confidence, 8)
    yield "Method", format_method(design)


def format_methods_paragraph(trial: Trial, analysis: Analysis | None) -> str:
    """`analysis` is None if the report shows no standard fits."""
    return " ".join(_generate_methods_sentences(trial, analysis))


def _generate_methods_sentences(trial: Trial, analysis: Analysis | None) -> Iterator[str]:
    design = trial.design
    if trial.simulated:
        yield "The observations were simulated; no real subject was used."
    yield f"We sought the {get_level_noun(design)} {format_objective(trial)}."
    amendments = list(get_amendments(trial))
    original = {name: value for row in amendments[::-1] for name, value in row.before.items()}
    yield from _generate_allocation_sentences(trial, amend_design(design, original))
    yield from generate_amendment_sentences(trial, amendments)
    if design.objective == "mtd":
        yield from _generate_escalation_sentences(trial)
    elif get_objective(design).has_target:
        direction = "rise" if design.direction == "increasing" else "fall"
        measure = "probability of" if design.response == "binary" else "mean"
        noun = format_response_noun(trial)
        yield f"The {measure} {noun} was assumed to {direction} with the level."
    yield f"We analysed {_format_count(trial.observation_count, get_observation_noun(design))}."
    if trial.pending_count:
        yield f"We had no result yet for {_format_count(trial.pending_count, 'assigned step')}."
    if void_count := trial.last_step - trial.observation_count - trial.pending_count:
        yield f"We excluded {_format_count(void_count, 'void step')}."
    if trial.correction_count:
        yield f"The record has {_format_count(trial.correction_count, 'correction')}."
    if design.objective == "mtd":
        confidence = format_percent(design.confidence, 8)
        yield f"The toxicity rate at each dose has an exact {confidence} confidence interval."
    elif analysis and get_objective(design).has_target:
        if design.objective == "curve":
            yield CURVE_ESTIMATOR_SENTENCES[design.response]
        elif design.method.name == "up_and_down":
            yield "The method’s estimate is by centred isotonic regression."
        yield from generate_analysis_sentences(design, analysis)


def _generate_escalation_sentences(trial: Trial) -> Iterator[str]:
    yield "The design had the following rules."
    yield from generate_method_rules(trial.design)
    yield from generate_safety_rules(trial.design)
    if upgrade := trial.audit.filter(action="trial.upgrade").first():
        yield f"These rules took effect on {upgrade.at:%Y-%m-%d}, with a software upgrade."


def _generate_allocation_sentences(trial: Trial, design: Design) -> Iterator[str]:
    """Describe how levels were chosen. The design's rules do not apply to imported steps.

    `design` is the trial's, before any amendment.
    """
    unit = trial.unit
    scale = "logarithmic" if design.scale == "log" else "linear"
    method = (
        f"{format_method(design, as_citation=True)}, on a {scale} scale, with rmserver {VERSION}"
    )
    levels = f"{get_level_noun(design)}s"
    allowed = f"The design allowed {levels} of {_format_allowed_levels(design, unit)}"
    imported = get_observations(trial).filter(advised_level=None)
    imported_count = imported.count()
    imported_steps = _format_count(imported_count, "step")
    history = f"{imported_steps} imported from a file, with {levels} chosen elsewhere"
    if not imported_count:
        yield f"{levels.title()} were advised in sequence by {method}."
        yield f"{allowed}, starting at {_format_start(design, unit)}."
    elif imported.filter(step__gt=imported_count).exists():
        yield f"The record includes {history}."
        yield f"The other {levels} were advised in sequence by {method}."
        yield f"{allowed}."
    elif imported_count < trial.last_step:
        yield f"The trial began from {history}."
        yield f"From step {imported_count + 1:,}, {levels} were advised in sequence by {method}."
        yield f"{allowed}."
    else:
        yield f"The record consists of {history}."
        if design.objective == "curve":  # Its estimator does not depend on the rule for levels.
            yield f"The responses were analysed on a {scale} scale, with rmserver {VERSION}."
            return
        yield f"The responses were analysed afterwards, in their order, by {method}."
        yield f"{allowed}."
        return
    for name, move in (("rise", design.max_increase), ("fall", design.max_decrease)):
        if move is not None:
            limit = _format_move_limit(design, move, unit)
            yield f"The advice could {name} by at most {limit} in one step."
    if design.levels and not design.skip_levels:
        yield "The advice skipped no listed level upward."
    if design.cohort_size > 1:
        yield f"The advice changed only after each cohort of {design.cohort_size}."
    if plate_count := get_plates(trial).count():
        yield f"The {levels} were assigned in batches, on {_format_count(plate_count, 'plate')}."
    if stopping := _format_stopping_rules(design, unit):
        yield f"The trial was to finish {stopping}."


def _format_allowed_levels(design: Design, unit: str) -> str:
    if levels := design.ladder or design.levels:
        return append_unit(format_parameter(levels), unit)
    bounds = append_unit(format_range(*map(format_number, design.bounds)), unit)
    if design.resolution:
        return f"{bounds}, in multiples of {format_number(design.resolution)}"
    return bounds


def _format_start(design: Design, unit: str) -> str:
    return append_unit(format_level(design, Experiment(design, seed=0).ask().item()), unit)


def _format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _format_move_limit(design: Design, move: float, unit: str) -> str:
    if design.scale == "log":
        return f"a factor of {format_number(move)}"
    return append_unit(format_number(move), unit)


def _format_stopping_rules(design: Design, unit: str) -> str:
    rules = []
    if design.max_observations:
        rules.append(
            f"after {_format_count(design.max_observations, get_observation_noun(design))}"
        )
    if design.max_reversals:
        rules.append(f"after {_format_count(design.max_reversals, 'reversal')}")
    if design.method.name == "three_plus_three":
        rules.append("when the 3+3 rule finds the MTD")
    if design.objective == "mtd":
        rules.append("on elimination of the lowest dose")
    if design.stop_width:
        rules.append(
            f"at an interval width of {append_unit(format_number(design.stop_width), unit)}"
        )
    return " or ".join(rules)
