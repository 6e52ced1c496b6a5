"""How much faster POST /v1/runs is than a fresh interpreter that imports pandas."""

import asyncio
import socket
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import httpx2

from evals.asking import RequestFailed, post
from evals.errors import EvalError
from evals.service_process import own_service

ROWS = 100
RUNS_PER_ROUND = 5
FRESH = "fresh interpreter"
CODE = "int(df.loc[df['region'] == 'r1', 'units'].sum())"
CSV = "region,units\n" + "".join(f"r{row % 4},{row}\n" for row in range(ROWS))
EXPECTED = sum(range(1, ROWS, 4))


async def measure(rounds: int) -> dict[str, float]:
    """Median seconds. The ways take turns, so that other load on the machine falls on all alike."""
    # Runs need no model. A port that is held but never listened on keeps the embedded one from loading.
    with tempfile.TemporaryDirectory() as folder, socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        no_model = {"TABLEWRIGHT_LLM_BASE_URL": f"http://127.0.0.1:{unused.getsockname()[1]}/v1"}
        async with own_service(no_model, Path(folder, "service.log")) as http:
            try:
                return await _take_turns(http, rounds)
            except RequestFailed as error:
                raise EvalError(str(error)) from None


async def _take_turns(http: httpx2.AsyncClient, rounds: int) -> dict[str, float]:
    stored = await post(http, "/v1/tables", files={"file": ("small.csv", CSV.encode())})
    ways: dict[str, Callable[[], Awaitable[int]]] = {
        FRESH: _fresh_interpreter,
        "stored table": partial(_run, http, {"id": stored["tables"][0]["id"]}),
        "inline table": partial(_run, http, {"content": CSV, "format": "csv"}),
    }
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for way in ways.values():
        await way()  # The first call of each fills caches, and isn't counted.
    for _ in range(rounds):
        for name, way in ways.items():
            for _ in range(1 if name == FRESH else RUNS_PER_ROUND):
                started = time.perf_counter()
                value = await way()
                seconds[name].append(time.perf_counter() - started)
                if value != EXPECTED:
                    raise EvalError(f"The {name} gave {value}, and not {EXPECTED}.")
    return {name: median(times) for name, times in seconds.items()}


async def _run(http: httpx2.AsyncClient, table: dict[str, Any]) -> int:
    return int((await post(http, "/v1/runs", json={"tables": [table], "code": CODE}))["value"])


async def _fresh_interpreter() -> int:
    program = f"import sys, pandas; df = pandas.read_csv(sys.stdin); print({CODE})"
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-c", program, stdin=pipe, stdout=pipe
    )
    printed, _ = await process.communicate(CSV.encode())
    return int(printed)


async def print_ratios(rounds: int) -> None:
    seconds = await measure(rounds)
    fresh = seconds.pop(FRESH)
    print(f"{FRESH}: {fresh * 1000:.0f} ms")
    for name, taken in seconds.items():
        print(f"POST /v1/runs, {name}: {taken * 1000:.0f} ms, {fresh / taken:.1f} times faster")
