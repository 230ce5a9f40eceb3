from tests.support.client import CONTINUOUS
from tests.support.processes import wait_until

SMALL_STUDY = {
    "name": "Small",
    "steps": 10,
    "replicates": 100,
    "designs": [CONTINUOUS],
    "scenarios": [{"curve": "linear", "slope": 2, "intercept": -6, "noise_sd": 1.5}],
}


def wait_for_study(api, study):
    path = f"/studies/{study['id']}"
    wait_until(lambda: api.get_json(path)["status"] == "succeeded", timeout=90)


def run_small_study(api):
    wait_for_study(api, api.post_json("/studies", **SMALL_STUDY))
