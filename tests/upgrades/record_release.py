"""Record the upgrade fixtures of this release, which tests/system/test_upgrades.py opens.

Run `python -m tests.upgrades.record_release` once for each release.
"""

import gzip
import json
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.support.processes import wait_until
from tests.support.service import Service

BINARY = {"response": "binary", "target": 0.8, "min_level": 1, "max_level": 10}
CONTINUOUS = BINARY | {"response": "continuous", "target": 0.5}
ESCALATION = {"response": "binary", "target": 0.6, "objective": "mtd", "levels": [1, 2, 4, 8]}
PROBIT = {"curve": "probit", "midpoint": 4, "spread": 1}
DESIGNS = [
    BINARY | {"scale": "log", "levels": [1, 2, 4, 6, 8, 10], "cohort_size": 2},
    BINARY | {"method": {"name": "up_and_down", "step": 0.5}},
    BINARY | {"method": {"name": "joseph", "spread": 1, "start_sd": 2}},
    CONTINUOUS | {"direction": "decreasing", "max_observations": 40},
    CONTINUOUS | {"resolution": 0.1, "method": {"name": "classic", "gain": 2, "average": True}},
    CONTINUOUS | {"stop_width": 0.01, "method": {"name": "kesten", "gain": 2}},
    CONTINUOUS | {"method": {"name": "adam", "gain": 1}},
    CONTINUOUS | {"method": {"name": "kiefer_wolfowitz", "gain": 1, "probe": 1}},
    ESCALATION,
    ESCALATION | {"method": {"name": "crm"}},
    BINARY | {"objective": "curve", "guess_rate": 0.25},
    BINARY | {"method": {"name": "langlie"}},
    CONTINUOUS | {"objective": "curve", "scale": "log"},
]


def create_trial(api, name, design=BINARY, **fields):
    trial = api.post_json("/trials", name=name, unit="µg", design=design, **fields)
    return f"/trials/{trial['id']}"


def populate_pending_steps(api):
    """Return the API paths of a paused trial with a plate, late results and an amendment."""
    trial = create_trial(api, "Plate", CONTINUOUS | {"max_observations": 20})
    api.post_json(f"{trial}/plates", step=1, wells="A1:A8")
    results = [{"step": step, "response": step / 8, "data": {"lot": "7"}} for step in (6, 2, 5)]
    api.post_json(f"{trial}/observations/batch", observations=results)
    api.post_json(f"{trial}/amendments", max_observations=30, reason="More wells")
    api.post_json(f"{trial}/pause", reason="Reader fault")
    return [f"{trial}/export.json", f"{trial}/plates"]


def populate_blinded_group(api):
    arms = [{"name": name, "design": BINARY} for name in ("Reference", "Test")]
    group = f"/groups/{api.post_json('/groups', name='Group', arms=arms, blinded=True)['id']}"
    for subject in ("S1", "S2", "S3"):
        api.post_json(f"{group}/enrollments", subject=subject)
    api.post_json(f"{group}/observations", subject="S1", response=1)
    api.post_json(f"{group}/unblind", subject="S2", reason="Adverse event")
    key = api.post_json("/keys", name="Pharmacy", role="operator")
    api.post_json(f"{group}/unblinded", key=key["id"])
    return [group, f"{group}/enrollments"]


def populate_webhooks(api, receiver_url):
    webhook = api.post_json("/webhooks", url=receiver_url, events=["trial.finished"])
    api.post_json(f"/webhooks/{webhook['id']}/test")
    return ["/webhooks"]


def populate_trials_and_studies(api):
    """Return the API paths that expose the stored data."""
    live_trials = [
        create_trial(api, f"Live {index}", design) for index, design in enumerate(DESIGNS)
    ]
    for trial in live_trials:
        for step, response in enumerate([0, 0, 1, 1, 0, 1, 0], start=1):
            api.post_json(f"{trial}/observations", step=step, response=response, subject=f"P{step}")
        api.post_json(f"{trial}/observations", step=8, void=True, reason="Misfire")
        api.post_json(f"{trial}/observations/3/corrections", response=0, reason="Wrong button")
    imported, simulated = (
        create_trial(api, "Imported"),
        create_trial(api, "Simulated", scenario=PROBIT),
    )
    api.post(
        f"{imported}/import", content_type="text/csv", body="level,response\n5,1\n3,0\n4,1\n"
    ).raise_for_status()
    api.post_json(f"{simulated}/simulate", steps=5)
    api.post_json(f"{simulated}/finish", reason="Enough")
    api.post_json(f"{simulated}/lock")

    spec = {"steps": 10, "replicates": 20, "designs": [BINARY], "scenarios": [PROBIT]}
    study = api.post_json("/studies", name="Study", **spec)["id"]
    schedule = api.post_json("/schedules", name="Yearly", cron="0 0 1 1 *", study=study)["id"]
    api.post_json(f"/schedules/{schedule}/pause")
    forecast = api.post_json(f"{live_trials[3]}/forecasts")["id"]
    for path in (f"/studies/{study}", f"/forecasts/{forecast}"):
        wait_until(lambda path=path: api.get_json(path)["status"] == "succeeded")
    exports = [f"{trial}/export.json" for trial in (*live_trials, imported, simulated)]
    return [*exports, f"/studies/{study}/results", f"/forecasts/{forecast}", "/schedules", "/audit"]


def main():
    output_directory = Path(__file__).with_name(version("rmserver"))
    output_directory.mkdir()
    with Service(RMSERVER_WEBHOOK_HOSTS="127.0.0.1") as service:
        launcher, api = service.start_all(), service.create_client()
        paths = [
            *populate_trials_and_studies(api),
            *populate_pending_steps(api),
            *populate_blinded_group(api),
            *populate_webhooks(api, f"{service.url}/healthz"),
        ]
        bodies = {path: api.get_json(path) for path in paths}
        launcher.stop()
        service.run_command("backup", output_directory / "backup.jsonl.gz")
        with closing(sqlite3.connect(service.data_directory / "rmserver.sqlite3")) as database:
            database.execute("VACUUM INTO ?", [str(service.directory / "copy")])
        database_content = (service.directory / "copy").read_bytes()
    (output_directory / "rmserver.sqlite3.gz").write_bytes(gzip.compress(database_content))
    expected = {"key": service.key, "password": service.password, "answers": bodies}
    (output_directory / "expected.json.gz").write_bytes(
        gzip.compress(json.dumps(expected).encode())
    )


if __name__ == "__main__":
    main()
