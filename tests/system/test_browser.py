"""The dashboard in Chromium, against a running service."""

import re
import struct
import subprocess
import zlib
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from tests.support.client import BINARY, CONTINUOUS
from tests.system.browser import click_button, launch_chromium, log_in

pytestmark = pytest.mark.browser

OFFLINE_ERROR_PATTERN = "ERR_INTERNET_DISCONNECTED|htmx:sendError|htmx:afterRequest"


@pytest.fixture(scope="module")
def chromium():
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def browser_errors():
    """Console errors and external requests from all tabs. Any entry left here fails the test."""
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def page(chromium, running_service, browser_errors):
    """A logged-in tab."""
    base_url = running_service.url

    def record_console_error(message):
        if message.type == "error":
            browser_errors.append(message.text)

    def record_external_request(request):
        if not request.url.startswith((f"{base_url}/", "data:")):
            browser_errors.append(f"External request: {request.url}")

    with chromium.new_context(base_url=base_url) as context:
        context.on("console", record_console_error)
        context.on("weberror", lambda event: browser_errors.append(str(event.error)))
        context.on("request", record_external_request)
        page = context.new_page()
        page.goto("/")
        log_in(page, running_service.password)
        yield page


@pytest.fixture
def http_api(running_service):
    return running_service.create_client()


def get_responses(http_api, trial):
    return [row["response"] for row in http_api.list_results(f"{trial}/observations")]


def test_dashboard_runs_trial_from_design_to_printed_report(page, http_api):
    page.get_by_role("link", name="New trial").click()
    page.get_by_role("link", name="ED50").click()
    page.get_by_label("Name of the trial").fill("Block <b>one</b>")
    page.get_by_label("What is it called?").fill("Pain relief")
    page.get_by_label("Unit of the level").fill("<i>mg</i>")
    page.get_by_label("Lowest level").fill("2")
    page.get_by_label("After this many observations").fill("12")
    click_button(page, "Create the trial")
    expect(page.get_by_label("Highest level")).to_be_focused()
    page.keyboard.type("20,0")
    click_button(page, "Simulate this design")
    expect(page.locator("#precision tbody tr").last).to_contain_text("12")
    page.get_by_label("Name of the trial").fill("Block <b>two</b>")
    expect(page.get_by_text("Out of date.", exact=True)).to_be_hidden()
    page.get_by_label("Lowest level").fill("3")
    expect(page.get_by_text("Out of date.", exact=True)).to_be_visible()
    page.get_by_label("Lowest level").fill("2")
    expect(page.get_by_text("Out of date.", exact=True)).to_be_hidden()
    click_button(page, "Create the trial")

    page.get_by_role("link", name="Open the bench").click()
    page.wait_for_url("**/bench/")
    trial, displayed_levels = page.url.removesuffix("/bench/"), []
    for step, outcome in enumerate(["Pain relief", "No pain relief", "Pain relief"], start=1):
        expect(page.locator("#step")).to_have_text(str(step))
        displayed_levels.append(float(page.locator("#level").inner_text()))
        click_button(page, outcome)
    page.get_by_role("link", name="Correct step 3").click()
    page.get_by_label("No pain relief").check()
    page.get_by_label("Reason").fill("Wrong button")
    click_button(page, "Record the correction")
    expect(page.locator("#observations")).to_contain_text("Wrong button")

    click_button(page, "Issue a key for this trial")
    expect(page.locator("#curl")).to_contain_text("Bearer rm_")
    subprocess.run(page.locator("#curl").inner_text(), shell=True, check=True, capture_output=True)
    expect(page.locator("#count")).to_have_text("4")
    expect(page.locator("#path .point")).to_have_count(4)
    expect(page.locator("#path .ytitle")).to_have_text("Level (<i>mg</i>)")
    expect(page.locator("#curl")).to_contain_text("Bearer rm_")
    rows = http_api.list_results(f"/trials/{trial.rpartition('/')[2]}/observations")
    assert [row["level"] for row in rows[:3]] == displayed_levels
    assert [row["response"] for row in rows] == [1, 0, 0, 1]

    page.get_by_role("link", name="Report").click()
    expect(page.locator("#curve .point").first).to_be_visible()
    expect(page.locator("#corrections")).to_contain_text("Wrong button")
    expect(page.locator("#corrections th").first).to_have_css("overflow-wrap", "normal")
    plot, chart = (
        page.locator(selector).bounding_box() for selector in ("#path .nsewdrag", "#path")
    )
    assert plot["width"] > 0.8 * chart["width"]
    page.emulate_media(media="print")
    expect(page.get_by_role("navigation", name="Main")).to_be_hidden()
    assert page.pdf().startswith(b"%PDF")


