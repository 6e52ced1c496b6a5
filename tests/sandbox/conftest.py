import datetime as dt
import itertools

import pyarrow as pa
import pytest

from sandbox.records import Limits, TableFiles
from sandbox.runner import Sandbox

LIMITS = Limits(memory_mib=512, output_bytes=50_000, output_items=500)


@pytest.fixture(scope="session")
def write_table(tmp_path_factory):
    folder, numbers = tmp_path_factory.mktemp("arrow"), itertools.count()

    def write(columns, totals=None, name="t"):
        data = pa.table(columns)
        frames = data, pa.table(totals, schema=data.schema) if totals else data.slice(0, 0)
        paths = [folder / f"{next(numbers)}.arrow" for _ in frames]
        for path, frame in zip(paths, frames, strict=True):
            with pa.ipc.new_file(path, frame.schema) as writer:
                writer.write_table(frame)
        return TableFiles(name, *paths)

    return write


@pytest.fixture(scope="session")
def staff(write_table):
    return write_table(
        {
            "name": ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"],
            "team": ["red", "blue", "red", "green", "blue", "red"],
            "pay": [10, 60, 30, 50, 20, 40],
            "age": [41, 29, 41, 35, 41, 23],
            "joined": [dt.date(2020 + n % 3, n + 1, 5) for n in range(6)],
        },
        {"name": ["Total"], "team": [None], "pay": [210], "age": [None], "joined": [None]},
        name="staff",
    )


@pytest.fixture(scope="session")
def teams(write_table):
    return write_table(
        {"team": ["red", "blue", "green"], "city": ["Oslo", "Rome", "Lima"], "floor": [1, 2, 3]}, name="teams"
    )


@pytest.fixture(scope="session")
async def sandbox():
    sandbox = Sandbox(LIMITS, max_parallel=2)
    await sandbox.start()
    yield sandbox
    await sandbox.close()


@pytest.fixture(scope="session")
async def seccomp_only(sandbox):
    if "seccomp" not in sandbox.isolation:
        pytest.skip("seccomp is Linux's")
    strict = Sandbox(LIMITS, modes=[["seccomp"]])
    await strict.start()
    yield strict
    await strict.close()


@pytest.fixture(params=["sandbox", "seccomp_only"], scope="session")
def each_mode(request, sandbox, seccomp_only):
    return {"sandbox": sandbox, "seccomp_only": seccomp_only}[request.param]
