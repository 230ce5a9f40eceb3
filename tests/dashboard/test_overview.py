from tests.dashboard.pages import get_page_text, load_trial
from tests.support.client import CONTINUOUS
from trials.models import Study, Trial


def list_trial_names(client, **query):
    return [trial.name for trial in client.get("/", query).context["trials"]]


def test_empty_overview_offers_example_and_ready_made_studies(investigator):
    assert "Try a simulated example" in investigator.get_text("/")
    investigator.submit_form("/studies/ready-made/five-starts/")
    assert (
        f"Running studies StudyStatusStarted byWhen {Study.objects.get()}"
        in investigator.get_text("/")
    )
    investigator.submit_form("/trials/example/")
    example = Trial.objects.get()
    assert example.simulated
    assert example.estimate is not None


def test_overview_sorts_warnings_first_and_applies_filters(api, operator):
    stuck = api.create_trial(name="Stuck")
    while not load_trial(stuck).warnings:
        api.submit_responses(stuck, 1)
    method = {"name": "kiefer_wolfowitz", "gain": 1, "probe": 1, "goal": "maximum"}
    api.submit_responses(api.create_trial(CONTINUOUS, name="Peak", method=method), 1)
    api.create_trial(name="Pretend", scenario={"curve": "probit", "midpoint": 4, "spread": 1})
    for verb in ("pause", "finish", "archive"):
        api.post(f"{api.create_trial(name=verb)}/{verb}", {"reason": "Test"})

    assert list_trial_names(operator) == ["Stuck", "Pretend", "Peak", "pause", "finish"]
    assert list_trial_names(operator, show="attention") == ["Stuck"]
    assert list_trial_names(operator, show="archived") == ["archive"]
    assert list_trial_names(operator, kind="simulated") == ["Pretend"]
    assert list_trial_names(operator, search=" PE ", show="active", kind="real") == ["Peak"]
    assert list_trial_names(operator, search="%") == []
    assert len(list_trial_names(operator, search="\0", show="junk", page="junk")) == 5


def test_overview_poll_returns_204_until_change(api, operator):
    page = operator.get("/")
    assert operator.poll_page("/", page).status_code == 204
    api.create_trial(name="Newcomer")
    assert "Newcomer" in get_page_text(operator.poll_page("/", page))
