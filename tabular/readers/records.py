"""Makes a Table from a format that names its columns."""

from collections.abc import Callable, Iterable, Sequence

import pyarrow as pa

from tabular.addresses import Positions, parse_range
from tabular.description import Column, ColumnType, Reading, Source
from tabular.errors import ReadError
from tabular.readers.flat_totals import (
    LABEL_COLUMNS,
    Cells,
    Labelled,
    adding_up,
    rows_labelled_total,
    unlabelled_sums_in_pieces,
)
from tabular.readers.sheets import Records
from tabular.table import Table, column_names
from tabular.values.column import TypedColumn, read_text_column, read_together


def table_from_records(records: Records, *, name: str, source: Source, reading: Reading) -> Table:
    """Addresses are those that the table would have in a sheet, with its header in row 1."""
    area = parse_range(reading.range or "A1:")
    places = range(len(records.columns))[area.left : None if area.right is None else area.right + 1]
    first_row = max(area.top, records.first_row)
    stop = None if area.bottom is None else area.bottom + 1 - records.first_row
    originals = [records.columns[place][first_row - records.first_row : stop] for place in places]
    if not originals or (reading.range and not len(originals[0])):
        raise ReadError("no_table_found", f"The range {reading.range} holds no table.")
    paths = [records.paths[place] for place in places]
    names = column_names(paths)

    def read(index: int, agreed: Reading) -> TypedColumn:
        column = originals[index]
        if not (records.text_may_hold_values and pa.types.is_string(column.type)):
            return TypedColumn(column, _type_of(column.type))
        typed = read_text_column(column, names[index], agreed)
        if typed.type == "text":
            return TypedColumn(column, "text")
        is_whole = typed.type != "mixed" and all(note.code != "unreadable_cells" for note in typed.warnings)
        return typed if is_whole else TypedColumn(column, "mixed")

    typed, reading = read_together(len(names), read, reading, len(originals[0]))
    arrays = [column.array for column in typed]
    moved, doubtful = total_and_doubtful_rows(
        rows_labelled_total(originals),
        [array[-1] for array in arrays if len(array)],
        lambda at: [arrays[at]],
        len(arrays[0]),
    )
    return Table.from_columns(
        pa.table(arrays, names=names),
        [
            Column(name=name, path=path, type=column.type, unit=column.unit)
            for name, path, column in zip(names, paths, typed, strict=True)
        ],
        name=name,
        source=source,
        reading=reading,
        source_rows=first_row,
        source_columns=places,
        texts=[None if array is text else text for array, text in zip(arrays, originals, strict=True)],
        total_rows=moved.tolist(),
        doubtful_rows=doubtful.tolist(),
        warnings=[warning for column in typed for warning in column.warnings],
    )


def total_and_doubtful_rows(
    labelled: Labelled, last_row: Sequence[pa.Scalar], pieces_of: Callable[[int], Iterable[Cells]], count: int
) -> tuple[Positions, Positions]:
    """These files are data sets, where "Total" may be a category: only a lone last row is ever moved."""
    types = [_type_of(cell.type) for cell in last_row]
    # Years or ids in the first column name the rows too, and a sum of all rows leaves them empty.
    if types[:1] == ["number"] and not last_row[0].is_valid:
        types[0] = "text"
    naming = [at for at, kind in enumerate(types) if kind in ("text", "date")][:LABEL_COLUMNS]

    def numbers() -> list[Iterable[Cells]]:
        return [pieces_of(at) for at, kind in enumerate(types) if kind == "number"]

    names = zip(*map(pieces_of, naming), strict=True)
    labelled = labelled.with_sums(unlabelled_sums_in_pieces(names, numbers, labelled.rows))
    rows = labelled.rows
    if len(rows) == 1 and rows[0] == count - 1 and adding_up(numbers(), rows)[0]:
        return rows, rows[:0]
    return rows[:0], rows[labelled.is_plain]


def _type_of(kind: pa.DataType) -> ColumnType:
    if pa.types.is_dictionary(kind):
        return _type_of(kind.value_type)
    if pa.types.is_boolean(kind):
        return "boolean"
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        return "date"
    return "text" if pa.types.is_string(kind) or pa.types.is_large_string(kind) else "mixed"
