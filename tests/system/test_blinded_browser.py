"""A blinded study, run in the browser by an admin and a pharmacist, on Postgres."""

import pytest
from playwright.sync_api import expect

from tests.system.browser import click_button, launch_chromium, log_in

pytestmark = pytest.mark.browser

PASSWORD = "correct horse battery"


@pytest.fixture
def pages(running_postgres_service):
    """The pages of the admin and of the pharmacist, who is an operator."""
    service, script_errors = running_postgres_service, []
    with launch_chromium() as browser:
        admin, pharmacist = (browser.new_page(base_url=service.url) for _ in range(2))
        for page in (admin, pharmacist):
            page.on("pageerror", lambda error: script_errors.append(error))
        admin.goto("/")
        log_in(admin, service.password)
        admin.goto("/admin/trials/user/add/")
        admin.locator("#id_username").fill("pharmacist")
        admin.locator("#id_role").select_option("operator")
        for selector in ("#id_password1", "#id_password2"):
            admin.locator(selector).fill(PASSWORD)
        click_button(admin, "Save")
        pharmacist.goto("/groups/")
        log_in(pharmacist, PASSWORD, "pharmacist")
        yield admin, pharmacist
    assert script_errors == []


def click_link(page, name):
    page.get_by_role("link", name=name, exact=True).click()


def create_blinded_group(page):
    page.goto("/groups/new/")
    page.get_by_label("Name of the group").fill("Epidural")
    page.get_by_label("Arms", exact=True).fill("Ropivacaine\nLevobupivacaine")
    page.get_by_label("Unit of the level").fill("mg")
    page.get_by_label("Name of the response").fill("pain relief")
    page.get_by_label("Target probability").fill("50%")
    page.get_by_label("Lowest level").fill("700")
    page.get_by_label("Highest level").fill("762")
    page.get_by_role("group", name="Is it blinded?").get_by_label("Yes").check()
    click_button(page, "Create the group")
    expect(page.get_by_text("You are blinded")).to_be_visible()


def test_blinded_study_from_creation_to_unblinding(pages):
    admin, pharmacist = pages
    create_blinded_group(admin)
    group_url = admin.url
    admin.goto(f"{group_url}unblinded/")
    admin.get_by_label("Username").fill("pharmacist")
    click_button(admin, "Name who prepares doses")
    pharmacist.goto(f"{group_url}doses/")

    click_link(admin, "Subjects")
    admin.get_by_label("Subject id").fill("P-001")
    click_button(admin, "Enroll")
    expect(admin.get_by_role("status")).to_contain_text("Subject P-001 is enrolled")
    expect(admin.locator("main")).not_to_contain_text("caine")
    expect(admin.locator("main")).not_to_contain_text("731 mg")
    dose = pharmacist.get_by_role("row").filter(has_text="P-001")
    expect(dose).to_contain_text("731 mg")
    arm = dose.get_by_role("cell").first.inner_text()
    click_link(pharmacist, "Open the label")
    expect(pharmacist.locator("#label")).to_contain_text("P-001")
    expect(pharmacist.locator("main")).not_to_contain_text(arm)

    admin.get_by_text("Add a note").click()
    admin.get_by_label("Note").fill("Comfortable")
    admin.route("**/subjects/1/", lambda route: route.abort(), times=1)
    click_button(admin, "Pain relief")
    expect(admin.get_by_text("The server did not respond")).to_be_visible()
    admin.reload()
    expect(admin.locator("#chosen-outcome")).to_contain_text("You chose Pain relief")
    expect(admin.get_by_label("Note")).to_have_value("Comfortable")
    click_button(admin, "Pain relief")
    expect(admin.get_by_role("status")).to_contain_text("P-001 is recorded: Pain relief")
    assert admin.evaluate("Object.keys(localStorage).filter(k => k.startsWith('outcome'))") == []

    click_link(admin, "Blinding")
    click_link(admin, "Unblind the whole group")
    admin.get_by_label("Reason").fill("Database lock")
    admin.get_by_label("I understand").check()
    click_button(admin, "Unblind the whole group")
    click_link(admin, "Subjects")
    expect(admin.get_by_role("row").filter(has_text="P-001")).to_contain_text(
        f"{arm} 731 mg", use_inner_text=True
    )
