"""The bench page, where an operator reads the advised level and records the response.

The page never refreshes itself. A correction can change the advice after the level was given,
and the displayed level is the one that must be recorded. Polling only shows a notice.

An entry that is not stored is always rendered again, with its level. `bench.js` keeps a draft of
it in the browser, and sends that with `restore` after a reload.

The same page takes the result of a pending step. That entry belongs to its step, and never moves
to another.
"""

from http import HTTPStatus
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from trials.dashboard.formatting.numbers import format_level
from trials.dashboard.formatting.pending import format_wait_reason
from trials.dashboard.formatting.trials import format_observation
from trials.dashboard.forms.observations import BenchForm
from trials.dashboard.levels import get_rounded_next_level
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    is_client_current,
    respond_no_content,
)
from trials.dashboard.views.escalation import get_escalation_context
from trials.dashboard.views.pending import get_pending_context
from trials.models import Assignment, Observation, Role, Trial
from trials.services.errors import (
    ConflictError,
    IdempotencyKeyReusedError,
    InvalidInputError,
    NotFoundError,
)
from trials.services.idempotency import IdempotentRequest, StoredResponse
from trials.services.trials.history import get_assignments, get_observations
from trials.services.trials.observations import ObservationResult, submit_observation
from trials.services.trials.queries import get_trial
from trials.services.trials.representations import serialize_observations

RECENT_STEP_COUNT = 3


# The entry's id is the idempotency key: unlike a form's key, it outlasts a reload.
@dashboard_view(Role.OPERATOR, FORM_METHODS, deduplicate=False)
def show_bench(request: DashboardRequest, trial_id: UUID, step: int | None = None) -> HttpResponse:
    """`step` is an assigned step; by default the entry is for the trial's next step."""
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    assignment = None if step is None else _get_assignment(trial, step)
    if request.method != "POST":
        level = assignment.level if assignment else get_rounded_next_level(trial)
        if "control" in request.GET and not assignment and _accepts_controls(trial):
            level = 0.0
        return _render_new_entry(request, trial, level, assignment)
    form = BenchForm(trial.design, request.POST.copy())
    if "discard" in request.POST or form.has_error("step") or form.has_error("level"):
        messages.warning(request, "The entry is discarded. Nothing was recorded.")
        return redirect(request.path)
    if (
        form.is_blank()
        and not assignment
        and (previous := _get_own_previous_step(request, trial, form))
    ):
        _confirm_observation(request, trial, previous)  # a second tap on Record
        return _render_new_entry(request, trial, form.cleaned_data["level"])

    is_restore, conflict = "restore" in request.POST, ""
    try:
        if form.is_valid() and _is_stored(request, form, trial, step, submit=not is_restore):
            stored = trial.observations.get(step=form.cleaned_data["step"])
            _confirm_observation(request, trial, stored)
            return redirect(request.path)
    except InvalidInputError as error:
        for field_error in error.errors:
            form.add_service_error(field_error)
    except IdempotencyKeyReusedError:
        conflict = "This entry was recorded before it was changed. An investigator can correct it."
        form.renew_entry_id()
    except ConflictError as error:
        is_explained = error.code.startswith("step_") or error.code == "awaiting_results"
        conflict = "" if is_explained else error.message
    if is_restore:
        form.errors.clear()
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    return _render_unrecorded_entry(
        request, trial, form, assignment, conflict, is_restore=is_restore
    )


@dashboard_view(Role.OPERATOR)
def poll_updates(request: DashboardRequest, trial_id: UUID) -> HttpResponse:
    if request.headers.get("X-Page-User", str(request.user.pk)) != str(request.user.pk):
        return HttpResponseClientRefresh()  # the page may show the previous user's entry
    trial = get_trial(actor=request.actor, trial_id=trial_id)
    advised_level = get_rounded_next_level(trial)
    version = _get_page_version(trial, advised_level)
    if is_client_current(request, version):
        return respond_no_content()
    context = {"trial": trial, "advised_level": advised_level, "version": version, "is_stale": True}
    return render(request, "dashboard/bench.html#update_notice", context)


def _get_assignment(trial: Trial, step: int) -> Assignment:
    if (assignment := get_assignments(trial).filter(step=step).first()) is None:
        raise NotFoundError("step_not_found", f"The trial has no assigned step {step}.")
    return assignment


