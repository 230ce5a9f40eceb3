import subprocess
import sys

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.dashboard.pages import get_traces
from tests.support.client import BINARY
from trials.dashboard.summaries import BIN_COUNT, MAX_PLOTTED_STEPS

STUDY = {
    "steps": 2,
    "replicates": 2,
    "designs": [BINARY],
    "scenarios": [{"curve": "probit", "midpoint": 4, "spread": 1}],
}


def test_query_count_is_independent_of_row_count(api, admin):
    trial = api.create_trial()
    suffixes = ("", "bench/", "observations/", "audit/", "report/")
    models = ("trial", "observation", "correction", "auditentry", "study", "apikey", "user")
    paths = [
        *("/", "/studies/", "/schedules/"),
        *(f"{trial}/{suffix}" for suffix in suffixes),
        *(f"/admin/trials/{model}/" for model in models),
    ]

    def add_rows(count):
        for _ in range(count):
            api.submit_responses(api.create_trial(), 1)
            step = api.submit_responses(trial, 1, 0)[0]["step"]
            api.post(f"{trial}/observations/{step}/corrections", {"level": 5.5, "reason": "Vial"})
            study = api.post("/studies", STUDY).json()["id"]
            api.post("/schedules", {"name": "S", "cron": "0 0 * * *", "study": study})

    def count_queries(path):
        with CaptureQueriesContext(connection) as queries:
            assert admin.get(path).status_code == 200
        return len(queries)

    add_rows(1)
    baseline_counts = {path: count_queries(path) for path in paths}
    add_rows(3)  # One query per row would change the count with any number of extra rows.
    assert {path: count_queries(path) for path in paths} == baseline_counts


def test_report_downsamples_and_bins_long_trial(api, operator):
    trial = api.create_trial()
    rows = "".join(f"{1 + step / 200},{int(step % 7 < step / 150)}\n" for step in range(1001))
    assert api.post(f"{trial}/import", f"level,response\n{rows}", "text/csv").status_code == 201
    page = operator.get(f"{trial}/report/")

    traces = get_traces(page, "path")
    steps = traces["Response"]["x"] + traces["No response"]["x"]
    assert (min(steps), max(steps)) == (1, 1001)
    assert MAX_PLOTTED_STEPS / 2 < len(steps) <= MAX_PLOTTED_STEPS + 1
    assert len(traces["Estimate"]["x"]) > 50
    level_bins = page.context["level_bins"]
    assert (len(level_bins), sum(level_bin.observations for level_bin in level_bins)) == (
        BIN_COUNT,
        1001,
    )


def test_estimate_line_keeps_imported_points_after_new_step(api, operator):
    trial = api.create_trial()
    rows = "".join(f"{4 + step % 3},{int(step % 3 > step % 2)}\n" for step in range(700))
    assert api.post(f"{trial}/import", f"level,response\n{rows}", "text/csv").status_code == 201
    imported = get_traces(operator.get(f"{trial}/"), "path")["Estimate"]["x"]
    api.submit_responses(trial, 1)
    assert len(imported) > 100
    assert get_traces(operator.get(f"{trial}/"), "path")["Estimate"]["x"] == [*imported, 701]


@pytest.mark.slow
def test_web_process_does_not_import_plotly():
    program = "import sys, tests.settings, rmserver.wsgi; sys.exit('plotly' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
