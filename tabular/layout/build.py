"""From a grid to its tables."""

from dataclasses import dataclass

from tabular.addresses import Area, parse_range
from tabular.description import Description, Reading, Source, TableWarning
from tabular.errors import ReadError
from tabular.grid import Grid
from tabular.layout.block import Block
from tabular.layout.columns import count_label_columns, group_columns
from tabular.layout.forms import looks_like_form
from tabular.layout.frames import build_frames
from tabular.layout.header import HeaderCount, count_header_rows, header_paths
from tabular.layout.margins import count_lines_above, count_lines_below, may_be_header, page_lines
from tabular.layout.outline import is_first_section, read_outline, renamed_headers
from tabular.layout.records import fill_blank_repeats, grid_field, place_merged_numbers, with_levels
from tabular.layout.regions import may_hold_another_table, split_tables
from tabular.limits import ReadLimits
from tabular.table import Table, split_rows


@dataclass(slots=True)
class _Parts:
    above: list[str]
    heading: list[int]
    """The first section's row, where it stands above the header."""
    header: list[int]
    body: Block
    below: list[str]
    doubt: TableWarning | None


def tables_from_grid(grid: Grid, *, name: str, source: Source, reading: Reading) -> list[Table]:
    """The grid's tables in reading order, named `name`, `name 2` and so on. Empty if it holds none."""
    area = parse_range(reading.range) if reading.range else Area(0, 0, None, None)
    whole = Block.of(grid, area)
    if not whole.rows:
        return []
    blocks = [whole] if grid.single_table or area.bottom is not None else split_tables(whole)
    ReadLimits().check("tables", len(blocks))
    tables = []
    for number, block in enumerate(blocks, 1):
        if reading.table in (None, number):
            chosen = reading.model_copy(update={"table": number}) if len(blocks) > 1 else reading
            own_name = name if number == 1 else f"{name} {number}"
            tables.append(_build(_divide(block, reading), own_name, source, chosen))
    return tables


def _divide(block: Block, reading: Reading) -> _Parts:
    # With both given, the header starts where the range does.
    is_fixed = reading.range is not None and reading.header_rows is not None
    top = 0 if is_fixed else count_lines_above(block)
    table = block.part(block.rows[top:]).trimmed()
    count = count_header_rows(table) if reading.header_rows is None else HeaderCount(reading.header_rows)
    if count.rows > len(table.rows):
        message = f"header_rows is {count.rows}, but the table has only {len(table.rows)} rows."
        raise ReadError("invalid_request", message)
    body = table.part(table.rows[count.rows :])
    bottom = len(table.rows) - count_lines_below(body)
    above = [block.line(row) for row in block.rows[:top]]
    below = [block.line(row) for row in table.rows[bottom:]]
    table = table.part(table.rows[:bottom]).trimmed()
    body = table.part(table.rows[count.rows :])
    if inside := set(page_lines(body, table.rows[: count.rows], above)):
        below = [*(text for text in map(block.line, sorted(inside)) if text not in above), *below]
        body = body.part([row for row in body.rows if row not in inside])
    heading = [block.rows[top - 1]] if top > 1 and is_first_section(body, block.rows[top - 1]) else []
    header = list(table.rows[: count.rows])
    doubt = count.warning
    if top and reading.header_rows is None and may_be_header(block, block.rows[top - 1], block.rows[top]):
        message = f"Row {block.rows[top - 1] + 1} may belong to the header. Set range and header_rows."
        doubt = TableWarning(code="ambiguous_header", message=message)
    return _Parts(above[: top - len(heading)], heading, header, body, below, doubt)


def _build(parts: _Parts, name: str, source: Source, reading: Reading) -> Table:
    body, header, grid = parts.body, parts.header, parts.body.grid
    groups = group_columns(body, header)
    paths = header_paths(body, header, groups)
    label_count = count_label_columns(body, header, groups)
    if renamed_headers(body, header):
        paths[0] = []  # The header's first cell names the first block, and not the column.
    outline = read_outline(body.part([*parts.heading, *body.rows]), header, has_labels=label_count > 0)
    fields = [
        grid_field(body, outline.rows, group, path, is_label=position < label_count)
        for position, (group, path) in enumerate(zip(groups, paths, strict=True))
    ]
    place_merged_numbers(body, outline.rows, fields)
    fill_blank_repeats(outline, fields, label_count)
    fields = with_levels(body, outline, fields)
    lines = [*filter(None, [grid.caption]), *parts.above]
    notes = [*lines[1:], *parts.below, *grid.notes]
    corner = [level for path in paths[:label_count] for level in path]
    frames = build_frames(fields, outline, [*corner, *lines, *parts.below, *grid.notes], reading)
    warnings = [*filter(None, [parts.doubt]), *frames.warnings]
    if outline.is_guess:
        message = "The layout leaves open which rows are section headings, or what stands under each."
        labels = [column.name for column in frames.columns if column.role == "label"]
        warnings.append(TableWarning(code="ambiguous_sections", message=message, columns=labels))
    may_hold_more = may_hold_another_table(body) and not any(outline.ancestors)
    if reading.range is None and (may_hold_more or body.is_extent_open):
        gap = "blank rows" if may_hold_more else "an empty column"
        message = f"The cells on the two sides of {gap} may be one table or two. Set range to be sure."
        warnings.append(TableWarning(code="ambiguous_extent", message=message))
    if looks_like_form(body, header):
        message = "The sheet looks like a form, so its columns may mean little. Set range to read a part."
        warnings.append(TableWarning(code="irregular_layout", message=message))
    data, totals = split_rows(frames.values, frames.total_rows)
    data_origins, totals_origins = split_rows(frames.origins, frames.total_rows)
    rows = [*header, *body.rows]
    area = Area(rows[0], body.left, rows[-1], body.right)
    sheet = grid.sheet or source.sheet
    chosen = {"header_rows": len(header), "sheet": sheet or reading.sheet}
    description = Description(
        name=name,
        caption=lines[0] if lines else None,
        notes=notes,
        row_count=data.num_rows,
        columns=frames.columns,
        header_rows=len(header),
        row_header_columns=label_count,
        source=source.model_copy(update={"sheet": sheet, "range": str(area)}),
        reading=frames.reading.model_copy(update=chosen),
        warnings=warnings,
    )
    places = [field.source_column for field in fields]
    return Table(description, data, totals, places, {"df": data_origins, "totals": totals_origins})
