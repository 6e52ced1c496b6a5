"""Times runs against a fresh interpreter that imports pandas: `python -m sandbox.benchmark`."""

import asyncio
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from sandbox.errors import SandboxError
from sandbox.records import Language, TableFiles
from sandbox.runner import Sandbox

_SHAPES = ((100, 5), (5_000_000, 5), (100, 5_000))
_PROGRAMS: list[tuple[str, Language, str]] = [
    ("pandas, filtered sum", "pandas", "df.loc[df['name'] == 'n7', 'c1'].sum()"),
    ("pandas, tied rank", "pandas", "df.loc[df['c1'].idxmax(), 'name']"),
    ("SQL, filtered sum", "sql", "SELECT sum(c1) FROM df WHERE name = 'n7'"),
]
_REPEATS = 9


def _write_table(folder: Path, rows: int, columns: int) -> TableFiles:
    chance = np.random.default_rng(0)
    names = pa.array([f"n{n}" for n in range(50)]).take(chance.integers(50, size=rows))
    table = pa.table({"name": names} | {f"c{n}": chance.integers(20, size=rows) for n in range(1, columns)})
    files = TableFiles("table", folder / "data", folder / "totals")
    for path, frame in ((files.data, table), (files.totals, table.slice(0, 0))):
        with pa.ipc.new_file(path, frame.schema) as writer:
            writer.write_table(frame)
    return files


async def _median_ms(work: Callable[[], Awaitable[None]]) -> float:
    times = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        await work()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


async def _fresh_interpreter() -> None:
    await (await asyncio.create_subprocess_exec(sys.executable, "-I", "-c", "import pandas")).wait()


async def _run(sandbox: Sandbox, language: Language, code: str, table: TableFiles) -> None:
    if failure := (await sandbox.run(language, code, [table])).failure:
        raise SandboxError(failure.message)


async def main() -> None:
    sandbox = Sandbox()
    await sandbox.start()
    try:
        fresh = await _median_ms(_fresh_interpreter)
        print(f"isolation: {', '.join(sandbox.isolation)}; fresh interpreter: {fresh:.0f} ms")
        for rows, columns in _SHAPES:
            with tempfile.TemporaryDirectory() as folder:
                table = _write_table(Path(folder), rows, columns)
                for label, language, code in _PROGRAMS:
                    took = await _median_ms(partial(_run, sandbox, language, code, table))
                    print(f"{rows:,} x {columns:,}, {label}: {took:.0f} ms, {fresh / took:.1f} times as fast")
    finally:
        await sandbox.close()


if __name__ == "__main__":
    asyncio.run(main())
