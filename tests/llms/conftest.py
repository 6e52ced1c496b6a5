from contextlib import AsyncExitStack

import pytest

from llms.models import Endpoint, Models
from tests.support.scripted_server import ScriptedServer, in_turn


@pytest.fixture
async def serve():
    """serve(*replies, endpoint={...}, **server_options) gives a scripted server and a client of it."""
    async with AsyncExitStack() as stack:

        def start(*replies, endpoint=None, reply_cache=None, **options):
            server = stack.enter_context(ScriptedServer(**options))
            server.script(replies[0] if replies and callable(replies[0]) else in_turn(*replies or ["ok"]))
            settings = {"base_url": server.base_url, "model": server.model, **(endpoint or {})}
            models = Models({"coder": Endpoint(**settings)}, reply_cache)
            stack.push_async_callback(models.close)
            return server, models

        yield start
