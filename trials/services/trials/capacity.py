"""Whether a trial can take new steps, by assignment or in one call."""

from trials.engine.decision.stopping import WaitReason
from trials.models import Trial
from trials.services.errors import ConflictError
from trials.services.trials.advice import MAX_STEPS, load_pending_view
from trials.services.trials.queries import build_conflict_error, require_active

# From the first pending step to the last step. It bounds the replay that a late result costs.
MAX_PENDING_SPAN = 10_000

WAIT_MESSAGES: dict[WaitReason | None, str] = {
    "max_observations": "max_observations counts the pending steps",
    "cohort_pending": "the method needs each cohort's results before the next cohort",
    "follow_up": "too many subjects at the current level are still in follow-up",
    None: "the results so far meet a stopping rule",
}


def require_next_steps(trial: Trial, step: int, count: int = 1) -> None:
    """Raise unless `count` new steps can start at `step`, as far as the stored trial shows."""
    require_active(trial)
    if step != trial.next_step:
        raise build_conflict_error(
            trial, "step_out_of_order", f"The next step is {trial.next_step}, not {step}."
        )
    require_not_waiting(trial)
    if trial.last_step + count > MAX_STEPS:
        raise build_conflict_error(
            trial, "too_many_steps", f"A trial can have at most {MAX_STEPS:,} steps."
        )
    if step + count - (trial.first_pending_step or step) > MAX_PENDING_SPAN:
        raise build_conflict_error(
            trial,
            "pending_step_too_old",
            f"Step {trial.first_pending_step} is still pending, and at most {MAX_PENDING_SPAN:,} "
            "steps can start from a pending one. Record or void it first.",
        )


def require_not_waiting(trial: Trial) -> None:
    if trial.is_waiting:
        raise build_wait_error(trial, load_pending_view(trial).decide().get_wait_reason(0), 0)


def build_wait_error(trial: Trial, reason: WaitReason | None, available: int) -> ConflictError:
    """`reason` is None if the trial only awaits its pending results before it finishes."""
    error = build_conflict_error(
        trial,
        "awaiting_results",
        f"The trial can take {available or 'no'} more step{'' if available == 1 else 's'} now, "
        f"because {WAIT_MESSAGES[reason]}.",
    )
    error.context |= {"available": available, "wait_reason": reason or "stopping_rule"}
    return error
