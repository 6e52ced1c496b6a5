"""Uploads a file of many millions of rows to a service under a memory cap, and checks what it answers."""

import asyncio
import math
import os
import socket
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import httpx2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv as arrow_csv

from evals.errors import EvalError
from evals.process_memory import PeakMemory, memory_cap
from evals.service_process import own_service, wait_until_ready

Format = Literal["csv", "parquet"]

REGIONS = ("North", "South", "East", "West", "Central")
_REGION_SHARES = (0.15, 0.2, 0.3, 0.25, 0.1)
_PIECE_ROWS = 1_000_000
_FIRST_DAY, _DAYS = np.datetime64("2022-01-01"), 3 * 365
_MODEL_SECONDS = 1800
_QUESTION_SECONDS = 900


@dataclass
class Truth:
    """Worked out with NumPy as the rows are made, apart from the service."""

    units: Any = field(default_factory=lambda: np.zeros(len(REGIONS), np.int64))
    orders: Any = field(default_factory=lambda: np.zeros(len(REGIONS), np.int64))
    cents_in_2023: int = 0
    grams: int = 0
    last_row: dict[str, Any] = field(default_factory=dict)


def write_orders(path: Path, count: int, format: Format) -> Truth:
    """The CSV ends in a total row. Only its last order has a store with a leading zero, and a stray word."""
    truth, chance = Truth(), np.random.default_rng(0)
    writer = None
    with path.open("wb") as file:
        for start in range(0, count, _PIECE_ROWS):
            size = min(_PIECE_ROWS, count - start)
            region = chance.choice(len(REGIONS), size, p=_REGION_SHARES)
            days = _FIRST_DAY + chance.integers(0, _DAYS, size)
            units, cents, grams = (chance.integers(1, most, size) for most in (20, 50_000, 5000))
            stores, is_odd = chance.integers(100, 1000, size), np.arange(start, start + size) == count - 1
            truth.units += np.bincount(region, units, len(REGIONS)).astype(np.int64)
            truth.orders += np.bincount(region, minlength=len(REGIONS))
            truth.cents_in_2023 += int(cents[days.astype("datetime64[Y]") == np.datetime64("2023")].sum())
            truth.grams += int(grams[~is_odd].sum())
            weights = pa.array(grams, mask=is_odd)
            rows = pa.table(
                {
                    "order": pc.binary_join_element_wise(
                        "R", pa.array(np.arange(size) + start + 1).cast("string"), ""
                    ),
                    "day": days,
                    "region": pa.array(REGIONS).take(region),
                    "store": pc.if_else(is_odd, "007", pa.array(stores).cast("string")),
                    "units": units,
                    "price": cents / 100,
                    "grams": weights.cast("string").fill_null("lost") if format == "csv" else weights,
                }
            )
            if writer is None and format == "csv":
                options = arrow_csv.WriteOptions(quoting_style="none")
                writer = arrow_csv.CSVWriter(file, rows.schema, write_options=options)
            writer = writer or pq.ParquetWriter(file, rows.schema)
            writer.write_table(rows)
        assert writer is not None
        writer.close()
        if format == "csv":
            file.write(f"Total,,,,{truth.units.sum()},,\n".encode())
    truth.last_row = rows[-1:].to_pylist()[0] | {"day": str(days[-1]), "grams": None}
    return truth


class _Trial:
    def __init__(self, http: httpx2.AsyncClient, memory: PeakMemory) -> None:
        self._http, self._memory = http, memory
        self.table: dict[str, Any] = {}
        self.faults: list[str] = []
        self.peak_mib = 0
        print("| Step | Result | Seconds | Peak MiB, all processes | Peak MiB, API process |")
        print("|---" * 5 + "|")

    async def step(self, name: str, work: Awaitable[tuple[bool, object]]) -> None:
        """`work` gives whether the service was right, and what to show."""
        started = time.monotonic()
        is_right, shown = await work
        seconds, (whole, own) = time.monotonic() - started, self._memory.take()
        self.peak_mib = max(self.peak_mib, whole)
        self.faults += [] if is_right else [name]
        result = f"{'' if is_right else 'WRONG: '}{str(shown)[:300]}"
        print(f"| {name} | {result} | {seconds:.1f} | {whole:,} | {own:,} |", flush=True)

    async def upload(self, path: Path, count: int) -> tuple[bool, object]:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            reply = await self._http.post("/v1/tables", files={"file": (path.name, file)})
        if reply.status_code != 201:
            raise EvalError(f"The upload gave {reply.status_code}: {reply.text[:500]}")
        (self.table,) = reply.json()["tables"]
        types = " ".join(column["type"] for column in self.table["columns"])
        warned = [warning["columns"] for warning in self.table["warnings"]]
        is_right = types == "text date text text number number number" and self.table["row_count"] == count
        is_right &= warned == ([["grams"]] if path.suffix == ".csv" else [])
        return is_right, f"{self.table['row_count']:,} rows, {size // 2**20:,} MiB"

    async def _post(self, route: str, **fields: object) -> dict[str, Any]:
        return dict(
            (await self._http.post(route, json={"tables": [{"id": self.table["id"]}], **fields})).json()
        )

    async def sql(self, code: str, wanted: object, cell: str | None = None) -> tuple[bool, object]:
        run = await self._post("/v1/runs", language="sql", code=code)
        value = run.get("value", run)
        value = value.get("rows", value) if isinstance(value, dict) else value
        is_cited = cell is None or cell in (item["range"] for item in run.get("evidence", ()))
        return _same(value, wanted) and is_cited, f"{value} at {cell}" if cell and is_cited else value

    async def pandas(self) -> tuple[bool, object]:
        code = (await self._post("/v1/runs", language="pandas", code="len(df)")).get("code")
        return code == "memory_limit", code or "it ran, so the table was not large"

    async def last_page(self, wanted: dict[str, Any]) -> tuple[bool, object]:
        cursor = {"cursor": self.table["row_count"] - 100}
        page = (await self._http.get(f"/v1/tables/{self.table['id']}/rows", params=cursor)).json()
        rows = page.get("rows", ())
        return len(rows) == 100 and rows[-1] == list(wanted.values()), f"{len(rows)} rows" if rows else page

    async def ask(self, question: str, wanted: object) -> tuple[bool, object]:
        """A model may miss. Only an error, or a wrong value called verified, is the service's fault."""
        answer = await self._post("/v1/answers", question=question, max_seconds=_QUESTION_SECONDS)
        if "value" not in answer:
            return False, answer
        is_right = _same(answer["value"], wanted)
        failed = "".join(f", {check['name']} failed" for check in answer["checks"] if not check["passed"])
        shown = f"{answer['value']} ({'right' if is_right else f'not {wanted}'}), {answer['status']}{failed}"
        return is_right or answer["status"] != "verified", shown


