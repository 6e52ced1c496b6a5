"""MCP's address."""

import asyncio

from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class McpEndpoint:
    """Loads the SDK at the first request, since that takes a second which most starts can spare."""

    def __init__(self, api: ASGIApp, max_body_bytes: int, wait_seconds: float) -> None:
        self._api, self._max_body_bytes, self._wait_seconds = api, max_body_bytes, wait_seconds
        self._loaded: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Read here, so that a body that is too large or that stalls gets the API's own error.
        unread = [await Request(scope, receive).body()]

        async def replay() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        self._loaded = self._loaded or await asyncio.to_thread(self._load)
        await self._loaded(scope, replay, send)

    def _load(self) -> ASGIApp:
        from app.mcp.over_http import McpOverHttp

        return McpOverHttp(self._api, self._max_body_bytes, self._wait_seconds)
