import asyncio
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from sandbox.errors import SandboxError

pytestmark = pytest.mark.anyio
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

SLEEP = "import time\ntime.sleep(600)"
SERVICE = f"""
import asyncio
from sandbox.runner import Sandbox

async def main():
    sandbox = Sandbox()
    await sandbox.start()
    print(sandbox._parent.pid, flush=True)
    await sandbox.run("pandas", {SLEEP!r}, [])

asyncio.run(main())
"""


def status(pid):
    try:
        return Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return ""


def is_running(pid):
    return "State:" in (text := status(pid)) and "State:\tZ" not in text


def sleepers(parent):
    """The parent's children that are confined and asleep, and so inside SLEEP."""
    marks = f"PPid:\t{parent}\n", "NoNewPrivs:\t1", "State:\tS"
    pids = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
    return [pid for pid in pids if all(map(status(pid).__contains__, marks))]


async def eventually(condition):
    async with asyncio.timeout(20):
        while not (found := condition()):  # noqa: ASYNC110 (another process has no event to wait on)
            await asyncio.sleep(0.02)
    return found


@pytest.mark.parametrize(
    ("language", "code", "seconds", "kind"),
    [
        ("pandas", "while True: pass", 0.3, "time_limit"),
        ("pandas", SLEEP, 0.3, "time_limit"),
        ("sql", "SELECT max(hash(range)) FROM range(1000000000000)", 0.3, "time_limit"),
        ("pandas", "np.ones(2**30).sum()", None, "memory_limit"),
        ("pandas", "x = []\nwhile True: x.append(bytes(10**7))", None, "memory_limit"),
        ("pandas", "df.name.str.repeat(10**8)", None, "memory_limit"),
        ("sql", "SELECT len(range(500000000))", None, "memory_limit"),
        ("pandas", "import ctypes\nctypes.string_at(0)", None, "code_failed"),
        ("sql", "SELECT error('late') FROM range(9000000) WHERE range = 8999999", None, "code_failed"),
        ("pandas", "import os\nos._exit(3)", None, "code_failed"),
        ("pandas", "raise SystemExit", None, "code_failed"),
        ("pandas", "def f(): return f()\nf()", None, "code_failed"),
        ("pandas", "1\0", None, "code_failed"),
        ("sql", "SELECT '\ud800'", None, "code_failed"),
        pytest.param("pandas", "1" + " " * 1_000_000, None, "code_failed", id="long"),
    ],
)
async def test_bad_code_is_a_failure_and_the_sandbox_goes_on(sandbox, staff, language, code, seconds, kind):
    assert (await sandbox.run(language, code, [staff], seconds=seconds)).failure.kind == kind
    assert (await sandbox.run("pandas", "len(df)", [staff])).value == 6


@pytest.mark.parametrize(
    ("code", "exception", "line"),
    [
        ("x = 1\ndf['nope']", "KeyError", 2),
        ("x = 1\n\ndf[", "SyntaxError", 3),
        ("return 1", "SyntaxError", 1),
        ("df['pay'][0] = 1\ndf", "ChainedAssignmentError", 1),
        ("df['pay'].fillna(0, inplace=True)\ndf", "ChainedAssignmentError", 1),
        ("df[df.pay > 1]['pay'] = 1\ndf", "ChainedAssignmentError", 1),
        ("tables['nope']", "KeyError", 1),
    ],
)
async def test_a_failure_names_its_exception_and_line(sandbox, staff, code, exception, line):
    failure = (await sandbox.run("pandas", code, [staff])).failure
    assert (failure.kind, failure.exception, failure.line) == ("code_failed", exception, line)


async def test_a_wrong_sql_column_is_met_with_the_right_one(sandbox, staff):
    assert '"joined"' in (await sandbox.run("sql", "SELECT joind FROM df", [staff])).failure.message


async def test_output_is_cut_to_the_limits(sandbox):
    for language, code in [
        ("pandas", "itertools = __import__('itertools')\nitertools.count()"),
        ("sql", "FROM range(10000000000)"),
    ]:
        result = await sandbox.run(language, code, [])
        assert (result.value, result.truncated) == (list(range(500)), True)
    result = await sandbox.run("pandas", "print('x' * 10**6)\n'é\"' * 10**6", [])
    assert (result.truncated, len(result.printed), len(result.value)) == (True, 20_000, 24_999)
    result = await sandbox.run("pandas", "pd.DataFrame({'a': ['x' * 20_000] * 9})", [])
    assert (result.truncated, len(result.value["rows"])) == (True, 2)


async def test_parallel_runs_keep_their_own_values(sandbox, staff, teams):
    runs = (sandbox.run("pandas", f"len(df) + {n}", [[staff, teams][n % 2]]) for n in range(8))
    assert [result.value for result in await asyncio.gather(*runs)] == [6, 4, 8, 6, 10, 8, 12, 10]


async def test_a_missing_or_broken_table_file_is_the_sandboxs_fault(sandbox, staff, tmp_path):
    with pytest.raises(SandboxError, match="No such file"):
        await sandbox.run("pandas", "1", [replace(staff, data=tmp_path / "table")])
    (tmp_path / "table").write_text("not an Arrow file at all")
    with pytest.raises(SandboxError, match="Arrow"):
        await sandbox.run("pandas", "1", [replace(staff, data=tmp_path / "table")])


@on_linux
async def test_cancelling_a_run_kills_its_process(sandbox):
    run = asyncio.create_task(sandbox.run("pandas", SLEEP, []))
    (child,) = await eventually(lambda: sleepers(sandbox._parent.pid))
    run.cancel()
    assert await eventually(lambda: not is_running(child))


@on_linux
async def test_a_dead_parent_takes_its_children_and_is_replaced(sandbox):
    run = asyncio.create_task(sandbox.run("pandas", SLEEP, []))
    (child,) = await eventually(lambda: sleepers(sandbox._parent.pid))
    os.kill(sandbox._parent.pid, signal.SIGKILL)
    await eventually(lambda: not is_running(child))
    assert (await sandbox.run("pandas", "1 + 1", [])).value == 2
    run.cancel()


@on_linux
async def test_nothing_outlives_a_killed_service(tmp_path):
    (tmp_path / "pandas.py").write_text("raise SystemExit('the working folder was on the path')")
    service = await asyncio.create_subprocess_exec(
        sys.executable, "-c", SERVICE, stdout=subprocess.PIPE, cwd=tmp_path
    )
    try:
        parent = int(await service.stdout.readline())
        (child,) = await eventually(lambda: sleepers(parent))
    finally:
        service.kill()
        await service.wait()
    assert await eventually(lambda: not is_running(parent) and not is_running(child))


def test_the_service_side_loads_neither_pandas_nor_duckdb():
    code = "import sys, sandbox.runner; print([n for n in ('pandas', 'duckdb') if n in sys.modules])"
    assert subprocess.check_output([sys.executable, "-P", "-c", code], text=True) == "[]\n"
