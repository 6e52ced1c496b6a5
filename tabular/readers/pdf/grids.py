"""Turns a table's placed texts into a grid, with a warning where the reading is in doubt."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

from tabular.description import PageStart, TableWarning
from tabular.grid import Cell, Grid
from tabular.readers.pdf.shapes import Draft, Placed
from tabular.readers.sheets import GridBuilder

_SPACES_AN_EM = 4
_DOUBTS_NAMED = 3
_SEVERAL_NUMBERS = re.compile(r"(?:[-−$(]*\d[\d.,]*[%)]* )+[-−$]*\d[\d.,]*%?")
# Thousands set off by spaces, an interval, or a telephone number.
_ONE_VALUE = re.compile(r"[-−$(]*\d{1,3}(?: \d{3})+(?:[.,]\d+)?[%)]*|.*, .*|\(?0\d[\d) ]*")


def grid_of(draft: Draft, builder: GridBuilder) -> Grid:
    """Columns in which no text starts are left out."""
    starts = sorted({cell.column for cell in draft.cells})
    indents = _indents([cell for cell in draft.cells if cell.column == starts[0] and cell.row > 0])
    for placed in draft.cells:
        text = placed.text
        original = None if text.whole == text.text else text.whole
        left, right = bisect_left(starts, placed.column), bisect_right(starts, placed.last_column) - 1
        builder.put(
            placed.row,
            left,
            Cell(
                text.text,
                indent=indents.get(placed, 0),
                bold=text.bold,
                original=original,
                is_struck=text.is_struck,
            ),
        )
        builder.merge(placed.row, left, placed.last_row, right)
    # An empty corner is as tall as the header.
    builder.merge(0, 0, next((cell.row for cell in draft.cells if cell.column == starts[0]), 0) - 1, 0)
    grid = builder.finish(single_table=True)
    for number, row in enumerate(draft.rows(), 1):
        page = min((cell.text.page for cell in row), default=0)
        if page > (grid.pages[-1].page if grid.pages else 0):
            grid.pages.append(PageStart(page=page, row=number))
    if doubts := list(dict.fromkeys([*draft.doubts, *_doubts(draft)])):
        message = f"The PDF's rows and columns may be misread: {'; '.join(doubts[:_DOUBTS_NAMED])}."
        grid.warnings.append(
            TableWarning(code="doubtful_layout", message=f"{message} Compare it with the page.")
        )
    return grid


def _indents(labels: list[Placed]) -> dict[Placed, int]:
    """None, if the labels are centred or set to the right."""
    plain = [cell.text for cell in labels if cell.last_column == cell.column]
    starts, centres, rights = (
        len({round(getattr(text, side) / 2) for text in plain}) for side in ("start", "centre", "right")
    )
    if not plain or starts > min(centres, rights):
        return {}
    margin, deepest = min(cell.text.start for cell in labels), max(text.start for text in plain)
    return {
        cell: round((cell.text.start - margin) / cell.text.size * _SPACES_AN_EM)
        for cell in labels
        if cell.text.start < deepest + 2 * cell.text.size
    }


def _doubts(draft: Draft) -> Iterator[str]:
    for cell in draft.cells:
        text = cell.text.text
        if "\ufffd" in text:
            yield f'the font doesn\'t say which letters are in "{text[:60]}"'
        elif _SEVERAL_NUMBERS.fullmatch(text[:200]) and not _ONE_VALUE.fullmatch(text):
            yield f'"{text[:60]}" is several numbers in one cell'
