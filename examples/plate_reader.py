"""A plate reader that finds an EC50, one plate at a time.

    RMSERVER_KEY=rm_... python examples/plate_reader.py [--url http://127.0.0.1:8000] [--trial ID]

Replace `read_plate` with calls to your dispenser and reader. After an interruption, --trial
continues with the plate that was assigned and not recorded.
"""

import argparse
import os
import random
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))  # A clone needs no installation.

from rmserver.client import Assignment, Client, Trial, Void

WELLS = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
DESIGN = {
    "response": "continuous",
    "objective": "curve",
    "scale": "log",
    "min_level": 0.001,
    "max_level": 100,
    "max_observations": 3 * len(WELLS),
}


def read_plate(concentrations: dict[str, float]) -> dict[str, float | None]:
    """Simulate each well's signal at an EC50 of 0.8 µM. One well in 100 is unreadable."""
    return {
        well: None if random.random() < 0.01 else random.gauss(100 / (1 + 0.8 / concentration), 5)
        for well, concentration in concentrations.items()
    }


def get_next_plate(trial: Trial) -> list[Assignment]:
    """Return the pending plate, a new one, or no assignments if the trial is not active."""
    pending = trial.list_pending()
    if pending or trial.get_advice().status != "active":
        return pending
    # The last plate is partial if the trial needs fewer observations than it has wells.
    return trial.ask(count=len(WELLS), allow_fewer=True, data=[{"well": well} for well in WELLS])


def run_trial(trial: Trial) -> None:
    while plate := get_next_plate(trial):
        signals = read_plate({assignment.data["well"]: assignment.level for assignment in plate})
        responses: dict[int, float | Void] = {}
        for assignment in plate:
            signal = signals[assignment.data["well"]]
            responses[assignment.step] = Void("Unreadable well") if signal is None else signal
        advice = trial.tell(responses)
        print(f"Steps {plate[0].step} to {plate[-1].step}: {advice.estimate}", flush=True)
        for warning in advice.warnings:
            print(f"Warning: {warning.message}")


def main() -> None:
    parser = argparse.ArgumentParser(description="Run a trial of plates against rmserver.")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--trial", metavar="ID", help="continue an existing trial")
    arguments = parser.parse_args()
    key = os.environ.get("RMSERVER_KEY") or sys.exit("Set RMSERVER_KEY to an API key.")
    with Client(arguments.url, key) as client:
        if arguments.trial:
            trial = client.get_trial(arguments.trial)
        else:
            name = "Example plate reader (synthetic data)"
            trial = client.create_trial(name=name, unit="µM", design=DESIGN)
        print(f"Trial {trial.id}", flush=True)
        run_trial(trial)


if __name__ == "__main__":
    main()
