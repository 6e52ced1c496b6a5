"""The sandbox as the service uses it. This side never loads pandas."""

import asyncio
import contextlib
import functools
import io
import json
import os
import re
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import asdict, replace

from capacity.launcher import Child, ParentKeeper, send_descriptors
from capacity.lines import LineReader
from capacity.slots import Slots, SlotsWithSpares
from sandbox import reply, selftest
from sandbox.errors import IsolationError, SandboxError
from sandbox.protocol import (
    MAX_BATCH_BYTES,
    MAX_CODE_CHARS,
    MAX_RIVALS,
    MAX_TABLES,
    Opening,
    Request,
    Wanted,
    memory_message,
)
from sandbox.records import Failure, Language, Limits, RunResult, TableFiles
from sandbox.spool import Spool
from sandbox.statistics_libraries import WANTED_EXIT_CODE

_MODES_BY_PLATFORM = {"linux": (("landlock", "seccomp"), ("seccomp",)), "darwin": (("seatbelt",),)}
_OPENING_BYTES = 64 * 2**20
_EVIDENCE_BYTES = 8 * 2**20
_SELF_TEST_SECONDS = 60
_UNREADABLE = "The code interfered with the reply of its run, which could not be read."
_VARIABLES = {
    "PYTHONHASHSEED": "0",  # A program that walks a set gives the same value after a restart.
    "PYTHONUTF8": "1",
    "TZ": "UTC",
    # Runs have one thread, and allocators that reserve address space would use up the memory limit.
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}

_Converse = Callable[[Child, Request, list[int]], Awaitable[RunResult]]


class _LostProcess(SandboxError):
    """The run's process went away with its parent, or never began."""


class _WantsStatistics(Exception):
    """The run imported a library that its parent does not hold."""


def _failed(message: str) -> RunResult:
    return RunResult(failure=Failure("code_failed", message))


@contextlib.contextmanager
def _starting_a_run() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SandboxError(f"The sandbox could not start a run: {error}") from error


