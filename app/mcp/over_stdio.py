"""MCP on standard input and output, before a running service or one of this process's own."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp.server.mcpserver.exceptions import ToolError

from app.mcp.calls import Caller
from app.mcp.handing_over import SavedResults
from app.mcp.in_process import in_process_client
from app.mcp.server import mcp_server
from app.settings import Settings, StartError

CONNECT_SECONDS = 10


async def serve(
    settings: Settings, url: str | None, key: str | None, folders: Sequence[Path], save_to: Path | None = None
) -> None:
    async with _remote(url) if url else _own(settings) as client:
        caller = Caller(client, {"authorization": f"Bearer {key.strip()}"} if key else {})
        try:
            await caller.call("GET", "tables", params={"limit": 1})
        except ToolError as error:
            refused = str(error).startswith("unauthorized")
            raise StartError("Set TABLEWRIGHT_API_KEY to a valid key." if refused else str(error)) from None
        server = mcp_server(lambda _: caller, settings.mcp_wait_seconds, folders, SavedResults(save_to))
        await server.run_stdio_async()


def _remote(url: str) -> httpx2.AsyncClient:
    """A question has a budget of its own, so only connecting has a time limit here."""
    url = url.rstrip("/").removesuffix("/mcp")
    try:
        return httpx2.AsyncClient(base_url=url, timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS))
    except httpx2.InvalidURL as error:
        raise StartError(f"The service's URL is not valid: {error}") from None


@asynccontextmanager
async def _own(settings: Settings) -> AsyncIterator[httpx2.AsyncClient]:
    from app.api import create_app
    from app.serving import running

    # It may end at any moment, so it leaves jobs to the service that shares its store.
    async with running(settings.model_copy(update={"job_concurrency": 0})) as parts:
        yield in_process_client(create_app(*parts))
