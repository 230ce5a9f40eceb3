import pytest

from tests.files.support import CONTINUOUS_DESIGN, get_import_error, read_observations


def build_csv(*responses):
    return "dose,response\n" + "".join(f"5,{response}\n" for response in responses)


def read_responses(*responses, **options):
    return [response for _, response in read_observations(build_csv(*responses), **options)]


@pytest.mark.parametrize(
    "pair",
    [
        *("go/no-go", "Go/No Go", "+/-", "+/−", "T/F", "Positive/negative"),
        *("effective/ineffective", "DLT/no DLT", "WAHR/FALSCH"),
    ],
)
def test_import_reads_unambiguous_labels(pair):
    positive, negative = pair.split("/")
    assert read_responses(negative, positive, negative) == [0, 1, 0]


@pytest.mark.parametrize(
    "pair", ["X/O", "success/failure", "dead/alive", "pass/fail", "S/F", "2/1"]
)
def test_import_asks_which_ambiguous_label_is_response(pair):
    first, second = pair.split("/")
    error = get_import_error(build_csv(first, second))
    assert (error.option, error.choices) == ("positive_label", [first, second])
    assert read_responses(first, second, first.lower(), positive_label=first) == [1, 0, 1]
    assert read_responses(first, second, positive_label=second.upper()) == [0, 1]


def test_import_offers_no_positive_label_for_single_label():
    assert get_import_error(build_csv("O", "O")).choices == ["O", "none"]
    assert read_responses("O", "O", positive_label="none") == [0, 0]


def test_import_rejects_positive_label_absent_from_file():
    assert "none is 'Y'" in get_import_error(build_csv("X", "O"), positive_label="Y").message


@pytest.mark.parametrize(
    ("responses", "options"),
    [("1 0 -", {}), ("1 1 -", {}), ("yes no F", {}), ("X O ?", {"positive_label": "X"})],
)
def test_import_rejects_label_outside_column_coding(responses, options):
    assert get_import_error(build_csv(*responses.split()), **options).row == 4


def test_import_reads_percent_response_only_if_whole_column_is_percent():
    assert read_responses("45%", "0", "7.5 %", design=CONTINUOUS_DESIGN) == [45, 0, 7.5]
    assert get_import_error(build_csv("45%", "0.5"), CONTINUOUS_DESIGN).row == 2
