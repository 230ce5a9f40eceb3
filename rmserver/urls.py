from django.contrib import admin
from django.urls import include, path

admin.autodiscover()  # Called here so that workers and commands do not import the admin.

urlpatterns = [
    path("", include("api.health")),
    path("api/v1/", include("api.urls")),
    path("", include("trials.dashboard.urls")),
]

handler400 = "api.problems.handle_bad_request"
handler403 = "api.problems.handle_forbidden"
handler404 = "api.problems.handle_not_found"
handler500 = "api.problems.handle_server_error"
