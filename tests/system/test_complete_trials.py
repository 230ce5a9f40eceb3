import csv
import random
import signal

from tests.support.client import CONTINUOUS

ADVICE_DECIMALS = 10  # 13 significant digits of CONTINUOUS's bounds, ±100.


def test_classic_trial_over_http_follows_robbins_monro_recursion(each_running_service):
    api, generator = each_running_service.create_client(), random.Random(1)
    trial = api.create_trial(CONTINUOUS, start=0.5, method={"name": "classic", "gain": 1})
    level = 0.5

    for step in range(1, 101):
        response = 2 * level - 6 + generator.gauss(0, 1.5)
        result = api.post_json(f"{trial}/observations", step=step, response=response)
        assert result["level"] == round(level, ADVICE_DECIMALS)
        level -= response / step
        assert result["next_level"] == round(level, ADVICE_DECIMALS)


def test_published_trial_resumes_after_crash_and_covers_reference_ed50(service, shared_data):
    with (shared_data / "benhamou2003_ropivacaine.csv").open() as file:
        patients = [
            {"step": step, "level": float(row["level"]), "response": int(row["response"])}
            for step, row in enumerate(csv.DictReader(file), start=1)
        ]
    design = {"response": "binary", "target": 0.5, "min_level": 0.01, "max_level": 0.2}
    launcher = service.start_all()
    trial = service.create_client().create_trial(design)
    for patient in patients[:20]:
        service.create_client().post_json(f"{trial}/observations", **patient)
    state_before_crash = service.create_client().get_json(trial)

    launcher.stop(signal.SIGKILL)
    service.start_all()

    api = service.create_client()
    assert api.get_json(trial) == state_before_crash
    for patient in patients[20:]:
        api.post_json(f"{trial}/observations", **patient)
    final_state = api.get_json(trial)
    assert final_state["observations"] == 39
    assert final_state["estimate"]["lower"] < 0.094 < final_state["estimate"]["upper"]
