"""Predefined studies that demonstrate the behaviour of the methods."""

from typing import Any, NamedTuple


class StudyPreset(NamedTuple):
    name: str
    description: str
    spec: dict[str, Any]


LINEAR_SCENARIO = {"curve": "linear", "slope": 2, "intercept": -6, "noise_sd": 1.5}
BINARY_METHODS = [
    {"name": "adaptive"},
    {"name": "classic", "gain": 5},
    {"name": "classic", "gain": 3, "decay": 0.6, "average": True},
    {"name": "kesten", "gain": 3},
    {"name": "joseph", "spread": 1, "start_sd": 2.5},
    {"name": "up_and_down", "step": 0.5},
    {"name": "adam", "gain": 1},
]


def _build_classic_design(start: float = 0.5, **method_options: float) -> dict[str, Any]:
    return {
        "response": "continuous",
        "target": 0,
        "min_level": -100,
        "max_level": 100,
        "start": start,
        "method": {"name": "classic", "gain": 1, **method_options},
    }


READY_MADE_STUDIES = {
    "step-schedules": StudyPreset(
        "Three step schedules",
        "Gains of 1/n converge, gains of 1/n² stop short, and a constant gain keeps oscillating. "
        "Each is compared with its exact RMSE.",
        {
            "steps": 1000,
            "replicates": 50_000,
            "designs": [
                _build_classic_design(),
                _build_classic_design(decay=2),
                _build_classic_design(gain=0.3, decay=0),
            ],
            "scenarios": [LINEAR_SCENARIO],
        },
    ),
    "five-starts": StudyPreset(
        "Five starts, one root",
        "The Robbins–Monro recursion converges to the root, 3, from every starting level.",
        {
            "steps": 200,
            "replicates": 10_000,
            "designs": [_build_classic_design(start, gain=0.75) for start in (-10, -3, 0.5, 8, 15)],
            "scenarios": [LINEAR_SCENARIO],
        },
    ),
    "sacks-normal": StudyPreset(
        "Sacks' limiting normal",
        "√n(xₙ − θ) tends to a normal with variance c²σ²/(2cβ − 1), even if the noise is skewed.",
        {
            "steps": 1000,
            "replicates": 50_000,
            "designs": [_build_classic_design()],
            "scenarios": [LINEAR_SCENARIO, {**LINEAR_SCENARIO, "noise": "skewed"}],
        },
    ),
    "all-methods": StudyPreset(
        "All methods on one curve",
        "Every root-finding method estimates the ED50 of a probit curve, in the same "
        "subjects. Each run draws its midpoint from 2 to 8 and its spread from 0.2 to 2.",
        {
            "steps": 100,
            "replicates": 10_000,
            "designs": [
                {
                    "response": "binary",
                    "target": 0.5,
                    "min_level": 0,
                    "max_level": 10,
                    "confidence": 0.9,
                    "method": method,
                }
                for method in BINARY_METHODS
            ],
            "scenarios": [{"curve": "probit", "midpoint": [2, 8], "spread": [0.2, 2]}],
        },
    ),
}
