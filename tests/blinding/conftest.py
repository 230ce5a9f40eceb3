from dataclasses import dataclass
from functools import cached_property
from uuid import uuid4

import pytest

from tests.support.client import ApiClient
from tests.support.groups import STAIRCASE, create_group, create_unblinded_client, get_arm_paths
from trials.models import Forecast, Role

# Distinctive digits that no id, time or version contains.
LEVELS = {"A": [731.0137 + step for step in range(7)], "B": [862.0951 + step for step in range(7)]}
SECRET_TEXT = "Written-by-the-pharmacist"


@dataclass
class Study:
    """A blinded group. S1 to S4 have outcomes, S2 is corrected, and S5 is pending."""

    path: str
    pharmacy: ApiClient
    """An unblinded investigator."""

    @cached_property
    def arms(self):
        return get_arm_paths(self.pharmacy, self.path)

    @cached_property
    def enrollments(self):
        rows = self.pharmacy.list_results(f"{self.path}/enrollments")
        return {row["subject"]: row for row in rows}

    @cached_property
    def parameters(self):
        """A value for each URL parameter."""
        trial_id = self.arms["A"].rpartition("/")[2]
        return {
            "group_id": self.path.rpartition("/")[2],
            "trial_id": trial_id,
            "forecast_id": Forecast.objects.create(trial_id=trial_id).id,
            "unblinding_id": self.pharmacy.get_json(self.path)["unblindings"][0]["id"],
            **dict.fromkeys(["step", "number"], 1),
            **dict.fromkeys(
                ["study_id", "schedule_id", "key_id", "webhook_id", "delivery_id"], uuid4()
            ),
            "action_name": "pause",
            "key": "unknown",
        }


@pytest.fixture
def study(api):
    designs = [
        STAIRCASE | {"levels": levels, "start": levels[3], "max_observations": 20}
        for levels in LEVELS.values()
    ]
    designs[0]["method"] = {"name": "adaptive"}
    path = create_group(api, designs, blinded=True, block_sizes=[2])
    pharmacy = create_unblinded_client(path, Role.INVESTIGATOR)
    for number in range(1, 5):
        api.post_json(f"{path}/enrollments", subject=f"S{number}")
        pharmacy.post_json(
            f"{path}/observations", subject=f"S{number}", response=number % 2, note=SECRET_TEXT
        )
    pharmacy.post_json(f"{path}/corrections", subject="S2", void=True, reason=SECRET_TEXT)
    api.post_json(f"{path}/enrollments", subject="S5")
    return Study(path, pharmacy)
