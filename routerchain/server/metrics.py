"""What Prometheus can read at /metrics. Labels hold no user's text."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from routerchain.core.decision import Decision
from routerchain.routing.learning.learner import Learner
from routerchain.routing.learning.progress import Progress

_SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"routerchain_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str, *labels: str) -> Histogram:
            name = f"routerchain_{name}_seconds"
            return Histogram(name, meaning, labels, buckets=_SECONDS, registry=registry)

        self.requests = counter("requests", "Finished requests", "endpoint", "status")
        self.decisions = counter("decisions", "Questions routed", "expert")
        self.tokens = counter("tokens", "Models' tokens", "kind", "purpose", "expert", "model")
        self.routing_calls = counter("routing_model_calls", "Questions put to it", "outcome")
        self.up = Gauge("routerchain_up", "Whether a part works", ["part"], registry=registry)
        self.reloads = counter("catalog_reloads", "Catalog edits noticed", "result")
        self.duration = histogram("request", "Time to the end of the response", "endpoint")
        self.first_token = histogram("first_token", "Time to a stream's first token")
        self.active = Gauge("routerchain_active_requests", "Requests under way", registry=registry)

    def follow(self, learner: Callable[[], Learner | None]) -> None:
        self.registry.register(_Learning(learner))

    def count(self, decision: Decision) -> None:
        self.decisions.labels(decision.destination or "default").inc()


@dataclass(frozen=True, eq=False)
class _Learning(Collector):
    learner: Callable[[], Learner | None]

    def collect(self) -> Iterator[Metric]:
        if (learner := self.learner()) is None:
            return
        progress = Progress.of(learner.notebook.counts)
        for name, meaning, label, values in (
            ("decided", "Questions by who decided", "by", "catalog learned corrected llm"),
            ("checks", "Local decisions put to the LLM", "result", "agreed disagreed"),
        ):
            counter = CounterMetricFamily(f"routerchain_{name}", meaning, labels=[label])
            for value in values.split():
                counter.add_metric([value], getattr(progress, value))
            yield counter
        for name, meaning, level in (
            ("local_share", "Share of questions that cost no LLM call", progress.local_share),
            ("llm_calls_saved", "Compared with asking the LLM each time", progress.calls_saved),
            ("agreement", "Share of checks in which the LLM agreed", progress.agreement),
            ("lessons", "Labelled questions that are kept", len(learner.notebook.lessons())),
        ):
            yield GaugeMetricFamily(
                f"routerchain_{name}", meaning, math.nan if level is None else level
            )
