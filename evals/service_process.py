"""Starts a service for one evaluation, or reaches one that is running."""

import asyncio
import os
import re
import secrets
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import httpx2

from evals.errors import EvalError

START_SECONDS = 180
STOP_SECONDS = 45
POLL_SECONDS = 0.1
_ADDRESS = re.compile(r"Tablewright is at (http://\S+)\s")


def connect(url: str, api_key: str | None, *, trust_env: bool = True) -> httpx2.AsyncClient:
    """A reply may take any time: the service holds each question to its budget."""
    if not re.match(r"https?://[^/]", url):
        raise EvalError("--url must look like http://host:port.")
    return httpx2.AsyncClient(
        base_url=url,
        headers={"authorization": f"Bearer {api_key}"} if api_key else None,
        timeout=httpx2.Timeout(None, connect=30),
        # Under the server's five seconds, so that no request is sent on a connection as it closes.
        limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
        trust_env=trust_env,
    )


@asynccontextmanager
async def own_service(settings: Mapping[str, str], log: Path) -> AsyncIterator[httpx2.AsyncClient]:
    """`tablewright serve` on a free port, with a temporary data folder and these settings added."""
    key = secrets.token_urlsafe()
    with tempfile.TemporaryDirectory(prefix="tablewright-eval-") as data, log.open("wb") as output:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-c", "from app.cli import main; main()", "serve", "--port", "0"),
            env={
                **os.environ,
                # Questions come with their tables, so there is no search to fetch a model for.
                "TABLEWRIGHT_EMBEDDING_MODEL": "none",
                **settings,
                "TABLEWRIGHT_DATA_DIR": data,
                # An operator's own store is left alone: an empty setting counts as unset.
                **{f"TABLEWRIGHT_{name}_URL": "" for name in ("DATABASE", "STORAGE", "S3_ENDPOINT")},
                "TABLEWRIGHT_API_KEYS": f"eval:{key}",
            },
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        try:
            async with connect(await announced_address(process, log), key, trust_env=False) as http:
                yield http
        finally:
            await stop(process)


async def stop(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.terminate()
    try:
        await asyncio.wait_for(process.wait(), STOP_SECONDS)
    except TimeoutError:
        process.kill()
        await process.wait()


async def announced_address(process: asyncio.subprocess.Process, log: Path) -> str:
    deadline = time.monotonic() + START_SECONDS
    while True:
        ended = process.returncode is not None or time.monotonic() > deadline
        printed = await asyncio.to_thread(log.read_text, errors="replace")
        if match := _ADDRESS.search(printed):
            return match[1]
        if ended:
            raise EvalError(
                f"The service didn't start. It printed:\n{printed[-2000:].strip() or '(nothing)'}"
            )
        await asyncio.sleep(POLL_SECONDS)


async def wait_until_ready(http: httpx2.AsyncClient, seconds: float, tell: Callable[[str], None]) -> str:
    """Gives the model's name."""
    deadline = time.monotonic() + seconds
    while True:
        response = await http.get("/readyz", timeout=60)
        try:
            readiness = response.json()
            if readiness["ready"]:
                return str(readiness["model"])
        except (ValueError, KeyError, TypeError):
            raise EvalError(
                f"/readyz gave {response.status_code} and no word of readiness. Check --url."
            ) from None
        if time.monotonic() > deadline:
            raise EvalError(f"The model wasn't ready within {seconds:g} seconds: {readiness['detail']}")
        tell(f"Waiting for the model: {readiness['detail']}")
        await asyncio.sleep(5 * POLL_SECONDS)
