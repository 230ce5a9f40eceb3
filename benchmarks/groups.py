"""Server time of a group of 500 arms with 100 steps each.

It runs in process on a temporary database: SQLite, or Postgres if DATABASE_URL is set.
"""

import os
from itertools import count

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

import numpy as np
from django.db import connection
from django.test.utils import override_settings

from benchmarks.measurement import measure_seconds
from benchmarks.tables import print_table
from tests.dashboard.pages import DashboardClient
from tests.support.client import ApiClient
from tests.support.database import create_temporary_database
from tests.support.groups import STAIRCASE, create_group
from trials.models import Role

ARM_COUNT, STEP_COUNT = 500, 100
ROUND_COUNT = 3


def build_file() -> str:
    """Return the interleaved staircases of ARM_COUNT participants, as CSV."""
    rng, levels = np.random.default_rng(1), np.full(ARM_COUNT, 4)
    lines = ["participant,condition,level,response"]
    for _ in range(STEP_COUNT):
        responses = levels + rng.normal(size=ARM_COUNT) > 4
        lines += (f"P{i},C{i % 4},{levels[i]},{responses[i]:d}" for i in range(ARM_COUNT))
        levels = np.clip(levels + np.where(responses, -1, 1), 1, 7)
    return "\n".join(lines)


@override_settings(ALLOWED_HOSTS=["testserver"])
def measure_operations() -> dict[str, float]:
    api, browser = ApiClient.with_role(Role.INVESTIGATOR), DashboardClient(Role.VIEWER)
    group, content, numbers = create_group(api, [], design=STAIRCASE), build_file(), count()

    def import_file() -> None:
        response = api.post(f"{group}/import?group_column=participant", content, "text/csv")
        assert response.json()["imported"] == ARM_COUNT * STEP_COUNT

    def export_file() -> None:
        assert api.get(f"{group}/export.csv").content.count(b"\n") > ARM_COUNT * STEP_COUNT

    def run_subject() -> None:
        subject = f"S{next(numbers)}"
        api.post_json(f"{group}/enrollments", subject=subject)
        api.post_json(f"{group}/observations", subject=subject, response=1)

    operations = {
        "List the arms, REST": lambda: api.get_json(group),
        "List the arms, dashboard": lambda: browser.get_text(f"{group}/arms/"),
        "Analyse": lambda: api.get_json(f"{group}/analysis"),
        "Export": export_file,
        "Enroll a subject and record its outcome": run_subject,
    }
    return {
        "Import, once": measure_seconds(import_file),
        **{label: measure_seconds(call, ROUND_COUNT) for label, call in operations.items()},
    }


def main() -> None:
    with create_temporary_database():
        durations = measure_operations()
    print(f"On {connection.vendor}, {ARM_COUNT} arms of {STEP_COUNT} steps.\n")
    print_table(["Operation", "Seconds"], ([k, f"{v:.3f}"] for k, v in durations.items()))


if __name__ == "__main__":
    main()
