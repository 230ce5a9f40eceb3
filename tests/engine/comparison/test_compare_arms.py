import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, ndtr
from scipy.stats import binom, t

from trials.engine import Design
from trials.engine.comparison import ArmData, compare_arms
from trials.engine.comparison.calibration import is_sequential
from trials.engine.comparison.contrasts import compute_difference, compute_ratio
from trials.engine.fits import Quantity

FIELDS = {"response": "binary", "target": 0.5, "min_level": 0.1, "max_level": 100, "scale": "log"}
LEVELS = np.geomspace(1, 32, 6)


def create_binary_arm(name, midpoint, spread=0.8, bottom=0, count=100, unit="", **fields):
    """The responders at each level are the expected number. With `bottom`, there are controls."""
    design = Design(**FIELDS | fields)
    sign = 1 if design.direction == "increasing" else -1
    levels, rates = LEVELS, bottom + (1 - bottom) * ndtr(sign * np.log(LEVELS / midpoint) / spread)
    if bottom:
        levels, rates = np.append(0, levels), np.append(bottom, rates)
    responses = np.arange(count) < np.round(count * rates)[:, np.newaxis]
    return ArmData(name, design, levels.repeat(count), responses.ravel(), unit)


def create_continuous_arm(name, midpoint, top=10, sign=1):
    direction = "increasing" if sign > 0 else "decreasing"
    design = Design(**FIELDS | {"response": "continuous", "target": 5, "direction": direction})
    levels = np.geomspace(0.2, 90, 10).repeat(4)
    noise = np.random.default_rng(midpoint).normal(0, 0.2, levels.size)
    return ArmData(name, design, levels, top * expit(sign * 2 * np.log(levels / midpoint)) + noise)


def compare_pair(*arms, **options):
    return compare_arms(arms, **options).comparisons[0]


def test_difference_combines_opposite_bounds():
    arm, reference = Quantity(value=20, lower=17, upper=25), Quantity(value=15, lower=3, upper=19)
    assert compute_difference(arm, reference, (1, 1)) == Quantity(value=5, lower=0, upper=18)


@pytest.mark.parametrize(
    ("reference", "missing", "reason"),
    [
        (Quantity(value=1, upper=2, reason="Open."), {"upper"}, "In the reference: Open."),
        (Quantity(value=1, lower=-1, upper=2), {"upper"}, "reaches 0"),
        (Quantity(value=-1, lower=-2, upper=2), {"value", "lower", "upper"}, "positive levels"),
        (Quantity(reason="No data."), {"value", "lower", "upper"}, "No data."),
    ],
)
def test_ratio_gives_reason_for_missing_number(reference, missing, reason):
    ratio = compute_ratio(Quantity(value=2, lower=1, upper=3), reference, (1, 1))
    assert {name for name, value in ratio if value is None} == missing
    assert reason in ratio.reason


def test_other_reference_gives_reciprocal_results():
    arms = create_binary_arm("A", 4), create_binary_arm("B", 8)
    forward, backward = compare_pair(*arms), compare_pair(*arms, reference="B")
    assert forward.ratio["probit"].value == pytest.approx(2, rel=0.02)
    assert forward.ratio["probit"].lower == pytest.approx(1 / backward.ratio["probit"].upper)
    assert forward.potency.lower == pytest.approx(1 / backward.potency.upper, rel=1e-4)


@pytest.mark.parametrize(
    ("fields", "reason"), [({"unit": "g"}, "one unit"), ({"target": 0.9}, "different targets")]
)
def test_incomparable_arms_have_no_ratio_or_difference(fields, reason):
    result = compare_pair(create_binary_arm("A", 4), create_binary_arm("B", 8, **fields))
    for quantity in (*result.ratio.values(), *result.difference.values()):
        assert quantity.value is None
        assert reason in quantity.reason


def test_negative_levels_give_difference_only():
    design, arm = Design(**FIELDS | {"scale": "linear", "min_level": -9}), create_binary_arm("", 8)
    result = compare_pair(*(ArmData(str(n), design, arm.levels - n, arm.responses) for n in (3, 1)))
    assert result.difference["isotonic"].value == pytest.approx(2)
    assert "positive levels" in result.ratio["isotonic"].reason
    assert "positive levels" in result.potency.reason


