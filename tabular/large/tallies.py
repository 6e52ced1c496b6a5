"""Counts the values of a column, one piece at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.large.frames import ParquetColumn

MOST_COUNTED_VALUES = 200_000
_SAMPLE_ROWS = 30_000
_MOST_HASHES = 1_000_000


@dataclass(slots=True)
class Tally:
    missing: int
    distinct: int
    """An estimate past MOST_COUNTED_VALUES."""
    by_frequency: pa.Array
    """Past MOST_COUNTED_VALUES, from a sample of every piece."""
    mean_length: float | None
    ends: pa.StructScalar | None


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def without_nan(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if pa.types.is_floating(cells.type) and pc.any(is_nan := pc.is_nan(cells)).as_py():
        return pc.if_else(is_nan, None, cells)
    return cells


def tally(column: ParquetColumn, *, is_ordered: bool) -> Tally:
    present = length = 0
    counts: pa.Table | None = _counts(pa.nulls(0, column.type))
    samples, ends = [], []
    draws = np.random.default_rng(0)
    for piece in _present(column):
        present += len(piece)
        share = min(len(piece), -(-_SAMPLE_ROWS * len(piece) // len(column)))
        samples.append(piece.take(np.sort(draws.choice(len(piece), share, replace=False))))
        if is_text(piece.type):
            length += pc.sum(pc.utf8_length(piece)).as_py() or 0
        if is_ordered:
            ends += pc.min_max(piece).values()
        if counts is not None:
            counts = _merged(counts, _counts(piece))
            counts = counts if counts.num_rows <= MOST_COUNTED_VALUES else None
    if counts is None:
        distinct = min(max(_estimate_distinct(column), MOST_COUNTED_VALUES + 1), present)
        counts = _counts(pa.concat_arrays(samples))
    else:
        distinct = counts.num_rows
    return Tally(
        missing=len(column) - present,
        distinct=distinct,
        by_frequency=counts["value"].take(np.argsort(-counts["count"].to_numpy(), kind="stable")),
        mean_length=length / present if present and is_text(column.type) else None,
        ends=pc.min_max(pa.array(ends, column.type)) if is_ordered else None,
    )


def _present(column: ParquetColumn) -> Iterator[pa.Array]:
    return (without_nan(piece).drop_null() for piece in column.iterchunks())


def _counts(cells: pa.Array) -> pa.Table:
    values, counts = pc.value_counts(cells).flatten()
    return pa.table({"value": values, "count": counts})


def _merged(earlier: pa.Table, later: pa.Table) -> pa.Table:
    """In the order of first appearance."""
    both = pa.concat_tables([earlier, later]).combine_chunks()
    if not both.num_rows:
        return both
    encoded = both["value"].chunk(0).dictionary_encode()
    counts = np.bincount(encoded.indices.to_numpy(), both["count"].to_numpy()).astype(np.int64)
    return pa.table({"value": encoded.dictionary, "count": counts})


def _estimate_distinct(column: ParquetColumn) -> int:
    """Counts exactly the values whose hash falls in one part of many, which is right to a few percent."""
    parts, kept = max(64, len(column) // _MOST_HASHES), []
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as connection:
        for piece in _present(column):
            cells = piece.cast(pa.string()) if pa.types.is_decimal256(piece.type) else piece
            connection.register("cells", pa.table({"value": cells}))
            query = f"SELECT DISTINCT hash(value) AS kept FROM cells WHERE hash(value) % {parts} = 0"
            kept.append(connection.execute(query).fetchnumpy()["kept"])
    return parts * len(np.unique(np.concatenate(kept)))
