import subprocess
import sys

import numpy as np
import pytest

from tests.engine.support import create_design, create_responder, simulate_runs
from trials.engine import Experiment


@pytest.mark.parametrize(
    ("response", "responses", "levels"),
    [
        ("binary", [0.5, 1], None),
        ("binary", [2, 1], None),
        ("binary", [1e-200, 1], None),
        ("binary", ["1", "0"], None),
        ("binary", [None, 1], None),
        ("binary", [1], None),
        ("binary", 1, None),
        ("binary", [[1, 0]], None),
        ("binary", [1, 0], [1, np.nan]),
        ("binary", [1, 0], [1, 0]),
        ("binary", [1, 0], [1, 1e101]),
        ("binary", [1, 0], [True, True]),
        ("continuous", [1, np.nan], None),
        ("continuous", [-np.inf, 1], None),
        ("continuous", [1e308, 1], None),
        ("continuous", [True, False], None),
    ],
)
def test_tell_rejects_invalid_input_without_changing_state(response, responses, levels):
    experiment = Experiment(
        create_design(response=response, scale="log", min_level=1), size=2, seed=1
    )
    initial_state = experiment.dump()
    with pytest.raises(ValueError, match="responses" if levels is None else "level"):
        experiment.tell(responses, levels)
    assert experiment.dump() == initial_state


@pytest.mark.parametrize("arguments", [{"size": 0}, {"size": 1.5}, {"seed": -1}, {"seed": "1"}])
def test_experiment_rejects_invalid_size_or_seed(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        Experiment(create_design(), **arguments)


@pytest.mark.parametrize("response", [1, 1.0, True, np.True_, [1], np.array([True]), np.uint8(1)])
def test_tell_accepts_any_numeric_type_for_single_response(response):
    experiment = Experiment(create_design("classic"))
    experiment.tell(response)
    assert experiment.ask().tolist() == [3.0]


def test_experiment_copies_input_and_output_arrays():
    experiment, levels = Experiment(create_design("up_and_down")), np.array([4.0])
    experiment.tell(1, levels)
    levels[:] = experiment.ask()[:] = experiment.estimate().value[:] = 99
    assert experiment.ask().tolist() == [3.5]
    assert experiment.estimate().value[0] != 99


def test_estimate_is_nan_before_first_observation():
    experiment = Experiment(create_design("classic"), size=3)
    assert np.isnan(experiment.estimate()).all()
    assert experiment.warnings() == []
    assert experiment.explain() == {"gain": None, "proposed": 5, "limit": None}


def test_repeat_does_not_modify_original():
    design = create_design("classic")
    original = simulate_runs(design, create_responder(design, 3), 5)
    initial_state = original.dump()
    copies = original.repeat(2, seed=2)
    copies.tell([0, 1])
    assert original.dump() == initial_state
    with pytest.raises(ValueError, match="size 1"):
        copies.repeat(2)


@pytest.mark.system
def test_engine_import_loads_neither_django_nor_celery():
    script = "import sys, trials.engine; sys.exit(bool({'django', 'celery'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", script], check=True)
