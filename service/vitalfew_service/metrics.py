"""Prometheus metrics: requests as this process saw them, and jobs as the whole store has them."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from vitalfew_workers.jobs.statistics import read_statistics
from vitalfew_workers.store.connection import Redis


class Metrics(Collector):
    def __init__(self, store: Redis) -> None:
        self._store = store
        self.registry = CollectorRegistry()
        self.registry.register(self)
        self._requests = Histogram(
            "vitalfew_http_request_seconds",
            "Time to the start of the response.",
            ["route", "status"],
            buckets=(0.005, 0.025, 0.1, 0.5, 2.5, 10, 60),
            registry=self.registry,
        )

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        now = read_statistics(self._store)
        yield GaugeMetricFamily("vitalfew_workers", "Warm workers.", now.workers)
        yield GaugeMetricFamily("vitalfew_running", "Jobs and chains on a worker.", now.running)
        yield GaugeMetricFamily("vitalfew_store_bytes", "Memory that Redis uses.", now.store_bytes)
        queued = GaugeMetricFamily("vitalfew_queued", "Jobs and chains waiting.", labels=["queue"])
        for lane, count in now.queued.items():
            queued.add_metric([lane], count)
        jobs = CounterMetricFamily("vitalfew_jobs", "Finished jobs.", labels=["method", "status"])
        for labels, count in now.finished.items():
            jobs.add_metric(labels.split(), count)
        seconds = CounterMetricFamily("vitalfew_job_seconds", "Their run time.", labels=["method"])
        for method, total in now.seconds.items():
            seconds.add_metric([method], total)
        yield from (queued, jobs, seconds)
