from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("trials", "0005_metadata_and_idempotency"),
    ]

    operations = [
        migrations.AddField(
            model_name="forecast",
            name="target_width",
            field=models.FloatField(
                blank=True,
                help_text="Replaces the design's stop_width in this forecast.",
                null=True,
            ),
        ),
    ]
