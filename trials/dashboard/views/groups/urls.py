from django.urls import URLPattern, URLResolver, include, path

from trials.dashboard.views.groups import analysis, blinding, files, overview, subjects

subject_patterns = [
    path("", subjects.show_subject, name="subject"),
    path("label/", subjects.show_label, name="subject-label"),
    path("correct/", subjects.correct_subject, name="correct-subject"),
    path("unblind/", blinding.unblind_subject, name="unblind-subject"),
]
group_patterns: list[URLPattern | URLResolver] = [
    path("", overview.show_group, name="group"),
    path("arms/", overview.show_arms, name="group-arms"),
    path("analysis/", analysis.show_analysis, name="group-analysis"),
    path("report/", analysis.show_report, name="group-report"),
    path("doses/", overview.show_doses, name="group-doses"),
    path("subjects/<int:number>/", include(subject_patterns)),
    path("blinding/", blinding.show_blinding, name="group-blinding"),
    path("unblinded/", blinding.name_unblinded, name="name-unblinded"),
    path(
        "unblinded/<uuid:unblinding_id>/revoke/", blinding.revoke_unblinded, name="revoke-unblinded"
    ),
    path("unblind/", blinding.unblind_group, name="unblind-group"),
    path("import/", files.import_file, name="group-import"),
    path("export.csv", files.export_csv, name="group-export"),
]

urlpatterns = [
    path("", overview.show_groups, name="groups"),
    path("new/", overview.show_group_form, name="new-group"),
    path("<uuid:group_id>/", include(group_patterns)),
]
