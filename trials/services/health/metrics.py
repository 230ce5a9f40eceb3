"""Prometheus metrics.

Web processes count requests in memory-mapped files, which a scrape sums. Everything about workers
is read from the database during the scrape, so it is the same from every web server.
"""

import os
from collections.abc import Iterator
from http import HTTPStatus
from typing import Literal, get_args

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from trials.models import Delivery, Forecast, Study
from trials.models.job import Job, JobStatus
from trials.models.webhook import DeliveryStatus
from trials.services.health import readiness

PoolName = Literal["live", "general", "bulk"]

DURATION_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
JOB_MODELS: dict[str, type[Job]] = {"study": Study, "forecast": Forecast}


class RequestMetrics:
    """Creates every series at startup, since extending a mapped file on a full disk is a SIGBUS."""

    def __init__(self) -> None:
        self._step_duration = Histogram(
            "rmserver_step_duration_seconds",
            "Time from the headers of an accepted observation to its response.",
            buckets=DURATION_BUCKETS,
        )
        duration = Histogram(
            "rmserver_request_duration_seconds",
            "Time from the headers of a request to its response.",
            ["pool"],
            buckets=DURATION_BUCKETS,
        )
        errors = Counter(
            "rmserver_request_errors", "Responses with an error status.", ["pool", "status"]
        )
        self._durations = {pool: duration.labels(pool) for pool in get_args(PoolName)}
        self._errors = {
            (pool, status_class): errors.labels(pool, f"{status_class}xx")
            for pool in get_args(PoolName)
            for status_class in (4, 5)
        }

    def record_response(
        self, pool: PoolName, status: int, duration_seconds: float, *, is_step: bool
    ) -> None:
        self._durations[pool].observe(duration_seconds)
        if status >= HTTPStatus.BAD_REQUEST:
            self._errors[pool, status // 100].inc()
        elif is_step:
            self._step_duration.observe(duration_seconds)


class StateCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _collect_job_metrics()
        yield from _collect_delivery_metrics()
        yield _collect_component_metric()


def render_metrics() -> bytes:
    """Return all metrics in the Prometheus text format."""
    registry = CollectorRegistry()
    registry.register(StateCollector())
    if directory := os.environ.get("PROMETHEUS_MULTIPROC_DIR"):  # The launcher sets it.
        MultiProcessCollector(registry, directory)  # type: ignore[no-untyped-call]
    return generate_latest(registry)


def _collect_job_metrics() -> Iterator[Metric]:
    counts = GaugeMetricFamily("rmserver_jobs", "Stored jobs.", labels=["kind", "status"])
    ages = GaugeMetricFamily(
        "rmserver_queue_age_seconds",
        "Age of the oldest job that no worker has started, or 0.",
        labels=["kind"],
    )
    for kind, model in JOB_MODELS.items():
        jobs = model._default_manager.order_by()
        count_by_status = dict(jobs.values_list("status").annotate(Count("id")))
        for status in JobStatus.values:
            counts.add_metric([kind, status], count_by_status.get(status, 0))
        oldest = jobs.filter(status=JobStatus.QUEUED).aggregate(time=Min("created_at"))["time"]
        ages.add_metric([kind], (timezone.now() - oldest).total_seconds() if oldest else 0)
    yield from (counts, ages)


def _collect_delivery_metrics() -> Iterator[Metric]:
    counts = GaugeMetricFamily(
        "rmserver_webhook_deliveries", "Stored webhook deliveries.", labels=["status"]
    )
    deliveries, now = Delivery.objects.filter(webhook__deleted_at=None), timezone.now()
    count_by_status = dict(deliveries.values_list("status").annotate(Count("id")))
    for status in (DeliveryStatus.PENDING, DeliveryStatus.SUCCEEDED, DeliveryStatus.FAILED):
        counts.add_metric([status], count_by_status.get(status, 0))
    yield counts
    pending = deliveries.filter(status=DeliveryStatus.PENDING)
    oldest = pending.aggregate(time=Min("created_at", default=now))["time"]
    yield GaugeMetricFamily(
        "rmserver_webhook_pending_age_seconds",
        "Age of the oldest pending webhook delivery, or 0.",
        (now - oldest).total_seconds(),
    )


def _collect_component_metric() -> Metric:
    availability = GaugeMetricFamily(
        "rmserver_component_up", "1 if the readiness check passes.", labels=["component"]
    )
    for component, is_available in readiness.check_readiness():
        availability.add_metric([component], is_available)
    return availability
