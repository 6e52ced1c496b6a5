"""The other side of `Parser`: takes one JSON request a line, and forks a limited child for each.

It ends when its input closes, so it can't outlive the service.
"""

import contextlib
import ctypes
import gc
import io
import json
import os
import resource
import select
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path
from typing import Any, NoReturn

import pandas  # noqa: F401  (pyarrow would import it afresh in every child)

from tabular.description import Reading
from tabular.errors import ReadError
from tabular.limits import ReadLimits
from tabular.profile import profile_table
from tabular.read import read_tables

_MIB = 2**20
_WATCH_SECONDS = 0.02
# Allocators reserve far more than they touch. Resident memory is what is watched; this stops a sudden leap.
_RESERVED_MIB = 4096
_PR_SET_PDEATHSIG = 1
_LONGEST_DETAIL = 2000

Reply = dict[str, Any]
_CRASH: Reply = {"code": "unreadable_file", "detail": "The file crashed the program that reads it."}


def main() -> None:
    limits = ReadLimits(**json.loads(sys.argv[1]))
    # Unbuffered, so that `select` sees every line that has not been read.
    requests = io.FileIO(sys.stdin.fileno(), closefd=False)
    replies = io.FileIO(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    _warm_up()
    gc.freeze()
    try:
        replies.write(b"{}\n")
        for line in iter(requests.readline, b""):
            if line.strip():
                reply = _supervise(json.loads(line), limits, requests, replies)
                replies.write(json.dumps(reply).encode() + b"\n")
    except BrokenPipeError:
        return


def _warm_up() -> None:
    """What a first reading loads and compiles, each child would otherwise load and compile again."""
    samples = (
        "name,day,sum\nZoë,2025-01-31,$1.50\nb,2025-02-28,$2\n",
        '{"columns": ["a", "b"], "rows": [["x", 1]]}',
    )
    with tempfile.TemporaryDirectory() as folder:
        for sample in samples:
            Path(folder, "sample").write_text(sample, encoding="utf-8")
            for table in read_tables(Path(folder, "sample")):
                table.save(Path(folder, "table"))
                profile_table(table).model_dump_json()


def _supervise(request: dict[str, Any], limits: ReadLimits, requests: io.FileIO, replies: io.FileIO) -> Reply:
    from_child, to_parent = os.pipe()
    parent, child = os.getpid(), os.fork()
    if child == 0:
        os.close(requests.fileno())
        replies.close()
        _work(request, limits, to_parent, parent)
    os.close(to_parent)
    deadline = time.monotonic() + limits.seconds
    try:
        while True:
            ready, _, _ = select.select([from_child, requests.fileno()], [], [], _WATCH_SECONDS)
            if from_child in ready:
                return dict(json.loads(message)) if (message := os.read(from_child, _MIB)) else _CRASH
            if ready:
                return _CRASH
            if time.monotonic() > deadline:
                detail = f"Reading the file took more than {limits.seconds:g} seconds."
                return {"code": "time_limit", "detail": detail}
            if _resident_mib(child) > limits.memory_mib:
                return _out_of_memory(limits)
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        os.close(from_child)


def _resident_mib(process: int) -> int:
    try:
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * resource.getpagesize() // _MIB


def _out_of_memory(limits: ReadLimits) -> Reply:
    return {"code": "memory_limit", "detail": f"Reading the file needs more than {limits.memory_mib:,} MiB."}


def _work(request: dict[str, Any], limits: ReadLimits, to_parent: int, parent: int) -> NoReturn:
    try:
        _limit_self(limits)
        if os.getppid() == parent:  # Else it died before the kernel was asked to end this process with it.
            os.write(to_parent, json.dumps(_outcome(request, limits)).encode())
    except BaseException as error:
        # Without its message, which may quote the file.
        traceback.print_tb(error.__traceback__)
        print(type(error).__name__, file=sys.stderr, flush=True)
    finally:
        os._exit(0)


def _limit_self(limits: ReadLimits) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        with contextlib.suppress(OSError):
            # When the machine runs short of memory, one upload should go before the service does.
            Path("/proc/self/oom_score_adj").write_text("1000")
        wanted = (2 * limits.memory_mib + _RESERVED_MIB) * _MIB
        _, allowed = resource.getrlimit(resource.RLIMIT_DATA)
        most = wanted if allowed == resource.RLIM_INFINITY else min(wanted, allowed)
        resource.setrlimit(resource.RLIMIT_DATA, (most, most))


def _outcome(request: dict[str, Any], limits: ReadLimits) -> Reply:
    # The cycle collector would walk millions of cells again and again, in a process about to end.
    gc.set_threshold(100_000, 50, 1000)
    try:
        os.chdir(request["folder"])
        tables = read_tables(
            Path(request["path"]),
            filename=request["filename"],
            format=request["format"],
            reading=Reading(**request["reading"]),
            limits=limits,
            large_folder=Path(request["into"], "0"),
        )
        for number, table in enumerate(tables):
            folder = Path(request["into"], str(number))
            table.save(folder)
            (folder / "profile.json").write_text(profile_table(table).model_dump_json(), encoding="utf-8")
    except ReadError as error:
        return {"code": error.code, "detail": error.detail[:_LONGEST_DETAIL]}
    except MemoryError:
        return _out_of_memory(limits)
    except OSError as error:
        # A full disk is the service's fault, not the file's.
        return {"errno": error.errno, "detail": os.strerror(error.errno or 0)}
    return {"tables": len(tables)}


if __name__ == "__main__":
    main()
