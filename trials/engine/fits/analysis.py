"""`analyse`: validates the observations and options, and runs each applicable fit."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from trials.engine.design.objectives import get_objective
from trials.engine.design.schema import Design
from trials.engine.estimators.outliers import find_outlier_mask
from trials.engine.fits.binary import BinaryFit
from trials.engine.fits.isotonic import IsotonicFit
from trials.engine.fits.local_linear import LocalLinearFit
from trials.engine.fits.logistic4 import Logistic4Fit
from trials.engine.fits.options import validate_options
from trials.engine.fits.reporting import FitReporter
from trials.engine.fits.results import Analysis, Fit, Sided
from trials.engine.fits.sample import Sample, summarize_levels
from trials.engine.fits.solution import FitError, FittedModel, Target
from trials.engine.fits.staircase import DixonFit, DixonMoodFit, is_staircase
from trials.engine.response_models.links import LOGIT, PROBIT
from trials.engine.types import Array
from trials.engine.validation import parse_float_array, validate_binary_responses


def analyse(
    design: Design,
    levels: ArrayLike,
    responses: ArrayLike,
    *,
    target: float | None = None,
    confidence: float | None = None,
    sided: Sided = "two",
    quantiles: Sequence[float] = (),
    level: float | None = None,
    curves: bool = True,
    is_effect_shown: bool = True,
) -> Analysis:
    """Run every fit that applies to the design. The caller excludes voided observations.

    `target` and `confidence` default to the design's. `quantiles` are fractions of the way between
    the plateaus, and `level` is where to estimate the response. `curves=False` omits the curves and
    their bands. `is_effect_shown=False`, for a trial with the warning `no_effect_shown`, withholds
    the interval of every level. Raises ValueError if an option, a level or a response is invalid.
    """
    target = design.target if target is None else target
    confidence = design.confidence if confidence is None else confidence
    validate_options(design, target, confidence, sided, quantiles, level)
    levels, responses = _parse_observations(design, levels, responses)
    is_outlier = find_outlier_mask(design, levels, responses) if levels.size else np.zeros(0, bool)
    fit_target = Target(np.nan if target is None else target, design.objective == "curve")
    reporter = FitReporter(
        fit_target,
        confidence,
        sided,
        tuple(quantiles),
        level,
        design.scale == "log",
        is_effect_shown,
    )

    fits, fitted_curves = {}, {}
    fitters = create_fitters(design, levels[~is_outlier], responses[~is_outlier], fit_target)
    for name, fit_model in fitters.items():
        try:
            # Exponentials overflow far from the data. The reporter rejects non-finite results.
            with np.errstate(all="ignore"):
                model = fit_model()
                fits[name] = reporter.build_fit(model)
                if curves and (curve := reporter.build_curve(model)):
                    fitted_curves[name] = curve
        except FitError as error:
            fits[name] = Fit(reason=str(error))
    return Analysis(
        target=target,
        confidence=confidence,
        sided=sided,
        level=level,
        observations=levels.size,
        excluded_outliers=int(is_outlier.sum()),
        fits=fits,
        levels=summarize_levels(levels, responses, is_binary=design.response == "binary"),
        curves=fitted_curves,
    )


def create_fitters(
    design: Design, levels: Array, responses: Array, target: Target
) -> dict[str, Callable[[], FittedModel]]:
    """Return a function for each applicable fit, which raises FitError if it does not exist."""
    get_sample = cache(lambda: _build_sample(design, levels, responses))
    fitters: dict[str, Callable[[], FittedModel]] = {}
    if design.response == "continuous":
        if not target.is_fraction:  # A line has no plateaus.
            fitters["local_line"] = lambda: LocalLinearFit(get_sample(), target)
        return fitters | {"logistic4": lambda: Logistic4Fit(get_sample())}
    get_probit = cache(lambda: BinaryFit(PROBIT, get_sample()))
    fitters["isotonic"] = lambda: IsotonicFit(get_sample(), target)
    fitters["probit"] = get_probit
    fitters["logit"] = lambda: BinaryFit(LOGIT, get_sample())
    if is_staircase(design, levels, responses):
        fitters["dixon_mood"] = lambda: DixonMoodFit(get_sample(), get_probit)
        fitters["dixon"] = lambda: DixonFit(get_sample(), get_probit)
    return fitters


def _parse_observations(
    design: Design, levels: ArrayLike, responses: ArrayLike
) -> tuple[Array, Array]:
    count, is_binary = np.size(levels), design.response == "binary"
    if count != np.size(responses):
        raise ValueError(
            f"levels and responses must have the same length; got {count} and {np.size(responses)}."
        )
    if not count:
        return np.empty(0), np.empty(0)
    levels = parse_float_array(levels, count, "levels")
    responses = parse_float_array(responses, count, "responses", booleans=is_binary)
    design.check_level(levels.min())
    if is_binary:
        validate_binary_responses(responses)
    return design.get_level_identity().merge_levels(levels), responses


def _build_sample(design: Design, levels: Array, responses: Array) -> Sample:
    if not get_objective(design).has_target:
        raise FitError("The objective is a maximum or a minimum, so there is no target.")
    if not levels.size:
        raise FitError("There are no observations yet.")
    if design.is_control(levels.max()):
        raise FitError("There are only controls so far.")
    sample = Sample(design, levels, responses)
    if not np.ptp(sample.responses):
        scope = " above level 0" if sample.control_responses.size else ""
        raise FitError(
            f"Every response{scope} is {sample.responses[0]:.10g}, so no curve can be fitted."
        )
    if not np.ptp(sample.positions):
        raise FitError(
            f"Only the level {sample.levels[0]:.10g} was tested; a fit needs at least 2."
        )
    return sample
