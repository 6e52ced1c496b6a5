"""Reads uploads in child processes, so that a hostile file costs only its own request."""

import asyncio
import dataclasses
import json
import logging
import os
import signal
from functools import partial
from pathlib import Path
from typing import Any

from capacity.launcher import Child, ParentKeeper
from capacity.lines import LineReader
from capacity.slots import SlotsWithSpares
from tabular.description import Reading
from tabular.errors import ReadError
from tabular.limits import ReadLimits

# The service's keys are not for a process that handles strangers' files.
_INHERITED_VARIABLES = ("PATH", "TMPDIR", "TZDIR", "LANG", "LC_ALL", "HOME")
_MAX_REPLY_BYTES = 2**20

_logger = logging.getLogger(__name__)


class Parser:
    def __init__(self, limits: ReadLimits = ReadLimits(), max_parallel: int = 2) -> None:  # noqa: B008
        self.limits = limits
        self._slots = SlotsWithSpares(max_parallel)
        self._parent = ParentKeeper(
            "tabular.parser_process_child",
            [json.dumps(dataclasses.asdict(limits))],
            {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ},
        )
        self._parent.open()

    async def start(self) -> None:
        """Loads the libraries ahead of the first file."""
        await self._parent.living()

    async def close(self) -> None:
        await self._parent.close()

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
            "path": os.fspath(Path.cwd() / path),
            "into": os.fspath(Path.cwd() / into),
            "filename": filename,
            "format": format,
            "reading": reading.model_dump(),
        }
        reply = await self._slots.run(partial(self._read, json.dumps(request).encode() + b"\n"))
        if "crash" in reply:
            _logger.warning("The program that reads files crashed: %s", reply["crash"])
            raise ReadError("unreadable_file", "The file crashed the program that reads it.")
        if "errno" in reply:
            raise OSError(reply["errno"], reply["detail"])
        if "code" in reply:
            raise ReadError(reply["code"], reply["detail"])
        return [into / str(number) for number in range(reply["tables"])]

    async def _read(self, request: bytes) -> dict[str, Any]:
        # The parent never reads a file itself, so its death is no fault of this one.
        return await self._attempt(request) or await self._attempt(request) or {"crash": "its parent died"}

    async def _attempt(self, request: bytes) -> dict[str, Any] | None:
        """None if the child went away with its parent."""
        parent = await self._parent.living()
        try:
            child = await parent.fork()
        except ConnectionError:
            return None
        try:
            async with asyncio.timeout(self.limits.seconds):
                if reply := await _exchange(child, request):
                    return dict(json.loads(reply))
                exit_code = await child.exit_code()
        except TimeoutError:
            detail = f"Reading the file took more than {self.limits.seconds:g} seconds."
            raise ReadError("time_limit", detail) from None
        finally:
            await child.kill_and_wait()
        if exit_code == -signal.SIGKILL:  # Within the time limit, only a shortage of memory brings this.
            raise ReadError("memory_limit", self.limits.memory_complaint)
        return None if exit_code is None else {"crash": f"exit code {exit_code}"}


async def _exchange(child: Child, request: bytes) -> bytes | None:
    loop = asyncio.get_running_loop()
    try:
        await loop.sock_sendall(child.channel, request)
        return await LineReader(child.channel).read(_MAX_REPLY_BYTES)
    except ConnectionError:
        return None
