"""Turns texts into vectors, through an OpenAI-compatible endpoint or the embedded server."""

import time
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from llms.completions import well_formed
from llms.connection import Connection
from llms.embedded.model import EmbeddedModel
from llms.endpoint import Endpoint
from llms.errors import ModelUnavailable
from llms.faults import read_fault

DEFAULT_EMBEDDING_MODEL = "ibm-granite/granite-embedding-107m-multilingual"
CONTEXT_TOKENS = 512
# No tokenizer makes more tokens than a model takes out of this many characters.
SAFE_CHARACTERS = 120
RELOAD_SECONDS = 600

Vectors = NDArray[np.float32]


class Embedder:
    """`source` is an endpoint, or makes the embedded model, which is fetched when it is first needed."""

    def __init__(self, source: Endpoint | Callable[[], EmbeddedModel]) -> None:
        self._source = source
        self._embedded: EmbeddedModel | None = None
        self._loading_since = 0.0
        self._connections: dict[Endpoint, Connection] = {}

    async def embed(self, texts: Sequence[str]) -> Vectors:
        """A row of length 1 for each text. Raises ModelUnavailable."""
        endpoint = await self._endpoint()
        connection = self._connections.get(endpoint) or self._connections.setdefault(
            endpoint, Connection(endpoint)
        )
        request = {"model": endpoint.model, "input": [well_formed(text.strip()) or "-" for text in texts]}
        status, body = await connection.probe(
            f"{connection.url}/embeddings", request, endpoint.timeout_seconds
        )
        longest = max(map(len, texts))
        # Servers word it in many ways that a text is too long, and llama.cpp calls it a fault of its own.
        if status in (400, 413, 422, 500) and longest > SAFE_CHARACTERS:
            shorter = [[text] for text in texts] if len(texts) > 1 else [[texts[0][: longest // 2]]]
            return np.concatenate([await self.embed(one) for one in shorter])
        if status != 200:
            raise ModelUnavailable(*connection.error_for(read_fault(status, body), str(endpoint.model)).args)
        try:
            items = sorted(body["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if vectors.shape[:-1] == (len(texts),) and np.isfinite(lengths).all() and lengths.all():
                return np.asarray(vectors / lengths)
        except (KeyError, TypeError, ValueError, AttributeError):
            pass
        raise connection.unavailable("sent a body that is not an embedding of each text")

    async def close(self) -> None:
        for connection in self._connections.values():
            await connection.close()
        if self._embedded:
            await self._embedded.close()

    async def _endpoint(self) -> Endpoint:
        if isinstance(self._source, Endpoint):
            return self._source
        is_due = time.monotonic() - self._loading_since > RELOAD_SECONDS
        if self._embedded is None or (self._embedded.has_given_up and is_due):
            self._embedded, self._loading_since = self._source(), time.monotonic()
        return await self._embedded.wait_until_loaded()
