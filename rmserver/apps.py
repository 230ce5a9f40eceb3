from django.apps import AppConfig

import rmserver.celery  # noqa: F401 (sets the default Celery app in every Django process)


class ServerConfig(AppConfig):
    name = "rmserver"
