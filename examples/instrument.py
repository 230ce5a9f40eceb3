"""An instrument that runs a trial, one observation at a time.

    RMSERVER_KEY=rm_... python examples/instrument.py [--url http://127.0.0.1:8000] [--trial ID]

Replace `measure` with a call to your device. Without --trial it creates a trial, which requires an
investigator key. With --trial, an operator key scoped to that trial is sufficient.
"""

import argparse
import os
import random
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))  # A clone needs no installation.

from rmserver.client import ApiError, Client, Trial, UnavailableError

DESIGN = {
    "response": "binary",
    "target": 0.5,
    "min_level": 0,
    "max_level": 10,
    "resolution": 0.01,
    "max_observations": 40,
}


def measure(level: float) -> int:
    """Simulate a subject whose response threshold is normal, with a mean of 3.7 mg."""
    return int(level > random.gauss(3.7, 0.8))


def run_trial(trial: Trial) -> None:
    advice = trial.get_advice()
    while advice.status == "active" and advice.next_step and advice.next_level is not None:
        step, level = advice.next_step, advice.next_level
        response = measure(level)
        # Send `level`, since a correction can change `next_level` during the measurement.
        advice = trial.submit_observation(step, response, level=level)
        print(f"Step {step}: level {level:g}, response {response}", flush=True)
    for warning in advice.warnings:
        print(f"Warning: {warning.message}")
    print(f"The trial is {advice.status}, with {advice.pending} pending steps. {advice.estimate}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a trial against rmserver.")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--trial", metavar="ID", help="continue an existing trial")
    arguments = parser.parse_args()
    key = os.environ.get("RMSERVER_KEY") or sys.exit("Set RMSERVER_KEY to an API key.")
    client = Client(arguments.url, key, timeout=10)
    try:
        if arguments.trial:
            trial = client.get_trial(arguments.trial)
        else:
            name = "Example instrument (synthetic data)"
            trial = client.create_trial(name=name, unit="mg", design=DESIGN)
        print(f"Trial {trial.id}", flush=True)
        run_trial(trial)
    except (ApiError, UnavailableError) as error:
        sys.exit(f"{error}\nNot acknowledged: {error.request_body}")


if __name__ == "__main__":
    main()
