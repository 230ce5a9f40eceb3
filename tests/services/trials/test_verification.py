from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.client import BINARY, CONTINUOUS
from tests.support.database import disable_triggers
from trials.engine import STATE_FORMAT_VERSION, Design, Experiment
from trials.models import Correction, Observation, Trial
from trials.services.trials.history import get_effective_history, replay_history
from trials.services.trials.verification import find_discrepancies

DESIGNS = [
    BINARY,
    BINARY | {"cohort_size": 3, "resolution": 0.5, "max_observations": 6},
    BINARY | {"target": 0.2, "method": {"name": "up_and_down", "step": 1}},
    CONTINUOUS | {"target": 0.5},
    CONTINUOUS | {"target": 0.5, "resolution": 1, "method": {"name": "kesten", "gain": 4}},
]
VALUES = st.sampled_from(
    [{"response": 0}, {"response": 1}, {"response": 1, "level": 2.5}, {"void": True}]
)


@pytest.fixture
def trial(api):
    trial = api.create_trial()
    api.submit_responses(trial, 1, 0, 1, 0)
    api.post(f"{trial}/observations/2/corrections", {"response": 1, "reason": "Typo"})
    api.submit_responses(trial, 0, 1)
    return trial


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    design=st.sampled_from(DESIGNS),
    operations=st.lists(st.tuples(st.integers(-12, 4), VALUES), min_size=5, max_size=20),
)
def test_random_steps_and_corrections_pass_verification(api, design, operations):
    trial, steps = api.create_trial(design), 0
    for number, (corrected_step, values) in enumerate(operations):
        body = values | {"reason": f"Operation {number}"}
        if 1 <= corrected_step <= steps:
            response = api.post(f"{trial}/observations/{corrected_step}/corrections", body)
        else:
            response = api.post(f"{trial}/observations", body | {"step": steps + 1})
            steps += response.status_code == 201
        assert response.status_code in (201, 409)

    assert find_discrepancies(Trial.objects.get(id=trial.removeprefix("/trials/"))) == []


@pytest.mark.parametrize(
    ("tamper", "expected_message"),
    [
        (lambda: Observation.objects.filter(step=1).update(response=0), "step 2 was advised"),
        (lambda: Observation.objects.filter(step=6).update(response=0), "its next level is"),
        (lambda: Observation.objects.filter(step=3).delete(), "observations 1 to 6, but has 5"),
        (lambda: Observation.objects.filter(step=6).delete(), "observations 1 to 6, but has 5"),
        (lambda: Correction.objects.all().delete(), "corrections 1 to 1, but has 0"),
        (lambda: Trial.objects.update(next_level=9), "its next level is 9"),
        (lambda: Trial.objects.update(estimate=9), "its estimate is 9"),
        (lambda: Trial.objects.update(state=Experiment(Design(**BINARY)).dump()), "stored state"),
    ],
)
def test_verify_reports_modified_rows(trial, tamper, expected_message):
    output = StringIO()
    call_command("verify", stdout=output)
    with disable_triggers():
        tamper()

    with pytest.raises(CommandError, match="1 of 1 trials"):
        call_command("verify", stdout=output)

    assert expected_message in output.getvalue()


def test_algorithm_change_keeps_advised_level_and_rebuilds_state(api, trial):
    expected = api.get(f"{trial}/preview", response=1, level=3.21).json()["next_level"]
    current_version = Design(**BINARY).algorithm_version
    previous_version = current_version - 1
    Trial.objects.update(
        next_level=3.21, engine_version=previous_version, state=b"", state_version=previous_version
    )
    assert find_discrepancies(Trial.objects.get()) == []

    api.post(f"{trial}/observations", {"step": 7, "void": True, "reason": "misfire"})
    first, _ = api.submit_responses(trial, 1, 0)

    assert (first["level"], first["next_level"]) == (3.21, expected)
    versions = [row["engine_version"] for row in api.list_results(f"{trial}/observations")[-3:]]
    assert versions == [previous_version, previous_version, current_version]
    assert find_discrepancies(Trial.objects.get()) == []


@pytest.fixture(params=["new state format", "corrupt state"])
def _invalidate_cached_state(request, trial, monkeypatch):
    if request.param == "corrupt state":
        Trial.objects.update(state=b"invalid")
    else:
        monkeypatch.setattr(
            "trials.engine.experiment.STATE_FORMAT_VERSION", STATE_FORMAT_VERSION + 1
        )


@pytest.mark.usefixtures("_invalidate_cached_state")
def test_unreadable_state_is_rebuilt_from_history(api, trial):
    stored = Trial.objects.get()
    expected = replay_history(stored, get_effective_history(stored))
    expected.tell(1)
    assert find_discrepancies(stored) == []

    [result] = api.submit_responses(trial, 1)

    assert result["next_level"] == expected.ask()[0]
    assert bytes(Trial.objects.get().state) == expected.dump()


@pytest.mark.usefixtures("_invalidate_cached_state")
def test_verify_checks_advice_and_estimate_when_state_is_unreadable():
    with disable_triggers():
        Observation.objects.filter(step=4).update(advised_level=9)
    Trial.objects.update(next_level=9, estimate=9)

    discrepancies = find_discrepancies(Trial.objects.get())

    assert [message.partition(",")[0] for message in discrepancies] == [
        "step 4 was advised 9.0",
        "its next level is 9.0",
        "its estimate is 9.0",
    ]


@pytest.mark.usefixtures("trial")
def test_verify_counts_steps_of_earlier_algorithm_version():
    output = StringIO()
    with disable_triggers():
        Observation.objects.filter(step__lte=4).update(engine_version=1)

    call_command("verify", stdout=output)

    assert "Steps advised by an earlier algorithm version: 4." in output.getvalue()
