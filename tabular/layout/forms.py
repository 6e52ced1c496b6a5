"""Notices a sheet that is a form rather than a table, so that its raw cells can be consulted."""

from collections import Counter
from collections.abc import Sequence

from tabular.layout.block import Block

_SAMPLE_ROWS, _WIDEST_FORM = 60, 24


def looks_like_form(body: Block, header: Sequence[int]) -> bool:
    rows = [row for row in [*header, *body.rows[:_SAMPLE_ROWS]] if 1 < len(body.filled(row)) <= _WIDEST_FORM]
    if body.grid.spans and len(header) > 1 and any(map(body.is_form_line, header)):
        return True
    # A table's records are all merged alike, but for labels. Web pages merge cells to save repeating them.
    merges = Counter(
        tuple((at, body.span(row, at).right) for at in body.filled(row)[1:] if body.is_wide(row, at))
        for row in rows[max(len(header) - 1, 0) :]
    )
    if len(merges) > 2 and max(merges.values()) <= 0.8 * merges.total() and not body.grid.single_table:
        return True
    # Panels are stacked with no gap: a label merged down the side, and a header of its own beside it.
    tops = [row for row in rows[len(header) + 1 :] if body.span(row, body.left).bottom > row + 1]
    contrasts = (body.contrast(row, body.column_shapes()) for row in tops if not body.grid.single_table)
    if any(heading > 1 and not alike for heading, alike in contrasts):
        return True
    named = sum(all(text.endswith((":", "：")) for text in body.texts(row)[::2]) for row in rows)
    return 2 * named > len(rows) > 2 or _columns_take_turns(body, rows)


def _columns_take_turns(body: Block, rows: Sequence[int]) -> bool:
    """Whether each column of names is followed by one that mixes words with numbers or dates."""
    used = sorted({column for row in rows for column in body.filled(row)})
    shapes = [{body.shape(row, column) for row in rows[1:]} - {"empty", "missing"} for column in used]
    are_names = len(used) % 2 == 0 and all(found == {"text"} for found in shapes[::2])
    are_mixed = all(len(found) > 1 for found in shapes[1::2])
    return are_names and are_mixed and {"text", "number", "date"} <= set().union(*shapes[1::2])
