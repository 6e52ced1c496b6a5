"""The service's hold on a warm parent and on the processes that it forks.

A parent that can't be had raises ChildProcessError.
"""

import asyncio
import contextlib
import functools
import os
import signal
import socket
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

_START_SECONDS = 180
_STOP_SECONDS = 5

# A process that forks must have no other thread.
_FOR_FORKING = {
    "OPENBLAS_NUM_THREADS": "1",
    "JE_ARROW_MALLOC_CONF": "background_thread:false",
    "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
}


def _environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Nothing of the service's environment but where its libraries are."""
    home, working_folder = Path(__file__).resolve().parent.parent, Path.cwd()
    folders = [Path(entry).resolve() for entry in sys.path]
    # A stray `pandas.py` beside the user's files must not be found.
    kept = [folder for folder in folders if folder == home or folder != working_folder]
    loader = {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}
    return {**_FOR_FORKING, **variables, **loader, "PYTHONPATH": os.pathsep.join(map(str, kept))}


def _socket_pair() -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair()
    ours.setblocking(False)
    return ours, theirs


async def send_descriptors(over: socket.socket, descriptors: Sequence[int]) -> None:
    while True:
        try:
            socket.send_fds(over, [b"!"], descriptors) if descriptors else over.send(b"!")
        except BlockingIOError:
            await asyncio.sleep(0.005)
        else:
            return


@dataclass(frozen=True)
class Child:
    channel: socket.socket
    leash: socket.socket

    async def exit_code(self) -> int | None:
        """Negative for a signal; None if the parent died first or could not fork."""
        with contextlib.suppress(ConnectionError):
            if report := await asyncio.get_running_loop().sock_recv(self.leash, 16):
                return int(report)
        return None

    def kill(self) -> None:
        self.leash.close()
        self.channel.close()

    async def kill_and_wait(self) -> None:
        """For a child that writes files, which must not be removed from under it."""
        try:
            with contextlib.suppress(OSError):  # It may have ended, or its parent may hang.
                self.leash.shutdown(socket.SHUT_WR)
                await asyncio.wait_for(self.exit_code(), _STOP_SECONDS)
        finally:
            self.kill()


class WarmParent:
    def __init__(self, process: asyncio.subprocess.Process, control: socket.socket) -> None:
        self.pid = process.pid
        self._process = process
        self._control = control

    @classmethod
    async def start(cls, module: str, arguments: Sequence[str], variables: Mapping[str, str]) -> Self:
        control, theirs = _socket_pair()
        with theirs:
            try:
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", module, str(theirs.fileno()), *arguments),
                    env=await asyncio.to_thread(_environment, variables),
                    cwd="/",
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=asyncio.subprocess.DEVNULL,
                    stderr=asyncio.subprocess.PIPE,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            except OSError as error:
                control.close()
                raise ChildProcessError(f"The parent process could not be started: {error}") from error
        parent = cls(process, control)
        try:
            await parent._wait_until_ready()
        except BaseException:
            parent._kill_group()
            await parent.stop()
            raise
        return parent

    async def _wait_until_ready(self) -> None:
        assert self._process.stderr
        try:
            async with asyncio.timeout(_START_SECONDS):
                complaint = await self._process.stderr.read()
                ready = await asyncio.get_running_loop().sock_recv(self._control, 1)
        except TimeoutError:
            raise ChildProcessError(f"The parent process did not start in {_START_SECONDS} s.") from None
        if not ready:
            reason = complaint.decode(errors="replace")[-1000:]
            raise ChildProcessError(f"The parent process ended as it started: {reason}")

    @property
    def alive(self) -> bool:
        try:
            return bool(self._control.recv(1))  # It says nothing once ready, so this sees only its end.
        except BlockingIOError:
            return True
        except OSError:
            return False

    async def fork(self) -> Child:
        (channel, their_channel), (leash, their_leash) = _socket_pair(), _socket_pair()
        child = Child(channel, leash)
        with their_channel, their_leash:
            try:
                await send_descriptors(self._control, [their_channel.fileno(), their_leash.fileno()])
            except BaseException:
                child.kill()
                raise
        return child

    def _kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)

    async def stop(self) -> None:
        self._control.close()
        try:
            await asyncio.wait_for(self._process.wait(), _STOP_SECONDS)
        except TimeoutError:
            self._kill_group()
            await self._process.wait()


class ParentKeeper:
    """Starts a warm parent at first need, and again if it has died."""

    def __init__(self, module: str, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
        """`module` calls `capacity.parent.serve`, and finds its `arguments` from `sys.argv[2]` on."""
        self._start = functools.partial(WarmParent.start, module, arguments, variables)
        self._lock = asyncio.Lock()
        self._open = False
        self._parent: WarmParent | None = None

    @property
    def pid(self) -> int | None:
        return self._parent.pid if self._parent else None

    def open(self) -> None:
        self._open = True

    async def living(self) -> WarmParent:
        async with self._lock:
            if not self._open:
                raise ChildProcessError("The parent process was closed.")
            if self._parent and not self._parent.alive:
                await self._parent.stop()
                self._parent = None
            if self._parent is None:
                self._parent = await self._start()
            return self._parent

    async def close(self) -> None:
        self._open = False
        async with self._lock:
            if self._parent:
                await self._parent.stop()
                self._parent = None
