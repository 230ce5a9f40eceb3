"""Bench entries, plates and late results, with conflicts, logins and outages, on Postgres."""

import csv
import subprocess

import pytest
from playwright.sync_api import expect

from tests.files.grids import build_grid, get_reading, join_rows
from tests.support.client import CONTINUOUS
from tests.system.browser import click_button, launch_chromium, log_in
from trials.files.wells import parse_well

pytestmark = pytest.mark.browser

ENTRY = {"#response": "2,5", "#id_subject": "P-17", "#id_note": "Cloudy"}


@pytest.fixture(scope="module")
def service(running_postgres_service):
    return running_postgres_service


@pytest.fixture(scope="module")
def context(service):
    """A logged-in browser context."""
    with launch_chromium() as browser, browser.new_context(base_url=service.url) as context:
        with context.new_page() as page:
            page.goto("/")
            log_in(page, service.password)
        yield context


@pytest.fixture
def page(context):
    script_errors = []
    page = context.new_page()
    page.on("pageerror", lambda error: script_errors.append(error))
    yield page
    for open_page in context.pages:
        open_page.close()
    assert script_errors == []


@pytest.fixture
def http_api(service):
    return service.create_client()


@pytest.fixture
def trial(page, http_api):
    """A trial whose bench shows step 1, at level 0, with `ENTRY` typed."""
    trial = http_api.create_trial(CONTINUOUS)
    page.goto(f"{trial}/bench/")
    page.get_by_text("Add a subject id").click()
    for selector, text in ENTRY.items():
        page.locator(selector).fill(text)
    return trial


def expect_kept_entry(page, notice):
    expect(page.get_by_role("status").filter(has_text=notice)).to_be_visible()
    for selector, text in ENTRY.items():
        expect(page.locator(selector)).to_have_value(text)


def assert_entry_recorded(page, http_api, trial, step):
    """Assert that `ENTRY` is the last step, at its own level, and that its draft is gone."""
    expect(page.get_by_role("status")).to_contain_text(f"Step {step} is recorded")
    row = http_api.list_results(f"{trial}/observations")[-1]
    assert row == row | {"step": step, "level": 0, "response": 2.5, "subject": "P-17"}
    assert trial.rpartition("/")[2] not in page.evaluate("Object.keys(localStorage).join()")


def drop_next_response(page, pattern):
    """Let the next POST reach the server, and cut the connection before its response."""

    def handle(route):
        if route.request.method != "POST":
            return route.continue_()
        route.fetch()
        return route.abort()

    page.route(pattern, handle)


def test_entry_survives_conflict_and_pause(page, http_api, trial):
    other_tab = page.context.new_page()
    other_tab.goto(f"{trial}/bench/")
    other_tab.locator("#response").fill("40")
    click_button(other_tab, "Record")
    expect(other_tab.locator("#step")).to_have_text("2")

    page.bring_to_front()
    click_button(page, "Record")
    expect_kept_entry(page, "Step 1 is already on record")
    http_api.post_json(f"{trial}/pause", reason="Review")
    click_button(page, "Record")
    expect_kept_entry(page, "The trial is paused")
    http_api.post_json(f"{trial}/resume", reason="Reviewed")
    click_button(page, "Record")

    assert_entry_recorded(page, http_api, trial, 2)


def test_entry_survives_back_reload_and_closed_tab_until_discarded(page, http_api, trial):
    page.get_by_role("link", name="Audit trail").click()
    page.wait_for_url("**/audit/")
    page.evaluate("history.back()")
    expect(page.locator("#id_subject")).to_have_value("P-17")
    page.reload()
    expect_kept_entry(page, "not recorded yet")

    new_tab = page.context.new_page()
    page.close()
    new_tab.goto(f"{trial}/bench/")
    click_button(new_tab, "Open it")
    expect_kept_entry(new_tab, "not recorded yet")
    click_button(new_tab, "Discard this entry")
    expect(new_tab.get_by_role("status")).to_contain_text("discarded")

    assert trial.rpartition("/")[2] not in new_tab.evaluate("Object.keys(localStorage).join()")
    assert http_api.list_results(f"{trial}/observations") == []


def test_entry_survives_new_login_and_is_hidden_from_next_user(page, http_api, trial, service):
    password, username = service.password, f"olga-{trial[-8:]}"
    other_tab = page.context.new_page()
    other_tab.goto("/admin/trials/user/add/")
    other_tab.locator("#id_role").select_option("operator")
    for field, text in [("username", username), ("password1", password), ("password2", password)]:
        other_tab.locator(f"#id_{field}").fill(text)
    click_button(other_tab, "Save")
    click_button(other_tab, "Log out admin")
    log_in(other_tab, password, username)

    page.goto(f"{trial}/bench/")
    expect(page.locator("header")).to_contain_text(username)
    expect(page.locator("#id_subject")).to_have_value("")
    expect(page.locator("#drafts")).to_be_empty()

    page.context.clear_cookies()
    page.wait_for_url("**/login/?next=**")
    log_in(page, password)
    expect_kept_entry(page, "not recorded yet")
    click_button(page, "Record")
    assert_entry_recorded(page, http_api, trial, 1)


