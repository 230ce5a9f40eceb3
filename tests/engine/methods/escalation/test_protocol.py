import pytest

from tests.engine.methods.escalation.support import MTD_METHODS, create_mtd_design, replay_cohorts
from tests.engine.support import create_design
from trials.engine import Experiment
from trials.engine.protocol import compute_decision_table, compute_pathways


def test_three_plus_three_decision_table_has_two_rows():
    assert compute_decision_table(create_mtd_design("three_plus_three")) == [
        (3, 0, 2, 2),
        (6, 1, 2, 2),
    ]


def test_decision_table_eliminates_nothing_before_3_observations():
    design = create_mtd_design("boin", cohort_size=1, max_observations=3)
    assert compute_decision_table(design) == [(1, 0, 1, None), (2, 0, 1, None), (3, 0, 2, 3)]


def test_decision_table_rejects_model_based_method():
    with pytest.raises(ValueError, match="'crm' has no decision table"):
        compute_decision_table(create_mtd_design("crm"))


@pytest.mark.parametrize("method_name", MTD_METHODS)
def test_pathways_match_replays_and_leave_experiment_unchanged(method_name):
    design = create_mtd_design(method_name, max_observations=8)
    experiment = replay_cohorts(design, "1NNN 2N")
    state, pathways = experiment.dump(), compute_pathways(experiment, 3)
    assert experiment.dump() == state
    assert {tuple(item.observations for item in path.cohorts) for path in pathways} == {
        (2,),
        (2, 2),
    }
    for pathway in pathways:
        replay = replay_cohorts(design, "1NNN 2N")
        for level, count, response_count in pathway.cohorts:
            assert replay.ask() == level
            for index in range(count):
                replay.tell(index >= count - response_count)
        assert pathway.stop_reason == replay.stop_reason()
        assert pathway.next_level == (None if replay.stopped() else replay.ask())


def test_pathways_end_at_safety_stop():
    pathways = compute_pathways(Experiment(create_mtd_design("boin")), 2)
    assert len(pathways) == 4 + 3 * 4
    assert pathways[-1] == (((10, 3, 3),), None, "all_levels_too_toxic", None)


def test_pathways_after_lifted_stop_start_with_one_patient():
    pathways = compute_pathways(replay_cohorts(create_mtd_design(), "1TTT"), 2)
    assert [pathway.cohorts for pathway in pathways] == [((10, 1, 0),), ((10, 1, 1),)]


def test_pathways_support_root_objective():
    pathways = compute_pathways(Experiment(create_design("up_and_down"), seed=1), 1)
    assert [pathway.next_level for pathway in pathways] == [5.5, 4.5]


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (create_mtd_design(), "more than 2000 pathways"),
        (create_design(response="continuous"), "binary"),
    ],
)
def test_pathways_reject_unbounded_tree(design, message):
    with pytest.raises(ValueError, match=message):
        compute_pathways(Experiment(design), 10**9)
