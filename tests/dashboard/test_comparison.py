import pytest

from tests.dashboard.pages import DashboardClient, get_page_text, get_traces, run_queued_jobs
from tests.support.client import ApiClient, assert_problem
from tests.support.groups import STAIRCASE, create_group, create_unblinded_client, run_subjects
from trials.models import Role


@pytest.fixture
def viewer(db):
    return DashboardClient(Role.VIEWER)


def import_staircases(api, arm_count):
    group = create_group(api, [], design=STAIRCASE)
    steps = [(4, 1), (3, 0), (4, 0), (5, 1), (4, 1), (3, 1), (2, 0), (3, 0)] * 2
    rows = (f"<P{i}>,C{i % 2},{x + i % 2},{y}" for i in range(arm_count) for x, y in steps)
    content = "\n".join(["arm,label.condition,level,response", *rows])
    api.post(f"{group}/import?group_column=arm", content, "text/csv")
    return group


def test_analysis_page_overlays_curves_and_escapes_names(api, viewer):
    response = viewer.get(f"{import_staircases(api, 2)}/analysis/", {"fit": "probit"})
    assert "Fit: Probit." in get_page_text(response)
    assert "1.29" in get_page_text(response)  # 4.5 / 3.5
    assert get_traces(response, "curves").keys() == {"&lt;P0&gt;", "&lt;P1&gt;"}
    assert "<P0>" not in response.text


def test_report_of_many_arms_summarizes_labels(api, viewer):
    response = viewer.get(f"{import_staircases(api, 8)}/report/")
    assert "condition: C1 4 4 4.5" in get_page_text(response)
    assert "(n = 128) were not randomized" in get_page_text(response)
    assert response.text.count("<polyline") == 8


def test_report_counts_subjects_and_lists_unblinding(api, viewer):
    group = create_group(api, [STAIRCASE] * 2, blinded=True, block_sizes=[2])
    pharmacy = create_unblinded_client(group, Role.INVESTIGATOR)
    run_subjects(api, group, [1, 1, 0, 0])
    for subject in ("S1", "S2"):
        pharmacy.post_json(f"{group}/corrections", subject=subject, void=True, reason="Withdrew")
    pending_arm = pharmacy.post_json(f"{group}/enrollments", subject="S5")["arm"]
    assert viewer.get(f"{group}/report/").status_code == 403
    ApiClient.with_role(Role.ADMIN).post_json(f"{group}/unblind", reason="Database locked")
    text = viewer.get_text(f"{group}/report/")
    for arm in "AB":
        pending_count = int(arm == pending_arm)
        assert f"{arm} Void, Withdrew: 1 {2 + pending_count} 0 1 {pending_count} 1" in text
    assert "Subjects (n = 5) were randomized" in text
    assert "Pharmacy" in text


def test_report_with_invalid_option_redirects_to_error(api, viewer):
    response = viewer.get(f"{create_group(api)}/report/", {"target": "200%"}, follow=True)
    assert response.status_code == 400
    assert "field-error" in response.text


def test_study_gives_power_and_sample_size(api, viewer):
    spec = {"steps": 30, "replicates": 50, "designs": [STAIRCASE], "seed": 1}
    spec["scenarios"] = [{"curve": "probit", "midpoint": 3, "spread": 0.7}]
    study, plain = (
        f"/studies/{api.post_json('/studies', **spec, ratio=r)['id']}" for r in (1.6, None)
    )
    run_queued_jobs()
    assert api.list_results(f"{study}/results")[0]["power"] > 0.6
    [size] = api.list_results(f"{study}/sample-size", power=0.6)
    text = viewer.get_text(f"{study}/", criterion="power", wanted="60%")
    assert "Power to detect a ratio of 1.6" in text
    assert f" {size['observations']} Designs" in text
    assert_problem(api.get(f"{plain}/sample-size", power=0.8), 400, "power")
