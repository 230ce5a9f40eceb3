import uuid

import django.contrib.auth.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import trials.models.trial


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "username",
                    models.CharField(
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                    ),
                ),
                ("full_name", models.CharField(blank=True, max_length=200)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("operator", "Operator"),
                            ("investigator", "Investigator"),
                            ("admin", "Admin"),
                        ],
                        default="viewer",
                        max_length=20,
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Clear this to end someone's access.",
                        verbose_name="active",
                    ),
                ),
            ],
            options={
                "verbose_name": "person",
                "verbose_name_plural": "people",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("role__in", ["viewer", "operator", "investigator", "admin"])
                        ),
                        name="user_role",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "prefix",
                    models.CharField(help_text="The key's first characters.", max_length=16),
                ),
                ("digest", models.CharField(max_length=64, unique=True)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("viewer", "Viewer"),
                            ("operator", "Operator"),
                            ("investigator", "Investigator"),
                            ("admin", "Admin"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "trial_ids",
                    models.JSONField(blank=True, null=True, verbose_name="limited to trials"),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(blank=True, null=True)),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
                ("last_used_at", models.DateTimeField(blank=True, null=True)),
            ],
            options={
                "verbose_name": "API key",
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            ("role__in", ["viewer", "operator", "investigator", "admin"])
                        ),
                        name="key_role",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("unit", models.CharField(blank=True, max_length=40)),
                ("response_name", models.CharField(blank=True, max_length=200)),
                ("design_json", models.TextField(verbose_name="design")),
                ("scenario", models.JSONField(blank=True, null=True)),
                ("simulated", models.BooleanField(default=False)),
                ("seed", models.BigIntegerField(default=trials.models.trial.new_seed)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("paused", "Paused"),
                            ("finished", "Finished"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                (
                    "stop_reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("manual", "Finished by an investigator"),
                            ("max_observations", "Reached the planned number of observations"),
                            ("stop_width", "Reached the wanted precision"),
                            ("max_steps", "Reached the most steps that a trial can hold"),
                        ],
                        max_length=20,
                    ),
                ),
                ("locked", models.BooleanField(default=False)),
                ("archived", models.BooleanField(default=False)),
                ("last_step", models.PositiveIntegerField(default=0)),
                ("last_step_at", models.DateTimeField(blank=True, null=True)),
                (
                    "observation_count",
                    models.PositiveIntegerField(default=0, help_text="Void steps excluded."),
                ),
                ("correction_count", models.PositiveIntegerField(default=0)),
                ("next_level", models.FloatField(blank=True, null=True)),
                (
                    "engine_version",
                    models.PositiveIntegerField(help_text="Of the engine that advised next level."),
                ),
                ("estimate", models.FloatField(blank=True, null=True)),
                ("lower", models.FloatField(blank=True, null=True)),
                ("upper", models.FloatField(blank=True, null=True)),
                ("warnings", models.JSONField(blank=True, default=list)),
                (
                    "informed",
                    models.JSONField(
                        blank=True,
                        help_text="If a correction moved the next level: who has seen that.",
                        null=True,
                    ),
                ),
                ("state", models.BinaryField()),
                ("state_version", models.PositiveIntegerField()),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("next_level__isnull", False), ("status__in", ["active", "paused"])
                            ),
                            models.Q(("next_level__isnull", True), ("status", "finished")),
                            _connector="OR",
                        ),
                        name="trial_advises_until_finished",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("locked", False), ("status", "finished"), _connector="OR"
                        ),
                        name="trial_locked_only_when_finished",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            ("scenario__isnull", True), ("simulated", True), _connector="OR"
                        ),
                        name="trial_with_scenario_is_simulated",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Observation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("step", models.PositiveIntegerField()),
                (
                    "advised_level",
                    models.FloatField(blank=True, help_text="Empty if imported.", null=True),
                ),
                (
                    "engine_version",
                    models.PositiveIntegerField(
                        blank=True, help_text="Of the engine that advised the level.", null=True
                    ),
                ),
                ("level", models.FloatField()),
                (
                    "response",
                    models.FloatField(
                        blank=True, help_text="Empty if the step is void.", null=True
                    ),
                ),
                ("reason", models.TextField(blank=True)),
                ("subject", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("observed_at", models.DateTimeField(blank=True, null=True)),
                ("recorded_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("recorded_by", models.TextField()),
                ("next_level", models.FloatField(blank=True, null=True)),
                ("estimate", models.FloatField(blank=True, null=True)),
                ("lower", models.FloatField(blank=True, null=True)),
                ("upper", models.FloatField(blank=True, null=True)),
                ("warnings", models.JSONField(blank=True, default=list)),
                ("explanation", models.JSONField(blank=True, default=dict)),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="observations",
                        to="trials.trial",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("trial", "step"), name="one_observation_a_step"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("step__gte", 1)), name="steps_count_from_one"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Correction",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(help_text="Counts the trial's corrections from 1."),
                ),
                ("step", models.PositiveIntegerField()),
                (
                    "after_step",
                    models.PositiveIntegerField(help_text="The trial's last step at the time."),
                ),
                ("level", models.FloatField()),
                (
                    "response",
                    models.FloatField(
                        blank=True, help_text="Empty if the step is now void.", null=True
                    ),
                ),
                ("reason", models.TextField()),
                ("recorded_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("recorded_by", models.TextField()),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="corrections",
                        to="trials.trial",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("trial", "number"), name="one_correction_a_number"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("reason", ""), _negated=True),
                        name="correction_has_reason",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("step__range", (1, models.F("after_step")))),
                        name="correction_follows_its_step",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.TextField()),
                ("action", models.CharField(max_length=40)),
                (
                    "target",
                    models.TextField(
                        blank=True, help_text="What was changed, if not the trial itself."
                    ),
                ),
                ("before", models.JSONField(blank=True, null=True)),
                ("after", models.JSONField(blank=True, null=True)),
                ("reason", models.TextField(blank=True)),
                (
                    "trial",
                    models.ForeignKey(
                        blank=True,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="audit",
                        to="trials.trial",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "audit entries",
                "indexes": [models.Index(fields=["trial", "id"], name="audit_by_trial")],
            },
        ),
    ]
