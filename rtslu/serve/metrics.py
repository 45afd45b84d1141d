"""The status, for Prometheus."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from rtslu.errors import RtsluError
from rtslu.serve.messages import Payload

_COUNTERS = ("overflows", "missed_deadlines", "dropped_results", "refused_messages", "reconnects")


class _StatusCollector(Collector):
    def __init__(self, status: Callable[[], Payload]) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status()
        for name in _COUNTERS:
            yield CounterMetricFamily(f"rtslu_{name}", f"{name} in the status.", status[name])
        if status["level_db"] is not None:
            yield GaugeMetricFamily("rtslu_level_db", "The loudest recent input.", status["level_db"])
        seconds = {rank: milliseconds / 1000 for rank, milliseconds in status["latency_ms"].items()}
        for kind, name, label, values in (
            (GaugeMetricFamily, "state", "state", {status["state"]: 1}),
            (GaugeMetricFamily, "engine_up", "engine", dict.fromkeys(status["engines"], 1)),
            (GaugeMetricFamily, "latency_seconds", "percentile", seconds),
            (CounterMetricFamily, "results", "outcome", status["results"]),
        ):
            family = kind(f"rtslu_{name}", f"By {label}.", labels=[label])
            for key, value in values.items():
                family.add_metric([key], value)
            yield family


@contextmanager
def serve_metrics(host: str, port: int, status: Callable[[], Payload]) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(_StatusCollector(status))
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        raise RtsluError(
            f"cannot serve metrics on {host}:{port}: {error.strerror}. Choose another --metrics-port."
        ) from None
    with server:
        yield
        server.shutdown()