def test_dashboard_creates_runs_and_schedules_study(page):
    page.goto("/studies/new/")
    page.get_by_label("Runs", exact=True).fill("300")
    click_button(page, "Add a design to compare")
    page.locator("#id_designs1-method").select_option("classic")
    page.locator("#id_designs1-classic_gain").fill("4")
    click_button(page, "Run the study")
    expect(page.locator("#comparison tbody th")).to_have_text(
        ["1. Adaptive", "2. Classic (gain 4)"]
    )
    for chart in ("error", "coverage", "paths", "spread"):
        expect(page.locator(f"#{chart} .legend")).to_contain_text("Adaptive")

    page.get_by_text("Export or repeat").click()
    page.get_by_role("link", name="Repeat on a schedule").click()
    click_button(page, "Create the schedule")
    expect(page.get_by_role("heading", name="Past runs")).to_be_visible()
    expect(page.locator("time").first).to_have_text(re.compile(r"\d, \d{4}, .*M [A-Z]{3}"))


def test_chart_downloads_as_svg_and_png_at_column_width(page, http_api):
    trial = http_api.create_trial(name="Block / µ")
    http_api.submit_responses(trial, 1, 0, 0, 1, 1, 0)
    page.goto(f"{trial}/")
    expect(page.locator("#path .point")).to_have_count(6)
    files = {}
    for extension in ("svg", "png"):
        with page.expect_download() as download:
            page.locator(f"#path-{extension}").click()
        assert download.value.suggested_filename == f"block-µ-path.{extension}"
        files[extension] = download.value.path().read_bytes()

    svg = ElementTree.fromstring(files["svg"])
    assert svg.get("width") == "89mm"
    assert "fill: rgb(255, 255, 255); fill-opacity: 1" in svg[0].get("style")
    assert {"Step", "Level (mg)", "Estimate", "No response"} <= set(svg.itertext())

    png = files["png"]
    assert struct.unpack_from(">I", png, 16) == (round(89 / 25.4 * 600),)
    resolution = struct.pack(">4sIIB", b"pHYs", 23_622, 23_622, 1)
    assert png[37:54] == resolution + struct.pack(">I", zlib.crc32(resolution))


def test_new_trial_form_keeps_upload_until_preview_is_confirmed(page):
    page.goto("/trials/new/?preset=ed50")
    page.get_by_label("Name of the trial").fill("From a file")
    page.get_by_text("Only a list").click()
    expect(page.get_by_label("Lowest level")).to_be_hidden()
    page.get_by_label("The levels").fill("1; 2; 3")
    upload = {"name": "old.csv", "mimeType": "text/csv", "buffer": b"dose,response\n2,yes\n1,no\n"}
    page.get_by_label("File of earlier observations").set_input_files(upload)
    click_button(page, "Create the trial")
    click_button(page, "Create the trial with these rows")
    expect(page.locator("#count")).to_have_text("2")


def test_dropped_file_gives_fits_after_confirmation(page):
    transfer = page.evaluate_handle(
        """(text) => {
          const transfer = new DataTransfer();
          transfer.items.add(new File([text], "beetles.csv"));
          return transfer;
        }""",
        "dose (mg),total,dead\n1,10,1\n2,10,3\n4,10,7\n8,10,9\n",
    )
    page.wait_for_load_state()
    page.dispatch_event("h1", "drop", {"dataTransfer": transfer})
    expect(page.get_by_label("By ratio (log scale)")).to_be_checked()
    expect(page.get_by_label("Target probability")).to_be_hidden()
    click_button(page, "Confirm, and show the fits")
    expect(page.get_by_role("row", name="Midpoint (mg)")).to_contain_text("2.83")


