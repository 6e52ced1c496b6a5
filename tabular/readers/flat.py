"""Reads a large sheet column by column.

The layout is learned from the sheet's first and last rows, by the code that reads small sheets, so that
the two agree. The rows between are only searched for what would make the sheet other than flat.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabular.addresses import Positions, parse_range
from tabular.description import Column, Reading, Source, TableWarning
from tabular.grid import EMPTY, Grid, Span
from tabular.layout.build import tables_from_grid
from tabular.limits import ReadLimits
from tabular.readers.flat_totals import adding_up, rows_labelled_total, unlabelled_sums
from tabular.readers.long_rows import LongRows
from tabular.readers.sheets import TextSheet, described, text_cell
from tabular.table import Table, column_names
from tabular.values.column import TypedColumn, read_column, read_text_column, read_together
from tabular.values.kinds import text_kind
from tabular.values.masks import Mask, as_mask

LEAST_FLAT_CELLS = 20_000
# Up to this size, a sheet that is not flat is still read cell by cell.
MOST_LAYOUT_CELLS = 2_000_000
_HEAD_ROWS, _HEAD_ROWS_WHEN_WIDE, _TAIL_ROWS = 100, 30, 15
_WIDE_COLUMNS, _VERY_WIDE_COLUMNS = 200, 1000
_SPARED_HEAD, _SPARED_TAIL = 22, 12
_FEW_ROWS = 200
_MOST_ROWS_EXAMINED = 1000
_LARGEST_STRING_ARRAY = 2**31 - 1


@dataclass(slots=True)
class Part:
    """The part of a sheet that is to be read. Cells outside `places`, or not in `filled`, are left out."""

    texts: list[pa.ChunkedArray]
    grid: Grid | None
    """Where the format has cells with values and styles."""
    places: range
    filled: Mask


class Layout(NamedTuple):
    model: Table
    """The table that the sheet's first and last rows make by themselves."""
    first: int
    """The first row of the body."""
    last: int
    is_intricate: bool
    """Those rows show a hierarchy, or several tables."""


def tables_from_sheet(
    sheet: Grid | TextSheet, *, name: str, source: Source, reading: Reading, limits: ReadLimits
) -> list[Table]:
    if isinstance(sheet, Grid):
        height, width = len(sheet.rows), len(sheet.rows[0])
    else:
        height, width = len(sheet.columns[0]), len(sheet.columns)
    tables = None
    if height * width >= LEAST_FLAT_CELLS and height > 2 * (_head_rows(width) + _TAIL_ROWS):
        must_be_flat = height * width > min(MOST_LAYOUT_CELLS, limits.grid_cells)
        if must_be_flat or reading.table is None:
            tables = _read_flat(survey(sheet, reading), name, source, reading, must_be_flat)
    if tables is None:
        limits.check_shape(height, width, "grid_cells")
        grid = replace(sheet, rows=list(sheet.rows)) if isinstance(sheet, Grid) else _as_grid(sheet.columns)
        tables = tables_from_grid(grid, name=name, source=source, reading=reading)
    # Rows of different lengths are no fault where they belong to different tables.
    if sheet.warnings and (len(tables) == 1 or source.format not in ("csv", "tsv")):
        tables = [with_warnings(table, sheet.warnings) for table in tables]
    return tables


def with_warnings(table: Table, warnings: list[TableWarning]) -> Table:
    return described(table, warnings=[*table.description.warnings, *warnings])


def _head_rows(width: int) -> int:
    return _HEAD_ROWS if width < _WIDE_COLUMNS else _HEAD_ROWS_WHEN_WIDE


def _as_grid(columns: Sequence[pa.ChunkedArray], rows: list[int] | None = None) -> Grid:
    texts = (own.to_pylist() if rows is None else [own[row].as_py() for row in rows] for own in columns)
    return Grid([list(map(text_cell, row)) for row in zip(*texts, strict=True)])


def survey(sheet: Grid | TextSheet, reading: Reading) -> Part:
    if isinstance(sheet, Grid) and isinstance(sheet.rows, LongRows):
        texts = [column.texts for column in sheet.rows.columns]
    elif isinstance(sheet, Grid):
        by_column = zip(*sheet.rows, strict=True)
        texts = [pa.chunked_array([[cell.text for cell in cells]], pa.string()) for cells in by_column]
    else:
        texts = [
            column.cast(pa.large_string()) if column.nbytes > _LARGEST_STRING_ARRAY else column
            for column in sheet.columns
        ]
    area = parse_range(reading.range or "A1:")
    places = range(len(texts))[area.left : None if area.right is None else area.right + 1]
    height = len(texts[0])
    wanted = np.arange(height)[area.top : None if area.bottom is None else area.bottom + 1]
    filled = filled_rows(texts[places.start : places.stop], wanted, height)
    return Part(texts, sheet if isinstance(sheet, Grid) else None, places, filled)


