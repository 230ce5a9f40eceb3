from django.urls import path

from api.groups import analysis, enrollments, files, groups, unblinding

GROUP_PATH = "groups/<uuid:group_id>"

urlpatterns = [
    path("groups", groups.GroupListView.as_view()),
    path(GROUP_PATH, groups.GroupDetailView.as_view()),
    path(f"{GROUP_PATH}/audit", groups.GroupAuditView.as_view()),
    path(f"{GROUP_PATH}/enrollments", enrollments.EnrollmentListView.as_view()),
    path(f"{GROUP_PATH}/observations", enrollments.OutcomeView.as_view()),
    path(f"{GROUP_PATH}/corrections", enrollments.OutcomeCorrectionView.as_view()),
    path(f"{GROUP_PATH}/analysis", analysis.GroupAnalysisView.as_view()),
    path(f"{GROUP_PATH}/import", files.GroupImportView.as_view()),
    path(f"{GROUP_PATH}/export.csv", files.GroupExportView.as_view()),
    path(f"{GROUP_PATH}/unblind", unblinding.UnblindView.as_view()),
    path(f"{GROUP_PATH}/unblinded", unblinding.UnblindedView.as_view()),
    path(
        f"{GROUP_PATH}/unblinded/<uuid:unblinding_id>/revoke",
        unblinding.UnblindedRevokeView.as_view(),
    ),
]
