from django.urls import include, path

from api import keys, openapi

urlpatterns = [
    path("", include("api.trials.urls")),
    path("", include("api.groups.urls")),
    path("", include("api.studies.urls")),
    path("", include("api.webhooks")),
    path("keys", keys.KeyListView.as_view()),
    path("keys/<uuid:key_id>/revoke", keys.KeyRevokeView.as_view()),
    path("schema", openapi.SchemaView.as_view(), name="api-schema"),
    path("docs", openapi.docs_view, name="api-docs"),
]
