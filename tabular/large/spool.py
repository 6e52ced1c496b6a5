"""A file's cells, set down on disk in pieces so that each column can be gone through alone."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from tabular.addresses import Positions
from tabular.values.masks import Mask

_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_BYTES_A_CELL = 4

Extent = tuple[int, int]


@dataclass(slots=True)
class _Piece:
    rows: Extent | range
    columns: list[Extent]
    height: int
    kept: pa.Array | None = None


class Spool:
    """The file has no name, so nothing is left behind however the process ends."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (closed by `close`)
        self._pieces: list[_Piece] = []
        self.width = 0
        self.size = 0
        """About the bytes that the cells would take in memory."""

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._pieces)

    @property
    def heights(self) -> list[int]:
        return [piece.height for piece in self._pieces]

    def add(self, source_rows: Positions, columns: Sequence[pa.ChunkedArray]) -> None:
        """Where a piece of text has fewer columns than another, the rest are blank."""
        if not len(source_rows):
            return
        stretch = range(int(source_rows[0]), int(source_rows[-1]) + 1)
        rows = stretch if len(stretch) == len(source_rows) else self._write(pa.array(source_rows))
        extents = [self._write(column.combine_chunks()) for column in columns]
        self._file.flush()
        self._pieces.append(_Piece(rows, extents, len(source_rows)))
        self.width = max(self.width, len(columns))
        self.size += sum(column.nbytes + _BYTES_A_CELL * len(column) for column in columns)

    def keep(self, number: int, kept: Mask) -> None:
        """Leaves the piece's other rows out from now on. Once for each piece."""
        if not kept.all():
            piece = self._pieces[number]
            piece.kept, piece.height = pa.array(kept), int(kept.sum())

    def drop_empty_pieces(self) -> None:
        self._pieces = [piece for piece in self._pieces if piece.height]

    def source_rows(self, number: int) -> Positions:
        piece = self._pieces[number]
        if isinstance(piece.rows, range):
            rows = pa.array(np.arange(piece.rows.start, piece.rows.stop))
        else:
            rows = self._read(piece.rows)
        return np.asarray((rows if piece.kept is None else rows.filter(piece.kept)).to_numpy(), np.int64)

    def cells(self, number: int, place: int) -> pa.Array:
        piece = self._pieces[number]
        if place >= len(piece.columns):
            return pa.repeat("", piece.height)
        cells = self._read(piece.columns[place])
        return cells if piece.kept is None else cells.filter(piece.kept)

    def column(self, place: int) -> Iterator[pa.Array]:
        return (self.cells(number, place) for number in range(len(self)))

    def by_piece(self, positions: Positions) -> list[Positions]:
        """Ascending positions among all rows, as positions within each piece."""
        starts = np.cumsum([0, *self.heights])
        parts = np.split(positions, positions.searchsorted(starts[1:-1]))
        return [part - start for part, start in zip(parts, starts, strict=False)]

    def take(self, positions: Positions, place: int) -> pa.ChunkedArray:
        parts = enumerate(self.by_piece(positions))
        pieces = [self.cells(number, place).take(part) for number, part in parts if len(part)]
        return pa.chunked_array(pieces, None if pieces else pa.string())

    def _write(self, cells: pa.Array) -> Extent:
        batch, sink = pa.record_batch([cells], names=[""]), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema, options=_OPTIONS) as writer:
            writer.write_batch(batch)
        return self._file.tell(), self._file.write(sink.getvalue())

    def _read(self, extent: Extent) -> pa.Array:
        start, size = extent
        options = pa.ipc.IpcReadOptions(use_threads=False)
        stream = pa.ipc.open_stream(os.pread(self._file.fileno(), size, start), options=options)
        return stream.read_next_batch().column(0)
