"""Holds the batches of a whole result in a file. The code ran beside their writer, so each is checked."""

import math
from collections.abc import Iterator
from typing import IO

from pydantic import TypeAdapter

from sandbox.protocol import Batch

_BATCH = TypeAdapter(Batch)


class SpoolFull(Exception):
    """The result is past the spool's limit."""


class MalformedBatch(Exception):
    """No honest run would have written it."""


class Spool:
    def __init__(self, file: IO[bytes], max_bytes: int) -> None:
        self._file, self._max_bytes = file, max_bytes

    def clear(self) -> None:
        self._file.seek(0)
        self._file.truncate()

    def add(self, line: bytes) -> None:
        if self._file.tell() + len(line) > self._max_bytes:
            raise SpoolFull
        self._file.write(line + b"\n")

    def batches(self, piece: int) -> Iterator[Batch]:
        """One reading at a time. Every batch has the first one's names, and a cell for each in each row."""
        self._file.seek(0)
        names = None
        for line in self._file:
            if line.startswith(b"[%d," % piece):
                try:
                    batch = _BATCH.validate_json(line, strict=True)
                except ValueError:
                    raise MalformedBatch from None
                names = batch.names if names is None else names
                if batch.names != names or not _is_sound(batch):
                    raise MalformedBatch
                yield batch
        if names is None:
            raise MalformedBatch


def _is_sound(batch: Batch) -> bool:
    return all(len(row) == len(batch.names) for row in batch.rows) and all(
        math.isfinite(cell) for row in batch.rows for cell in row if type(cell) is float
    )
