import csv
import io
from dataclasses import asdict
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.files.support import read_file
from trials.engine import Design
from trials.files import ImportedRow, write_csv, write_trial_csv
from trials.models.trial import SEED_LIMIT

VERSION_0_1_HEADER = [
    *("step", "level", "response", "void", "reason", "advised_level", "subject", "observed_at"),
    *("note", "corrected", "recorded_at", "recorded_by", "simulated", "seed"),
]
WIDE_RANGE_DESIGN = Design(response="continuous", target=0, min_level=-1e100, max_level=1e100)


def format_csv(*rows):
    return "".join(write_csv(["a", "b"], rows))


def test_export_writes_numbers_exactly_and_unescaped():
    assert format_csv([-1.5, 0.1 + 0.2], [True, None]) == (
        "\ufeffa,b\r\n-1.5,0.30000000000000004\r\ntrue,\r\n"
    )


def test_export_keeps_all_rows_across_chunks():
    assert format_csv(*([n, 0] for n in range(2500))).split()[1:] == [f"{n},0" for n in range(2500)]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "a;=1", 'a;"=1', "a\n=1"]
)
def test_export_escapes_formulas_for_every_delimiter(text, delimiter):
    rows = csv.reader(io.StringIO(format_csv(["x", text]), newline=""), delimiter=delimiter)
    assert not [cell for row in rows for cell in row if cell.strip(' "').startswith(tuple("=+-@"))]


NUMBERS = st.one_of(st.floats(-1e100, 1e100), st.integers(-9999, 9999).map(lambda n: n / 1000))
TEXTS = st.one_of(
    st.text("'\"=-; ,\t\r\nab", max_size=8),
    st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=20),
)
TIMESTAMPS = st.none() | st.datetimes(timezones=st.just(UTC))
KEYS = st.sampled_from(
    ["Well", "well", "level", "Dose", "N", "Group", "data.x", "=A1", "other_data", "unit"]
)
METADATA = (TEXTS, TEXTS, TIMESTAMPS, st.dictionaries(KEYS, TEXTS.filter(bool), max_size=3))
OBSERVED_STEPS = st.tuples(NUMBERS, NUMBERS, st.just(False), TEXTS, *METADATA)
VOID_STEPS = st.tuples(
    st.none() | NUMBERS, st.none(), st.just(True), TEXTS.filter(str.strip), *METADATA
)
PROVENANCE = {
    "advised_level": 1.0,
    "corrected": False,
    "correction_reason": "",
    "recorded_at": datetime(2026, 3, 1, tzinfo=UTC),
    "recorded_by": "bench 2",
}


def export_and_import(rows, seed=1, *, simulated=False, unit="mg"):
    shared = PROVENANCE | {"seed": seed, "simulated": simulated, "unit": unit}
    records = [asdict(row) | shared | {"step": row.line - 1} for row in rows]
    return read_file("".join(write_trial_csv(records)), WIDE_RANGE_DESIGN, unit=unit)


@settings(max_examples=150)
@given(
    steps=st.lists(OBSERVED_STEPS | VOID_STEPS, min_size=1, max_size=5),
    seed=st.integers(0, SEED_LIMIT - 1),
    simulated=st.booleans(),
    unit=st.sampled_from(["", "µg", "°C", "-log M", "10", "%", "e"]),
)
def test_export_round_trips_through_import(steps, seed, simulated, unit):
    rows = [ImportedRow(line, *step) for line, step in enumerate(steps, start=2)]
    history = export_and_import(rows, seed, simulated=simulated, unit=unit)
    assert (history.rows, history.seed, history.simulated) == (rows, seed, simulated)


def test_export_round_trips_more_data_keys_than_columns():
    rows = [ImportedRow(line, 1, 1, data={f"key {line}": "a;=1"}) for line in range(2, 300)]
    assert export_and_import(rows).rows == rows


def test_import_reads_export_of_version_0_1():
    rows = [
        "1,5.0,1,false,,5.0,'=A,,,false,2026-03-01T10:00:00+00:00,admin,false,7",
        "2,4.0,,true,Misfire,4.0,,,,true,2026-03-01T10:01:00+00:00,admin,false,7",
    ]
    history = read_file("\r\n".join([",".join(VERSION_0_1_HEADER), *rows]), unit="mg")
    assert history.seed == 7
    assert history.rows == [
        ImportedRow(2, 5, 1, subject="=A"),
        ImportedRow(3, 4, None, True, "Misfire"),
    ]


def test_export_begins_with_columns_of_version_0_1():
    header = "".join(write_trial_csv([])).removeprefix("\ufeff").strip().split(",")
    assert header == [*VERSION_0_1_HEADER, "unit", "correction_reason"]
