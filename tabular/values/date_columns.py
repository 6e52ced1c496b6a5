"""Decides whether a column holds dates, and in which style, from what all its pieces show together."""

import datetime
from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from tabular.description import TableWarning
from tabular.values.cells import Cells, Piece, TypedColumn
from tabular.values.date_headers import declared_order, is_of_the_past
from tabular.values.dates import Signs, Style, read_dates
from tabular.values.leftovers import Leftovers

_LAST_YEAR = 2049
_DOUBTFUL_YEARS = range(35, 69)


def as_dates(column: Cells) -> TypedColumn | None:
    # A piece takes its style from the cells so far. Where later ones overrule that, all are read again.
    signs, styles = Signs(), set()

    def style_so_far() -> Style:
        styles.add(style := _style(column, signs))
        return style

    while len(styles) != 1:
        styles.clear()
        leftovers = Leftovers()
        for piece in column.pieces():
            values = _with_stored_dates(piece, read_dates(piece.unstored_texts(), signs, style_so_far))
            if values is None:
                return None
            leftovers.add(piece, values)
    if values is None or not leftovers.may_be_given_up:
        return None
    style = styles.pop()
    is_open = "order" in signs.examples and not declared_order(column) and _is_open(signs, style)
    return TypedColumn(
        values if values.null_count < len(values) else pa.nulls(len(values), style.type),
        "date",
        warnings=leftovers.warnings(column) + _doubts(column, signs, style, is_open),
        day_first=style.order == "dmy" if "order" in signs.examples and style.order != "ymd" else None,
        is_guess=is_open and style.order != "ymd",
        convert=lambda texts: read_dates(texts, Signs(), lambda: style),
    )


def as_spelt_dates(column: Cells, spelt_out: Callable[[pa.Array], pa.Array]) -> TypedColumn | None:
    def respelt(piece: Piece) -> Piece:
        stored = [c if isinstance(c.value, datetime.date) else replace(c, value=None) for c in piece.stored]
        return Piece(spelt_out(piece.texts), stored)

    typed = as_dates(replace(column, pieces=lambda: map(respelt, column.pieces())))
    if typed is None or (convert := typed.convert) is None:
        return None
    return replace(typed, convert=lambda texts: convert(spelt_out(texts)))


def _style(column: Cells, signs: Signs) -> Style:
    reading, this_year = column.reading, datetime.date.today().year
    day_first = reading.day_first
    if day_first is None:
        day_first = reading.separator == ";" or reading.decimal_mark == "," or "/" not in signs.marks
    if signs.votes["dmy"] or signs.votes["mdy"]:
        day_first = signs.votes["dmy"] >= signs.votes["mdy"]
    order = "dmy" if day_first else "mdy"
    # Those who put the year first mostly use dashes. Otherwise it takes years to come, strewn widely.
    is_strewn = bool(signs.years) and min(signs.years) + 10 <= max(signs.years) > this_year % 100
    is_likely = reading.day_first is None and (signs.marks == {"-"} or is_strewn) and signs.votes["dmy"]
    if _needs_year_first(signs) or (is_likely and _may_be_year_first(signs)):
        order = "ymd"
    last_year = this_year if is_of_the_past(column) else _LAST_YEAR
    return Style(declared_order(column) or order, last_year, signs.type)


def _needs_year_first(signs: Signs) -> bool:
    return not signs.votes["not ymd"] and max(signs.firsts, default=0) > 31


def _may_be_year_first(signs: Signs) -> bool:
    """As days and years, 25-03-03 and 25-03-14 would lie far further apart than as years and days."""
    firsts, years = signs.firsts, signs.years
    if signs.votes["not ymd"] or not firsts or max(firsts) > datetime.date.today().year % 100 + 1:
        return False
    return max(years) - min(years) >= max(firsts) - min(firsts) + 3


def _is_open(signs: Signs, style: Style) -> bool:
    # Nobody writes the month first between dots.
    is_proven = signs.votes["dmy"] or signs.votes["mdy"] or (signs.marks == {"."} and style.order == "dmy")
    return not _needs_year_first(signs) and (not is_proven or _may_be_year_first(signs))


def _doubts(column: Cells, signs: Signs, style: Style, is_open: bool) -> list[TableWarning]:
    doubts = []
    if is_open and column.reading.day_first is None:
        first = {"dmy": "day", "mdy": "month", "ymd": "year"}[style.order]
        other = ", or put a format such as YY/MM/DD in the header," if _may_be_year_first(signs) else ""
        message = (
            f'In "{column.name}", "{signs.examples["order"]}" was read with the {first} '
            f"first, but nothing in the table settles the order. Set day_first{other} to be sure."
        )
        doubts.append(column.warning("ambiguous_date", message))
    years = (signs.firsts if style.order == "ymd" else signs.years) | signs.named_years
    to_come = range(datetime.date.today().year % 100 + 2, 50)
    spans_a_lifetime = max(years, default=0) >= 50 and not years.isdisjoint(to_come)
    if style.last_year == _LAST_YEAR and (spans_a_lifetime or not years.isdisjoint(_DOUBTFUL_YEARS)):
        message = (
            f'In "{column.name}", "{signs.examples["century"]}" has no century. '
            "Two-digit years were read as 1950 to 2049."
        )
        doubts.append(column.warning("ambiguous_century", message))
    return doubts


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
        [datetime.datetime.combine(v, midnight) if type(v) is datetime.date else v for v in merged]
    )
