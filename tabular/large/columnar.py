"""Makes a table of a large Parquet or Arrow file, whose values are kept as they are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tabular.addresses import parse_range
from tabular.description import Reading, Source
from tabular.errors import ReadError
from tabular.large.spool import Spool
from tabular.large.writing import labelled_rows, write_rows
from tabular.limits import ReadLimits
from tabular.readers.arrow_files import as_records, open_arrow
from tabular.readers.records import table_from_records, total_and_doubtful_rows
from tabular.readers.sheets import Records
from tabular.table import Table

_SAMPLE_ROWS = 1024
_BYTES_A_CELL = 4
_BUFFER_BYTES = 2**18


@dataclass(frozen=True, slots=True)
class Batches:
    read: Callable[[], Iterator[pa.RecordBatch]]
    row_count: int
    size: int
    """About the bytes that the cells would take in memory."""


def parquet_batches(path: Path, limits: ReadLimits) -> Batches:
    # With a buffer, a row group is read a page at a time, however large its writer made it.
    file = pq.ParquetFile(path, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    metadata = file.metadata
    limits.check_shape(metadata.num_rows, metadata.num_columns, "large_cells")
    stored = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    sample = next(file.iter_batches(_SAMPLE_ROWS, use_threads=False), None)
    sampled = _size(sample) * metadata.num_rows // sample.num_rows if sample else 0
    size = max(stored, sampled, 1)
    rows = max(1, limits.piece_bytes(metadata.num_columns) * metadata.num_rows // size)
    return Batches(lambda: file.iter_batches(rows, use_threads=False), metadata.num_rows, size)


def arrow_batches(path: Path, limits: ReadLimits) -> Batches:
    def read() -> Iterator[pa.RecordBatch]:
        with pa.OSFile(str(path)) as file:
            for batch in open_arrow(file):
                rows = max(1, limits.piece_bytes(batch.num_columns) * batch.num_rows // max(_size(batch), 1))
                yield from (batch[start : start + rows] for start in range(0, batch.num_rows, rows))

    row_count = size = 0
    for batch in read():
        row_count, size = row_count + batch.num_rows, size + _size(batch)
        limits.check_shape(row_count, batch.num_columns, "large_cells")
    return Batches(read, row_count, size)


def _size(batch: pa.RecordBatch) -> int:
    def decoded(cells: pa.Array) -> int:
        if not pa.types.is_dictionary(cells.type):
            return int(cells.nbytes)
        return int(len(cells) * cells.dictionary.nbytes // max(len(cells.dictionary), 1))

    return sum(decoded(cells) + _BYTES_A_CELL * len(cells) for cells in batch.columns)


def _spool_batches(batches: Batches, reading: Reading, spool: Spool, limits: ReadLimits) -> list[list[str]]:
    """Gives the columns' header paths."""
    area, start, paths = parse_range(reading.range or "A1:"), 0, []
    for table in _in_pieces(batches, limits):
        records = as_records(table, limits, first_row=start, row_count=batches.row_count)
        wanted = slice(max(area.top - 1 - start, 0), None if area.bottom is None else area.bottom - start)
        columns = [_decoded(column[wanted]) for column in records.columns]
        spool.add(np.arange(start + 1, start + 1 + table.num_rows)[wanted], columns)
        start, paths = start + table.num_rows, records.paths
        if area.bottom is not None and start >= area.bottom:
            break
    return paths


def _in_pieces(batches: Batches, limits: ReadLimits) -> Iterator[pa.Table]:
    waiting, size = [], 0
    for batch in batches.read():
        waiting.append(batch)
        if 2 * (size := size + _size(batch)) >= limits.piece_bytes(batch.num_columns):
            yield pa.Table.from_batches(waiting)
            waiting, size = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column


def table_from_batches(
    batches: Batches, spool: Spool, name: str, source: Source, reading: Reading, limits: ReadLimits
) -> Table:
    paths = _spool_batches(batches, reading, spool, limits)
    count = sum(spool.heights)
    if not count:
        raise ReadError("no_table_found", f"The range {reading.range} holds no table.")
    is_small = spool.size <= limits.large_bytes
    shown = np.arange(count if is_small else 1)
    columns = [spool.take(shown, place) for place in range(spool.width)]
    records = Records(paths, columns, first_row=int(spool.source_rows(0)[0]))
    table = table_from_records(records, name=name, source=source, reading=reading)
    if is_small:
        return table
    places = table.source_columns
    total_rows, doubtful_rows = total_and_doubtful_rows(
        labelled_rows(spool, places),
        [spool.cells(len(spool) - 1, place)[-1] for place in places],
        lambda at: spool.column(places[at]),
        count,
    )
    return write_rows(table, spool, total_rows=total_rows, doubtful_rows=doubtful_rows)
