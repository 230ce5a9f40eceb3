import re

import pytest

from tests.dashboard.pages import get_field_errors, get_page_text, run_queued_jobs
from trials.dashboard.forms.presets import PRESETS
from trials.models import Study, Trial

RANGE = {"name": "A trial", "unit": "V", "min_level": "1", "max_level": "21"}


def submit_preset(client, preset, **values):
    page = client.submit_form(
        f"/trials/new/?preset={preset}", **RANGE | PRESETS[preset].values | values
    )
    assert get_field_errors(page) == {}
    return page


def record_responses(client, get_response, count):
    """Record `count` responses at the bench of the only trial, and return the levels given."""
    path, levels = f"/trials/{Trial.objects.get().id}/bench/", []
    for _ in range(count):
        entry = client.get(path).context["form"].initial
        levels.append(entry["level"])
        client.post(path, entry | {"response": get_response(entry["level"], entry["step"])})
    return levels


@pytest.mark.parametrize("preset", ["", *PRESETS])
def test_trial_form_renders_each_field_once(investigator, preset):
    page = investigator.get("/trials/new/", {"preset": preset})
    names = re.findall(r'name="(\w+)"[^>]* id="id_\1(?:_0)?"', page.text)
    fields = page.context["form"].fields
    assert sorted(name for name in names if name in fields) == sorted(fields)


def test_preset_error_uses_preset_label(investigator):
    values = RANGE | PRESETS["fatigue"].values | {"up_and_down_step": "1", "max_level": "0"}
    page = investigator.submit_form("/trials/new/?preset=fatigue", **values)
    expected = "“Highest stress” must be greater than “Lowest stress”, 1."
    assert get_field_errors(page) == {"max_level": expected}


def test_curve_objective_ignores_hidden_targets(investigator):
    submit_preset(investigator, "ic50", value="0.2", rate="junk")
    assert Trial.objects.get().design.target == 0.5


def test_staircase_options_reach_design_and_report(investigator):
    staircase = {"method": "up_and_down", "up_and_down_step": "0.2", "up_and_down_down_after": "3"}
    submit_preset(investigator, "forced-choice", **staircase, rate="79.4%", max_reversals="8")
    trial = Trial.objects.get()
    assert (trial.design.method.down_after, trial.design.rate_bounds) == (3, (0.5, 0.98))
    text = investigator.get_text(f"/trials/{trial.id}/report/")
    assert "or after 8 reversals" in text
    assert "Guess rate50%" in text


def test_sensitivity_pages_show_spread_and_bound_beyond_range(investigator):
    submit_preset(investigator, "sensitivity", max_level="8")
    record_responses(investigator, lambda level, step: int(level > 6 + step % 3 / 2), 8)
    trial = Trial.objects.get()
    spread = f"{trial.parameters['spread']['value']:.3g} V"
    assert trial.upper > 8
    for page in ("", "bench/", "report/"):
        assert f"Spread σ{spread}" in investigator.get_text(f"/trials/{trial.id}/{page}")
    assert f"99.9% level · Spread σ {spread}" in investigator.get_text("/")
    report = investigator.get_text(f"/trials/{trial.id}/report/")
    assert f"One-sided 95% upper bound: {trial.upper:.2f} V" in report
    assert "the highest level" not in report


def test_continuous_curve_does_not_take_target_as_response(investigator):
    submit_preset(investigator, "ic50")
    record_responses(investigator, lambda level, step: 7000 + 100 * step, 3)
    path = f"/trials/{Trial.objects.get().id}/"
    previews = investigator.get(path).context["previews"]
    assert [preview["response"] for preview in previews] == [7100, 7200, 7300]
    record_responses(investigator, lambda level, step: "7,412", 1)
    assert Trial.objects.get().observation_count == 3  # It could be 7.412 or 7412.


def test_bench_control_keeps_advice_and_is_no_deviation(investigator):
    submit_preset(investigator, "ld50")
    before = Trial.objects.get()
    path = f"/trials/{before.id}/bench/?control"
    page = investigator.submit_form(
        path, **investigator.get(path).context["form"].initial, response=0
    )
    assert "Record a control instead" in get_page_text(page)
    trial = Trial.objects.get()
    assert (trial.observations.get().level, trial.next_level) == (0, before.next_level)
    assert not investigator.get(f"/trials/{trial.id}/report/").context["deviations"]


@pytest.mark.parametrize(
    "values",
    [
        {"rate": "25%"},
        {"rate": "50%"},
        {"rate": "90%"},
        {"objective": "curve"},
        {"response": "continuous", "value": "100"},
    ],
)
def test_harmful_list_skips_no_level(investigator, values):
    levels = {"allowed": "listed", "levels": "10, 20, 35, 50, 80", "harmful": "yes"}
    investigator.submit_form("/trials/new/", name="A trial", unit="mg", **levels, **values)
    is_continuous = "value" in values
    given = record_responses(investigator, lambda level, _: level if is_continuous else 0, 5)
    assert given[:2] == [10, 20]
    assert list(dict.fromkeys(given)) == [10, 20, 35, 50, 80][: len(set(given))]


def test_repeated_simulation_reuses_study(investigator):
    for count in ("12", "12", "13"):
        submit_preset(investigator, "ed50", action="simulate", max_observations=count)
    assert sorted(study.spec.steps for study in Study.objects.all()) == [12, 13]


def test_curve_study_shows_spread_and_copies_exactly(investigator):
    submit_preset(
        investigator, "sensitivity", action="simulate", max_observations="4", guess_rate="5%"
    )
    run_queued_jobs()
    path = f"/studies/{Study.objects.get().id}/"
    assert "spread" in investigator.get_text(path).lower()
    assert not investigator.get(f"{path}copy/").context["is_partial_copy"]
