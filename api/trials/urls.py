from django.urls import path

from api.trials import analysis, assignments, audit, escalation, files, observations, plates, trials
from trials.services.trials import lifecycle

TRIAL_PATH = "trials/<uuid:trial_id>"
PLATE_PATH = f"{TRIAL_PATH}/plates/<int:number>"

urlpatterns = [
    path(f"{TRIAL_PATH}/observations", observations.ObservationListView.as_view()),
    path(
        f"{TRIAL_PATH}/observations/<int:step>/corrections", observations.CorrectionView.as_view()
    ),
    path(f"{TRIAL_PATH}/observations/batch", observations.ObservationBatchView.as_view()),
    path(f"{TRIAL_PATH}/assignments", assignments.AssignmentListView.as_view()),
    path(f"{TRIAL_PATH}/amendments", assignments.AmendmentListView.as_view()),
    path(f"{TRIAL_PATH}/plates", plates.PlateListView.as_view()),
    path(PLATE_PATH, plates.PlateDetailView.as_view()),
    path(f"{PLATE_PATH}/worklist.csv", plates.WorklistView.as_view()),
    path(f"{PLATE_PATH}/results", plates.PlateResultsView.as_view()),
    path(f"{TRIAL_PATH}/results", plates.StepResultsView.as_view()),
    path(f"{TRIAL_PATH}/preview", observations.PreviewView.as_view()),
    path(f"{TRIAL_PATH}/simulate", observations.SimulateView.as_view()),
    path("trials", trials.TrialListView.as_view()),
    path(TRIAL_PATH, trials.TrialDetailView.as_view()),
    path(f"{TRIAL_PATH}/clone", trials.TrialCloneView.as_view()),
    *(
        path(f"{TRIAL_PATH}/{verb}", trials.create_transition_view(verb).as_view())
        for verb in lifecycle.TRANSITIONS
    ),
    path(f"{TRIAL_PATH}/import", files.ImportView.as_view()),
    path(f"{TRIAL_PATH}/export.csv", files.CsvExportView.as_view()),
    path(f"{TRIAL_PATH}/export.json", files.JsonExportView.as_view()),
    path(f"{TRIAL_PATH}/analysis", analysis.AnalysisView.as_view()),
    path(f"{TRIAL_PATH}/pathways", escalation.PathwayListView.as_view()),
    path("designs/decision-table", escalation.DecisionTableView.as_view()),
    path(f"{TRIAL_PATH}/audit", audit.TrialAuditView.as_view()),
    path("audit", audit.ServiceAuditView.as_view()),
]
