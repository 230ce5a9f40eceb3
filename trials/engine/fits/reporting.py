"""Converts a fit's positions and NaNs to the levels, nulls and reasons of the JSON schema."""

import math
from dataclasses import dataclass

import numpy as np

from trials.engine.fits.results import Fit, FittedCurve, Quantile, Quantity, Sided
from trials.engine.fits.solution import FittedModel, Interval, Target
from trials.engine.validation import MAX_MAGNITUDE, MIN_MAGNITUDE

MAX_CURVE_POINTS = 100
NO_EFFECT_REASON = "The data do not yet show that the level has an effect, so they set no bounds."


@dataclass(frozen=True)
class FitReporter:
    target: Target
    confidence: float
    sided: Sided
    quantiles: tuple[float, ...]
    level: float | None
    is_log_scale: bool
    is_effect_shown: bool

    @property
    def two_sided_confidence(self) -> float:
        """The confidence of the interval that has the requested bounds as its ends."""
        return self.confidence if self.sided == "two" else 2 * self.confidence - 1

    def build_fit(self, model: FittedModel) -> Fit:
        confidence, sample = self.two_sided_confidence, model.sample
        root = self._to_levels(model, model.estimate_root(self.target, confidence))
        profile = self._build_quantity(Interval(root.value, root.profile_lower, root.profile_upper))
        quantiles = []
        for fraction in self.quantiles:
            interval = model.estimate_root(Target(fraction, is_fraction=True), confidence)
            quantity = self._build_quantity(self._to_levels(model, interval))
            quantiles.append(Quantile(fraction=fraction, **dict(quantity)))
        response = None
        if self.level is not None:
            band = model.estimate_means(sample.to_positions(np.array([self.level])), confidence)
            response = self._build_quantity(band.get_interval(0))
        return Fit(
            **dict(self._build_quantity(root)),
            profile_lower=profile.lower,
            profile_upper=profile.upper,
            parameters=self._build_parameters(model),
            quantiles=quantiles,
            response=response,
            goodness_of_fit=model.goodness_of_fit,
        )

    def build_curve(self, model: FittedModel) -> FittedCurve | None:
        positions, sign = model.build_curve_positions(), model.sample.sign
        thinned = np.linspace(0, positions.size - 1, min(positions.size, MAX_CURVE_POINTS))
        positions = positions[thinned.round().astype(int)[::sign]]
        means, bounds, _ = model.estimate_means(positions, self.confidence)
        if not np.isfinite(means).all():
            return None
        lower = upper = None
        if bounds and np.isfinite(np.array(bounds)).all():
            lower, upper = (bound.tolist() for bound in bounds)
        levels = model.sample.to_levels(positions).tolist()
        return FittedCurve(levels=levels, means=means.tolist(), lower=lower, upper=upper)

    def _build_parameters(self, model: FittedModel) -> dict[str, Quantity]:
        factors = {"spread": model.sample.span, "slope": 1 / model.sample.span}
        parameters = {}
        for name, interval in model.estimate_parameters(self.two_sided_confidence).items():
            if name == "midpoint":
                converted = self._to_levels(model, interval)
            else:
                value, lower, upper = np.multiply(interval[:3], factors.get(name, 1)).tolist()
                converted = Interval(value, lower, upper, interval.reason)
            parameters[name] = self._build_quantity(converted)
        return parameters

    def _to_levels(self, model: FittedModel, root: Interval) -> Interval:
        sample, min_level = model.sample, MIN_MAGNITUDE if self.is_log_scale else -MAX_MAGNITUDE
        positions = np.array([*root[:3], root.profile_lower, root.profile_upper])
        value, *bounds = (
            level if min_level <= level <= MAX_MAGNITUDE else math.nan
            for level in sample.to_levels(positions).tolist()
        )
        if math.isnan(value):
            return Interval(
                reason=root.reason or "The fitted curve is too flat to reach the target."
            )
        if not root.reason and np.isnan(bounds).all() and not sample.contains_position(root.value):
            return Interval(
                reason="The data show no clear trend with the level: the fitted curve is almost "
                "flat, and does not reach the target within the tested levels."
            )
        (lower, upper), reason = bounds[:2][:: sample.sign], root.reason
        if not self.is_effect_shown:
            lower, upper, reason = math.nan, math.nan, reason or NO_EFFECT_REASON
        return Interval(value, lower, upper, reason, *bounds[2:][:: sample.sign])

    def _build_quantity(self, interval: Interval) -> Quantity:
        if not math.isfinite(interval.value):
            return Quantity(reason=interval.reason or "The fitted curve does not determine it.")
        sides = ("lower", "upper") if self.sided == "two" else (self.sided,)
        bounds = {side: bound for side in sides if math.isfinite(bound := getattr(interval, side))}
        missing_sides = " or ".join(side for side in sides if side not in bounds)
        reason = interval.reason or f"The data set no {missing_sides} bound at this confidence."
        return Quantity(value=interval.value, reason=reason if missing_sides else None, **bounds)
