"""Types a table's columns, sets its totals aside, and records where each cell came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from tabular.description import Column, Reading, TableWarning
from tabular.grid import EMPTY, Cell
from tabular.layout.block import VALUES, shape_of
from tabular.layout.measures import measure_columns
from tabular.layout.outline import Outline
from tabular.layout.phrases import TotalKind, total_kind
from tabular.layout.records import Doubt, Field
from tabular.layout.totals import Row, Totals, find_totals, total_columns
from tabular.readers.flat_totals import unlabelled_sums
from tabular.table import ROW_ROLES, RowUnit, column_names
from tabular.values.column import TypedColumn, read_column, read_columns

_DOUBTS: dict[Doubt, str] = {
    "filled_labels": 'Blank cells in "{}" were read as the label above, but they may be missing values.',
    "blank_labels": 'Blank cells in "{}" were left empty, but they may stand for the label above.',
    "merged_values": 'In "{}", a number merged across rows may hold for each of them or for all together.',
}


@dataclass(slots=True)
class Frames:
    """All of a table's rows, before its totals are moved out."""

    values: pa.Table
    origins: pa.Table
    columns: list[Column]
    total_rows: list[int]
    reading: Reading
    warnings: list[TableWarning]


def build_frames(
    fields: Sequence[Field], outline: Outline, context: Sequence[str], reading: Reading
) -> Frames:
    names = _names(fields)
    rows, label_cells = _describe_rows(fields, outline)
    # The word "Total" must not turn a column of years or ranks into text.
    cells = [list(field.cells) for field in fields]
    withheld = {position: at for position, at in label_cells.items() if _holds_values(fields[position], at)}
    for position, indexes in withheld.items():
        for index in indexes:
            cells[position][index] = EMPTY
    typed, reading = read_columns(cells, names, reading)
    measured = [at for at, column in enumerate(typed) if column.type == "number" and not fields[at].is_label]
    numbers = np.empty((len(rows), len(measured)))
    for index, at in enumerate(measured):
        numbers[:, index] = typed[at].array.to_numpy(zero_copy_only=False)
    naming = [field.cells for at, field in enumerate(fields) if not field.is_level and at not in measured]
    texts = [pa.chunked_array([[c.text for c in own]], pa.string()) for own in naming]
    labelled = np.flatnonzero([row.kind in ("plain", "qualified") for row in rows])
    for index in unlabelled_sums(texts, [typed[at].array for at in measured], labelled):
        rows[index] = rows[index]._replace(kind="plain")
    totals = find_totals(rows, numbers)
    moved = set(totals.certain)
    for position, indexes in withheld.items():
        if typed[position].type not in ("number", "date"):
            typed[position] = read_column(fields[position].cells, names[position], reading)
        elif not moved.issuperset(indexes):
            # A label that stays in `df` keeps its text, at the price of the column's type.
            typed[position] = TypedColumn(_texts(fields[position]), "mixed")
    columns = []
    for position, (name, field) in enumerate(zip(names, fields, strict=True)):
        own = typed[position] = TypedColumn(_texts(field), "text") if field.is_level else typed[position]
        role: Literal["label", "data"] = "label" if field.is_label else "data"
        columns.append(Column(name=name, path=field.path, type=own.type, unit=own.unit, role=role))
    for index in total_columns([fields[at].path for at in measured], numbers):
        columns[measured[index]].role = "total"
    labels = [field.cells for field in fields if field.is_label]
    paths = [[column[index].text for column in labels if column[index].text] for index in range(len(rows))]
    units = measure_columns(columns, typed, context, paths)
    warnings = [warning for column in typed for warning in column.warnings]
    warnings += [
        TableWarning(code=field.doubt, message=_DOUBTS[field.doubt].format(name), columns=[name])
        for name, field in zip(names, fields, strict=True)
        if field.doubt
    ]
    values = pa.table([column.array for column in typed], names=names)
    origins = _origins(fields, outline.rows, totals, units)
    return Frames(values, origins, columns, totals.certain, reading, warnings)


