"""Lays a table's data rows out as columns of cells, with merged and omitted labels filled down."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

from tabular.grid import EMPTY, Cell
from tabular.layout.block import Block, Place, shape_of
from tabular.layout.columns import Group, cell_in_group
from tabular.layout.outline import Outline
from tabular.layout.phrases import total_kind
from tabular.layout.totals import is_total_label

Doubt = Literal["filled_labels", "blank_labels", "merged_values"]


@dataclass(slots=True)
class Field:
    """A column before it is typed."""

    path: list[str]
    source_column: int
    cells: list[Cell]
    moved: dict[int, Place]
    """By row position, the cells that came from elsewhere than their own row and `source_column`."""
    is_label: bool = False
    is_level: bool = False
    """It holds sections or parents, and is no column of the grid."""
    doubt: Doubt | None = None


def with_levels(body: Block, outline: Outline, own: list[Field]) -> list[Field]:
    """Puts a column for each level of sections and parents before the grid's own columns."""
    fields = []
    for depth in range(max(map(len, outline.ancestors), default=0)):
        moved = {index: path[depth] for index, path in enumerate(outline.ancestors) if depth < len(path)}
        cells = [body.cell(*moved[index]) if index in moved else EMPTY for index in range(len(outline.rows))]
        fields.append(Field(["section"], body.left, cells, moved, is_label=True, is_level=True))
    if fields and len(own) > 1 and not any(cell.text or cell.is_error for cell in own[0].cells):
        # The first column held the sections and nothing else.
        fields[-1].path = own[0].path or fields[-1].path
        return fields + own[1:]
    return fields + own


def grid_field(body: Block, rows: Sequence[int], group: Group, path: list[str], is_label: bool) -> Field:
    if len(group) == 1 and not body.grid.spans:
        return Field(path, group[0], [body.grid.rows[row][group[0]] for row in rows], {}, is_label)
    field = Field(path, group[0], [], {}, is_label)
    for index, row in enumerate(rows):
        cell, place = cell_in_group(body, row, group)
        owner = body.owner(*place)
        if owner[0] < row and owner[1] in group and owner[0] >= body.rows[0]:
            merged = body.cell(*owner)
            is_amount = not is_label and shape_of(merged) == "number"
            if is_amount:
                field.doubt = "merged_values"
            # On a web page a merged number holds for each row; in a workbook it is counted once.
            if not is_amount or body.grid.single_table:
                cell, place = merged, owner
        field.cells.append(cell)
        if place != (row, group[0]):
            field.moved[index] = place
    return field


def place_merged_numbers(body: Block, rows: Sequence[int], fields: Sequence[Field]) -> None:
    """A number merged from a column of text into one of numbers belongs to the numbers."""
    shapes = body.column_shapes() if body.grid.spans else {}
    for field, following in pairwise(fields):
        if shapes.get(field.source_column) != "text" or shapes.get(following.source_column) != "number":
            continue
        for index, row in enumerate(rows):
            reaches = body.span(row, field.source_column).right >= following.source_column
            if reaches and shape_of(field.cells[index]) == "number" and not following.cells[index].text:
                following.cells[index], field.cells[index] = field.cells[index], EMPTY
                following.moved[index] = field.moved.get(index, (row, field.source_column))


def fill_blank_repeats(outline: Outline, fields: Sequence[Field], label_count: int) -> None:
    """Fills down labels that are printed once for their group, as pivot tables and reports print them."""
    width = max(label_count, 2)
    is_total = [
        not all(texts) and (not any(texts[:width]) or any(map(is_total_label, texts[:label_count])))
        for texts in zip(*([cell.text for cell in f.cells] for f in fields[: label_count + 1]), strict=True)
    ]
    starts = {0, *(at for at, pair in enumerate(pairwise(outline.ancestors), 1) if pair[0] != pair[1])}
    for position, field in enumerate(fields[: min(label_count, len(fields) - 1)]):
        rows = [index for index in range(len(field.cells)) if not is_total[index]]
        if any(not field.cells[index].text for index in rows):
            inner = fields[position + 1 : max(label_count, position + 2)]
            verdict = _judge_blanks(field, inner, rows, starts, any(is_total))
            if verdict is None:
                return
            if verdict != "sure":
                field.doubt = verdict
            if verdict == "blank_labels":
                return
            _fill_down(field, outline.rows, starts, is_total)
        elif not field.moved:
            return
        starts |= {at for at, (above, cell) in enumerate(pairwise(field.cells), 1) if cell.text != above.text}


def _judge_blanks(
    field: Field, inner: Sequence[Field], rows: list[int], starts: set[int], has_totals: bool
) -> Literal["sure"] | Doubt | None:
    """None where the blanks are plainly missing values."""
    if field.moved or not field.cells[rows[0]].text:
        return None
    if any(not field.cells[index].text for index in rows if index in starts):
        return None
    groups: list[list[tuple[str, ...]]] = []
    labels: list[tuple[int, str]] = []
    block = 0
    for index in rows:
        block += index in starts
        if field.cells[index].text:
            groups.append([])
            labels.append((block, field.cells[index].text))
        groups[-1].append(tuple(other.cells[index].text for other in inner))
    # Where a label is ever written out twice in a row, a blank does not mean "the same again".
    if len(list(groupby(labels))) < len(labels):
        return None
    # A group's name may stand on a row of its own, beside the group's total.
    if all(len(keys) > 1 and not any(keys[0]) for keys in groups) and inner[0].is_label:
        groups = [keys[1:] for keys in groups]
    if not all(any(key) for keys in groups for key in keys):
        return None
    is_measure = not inner[0].is_label and shape_of(inner[0].cells[rows[0]]) == "number"
    # Numbers tell groups apart only if they start again with each, as months and ranks do.
    if is_measure and (len(groups) < 2 or any(keys[0] != groups[0][0] for keys in groups)):
        return None
    long_groups = sum(len(keys) > 1 for keys in groups)
    firsts = [{key[0] for key in keys if key[0]} for keys in groups]
    is_keyed = all(len(set(own)) == len(own) for own in ([key for key in keys if key[0]] for keys in groups))
    recurs = sum(bool(before & after) for before, after in pairwise(firsts))
    is_distinct = len(set(labels)) == len(labels)
    if not is_distinct:
        return "blank_labels" if long_groups > len(groups) / 2 else None
    has_proof = recurs >= len(groups) / 2 or (has_totals and long_groups == len(groups))
    if is_keyed and has_proof and len(groups) > 1 and long_groups >= len(groups) / 2:
        return "sure"
    if len(groups) > 1 and long_groups > 0.6 * len(groups):
        return "filled_labels"
    return "blank_labels" if long_groups >= 0.3 * len(groups) else None


def _fill_down(field: Field, rows: Sequence[int], starts: set[int], is_total: list[bool]) -> None:
    source: int | None = None
    for index, cell in enumerate(field.cells):
        if cell.text:
            source = None if total_kind(cell.text) == "plain" else index
        elif index in starts:
            source = None
        elif source is not None:
            field.cells[index] = field.cells[source]
            field.moved[index] = field.moved.get(source, (rows[source], field.source_column))
            if is_total[index]:
                source = None
