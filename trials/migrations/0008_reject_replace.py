from django.db import migrations

from trials.migrations._triggers import create_triggers


class Migration(migrations.Migration):
    dependencies = [("trials", "0007_escalation")]

    operations = [create_triggers("trials_observation", "trials_correction", "trials_auditentry")]
