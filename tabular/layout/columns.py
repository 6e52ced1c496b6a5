"""Decides which columns of the grid make a column of the table, and which of those label its rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from tabular.grid import Cell
from tabular.layout.block import AMOUNTS, Block, Place, Shape

Group = list[int]
"""Neighbouring columns of the grid that hold one column's cells."""

_OPENING = re.compile(r"(?:[A-Z]{0,2}[$€£¥₹] ?\(?|\( ?[$€£¥₹]?)")
_CLOSING = re.compile(r"\) ?%?|% ?\)?|\)? ?pts?\.?")
_CODE = re.compile(r"[0-9]{1,18}\.?")
_MOST_LABEL_COLUMNS = 3


def group_columns(body: Block, header: Sequence[int]) -> list[Group]:
    """Drops spacers, and joins a number to the signs and brackets that stand in cells of their own."""
    used: dict[int, list[int]] = {column: [] for column in body.columns}
    for row in body.rows:
        filled = body.filled(row)
        # A line across the table says nothing of the column in which it starts.
        if len(filled) > 1 or filled[0] == body.left or not body.is_wide(row, filled[0]):
            for column in filled:
                used[column].append(row)
    for row in body.rows:
        if not any(used[column] for column in body.filled(row)):
            used[body.filled(row)[0]].append(row)
    groups: list[Group] = []
    for column in body.columns:
        if not used[column] and not _is_named_alone(body, header, column, used):
            continue
        if groups and used[column] and _continues(body, header, groups[-1], column, used):
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def _is_named_alone(body: Block, header: Sequence[int], column: int, used: dict[int, list[int]]) -> bool:
    """Whether an empty column has a header that no column with content shares."""
    spans = (body.span(row, column) for row in header if body.text(row, column))
    return any(not any(map(used.get, range(span.left, span.right + 1))) for span in spans)


def _continues(
    body: Block, header: Sequence[int], group: Group, column: int, used: dict[int, list[int]]
) -> bool:
    has_own_name = any(body.text(row, column) for row in header)
    if not has_own_name and all(_CLOSING.fullmatch(body.text(row, column)) for row in used[column]):
        return True
    if has_own_name and any(body.text(row, at) for row in header for at in group):
        return False
    clashes = [row for row in used[column] if any(body.text(row, at) for at in group)]
    if clashes:
        signs = filter(None, (body.text(row, at) for row in clashes[:200] for at in group))
        return all(map(_OPENING.fullmatch, signs))
    # Under one merged header, cells that never stand side by side are one column, loosely aligned.
    return any(body.span(row, column).left <= group[-1] and body.shows(row, column) for row in header[-1:])


def cell_in_group(body: Block, row: int, group: Group) -> tuple[Cell, Place]:
    """The row's own cell in this column, with its parts joined, and the place of its main part."""
    if len(group) == 1:
        return body.cell(row, group[0]), (row, group[0])
    parts = [column for column in group if body.text(row, column) or body.cell(row, column).is_error]
    if len(parts) < 2:
        column = parts[0] if parts else group[0]
        return body.cell(row, column), (row, column)
    main = next((at for at in parts if not _OPENING.fullmatch(body.text(row, at))), parts[0])
    cell = body.cell(row, main)
    original = cell.original or cell.text
    if body.shape(row, main) == "missing":
        return cell, (row, main)
    text = "".join(body.text(row, column) for column in parts)
    return replace(cell, text=text, value=None, unit=None, original=original), (row, main)


def count_label_columns(body: Block, header: Sequence[int], groups: Sequence[Group]) -> int:
    """How many columns at the left say what a row is about, where the others measure it."""
    by_column = body.column_shapes()
    amounts = [[by_column[at] for at in group if by_column.get(at) in AMOUNTS] for group in groups]
    shapes = [(amounts[at] or [by_column.get(group[0], "empty")])[0] for at, group in enumerate(groups)]
    if len(groups) < 2:
        return 0
    is_numbered = shapes[0] in AMOUNTS and _is_key(body, header, groups[0][0], shapes[1])
    count = int(is_numbered)
    while count < len(groups) - 1 and shapes[count] in ("text", "year", "date"):
        if count and _is_grouped_with_amounts(body, header, groups, shapes, count):
            break
        count += 1
    if AMOUNTS.isdisjoint(shapes[count:]):
        merged = 0
        while merged < count and any(body.span(row, groups[merged][0]).bottom > row for row in body.rows):
            merged += 1
        return min(count, merged + 1 + is_numbered)
    has_merges = any(body.span(row, groups[count - 1][0]).bottom > row for row in body.rows[:200])
    return count if has_merges else min(count, _MOST_LABEL_COLUMNS + is_numbered)


def _is_key(body: Block, header: Sequence[int], column: int, next_shape: Shape) -> bool:
    """Whether a first column of numbers or figures names the rows: ranks, ages, "15-24"."""
    rows = [row for row in body.rows[:40] if body.text(row, column)]
    if header and not any(body.shows(row, column) for row in header):
        return True
    if sum(body.shape(row, column) == "number" for row in rows) < 0.7 * len(rows):
        return True
    codes = [text for row in rows if _CODE.fullmatch(text := body.text(row, column))]
    counts_up = sum(after - before in (0, 1) for before, after in pairwise(int(c.rstrip(".")) for c in codes))
    if len(codes) < 0.7 * len(rows):
        return False
    # Sizes and counts may stand first too; a key counts up, or has one length.
    is_ordered = len(codes) > 1 and counts_up >= 0.7 * (len(codes) - 1)
    return is_ordered or (next_shape == "text" and len(set(map(len, codes))) == 1 and len(codes[0]) > 2)


def _is_grouped_with_amounts(
    body: Block, header: Sequence[int], groups: Sequence[Group], shapes: Sequence[Shape], index: int
) -> bool:
    for row in header[:-1]:
        span = body.span(row, groups[index][0])
        if span.left > body.left and any(
            shape in AMOUNTS and span.left <= group[0] <= span.right
            for group, shape in zip(groups, shapes, strict=True)
        ):
            return True
    return False