def filled_rows(columns: Sequence[pa.ChunkedArray], wanted: Positions, height: int) -> Mask:
    filled, blank = np.zeros(height, np.bool_), wanted
    for texts in columns:
        filled[blank] = has_text = is_filled(_rows_of(texts, blank))
        if not len(blank := blank[~has_text]):
            break
    return filled


def is_filled(texts: pa.ChunkedArray) -> Mask:
    return as_mask(pc.and_not(pc.greater(pc.binary_length(texts), 0), pc.ascii_is_space(texts)))


def _rows_of(texts: pa.ChunkedArray, rows: Positions) -> pa.ChunkedArray:
    """`take` would first copy the whole column into one piece."""
    if not len(rows):
        return texts[:0]
    stretch = texts[rows[0] : rows[-1] + 1]
    if len(stretch) == len(rows):
        return stretch
    if len(stretch) > _FEW_ROWS**2 and len(rows) <= _FEW_ROWS:
        return pa.chunked_array([[texts[row].as_py() for row in rows.tolist()]], texts.type)
    chosen = np.zeros(len(stretch), np.bool_)
    chosen[rows - rows[0]] = True
    return stretch.filter(chosen)


def _sample(sheet: Part, rows: Positions, head: int) -> Grid:
    left, stop = sheet.places.start, sheet.places.stop
    if sheet.grid is None:
        return _as_grid(sheet.texts[left:stop], rows.tolist())
    position = {row: index for index, row in enumerate(rows.tolist())}
    spans = [
        Span(position[span.top], span.left - left, position[span.bottom], span.right - left)
        for span in sheet.grid.spans
        if span.top in position and span.bottom in position and span.left >= left and span.right < stop
        if (position[span.top] < head) == (position[span.bottom] < head)
    ]
    return replace(sheet.grid, rows=[sheet.grid.rows[row][left:stop] for row in position], spans=spans)


def _read_flat(
    sheet: Part, name: str, source: Source, reading: Reading, must_be_flat: bool
) -> list[Table] | None:
    """None if the sheet needs to be read cell by cell."""
    used = np.flatnonzero(sheet.filled)
    if len(used) <= _head_rows(len(sheet.places)) + (reading.header_rows or 0) + _TAIL_ROWS:
        return _read_sparse(sheet, used, name, source, reading) if must_be_flat else None
    layout = learn_layout(sheet, name, source, reading)
    if layout is None:
        return None
    model, body = layout.model, used[(used >= layout.first) & (used <= layout.last)]
    rows = without_repeats(sheet, body, rows_above(sheet, layout.first))
    columns = columns_by_place(sheet, model, places_in_use(sheet, rows, model), layout.first)
    has_layout = layout.is_intricate or _is_interrupted(sheet, rows, model)
    if not must_be_flat and (has_layout or len(columns) != len(model.source_columns)):
        return None
    table = _build(sheet, rows, columns, model, source, reading)
    table = with_layout_warning(table) if has_layout else table
    has_subtotals = table.totals.num_rows > 1 or table.has_mixed_levels
    return None if has_subtotals and not must_be_flat else [table]


def with_layout_warning(table: Table) -> Table:
    message = (
        "The sheet seems to hold sections, merged cells or several tables, but is too large to tell "
        f"them apart. Only {table.description.source.range} was read, as one flat table. "
        "Set range to read a part."
    )
    return with_warnings(table, [TableWarning(code="layout_not_read", message=message)])


