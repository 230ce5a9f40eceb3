"""A server with memory and CPU limits rejects input that far exceeds the documented limits."""

import io
import json
import zipfile

import psutil
import pytest

from tests.support.client import BINARY, CONTINUOUS

MEMORY_MARGIN_BYTES = 300_000_000
CPU_MARGIN_SECONDS = 20
LINEAR = {"curve": "linear", "slope": 1, "intercept": 0, "noise_sd": 1}
STUDY = {"steps": 10, "replicates": 10, "designs": [CONTINUOUS], "scenarios": [LINEAR]}


def build_oversized_workbook():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as workbook:
        workbook.writestr("xl/sharedStrings.xml", bytes(MEMORY_MARGIN_BYTES))
    return file.getvalue()


def generate_invalid_requests(trial):
    for change in (
        {"min_level": -1e308, "max_level": 1e308},
        {"resolution": 1e-300},
        {"levels": list(range(100_000))},
        {"cohort_size": 10**30},
    ):
        yield "/trials", json.dumps({"name": "x", "design": BINARY | change})
    for change in (
        {"replicates": 10**18},
        {"steps": 100_000, "replicates": 10**8},
        {"designs": [CONTINUOUS] * 5000},
        {"designs": [{}] * 200_000},
    ):
        yield "/studies", json.dumps(STUDY | change)
    for change in ({"response": 1e308}, {"note": "x" * 900_000}, {"note": "\0"}):
        yield f"{trial}/observations", json.dumps({"step": 1, "response": 1} | change)
    yield f"{trial}/observations", '{"step":' * 100_000
    yield f"{trial}/observations", json.dumps(dict.fromkeys(range(60_000), 0))
    for content in (
        "level,response\n" + "1,1\n" * 2_000_000,
        "," * 9_000_000,
        build_oversized_workbook(),
    ):
        yield f"{trial}/import", content


@pytest.mark.skipif(not psutil.LINUX, reason="requires prlimit")
def test_api_rejects_oversized_input_within_resource_limits(service):
    web, api = service.prepare().start_web(), service.create_client()
    trial = api.create_trial(CONTINUOUS)
    for process in web.get_process_tree():
        process.rlimit(psutil.RLIMIT_DATA, (process.memory_info().data + MEMORY_MARGIN_BYTES,) * 2)
        process.rlimit(
            psutil.RLIMIT_CPU, (int(sum(process.cpu_times()[:2])) + CPU_MARGIN_SECONDS,) * 2
        )

    for path, body in generate_invalid_requests(trial):
        response = api.post(path, body)
        assert response.status_code in (400, 413), (path, body[:100])
        assert len(response.content) < 5000

    assert api.get_json(trial)["observations"] == 0
    assert len(api.list_results("/trials")) == 1
    assert api.list_results("/studies") == []
