"""Properties that every registered method must satisfy."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tests.engine.support import (
    EXAMPLE_OPTIONS,
    METHOD_RESPONSE_PAIRS,
    create_design,
    create_responder,
    get_method_options,
    simulate_runs,
)
from trials.engine import Experiment
from trials.engine.design.compiled import compile_design
from trials.engine.methods import METHODS
from trials.engine.validation import MAX_MAGNITUDE

CASES = [
    *((name, response, METHODS[name].objectives[0]) for name, response in METHOD_RESPONSE_PAIRS),
    ("adaptive", "binary", "curve"),
    ("adaptive", "continuous", "curve"),
]
pytestmark = pytest.mark.parametrize(("method_name", "response", "objective"), CASES)
property_settings = settings(max_examples=12)

LISTED_LEVELS = (1.0, 1.5, 2.25, 3.0, 4.5, 6.0, 8.0, 9.0)
RUN_COUNT, STEP_COUNT = 3, 24
LEVEL_OPTIONS = {"mean_min", "mean_max"}  # The other options are distances or gains.


@st.composite
def generate_design_fields(draw):
    scale = draw(st.sampled_from(["linear", "log"]))
    move_limits = st.sampled_from([None, 1.5, 2.5] if scale == "log" else [None, 2, 3.3])
    return {
        "min_level": 1,
        "max_level": 9.3,
        "scale": scale,
        "target": draw(st.sampled_from([0.5, 0.2, 0.9])),
        "start": draw(st.sampled_from([None, 1, 9])),
        "direction": draw(st.sampled_from(["increasing", "decreasing"])),
        "max_increase": draw(move_limits),
        "max_decrease": draw(move_limits),
        "cohort_size": draw(st.sampled_from([1, 1, 3])),
        **draw(st.sampled_from([{}, {"resolution": 0.5}, {"levels": LISTED_LEVELS}])),
    }


given_any_design = given(fields=generate_design_fields(), seed=st.integers(0, 2**32))


def generate_history(design, seed, override_probability=0.15):
    """Yield after each step of an experiment whose advised levels are randomly overridden."""
    rng = np.random.default_rng(seed)
    experiment = Experiment(design, RUN_COUNT, seed)
    root = rng.uniform(0, 11, RUN_COUNT)
    draw_responses = create_responder(design, root, seed)
    for _ in range(STEP_COUNT):
        override_levels = rng.uniform(0.5, 12, RUN_COUNT)
        levels = np.where(
            rng.random(RUN_COUNT) < override_probability, override_levels, experiment.ask()
        )
        responses = draw_responses(
            levels if design.direction == "increasing" else 2 * root - levels
        )
        experiment.tell(responses, levels)
        yield experiment, levels, responses


@property_settings
@given_any_design
def test_advised_level_respects_all_limits(method_name, response, objective, fields, seed):
    design = create_design(method_name, response=response, objective=objective, **fields)
    allowed_levels = design.levels or (np.arange(2, 19) / 2 if design.resolution else None)
    low, high = (1, 9.3) if allowed_levels is None else (1, 9)
    compute_move = np.divide if design.scale == "log" else np.subtract
    max_increase = design.max_increase or np.inf
    previous_level = compile_design(design).start_level  # A method's first probe can differ.
    two_increases = max_increase**2 if design.scale == "log" else 2 * max_increase
    for experiment, last_level, _ in generate_history(design, seed):
        is_overshoot = compute_move(last_level, previous_level) > two_increases
        base_level = np.where(is_overshoot, previous_level, last_level)
        level, previous_level = experiment.ask(), last_level.clip(low, high)
        assert np.all((low <= level) & (level <= high))
        assert allowed_levels is None or np.isin(level, allowed_levels).all()
        increase, decrease = compute_move(level, base_level), compute_move(base_level, level)
        assert np.all((increase <= max_increase + 1e-10) | (level == low))
        assert np.all((decrease <= (design.max_decrease or np.inf) + 1e-10) | (level == high))


@property_settings
@given_any_design
def test_cohort_shares_one_level(method_name, response, objective, fields, seed):
    design = create_design(
        method_name, response=response, objective=objective, **fields | {"cohort_size": 4}
    )
    levels = np.array(
        [levels for _, levels, _ in generate_history(design, seed, override_probability=0)]
    )
    cohorts = levels.reshape(-1, 4, RUN_COUNT)
    assert np.all(cohorts == cohorts[:, :1])


@property_settings
@given_any_design
@pytest.mark.slow
def test_batch_matches_single_runs(method_name, response, objective, fields, seed):
    design = create_design(method_name, response=response, objective=objective, **fields)
    single_runs = [Experiment(design, 1, seed) for _ in range(RUN_COUNT)]
    for batch, levels, responses in generate_history(design, seed):
        for index, single_run in enumerate(single_runs):
            # A rounding difference between batch and single run must not count as an override.
            is_advised_level = np.isclose(single_run.ask(), levels[index], rtol=1e-9)
            single_run.tell(responses[index], None if is_advised_level else levels[index])
            if method_name != "up_and_down" or index == 0:  # Each run has its own random draws.
                assert_allclose(single_run.ask(), batch.ask()[index], rtol=1e-7)
    for index, single_run in enumerate(single_runs):
        assert_allclose(np.ravel(single_run.estimate()), np.array(batch.estimate())[:, index], 1e-6)
        assert single_run.warnings() == batch.warnings(index)


@property_settings
@given_any_design
@pytest.mark.slow
def test_state_round_trips_at_every_step(method_name, response, objective, fields, seed):
    design = create_design(method_name, response=response, objective=objective, **fields)
    state = Experiment(design, RUN_COUNT, seed).dump()
    for experiment, levels, responses in generate_history(design, seed):
        loaded = Experiment.load(design, seed, state)
        loaded.tell(responses, levels)
        state = loaded.dump()
        loaded = Experiment.load(design, seed, state)
        assert state == experiment.dump()
        assert_array_equal(loaded.ask(), experiment.ask())
        assert_array_equal(loaded.estimate(), experiment.estimate())
        assert loaded.explain() == experiment.explain()


@property_settings
@given_any_design
def test_replay_matches_live_trial(method_name, response, objective, fields, seed):
    design = create_design(method_name, response=response, objective=objective, **fields)
    live, replay = Experiment(design, RUN_COUNT, seed), Experiment(design, RUN_COUNT, seed)
    for _, levels, responses in generate_history(design, seed, override_probability=0):
        live.estimate()
        live.tell(responses)
        replay.tell(responses, levels)
    assert live.dump() == replay.dump()


@pytest.mark.parametrize(("factor", "shift"), [(1000, 0), (1.8, 32), (1e-9, 0)])
@pytest.mark.parametrize(
    "limits", [{}, {"levels": LISTED_LEVELS, "max_increase": 2, "cohort_size": 2}]
)
def test_advice_is_equivariant_under_unit_conversion(
    method_name, response, objective, factor, shift, limits
):
    response_factor = 1 if response == "binary" else 250  # The response is rescaled too.
    options = {option: value * factor for option, value in EXAMPLE_OPTIONS[method_name].items()}
    if method_name in ("classic", "kesten"):
        options["gain"] /= response_factor
    if method_name == "kiefer_wolfowitz":
        options["gain"] *= factor / response_factor
    for option in LEVEL_OPTIONS & options.keys():
        options[option] += shift
    converted_limits = limits and limits | {
        "levels": [level * factor + shift for level in LISTED_LEVELS],
        "max_increase": 2 * factor,
    }
    design = create_design(method_name, response=response, objective=objective, **limits)
    converted_design = create_design(
        response=response,
        objective=objective,
        target=0.5 * (1 if objective == "curve" else response_factor),
        min_level=shift,
        max_level=10 * factor + shift,
        method=get_method_options(method_name, **options),
        **converted_limits,
    )
    draw_responses = create_responder(design, np.linspace(2, 8, 20))
    reference, transformed = Experiment(design, 20, 1), Experiment(converted_design, 20, 1)
    for _ in range(30):
        assert_allclose((transformed.ask() - shift) / factor, reference.ask(), atol=1e-6)
        responses = draw_responses(reference.ask())
        reference.tell(responses)
        transformed.tell(responses * response_factor)
    assert_allclose(
        (np.array(transformed.estimate()) - shift) / factor, reference.estimate(), 1e-5, 1e-5
    )


def test_log_scale_matches_linear_scale_on_logarithms(method_name, response, objective):
    design = create_design(method_name, response=response, objective=objective)
    draw_responses = create_responder(design, np.linspace(2, 8, 20))
    options = get_method_options(method_name)
    options |= {option: np.exp(options[option]) for option in LEVEL_OPTIONS & options.keys()}
    log_design = create_design(
        method=options,
        response=response,
        objective=objective,
        scale="log",
        min_level=1,
        max_level=np.exp(10),
    )
    reference, transformed = Experiment(design, 20, 1), Experiment(log_design, 20, 1)
    for _ in range(30):
        assert_allclose(np.log(transformed.ask()), reference.ask(), atol=1e-6)
        responses = draw_responses(reference.ask())
        reference.tell(responses)
        transformed.tell(responses)
    assert_allclose(np.log(transformed.estimate().value), reference.estimate().value, atol=1e-5)


def test_decreasing_design_mirrors_increasing_design(method_name, response, objective):
    design = create_design(method_name, response=response, objective=objective, target=0.25)
    mirrored_design = create_design(
        method_name, response=response, objective=objective, target=0.75, direction="decreasing"
    )
    if method_name == "kiefer_wolfowitz":
        mirrored_design = create_design(
            response=response,
            objective=objective,
            method=get_method_options(method_name, goal="minimum"),
        )
    draw_responses = create_responder(design, np.linspace(2, 8, 20))
    reference, transformed = Experiment(design, 20, 1), Experiment(mirrored_design, 20, 1)
    for _ in range(30):
        responses = draw_responses(reference.ask())
        reference.tell(responses)
        transformed.tell(1 - responses)
        assert_allclose(transformed.ask(), reference.ask(), atol=1e-7)


def test_repeated_runs_continue_like_original(method_name, response, objective):
    design = create_design(method_name, response=response, objective=objective)
    original = simulate_runs(design, create_responder(design, 3), 13)
    copies = original.repeat(4, seed=1)
    for outcome in (1, 0, 0, 1):
        original.tell(outcome)
        copies.tell([outcome] * 4)
    assert copies.observations == 17
    assert_allclose(copies.ask(), original.ask().repeat(4))


@pytest.mark.parametrize(
    "bounds",
    [
        {"min_level": -MAX_MAGNITUDE, "max_level": MAX_MAGNITUDE},
        {"min_level": 0, "max_level": 1e-99},
        {"min_level": 1e-100, "max_level": MAX_MAGNITUDE, "scale": "log"},
        {"min_level": 1, "levels": LISTED_LEVELS, "scale": "log", "max_decrease": MAX_MAGNITUDE},
        {"resolution": 1e-6, "max_increase": MAX_MAGNITUDE},
    ],
)
@pytest.mark.parametrize("option_value", [1e-100, 1, MAX_MAGNITUDE])
@pytest.mark.slow
def test_extreme_values_keep_advice_finite_and_in_bounds(
    method_name, response, objective, bounds, option_value
):
    options = dict.fromkeys(EXAMPLE_OPTIONS[method_name], option_value)
    if options.keys() >= LEVEL_OPTIONS:
        options["mean_min"], options["mean_max"] = create_design(**bounds).bounds
    design = create_design(
        response=response,
        objective=objective,
        method=get_method_options(method_name, **options),
        **bounds,
    )
    extremes = np.array([MAX_MAGNITUDE, 1e-300, 5e-324, 1, 0, -1, -MAX_MAGNITUDE])
    rng, experiment = np.random.default_rng(1), Experiment(design, 30, 1)
    for step in range(24):
        levels = rng.choice(extremes[:4] if design.scale == "log" else extremes, 30)
        responses = rng.choice([0, 1] if response == "binary" else extremes, 30)
        experiment.tell(responses, levels if step % 3 == 0 else None)
        assert np.all(
            (design.bounds[0] <= experiment.ask()) & (experiment.ask() <= design.bounds[1])
        )
        assert not np.isinf(experiment.estimate()).any()
        json.dumps(experiment.explain(), allow_nan=False)


def test_state_size_is_bounded(method_name, response, objective):
    """Once the tables of rows are full, twice the history adds only one segment of moments."""
    design = create_design(method_name, response=response, objective=objective)
    row_count = 2100 if (response, objective) == ("continuous", "curve") else 520
    experiment, draw_responses = Experiment(design, seed=0), create_responder(design, 3)
    byte_counts = []
    for levels in np.random.default_rng(0).uniform(*design.bounds, (2, row_count)):
        experiment.tell_history(draw_responses(levels), levels)
        byte_counts.append(len(experiment.dump()))
    assert byte_counts[1] <= byte_counts[0] + 64
    assert byte_counts[1] < 50_000
