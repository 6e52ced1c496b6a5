"""One run, in a process forked for it alone."""

import io
import json
import mmap
import os
import socket
from collections.abc import Callable
from typing import Any

from sandbox import confinement, failures
from sandbox.export import export
from sandbox.frames import Tables
from sandbox.pandas_run import PandasRun
from sandbox.protocol import MAX_TABLES, Opening, Request, encoded
from sandbox.records import Limits, RunResult
from sandbox.sql_run import run_sql


def serve(channel: socket.socket) -> None:
    _, descriptors, _, _ = socket.recv_fds(channel, 1, 2 * MAX_TABLES)
    with channel.makefile("rb") as stream:
        fields = json.loads(stream.readline())
    request = Request(**{**fields, "limits": Limits(**fields["limits"])})

    def write(line: bytes) -> None:
        unsent = memoryview(line)
        while unsent:
            unsent = unsent[os.write(channel.fileno(), unsent) :]

    def send(message: Any) -> None:
        write(encoded(message))

    try:
        files = list(map(_opened, descriptors))
        confinement.confine(request.isolation, request.limits)
        tables = Tables.from_files(
            request.table_names, files, range(*request.window) if request.window else None
        )
        tables.raw_sheets = request.raw_sheets
    except Exception as error:
        send(Opening({}, error=f"A run could not be set up: {error}"))
        return
    send(Opening(tables.column_names()))
    if request.export:
        export(request, tables, write)
    else:
        answer(request, tables, send)


def _opened(descriptor: int) -> mmap.mmap | io.FileIO:
    """Parquet is read rather than mapped, so that a large table's pages are never this process's own."""
    file = io.FileIO(descriptor)
    if os.pread(descriptor, 4, 0) == b"PAR1":
        return file
    with file:
        return mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ)


def answer(request: Request, tables: Tables, send: Callable[[Any], None]) -> None:
    if request.language == "sql":
        try:
            result = run_sql(request.code, tables, request.limits)
        except Exception as error:
            result = RunResult(failure=failures.describe(error, request.limits))
        send(result)
        send([])
    else:
        run = PandasRun(request.code, tables, request.limits, request.undo)
        result = run.result()
        send(result)
        send([] if result.failure or request.undo else run.rivals(result))
