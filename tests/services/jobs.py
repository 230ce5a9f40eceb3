"""Job execution in the test process, without a broker."""

from trials.services.jobs import workers


def run_jobs_until_idle():
    while workers.run_next_slices():
        pass
