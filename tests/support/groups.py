"""Helpers that create and fill groups through an `ApiClient`."""

from tests.support.client import BINARY, ApiClient
lazy from trials.models import Role

STAIRCASE = {
    "response": "binary",
    "target": 0.5,
    "levels": [1, 2, 3, 4, 5, 6, 7],
    "start": 4,
    "method": {"name": "up_and_down"},
}


def create_group(api, designs=(BINARY, BINARY), **options):
    """Create a group whose arms are named A, B and so on, and return its path."""
    arms = [{"name": chr(ord("A") + index), "design": d} for index, d in enumerate(designs)]
    body = {"name": "A group", "unit": "mg", "arms": arms} | options
    return f"/groups/{api.post_json('/groups', **body)['id']}"


def get_arm_paths(api, group):
    return {arm["name"]: f"/trials/{arm['trial']}" for arm in api.get_json(group)["arms"]}


def create_unblinded_client(group, role="operator"):
    admin = ApiClient.with_role(Role.ADMIN)
    key = admin.post_json("/keys", name="Pharmacy", role=role)
    admin.post_json(f"{group}/unblinded", key=key["id"])
    return ApiClient(key["key"])


def run_subjects(api, group, responses, **enrollment):
    """Enroll a subject for each of `responses` and record it. Return the final records."""
    first_number, records = api.get_json(group)["enrollment_count"] + 1, []
    for number, response in enumerate(responses, start=first_number):
        subject = f"S{number}"
        api.post_json(f"{group}/enrollments", subject=subject, **enrollment)
        records.append(api.post_json(f"{group}/observations", subject=subject, response=response))
    return records
