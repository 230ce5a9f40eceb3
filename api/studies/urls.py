from django.urls import path

from api.studies import forecasts, results, schedules, studies

STUDY_PATH = "studies/<uuid:study_id>"
SCHEDULE_PATH = "schedules/<uuid:schedule_id>"

urlpatterns = [
    path("studies", studies.StudyListView.as_view()),
    path("studies/ready-made", studies.ReadyMadeStudyListView.as_view()),
    path("studies/ready-made/<slug:key>", studies.ReadyMadeStudyCreateView.as_view()),
    path(STUDY_PATH, studies.StudyDetailView.as_view()),
    path(f"{STUDY_PATH}/cancel", studies.StudyCancelView.as_view()),
    path(f"{STUDY_PATH}/results", results.StudyResultsView.as_view()),
    path(f"{STUDY_PATH}/results.csv", results.StudyResultsCsvView.as_view()),
    path(f"{STUDY_PATH}/sample-size", results.SampleSizeView.as_view()),
    path("schedules", schedules.ScheduleListView.as_view()),
    path(SCHEDULE_PATH, schedules.ScheduleDetailView.as_view()),
    path(f"{SCHEDULE_PATH}/pause", schedules.SchedulePauseView.as_view()),
    path(f"{SCHEDULE_PATH}/resume", schedules.ScheduleResumeView.as_view()),
    path("trials/<uuid:trial_id>/forecasts", forecasts.ForecastListView.as_view()),
    path("forecasts", forecasts.ForecastAllView.as_view()),
    path("forecasts/<uuid:forecast_id>", forecasts.ForecastDetailView.as_view()),
]
