"""Makes a table of a large delimited file, by the rules for a flat sheet."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from tabular.addresses import Area, Positions, parse_range
from tabular.description import Column, Reading, Source, TableWarning
from tabular.errors import ReadError
from tabular.large.spool import Spool
from tabular.large.writing import at_source_rows, labelled_rows, write_rows
from tabular.limits import ReadLimits
from tabular.readers import flat
from tabular.readers.delimited import overlong_warning
from tabular.readers.flat_totals import LABEL_COLUMNS, adding_up, unlabelled_sums_in_pieces
from tabular.readers.sheets import TextSheet
from tabular.readers.splitting import Columns
from tabular.table import Table, column_names
from tabular.values.column import TypedColumn, read_text_pieces, read_together, values_of

# More than the layout is learned from, however many header rows are stated.
_END_ROWS = 200


def spool_rows(
    pieces: Iterator[Columns], width: int, area: Area, spool: Spool, limits: ReadLimits
) -> list[TableWarning]:
    """Only the rows of `area` that hold something are kept. Warns of those with more fields than `width`."""
    start = first_overlong = overlong = 0
    for columns in pieces:
        height = len(columns[0])
        limits.check_shape(start + height, len(columns), "large_cells")
        wanted = np.arange(max(area.top - start, 0), height)
        wanted = wanted if area.bottom is None else wanted[wanted <= area.bottom - start]
        if len(longer := np.flatnonzero(flat.filled_rows(columns[width:], wanted, height))):
            first_overlong = first_overlong if overlong else start + int(longer[0])
            overlong += len(longer)
        columns = columns[: None if area.right is None else area.right + 1]
        filled = flat.filled_rows(columns[area.left :], wanted, height)
        spool.add(
            start + np.flatnonzero(filled), columns if filled.all() else [c.filter(filled) for c in columns]
        )
        start += height
        if area.bottom is not None and start > area.bottom:
            break
    return overlong_warning(first_overlong, overlong)


def tables_from_text(
    spool: Spool, name: str, source: Source, reading: Reading, limits: ReadLimits
) -> list[Table]:
    count = sum(spool.heights)
    if not count:
        return []
    is_small = spool.size <= limits.large_bytes or count <= 2 * _END_ROWS
    ends = np.concatenate((np.arange(_END_ROWS), np.arange(count - _END_ROWS, count)))
    sheet, source_rows = _extract(spool, np.arange(count) if is_small else ends)
    area = parse_range(reading.range or "A1:")
    area = area._replace(top=0, bottom=None if area.bottom is None else len(source_rows) - 1)
    within = reading.model_copy(update={"range": reading.range and str(area)})
    if is_small:
        tables = flat.tables_from_sheet(sheet, name=name, source=source, reading=within, limits=limits)
        return [at_source_rows(table, source_rows, reading.range) for table in tables]

    part = flat.survey(sheet, within)
    layout = flat.learn_layout(part, name, source, within)
    if layout is None:
        raise ReadError("no_table_found", "The first and last rows of the file show no table. Set range.")
    columns, is_interrupted = _keep_the_body(spool, part, layout, source_rows)
    table = _build(spool, columns, layout.model, source, reading)
    return [flat.with_layout_warning(table) if layout.is_intricate or is_interrupted else table]


def _extract(spool: Spool, positions: Positions) -> tuple[TextSheet, Positions]:
    """A sheet of these rows and the gaps between them, and the file's row for each of its own."""
    parts = enumerate(spool.by_piece(positions))
    filled = np.concatenate([spool.source_rows(number)[part] for number, part in parts if len(part)])
    rows = flat.with_gaps(filled)
    chosen = pa.array(filled.searchsorted(rows), mask=~np.isin(rows, filled))
    columns = [spool.take(positions, place).take(chosen).fill_null("") for place in range(spool.width)]
    return TextSheet(columns), rows


def _keep_the_body(
    spool: Spool, ends: flat.Part, layout: flat.Layout, source_rows: Positions
) -> tuple[dict[int, Column], bool]:
    """Drops titles, headers, their repeats and notes. Gives the columns, and whether it has sections."""
    first, last = source_rows[[layout.first, layout.last]]
    above = flat.rows_above(ends, layout.first)
    used: set[int] = set()
    is_interrupted, previous = False, first
    for number in range(len(spool)):
        rows = spool.source_rows(number)
        texts = [pa.chunked_array([spool.cells(number, place)]) for place in range(spool.width)]
        part = flat.Part(texts, None, ends.places, np.ones(len(rows), np.bool_))
        body = flat.without_repeats(part, np.flatnonzero((rows >= first) & (rows <= last)), above)
        follows_gap = np.diff(rows, prepend=previous) > 1
        is_interrupted = is_interrupted or flat.holds_a_heading(part, body[follows_gap[body]], layout.model)
        used |= flat.places_in_use(part, body, layout.model)
        kept = np.zeros(len(rows), np.bool_)
        kept[body], previous = True, rows[-1]
        spool.keep(number, kept)
    spool.drop_empty_pieces()
    if not len(spool):
        raise ReadError("no_table_found", "Every row of the file repeats its header. Set header_rows to 0.")
    return flat.columns_by_place(ends, layout.model, used, layout.first), is_interrupted


def _build(spool: Spool, columns: dict[int, Column], model: Table, source: Source, reading: Reading) -> Table:
    places, names = list(columns), column_names([column.path for column in columns.values()])
    found = labelled_rows(spool, places)
    labelled = found.rows
    hidden_in: dict[int, list[Positions]] = {}

    def shown(index: int) -> Iterator[pa.Array]:
        return map(flat.hiding, spool.column(places[index]), hidden_in[index])

    def read(index: int, agreed: Reading) -> TypedColumn:
        def read_cells(hidden: Positions) -> TypedColumn:
            hidden_in[index] = spool.by_piece(hidden)
            return read_text_pieces(lambda: shown(index), names[index], agreed)

        labels = spool.take(labelled, places[index])
        return flat.read_around_labels(read_cells, columns[places[index]], labelled, labels)

    def values(number: int, index: int, texts: pa.Array) -> pa.Array:
        return values_of(flat.hiding(texts, hidden_in[index][number]), typed[index])

    def numbers(index: int) -> Iterator[pa.Array]:
        return (values_of(texts, typed[index]) for texts in shown(index))

    typed, reading = read_together(len(places), read, reading, sum(spool.heights))
    measured = [
        at for at, own in enumerate(typed) if own.type == "number" and columns[places[at]].role != "label"
    ]
    naming = [place for at, place in enumerate(places) if at not in measured][:LABEL_COLUMNS]
    pieces = zip(*map(spool.column, naming), strict=True)
    sums = unlabelled_sums_in_pieces(pieces, lambda: list(map(numbers, measured)), labelled)
    totals, is_plain = found.with_sums(sums)
    is_total = adding_up([numbers(at) for at, column in enumerate(typed) if column.type == "number"], totals)
    return write_rows(
        flat.flat_table(model, columns, typed, source, reading, labelled[:0]),
        spool,
        values_of=values,
        with_text=[index for index, column in enumerate(typed) if not column.is_verbatim],
        total_rows=totals[is_total],
        doubtful_rows=totals[is_plain & ~is_total],
    )
