"""Reads uploads in child processes, so that a hostile file costs only its own request."""

import asyncio
import dataclasses
import json
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from tabular.description import Reading
from tabular.errors import ReadError
from tabular.limits import ReadLimits

_START_SECONDS = 120
_GRACE_SECONDS = 10
# The service's keys are not for a process that handles strangers' files.
_INHERITED_VARIABLES = ("PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "TMPDIR", "TZDIR", "LANG", "LC_ALL", "HOME")


class _Supervisor:
    """A process with the libraries loaded, which forks a fresh child for each file."""

    def __init__(self, limits: ReadLimits) -> None:
        self._limits = limits
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> asyncio.subprocess.Process:
        if self._process is not None and self._process.returncode is None:
            return self._process
        await self.stop()
        environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        self._process = process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "tabular.parser_process_child"),
            json.dumps(dataclasses.asdict(self._limits)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            # A process that forks must have no other thread.
            env=environment
            | {"OPENBLAS_NUM_THREADS": "1", "JE_ARROW_MALLOC_CONF": "background_thread:false"},
            start_new_session=True,
        )
        if await self._reply(process, _START_SECONDS) is None:
            raise RuntimeError("The process that reads files did not start; its error is in the log.")
        return process

    async def run(self, request: dict[str, Any], abandoned: asyncio.Event) -> dict[str, Any] | None:
        """None if the supervisor itself died or hung, and so did the one that replaced it."""
        # It never reads a file itself, so its death is no fault of this one. It may well have died idle.
        reply = await self._exchange(request, abandoned)
        if reply is None and not abandoned.is_set():
            reply = await self._exchange(request, abandoned)
        return reply

    async def _exchange(self, request: dict[str, Any], abandoned: asyncio.Event) -> dict[str, Any] | None:
        process = await self.start()
        assert process.stdin is not None
        process.stdin.write(json.dumps(request).encode() + b"\n")
        reply = asyncio.create_task(self._reply(process, self._limits.seconds + _GRACE_SECONDS))
        abandonment = asyncio.create_task(abandoned.wait())
        try:
            await asyncio.wait([reply, abandonment], return_when=asyncio.FIRST_COMPLETED)
            if not reply.done():
                # An empty line asks for the child to be killed.
                process.stdin.write(b"\n")
            return await reply
        finally:
            abandonment.cancel()

    async def _reply(self, process: asyncio.subprocess.Process, seconds: float) -> dict[str, Any] | None:
        assert process.stdout is not None
        try:
            return dict(json.loads(await asyncio.wait_for(process.stdout.readline(), seconds)))
        except (TimeoutError, ValueError):
            await self.stop()
            return None

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        if process.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        assert process.stdin is not None
        process.stdin.close()
        await process.wait()


class Parser:
    def __init__(self, limits: ReadLimits = ReadLimits(), max_parallel: int = 2) -> None:  # noqa: B008
        self.limits = limits
        self._supervisors = [_Supervisor(limits) for _ in range(max_parallel)]
        self._idle: asyncio.LifoQueue[_Supervisor] = asyncio.LifoQueue()
        for supervisor in self._supervisors:
            self._idle.put_nowait(supervisor)
        self._running: dict[asyncio.Task[dict[str, Any] | None], asyncio.Event] = {}
        self._is_closed = False

    async def start(self) -> None:
        """Loads the libraries ahead of the first file. Call it before `parse`, or not at all."""
        await asyncio.gather(*(supervisor.start() for supervisor in self._supervisors))

    async def close(self) -> None:
        self._is_closed = True
        for abandoned in self._running.values():
            abandoned.set()
        await asyncio.gather(*self._running, return_exceptions=True)
        await asyncio.gather(*(supervisor.stop() for supervisor in self._supervisors))

    async def parse(
        self,
        path: Path,
        into: Path,
        *,
        filename: str | None = None,
        format: str | None = None,
        reading: Reading = Reading(),  # noqa: B008
    ) -> list[Path]:
        """Writes each table and its `profile.json` to `into/0`, `into/1` and so on, and gives those folders.

        After an error or a cancellation, `into` may hold part of the work, and is the caller's to remove.
        """
        request = {
            "path": os.fspath(path),
            "into": os.fspath(into),
            "folder": os.fspath(Path.cwd()),
            "filename": filename,
            "format": format,
            "reading": reading.model_dump(),
        }
        supervisor = await self._idle.get()
        if self._is_closed:
            self._idle.put_nowait(supervisor)
            raise RuntimeError("The parser is closed.")
        abandoned = asyncio.Event()
        # The exchange is a task of its own, so that it ends in order however often the caller is cancelled.
        exchange = asyncio.create_task(supervisor.run(request, abandoned))
        self._running[exchange] = abandoned
        exchange.add_done_callback(self._running.pop)
        exchange.add_done_callback(lambda _: self._idle.put_nowait(supervisor))
        try:
            reply = await asyncio.shield(exchange)
        except asyncio.CancelledError:
            abandoned.set()
            await asyncio.wait([exchange], timeout=_GRACE_SECONDS)
            raise
        if abandoned.is_set():
            raise RuntimeError("The parser is closed.")
        if reply is None:
            raise ReadError("unreadable_file", "The file crashed the program that reads it.")
        if "errno" in reply:
            raise OSError(reply["errno"], reply["detail"])
        if "code" in reply:
            raise ReadError(reply["code"], reply["detail"])
        return [into / str(number) for number in range(reply["tables"])]
