"""Finds the columns that a header stands over, where no lines show it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from tabular.readers.pdf.columns import Column
from tabular.readers.pdf.rules import rule_between
from tabular.readers.pdf.shapes import Draft, Placed, Rule, Text, has_figures, is_figure

_MOST_HEADER_ROWS = 12
_UNIT_OR_WORD = re.compile(r"[%$€£]|\w{3}")


def widen_spans(draft: Draft, columns: Sequence[Column], across: Sequence[Rule]) -> None:
    rows = draft.rows()
    body = _first_body_row(rows)
    has_values = [
        2 * sum(is_figure(it.text) for it in column.texts) > len(column.texts) for column in columns
    ]
    first_value = max(has_values.index(True), 1) if any(has_values) else len(columns)
    owners = {place: cell for cell in draft.cells for place in _places(cell)}
    starts: set[int] = set()
    guesses: list[tuple[Placed, range]] = []
    for number, row in enumerate(rows):
        if has_figures(row):
            continue
        # Where a row has a text for most columns, a gap in it is an empty cell.
        is_sparse = number > 0 and len(row) <= (len(columns) + 1) / 2
        for cell in row:
            if cell.column == 0:
                if len(row) == 1 and cell.last_column > 0:
                    cell.last_column = len(columns) - 1
                continue
            is_over_headers = any(len(below) > 1 for below in rows[cell.last_row + 1 : body])
            names_unit = (
                is_sparse and cell.last_column >= first_value and _UNIT_OR_WORD.search(cell.text.text)
            )
            if is_over_headers or names_unit:
                first = min(first_value if any(has_values) else 1, cell.column)
                room = _room(cell, owners, starts if is_over_headers else set(), first, len(columns))
                has_groups = is_over_headers and _repeats_names(rows[cell.last_row + 1])
                if len(row) == 1 and not is_over_headers and _stands_free(cell, columns[cell.column]):
                    cell.column, cell.last_column = room[0], room[-1]
                elif underlined := _underlined(cell.text, room, columns, across):
                    cell.column, cell.last_column = underlined
                else:
                    cell.column, cell.last_column = _span(cell, room, columns, has_groups)
                    guesses.append((cell, room))
                owners.update(dict.fromkeys(_places(cell), cell))
        if number < body:
            starts.update(edge for cell in row for edge in (cell.column, cell.last_column + 1))
    if body > 1:
        draft.doubts += _unsettled(rows[:body], owners)
    draft.doubts += (
        f'it is unclear which columns "{cell.text.text[:60]}" stands over'
        for cell, room in guesses
        if _is_weak(cell, room, columns, owners)
    )


def _is_weak(
    cell: Placed, room: range, columns: Sequence[Column], owners: dict[tuple[int, int], Placed]
) -> bool:
    """It leaves a column beside it under no header, and no exact centring shows that it should."""
    beside = [at for at in (cell.column - 1, cell.last_column + 1) if at in room]
    is_centred = _off_centre(cell, columns, cell.column, cell.last_column) < cell.text.size / 4
    return any((cell.row, at) not in owners for at in beside) and not (
        is_centred and cell.last_column > cell.column
    )


def _repeats_names(row: list[Placed]) -> bool:
    return len({cell.text.text for cell in row}) < len(row)


def _unsettled(header: list[list[Placed]], owners: dict[tuple[int, int], Placed]) -> list[str]:
    """A name that comes twice must stand under two headers, or one of them was cut short."""
    doubts = []
    for number, row in enumerate(header[1:], 1):
        for name, count in Counter(cell.text.text for cell in row).items():
            columns = [cell.column for cell in row if cell.text.text == name]
            paths = {tuple(owners.get((above, column)) for above in range(number)) for column in columns}
            if count > 1 and (len(paths) < count or (None,) * number in paths):
                doubts.append(f'it is unclear which header each "{name[:60]}" stands under')
    return doubts


def _first_body_row(rows: list[list[Placed]]) -> int:
    """A header's last row may be numbers, but then the label before them stands in a row above."""
    for number, row in enumerate(rows[:_MOST_HEADER_ROWS]):
        if has_figures(row) and (row[0].column == 0 or number == 0):
            return number
    return 1 + (len(rows[0]) < len(rows[1])) if len(rows) > 2 else 0


def _places(cell: Placed) -> Iterator[tuple[int, int]]:
    return product(range(cell.row, cell.last_row + 1), range(cell.column, cell.last_column + 1))


def _room(
    cell: Placed, owners: dict[tuple[int, int], Placed], starts: set[int], first: int, end: int
) -> range:
    """Up to its neighbours, and within the header above it."""
    left, right = cell.column, cell.last_column
    while left > first and left not in starts and (cell.row, left - 1) not in owners:
        left -= 1
    while right + 1 < end and right + 1 not in starts and (cell.row, right + 1) not in owners:
        right += 1
    return range(left, right + 1)


def _underlined(
    text: Text, room: range, columns: Sequence[Column], across: Sequence[Rule]
) -> tuple[int, int] | None:
    if rule := rule_between(across, text.bottom - text.size / 4, text.bottom + text.size, text.centre):
        under = [at for at, it in enumerate(columns) if rule.start < (it.left + it.right) / 2 < rule.end]
        if len(under) > 1 and under[0] in room and under[-1] in room:
            return under[0], under[-1]
    return None


def _span(cell: Placed, room: range, columns: Sequence[Column], has_groups: bool) -> tuple[int, int]:
    text, own = cell.text, columns[cell.column]
    if _is_flush(text, own, "left"):
        return cell.column, room[-1]
    if has_groups and cell.column == cell.last_column and _is_flush(text, own, "right"):
        return room[0], cell.last_column
    for first in range(room[0], cell.last_column + 1):
        error, last = min(
            (_off_centre(cell, columns, first, last), last)
            for last in range(max(first, cell.column), room[-1] + 1)
        )
        if error < 0.6 * text.size:
            return first, last
    if abs(text.right - columns[cell.last_column].right) < 1:
        return room[0], cell.last_column
    return (cell.column, room[-1]) if text.left < own.left + 1 else (cell.column, cell.last_column)


def _stands_free(cell: Placed, column: Column) -> bool:
    """A unit alone in its row is for all the values, unless it lines up with one column's."""
    figures = [text for text in column.texts if is_figure(text.text)]
    sides = ("left", "centre", "right")
    near = [sum(abs(getattr(it, side) - getattr(cell.text, side)) < 2 for it in figures) for side in sides]
    is_first = cell.column == cell.last_column and cell.text.left < column.left + 1
    return is_first and 2 * max(near) < len(figures)


def _is_flush(text: Text, column: Column, side: str) -> bool:
    flush = sum(abs(getattr(other, side) - getattr(text, side)) < 1 for other in column.texts)
    return abs(getattr(column, side) - getattr(text, side)) < 1 and 2 * flush > len(column.texts)


def _off_centre(cell: Placed, columns: Sequence[Column], first: int, last: int) -> float:
    """The cells' edges are unseen: they lie somewhere in the gaps on either side."""
    left, right = columns[first].left, columns[last].right
    before = (left - columns[first - 1].right) if first else 0
    after = (columns[last + 1].left - right) if last + 1 < len(columns) else before
    usual = (
        min(before, columns[first + 1].left - columns[first].right) if first + 1 < len(columns) else before
    )
    return min(
        abs((left + right + shift) / 2 - cell.text.centre)
        for shift in (0, -usual, -before + cell.text.size / 2, (after - before) / 2)
    )
