import pytest

from tests.support.client import CONTINUOUS, assert_problem
from trials.models import Trial
from trials.services.trials.verification import find_discrepancies

FIRST, SECOND = "1,-3\n2,-1\n4,2\n3,1\n", "2.5,0.2\n2.2,-0.4\n"


def upload(api, trial, rows, query="", header="level,response"):
    return api.post(f"{trial}/import?{query}", f"{header}\n{rows}", "text/csv")


@pytest.fixture
def trial(api):
    trial = api.create_trial(CONTINUOUS)
    upload(api, trial, FIRST)
    return trial


def test_append_gives_same_advice_as_one_import(api, trial):
    appended = upload(api, trial, SECOND, "first_step=5").json()
    whole = upload(api, api.create_trial(CONTINUOUS), FIRST + SECOND).json()

    assert (appended["imported"], appended["next_step"]) == (2, 7)
    assert (appended["next_level"], appended["estimate"]) == (
        whole["next_level"],
        whole["estimate"],
    )
    api.submit_responses(trial, 0.3)
    assert upload(api, trial, "9,9\n", "first_step=8").status_code == 201
    assert not [item for row in Trial.objects.all() for item in find_discrepancies(row)]


def test_append_rejects_file_sent_twice(api, trial):
    upload(api, trial, SECOND, "first_step=5")
    api.submit_responses(trial, 0.3)

    assert_problem(upload(api, trial, SECOND, "first_step=5"), 409)
    for rows in (FIRST, SECOND.replace("\n", "\r\n")):
        assert assert_problem(upload(api, trial, rows, "first_step=8"), 400)["choices"] == [
            "import"
        ]
    assert upload(api, trial, SECOND, "first_step=8&repeated_rows=import").json()["imported"] == 2


@pytest.mark.parametrize("old_rows", [FIRST, FIRST.replace("4,2", "4,7")])
def test_append_skips_old_rows_of_grown_file_on_request(api, trial, old_rows):
    problem = assert_problem(upload(api, trial, old_rows + SECOND, "first_step=5"), 400)
    assert problem["option"] == "repeated_rows"

    result = upload(api, trial, old_rows + SECOND, "first_step=5&repeated_rows=skip").json()
    assert (result["imported"], len(result["skipped_rows"])) == (2, 4)


def test_append_rejects_pending_steps_and_simulated_file(api, trial):
    simulated = upload(api, trial, "8,8,true", "first_step=5", "level,response,simulated")
    assert assert_problem(simulated, 400)["errors"][0]["code"] == "simulated_file"

    api.assign_steps(trial)
    assert (
        assert_problem(upload(api, trial, SECOND, "first_step=6"), 409)["code"] == "steps_pending"
    )
