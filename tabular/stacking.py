"""Puts tables that have the same columns one under another, with a column that says where a row is from."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa

from tabular.description import Column, Source, TableWarning
from tabular.table import Frame, Table, column_names

SOURCE_COLUMN = "source"
MAX_STACKED_BYTES = 512 * 2**20
_FRAMES: tuple[Frame, ...] = ("df", "totals")


class Unstackable(ValueError):
    """Its message names the cause."""


def check_stackable(tables: Mapping[str, Table]) -> None:
    """`tables` are by their names."""
    kinds: dict[str, tuple[str, tuple[object, ...]]] = {}
    first_name, first = next(iter(tables.items()))
    for name, table in tables.items():
        if table.is_large:
            raise Unstackable(f"{name!r} is a large table")
        if set(table.data.column_names) != set(first.data.column_names):
            raise Unstackable(f"{name!r} and {first_name!r} have different columns")
        for column in table.description.columns:
            if table.data[column.name].null_count < table.data.num_rows:
                kind = column.type, column.unit, column.scale
                other, usual = kinds.setdefault(column.name, (name, kind))
                if kind != usual:
                    raise Unstackable(
                        f"{column.name!r} has another type or unit in {name!r} than in {other!r}"
                    )
    if sum(table.data.nbytes for table in tables.values()) > MAX_STACKED_BYTES:
        raise Unstackable(f"together they hold over {MAX_STACKED_BYTES // 2**20} MiB")


def stacked(tables: Mapping[str, Table], name: str, notes: Sequence[str] = ()) -> Table:
    """Its cells have no addresses of their own: `starts_of` leads back to the tables."""
    check_stackable(tables)
    parts = list(tables.values())
    own = [_filled_column(parts, column.name) for column in parts[0].description.columns]
    source = column_names([*([column.name] for column in own), [SOURCE_COLUMN]])[-1]
    try:
        frames = {frame: _joined(tables, frame, [column.name for column in own], source) for frame in _FRAMES}
    except pa.ArrowException:
        raise Unstackable("a column's values are stored in ways that don't mix") from None
    warnings = [
        warning.model_copy(update={"rows": [(start + first, start + last) for first, last in rows]})
        for table, start in zip(parts, starts_of(parts, "df"), strict=False)
        for warning in table.description.warnings
        if (rows := warning.rows or [(0, table.data.num_rows - 1)] * bool(table.data.num_rows))
    ]
    said = [f"It holds {len(parts)} tables, one under another; {source!r} names each row's.", *notes]
    if shared := _rows_in_several(frames["df"], source):
        said.append(f"{shared:,} of its rows stand in more than one of those tables, and so may count twice.")
        warnings.append(TableWarning(code="overlapping_tables", message=f"In {name!r}: {said[-1]}"))
    changes = {
        "name": name,
        "caption": None,
        "notes": [*said, *dict.fromkeys(note for table in parts for note in table.description.notes)],
        "row_count": frames["df"].num_rows,
        "columns": [*own, Column(name=source, path=[source], type="text")],
        "source": Source(),
        "warnings": warnings,
    }
    origins = {frame: _origins(parts, frame) for frame in _FRAMES}
    description = parts[0].description.model_copy(update=changes)
    return Table(description, frames["df"], frames["totals"], range(len(own) + 1), origins)


def starts_of(parts: Sequence[Table], frame: Frame) -> list[int]:
    """Where each one's rows begin in the stack, and then its length."""
    return list(accumulate((table.frame(frame).num_rows for table in parts), initial=0))


def _filled_column(parts: Sequence[Table], name: str) -> Column:
    """An empty column says nothing of its type."""
    table = max(parts, key=lambda table: table.data[name].null_count < table.data.num_rows)
    return next(column for column in table.description.columns if column.name == name)


def _joined(tables: Mapping[str, Table], frame: Frame, names: list[str], source: str) -> pa.Table:
    filled = {name for name in names for t in tables.values() if t.data[name].null_count < t.data.num_rows}
    pieces = []
    for label, table in tables.items():
        cells = {name: table.frame(frame)[name] for name in names}
        count = table.frame(frame).num_rows
        for name, column in cells.items():
            if name in filled and column.null_count == count == table.data[name].null_count:
                cells[name] = pa.nulls(count)
            elif pa.types.is_dictionary(column.type):
                cells[name] = column.cast(column.type.value_type)
            elif pa.types.is_date(column.type) and _has_moments(tables, name):
                cells[name] = column.cast(pa.timestamp("us"))
        pieces.append(pa.table({**cells, source: pa.repeat(pa.scalar(label, pa.large_string()), count)}))
    return pa.concat_tables(pieces, promote_options="permissive").combine_chunks()


def _has_moments(tables: Mapping[str, Table], name: str) -> bool:
    return any(pa.types.is_timestamp(table.data[name].type) for table in tables.values())


def _origins(parts: Sequence[Table], frame: Frame) -> pa.Table:
    """Keeps what a row means: its role and its unit."""
    pieces = []
    for table in parts:
        origins = table.origins[frame]
        kept = {name: origins[name] for name in ("unit", "scale", "role") if name in origins.schema.names}
        pieces.append(pa.table({"row": origins["row"], **kept}))
    joined = pa.concat_tables(pieces, promote_options="permissive")
    fields = {name: joined[name] for name in joined.column_names} | {"row": np.arange(joined.num_rows)}
    if "role" in fields:
        fields["role"] = joined["role"].fill_null(0)
    return pa.table(fields)


def _rows_in_several(data: pa.Table, source: str) -> int:
    flat = [
        field.name for field in data.schema if field.name != source and not pa.types.is_nested(field.type)
    ]
    if not flat:
        return 0
    counts = data.group_by(flat).aggregate([(source, "count_distinct")]).columns[-1]
    return int((counts.to_numpy() > 1).sum())
