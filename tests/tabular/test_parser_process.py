import asyncio
import errno
import os
import signal
import sys
from pathlib import Path

import pytest

from capacity.slots import current_tenant
from tabular.errors import ReadError
from tabular.limits import ReadLimits
from tabular.parser_process import Parser
from tabular.profile import Profile
from tabular.table import Table

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

SAMPLE = Path(__file__).parent / "messy" / "two-tables.xlsx"


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def parser():
    parser = Parser(max_parallel=1)
    await parser.start()
    yield parser
    await parser.close()


@pytest.fixture
def endless(tmp_path):
    """A file whose reading never ends."""
    os.mkfifo(tmp_path / "endless")
    return tmp_path / "endless"


def children_of(process):
    return [int(word) for word in Path(f"/proc/{process}/task/{process}/children").read_text().split()]


def is_running(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


async def until(condition):
    for _ in range(3000):
        if found := condition():
            return found
        await asyncio.sleep(0.01)
    raise AssertionError("It never happened.")


async def begin(parser, path):
    task = asyncio.create_task(parser.parse(path, path.parent / "out"))
    (child,) = await until(lambda: children_of(parser._parent.pid))
    return task, child


async def test_tables_and_profiles_are_written(parser, tmp_path):
    first, second = await asyncio.gather(
        *(parser.parse(SAMPLE, tmp_path / n, filename="staff.xlsx") for n in "ab")
    )
    assert first == [tmp_path / "a" / "0", tmp_path / "a" / "1"]
    assert Table.load(second[0]).data.to_pydict() == {"role": ["nurse", "porter"], "count": [12, 3]}
    assert Table.load(first[0]).description.source.file == "staff.xlsx"
    assert Profile.model_validate_json((first[0] / "profile.json").read_text()).columns[1].maximum == 12


async def test_faults_of_the_file_and_of_the_disk_are_told_apart(parser, tmp_path):
    with pytest.raises(ReadError, match="empty"):
        await parser.parse(SAMPLE.with_name("empty.csv"), tmp_path)
    with pytest.raises(OSError) as raised:
        await parser.parse(SAMPLE, SAMPLE / "below a file")
    assert raised.value.errno == errno.ENOTDIR


async def test_cancelling_kills_the_child(parser, endless, tmp_path):
    task, child = await begin(parser, endless)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not is_running(child)
    assert len(await parser.parse(SAMPLE, tmp_path)) == 2


async def test_a_crash_costs_one_file_and_leaves_no_process(parser, endless, tmp_path):
    task, child = await begin(parser, endless)
    os.kill(child, signal.SIGSEGV)
    with pytest.raises(ReadError) as raised:
        await task
    assert raised.value.code == "unreadable_file"
    await until(lambda: not is_running(child))
    assert len(await parser.parse(SAMPLE, tmp_path)) == 2


async def test_a_dead_parent_is_replaced_and_costs_no_file(parser, endless, tmp_path):
    task, child = await begin(parser, endless)
    (tmp_path / "out" / "1").mkdir(parents=True)
    os.kill(parser._parent.pid, signal.SIGKILL)
    endless.unlink()
    endless.write_text("name,count\nnurse,12\nporter,3\n")
    (folder,) = await task
    assert Table.load(folder).data["count"].to_pylist() == [12, 3]
    assert not is_running(child)
    assert list((tmp_path / "out").iterdir()) == [folder]


async def test_a_small_file_is_read_while_another_tenant_fills_the_readers(parser, endless, tmp_path):
    crowd = [asyncio.create_task(parser.parse(endless, tmp_path / name)) for name in "abcd"]
    await until(lambda: len(children_of(parser._parent.pid)) == 2)

    async def read():
        current_tenant.set("other")
        return await parser.parse(SAMPLE, tmp_path / "out")

    assert len(await asyncio.wait_for(asyncio.create_task(read()), 30)) == 2
    assert all(task.cancel() for task in crowd)
    await asyncio.wait(crowd)
    assert children_of(parser._parent.pid) == []


@pytest.mark.parametrize(
    ("limits", "code"), [({"seconds": 0.1}, "time_limit"), ({"memory_mib": 1}, "memory_limit")]
)
async def test_time_and_memory_are_capped(endless, tmp_path, limits, code):
    parser = Parser(ReadLimits(**limits), max_parallel=1)
    try:
        with pytest.raises(ReadError) as raised:
            await parser.parse(endless, tmp_path)
    finally:
        await parser.close()
    assert raised.value.code == code
