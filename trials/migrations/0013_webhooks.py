"""Add webhooks and their outbox."""

import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0012_curve_parameters"),
    ]

    operations = [
        migrations.CreateModel(
            name="Webhook",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("url", models.CharField(max_length=2000)),
                ("events", models.JSONField()),
                (
                    "secret",
                    models.TextField(
                        blank=True, help_text="The signing secret. Deletion erases it."
                    ),
                ),
                ("created_by", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("deleted_at", models.DateTimeField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("leased_until", models.DateTimeField(blank=True, null=True)),
                (
                    "attempt",
                    models.PositiveIntegerField(
                        default=0, help_text="The fencing token of the lease."
                    ),
                ),
                (
                    "failed_attempt_count",
                    models.PositiveIntegerField(
                        default=0, help_text="Consecutive failed attempts."
                    ),
                ),
                ("last_error", models.TextField(blank=True)),
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("event", models.CharField(max_length=40)),
                (
                    "body",
                    models.TextField(help_text="The exact JSON that each attempt signs and sends."),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="pending",
                        max_length=10,
                    ),
                ),
                (
                    "attempts",
                    models.JSONField(default=list, help_text="The latest attempts, oldest first."),
                ),
                (
                    "next_attempt_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now,
                        help_text="Null unless the delivery is pending.",
                        null=True,
                    ),
                ),
                (
                    "created_at",
                    models.DateTimeField(db_index=True, default=django.utils.timezone.now),
                ),
                (
                    "webhook",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="deliveries",
                        to="trials.webhook",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(fields=["webhook", "created_at"], name="delivery_by_webhook"),
                    models.Index(
                        fields=["webhook", "status", "next_attempt_at"], name="delivery_queue"
                    ),
                    models.Index(
                        condition=models.Q(("leased_until__isnull", False)),
                        fields=["webhook"],
                        name="delivery_leased",
                    ),
                ],
            },
        ),
    ]
