"""Operating characteristics by dose, for the study page and the design document."""

from collections.abc import Iterable
from typing import Any

from trials.dashboard.charts.escalation import build_dose_bar_chart
from trials.dashboard.charts.studies import MAX_PLOTTED_DESIGNS
from trials.engine.simulation import PairResult, StudySpec

type NamedResult = tuple[str, PairResult]


def get_operating_characteristics(
    spec: StudySpec, results: Iterable[NamedResult]
) -> list[dict[str, Any]]:
    """Return a table and charts for each set of doses among the results of one scenario.

    The list is empty unless a design of the study has the objective mtd.
    """
    if all(design.objective != "mtd" for design in spec.designs):
        return []
    results_by_doses: dict[tuple[float, ...], list[NamedResult]] = {}
    for name, result in results:
        if result.by_level:
            doses = tuple(row.level for row in result.by_level)
            results_by_doses.setdefault(doses, []).append((name, result))
    return [
        {
            "results": group,
            "selection_chart_id": f"selection-{index}",
            "selection_chart": build_dose_bar_chart(group[:MAX_PLOTTED_DESIGNS], "selected"),
            "patient_chart_id": f"patients-{index}",
            "patient_chart": build_dose_bar_chart(group[:MAX_PLOTTED_DESIGNS], "observations"),
        }
        for index, group in enumerate(results_by_doses.values())
    ]
