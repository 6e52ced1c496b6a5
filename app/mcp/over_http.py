"""Answers one request to /mcp."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import ASGIApp, Receive, Scope, Send

from app.mcp.arguments import AnyContext
from app.mcp.calls import Caller
from app.mcp.in_process import in_process_client
from app.mcp.server import mcp_server

_PASSED_ON = ("authorization", "host", "traceparent", "x-request-id")


class McpOverHttp:
    def __init__(self, api: ASGIApp, max_body_bytes: int, wait_seconds: float) -> None:
        client = in_process_client(api)

        def caller_of(context: AnyContext) -> Caller:
            sent = context.headers or {}
            return Caller(client, {name: sent[name] for name in _PASSED_ON if name in sent})

        server = mcp_server(caller_of, wait_seconds)
        server.streamable_http_app()  # The only public way to the protocol's own server.
        self._server = server.session_manager.app
        self._max_body_bytes = max_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # One a request, so that a client that leaves takes its work along. Access has checked the host.
        manager = StreamableHTTPSessionManager(
            self._server,
            json_response=True,
            stateless=True,
            max_request_body_size=self._max_body_bytes,
            json_cancel_on_disconnect=True,
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)
