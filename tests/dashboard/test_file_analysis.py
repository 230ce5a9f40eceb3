import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.dashboard.pages import get_field_errors, get_page_text
from trials.files import UnreadableFileError
from trials.files.proposal import propose_design
from trials.models import Trial

BIOASSAY = b"dose (mg),total,dead\n0,10,1\n1,10,1\n2,10,3\n4,10,6\n8,10,9\n"


def submit_file(client, content, previous_page=None, **edits):
    """Post `content`, with the design and the confirmation that `previous_page` shows."""
    fields = {"file": SimpleUploadedFile("beetles.csv", content)}
    if previous_page:
        context = previous_page.context
        fields |= {name: context["form"][name].value() or "" for name in context["form"].fields}
        fields["proposal_digest"] = context["proposal_digest"]
        fields["confirmed"] = context["preview"]["digest"]
    return client.submit_form("/trials/new/file/", **fields | edits)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (BIOASSAY, ("binary", "increasing", "log", (1, 8), 50)),
        (b"level,response\n0,1\n2,1\n4,0\n6,0\n", ("binary", "decreasing", "linear", (0, 6), 4)),
        (b"level,response\n-1,0\n1,0\n10,1\n99,1", ("binary", "increasing", "linear", (-1, 99), 4)),
        (
            b"conc,response\n0.1,99\n1,70.5\n10,2\n",
            ("continuous", "decreasing", "log", (0.1, 10), 3),
        ),
        (b"level,response\n1,1\n2,5\n3,9\n", ("continuous", "increasing", "linear", (1, 3), 3)),
    ],
)
def test_proposal_infers_design(content, expected):
    design = propose_design(content).design
    fields = design.response, design.direction, design.scale, design.bounds, design.max_observations
    assert fields == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (b"5,0\n5,1\n", "2 or more distinct levels"),
        (b"1,yes\n2,no\n3,yes\n4,yess\n", "Row 5: The response 'yess' is not 0 or 1"),
        (b"1,2.5\n2,3.5\n3,x\n", "Row 4: The response 'x'"),
    ],
)
def test_proposal_error_names_cause(rows, message):
    with pytest.raises(UnreadableFileError, match=message):
        propose_design(b"level,response\n" + rows)


@pytest.mark.parametrize("guess_rate", [0, 0.25, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_proposal_detects_guess_rate(guess_rate, seed):
    levels = np.arange(1, 11)
    rates = guess_rate + (1 - guess_rate) / (1 + np.exp(2 * (6 - levels)))
    counts = np.random.default_rng(seed).binomial(100, rates)
    rows = "".join(f"{level},100,{count}\n" for level, count in zip(levels, counts, strict=True))
    assert (
        propose_design(f"level,total,responders\n{rows}".encode()).design.guess_rate == guess_rate
    )


def test_file_is_stored_only_after_confirmation(investigator):
    proposal = submit_file(investigator, BIOASSAY)
    assert not Trial.objects.exists()
    page = submit_file(investigator, BIOASSAY, proposal)
    trial = Trial.objects.get()
    assert (trial.name, trial.unit, trial.status) == ("beetles", "mg", "finished")
    assert trial.design == propose_design(BIOASSAY).design
    assert "Lower plateau" in get_page_text(page)


def test_edited_proposal_is_previewed_again_and_kept(investigator):
    edited = submit_file(
        investigator, BIOASSAY, submit_file(investigator, BIOASSAY), scale="linear", min_level="0"
    )
    assert not Trial.objects.exists()
    submit_file(investigator, BIOASSAY, edited)
    assert Trial.objects.get().design.scale == "linear"


def test_other_file_gets_new_proposal(investigator):
    other = b"level,response\n1,1\n2,5\n3,9\n"
    page = submit_file(investigator, other, submit_file(investigator, BIOASSAY))
    assert page.context["form"]["response"].value() == "continuous"
    assert not Trial.objects.exists()


def test_ambiguous_marks_are_asked_before_proposal(investigator):
    content = b"Stress,Result\n400,X\n380,O\n"
    assert get_field_errors(submit_file(investigator, content)).keys() == {"positive_label"}
    page = submit_file(investigator, content, positive_label="O")
    assert page.context["form"]["direction"].value() == "decreasing"
