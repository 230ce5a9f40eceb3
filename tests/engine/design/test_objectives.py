import numpy as np
import pytest

from tests.engine.support import ROOT_METHODS, STEP_METHODS, create_design, get_method_options
from trials.engine.design.objectives import ExtremumObjective, RootObjective, get_objective


def test_only_extremum_and_curve_methods_do_not_seek_root():
    assert set(STEP_METHODS) - set(ROOT_METHODS) == {"kiefer_wolfowitz", "neyer", "langlie"}


@pytest.mark.parametrize(
    ("direction", "expected_residuals"),
    [("increasing", [-0.25, 0.75]), ("decreasing", [0.25, -0.75])],
)
def test_root_objective_orients_residuals_by_direction(direction, expected_residuals):
    objective = get_objective(create_design(target=0.25, direction=direction))
    assert isinstance(objective, RootObjective)
    assert (objective.name, objective.has_target, objective.target) == ("root", True, 0.25)
    assert objective.compute_residuals(np.array([0.0, 1.0])).tolist() == expected_residuals


@pytest.mark.parametrize(("goal", "expected_sign"), [("maximum", 1), ("minimum", -1)])
def test_extremum_objective_takes_sign_from_goal_and_copies_responses(goal, expected_sign):
    method_options = get_method_options("kiefer_wolfowitz", goal=goal)
    objective = get_objective(create_design(method=method_options))
    assert objective == ExtremumObjective(expected_sign)
    assert (objective.name, objective.has_target) == ("extremum", False)
    responses = np.array([0.0, 1.0])
    residuals = objective.compute_residuals(responses)
    assert residuals.tolist() == [0, 1]
    assert not np.shares_memory(residuals, responses)
