"""Runs the tests' own programs without a fork, for tests that need hundreds of runs."""

from dataclasses import replace

import pyarrow as pa

from sandbox.child import answer
from sandbox.frames import Source, Tables
from sandbox.protocol import Request
from sandbox.records import Limits


def read_arrow(*files):
    return {
        Source(table.name, frame): pa.ipc.open_file(path).read_all()
        for table in files
        for frame, path in (("df", table.data), ("totals", table.totals))
    }


def run_here(code, arrow, language="pandas", undo=()):
    tables, messages = Tables(arrow), []
    answer(Request(language, code, tables.names, Limits(), [], undo=undo), tables, messages.append)
    result, rivals = messages
    return replace(result, tied=rivals)