def test_bench_records_once_despite_double_click_enter_and_second_tab(page, http_api):
    trial = http_api.create_trial()
    page.goto(f"{trial}/bench/")
    other_tab = page.context.new_page()
    other_tab.goto(f"{trial}/bench/")

    # A slow double click, whose second click occurs after the next step is rendered.
    click_button(page, "Response")
    expect(page.locator("#step")).to_have_text("2")
    page.locator("#yes").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_text("I gave another level").click()
    page.get_by_label("Level really given").fill("3")
    page.keyboard.press("Enter")

    click_button(other_tab, "Response")
    expect(other_tab.get_by_role("status")).to_contain_text("Nothing new was recorded")
    click_button(other_tab, "Discard this entry")
    expect(other_tab.get_by_role("status")).to_contain_text("discarded")
    other_tab.get_by_role("link", name="Progress").click()
    other_tab.wait_for_url(f"**{trial}/", wait_until="domcontentloaded")
    other_tab.go_back()
    expect(other_tab.locator("#step")).to_have_text("2")
    assert get_responses(http_api, trial) == [1]


def test_bench_records_once_on_key_repeat(page, http_api):
    trial = http_api.create_trial()
    page.goto(f"{trial}/bench/")
    page.locator("#yes").hover()  # This waits until the buttons accept input.
    page.get_by_role("link", name="assign it instead").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.locator("#no")).to_be_focused()
    page.keyboard.down("Enter")
    expect(page.locator("#step")).to_have_text("2")
    expect(page.locator("#no")).to_be_focused()
    page.locator("#yes").hover()
    page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    click_button(page, "Response")
    expect(page.get_by_role("status")).to_contain_text("Step 2 is recorded: Response")
    assert get_responses(http_api, trial) == [0, 1]


def test_bench_keeps_input_through_update_and_connection_loss(page, http_api, browser_errors):
    trial = http_api.create_trial(CONTINUOUS)
    http_api.post_json(f"{trial}/observations", step=1, response=5)
    page.goto(f"{trial}/bench/")
    level = float(page.locator("#level").inner_text())
    page.get_by_label("Response").fill("2,5")
    http_api.post_json(f"{trial}/observations/1/corrections", response=-5, reason="Wrong sign")
    expect(page.locator("#stale")).to_contain_text("The trial has changed")

    page.context.set_offline(True)
    click_button(page, "Record")
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    expect(page.get_by_text("this may not have been stored")).to_be_visible()
    page.context.set_offline(False)
    click_button(page, "Record")
    expect(page.locator("#step")).to_have_text("3")
    expect(page.get_by_text("The connection is lost")).to_be_hidden()
    expect(page.get_by_label("Response")).to_be_focused()
    expect(page.get_by_label("Response")).to_be_empty()
    last_row = http_api.list_results(f"{trial}/observations")[-1]
    assert (last_row["step"], last_row["level"], last_row["response"]) == (2, level, 2.5)
    browser_errors[:] = [
        text for text in browser_errors if not re.search(OFFLINE_ERROR_PATTERN, text)
    ]


def test_simulated_trial_plays_until_max_observations(page, http_api):
    scenario = {"curve": "probit", "midpoint": 4, "spread": 1}
    page.goto(f"{http_api.create_trial(BINARY, scenario, max_observations=13)}/")
    click_button(page, "Draw ten steps")
    expect(page.locator("#count")).to_have_text("10")
    click_button(page, "Play")
    expect(page.get_by_text("Reached the planned number")).to_be_visible()
    expect(page.locator("#path .point")).to_have_count(13)
    expect(page.locator("#curve .legend")).to_contain_text("True curve")


def test_expired_session_redirects_to_login_and_back(page, http_api, running_service):
    trial = http_api.create_trial()
    page.goto(f"{trial}/")
    page.context.clear_cookies()
    page.wait_for_url("**/login/?next=**")
    log_in(page, running_service.password)
    assert page.url.endswith(f"{trial}/")


def test_search_admin_and_api_pages_work_under_content_security_policy(page, http_api):
    http_api.post_json("/trials", name="Needle", design=BINARY)
    http_api.create_trial()
    page.goto("/")
    page.get_by_role("searchbox").press_sequentially("needle")
    expect(page.locator("#trials tbody th")).to_have_text(["Needle"])

    page.get_by_role("link", name="People and keys").click()
    page.get_by_role("link", name="Issue a key").click()
    page.get_by_label("Name").fill("Plate reader")
    page.get_by_label("Needle").check()
    click_button(page, "Issue the key")
    expect(page.locator("#secret")).to_contain_text("rm_")
    page.get_by_role("link", name="Back to the trials").click()
    page.get_by_role("link", name="API", exact=True).click()
    expect(page.get_by_text("/api/v1/trials", exact=True).first).to_be_visible()
