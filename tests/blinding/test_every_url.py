"""Every URL is requested by every blinded role, and searched for what it must not reveal."""

import re
from uuid import uuid4

import pytest
from django.db import transaction
from django.urls import URLResolver, get_resolver

from tests.blinding import urls
from tests.blinding.conftest import LEVELS, SECRET_TEXT
from tests.dashboard.pages import DashboardClient
from tests.support.client import ApiClient
from trials.dashboard.admin import site
from trials.models import Role, Trial, TrialGroup

# The integer part and a decimal point, which every display precision has.
LEVEL_PATTERN = "|".join(
    rf"(?<![\w.:-]){int(level)}\.\d" for levels in LEVELS.values() for level in levels
)
ARM_TRIAL_PATTERN = r"A group: [AB]"
CLASSES = {
    "hidden": urls.HIDDEN_PATTERNS,
    "refused": urls.REFUSED_PATTERNS,
    "projected": urls.PROJECTED_PATTERNS,
    "unrelated": urls.UNRELATED_PATTERNS,
}
POST_BODY = {"subject": "S1", "response": 0, "step": 1, "name": "Copy", "reason": "A reason"}
UNBLINDING_PATTERN = r".*/unblind/?"  # Their POST reveals on purpose: see test_unblinding.py.
STATIC_ROUTES = ("api/v1/schema", "api/v1/docs")  # The same for everyone, and slow to render.


def list_routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from list_routes(pattern.url_patterns, route)
        else:
            yield route


def classify_route(route):
    names = (name for name, patterns in CLASSES.items() if re.fullmatch("|".join(patterns), route))
    return next(names, None)


def build_url(route, parameters):
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", lambda match: str(parameters[match[1]]), route)


def send_request(client, method, url):
    """Return the status and all that the response shows. Its writes are rolled back."""
    is_api = url.startswith(("/api/", "/metrics"))
    options = {"content_type": "application/json"} if is_api and method != "get" else {}
    with transaction.atomic():
        response = getattr(client, method)(url, {} if method == "get" else POST_BODY, **options)
        transaction.set_rollback(True)
    return response.status_code, f"{response.headers.get('Location', '')} {response.text}"


def find_secrets(text):
    secrets = [*Trial.with_blinded.values_list("seed", flat=True), TrialGroup.objects.get().seed]
    return re.findall(
        "|".join([LEVEL_PATTERN, ARM_TRIAL_PATTERN, SECRET_TEXT, *map(str, secrets)]), text
    )


def remove_random_values(text):
    return re.sub(r'[0-9a-f-]{32,36}|value="\w{64}"', "", text)


def test_every_url_is_classified():
    unknown_routes = [route for route in list_routes() if not classify_route(route)]

    assert unknown_routes == [], "Classify these URLs in tests/blinding/urls.py."


def test_search_finds_secrets_in_unblinded_responses(study):
    pharmacist = DashboardClient(Role.OPERATOR)
    ApiClient.with_role(Role.ADMIN).post_json(f"{study.path}/unblinded", user="operator")

    for client, url in [
        *((study.pharmacy.client, f"/api/v1{path}") for path in ("/trials", study.arms["A"])),
        (study.pharmacy.client, f"/api/v1{study.path}/enrollments"),
        (study.pharmacy.client, f"/api/v1{study.path}/export.csv"),
        *((pharmacist, path) for path in ("/", f"{study.path}/", f"{study.path}/doses/")),
    ]:
        assert find_secrets(send_request(client, "get", url)[1]), url


@pytest.mark.parametrize("role", Role.values)
def test_no_url_reveals_arm_to_blinded_role(study, role):
    api_client, browser = ApiClient.with_role(role).client, DashboardClient(role)
    unknown_ids = study.parameters | {"trial_id": uuid4(), "forecast_id": uuid4()}

    for route in list_routes():
        if route.startswith("admin/") or route in (*STATIC_ROUTES, "logout/"):
            continue
        client = api_client if route.startswith(("api/", "metrics")) else browser
        url, route_class = build_url(route, study.parameters), classify_route(route)
        is_read_only = route_class == "unrelated" or re.fullmatch(UNBLINDING_PATTERN, route)
        for method in ["get"] if is_read_only else ["get", "post"]:
            status, text = send_request(client, method, url)
            assert status < 500 or route == "api/v1/readiness", (method, route)
            assert find_secrets(text) == [], (method, route)
            if route_class == "refused":
                assert status >= 400, (method, route)
            elif route_class == "hidden" and status != 405:
                unknown_status, unknown_text = send_request(
                    client, method, build_url(route, unknown_ids)
                )
                assert status == unknown_status, (method, route)
                assert remove_random_values(text) == remove_random_values(unknown_text), route


def test_no_admin_page_reveals_arm(study):
    admin = DashboardClient(Role.ADMIN)

    for model in site._registry:
        base_url = f"/admin/trials/{model._meta.model_name}/"
        suffixes = ["", "add/", "?q=A", "?group__seed__gt=0", "?trial__blinded_group__isnull=0"]
        for pk in model._base_manager.values_list("pk", flat=True):
            suffixes.append(f"{pk}/change/")
        for suffix in suffixes:
            response = admin.get(base_url + suffix, follow=True)
            assert find_secrets(response.text) == [], base_url + suffix
