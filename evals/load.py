"""The service under load, with a model of fixed delay, so that what is measured is the service itself."""

import asyncio
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from evals import load_model
from evals.errors import EvalError
from evals.load_model import DelayedModel, delayed_model
from evals.load_service import loaded_service
from evals.process_memory import PeakMemory

PERIODS = 5
MOST_OWN_TIME = 3
MOST_GROWTH = 1.05
HEALTH_POLL_SECONDS = 0.02
IDLE_HEALTH_POLLS = 25
_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class Plan:
    clients: int
    seconds: float
    delay: float
    rounds: int
    upload_mib: int


class WrongOutcome(EvalError):
    def __init__(self, outcome: str) -> None:
        super().__init__(f"A request ended in: {outcome}.")
        self.outcome = outcome


class Calls:
    """What clients do. Each call checks its reply, and raises WrongOutcome."""

    def __init__(self, http: httpx2.AsyncClient, table_id: str) -> None:
        self.http = http
        self._tables = [{"id": table_id}]

    async def ask(self, region: int, *, inline: bool = False) -> None:
        asked = {"question": load_model.question(region), "effort": "fast", "cache": False}
        tables = (
            [{"content": load_model.CSV, "filename": f"{time.time_ns()}.csv"}] if inline else self._tables
        )
        answer = await _reply(self.http.post("/v1/answers", json={**asked, "tables": tables}))
        if answer["cached"] or not answer["usage"]["llm_calls"]:
            raise WrongOutcome("an answer without the model")
        _check(answer, region)

    async def run(self, region: int) -> None:
        body = {"tables": self._tables, "code": load_model.program(region)}
        _check(await _reply(self.http.post("/v1/runs", json=body)), region)

    async def run_slowly(self, seconds: float) -> None:
        code = f"import time\nend = time.time() + {seconds}\nwhile time.time() < end: pass\nlen(df)"
        await _reply(self.http.post("/v1/runs", json={"tables": self._tables, "code": code}))

    async def upload_and_delete(self, number: int, content: str | bytes = load_model.CSV) -> None:
        """The file's name differs each time, so no earlier reading serves."""
        table_id = await _upload(self.http, f"{number}-{time.time_ns()}", content)
        await _reply(self.http.delete(f"/v1/tables/{table_id}"))


async def _reply(request: Awaitable[httpx2.Response]) -> Any:
    try:
        response = await request
    except httpx2.TransportError as error:
        raise WrongOutcome(type(error).__name__) from None
    if not response.is_success:
        raise WrongOutcome(f"HTTP {response.status_code}")
    return response.json() if response.content else None


def _check(reply: dict[str, Any], region: int) -> None:
    if reply["value"] != load_model.total(region):
        raise WrongOutcome("a wrong value")


async def _upload(http: httpx2.AsyncClient, name: str, content: Any) -> str:
    return str((await _reply(http.post("/v1/tables", files={"file": (name, content)})))["tables"][0]["id"])


@asynccontextmanager
async def calls_on_a_table(http: httpx2.AsyncClient) -> AsyncIterator[Calls]:
    table_id = await _upload(http, "small.csv", load_model.CSV)
    try:
        yield Calls(http, table_id)
    finally:
        with suppress(httpx2.TransportError):
            await http.delete(f"/v1/tables/{table_id}")


