"""Puts together wrapped cells on a page that is drawn line by line, where only their spacing shows them."""

from collections.abc import Sequence
from itertools import pairwise

from tabular.readers.pdf.rules import rule_between
from tabular.readers.pdf.shapes import Rule, Text, is_figure, is_number, joined

_WIDEST_PITCH = 1.36
"""In ems."""
_SLACK = 1.0


def rewrapped(texts: list[Text], across: Sequence[Rule]) -> list[Text]:
    """Lines are one cell if they are flush, and closer than any two rows of figures."""
    rows = sorted({round(text.middle, 1) for text in texts if is_figure(text.text)})
    pitches = [low - high for high, low in pairwise(rows) if low - high > _SLACK]
    if not pitches or any(text.top < before.top - _SLACK for before, text in pairwise(texts)):
        return texts
    row_pitch = min(pitches)
    cells: list[list[Text]] = []
    reachable: list[list[Text]] = []
    for text in texts:
        widest = min(row_pitch - _SLACK, _WIDEST_PITCH * text.size)
        reachable = [cell for cell in reachable if text.top + text.size - cell[-1].bottom < widest]
        over = [cell for cell in reachable if cell[-1].is_in_column_with(text)]
        if len(over) == 1 and text.lines == 1 and _goes_on(over[0][-1], text, across):
            over[0].append(text)
        else:
            cells.append([text])
            reachable.append(cells[-1])
    result: list[Text] = []
    for cell in cells:
        is_one_row = len(cell) == 1 or sum(cell[0].top < row < cell[-1].bottom for row in rows) < 2
        result += [joined(cell)] if is_one_row else cell
    return result


def _goes_on(upper: Text, lower: Text, across: Sequence[Rule]) -> bool:
    shift = min(
        abs(upper.left - lower.left), abs(upper.centre - lower.centre), abs(upper.right - lower.right)
    )
    is_indented = upper.words > 2 and abs(upper.left - lower.left) < 3 * upper.size
    return (
        (shift < _SLACK or is_indented)
        and not upper.is_level_with(lower)
        and (upper.bold, round(upper.size)) == (lower.bold, round(lower.size))
        and not (is_number(upper.text) or is_figure(lower.text))
        and not rule_between(across, upper.middle, lower.middle, lower.centre)
    )
