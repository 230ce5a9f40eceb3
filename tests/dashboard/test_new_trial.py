import numpy as np
import pytest
from django.forms import ValidationError

from tests.dashboard.pages import get_field_errors, get_page_text, run_queued_jobs
from trials.dashboard.forms.fields import CountField, NumberListField, ProbabilityField
from trials.dashboard.forms.presets import PRESETS
from trials.dashboard.scenarios import build_default_scenarios
from trials.engine import Design
from trials.engine.simulation import SampledScenario
from trials.models import Study, Trial
from trials.services.trials.creation import SCENARIO_ADAPTER

NEW_TRIAL_URL = "/trials/new/"
BINARY_FORM = {"name": "A trial", "unit": "mg", "rate": "50%", "min_level": "1", "max_level": "21"}
CONTINUOUS_FORM = {**BINARY_FORM, "response": "continuous", "value": "7,5"}


def submit_trial(client, **values):
    page = client.submit_form(NEW_TRIAL_URL, **BINARY_FORM | values)
    assert get_field_errors(page) == {}
    return Trial.objects.get()


def test_trial_form_builds_design(investigator):
    trial = submit_trial(
        investigator, rate="90 %", allowed="multiples", resolution="0,5", value="junk"
    )
    expected = Design(response="binary", target=0.9, min_level=1, max_level=21, resolution=0.5)
    assert (trial.name, trial.unit, trial.design) == ("A trial", "mg", expected)


@pytest.mark.parametrize("preset", PRESETS)
def test_preset_requires_only_name_and_range(investigator, preset):
    initial = investigator.get(NEW_TRIAL_URL, {"preset": preset}).context["form"].initial
    initial |= {"value": "3", "up_and_down_step": "2"}
    assert submit_trial(investigator, **initial).design.max_observations >= 30


@pytest.mark.parametrize(
    ("values", "start", "max_increase"),
    [
        ({}, 1, 2),
        ({"scale": "log"}, 1, 2),
        ({"allowed": "multiples", "resolution": "5"}, 5, 5),
        ({"allowed": "listed", "levels": "3; 10; 25", "scale": "log"}, 3, 10 / 3),
        ({"start": "4", "max_increase": "0.5"}, 4, 0.5),
    ],
)
def test_harmful_option_sets_low_start_and_max_increase(investigator, values, start, max_increase):
    trial = submit_trial(investigator, harmful="yes", **values)
    assert (trial.next_level, trial.design.max_increase) == (start, pytest.approx(max_increase))


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        ({"name": "", "min_level": ""}, {"name", "min_level"}),
        ({"rate": "100%"}, {"rate"}),
        ({"rate": "50"}, {"rate"}),
        ({"response": "continuous"}, {"value"}),
        ({"max_level": "0.5"}, {"max_level"}),
        ({"scale": "log", "min_level": "0"}, {"min_level"}),
        ({"start": "40"}, {"start"}),
        ({"allowed": "listed", "levels": "5"}, {"levels"}),
        ({"allowed": "multiples"}, {"resolution"}),
        ({"allowed": "multiples", "resolution": "30"}, {"resolution"}),
        ({"allowed": "multiples", "resolution": "1e-12"}, {"resolution"}),
        ({"allowed": "multiples", "resolution": "2", "start": "3"}, {"start"}),
        ({"allowed": "listed", "levels": "1; 5", "max_increase": "1"}, {"max_increase"}),
        ({"scale": "log", "max_decrease": "0.5"}, {"max_decrease"}),
        ({"max_level": "1.0000000001"}, {"max_level"}),
        ({"max_increase": "-1"}, {"max_increase"}),
        ({"method": "up_and_down"}, {"method"}),
        ({"cohort_size": "2.5"}, {"cohort_size"}),
        ({"method": "classic"}, {"classic_gain"}),
        ({"method": "classic", "classic_gain": "1", "classic_decay": "2"}, {"classic_decay"}),
        (
            {**CONTINUOUS_FORM, "method": "joseph", "joseph_spread": 1, "joseph_start_sd": 1},
            {"method"},
        ),
        ({**CONTINUOUS_FORM, "action": "simulate"}, {"change", "noise_sd"}),
    ],
)
def test_trial_form_attaches_error_to_field(investigator, values, fields):
    errors = get_field_errors(investigator.submit_form(NEW_TRIAL_URL, **BINARY_FORM | values))
    assert errors.keys() == fields
    assert not [message for message in errors.values() if "_" in message]
    assert not Trial.objects.exists()