async def timed(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def own_time(calls: Calls, model: DelayedModel, rounds: int) -> tuple[float, float]:
    """Median seconds of a run, and of a question less the model's wait. They take turns, one at a time."""
    runs, questions = [], []
    for turn in range(rounds + 1):
        region, waited = turn % load_model.REGIONS, model.waited
        questions.append(await timed(calls.ask(region)) - (model.waited - waited))
        # Or the run would share the processor with the tidying up after the question's own.
        await asyncio.sleep(model.delay / 4)
        runs.append(await timed(calls.run(region)))
        await asyncio.sleep(model.delay / 4)
    return median(runs[1:]), median(questions[1:])


@dataclass
class Sustained:
    outcomes: Counter[str] = field(default_factory=Counter)
    question_seconds: list[float] = field(default_factory=list)
    memory_mib: list[tuple[int, int]] = field(default_factory=list)
    """For each period, the peak of all the service's processes together, and of its main one."""
    open_files: list[int] = field(default_factory=list)
    seconds: float = 0
    main_cpu_seconds: float = 0


async def sustain(calls: Calls, clients: int, seconds: float) -> Sustained:
    """Each client sends its next request as soon as it has a reply."""
    result, started = Sustained(), time.monotonic()

    kinds: list[Callable[[int], Awaitable[None]]] = [calls.ask, calls.run, calls.upload_and_delete]

    async def client(seed: int) -> None:
        dice = random.Random(seed)
        while time.monotonic() < started + seconds:
            [call] = dice.choices(kinds, [90, 8, 2])
            try:
                taken = await timed(call(dice.randrange(load_model.REGIONS)))
            except WrongOutcome as wrong:
                result.outcomes[wrong.outcome] += 1
                await asyncio.sleep(0.1)
                continue
            result.outcomes["right"] += 1
            if call == calls.ask:
                result.question_seconds.append(taken)

    cpu_before = await _process_metric(calls.http, "cpu_seconds_total")
    with PeakMemory() as memory:
        crowd = asyncio.gather(*map(client, range(clients)))
        try:
            for period in range(1, PERIODS + 1):
                await asyncio.sleep(started + seconds * period / PERIODS - time.monotonic())
                result.memory_mib.append(memory.take())
                result.open_files.append(int(await _process_metric(calls.http, "open_fds")))
            await crowd
        finally:
            crowd.cancel()
    result.seconds = time.monotonic() - started
    result.main_cpu_seconds = await _process_metric(calls.http, "cpu_seconds_total") - cpu_before
    return result


async def _process_metric(http: httpx2.AsyncClient, name: str) -> float:
    families = text_string_to_metric_families((await http.get("/metrics")).text)
    return next(s.value for family in families for s in family.samples if s.name == f"process_{name}")


async def health_during_upload(
    http: httpx2.AsyncClient, file: Path
) -> tuple[list[float], list[float], float]:
    """The seconds of each /healthz when idle and during the upload, and those of the upload."""

    async def poll() -> float:
        await asyncio.sleep(HEALTH_POLL_SECONDS)
        return await timed(_reply(http.get("/healthz")))

    def upload() -> httpx2.Response:
        # From a thread, since sending it would hold up the polls on this side.
        with file.open("rb") as content:
            url, key = http.base_url.join("/v1/tables"), {"authorization": http.headers["authorization"]}
            return httpx2.post(url, files={"file": content}, headers=key, timeout=None, trust_env=False)

    idle = [await poll() for _ in range(IDLE_HEALTH_POLLS)]
    busy: list[float] = []
    started, uploading = time.perf_counter(), asyncio.ensure_future(_reply(asyncio.to_thread(upload)))
    while not (busy and uploading.done()):
        busy.append(await poll())
    seconds = time.perf_counter() - started
    await _reply(http.delete(f"/v1/tables/{uploading.result()['tables'][0]['id']}"))
    return idle, busy, seconds


def write_large_file(path: Path, mib: int) -> None:
    rows = (
        f"{n},r{n % 97},2025-{n % 12 + 1:02}-{n % 28 + 1:02},{n * 37 % 9973 / 4}\n"
        for n in range(_BLOCK_ROWS)
    )
    block = "".join(rows).encode()
    with path.open("wb") as file:
        file.write(b"item,region,day,price\n")
        while file.tell() < mib * 2**20:
            file.write(block)


def _percentile(values: list[float], percent: int) -> float:
    return sorted(values)[min(len(values) - 1, len(values) * percent // 100)]


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def describe_own_time(run: float, question: float) -> str:
    return (
        f"One at a time: a run takes {run * 1000:.1f} ms, and a question {question * 1000:.1f} ms beside the "
        f"model's wait.\n  {question / run:.2f} times a run; at most {MOST_OWN_TIME}: "
        + verdict(question <= MOST_OWN_TIME * run)
    )


def describe_load(load: Sustained, clients: int) -> str:
    requests, asked = load.outcomes.total(), load.question_seconds or [float("nan")]
    together, main = zip(*load.memory_mib, strict=True)
    # The first period fills pools and caches.
    growth, rate = main[-1] / main[1], requests / load.seconds
    return "\n".join(
        [
            f"{clients} clients for {load.seconds:.0f} s: {requests:,} calls, {rate:.1f} a second.",
            f"  Outcomes: {dict(load.outcomes)}; all right: {verdict(load.outcomes['right'] == requests)}",
            f"  A question: median {median(asked):.2f} s, 99th percentile {_percentile(asked, 99):.2f} s",
            f"  The main process's CPU for each call: {load.main_cpu_seconds / requests * 1000:.1f} ms",
            f"  Peak MiB in each fifth: main process {main}, all processes {together}",
            f"  Open files after each fifth: {tuple(load.open_files)}",
            f"  The main process's last fifth is {growth:.3f} times its second; at most {MOST_GROWTH}: "
            + verdict(growth <= MOST_GROWTH),
        ]
    )


def describe_health(idle: list[float], busy: list[float], seconds: float, mib: int) -> str:
    return (
        f"/healthz during an upload of {mib} MiB, which took {seconds:.1f} s:\n"
        f"  median {median(busy) * 1000:.1f} ms ({median(busy) / median(idle):.1f} times idle), "
        f"99th percentile {_percentile(busy, 99) * 1000:.0f} ms, slowest {max(busy) * 1000:.0f} ms"
    )


async def print_load(plan: Plan, store: dict[str, str]) -> None:
    if sys.platform != "linux":
        raise EvalError("This benchmark reads memory from /proc, so it needs Linux.")
    with (
        tempfile.TemporaryDirectory(prefix="tablewright-eval-") as folder,
        delayed_model(plan.delay) as model,
    ):
        settings = store | {"LLM_BASE_URL": model.url, "LLM_MAX_PARALLEL": str(plan.clients)}
        async with loaded_service(settings, Path(folder)) as http, calls_on_a_table(http) as calls:
            print(describe_own_time(*await own_time(calls, model, plan.rounds)), flush=True)
            if plan.seconds:
                print(
                    describe_load(await sustain(calls, plan.clients, plan.seconds), plan.clients), flush=True
                )
            if plan.upload_mib:
                write_large_file(large := Path(folder, "large.csv"), plan.upload_mib)
                print(describe_health(*await health_during_upload(http, large), plan.upload_mib))
