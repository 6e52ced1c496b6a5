"""The other side of `Parser`: a warm parent whose children each read one file. Its argument is the limits."""

import gc
import json
import os
import resource
import shutil
import socket
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path
from typing import Any

import pandas  # noqa: F401  (pyarrow would import it afresh in every child)

from capacity.parent import lower_limit, serve
from tabular.description import Reading
from tabular.errors import ReadError
from tabular.limits import ReadLimits
from tabular.profile import profile_table
from tabular.read import read_tables

_MIB = 2**20
# Allocators reserve far more than they touch. Resident memory is what is watched; this stops a sudden leap.
_RESERVED_MIB = 4096
_LONGEST_DETAIL = 2000
_FRAMES_TOLD = 12

Reply = dict[str, Any]


def main() -> None:
    limits = ReadLimits(**json.loads(sys.argv[2]))
    _warm_up()
    serve(partial(_work, limits), limits.memory_mib * _MIB)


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


def _work(limits: ReadLimits, channel: socket.socket) -> None:
    if sys.platform == "linux":
        lower_limit(resource.RLIMIT_DATA, (2 * limits.memory_mib + _RESERVED_MIB) * _MIB)
    with channel.makefile("rb") as stream:
        request = json.loads(stream.readline())
    try:
        reply = _outcome(request, limits)
    except BaseException as error:  # A panic in a reader that is written in Rust is no Exception.
        # Without its message, which may quote the file.
        frames = traceback.extract_tb(error.__traceback__)[-_FRAMES_TOLD:]
        places = (f"{Path(frame.filename).name}:{frame.lineno} {frame.name}" for frame in frames)
        reply = {"crash": f"{type(error).__name__} in {' > '.join(places)}"}
    channel.sendall(json.dumps(reply).encode() + b"\n")


def _outcome(request: dict[str, Any], limits: ReadLimits) -> Reply:
    # The cycle collector would walk millions of cells again and again, in a process about to end.
    gc.set_threshold(100_000, 50, 1000)
    try:
        for folder in Path(request["into"]).glob("*"):
            if folder.name.isdigit():  # An earlier try was stopped half way.
                shutil.rmtree(folder)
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
        return {"code": "memory_limit", "detail": limits.memory_complaint}
    except OSError as error:
        # A full disk is the service's fault, not the file's.
        return {"errno": error.errno, "detail": os.strerror(error.errno or 0)}
    return {"tables": len(tables)}


if __name__ == "__main__":
    main()
