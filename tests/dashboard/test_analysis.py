"""The standard fits, on the trial page and in the report."""

import numpy as np
import pytest

from tests.engine.fits.support import INPUTS


def import_rows(api, trial, levels, responses):
    rows = "".join(
        f"{level},{response}\n" for level, response in zip(levels, responses, strict=True)
    )
    api.post(f"{trial}/import", f"level,response\n{rows}".encode(), "text/csv")


def test_methods_paragraph_names_posterior_interval(api, operator):
    trial = api.create_trial()
    import_rows(api, trial, [1, 2, 3, 4, 5, 6, 7] * 3, [0, 0, 1, 0, 1, 1, 1] * 3)
    methods = operator.get(f"{trial}/report/").context["methods"]
    assert "by probit regression and logit regression, with a posterior interval" in methods


def test_methods_paragraph_omits_fits_that_do_not_exist(api, operator):
    trial = api.create_trial()
    import_rows(api, trial, [1, 2, 3, 4], [0, 0, 1, 1])
    methods = operator.get(f"{trial}/report/").context["methods"]
    assert "isotonic regression (Oron & Flournoy, 2017), with no interval." in methods
    assert "probit" not in methods


def test_contradicted_fit_shows_reason_in_every_interface(api, operator):
    trial = api.create_trial(target=0.75, max_level=12)
    api.post(f"{trial}/import", (INPUTS / "guess_rate.csv").read_bytes(), "text/csv")
    probit = api.get(f"{trial}/analysis").json()["fits"]["probit"]
    assert probit["lower"] is None
    assert probit["profile_lower"] < probit["value"]
    assert probit["reason"] in operator.get_text(f"{trial}/")
    report = operator.get_text(f"{trial}/report/")
    assert probit["reason"] in report
    assert "logit regression, with no interval." in report


def test_excluded_outlier_is_stated_on_trial_page_and_in_methods(api, operator):
    trial = api.create_trial(response="continuous", target=5)
    levels = np.linspace(1, 9, 17)
    responses = np.random.default_rng(0).normal(levels, 0.1)
    responses[8] *= 100
    import_rows(api, trial, levels, responses)
    assert "The fits exclude 1 outlying reading." in operator.get_text(f"{trial}/")
    assert "The fits excluded 1 outlying reading." in operator.get_text(f"{trial}/report/")


def get_table(response):
    """Return the cells of the fit table by row label and fit title."""
    table = response.context["fit_table"]
    return {label: dict(zip(table.titles, cells, strict=True)) for label, cells in table.rows}


@pytest.fixture
def mortality_trial(api):
    trial = api.create_trial(scale="log", min_level=0.5, max_level=40)
    api.post(f"{trial}/import", (INPUTS / "control_mortality.csv").read_bytes(), "text/csv")
    return trial


@pytest.mark.parametrize("page", ["analysis", "report"])
def test_page_shows_chosen_quantile_side_and_level(operator, mortality_trial, page):
    query = "quantiles=99.9%25&sided=upper&level=4&confidence=90%25"
    response = operator.get(f"{mortality_trial}/{page}/?{query}")
    table = get_table(response)
    assert table["Lower plateau"]["Probit"].value == "26.5%"
    assert table["Test of fit"]["Probit"].value == "p = 0.93"
    for prefix in ("99.9% level", "Response at 4"):
        (label,) = (label for label in table if label.startswith(prefix))
        assert table[label]["Probit"].detail.startswith("up to")
    assert "90% upper confidence bound" in response.text


def test_methods_paragraph_states_controls_and_one_sided_bounds(operator, mortality_trial):
    methods = operator.get(f"{mortality_trial}/report/?sided=lower").context["methods"]
    assert "controls at level 0" in methods
    assert "one-sided 95% lower bounds" in methods
    assert "of all intervals" not in methods


def test_curve_chart_has_band_and_controls_on_their_own_axis(operator, mortality_trial):
    figure = operator.get(f"{mortality_trial}/").context["curve_chart"]
    traces = {trace["name"]: trace for trace in figure["data"]}
    assert (traces["Controls"]["x"], traces["Controls"]["xaxis"]) == ([0], "x2")
    assert min(traces["Observed"]["x"]) == 2
    assert traces["Its 95% confidence band"]["fill"] == "toself"


@pytest.mark.parametrize(
    "query", ["quantiles=90", "quantiles=100%25", "level=-1", "confidence=40%25&sided=upper"]
)
def test_invalid_option_is_shown_at_its_field(operator, mortality_trial, query):
    response = operator.get(f"{mortality_trial}/report/?{query}", follow=True)
    assert response.status_code == 400
    assert list(response.context["form"].errors) == [query.split("=")[0]]


def test_report_of_staircase_cites_dixon_estimates(api, operator):
    trial = api.create_trial(method={"name": "up_and_down", "step": 1})
    api.submit_responses(trial, 0, 0, 1, 1, 0, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1, 0)
    response = operator.get(f"{trial}/report/")
    assert "Dixon & Mood (1948) and Dixon’s small-sample estimate" in response.context["methods"]
    assert response.context["fit_table"].titles[-2:] == ["Dixon–Mood", "Dixon"]


def test_report_of_decreasing_curve_words_target_and_quantiles_as_fractions(api, operator):
    trial = api.create_trial(
        response="continuous",
        objective="curve",
        direction="decreasing",
        scale="log",
        min_level=0.1,
        max_level=50,
    )
    api.post(f"{trial}/import", (INPUTS / "zero_control_log.csv").read_bytes(), "text/csv")
    response = operator.get(f"{trial}/report/")
    assert "is 50% of the way from its lower plateau" in response.context["methods"]
    (cell,) = get_table(response)["Level with 10% remaining (mg)"].values()
    assert float(cell.value) == pytest.approx(3.38665 * 9 ** (1 / 2.06878), abs=0.01)
