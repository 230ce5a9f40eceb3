"""Concurrent enrollments, on separate connections with real commits."""

from collections import Counter
from functools import partial

import pytest
from django.core.management import call_command

from tests.support.database import run_concurrently
from tests.support.groups import create_group
from trials.models import Assignment

pytestmark = pytest.mark.django_db(transaction=True)


def test_racing_enrollments_give_subject_one_arm(api):
    enroll = partial(api.post, f"{create_group(api)}/enrollments", {"subject": "S1"})

    responses = run_concurrently(*[enroll] * 6)

    assert sorted(response.status_code for response in responses) == [200] * 5 + [201]
    assert len({response.content for response in responses}) == 1
    assert Assignment.objects.count() == 1


def test_concurrent_enrollments_and_outcomes_keep_blocks_balanced(api):
    group = create_group(api, block_sizes=[4])

    def run_subject(subject):
        api.post_json(f"{group}/enrollments", subject=subject)
        return api.post_json(f"{group}/observations", subject=subject, response=1)

    records = run_concurrently(*(partial(run_subject, f"S{number}") for number in range(8)))

    assert Counter(row["arm"] for row in records) == {"A": 4, "B": 4}
    assert sorted(row["number"] for row in records) == list(range(1, 9))
    call_command("verify")
