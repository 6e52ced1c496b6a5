"""Gives tables and queries their vectors. While the model is away, searches go by words alone."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from app.finding.meaning import MAX_QUERY_CHARACTERS, VERSION, YARDSTICK, Floats, Sense, text_to_embed
from app.fingerprints import digest
from app.problems import ServiceError, logger
from app.settings import NO_MODEL, Settings
from llms.embedded.model import EmbeddedModel
from llms.embedder import CONTEXT_TOKENS, DEFAULT_EMBEDDING_MODEL, Embedder
from llms.errors import ModelUnavailable

if TYPE_CHECKING:
    from app.storage.store import Store

LOADING_WAIT_SECONDS = 30
WAIT_SECONDS = 10
RETRY_SECONDS = 30
MAX_AWAITED_TABLES = 64
MAX_REMEMBERED_TEXTS = 4096
# The embedded server takes one call at a time, and a search waits for the one before it.
EMBEDDED_BATCH, SERVED_BATCH = 4, 32


class Meanings:
    def __init__(self, settings: Settings) -> None:
        self._name, endpoint = (
            settings.embedding_model or DEFAULT_EMBEDDING_MODEL,
            settings.embedding_endpoint(),
        )
        # One thread, so that indexing never crowds out the questions.
        local = partial(EmbeddedModel, self._name, settings.models_dir, CONTEXT_TOKENS, 0, 1, embeds=True)
        self._embedder = Embedder(endpoint or local)
        self._batch = SERVED_BATCH if endpoint else EMBEDDED_BATCH
        self._with_cells = not (settings.schema_only and endpoint)
        self._loading: asyncio.Task[Floats | None] | None = None
        self._loading_since = self._retry_at = 0.0
        self._has_failed = False
        self._remembered: OrderedDict[str, Floats] = OrderedDict()
        self._indexing: dict[str, asyncio.Task[None]] = {}
        self._due: set[str] = set()
        self._turn = asyncio.Lock()

    async def start(self) -> None:
        """The model is fetched only when a table or a search needs it."""

    async def close(self) -> None:
        tasks = [task for task in (self._loading, *self._indexing.values()) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._embedder.close()

    def catch_up(self, store: "Store") -> None:
        """In the background, for those of the tenant's tables that have no vector."""
        if self._name != NO_MODEL:
            self._due.add(store.tenant)
            if store.tenant not in self._indexing:
                self._indexing[store.tenant] = asyncio.create_task(self._index_all(store))

    async def sense_of(self, store: "Store", query: str) -> Sense | None:
        """For a search of the store. It waits a little for tables that have just come."""
        if (yardstick := await self._yardstick()) is None:
            return None
        count_lacking = partial(store.vectors.count_lacking, self._model(yardstick))
        if lacking := await asyncio.to_thread(count_lacking):
            self.catch_up(store)
            if lacking <= MAX_AWAITED_TABLES:
                await asyncio.wait([self._indexing[store.tenant]], timeout=WAIT_SECONDS)
                lacking = await asyncio.to_thread(count_lacking)
        with suppress(ModelUnavailable):
            return replace(await self._sense(query, yardstick), lacking=lacking)
        return None

    async def nearness(self, store: "Store", query: str, texts: Sequence[str]) -> list[float] | None:
        """Of each text to the query."""
        if texts and (yardstick := await self._yardstick()) is not None:
            with suppress(ModelUnavailable, TimeoutError):
                # What was embedded in time is remembered, so a later question gets further.
                async with asyncio.timeout(WAIT_SECONDS):
                    vectors = await self._vectors(store, [text[:MAX_QUERY_CHARACTERS] for text in texts])
                return list(map(float, (await self._sense(query, yardstick)).nearness(vectors)))
        return None

    async def _sense(self, query: str, yardstick: Floats) -> Sense:
        (vector,) = await self._embed([query[:MAX_QUERY_CHARACTERS]], WAIT_SECONDS)
        if len(vector) != yardstick.shape[1]:
            raise self._failed(ModelUnavailable("its vectors have changed their length"))
        return Sense.of(self._model(yardstick), vector, yardstick)

    def _model(self, yardstick: Floats) -> str:
        return digest(self._name, yardstick.shape[1], self._with_cells, VERSION)

    async def _yardstick(self) -> Floats | None:
        """Its making is also the test that the model serves."""
        if self._name == NO_MODEL or time.monotonic() < self._retry_at:
            return None
        if self._loading is None:
            self._loading, self._loading_since = asyncio.create_task(self._load()), time.monotonic()
        # After a failure, nobody is kept waiting for the next try.
        loading, patience = self._loading, 0 if self._has_failed else LOADING_WAIT_SECONDS
        if not loading.done():
            await asyncio.wait([loading], timeout=max(0, self._loading_since + patience - time.monotonic()))
        return loading.result() if loading.done() and not loading.cancelled() else None

    async def _load(self) -> Floats | None:
        with suppress(ModelUnavailable):
            yardstick, self._has_failed = await self._embed(YARDSTICK), False
            return yardstick
        return None

    async def _embed(self, texts: Sequence[str], seconds: float | None = None) -> Floats:
        try:
            async with asyncio.timeout(seconds):
                return await self._embedder.embed(texts)
        except TimeoutError:
            raise self._failed(ModelUnavailable(f"it did not answer within {seconds} seconds")) from None
        except ModelUnavailable as error:
            raise self._failed(error) from None

    def _failed(self, error: ModelUnavailable) -> ModelUnavailable:
        if not self._has_failed:
            # Only the failure to load is named: after that, a server's words may quote cells.
            cause = error if self._loading and self._loading.done() else str(error)
            logger.warning(
                "Tables are searched by their words alone, as the embedding model failed: %s", cause
            )
        self._loading, self._has_failed, self._retry_at = None, True, time.monotonic() + RETRY_SECONDS
        self._remembered.clear()
        return error

    async def _vectors(self, store: "Store", texts: Sequence[str]) -> Floats:
        keys = [digest(store.tenant, text) for text in texts]
        found = {key: self._remembered[key] for key in keys if key in self._remembered}
        new = list({key: text for key, text in zip(keys, texts, strict=True) if key not in found}.items())
        for start in range(0, len(new), self._batch):
            some = dict(new[start : start + self._batch])
            made = dict(zip(some, await self._embed(list(some.values())), strict=True))
            found |= made
            self._remembered |= made
        while len(self._remembered) > MAX_REMEMBERED_TEXTS:
            self._remembered.popitem(last=False)
        return np.array([found[key] for key in keys])

    async def _index_all(self, store: "Store") -> None:
        try:
            while store.tenant in self._due:
                self._due.discard(store.tenant)
                try:
                    if await self._index_some(store):
                        self._due.add(store.tenant)
                except (ModelUnavailable, ServiceError):
                    self._due.add(store.tenant)
                    await asyncio.sleep(1 if self._loading and not self._loading.done() else RETRY_SECONDS)
        finally:
            del self._indexing[store.tenant]

    async def _index_some(self, store: "Store") -> bool:
        """Whether there were any. Tenants take turns."""
        if (yardstick := await self._yardstick()) is None:
            raise ModelUnavailable("the embedding model is not ready")
        model = self._model(yardstick)
        async with self._turn:
            lacking = await asyncio.to_thread(store.vectors.lacking, model, SERVED_BATCH)
            if not lacking:
                return False
            texts = [
                text_to_embed(*one.described, with_cells=self._with_cells) if one.described else ""
                for one in lacking
            ]
            vectors = await self._vectors(store, texts)
            if vectors.shape[1] != yardstick.shape[1]:
                raise self._failed(ModelUnavailable("its vectors have changed their length"))
            await asyncio.to_thread(store.vectors.add, model, lacking, vectors)
        return True
