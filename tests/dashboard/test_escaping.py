from django.core.files.uploadedfile import SimpleUploadedFile

from tests.dashboard.pages import get_figure, run_queued_jobs
from tests.support.client import BINARY
from trials.models import ApiKey

MARKUP = "<u x='1'>\"</script>"


def test_pages_escape_user_text(api, admin):
    labels = {"name": MARKUP, "unit": MARKUP, "response_name": MARKUP}
    trial = f"/trials/{api.post('/trials', {**labels, 'design': BINARY}).json()['id']}"
    texts = {"reason": MARKUP, "subject": MARKUP, "note": MARKUP}
    api.post(f"{trial}/observations", {"step": 1, "response": 1, "level": 50, **texts})
    api.post(f"{trial}/observations/1/corrections", {"response": 0, "reason": MARKUP})
    spec = {"steps": 2, "replicates": 2, "designs": [BINARY]}
    scenarios = [{"curve": "probit", "midpoint": 4, "spread": 1}]
    study = api.post("/studies", {"name": MARKUP, "scenarios": scenarios, **spec}).json()["id"]
    run_queued_jobs()
    schedule = api.post("/schedules", {"name": MARKUP, "cron": "0 0 * * *", "study": study})
    admin.post(f"{trial}/key/")
    key = ApiKey.objects.get(role="operator")
    upload = SimpleUploadedFile("a.csv", f"level\tresponse\t{MARKUP}\n1\t1\tx\n".encode())
    design = {"rate": "50%", "min_level": "0", "max_level": "9"}

    paths = [
        *(
            f"{trial}/{suffix}"
            for suffix in ("", "bench/", "bench/news/", "observations/", "audit/")
        ),
        *(f"{trial}/{suffix}" for suffix in ("report/", "rename/", "observations/1/correct/")),
        *("/", "/studies/", f"/studies/{study}/", f"/studies/{study}/schedule/"),
        *("/schedules/", f"/schedules/{schedule.json()['id']}/"),
        *("/admin/trials/apikey/add/", f"/admin/trials/apikey/{key.id}/change/"),
    ]
    pages = [
        *map(admin.get, paths),
        admin.get("/", {"search": MARKUP}),
        admin.submit_form(f"{trial}/bench/", step=2, level=5, response=MARKUP),
        admin.submit_form(f"{trial}/bench/", step=2, level=5, response=1),
        admin.submit_form("/trials/new/", **labels, **design, file=upload),
    ]
    for page in pages:
        assert "&lt;u x=" in page.text, page.request["PATH_INFO"]
        assert "<u x" not in page.text, page.request["PATH_INFO"]


def test_chart_labels_escape_html(api, operator):
    labels = {"name": "A", "unit": "<b>mg</b>", "response_name": '<a href="/x">R&D</a>'}
    trial = f"/trials/{api.post('/trials', {**labels, 'design': BINARY}).json()['id']}"
    api.submit_responses(trial, 1, 0)
    page = operator.get(f"{trial}/")
    for name in ("path", "curve"):
        assert "Level (&lt;b&gt;mg&lt;/b&gt;)" in str(get_figure(page, name))
        assert "<" not in str(get_figure(page, name))