def _is_stored(
    request: DashboardRequest,
    form: BenchForm,
    trial: Trial,
    assigned_step: int | None,
    *,
    submit: bool,
) -> bool:
    """Return whether this entry is on record, after recording it if `submit` is set.

    An equal observation from another entry does not count: it may be another subject's.
    """
    report = form.build_request()
    content = f"{trial.id}{report.model_dump_json()}".encode()
    entry = IdempotentRequest(request.actor, form.cleaned_data["entry_id"], content)
    if not submit:
        return entry.find_response() is not None

    def record_entry() -> ObservationResult:
        result = submit_observation(actor=request.actor, trial_id=trial.id, report=report)
        if report.step != assigned_step and trial.assignments.filter(step=report.step).exists():
            # The step has gone to another subject. Raising rolls the result back.
            raise ConflictError("step_already_assigned", f"Step {report.step} is assigned.")
        return result

    result = entry.execute_once(
        record_entry,
        lambda result: StoredResponse(HTTPStatus.CREATED, {}) if result.is_new else None,
    )
    return not isinstance(result, ObservationResult) or result.is_new


def _get_own_previous_step(
    request: DashboardRequest, trial: Trial, form: BenchForm
) -> Observation | None:
    if form.cleaned_data["step"] != trial.next_step:
        return None
    return trial.observations.filter(step=trial.last_step, recorded_by=request.actor.name).first()


def _confirm_observation(request: DashboardRequest, trial: Trial, observation: Observation) -> None:
    description = format_observation(trial, observation.level, observation.response)
    messages.success(request, f"Step {observation.step} is recorded: {description}.")
    for warning in observation.warnings:
        if warning["code"] == "duplicate_subject":
            messages.warning(request, warning["message"])


def _render_new_entry(
    request: DashboardRequest,
    trial: Trial,
    level: float | None,
    assignment: Assignment | None = None,
) -> HttpResponse:
    step = assignment.step if assignment else trial.next_step
    form = BenchForm(trial.design, initial={"step": step, "level": level})
    return _render_bench(request, trial, form, assignment, level, notice="")


def _render_unrecorded_entry(
    request: DashboardRequest,
    trial: Trial,
    form: BenchForm,
    assignment: Assignment | None,
    conflict: str,
    *,
    is_restore: bool,
) -> HttpResponse:
    """Render the entry for its assigned step or the next one, at the level that was displayed."""
    step, causes = form.cleaned_data["step"], [conflict]
    if get_observations(trial).filter(step=step).exists():
        causes.insert(0, f"Step {step} is already on record, as shown below.")
    elif step <= trial.last_step and not assignment:
        causes.insert(0, f"Step {step} has been assigned meanwhile, and is pending below.")
    if not assignment:
        if trial.status != Trial.Status.ACTIVE and not conflict:
            causes.append(f"The trial is {trial.status}.")
        elif trial.is_waiting:
            causes.append(f"The trial is waiting. {format_wait_reason(trial)}")
        form.data["step"] = trial.last_step + 1  # type: ignore[index]
    notice = " ".join(filter(None, causes))
    if notice:
        notice = f"Nothing new was recorded. {notice}"
    elif is_restore:
        notice = "This entry is not recorded yet."
    return _render_bench(request, trial, form, assignment, form.cleaned_data["level"], notice)


def _render_bench(
    request: DashboardRequest,
    trial: Trial,
    form: BenchForm,
    assignment: Assignment | None,
    level: float | None,
    notice: str,
) -> HttpResponse:
    is_control = level is not None and not assignment and trial.design.is_control(level)
    is_new_post = request.method == "POST" and not assignment
    advised_level = get_rounded_next_level(trial) if is_new_post or is_control else level
    observations = get_observations(trial).reverse()
    shown = observations.filter(step=assignment.step) if assignment else observations
    context = {
        **get_pending_context(trial),
        "trial": trial,
        "assignment": assignment,
        "escalation": get_escalation_context(trial),
        "form": form,
        "level": None if level is None else format_level(trial.design, level),
        "advised_level": advised_level,
        "is_level_outdated": advised_level not in (None, level) and not is_control,
        "is_control": is_control,
        "accepts_controls": _accepts_controls(trial) and not assignment,
        "entry_notice": notice,
        "records": serialize_observations(trial, list(shown[:RECENT_STEP_COUNT])),
        "version": _get_page_version(trial, advised_level),
        "is_stale": False,
    }
    return render(request, "dashboard/bench.html", context)


def _accepts_controls(trial: Trial) -> bool:
    return trial.design.is_control(0) and trial.design.objective != "mtd"


def _get_page_version(trial: Trial, level: float | None) -> str:
    return f"{trial.status}-{trial.next_step}-{level}"
