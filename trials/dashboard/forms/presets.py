"""Initial form values: presets for common trial types, and the example trial and study."""

from typing import NamedTuple


class Question(NamedTuple):
    """A field's wording. None keeps the form's own."""

    label: str | None = None
    help_text: str | None = None
    choices: dict[str, str] | None = None


class Preset(NamedTuple):
    title: str
    description: str
    values: dict[str, str]
    questions: dict[str, Question] = {}
    """The fields to show first, by name. If there are any, the others are collapsed."""


def _create_range_questions(noun: str, units: str, help_text: str) -> dict[str, Question]:
    return {
        "unit": Question(f"Unit of {noun}", f"Such as {units}."),
        "min_level": Question(f"Lowest {noun}", help_text),
        "max_level": Question(f"Highest {noun}", "It may be advised, and nothing higher is."),
    }


PRESETS = {
    "ed50": Preset(
        "ED50", "The dose effective in 50% of subjects", {"rate": "50%", "max_observations": "40"}
    ),
    "ed90": Preset(
        "ED90", "The dose effective in 90% of subjects", {"rate": "90%", "max_observations": "60"}
    ),
    "toxicity": Preset(
        "Toxicity limit",
        "Escalates to the maximum tolerated dose",
        {
            "response_name": "Toxicity",
            "rate": "25%",
            "scale": "log",
            "harmful": "yes",
            "objective": "mtd",
            "cohort_size": "3",
            "max_observations": "30",
        },
    ),
    "go-no-go": Preset(
        "Go/no-go test",
        "The stimulus at which half the parts fire",
        {"response_name": "Ignition", "rate": "50%", "max_observations": "30", "confidence": "0.9"},
    ),
    "set-point": Preset(
        "Set-point",
        "The setting that gives a target reading",
        {"response": "continuous", "max_observations": "30"},
    ),
    "ic50": Preset(
        "IC50 or EC50",
        "Potency, Hill slope and both plateaus",
        {
            "response": "continuous",
            "response_name": "Signal",
            "objective": "curve",
            "direction": "decreasing",
            "scale": "log",
            "max_observations": "48",
        },
        {
            "name": Question("Compound and assay"),
            "response_name": Question("Readout", "Such as “viability” or “fluorescence”."),
            "direction": Question(
                "As the concentration rises, the readout",
                choices={"decreasing": "Falls (IC50)", "increasing": "Rises (EC50)"},
            ),
            **_create_range_questions(
                "concentration", "nM or µM", "Above 0, and low enough to have no effect."
            ),
            "max_observations": Question("Number of wells", "Including vehicle controls."),
        },
    ),
    "ld50": Preset(
        "LD50 or LC50",
        "A bioassay, corrected for control mortality",
        {"response_name": "Death", "objective": "curve", "scale": "log", "max_observations": "60"},
        {
            "name": Question("Substance and species"),
            **_create_range_questions(
                "dose", "mg/kg or mg/l", "Above 0. Untreated controls are recorded at the bench."
            ),
            "cohort_size": Question("Subjects per dose group", "If blank, one at a time."),
            "max_observations": Question("Number of subjects", "In all, including controls."),
            "fraction": Question("Mortality to report", "Such as 90% for the LD90. If blank, 50%."),
        },
    ),
    "sensitivity": Preset(
        "Sensitivity test",
        "μ, σ and the all-fire or no-fire level",
        {
            "response_name": "Fire",
            "objective": "curve",
            "fraction": "99.9%",
            "confidence": "0.9",
            "max_observations": "30",
        },
        {
            "name": Question("Device and lot"),
            **_create_range_questions("stimulus", "V, A, J or cm", "One at which nothing fires."),
            "max_observations": Question("Number of shots"),
            "fraction": Question(
                "Firing probability to report", "99.9% for the all-fire level, 0.1% for no-fire."
            ),
            "confidence": Question(
                "Confidence of the one-sided bound",
                choices={"0.8": "90%", "0.9": "95%", "0.95": "97.5%", "0.99": "99.5%"},
            ),
            "method": Question(
                "Procedure",
                choices={"adaptive": "Adaptive", "neyer": "Neyer D-optimal", "langlie": "Langlie"},
            ),
        },
    ),
    "fatigue": Preset(
        "Fatigue limit",
        "A staircase of failures and run-outs",
        {
            "response_name": "Failure",
            "rate": "50%",
            "method": "up_and_down",
            "max_observations": "30",
        },
        {
            "name": Question("Material and run-out life"),
            **_create_range_questions("stress", "MPa or kN", "One at which all specimens run out."),
            "start": Question("First stress", "Your guess of the limit. If blank, the middle."),
            "up_and_down_step": Question(
                "Stress step", "About the standard deviation of the fatigue strength."
            ),
            "max_observations": Question("Number of specimens"),
        },
    ),
    "forced-choice": Preset(
        "Forced choice",
        "A threshold, allowing for guesses and lapses",
        {
            "response_name": "Correct answer",
            "rate": "75%",
            "guess_rate": "50%",
            "lapse_rate": "2%",
            "scale": "log",
            "max_observations": "80",
        },
        {
            "name": Question("Observer and condition"),
            **_create_range_questions("intensity", "% contrast", "Above 0, and imperceptible."),
            "guess_rate": Question("Chance performance", "50% for 2 alternatives, 25% for 4."),
            "lapse_rate": Question(help_text="The rate of errors at an obvious intensity."),
            "rate": Question("Percent correct at threshold", "For 3-down-1-up, enter 79.4%."),
            "max_observations": Question("Number of trials"),
            "method": Question(
                "Procedure", choices={"adaptive": "Adaptive", "up_and_down": "Staircase"}
            ),
            "up_and_down_step": Question(
                "Staircase step", "Of the natural logarithm: 0.23 is 0.1 log₁₀ units."
            ),
            "up_and_down_down_after": Question("Correct answers in a row to move down", ""),
            "up_and_down_up_after": Question("Errors in a row to move up", ""),
            "max_reversals": Question("Stop after this many reversals", "Optional."),
        },
    ),
}

PROPOSAL_QUESTIONS = dict.fromkeys(
    (
        *("name", "response_name", "response", "direction", "unit", "scale", "min_level"),
        *("max_level", "objective", "fraction", "rate", "value", "guess_rate", "lapse_rate"),
    ),
    Question(),
) | {"objective": Question(help_text=""), "response_name": Question("Name of the response")}
"""The fields with which a user confirms the design proposed for a file."""

EXAMPLE_TRIAL = {
    "name": "Example: ED50 of a local anaesthetic",
    "unit": "mg",
    "response_name": "Pain relief",
    "design": {
        "response": "binary",
        "target": 0.5,
        "min_level": 2,
        "max_level": 20,
        "resolution": 0.1,
        "max_observations": 60,
    },
    "scenario": {"curve": "probit", "midpoint": [7, 15], "spread": 2},
}

EXAMPLE_STUDY = {
    "steps": "40",
    "replicates": "10000",
    "rate": "50%",
    "min_level": "0",
    "max_level": "10",
    "probit_midpoint": "3 to 7",
    "probit_spread": "1",
}
