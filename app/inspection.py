"""Shows how a file was read, for `tablewright inspect`."""

import re
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from tabular.addresses import column_letters
from tabular.table import Frame, Table
from tabular.words import counted

_LONGEST_CELL = 60
_NARROWEST_COLUMN = 8
# Control characters start terminal escapes; the others reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def show_tables(tables: Sequence[Table], console: Console, rows: int = 10) -> None:
    for position, table in enumerate(tables):
        if position:
            console.print()
        _show_summary(table, console)
        _show_columns(table, console)
        _show_rows(table, "df", console, rows)
        _show_rows(table, "totals", console, rows)
        for note in table.description.notes:
            _show_line(console, "Note", note)
        for warning in table.description.warnings:
            _show_line(console, "Warning", f"{warning.message} ({warning.code})", "yellow")
        _show_line(console, "Reading", table.description.reading.model_dump_json(exclude_none=True))
    for notice in dict.fromkeys(n for table in tables for n in table.description.source.skipped_files):
        _show_line(console, "Skipped", notice, "yellow")


def _plain(text: str, style: str = "") -> Text:
    """A file's text as it is: never markup, and with control characters spelled out."""
    return Text(_UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text), style=style)


def _show_line(console: Console, label: str, text: str, style: str = "bold") -> None:
    console.print(Text.assemble((f"{label}: ", style), _plain(text)), soft_wrap=True)


def _show_summary(table: Table, console: Console) -> None:
    description, source = table.description, table.description.source
    _show_line(console, "Table", description.name)
    place = "!".join(filter(None, (source.sheet, source.range)))
    _show_line(console, "Source", ", ".join(filter(None, (source.file, source.format, place))))
    if source.hidden_sheets:
        _show_line(console, "Hidden sheets, read only when named", ", ".join(source.hidden_sheets))
    if description.caption:
        _show_line(console, "Caption", description.caption)
    counts = (
        counted(description.row_count, "row"),
        counted(len(description.columns), "column"),
        counted(description.header_rows, "header row"),
        counted(description.row_header_columns, "label column"),
    )
    _show_line(console, "Layout", ", ".join(counts))


def _show_columns(table: Table, console: Console) -> None:
    view = RichTable(box=box.SIMPLE_HEAD)
    for heading in ("At", "Name", "Header path", "Type", "Unit", "Role"):
        view.add_column(heading, overflow="fold")
    for place, column in zip(table.source_columns, table.description.columns, strict=True):
        unit = _unit(column.unit, column.scale)
        cells = (column_letters(place), column.name, " > ".join(column.path), column.type, unit, column.role)
        view.add_row(*map(_plain, cells))
    console.print(view)


def _unit(unit: str | None, scale: str | None) -> str:
    return " ".join(filter(None, (unit, scale)))


def _show_rows(table: Table, frame: Frame, console: Console, limit: int) -> None:
    values = table.frame(frame)
    shown = range(min(limit, values.num_rows))
    if not shown:
        return
    _show_line(console, frame, f"{len(shown):,} of {counted(values.num_rows, 'row')}")
    remarks = [_remark(table, row, frame) for row in shown]
    # A wide table is shown in several parts, since squeezed columns can't be read.
    per_part = max(1, (console.width - 10) // (_NARROWEST_COLUMN + 3) - any(remarks))
    for start in range(0, values.num_columns, per_part):
        positions = range(start, min(start + per_part, values.num_columns))
        view = RichTable(box=box.SIMPLE_HEAD)
        view.add_column("Row", justify="right", style="dim", no_wrap=True)
        for position in positions:
            column = table.description.columns[position]
            heading = Text.assemble(column_letters(table.source_columns[position]), "\n", _plain(column.name))
            view.add_column(heading, justify="right" if column.type == "number" else "left", overflow="fold")
        for row, remark in zip(shown, remarks, strict=True):
            cells = [_cell(values.column(position)[row].as_py()) for position in positions]
            extra = [_plain(remark, "dim")] if any(remarks) else []
            view.add_row(str(table.source_row(row, frame) + 1), *cells, *extra)
        console.print(view)


def _remark(table: Table, row: int, frame: Frame) -> str:
    role = table.row_role(row, frame)
    said = role if frame == "df" and role != "data" else None
    return ", ".join(filter(None, (said, _unit(*table.row_unit(row, frame)))))


def _cell(value: object) -> Text:
    text = "" if value is None else str(value)
    return _plain(text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…")
