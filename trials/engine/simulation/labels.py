"""Labels that distinguish the designs and the scenarios of a study, in pages and exports."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from trials.engine.simulation.scenarios.ladder import create_standard_scenarios
from trials.engine.simulation.spec import StudySpec

CURVE_TITLES = {
    "probit": "Probit",
    "logistic": "Logistic",
    "hill": "Hill",
    "linear": "Straight line",
    "quadratic": "Peak",
    "table": "Table",
}
MAX_UNABRIDGED_LENGTH = 5


def format_design_labels(spec: StudySpec) -> list[str]:
    """Label each design by its method and the parameters that differ between the designs."""
    designs = [design.model_dump(mode="json", exclude={"method"}) for design in spec.designs]
    differing = [name for name in designs[0] if any(d[name] != designs[0][name] for d in designs)]
    labels = []
    for design, values in zip(spec.designs, designs, strict=True):
        options = design.method.model_dump(mode="json", exclude={"name"}, exclude_defaults=True)
        method = design.method.title + (f" ({_format_parameters(options)})" if options else "")
        parameters = _format_parameters({name: values[name] for name in differing}, designs)
        labels.append(f"{method}, {parameters}" if parameters else method)
    return _prefix_numbers(labels)


def format_scenario_labels(spec: StudySpec) -> list[str]:
    """Label each scenario by its curve and the parameters that differ from their defaults.

    A dose escalation's scenario is labelled by its standard title, or else by its true rates.
    """
    scenarios = [
        scenario.model_dump(exclude={"curve"}, exclude_defaults=True) for scenario in spec.scenarios
    ]
    design, standard_scenarios = spec.designs[0], {}
    if design.ladder and len({(other.ladder, other.target) for other in spec.designs}) == 1:
        standard_scenarios = create_standard_scenarios(design)
    labels = []
    for scenario, values in zip(spec.scenarios, scenarios, strict=True):
        label = f"{CURVE_TITLES[scenario.curve]}: {_format_parameters(values, scenarios)}"
        if values.keys() == {"levels", "means"} and tuple(values["levels"]) == design.ladder:
            peers = [peer.get("means") for peer in scenarios]
            label = f"True rates {_format_value(values['means'], peers)}"
        titles = (title for title, standard in standard_scenarios.items() if standard == scenario)
        labels.append(next(titles, label))
    return _prefix_numbers(labels)


def _prefix_numbers(labels: list[str]) -> list[str]:
    """Number several labels from 1, which keeps them unique even if they are truncated."""
    if len(labels) == 1:
        return labels
    return [f"{number}. {label}" for number, label in enumerate(labels, start=1)]


def _format_parameters(values: Mapping[str, Any], peers: Sequence[Mapping[str, Any]] = ()) -> str:
    """Format `values`. `peers` has the parameters of everything that they are compared with."""
    return ", ".join(
        f"{name.replace('_sd', ' SD').replace('_', ' ')} "
        + _format_value(value, [peer.get(name) for peer in peers])
        for name, value in values.items()
    )


def _format_value(value: object, peers: Sequence[object] = ()) -> str:
    match value:
        case None:
            return "none"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.12g}"
        case (low, high) if isinstance(value, tuple):
            return f"{_format_value(low)} to {_format_value(high)}"
        case list():
            return _abridge_list(value, [peer for peer in peers if isinstance(peer, list)])
    return str(value)


def _abridge_list(values: list[float], peers: list[list[float]]) -> str:
    """Keep the first and last values, and the first value that differs from each of `peers`."""
    indices = set(range(len(values)))
    if len(values) > MAX_UNABRIDGED_LENGTH:
        first_differences = {
            next((index for index, (a, b) in enumerate(zip_longest(values, peer)) if a != b), 0)
            for peer in peers
        }
        indices &= {0, len(values) - 1, *first_differences}
    items = [
        _format_value(value) if index in indices else "…"
        for index, value in enumerate(values)
        if index in indices or index - 1 in indices
    ]
    return f"({'; '.join(items)})"
