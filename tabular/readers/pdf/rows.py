"""Finds the rows that a table's texts stand in, and how far down a label reaches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from tabular.readers.pdf.shapes import Placed, Text, is_figure

_MOST_ROWS_SPANNED = 100


@dataclass(slots=True)
class _Row:
    core: Text
    """The text that ends highest. Any other may belong to the rows below too."""
    cells: list[Placed]

    def meets(self, text: Text) -> bool:
        return text.is_level_with(self.core)


def set_rows(cells: Sequence[Placed]) -> None:
    """The cells know their columns already."""
    above = _texts_above(cells)
    found = [row for sweep in _sweeps(cells) for row in _rows_of(sweep, above)]
    rows: list[_Row] = []
    for row in sorted(found, key=lambda row: row.core.bottom):
        if rows and rows[-1].meets(row.core) and not _collide(rows[-1].cells, row.cells):
            rows[-1].cells += row.cells
        else:
            rows.append(row)
    rows = _without_half_rows(rows)
    for number, row in enumerate(rows):
        for cell in row.cells:
            cell.row = cell.last_row = number
    taken = {(cell.row, column) for cell in cells for column in range(cell.column, cell.last_column + 1)}
    for cell in cells:
        cell.last_row = _last_row(cell, rows, taken)


def _texts_above(cells: Sequence[Placed]) -> dict[Placed, Text]:
    columns: dict[int, list[Placed]] = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: cell.text.top):
        columns[cell.column].append(cell)
    return {lower: upper.text for column in columns.values() for upper, lower in pairwise(column)}


def _sweeps(cells: Sequence[Placed]) -> Iterator[list[Placed]]:
    """Cells that were drawn in turn from left to right. Most often that is a row."""
    sweeps: list[list[Placed]] = []
    for cell in sorted(cells, key=lambda cell: cell.text.order):
        if not sweeps or cell.text.left < sweeps[-1][-1].text.right or cell.column <= sweeps[-1][-1].column:
            sweeps.append([])
        sweeps[-1].append(cell)
    for sweep, following in zip(sweeps, [*sweeps[1:], []], strict=True):
        # A row that ends early runs on into one that starts late, unless the later cells span rows.
        next_top = min((cell.text.top for cell in following), default=inf)
        start, bottom = 0, sweep[0].text.bottom
        for at, cell in enumerate(sweep[1:], 1):
            slack = cell.text.size / 4
            if cell.text.top > bottom - slack and all(it.text.top > bottom - slack for it in sweep[at:]):
                rest = min(it.text.bottom for it in sweep[at:])
                if next_top > rest - slack or next_top < sweep[start].text.top:
                    yield sweep[start:at]
                    start = at
            bottom = max(bottom, cell.text.bottom)
        yield sweep[start:]


def _rows_of(sweep: list[Placed], above: dict[Placed, Text]) -> Iterator[_Row]:
    """A cell that stands lower than its row spans rows, if its column is empty up to there."""
    while sweep:
        core = min((cell.text for cell in sweep), key=lambda text: (round(text.bottom), -text.top))
        row = _Row(core, [])
        rest: list[Placed] = []
        for cell in sweep:
            is_clear = cell not in above or above[cell].bottom < core.top + core.size / 4
            (row.cells if row.meets(cell.text) or is_clear else rest).append(cell)
        yield row
        sweep = rest


def _without_half_rows(rows: list[_Row]) -> list[_Row]:
    """Labels squeezed between two rows that leave their columns empty belong to both."""
    kept = rows[:1]
    for row, below in zip(rows[1:], [*rows[2:], None], strict=False):
        above = kept[-1]
        if (
            below
            and above.core.bottom > row.core.top
            and row.core.bottom > below.core.top
            and not any(is_figure(cell.text.text) for cell in row.cells)
            and not _collide(row.cells, above.cells + below.cells)
        ):
            above.cells += row.cells
        else:
            kept.append(row)
    return kept


def _collide(some: list[Placed], others: list[Placed]) -> bool:
    return any(
        one.column == other.column and not one.text.is_level_with(other.text)
        for one in some
        for other in others
    )


def _last_row(cell: Placed, rows: list[_Row], taken: set[tuple[int, int]]) -> int:
    """A text that spans rows stands in their middle, or on the last of them."""
    text, own = cell.text, rows[cell.row]
    if is_figure(text.text) and own.meets(text):
        return cell.row

    def extent(row: _Row) -> tuple[float, float]:
        level = [it.text for it in row.cells if it is not cell and abs(it.text.middle - row.core.middle) < 1]
        return min(it.top for it in [row.core, *level]), max(it.bottom for it in [row.core, *level])

    if text is own.core or (cell.row + 1, cell.column) in taken:
        return cell.row
    top = extent(own)[0]
    errors = []
    for last in range(cell.row, min(cell.row + _MOST_ROWS_SPANNED, len(rows))):
        if last > cell.row and (last, cell.column) in taken:
            break
        bottom = extent(rows[last])[1]
        error = min(abs((top + bottom) / 2 - text.middle), abs(bottom - text.bottom) + 1)
        errors.append((error, last))
    # A label that is centred on its rows fills the gap to the next one. Another fit may be chance.
    return errors[-1][1] if errors[-1][0] < text.size / 3 and not own.meets(text) else min(errors)[1]
