"""Gives each role its model: the operator's endpoint, or else the embedded server."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from app.own_validator import OwnValidator
from app.settings import PREFIX, Settings, StartError
from app.validator_card import GGUF_FILE, ValidatorCard
from llms.budget import Budget
from llms.embedded.model import EmbeddedModel
from llms.errors import ModelUnavailable
from llms.models import ManagedModelClient, Models
from llms.records import ModelInfo, Reply, Request, Role

EMBEDDED_CONTEXT_TOKENS = 8192
VALIDATOR_CONTEXT_TOKENS = 4096
SERVED_VERDICT_SECONDS, EMBEDDED_VERDICT_SECONDS = 20, 120
NAME_SECONDS = 0.5
_MAIN_ROLES: tuple[Role, ...] = ("coder", "reasoner")


class RoleModels:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        endpoints = {role: settings.endpoint(role) for role in _MAIN_ROLES}
        self.embedded = None if all(endpoints.values()) else _embedded(settings)
        self._embedded_validator: EmbeddedModel | None = None
        remote = {e: Models({"coder": e}, settings.llm_reply_cache) for e in set(endpoints.values()) if e}
        self._clients: dict[Role, ManagedModelClient] = {}
        for role, endpoint in endpoints.items():
            client = remote[endpoint] if endpoint else self.embedded
            assert client is not None
            self._clients[role] = client

        own = self._own_validator()
        self.own_validator = own is not None
        self.validator_is_tuned = own is not None and own.is_tuned
        judge = settings.endpoint("validator")
        shared: Role = "coder" if judge == endpoints["coder"] else "reasoner"
        self._clients["validator"] = own or self._clients[shared]

    @property
    def weights(self) -> list[str | None]:
        """Stamps of the embedded models' files."""
        return [model.weights for model in (self.embedded, self._embedded_validator) if model]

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
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                if self.embedded:
                    await self.embedded.wait_until_loaded()
                if self._embedded_validator:
                    with suppress(ModelUnavailable):  # The reasoner stands in for it.
                        await self._embedded_validator.wait_until_loaded()

    async def fault(self, *roles: Role) -> str | None:
        """Why the model of one of these roles doesn't answer, or None if they all do."""
        for client in dict.fromkeys(self._clients[role] for role in roles):
            if not await client.ready():
                return client.state
        return None

    async def name(self, role: Role) -> str | None:
        """The server's word for the model if it is quick to give it, or else the setting."""
        client = self._clients[role]
        with suppress(ModelUnavailable, TimeoutError):
            async with asyncio.timeout(NAME_SECONDS):
                # These two know it while the model is still being timed.
                if isinstance(client, Models):
                    return await client.name(role)
                if isinstance(client, EmbeddedModel) and client.name:
                    return client.name
                return (await client.info(role)).name
        endpoint = self._settings.endpoint(role)
        return endpoint.model if endpoint else self._settings.llm_model

    def _own_validator(self) -> OwnValidator | None:
        settings = self._settings
        folder, threshold = settings.validator_adapter, settings.validator_threshold
        endpoint, cache = settings.endpoint("validator"), settings.llm_reply_cache
        if not (folder or threshold):
            if endpoint is None or endpoint == settings.endpoint("coder"):
                return None
            # Untimed: a validator that takes long to describe itself counts as hung.
            served = Models({"validator": replace(endpoint, slow=bool(endpoint.slow))}, cache)
            return OwnValidator(served, endpoint.timeout_seconds)
        if settings.schema_only:  # A tuned validator has learnt to judge with the result in view.
            return None
        if endpoint and (settings.validator_base_url or settings.validator_model):
            # Its verdict must be its first token.
            served = Models({"validator": replace(endpoint, thinking=False, slow=False)}, cache)
            return OwnValidator(served, SERVED_VERDICT_SECONDS, folder, threshold)
        if folder is None:
            raise StartError(
                f"{PREFIX}VALIDATOR_THRESHOLD is for a tuned validator: "
                f"set {PREFIX}VALIDATOR_ADAPTER, {PREFIX}VALIDATOR_MODEL or {PREFIX}VALIDATOR_BASE_URL too."
            )
        self._embedded_validator = _with_adapter(settings, folder)
        return OwnValidator(self._embedded_validator, EMBEDDED_VERDICT_SECONDS, folder, threshold)


def _with_adapter(settings: Settings, folder: Path) -> EmbeddedModel:
    try:
        return EmbeddedModel(
            ValidatorCard.read(folder).embedded_model(folder),
            settings.models_dir,
            VALIDATOR_CONTEXT_TOKENS,
            cache_mib=0,
            threads=settings.embedded_threads,
            reply_cache=settings.llm_reply_cache,
            slow=False,
            adapter=folder / GGUF_FILE,
        )
    except (ModelUnavailable, OSError) as error:
        raise StartError(f"{PREFIX}VALIDATOR_ADAPTER: {error}") from None


def _embedded(settings: Settings) -> EmbeddedModel:
    return EmbeddedModel(
        None if settings.llm_base_url else settings.llm_model,
        settings.models_dir,
        settings.llm_context_tokens or EMBEDDED_CONTEXT_TOKENS,
        settings.embedded_cache_mib,
        settings.embedded_threads,
        reply_cache=settings.llm_reply_cache,
        small=settings.llm_small,
        slow=settings.llm_slow,
        thinking=settings.llm_thinking,
        timeout_seconds=settings.llm_timeout_seconds,
    )
