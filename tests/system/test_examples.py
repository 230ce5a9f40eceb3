"""Runs the manual's shell examples and the example instruments against a running service."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import read_code_blocks
from tests.support.processes import wait_until
from tests.support.servers import require_program
from tests.system.instruments import get_stored_observations

PROJECT_ROOT = Path(__file__).parents[2]
# -I and -S limit an example to the standard library.
PYTHON_COMMAND = [sys.executable, "-I", "-S", "-u"]
INSTRUMENT_COMMAND = [*PYTHON_COMMAND, PROJECT_ROOT / "examples/instrument.py"]


def run_shell_examples(page, service):
    """Run the API calls in the Markdown file `page` as one script, and return the JSON bodies."""
    require_program("curl")
    blocks = re.findall(r"```sh\n(.*?)```", (PROJECT_ROOT / page).read_text(), re.DOTALL)
    script = "".join(block for block in blocks if "TRIALS" in block)
    output = subprocess.check_output(
        ["sh", "-eu", "-c", script.replace("http://127.0.0.1:8000", service.url)],
        env={"PATH": os.environ["PATH"], "KEY": service.key},
        text=True,
    )
    bodies = []
    while output := output.lstrip():
        body, end_index = json.JSONDecoder().raw_decode(output)
        assert "detail" not in body, body
        bodies.append(body)
        output = output[end_index:]
    return bodies


def test_readme_example_records_one_step(running_service):
    observation, trial = run_shell_examples("README.md", running_service)

    assert (observation["level"], trial["observations"]) == (5, 1)
    assert trial["next_level"] == observation["next_level"] < 5


def test_first_trial_example_finishes_and_analyses_trial(running_service):
    bodies = run_shell_examples("docs/first-trial.md", running_service)

    assert any(body.get("status") == "finished" for body in bodies)
    assert any("fits" in body for body in bodies)


@pytest.mark.parametrize(("name", "expected_count"), [("instrument", 40), ("plate_reader", 288)])
def test_example_completes_trial_on_standard_library(running_service, name, expected_count):
    example = PROJECT_ROOT / f"examples/{name}.py"

    output = subprocess.check_output(
        [*PYTHON_COMMAND, example, "--url", running_service.url],
        env={"RMSERVER_KEY": running_service.key},
        text=True,
    )

    trial = running_service.create_client().get_json(f"/trials/{output.split()[1]}")
    assert (trial["status"], trial["observations"]) == ("finished", expected_count)


def test_client_manual_examples_print_documented_output(running_service, monkeypatch, capsys):
    source = "".join(read_code_blocks(PROJECT_ROOT / "docs/client.md", "py"))
    monkeypatch.setenv("RMSERVER_KEY", running_service.key)

    exec(source.replace("http://127.0.0.1:8000", running_service.url), {})

    expected_lines = re.findall(r"^ *print\(.*\)  # (.*)$", source, re.MULTILINE)
    assert capsys.readouterr().out.splitlines() == expected_lines != []


def test_example_instrument_retries_after_server_hangs_and_restarts(sqlite_service):
    service = sqlite_service
    web = service.prepare().start_web()
    trial = service.create_client().create_trial(max_observations=400)
    arguments = ["--url", service.url, "--trial", trial.removeprefix("/trials/")]
    instrument = service.start_process([*INSTRUMENT_COMMAND, *arguments], RMSERVER_KEY=service.key)

    wait_until(lambda: "Step 1:" in instrument.output)
    web.suspend()
    wait_until(lambda: "timed out" in instrument.output, describe=lambda: instrument.output)
    web.restart()
    wait_until(lambda: not instrument.get_process_tree())

    printed = re.findall(r"Step (\d+): .* response (\d)", instrument.output)
    stored = get_stored_observations(service.create_client(), trial)
    assert [(step, response) for step, _, response in stored] == [
        (int(step), int(response)) for step, response in printed
    ]
    assert len(stored) == 400
