"""Server time and query count of each dashboard page, on a small and a large database.

It runs in process on a temporary database: SQLite, or Postgres if DATABASE_URL is set. Arguments
replace `DEFAULT_SIZES`.
"""

import os
import statistics
import sys
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

import numpy as np
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext, override_settings

from benchmarks.tables import print_table
from benchmarks.workloads import (
    BINARY_DESIGN,
    BOIN_DESIGN,
    CONTINUOUS_DESIGN,
    ROOT,
    sample_response,
)
from tests.dashboard.pages import DashboardClient, run_queued_jobs
from tests.support.client import ApiClient
from tests.support.database import create_temporary_database
from tests.support.groups import create_group, run_subjects
from trials.models import Role, Trial

DEFAULT_SIZES = (100, 1000)  # both the number of trials and the observations in a measured trial
ROUND_COUNT = 5
OBSERVATIONS_PER_ARM = 50
TRIAL_PAGE_SUFFIXES = {
    "Trial page": "",
    "Bench": "bench/",
    "Observations": "observations/",
    "Audit trail": "audit/",
    "Report": "report/",
    "Analysis": "analysis/",
    "Amendment": "amend/",
}


class PageCost(NamedTuple):
    milliseconds: float
    query_count: int


def run_trial(
    api: ApiClient, design: dict[str, Any], step_count: int, *, deviates: bool = False
) -> str:
    """Return the path of a trial with 1 correction. If `deviates`, no level is the advised one."""
    state = api.post_json("/trials", name="Long", unit="mg", design=design)
    path, rng = f"/trials/{state['id']}/", np.random.default_rng(1)
    for step in range(1, step_count + 1):
        level = rng.uniform(2, 6) if deviates else state["next_level"]
        response = sample_response(level, design)
        state = api.post_json(f"{path}observations", step=step, level=level, response=response)
    api.post_json(f"{path}observations/{step_count}/corrections", void=True, reason="Misfire")
    return path


def populate_plates(api: ApiClient, well_count: int) -> dict[str, str]:
    path = f"{api.create_trial(CONTINUOUS_DESIGN)}/"
    api.post_json(f"{path}plates", step=1, size=384, count=min(well_count, 384))
    return {
        "Trial page, a pending plate": path,
        "Pending steps": f"{path}pending/",
        "Plates": f"{path}plates/",
        "Plate": f"{path}plates/1/",
    }


def populate_escalation(api: ApiClient) -> dict[str, str]:
    path = api.create_trial(BOIN_DESIGN, max_observations=30)
    api.submit_responses(path, 0, 0, 0, 0, 1, 0)
    return {"Trial page, escalation": f"{path}/", "Design document": f"{path}/design/"}


def populate_group(api: ApiClient, subject_count: int) -> dict[str, str]:
    path = create_group(api, [BINARY_DESIGN] * (subject_count // OBSERVATIONS_PER_ARM))
    run_subjects(api, path, [sample_response(ROOT) for _ in range(subject_count)])
    return {
        "Groups": "/groups/",
        "Group of n/50 arms": f"{path}/",
        "Group: arms": f"{path}/arms/",
        "Group: doses": f"{path}/doses/",
        "Group: subject": f"{path}/subjects/1/",
    }


def populate_database(api: ApiClient, size: int, study_path: str) -> dict[str, str]:
    """Store `size` trials, 3 of them with `size` observations. Return the page paths by label."""
    binary_path = run_trial(api, BINARY_DESIGN, size)
    continuous_path = run_trial(api, CONTINUOUS_DESIGN, size)
    deviating_path = run_trial(api, BINARY_DESIGN, size, deviates=True)
    with transaction.atomic():
        for index in range(Trial.objects.count(), size):
            design = BINARY_DESIGN | {"max_level": 10 + index}
            api.post_json("/trials", name=f"Trial {index}", unit="mg", design=design)
    return {
        "Overview": "/",
        "Overview, last page": "/?page=100000",
        "Overview, search": "/?search=trial+9&show=active",
        **{label: binary_path + suffix for label, suffix in TRIAL_PAGE_SUFFIXES.items()},
        "Trial page, continuous": continuous_path,
        "Report, continuous": f"{continuous_path}report/",
        "Report, a deviation at every step": f"{deviating_path}report/",
        **populate_plates(api, size),
        **populate_escalation(api),
        **populate_group(api, size),
        "New trial": "/trials/new/",
        "Studies": "/studies/",
        "New study": "/studies/new/",
        "Study results, `all-methods`": study_path,
        "Schedules": "/schedules/",
        "Webhooks": "/webhooks/",
        "Admin: trials": "/admin/trials/trial/",
        "Admin: observations": "/admin/trials/observation/",
        "Admin: audit trail": "/admin/trials/auditentry/",
        "Admin: new key": "/admin/trials/apikey/add/",
    }


def measure_page(client: DashboardClient, path: str, *, is_poll: bool = False) -> PageCost:
    page, durations = client.get(path), []
    for _ in range(ROUND_COUNT):
        with CaptureQueriesContext(connection) as queries:
            start_time = time.perf_counter()
            response = client.poll_page(path, page) if is_poll else client.get(path)
            durations.append(time.perf_counter() - start_time)
        assert response.status_code == (204 if is_poll else 200), path
    return PageCost(1000 * statistics.median(durations), len(queries))


@override_settings(ALLOWED_HOSTS=["testserver"])
def measure_pages(sizes: Sequence[int]) -> dict[str, list[PageCost]]:
    api, client = ApiClient.with_role(Role.INVESTIGATOR), DashboardClient(Role.ADMIN)
    study = api.post_json("/studies/ready-made/all-methods")
    run_queued_jobs()
    costs: dict[str, list[PageCost]] = {}
    for size in sizes:
        paths = populate_database(api, size, f"/studies/{study['id']}/")
        for label, path in paths.items():
            costs.setdefault(label, []).append(measure_page(client, path))
        for label in ("Overview", "Trial page"):
            cost = measure_page(client, paths[label], is_poll=True)
            costs.setdefault(f"{label}, poll without changes", []).append(cost)
    return costs


def main() -> None:
    sizes = list(map(int, sys.argv[1:])) or DEFAULT_SIZES
    with create_temporary_database():
        costs = measure_pages(sizes)
    print(f"On {connection.vendor}, with n trials and n observations in the measured trial.\n")
    print_table(
        ["Page", *(f"{metric}, n = {size:,}" for metric in ("ms", "Queries") for size in sizes)],
        (
            [
                label,
                *(f"{cost.milliseconds:.0f}" for cost in row),
                *(cost.query_count for cost in row),
            ]
            for label, row in costs.items()
        ),
    )


if __name__ == "__main__":
    main()
