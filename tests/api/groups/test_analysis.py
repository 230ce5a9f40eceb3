import csv

import pytest

from tests.support.client import assert_problem
from tests.support.groups import STAIRCASE, create_group, get_arm_paths, run_subjects

LOG_DESIGN = {
    "response": "binary",
    "target": 0.5,
    "min_level": 0.01,
    "max_level": 9,
    "scale": "log",
}


def import_group(api, design, lines):
    group = create_group(api, [], design=design)
    response = api.post(f"{group}/import?group_column=arm", "\n".join(lines), "text/csv")
    assert response.status_code < 300, response.json()
    return group


def test_analysis_of_benhamou_arms_gives_reference_ratio(api, shared_data, check_reference):
    lines = ["arm,level,response"]
    for drug in ("levobupivacaine", "ropivacaine"):
        rows = (shared_data / f"benhamou2003_{drug}.csv").read_text().splitlines()[1:]
        lines += (f"{drug},{row}" for row in rows)
    group = import_group(api, LOG_DESIGN | {"scale": "linear", "max_level": 0.2}, lines)
    [comparison] = api.get_json(f"{group}/analysis")["comparisons"]
    ratio = comparison["ratio"]["isotonic"]["value"]
    check_reference("Benhamou et al. (2003)", "Ratio of isotonic ED50s", ratio, 1.3715, abs=5e-5)


def test_analysis_of_lamprey_months_gives_reference_levels(api, shared_data, check_reference):
    rows = csv.DictReader((shared_data / "ecotox_lamprey.csv").read_text().splitlines())
    lines = ["arm,level,total,responders"] + [
        "{group},{level},{total},{responders}".format(**row)
        for row in rows
        if float(row["nominal"])
    ]
    analysis = api.get_json(f"{import_group(api, LOG_DESIGN, lines)}/analysis")
    expected = {"May": 1.25025, "June": 2.65994, "August": 4.00969, "September": 2.12013}
    actual = {arm["name"]: arm["fits"]["probit"]["value"] for arm in analysis["arms"]}
    for month, level in expected.items():
        check_reference(
            "R's ecotox, lamprey", f"Probit LC50, {month}", actual[month], level, rel=1e-5
        )
    ratios = [each["ratio"]["probit"]["value"] for each in analysis["comparisons"]]
    assert ratios == pytest.approx([x / 1.25025 for x in [*expected.values()][1:]], rel=1e-4)


def test_analysis_has_fits_of_each_trial(api):
    group = create_group(api, [STAIRCASE] * 2)
    run_subjects(api, group, [1, 1, 0, 0, 0, 0, 1, 1, 1, 0, 0, 1])
    analysis = api.get_json(f"{group}/analysis", reference="B", confidence=0.8)
    assert [(each["arm"], each["reference"]) for each in analysis["comparisons"]] == [("A", "B")]
    for arm, trial in zip(analysis["arms"], get_arm_paths(api, group).values(), strict=True):
        assert arm["fits"] == api.get_json(f"{trial}/analysis", confidence=0.8)["fits"]


def test_analysis_of_empty_group_has_no_numbers(api):
    [comparison] = api.get_json(f"{create_group(api)}/analysis")["comparisons"]
    assert "no observations" in comparison["ratio"]["probit"]["reason"]
    assert api.get_json(f"{create_group(api, [], design=STAIRCASE)}/analysis")["arms"] == []


@pytest.mark.parametrize(("name", "value"), [("reference", "C"), ("target", 2), ("confidence", 1)])
def test_analysis_rejects_invalid_option(api, name, value):
    assert_problem(api.get(f"{create_group(api)}/analysis", **{name: value}), 400, name)
