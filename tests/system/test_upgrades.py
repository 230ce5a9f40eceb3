"""Opens the data that each release stored in tests/upgrades. Those fixtures must never change."""

import gzip
import json
from pathlib import Path

import pytest

from tests.support.client import assert_problem
from tests.system.login import log_in

FIXTURE_DIRECTORY = Path(__file__).parents[1] / "upgrades"
RELEASES = sorted(path.parent for path in FIXTURE_DIRECTORY.glob("*/expected.json.gz"))
# Designs of the escalation shape, on 100, 125, 150, 175, 200, 250 and 300 mg.
ESCALATION_FIXTURE = FIXTURE_DIRECTORY / "0.1.0" / "escalation"
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def drop_added_fields(actual, expected):
    """Return `actual` without the keys that are absent from `expected`, at any depth."""
    if isinstance(expected, dict) and isinstance(actual, dict):
        shared_keys = expected.keys() & actual
        return {key: drop_added_fields(actual[key], expected[key]) for key in shared_keys}
    if isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        return list(map(drop_added_fields, actual, expected, strict=True))
    return actual


def install_database(service, release):
    service.data_directory.mkdir()
    content = gzip.decompress((release / "rmserver.sqlite3.gz").read_bytes())
    (service.data_directory / "rmserver.sqlite3").write_bytes(content)


def start_and_assert_data_is_intact(service, release):
    """Return an API client of the upgraded service."""
    expected = json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))
    service.prepare().start_web()
    api = service.create_client(expected["key"])

    for path, expected_body in expected["answers"].items():
        assert drop_added_fields(api.get_json(path), expected_body) == expected_body, path
    assert log_in(service, "admin", expected["password"]).status_code == 302
    service.run_command("verify")
    return api


def assert_data_is_intact_and_writable(service, release):
    api = start_and_assert_data_is_intact(service, release)
    active_trials = api.list_results("/trials", status="active")
    assert active_trials
    for trial in active_trials:
        path, step = f"/trials/{trial['id']}/observations", trial["next_step"]
        assert api.post_json(path, step=step, response=1)["level"] == trial["next_level"]
        api.post_json(f"{path}/1/corrections", void=True, reason="After the upgrade")
    service.run_command("verify")


@each_release
def test_released_database_migrates_without_loss(sqlite_service, release):
    install_database(sqlite_service, release)

    assert_data_is_intact_and_writable(sqlite_service, release)


@each_release
def test_released_backup_restores_without_loss(service, release):
    service.run_command("restore", release / "backup.jsonl.gz")

    assert_data_is_intact_and_writable(service, release)


def assert_only_unfinished_escalations_get_mtd(service):
    api = start_and_assert_data_is_intact(service, ESCALATION_FIXTURE)
    trials = {trial["name"]: trial for trial in api.list_results("/trials")}
    paths = {name: f"/trials/{trial['id']}" for name, trial in trials.items()}
    root_names = {"Starts higher", "Finished by rule", "Finished manually"}

    for name, trial in trials.items():
        actions = [entry["action"] for entry in api.list_results(f"{paths[name]}/audit")]
        expected = ("root", 0) if name in root_names else ("mtd", 1)
        assert (trial["design"]["objective"], actions.count("trial.upgrade")) == expected, name
    assert trials["Too toxic"]["stop_reason"] == "all_levels_too_toxic"
    for name in ("Skips a dose", "Paused"):  # 0.1.0 advised 200
        assert trials[name]["next_level"] == 125
    resumed = api.post_json(f"{paths['Paused and too toxic']}/resume", reason="Reviewed")
    assert resumed["stop_reason"] == "all_levels_too_toxic"

    # The patient may have been given the level that 0.1.0 advised.
    observations = f"{paths['Skips a dose']}/observations"
    assert_problem(api.post(observations, {"step": 4, "response": 0}), 409)
    assert api.post_json(observations, step=4, response=0, level=125)["next_level"] == 125

    finished = paths["Finished by rule"]
    correction = api.post_json(f"{finished}/observations/1/corrections", response=1, reason="Typo")
    assert correction["by_level"] is None
    assert api.get_json(finished)["design"]["objective"] == "root"
    assert api.post_json(f"{finished}/clone", name="Copy")["design"]["objective"] == "mtd"
    [study] = api.list_results("/studies")
    assert api.get_json(f"/studies/{study['id']}")["designs"][0]["objective"] == "root"
    service.run_command("verify")


def test_released_database_upgrades_escalations(sqlite_service):
    install_database(sqlite_service, ESCALATION_FIXTURE)

    assert_only_unfinished_escalations_get_mtd(sqlite_service)


def test_released_backup_upgrades_escalations(service):
    service.run_command("restore", ESCALATION_FIXTURE / "backup.jsonl.gz")

    assert_only_unfinished_escalations_get_mtd(service)
