"""A continuous curve through REST."""

import numpy as np
import pytest

from trials.models import Trial
from trials.services.trials.verification import find_discrepancies

IC50_DESIGN = {
    "response": "continuous",
    "objective": "curve",
    "direction": "decreasing",
    "scale": "log",
    "min_level": 0.001,
    "max_level": 100,
}


def test_plates_give_parameters_and_name_outlying_well(api):
    trial, rng = api.create_trial(IC50_DESIGN), np.random.default_rng(0)
    api.post_json(f"{trial}/observations", step=1, level=0, response=100)
    for step in (2, 26):
        wells = api.post_json(f"{trial}/assignments", step=step, count=24)["assignments"]
        observations = [
            {"step": well["step"], "response": rng.normal(60 + 40 / (1 + well["level"] / 0.5), 1)}
            for well in wells
        ]
        observations[4]["response"] *= 100 if step == 26 else 1
        api.post_json(f"{trial}/observations/batch", observations=observations[::-1])

    body = api.get_json(trial)

    for name, expected in {"midpoint": 0.5, "slope": 1, "bottom": 60, "top": 100}.items():
        parameter = body["parameters"][name]
        assert parameter["value"] == pytest.approx(expected, rel=0.1)
        assert parameter["lower"] < parameter["value"] < parameter["upper"]
    [warning] = body["warnings"]
    assert "at step 30 " in warning["message"]
    assert list(find_discrepancies(Trial.objects.get())) == []
