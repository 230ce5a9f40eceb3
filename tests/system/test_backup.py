import gzip
import os
import shutil
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.support.groups import create_group, run_subjects
from tests.support.service import Service
from tests.system.instruments import InstrumentPool, get_stored_observations


def create_trial_with_history(service):
    """Return the path of a trial with every kind of row, and text that needs escaping."""
    api = service.create_client()
    trial = api.create_trial(min_level=0.01, max_level=1e21, scale="log")
    for step, response in enumerate([1, 0, 0, 1], start=1):
        api.post_json(f"{trial}/observations", step=step, response=response, note='µ "x"\n\\N')
    api.post_json(f"{trial}/observations", step=5, void=True, reason="misfire")
    api.post_json(f"{trial}/observations/2/corrections", response=1, reason="misread")
    api.post_json(f"{trial}/amendments", max_observations=50, reason="budget")
    api.assign_steps(trial, 3)
    api.submit_batch(trial, {7: 1})
    return trial


def get_trial_resources(service, trial):
    api = service.create_client()
    suffixes = ["", "/observations", "/assignments", "/amendments", "/audit", "/preview?response=1"]
    return [api.get_json(trial + suffix) for suffix in suffixes]


def continue_blinded_group(api, group):
    """Enroll more subjects, and return the allocation before and after the final unblinding."""
    run_subjects(api, group, [0] * 6)
    blinded_arms = [row.get("arm") for row in api.list_results(f"{group}/enrollments")]
    assert api.get(f"/trials/{api.get_json(group)['arms'][0]['trial']}").status_code == 404
    api.post_json(f"{group}/unblind", reason="Done")
    return blinded_arms, [row["arm"] for row in api.list_results(f"{group}/enrollments")]


def restore_and_start(service, backup_path, key):
    service.run_command("restore", backup_path)
    service.run_command("verify")
    service.key = key
    service.start_web()


def test_backup_under_load_restores_consistent_snapshot(service, tmp_path):
    service.prepare().start_web()
    trial = create_trial_with_history(service)
    backup_path = tmp_path / "backup.gz"
    with InstrumentPool(service, delay_seconds=0) as pool:
        pool.wait_for_progress()
        min_counts = [len(instrument.acknowledged) for instrument in pool.instruments]
        service.run_command("backup", backup_path)

    with Service() as restored:
        restore_and_start(restored, backup_path, service.key)
        api = restored.create_client()

        assert get_trial_resources(restored, trial) == get_trial_resources(service, trial)
        for instrument, min_count in zip(pool.instruments, min_counts, strict=True):
            stored = get_stored_observations(api, instrument.trial.path)
            assert stored == instrument.acknowledged[: len(stored)]
            assert min_count <= len(stored) == api.get_json(instrument.trial.path)["observations"]
    assert not pool.retry_counts
    assert stat.S_IMODE(backup_path.stat().st_mode) == 0o600


def test_sqlite_backup_restores_into_postgres(sqlite_service, postgres_service, tmp_path):
    source, target = sqlite_service, postgres_service
    source.prepare().start_web()
    trial = create_trial_with_history(source)
    group = create_group(source.create_client(), blinded=True)
    run_subjects(source.create_client(), group, [1, 0, 1])
    source.create_client().post_json(f"{group}/unblind", subject="S2", reason="Rash")
    source.run_command("backup", tmp_path / "backup.gz")

    restore_and_start(target, tmp_path / "backup.gz", source.key)

    assert get_trial_resources(target, trial) == get_trial_resources(source, trial)
    source_group, target_group = (
        continue_blinded_group(service.create_client(), group) for service in (source, target)
    )
    assert target_group == source_group
    source_result, target_result = (
        service.create_client().post_json(f"{trial}/observations", step=6, response=0)
        for service in (source, target)
    )
    assert source_result["next_level"] == target_result["next_level"]
    assert "Password" not in target.run_command("prepare").stdout


@pytest.fixture(scope="module")
def backup_path(running_service):
    return running_service.directory / running_service.run_command("backup").stdout.strip()


def test_backup_and_restore_never_overwrite(running_service, backup_path):
    content = backup_path.read_bytes()

    backup_result = running_service.run_command("backup", backup_path, check=False)
    restore_result = running_service.run_command("restore", backup_path, check=False)

    assert "already exists" in backup_result.stderr
    assert "requires an empty database" in restore_result.stderr
    assert backup_path.read_bytes() == content


def test_restore_rejects_invalid_file_and_leaves_database_empty(backup_path, service, tmp_path):
    content = backup_path.read_bytes()
    future_content = gzip.decompress(content).replace(b'"migration":"0', b'"migration":"9')
    for invalid_content, expected_message in [
        (content[:-4], "corrupt"),
        (b"step,level,response\n", "not a backup"),
        (gzip.compress(future_content), "later release"),
    ]:
        (tmp_path / "invalid.gz").write_bytes(invalid_content)
        result = service.run_command("restore", tmp_path / "invalid.gz", check=False)
        assert (result.returncode, result.stderr.count("\n")) == (1, 1)
        assert expected_message in result.stderr

    service.run_command("restore", backup_path)


def test_backup_rejects_unmigrated_database(sqlite_service, tmp_path):
    result = sqlite_service.run_command("backup", tmp_path / "backup.gz", check=False)

    assert "RMSERVER_DATA_DIR" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.fixture(scope="module")
def crashed_service():
    """A killed service, whose last trial is stored only in SQLite's write-ahead log."""
    with Service() as service:
        web = service.prepare().start_web()
        service.create_client().create_trial(name="The last trial")
        web.kill()
        yield service


@pytest.mark.parametrize("state", ["closed", "crashed", "crashed, without -shm"])
def test_backup_and_verify_read_read_only_directory(
    crashed_service, sqlite_service, tmp_path, state
):
    directory = sqlite_service.data_directory
    directory.mkdir()
    for path in crashed_service.data_directory.glob("*.sqlite3*"):
        if not path.name.endswith("-shm") or state == "crashed":
            shutil.copy(path, directory)
    if state == "closed":
        with closing(sqlite3.connect(directory / "rmserver.sqlite3")) as database:
            database.execute("PRAGMA wal_checkpoint")
    for path in [*directory.iterdir(), directory]:
        path.chmod(0o500)
    if os.geteuid() == 0:  # Root otherwise ignores the modes.
        sqlite_service.program[:0] = ["setpriv", "--bounding-set=-dac_override"]

    sqlite_service.run_command("backup", tmp_path / "backup.gz")
    verification = sqlite_service.run_command("verify")

    directory.chmod(0o700)
    assert b"The last trial" in gzip.decompress((tmp_path / "backup.gz").read_bytes())
    assert "Trials checked: 1." in verification.stdout
