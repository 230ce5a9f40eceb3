"""The production settings, but a step is written without its precondition on the trial row."""

from django.core.signals import request_started

from rmserver.settings import *  # noqa: F403


def disable_step_precondition(**kwargs):
    from trials.services.trials import recording  # Models cannot load before the settings.

    recording.PRECONDITION_FIELDS = ()


request_started.connect(disable_step_precondition)
