import csv
import io
from urllib.parse import urlencode

import pytest
from django.core.management import call_command

from tests.support.client import BINARY, assert_problem
from tests.support.groups import create_group, get_arm_paths, run_subjects
from trials.models import Observation, Trial

TWO_DRUGS = (
    "patient,drug,dose,response\n1,Ropi,5,1\n2,Levo,4,0\n3,ropi,4,0\n4,Levo,5,1\n5,Ropi,5,1\n"
)
STAIRCASES = "participant,condition,level,response\n" + "".join(
    f"{participant},{condition},{level},{level % 2}\n"
    for level in (3, 4, 5)
    for participant in ("P1", "P2")
    for condition in ("masked", "clear")
)


@pytest.fixture
def group(api):
    """A group with a design and no arms."""
    return create_group(api, [], design=BINARY)


def import_file(api, group, text, **options):
    return api.post(f"{group}/import?{urlencode(options)}", text, "text/csv")


def list_arms(response):
    assert response.status_code == 201, response.content
    return [(arm["name"], arm["labels"], arm["observations"]) for arm in response.json()["arms"]]


def read_export(api, group):
    return list(
        csv.DictReader(io.StringIO(api.get(f"{group}/export.csv").content.decode("utf-8-sig")))
    )


@pytest.mark.parametrize("options", [{}, {"group_column": "drug"}])
def test_import_creates_arm_for_each_value(api, group, options):
    response = import_file(api, group, TWO_DRUGS, **options)

    assert list_arms(response) == [("Ropi", {}, 3), ("Levo", {}, 2)]
    assert response.json()["imported"] == 5
    steps = api.list_results(f"{get_arm_paths(api, group)['Ropi']}/observations")
    assert [(row["subject"], row["level"]) for row in steps] == [("1", 5), ("3", 4), ("5", 5)]
    call_command("verify")


def test_import_fills_existing_arms_and_rejects_unknown_one(api):
    group = create_group(api)

    unknown = import_file(api, group, "arm,level,response\nA,1,0\nC,2,1\n", group_column="arm")
    response = import_file(api, group, "arm,level,response\nb,1,0\nb,2,1\nA,2,1\n")
    repeated = import_file(api, group, "arm,level,response\nA,1,0\n", group_column="arm")

    assert assert_problem(unknown, 400, "file")["errors"][0]["code"] == "arm_not_found"
    assert list_arms(response) == [("A", {}, 1), ("B", {}, 2)]
    assert assert_problem(repeated, 409)["code"] == "trial_not_empty"


def test_later_import_adds_arms_until_first_enrollment(api, group):
    import_file(api, group, TWO_DRUGS)

    added = import_file(api, group, "drug,dose,response\nBupi,3,0\n")
    run_subjects(api, group, [1])

    assert list_arms(added)[-1] == ("Bupi", {}, 1)
    assert_problem(import_file(api, group, "drug,dose,response\nLido,3,0\n"), 400, "file")


def test_import_with_invalid_row_stores_nothing(api, group):
    problem = assert_problem(import_file(api, group, f"{TWO_DRUGS}6,Levo,many,1\n"), 400, "file")

    assert problem["row"] == 7
    assert not Trial.objects.exists()


def test_import_into_paused_arm_stores_nothing(api):
    group = create_group(api)
    api.post_json(f"{get_arm_paths(api, group)['B']}/pause", reason="Not yet")

    response = import_file(api, group, "arm,level,response\nA,1,0\nB,1,1\n")

    assert_problem(response, 409)
    assert not Observation.objects.exists()


def test_second_dividing_column_is_never_pooled_silently(api, group):
    ambiguous = import_file(api, group, STAIRCASES)
    divided = import_file(api, group, STAIRCASES, group_column="participant")
    response = import_file(
        api, group, STAIRCASES, group_column="participant", label_column="condition"
    )

    assert assert_problem(ambiguous, 400)["option"] == "group_column"
    assert assert_problem(divided, 400)["option"] == "label_column"
    assert list_arms(response) == [
        (f"{participant}, {condition}", {"condition": condition}, 3)
        for participant in ("P1", "P2")
        for condition in ("masked", "clear")
    ]


def test_constant_condition_becomes_label(api, group):
    text = "observer,condition,level,response\nP1,dim,1,0\nP1,dim,2,1\nP2,bright,2,1\n"

    response = import_file(api, group, text, group_column="observer")

    assert list_arms(response) == [
        ("P1", {"condition": "dim"}, 2),
        ("P2", {"condition": "bright"}, 1),
    ]


def test_import_expands_grouped_rows_of_each_arm(api, group):
    text = "month,dose,total,responders\nMay,1,5,1\nMay,2,5,4\nJune,1,6,2\nJune,2,6,5\n"

    response = import_file(api, group, text, group_column="month")

    assert list_arms(response) == [("May", {}, 10), ("June", {}, 12)]


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        (["A,1,5,1"], 400),
        ([f"{n},1,5,1" for n in range(501)], 413),
        (["A,1,60000,9", "B,1,60000,9"], 413),
    ],
    ids=["one arm", "too many arms", "too many steps"],
)
def test_import_rejects_file_outside_limits(api, group, rows, status):
    text = "\n".join(["arm,dose,total,responders", *rows])

    assert_problem(import_file(api, group, text, group_column="arm"), status)


def test_export_has_row_for_each_observation_and_can_be_imported(api, group):
    arms = [{"name": name, "labels": {"site": name}} for name in ("=A", "B")]
    source = create_group(api, arms=arms, design=BINARY, block_sizes=[2], strata=["Oslo"])
    records = run_subjects(api, source, [1, 0, 0, 1], stratum="Oslo")
    api.post_json(f"{source}/enrollments", subject="Pending", stratum="Oslo")

    rows = read_export(api, source)
    response = import_file(api, group, api.get(f"{source}/export.csv").content)

    assert sorted(
        (int(row["enrollment"]), row["arm"].lstrip("'"), float(row["level"])) for row in rows
    ) == [(record["number"], record["arm"], record["level"]) for record in records]
    assert rows[0]["arm"] == "'=A"
    assert list_arms(response) == [("=A", {"site": "=A"}, 2), ("B", {"site": "B"}, 2)]
    columns = ("arm", "label.site", "step", "level", "response", "subject", "seed")
    for original, copy in zip(rows, read_export(api, group), strict=True):
        assert [copy[name] for name in columns] == [original[name] for name in columns]