def _names(fields: Sequence[Field]) -> list[str]:
    """The grid's own columns are named first, so that a section row next month renames none of them."""
    own = [field for field in fields if not field.is_level]
    for position, field in enumerate(own):
        field.path = field.path or [f"column {position + 1}"]
    levels = len(fields) - len(own)
    names = column_names([field.path for field in (*own, *fields[:levels])])
    return names[len(own) :] + names[: len(own)]


def _describe_rows(fields: Sequence[Field], outline: Outline) -> tuple[list[Row], dict[int, list[int]]]:
    """Also gives, by column, the rows in which that column calls the row a total."""
    own = [(position, field) for position, field in enumerate(fields) if not field.is_level]
    labels = [field for _, field in own if field.is_label]
    searched = own[: max(len(labels), 2) + 1]
    rows = []
    label_cells: dict[int, list[int]] = {}
    for index, (source_row, ancestors) in enumerate(zip(outline.rows, outline.ancestors, strict=True)):
        texts = [field.cells[index].text for field in labels]
        kind: TotalKind | None = None
        depth = len(labels) - 1
        for order, (_, field) in enumerate(searched):
            text = field.cells[index].text
            is_first = not any(other.cells[index].text for _, other in searched[:order])
            found = total_kind(text) if text and (field.is_label or is_first) else None
            # Among several labels, only a plain "Total" outweighs the others that name the row.
            if found and (found == "plain" or order == 0 or not any(texts[order + 1 :])):
                kind, depth = found, order
                for position, other in own[order:]:
                    if other.cells[index].text == text:
                        label_cells.setdefault(position, []).append(index)
                break
        says_more = kind is not None and _names_more([field.cells[index] for _, field in own[depth + 1 :]])
        groups = tuple(filter(None, texts[: max(depth, 0)]))
        label = next(filter(None, reversed(texts[: depth + 1])), "")
        rows.append(Row(source_row, ancestors, groups, kind, label, says_more))
    return rows, label_cells


def _names_more(cells: Sequence[Cell]) -> bool:
    """Whether a label that is no total stands between two numbers."""
    numbers = [position for position, cell in enumerate(cells) if shape_of(cell) == "number"]
    between = cells[numbers[0] : numbers[-1]] if numbers else ()
    return any(shape_of(cell) == "text" and not total_kind(cell.text) for cell in between)


def _holds_values(field: Field, but: Sequence[int]) -> bool:
    skipped = set(but)
    sample = [cell for index, cell in enumerate(field.cells[:200]) if cell.text and index not in skipped]
    return bool(sample) and sum(shape_of(cell) in VALUES for cell in sample) > 0.9 * len(sample)


def _texts(field: Field) -> pa.Array:
    return pa.array([cell.text.strip() or None for cell in field.cells], pa.string())


def _origins(
    fields: Sequence[Field], source_rows: Sequence[int], totals: Totals, units: Sequence[RowUnit] | None
) -> pa.Table:
    rows = np.array(source_rows, np.int64)
    origins: dict[str, object] = {"row": rows}
    if totals.doubtful or totals.parents:
        roles, firsts, lasts = np.zeros(len(rows), np.int8), rows.copy(), rows.copy()
        roles[totals.parents] = ROW_ROLES.index("parent")
        roles[totals.doubtful] = ROW_ROLES.index("total")
        for index, (first, last) in totals.parts.items():
            firsts[index], lasts[index] = rows[first], rows[last]
        origins |= {"role": roles, "parts.first": firsts, "parts.last": lasts}
    if units:
        origins["unit"] = pa.array([found.unit for found in units], pa.string())
        origins["scale"] = pa.array([found.scale for found in units], pa.string())
    for position, field in enumerate(fields):
        origins[f"text.{position}"] = pa.array([c.original or c.text for c in field.cells], pa.string())
        if field.moved:
            places = np.column_stack((rows, np.full(len(rows), field.source_column)))
            places[list(field.moved)] = list(field.moved.values())
            origins[f"row.{position}"], origins[f"column.{position}"] = places.T.copy()
    return pa.table(origins)
