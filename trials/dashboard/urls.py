"""URL patterns of the dashboard."""

from django.contrib.auth.views import LogoutView
from django.urls import include, path

from trials.dashboard.admin import site
from trials.dashboard.views import (
    accounts,
    actions,
    analysis,
    bench,
    design_document,
    file_analysis,
    forecasts,
    history,
    imports,
    instrument,
    new_trial,
    overview,
    pending,
    plates,
    report,
    schedules,
    studies,
    trial,
)

trial_patterns = [
    path("", trial.show_trial, name="trial"),
    path("bench/", bench.show_bench, name="bench"),
    path("bench/news/", bench.poll_updates, name="bench-updates"),
    path("pending/", pending.show_pending, name="pending"),
    path("pending/<int:step>/", bench.show_bench, name="pending-step"),
    path("pending/upload/", plates.upload_step_results, name="upload-results"),
    path("plates/", plates.show_plates, name="plates"),
    path("plates/<int:number>/", plates.show_plate, name="plate"),
    path("plates/<int:number>/worklist.csv", plates.export_worklist, name="worklist"),
    path("import/", imports.append_file, name="import"),
    path("observations/", history.show_observations, name="observations"),
    path("observations/<int:step>/correct/", history.correct_step, name="correct"),
    path("audit/", history.show_audit_trail, name="audit"),
    path("export.csv", history.export_csv, name="export-csv"),
    path("export.json", history.export_json, name="export-json"),
    path("analysis/", analysis.show_analysis, name="analysis"),
    path("report/", report.show_report, name="report"),
    path("design/", design_document.show_trial_document, name="design-document"),
    path("draw/", trial.advance_simulation, name="simulate-steps"),
    path("forecast/", forecasts.request_forecast, name="forecast"),
    path("key/", instrument.issue_key, name="issue-key"),
    path("<slug:action_name>/", actions.perform_action, name="trial-action"),
]
study_patterns = [
    path("", studies.show_study, name="study"),
    path("precision/", new_trial.show_precision, name="precision"),
    path("cancel/", studies.submit_cancellation, name="cancel-study"),
    path("copy/", studies.show_study_form, name="copy-study"),
    path("results.csv", studies.download_results, name="export-results"),
    path("schedule/", schedules.create_schedule, name="new-schedule"),
]
schedule_patterns = [
    path("", schedules.show_schedule, name="schedule"),
    path("pause/", schedules.set_paused, {"paused": True}, name="pause-schedule"),
    path("resume/", schedules.set_paused, {"paused": False}, name="resume-schedule"),
    path("delete/", schedules.delete_schedule, name="delete-schedule"),
]

urlpatterns = [
    path("", overview.show_overview, name="overview"),
    path("login/", accounts.log_in, name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("password/", accounts.change_password, name="password"),
    path("trials/new/", new_trial.show_trial_form, name="new-trial"),
    path("trials/new/design/", design_document.show_draft_document, name="draft-document"),
    path("trials/new/file/", file_analysis.analyse_file, name="analyse-file"),
    path("trials/example/", overview.create_example, name="example"),
    path("trials/<uuid:trial_id>/", include(trial_patterns)),
    path("groups/", include("trials.dashboard.views.groups.urls")),
    path("studies/", studies.show_studies, name="studies"),
    path("studies/new/", studies.show_study_form, name="new-study"),
    path("studies/ready-made/<slug:key>/", studies.run_ready_made, name="ready-made"),
    path("studies/<uuid:study_id>/", include(study_patterns)),
    path("schedules/", schedules.show_schedules, name="schedules"),
    path("schedules/new/", schedules.create_schedule, name="new-schedule"),
    path("schedules/<uuid:schedule_id>/", include(schedule_patterns)),
    path("webhooks/", include("trials.dashboard.views.webhooks")),
    path("admin/", site.urls),
]
