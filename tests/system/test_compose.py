"""Validates docker-compose.yml and runs its commands natively, without a Docker engine."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest
import yaml

from tests.support.processes import wait_until
from tests.support.servers import require_program

PROJECT_ROOT = Path(__file__).parents[2]


def run_compose_config(**variables):
    with NamedTemporaryFile() as empty_file:  # Overrides any .env in the checkout.
        return subprocess.run(
            [require_program("docker-compose"), "--env-file", empty_file.name, "config"],
            cwd=PROJECT_ROOT,
            env={"PATH": os.environ["PATH"], "HOME": str(Path.home()), **variables},
            capture_output=True,
            text=True,
        )


def load_containers(**variables):
    result = run_compose_config(POSTGRES_PASSWORD="password", **variables)
    assert result.returncode == 0, result.stderr
    return yaml.safe_load(result.stdout)["services"]


@pytest.fixture(scope="module")
def containers():
    return load_containers()


def test_compose_requires_postgres_password():
    result = run_compose_config()

    assert result.returncode != 0
    assert "make .env" in result.stderr


def test_compose_publishes_only_web_on_loopback(containers):
    assert [name for name in containers if "ports" in containers[name]] == ["web"]
    assert "127.0.0.1" in str(containers["web"]["ports"])


@pytest.mark.parametrize(
    ("variables", "expected_volume"),
    [({}, "postgres"), ({"POSTGRES_VOLUME": "postgres18"}, "postgres18")],
)
def test_compose_mounts_existing_volume_unless_another_is_selected(variables, expected_volume):
    """The image rejects an older cluster at this path. A new default volume would hide it."""
    [mount] = load_containers(**variables)["postgres"]["volumes"]

    # Compose 1 prints a mount as a string, and later versions as a mapping.
    fields = mount.split(":") if isinstance(mount, str) else [mount["source"], mount["target"]]
    assert fields[:2] == [expected_volume, "/var/lib/postgresql"]


def test_compose_commands_start_and_pass_their_health_checks(containers, postgres_service):
    service = postgres_service
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    service.environment = containers["web"]["environment"] | service.environment | {"PATH": path}

    def replace_port(command):
        return [argument.replace("8000", str(service.port)) for argument in command]

    def run_command(command):
        return subprocess.run(
            replace_port(command), env=service.environment, capture_output=True, text=True
        )

    def is_healthy(name):
        return run_command(containers[name]["healthcheck"]["test"][1:]).returncode == 0

    migration = run_command(containers["migrate"]["command"])
    assert migration.returncode == 0, migration.stderr
    for name in ("web", "worker", "beat"):
        assert not is_healthy(name)
        service.start_process(replace_port(containers[name]["command"]))
        wait_until(lambda name=name: is_healthy(name), describe=lambda: service.output)

    service.read_credentials(migration.stdout)
    service.create_client().create_trial()
