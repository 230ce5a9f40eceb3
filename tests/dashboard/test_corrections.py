from tests.dashboard.pages import get_page_text


def test_voiding_step_of_finished_trial_announces_reopening(api, investigator):
    trial = api.create_trial(max_observations=2)
    api.submit_responses(trial, 1, 0)
    url = f"{trial}/observations/1/correct/"
    investigator.submit_form(url, outcome="0", reason="Wrong button")
    assert "it will reopen" in investigator.get_text(url)

    page = investigator.submit_form(url, outcome="void", reason="Misfire")

    assert "has reopened the trial" in get_page_text(page)
    conduct = investigator.get_text(f"{trial}/report/").partition("Conduct of the trial")[2]
    assert "Status: finished" in conduct
    assert "Status: finished → active" in conduct
    assert "Wrong button" not in conduct


def test_correction_form_replaces_only_edited_metadata(api, investigator):
    trial = api.create_trial()
    api.post_json(f"{trial}/observations", step=1, response=1, subject="P1", data={"well": "A1"})
    api.post_json(f"{trial}/observations/1/corrections", note="Fasted", reason="From the chart")
    stale_fields = {"initial-subject": "P1", "initial-note": "", "note": ""}

    page = investigator.submit_form(
        f"{trial}/observations/1/correct/", subject="P7", reason="Misread", **stale_fields
    )

    assert "Subject P7 Fasted well: A1" in get_page_text(page)
    assert "Response at 5 mg; subject P1" in investigator.get_text(f"{trial}/report/").replace(
        "5.00", "5"
    )


def test_export_without_login_returns_to_trial_page(api, client):
    trial = api.create_trial()

    assert client.get(f"{trial}/export.csv").url == f"/login/?next={trial}/"
