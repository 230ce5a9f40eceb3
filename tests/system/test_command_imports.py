"""Processes that compute nothing must not pay for the scientific libraries."""

import pytest

from tests.support.processes import wait_until

LARGE_PACKAGES = {"scipy", "openpyxl", "plotly"}


def get_imported_packages(output):
    lines = (line for line in output.splitlines() if line.startswith("import time:"))
    packages = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "django" in packages
    return packages


@pytest.mark.parametrize("command", ["readiness", "backup", "create_key Bench --role operator"])
def test_command_imports_no_large_package(running_service, tmp_path, command):
    running_service.wait_until_ready()
    environment = running_service.environment | {"PYTHONPROFILEIMPORTTIME": "1"}

    result = running_service.run_command(*command.split(), env=environment, cwd=tmp_path)

    assert not get_imported_packages(result.stderr) & LARGE_PACKAGES


def test_beat_imports_no_large_package(sqlite_service):
    sqlite_service.environment["PYTHONPROFILEIMPORTTIME"] = "1"

    beat = sqlite_service.start_beat()
    wait_until(lambda: list(sqlite_service.data_directory.glob("queue/*.msg")))

    assert not get_imported_packages(beat.output) & LARGE_PACKAGES
