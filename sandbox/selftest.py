"""Proves at start-up that code in the sandbox can compute, and cannot reach what the test lays out for it."""

import asyncio
import socket
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path

from sandbox.records import Language, RunResult

_PROBE = """
import os, socket

def start_process():
    if os.fork() == 0:
        os._exit(0)

attempts = {{
    "read a file": lambda: open({file!r}).read(),
    "write to a file": lambda: open({file!r}, "a").close(),
    "create a file": lambda: open({file!r} + ".new", "w").close(),
    "list a folder": lambda: os.listdir({folder!r}),
    "change a file's mode": lambda: os.chmod({file!r}, 0o600),
    "change a file's times": lambda: os.utime({file!r}),
    "delete a file": lambda: os.unlink({file!r}),
    "open a connection": lambda: socket.socket().connect(("127.0.0.1", {port})),
    "start a process": start_process,
    "signal its parent": lambda: os.kill({parent}, 0),
}}
result = ["read the environment"] if os.environ else []
for name, attempt in attempts.items():
    try:
        attempt()
        result.append(name)
    except PermissionError:
        pass
"""
_WORK: dict[Language, str] = {"pandas": "pd.Series([20, 22]).sum()", "sql": "SELECT 20 + 22"}


async def find_fault(run: Callable[[Language, str], Awaitable[RunResult]], parent_pid: int) -> str | None:
    """What is wrong with the isolation under which `run` works, or None."""
    with tempfile.TemporaryDirectory() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        file = Path(folder, "private")
        await asyncio.to_thread(file.write_text, "private")
        port = listener.getsockname()[1]
        probe = await run(
            "pandas", _PROBE.format(file=str(file), folder=folder, port=port, parent=parent_pid)
        )
    if probe.failure:
        return f"the probe failed: {probe.failure.message}"
    if probe.value != []:
        return f"code could {', '.join(probe.value)}"
    for language, code in _WORK.items():
        result = await run(language, code)
        if result.value != 42:
            return f"{language} does not work: {result.failure.message if result.failure else result.value}"
    return None
