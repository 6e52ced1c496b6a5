"""Whether tables can be searched by meaning. Nothing is downloaded to find out."""

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from app.doctor.findings import Finding
from app.settings import NO_MODEL, PREFIX, Settings
from llms.embedded.hub import Fetcher
from llms.embedded.model import EmbeddedModel, default_models_dir
from llms.embedder import CONTEXT_TOKENS, DEFAULT_EMBEDDING_MODEL, Embedder
from llms.endpoint import Endpoint
from llms.errors import ModelUnavailable

# As long as a search waits for a server, and for the embedded model to load.
SERVED_SECONDS, EMBEDDED_SECONDS = 10, 30
_OR_TURN_OFF = f"Or set {PREFIX}EMBEDDING_MODEL={NO_MODEL}."


class _NotOnDisk(Exception):
    pass


class _DiskOnly(Fetcher):
    def _list_files(self, repo: str) -> list[str]:
        raise _NotOnDisk


async def check_search(settings: Settings) -> Finding:
    name = settings.embedding_model or DEFAULT_EMBEDDING_MODEL
    if name == NO_MODEL:
        return Finding("search", "ok", "Search by meaning is turned off, so tables are found by their words.")
    if endpoint := settings.embedding_endpoint():
        named = f"{PREFIX}EMBEDDING"
        fix = f"Start the server, and check {named}_BASE_URL, {named}_MODEL and {named}_API_KEY."
        return await _tried(name, endpoint, SERVED_SECONDS, fix)
    folder = (settings.models_dir or default_models_dir()).expanduser()
    fix = f"Check {PREFIX}EMBEDDING_MODEL. If its file in {folder} is damaged, delete it."
    try:
        _, path = _DiskOnly(folder, 0, _silently, _silently).fetch(name)
    except ModelUnavailable as error:
        is_absent = isinstance(error.__cause__, _NotOnDisk)
        return _not_downloaded(name, folder) if is_absent else _failed(error.whole, fix)
    local = partial(EmbeddedModel, str(path), folder, CONTEXT_TOKENS, 0, 1, _silently, embeds=True)
    return await _tried(name, local, EMBEDDED_SECONDS, fix)


async def _tried(
    name: str, source: Endpoint | Callable[[], EmbeddedModel], seconds: int, fix: str
) -> Finding:
    embedder = Embedder(source)
    try:
        async with asyncio.timeout(seconds):
            await embedder.embed(["Units sold"])
    except ModelUnavailable as error:
        return _failed(error.whole, fix)
    except TimeoutError:
        return _failed(f"{name} did not answer within {seconds} seconds", fix)
    finally:
        await embedder.close()
    return Finding("search", "ok", f"Search by meaning works, with {name}.")


def _not_downloaded(name: str, folder: Path) -> Finding:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        return _failed(f"{folder} can't be written", f"Set {PREFIX}MODELS_DIR to a folder that can be.")
    detail = f"Search by meaning is untried: {name} will be downloaded at the first upload or search."
    fix = f"None, if the service can reach the hub. Otherwise, copy the model into {folder}. {_OR_TURN_OFF}"
    return Finding("search", "warning", detail, fix)


def _failed(cause: str, fix: str) -> Finding:
    return Finding(
        "search", "failed", f"Tables are found by their words alone: {cause}", f"{fix} {_OR_TURN_OFF}"
    )


def _silently(text: str) -> None:
    pass
