"""Mends rows that are only the second line of another, where the order of drawing didn't show it."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from tabular.readers.pdf.rules import rule_between
from tabular.readers.pdf.shapes import Draft, Placed, Rule, gap_between, has_figures, is_number, joined

_OPEN_ENDINGS = (",", "-", "&", " and", " of", " or", " to", " for", " in", " the", " from", " by", " on")


def merge_rows(upper: list[Placed], lower: list[Placed]) -> None:
    """Moves the lower row's texts into the upper one."""
    by_column = {cell.column: cell for cell in upper}
    for cell in lower:
        if own := by_column.get(cell.column):
            own.text = joined([own.text, cell.text])
            own.last_row = max(own.last_row, cell.last_row)
        else:
            upper.append(cell)


def renumbered(rows: list[list[Placed]]) -> list[Placed]:
    """The cells of rows that were merged or thinned out. They still hold their old numbers."""
    firsts = [min(cell.row for cell in row) for row in rows]
    for number, row in enumerate(rows):
        for cell in row:
            cell.row, cell.last_row = number, max(bisect_right(firsts, cell.last_row) - 1, number)
    return [cell for row in rows for cell in sorted(row, key=lambda cell: cell.column)]


def mend_wrapped_rows(draft: Draft, across: Sequence[Rule]) -> None:
    rows = draft.rows()
    ruled = [_is_ruled_off(upper, lower, across) for upper, lower in pairwise(rows)]
    full = [at for at, row in enumerate(rows[1:]) if len(row) > 1 and row[0].column == 0]
    has_row_rules = len(full) > 2 and sum(ruled[at] for at in full) > 0.8 * len(full)
    kept = [rows[0]]
    for row, is_ruled_off in zip(rows[1:], ruled, strict=True):
        if not is_ruled_off and _is_one_row(kept[-1], row, has_row_rules):
            merge_rows(kept[-1], row)
        else:
            kept.append(row)
    draft.cells = renumbered(kept)


def _is_ruled_off(upper: list[Placed], lower: list[Placed], across: Sequence[Rule]) -> bool:
    high, low = min(cell.text.middle for cell in upper), min(cell.text.middle for cell in lower)
    return upper[0].text.page != lower[0].text.page or bool(
        rule_between(across, high, low, lower[0].text.centre)
    )


def _is_one_row(upper: list[Placed], lower: list[Placed], has_row_rules: bool) -> bool:
    size = lower[0].text.size
    if gap_between([cell.text for cell in upper], [cell.text for cell in lower]) > size / 2:
        return False
    above = {cell.column: cell.text for cell in upper}
    pairs = [(above[cell.column], cell.text) for cell in lower if cell.column in above]
    if not pairs or any(
        is_number(old.text) or is_number(new.text) or old.bold != new.bold for old, new in pairs
    ):
        return False
    if (has_figures(upper) and has_figures(lower)) or (len(pairs) == len(upper) == len(lower) > 1):
        return False
    if len(pairs) < len(lower) and list(above) != [0]:
        return False
    old, new = pairs[0]
    goes_on = (new.text[0].islower() and old.text[0].isupper()) or old.text.endswith(_OPEN_ENDINGS)
    is_under_text = 0 in above and lower[0].column > 0 and len(pairs) == len(lower) and has_figures(upper)
    is_under_text = is_under_text and all(
        old.words > 1 and abs(old.left - new.left) < 1 for old, new in pairs
    )
    return not old.text.endswith(":") and (
        is_under_text or (has_row_rules and has_figures(upper)) or (goes_on and old.words > 2)
    )
