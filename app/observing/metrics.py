"""This process's Prometheus metrics. Every label's values come from the code, and none from a request."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)

disable_created_metrics()  # type: ignore[no-untyped-call]
registry = CollectorRegistry()
ProcessCollector(registry=registry)


def _counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(name, meaning, labels, namespace="tablewright", registry=registry)


def _gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, namespace="tablewright", registry=registry)


def _seconds(name: str, meaning: str, *labels: str) -> Histogram:
    return Histogram(name, meaning, labels, namespace="tablewright", registry=registry, buckets=SECONDS)


requests = _counter("requests", "HTTP requests that have ended.", "operation", "status")
request_seconds = _seconds("request_seconds", "From arrival to the last byte of the reply.", "operation")
answers = _counter("answers", "Questions that were answered, those of jobs too.", "status", "cached")
failed_questions = _counter("failed_questions", "Tries at a question that gave no answer.", "cause")
node_seconds = _seconds("node_seconds", "Each step of a question.", "node")
model_call_seconds = _seconds("model_call_seconds", "Model calls, with any wait.", "role", "outcome")
tokens = _counter("tokens", "Tokens of model calls. cached_input is a part of input.", "kind")
run_seconds = _seconds("run_seconds", "Programs in the sandbox, with any wait.", "language", "outcome")
active = _gauge("active", "What this process is working on.", "queue")
queue_depth = _gauge(
    "queue_depth", "What is waiting. For jobs, all unfinished questions in the store.", "queue"
)
