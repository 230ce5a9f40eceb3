"""Design factories, simulated responses and step loops shared by the engine tests."""

import math

import numpy as np
from scipy.special import expit, ndtr, ndtri

from trials.engine import Design, Experiment
from trials.engine.design.objectives import get_objective
from trials.engine.methods import METHODS, Method

# Options for each registered method, suited to levels in [0, 10] and a response slope near 0.4.
EXAMPLE_OPTIONS = {
    "adaptive": {},
    "classic": {"gain": 4},
    "kesten": {"gain": 3},
    "joseph": {"spread": 1, "start_sd": 2},
    "up_and_down": {"step": 0.5},
    "neyer": {"mean_min": 3, "mean_max": 7, "sigma_guess": 0.7},
    "langlie": {},
    "kiefer_wolfowitz": {"gain": 2, "probe": 1},
    "adam": {"gain": 1},
    "boin": {},
    "crm": {},
    "three_plus_three": {},
}


def get_method_options(method_name, **options):
    if method_name not in EXAMPLE_OPTIONS:
        raise LookupError(f"Add method {method_name!r} to EXAMPLE_OPTIONS in {__name__}.")
    return {"name": method_name, **EXAMPLE_OPTIONS[method_name], **options}


def create_design(method_name="adaptive", **fields):
    defaults = {"response": "binary", "target": 0.5, "min_level": 0, "max_level": 10}
    objectives = METHODS.get(fields.get("method", {}).get("name"), METHODS[method_name]).objectives
    return Design(
        **defaults
        | {"objective": objectives[0], "confidence": 0.9, "method": get_method_options(method_name)}
        | fields
    )


# The methods that support the objective root or curve. The others are tested in methods/escalation.
STEP_METHODS = {name: method for name, method in METHODS.items() if issubclass(method, Method)}
METHOD_RESPONSE_PAIRS = [
    (name, response) for name, method in STEP_METHODS.items() for response in method.response_types
]
ROOT_METHODS = [
    name
    for name, method in STEP_METHODS.items()
    if get_objective(create_design(name, response=method.response_types[0])).name == "root"
]


def create_responder(design, root, seed=0, spread=1.0):
    """Return a sampler for a probit curve, or for a line with its slope and noise at the median.

    For the objective curve, a continuous response is logistic from 0 to 1.
    """
    rng = np.random.default_rng(seed)

    def draw_responses(levels):
        distance = (levels - root) / spread + np.zeros_like(levels)
        if design.response == "binary":
            return rng.random(levels.size) < ndtr(ndtri(design.target) + distance)
        if design.objective == "curve":
            return expit(2 * distance) + 0.05 * rng.standard_normal(levels.size)
        return design.target + 0.4 * distance + 0.5 * rng.standard_normal(levels.size)

    return draw_responses


def simulate_runs(design, draw_responses, step_count, run_count=1):
    experiment = Experiment(design, run_count, seed=1)
    for _ in range(step_count):
        experiment.tell(draw_responses(experiment.ask()))
    return experiment


def get_advised_levels(design, responses):
    """Return the start level and the level advised after each response."""
    experiment = Experiment(design, seed=1)
    levels = [experiment.ask().item()]
    for response in responses:
        experiment.tell(response)
        levels.append(experiment.ask().item())
    return levels


def replay_history(design, levels, responses):
    experiment = Experiment(design, seed=1)
    for level, response in zip(levels, responses, strict=True):
        experiment.tell(response, level)
    return experiment


def get_warning_codes(experiment):
    return {warning.code for warning in experiment.warnings()}


def compute_coverage(estimate, root):
    """Return the fraction of intervals that contain `root`. A NaN interval does not."""
    return np.mean((estimate.lower <= root) & (root <= estimate.upper))


def simulate_until_stop(experiment, draw_responses, root, max_step_count=math.inf):
    """Return whether each run stopped, and whether its interval at that step contains `root`."""
    levels, runs = experiment.ask().copy(), np.arange(experiment.size)
    root = np.broadcast_to(root, levels.shape)
    has_stopped, is_covered = np.zeros((2, experiment.size), bool)
    while experiment.observations < max_step_count:
        levels[runs] = experiment.ask()
        experiment.tell(draw_responses(levels)[runs])
        if (stops := experiment.stopped()).any():
            _, lower, upper = experiment.estimate()
            has_stopped[runs] = stops
            is_covered[runs] = stops & (lower <= root[runs]) & (root[runs] <= upper)
            if stops.all():
                break
            experiment, runs = experiment.take_runs(np.flatnonzero(~stops)), runs[~stops]
    return has_stopped, is_covered


def compute_coverage_at_stop(experiment, draw_responses, root):
    """Return the coverage of each run's interval at the first step that meets a stopping rule."""
    _, is_covered = simulate_until_stop(experiment, draw_responses, root)
    return is_covered.mean()
