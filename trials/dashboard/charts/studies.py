"""Charts of a study. Each compares the designs under one scenario."""

from itertools import pairwise

from trials.dashboard.charts import figures
from trials.dashboard.charts.figures import Figure, Trace
from trials.engine.simulation import PairResult

type NamedResults = list[tuple[str, PairResult]]

MAX_PATHS = 6
MAX_PLOTTED_DESIGNS = 12
X_AXIS_TITLE = "Observations"
LEVEL_UNIT = "(level units)"  # The levels of a study have no named unit.


def build_error_chart(results: NamedResults) -> Figure | None:
    if all(point.rmse is None for _, result in results for point in result.by_step):
        return None
    traces = _build_metric_traces(results, "rmse")
    checkpoints = [point for _, result in results for point in result.by_step]
    steps = [point.step for point in checkpoints]
    exact_rmse = [point.exact_rmse for point in checkpoints]
    traces.append(
        figures.build_markers(
            "Exact, from theory", steps, exact_rmse, figures.TEXT_COLOUR, "x-thin", 4
        )
    )
    # Designs with the same target have the same Cramér–Rao bound, which is drawn once.
    bounds = {tuple((point.step, point.limit) for point in result.by_step) for _, result in results}
    traces += [
        figures.build_reference_line("" if index else "Cramér–Rao bound", *zip(*bound, strict=True))
        for index, bound in enumerate(bounds)
    ]
    y = figures.build_axis(f"RMS error {LEVEL_UNIT}", log=True)
    return figures.build_figure(traces, figures.build_axis(X_AXIS_TITLE, log=True), y)


def build_coverage_chart(results: NamedResults, confidences: set[float]) -> Figure | None:
    if all(result.coverage is None for _, result in results):
        return None
    last_step = max(result.by_step[-1].step for _, result in results)
    nominal_lines = [
        figures.build_reference_line("Nominal", [1, last_step], [level, level])
        for level in confidences
    ]
    y = figures.build_axis("Coverage", tickformat=".1~%", hoverformat=".1%")
    traces = [*_build_metric_traces(results, "coverage"), *nominal_lines]
    return figures.build_figure(traces, figures.build_axis(X_AXIS_TITLE, log=True), y)


def build_power_chart(results: NamedResults) -> Figure:
    traces = []
    for index, (name, result) in enumerate(results):
        points = result.power_by_step or []
        steps, powers = [point.step for point in points], [point.power for point in points]
        traces.append(figures.build_series(index, name, steps, powers))
    y = figures.build_axis("Runs that detect a difference", range=[0, 1.02], tickformat=".0%")
    return figures.build_figure(traces, figures.build_axis("Observations in each arm"), y)


def build_paths_chart(results: NamedResults) -> Figure:
    """Plot sample paths. If the runs have different roots, subtract each run's root."""
    paths_per_design = max(1, MAX_PATHS // len(results))
    roots = {path.root for _, result in results for path in result.paths[:paths_per_design]}
    is_centred = len(roots) > 1 and None not in roots
    traces = []
    for index, (name, result) in enumerate(results):
        for path_index, path in enumerate(result.paths[:paths_per_design]):
            origin = (path.root or 0) if is_centred else 0
            levels = [None if level is None else level - origin for level in path.levels]
            trace = figures.build_series(index, name, result.path_steps, levels, width=1.3)
            traces.append(trace | {"legendgroup": str(index), "showlegend": not path_index})
    last_step = max(result.path_steps[-1] for _, result in results)
    if None not in roots:
        root = 0 if is_centred else roots.pop()
        traces.append(figures.build_reference_line("True level", [1, last_step], [root, root]))
    y = figures.build_axis(f"Level given{' − true level' if is_centred else ''} {LEVEL_UNIT}")
    return figures.build_figure(traces, figures.build_axis("Step", log=last_step > 100), y)


def build_distribution_chart(results: NamedResults) -> Figure | None:
    traces = []
    for index, (name, result) in enumerate(results):
        if (spread := result.spread) is None:
            continue
        traces.append(
            figures.build_series(index, name, *_compute_density(spread.edges, spread.shares))
        )
        if spread.sacks_shares and len(results) == 1:
            normal = _compute_density(spread.edges, spread.sacks_shares)
            traces.append(figures.build_reference_line("Sacks' normal, from theory", *normal))
    if not traces:
        return None
    y = figures.build_axis("Density of runs", rangemode="tozero")
    x = figures.build_axis(f"Final estimate − true level {LEVEL_UNIT}")
    return figures.build_figure(traces, x, y)


def _build_metric_traces(results: NamedResults, metric_name: str) -> list[Trace]:
    return [
        figures.build_series(
            index,
            name,
            [point.step for point in result.by_step],
            [getattr(point, metric_name) for point in result.by_step],
        )
        for index, (name, result) in enumerate(results)
    ]


def _compute_density(edges: list[float], fractions: list[float]) -> tuple[list[float], list[float]]:
    bins = [
        ((left + right) / 2, fraction / (right - left))
        for (left, right), fraction in zip(pairwise(edges), fractions, strict=True)
        if right > left
    ]
    return [centre for centre, _ in bins], [density for _, density in bins]
