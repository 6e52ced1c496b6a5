"""A table that stays in its Parquet file, and is shown to DuckDB one row group at a time.

The run reads the file through a descriptor that it was handed, so it still needs no right to open any.
"""

import io
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sandbox.widening import widen

# Text that takes no more than this for each row was stored as codes, which DuckDB groups and filters faster.
_MOST_BYTES_A_CODE = 3


class LargeTable:
    def __init__(self, file: io.FileIO) -> None:
        self._source = pa.PythonFile(file, mode="r")
        parquet = pq.ParquetFile(self._source, pre_buffer=False)
        self._metadata = parquet.metadata
        self.schema: pa.Schema = parquet.schema_arrow
        self.num_rows: int = self._metadata.num_rows
        leaves = (self._metadata.schema.column(place).path for place in range(self._metadata.num_columns))
        self._leaves = {path: place for place, path in enumerate(leaves)}

    def pieces(
        self, names: Sequence[str], rows: range | None = None, coded: Sequence[str] = ()
    ) -> Iterator[pa.Table]:
        file = pq.ParquetFile(self._source, metadata=self._metadata, pre_buffer=False, read_dictionary=coded)
        rows, start = range(self.num_rows) if rows is None else rows, 0
        for group in range(file.num_row_groups):
            stop = start + self._metadata.row_group(group).num_rows
            if max(start, rows.start) < min(stop, rows.stop):
                piece = file.read_row_group(group, names, use_threads=False).select(names)
                # Arrow doesn't cut a slice to the length of a table that has no columns.
                yield piece[max(rows.start - start, 0) : min(rows.stop, stop) - start]
            start = stop

    def window(self, rows: range) -> pa.Table:
        return pa.concat_tables([self.schema.empty_table(), *self.pieces(self.schema.names, rows)])

    def is_coded(self, name: str) -> bool:
        kind = self.schema.field(name).type
        is_text = pa.types.is_string(kind) or pa.types.is_large_string(kind)
        return is_text and all(
            chunk.total_uncompressed_size <= _MOST_BYTES_A_CODE * chunk.num_values
            for chunk in self._chunks(name)
        )

    def widened_type(self, name: str) -> pa.DataType:
        """One type for every piece, though `widen` may choose by the values."""
        kind, largest = self.schema.field(name).type, []
        if kind == pa.uint64():
            largest = [
                c.statistics.max for c in self._chunks(name) if c.statistics and c.statistics.has_min_max
            ]
        return widen(pa.chunked_array([pa.array(largest, kind)] if largest else [], kind)).type

    def _chunks(self, name: str) -> Iterator[pq.ColumnChunkMetaData]:
        groups = range(self._metadata.num_row_groups)
        return (self._metadata.row_group(group).column(self._leaves[name]) for group in groups)


class Scan:
    """Some columns of a large table, which DuckDB may read any number of times."""

    def __init__(self, table: LargeTable, names: Sequence[str], row_ids: str | None = None) -> None:
        """`row_ids` names a further column, of each row's position."""
        self._table, self._names, self._row_ids = table, list(names), row_ids
        self.num_rows = table.num_rows
        self._coded = list(filter(table.is_coded, names))
        coded_type = pa.dictionary(pa.int32(), pa.string())
        fields = [(name, coded_type if name in self._coded else table.widened_type(name)) for name in names]
        if row_ids or not names:  # DuckDB needs a column to count the rows of.
            fields.append((row_ids or "", pa.int64()))
        self._schema = pa.schema(fields)

    def numbered(self, row_ids: str) -> "Scan":
        return Scan(self._table, self._names, row_ids)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        start = 0
        for piece in self._table.pieces(self._names, coded=self._coded):
            columns = [piece[name] if name in self._coded else widen(piece[name]) for name in self._names]
            if len(self._schema) > len(columns):
                columns.append(pa.array(np.arange(start, start + piece.num_rows)))
            start += piece.num_rows
            yield from pa.table(columns, names=self._schema.names).cast(self._schema).to_batches()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__()

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()