def test_binary_potency_matches_direct_maximization():
    arms = create_binary_arm("A", 4, 0.7, count=20), create_binary_arm("B", 9, 1, count=20)
    counts = np.array([arm.responses.reshape(6, -1).sum(axis=1) for arm in arms])

    def compute_deviance(midpoints, slopes):
        rates = ndtr((np.log(LEVELS) - midpoints[:, None]) * slopes[:, None])
        return -2 * binom.logpmf(counts, 20, rates).sum()

    parallel = minimize(lambda x: compute_deviance(x[:2], x[2:]), [1.5, 2, 1])
    separate = minimize(lambda x: compute_deviance(x[:2], x[2:]), [1.5, 2, 1, 1])
    potency = compare_pair(*arms, confidence=0.9).potency
    assert potency.value == pytest.approx(np.exp(parallel.x[0] - parallel.x[1]), rel=1e-4)
    assert potency.parallelism.statistic == pytest.approx(parallel.fun - separate.fun, abs=1e-4)


@pytest.mark.parametrize("fields", [{}, {"direction": "decreasing"}, {"bottom": 0.3}])
def test_binary_potency_recovers_shift(fields):
    arms = create_binary_arm("A", 8, **fields), create_binary_arm("B", 4, **fields)
    potency = compare_pair(*arms).potency
    assert potency.lower < 2 < potency.upper
    assert potency.value == pytest.approx(2, rel=0.03)


@pytest.mark.parametrize("sign", [1, -1])
def test_continuous_potency_recovers_shift(sign):
    arms = create_continuous_arm("A", 6, sign=sign), create_continuous_arm("B", 3, sign=sign)
    potency = compare_pair(*arms).potency
    assert 1.8 < potency.lower < potency.value < potency.upper < 2.2
    assert potency.parallelism.degrees_of_freedom == [3, 72]


@pytest.mark.parametrize(
    "arms",
    [
        (create_binary_arm("A", 6, 0.5), create_binary_arm("B", 6, 1.5)),
        (create_continuous_arm("A", 6), create_continuous_arm("B", 3, top=7)),
    ],
    ids=["binary", "continuous"],
)
def test_nonparallel_curves_have_no_potency_interval(arms):
    potency = compare_pair(*arms).potency
    assert (potency.lower, potency.upper) == (None, None)
    assert "not parallel" in potency.reason


@pytest.mark.parametrize("response", ["binary", "continuous"])
def test_sparse_random_arms_give_number_or_reason(response):
    rng, design = np.random.default_rng(3), Design(**FIELDS | {"response": response})
    arms = [
        ArmData(str(n), design, rng.choice([0, 1, 2, 50], n), rng.integers(2, size=n))
        for n in range(24, -1, -1)
    ]
    for result in compare_arms(arms).comparisons:
        for each in (*result.ratio.values(), *result.difference.values(), result.potency):
            assert each.reason or each.lower <= each.value <= each.upper


def test_label_summary_is_geometric_mean_with_student_interval():
    design = Design(**FIELDS, confidence=0.9)
    arms = [
        ArmData(str(x), design, [], [], labels={"eye": "left"}, estimate=Quantity(value=x))
        for x in (1, 2, 4, None)
    ]
    [summary] = compare_arms(arms).labels
    assert (summary.arm_count, summary.estimate.arm_count) == (4, 3)
    expected = np.exp(t.interval(0.9, 2, np.log(2), np.log(2) / np.sqrt(3)))
    assert [summary.estimate.lower, summary.estimate.upper] == pytest.approx(expected)


def test_only_sequential_levels_are_calibrated():
    arm, order = create_binary_arm("A", 6), np.random.default_rng(1).permutation(600)
    assert not is_sequential(arm.design, arm.levels, arm.responses)
    assert not is_sequential(arm.design, arm.levels[order], arm.responses[order])
    assert is_sequential(arm.design, np.array([4, 3, 4, 5, 4]), np.array([1, 0, 0, 1, 1]))
