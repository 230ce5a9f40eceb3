"""Form error messages, built from a service error's code and context."""

from collections.abc import Mapping

from django.utils.text import capfirst

from trials.dashboard.formatting.designs import format_parameter
from trials.engine.methods import METHODS
from trials.services.errors import FieldError

REQUIRED = "“{label}” is required."
MESSAGE_TEMPLATES = {
    "missing": REQUIRED,
    "string_too_short": REQUIRED,
    "string_too_long": "“{label}” can have at most {max_length} characters.",
    "too_short": "“{label}” must have at least {min_length} values.",
    "too_long": "“{label}” can have at most {max_length} values.",
    "greater_than": "“{label}” must be greater than {gt}.",
    "greater_than_equal": "“{label}” must be at least {ge}.",
    "less_than": "“{label}” must be less than {lt}.",
    "less_than_equal": "“{label}” must be at most {le}.",
    "magnitude_too_large": "“{label}” must be at most {maximum} in magnitude.",
    "response_required": REQUIRED,
    "void_reason_required": "A void step requires a reason.",
    "correction_empty": "Change the outcome, the level, the subject or the note.",
    "level_out_of_bounds": "{level} is outside the bounds, {min_level} to {max_level}. "
    "If this level was given, enter a reason.",
    "range_reversed": "“{label}” must have the lower number first: {second} to {first}.",
    "top_not_above_bottom": "“{label}” must be greater than “Bottom”, {bottom}. "
    "For a falling curve, set “Direction”.",
    "levels_not_increasing": "“{label}” must be in rising order, but {level} follows {previous}.",
    "mean_count_mismatch": "“{label}” must have {expected} values, one per level, not {count}.",
    "noise_with_binary": "“{label}” does not apply to a yes-or-no response. Use “Lapse”.",
    "mean_not_probability": "A yes-or-no response requires a curve between 0 and 1, "
    "but this one reaches {mean}.",
    "noise_sd_required": "“{label}” is required for a numeric response. Enter 0 for no noise.",
    "lapse_with_continuous": "“{label}” does not apply to a numeric response. Use “Noise SD”.",
    "accrual_with_batches": "Give either a batch size or patients per day, not both.",
    "accrual_requires_mtd": "Accrual is simulated only if every design is a dose escalation.",
    "accrual_too_long": "Accrual is simulated for at most {maximum} observations in each run.",
    "accrual_required": "This applies only with patients per day.",
    "ratio_not_applicable": "A ratio cannot be used with negative levels or a dose escalation.",
    "too_many_pairs": "There are {count} pairs of a design and a scenario; the limit is {maximum}.",
    "study_too_large": "The study would simulate {count} observations; the limit is {maximum}. "
    "Reduce “{label}” or “{labels[steps]}”.",
    "level_exceeds_move_limit": "{level} is outside the move limits, {min_level} to {max_level}. "
    "If this level was given, enter a reason.",
    "level_eliminated": "{level} is eliminated as too toxic. If this dose was given, enter a "
    "reason.",
    "objective_unsupported": "The {method} method does not support this objective.",
    "mtd_requires_toxicity": "The maximum tolerated dose requires a yes-or-no response that "
    "rises with the level.",
    "rate_requires_binary": "“{label}” applies only to a yes-or-no response.",
    "rates_too_large": "The guess rate and the lapse rate must add up to 95% or less.",
    "target_beyond_plateau": "“{label}” must be above the guess rate, and below 100% minus the "
    "lapse rate.",
    "follow_up_requires_mtd": "“{label}” requires the objective “Maximum tolerated dose”.",
    "count_mismatch": "There are {length} ids for {count} steps. Enter one for each, or none.",
    "amendment_empty": "Change the sample size or the stopping width.",
    "max_observations_too_small": "“{label}” must be at least {minimum}, the observations and "
    "pending steps.",
    "reversals_with_mtd": "“{label}” does not apply to a dose escalation.",
    "max_increase_required": "“{label}” is required to escalate within a range. Or list the doses.",
    "ladder_too_long": "“{label}” is too small: it gives more than {maximum} doses.",
    "levels_required": "The {method} method requires a list of levels.",
    "cohort_size_unsupported": "The {method} method requires cohorts of {expected}.",
    "method_option_invalid": "“{label}” must be {requirement}.",
    "expiry_in_past": "“{label}” must be in the future.",
    "unknown_timezone": "“{label}” must be an IANA name, such as Europe/Paris or UTC.",
    "response_type_unsupported": "The {method} method requires a {expected} response.",
    "interval_unavailable": "The {method} method has no confidence interval to stop on.",
    "level_set_required": "The {method} method requires a step, or a list of levels.",
    "target_required": REQUIRED,
    "target_not_probability": "“{label}” must be between 0% and 100%, and not at either extreme.",
    "too_few_levels": "“{label}” must have at least 2 distinct values.",
    "bound_required": REQUIRED,
    "log_scale_not_positive": "“{label}” must be greater than 0 on a log scale.",
    "bounds_reversed": "“{label}” must be greater than “{labels[min_level]}”, {min_level}.",
    "range_too_narrow": "The range of levels must be at least {minimum} wide.",
    "start_out_of_bounds": "“{label}” must be from {min_level} to {max_level}.",
    "start_not_allowed": "“{label}” must be an allowed level; the nearest is {nearest}.",
    "resolution_too_fine": "“{label}” must be at least {minimum} for this range.",
    "resolution_too_coarse": "The range must contain at least 2 multiples of “{label}”.",
    "move_limit_not_factor": "“{label}” must be a factor greater than 1 on a log scale.",
    "move_limit_too_small": "“{label}” is too small to move between the levels {low} and {high}.",
}
"""Format strings by error code. `label` is the label of the invalid field, `labels` maps every
field name of the form to its label, and the other names come from the error's context."""


def format_error(error: FieldError, label: str | None, labels: Mapping[str, str]) -> str:
    """Return the message to display. A code without a template uses the service's message."""
    template = MESSAGE_TEMPLATES.get(error.code)
    if template is None:
        return f"{capfirst(error.message).rstrip('.')}."
    values = {name: format_parameter(value) for name, value in error.context.items()}
    if "method" in values:
        values["method"] = METHODS[values["method"]].title
    return template.format_map(values | {"label": label or error.field, "labels": labels})
