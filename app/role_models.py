"""Gives each role its model: the operator's endpoint, or else the embedded server."""

import asyncio
from contextlib import suppress

from app.settings import ROLES, Settings
from llms.budget import Budget
from llms.embedded.model import EmbeddedModel
from llms.errors import ModelUnavailable
from llms.models import ManagedModelClient, Models
from llms.records import ModelInfo, Reply, Request, Role

EMBEDDED_CONTEXT_TOKENS = 8192


class RoleModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        endpoints = {role: settings.endpoint(role) for role in ROLES}
        self.embedded = None if all(endpoints.values()) else _embedded(settings)
        self.own_validator = endpoints["validator"] != endpoints["coder"]
        remote = {e: Models({"coder": e}, settings.llm_reply_cache) for e in set(endpoints.values()) if e}
        self._clients: dict[Role, ManagedModelClient] = {}
        for role, endpoint in endpoints.items():
            client = remote[endpoint] if endpoint else self.embedded
            assert client is not None
            self._clients[role] = client

    async def start(self) -> None:
        for client in set(self._clients.values()):
            await client.start()

    async def close(self) -> None:
        for client in set(self._clients.values()):
            await client.close()

    async def info(self, role: Role) -> ModelInfo:
        return await self._clients[role].info(role)

    async def complete(self, role: Role, request: Request, budget: Budget) -> list[Reply]:
        return await self._clients[role].complete(role, request, budget)

    async def wait_for_loading(self, seconds: float | None) -> None:
        if self.embedded:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.embedded.wait_until_loaded(), seconds)

    async def fault(self, *roles: Role) -> str | None:
        """Why the model of one of these roles doesn't answer, or None if they all do."""
        for client in dict.fromkeys(self._clients[role] for role in roles):
            if not await client.ready():
                return client.state
        return None

    async def name(self, role: Role) -> str | None:
        """The server's word for the model if it is quick to give it, or else the setting."""
        with suppress(ModelUnavailable, TimeoutError):
            return (await asyncio.wait_for(self.info(role), 0.5)).name
        endpoint = self._settings.endpoint(role)
        return endpoint.model if endpoint else self._settings.llm_model


def _embedded(settings: Settings) -> EmbeddedModel:
    return EmbeddedModel(
        None if settings.llm_base_url else settings.llm_model,
        settings.models_dir,
        settings.llm_context_tokens or EMBEDDED_CONTEXT_TOKENS,
        settings.embedded_cache_mib,
        settings.embedded_threads,
        reply_cache=settings.llm_reply_cache,
        small=settings.llm_small,
        thinking=settings.llm_thinking,
        timeout_seconds=settings.llm_timeout_seconds,
    )
