"""How often `GET /v1/tables?q=` finds a question's table, and how its time grows with the store."""

import asyncio
import json
import secrets
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import httpx2

from app.settings import NO_MODEL
from evals.errors import EvalError
from evals.finding.pool import Pool
from evals.load_service import service_of_tenants

TOP = 5
TIMED_QUESTIONS = 200
GROWTH = 10
MODEL_SECONDS = 600
_RUN = json.dumps({"benchmark_run": secrets.token_hex(8)})


@contextmanager
def no_language_model() -> Iterator[str]:
    """An address at which nothing answers. Naming one keeps the embedded model from being loaded."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}/v1"


async def print_finding(pools: Sequence[Pool], grow_to: int, store: dict[str, str], model: str) -> None:
    """The pools have the same tables. A store grows by copies of them: the worst case for an index."""
    with tempfile.TemporaryDirectory(prefix="tablewright-eval-") as folder, no_language_model() as url:
        settings = store | {"LLM_BASE_URL": url, "EMBEDDING_MODEL": model}
        async with service_of_tenants(settings, Path(folder), 2) as tenants:
            if any([(await _call(http, "GET", params={"limit": 1}))["tables"] for http in tenants]):
                raise EvalError("The database holds tables of an earlier run. Give it an empty one.")
            try:
                await _measure(tenants, pools, grow_to, by_meaning=model != NO_MODEL)
            finally:
                for http in tenants:
                    await http.delete("/v1/tables", params={"metadata": _RUN})


async def _measure(
    tenants: list[httpx2.AsyncClient], pools: Sequence[Pool], grow_to: int, *, by_meaning: bool
) -> None:
    few, many = tenants
    ids = {path: set(await _upload(few, pools[0], path)) for path in pools[0].captions}
    stored = sum(map(len, ids.values()))
    if by_meaning:
        await _wait_for_vectors(few)
    for pool in pools:
        first = within = 0
        for question, path in pool.questions:
            found = [table["id"] for table in (await _search(few, question))["tables"]]
            first += not ids[path].isdisjoint(found[:1])
            within += not ids[path].isdisjoint(found)
        count = len(pool.questions)
        print(f"{count:,} questions among {stored:,} tables")
        print(
            f"The right table is first for {first / count:.1%}, "
            f"and in the top {TOP} for {within / count:.1%}",
            flush=True,
        )
    if grow_to <= stored:
        return
    sizes = [await _grow(few, pools[0], stored, grow_to // GROWTH), await _grow(many, pools[0], 0, grow_to)]
    for http in tenants * by_meaning:
        await _wait_for_vectors(http)
    await _compare_times(tenants, sizes, pools[0])


async def _upload(http: httpx2.AsyncClient, pool: Pool, path: Path) -> list[str]:
    fields = {"metadata": _RUN} | ({"caption": caption} if (caption := pool.captions[path]) else {})
    file = {"file": (path.name, await asyncio.to_thread(path.read_bytes))}
    return [table["id"] for table in (await _call(http, "POST", data=fields, files=file))["tables"]]


async def _grow(http: httpx2.AsyncClient, pool: Pool, size: int, wanted: int) -> int:
    paths = cycle(pool.captions)
    while size < wanted:
        size += len(await _upload(http, pool, next(paths)))
    return size


async def _wait_for_vectors(http: httpx2.AsyncClient) -> None:
    started = time.monotonic()
    while (lacking := (await _search(http, "table"))["awaiting_vectors"]) != 0:
        if lacking is None and time.monotonic() - started > MODEL_SECONDS:
            raise EvalError(
                "The embedding model did not load. `--embedding-model none` measures words alone."
            )
        await asyncio.sleep(2)


async def _compare_times(tenants: list[httpx2.AsyncClient], sizes: list[int], pool: Pool) -> None:
    """The two stores take turns, so a busy machine slows both."""
    times: list[list[float]] = [[], []]
    for question, _ in islice(cycle(pool.questions), TIMED_QUESTIONS):
        for http, own in zip(tenants, times, strict=True):
            started = time.perf_counter()
            await _search(http, question)
            own.append((time.perf_counter() - started) * 1000)
    for size, own in zip(sizes, times, strict=True):
        slow = statistics.quantiles(own, n=20)[-1]
        print(f"{size:,} tables: median {statistics.median(own):.0f} ms, 95th percentile {slow:.0f} ms")
    ratio = statistics.median(times[1]) / statistics.median(times[0])
    print(f"With {sizes[1] / sizes[0]:.1f} times the tables, a search takes {ratio:.1f} times as long")


async def _search(http: httpx2.AsyncClient, question: str) -> dict[str, Any]:
    return await _call(http, "GET", params={"q": question, "limit": TOP})


async def _call(http: httpx2.AsyncClient, method: str, **parts: Any) -> dict[str, Any]:
    response = await http.request(method, "/v1/tables", **parts)
    if response.is_error:
        raise EvalError(f"{method} /v1/tables gave {response.status_code}: {response.text[:500]}")
    return dict(response.json())
