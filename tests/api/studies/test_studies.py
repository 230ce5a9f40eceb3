import csv
from uuid import uuid4

import pytest

from tests.engine.simulation.examples import (
    BINARY,
    CLASSIC,
    LINE,
    PROBIT,
    make_spec,
    simulate_study,
)
from tests.services.jobs import run_jobs_until_idle
from tests.support.client import ApiClient, assert_problem
from trials.models import AuditEntry, Role, Study
from trials.services.studies import chunks


def test_queued_study_returns_engine_results_per_pair(api, create_study):
    size = {"designs": [CLASSIC, CLASSIC | {"start": 9}], "scenarios": [LINE, LINE | {"slope": 1}]}
    study = create_study(**size)
    assert api.get(study).json().items() >= {"status": "queued", "progress": 0}.items()
    assert assert_problem(api.get(f"{study}/results"), 409)["study_status"] == "queued"

    chunks.run_next_chunk()
    running = api.get(study).json()
    assert (running["status"], running["progress"]) == ("running", 0.25)
    assert running["seconds_left"] >= 0

    run_jobs_until_idle()
    assert api.get(study).json().items() >= {"status": "succeeded", "progress": 1}.items()
    results = api.list_results(f"{study}/results")
    assert [(row["design"], row["scenario"]) for row in results] == [(0, 0), (0, 1), (1, 0), (1, 1)]
    assert results == [result.model_dump() for result in simulate_study(make_spec(**size))]


def test_resubmitted_study_reproduces_results(api, create_study):
    first = create_study(seed=None, designs=[BINARY], scenarios=[PROBIT | {"spread": [1, 2]}])
    record = api.get(first).json()
    fields = ("seed", "steps", "replicates", "designs", "scenarios")
    second = api.post("/studies", {field: record[field] for field in fields}).json()
    run_jobs_until_idle()
    assert api.list_results(f"{first}/results") == api.list_results(
        f"/studies/{second['id']}/results"
    )


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"steps": 0}, "steps"),
        ({"steps": True}, "steps"),
        ({"replicates": 10**12}, "replicates"),
        ({"steps": 10**5, "replicates": 10**8}, "replicates"),
        ({"seed": -1}, "seed"),
        ({"seed": 2**63}, "seed"),
        ({"name": "a\0b"}, "name"),
        ({"designs": []}, "designs"),
        ({"designs": [CLASSIC | {"start": 500}]}, "designs.0.start"),
        ({"scenarios": [LINE | {"slope": [2, 1]}]}, "scenarios.0.slope"),
        ({"scenarios": [LINE | {"slope": [1, "2"]}]}, "scenarios.0.slope.1"),
        ({"scenarios": [{"curve": "probit", "spread": 1}]}, "scenarios.0.midpoint"),
        ({"scenarios": [{"curve": "wiggle"}]}, "scenarios.0"),
        ({"scenarios": [PROBIT]}, "scenarios"),
        ({"replicas": 5}, "replicas"),
    ],
)
def test_invalid_study_returns_field_error_and_is_not_stored(api, change, field):
    assert_problem(api.post("/studies", make_spec() | change), 400, field)
    assert not Study.objects.exists()


def test_study_cancellation_is_final_idempotent_and_audited(api, create_study):
    study = create_study(scenarios=[LINE, LINE])
    chunks.run_next_chunk()
    for _ in range(2):
        assert api.post(f"{study}/cancel", {"reason": "Typo"}).json()["status"] == "cancelled"
    assert not chunks.run_next_chunk()
    assert_problem(api.get(f"{study}/results"), 409)
    entries = AuditEntry.objects.filter(action__startswith="study").order_by("id")
    expected = [("study.create", ""), ("study.cancel", "Typo")]
    assert list(entries.values_list("action", "reason")) == expected


def test_succeeded_study_rejects_cancellation(api, create_study):
    study = create_study()
    run_jobs_until_idle()
    assert_problem(api.post(f"{study}/cancel"), 409)
    assert api.list_results(f"{study}/results")


def test_results_csv_matches_json(api, create_study):
    study = create_study(scenarios=[LINE, LINE | {"slope": 0}])
    run_jobs_until_idle()

    def read_csv_rows(**query):
        text = api.get(f"{study}/results.csv", **query).content.decode("utf-8-sig")
        return list(csv.DictReader(text.splitlines()))

    (first, flat), (result, _) = read_csv_rows(), api.list_results(f"{study}/results")
    assert (float(first["rmse"]), float(first["bias"])) == (result["rmse"], result["bias"])
    assert (flat["rmse"], flat["warnings"].split()[0]) == ("", "no_root")
    assert [row["step"] for row in read_csv_rows(by_step="true")] == [
        "1",
        "2",
        "5",
        "10",
        "15",
        "20",
    ] * 2


def test_sample_size_requires_exactly_one_criterion(api, create_study):
    study = create_study(steps=100, replicates=20_000)
    run_jobs_until_idle()
    [size] = api.list_results(f"{study}/sample-size", rmse=0.138)
    assert size["observations"] in (40, 41)
    for query in ({}, {"rmse": 1, "width": 1}, {"rmse": "nan"}, {"width": 0}):
        assert_problem(api.get(f"{study}/sample-size", **query), 400)


def test_ready_made_studies_start_with_one_request(api):
    templates = api.list_results("/studies/ready-made")
    started = [api.post(f"/studies/ready-made/{entry['key']}") for entry in templates]
    assert [response.status_code for response in started] == [202] * 4
    assert [row["name"] for row in api.list_results("/studies")] == [e["name"] for e in templates][
        ::-1
    ]
    assert_problem(api.post("/studies/ready-made/other"), 404)


def test_study_list_filters_by_status(api, create_study):
    kept, cancelled = create_study(), create_study()
    api.post(f"{cancelled}/cancel")
    assert [f"/studies/{row['id']}" for row in api.list_results("/studies", status="queued")] == [
        kept
    ]
    assert_problem(api.get(f"/studies/{uuid4()}"), 404)


def test_study_writes_require_investigator_and_unscoped_key(api, create_study):
    study = create_study()
    run_jobs_until_idle()
    schedule_body = {"name": "Nightly", "cron": "0 3 * * *", "study": study.split("/")[-1]}
    schedule = f"/schedules/{api.post('/schedules', schedule_body).json()['id']}"
    reads = ["/studies", study, f"{study}/results", f"{study}/results.csv", "/schedules", schedule]
    writes = {
        "/studies": make_spec(),
        "/schedules": schedule_body,
        "/studies/ready-made/five-starts": {},
    }
    writes |= dict.fromkeys([f"{study}/cancel", f"{schedule}/pause", "/forecasts"])
    scoped = ApiClient.with_role(Role.INVESTIGATOR, trials=[api.create_trial().split("/")[-1]])
    others = [ApiClient.with_role(Role.VIEWER), ApiClient.with_role(Role.OPERATOR)]
    for client, may_read in [(scoped, False), *((other, True) for other in others)]:
        assert {client.get(path).status_code for path in reads} == {200 if may_read else 403}
        assert {client.post(*write).status_code for write in writes.items()} == {403}
        assert client.client.delete(f"/api/v1{schedule}").status_code == 403
