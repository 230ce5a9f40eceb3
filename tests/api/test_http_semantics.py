import pytest

from tests.support.client import assert_problem


@pytest.mark.parametrize("suffix", ["", "/observations", "/export.csv", "/pause"])
def test_options_request_succeeds_and_lists_allowed_methods(api, suffix):
    url = f"{api.base_url}{api.create_trial()}{suffix}"

    response = api.client.options(url)

    assert response.status_code == 204
    assert response["Allow"] == api.client.put(url)["Allow"]
    assert "OPTIONS" in response["Allow"]


def test_duplicate_query_parameter_is_rejected(api):
    trial = api.create_trial()

    preview = api.get(f"{trial}/preview", response=[0, 1])
    upload = api.post(f"{trial}/import?sheet=a&sheet=b", "level,response\n1,1", "text/csv")

    assert assert_problem(preview, 400, "response")["errors"][0]["code"] == "duplicate_parameter"
    assert assert_problem(upload, 400, "sheet")["errors"][0]["code"] == "duplicate_parameter"
