"""A warm parent: it has loaded its libraries once, and forks a process for each run or file.

For each, the service sends two sockets. The *channel* goes to the child unread, so no code, table or
result is ever in this process. The *leash* stays here: when the service closes it the child is killed, and
when the child ends its exit code is written to it. Only this process reaps, so no kill can hit a reused pid.
"""

import contextlib
import gc
import os
import resource
import selectors
import signal
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from capacity.libc import prctl
from capacity.memory import held_bytes

_MEMORY_POLL_SECONDS = 0.02
_PR_SET_PDEATHSIG = 1

Work = Callable[[socket.socket], None]


def serve(work: Work, memory_bytes: int | None) -> NoReturn:
    """Each child does `work` with its channel, and is killed if it comes to hold more than `memory_bytes`."""
    control = socket.socket(fileno=int(sys.argv[1]))
    # A collection in a child would touch, and so copy, every page of the libraries' objects.
    gc.collect()
    gc.freeze()
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())  # Children must not share the service's pipe.
    parent = _Parent(control, work, memory_bytes)
    control.send(b"!")
    parent.serve()
    os._exit(0)


def lower_limit(limit: int, value: int) -> None:
    ceiling = resource.getrlimit(limit)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(limit, (value, value))


def _become_expendable(parent_pid: int) -> None:
    lower_limit(resource.RLIMIT_CORE, 0)
    if sys.platform == "linux":
        prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with contextlib.suppress(OSError):
            # When the machine runs short of memory, a child should go before the service does.
            Path("/proc/self/oom_score_adj").write_text("1000")
    if os.getppid() != parent_pid:  # It died before the kernel was asked to end this process with it.
        os._exit(1)


class _Parent:
    def __init__(self, control: socket.socket, work: Work, memory_bytes: int | None) -> None:
        self._control = control
        self._work = work
        self._memory_bytes = memory_bytes
        self._leashes: dict[int, socket.socket] = {}
        self._child_ended, self._wakeup = socket.socketpair()
        self._wakeup.setblocking(False)
        signal.set_wakeup_fd(self._wakeup.fileno(), warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # poll holds no descriptor that a child would inherit.
        self._selector = selectors.PollSelector()
        self._selector.register(control, selectors.EVENT_READ)
        self._selector.register(self._child_ended, selectors.EVENT_READ)

    def serve(self) -> None:
        """Returns when the service closes the control socket, as the kernel does for a killed service."""
        try:
            while self._handle_events():
                self._reap()
        finally:
            for pid in self._leashes:
                os.kill(pid, signal.SIGKILL)
            for pid in self._leashes:
                os.waitpid(pid, 0)

    def _handle_events(self) -> bool:
        for key, _ in self._selector.select(
            _MEMORY_POLL_SECONDS if self._memory_bytes and self._leashes else None
        ):
            if key.fileobj is self._control:
                message, descriptors, _, _ = socket.recv_fds(self._control, 1, 2)
                if not message:
                    return False
                self._fork(*descriptors)
            elif key.fileobj is self._child_ended:
                self._child_ended.recv(4096)
            else:
                self._selector.unregister(key.fileobj)
                os.kill(key.data, signal.SIGKILL)
        if self._memory_bytes:
            for pid in self._leashes:
                if held_bytes(pid) > self._memory_bytes:
                    os.kill(pid, signal.SIGKILL)
        return True

    def _fork(self, channel: int, leash: int) -> None:
        own_pid = os.getpid()
        try:
            pid = os.fork()
        except OSError:  # Closing both sockets tells the service, and the children under way go on.
            os.close(channel)
            os.close(leash)
            return
        if pid == 0:
            try:
                _become_expendable(own_pid)
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                os.close(leash)
                for inherited in (self._control, self._child_ended, self._wakeup, *self._leashes.values()):
                    inherited.close()
                self._work(socket.socket(fileno=channel))
            finally:
                os._exit(0)
        os.close(channel)
        self._leashes[pid] = socket.socket(fileno=leash)
        self._selector.register(self._leashes[pid], selectors.EVENT_READ, pid)

    def _reap(self) -> None:
        while self._leashes:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return
            with self._leashes.pop(pid) as leash, contextlib.suppress(OSError):
                if leash in self._selector.get_map():
                    self._selector.unregister(leash)
                leash.send(str(os.waitstatus_to_exitcode(status)).encode())
