"""Which changes write to the outbox. No test here sends a request."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.api.trials.test_escalation import ESCALATION
from tests.api.webhooks.conftest import create_webhook, list_deliveries
from tests.engine.simulation.examples import make_spec
from tests.support.client import BINARY
from tests.support.groups import create_group, create_unblinded_client, get_arm_paths, run_subjects
from trials.models import Delivery, Role, Trial
from trials.services.accounts.access import Actor
from trials.services.studies import chunks
from trials.services.trials.recording import StepResult, record_results

SCENARIO = {"curve": "linear", "slope": 0.1, "intercept": 0}


def list_events(admin, webhook):
    return sorted(row["event"] for row in list_deliveries(admin, webhook))


def finish_by_steps(api):
    api.submit_responses(api.create_trial(max_observations=2), 0, 1)


def finish_by_batch(api):
    trial = api.create_trial(max_observations=2)
    api.assign_steps(trial, 2)
    api.submit_batch(trial, {2: 1, 1: 0})


def finish_by_request(api):
    trial = api.create_trial()
    api.post_json(f"{trial}/finish", reason="Done")
    api.post_json(f"{trial}/lock")


def finish_by_simulation(api):
    trial = api.create_trial(scenario=SCENARIO, max_observations=2)
    api.post_json(f"{trial}/simulate", steps=5)


def finish_by_import(api):
    trial = api.create_trial(max_observations=2)
    api.post(f"{trial}/import", "level,response\n5,0\n6,1\n", "text/csv")


def finish_by_amendment(api):
    trial = api.create_trial(max_observations=9)
    api.submit_responses(trial, 0, 1)
    api.post_json(f"{trial}/amendments", max_observations=2, reason="Budget")


def finish_by_correction(api):
    trial = api.create_trial(max_observations=2)
    api.post_json(f"{trial}/observations", step=1, void=True, reason="Misfire")
    api.submit_responses(trial, 0)
    api.post_json(f"{trial}/observations/1/corrections", response=1, reason="It fired")


@pytest.mark.parametrize(
    "finish_trial",
    [
        finish_by_steps,
        finish_by_batch,
        finish_by_request,
        finish_by_simulation,
        finish_by_import,
        finish_by_amendment,
        finish_by_correction,
    ],
)
def test_each_way_to_finish_queues_one_event(admin, finish_trial):
    webhook = create_webhook(admin, events=["trial.finished"])

    finish_trial(admin)

    [delivery] = list_deliveries(admin, webhook)
    data = delivery["payload"]["data"]
    trial = admin.get_json(f"/trials/{data['id']}")
    assert (delivery["payload"]["type"], data["status"]) == ("trial.finished", "finished")
    assert data == {name: trial[name] for name in data}


def test_safety_stop_queues_events_only_for_subscribers(admin):
    stops = create_webhook(admin, events=["trial.finished", "trial.stopped_for_safety"])
    studies = create_webhook(admin, events=["study.ended"])
    trial = admin.create_trial(ESCALATION)

    admin.submit_responses(trial, 1, 1, 1)
    admin.post_json(f"{trial}/observations", step=3, response=1)  # A retry.

    assert list_events(admin, stops) == ["trial.finished", "trial.stopped_for_safety"]
    assert list_events(admin, studies) == []


def test_persistent_warning_queues_one_event(admin):
    webhook = create_webhook(admin, events=["trial.warning"])

    results = admin.submit_responses(admin.create_trial(), *[0] * 25)

    payloads = [row["payload"]["data"] for row in list_deliveries(admin, webhook)]
    codes = [warning["code"] for data in payloads for warning in data["new_warnings"]]
    assert "root_above_range" in codes
    assert sorted(codes) == sorted({row["code"] for step in results for row in step["warnings"]})


def test_study_end_queues_event_with_status(admin):
    webhook = create_webhook(admin)
    cancelled, succeeded = (admin.post_json("/studies", **make_spec())["id"] for _ in range(2))

    admin.post_json(f"/studies/{cancelled}/cancel")
    while chunks.run_next_chunk():
        pass

    payloads = [row["payload"]["data"] for row in list_deliveries(admin, webhook)]
    assert {data["id"]: data["status"] for data in payloads} == {
        cancelled: "cancelled",
        succeeded: "succeeded",
    }


def test_step_without_event_queries_no_webhook_table(admin):
    create_webhook(admin)
    trial = admin.create_trial()

    with CaptureQueriesContext(connection) as queries:
        admin.submit_responses(trial, 0, 1)

    sql = " ".join(query["sql"] for query in queries)
    assert "trials_observation" in sql
    assert "trials_webhook" not in sql
    assert "trials_delivery" not in sql


def test_stale_step_stores_no_event(admin):
    create_webhook(admin)
    trial = admin.create_trial(max_observations=1)
    stale = Trial.objects.get()
    admin.post_json(f"{trial}/pause", reason="Calibration")

    assert record_results(Actor.for_console(), stale, [StepResult(1, 5, 1, 5, 2)]) is None
    assert not Delivery.objects.exists()


def test_rejected_batch_rolls_back_its_event(admin):
    create_webhook(admin)
    trial = admin.create_trial(max_observations=1)
    rows = [{"step": step, "level": 5, "response": 1} for step in (1, 2)]

    assert admin.post(f"{trial}/observations/batch", {"observations": rows}).status_code == 409
    assert not Delivery.objects.exists()


@pytest.mark.parametrize(("blinded", "expected_count"), [(True, 0), (False, 2)])
def test_arm_queues_events_only_if_group_is_not_blinded(admin, blinded, expected_count):
    create_webhook(admin, events=["trial.finished"])
    design = BINARY | {"max_observations": 2}
    group = create_group(admin, [design, design], blinded=blinded)
    reader = create_unblinded_client(group, Role.INVESTIGATOR) if blinded else admin
    arms = get_arm_paths(reader, group)

    reader.post_json(f"{arms['A']}/finish", reason="Supply")
    run_subjects(admin, group, [0, 1])

    assert {reader.get_json(arm)["status"] for arm in arms.values()} == {"finished"}
    assert Delivery.objects.count() == expected_count
