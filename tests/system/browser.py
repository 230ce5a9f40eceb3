"""Launching Chromium, and the actions that several browser tests share."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MS = 30_000
EXECUTABLE_NAMES = ("chromium", "chromium-browser", "google-chrome")


@contextmanager
def launch_chromium():
    executable = next(filter(None, map(shutil.which, EXECUTABLE_NAMES)), None)
    if executable is None:
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


def log_in(page, password, username="admin"):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def click_button(page, name):
    page.wait_for_load_state()
    page.get_by_role("button", name=name, exact=True).click()
