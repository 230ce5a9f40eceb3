"""Add assignments, amendments and the per-trial event sequence."""

import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from trials.migrations._triggers import create_triggers


def set_event_counts(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """A stored forecast is current if its renamed field equals the trial's."""
    apps.get_model("trials", "Trial").objects.update(event_count=models.F("correction_count"))


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0008_reject_replace"),
    ]

    operations = [
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "event",
                    models.PositiveIntegerField(
                        help_text="The trial's event count after the change."
                    ),
                ),
                (
                    "after_step",
                    models.PositiveIntegerField(help_text="The trial's last step at the time."),
                ),
                (
                    "before",
                    models.JSONField(
                        help_text="The previous values of the changed fields, by name."
                    ),
                ),
                ("after", models.JSONField()),
                ("reason", models.TextField()),
                ("recorded_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("recorded_by", models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step", models.PositiveIntegerField()),
                (
                    "event",
                    models.PositiveIntegerField(
                        help_text="The trial's event count after the request."
                    ),
                ),
                ("level", models.FloatField()),
                (
                    "engine_version",
                    models.PositiveIntegerField(help_text="The algorithm version of the advice."),
                ),
                ("subject", models.TextField(blank=True)),
                (
                    "data",
                    models.JSONField(
                        blank=True, default=dict, help_text="Extra text fields, by name."
                    ),
                ),
                (
                    "assigned_at",
                    models.DateTimeField(
                        help_text="When the level was chosen and follow-up began."
                    ),
                ),
                ("recorded_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("recorded_by", models.TextField()),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="trial",
            name="trial_advises_until_finished",
        ),
        migrations.RenameField(
            model_name="forecast",
            old_name="correction_count",
            new_name="event_count",
        ),
        migrations.AddField(
            model_name="correction",
            name="event",
            field=models.PositiveIntegerField(
                default=0,
                help_text="The trial's event count after the request; 0 if stored by 0.1.0.",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="event",
            field=models.PositiveIntegerField(
                default=0,
                help_text="The trial's event count after the request; 0 if stored by 0.1.0.",
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="is_paused",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="observation",
            name="last_step",
            field=models.PositiveIntegerField(
                blank=True, help_text="Empty means `step`.", null=True
            ),
        ),
        migrations.AddField(
            model_name="observation",
            name="pending_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="trial",
            name="event_count",
            field=models.PositiveIntegerField(
                default=0, help_text="Orders assignments, results, corrections and amendments."
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="first_pending_step",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="trial",
            name="last_told_step",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="trial",
            name="pending_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="trial",
            name="prefix_state",
            field=models.BinaryField(null=True),
        ),
        migrations.AlterField(
            model_name="trial",
            name="last_step",
            field=models.PositiveIntegerField(default=0, help_text="Assigned or recorded."),
        ),
        migrations.AddConstraint(
            model_name="trial",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("next_level__isnull", False), ("status__in", ["active", "paused"])),
                    models.Q(("pending_count__gt", 0), ("status__in", ["active", "paused"])),
                    models.Q(("next_level__isnull", True), ("status", "finished")),
                    _connector="OR",
                ),
                name="trial_advises_until_finished",
            ),
        ),
        migrations.AddField(
            model_name="amendment",
            name="trial",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="amendments",
                to="trials.trial",
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="trial",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="assignments",
                to="trials.trial",
            ),
        ),
        migrations.AddConstraint(
            model_name="amendment",
            constraint=models.UniqueConstraint(
                fields=("trial", "event"), name="one_amendment_an_event"
            ),
        ),
        migrations.AddConstraint(
            model_name="amendment",
            constraint=models.CheckConstraint(
                condition=models.Q(("reason", ""), _negated=True), name="amendment_has_reason"
            ),
        ),
        migrations.AddConstraint(
            model_name="assignment",
            constraint=models.UniqueConstraint(
                fields=("trial", "step"), name="one_assignment_a_step"
            ),
        ),
        create_triggers(
            "trials_observation", "trials_correction", "trials_assignment", "trials_amendment"
        ),
        create_triggers("trials_trial", operations=("DELETE",)),
        migrations.RunPython(set_event_counts),
    ]
