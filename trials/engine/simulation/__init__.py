"""Monte Carlo studies and forecasts, run by the same `Experiment` as a live trial."""

from trials.engine.simulation.chunk import ChunkRun
from trials.engine.simulation.forecast.escalation import EscalationForecastRun, Patient
from trials.engine.simulation.forecast.outlook import ForecastOutlook
from trials.engine.simulation.forecast.run import ForecastRun, get_forecast_error
from trials.engine.simulation.labels import format_design_labels, format_scenario_labels
from trials.engine.simulation.metrics.reporting import build_pair_result
from trials.engine.simulation.metrics.results import LevelResult, Metrics, PairResult
from trials.engine.simulation.metrics.summary import RunSummary
from trials.engine.simulation.partition import StudyPartition
from trials.engine.simulation.presets import READY_MADE_STUDIES
from trials.engine.simulation.sample_size import PrecisionCriterion, SampleSize, compute_sample_size
from trials.engine.simulation.scenarios.ladder import (
    create_rate_scenario,
    create_standard_scenarios,
)
from trials.engine.simulation.scenarios.sampling import SampledScenario
from trials.engine.simulation.scenarios.schema import Scenario
from trials.engine.simulation.scenarios.validation import validate_scenario_for_design
from trials.engine.simulation.spec import StudySpec

__all__ = [
    "READY_MADE_STUDIES",
    "ChunkRun",
    "EscalationForecastRun",
    "ForecastOutlook",
    "ForecastRun",
    "LevelResult",
    "Metrics",
    "PairResult",
    "Patient",
    "PrecisionCriterion",
    "RunSummary",
    "SampleSize",
    "SampledScenario",
    "Scenario",
    "StudyPartition",
    "StudySpec",
    "build_pair_result",
    "compute_sample_size",
    "create_rate_scenario",
    "create_standard_scenarios",
    "format_design_labels",
    "format_scenario_labels",
    "get_forecast_error",
    "validate_scenario_for_design",
]
