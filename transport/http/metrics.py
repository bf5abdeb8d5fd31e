"""`/metrics`, in Prometheus's text format. No label holds text that a caller chose."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response

from logic_actors.actors.service import CallEvent, Service
from logic_actors.tools.registry import all_tools

BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 15, 60)


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service
        self._registry = CollectorRegistry()
        self._calls = Counter("logic_calls", "Tool calls.", ["tool", "outcome"], registry=self._registry)
        self._seconds = Histogram(
            "logic_call_seconds", "Time to answer a tool call.", ["tool"], buckets=BUCKETS, registry=self._registry
        )
        self._series: dict[tuple[str, str], tuple[Counter, Histogram]] = {}
        self._registry.register(self)
        ProcessCollector(registry=self._registry)

    def count(self, event: CallEvent) -> None:
        tool = event.tool if event.tool in all_tools() else "unknown"
        # Looking a label up costs more than counting.
        if (series := self._series.get((tool, event.outcome))) is None:
            series = self._calls.labels(tool, event.outcome), self._seconds.labels(tool)
            self._series[tool, event.outcome] = series
        series[0].inc()
        series[1].observe(event.seconds)

    def collect(self) -> Iterator[Metric]:
        counters = self._service.counters
        yield GaugeMetricFamily("logic_live_actors", "Sessions held in memory.", counters.live_actors)
        yield GaugeMetricFamily("logic_live_solvers", "Solver processes.", counters.live_solvers)
        yield CounterMetricFamily("logic_actor_restarts", "Actors restarted after a crash.", counters.restarts)
        yield CounterMetricFamily("logic_solver_kills", "Solvers killed at a deadline.", counters.kills)

    async def page(self, request: Request) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