def _same(value: Any, wanted: object) -> bool:
    if isinstance(wanted, float) and isinstance(value, int | float):
        return math.isclose(value, wanted, rel_tol=1e-9)
    return bool(value == wanted)


async def _query(trial: _Trial, truth: Truth, count: int, format: Format) -> None:
    last = truth.last_row
    by_region = sorted(map(list, zip(REGIONS, truth.units.tolist(), strict=True)))
    queries: list[tuple[str, str, object, str | None]] = [
        ("count", "SELECT count(*) FROM df", count, None),
        ("sum by region", "SELECT region, sum(units) FROM df GROUP BY ALL ORDER BY ALL", by_region, None),
        (
            "sum in one year",
            "SELECT sum(price) FROM df WHERE year(day) = 2023",
            truth.cents_in_2023 / 100,
            None,
        ),
        ("sum around a gap", "SELECT sum(grams) FROM df", truth.grams, None),
        ("the one store 007", "SELECT \"order\" FROM df WHERE store = '007'", last["order"], f"A{count + 1}"),
    ]
    if format == "csv":
        queries.append(("the total row", "SELECT units FROM totals", int(truth.units.sum()), f"E{count + 2}"))
    for name, code, wanted, cell in queries:
        await trial.step(f"SQL: {name}", trial.sql(code, wanted, cell))
    await trial.step("The last page of rows", trial.last_page(last))
    await trial.step("A pandas run", trial.pandas())


def _questions(truth: Truth) -> dict[str, object]:
    return {
        "What is the total units in the West region?": int(truth.units[REGIONS.index("West")]),
        "Which region is the most common?": REGIONS[int(truth.orders.argmax())],
        f"What is the price of order {truth.last_row['order']}?": truth.last_row["price"],
    }


async def demonstrate(
    count: int, format: Format, cap_mib: int, asks: bool, tell: Callable[[str], None]
) -> None:
    if sys.platform != "linux":
        raise EvalError("Memory is measured on Linux only.")
    # Two runs at once then fit beside the service.
    run_mib = os.environ.get("TABLEWRIGHT_RUN_MEMORY_MIB", str(max(256, cap_mib * 3 // 8)))
    settings = {"TABLEWRIGHT_RUN_MEMORY_MIB": run_mib}
    with tempfile.TemporaryDirectory(prefix="tablewright-eval-") as folder, memory_cap(cap_mib) as cap:
        path = Path(folder, f"orders.{format}")
        tell(f"Writing {count:,} rows to {path}")
        truth = await asyncio.to_thread(write_orders, path, count, format)
        async with AsyncExitStack() as stack:
            if not asks:
                # A port that is held but never listened on keeps the embedded model from loading.
                unused = stack.enter_context(socket.socket())
                unused.bind(("127.0.0.1", 0))
                settings["TABLEWRIGHT_LLM_BASE_URL"] = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
            with cap.holding_new_processes() if cap else nullcontext():
                http = await stack.enter_async_context(own_service(settings, Path(folder, "service.log")))
            trial = _Trial(http, stack.enter_context(PeakMemory()))
            await trial.step("Upload", trial.upload(path, count))
            await _query(trial, truth, count, format)
            if asks:
                tell(f"Asking {await wait_until_ready(http, _MODEL_SECONDS, lambda _: None)}")
                for question, wanted in _questions(truth).items():
                    await trial.step(question, trial.ask(question, wanted))
        kills = cap.kills() if cap else 0
    held = (
        f"enforced by a control group, which ended {kills} processes"
        if cap
        else "only measured, not enforced"
    )
    print(f"\nPeak: {trial.peak_mib:,} MiB. The cap of {cap_mib:,} MiB was {held}.")
    print("The peak adds up each process's resident memory, so it counts shared libraries several times.")
    if trial.faults or kills or (not cap and trial.peak_mib > cap_mib):
        raise EvalError(f"Failed: {', '.join(trial.faults) or 'the memory cap'}.")