class Sandbox:
    def __init__(
        self,
        limits: Limits = Limits(),  # noqa: B008 (frozen)
        max_parallel: int | None = None,
        allow_unisolated: bool = False,
        *,
        modes: Sequence[Sequence[str]] = _MODES_BY_PLATFORM.get(sys.platform, ()),
    ) -> None:
        """`modes` are the sets of mechanisms to try, best first; the first to pass the self-test is kept."""
        self.limits = limits
        self.isolation: list[str] = []
        self._modes = modes
        self._allow_unisolated = allow_unisolated
        slots = max_parallel or max(2, os.cpu_count() or 1)
        self._slots = SlotsWithSpares(slots)
        self._export_slots = Slots(max(1, slots // 2))  # Exports are long, and must leave room.
        self._parent = ParentKeeper("sandbox.parent", [str(limits.memory_mib)], _VARIABLES)
        self._statistics_parent = ParentKeeper(
            "sandbox.parent", [str(limits.memory_mib), "statistics"], _VARIABLES
        )
        self._proven = False

    async def start(self) -> None:
        self._parent.open()
        self._statistics_parent.open()
        try:
            self.isolation = await self._prove_isolation()
        except BaseException:
            await self.close()
            raise
        self._proven = True

    async def close(self) -> None:
        self._proven = False
        await asyncio.gather(self._parent.close(), self._statistics_parent.close())

    async def run(
        self,
        language: Language,
        code: str,
        tables: Sequence[TableFiles],
        *,
        seconds: float | None = None,
        undo: Sequence[int] = (),
    ) -> RunResult:
        """`seconds` can shorten the time limit. The wait for a free slot is not counted.

        `undo` has the sites of an earlier run's cleanings, to see what the value is without them.
        """
        seconds = self.limits.seconds if seconds is None else max(0, min(seconds, self.limits.seconds))
        request = replace(self._request(language, code, tables, seconds), undo=undo)
        return await self._run(request, tables, _converse)

    async def rows(self, table: TableFiles, start: int, count: int) -> RunResult:
        """A page of `df`, of a table of any size, with values as a run gives them."""
        request = self._request("pandas", "df", [table], self.limits.seconds)
        return await self._run(replace(request, window=(start, start + count)), [table], _converse)

    async def export(
        self,
        language: Language,
        code: str,
        tables: Sequence[TableFiles],
        wanted: Sequence[Wanted],
        spool: Spool,
        *,
        seconds: float,
    ) -> Failure | None:
        """Puts the wanted results into `spool`, uncut. Raises SpoolFull if they don't fit."""
        request = replace(self._request(language, code, tables, seconds), export=wanted)
        async with self._export_slots.held():
            return (await self._run(request, tables, functools.partial(_collect, spool))).failure

    async def _prove_isolation(self) -> list[str]:
        with _starting_a_run():
            parent = await self._parent.living()
        faults = []
        for mode in map(list, self._modes):
            try:
                fault = await selftest.find_fault(functools.partial(self._probe, mode), parent.pid)
            except (SandboxError, OSError) as error:
                fault = str(error)
            if fault is None:
                return mode
            faults.append(f"With {' and '.join(mode) or 'no mechanism'}: {fault.rstrip('.')}.")
        if self._allow_unisolated:
            return []
        reasons = " ".join(faults) or f"No mechanism is known for {sys.platform}."
        raise IsolationError(
            f"This machine cannot isolate the code that a model writes. {reasons} To run that code with "
            "access to this account's files and network all the same, set "
            "TABLEWRIGHT_ALLOW_UNISOLATED_CODE=true."
        )

    async def _probe(self, isolation: list[str], language: Language, code: str) -> RunResult:
        request = Request(language, code, [], replace(self.limits, seconds=_SELF_TEST_SECONDS), isolation)
        return await self._run(request, [], _converse)

    def _request(
        self, language: Language, code: str, tables: Sequence[TableFiles], seconds: float
    ) -> Request:
        if not self._proven:
            raise SandboxError("The sandbox is not running.")
        names = [table.name for table in tables]
        return Request(language, code, names, replace(self.limits, seconds=seconds), self.isolation)

    async def _run(self, request: Request, tables: Sequence[TableFiles], converse: _Converse) -> RunResult:
        if refusal := _refusal(request, tables):
            return refusal
        if request.language == "pandas" and re.search(r"\bsheets?\b", request.code):
            request = replace(request, raw_sheets=await asyncio.to_thread(_raw_sheets, tables))
        with contextlib.suppress(_WantsStatistics):
            return await self._run_in(self._parent, request, tables, converse)
        with _starting_a_run():  # With no slot held, so that other runs go on as it starts.
            await self._statistics_parent.living()
        try:
            return await self._run_in(self._statistics_parent, request, tables, converse)
        except _WantsStatistics:
            return _failed("The code ended its process without giving a value.")

    async def _run_in(
        self, parent: ParentKeeper, request: Request, tables: Sequence[TableFiles], converse: _Converse
    ) -> RunResult:
        async def attempt(descriptors: list[int]) -> RunResult:
            child = await (await parent.living()).fork()
            try:
                return await converse(child, request, descriptors)
            finally:
                child.kill()

        async def run() -> RunResult:
            with _starting_a_run(), contextlib.ExitStack() as stack:
                descriptors = [stack.enter_context(file).fileno() for file in await _open_files(tables)]
                try:
                    return await attempt(descriptors)
                except (_LostProcess, ConnectionError):  # A run has no effects, so it can be done again.
                    return await attempt(descriptors)

        if not request.export:
            return await self._slots.run(run)
        async with self._slots.regular.held():  # It is long, so a spare is no use to it.
            return await run()


def _refusal(request: Request, tables: Sequence[TableFiles]) -> RunResult | None:
    if len(request.code) > MAX_CODE_CHARS:
        return _failed(f"The code has {len(request.code):,} characters; the limit is {MAX_CODE_CHARS:,}.")
    if len(tables) > MAX_TABLES:
        return _failed(f"A run takes at most {MAX_TABLES} tables, and this one has {len(tables)}.")
    if len({table.name for table in tables}) < len(tables):
        return _failed("Two tables have the same name, so code cannot tell them apart.")
    large = next((table for table in tables if table.is_large), None)
    if large and request.language == "pandas" and not request.window:
        message = (
            f"The table {large.name!r} is too large for pandas within a run's memory. "
            'Set language to "sql", and write a DuckDB query.'
        )
        return RunResult(failure=Failure("memory_limit", message))
    return None


def _raw_sheets(tables: Sequence[TableFiles]) -> dict[str, str]:
    return {table.name: table.raw.read_text(encoding="utf-8") for table in tables if table.raw}


async def _open_files(tables: Sequence[TableFiles]) -> list[io.FileIO]:
    paths = [path for table in tables for path in (table.data, table.totals)]
    return await asyncio.to_thread(lambda: [io.FileIO(path) for path in paths])


async def _converse(child: Child, request: Request, descriptors: list[int]) -> RunResult:
    loop, limits, lines = asyncio.get_running_loop(), request.limits, LineReader(child.channel)
    deadline = loop.time() + limits.seconds
    try:
        async with asyncio.timeout_at(deadline):
            opening = await _begin(child, request, descriptors, lines)
            line = await lines.read(limits.output_bytes + _EVIDENCE_BYTES)
            if line is None:
                return _explain_end(await child.exit_code(), limits)
        result = await asyncio.to_thread(reply.parse_result, line, opening, limits)
    except TimeoutError:
        return _out_of_time(limits)
    except ValueError:
        return _failed(_UNREADABLE)
    # The value stands even if the search for rivals runs out of time or memory.
    with contextlib.suppress(TimeoutError, ValueError):
        async with asyncio.timeout_at(deadline):
            line = await lines.read((limits.output_bytes + 2) * MAX_RIVALS)
        if line and line != b"[]" and not result.failure:
            return replace(result, tied=await asyncio.to_thread(reply.parse_rivals, line, limits))
    return result


async def _collect(spool: Spool, child: Child, request: Request, descriptors: list[int]) -> RunResult:
    limits, lines = request.limits, LineReader(child.channel)
    await asyncio.to_thread(spool.clear)  # Of an earlier attempt's batches.
    try:
        async with asyncio.timeout(limits.seconds):
            opening = await _begin(child, request, descriptors, lines)
            while (line := await lines.read(MAX_BATCH_BYTES)) and line.startswith(b"["):
                await asyncio.to_thread(spool.add, line)
            if line is None:
                return _explain_end(await child.exit_code(), limits)
        return await asyncio.to_thread(reply.parse_result, line, opening, limits)
    except TimeoutError:
        return _out_of_time(limits)
    except ValueError:
        return _failed(_UNREADABLE)


def _out_of_time(limits: Limits) -> RunResult:
    return RunResult(failure=Failure("time_limit", f"The code ran for more than {limits.seconds:.3g} s."))


async def _begin(child: Child, request: Request, descriptors: list[int], lines: LineReader) -> Opening:
    await send_descriptors(child.channel, descriptors)
    await asyncio.get_running_loop().sock_sendall(child.channel, json.dumps(asdict(request)).encode() + b"\n")
    line = await lines.read(_OPENING_BYTES)
    if line is None:
        raise _LostProcess("The run's process ended before the code began.")
    opening = reply.parse_opening(line)
    if opening.error:
        raise SandboxError(opening.error)
    return opening


def _explain_end(exit_code: int | None, limits: Limits) -> RunResult:
    if exit_code is None:
        raise _LostProcess("The sandbox's parent process died during the run.")
    if exit_code == WANTED_EXIT_CODE:
        raise _WantsStatistics
    if exit_code == -signal.SIGKILL:  # Within the time limit, only a shortage of memory brings this.
        return RunResult(failure=Failure("memory_limit", memory_message(limits)))
    cause = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    return _failed(f"The code ended its process without giving a value ({cause}).")
