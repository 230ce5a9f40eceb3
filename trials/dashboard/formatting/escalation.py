"""Formatting of a dose escalation in clinical terms: its rules, decisions and result."""

import math
from collections.abc import Iterator

from trials.dashboard.formatting.numbers import append_unit, format_number, format_percent
from trials.engine import Design, Experiment
from trials.engine.methods.escalation.boin import Boin
from trials.engine.methods.escalation.crm import Crm

BOIN_CITATION = "Liu & Yuan, 2015"
ADAPTIVE_CITATION = "a Bayesian adaptive design with a penalty for overdosing"
REFERENCES = {
    "boin": "Liu, S. & Yuan, Y. (2015). Bayesian optimal interval designs for phase I clinical "
    "trials. Journal of the Royal Statistical Society, Series C, 64, 507–523.",
    "crm": "O'Quigley, J., Pepe, M. & Fisher, L. (1990). Continual reassessment method: a "
    "practical design for phase 1 clinical trials in cancer. Biometrics, 46, 33–48.",
    "three_plus_three": "Storer, B. E. (1989). Design and analysis of phase I clinical trials. "
    "Biometrics, 45, 925–937.",
}
FOLLOW_UP_CITATIONS = {
    "adaptive": f"{ADAPTIVE_CITATION}, which weights pending patients by their follow-up",
    "boin": "the time-to-event Bayesian optimal interval design (TITE-BOIN; Lin & Yuan, 2020)",
    "crm": "the time-to-event continual reassessment method (TITE-CRM; Cheung & Chappell, 2000)",
}
FOLLOW_UP_REFERENCES = {
    "boin": "Lin, R. & Yuan, Y. (2020). Time-to-event model-assisted designs for dose-finding "
    "trials with delayed toxicity. Biostatistics, 21, 807–824.",
    "crm": "Cheung, Y. K. & Chappell, R. (2000). Sequential designs for phase I clinical trials "
    "with late-onset toxicities. Biometrics, 56, 1177–1182.",
}
WEIGHTED_LIKELIHOOD_RULE = "A pending patient’s likelihood is 1 − weight × toxicity rate."
WAIT_RULE = "A new cohort waits while more than half of the patients at the dose are pending."
FOLLOW_UP_RULES = {
    "adaptive": f"{WEIGHTED_LIKELIHOOD_RULE} {WAIT_RULE}",
    "boin": f"The observed rate counts each pending patient by that weight. {WAIT_RULE}",
    "crm": WEIGHTED_LIKELIHOOD_RULE,
}
REASON_SENTENCES = {
    "start": "This is the starting dose.",
    "cohort": "The cohort is not complete, so the dose is unchanged.",
    "escalate": "The method escalates.",
    "stay": "The method stays at this dose.",
    "deescalate": "The method de-escalates.",
    "eliminated": "The method’s own choice is eliminated as too toxic.",
    "no_skipping": "The method would go higher, but no untried dose is skipped.",
    "observed_rate": "The observed toxicities rule out the higher dose that the model prefers.",
    "follow_up": "The method would escalate, but nobody has completed follow-up at this dose.",
    "max_increase": "The maximum increase limits the escalation.",
    "max_decrease": "The maximum decrease limits the de-escalation.",
    "highest_level": "The method would escalate, but this is the highest dose.",
    "lowest_level": "The method would de-escalate, but this is the lowest dose.",
}
PROBABILITY_LABELS = {
    "escalation_boundary": "Escalate at a rate of at most",
    "deescalation_boundary": "De-escalate at a rate of at least",
    "estimated_rate": "Modelled toxicity rate at the next dose",
    "mtd_probability": "Probability that the next dose is the MTD",
    "overdose_probability": "Probability that the MTD is a lower dose",
}
PARAMETER_LABELS = {"beta": "Posterior mean of β", "beta_variance": "Posterior variance of β"}


def format_dose(level: float, unit: str = "") -> str:
    """A dose is never rounded, because rounding up could exceed the safety ceiling."""
    return append_unit(format_number(level), unit)


def explain_next_dose(experiment: Experiment, unit: str) -> tuple[str, list[tuple[str, str]]]:
    """Return why the next dose was chosen, and the labelled values behind the choice."""
    if experiment.stop_reason() == "all_levels_too_toxic":
        return "Every dose is eliminated. Only an investigator can allow the lowest dose.", []
    values = experiment.explain()
    sentence = REASON_SENTENCES[str(values["reason"])]
    numbers = {name: value for name, value in values.items() if isinstance(value, float | int)}
    if not experiment.observations:
        return sentence, []
    evidence = (
        f"At {format_dose(numbers['current_level'], unit)}, {numbers['responses']:.0f} of "
        f"{numbers['observations']:.0f} had a toxicity."
    )
    quantities = [
        (label, formatter(numbers[name], 3))
        for labels, formatter in (
            (PROBABILITY_LABELS, format_percent),
            (PARAMETER_LABELS, format_number),
        )
        for name, label in labels.items()
        if name in numbers
    ]
    quantities.append(("Highest dose allowed now", format_dose(numbers["ceiling"], unit)))
    return f"{evidence} {sentence}", quantities


