"""A long worksheet's stored values and styles. A cell is made only where one is asked for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from tabular.addresses import Positions
from tabular.description import Reading
from tabular.grid import EMPTY, Cell
from tabular.readers.number_formats import Style, shown_numbers, stored_cell
from tabular.values.column import TypedColumn, read_column, read_text_column
from tabular.values.masks import Mask, as_mask

_EXAMINED_ALIKE = 2000


class _Column(NamedTuple):
    texts: pa.ChunkedArray
    is_typed: Mask
    """The cell may store a value or an error."""
    alike: pa.Array
    """The values of the most cells that share a type and a number format. Null for the others."""


class LongRows(Sequence[list[Cell]]):
    def __init__(self, values: npt.NDArray[Any], style_ids: Positions, styles: Mapping[int, Style]) -> None:
        self.values, self._style_ids, self._styles = values, style_ids, styles
        self.columns = [self._column(place) for place in range(values.shape[1])]

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, row: Any) -> Any:
        return self._cells(row)

    def _cells(self, where: Any) -> list[Cell]:
        styles = map(self._styles.__getitem__, self._style_ids[where].tolist())
        return list(map(stored_cell, self.values[where], styles))

    def _column(self, place: int) -> _Column:
        values, ids = self.values[:, place], self._style_ids[:, place]
        used, position = np.unique(ids, return_inverse=True)
        codes, formats = np.unique([self._styles[own].code for own in used.tolist()], return_inverse=True)
        kinds = np.fromiter(map(id, map(type, values)), np.int64) * len(codes) + formats[position]
        order = kinds.argsort(kind="stable")
        texts, is_typed, alike = [], np.zeros(len(values), np.bool_), pa.nulls(len(values))
        for rows in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
            shown, stored = _shown(values[rows].tolist(), self._styles[ids[rows[0]]])
            texts.append(shown)
            is_typed[rows] = stored is None or not stored.null_count
            if stored is not None and not stored.null_count and len(rows) > len(alike) - alike.null_count:
                is_own = kinds == kinds[rows[0]]
                alike = stored.take(pa.array(is_own.cumsum() - 1, mask=~is_own))
        return _Column(pa.chunked_array(texts).take(order.argsort()), is_typed, alike)

    def read(
        self, place: int, rows: Positions, hidden: Positions, name: str, reading: Reading
    ) -> TypedColumn:
        """As `read_column` would read these rows, with those at the positions `hidden` taken as empty."""
        column, chosen = self.columns[place], pa.array(rows, mask=np.isin(np.arange(len(rows)), hidden))
        texts, alike = column.texts.take(chosen).fill_null(""), column.alike.take(chosen)
        if not column.is_typed[rows].any():
            return read_text_column(texts, name, reading)

        def read_cells(positions: Positions) -> TypedColumn:
            cells = zip(self._cells((rows[positions], place)), np.isin(positions, hidden), strict=True)
            return read_column([EMPTY if is_hidden else cell for cell, is_hidden in cells], name, reading)

        # The rules see every cell that is unlike the rest, and enough of the rest to tell that they stand.
        is_alike = as_mask(alike.is_valid())
        is_examined = ~is_alike & (as_mask(pc.not_equal(texts, "")) | column.is_typed[rows])
        is_examined[np.flatnonzero(is_alike)[:_EXAMINED_ALIKE]] = True
        typed = read_cells(np.flatnonzero(is_examined))
        is_kept = (
            typed.array.filter(is_alike[is_examined]).to_pylist()
            == alike.drop_null()[:_EXAMINED_ALIKE].to_pylist()
        )
        if not is_kept or typed.cell_units or not is_alike.any():
            return read_cells(np.arange(len(rows)))
        kind = alike.type if pa.types.is_floating(alike.type) else typed.array.type
        return replace(
            typed,
            array=pc.replace_with_mask(alike.cast(kind), is_examined, typed.array.cast(kind, safe=False)),
        )


def _shown(values: list[Any], style: Style) -> tuple[pa.Array, pa.Array | None]:
    """The texts of values that share a type, and what their cells store, if that shares one too."""
    if isinstance(values[0], str):
        return pa.array(list(map(str.strip, values))), pa.nulls(len(values))
    if isinstance(values[0], float) and (numbers := shown_numbers(values, style.code)):
        return numbers
    distinct = {value: stored_cell(value, style) for value in set(values)}
    cells = list(map(distinct.__getitem__, values))
    is_even = len({type(cell.value) for cell in distinct.values()}) == 1 and not isinstance(
        values[0], Cell | float
    )
    return pa.array([cell.text for cell in cells]), pa.array(
        [cell.value for cell in cells]
    ) if is_even else None
