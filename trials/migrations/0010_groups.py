import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import trials.models.trial
from trials.migrations._triggers import create_triggers


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0009_assignments"),
    ]

    operations = [
        migrations.CreateModel(
            name="TrialGroup",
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
                (
                    "design_json",
                    models.TextField(
                        blank=True,
                        help_text="The design of the arms that an import creates.",
                        verbose_name="design",
                    ),
                ),
                ("seed", models.BigIntegerField(default=trials.models.trial.new_seed)),
                (
                    "block_sizes",
                    models.JSONField(blank=True, default=list, help_text="Empty for the default."),
                ),
                ("strata", models.JSONField(blank=True, default=list)),
                (
                    "blinded",
                    models.BooleanField(
                        default=False, help_text="True until the final unblinding."
                    ),
                ),
                ("unblinded_at", models.DateTimeField(blank=True, null=True)),
                ("enrollment_count", models.PositiveIntegerField(default=0)),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Unblinding",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("holder", models.TextField(help_text="The name of the user or key at the time.")),
                ("reason", models.TextField(blank=True)),
                ("granted_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("granted_by", models.TextField()),
                ("revoked_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Arm",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "index",
                    models.PositiveIntegerField(
                        help_text="Counts from 0. The first arm is the reference."
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "labels",
                    models.JSONField(
                        blank=True, default=dict, help_text="Such as a condition, by name."
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="arms",
                        to="trials.trial",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="arms",
                        to="trials.trialgroup",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Enrollment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveIntegerField(help_text="Counts the group's enrollments from 1."),
                ),
                ("subject", models.TextField()),
                ("subject_key", models.TextField(help_text="The case-folded subject.")),
                ("stratum", models.TextField(blank=True)),
                ("step", models.PositiveIntegerField()),
                ("block_index", models.PositiveIntegerField()),
                ("slot_index", models.PositiveIntegerField()),
                (
                    "skipped_arms",
                    models.JSONField(
                        blank=True,
                        default=list,
                        help_text="The arms that had an earlier slot and were not open.",
                    ),
                ),
                ("enrolled_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("enrolled_by", models.TextField()),
                (
                    "arm",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="enrollments",
                        to="trials.arm",
                    ),
                ),
                (
                    "group",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="enrollments",
                        to="trials.trialgroup",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="auditentry",
            name="group",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="trials.trialgroup",
            ),
        ),
        migrations.AddField(
            model_name="trial",
            name="blinded_group",
            field=models.ForeignKey(
                blank=True,
                db_index=False,
                help_text="The group that hides this trial until its final unblinding.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="trials.trialgroup",
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("group__isnull", False)),
                fields=["group", "id"],
                name="audit_by_group",
            ),
        ),
        migrations.AddField(
            model_name="unblinding",
            name="enrollment",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="unblindings",
                to="trials.enrollment",
            ),
        ),
        migrations.AddField(
            model_name="unblinding",
            name="group",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="unblindings",
                to="trials.trialgroup",
            ),
        ),
        migrations.AddField(
            model_name="unblinding",
            name="key",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="trials.apikey",
            ),
        ),
        migrations.AddField(
            model_name="unblinding",
            name="user",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddConstraint(
            model_name="enrollment",
            constraint=models.UniqueConstraint(
                fields=("group", "number"), name="one_enrollment_a_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="enrollment",
            constraint=models.UniqueConstraint(
                fields=("group", "subject_key"), name="one_enrollment_a_subject"
            ),
        ),
        migrations.AddConstraint(
            model_name="enrollment",
            constraint=models.UniqueConstraint(
                fields=("group", "stratum", "block_index", "slot_index"),
                name="one_enrollment_a_slot",
            ),
        ),
        migrations.AddConstraint(
            model_name="enrollment",
            constraint=models.UniqueConstraint(
                fields=("arm", "step"), name="one_enrollment_a_step"
            ),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.UniqueConstraint(fields=("group", "index"), name="one_arm_an_index"),
        ),
        migrations.AddConstraint(
            model_name="arm",
            constraint=models.UniqueConstraint(fields=("group", "trial"), name="one_arm_a_trial"),
        ),
        create_triggers("trials_arm", "trials_enrollment", "trials_auditentry"),
        create_triggers(
            "trials_trial", "trials_trialgroup", "trials_unblinding", operations=("DELETE",)
        ),
    ]
