"""Propose the design with which to analyse a finished experiment, from its file alone."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtr

from trials.engine import Design
from trials.engine.types import Array
from trials.engine.validation import MAX_MAGNITUDE, MIN_MAGNITUDE
from trials.files.errors import UnreadableFileError
from trials.files.header import find_header
from trials.files.history import DEFAULT_OPTIONS, ImportedHistory, read_history
from trials.files.options import ImportOptions
from trials.files.selection import select_rows
from trials.files.units import extract_level_unit

MIN_LOG_RATIO = 3.0  # Of the highest level to the lowest. Below it, the scales barely differ.
MAX_LINEAR_SKEW = 20.0  # Of the highest level to the median. Above it, the scale is logarithmic.
GUESS_RATES = (0.5, 0.33, 0.25)  # Of a forced choice among 2, 3 and 4 alternatives.
MIN_DEVIANCE_REDUCTION = 6.0  # For a guess rate to be proposed.
STRAY_OUTCOME_RATE = 0.01  # Allowed at both plateaus, so that one outcome cannot decide.
POSITION_DECIMALS = 3

# A design that accepts any level.
_BINARY = Design(response="binary", target=0.5, min_level=-MAX_MAGNITUDE, max_level=MAX_MAGNITUDE)
_CONTINUOUS = _BINARY.model_copy(update={"response": "continuous"})


class DesignProposal(NamedTuple):
    design: Design
    unit: str
    """The unit that the file declares for its levels; empty if there is none."""
    history: ImportedHistory


def propose_design(content: bytes, options: ImportOptions = DEFAULT_OPTIONS) -> DesignProposal:
    """Return a design with the objective curve that the file's observations complete.

    Raise UnreadableFileError as `read_history` does, or if the file has no range of levels.
    """
    template, history = _read_any_response(content, options)
    observed = [(row.level, row.response) for row in history.rows if not row.void]
    levels, responses = np.array(observed, float).reshape(-1, 2).T
    distinct_levels = np.unique(levels)
    is_log = _is_log_spaced(distinct_levels)
    bounded_levels = distinct_levels[distinct_levels > 0] if is_log else distinct_levels
    is_decreasing = _is_decreasing(levels, responses)
    try:
        design = Design(
            response=template.response,
            objective="curve",
            direction="decreasing" if is_decreasing else "increasing",
            scale="log" if is_log else "linear",
            min_level=float(bounded_levels.min()),
            max_level=float(bounded_levels.max()),
            max_observations=len(observed),
        )
    except ValueError:  # There is no level, or the range is empty or too narrow.
        message = "A curve requires observations at 2 or more distinct levels."
        raise UnreadableFileError("too_few_file_levels", message, None, history.columns) from None
    if design.response == "binary" and not is_decreasing and not design.is_control(levels.min()):
        guess_rate = _select_guess_rate(np.log(levels) if is_log else levels, responses)
        design = design.model_copy(update={"guess_rate": guess_rate})
    return DesignProposal(design, _read_unit(content, options), history)


def _read_any_response(content: bytes, options: ImportOptions) -> tuple[Design, ImportedHistory]:
    """Read the responses as outcomes or counts if possible, and otherwise as measurements."""
    try:
        return _BINARY, read_history(content, _BINARY, options=options)
    except UnreadableFileError as binary_error:
        if binary_error.code != "invalid_cell":
            raise
        try:
            return _CONTINUOUS, read_history(content, _CONTINUOUS, options=options)
        except UnreadableFileError as error:
            # The response type that reads more rows is the more probable, so raise its error.
            is_binary = not error.option and (binary_error.row or 0) > (error.row or 0)
            raise (binary_error if is_binary else error) from None


def _read_unit(content: bytes, options: ImportOptions) -> str:
    if options.level_factor is not None:  # The levels are no longer in the file's unit.
        return ""
    selection = select_rows(find_header(content, options), options)
    return extract_level_unit(selection.rows, selection.level_unit, "")


def _is_log_spaced(distinct_levels: Array) -> bool:
    """Whether the ascending levels, other than 0, are spaced more evenly as logarithms."""
    levels = distinct_levels[distinct_levels != 0]
    if len(levels) < 3 or levels[0] < MIN_MAGNITUDE or levels[-1] < MIN_LOG_RATIO * levels[0]:
        return False
    linear_variation, log_variation = (
        gaps.std() / gaps.mean() for gaps in (np.diff(levels), np.diff(np.log(levels)))
    )
    is_skewed = levels[-1] > MAX_LINEAR_SKEW * np.median(levels)
    return bool(is_skewed or log_variation < linear_variation)


def _select_guess_rate(scaled_levels: Array, responses: Array) -> float:
    """Return the one of GUESS_RATES with which a probit curve fits clearly better, or else 0."""
    positions = (scaled_levels - scaled_levels.mean()) / np.ptp(scaled_levels)
    positions, indexes, counts = np.unique(
        positions.round(POSITION_DECIMALS), return_inverse=True, return_counts=True
    )
    responder_counts = np.bincount(indexes, responses)

    def compute_deviance(coefficients: Array, guess_rate: float) -> float:
        bottom, top = max(guess_rate, STRAY_OUTCOME_RATE), 1 - STRAY_OUTCOME_RATE
        rates = bottom + (top - bottom) * ndtr(coefficients[0] + coefficients[1] * positions)
        log_likelihood = responder_counts @ np.log(rates)
        return -2 * float(log_likelihood + (counts - responder_counts) @ np.log1p(-rates))

    deviances = {
        rate: minimize(compute_deviance, np.array([0, 3.0]), args=(rate,)).fun
        for rate in (0.0, *GUESS_RATES)
    }
    deviances[0.0] -= MIN_DEVIANCE_REDUCTION
    return min(deviances, key=deviances.__getitem__)


def _is_decreasing(levels: Array, responses: Array) -> bool:
    """Use the sign of the rank covariance, which an outlier cannot dominate."""
    level_ranks, response_ranks = map(_compute_centered_ranks, (levels, responses))
    return bool(level_ranks @ response_ranks < 0)


def _compute_centered_ranks(values: Array) -> Array:
    _, indexes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks: Array = (counts.cumsum() - counts / 2 - len(values) / 2)[indexes]
    return ranks
