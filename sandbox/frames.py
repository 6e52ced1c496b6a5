"""The tables of a run: Arrow files, made into frames that forgive a model's code."""

import io
import mmap
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sandbox.large_tables import LargeTable
from sandbox.widening import widen

_EXACT_IN_FLOAT = 2**53
_DIGITS_IN_FLOAT = 15
# Up to this width a frame keeps a block for each column, which needs no copy. More would slow pandas.
_MAX_SEPARATE_BLOCKS = 90


class Source(NamedTuple):
    table: str
    frame: Literal["df", "totals"]


class Tables:
    """Converts a frame when it is first asked for."""

    def __init__(self, arrow: dict[Source, pa.Table]) -> None:
        self.arrow = arrow
        """Or a LargeTable, which has only `schema` and `num_rows` in common with the others."""
        self.names = [source.table for source in arrow if source.frame == "df"]
        self.raw_sheets: Mapping[str, str] = {}
        self.converted: dict[Source, pd.DataFrame] = {}

    @classmethod
    def from_files(
        cls, names: Sequence[str], files: Sequence[mmap.mmap | io.FileIO], window: range | None
    ) -> Self:
        """With a `window`, only those rows of each `df` are there, and none is large."""
        sources = [source for name in names for source in (Source(name, "df"), Source(name, "totals"))]
        options = pa.ipc.IpcReadOptions(use_threads=False)
        tables: list[Any] = [
            LargeTable(file)
            if isinstance(file, io.FileIO)
            else pa.ipc.open_file(pa.py_buffer(file), options=options).read_all()
            for file in files
        ]
        if window is not None:
            tables[::2] = [
                table.window(window) if isinstance(table, LargeTable) else table[window.start : window.stop]
                for table in tables[::2]
            ]
        return cls(dict(zip(sources, tables, strict=True)))

    def column_names(self) -> dict[str, list[str]]:
        return {name: self.columns(Source(name, "df")) for name in self.names}

    def columns(self, source: Source) -> list[str]:
        return list(self.arrow[source].schema.names)

    def first_table(self) -> dict[str, Source]:
        """What the names `df` and `totals` stand for."""
        return {source.frame: source for source in self.arrow if source.table == self.names[0]}

    def frame(self, source: Source) -> pd.DataFrame:
        if source not in self.converted:
            self.converted[source] = _to_frame(self.arrow[source])
        # Mapped columns are read-only. While the original lives, pandas copies a column before writing to it.
        return self.converted[source].copy(deep=False)

    def has_time_of_day(self, columns: Iterable[tuple[Source, str]]) -> bool:
        return any(
            _has_time_of_day(piece.column(name))
            for source, name in columns
            if pa.types.is_timestamp((table := self.arrow[source]).schema.field(name).type)
            for piece in (table.pieces([name]) if isinstance(table, LargeTable) else [table])
        )


def _has_time_of_day(column: pa.ChunkedArray) -> bool:
    moments = column.drop_null().to_numpy()
    return bool((moments != moments.astype("datetime64[D]")).any())


def _largest_magnitude(column: pa.ChunkedArray) -> int | Decimal:
    largest: int | Decimal = max(abs(end or 0) for end in pc.min_max(column).as_py().values())
    return largest


def _for_pandas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = widen(column)
    kind = column.type
    if pa.types.is_date(kind):
        return column.cast(pa.timestamp("us"))
    if pa.types.is_null(kind):
        return column.cast(pa.float64())
    if pa.types.is_decimal(kind):
        # Decimal objects refuse to mix with floats, so they stay only where a float would lose digits.
        largest = _largest_magnitude(column)
        if kind.scale == 0 and largest < 2**63:
            return column.cast(pa.int64())
        text = column.cast(pa.large_string())
        digits = pc.utf8_length(pc.utf8_trim(pc.replace_substring(text, ".", ""), "-0"))
        if (pc.max(digits).as_py() or 0) <= _DIGITS_IN_FLOAT:
            return text.cast(pa.float64())
    return column


def _special_form(column: pa.ChunkedArray) -> Any:
    """The column as pandas should hold it, where pyarrow's own choice would mislead; else None."""
    kind = column.type
    if pa.types.is_nested(kind):
        # pyarrow would give arrays, which are neither true nor false, and floats for integers beside a gap.
        return np.fromiter(column.to_pylist(), dtype=object, count=len(column))
    if column.null_count and pa.types.is_boolean(kind):
        return pd.BooleanDtype().__from_arrow__(column)  # type: ignore[attr-defined]
    if column.null_count and pa.types.is_integer(kind) and _largest_magnitude(column) > _EXACT_IN_FLOAT:
        dtype: Any = pd.Int64Dtype() if kind == pa.int64() else pd.UInt64Dtype()
        return dtype.__from_arrow__(column)
    return None


def _to_frame(table: pa.Table) -> pd.DataFrame:
    columns = [_for_pandas(column) for column in table.columns]
    special = {
        place: form for place, column in enumerate(columns) if (form := _special_form(column)) is not None
    }
    for place in special:
        columns[place] = pa.nulls(table.num_rows, pa.int8())
    frame: pd.DataFrame = pa.table(columns, names=table.schema.names).to_pandas(
        use_threads=False, split_blocks=len(columns) <= _MAX_SEPARATE_BLOCKS
    )
    for place, form in special.items():
        frame.isetitem(place, form)
    return frame
