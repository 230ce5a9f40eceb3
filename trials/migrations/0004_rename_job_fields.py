"""Rename the job columns, and update help texts, which rebuilds no table with triggers."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("trials", "0003_studies")]
    operations = [
        migrations.RenameField("chunk", "fruitless", "failed_attempt_count"),
        migrations.RenameField("chunk", "last_fault", "last_error"),
        migrations.RenameField("chunk", "saved", "serialized_state"),
        migrations.RenameField("forecast", "fruitless", "failed_attempt_count"),
        migrations.RenameField("forecast", "last_fault", "last_error"),
        migrations.RenameField("forecast", "saved", "serialized_state"),
        migrations.RenameField("chunk", "cost_done", "completed_cost"),
        migrations.RenameField("study", "chunks_begun", "started_chunk_count"),
        migrations.RenameField("study", "chunks_merged", "merged_chunk_count"),
        migrations.RenameField("studyresult", "figures_json", "result_json"),
        migrations.RemoveConstraint(
            model_name="forecast",
            name="one_forecast_in_hand_a_trial",
        ),
        migrations.AlterField(
            model_name="chunk",
            name="attempt",
            field=models.PositiveIntegerField(
                default=0, help_text="The fencing token of the lease."
            ),
        ),
        migrations.AlterField(
            model_name="chunk",
            name="complete",
            field=models.BooleanField(default=False, help_text="If true, the state is a summary."),
        ),
        migrations.AlterField(
            model_name="chunk",
            name="failed_attempt_count",
            field=models.PositiveIntegerField(default=0, help_text="Consecutive failed attempts."),
        ),
        migrations.AlterField(
            model_name="forecast",
            name="attempt",
            field=models.PositiveIntegerField(
                default=0, help_text="The fencing token of the lease."
            ),
        ),
        migrations.AlterField(
            model_name="forecast",
            name="failed_attempt_count",
            field=models.PositiveIntegerField(default=0, help_text="Consecutive failed attempts."),
        ),
        migrations.AlterField(
            model_name="forecast",
            name="step",
            field=models.PositiveIntegerField(
                blank=True, help_text="The trial's last step.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="observation",
            name="engine_version",
            field=models.PositiveIntegerField(
                blank=True, help_text="The algorithm version of the advice.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="schedule",
            name="skipped",
            field=models.PositiveIntegerField(
                default=0, help_text="Runs skipped because the previous run was unfinished."
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="cost",
            field=models.BigIntegerField(help_text="Estimated, in nanoseconds."),
        ),
        migrations.AlterField(
            model_name="study",
            name="summary",
            field=models.BinaryField(
                default=b"", help_text="The partial summary of the current pair."
            ),
        ),
        migrations.AlterField(
            model_name="studyresult",
            name="result_json",
            field=models.TextField(verbose_name="result"),
        ),
        migrations.AlterField(
            model_name="trial",
            name="engine_version",
            field=models.PositiveIntegerField(help_text="The algorithm version of the advice."),
        ),
        migrations.AlterField(
            model_name="trial",
            name="informed",
            field=models.JSONField(
                blank=True, help_text="Actors who have read a corrected next level.", null=True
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
                ],
                max_length=20,
            ),
        ),
        migrations.AddConstraint(
            model_name="forecast",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ("queued", "running"))),
                fields=("trial",),
                name="one_unfinished_forecast_per_trial",
            ),
        ),
    ]
