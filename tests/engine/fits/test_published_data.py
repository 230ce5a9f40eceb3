"""Comparisons with R 4.2.2 (upndown 0.4.0 and glm) and gonogo's manual, on published studies."""

import numpy as np
import pytest

from trials.engine import Design
from trials.engine.fits import analyse

REFERENCES = [
    ("benhamou2003_ropivacaine", 0.5, 0.09383622, 0.09109268, 0.09103690),
    ("benhamou2003_levobupivacaine", 0.5, 0.06842105, 0.07994488, 0.07975471),
    ("george2010_phenylephrine", 0.9, 148.565815, 149.772989, 147.602804),
    ("gorla2017_751", 0.5, 41.1724138, 40.8110728, 40.8414837),
    ("neuenschwander2008_phase1", 0.5, 22.1428572, None, None),
    ("ardec_hotwire_3pod", 0.5, None, 10.9324859, 10.9279635),
    ("neyer1994_table1", 0.5, None, 5.39218465, 5.42607196),
    ("gonogo_3pod_scalefree", 0.9, None, 11.3672433, 11.3827868),
    ("bliss1935_beetles", 0.5, 1.7842, 1.77085236, 1.77172096),
    ("finney1971_insecticide", 0.5, 4.95011762, 5.43436575, 5.33056864),
]


@pytest.fixture
def fit_study(shared_data):
    def run_fits(study, target, scale="linear"):
        data = np.loadtxt(shared_data / f"{study}.csv", delimiter=",", skiprows=1)
        design = Design(response="binary", target=0.5, min_level=0.01, max_level=200, scale=scale)
        return analyse(design, *data.T, target=target, confidence=0.9).fits

    return run_fits


@pytest.mark.parametrize(("study", "target", "isotonic", "probit", "logit"), REFERENCES)
def test_estimates_match_r(fit_study, check_reference, study, target, isotonic, probit, logit):
    fits = fit_study(study, target)
    for name, expected in {"isotonic": isotonic, "probit": probit, "logit": logit}.items():
        if expected is not None:
            source = "upndown 0.4.0" if name == "isotonic" else "R's glm"
            quantity = f"{study}: {name} level for a rate of {target}"
            check_reference(source, quantity, fits[name].value, expected, abs=1e-5)


@pytest.mark.parametrize(
    ("target", "interval"), [(0.9, (10.765502, 12.256497)), (0.5, (9.159269, 10.755014))]
)
def test_probit_profile_intervals_match_gonogo_manual(fit_study, check_reference, target, interval):
    probit = fit_study("gonogo_3pod_scalefree", target)["probit"]
    quantity = f"gonogo_3pod_scalefree: 90% profile interval of the level for a rate of {target}"
    ends = probit.profile_lower, probit.profile_upper
    check_reference("gonogo's manual", quantity, ends, interval, abs=1e-3)


@pytest.mark.parametrize(
    ("study", "expected_reason"),
    [
        ("gonogo_no_overlap_n17", "from 12.4 to 12.5"),
        # Both outcomes occur at 20 only. The likelihood is monotone in the slope, so glm's
        # estimates for this study depend on its convergence tolerance.
        ("neuenschwander2008_phase1", "at 20 alone"),
    ],
)
@pytest.mark.parametrize("name", ["probit", "logit"])
def test_regression_has_no_fit_for_separated_study(fit_study, study, expected_reason, name):
    fit = fit_study(study, 0.5)[name]
    assert fit.value is None
    assert expected_reason in fit.reason


@pytest.mark.parametrize(
    ("study", "scale", "has_interval"),
    [
        ("bliss1935_beetles", "linear", True),  # Its levels are logarithms.
        ("finney1971_insecticide", "log", True),
        ("finney1971_insecticide", "linear", False),
    ],
)
def test_probit_has_interval_unless_deviance_rejects_bioassay(
    fit_study, study, scale, has_interval
):
    fit = fit_study(study, 0.5, scale)["probit"]
    assert (fit.lower is not None) == (fit.goodness_of_fit.p_value > 0.05) == has_interval
