"""Escalation designs, and histories in the notation "1NNN 2NNT": a level's number and outcomes."""

import re

from tests.engine.support import get_method_options
from trials.engine import Design, Experiment
from trials.engine.methods import METHODS

LEVELS = (10, 20, 40, 80, 160)
MTD_METHODS = [name for name, method in METHODS.items() if "mtd" in method.objectives]


def create_mtd_design(method_name="adaptive", options=None, **fields):
    defaults = {
        "response": "binary",
        "objective": "mtd",
        "target": 0.3,
        "levels": LEVELS,
        "scale": "log",
        "cohort_size": 3,
        "method": get_method_options(method_name, **options or {}),
    }
    return Design(**defaults | fields)


def replay_cohorts(design, history):
    experiment = Experiment(design, seed=1)
    for number, outcomes in re.findall(r"(\d+)([NT]+)", history):
        for outcome in outcomes:
            experiment.tell(outcome == "T", design.ladder[int(number) - 1])
    return experiment


def follow_advice(design, outcomes):
    """Tell each digit of `outcomes` at the advised level."""
    experiment = Experiment(design, seed=1)
    for outcome in outcomes.replace(" ", ""):
        experiment.tell(int(outcome))
    return experiment
