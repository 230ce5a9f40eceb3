"""Runs Schemathesis against the OpenAPI schema on Postgres, the stricter of the two databases."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.api.trials.test_escalation import ESCALATION
from tests.support.client import BINARY, CONTINUOUS
from tests.support.groups import create_group

MAX_EXAMPLES = os.environ.get("RMSERVER_FUZZ_EXAMPLES", "5")  # Per operation.
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance"
)
PROBIT = {"curve": "probit", "midpoint": 4, "spread": 1}
STUDY = {"name": "x", "steps": 5, "replicates": 5, "designs": [BINARY], "scenarios": [PROBIT]}


def create_trial_parameters(api, path):
    if "/plates" in path:
        trial = api.create_trial(CONTINUOUS)
        api.post_json(f"{trial}/plates", step=1, count=4)
    elif path.endswith(("simulate", "import", "pathways")):
        design = ESCALATION if path.endswith("pathways") else BINARY
        trial = api.create_trial(design, PROBIT if path.endswith("simulate") else None)
    else:
        trial = api.create_trial(
            CONTINUOUS if path.endswith(("observations", "preview")) else BINARY
        )
        content = "level,response\n1,0\n2,1\n3,0\n4,1\n5,1\n"
        api.post(f"{trial}/import", content, "text/csv").raise_for_status()
        if path.endswith(("batch", "results")):
            api.assign_steps(trial, 2)
    return {"trial_id": trial.removeprefix("/trials/"), "step": 2, "number": 1}


def create_forecast_parameters(api, path):
    trial = api.create_trial(BINARY, PROBIT, max_observations=20)
    api.post_json(f"{trial}/simulate", steps=10)
    return {"forecast_id": api.post_json(f"{trial}/forecasts")["id"]}


def create_group_parameters(api, path):
    group = create_group(api, blinded="/unblind" in path)
    parameters = {"group_id": group.removeprefix("/groups/")}
    if not path.endswith("import"):
        api.post_json(f"{group}/enrollments", subject="0")  # The fuzzer's most frequent string.
    if "{unblinding_id}" in path:
        api.post_json(f"{group}/unblinded", key=create_key_parameters(api, path)["key_id"])
        parameters["unblinding_id"] = api.get_json(group)["unblindings"][-1]["id"]
    return parameters


def create_key_parameters(api, path):
    return {"key_id": api.post_json("/keys", name="x", role="viewer")["id"]}


def create_study_parameters(api, path):
    return {"study_id": api.post_json("/studies", **STUDY)["id"]}


def create_schedule_parameters(api, path):
    study_id = create_study_parameters(api, path)["study_id"]
    body = {"name": "x", "cron": "0 0 * * *", "timezone": "UTC", "study": study_id}
    return {"schedule_id": api.post_json("/schedules", **body)["id"]}


def create_webhook_parameters(api, path):
    """No worker runs, so nothing is sent to the URL."""
    webhook_id = api.post_json("/webhooks", url=api.base_url, events=["trial.finished"])["id"]
    delivery_id = api.post_json(f"/webhooks/{webhook_id}/test")["id"]
    return {"webhook_id": webhook_id, "delivery_id": delivery_id}


# By a path's first parameter. They create its records, so that not every request returns 404.
PARAMETER_FACTORIES = {
    "forecast_id": create_forecast_parameters,
    "group_id": create_group_parameters,
    "key_id": create_key_parameters,
    "schedule_id": create_schedule_parameters,
    "study_id": create_study_parameters,
    "trial_id": create_trial_parameters,
    "webhook_id": create_webhook_parameters,
}


def test_generated_requests_get_responses_that_match_schema(postgres_service, tmp_path):
    service = postgres_service
    service.environment["RMSERVER_WEBHOOK_HOSTS"] = f"127.0.0.1:{service.port}"
    service.prepare().start_web()
    api = service.create_client()
    with (tmp_path / "schemathesis.toml").open("w") as config:
        for path in filter(lambda path: "_id}" in path, api.get_json("/schema")["paths"]):
            names = re.findall(r"{(\w+)}", path)
            parameters = PARAMETER_FACTORIES[names[0]](api, path)
            config.write(f'[[operations]]\ninclude-path = "{path}"\n[operations.parameters]\n')
            for name in names:
                config.write(f'"path.{name}" = {json.dumps(parameters[name])}\n')

    result = subprocess.run(
        [
            *(Path(sys.executable).with_name("schemathesis"), "run", f"{api.base_url}/schema"),
            *("--url", service.url, "--header", f"Authorization: Bearer {service.key}"),
            *("--checks", CHECKS, "--phases", "coverage,fuzzing", "--max-examples", MAX_EXAMPLES),
            *("--seed", "1", "--suppress-health-check", "all", "--no-color"),
            *("--exclude-path", "/api/v1/readiness"),  # It returns 503, since no worker runs.
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in service.output
