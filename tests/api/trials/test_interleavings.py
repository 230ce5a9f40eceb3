"""Seeded random interleavings of assignments, results, corrections, amendments and pauses."""

import random
from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from tests.support.client import BINARY, CONTINUOUS
from trials.engine import Experiment
from trials.models import Trial
from trials.services.trials.verification import find_discrepancies

LADDER = {"response": "binary", "target": 0.3, "levels": [1, 2, 3, 4, 5], "objective": "mtd"}
DESIGNS = {
    "binary": BINARY | {"max_increase": 2},
    "continuous": CONTINUOUS | {"cohort_size": 2},
    "classic": BINARY | {"cohort_size": 4, "method": {"name": "classic", "gain": 8}},
    "three_plus_three": LADDER | {"method": {"name": "three_plus_three"}},
    "boin": LADDER | {"cohort_size": 3, "follow_up_days": 28, "method": {"name": "boin"}},
    "crm": LADDER | {"follow_up_days": 28, "method": {"name": "crm"}},
    "mtd": LADDER | {"cohort_size": 2, "follow_up_days": 28, "max_observations": 30},
}
OPERATION_COUNT = 30


class RandomClient:
    """Sends random requests, and keeps the record that the accepted ones imply."""

    def __init__(self, api, design, seed):
        self.api, self.trial, self.random = api, api.create_trial(design), random.Random(seed)
        self.is_binary = design["response"] == "binary"
        self.levels, self.responses = {}, {}
        self.time = timezone.now() - timedelta(days=5 * OPERATION_COUNT)

    @property
    def pending_steps(self):
        return sorted(self.levels.keys() - self.responses.keys())

    def send_random_request(self):
        operations = [self.assign, self.submit, self.step, self.correct, self.amend, self.pause]
        self.random.choices(operations, [8, 8, 2, 1, 1, 1])[0]()

    def assign(self):
        self.time += timedelta(days=self.random.uniform(0, 5))
        body = {"count": self.random.randint(1, 3), "assigned_at": self.time.isoformat()}
        if result := self._post_twice("assignments", step=len(self.levels) + 1, **body):
            self.levels |= {row["step"]: row["level"] for row in result["assignments"]}

    def submit(self):
        steps = self.pending_steps
        if steps := self.random.sample(steps, min(len(steps), self.random.randint(1, 2))):
            rows = [{"step": step, **self._draw_outcome(self.levels[step])} for step in steps]
            assert self._post_twice("observations/batch", observations=rows), "it is pending"
            self.responses |= {row["step"]: row.get("response") for row in rows}

    def step(self):
        step, level = len(self.levels) + 1, self.api.get_json(self.trial)["next_level"] or 1
        outcome = self._draw_outcome(level)
        if self._post_twice("observations", step=step, level=level, **outcome):
            self.levels[step], self.responses[step] = level, outcome.get("response")

    def correct(self):
        if self.responses:
            step = self.random.choice(sorted(self.responses))
            body = self._draw_outcome(self.levels[step]) | {"reason": str(self.random.random())}
            if self._post_twice(f"observations/{step}/corrections", **body):
                self.responses[step] = body.get("response")

    def amend(self):
        count = len(self.levels) + self.random.randint(3, 40)
        self._post_twice("amendments", max_observations=count, reason=str(self.random.random()))

    def pause(self):
        self.api.post(f"{self.trial}/pause", {"reason": "Review"})
        self.submit()
        self.api.post(f"{self.trial}/resume", {"reason": "Reviewed"})

    def _draw_outcome(self, level):
        if self.random.random() < 0.1:
            return {"void": True, "reason": "Lost"}
        if self.is_binary:
            return {"response": int(self.random.random() < level / 10)}
        return {"response": level - 3 + self.random.gauss(0, 1)}

    def _post_twice(self, path, **body):
        """Return the result, which a retry must repeat, or None after a conflict."""
        first = self.api.post(f"{self.trial}/{path}", body)
        if first.status_code == 409:
            return None
        retry = self.api.post(f"{self.trial}/{path}", body)
        assert (first.status_code, retry.status_code) == (201, 200), first.content
        assert retry.json() == first.json()
        return first.json()


def assert_trial_matches_step_order(client):
    trial = Trial.objects.get()
    experiment = Experiment(trial.design, seed=trial.seed)
    for step, response in sorted(client.responses.items()):
        if response is not None:
            experiment.tell(response, client.levels[step])
    assert find_discrepancies(trial) == []
    assert (trial.last_step, trial.pending_count) == (len(client.levels), len(client.pending_steps))
    if not trial.is_stopped_for_safety:
        stored = np.array([trial.estimate, trial.lower, trial.upper], float)
        np.testing.assert_array_equal(stored, np.ravel(experiment.estimate()))
    if trial.next_level is not None and not trial.design.follow_up_days:
        pending = [client.levels[step] for step in client.pending_steps]
        told = [step for step, response in client.responses.items() if response is not None]
        is_latest = max(client.pending_steps, default=0) > max(told, default=0)
        assert trial.next_level == experiment.with_pending(pending, 0, is_latest).ask().item()


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
@pytest.mark.parametrize("name", DESIGNS)
def test_random_interleaving_matches_replay_in_step_order(api, name, seed):
    client = RandomClient(api, DESIGNS[name], f"{name} {seed}")

    for index in range(1, OPERATION_COUNT + 1):
        client.send_random_request()
        if index % 10 == 0:
            assert_trial_matches_step_order(client)

    assert len(client.responses) >= 3
