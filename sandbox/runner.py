"""The sandbox as the service uses it. This side never loads pandas."""

import asyncio
import contextlib
import functools
import io
import json
import os
import signal
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace

from sandbox import reply, selftest
from sandbox.errors import IsolationError, SandboxError
from sandbox.launcher import Child, WarmParent, send_descriptors
from sandbox.protocol import MAX_CODE_CHARS, MAX_RIVALS, MAX_TABLES, Opening, Request, memory_message
from sandbox.records import Failure, Language, Limits, RunResult, TableFiles

_MODES_BY_PLATFORM = {"linux": (("landlock", "seccomp"), ("seccomp",)), "darwin": (("seatbelt",),)}
_OPENING_BYTES = 64 * 2**20
_EVIDENCE_BYTES = 8 * 2**20
_SELF_TEST_SECONDS = 60


class _LostProcess(SandboxError):
    """The run's process went away with its parent, or never began."""


def _failed(message: str) -> RunResult:
    return RunResult(failure=Failure("code_failed", message))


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
        self._slots = asyncio.Semaphore(max_parallel or max(2, os.cpu_count() or 1))
        self._parent: WarmParent | None = None
        self._parent_lock = asyncio.Lock()
        self._open = False
        self._proven = False

    async def start(self) -> None:
        self._open = True
        try:
            self.isolation = await self._prove_isolation()
        except BaseException:
            await self.close()
            raise
        self._proven = True

    async def close(self) -> None:
        self._open = self._proven = False
        async with self._parent_lock:
            if self._parent:
                await self._parent.stop()
                self._parent = None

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
        if not self._proven:
            raise SandboxError("The sandbox is not running.")
        if len(code) > MAX_CODE_CHARS:
            return _failed(f"The code has {len(code):,} characters; the limit is {MAX_CODE_CHARS:,}.")
        if len(tables) > MAX_TABLES:
            return _failed(f"A run takes at most {MAX_TABLES} tables, and this one has {len(tables)}.")
        if len({table.name for table in tables}) < len(tables):
            return _failed("Two tables have the same name, so code cannot tell them apart.")
        if language == "pandas" and (large := next((table for table in tables if table.is_large), None)):
            message = (
                f"The table {large.name!r} is too large for pandas within a run's memory. "
                'Set language to "sql", and write a DuckDB query.'
            )
            return RunResult(failure=Failure("memory_limit", message))
        seconds = self.limits.seconds if seconds is None else max(0, min(seconds, self.limits.seconds))
        async with self._slots:
            return await self._run(self.isolation, seconds, language, code, tables, undo=undo)

    async def rows(self, table: TableFiles, start: int, count: int) -> RunResult:
        """A page of `df`, of a table of any size, with values as a run gives them."""
        if not self._proven:
            raise SandboxError("The sandbox is not running.")
        async with self._slots:
            return await self._run(
                self.isolation, self.limits.seconds, "pandas", "df", [table], (start, start + count)
            )

    async def _prove_isolation(self) -> list[str]:
        parent = await self._living_parent()
        faults = []
        for mode in map(list, self._modes):
            try:
                run = functools.partial(self._run, mode, _SELF_TEST_SECONDS)
                fault = await selftest.find_fault(run, parent.pid)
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

    async def _living_parent(self) -> WarmParent:
        async with self._parent_lock:
            if not self._open:
                raise SandboxError("The sandbox was closed.")
            if self._parent and not self._parent.alive:
                await self._parent.stop()
                self._parent = None
            if self._parent is None:
                self._parent = await WarmParent.start(self.limits.memory_mib)
            return self._parent

    async def _run(
        self,
        isolation: list[str],
        seconds: float,
        language: Language,
        code: str,
        tables: Sequence[TableFiles] = (),
        window: tuple[int, int] | None = None,
        undo: Sequence[int] = (),
    ) -> RunResult:
        limits = replace(self.limits, seconds=seconds)
        request = Request(language, code, [table.name for table in tables], limits, isolation, window, undo)
        try:
            with contextlib.ExitStack() as stack:
                descriptors = [stack.enter_context(file).fileno() for file in await _open_files(tables)]
                try:
                    return await self._attempt(request, descriptors)
                except (_LostProcess, ConnectionError):  # A run has no effects, so it can be done again.
                    return await self._attempt(request, descriptors)
        except OSError as error:
            raise SandboxError(f"The sandbox could not start a run: {error}") from error

    async def _attempt(self, request: Request, descriptors: list[int]) -> RunResult:
        child = await (await self._living_parent()).fork()
        try:
            return await _converse(child, request, descriptors)
        finally:
            child.kill()


async def _open_files(tables: Sequence[TableFiles]) -> list[io.FileIO]:
    paths = [path for table in tables for path in (table.data, table.totals)]
    return await asyncio.to_thread(lambda: [io.FileIO(path) for path in paths])


async def _converse(child: Child, request: Request, descriptors: list[int]) -> RunResult:
    loop, limits, lines = asyncio.get_running_loop(), request.limits, reply.LineReader(child.channel)
    deadline = loop.time() + limits.seconds
    try:
        async with asyncio.timeout_at(deadline):
            await send_descriptors(child.channel, descriptors)
            await loop.sock_sendall(child.channel, json.dumps(asdict(request)).encode() + b"\n")
            opening = await _read_opening(lines)
            line = await lines.read(limits.output_bytes + _EVIDENCE_BYTES)
            if line is None:
                return _explain_end(await child.exit_code(), limits)
        result = await asyncio.to_thread(reply.parse_result, line, opening, limits)
    except TimeoutError:
        return RunResult(failure=Failure("time_limit", f"The code ran for more than {limits.seconds:.3g} s."))
    except ValueError:
        return _failed("The code interfered with the reply of its run, which could not be read.")
    # The value stands even if the search for rivals runs out of time or memory.
    with contextlib.suppress(TimeoutError, ValueError):
        async with asyncio.timeout_at(deadline):
            line = await lines.read((limits.output_bytes + 2) * MAX_RIVALS)
        if line and line != b"[]" and not result.failure:
            return replace(result, tied=await asyncio.to_thread(reply.parse_rivals, line, limits))
    return result


async def _read_opening(lines: reply.LineReader) -> Opening:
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
    if exit_code == -signal.SIGKILL:  # Within the time limit, only a shortage of memory brings this.
        return RunResult(failure=Failure("memory_limit", memory_message(limits)))
    cause = signal.strsignal(-exit_code) if exit_code < 0 else f"exit code {exit_code}"
    return _failed(f"The code ended its process without giving a value ({cause}).")
