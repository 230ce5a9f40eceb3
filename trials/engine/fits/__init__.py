"""Standard dose-response fits, independent of the method that chose the levels."""

from trials.engine.fits.analysis import analyse
from trials.engine.fits.results import Analysis, Fit, FittedCurve, LevelSummary, Quantity, Sided

__all__ = ["Analysis", "Fit", "FittedCurve", "LevelSummary", "Quantity", "Sided", "analyse"]
