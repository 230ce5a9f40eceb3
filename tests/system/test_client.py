"""`rmserver.client` against a running service."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from rmserver import client as client_module
from rmserver.client import (
    AwaitingResultsError,
    Client,
    InvalidInputError,
    NotFoundError,
    StepConflictError,
    StudyFailedError,
    TrialFinishedError,
    TrialPausedError,
    Void,
)
from tests.support.client import BINARY
from tests.system.studies import SMALL_STUDY

IMPORT_PROGRAM = """
import os, sys, threading
environment = dict(os.environ)
import {module}
assert (os.environ, threading.active_count()) == (environment, 1)
project_modules = {{name for name in sys.modules if name.startswith(("api", "rmserver", "trials"))}}
assert project_modules <= {{"rmserver", "rmserver.client"}}, project_modules
"""


@pytest.fixture
def client(running_service):
    with Client(running_service.url, running_service.key) as client:
        yield client


@pytest.mark.parametrize("module", ["client", "rmserver.client"])
def test_import_has_no_side_effect_or_dependency(module, tmp_path, pytestconfig):
    shutil.copy(client_module.__file__, tmp_path)
    # -S omits site-packages.
    command = [sys.executable, "-S", "-c", IMPORT_PROGRAM.format(module=module)]

    subprocess.run(command, cwd=tmp_path, env={"PYTHONPATH": pytestconfig.rootpath}, check=True)


def test_trial_records_batches_and_raises_typed_errors(client):
    trial = client.create_trial(name="A", design=BINARY | {"max_observations": 3})
    with pytest.raises(AwaitingResultsError) as waiting:
        trial.ask(count=4)
    plate = trial.ask(count=4, allow_fewer=True, subjects=list("abcd"))
    assert (waiting.value.available, [row.subject for row in plate]) == (3, list("abc"))
    assert trial.list_pending() == plate
    with pytest.raises(InvalidInputError) as invalid:
        trial.tell({1: 7})
    assert invalid.value.errors[0]["code"] == "response_not_binary"

    trial.tell({3: Void("Misfire"), 2: True, 1: 0}, levels={1: 4.25})
    with pytest.raises(StepConflictError):
        trial.submit_observation(2, 0)
    trial.pause("Calibration")
    with pytest.raises(TrialPausedError):
        trial.ask()
    trial.resume("Calibrated")
    assert trial.submit_observation(4, 1).stop_reason == "max_observations"
    with pytest.raises(TrialFinishedError):
        trial.ask()

    trial.correct_observation(4, response=0, reason="Misread")
    assert trial.amend(max_observations=9, reason="Funded").status == "active"
    assert trial.finish("Done").estimate == trial.get_estimate()
    rows = trial.list_observations()
    assert ([row["response"] for row in rows], rows[0]["level"]) == ([0, 1, None, 0], 4.25)


def test_export_imports_into_another_trial(client, tmp_path):
    source, target = (client.create_trial(name=name, design=BINARY) for name in "AB")
    source.tell({row.step: row.level > 5 for row in source.ask(count=8)})
    (tmp_path / "export.csv").write_bytes(source.export_csv())

    assert target.import_file(tmp_path / "export.csv", level_factor=1)["imported"] == 8
    assert target.get_analysis(target=0.6)["fits"] == source.get_analysis(target=0.6)["fits"]


def test_concurrent_callers_never_get_same_step(client, running_service):
    trial_id = client.create_trial(name="A", design=BINARY).id

    def ask_repeatedly(_):
        with Client(running_service.url, running_service.key) as own_client:
            return [own_client.get_trial(trial_id).ask()[0].step for _ in range(5)]

    with ThreadPoolExecutor(4) as executor:
        steps = [step for steps in executor.map(ask_repeatedly, range(4)) for step in steps]

    assert sorted(steps) == list(range(1, 21))


def test_blinded_group_conceals_arm_and_level(client):
    arms = [{"name": name, "design": BINARY} for name in "AB"]
    group = client.create_group(name="G", arms=arms, blinded=True)

    enrollment = group.enroll_subject("S1")

    assert (enrollment.arm, enrollment.level) == (None, None)
    assert group.list_enrollments(status="pending") == [enrollment]
    assert group.submit_outcome("S1", Void("Withdrew")).status == "void"
    with pytest.raises(NotFoundError):
        group.get_arms()["A"].get_advice()


def test_unfinished_study_times_out_and_cancelled_study_raises(client):
    study = client.create_study(**SMALL_STUDY | {"steps": 1000, "replicates": 100_000})

    with pytest.raises(TimeoutError):
        study.wait_for_results(timeout=0)
    study.cancel()

    with pytest.raises(StudyFailedError, match="cancelled"):
        study.wait_for_results()
