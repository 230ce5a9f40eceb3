from django.apps import AppConfig
from django.db.models.signals import post_migrate


class TrialsConfig(AppConfig):
    name = "trials"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from trials.services.trials.upgrades import upgrade_after_migrate  # imports the models

        post_migrate.connect(upgrade_after_migrate, sender=self)
