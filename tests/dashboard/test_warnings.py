def test_open_interval_is_explained_in_api_and_on_every_page(api, investigator):
    trial = api.create_trial(target=0.9)
    for step in range(1, 41):
        is_above_threshold = api.get_json(trial)["next_level"] > 3
        api.submit_responses(trial, int(is_above_threshold and step % 5 > 0))
    [warning] = api.get_json(trial)["warnings"]
    assert warning["code"] == "no_effect_shown"  # Every level given was above the threshold.
    for page in ("", "bench/", "report/"):
        assert warning["message"] in investigator.get_text(f"{trial}/{page}")
    assert "to above 10 mg, the highest level" in investigator.get_text(f"{trial}/")
