"""Add the results of a dose escalation, and record the objective that 0.1.0's designs had.

Without `objective`, a design of the escalation shape now parses as mtd. Finished trials and studies
keep their meaning, so they get root. `trials.services.trials.upgrades` handles unfinished trials.
"""

import json

from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from trials.migrations._triggers import create_triggers

DEFAULT_FIELDS = {"objective": "root"}


def record_root_objective(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    trials = apps.get_model("trials", "Trial").objects.filter(status="finished")
    for trial_id, design_json in list(trials.values_list("id", "design_json")):
        design = DEFAULT_FIELDS | json.loads(design_json)
        trials.filter(id=trial_id).update(design_json=json.dumps(design))
    studies = apps.get_model("trials", "Study").objects.all()
    for study in studies.only("spec_json"):
        spec = json.loads(study.spec_json)
        spec["designs"] = [DEFAULT_FIELDS | design for design in spec["designs"]]
        studies.filter(id=study.id).update(spec_json=json.dumps(spec))


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0006_forecast_target_width"),
    ]

    operations = [
        migrations.AddField(
            model_name="observation",
            name="by_level",
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="observation",
            name="stop_reason",
            field=models.CharField(blank=True, max_length=20),
        ),
        migrations.AddField(
            model_name="trial",
            name="by_level",
            field=models.JSONField(
                blank=True,
                help_text="The counts and rate at each level, for the objective mtd.",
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
                    ("max_steps", "Reached the maximum number of steps"),
                    ("all_levels_too_toxic", "Stopped for safety: too toxic"),
                    ("mtd_selected", "Found the maximum tolerated dose"),
                ],
                max_length=20,
            ),
        ),
        create_triggers("trials_observation"),
        migrations.RunPython(record_root_objective),
    ]
