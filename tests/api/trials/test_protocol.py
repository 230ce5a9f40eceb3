"""Decision tables and dose pathways."""

import pytest

from tests.api.trials.test_escalation import ESCALATION, submit_cohorts
from tests.support.client import CONTINUOUS, ApiClient, assert_problem
from trials.models import Role


def test_decision_table_matches_boin_reference_for_viewer(db):
    design = ESCALATION | {"method": {"name": "boin"}}

    body = ApiClient.with_role(Role.VIEWER).post_json("/designs/decision-table", design=design)

    assert {name: [row[name] for row in body["results"]] for name in body["results"][0]} == {
        "count": list(range(3, 31, 3)),
        "escalate_max": [0, 1, 2, 2, 3, 4, 4, 5, 6, 7],
        "deescalate_min": [2, 3, 4, 5, 6, 7, 8, 9, 10, 11],
        "eliminate_min": [3, 4, 5, 7, 8, 9, 10, 11, 12, 14],
    }


def test_decision_table_rejects_model_based_method(api):
    assert_problem(
        api.post("/designs/decision-table", {"design": ESCALATION}), 400, "design.method"
    )


@pytest.mark.parametrize(
    "changes", [{}, {"method": {"name": "boin"}}, {"objective": "root", "cohort_size": 2}], ids=str
)
def test_pathways_match_trials_that_follow_them(api, changes):
    trial = api.create_trial(ESCALATION, **changes)
    submit_cohorts(api, trial, "0")

    pathways = api.get_json(f"{trial}/pathways", cohorts=2)["results"]

    assert {len(pathway["cohorts"]) for pathway in pathways} == {1, 2}
    for pathway in pathways[::3]:
        cohorts = "".join(
            ("1" * cohort["responses"]).ljust(cohort["observations"], "0")
            for cohort in pathway["cohorts"]
        )
        step = submit_cohorts(api, api.create_trial(ESCALATION, **changes), f"0{cohorts}")
        assert step["level"] == pathway["cohorts"][-1]["level"]
        for name in ("next_level", "stop_reason", "selected_level"):
            assert step[name] == pathway[name]


@pytest.mark.parametrize("cohort_count", [0, 6, 10**9])
def test_pathways_reject_cohort_count_outside_limits(api, cohort_count):
    response = api.get(f"{api.create_trial(ESCALATION)}/pathways", cohorts=cohort_count)

    assert_problem(response, 400, "cohorts")


def test_pathways_reject_large_cohort(api):
    trial = api.create_trial(ESCALATION, cohort_size=400, max_observations=None)

    assert_problem(api.get(f"{trial}/pathways", cohorts=1), 400, "cohorts")


def test_pathways_reject_continuous_response(api):
    response = api.get(f"{api.create_trial(CONTINUOUS)}/pathways")

    assert assert_problem(response, 409)["code"] == "pathways_unavailable"


def test_pathways_start_from_lifted_safety_stop(api):
    trial = api.create_trial(ESCALATION)
    submit_cohorts(api, trial, "111")
    assert_problem(api.get(f"{trial}/pathways"), 409)
    api.post_json(f"{trial}/resume", reason="Already dosed")

    first = api.get_json(f"{trial}/pathways")["results"][0]

    assert first["cohorts"] == [{"level": 10, "observations": 1, "responses": 0}]
    assert first["stop_reason"] == submit_cohorts(api, trial, "0")["stop_reason"]
