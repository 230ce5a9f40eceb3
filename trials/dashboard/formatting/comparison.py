"""The tables and the methods paragraph of a group's analysis."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from trials.dashboard.formatting.analysis import FIT_DESCRIPTIONS
from trials.dashboard.formatting.designs import format_method
from trials.dashboard.formatting.fit_table import (
    Cell,
    format_plain_number,
    format_quantity,
    format_test,
)
from trials.dashboard.formatting.numbers import format_percent
from trials.dashboard.formatting.trials import FIT_TITLES, format_objective, get_level_noun
from trials.engine.comparison import OWN_ESTIMATE, GroupAnalysis
from trials.engine.fits import Quantity
from trials.models import Arm, Trial
from trials.services.groups.analysis import SubjectCounts
from trials.services.groups.representations import GroupRecord

ESTIMATE_TITLES = {OWN_ESTIMATE: "The method’s own", **FIT_TITLES}
PREFERRED_FITS = ("isotonic", "logistic4", "probit", "local_line", OWN_ESTIMATE)
MAX_NAMED_ARMS = 6  # in the methods paragraph


class Table(NamedTuple):
    """Has the fields of `FitTable`, and the heading of its first column."""

    heading: str
    titles: list[str]
    rows: list[tuple[str, list[Cell]]]
    notes: list[str]

    def build_cell(self, quantity: Quantity) -> Cell:
        """Add the reason of `quantity`, if it is new, to `notes`."""
        cell = format_quantity(quantity, format_plain_number)
        if not quantity.reason:
            return cell
        if quantity.reason not in self.notes:
            self.notes.append(quantity.reason)
        return cell._replace(note_number=self.notes.index(quantity.reason) + 1)


def list_estimate_names(analysis: GroupAnalysis) -> list[str]:
    return [*dict.fromkeys(name for arm in analysis.arms for name in arm.fits), OWN_ESTIMATE]


def select_default_fit(analysis: GroupAnalysis) -> str:
    """Return the first of PREFERRED_FITS among those that give the most arms an estimate."""
    return max(
        (name for name in PREFERRED_FITS if name in list_estimate_names(analysis)),
        key=lambda name: sum(arm.get_estimate(name).value is not None for arm in analysis.arms),
    )


def build_arm_table(analysis: GroupAnalysis, fit_name: str) -> Table:
    titles = ["Observations", "Estimate", "Ratio", "Difference", "Relative potency", "Parallelism"]
    table = Table("Arm", titles, [], [])
    comparisons = {comparison.arm: comparison for comparison in analysis.comparisons}
    for arm in analysis.arms:
        cells = [Cell(f"{arm.observations:,}"), table.build_cell(arm.get_estimate(fit_name))]
        if each := comparisons.get(arm.name):
            quantities = each.get_ratio(fit_name), each.get_difference(fit_name), each.potency
            cells += [*map(table.build_cell, quantities), format_test(each.potency.parallelism)]
        else:
            cells += [Cell("Reference"), Cell(), Cell(), Cell()]
        table.rows.append((arm.name, cells))
    return table


def build_ratio_table(analysis: GroupAnalysis) -> Table:
    """Return the ratios by every fit."""
    names = list_estimate_names(analysis)
    table = Table("Arm", [ESTIMATE_TITLES[name] for name in names], [], [])
    for comparison in analysis.comparisons:
        cells = [table.build_cell(comparison.get_ratio(name)) for name in names]
        table.rows.append((comparison.arm, cells))
    return table


def build_label_table(analysis: GroupAnalysis, fit_name: str) -> Table:
    """Omit a label whose values each have one arm, since it would repeat the table of arms."""
    shared_labels = {summary.label for summary in analysis.labels if summary.arm_count > 1}
    table = Table("Label", ["Arms", "With an estimate", "Mean", "Kind of mean"], [], [])
    for summary in analysis.labels:
        if summary.label in shared_labels:
            mean = summary.get_estimate(fit_name)
            counts = Cell(str(summary.arm_count)), Cell(str(mean.arm_count))
            cells = [*counts, table.build_cell(mean), Cell(summary.mean.title())]
            table.rows.append((f"{summary.label}: {summary.value}", cells))
    return table


def format_group_methods(
    group: GroupRecord,
    arms: Sequence[Arm],
    counts: Sequence[SubjectCounts],
    analysis: GroupAnalysis,
    fit_name: str,
) -> str:
    sentences = (
        *_generate_design_sentences(arms),
        *_generate_allocation_sentences(group, counts),
        *_generate_analysis_sentences(arms, analysis, fit_name),
    )
    return " ".join(sentences)


def _generate_design_sentences(arms: Sequence[Arm]) -> Iterator[str]:
    if count := sum(arm.trial.simulated for arm in arms):
        yield f"The observations of {count} of the {len(arms)} arms were simulated."
    names_by_design: dict[str, list[str]] = {}
    for arm in arms:
        names_by_design.setdefault(_describe_design(arm.trial), []).append(arm.name)
    for description, names in names_by_design.items():
        scope = f"{len(names)} arms" if len(names) > MAX_NAMED_ARMS else " and ".join(names)
        yield f"In {scope}, we sought {description}."


def _describe_design(trial: Trial) -> str:
    method = format_method(trial.design, as_citation=True)
    objective = f"the {get_level_noun(trial.design)} {format_objective(trial)}"
    return f"{objective}; the design’s method was {method}"


def _generate_allocation_sentences(
    group: GroupRecord, counts: Sequence[SubjectCounts]
) -> Iterator[str]:
    if enrolled_count := sum(each.enrolled for each in counts):
        sizes = " or ".join(map(str, group.block_sizes or ()))
        strata = f", within {len(group.strata)} strata" if group.strata else ""
        yield (
            f"Subjects (n = {enrolled_count:,}) were randomized among the open arms in permuted "
            f"blocks of {sizes}{strata}."
        )
    if count := sum(each.unenrolled for each in counts):
        yield (
            f"Steps that were imported or recorded directly in an arm (n = {count:,}) were not "
            "randomized by rmserver, and their levels may have been chosen elsewhere."
        )
    if group.blinded or group.unblinded_at:
        end = f" until {group.unblinded_at:%Y-%m-%d}" if group.unblinded_at else ""
        yield f"Arms and levels were concealed{end} from all but those listed under Unblinding."
        if subjects := {each.subject for each in group.unblindings if each.subject}:
            yield f"Some subjects (n = {len(subjects)}) had an emergency unblinding."
    yield (
        f"Of the steps, {sum(each.analysed for each in counts):,} were analysed, "
        f"{sum(each.void for each in counts):,} void and "
        f"{sum(each.pending for each in counts):,} pending."
    )


def _generate_analysis_sentences(
    arms: Sequence[Arm], analysis: GroupAnalysis, fit_name: str
) -> Iterator[str]:
    estimator, interval = FIT_DESCRIPTIONS.get(fit_name, ("its own method", "its interval"))
    yield f"Each arm’s level was estimated by {estimator}, with {interval}."
    if any(
        each.target != arm.trial.design.target
        for arm, each in zip(arms, analysis.arms, strict=True)
    ):
        yield f"All arms were analysed at a target of {analysis.arms[0].target:g}."
    if count := sum(arm.excluded_outliers for arm in analysis.arms):
        yield f"The fits excluded outlying readings (n = {count:,})."
    if analysis.comparisons:
        yield (
            f"Ratios and differences are against {analysis.comparisons[0].reference}. Their "
            "intervals combine those of the two arms by the method of variance estimates recovery, "
            "on logarithms for a ratio, calibrated by simulation for sequential designs."
        )
    tests = {
        each.potency.parallelism.test for each in analysis.comparisons if each.potency.parallelism
    }
    for test in sorted(tests):
        curves, name = (
            ("probit", "a likelihood-ratio test")
            if test == "deviance"
            else ("four-parameter logistic", "an F test")
        )
        yield (
            f"Relative potency is from parallel {curves} curves in the log level, with Fieller’s "
            f"interval and {name} of parallelism."
        )
    if any(summary.arm_count > 1 for summary in analysis.labels):
        yield "Means by label weight the arms equally, and have Student’s interval."
    yield (
        f"Intervals are two-sided, at {format_percent(analysis.confidence, 8)} confidence, and are "
        "not adjusted for multiple comparisons."
    )