def test_entry_survives_cut_connection_and_is_stored_once(page, http_api, trial):
    page.route("**/bench/", lambda route: route.abort())
    click_button(page, "Record")
    expect(page.get_by_text("this may not have been stored")).to_be_visible()
    page.unroute_all()
    page.reload()
    expect_kept_entry(page, "not recorded yet")

    drop_next_response(page, "**/bench/")
    click_button(page, "Record")
    expect(page.get_by_text("this may not have been stored")).to_be_visible()
    page.unroute_all()
    page.reload()
    assert_entry_recorded(page, http_api, trial, 1)

    with page.expect_response("**/bench/"):
        click_button(page, "Record")  # a slow second tap
    assert_entry_recorded(page, http_api, trial, 1)


def test_new_trial_keeps_name_across_preset_and_is_created_once(page, http_api):
    name = "Resent form"
    page.goto("/trials/new/")
    page.get_by_label("Name of the trial").fill(name)
    page.get_by_label("Lowest level").fill("0")
    page.get_by_label("Highest level").fill("10")
    page.get_by_role("link", name="ED90").click()
    page.wait_for_url("**preset=ed90**")

    drop_next_response(page, "**/trials/new/**")
    click_button(page, "Create the trial")
    expect(page.get_by_text("this may not have been stored")).to_be_visible()
    page.unroute_all()
    click_button(page, "Create the trial")

    expect(page.get_by_text("sent twice, and stored once")).to_be_visible()
    assert len(http_api.list_results("/trials", search=name)) == 1


def test_curl_command_follows_trial(page, http_api):
    trial = http_api.create_trial()
    page.goto(f"{trial}/")
    click_button(page, "Issue a key for this trial")
    command = page.locator("#curl")
    expect(command).to_contain_text("Bearer rm_")

    for step in (1, 2):
        expect(command).to_contain_text(f'"step": {step}')
        subprocess.run(command.inner_text(), shell=True, check=True, capture_output=True)

    assert http_api.get_json(trial)["observations"] == 2


def test_record_pages_fit_phone(page, http_api):
    trial = http_api.create_trial()
    http_api.post_json(f"{trial}/observations", step=1, response=1, note="A long note " * 9)
    page.set_viewport_size({"width": 360, "height": 700})

    for path in ("observations", "audit", "bench"):
        page.goto(f"{trial}/{path}/")
        assert page.locator("table").bounding_box()["width"] < 360, path


def test_plate_goes_from_worklist_to_results(page, http_api):
    trial = http_api.create_trial(CONTINUOUS)
    page.goto(f"{trial}/plates/")
    page.get_by_label("Wells to use").fill("B2:G11")
    page.get_by_label("At random").check()
    click_button(page, "Assign the plate")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the worklist").click()
    worklist = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))

    text = join_rows([["450 nm"], *build_grid(), [], ["630 nm"], *build_grid(offset=5)], ";")
    content = text.replace("0.202", "OVRFLW").replace(".", ",").encode()
    page.get_by_label("File of results").set_input_files(
        {"name": "reader.csv", "mimeType": "text/csv", "buffer": content}
    )
    for answer in ("450 nm", "Record them as void"):
        click_button(page, "Preview")
        page.get_by_label(answer).check()
    click_button(page, "Preview")
    expect(page.locator("#plate-map .previewed")).to_have_count(60)
    click_button(page, "Record these results")
    expect(page.get_by_text("Recorded 60 results")).to_be_visible()

    rows = {row["step"]: row for row in http_api.list_results(f"{trial}/observations")}
    assert len(worklist) == len(rows) == 60
    for item in worklist:
        row = rows[int(item["step"])]
        reading = None if item["well"] == "B2" else get_reading(*parse_well(item["well"]))
        assert (row["level"], row["response"]) == (float(item["level"]), reading)


def test_late_toxicity_survives_reload_and_is_recorded_after_finish(page, http_api):
    design = {"response": "binary", "target": 0.3, "levels": [10, 20, 40], "cohort_size": 3}
    trial = http_api.create_trial(design, follow_up_days=28, method={"name": "boin"})
    page.goto(f"{trial}/pending/")
    page.get_by_label("Subject or sample ids").fill("P1\nP2\nP3")
    page.get_by_label("Days since dosing").fill("19")
    click_button(page, "Assign")
    expect(page.locator("#waiting")).to_contain_text("still in follow-up")
    expect(page.get_by_role("row", name="P2")).to_contain_text("19 of 28 days")

    page.get_by_label("Record or void step 2").click()
    page.get_by_text("Add a subject id").click()
    page.get_by_label("Note").fill("Neutropenia")
    http_api.post_json(f"{trial}/finish", reason="Sponsor's decision")
    page.reload()
    expect(page.get_by_text("This entry is not recorded yet")).to_be_visible()
    page.locator("#yes").click()
    expect(page.get_by_text("Step 2 is recorded: Toxicity at 10 mg")).to_be_visible()

    [row] = http_api.list_results(f"{trial}/observations")
    assert (row["subject"], row["response"], row["note"]) == ("P2", 1, "Neutropenia")
    assert page.evaluate("Object.keys(localStorage).filter(key => key.startsWith('step-'))") == []
