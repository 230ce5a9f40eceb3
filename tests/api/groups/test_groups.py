from uuid import uuid4

import pytest

from tests.support.client import BINARY, CONTINUOUS, ApiClient, assert_problem
from tests.support.groups import create_group, get_arm_paths
from trials.models import Role, Trial, TrialGroup

ARM_A, ARM_B = {"name": "A", "design": BINARY}, {"name": "B", "design": BINARY}
DIVERGENT = BINARY | {"method": {"name": "classic", "gain": 1, "decay": 0.2}}


def get_id(path):
    return path.rpartition("/")[2]


def test_group_creates_ordinary_trial_for_each_arm(api):
    arms = [{"name": "A", "labels": {"site": "Oslo"}}, {"name": "B", "design": CONTINUOUS}]

    group = api.post_json("/groups", name="Study", unit="mg", design=BINARY, arms=arms)

    trials = [api.get_json(f"/trials/{arm['trial']}") for arm in group["arms"]]
    assert [(trial["name"], trial["unit"], trial["design"]["response"]) for trial in trials] == [
        ("Study: A", "mg", "binary"),
        ("Study: B", "mg", "continuous"),
    ]
    assert [arm["labels"] for arm in group["arms"]] == [{"site": "Oslo"}, {}]
    assert group["block_sizes"] == [4, 6]
    assert "seed" not in group
    assert api.get_json(f"/groups/{group['id']}") == group
    assert [(row["id"], row["arm_count"]) for row in api.list_results("/groups")] == [
        (group["id"], 2)
    ]


def test_group_of_existing_trials_takes_their_unit_and_counts(api):
    trials = [api.create_trial(), api.create_trial()]
    api.submit_responses(trials[1], 1, 0)
    arms = [{"name": name, "trial": get_id(path)} for name, path in zip("AB", trials, strict=True)]

    group = api.post_json("/groups", name="Study", arms=arms)

    assert group["unit"] == "mg"
    assert [arm["observations"] for arm in group["arms"]] == [0, 2]


@pytest.mark.parametrize(
    ("changes", "field", "code"),
    [
        ({"arms": [ARM_A]}, "arms", "too_few_arms"),
        ({"arms": [], "design": BINARY, "blinded": True}, "arms", "too_few_arms"),
        ({"arms": [{"name": str(index)} for index in range(501)]}, "arms", "too_long"),
        ({"arms": [ARM_A, ARM_B | {"name": "a"}]}, "arms", "duplicate_name"),
        ({"arms": [ARM_A, {"name": "B"}]}, "arms.1.design", "missing"),
        ({"arms": [ARM_A, ARM_B | {"trial": str(uuid4())}]}, "arms.1", "design_with_trial"),
        ({"arms": [ARM_A, {"name": "B", "trial": str(uuid4())}]}, "arms.1", "trial_not_found"),
        (
            {"arms": [ARM_A, ARM_B | {"design": DIVERGENT}]},
            "arms.1.design.method.decay",
            "non_convergent_gain",
        ),
        (
            {"arms": [ARM_A, ARM_B | {"design": CONTINUOUS}], "blinded": True},
            "arms.1",
            "response_type_mismatch",
        ),
        ({"block_sizes": [4, 5]}, "block_sizes", "invalid_block_size"),
        ({"strata": ["Oslo", "oslo"]}, "strata", "duplicate_name"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_group_stores_nothing(api, changes, field, code):
    response = api.post("/groups", {"name": "Study", "arms": [ARM_A, ARM_B]} | changes)

    assert assert_problem(response, 400, field)["errors"][0]["code"] == code
    assert not TrialGroup.objects.exists()
    assert not Trial.with_blinded.exists()


def test_group_rejects_unsuitable_existing_trial(api):
    started, grouped = api.create_trial(), get_arm_paths(api, create_group(api))["A"]
    api.submit_responses(started, 1)

    def get_error_code(*trials, **options):
        arms = [{"name": str(index), "trial": get_id(path)} for index, path in enumerate(trials)]
        response = api.post("/groups", {"name": "Study", "arms": [*arms, ARM_A]} | options)
        return assert_problem(response, 400)["errors"][0]["code"]

    assert get_error_code(started, unit="µg") == "unit_mismatch"
    assert get_error_code(started, started) == "trial_not_found"
    assert get_error_code(started, blinded=True) == "trial_not_blindable"
    assert get_error_code(grouped, blinded=True) == "trial_not_blindable"


def test_groups_require_role_and_unscoped_key(api):
    group = create_group(api)
    scoped = ApiClient.with_role(Role.ADMIN, trials=[get_id(get_arm_paths(api, group)["A"])])
    body = {"name": "Study", "arms": [ARM_A, ARM_B]}

    assert_problem(ApiClient.with_role(Role.OPERATOR).post("/groups", body), 403)
    assert_problem(scoped.get(f"{group}/enrollments"), 403)
    assert_problem(scoped.get("/groups"), 403)
