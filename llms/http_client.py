"""The HTTP client beneath OpenAI's SDK. It bounds each reply, and words every error as the SDK expects."""

from contextlib import aclosing
from typing import Any

import httpx2
import openai

from llms.faults import error_in, read_fault

MAX_REPLY_MIB = 8
CONNECT_SECONDS = 10.0

# The SDK adds headers from OPENAI_* variables, which are meant for another host, and facts about this one.
_HEADERS_SENT = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length"}
_HEADERS_SENT.add("x-stainless-raw-response")  # The SDK reads this one back from the request.


class ReplyTooLarge(openai.OpenAIError):
    """Of the SDK's own family, which it passes on without a retry."""


class HttpClient(httpx2.AsyncClient):
    def __init__(self, credentials: dict[str, str], use_proxies: bool) -> None:
        super().__init__(
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            # `max_parallel` bounds the calls. A pool's own limit would make a health check wait behind them.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
            trust_env=use_proxies,
        )
        self._credentials = credentials

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        for name in set(request.headers) - _HEADERS_SENT:
            del request.headers[name]
        request.headers.update({"user-agent": "tablewright", **self._credentials})
        content, options["stream"] = bytearray(), True
        async with aclosing(await super().send(request, **options)) as sent:
            async for part in sent.aiter_bytes():
                content += part
                if len(content) > MAX_REPLY_MIB * 2**20:
                    raise ReplyTooLarge(f"sent a reply of more than {MAX_REPLY_MIB} MiB")
        sent.headers.pop("content-encoding", None)
        whole = httpx2.Response(
            sent.status_code, headers=sent.headers, content=bytes(content), request=request
        )
        _mark_for_retries(whole)
        return whole


def body_of(response: httpx2.Response) -> Any:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return response.text


def _mark_for_retries(response: httpx2.Response) -> None:
    """The SDK decides by the status and the headers, but some providers tell only in the body."""
    if response.is_success and b'"error"' not in response.content:
        return
    body = body_of(response)
    if response.is_success and not error_in(body):
        return
    fault = read_fault(response.status_code, body)
    response.status_code = fault.status
    if fault.retry_seconds:
        response.headers.setdefault("retry-after", str(fault.retry_seconds))
    if fault.cause != "other":
        response.headers["x-should-retry"] = "false"
