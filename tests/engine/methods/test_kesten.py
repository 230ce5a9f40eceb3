from tests.engine.support import (
    create_design,
    create_responder,
    get_advised_levels,
    get_method_options,
    simulate_runs,
)


def test_kesten_gain_decreases_only_on_reversal():
    design = create_design(
        response="continuous", target=0, method=get_method_options("kesten", gain=1.5)
    )
    assert get_advised_levels(design, [1, 1, -1, -1, 0, 1]) == [5, 3.5, 2, 2.75, 3.5, 3.5, 3]


def test_kesten_reaches_distant_root_before_classic():
    def compute_mean_error(method_name):
        design = create_design(start=0, method=get_method_options(method_name, gain=1))
        return abs(
            simulate_runs(design, create_responder(design, 8), 60, run_count=100).ask() - 8
        ).mean()

    assert compute_mean_error("kesten") < 0.5 < 5 < compute_mean_error("classic")
