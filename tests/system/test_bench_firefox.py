"""The bench in Firefox. Playwright drives only its own patched build, so this uses Marionette."""

import shutil

import pytest
from marionette_driver import By, Wait, errors
from marionette_driver.marionette import Marionette

from tests.support.client import CONTINUOUS
from tests.support.processes import find_free_port

pytestmark = pytest.mark.browser

TIMEOUT_SECONDS = 30


@pytest.fixture
def firefox(tmp_path):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        pytest.skip("Firefox is not installed")
    log_path = str(tmp_path / "gecko.log")
    firefox = Marionette(bin=executable, headless=True, port=find_free_port(), gecko_log=log_path)
    try:
        firefox.start_session()
        firefox.timeout.implicit = TIMEOUT_SECONDS
        yield firefox
    finally:
        firefox.cleanup()


def find_element(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def wait_for_text(firefox, text):
    Wait(firefox, TIMEOUT_SECONDS, ignored_exceptions=errors.StaleElementException).until(
        lambda _: text in find_element(firefox, "main").text, message=text
    )


def submit_login(firefox, password):
    find_element(firefox, "#id_username").send_keys("admin")
    find_element(firefox, "#id_password").send_keys(password)
    find_element(firefox, "main button").click()


def test_entry_survives_back_reload_login_and_conflict(firefox, running_service):
    http_api = running_service.create_client()
    trial = http_api.create_trial(CONTINUOUS)
    firefox.navigate(f"{running_service.url}{trial}/bench/")
    submit_login(firefox, running_service.password)
    find_element(firefox, "#response").send_keys("2,5")

    firefox.navigate(f"{running_service.url}{trial}/audit/")
    firefox.go_back()
    wait_for_text(firefox, "not recorded yet")
    firefox.refresh()
    wait_for_text(firefox, "not recorded yet")
    firefox.delete_all_cookies()
    submit_login(firefox, running_service.password)
    wait_for_text(firefox, "not recorded yet")
    http_api.submit_responses(trial, 40)
    find_element(firefox, "#entry button").click()
    wait_for_text(firefox, "Step 1 is already on record")
    find_element(firefox, "#entry button").click()
    wait_for_text(firefox, "Step 2 is recorded")

    rows = http_api.list_results(f"{trial}/observations")
    assert [(row["level"], row["response"]) for row in rows] == [(0, 40), (0, 2.5)]
