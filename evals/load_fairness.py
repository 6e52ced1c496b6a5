"""How much slower one tenant's question gets while others keep the sandbox or the readers full."""

import asyncio
import io
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import xlsxwriter

from evals.load import Calls, calls_on_a_table, timed, verdict
from evals.load_model import REGIONS, delayed_model
from evals.load_service import service_of_tenants

MOST_SLOWDOWN = 5
CALLS_AT_ONCE = 8
SLOW_RUN_SECONDS = 5
WORKBOOK_ROWS = 20_000
PAUSE_SECONDS = 0.4

Call = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Crowding:
    name: str
    crowd: Sequence[Call]
    """Each is made again as soon as it has its reply."""
    question: Call


def workbook(rows: int) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["order", "region", "product", "units", "price", "cost", "weight", "shop"])
        for n in range(1, rows + 1):
            figures = [n % 50, n * 37 % 9973 / 4, n * 11 % 997 / 2, n % 300]
            sheet.write_row(n, 0, [n, f"r{n % REGIONS}", f"product {n % 400}", *figures, f"shop {n % 31}"])
    return file.getvalue()


def crowdings(asker: Calls, first: Calls, second: Calls, book: bytes) -> list[Crowding]:
    runs = [[partial(calls.run_slowly, SLOW_RUN_SECONDS)] * CALLS_AT_ONCE for calls in (first, second)]
    uploads = [partial(first.upload_and_delete, number, book) for number in range(CALLS_AT_ONCE)]
    return [
        Crowding("One key's slow runs", runs[0], partial(asker.ask, 0)),
        Crowding("Two keys' slow runs", runs[0] + runs[1], partial(asker.ask, 0)),
        Crowding("One key's workbooks", uploads, partial(asker.ask, 0, inline=True)),
    ]


@asynccontextmanager
async def _crowded(crowd: Sequence[Call]) -> AsyncIterator[None]:
    async def repeat(call: Call) -> None:
        while True:
            await call()

    calling = [asyncio.create_task(repeat(call)) for call in crowd]
    try:
        yield
    finally:
        failed = [task for task in calling if not task.cancel()]
        await asyncio.wait(calling)
    for task in failed:
        task.result()


async def alone_and_crowded(
    crowding: Crowding, rounds: int, questions: int, pause: float = PAUSE_SECONDS
) -> tuple[list[float], list[float]]:
    """Seconds of each question. The conditions take turns, so that the machine's other work falls on both."""

    async def ask() -> list[float]:
        seconds = []
        await asyncio.sleep(pause)  # For the crowd to arrive, or its work to end.
        for _ in range(questions):
            await asyncio.sleep(pause)
            seconds.append(await timed(crowding.question()))
        return seconds

    alone, crowded = [], []
    await crowding.question()
    for _ in range(rounds):
        alone += await ask()
        async with _crowded(crowding.crowd):
            crowded += await ask()
    return alone, crowded


def describe(name: str, alone: list[float], crowded: list[float]) -> str:
    slowdown = median(crowded) / median(alone)
    return (
        f"{name}: a question's median is {median(crowded) * 1000:.0f} ms, against "
        f"{median(alone) * 1000:.0f} ms alone. The slowest are {max(crowded) * 1000:.0f} and "
        f"{max(alone) * 1000:.0f} ms.\n"
        f"  {slowdown:.1f} times slower; at most {MOST_SLOWDOWN}: {verdict(slowdown <= MOST_SLOWDOWN)}"
    )


async def print_fairness(rounds: int, questions: int) -> None:
    book = workbook(WORKBOOK_ROWS)
    with tempfile.TemporaryDirectory(prefix="tablewright-eval-") as folder, delayed_model(0) as model:
        async with AsyncExitStack() as stack:
            service = service_of_tenants({"LLM_BASE_URL": model.url}, Path(folder), tenants=3)
            clients = await stack.enter_async_context(service)
            asker, first, second = [await stack.enter_async_context(calls_on_a_table(c)) for c in clients]
            for crowding in crowdings(asker, first, second, book):
                seconds = await alone_and_crowded(crowding, rounds, questions)
                print(describe(crowding.name, *seconds), flush=True)
