"""Installs the committed code into empty environments, by each documented method."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from uv import find_uv_bin

from tests.support.processes import have_exited, wait_until
from tests.support.service import Service
from tests.system.login import log_in
from tests.system.studies import run_small_study

pytestmark = pytest.mark.install

PROJECT_ROOT = Path(__file__).parents[2]


@pytest.fixture
def clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", PROJECT_ROOT, tmp_path / "clone"], check=True)
    return tmp_path / "clone"


def run_uv(*arguments):
    subprocess.run([find_uv_bin(), "--quiet", *arguments], check=True)


def build_wheel(clone):
    run_uv("build", "--wheel", "--python", sys.executable, clone)
    [wheel] = (clone / "dist").glob("*.whl")
    return wheel


def build_git_url(clone):
    return f"git+{clone.as_uri()}"


def assert_all_components_work(service):
    api = service.create_client()
    trial = api.create_trial(name="Installed")
    assert api.post_json(f"{trial}/observations", step=1, response=1)["next_step"] == 2
    run_small_study(api)

    cookies = log_in(service, "admin", service.password).cookies
    assert "Installed" in requests.get(service.url, cookies=cookies).text
    page = requests.get(service.url + trial, cookies=cookies).text
    assets = re.findall(r'"(/static/[^"]+)"', page)
    assert assets
    assert [asset for asset in assets if not requests.get(service.url + asset).ok] == []


@pytest.mark.parametrize("build_requirement", [build_wheel, build_git_url])
def test_installed_package_runs_without_checkout(build_requirement, clone, tmp_path):
    environment = tmp_path / "environment"
    run_uv("venv", "--python", sys.executable, environment)
    run_uv("pip", "install", "--python", environment, build_requirement(clone))
    clone.rename(tmp_path / "moved")

    with Service([environment / "bin/rmserver"]) as service:
        (service.directory / "api.py").write_text("raise SystemExit('imported a user file')")
        service.start_all()
        assert_all_components_work(service)


def test_make_run_starts_from_fresh_clone_with_pip(clone, sqlite_service):
    service = sqlite_service
    make = service.start_process(["make", "-C", clone, "run", f"PORT={service.port}", "UV="])
    wait_until(lambda: "curl" in make.output or not make.get_process_tree(), timeout=600)
    service.read_credentials(make.output)
    assert_all_components_work(service)

    process_tree = make.get_process_tree()
    for process in process_tree[:2]:  # A terminal sends SIGINT to both make and its child.
        process.send_signal(signal.SIGINT)
    wait_until(lambda: have_exited(process_tree), timeout=10)


def simulate_older_python(clone):
    [site_packages] = clone.glob(".venv/lib/*/site-packages")
    (site_packages / "version.pth").write_text("import sys; sys.version_info = (3, 11, 0)")
    return clone


def delete_interpreter(clone):
    interpreter = clone / ".venv/bin/python"
    interpreter.unlink()
    interpreter.symlink_to(clone / "uninstalled-python")
    return clone


def move_clone(clone):
    return clone.rename(clone.with_name("moved"))


def install_with_make(clone):
    """Build the prerequisite of `make run`, and return whether that recreated .venv."""
    command = ["make", "-C", clone, ".venv/has-service", f"UV={find_uv_bin()}"]
    return "Installing into .venv" in subprocess.check_output(command, text=True)


def test_make_recreates_only_unusable_venv(clone):
    assert install_with_make(clone)
    assert not install_with_make(clone)

    for break_venv in (simulate_older_python, delete_interpreter, move_clone):
        clone = break_venv(clone)

        assert install_with_make(clone), break_venv.__name__
        with Service([clone / ".venv/bin/rmserver"]) as service:
            service.run_command("--version")
    assert not install_with_make(clone)
