"""Decides whether a column holds dates, from what all its pieces show together."""

import datetime
from dataclasses import replace

import pyarrow as pa

from tabular.values.cells import Cells, Piece, TypedColumn
from tabular.values.dates import Dates, Style, read_dates, read_iso_dates
from tabular.values.leftovers import Leftovers


def as_dates(column: Cells) -> TypedColumn | None:
    reading = column.reading
    continental = reading.separator == ";" or reading.decimal_mark == ","
    preference = (continental or None) if reading.day_first is None else reading.day_first

    def read(texts: pa.Array, style: Style | None) -> Dates:
        if texts.null_count == len(texts):
            return Dates(pa.nulls(len(texts), style.type if style else pa.date32()))
        return read_iso_dates(texts, preference, style) or read_dates(texts, preference, style)

    # A piece takes its style from its own cells at first. Where the others overrule it, all are read again.
    style: Style | None = None
    while True:
        found, leftovers, styles = Dates(None), Leftovers(), set()
        for piece in column.pieces():
            dates = read(piece.unstored_texts(), style)
            values = _with_stored_dates(piece, dates.values)
            if values is None:
                return None
            leftovers.add(piece, values)
            styles |= {dates.style} - {None}
            found = _joined(found, replace(dates, values=values))
        style = found.signs.style(preference)
        if styles <= {style}:
            break
    if not leftovers.may_be_given_up:
        return None
    warnings = leftovers.warnings(column)
    if found.open_example is not None and reading.day_first is None:
        first = "day" if found.day_first else "month"
        message = (
            f'In "{column.name}", "{found.open_example}" was read with the {first} '
            "first, but nothing in the table settles the order. Set day_first to be sure."
        )
        warnings.append(column.warning("ambiguous_date", message))
    if found.open_century_example is not None:
        message = (
            f'In "{column.name}", "{found.open_century_example}" has no century. '
            "Two-digit years were read as 1950 to 2049."
        )
        warnings.append(column.warning("ambiguous_century", message))
    return TypedColumn(
        found.values
        if found.values.null_count < len(found.values)
        else pa.nulls(len(found.values), style.type),
        "date",
        warnings=warnings,
        day_first=found.day_first,
        is_guess=found.open_example is not None,
        convert=lambda texts: read(texts, style).values,
    )


def _joined(earlier: Dates, later: Dates) -> Dates:
    return Dates(
        later.values,
        day_first=later.day_first if earlier.day_first is None else earlier.day_first,
        open_example=earlier.open_example or later.open_example,
        open_century_example=earlier.open_century_example or later.open_century_example,
        signs=earlier.signs + later.signs,
    )


def _with_stored_dates(piece: Piece, values: pa.Array) -> pa.Array | None:
    if not piece.stored:
        return values
    merged = [
        cell.value if isinstance(cell.value, datetime.date) else value
        for cell, value in zip(piece.stored, values.to_pylist(), strict=True)
    ]
    moments = [value for value in merged if isinstance(value, datetime.datetime)]
    if not moments:
        return pa.array(merged, pa.date32())
    if len({moment.tzinfo is None for moment in moments}) > 1:
        return None
    midnight = datetime.time(tzinfo=moments[0].tzinfo)
    return pa.array(
        [
            datetime.datetime.combine(value, midnight) if type(value) is datetime.date else value
            for value in merged
        ]
    )
