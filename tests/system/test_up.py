import json
import re
import signal
import socket
import stat
import subprocess

import psutil
import pytest
import requests

from tests.support.processes import find_free_port, have_exited, wait_until
from tests.support.servers import require_program
from tests.support.service import Service
from tests.system.login import log_in


def get_error_line(service, *arguments):
    """Run a command, assert that it fails with exactly one line of output, and return the line."""
    result = service.run_command(*arguments, check=False)
    assert result.returncode == 1
    [line] = (result.stdout + result.stderr).splitlines()
    return line


def test_first_start_prints_valid_password_and_curl_command(running_service):
    require_program("curl")
    command = re.search(r"curl .*", running_service.output)[0]

    output = subprocess.check_output(command, shell=True, stderr=subprocess.DEVNULL)

    assert json.loads(output) == running_service.create_client().get_json("/trials")
    assert log_in(running_service, "admin", running_service.password).status_code == 302


def test_up_accepts_only_loopback_by_default(each_running_service):
    [launcher] = each_running_service.processes
    listen_ips = {
        connection.laddr.ip
        for process in launcher.get_process_tree()
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    }

    assert listen_ips == {"127.0.0.1"}
    api = each_running_service.create_client(headers={"Host": "lab.example"})
    assert api.get("/trials").status_code == 400


def test_readiness_reports_all_components_and_requires_key(each_running_service):
    each_running_service.wait_until_ready()

    report = each_running_service.create_client().get_json("/readiness")

    assert report == {"database": True, "broker": True, "workers": True, "beat": True}
    assert requests.get(f"{each_running_service.url}/api/v1/readiness").status_code == 401


def test_data_directory_is_accessible_only_to_owner(running_service):
    directory = running_service.data_directory
    for path in [directory, directory / "secret_key", *directory.glob("*.sqlite3*")]:
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_up_rejects_locked_data_directory(running_service):
    assert "already running" in get_error_line(running_service, "up", "--port", find_free_port())


def test_up_rejects_port_of_another_instance(running_service, sqlite_service):
    port = running_service.port

    assert f"port {port}" in get_error_line(sqlite_service, "up", "--port", port)


def test_up_reports_unreachable_database_without_password():
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        url = f"postgres://lab:hunter2@127.0.0.1:{non_listening_socket.getsockname()[1]}/lab"
        with Service(DATABASE_URL=url) as service:
            line = get_error_line(service, "up", "--port", service.port)

    assert "cannot use the database" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(
    ("variable", "value"),
    [("DATABASE_URL", "postgres://127.0.0.1:port/lab"), ("RMSERVER_WORKER_PROCESSES", "0")],
)
def test_up_names_invalid_variable(variable, value):
    with Service(**{variable: value}) as service:
        assert variable in get_error_line(service, "up", "--port", service.port)


def test_command_on_unmigrated_database_suggests_up(service):
    assert "rmserver up" in get_error_line(service, "create_key", "Bench", "--role", "operator")


def test_up_restarts_killed_processes_and_stops_all_on_sigint(service):
    launcher = service.start_all()
    service.wait_until_ready()

    def get_supervised_processes():
        children = launcher.get_process_tree()[0].children()
        return [child for child in children if child.name() != "sh"]

    killed, old_descendants = get_supervised_processes(), launcher.get_process_tree()[1:]
    for process in killed:
        process.kill()
    wait_until(lambda: have_exited(old_descendants))
    wait_until(lambda: len(get_supervised_processes()) == len(killed) >= 2)
    service.wait_until_ready()
    process_tree = launcher.get_process_tree()

    for name in ("web 1", "worker"):
        assert f"The {name} process exited" in launcher.output
    assert launcher.stop(signal.SIGINT) == 0
    wait_until(lambda: have_exited(process_tree), timeout=2)
    assert "Traceback" not in launcher.output


def test_up_starts_again_after_sigkill(service):
    first_launcher = service.start_all()
    service.wait_until_ready()
    process_tree = first_launcher.get_process_tree()
    secret_key = (service.data_directory / "secret_key").read_text()

    first_launcher.stop(signal.SIGKILL)
    second_launcher = service.start_all()

    assert have_exited(process_tree)
    assert service.create_client().get("/trials").ok
    assert (service.data_directory / "secret_key").read_text() == secret_key
    assert "Password" not in second_launcher.output
    assert second_launcher.stop(signal.SIGTERM) == 0