def generate_safety_rules(design: Design) -> Iterator[str]:
    yield "No untried dose is skipped in escalation."
    yield (
        "A dose is eliminated, with all higher doses, if at least 3 patients have received it and "
        "the posterior probability that its toxicity rate exceeds "
        f"{format_percent(design.target, 8)} is above 0.95, under a Beta(1, 1) prior "
        f"({BOIN_CITATION})."
    )
    if design.follow_up_days:
        yield "While results are pending, escalation needs a completed follow-up at the dose."
    yield "If the lowest dose is eliminated, the trial stops and no dose is selected."
    yield "The selected dose has been tried and is not eliminated."


def generate_method_rules(design: Design) -> Iterator[str]:
    """Yield the rules by which the method assigns and selects doses."""
    yield from _generate_dose_rules(design)
    if design.follow_up_days:
        window = f"Each patient is followed for {format_number(design.follow_up_days)} days."
        if rule := FOLLOW_UP_RULES.get(design.method.name):
            yield f"{window} Until then, the patient’s weight is the fraction completed. {rule}"
        else:
            yield f"{window} A new cohort waits for all the results of the previous one."


def get_method_citation(design: Design) -> str:
    """Return the citation of the form of the method that the design uses."""
    name = design.method.name
    if design.follow_up_days and name in FOLLOW_UP_CITATIONS:
        return FOLLOW_UP_CITATIONS[name]
    is_adaptive_escalation = (design.objective, name) == ("mtd", "adaptive")
    return ADAPTIVE_CITATION if is_adaptive_escalation else design.method.get_citation(design)


def _generate_dose_rules(design: Design) -> Iterator[str]:
    method, target = design.method, format_percent(design.target, 8)
    if isinstance(method, Boin):
        rule = method.create_rule(design)
        escalation = format_percent(rule.escalation_boundary)
        deescalation = format_percent(rule.deescalation_boundary)
        yield (
            f"Escalate if the observed toxicity rate at the current dose is at most {escalation}, "
            f"de-escalate if it is at least {deescalation}, and otherwise stay."
        )
        yield f"At the end, select the dose whose isotonic estimate is nearest {target}."
    elif isinstance(method, Crm):
        rates = map(math.exp, method.compute_log_skeleton(design))
        skeleton = ", ".join(format_number(rate, 3) for rate in rates)
        yield (
            f"The toxicity rates are the skeleton ({skeleton}) raised to the power exp(β). The "
            f"prior of β is normal, with mean 0 and variance "
            f"{format_number(method.prior_variance)}."
        )
        yield f"Assign the dose whose rate, at the posterior mean of β, is nearest {target}."
        yield f"Never escalate directly after a cohort whose toxicity rate reached {target}."
        yield f"At the end, select the dose whose estimated rate is nearest {target}."
    elif method.name == "three_plus_three":
        yield "Escalate after 0 toxicities in 3 patients, or at most 1 in 6."
        yield "After 1 toxicity in 3 patients, treat 3 more at that dose."
        yield "After 2 toxicities at a dose, stop escalating and fill the dose below to 6 patients."
        yield "Select the highest dose with at most 1 toxicity in 6 patients."
    elif method.name == "adaptive":
        yield "Until the first toxicity, escalate after each cohort."
        yield (
            "Then score each dose on a Bayesian model of increasing toxicity curves, and assign "
            "the best. The score rewards the probability that the dose, or the next one, is the "
            "MTD. It penalizes the probability of an overdose, most strongly early in the trial."
        )
        yield f"Do not escalate if the dose’s or the last cohort’s rate exceeds {target}."
        yield "De-escalate if the rate at the dose is also at least 50%, in 3 or more patients."
        yield "At the end, select the dose most likely to be the MTD, less an overdose penalty."
    else:
        summary = method.get_rule_summary(design)
        yield f"{summary} It steps once for each cohort, to the nearest dose."
        yield f"At the end, select the dose whose isotonic estimate is nearest {target}."


def get_references(design: Design) -> list[str]:
    """BOIN and 3+3 are always cited, as the comparators."""
    cited = ("boin", "three_plus_three", design.method.name)
    references = [text for name, text in REFERENCES.items() if name in cited]
    if design.follow_up_days and design.method.name in FOLLOW_UP_REFERENCES:
        references.append(FOLLOW_UP_REFERENCES[design.method.name])
    return references
