"""Stored types that would mislead arithmetic."""

import pyarrow as pa
import pyarrow.compute as pc


def widen(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values, in a type in which ordinary arithmetic neither wraps round nor shows junk digits."""
    kind = column.type
    if pa.types.is_dictionary(kind):
        return widen(column.cast(kind.value_type))
    if pa.types.is_integer(kind) and kind != pa.int64():
        too_large = kind == pa.uint64() and (pc.max(column).as_py() or 0) >= 2**63
        return column if too_large else column.cast(pa.int64())
    if pa.types.is_float16(kind):
        return pa.chunked_array([pa.array(column.to_numpy().astype(str).astype(float), from_pandas=True)])
    if pa.types.is_float32(kind):
        # Through the shortest text that names the float, so that 0.1 is not 0.10000000149.
        return widen(column.cast(pa.large_string()).cast(pa.float64()))
    if pa.types.is_float64(kind) and pc.any(not_numbers := pc.is_nan(column)).as_py():
        # pandas takes NaN for missing; DuckDB would count it, and rank it above every number.
        return pc.if_else(not_numbers, None, column)
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    return column
