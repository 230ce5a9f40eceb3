from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from django.utils import timezone

from tests.services.jobs import run_jobs_until_idle
from tests.support.client import assert_problem
from tests.support.database import run_concurrently
from trials.models import Schedule
from trials.services.studies.cron import get_next_run_time
from trials.services.studies.schedules import run_due_schedules

HOUR = timedelta(hours=1)


@pytest.fixture
def schedule_body(create_study):
    study = create_study(steps=2, replicates=10).split("/")[-1]
    return {"name": "Hourly", "cron": "0 * * * *", "timezone": "Europe/Paris", "study": study}


@pytest.fixture
def schedule(api, schedule_body):
    response = api.post("/schedules", schedule_body)
    assert response.status_code == 201
    return response.json()


def list_runs(api, schedule):
    return api.list_results("/studies", schedule=schedule["id"])


def parse_next_run_at(schedule):
    return datetime.fromisoformat(schedule["next_run_at"])


def test_schedule_runs_once_per_due_time_with_new_seed(api, schedule):
    due = parse_next_run_at(schedule)
    for now in (due - HOUR / 60, due, due, due + HOUR / 2, due + HOUR):
        run_due_schedules(now)
        run_jobs_until_idle()
    second, first = list_runs(api, schedule)
    times = [datetime.fromisoformat(run["scheduled_for"]) for run in (first, second)]
    assert times == [due, due + HOUR]
    assert len({first["seed"], second["seed"], 1}) == 3
    assert api.list_results(f"/studies/{first['id']}/results")[0]["replicates"] == 10


def test_schedule_runs_once_after_downtime(api, schedule):
    recovery_time = parse_next_run_at(schedule) + 100.5 * HOUR
    for _ in range(3):
        run_due_schedules(recovery_time)
        run_jobs_until_idle()
    assert len(list_runs(api, schedule)) == 1
    assert Schedule.objects.get().next_run_at == recovery_time + HOUR / 2


def test_schedule_skips_while_previous_run_is_unfinished(api, schedule):
    for hours in range(3):
        run_due_schedules(parse_next_run_at(schedule) + hours * HOUR)
    assert len(list_runs(api, schedule)) == 1
    assert api.get(f"/schedules/{schedule['id']}").json()["skipped"] == 2


@pytest.mark.django_db(transaction=True)
def test_concurrent_ticks_run_schedule_once(api, schedule):
    run_concurrently(*[lambda: run_due_schedules(parse_next_run_at(schedule))] * 6)
    assert (len(list_runs(api, schedule)), Schedule.objects.get().skipped) == (1, 0)


def test_paused_schedule_skips_missed_runs(api, schedule):
    path = f"/schedules/{schedule['id']}"
    Schedule.objects.update(next_run_at=timezone.now() - HOUR)
    assert api.post(f"{path}/pause").json()["paused"]
    run_due_schedules(timezone.now() + 5 * HOUR)
    assert parse_next_run_at(api.post(f"{path}/resume").json()) > timezone.now()
    assert list_runs(api, schedule) == []


def test_schedule_deletion_keeps_runs(api, schedule):
    run_due_schedules(parse_next_run_at(schedule))
    assert api.client.delete(f"/api/v1/schedules/{schedule['id']}").status_code == 204
    assert (api.list_results("/schedules"), len(api.list_results("/studies"))) == ([], 2)


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"cron": "* * * * * *"}, "cron"),
        ({"cron": "@daily"}, "cron"),
        ({"cron": "61 * * * *"}, "cron"),
        ({"cron": "*/0 * * * *"}, "cron"),
        ({"cron": "² * * * *"}, "cron"),
        ({"cron": "0 0 30 2 *"}, "cron"),
        ({"cron": "0 0 */31 2 MON#5"}, "cron"),
        ({"timezone": "Europe"}, "timezone"),
        ({"timezone": "../UTC"}, "timezone"),
        ({"study": str(uuid4())}, "study"),
        ({"study": None}, "study"),
        ({"forecasts": True}, "study"),
    ],
)
def test_invalid_schedule_returns_field_error(api, schedule_body, change, field):
    assert_problem(api.post("/schedules", schedule_body | change), 400, field)


def list_run_times(cron, start, hours):
    """Return the UTC run times of a New York schedule that is polled every 10 minutes."""
    start = datetime(*start, tzinfo=UTC)
    due, run_times = get_next_run_time(cron, "America/New_York", start), []
    for now in (start + index * HOUR / 6 for index in range(hours * 6)):
        if due <= now:
            run_times.append(f"{due:%d %H:%M}")
            due = get_next_run_time(cron, "America/New_York", now)
    return run_times


def test_cron_repeated_dst_time_matches_once():
    assert list_run_times("30 1 * * *", (2030, 11, 2), 72) == ["02 05:30", "03 05:30", "04 06:30"]


def test_cron_skipped_dst_time_matches_after_transition():
    assert list_run_times("30 2 * * *", (2030, 3, 9), 72) == ["09 07:30", "10 07:00", "11 06:30"]


def test_cron_hourly_expression_matches_every_hour_across_dst():
    assert list_run_times("0 * * * *", (2030, 11, 3, 4), 4) == ["03 05:00", "03 06:00", "03 07:00"]


def test_cron_restart_in_repeated_hour_does_not_match_again():
    repeated_hour_time = datetime(2030, 11, 3, 6, 10, tzinfo=UTC)
    assert get_next_run_time("30 1 * * *", "America/New_York", repeated_hour_time).day == 4


def test_failing_schedule_does_not_block_others(api, schedule_body, schedule):
    broken, due = api.post("/schedules", schedule_body).json(), parse_next_run_at(schedule)
    Schedule.objects.filter(id=broken["id"]).update(timezone="Gone/Zone", next_run_at=due - HOUR)

    run_due_schedules(due)

    assert (len(list_runs(api, broken)), len(list_runs(api, schedule))) == (0, 1)