def learn_layout(sheet: Part, name: str, source: Source, reading: Reading) -> Layout | None:
    """Looks at the first and last rows only."""
    used = np.flatnonzero(sheet.filled)
    top = _head_rows(len(sheet.places))
    head, tail = top + (reading.header_rows or 0), _TAIL_ROWS
    if len(sheet.places) >= _VERY_WIDE_COLUMNS:
        # Full rows are what costs time. Titles and notes leave the middle column blank.
        is_full = is_filled(_rows_of(sheet.texts[sheet.places[len(sheet.places) // 2]], used))
        head, tail = head - int(is_full[:_SPARED_HEAD].sum()), tail - int(is_full[-_SPARED_TAIL:].sum())
    sampled = with_gaps(used[:head], used[-tail:])
    head = int(sampled.searchsorted(used[head - 1])) + 1
    is_closed = parse_range(reading.range or "A1:").bottom is not None
    whole = reading.model_copy(update={"range": reading.range and f"A1:{len(sampled) if is_closed else ''}"})
    found = tables_from_grid(_sample(sheet, sampled, head), name=name, source=source, reading=whole)
    if not found:
        return None
    model = max(found, key=lambda table: table.data.num_rows * table.data.num_columns)
    body = sampled[np.concatenate([origins["row"].to_numpy() for origins in model.origins.values()])]
    if not len(body):
        return None
    first, last = int(body.min()), int(body.max())
    if first > used[top - 1] or last < used[-_TAIL_ROWS]:
        # The model covers only one end of the sheet, so the rows between have no other table to go to.
        first, last = min(first, int(used[top])), max(last, int(used[-_TAIL_ROWS - 1]))
    return Layout(model, first, last, len(found) > 1 or _has_hierarchy(model))


def with_gaps(*parts: Positions) -> Positions:
    """Each part's rows, with up to two of the blank rows that follow any but its last."""
    rows = [np.concatenate((part, part[:-1] + 1, np.minimum(part[:-1] + 2, part[1:]))) for part in parts]
    return np.unique(np.concatenate(rows))


def _read_sparse(sheet: Part, used: Positions, name: str, source: Source, reading: Reading) -> list[Table]:
    """A few rows of a huge sheet: the rest are stood in for by one shared blank row."""
    if not len(used):
        return []
    blank = [EMPTY] * sheet.places.stop
    rows = [blank] * (int(used[-1]) + 1)
    for number, cells in zip(used.tolist(), _sample(sheet, used, len(used)).rows, strict=True):
        rows[number] = blank[: sheet.places.start] + cells
    grid = replace(sheet.grid, rows=rows) if sheet.grid else Grid(rows)
    grid.spans = [span for span in grid.spans if span.bottom < len(rows) and span.right < len(blank)]
    return tables_from_grid(grid, name=name, source=source, reading=reading)


def rows_above(sheet: Part, first: int) -> list[dict[int, str]]:
    rows = np.flatnonzero(sheet.filled[:first]).tolist()
    return [{place: sheet.texts[place][row].as_py() for place in sheet.places} for row in rows]


def without_repeats(sheet: Part, rows: Positions, above: list[dict[int, str]]) -> Positions:
    """Leaves out the copies of titles and header rows that page breaks and joined files leave."""
    keep = np.zeros(len(sheet.filled), np.bool_)
    keep[rows] = True
    for texts in above:
        same = rows
        # Filled cells first, since they rule out the most.
        for place in sorted(texts, key=lambda place: not texts[place].strip()):
            if len(same):
                same = same[as_mask(pc.equal(_rows_of(sheet.texts[place], same), texts[place]))]
        # In a table of one column, a value may well equal the heading.
        keep[same] = len(sheet.places) == 1
    return np.flatnonzero(keep)


def places_in_use(sheet: Part, rows: Positions, model: Table) -> set[int]:
    """Those that the model lacks, and that hold something in these rows."""
    others = set(sheet.places) - {sheet.places[place] for place in model.source_columns}
    return {place for place in others if is_filled(sheet.texts[place])[rows].any()}


def columns_by_place(sheet: Part, model: Table, others: Collection[int], first: int) -> dict[int, Column]:
    columns = {
        sheet.places[place]: column
        for place, column in zip(model.source_columns, model.description.columns, strict=True)
    }
    for place in others:
        above = sheet.texts[place][max(first - model.description.header_rows, 0) : first].to_pylist()
        columns[place] = Column(name="", path=[text.strip() for text in above if text.strip()], type="text")
    return dict(sorted(columns.items()))


def _has_hierarchy(model: Table) -> bool:
    """Whether labels were filled down or made into columns, or rows stand for groups of others."""
    origins = model.origins["df"]
    moved = (origins[name] for name in origins.schema.names if name.startswith("row."))
    return (
        len(set(model.source_columns)) < len(model.source_columns)
        or bool(model.rows_with_role("parent"))
        or sum(not model.row_path(at, "totals") for at in range(len(model.totals))) > 1
        or not all(map(origins["row"].equals, moved))
    )


def _is_interrupted(sheet: Part, rows: Positions, model: Table) -> bool:
    """Whether a merged cell, a section's heading or another table's header lies among the rows."""
    if sheet.grid and any(rows[0] <= span.top <= rows[-1] for span in sheet.grid.spans):
        return True
    return holds_a_heading(sheet, rows[1:][~np.roll(sheet.filled, 1)[rows[1:]]], model)


def holds_a_heading(sheet: Part, after_gap: Positions, model: Table) -> bool:
    """Whether one of these rows, which follow blank ones, has no number or date where the model does."""
    valued = [
        sheet.places[place]
        for place, column in zip(model.source_columns, model.description.columns, strict=True)
        if column.type in ("number", "date", "mixed")
    ]
    after_gap = after_gap[:_MOST_ROWS_EXAMINED]
    if not valued or not len(after_gap):
        return False
    has_value = np.zeros(len(after_gap), np.bool_)
    for place in valued[:10]:
        texts = _rows_of(sheet.texts[place], after_gap).to_pylist()
        has_value |= [text_kind(text) not in ("text", "empty") for text in texts]
    return not has_value.all()


def _build(
    sheet: Part, rows: Positions, columns: dict[int, Column], model: Table, source: Source, reading: Reading
) -> Table:
    places, names = list(columns), column_names([column.path for column in columns.values()])
    texts = [_rows_of(sheet.texts[place], rows) for place in places]
    labelled, is_plain = rows_labelled_total(texts)

    def read_cells(index: int, agreed: Reading, hidden: Positions) -> TypedColumn:
        if sheet.grid is not None and isinstance(sheet.grid.rows, LongRows):
            return sheet.grid.rows.read(places[index], rows, hidden, names[index], agreed)
        if sheet.grid is not None:
            cells = [sheet.grid.rows[row][places[index]] for row in rows.tolist()]
            for position in hidden.tolist():
                cells[position] = EMPTY
            return read_column(cells, names[index], agreed)
        return read_text_column(hiding(texts[index], hidden), names[index], agreed)

    def read(index: int, agreed: Reading) -> TypedColumn:
        if not len(labelled):
            return read_cells(index, agreed, labelled)
        column, labels = columns[places[index]], _rows_of(texts[index], labelled)
        return read_around_labels(lambda hidden: read_cells(index, agreed, hidden), column, labelled, labels)

    typed, reading = read_together(len(places), read, reading, len(rows))
    measured = [c.type == "number" and columns[places[at]].role != "label" for at, c in enumerate(typed)]
    naming = [text for text, is_measure in zip(texts, measured, strict=True) if not is_measure]
    sums = unlabelled_sums(naming, [column.array for column in compress(typed, measured)], labelled)
    plain, labelled = np.union1d(labelled[is_plain], sums), np.union1d(labelled, sums)
    is_total = adding_up([[column.array] for column in typed], labelled)
    return flat_table(
        model,
        columns,
        typed,
        source,
        reading,
        rows,
        texts=[None if column.is_verbatim else text for column, text in zip(typed, texts, strict=True)],
        total_rows=labelled[is_total].tolist(),
        doubtful_rows=np.setdiff1d(plain, labelled[is_total]).tolist(),
    )


def hiding(texts: pa.Array | pa.ChunkedArray, hidden: Positions) -> pa.Array | pa.ChunkedArray:
    return pc.if_else(np.isin(np.arange(len(texts)), hidden), "", texts) if len(hidden) else texts


def read_around_labels(
    read: Callable[[Positions], TypedColumn], column: Column, labelled: Positions, texts: pa.ChunkedArray
) -> TypedColumn:
    """The word "Total" under a column of years or dates is not one of its values.

    `texts` are the column's cells in the `labelled` rows, and `read` is told which rows to take as empty.
    """
    may_hold_labels = column.type != "text" and len(labelled)
    labels = labelled[rows_labelled_total([texts]).rows] if may_hold_labels else labelled[:0]
    typed = read(labels)
    return read(labels[:0]) if len(labels) and typed.type in ("text", "mixed") else typed


def flat_table(
    model: Table,
    columns: dict[int, Column],
    typed: Sequence[TypedColumn],
    source: Source,
    reading: Reading,
    rows: Positions,
    **about_rows: Any,
) -> Table:
    sampled = model.description
    warnings = [warning for warning in sampled.warnings if not warning.columns]
    return Table.from_columns(
        pa.table([column.array for column in typed], names=list(map(str, columns))),
        [
            column.model_copy(update={"type": found.type, "unit": _unit(column, found)})
            for column, found in zip(columns.values(), typed, strict=True)
        ],
        name=sampled.name,
        source=source,
        reading=reading.model_copy(update={"header_rows": sampled.header_rows, "sheet": source.sheet}),
        source_rows=rows,
        source_columns=list(columns),
        header_rows=sampled.header_rows,
        caption=sampled.caption,
        notes=sampled.notes,
        warnings=warnings + [warning for column in typed for warning in column.warnings],
        **about_rows,
    )


def _unit(sampled: Column, typed: TypedColumn) -> str | None:
    """The sample's unit may come from the header."""
    return typed.unit or (sampled.unit if typed.cell_units is None else None)
