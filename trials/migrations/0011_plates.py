import django.db.models.deletion
from django.db import migrations, models

from trials.migrations._triggers import create_triggers


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0010_groups"),
    ]

    operations = [
        migrations.CreateModel(
            name="Plate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(help_text="Counts from 1 in each trial.")),
                ("name", models.TextField(help_text="A label or barcode.")),
                ("size", models.PositiveIntegerField()),
                ("first_step", models.PositiveIntegerField()),
                (
                    "wells",
                    models.JSONField(
                        help_text="The well of each step from `first_step` on, such as B7."
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="plates",
                        to="trials.trial",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("trial", "number"), name="one_plate_a_number")
                ],
            },
        ),
        create_triggers("trials_plate"),
    ]
