"""Gives each request an id, and one log line, count and span when it ends."""

import logging
import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass

from opentelemetry.trace import SpanKind
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.observing import logs, metrics, spans

CLIENT_LEFT = 499
_CALLERS_ID = re.compile(r"[A-Za-z0-9._=-]{1,64}")
_POLLED = ("GET /healthz", "GET /readyz", "GET /metrics")
_logger = logging.getLogger("tablewright.requests")


@dataclass(frozen=True)
class Operation:
    method: str
    route: str
    """Such as /v1/tables/{id}. It stands for the path, which may hold any text, as the query may."""


class Observation:
    def __init__(self, app: ASGIApp, operations: Sequence[Operation]) -> None:
        self._app = app
        # Matched here, since a request that is turned away never reaches the router.
        self._patterns = {
            f"{one.method} {one.route}": re.compile(re.sub(r"{\w+}", "[^/]+", f"{one.method} {one.route}"))
            for one in operations
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, started, status = Headers(scope=scope), time.monotonic(), CLIENT_LEFT
        offered = headers.get("x-request-id", "")
        request_id = offered if _CALLERS_ID.fullmatch(offered) else secrets.token_hex(8)
        asked = f"{scope['method']} {scope['path']}"
        operation = next((name for name, form in self._patterns.items() if form.fullmatch(asked)), "other")

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id.encode())]
            await send(message)

        if operation in _POLLED:
            return await self._app(scope, receive, sending)
        with (
            spans.span(operation, spans.callers_span(headers.get("traceparent")), SpanKind.SERVER) as span,
            logs.tagged(request_id=request_id, trace_id=spans.trace_id(span)),
        ):
            try:
                return await self._app(scope, receive, sending)
            finally:
                seconds = time.monotonic() - started
                metrics.requests.labels(operation, status).inc()
                metrics.request_seconds.labels(operation).observe(seconds)
                span.set_attributes(
                    {"http.response.status_code": status, "tablewright.request_id": request_id}
                )
                if status >= 500:
                    spans.mark_failed(span, str(status))
                fields = {"operation": operation, "status": status, "seconds": round(seconds, 4)}
                _logger.log(_level(asked, status), "request", extra={"fields": fields})


def _level(asked: str, status: int) -> int:
    if status >= 500:
        return logging.WARNING
    # Each visit fetches dozens of the page's files, whose lines would bury what the model is doing.
    return logging.DEBUG if status < 400 and asked.startswith("GET /static/") else logging.INFO
