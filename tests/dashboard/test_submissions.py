"""Forms that are sent twice."""

import re
from pathlib import Path

from tests.dashboard.conftest import TEMPLATE_DIRECTORY
from tests.dashboard.pages import PASSWORD, get_page_text
from trials.models import ApiKey, IdempotencyRecord, Trial, User


def get_key_field(page, action=""):
    """Return the idempotency key of the page's last form, or of the form with `action`."""
    keys = re.findall(rf'(?s){action}.*?name="idempotency_key" value="(\w+)"', page.text)
    return {"idempotency_key": keys[-1]}


def test_every_post_form_has_tokens():
    for path in Path(TEMPLATE_DIRECTORY).rglob("*.html"):
        for form in re.findall(r"(?s)<form.*?</form>", path.read_text()):
            if re.search('method="post"|submit_attributes', form):
                assert "{% csrf_token %}" in form, path


def test_resent_form_redirects_to_first_result(api, investigator):
    url = f"{api.create_trial()}/clone/"
    fields = {"name": "Copy", **get_key_field(investigator.get(url))}

    first, resent = (investigator.submit_form(url, **fields) for _ in range(2))
    changed = investigator.submit_form(url, **fields | {"name": "Edited"})

    assert first.redirect_chain == resent.redirect_chain == changed.redirect_chain
    assert "sent twice, and stored once" in get_page_text(resent)
    assert "later changes to it were not" in get_page_text(changed)
    assert Trial.objects.count() == 2


def test_invalid_form_leaves_key_unused(api, investigator):
    url = f"{api.create_trial()}/clone/"
    key_field = get_key_field(investigator.get(url))

    for name in ("", "Copy"):
        investigator.submit_form(url, name=name, **key_field)

    assert Trial.objects.filter(name="Copy").exists()


def test_reloaded_key_pages_issue_no_second_key(api, admin):
    trial, admin_url = api.create_trial(), "/admin/trials/apikey/add/"
    for url, fields in [
        (f"{trial}/key/", get_key_field(admin.get(f"{trial}/"), "/key/")),
        (admin_url, {"name": "Reader", **get_key_field(admin.get(admin_url))}),
    ]:
        key_count = ApiKey.objects.count()

        first, reloaded = (admin.submit_form(url, **fields) for _ in range(2))

        secret = re.search(r"rm_\w{48}", first.text)[0]
        assert "A key or secret is shown only once" in get_page_text(reloaded)
        assert secret not in reloaded.text + repr(list(IdempotencyRecord.objects.values()))
        assert ApiKey.objects.count() == key_count + 1


def test_user_form_is_stored_once_and_rejects_other_case(admin):
    url = "/admin/trials/user/add/"
    fields = {"role": "viewer", "password1": PASSWORD, "password2": PASSWORD}
    key_field = get_key_field(admin.get(url))

    *_, resent = (admin.submit_form(url, username="olga", **fields, **key_field) for _ in range(2))
    rejected = admin.submit_form(url, username="Olga", **fields)

    assert "sent twice, and stored once" in get_page_text(resent)
    assert "must differ by more than case" in get_page_text(rejected)
    assert User.objects.count() == 2