def test_trial_form_error_names_fields_by_label(investigator):
    page = investigator.submit_form(NEW_TRIAL_URL, **BINARY_FORM | {"max_level": "0.5"})
    expected = "“Highest level” must be greater than “Lowest level”, 1."
    assert get_field_errors(page) == {"max_level": expected}


@pytest.mark.parametrize(
    ("field", "text", "value"),
    [
        (NumberListField, "175,230,310", [175, 230, 310]),
        (NumberListField, "0.5, 1.5, 1 000", [0.5, 1.5, 1000]),
        (NumberListField, "0,5; 1,5;", [0.5, 1.5]),
        (NumberListField, "0,5 1,5", [0.5, 1.5]),
        (NumberListField, "175 230 310", [175, 230, 310]),
        (NumberListField, "0 0.5 0.5 0", [0, 0.5, 0.5, 0]),
        (ProbabilityField, "0,29", 0.29),
        (ProbabilityField, "99.9%", 0.999),
        (CountField, "10,000", 10_000),
    ],
)
def test_fields_parse_typed_formats(field, text, value):
    assert field("A field").clean(text) == value


@pytest.mark.parametrize(
    ("field", "text"),
    [
        (NumberListField, "10,20, 30"),
        (NumberListField, "500,1,000,2,000"),
        (NumberListField, "0,5,1,5"),
        (NumberListField, "500 1 000 1 500"),
        (CountField, "1,5"),
        (ProbabilityField, "%"),
    ],
)
def test_fields_reject_ambiguous_input(field, text):
    with pytest.raises(ValidationError):
        field("A field").clean(text)


@pytest.mark.parametrize(
    "values", [BINARY_FORM, {**CONTINUOUS_FORM, "change": "10", "noise_sd": "0,5"}]
)
def test_simulate_action_shows_precision_without_creating_trial(investigator, values):
    investigator.submit_form(NEW_TRIAL_URL, **values, max_observations="12", action="simulate")
    run_queued_jobs()
    page = investigator.get(f"/studies/{Study.objects.get().id}/precision/")
    *_, earlier, _, last = page.context["rows"]
    assert [point.step for point in last] == [12] * 3
    assert last[1].median_error < earlier[1].median_error
    assert last[0].median_error < last[2].median_error
    assert "Median error" in get_page_text(page)
    assert not Trial.objects.exists()


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize(
    "objective",
    [
        {"response": "binary", "target": 0.9},
        {"response": "binary", "target": 0.1, "direction": "decreasing"},
        {"response": "continuous", "target": -7, "direction": "decreasing"},
        {
            "response": "continuous",
            "method": {"name": "kiefer_wolfowitz", "gain": 1, "probe": 0.1, "goal": "minimum"},
        },
    ],
)
def test_default_scenarios_have_root_inside_range(objective, scale):
    design = Design(**objective, min_level=1, max_level=100, scale=scale)
    for scenario in build_default_scenarios(design, 10, 1):
        sampled = SampledScenario.sample(
            SCENARIO_ADAPTER.validate_python(scenario), design, 50, np.random.default_rng(0)
        )
        assert ((sampled.root > 3) & (sampled.root < 76)).all()


def test_practise_action_creates_simulated_trial(investigator):
    trial = submit_trial(investigator, action="practise")
    assert (trial.simulated, trial.scenario["curve"]) == (True, "probit")


@pytest.mark.parametrize(
    ("values", "max_increase"),
    [({"scale": "linear", "max_level": "501"}, 50), ({"allowed": "listed", "levels": "1; 5"}, 5)],
)
def test_harmful_root_design_adapts_max_increase_to_levels(investigator, values, max_increase):
    assert (
        submit_trial(
            investigator, **PRESETS["toxicity"].values | values | {"objective": "root"}
        ).design.max_increase
        == max_increase
    )
