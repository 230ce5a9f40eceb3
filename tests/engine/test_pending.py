"""`ask` with a count, and with subjects whose results are pending."""

import numpy as np
import pytest
from pydantic import ValidationError

from trials.engine import Design, Experiment

RANGE = {"response": "binary", "target": 0.5, "min_level": 0, "max_level": 100}
LADDER = {"response": "binary", "target": 0.3, "levels": [1, 2, 3, 4, 5], "cohort_size": 3}
LADDER |= {"objective": "mtd"}
SEQUENTIAL_DESIGNS = [
    RANGE | {"cohort_size": 3, "method": {"name": "classic", "gain": 40}},
    *(LADDER | {"method": {"name": name}} for name in ("adaptive", "boin", "three_plus_three")),
]


def create_experiment(fields, size=1, **overrides):
    return Experiment(Design(**fields | overrides), size=size, seed=1)


def test_ask_with_count_returns_rows_and_keeps_state():
    experiment = create_experiment(RANGE, size=4)
    experiment.tell([0, 1, 0, 1])
    state = experiment.dump()

    levels = experiment.ask(count=24)

    assert levels.shape == (24, 4)
    assert ((levels >= 0) & (levels <= 100)).all()
    assert experiment.ask(pending=levels[:7]).shape == (4,)
    assert experiment.dump() == state
    np.testing.assert_array_equal(experiment.ask(count=1)[0], experiment.ask())
    np.testing.assert_array_equal(experiment.ask(pending=[]), experiment.ask())


@pytest.mark.parametrize("fields", SEQUENTIAL_DESIGNS)
def test_sequential_method_allows_one_cohort_then_waits(fields):
    experiment = create_experiment(fields)
    level = experiment.ask().item()

    np.testing.assert_array_equal(experiment.ask(count=4)[:, 0], [level] * 3 + [np.nan])
    assert experiment.ask(pending=[level] * 2).item() == level
    experiment.tell(0, level)
    decision = experiment.with_pending([level] * 2).decide()
    assert np.isnan(decision.level).all()
    assert decision.waiting.all()
    assert decision.get_wait_reason(0) == "cohort_pending"


def test_max_observations_counts_pending_subjects_in_each_run():
    experiment = create_experiment(RANGE, size=2, max_observations=4)
    experiment.tell([0, 1])

    decision = experiment.with_pending([[50, 50], [np.nan, 50]]).decide(count=2)

    assert np.isfinite(decision.level).sum(axis=0).tolist() == [2, 1]
    assert [decision.get_wait_reason(run) for run in (0, 1)] == [None, "max_observations"]
    assert not decision.stopped.any()


def test_batch_completes_open_cohort_before_new_cohorts():
    experiment = create_experiment(RANGE, cohort_size=3)
    experiment.tell(0, 20)

    levels = experiment.ask(count=7, pending=[20])[:, 0]

    assert levels[0] == 20
    assert np.ptp(levels[1:].reshape(2, 3), axis=1).tolist() == [0, 0]


@pytest.mark.parametrize("seed", range(4))
def test_batch_levels_respect_limits(seed):
    generator = np.random.default_rng(seed)
    experiment = create_experiment(RANGE, start=10, resolution=2, max_increase=7, max_decrease=12)
    assert experiment.ask(count=8).max() <= 10
    last_level = 10
    for _ in range(6):
        levels = experiment.ask(count=8)[:, 0]
        moves = np.diff(levels, prepend=last_level)
        assert (levels % 2 == 0).all()
        assert max(moves.max(), levels.max() - last_level) <= 7
        assert min(moves.min(), levels.min() - last_level) >= -12
        for last_level in levels:
            experiment.tell(generator.random() < last_level / 60, last_level)


def test_lifted_safety_stop_admits_one_subject():
    experiment = create_experiment(LADDER, method={"name": "boin"})
    for _ in range(3):
        experiment.tell(1)

    np.testing.assert_array_equal(experiment.ask(count=2)[:, 0], [1, np.nan])


@pytest.mark.parametrize("name", ["adaptive", "boin", "crm", "three_plus_three"])
def test_escalation_does_not_rise_without_completed_follow_up(name):
    experiment = create_experiment(LADDER, method={"name": name}, follow_up_days=28)

    levels = experiment.ask(count=6, pending=[1, 1, 1], follow_up=[0.99, 0.98, 0.97])

    assert not (levels > 1).any()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"count": 0}, "count must be an integer"),
        ({"pending": [[1, 2, 3]]}, "pending must have shape"),
        ({"pending": [np.inf]}, "level must be finite"),
        ({"pending": [1], "follow_up": [0.1, 0.2]}, "follow_up must have shape"),
        ({"pending": [1], "follow_up": 14}, "fractions from 0 to 1"),
    ],
)
def test_ask_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        create_experiment(RANGE, size=2).ask(**arguments)


def test_design_rejects_follow_up_days_without_mtd():
    with pytest.raises(ValidationError, match="follow_up_days requires"):
        Design(**RANGE, follow_up_days=28)
