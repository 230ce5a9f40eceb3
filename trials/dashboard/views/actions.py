"""Trial actions, such as pause, finish, lock and rename, each with a confirmation page."""

from collections.abc import Callable
from typing import Any, NamedTuple
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import redirect, render

from trials.dashboard.forms.assignments import AmendmentForm
from trials.dashboard.forms.base import ServiceForm
from trials.dashboard.forms.trials import NameForm, ReasonForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
)
from trials.models import Role, Trial
from trials.services.accounts.access import Actor
from trials.services.errors import NotFoundError
from trials.services.trials.amendments import amend_trial
from trials.services.trials.creation import NameRequest, clone_trial, rename_trial
from trials.services.trials.lifecycle import TRANSITIONS
from trials.services.trials.queries import get_trial
from trials.services.validation import validate_input


class Action(NamedTuple):
    title: str
    description: str
    is_available: Callable[[Trial], bool]
    role: Role = Role.INVESTIGATOR
    transition: str | None = None
    """The key in `TRANSITIONS`, if it is not the action's name."""


ACTIONS = {
    "amend": Action(
        "Amend the stopping rules",
        "The report lists the change and its reason. A trial that a stopping rule finished "
        "continues, if the amended rule is not met.",
        lambda trial: (
            not (trial.locked or trial.archived or trial.stop_reason == Trial.StopReason.MANUAL)
        ),
    ),
    "pause": Action(
        "Pause",
        "The trial accepts no new steps until it is resumed. Pending results can be recorded.",
        lambda trial: trial.status == Trial.Status.ACTIVE,
    ),
    "resume": Action(
        "Resume",
        "The trial accepts observations again, starting at the level already advised.",
        lambda trial: trial.status == Trial.Status.PAUSED and not trial.archived,
    ),
    "lift-safety-stop": Action(
        "Lift the safety stop",
        "The trial accepts patients again. If the lowest dose is still eliminated, it admits one "
        "patient at that dose, and then applies the safety rule again.",
        lambda trial: trial.is_stopped_for_safety and not (trial.locked or trial.archived),
        transition="resume",
    ),
    "finish": Action(
        "Finish",
        "The trial ends permanently and cannot be resumed. Its record can still be corrected.",
        lambda trial: trial.status != Trial.Status.FINISHED and not trial.archived,
    ),
    "lock": Action(
        "Lock the record",
        "No more corrections can be made, unless an admin unlocks it.",
        lambda trial: trial.status == Trial.Status.FINISHED and not trial.locked,
    ),
    "unlock": Action(
        "Unlock the record",
        "Corrections can be made again.",
        lambda trial: trial.locked,
        Role.ADMIN,
    ),
    "rename": Action(
        "Rename",
        "The old name stays in the audit trail.",
        lambda trial: not (trial.locked or trial.archived),
    ),
    "clone": Action(
        "Copy the design",
        "This starts a new trial with the same design and no observations.",
        lambda trial: True,
    ),
    "archive": Action(
        "Archive",
        "The trial leaves the overview and is closed to changes. Nothing is deleted.",
        lambda trial: not trial.archived,
    ),
    "unarchive": Action(
        "Unarchive",
        "The trial returns to the overview.",
        lambda trial: trial.archived,
    ),
}
NAME_ACTIONS = {"rename": rename_trial, "clone": clone_trial}


def get_available_actions(actor: Actor, trial: Trial) -> dict[str, Action]:
    return {
        name: action
        for name, action in ACTIONS.items()
        if actor.has_role(action.role) and action.is_available(trial)
    }


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def perform_action(request: DashboardRequest, trial_id: UUID, action_name: str) -> HttpResponse:
    if action_name not in ACTIONS:
        raise NotFoundError.for_resource("page")
    actor, data = request.actor, get_post_data(request)
    trial = get_trial(actor=actor, trial_id=trial_id, role=ACTIONS[action_name].role)
    form = _build_form(action_name, trial, data)
    if form.is_valid():
        with form.capture_errors():
            if isinstance(form, AmendmentForm):
                amend_trial(actor=actor, trial_id=trial_id, request=form.build_request())
            elif action_name in NAME_ACTIONS:
                name_request = validate_input(NameRequest, form.cleaned_data)
                trial = NAME_ACTIONS[action_name](
                    actor=actor, trial_id=trial_id, params=name_request
                )
            else:
                verb = ACTIONS[action_name].transition or action_name
                apply_transition, request_model = TRANSITIONS[verb]
                reason = validate_input(request_model, form.cleaned_data)
                apply_transition(actor=actor, trial_id=trial_id, params=reason)
            return redirect("trial", trial.id)
    context = {"trial": trial, "form": form, "action": ACTIONS[action_name]}
    return render(request, "dashboard/action.html", context)


def _build_form(action_name: str, trial: Trial, data: Any) -> ServiceForm:
    if action_name in NAME_ACTIONS:
        return NameForm(data, initial={"name": trial.name})
    return AmendmentForm(trial, data) if action_name == "amend" else ReasonForm(data)
