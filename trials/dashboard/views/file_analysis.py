"""The analysis of a finished file, with a design that is proposed from its observations."""

from pathlib import PurePath
from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse

from trials.dashboard.forms.design import get_design_values
from trials.dashboard.forms.fields import format_input
from trials.dashboard.forms.imports import ImportForm
from trials.dashboard.forms.presets import PROPOSAL_QUESTIONS
from trials.dashboard.forms.trials import TrialForm
from trials.dashboard.views.base import (
    FORM_METHODS,
    DashboardRequest,
    dashboard_view,
    get_post_data,
    redirect_client,
)
from trials.dashboard.views.new_trial import create_and_import, review_import
from trials.files.proposal import DesignProposal, propose_design
from trials.models import Role
from trials.services.trials.imports import translate_file_errors

MAX_NAME_LENGTH = 60
GENERIC_HEADINGS = ("response", "responses", "result", "y")


@dashboard_view(Role.INVESTIGATOR, FORM_METHODS)
def analyse_file(request: DashboardRequest) -> HttpResponse:
    """The user's edits to the design are kept until the file, or how it is read, changes."""
    import_form = ImportForm(get_post_data(request), request.FILES or None)
    import_form.fields["file"].label = "File of observations"
    import_form.fields["file"].required = True
    context: dict[str, Any] = {"import_form": import_form, "form": None, "preview": None}
    if import_form.is_valid():
        with import_form.capture_errors():
            context |= _bind_design_form(request, import_form)
    if (form := context["form"]) and form.is_valid():
        with form.capture_errors():
            is_confirmed, context["preview"] = review_import(request, form, import_form)
            if is_confirmed:
                trial = create_and_import(request, form, import_form, simulated=False)
                return redirect_client(request, reverse("analysis", args=[trial.id]))
    context["is_revised"] = context["preview"] and "confirmed" in request.POST
    return render(request, "dashboard/file_analysis.html", context)


def _bind_design_form(request: DashboardRequest, import_form: ImportForm) -> dict[str, Any]:
    """Return the form, bound to the submitted design or to a new proposal, and its digest."""
    options = import_form.build_options()
    digest = import_form.compute_digest(options.model_dump(exclude={"timezone"}))
    data: Any = request.POST
    if data.get("proposal_digest") != digest:
        with translate_file_errors():
            proposal = propose_design(import_form.content, options)
        data = _build_form_data(proposal, import_form.cleaned_data["file"].name)
    return {"form": TrialForm(data, questions=PROPOSAL_QUESTIONS), "proposal_digest": digest}


def _build_form_data(proposal: DesignProposal, file_name: str) -> dict[str, str]:
    heading = proposal.history.response_column[:MAX_NAME_LENGTH]
    # The heading of a binary column is rarely a noun: "dead" would give the outcome "No dead".
    is_name = proposal.design.response == "continuous" and heading.lower() not in GENERIC_HEADINGS
    values = get_design_values(proposal.design) | {
        "name": PurePath(file_name).stem[:MAX_NAME_LENGTH],
        "unit": proposal.unit,
        "response_name": heading if is_name else None,
        "fraction": None,
    }
    return {name: format_input(value) for name, value in values.items() if value is not None}
