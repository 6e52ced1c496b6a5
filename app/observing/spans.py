"""OpenTelemetry spans, which go nowhere unless the operator names a collector.

The provider is never made the global one, so no library adds spans of its own, with queries or prompts.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.metadata import version

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import Span, SpanKind, StatusCode, Tracer
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from app.observing.logs import kind_of
from app.settings import Settings

EXPORT_SECONDS = 3

_tracer: Tracer | None = None


@asynccontextmanager
async def exporting(settings: Settings, process_id: str) -> AsyncIterator[None]:
    global _tracer
    if settings.otlp_endpoint is None:
        yield
        return
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    named = {"name": "tablewright", "version": version("tablewright"), "instance.id": process_id}
    resource = Resource({f"service.{key}": value for key, value in named.items()})
    provider = TracerProvider(
        resource=resource.merge(OTELResourceDetector().detect()), shutdown_on_exit=False
    )
    url = settings.otlp_endpoint.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=EXPORT_SECONDS)))
    _tracer = provider.get_tracer("tablewright")
    try:
        yield
    finally:
        _tracer = None
        await asyncio.to_thread(provider.shutdown)


@contextmanager
def span(name: str, parent: Span | None = None, kind: SpanKind = SpanKind.INTERNAL) -> Iterator[Span]:
    """An error is recorded by its kind alone."""
    if _tracer is None:
        yield trace.INVALID_SPAN
        return
    context = None if parent is None else trace.set_span_in_context(parent)
    with _tracer.start_as_current_span(
        name, context, kind, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            yield current
        except Exception as error:
            mark_failed(current, kind_of(error))
            raise


def mark_failed(failed: Span, kind: str) -> None:
    failed.set_attribute("error.type", kind)
    failed.set_status(StatusCode.ERROR)


def callers_span(traceparent: str | None) -> Span:
    if _tracer is None or traceparent is None:
        return trace.INVALID_SPAN
    carried = TraceContextTextMapPropagator().extract({"traceparent": traceparent}, Context())
    return trace.get_current_span(carried)


def trace_id(of: Span) -> str | None:
    return trace.format_trace_id(of.get_span_context().trace_id) if of.is_recording() else None
