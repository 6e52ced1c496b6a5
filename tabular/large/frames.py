"""A Parquet file behind the few methods of an Arrow table that need no more than a piece in memory."""

import functools
import threading
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tabular.addresses import Positions

_REMEMBERED_PIECES = 8


class ParquetFile:
    """Stays readable after the file is moved or deleted, as a mapped file does. Threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._source = pa.OSFile(str(path))
        file = pq.ParquetFile(self._source)
        self.schema: pa.Schema = file.schema_arrow
        self._metadata = file.metadata
        sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
        self.starts = list(accumulate(sizes, initial=0))
        """Each piece's first row, and then the number of rows."""
        self._own = threading.local()

    def reader(self, encoded: str | None = None) -> pq.ParquetFile:
        """Making one takes time for each column of the file, so a thread keeps its plain one."""
        if encoded is None and hasattr(self._own, "reader"):
            return self._own.reader
        reader = pq.ParquetFile(
            self._source, metadata=self._metadata, pre_buffer=False, read_dictionary=encoded and [encoded]
        )
        if encoded is None:
            self._own.reader = reader
        return reader


def _piece(reader: pq.ParquetFile, number: int, name: str) -> pa.Array:
    cells = reader.read_row_group(number, [name], use_threads=False)[name]
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()


@functools.lru_cache(_REMEMBERED_PIECES)
def _remembered_piece(file: "weakref.ref[ParquetFile]", number: int, name: str) -> pa.Array:
    """One bound for all tables, which keeps none of them open."""
    opened = file()
    assert opened is not None
    return _piece(opened.reader(), number, name)


@dataclass(frozen=True)
class ParquetColumn:
    file: ParquetFile
    name: str
    rows: range

    @property
    def type(self) -> pa.DataType:
        return self.file.schema.field(self.name).type

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, place: int | slice) -> Any:
        if isinstance(place, slice):
            return replace(self, rows=self.rows[place])
        row = self.rows[place]
        number = int(np.searchsorted(self.file.starts, row, "right")) - 1
        return _remembered_piece(weakref.ref(self.file), number, self.name)[row - self.file.starts[number]]

    def iterchunks(self, *, encoded: bool = False) -> Iterator[pa.Array]:
        """`encoded` gives text as dictionary arrays, which is far quicker where it has few values."""
        starts, reader = self.file.starts, self.file.reader(self.name if encoded else None)
        for number in range(len(starts) - 1):
            start, stop = max(starts[number], self.rows.start), min(starts[number + 1], self.rows.stop)
            if start < stop:
                piece = _piece(reader, number, self.name)
                yield piece[start - starts[number] : stop - starts[number]]

    def take(self, positions: Positions) -> pa.ChunkedArray:
        """`positions` ascend."""
        rows, starts = positions + self.rows.start, self.file.starts
        parts = np.split(rows, rows.searchsorted(starts[1:-1]))
        pieces = [
            _piece(self.file.reader(), number, self.name).take(part - starts[number])
            for number, part in enumerate(parts)
            if len(part)
        ]
        return pa.chunked_array(pieces, self.type)


@dataclass(frozen=True)
class ParquetFrame:
    file: ParquetFile
    schema: pa.Schema

    @classmethod
    def open(cls, path: Path) -> Self:
        file = ParquetFile(path)
        return cls(file, file.schema)

    @property
    def num_rows(self) -> int:
        return self.file.starts[-1]

    @property
    def num_columns(self) -> int:
        return len(self.schema)

    @property
    def column_names(self) -> list[str]:
        return list(self.schema.names)

    def column(self, key: int | str) -> ParquetColumn:
        return ParquetColumn(self.file, self.schema.field(key).name, range(self.num_rows))

    def select(self, names: Sequence[str]) -> Self:
        return replace(self, schema=pa.schema([self.schema.field(name) for name in names]))

    def __getitem__(self, key: str | slice) -> Any:
        """A column, still on disk; or a few rows, in memory."""
        if isinstance(key, str):
            return self.column(key)
        rows = np.array(range(self.num_rows)[key], np.int64)
        return pa.table([self.column(name).take(rows) for name in self.column_names], schema=self.schema)
