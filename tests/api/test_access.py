"""Role × action × trial status, and keys limited to named trials."""

from functools import partial
from uuid import uuid4

import pytest
from django.db import transaction

from tests.support.client import BINARY, ApiClient, assert_problem
from trials.models import Role

REASON = {"reason": "Because"}
PROBIT = {"curve": "probit", "midpoint": 4, "spread": 1}
# The transitions that lead to each status.
STATUSES = {
    "active": [],
    "paused": ["pause"],
    "finished": ["finish"],
    "locked": ["finish", "lock"],
    "archived": ["archive"],
}
ALL_STATUSES = " ".join(STATUSES)
# Method and path, body, the minimum role, and the statuses in which it is allowed.
ACTIONS = [
    ("GET ", None, "viewer", ALL_STATUSES),
    ("GET /observations", None, "viewer", ALL_STATUSES),
    ("GET /analysis", None, "viewer", ALL_STATUSES),
    ("GET /audit", None, "viewer", ALL_STATUSES),
    ("GET /export.csv", None, "viewer", ALL_STATUSES),
    ("GET /export.json", None, "viewer", ALL_STATUSES),
    ("GET /preview?response=1", None, "viewer", "active paused archived"),
    ("POST /observations", {"step": 2, "response": 1}, "operator", "active"),
    ("POST /simulate", {"steps": 1}, "operator", "active"),
    ("POST /import", "level,response\n5,1\n", "investigator", "active"),
    (
        "POST /observations/1/corrections",
        {"response": 0, **REASON},
        "investigator",
        "active paused finished",
    ),
    ("PATCH ", {"name": "Renamed"}, "investigator", "active paused finished"),
    ("POST /clone", {"name": "Clone"}, "investigator", ALL_STATUSES),
    ("POST /pause", REASON, "investigator", "active"),
    ("POST /resume", REASON, "investigator", "paused"),
    ("POST /finish", REASON, "investigator", "active paused"),
    ("POST /lock", REASON, "investigator", "finished"),
    ("POST /archive", REASON, "investigator", "active paused finished locked"),
    ("POST /unarchive", REASON, "investigator", "archived"),
    ("POST /unlock", REASON, "admin", "locked"),
]


def send_and_roll_back(api, trial, action, body):
    """Send the request in a transaction that is rolled back."""
    method, path = action.split(" ")
    send = getattr(api.client, method.lower())
    if body is not None:
        media_type = "text/csv" if isinstance(body, str) else "application/json"
        send = partial(send, data=body, content_type=media_type)
    with transaction.atomic():
        response = send(f"/api/v1{trial}{path}")
        transaction.set_rollback(True)
    return response


def create_trial_in_status(api, status, *, responses=(), scenario=None):
    trial = api.create_trial(scenario=scenario)
    api.submit_responses(trial, *responses)
    for verb in STATUSES[status]:
        assert api.post(f"{trial}/{verb}", REASON).status_code == 200
    return trial


@pytest.mark.parametrize("status", STATUSES)
def test_trial_actions_require_role_and_status(api, status):
    default_trial = create_trial_in_status(api, status, responses=[1])
    trials = {
        "POST /simulate": create_trial_in_status(api, status, scenario=PROBIT),
        "POST /import": create_trial_in_status(api, status),
    }
    clients = {role: ApiClient.with_role(role) for role in Role.values}

    for action, body, min_role, allowed in ACTIONS:
        trial = trials.get(action, default_trial)
        for rank, (role, client) in enumerate(clients.items()):
            code = send_and_roll_back(client, trial, action, body).status_code
            if rank < Role.values.index(min_role):
                assert code == 403, (action, role)
            else:
                assert code in ((200, 201) if status in allowed.split() else (409,)), (action, role)
        assert_problem(send_and_roll_back(ApiClient("rm_unknown"), trial, action, body), 401)


def test_scoped_key_cannot_distinguish_other_trial_from_missing(api):
    own, other = api.create_trial(), api.create_trial()
    scoped = ApiClient.with_role(Role.ADMIN, trials=[own.removeprefix("/trials/")])

    for action, body, *_ in ACTIONS:
        hidden = assert_problem(send_and_roll_back(scoped, other, action, body), 404)
        assert hidden == send_and_roll_back(scoped, f"/trials/{uuid4()}", action, body).json()


def test_scoped_key_cannot_widen_scope(api):
    own, _ = api.create_trial(name="Own"), api.create_trial(name="Other")
    scoped = ApiClient.with_role(Role.ADMIN, trials=[own.removeprefix("/trials/")])

    scoped.submit_responses(own, 1)
    assert [trial["name"] for trial in scoped.list_results("/trials")] == ["Own"]
    assert_problem(scoped.post("/trials", {"name": "New", "design": BINARY}), 403)
    assert_problem(scoped.post("/keys", {"name": "Wide", "role": "admin"}), 403)
    assert_problem(scoped.get("/keys"), 403)
    assert_problem(scoped.get("/audit"), 403)


@pytest.mark.parametrize("role", [Role.VIEWER, Role.OPERATOR])
def test_trial_creation_requires_investigator(db, role):
    assert_problem(ApiClient.with_role(role).post("/trials", {"name": "x", "design": BINARY}), 403)
