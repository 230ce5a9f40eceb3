from typing import Any

import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from trials.migrations._triggers import create_triggers


def copy_author_of_level_change(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """`informed` listed the author of a correction, followed by those who had read the trial."""
    trials: Any = apps.get_model("trials", "Trial").objects
    for trial_id, informed in trials.filter(informed__isnull=False).values_list("id", "informed"):
        trials.filter(id=trial_id).update(level_changed_by=informed[0])


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0004_rename_job_fields"),
    ]

    operations = [
        migrations.CreateModel(
            name="IdempotencyRecord",
            fields=[
                (
                    "id",
                    models.CharField(
                        help_text="The digest of the caller and the key.",
                        max_length=64,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("request_digest", models.CharField(max_length=64)),
                ("status", models.PositiveSmallIntegerField()),
                ("headers", models.JSONField()),
                ("body", models.TextField(blank=True)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
        ),
        migrations.AddField(
            model_name="correction",
            name="level_reason",
            field=models.TextField(
                blank=True, help_text="Why a level outside the limits was given."
            ),
        ),
        migrations.AddField(
            model_name="correction",
            name="metadata",
            field=models.JSONField(
                blank=True,
                default=dict,
                help_text="The subject, note and data, where they were replaced.",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="data",
            field=models.JSONField(
                blank=True, default=dict, help_text="Extra text fields, by name."
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="level_changed_by",
            field=models.TextField(
                blank=True, help_text="Who last changed the next level since it was first advised."
            ),
        ),
        migrations.AddField(
            model_name="user",
            name="session_version",
            field=models.PositiveIntegerField(
                default=0,
                editable=False,
                help_text="Incremented to end all of this person's logins.",
            ),
        ),
        migrations.AddIndex(
            model_name="observation",
            index=models.Index(
                condition=models.Q(("subject", ""), _negated=True),
                fields=["trial", "subject"],
                name="observation_by_subject",
            ),
        ),
        migrations.RunPython(copy_author_of_level_change),
        migrations.RemoveField(model_name="trial", name="informed"),
        create_triggers("trials_observation", "trials_correction"),
        create_triggers("trials_trial", operations=("DELETE",)),
    ]
