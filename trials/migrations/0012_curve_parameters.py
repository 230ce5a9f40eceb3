"""Add the parameters of a curve, and the stop on reversals."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0011_plates"),
    ]

    operations = [
        migrations.AddField(
            model_name="trial",
            name="parameters",
            field=models.JSONField(
                blank=True,
                help_text="Each parameter's estimate, for the objective curve.",
                null=True,
            ),
        ),
        migrations.AlterField(
            model_name="trial",
            name="stop_reason",
            field=models.CharField(
                blank=True,
                choices=[
                    ("manual", "Finished by an investigator"),
                    ("max_observations", "Reached the planned number of observations"),
                    ("stop_width", "Reached the required precision"),
                    ("max_reversals", "Reached the planned number of reversals"),
                    ("max_steps", "Reached the maximum number of steps"),
                    ("all_levels_too_toxic", "Stopped for safety: too toxic"),
                    ("mtd_selected", "Found the maximum tolerated dose"),
                ],
                max_length=20,
            ),
        ),
    ]
