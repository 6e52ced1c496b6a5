"""Describes tables for a model, within a budget of tokens however large they are.

The text depends on the question only where columns must be left out, so that prefix caches work.
"""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterable

import pyarrow as pa

from graphs.known_table import MAX_ROWS_BY_EYE, KnownTable
from graphs.links import TableLinks
from graphs.tokens import clip
from llms.tokens import estimate_tokens

MAX_WHOLE_TABLE_TOKENS = 8000
SAMPLE_ROWS = 3
EXAMPLE_VALUES = 3
CELL_CHARACTERS, SAMPLE_CHARACTERS = 200, 50


def describe_table(
    known: KnownTable, links: TableLinks, tokens: int, *, is_first: bool, with_cells: bool
) -> str:
    table = known.table
    lines = [f"Table {quoted(known.name)}{' (df)' if is_first else ''}: {table.data.num_rows} rows."]
    if known.partial:
        lines.append("These rows are only a fragment of a larger table.")
    if with_cells and known.caption:
        lines.append(f"Caption: {clip(known.caption, tokens // 12)}")
    if with_cells and table.description.notes:
        lines.append(f"Notes: {clip(' '.join(table.description.notes), tokens // 12)}")
    if table.has_mixed_levels:
        lines.append("Some rows are parents or totals of other rows: never add a parent to its parts.")
    if repeats := known.contents.repeated_rows:
        lines.append(f"Rows that repeat an earlier one in every column: {repeats}.")
    if with_cells and (whole := whole_text(known, tokens, is_first=is_first)):
        return "\n".join([*lines, whole])

    room = tokens - estimate_tokens("\n".join(lines))
    described = _column_lines(known, links, room, with_cells)
    lines += ["Columns:", *described.values()]
    if others := [quoted(name) for name in known.contents.columns if name not in described]:
        lines.append(f"{len(others)} more columns: {clip(', '.join(others), room // 4)}")
    if with_cells:
        if is_first and table.totals.num_rows:
            totals = _rows(table.totals.select(list(described))[:MAX_ROWS_BY_EYE], SAMPLE_CHARACTERS)
            lines.append(f"Total rows, kept apart in `totals`:\n{clip(totals, room // 10)}")
        first = "First rows:\n" + _rows(table.data.select(list(described))[:SAMPLE_ROWS], SAMPLE_CHARACTERS)
        lines += [first] * (estimate_tokens("\n".join([*lines, first])) <= tokens)
    return "\n".join(lines)


def whole_text(known: KnownTable, tokens: int, *, is_first: bool) -> str | None:
    """Every row, or None where there are too many. The rows then say all that a profile would."""
    table, room = known.table, min(tokens * 3 // 4, MAX_WHOLE_TABLE_TOKENS)
    count = table.data.num_rows + table.totals.num_rows
    if table.is_large or count > MAX_ROWS_BY_EYE or max(count, 1) * table.data.num_columns > room:
        return None
    lines = [_kinds_line(known), *_row_units(known), _rows(table.data, CELL_CHARACTERS)]
    if table.totals.num_rows:
        place = "kept apart in `totals`" if is_first else "which programs don't get"
        lines.append(f"Total rows, {place}:\n{_rows(table.totals, CELL_CHARACTERS, header=False)}")
    text = "\n".join(lines)
    return text if estimate_tokens(text) <= room else None


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def shown_values(known: KnownTable, name: str) -> list[str]:
    """Those that a column's line in a profile quotes."""
    profile = known.contents.column_profiles[name]
    if known.contents.columns[name].type not in ("text", "mixed"):
        return []
    return (
        profile.frequent if profile.distinct <= len(profile.frequent) else profile.frequent[:EXAMPLE_VALUES]
    )


def _kind(known: KnownTable, name: str) -> str:
    column, stored = known.contents.columns[name], known.table.data.schema.field(name).type
    is_list = pa.types.is_list(stored) or pa.types.is_large_list(stored)
    kind: str = "list" if is_list else "text that mixes kinds" if column.type == "mixed" else column.type
    if column.unit or column.scale:
        kind += " in " + " ".join(filter(None, (column.scale, column.unit)))
    return kind + {"data": "", "label": " (row label)", "total": " (total of other columns)"}[column.role]


def _kinds_line(known: KnownTable) -> str:
    names: dict[str, list[str]] = defaultdict(list)
    for name in known.contents.columns:
        names[_kind(known, name)].append(quoted(name))
    commonest = max(names, key=lambda kind: len("".join(names[kind])))
    rarer = [f"{', '.join(own)}: {kind}" for kind, own in names.items() if kind != commonest]
    return "Types: " + "; ".join([*rarer, f"{'other' if rarer else 'all'} columns: {commonest}."])


def _row_units(known: KnownTable) -> list[str]:
    labels: dict[str, list[str]] = defaultdict(list)
    for row in range(known.table.data.num_rows):
        unit, scale = known.table.row_unit(row)
        if unit or scale:
            labels[" ".join(filter(None, (scale, unit)))].append(str(row))
    units = "; ".join(f"{unit} in {', '.join(rows)}" for unit, rows in labels.items())
    return [f"Units of rows, counted from 0: {units}."] if labels else []


def _column_lines(known: KnownTable, links: TableLinks, room: int, with_cells: bool) -> dict[str, str]:
    """In the table's order. Where they don't all fit, those that match the question come first."""

    def within(order: Iterable[str], tokens: int) -> dict[str, str]:
        kept = {}
        for name in order:
            line = _column_line(known, name, with_cells)
            if (tokens := tokens - estimate_tokens(line) - 1) < 0:
                break
            kept[name] = line
        return kept

    names = list(known.contents.columns)
    lines = within(names, room * 3 // 4)
    if len(lines) < len(names):
        likely = [*(link.column for link in links.values), *(link.column for link in links.columns)]
        lines = within(dict.fromkeys([*likely[:5], *names[:3], *likely, *names]), room // 2)
    return {name: lines[name] for name in names if name in lines}


def _column_line(known: KnownTable, name: str, with_cells: bool) -> str:
    profile, facts = known.contents.column_profiles[name], [_kind(known, name)]
    if profile.missing:
        facts.append(f"{profile.missing} missing")
    if with_cells and profile.minimum is not None:
        facts.append(f"{_end(profile.minimum)} to {_end(profile.maximum)}")
    values = shown_values(known, name) if with_cells else []
    listed = " ".join(quoted(_short(value, SAMPLE_CHARACTERS)) for value in values)
    if values and len(values) >= profile.distinct:
        facts.append(f"values {listed}")
    else:
        facts.append(f"{profile.distinct} distinct" + f", such as {listed}" * bool(values))
    return f"- {quoted(name)}: {', '.join(facts)}"


def _end(value: object) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _rows(rows: pa.Table, characters: int, *, header: bool = True) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(_short(name, None) for name in rows.column_names)
    writer.writerows([_short(cell, characters) for cell in row.values()] for row in rows.to_pylist())
    return text.getvalue().rstrip()


def _short(cell: object, characters: int | None) -> str:
    """A line break is shown as its escape, so that no cell can pass for a line of the prompt."""
    text = "" if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    text = "\\n".join(text.splitlines())
    return text if characters is None or len(text) <= characters else text[:characters] + "…"
