"""The text of each warning: what the data show, and what to do about it."""

from typing import NamedTuple

from trials.engine.methods.base import BaseMethod

WARNING_MESSAGES = {
    "direction_doubtful": (
        "The response changes with the level in the opposite direction to the design's. Check how "
        "responses are coded; if they are correct, import them into a trial with the other "
        "direction (or goal)."
    ),
    "root_below_range": (
        "The responses at the lowest level indicate that the target level is below the range. "
        "Check the design's direction, then start a trial with a lower range."
    ),
    "root_above_range": (
        "The responses at the highest level indicate that the target level is above the range, or "
        "does not exist. Check the design's direction, then start a trial with a higher range."
    ),
    "gain_too_small": (
        "The gain is too small for the slope of the response, so the level converges too slowly "
        "for a valid interval. Import the observations into a trial with a larger gain, or with "
        "the adaptive method."
    ),
    "stalled": (
        "The responses stay on one side of the target while the level barely changes, so the "
        "estimate may be biased. Give a level well beyond the advised one if that is safe, or "
        "import the observations into a trial with larger steps."
    ),
    "estimate_at_bound": (
        "The estimate is at a bound of the range, so read it as “at or beyond this level”. More "
        "observations will show which; a trial with a wider range will show it sooner."
    ),
    "one_outcome": (
        "All responses so far are identical, so the data show only on which side the target level "
        "lies, and any estimate depends on assumptions. Continue until both outcomes are observed."
    ),
    "no_effect_shown": (
        "The responses do not show that the level has an effect: a constant mean response explains "
        "them too, so the interval is open at both ends. Observations at levels well below and "
        "well above the estimate will show an effect soonest."
    ),
    "target_may_be_unreachable": (
        "The responses do not rule out that the mean response levels off before it reaches the "
        "target, so the interval is open on that side. Continue, or give levels further out on "
        "that side if that is safe."
    ),
    "curve_has_floor": (
        "The response rate has a floor well above 0, as with guessing or a background rate. The "
        "estimate allows for it, and the target includes it. Check that the target is meant that "
        "way."
    ),
    "curve_has_ceiling": (
        "The response rate has a ceiling well below 1, as with lapses or resistant subjects. The "
        "estimate allows for it, and the target is a rate among all subjects. Check that the "
        "target is meant that way."
    ),
    "plateau_below_range": (
        "The response has not levelled off at the lowest level given, so that plateau is unknown "
        "and the interval is open below. Add lower levels, or controls at level 0 on a log scale. "
        "If the lowest level has been given, start a trial with a lower range."
    ),
    "plateau_above_range": (
        "The response has not levelled off at the highest level given, so that plateau is unknown "
        "and the interval is open above. Add higher levels if that is safe. If the highest level "
        "has been given, start a trial with a higher range."
    ),
    "plateau_doubtful": (
        "The response rate levels off short of the design's plateaus, as with a background rate or "
        "duds, so the estimates may be biased. Check the outcomes; if they are correct, import "
        "them into a trial that states the guess rate and the lapse rate."
    ),
    "outlier": (
        "A reading is far outside what the others predict, so the estimate leaves it out. Check "
        "it, and correct or void it if it is an error."
    ),
    "root_drifting": (
        "The responses at equal levels change over time, so the target level is drifting. The "
        "estimate is its average, and the interval also covers its latest value. Check the "
        "instrument and the material."
    ),
    "interval_impossible": (
        "With this target and max_observations, the method cannot give an interval. Start a trial "
        "with more observations, or with the adaptive method."
    ),
    "no_interval": (
        "There is no interval yet, because the observations do not determine the slope of the "
        "response at the target level. More are needed on both sides of that level."
    ),
}
_INTERVAL_UNSUPPORTED_MESSAGE = (
    "This method provides no interval, because its pairs do not determine the curvature well "
    "enough. Simulate the design in a study to measure its precision."
)


class TrialWarning(NamedTuple):
    code: str
    message: str


def create_outlier_warning(steps: list[int]) -> TrialWarning:
    subject = f"The reading at step {steps[0]}"
    if len(steps) > 1:
        subject = f"Each reading at steps {', '.join(map(str, steps[:-1]))} and {steps[-1]}"
    return TrialWarning("outlier", WARNING_MESSAGES["outlier"].replace("A reading", subject))


def create_warning(code: str, method: BaseMethod) -> TrialWarning:
    if code == "no_interval" and not method.provides_interval:
        return TrialWarning(code, _INTERVAL_UNSUPPORTED_MESSAGE)
    return TrialWarning(code, WARNING_MESSAGES[code])
