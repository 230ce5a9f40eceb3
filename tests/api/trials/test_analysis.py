import pytest

from tests.engine.fits.support import INPUTS
from tests.support.client import CONTINUOUS, assert_problem

R_FITS = "R, with controls, guess rates and staircases"
LOG_SCALE = {"scale": "log", "min_level": 0.5, "max_level": 40}
INHIBITION = LOG_SCALE | {"response": "continuous", "target": 5, "direction": "decreasing"}
FORCED_CHOICE = {"target": 0.75, "guess_rate": 0.5, "lapse_rate": 0}
VON_FREY = {
    "scale": "log",
    "min_level": None,
    "max_level": None,
    "levels": [2.0**exponent for exponent in range(-5, 6)],
    "method": {"name": "up_and_down"},
}


def test_analysis_of_published_data_matches_reference_fits(api, shared_data):
    trial = api.create_trial(min_level=0.01, max_level=0.2)
    content = (shared_data / "benhamou2003_ropivacaine.csv").read_bytes()
    estimate = api.post(f"{trial}/import", content, "text/csv").json()["estimate"]

    analysis = api.get(f"{trial}/analysis", confidence=0.9).json()

    values = {name: analysis["fits"][name]["value"] for name in ("isotonic", "probit", "logit")}
    assert values == pytest.approx(
        {"isotonic": 0.09383622, "probit": 0.09109268, "logit": 0.0910369}
    )
    assert estimate["lower"] < 0.094 < estimate["upper"]


@pytest.mark.parametrize("responses", [[], [0] * 5, [1] * 5])
def test_fits_without_both_outcomes_are_null_with_reason(api, responses):
    trial = api.create_trial()
    api.submit_responses(trial, *responses)

    fits = api.get(f"{trial}/analysis").json()["fits"]

    assert set(fits) == {"isotonic", "probit", "logit"}
    assert all(fit["value"] is None and fit["reason"] for fit in fits.values())


def test_fits_give_no_interval_while_no_effect_is_shown(api):
    trial = api.create_trial(target=0.9)
    for step in range(1, 41):
        [response] = api.submit_responses(trial, int(step % 5 > 0))
    assert [warning["code"] for warning in response["warnings"]] == ["no_effect_shown"]

    fits = api.get(f"{trial}/analysis", target=0.8).json()["fits"].values()

    assert all(fit["lower"] is None and fit["upper"] is None and fit["reason"] for fit in fits)
    assert any("has an effect" in fit["reason"] for fit in fits)


def test_analysis_uses_corrections_and_requested_target(api):
    trial = api.create_trial(CONTINUOUS)
    content = "level,response\n" + "".join(f"{x},{2 * x - 6}\n" for x in range(8)) + "3,99\n"
    api.post(f"{trial}/import", content, "text/csv")
    api.post(f"{trial}/observations/9/corrections", {"void": True, "reason": "Bubble"})

    fits = api.get(f"{trial}/analysis", target=2).json()["fits"]

    assert fits["local_line"]["value"] == pytest.approx(4)


@pytest.mark.parametrize(
    "query",
    [
        {"target": 1},
        {"target": "nan"},
        {"confidence": 90},
        {"confidance": 0.9},
        {"sided": "both"},
        {"quantiles": "0.5," * 20 + "0.5"},
        {"level": -1},
    ],
)
def test_analysis_rejects_invalid_query(api, query):
    trial = api.create_trial(scale="log", min_level=1)
    assert_problem(api.get(f"{trial}/analysis", **query), 400, *query)


def fetch_fits(api, content, query=None, **design):
    """Import `content` into a new trial, and return its fits."""
    trial = api.create_trial(**design)
    response = api.post(f"{trial}/import", content, "text/csv")
    assert response.status_code < 300, response.json()
    return api.get(f"{trial}/analysis", **query or {}).json()["fits"]


def get_parameters(fit, names):
    return {name: fit["parameters"][name]["value"] for name in names}


def test_analysis_returns_requested_quantiles_side_and_response(api):
    content = (INPUTS / "control_mortality.csv").read_bytes()
    query = {"quantiles": "0.5,0.999", "sided": "upper", "level": 8.20701}
    probit = fetch_fits(api, content, query, **LOG_SCALE)["probit"]
    median, extreme = probit["quantiles"]
    assert median == probit["parameters"]["midpoint"] | {"fraction": 0.5}
    assert extreme["lower"] is None
    assert median["upper"] < extreme["value"] < extreme["upper"]
    assert probit["response"]["value"] == pytest.approx((1 + 0.265) / 2, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "design", "fit", "expected"),
    [
        (
            "zero_control_log",
            INHIBITION | {"min_level": 0.1, "max_level": 50},
            "logistic4",
            {"midpoint": 3.38665, "slope": 2.06878, "bottom": 1.05479, "top": 8.85129},
        ),
        ("control_mortality", LOG_SCALE, "probit", {"bottom": 0.265, "midpoint": 8.20701}),
        ("guess_rate", FORCED_CHOICE | {"max_level": 12}, "probit", {"midpoint": 6.00586}),
        ("short_staircase", VON_FREY, "dixon", {"midpoint": 10.951}),
    ],
)
def test_parameters_of_imported_file_match_reference(api, name, design, fit, expected):
    fits = fetch_fits(api, (INPUTS / f"{name}.csv").read_bytes(), **design)
    assert get_parameters(fits[fit], expected) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("study", "design", "fit", "expected"),
    [
        (
            "finney1944_pyrethrins",
            {"scale": "log", "min_level": 0.001, "max_level": 0.1},
            "probit",
            {"bottom": 0.585284, "midpoint": 0.0113182},
        ),
        (
            "inderjit2002_ryegrass",
            INHIBITION,
            "logistic4",
            {"midpoint": 3.05796, "slope": 2.98223, "bottom": 0.48141, "top": 7.79296},
        ),
        (
            "psignifit_2afc",
            FORCED_CHOICE | {"max_level": 0.02},
            "probit",
            {"midpoint": 0.00464782, "spread": 0.00141626},
        ),
        (
            "gorla2017_751",
            {"min_level": 30, "max_level": 50},
            "dixon_mood",
            {"midpoint": 40.833333, "spread": 0.94698},
        ),
    ],
)
def test_parameters_of_published_study_match_r(
    api, shared_data, check_reference, study, design, fit, expected
):
    result = fetch_fits(api, (shared_data / f"{study}.csv").read_bytes(), **design)[fit]
    for name, value in get_parameters(result, expected).items():
        check_reference(R_FITS, f"{study}: {fit} {name}", value, expected[name], rel=1e-4)
    assert result["parameters"]["midpoint"]["lower"] < expected["midpoint"]


@pytest.mark.parametrize(
    ("month", "expected"),
    [("May", 1.25025), ("June", 2.65994), ("August", 4.00969), ("September", 2.12013)],
)
def test_log_probit_of_lamprey_assay_matches_r(api, shared_data, check_reference, month, expected):
    rows = [line.split(",") for line in (shared_data / "ecotox_lamprey.csv").read_text().split()]
    lines = [",".join(row[2:]) for row in rows if row[0] == month and float(row[1]) > 0]
    fits = fetch_fits(api, "\n".join(["level,total,responders", *lines]), **LOG_SCALE)
    quantity = f"ecotox_lamprey, {month}: log-probit LC50"
    check_reference(R_FITS, quantity, fits["probit"]["value"], expected, rel=1e-4)
