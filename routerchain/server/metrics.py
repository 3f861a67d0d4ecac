"""What Prometheus can read at /metrics. Labels hold no user's text."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from routerchain.core.decision import Decision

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

    def count(self, decision: Decision) -> None:
        self.decisions.labels(decision.destination or "default").inc()
