"""Validation of a scenario against the response type and bounds of a design."""

import numpy as np
from pydantic_core import PydanticCustomError

from trials.engine.design.schema import Design
from trials.engine.random_streams import create_generator
from trials.engine.simulation.scenarios.base import BaseScenario
from trials.engine.simulation.scenarios.sampling import SampledScenario
from trials.engine.validation import MAX_MAGNITUDE

MAX_RESPONSE_MAGNITUDE = MAX_MAGNITUDE / 1e10  # leaves a margin for the tails of the noise
MAGNITUDE_SAMPLE_SIZE = 64


def validate_scenario_for_design(design: Design, scenario: BaseScenario) -> None:
    """Raise a ValueError with a code unless `scenario` generates responses that `design` accepts.

    The error's context has `parameter` if a single field of the scenario is at fault.
    """
    if design.response == "binary":
        if scenario.noise_sd is not None or scenario.noise != "normal":
            raise PydanticCustomError(
                "noise_with_binary",
                "a binary response takes no noise_sd or noise; use lapse",
                {"parameter": "noise" if scenario.noise_sd is None else "noise_sd"},
            )
        for mean in scenario.get_explicit_means():
            if not 0 <= mean <= 1:
                raise PydanticCustomError(
                    "mean_not_probability",
                    f"a binary response needs means from 0 to 1; got {mean:g}",
                    {"mean": mean},
                )
    elif scenario.noise_sd is None:
        raise PydanticCustomError(
            "noise_sd_required",
            "a continuous response needs a noise_sd; use 0 for no noise",
            {"parameter": "noise_sd"},
        )
    elif np.max(scenario.lapse) > 0:
        raise PydanticCustomError(
            "lapse_with_continuous",
            "a continuous response takes no lapse; use noise",
            {"parameter": "lapse"},
        )
    elif not (magnitude := _estimate_max_magnitude(design, scenario)) <= MAX_RESPONSE_MAGNITUDE:
        raise PydanticCustomError(
            "responses_too_large",
            f"responses within the bounds must not be larger than {MAX_RESPONSE_MAGNITUDE:g} in "
            f"magnitude; got {magnitude:g}",
        )


def _estimate_max_magnitude(design: Design, scenario: BaseScenario) -> float:
    """Return the maximum of |mean| + noise_sd over a sample of curves, at the design's bounds."""
    sampled = SampledScenario.sample(scenario, design, MAGNITUDE_SAMPLE_SIZE, create_generator(0))
    means = sampled.mean(np.resize(np.array(design.bounds, float), sampled.size))
    return float(np.max(np.abs(means) + sampled.parameters["noise_sd"]))
