"""Starts the load benchmark's service, on the default store or on servers that are named for it."""

import asyncio
import os
import secrets
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx2

from evals.errors import EvalError
from evals.service_process import announced_address, connect, stop

BUCKET = "tablewright-load"


def store_settings(database_url: str | None, s3_url: str | None) -> dict[str, str]:
    settings = {"DATABASE_URL": database_url} if database_url else {}
    if s3_url is None:
        return settings
    s3 = urlsplit(s3_url)
    if not (s3.username and s3.password):
        raise EvalError("--s3-url must look like http://KEY_ID:SECRET@host:port.")
    return settings | {
        "STORAGE_URL": f"s3://{BUCKET}",
        "S3_ENDPOINT_URL": f"{s3.scheme}://{s3.netloc.rpartition('@')[2]}",
        "S3_REGION": "us-east-1",
        "S3_ACCESS_KEY_ID": unquote(s3.username),
        "S3_SECRET_ACCESS_KEY": unquote(s3.password),
    }


@asynccontextmanager
async def loaded_service(settings: dict[str, str], folder: Path) -> AsyncIterator[httpx2.AsyncClient]:
    async with service_of_tenants(settings, folder, 1) as (http,):
        yield http


@asynccontextmanager
async def service_of_tenants(
    settings: dict[str, str], folder: Path, tenants: int
) -> AsyncIterator[list[httpx2.AsyncClient]]:
    """Gives a client for each tenant.

    No TABLEWRIGHT_* variable is inherited, so the load can't fall on a real model or a real store.
    """
    keys, log = [secrets.token_urlsafe() for _ in range(tenants)], folder / "service.log"
    named_keys = ",".join(f"load{number}:{key}" for number, key in enumerate(keys))
    # It must not answer any job that it finds in the database with its made-up model.
    chosen = {"EMBEDDING_MODEL": "none"} | settings
    chosen |= {"DATA_DIR": str(folder / "data"), "API_KEYS": named_keys, "JOB_CONCURRENCY": "0"}
    variables = {
        name: value for name, value in os.environ.items() if not name.upper().startswith("TABLEWRIGHT_")
    }
    variables |= {f"TABLEWRIGHT_{name}": value for name, value in chosen.items()}
    command = (sys.executable, "-P", "-c", "from app.cli import main; main()", "serve", "--port", "0")
    with log.open("wb") as output:
        process = await asyncio.create_subprocess_exec(*command, env=variables, stdout=output, stderr=output)
    try:
        address = await announced_address(process, log)
        async with AsyncExitStack() as clients:
            yield [await clients.enter_async_context(connect(address, key, trust_env=False)) for key in keys]
    finally:
        await stop(process)
